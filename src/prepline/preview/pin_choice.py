"""Which rows of each cut source a step needs, so that its joins and groups come out whole.

Choosing badly costs speed or fidelity, never truth: the completeness rules judge the result.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from prepline.operators.completeness import EachGroup, Level, Matching
from prepline.plan.step import Step, upstream

# How many keys to read whole groups for: the second, where the first brings too many rows.
GROUP_COUNTS = (4_000, 250)
# Where groups start from a small source: how many rows they may bring from the largest.
MOST_ROWS_BROUGHT = 60_000

Origin = tuple[Step, str]
Distinct = Callable[[Step, str], int]


@dataclass(frozen=True)
class Pin:
    """The rows whose `column` is among the values of the `parent` source's `parent_column`."""

    column: str
    parent: str  # the source itself, for whole groups
    parent_column: str
    counts: tuple[int | None, ...] = (None,)  # how many of those values to try; None for all


def choose_pins(
    step: Step, distinct: Distinct, cut: Mapping[str, Step], *, wants_many: bool
) -> dict[str, Pin]:
    """A pin for each source in `cut` that a join or a grouping above the step needs more of.

    With `wants_many`, the largest source drives even where a smaller one would give whole groups.
    """
    return _Chooser(step, distinct, cut).choose(may_turn=not wants_many) if cut else {}


def lineage(node: str, pins: Mapping[str, Pin]) -> list[str]:
    """The source and those whose keys decide its rows."""
    line = [node]
    while line[-1] in pins and pins[line[-1]].parent != line[-1]:
        line.append(pins[line[-1]].parent)
    return line


class _Chooser:
    def __init__(self, step: Step, distinct: Distinct, cut: Mapping[str, Step]) -> None:
        self._steps, self._distinct, self._cut = upstream([step]), distinct, cut
        self._origins: dict[Origin, Origin | None] = {}
        self._sources: dict[Step, set[Step]] = {}  # those at or above each step
        for other in self._steps:
            above = (self._sources[given] for given in other.inputs)
            self._sources[other] = {other} if other.source else set().union(*above)

    def choose(self, *, may_turn: bool) -> dict[str, Pin]:
        pins, tried = self._for_joins(None), set()
        for step in self._steps:
            keys = sorted(self._group_keys(step), key=lambda key: -self._distinct(*key))
            if free := [key for key in keys if key[0].node not in pins]:
                source, column = free[0]
                pins[source.node] = Pin(column, source.node, column, GROUP_COUNTS)
                may_turn = False
            elif keys and may_turn and keys[0] not in tried:
                tried.add(keys[0])
                if turned := self._from_groups(*keys[0]):
                    pins, may_turn = turned, False
        return pins

    def _for_joins(self, root: Step | None) -> dict[str, Pin]:
        """A join is driven by the side whose rows are already chosen, or else by the larger."""
        # For each step: the source above it whose rows a later step has chosen.
        leaders = {self._steps[-1]: root} if root else {}
        pins: dict[str, Pin] = {}
        for step in reversed(self._steps):
            leader = leaders.get(step)
            if isinstance(step.rule, Matching):
                driver = max(step.rule.drivers, key=lambda s: self._weight(step.inputs[s], leader))
                driving, other = (self._cut_above(step.inputs[s]) for s in (driver, 1 - driver))
                usable = [
                    (parent, child)
                    for parent, child in self._key_origins(step, step.rule, driver)
                    # A whole source leads only where no cut one could, on either side.
                    if child[0] in other and (parent[0] in driving if driving else len(other) == 1)
                    if child[0] is not root and child[0].node not in pins
                    if child[0].node not in lineage(parent[0].node, pins)
                ]
                if usable:
                    parent, child = max(
                        usable, key=lambda pair: len(usable) > 1 and self._distinct(*pair[0])
                    )
                    pins[child[0].node] = Pin(child[1], parent[0].node, parent[1])
                    leaders.setdefault(step.inputs[1 - driver], child[0])
            for given in step.inputs:
                if leader and leader in self._sources[given]:
                    leaders.setdefault(given, leader)
        return pins

    def _cut_above(self, step: Step) -> set[Step]:
        return {source for source in self._sources[step] if source.node in self._cut}

    def _weight(self, side: Step, leader: Step | None) -> tuple[bool, int]:
        sources = self._sources[side]
        return leader in sources, max((s.source.size for s in sources if s.source), default=0)

    def _from_groups(self, root: Step, column: str) -> dict[str, Pin] | None:
        """Totals for each customer are real if some customers come first, then their orders."""
        pins = self._for_joins(root)
        if not root.table or any(lineage(node, pins)[-1] != root.node for node in self._cut):
            return None
        sizes = {n: (s.source and s.source.estimated_rows) or 1 for n, s in self._cut.items()}
        rows_of_a_group = root.table.rows / self._distinct(root, column)
        brought = rows_of_a_group * max(sizes.values()) / sizes[root.node]
        count = min(GROUP_COUNTS[0], int(MOST_ROWS_BROUGHT / brought))
        if count < GROUP_COUNTS[-1]:
            return None
        return pins | {root.node: Pin(column, root.node, column, (count,))}

    def _group_keys(self, step: Step) -> list[Origin]:
        """The source columns by which the step makes many groups."""
        rule = step.rule
        if not isinstance(rule, EachGroup):
            return []
        if rule.looks_back_only and step.inputs[0].completeness.level >= Level.PREFIX:
            return []  # the first rows serve it
        origins = filter(None, (self._origin(step.inputs[0], key) for key in rule.keys))
        cut = (key for key in origins if key[0].node in self._cut)
        return [key for key in cut if self._distinct(*key) >= GROUP_COUNTS[-1]]

    def _key_origins(
        self, step: Step, rule: Matching, driver: int
    ) -> Iterator[tuple[Origin, Origin]]:
        for pair in rule.keys:
            parent, child = (self._origin(step.inputs[s], pair[s]) for s in (driver, 1 - driver))
            if parent and child:
                yield parent, child

    def _origin(self, step: Step, column: str) -> Origin | None:
        """The column of a source that reaches this one unchanged."""
        path: list[Origin] = []
        at: Origin | None = (step, column)
        while at and at not in self._origins and not at[0].source:
            path.append(at)
            origins = at[0].compiled.carried.get(at[1], []) if at[0].compiled else []
            given = (s for s in at[0].inputs if len(origins) == 1 and s.name == origins[0][0])
            at = next(((s, origins[0][1]) for s in given), None)
        found = at and self._origins.get(at, at)
        self._origins.update(dict.fromkeys(path, found))
        return found
