"""Where a node's time goes: each step above it timed alone, with the SQL and the engine's plan."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from prepline import trees
from prepline.engines.duckdb import DuckDB, EngineError, Table
from prepline.errors import about
from prepline.plan.compose import Statement, compose
from prepline.plan.execute import settle
from prepline.plan.planner import Plan
from prepline.plan.step import Step
from prepline.preview.fidelity import statement_of
from prepline.preview.result import Result


@dataclass(frozen=True)
class StepProfile:
    name: str  # `node` or `node.port`
    operator: str
    rows_in: int | None  # None for a source
    rows_out: int
    seconds: float
    # Its rows were ready before the query began, as a Python node's are, so this is not their cost.
    was_ready: bool


@dataclass(frozen=True)
class QueryProfile:
    steps: list[StepProfile]  # inputs first
    seconds: float  # of the whole query, where the engine merges steps and skips what it can
    sql: str
    plan: str
    is_exact: bool
    statement: str  # what it was computed from


def query_profile(result: Result, *, all_rows: bool = False) -> QueryProfile:
    """Compute the result afresh, without checkpoints: once whole, and once step by step."""
    return result.examine(_profile, all_rows=all_rows)


def _profile(plan: Plan, step: Step) -> QueryProfile:
    engine, query = plan.workspace.engine, step.relation.visible()
    plan.executor.statement(query, step)  # its guards must pass first
    statement = compose(query, [step], {})
    try:
        steps = list(_step_by_step(engine, statement))
        started = time.perf_counter()
        explained = engine.rows(f"EXPLAIN ANALYZE {statement.sql}")[0][1]
    except EngineError:
        settle(statement.unchecked.items())
        raise
    seconds = time.perf_counter() - started
    sql = _readable(statement)
    return QueryProfile(steps, seconds, sql, explained, step.is_exact, statement_of(step))


def _step_by_step(engine: DuckDB, statement: Statement) -> Iterator[StepProfile]:
    done: dict[str, Table] = {}
    last_reader = {other.fingerprint: step for step in statement.needs for other in step.inputs}
    for step in statement.needs:
        used = set(statement.used(step))
        # Columns that never reach the result cost the real query nothing, so they are left empty.
        columns = (
            trees.named(trees.column(c.name) if c.name in used else trees.null(c.type), c.name)
            for c in (*step.relation.columns, *step.relation.hidden)
        )
        sql = compose(step.relation.select(*columns), [step], done).sql
        started = time.perf_counter()
        with about(node=step.node):
            table = engine.store(sql)
        seconds = time.perf_counter() - started
        inputs = [
            done[other.fingerprint].rows for other in step.inputs if other.fingerprint in done
        ]
        was_ready = bool(step.table or (step.compiled and step.compiled.kept))
        rows_in = sum(inputs) if inputs else None
        yield StepProfile(step.name, step.operator.type, rows_in, table.rows, seconds, was_ready)
        done = {key: kept for key, kept in done.items() if last_reader.get(key) is not step}
        done[step.fingerprint] = table


def _readable(statement: Statement) -> str:
    import sqlglot

    try:
        return sqlglot.transpile(statement.sql, read="duckdb", pretty=True)[0]
    except sqlglot.errors.SqlglotError:  # it writes some SQL that it cannot read back
        return statement.sql
