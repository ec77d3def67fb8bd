"""What a run would refuse about its targets, found without computing a row."""

from collections.abc import Iterator

from prepline.columns import EMPTY, Column
from prepline.connectors.fitting import fit
from prepline.connectors.rows import Unread
from prepline.errors import PreplineError, about
from prepline.operators.output import Output
from prepline.operators.output_clashes import Destination, clashes
from prepline.plan.builder import Builder
from prepline.plan.planner import Plan


def target_problems(plan: Plan) -> list[PreplineError]:
    """A target that is missing is not one: something else may make it before the run."""
    in_order = sorted(_destinations(plan), key=lambda one: one.output.rank)
    problems = list(clashes(in_order))
    replaced: set[str] = set()  # these get their columns from an earlier output
    for one in in_order:
        try:
            with about(node=one.node):
                if one.target.name not in replaced:
                    _fit_columns(plan, one)
        except PreplineError as error:
            problems += error.problems
        if one.output.mode == "overwrite" and one.target.fits_rows:
            replaced.add(one.target.name)
    return problems


def _destinations(plan: Plan) -> Iterator[Destination]:
    for name, node in plan.flow.nodes.items():
        if isinstance(node.operator, Output) and not node.is_disabled and not plan.blockers(name):
            context = Builder(plan, name, {}, matches_only=False)
            target = node.operator.target(context.site, context.values, context.place)
            yield Destination(name, node.operator, target)


def _fit_columns(plan: Plan, one: Destination) -> None:
    if (fields := one.target.fields(one.output.mode)) is not None:
        parent = one.output.parent
        linked = [Column(parent.into, EMPTY)] if parent else []
        columns = (*plan.step(one.node).relation.columns, *linked)
        fit(one.output.write(one.target, columns, Unread()), fields)
