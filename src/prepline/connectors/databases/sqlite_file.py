"""Opening a SQLite file, and what its catalogue says."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from prepline.connectors.databases.local import OPEN_FILES
from prepline.connectors.databases.names import matching, quoted
from prepline.engines.jobs import current_job
from prepline.errors import PreplineError

SECONDS_TO_WAIT = 5.0
_CELLS_IN_A_BATCH = 60_000
_LEAST_ROWS_IN_A_BATCH = 1_000
_ROW_IDS = ("rowid", "_rowid_", "oid")


@dataclass(frozen=True)
class SqliteTable:
    name: str
    declared: dict[str, str]  # each column, with its type as the definition spells it
    order: tuple[str, ...]  # empty for a view, which has its own
    has_row_id: bool
    is_strict: bool


class _Connection(sqlite3.Connection):
    """Unlike its base, it can be referred to weakly."""


def connect(path: Path, mode: str) -> sqlite3.Connection:
    # SQLite takes a network share's server as the start of the path, not as the URI's host.
    address = path.as_uri().removeprefix("file://")
    database = sqlite3.connect(
        f"file://{'' if address.startswith('/') else '//'}{address}?mode={mode}",
        uri=True,
        timeout=SECONDS_TO_WAIT,
        isolation_level=None,
        check_same_thread=False,  # the engine pulls rows from a thread of its own
        factory=_Connection,
    )
    OPEN_FILES[database] = path, "sqlite"
    return database


@contextmanager
def explaining(shown: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        current_job().check()
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            cause = "is locked by another program. Let that finish, or close it, and try again"
        elif code == sqlite3.SQLITE_NOTADB:
            cause = "is not a SQLite database, or is encrypted. Check `path` and `format`"
        elif code == sqlite3.SQLITE_FULL:
            cause = "cannot be written: the disk is full. Free some space, and run again"
        elif code == sqlite3.SQLITE_CONSTRAINT:
            cause = f"refused a row: {error}. Correct the rows, or filter them out"
        else:
            cause = f"gave an error: {error}"
        raise PreplineError(f'"{shown}" {cause}.') from None


@contextmanager
def reading(path: Path, shown: str) -> Iterator[sqlite3.Connection]:
    # The last writable connection folds a log into the file, which a reader should not do. But
    # only a writable one can undo what a killed writer began, or clear away a log that it made.
    mode = "ro" if path.with_name(f"{path.name}-wal").exists() else "rw"
    with (
        explaining(shown),
        closing(connect(path, mode)) as database,
        current_job().task(database.interrupt),
    ):
        database.executescript("PRAGMA query_only = ON; BEGIN")
        yield database


def batch_rows(width: int) -> int:
    """Values are Python objects on their way, and few enough of them stay in the CPU's cache."""
    return max(_CELLS_IN_A_BATCH // width, _LEAST_ROWS_IN_A_BATCH)


def table_names(database: sqlite3.Connection) -> list[str]:
    rows = database.execute(
        "SELECT name FROM main.sqlite_master WHERE type IN ('table', 'view') "
        "AND substr(name, 1, 7) <> 'sqlite_' ORDER BY name"
    )
    return [name for (name,) in rows]


def describe(database: sqlite3.Connection, table: str) -> SqliteTable | None:
    name = matching(table, table_names(database))
    if name is None:
        return None
    columns = database.execute(
        "SELECT name, type, pk FROM pragma_table_xinfo(?, 'main') WHERE hidden <> 1", (name,)
    ).fetchall()
    declared = {column: type for column, type, _ in columns}
    listing = database.execute(f"PRAGMA main.table_list({quoted(name)})").fetchone()
    if listing is None:
        raise PreplineError(
            f"this Python has SQLite {sqlite3.sqlite_version}. Use one with 3.37 or later."
        )
    _, _, kind, _, is_without_row_id, is_strict = listing
    taken = {column.lower() for column in declared}
    order = [alias for alias in _ROW_IDS if alias not in taken and kind != "view"][:1]
    if is_without_row_id:
        order = [column for column, _, key in sorted(columns, key=lambda c: c[2]) if key]
    has_row_id = bool(order) and not is_without_row_id
    return SqliteTable(name, declared, tuple(order), has_row_id, bool(is_strict))


def affinity(declared: str) -> str:
    """What SQLite converts a value to on its way into a column of this type, by its own rule."""
    upper = declared.upper()
    for parts, result in (
        (("INT",), "INTEGER"),
        (("CHAR", "CLOB", "TEXT"), "TEXT"),
        (("BLOB",), "NONE"),
        (("REAL", "FLOA", "DOUB"), "REAL"),
    ):
        if any(part in upper for part in parts):
            return result
    return "NUMERIC" if upper else "NONE"
