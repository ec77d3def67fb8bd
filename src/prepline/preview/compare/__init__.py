"""What other variable values, or another version of a flow, would change at a node."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

from prepline.errors import PreplineError
from prepline.flow.document import Flow
from prepline.plan.execute import attempt
from prepline.preview.compare.answer import Comparison
from prepline.preview.compare.columns import column_changes, pairs_of
from prepline.preview.compare.narrowing import narrowed
from prepline.preview.compare.nodes import Verdict, verdicts
from prepline.preview.compare.rows import checked_keys, differences, uneven
from prepline.preview.compare.sides import Version, on_side
from prepline.preview.previewer import Previewer, Variables

DEFAULT_LIMIT = 100
MOST_ROWS = 100_000
NARROWED_ABOVE_CELLS = 2_000_000


def compare(
    flow: Flow,
    node: str,
    *,
    variables: Variables = None,
    old_flow: Flow | None = None,
    old_variables: Variables = None,
    keys: Sequence[str] = (),
    limit: int = DEFAULT_LIMIT,
    previewer: Previewer | None = None,
) -> Comparison:
    """All the rows of `node` or `node.port`, whatever the scan mode, against the old side's.

    The old side is `old_flow` (by default `flow`) with `old_variables` (by default `variables`).
    Without `keys`, whole rows are compared. `limit` is how many rows of each kind are listed.
    """
    if not 0 <= limit <= MOST_ROWS:
        raise PreplineError(f"the limit is {limit}. Give a number of rows from 0 to {MOST_ROWS:,}.")
    old, new = _versions(flow, variables, old_flow, old_variables)
    names = [keys] if isinstance(keys, str) else keys
    with nullcontext(previewer) if previewer else Previewer() as own:
        return attempt(lambda: _compared(own, old, new, node, names, limit))


def compare_nodes(
    flow: Flow,
    nodes: Sequence[str] | None = None,
    *,
    variables: Variables = None,
    old_flow: Flow | None = None,
    old_variables: Variables = None,
    previewer: Previewer | None = None,
) -> dict[str, Verdict]:
    """For these nodes, or all of either side: whether the main port's result is the same."""
    old, new = _versions(flow, variables, old_flow, old_variables)
    names = dict.fromkeys([*flow.graph.order, *old.flow.nodes] if nodes is None else nodes)
    with nullcontext(previewer) if previewer else Previewer() as own:
        return attempt(lambda: verdicts(own, old, new, names))


def _versions(
    flow: Flow, variables: Variables, old_flow: Flow | None, old_variables: Variables
) -> tuple[Version, Version]:
    """A variable that only one of the two flows has is no error for the other."""
    old_flow = old_flow or flow

    def version(own: Flow, other: Flow, given: Variables) -> Version:
        foreign = other.variables.keys() - own.variables.keys()
        return Version(own, {k: value for k, value in (given or {}).items() if k not in foreign})

    old_variables = variables if old_variables is None else old_variables
    return version(old_flow, flow, old_variables), version(flow, old_flow, variables)


def _compared(
    previewer: Previewer, old: Version, new: Version, node: str, keys: Sequence[str], limit: int
) -> Comparison:
    with on_side("new"):
        after = new.planned(previewer, node)
    with on_side("old"):
        before = old.planned(previewer, node)
    old_columns, columns = before.step.relation.columns, after.step.relation.columns
    keys = checked_keys(old_columns, columns, keys)
    with on_side("new"):
        count = after.count()
    if before.is_same_as(after):
        return Comparison(0, 0, 0, count, columns, keys=tuple(keys))
    with on_side("old"):
        before.plan.executor.notices(before.step)  # its checks must pass
        most = NARROWED_ABOVE_CELLS / len(columns)
        is_large = count > most or count + before.count() > most
    engine, pairs = after.plan.workspace.engine, pairs_of(old_columns, columns)
    can_narrow = is_large and before.plan.workspace is after.plan.workspace
    if not (rows := can_narrow and narrowed(before, after, pairs)):
        olds, news = [p.value(p.old) for p in pairs], [p.value(p.new) for p in pairs]
        rows = uneven(engine, before.side(engine), after.side(engine), olds, news)
    found = differences(engine, rows, pairs, count, keys, limit)
    return replace(found, column_changes=column_changes(old_columns, columns))
