"""Rows on their way to a target: reshaped, kept, and read in order."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sqlglot import exp

from prepline import trees
from prepline.columns import HIDDEN, POSITION
from prepline.connectors.target import Result, Rows
from prepline.engines.duckdb import DuckDB, Table
from prepline.engines.jobs import current_job

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyRelation

GIVEN = f"{HIDDEN}given"  # what queries call an output's rows
CURRENT = f"{HIDDEN}current"  # and the rows that its target has
_ROWS_IN_A_GROUP = 122_880  # the engine stores whole groups of this size quickest
_MOST_CELLS_IN_A_BATCH = 10_000_000


def over(query: exp.Query, **parts: str | Table) -> str:
    """The SQL of a query that reads these tables and SELECTs by their names."""
    bodies = {n: f"FROM {p.sql}" if isinstance(p, Table) else p for n, p in parts.items()}
    clause = ", ".join(f'"{name}" AS NOT MATERIALIZED ({body})' for name, body in bodies.items())
    return f"WITH {clause} {trees.to_sql(query)}"


def given(*columns: exp.Expr) -> exp.Select:
    return trees.select(columns, trees.table(GIVEN))


def numbering(order: Iterable[exp.Ordered] = ()) -> exp.Expr:
    """`POSITION`, from 0 and without gaps."""
    return trees.named(exp.Sub(this=trees.row_number(order), expression=trees.number(1)), POSITION)


@dataclass(frozen=True)
class Selected:
    sql: str

    def run(self, action: Callable[[str], Result]) -> Result:
        return action(self.sql)


@dataclass(frozen=True)
class Projected:
    """Other rows, with these columns instead."""

    rows: Rows
    columns: list[exp.Expr]

    def run(self, action: Callable[[str], Result]) -> Result:
        return self.rows.run(lambda sql: action(over(given(*self.columns), **{GIVEN: sql})))


@dataclass(frozen=True)
class Kept:
    """The rows of a table that was filled in their order, and has their `POSITION`."""

    table: Table
    where: exp.Expr | None = None  # a plain comparison: the engine keeps the order through one

    def run(self, action: Callable[[str], Result]) -> Result:
        query = given(exp.Star(except_=[trees.column(POSITION)])).where(self.where)
        return action(over(query, **{GIVEN: self.table}))


def keep(rows: Rows, engine: DuckDB) -> Kept:
    if isinstance(rows, Kept) and rows.where is None:
        return rows
    return Kept(Projected(rows, [exp.Star(), numbering()]).run(engine.store))


def streamed(rows: "DuckDBPyRelation") -> "pa.RecordBatchReader":
    return rows.to_arrow_reader(min(_ROWS_IN_A_GROUP, _MOST_CELLS_IN_A_BATCH // len(rows.columns)))


def batches(engine: DuckDB, sql: str) -> Iterator["pa.RecordBatch"]:
    with engine.connection() as connection:
        for batch in streamed(connection.sql(sql)):
            current_job().check()
            yield batch


class Unread:
    """Stands for the rows where only a write's columns matter."""

    def run(self, action: Callable[[str], Result]) -> Result:
        raise AssertionError("only a run hands rows to a target")


class Group(NamedTuple):
    value: str | None
    size: int
    rows: Rows


class Distant(ABC):
    """Rows that another engine computes. It can write files where the rows are."""

    @abstractmethod
    def write_file(
        self, path: Path, layers: Sequence[list[exp.Expr]], options: Mapping[str, exp.Expr]
    ) -> int:
        """Do what COPY would with `options`, after selecting each layer of columns."""

    @abstractmethod
    def groups(self, value: exp.Expr, most: int) -> list[Group] | None:
        """The rows for each of the first values of this text. None if it cannot compute that."""


def copy_to(rows: Rows, path: Path, options: Mapping[str, exp.Expr], engine: DuckDB) -> int:
    """Have the engine that computes the rows write them, and count them."""
    inner, layers = rows, list[list[exp.Expr]]()
    while isinstance(inner, Projected):
        layers.insert(0, inner.columns)
        inner = inner.rows
    if isinstance(inner, Distant):
        return inner.write_file(path, layers, options)
    listed = "".join(f", {name} {trees.to_sql(value)}" for name, value in options.items())
    to = f"TO {trees.to_sql(trees.text(str(path)))} (use_tmp_file false{listed})"
    return rows.run(lambda sql: engine.execute(f"COPY ({sql}) {to}"))
