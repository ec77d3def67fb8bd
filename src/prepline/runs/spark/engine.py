"""Spark as the engine of a run."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from sqlglot import exp

from prepline.connectors.target import Rows
from prepline.engines.spark.cluster import Cluster
from prepline.engines.spark.types import Refused
from prepline.errors import Notice, PreplineError, about, each
from prepline.flow.document import Flow
from prepline.flow.node import split_port
from prepline.plan.execute import Executor, attempt
from prepline.plan.planner import Plan, open_project, values_of
from prepline.plan.step import Step, upstream
from prepline.plan.workspace import Workspace
from prepline.project import Project
from prepline.runs.computing import keep_steps, settle_unread, side_steps
from prepline.runs.engines import RunEngine
from prepline.runs.outputs import output_names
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


def refusals_in(
    flow: Flow,
    variables: Mapping[str, Any] | None = None,
    until: str | None = None,
    project: Project | None = None,
) -> list[PreplineError]:
    """Found with DuckDB alone."""
    project, given = open_project(flow, variables, project)

    def check(workspace: Workspace) -> list[PreplineError]:
        try:
            values = values_of(flow, given, may_be_missing=True)
            plan = Plan(workspace, flow, values, runs_code=False)
            names = [until] if until else output_names(plan.flow, None)
            ends = [plan.step(name) for name in names if not plan.blockers(split_port(name)[0])]
            sides = [] if until else side_steps(plan, ends)[0]
        except PreplineError:
            return []  # no engine can run it, and the run says why
        try:
            require_support(Translations(workspace.engine), ends, sides)
        except PreplineError as error:
            return list({str(problem): problem for problem in error.problems}.values())
        return []

    with Workspace(project, flow.header.time_zone) as workspace:
        return attempt(lambda: check(workspace))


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
        return SparkRows.of(self._executor, step, columns)

    def count_in_full(self, plan: Plan, step: Step) -> int:
        return self._executor.count_in_full(step)

    def beside_the_target(self, plan: Plan, step: Step) -> Executor:
        for other in step.inputs:
            if other.node == step.node:
                self.beside_the_target(plan, other)
            else:
                table = self._executor.store(other.relation.all(), other)
                plan.workspace.tables[other.fingerprint] = table
        return Executor(plan.workspace)

    def remarks(self) -> list[Notice]:
        return self._executor.workers.notices()

    def close(self) -> None:
        self._executor.close()
