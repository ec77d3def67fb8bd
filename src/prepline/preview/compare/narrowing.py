"""Cancels the rows that large sides share, without reading most of their columns.

A column that both sides carry unchanged from the same source is decided by the row's position in
that source. So rows that agree on those positions and on the other columns are equal, and only
the rest need their values, which are then read from the sources.
"""

from dataclasses import dataclass, replace

from sqlglot import exp

from prepline import trees
from prepline.columns import POSITION
from prepline.engines.duckdb import Table
from prepline.plan.step import Step, upstream
from prepline.preview.compare.columns import Pair
from prepline.preview.compare.rows import GAIN, cancelled, uneven, value_name
from prepline.preview.compare.sides import Planned
from prepline.preview.trace.picked import Keys, carried_as, read

_LEFT = "left"


@dataclass(frozen=True)
class _Anchor:
    """Where a column's values come from."""

    source: Step
    column: str  # its name there
    holder: str  # the hidden column that now holds the position there


def _anchors(last: Step) -> dict[str, _Anchor]:
    found: dict[Step, dict[str, _Anchor]] = {}
    for step in upstream([last]):
        own = found[step] = {}
        # A server would have to send the rows that the flow's filters leave out.
        if step.source and not step.source.read_at:
            own |= {name: _Anchor(step, name, POSITION) for name in step.relation.names}
        # A union may carry a column from one input, and convert it from another.
        if not step.compiled or step.compiled.query.find(exp.SetOperation):
            continue
        for other in (other for other in step.inputs if step.inputs.count(other) == 1):
            held = {h: carried_as(step, other, [h]) for h in other.relation.order.columns}
            for name, origins in step.compiled.carried.items():
                is_from_it = len(origins) == 1 and origins[0][0] == other.name
                anchor = found[other].get(origins[0][1]) if is_from_it else None
                if anchor and (holder := held[anchor.holder]):
                    own[name] = replace(anchor, holder=holder[0])
    return found[last]


def narrowed(old: Planned, new: Planned, pairs: list[Pair]) -> Table | None:
    """What `uneven` gives for the pairs' values. None if this way saves nothing."""
    olds, news = _anchors(old.step), _anchors(new.step)
    holders = {
        pair.name: (before.holder, after.holder)
        for pair in pairs
        if (before := olds.get(pair.name)) and (after := news.get(pair.name))
        if (before.source.fingerprint, before.column) == (after.source.fingerprint, after.column)
    }
    sources = {both: news[name].source for name, both in holders.items()}
    if len(holders) <= len(sources):
        return None
    others = [pair for pair in pairs if pair.name not in holders]
    engine = new.plan.workspace.engine
    left = uneven(
        engine,
        old.side(engine),
        new.side(engine),
        [*(trees.column(both[0]) for both in sources), *(p.value(p.old) for p in others)],
        [*(trees.column(both[1]) for both in sources), *(p.value(p.new) for p in others)],
    )
    # Each source goes by the name of the column that has its positions.
    places = {key: value_name(n) for n, key in enumerate([*sources, *(p.name for p in others)])}
    values = [
        trees.column(news[pair.name].column, places[holders[pair.name]])
        if pair.name in holders
        else trees.column(places[pair.name], _LEFT)
        for pair in pairs
    ]
    columns = [
        *map(trees.named, values, map(value_name, range(len(pairs)))),
        trees.column(GAIN, _LEFT),
    ]
    rows = trees.select(columns, read(left, _LEFT))
    for both, source in sources.items():
        place = places[both]
        wanted = Keys.of(new.plan, read(left), [place]).among(source.relation.table(), [POSITION])
        is_it = trees.column(place, _LEFT).eq(trees.column(POSITION, place))
        rows = rows.join(wanted.subquery(trees.name(place)), on=is_it, join_type="left", copy=False)
    # Rows from different positions may still be equal.
    return new.plan.executor.store(cancelled(rows, len(pairs)), *sources.values())
