"""A table outside the engine as a source. Its rows are fetched when a query first needs them."""

import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from sqlglot import exp

from prepline import trees
from prepline.columns import POSITION, Column
from prepline.connectors.databases.filters import portable
from prepline.connectors.databases.names import quoted, refuse_twins
from prepline.connectors.source import Share, Site, Source
from prepline.engines.duckdb import DuckDB, EngineError, Table
from prepline.errors import Cancelled, PreplineError

if TYPE_CHECKING:
    import pyarrow as pa

SAMPLE_ROWS = 1_000
MOST_FETCHES_KEPT = 16


class Misfit(Exception):
    """A fetched value does not fit the type that was guessed for its column."""


@dataclass(frozen=True)
class _Fetch:
    columns: frozenset[Column]
    first: int | None  # None once it has reached the end of the table
    where: str | None
    table: Table | None  # None after a misfit

    def serves(self, columns: frozenset[Column], first: int | None, where: str | None) -> bool:
        if self.table is None:
            return (columns, first, where) == (self.columns, self.first, self.where)
        is_long_enough = self.first is None or (first is not None and first <= self.first)
        return columns <= self.columns and is_long_enough and self.where in (None, where)


class TableReader(ABC):
    """One state of a table, with all that has been fetched from it and learnt about it."""

    dialect: ClassVar[str] = "duckdb"  # of the conditions that `fetch` is given
    guesses_types: ClassVar[bool] = False  # from the values, as the database does not enforce any
    size: int
    estimated_rows: int | None = None
    read_at: datetime | None = None

    def __init__(self, engine: DuckDB, identity: str, columns: Sequence[Column]) -> None:
        if not columns:
            raise PreplineError("this table has no columns.", setting="table")
        refuse_twins(column.name for column in columns)
        self.engine = engine
        self.identity = identity
        self.columns = {column.name: column for column in columns}
        self.unchecked: frozenset[str] = frozenset()
        self.comparable: set[str] = set()  # the columns that conditions may be pushed down on
        self._fetches: deque[_Fetch] = deque(maxlen=MOST_FETCHES_KEPT)
        self._lock = threading.Lock()

    @abstractmethod
    def fetch(self, columns: Sequence[Column], first: int | None, where: str | None) -> Table:
        """These columns and `POSITION`, stored in that order of rows. May raise `Misfit`."""

    def examine(self, names: Collection[str]) -> Sequence[Column]:
        """These unchecked columns, with the types that all their values fit."""
        return []

    def shares(self, columns: Sequence[Column]) -> list[Share]:
        """Between them, all that `fetch` gives."""
        return []

    def among(self, column: Column, keys: Sequence[str]) -> str | None:
        """A condition for `fetch` that every row with one of these keys passes, if one helps."""
        return None

    def rows(
        self, columns: Sequence[Column], first: int | None, where: str | None = None
    ) -> Table | None:
        """A table that holds at least these rows and columns, or None after a misfit."""
        wanted = frozenset(columns)
        with self._lock:
            known = [fetch for fetch in self._fetches if fetch.serves(wanted, first, where)]
            if known:
                smallest = min(known, key=lambda fetch: fetch.table.rows if fetch.table else 0)
                self._fetches.remove(smallest)
                self._fetches.append(smallest)
                return smallest.table
        try:
            table = self.fetch(columns, first, where)
        except Misfit:
            table = None
        is_to_the_end = table is not None and (first is None or table.rows < first)
        with self._lock:
            self._fetches.append(_Fetch(wanted, None if is_to_the_end else first, where, table))
            if is_to_the_end and where is None:
                self.unchecked -= {c.name for c in columns if self.columns[c.name] == c}
        return table

    def settle(self, names: Collection[str]) -> None:
        if doubtful := self.unchecked.intersection(names):
            checked = {column.name: column for column in self.examine(doubtful)}
            with self._lock:
                self.columns = self.columns | checked
                self.unchecked -= doubtful


class TableSource(Source):
    """What a reader knows now. A source never changes, so each plan gets a new one."""

    is_fetched = True

    def __init__(self, reader: TableReader) -> None:
        self._reader = reader
        self.unchecked = reader.unchecked
        self.columns = tuple(reader.columns.values())
        self.identity = repr((reader.identity, self.columns))
        self.size, self.estimated_rows = reader.size, reader.estimated_rows
        self.read_at = reader.read_at
        self.detected: dict[str, object] = {}
        if reader.guesses_types:
            sure = (c for c in self.columns if not (c.is_empty or c.doubt or c.type == "BLOB"))
            self.detected["types"] = {column.name: column.kind for column in sure}

    def query(self, used: Collection[str], first: int | None = None) -> exp.Query:
        return self._fetched(used, first, None)

    def filtered(self, used: Collection[str], where: Sequence[exp.Expr]) -> exp.Query:
        types = {c.name: c.type for c in self.columns if c.name in self._reader.comparable}
        plain = portable(where, types, self._reader.dialect)
        tests = [plain, *(self._among_kept(test, types) for test in where)]
        return self._fetched(used, None, " AND ".join(f"({t})" for t in tests if t) or None)

    def shares(self, used: Collection[str]) -> list[Share]:
        return self._reader.shares([column for column in self.columns if column.name in used])

    def _among_kept(self, test: exp.Expr, types: Mapping[str, str]) -> str | None:
        """`column IN (a query of rows that the engine keeps)`, as a preview asks for its keys."""
        keys = test.args.get("query") if isinstance(test, exp.In) else None
        if not keys or not isinstance(test.this, exp.Column) or test.this.name not in types:
            return None
        if not all(table.db for table in keys.find_all(exp.Table)):
            return None
        column = Column(test.this.name, types[test.this.name])
        key = trees.try_cast(trees.column(keys.unnest().named_selects[0]), column.type)
        texts = trees.select([trees.cast(key, "VARCHAR")], keys.unnest().copy()).distinct()
        found = self._reader.engine.rows(trees.to_sql(texts))
        return self._reader.among(column, sorted(text for (text,) in found if text is not None))

    def _fetched(self, used: Collection[str], first: int | None, where: str | None) -> exp.Query:
        wanted = [column for column in self.columns if column.name in used]
        table = self._reader.rows(wanted, first, where)
        fetched = {column.name for column in wanted} | {POSITION} if table else set()
        values = [
            trees.named(trees.column(c.name) if c.name in fetched else trees.null(c.type), c.name)
            for c in (*self.columns, Column(POSITION, "BIGINT"))
        ]
        if table is None:
            return trees.select(values).where(trees.call("error", self._misfit(wanted)), copy=False)
        query = trees.select(values, exp.to_table(table.sql, dialect="duckdb"))
        return query if first is None else query.limit(first, copy=False)

    def _misfit(self, wanted: Sequence[Column]) -> exp.Expr:
        if not self.unchecked.intersection(column.name for column in wanted):
            raise PreplineError("the table changed while it was being read. Refresh, or run again.")
        return trees.text("a value does not fit the type that its column seemed to have.")

    def with_checked(self, columns: Collection[str]) -> Source:
        self._reader.settle(columns)
        return TableSource(self._reader)

    def settle(self, columns: Collection[str]) -> bool:
        self._reader.settle(columns)
        return any(c != self._reader.columns[c.name] for c in self.columns if c.name in columns)


def opened(site: Site, place: object, identity: str, read: Callable[[], TableReader]) -> Source:
    """Only the newest state of a table is remembered, so that the rows of older ones are freed."""
    latest: dict[str, TableReader] = site.remember(("table", place), dict)
    reader = latest.get(identity)
    if reader is None:
        reader = read()
        latest.clear()
        latest[identity] = reader
    return TableSource(reader)


def file_state(path: Path, log_suffix: str) -> str:
    """The identity of a database file and its write-ahead log. Readers may leave an empty log."""
    states = []
    for file in (path, path.with_name(path.name + log_suffix)):
        try:
            stat = file.stat()
        except OSError:
            continue
        if stat.st_size:
            # SQLite sets the owner of a log whenever it opens one, which changes its ctime.
            changed = stat.st_ctime_ns if file is path else 0
            states.append((stat.st_size, stat.st_mtime_ns, stat.st_ino, changed))
    return repr((str(path), states))


def store_batches(
    engine: DuckDB,
    columns: Sequence[Column],
    schema: "pa.Schema",
    batches: Iterator["pa.RecordBatch"],
    caught: tuple[type[Exception], ...] = (),
) -> Table:
    """Number the rows and keep them. What `batches` raises of `caught` comes out unchanged."""
    import pyarrow as pa

    failures: list[Exception] = []
    expected: tuple[type[Exception], ...] = (Misfit, Cancelled, PreplineError, *caught)

    def numbered() -> Iterator[pa.RecordBatch]:
        start = 0
        try:
            for batch in batches:
                yield batch.append_column(POSITION, pa.arange(start, start + batch.num_rows))
                start += batch.num_rows
        except expected as error:
            failures.append(error)  # the engine would put a traceback into its own message

    stream = pa.RecordBatchReader.from_batches(
        schema.append(pa.field(POSITION, pa.int64())), numbered()
    )
    try:
        table = store_stream(engine, columns, stream)
    except EngineError:
        if not failures:
            raise
    if failures:
        raise failures[0]
    return table


def store_stream(
    engine: DuckDB, columns: Sequence[Column], stream: "pa.RecordBatchReader", *, sort: bool = False
) -> Table:
    """Keep these columns of the stream, with their types, and its `POSITION`."""
    values = [
        f"{'NULL' if c.is_empty else f'CAST({quoted(c.name)} AS {_spelt(c.type)})'} "
        f"AS {quoted(c.name)}"
        for c in columns
    ]
    position = quoted(POSITION)
    order = f" ORDER BY {position}" if sort else ""
    query = f"SELECT {', '.join([*values, position])} FROM fetched{order}"
    return engine.store(query, fetched=stream)


@cache
def _spelt(type: str) -> str:
    return trees.to_sql(trees.cast(exp.Null(), type).args["to"])


def typed(value: exp.Expr, column: Column) -> exp.Expr:
    return exp.Null() if column.is_empty else trees.cast(value, column.type)
