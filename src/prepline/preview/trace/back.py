"""From rows of a step to the rows that made them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlglot import exp

from prepline import trees
from prepline.columns import HIDDEN
from prepline.errors import PreplineError
from prepline.plan.planner import Plan
from prepline.plan.step import Step, upstream
from prepline.preview.trace.links import links
from prepline.preview.trace.neighbours import with_neighbours
from prepline.preview.trace.picked import Keys, Picked, add, read

if TYPE_CHECKING:
    import pyarrow as pa

_PLACE = f"{HIDDEN}place"


@dataclass(frozen=True)
class Behind:
    rows: dict[Step, Picked]  # for each step on the way
    hidden_by: dict[Step, list[Step]]  # the steps that hide the way, with their inputs


def behind(plan: Plan, start: Picked) -> Behind:
    found, hidden_by = {start.step: start}, dict[Step, list[Step]]()
    for step in reversed(upstream([start.step])):
        if step not in found or not found[step].count:
            continue
        for link in links(plan, step):
            if link.pairs:
                add(found, with_neighbours(link, link.back(found[step])))
            else:
                hidden_by.setdefault(step, []).append(link.input)
    return Behind({step: rows for step, rows in found.items() if rows.count}, hidden_by)


def rows_needed(plan: Plan, start: Picked) -> dict[Step, Picked]:
    """For every source above: the rows that give these again. Above a hidden way, that is all."""
    found = behind(plan, start)
    unknown = set(upstream(other for inputs in found.hidden_by.values() for other in inputs))
    return {
        step: Picked.where(plan, step, exp.true())
        if step in unknown
        else found.rows.get(step) or Picked.where(plan, step, exp.false())
        for step in upstream([start.step])
        if step.source
    }


def numbered(plan: Plan, step: Step, numbers: Sequence[int]) -> Picked:
    """The rows with these numbers, from 1, in the order in which a preview shows them."""
    return Picked.of(plan, step, rows_numbered(step, numbers), step)


def rows_numbered(step: Step, numbers: Sequence[int]) -> exp.Select:
    if not numbers or min(numbers) < 1 or max(numbers) >= 2**62:
        raise PreplineError("rows are numbered from 1. Give the number of at least one.")
    relation, first = step.relation, min(numbers)
    stretch = relation.sorted(relation.all()).limit(max(numbers) - first + 1).offset(first - 1)
    places = (trees.number(number - first + 1) for number in set(numbers))
    is_wanted = trees.row_number(relation.order.terms()).isin(*places)
    return trees.select([exp.Star()], stretch).qualify(is_wanted, copy=False)


def like(plan: Plan, step: Step, shown: "pa.Table") -> Picked:
    """The rows with the values that a preview showed. Of twins, as many as it showed."""
    rows, names = step.relation, step.relation.names
    held = plan.workspace.engine.store("FROM shown", shown=shown.select(names))
    alike = Keys.of(plan, read(held), names).among(rows.table(), names)
    times = trees.select([trees.count_rows()], read(held, "shown")).where(
        trees.all_of(
            exp.NullSafeEQ(this=trees.column(name, "shown"), expression=trees.column(name, "rows"))
            for name in names
        )
    )
    place = trees.row_number(rows.order.terms(), map(trees.column, names))
    placed = trees.select([exp.Star(), trees.named(place, _PLACE)], alike)
    first = trees.select([exp.Star()], placed).where(trees.column(_PLACE) <= times.subquery())
    return Picked.of(plan, step, first, step)
