"""At which nodes two versions of a flow give different results."""

from collections.abc import Iterable
from typing import Literal

from sqlglot import exp

from prepline import trees
from prepline.errors import PreplineError
from prepline.plan.planner import Plan
from prepline.preview.compare.columns import column_changes, pairs_of
from prepline.preview.compare.sides import Planned, Version
from prepline.preview.previewer import Previewer

# `unknown`: it fails on at least one side.
Verdict = Literal["same", "rows", "columns", "added", "removed", "unknown"]


def verdicts(
    previewer: Previewer, old: Version, new: Version, nodes: Iterable[str]
) -> dict[str, Verdict]:
    """Use it inside `attempt`."""
    plans: list[Plan] = []  # one for each side, so that no step is planned twice

    def verdict(node: str) -> Verdict:
        if node not in old.flow.nodes or node not in new.flow.nodes:
            return "added" if node in new.flow.nodes else "removed"
        try:
            plans[:] = plans or [side.planned(previewer, node).plan for side in (old, new)]
            return _verdict(*(Planned(plan, plan.step(node)) for plan in plans))
        except PreplineError:
            return "unknown"

    return {node: verdict(node) for node in nodes}


def _verdict(before: Planned, after: Planned) -> Verdict:
    if before.is_same_as(after):
        return "same"
    columns = before.step.relation.columns, after.step.relation.columns
    if column_changes(*columns):
        return "columns"
    if before.count() != after.count():
        return "rows"
    pairs = pairs_of(*columns)
    olds, news = [p.value(p.old) for p in pairs], [p.value(p.new) for p in pairs]
    return "same" if _checksum(before, olds) == _checksum(after, news) else "rows"


def _checksum(side: Planned, values: list[exp.Expr]) -> object:
    """One pass and no memory, where an exact comparison would hold every row of both sides."""
    query = side.step.relation.select(exp.Sum(this=trees.call("hash", trees.call("hash", *values))))
    key = "checksum", side.step.fingerprint, trees.to_sql(query)
    return side.plan.workspace.remember(key, lambda: side.plan.executor.rows(query, side.step))
