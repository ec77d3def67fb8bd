"""Pins: the rows of a source that belong with the first rows of the one that drives a preview.

A pin depends on sources and key columns alone, so it outlives edits to the steps between them.
Choosing badly costs speed or fidelity, never truth: the completeness rules judge the result.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from sqlglot import exp

from prepline import trees
from prepline.columns import POSITION
from prepline.engines.duckdb import Table
from prepline.expressions.literals import literal, read_as
from prepline.operators.completeness import Completeness, EachGroup, Keyed, Level, Matching
from prepline.plan.planner import Plan
from prepline.plan.step import Step, fingerprint, upstream
from prepline.preview.cuts import standing_in
from prepline.preview.session import Session

MOST_CELLS = 4_000_000
# How many keys to read whole groups for: the second, where the first brings too many rows.
GROUP_COUNTS = (4_000, 250)


@dataclass(frozen=True)
class Pin:
    """The rows whose `column` is among the values of the `parent` source's `parent_column`."""

    column: str
    parent: str  # the source itself, for whole groups
    parent_column: str


def choose_pins(step: Step, distinct: Callable[[Step, str], int], cut: set[str]) -> dict[str, Pin]:
    """A pin for each source in `cut` that a join or a grouping above the step needs more of."""
    steps = upstream([step])
    weights: dict[Step, int] = {}
    pins: dict[str, Pin] = {}
    for other in steps:
        own = other.source.size if other.source else 0
        weights[other] = max([own, *(weights[given] for given in other.inputs)])
        if isinstance(other.rule, Matching):
            driver = max(other.rule.drivers, key=lambda side: weights[other.inputs[side]])
            usable = [
                (parent, child)
                for parent, child in _key_origins(other, other.rule, driver)
                if parent[0].node in cut and child[0].node in cut - pins.keys()
                if child[0].node not in _lineage(parent[0].node, pins)
            ]
            if usable:
                parent, child = max(usable, key=lambda pair: len(usable) > 1 and distinct(*pair[0]))
                pins[child[0].node] = Pin(child[1], parent[0].node, parent[1])
    for other in steps:
        if isinstance(other.rule, EachGroup) and not _is_served_by_first_rows(other, other.rule):
            origins = filter(None, (_origin(other.inputs[0], key) for key in other.rule.keys))
            free = [origin for origin in origins if origin[0].node in cut - pins.keys()]
            best = max(free, key=lambda origin: distinct(*origin), default=None)
            if best and distinct(*best) >= GROUP_COUNTS[-1]:
                pins[best[0].node] = Pin(best[1], best[0].node, best[1])
    return pins


Origin = tuple[Step, str]


def _is_served_by_first_rows(step: Step, rule: EachGroup) -> bool:
    return rule.looks_back_only and step.inputs[0].completeness.level >= Level.PREFIX


def _key_origins(step: Step, rule: Matching, driver: int) -> Iterator[tuple[Origin, Origin]]:
    for pair in rule.keys:
        parent, child = (_origin(step.inputs[side], pair[side]) for side in (driver, 1 - driver))
        if parent and child:
            yield parent, child


def _origin(step: Step, column: str) -> Origin | None:
    """The source column that reaches this one unchanged."""
    while not step.source:
        origins = step.compiled.carried.get(column, []) if step.compiled else []
        inputs = {other.name: other for other in step.inputs}
        if len(origins) != 1 or origins[0][0] not in inputs:
            return None
        step, column = inputs[origins[0][0]], origins[0][1]
    return step, column


def _lineage(node: str, pins: dict[str, Pin]) -> list[str]:
    """The source and those whose keys decide its rows."""
    line = [node]
    while line[-1] in pins and pins[line[-1]].parent != line[-1]:
        line.append(pins[line[-1]].parent)
    return line


class Pinned:
    """The sources' steps under a choice of pins. Where a pin is not at hand, the first rows."""

    def __init__(
        self,
        session: Session,
        plan: Plan,
        pins: dict[str, Pin],
        heads: dict[str, Step],
        *,
        builds: bool,
    ) -> None:
        self._session, self._plan, self._pins, self._heads = session, plan, pins, heads
        self._builds = builds
        self.missing: list[str] = []  # the keys of the pins that have yet to be built
        self._waiting: set[str] = set()  # sources that wait for their pin, or for their parent's
        self.steps: dict[str, Step] = {}
        for node in sorted(heads, key=lambda node: len(_lineage(node, pins))):
            self.steps[node] = self._with_keys(self._pinned(node) or heads[node])

    def _with_keys(self, step: Step) -> Step:
        """Say which sets of keys this step's columns lie in."""
        marks = {
            Keyed(pin.parent_column, _keys_of(step, pin.parent_column))
            for child, pin in self._pins.items()
            if pin.parent == step.node != child
        }
        keyed = step.completeness.keyed | marks
        return replace(step, completeness=replace(step.completeness, keyed=keyed))

    def _pinned(self, node: str) -> Step | None:
        pin, head = self._pins.get(node), self._heads[node]
        if pin is None:
            return None
        if pin.parent != node and pin.parent in self._waiting:
            self._waiting.add(node)
            return None
        parent = head if pin.parent == node else self.steps[pin.parent]
        for count in GROUP_COUNTS if pin.parent == node else (None,):
            keys = _keys_of(parent, pin.parent_column, count)
            key = fingerprint("pin", head.whole_fingerprint, pin.column, keys)
            if self._session.workspace.recall(("too large", key)):
                continue
            table = self._session.find(key)
            if not table and not self._builds:
                self.missing.append(key)
                self._waiting.add(node)
                return None
            if table := table or self._build(key, head, pin, parent, count):
                whole = frozenset({Keyed(pin.column, keys, is_whole=True)})
                return standing_in(head, table, key, Completeness(Level.SUBSET, whole))
        return None

    def _build(
        self, key: str, head: Step, pin: Pin, parent: Step, count: int | None
    ) -> Table | None:
        assert parent.table
        values = trees.column(pin.parent_column)
        keys = trees.select([values], exp.to_table(parent.table.sql))
        if count:
            first_seen = exp.Min(this=trees.column(POSITION))
            keys = keys.group_by(values.copy()).order_by(first_seen).limit(count)
        whole = self._plan.with_cut(None).step(head.node)
        if whole.fingerprint != head.whole_fingerprint:
            return None
        most = MOST_CELLS // len(head.every_column)
        is_wanted = trees.column(pin.column).isin(query=keys)
        if whole.source and whole.source.read_at:  # a database can be asked for just these
            listed = trees.select([trees.cast(trees.column(pin.parent_column), "VARCHAR")], keys)
            found = self._session.workspace.engine.rows(trees.to_sql(listed.distinct()))
            type = parent.relation.column(pin.parent_column).type
            items = [literal(read_as(key, type)) for (key,) in found if key is not None]
            is_wanted = exp.In(this=trees.column(pin.column), expressions=items or [exp.Null()])
        chosen = whole.relation.all().where(is_wanted, copy=False)
        table = self._plan.executor.store(chosen.limit(most + 1), whole)
        if table.rows > most:
            self._session.workspace.note(("too large", key), True)
            return None
        return self._session.table(key, lambda: table)


def _keys_of(step: Step, column: str, count: int | None = None) -> str:
    return fingerprint(step.fingerprint, column, count)
