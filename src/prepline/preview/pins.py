"""Pins: the rows of a source that belong with the first rows of the one that drives a preview.

A pin depends on sources and key columns alone, so it outlives edits to the steps between them.
"""

from dataclasses import replace

from sqlglot import exp

from prepline import trees
from prepline.columns import POSITION
from prepline.engines.duckdb import Table
from prepline.operators.completeness import Completeness, Keyed, Level
from prepline.plan.planner import Plan
from prepline.plan.step import Step, fingerprint
from prepline.preview.cuts import standing_in
from prepline.preview.pin_choice import Pin, lineage
from prepline.preview.session import Session

MOST_CELLS = 4_000_000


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
        # Sources that wait for their pin, with its key, or else for their parent's.
        self.waiting: dict[str, str | None] = {}
        self.steps: dict[str, Step] = {}
        for node in sorted(heads, key=lambda node: len(lineage(node, pins))):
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
        if pin.parent != node and pin.parent in self.waiting:
            self.waiting[node] = None
            return None
        parent = head if pin.parent == node else self.steps[pin.parent]
        for count in pin.counts:
            keys = _keys_of(parent, pin.parent_column, count)
            key = fingerprint("pin", head.whole_fingerprint, pin.column, keys)
            if self._session.workspace.recall(("too large", key)):
                continue
            table = self._session.find(key)
            if not table and not self._builds:
                self.waiting[node] = key
                return None
            if table := table or self._build(key, head, pin, parent, count):
                whole = frozenset({Keyed(pin.column, keys, is_whole=True)})
                return standing_in(head, table, key, Completeness(Level.SUBSET, whole))
        return None

    def _build(
        self, key: str, head: Step, pin: Pin, parent: Step, count: int | None
    ) -> Table | None:
        values, held = trees.column(pin.parent_column), self._plan.executor.keep(parent)
        keys = trees.select([values], exp.to_table(held.sql))
        if count:
            first_seen = exp.Min(this=trees.column(POSITION))
            keys = keys.group_by(values.copy()).order_by(first_seen).limit(count)
        whole = self._plan.with_cut(None).step(head.node)
        if whole.fingerprint != head.whole_fingerprint:
            return None
        most = MOST_CELLS // len(head.every_column)
        is_wanted = trees.column(pin.column).isin(query=keys)
        chosen = whole.relation.all().where(is_wanted, copy=False)
        table = self._plan.executor.store(chosen.limit(most + 1), whole)
        if table.rows > most:
            self._session.workspace.note(("too large", key), True)
            return None
        return self._session.table(key, lambda: table)


def _keys_of(step: Step, column: str, count: int | None = None) -> str:
    return fingerprint(step.fingerprint, column, count)
