"""Reads a DuckDB file. It is open only while rows are copied, so other programs can write it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb

from prepline.columns import POSITION, WIDE_INTEGER, Column, digits
from prepline.connectors.databases.local import OPEN_FILES
from prepline.connectors.databases.names import listed, matching, no_table, quoted
from prepline.connectors.databases.tables import (
    SAMPLE_ROWS,
    TableReader,
    file_state,
    opened,
    store_stream,
)
from prepline.connectors.rows import streamed
from prepline.connectors.source import Site, Source
from prepline.engines.duckdb import DuckDB, EngineError, Table
from prepline.engines.jobs import current_job
from prepline.errors import PreplineError

SECONDS_TO_WAIT = 5.0
_SIGNS_OF_A_LOCK = ("set lock", "different configuration", "handle conflict", "another process")
# A view in the file could otherwise read any other file.
_LOCKED_DOWN: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
_NOT_IN_ARROW = ("TIME WITH TIME ZONE", "BIT", "BIGNUM", "HUGEINT", "UHUGEINT")
_PLAIN = ("BOOLEAN", "DOUBLE", "VARCHAR", "DATE", "TIME", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE")


@dataclass(frozen=True)
class DuckTable:
    sql: str  # its qualified name
    columns: tuple[Column, ...]
    defaults: dict[str, str | None]
    rows: int | None  # None for a view
    has_collations: bool


@contextmanager
def explaining(shown: str) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        current_job().check()
        message = EngineError(error).message.rstrip(".")
        if _is_about_a_lock(error):
            cause = "is locked by another program. Let that finish, or close it, and try again"
        elif isinstance(error, duckdb.ConstraintException):
            cause = f"refused a row: {message}. Correct the rows, or filter them out"
        else:
            cause = f"gave an error: {message}"
        raise PreplineError(f'"{shown}" {cause}.') from None


def _is_about_a_lock(error: duckdb.Error) -> bool:
    return any(sign in str(error) for sign in _SIGNS_OF_A_LOCK)


def connect(path: Path, *, read_only: bool) -> duckdb.DuckDBPyConnection:
    deadline = time.monotonic() + SECONDS_TO_WAIT
    while True:
        try:
            database = duckdb.connect(path, read_only=read_only, config=_LOCKED_DOWN)
            OPEN_FILES[database] = path, "duckdb"
            return database
        except duckdb.Error as error:
            if not _is_about_a_lock(error) or time.monotonic() > deadline:
                raise
        current_job().check()
        time.sleep(0.05)


@contextmanager
def reading(path: Path, shown: str) -> Iterator[duckdb.DuckDBPyConnection]:
    with (
        explaining(shown),
        connect(path, read_only=True) as database,
        current_job().task(database.interrupt),
    ):
        yield database


def _catalogue(
    database: duckdb.DuckDBPyConnection,
) -> dict[str, tuple[str, str, str, int | None, str]]:
    # Told the database, it need not list the built-in views, which takes longer than the rest.
    rows = database.execute(
        "SELECT database_name, schema_name, table_name, estimated_size, sql FROM duckdb_tables() "
        "WHERE database_name = current_database() UNION ALL "
        "SELECT database_name, schema_name, view_name, NULL, sql FROM duckdb_views() "
        "WHERE database_name = current_database() AND NOT internal ORDER BY 2, 3"
    ).fetchall()
    return {(row[2] if row[1] == "main" else f"{row[1]}.{row[2]}"): row for row in rows}


def table_names(database: duckdb.DuckDBPyConnection) -> list[str]:
    return list(_catalogue(database))


def describe(database: duckdb.DuckDBPyConnection, table: str) -> DuckTable | None:
    catalogue = _catalogue(database)
    name = matching(table, catalogue) or matching(table.removeprefix("main."), catalogue)
    if name is None:
        return None
    *parts, rows, definition = catalogue[name]
    sql = quoted(*map(str, parts))
    described = database.execute(f"DESCRIBE {sql}").fetchall()
    columns = tuple(Column(row[0], row[1].partition(" COLLATE ")[0]) for row in described)
    defaults = {row[0]: row[4] for row in described}
    return DuckTable(sql, columns, defaults, rows, rows is None or "COLLATE" in definition.upper())


def for_arrow(column: Column) -> str:
    """The column in a form that Arrow carries unchanged. A cast to its type restores it."""
    name = quoted(column.name)
    return f"CAST({name} AS VARCHAR) AS {name}" if column.type in _NOT_IN_ARROW else name


class DuckReader(TableReader):
    def __init__(
        self, engine: DuckDB, identity: str, path: Path, shown: str, found: DuckTable
    ) -> None:
        self._path, self._shown, self._table = path, shown, found
        columns = [
            Column(c.name, WIDE_INTEGER) if c.type.endswith("HUGEINT") else c for c in found.columns
        ]
        super().__init__(engine, identity, columns)
        self.estimated_rows = found.rows
        self.size = path.stat().st_size if found.rows is None else found.rows * len(columns) * 8
        self._has_row_id = found.rows is not None and not matching("rowid", self.columns)
        if self._has_row_id:
            self.comparable = {
                c.name
                for c in columns
                if digits(c.type) or c.type in _PLAIN
                if not (c.type == "VARCHAR" and found.has_collations)
            }

    def fetch(self, columns: Sequence[Column], first: int | None, where: str | None) -> Table:
        names = {column.name for column in columns}
        sent = [for_arrow(c) for c in self._table.columns if c.name in names]
        position = "rowid" if self._has_row_id else "row_number() OVER ()"
        sql = (
            f"SELECT {', '.join([*sent, position])} AS {listed([POSITION])} FROM {self._table.sql}"
        )
        sql += f" WHERE {where}" if where else ""
        sql += "" if first is None else f" LIMIT {first:d}"
        with reading(self._path, self._shown) as database:
            if self._table.rows is None:  # a view's rows come in one order only on one thread
                database.execute("SET threads = 1")
            # A condition can change the order of the rows.
            return store_stream(self.engine, columns, streamed(database.sql(sql)), sort=bool(where))


def open_duckdb(site: Site, path: Path, shown: str, table: str | None) -> Source:
    identity = repr((file_state(path, ".wal"), table))

    def read() -> DuckReader:
        with reading(path, shown) as database:
            found = describe(database, table) if table else None
            if found is None:
                raise no_table(shown, table, table_names(database))
            reader = DuckReader(site.engine, identity, path, shown, found)
            # Opening the file again would take longer than a few rows do.
            if found.rows is not None and found.rows <= SAMPLE_ROWS:
                with suppress(PreplineError):  # what fails may be a column that nothing uses
                    reader.rows(list(reader.columns.values()), None)
            return reader

    return opened(site, (path, table), identity, read)
