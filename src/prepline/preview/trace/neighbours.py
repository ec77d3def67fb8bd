"""The other input rows that a step looks at to compute a row."""

from collections.abc import Sequence

from sqlglot import exp

from prepline import trees
from prepline.columns import common_type
from prepline.operators.base import MAIN
from prepline.operators.completeness import EachGroup, Everything
from prepline.operators.hierarchy import Hierarchy
from prepline.plan.step import Step
from prepline.preview.trace.links import Link
from prepline.preview.trace.picked import IS_THERE, Keys, Picked, identity, read

_ID, _PARENT, _REACHED = "#id", "#parent", "#reached"
_FROM_ABOVE = ("level", "path", "root")


def with_neighbours(link: Link, picked: Picked) -> Picked:
    """These input rows, with the others that the step looks at to compute or reject them."""
    step, rows, plan = link.step, link.input.relation, link.plan
    assert step.compiled
    rule = step.rule
    looks_at_others = isinstance(rule, EachGroup) or type(rule) is Everything
    only_chooses = step.port == MAIN and step.compiled.carried.keys() >= {*step.relation.names}
    is_alone = sum(other.node != step.node for other in step.inputs) == 1
    if link.held_in is None or not looks_at_others or only_chooses or not is_alone:
        return picked
    if isinstance(step.operator, Hierarchy):
        return _with_relatives(step.operator, picked)
    names = (rule.keys or _partition(step, rows.names)) if isinstance(rule, EachGroup) else ()
    groups = Keys.of(plan, picked.rows(), names, link.input).among(rows.table(), names)
    if isinstance(rule, EachGroup) and rule.looks_back_only and rows.order.keys:
        is_followed = exp.Window(
            this=trees.call("bool_or", trees.column(IS_THERE)),
            partition_by=list(map(trees.column, names)),
            order=exp.Order(expressions=rows.order.terms()),
            spec=exp.WindowSpec(
                kind="ROWS", start="CURRENT ROW", end="UNBOUNDED", end_side="FOLLOWING"
            ),
        )
        marked = picked.keys.among(groups, identity(plan, link.input), "LEFT")
        groups = trees.select([exp.Star()], marked).qualify(is_followed, copy=False)
    return Picked.of(plan, link.input, groups, link.input)


def _partition(step: Step, names: Sequence[str]) -> list[str]:
    """The columns that all its windows group by. A rule cannot name "all columns"."""
    windows = list(step.compiled.query.find_all(exp.Window)) if step.compiled else []
    parts = [window.args.get("partition_by") or [] for window in windows]
    return [name for name in names if parts and all(trees.column(name) in p for p in parts)]


def _with_relatives(settings: Hierarchy, picked: Picked) -> Picked:
    """Their ancestors, and as much of what is below them as the measures look at."""
    plan, step, rows = picked.keys.plan, picked.step, picked.step.relation
    names = settings.id, settings.parent
    type = common_type(rows.column(name).type for name in names) or "VARCHAR"
    id, parent = (trees.cast(trees.column(name), type) for name in names)
    ends = trees.named(id, _ID), trees.named(parent, _PARENT)
    ties = plan.executor.store(rows.select(*ends), step)
    own = plan.executor.store(trees.select(ends, picked.rows()), step)

    def reached(start: str, end: str, *, is_repeated: bool = True) -> exp.Select:
        """Their ids, and those that the ties lead to from there."""
        first = trees.select([trees.column(_ID)], read(own))
        before = trees.table(_REACHED, "before") if is_repeated else read(own, "before")
        is_tied = trees.column(start, "tie").eq(trees.column(_ID, "before"))
        more = trees.select([trees.column(end, "tie")], read(ties, "tie")).join(before, on=is_tied)
        query = trees.select([exp.Star()], trees.table(_REACHED))
        return query.with_(trees.name(_REACHED), first.union(more), recursive=True)

    from_below = {measure.function for measure in settings.measures}.difference(_FROM_ABOVE)
    ids = Keys.of(plan, reached(_ID, _PARENT), [_ID])
    if from_below:
        below = reached(_PARENT, _ID, is_repeated=from_below != {"is_leaf"})
        ids = ids.united(Keys.of(plan, below, [_ID]))
    return Picked.of(plan, step, ids.among(rows.all(trees.named(id, _ID)), [_ID]), step)
