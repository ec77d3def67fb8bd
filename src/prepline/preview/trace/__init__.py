"""Follows rows back to the source rows that made them, or forward to where they end."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from prepline import trees
from prepline.errors import PreplineError, about, plural
from prepline.expressions.prepare import prepare_condition
from prepline.expressions.scope import Scope
from prepline.flow.document import Flow
from prepline.operators.output import Output
from prepline.plan.planner import Plan
from prepline.plan.step import Step
from prepline.preview.paging import page
from prepline.preview.previewer import Previewer, Variables
from prepline.preview.result import Result
from prepline.preview.trace.answer import Direction, Trace, TracedRows
from prepline.preview.trace.back import behind, like, rows_numbered
from prepline.preview.trace.picked import Picked, read
from prepline.preview.trace.report import shown, trace_back, trace_forward

if TYPE_CHECKING:
    import pyarrow as pa

DEFAULT_LIMIT = 50
MOST_ROWS = 10_000  # that are chosen by number, or shown for one node


def trace(
    flow: Flow,
    node: str,
    *,
    row: int | Sequence[int] | None = None,
    where: str | None = None,
    direction: Direction = "back",
    variables: Variables = None,
    limit: int = DEFAULT_LIMIT,
    previewer: Previewer | None = None,
) -> Trace:
    """Trace rows of `node` or `node.port` through all the data, whatever the scan mode.

    Choose them by `row`, which counts from 1 as an exact preview shows them, or by the expression
    `where`. `limit` is how many rows of each node come with their values.
    """
    if (row is None) == (where is None):
        raise PreplineError("say which row to trace: give either its number, or a condition.")
    if direction not in ("back", "forward"):
        raise PreplineError(f'the direction is "{direction}". Give back or forward.')
    if not 0 <= limit <= MOST_ROWS:
        raise PreplineError(f"the limit is {limit}. Give a number of rows from 0 to {MOST_ROWS:,}.")

    def work(plan: Plan, step: Step) -> Trace:
        with about(node=step.node):
            if where is None:
                numbers = [row] if isinstance(row, int) else list(row or ())
                picked, start = _by_number(plan, step, numbers, limit)
            else:
                picked = _by_condition(plan, step, where)
                start = shown(plan, picked, limit)
        return _follow(plan, picked, start, direction, limit)

    with nullcontext(previewer) if previewer else Previewer() as own:
        return own.examine(flow, node, work, variables=variables, scan="all")


def trace_shown(
    result: Result, rows: range, direction: Direction, reference: str | None = None
) -> Trace:
    """Trace the rows that a preview shows at these places, counted from 0.

    Where it shows pending changes, `reference` is the port that they are made to.
    """
    if not 0 < len(rows) <= MOST_ROWS:
        raise PreplineError(f"from 1 to {MOST_ROWS:,} rows are traced at once. Select fewer.")

    def work(plan: Plan, step: Step) -> Trace:
        # A source's sample may show even all its rows in another order.
        if result.preview.fidelity == "exact" and not getattr(step.operator, "sample", None):
            picked, start = _by_number(plan, step, [row + 1 for row in rows], DEFAULT_LIMIT)
        else:
            picked = _by_values(plan, step, page(result, rows.start, len(rows)).table)
            start = shown(plan, picked, DEFAULT_LIMIT)
        if reference and reference != step.name:
            picked = _before_changes(plan, picked, result.flow, reference)
            start = shown(picked.keys.plan, picked, DEFAULT_LIMIT)
        return _follow(picked.keys.plan, picked, start, direction, DEFAULT_LIMIT)

    return result.examine(work, all_rows=True)


def _by_values(plan: Plan, step: Step, values: "pa.Table") -> Picked:
    is_alike = set(values.column_names) == set(step.relation.names)
    picked = like(plan, step, values) if is_alike else None
    if not picked or not 0 < values.num_rows <= picked.count:
        raise PreplineError(
            "this preview is an estimate, and the real result has no such row. "
            "Compute the exact answer, and trace a row of that."
        )
    return picked


def _before_changes(plan: Plan, picked: Picked, flow: Flow, reference: str) -> Picked:
    """The same rows at `reference`, in the flow without the nodes from there to here."""
    earlier = behind(plan, picked).rows.get(plan.step(reference))
    if earlier is None:
        raise PreplineError(f'these rows do not come from "{reference}".')
    pending = {*flow.graph.above(picked.step.node)} - {*flow.graph.above(earlier.step.node)}
    nodes = {name: node for name, node in flow.data["nodes"].items() if name not in pending}
    own = Plan(plan.workspace, flow.changed(flow.data | {"nodes": nodes}), plan.values)
    return Picked(own.step(reference), replace(earlier.keys, plan=own))


def _follow(
    plan: Plan, picked: Picked, start: TracedRows, direction: Direction, limit: int
) -> Trace:
    return (trace_back if direction == "back" else trace_forward)(plan, picked, start, limit)


def _by_number(
    plan: Plan, step: Step, numbers: Sequence[int], limit: int
) -> tuple[Picked, TracedRows]:
    if len(numbers) > MOST_ROWS:
        raise PreplineError(f"at most {MOST_ROWS:,} rows are chosen by number. Use a condition.")
    rows, relation = plan.executor.store(rows_numbered(step, numbers), step), step.relation
    if rows.rows < len(set(numbers)):
        count = plural(plan.executor.count(step), "row")
        raise PreplineError(f"there is no row {max(numbers):,}: the result has {count}.")
    picked = Picked.of(plan, step, read(rows))
    if step.source:
        return picked, shown(plan, picked, limit)
    values = relation.sorted(trees.select(map(trees.column, relation.names), read(rows)))
    table = plan.executor.arrow(values.limit(limit, copy=False))
    is_output = isinstance(step.operator, Output)
    return picked, TracedRows(step.name, rows.rows, relation.columns, table, is_output=is_output)


def _by_condition(plan: Plan, step: Step, where: str) -> Picked:
    scope = Scope(step.relation.columns, plan.values_for(step.node), plan.workspace.engine)
    picked = Picked.where(plan, step, prepare_condition(where, scope))
    if not picked.count:
        raise PreplineError(
            f"no row meets `{where}`. To see why one is missing, trace it forward from its source."
        )
    return picked
