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
    steps = upstream([step])
    pins = _for_joins(steps, distinct, cut)
    may_turn = not wants_many
    for other in steps:
        keys = sorted(_group_keys(other, distinct, cut), key=lambda key: -distinct(*key))
        if free := [key for key in keys if key[0].node not in pins]:
            source, column = free[0]
            pins[source.node] = Pin(column, source.node, column, GROUP_COUNTS)
            may_turn = False
        elif keys and may_turn and (turned := _from_groups(keys[0], steps, distinct, cut)):
            pins, may_turn = turned, False
    return pins


def lineage(node: str, pins: Mapping[str, Pin]) -> list[str]:
    """The source and those whose keys decide its rows."""
    line = [node]
    while line[-1] in pins and pins[line[-1]].parent != line[-1]:
        line.append(pins[line[-1]].parent)
    return line


def _for_joins(
    steps: list[Step], distinct: Distinct, cut: Mapping[str, Step], root: Step | None = None
) -> dict[str, Pin]:
    """A join is driven by the side whose rows are already chosen, or else by the larger one."""
    sources: dict[Step, set[Step]] = {}
    for step in steps:
        sources[step] = (
            {step} if step.source else set().union(*map(sources.__getitem__, step.inputs))
        )
    # For each step: the source above it whose rows a later join has chosen.
    leaders = {steps[-1]: root} if root else {}
    pins: dict[str, Pin] = {}

    def weight(side: Step, leader: Step | None) -> tuple[bool, int]:
        return leader in sources[side], max(
            (s.source.size for s in sources[side] if s.source), default=0
        )

    for step in reversed(steps):
        leader = leaders.get(step)
        if isinstance(step.rule, Matching):
            driver = max(step.rule.drivers, key=lambda side: weight(step.inputs[side], leader))
            usable = [
                (parent, child)
                for parent, child in _key_origins(step, step.rule, driver)
                if parent[0].node in cut and child[0].node in cut.keys() - pins.keys()
                if child[0] is not root and child[0].node not in lineage(parent[0].node, pins)
            ]
            if usable:
                parent, child = max(usable, key=lambda pair: len(usable) > 1 and distinct(*pair[0]))
                pins[child[0].node] = Pin(child[1], parent[0].node, parent[1])
                leaders.setdefault(step.inputs[1 - driver], child[0])
        for given in step.inputs:
            if leader and leader in sources[given]:
                leaders.setdefault(given, leader)
    return pins


def _from_groups(
    key: Origin, steps: list[Step], distinct: Distinct, cut: Mapping[str, Step]
) -> dict[str, Pin] | None:
    """Totals for each customer are real if some customers come first, and then their orders."""
    root, column = key
    pins = _for_joins(steps, distinct, cut, root)
    sizes = {node: (step.source and step.source.estimated_rows) or 1 for node, step in cut.items()}
    if not root.table or any(lineage(node, pins)[-1] != root.node for node in cut):
        return None
    rows_of_a_group = root.table.rows / distinct(*key) * max(sizes.values()) / sizes[root.node]
    count = min(GROUP_COUNTS[0], int(MOST_ROWS_BROUGHT / rows_of_a_group))
    if count < GROUP_COUNTS[-1]:
        return None
    return pins | {root.node: Pin(column, root.node, column, (count,))}


def _group_keys(step: Step, distinct: Distinct, cut: Mapping[str, Step]) -> list[Origin]:
    """The source columns by which the step makes many groups."""
    rule = step.rule
    if not isinstance(rule, EachGroup):
        return []
    if rule.looks_back_only and step.inputs[0].completeness.level >= Level.PREFIX:
        return []  # the first rows serve it
    origins = filter(None, (_origin(step.inputs[0], key) for key in rule.keys))
    return [key for key in origins if key[0].node in cut and distinct(*key) >= GROUP_COUNTS[-1]]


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
