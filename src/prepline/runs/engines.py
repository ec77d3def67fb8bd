"""What computes a run's rows: DuckDB, or Spark. Plans are built and typed by DuckDB for both."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from sqlglot import exp

from prepline.connectors.target import Rows
from prepline.errors import Notice, PreplineError, unknown
from prepline.flow.document import Engine, Flow
from prepline.plan.execute import Executor
from prepline.plan.planner import Plan, open_project
from prepline.plan.step import Step
from prepline.plan.workspace import Workspace
from prepline.project import Project
from prepline.runs import computing
from prepline.runs.step_rows import StepRows

ENGINES: tuple[str, ...] = get_args(Engine)


class RunEngine:
    """DuckDB. Another engine replaces what it does in another way."""

    def adopt(self, plan: Plan) -> Plan:
        """A new plan, whose queries this engine is to run."""
        return plan

    def prepare(self, plan: Plan, ends: Sequence[Step], sides: Sequence[Step]) -> None:
        """Before the rows of `ends` are computed, and the guards of `sides`."""
        computing.settle_unread(ends)
        computing.keep_steps(plan, ends)

    def rows(self, plan: Plan, step: Step, columns: list[exp.Expr]) -> Rows:
        return StepRows(plan.executor, step, columns)

    def count_in_full(self, plan: Plan, step: Step) -> int:
        return computing.count_in_full(plan, step)

    def beside_the_target(self, plan: Plan, step: Step) -> Executor:
        """For a step that compares its inputs with a target, which DuckDB reads."""
        return plan.executor

    def remarks(self) -> list[Notice]:
        """On how the work was done."""
        return []

    def close(self) -> None:
        pass


def chosen(flow: Flow, engine: str | None, master: str | None = None) -> str:
    if engine is not None and engine not in ENGINES:
        raise PreplineError(unknown("engine", engine, ENGINES))
    if master and engine == "duckdb":
        raise PreplineError("a master is for the engine spark. Leave out one or the other.")
    return engine or ("spark" if master else flow.header.engine)


def opened(engine: str, workspace: Workspace, master: str | None = None) -> RunEngine:
    if engine != "spark":
        return RunEngine()

    from prepline.engines.spark.cluster import cluster_of
    from prepline.runs.spark.engine import OnSpark

    cluster = cluster_of(workspace.project, master)
    if problem := cluster.problem():
        raise problem
    return OnSpark(workspace, cluster)


def unavailable(engine: str, project: Project) -> PreplineError | None:
    """Why no flow of the project can run on this engine here. It is quick, and starts nothing."""
    if engine != "spark":
        return None

    from prepline.engines.spark.cluster import cluster_of

    try:
        return cluster_of(project).problem()
    except PreplineError as error:
        return error


def refusals(
    flow: Flow,
    variables: Mapping[str, Any] | None = None,
    *,
    engine: str | None = None,
    until: str | None = None,
    project: Project | None = None,
) -> list[PreplineError]:
    """What the engine cannot do in this flow. It starts no Spark, and passes over broken nodes."""
    if chosen(flow, engine) != "spark":
        return []

    from prepline.runs.spark.engine import refusals_in

    project, given = open_project(flow, variables, project)
    problem = unavailable("spark", project)
    return [problem] if problem else refusals_in(flow, given, until, project)
