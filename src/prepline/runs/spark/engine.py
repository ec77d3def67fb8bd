"""Spark as the engine of a run."""

from collections.abc import Sequence
from contextlib import suppress

from sqlglot import exp

from prepline.connectors.target import Rows
from prepline.engines.spark.cluster import Cluster
from prepline.engines.spark.types import Refused
from prepline.errors import Notice, about, each
from prepline.plan.planner import Plan
from prepline.plan.step import Step, upstream
from prepline.plan.workspace import Workspace
from prepline.runs.computing import keep_steps, settle_unread
from prepline.runs.engines import RunEngine
from prepline.runs.spark.executor import SparkExecutor
from prepline.runs.spark.rows import SparkRows
from prepline.runs.spark.statements import Translations


def require_support(
    translations: Translations, ends: Sequence[Step], sides: Sequence[Step]
) -> None:
    """Raises all that Spark cannot do for these steps, without reading a row."""
    steps = upstream([*ends, *sides])
    work: list[tuple[Step, exp.Query, Sequence[Step], str | None]] = [
        (end, end.relation.visible(), [end], None) for end in ends
    ]
    for step in (step for step in steps if step.compiled):
        assert step.compiled
        work += [(step, guard.query, step.inputs, guard.setting) for guard in step.compiled.guards]
        if step.compiled.is_volatile or step.compiled.is_kept:
            work.append((step, step.relation.all(), [step], None))

    def check(item: tuple[Step, exp.Query, Sequence[Step], str | None]) -> None:
        step, query, read, setting = item
        with about(node=step.node, setting=setting):
            translations.statement(query, read)

    each(work, check)


class OnSpark(RunEngine):
    def __init__(self, workspace: Workspace, cluster: Cluster) -> None:
        self._executor = SparkExecutor(workspace, cluster)

    def adopt(self, plan: Plan) -> Plan:
        plan.executor = self._executor
        return plan

    def prepare(self, plan: Plan, ends: Sequence[Step], sides: Sequence[Step]) -> None:
        require_support(self._executor.translations, ends, sides)
        steps = upstream([*ends, *sides])
        self._executor.session.expected_bytes = sum(s.source.size for s in steps if s.source)
        for step in steps:
            if step.compiled and step.compiled.kept:
                message = "this node ran on this machine, with rows that Spark computed."
                self._executor.remarks[Notice(message, node=step.node)] = None
        settle_unread(ends)
        with suppress(Refused):  # keeping a step computes even the columns that nothing uses
            keep_steps(plan, ends)

    def rows(self, plan: Plan, step: Step, columns: list[exp.Expr]) -> Rows:
        return SparkRows(self._executor, step, columns)

    def count_in_full(self, plan: Plan, step: Step) -> int:
        return self._executor.count_in_full(step)

    def remarks(self) -> list[Notice]:
        return list(self._executor.remarks)

    def close(self) -> None:
        self._executor.close()
