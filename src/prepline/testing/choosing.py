"""Which source rows a new test holds."""

from collections.abc import Iterator

from sqlglot import exp

from prepline import trees
from prepline.operators.base import MAIN
from prepline.operators.filter import Filter
from prepline.operators.source import SourceNode
from prepline.plan.planner import Plan
from prepline.plan.step import Step, upstream
from prepline.preview.trace.back import rows_needed
from prepline.preview.trace.links import links
from prepline.preview.trace.neighbours import with_neighbours
from prepline.preview.trace.picked import Picked, add
from prepline.testing.fixture import MOST_SOURCE_ROWS

Chosen = dict[Step, Picked]
MOST_ROWS_TAKEN_WHOLE = 50
MOST_FILTERS_WITNESSED = 4
ROWS_DROPPED_BY_EACH = 2
ROWS_OF_A_REDUCED_STEP = (40, 10, 2)


def real_sources(step: Step) -> list[Step]:
    """A table that is typed into the flow is a part of its logic, and stays."""
    return [other for other in upstream([step]) if isinstance(other.operator, SourceNode)]


def size(chosen: Chosen) -> int:
    return sum(rows.count for step, rows in chosen.items() if isinstance(step.operator, SourceNode))


def first(plan: Plan, step: Step, rows: int, among: exp.Expr | None = None) -> Picked:
    query = trees.select([exp.Star()], among or step.relation.table())
    return Picked.of(plan, step, step.relation.sorted(query).limit(rows), step)


def all_rows(plan: Plan, step: Step, most: int) -> Chosen | None:
    """Every row of every source, if there are no more than `most`."""
    sources = real_sources(step)
    if any(
        s.source and not s.table and (s.source.estimated_rows or 0) > 10 * most for s in sources
    ):
        return None
    chosen = {source: first(plan, source, most + 1) for source in sources}
    return chosen if size(chosen) <= most else None


def with_dropped_rows(plan: Plan, step: Step, needed: Chosen) -> Chosen:
    """Also a few rows that each filter drops. Without them, a test would pass with no filter."""
    chosen = dict(needed)
    filters = [other for other in upstream([step]) if isinstance(other.operator, Filter)]
    for passing in filters[-MOST_FILTERS_WITNESSED:]:
        other = plan.own_step(passing.node, "excluded" if passing.port == MAIN else MAIN)
        more = rows_needed(plan, first(plan, other, ROWS_DROPPED_BY_EACH))
        if size(chosen) + size(more) <= MOST_SOURCE_ROWS:
            for rows in more.values():
                add(chosen, rows)
    return chosen


def reduced(plan: Plan, start: Picked) -> Iterator[Chosen]:
    """The way back, but along just the first rows wherever there are many. Joins still match."""
    for most in ROWS_OF_A_REDUCED_STEP:
        found = {start.step: start if start.count else first(plan, start.step, most)}
        for step in reversed(upstream([start.step])):
            if step not in found:
                found[step] = Picked.where(plan, step, exp.false())
            if found[step].count > 2 * most:
                found[step] = first(plan, step, most, found[step].rows())
            for link in links(plan, step) if found[step].count else ():
                if link.pairs:
                    add(found, with_neighbours(link, link.back(found[step])))
                else:
                    add(found, first(plan, link.input, most))
        yield {source: found[source] for source in real_sources(start.step)}
