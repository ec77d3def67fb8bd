"""A node's rows, with a test's rows in place of the sources and no target in sight."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal, InvalidOperation
from typing import Any

import duckdb
from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, POSITION, Column
from prepline.connectors.databases.names import refuse_twins
from prepline.connectors.databases.tables import typed
from prepline.connectors.read import declaring
from prepline.connectors.source import Source
from prepline.engines.duckdb import DuckDB
from prepline.errors import MissingValue, PreplineError, about, raise_all
from prepline.flow.document import Flow
from prepline.operators.base import Context
from prepline.operators.source import SourceNode
from prepline.plan.detached import without_targets
from prepline.plan.execute import attempt
from prepline.plan.expand import expanded
from prepline.plan.planner import Plan, values_of
from prepline.plan.step import Step, fingerprint
from prepline.plan.workspace import Workspace
from prepline.project import Project
from prepline.testing.fixture import MOST_EXPECTED_ROWS, Expected, Row, SourceRows, TooLarge

NO_VALUES = "empty"  # how a test spells the type of a column that has none


@dataclass(frozen=True)
class Computed:
    rows: Expected
    variables: tuple[str, ...]  # those that were read


def compute(
    flow: Flow,
    node: str,
    sources: Mapping[str, SourceRows],
    variables: Mapping[str, Any],
    now: datetime,
    project: Project,
) -> Computed:
    raise_all(flow.header_problems)
    if problem := flow.graph.problem_with(node):
        raise PreplineError(f"{problem} If it was renamed, rename it in the test too.")
    values = values_of(flow, variables, now=now)
    values.check_given()
    zone = flow.header.time_zone
    with Workspace(project, zone, is_for_previews=True) as workspace, values.recording() as read:
        opened = without_targets(expanded(flow, values, workspace))
        stand_ins = {
            name: replace(one, operator=_standing_in(one.operator, sources.get(name)))
            for name, one in opened.nodes.items()
            if isinstance(one.operator, SourceNode)
        }
        opened = opened.expanded_to(opened.nodes | stand_ins)
        try:
            rows = attempt(lambda: _result(Plan(workspace, opened, values), node))
        except MissingValue as error:
            cause = error.message.partition(" Give it one")[0]
            raise PreplineError(f"{cause} Give it one in the test, or a default.") from None
    return Computed(rows, tuple(name for name in flow.variables if name in read))


def _result(plan: Plan, node: str) -> Expected:
    step = plan.step(node)
    relation = step.relation
    rows = spelt_rows(plan, step, relation.table(), relation.names, MOST_EXPECTED_ROWS + 1)
    if len(rows) > MOST_EXPECTED_ROWS:
        raise TooLarge(
            f"it gives more than {MOST_EXPECTED_ROWS:,} rows, the most that a test expects.",
            node=node,
        )
    columns = {column.name: column.kind for column in relation.columns}
    return Expected(columns=columns, rows=rows, in_order=relation.order.is_promised)


def spelt_rows(plan: Plan, step: Step, rows: exp.Expr, names: list[str], most: int) -> list[Row]:
    """These columns of some of the step's rows, in order, and as text that loses nothing."""
    query = trees.select((trees.cast(trees.column(name), "VARCHAR") for name in names), rows)
    return list(map(list, plan.executor.rows(step.relation.sorted(query).limit(most), step)))


def spelt_type(column: Column) -> str:
    return (
        column.type.replace(EMPTY, NO_VALUES, 1) if column.type.startswith(EMPTY) else column.type
    )


class _StandIn(SourceNode):
    pinned: SourceRows | None

    def build(self, node: Context, port: str) -> Source:
        if self.pinned is None:
            raise PreplineError(
                "the test has no rows for this source, and never reads the real ones. Pin it "
                "again, or if the source was renamed, rename it in the test too."
            )
        with about(setting=f"the test's sources.{node.name}"):
            source = _PinnedRows(self.pinned, node.site.engine)
        return declaring(source, self, node.site)


def _standing_in(source: SourceNode, pinned: SourceRows | None) -> _StandIn:
    return _StandIn.model_construct(**vars(source), pinned=pinned)


class _PinnedRows(Source):
    shown = "the test's rows"

    def __init__(self, pinned: SourceRows, engine: DuckDB) -> None:
        import pyarrow as pa

        refuse_twins(pinned.columns)
        self.columns = tuple(Column(name, _type(text)) for name, text in pinned.columns.items())
        self.identity = fingerprint(pinned)
        self.size = self.estimated_rows = len(pinned.rows)
        texts = {
            column.name: pa.array([row[place] for row in pinned.rows], pa.string())
            for place, column in enumerate(self.columns)
        }
        positions = pa.array(pinned.positions or range(len(pinned.rows)), pa.int64())
        values = [trees.named(typed(trees.column(c.name), c), c.name) for c in self.columns]
        query = trees.select([*values, trees.column(POSITION)], trees.table("pinned"))
        table = pa.table(texts | {POSITION: positions})
        self._table = engine.store(trees.to_sql(query), pinned=table)
        respelt = (trees.cast(trees.column(name), "VARCHAR") for name in pinned.columns)
        stored = engine.rows(trees.to_sql(trees.select(respelt, self.query(()))))
        for written, read in zip(pinned.rows, stored, strict=True):
            for column, before, after in zip(self.columns, written, read, strict=True):
                if before != after and _is_changed(column, before, after):
                    raise PreplineError(
                        f'"{before}" does not fit the column "{column.name}", which is '
                        f"{spelt_type(column)}. Change the value or the type."
                    )

    def query(self, used: Collection[str], first: int | None = None) -> exp.Query:
        query = trees.select([exp.Star()], exp.to_table(self._table.sql, dialect="duckdb"))
        return query if first is None else query.limit(first, copy=False)


def _type(text: str) -> str:
    wanted = text.replace(NO_VALUES, EMPTY, 1) if text.startswith(NO_VALUES) else text
    try:
        return str(duckdb.sqltype(wanted))
    except duckdb.Error:
        raise PreplineError(
            f'"{text}" is not a type. Use one of DuckDB\'s, such as BIGINT or DECIMAL(18,2).'
        ) from None


def _is_changed(column: Column, written: str | None, read: str | None) -> bool:
    """A cast rounds a number and cuts the time off a date, in a row that was added by hand."""
    if written is None or read is None or column.kind == "date":
        return True
    try:
        return column.kind in ("integer", "decimal") and Decimal(written) != Decimal(read)
    except InvalidOperation:
        return True
