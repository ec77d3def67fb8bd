"""Sets aside the rows that large sides must share, without reading most of their columns.

A column that both sides carry unchanged from the same source is decided by the row's position in
that source. So rows that agree on those positions and on the other columns are equal.
"""

from sqlglot import exp

from prepline import trees
from prepline.plan.step import Step, upstream
from prepline.preview.compare.columns import pairs_of
from prepline.preview.compare.rows import uneven
from prepline.preview.compare.sides import Planned
from prepline.preview.trace.picked import Keys, carried_as, read

# For a column: the source's fingerprint with its name there, and what now holds the position.
Anchors = dict[str, tuple[tuple[str, str], str]]


def _anchors(last: Step) -> Anchors:
    found: dict[Step, Anchors] = {}
    for step in upstream([last]):
        own = found[step] = {}
        if step.source:
            (position,) = step.relation.order.columns
            own |= {name: ((step.fingerprint, name), position) for name in step.relation.names}
        carried = step.compiled.carried if step.compiled else {}
        for other in (other for other in step.inputs if step.inputs.count(other) == 1):
            held = {h: carried_as(step, other, [h]) for h in other.relation.order.columns}
            for name, origins in carried.items():
                is_from_it = len(origins) == 1 and origins[0][0] == other.name
                anchor = found[other].get(origins[0][1]) if is_from_it else None
                if anchor and (holder := held[anchor[1]]):
                    own[name] = anchor[0], holder[0]
    return found[last]


def narrowed(old: Planned, new: Planned) -> tuple[exp.Select, exp.Select] | None:
    """For each side, a query for the rows that may differ. None if that saves nothing."""
    olds, news = _anchors(old.step), _anchors(new.step)
    pairs = pairs_of(old.step.relation.columns, new.step.relation.columns)
    decided = {name for name in olds.keys() & news.keys() if olds[name][0] == news[name][0]} & {
        pair.name for pair in pairs
    }
    holders = sorted({(olds[name][1], news[name][1]) for name in decided})
    others = [pair for pair in pairs if pair.name not in decided]
    if len(decided) <= len(holders):
        return None
    before, after = ([holder[side] for holder in holders] for side in (0, 1))
    engine = new.plan.workspace.engine
    values = (
        [*map(trees.column, before), *(pair.value(pair.old) for pair in others)],
        [*map(trees.column, after), *(pair.value(pair.new) for pair in others)],
    )
    table, names = uneven(engine, old.side(engine), new.side(engine), *values)
    keys = Keys.of(new.plan, read(table), names[: len(holders)])
    return keys.among(old.step.relation.table(), before), keys.among(
        new.step.relation.table(), after
    )
