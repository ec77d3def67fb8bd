"""Tells which kind of database a local path is, and opens it."""

from pathlib import Path
from weakref import WeakKeyDictionary

from prepline.connectors.readers.formats import DATABASES, DELTA_LOG, named_format
from prepline.connectors.source import Site, Source
from prepline.connectors.target import Target
from prepline.errors import PreplineError

# The path and format behind each connection. Closing a file drops every lock that the process
# holds on it, so these files must not be opened just to see what they are.
OPEN_FILES: WeakKeyDictionary[object, tuple[Path, str]] = WeakKeyDictionary()


def format_by_name(name: str, declared: str | None) -> str | None:
    format = declared or named_format(name)
    return (
        format if format in DATABASES and (declared or not name.lower().endswith(".gz")) else None
    )


def database_format(path: Path, declared: str | None) -> str | None:
    """None for anything that is no database."""
    if declared is None and (path / DELTA_LOG).is_dir():
        return "delta"
    by_name = format_by_name(path.name, declared)
    if declared or not path.is_file():
        return by_name
    return _format_by_contents(path) or by_name


def _format_by_contents(path: Path) -> str | None:
    for other, format in list(OPEN_FILES.values()):
        if other == path:
            return format
    try:
        with path.open("rb") as file:
            start = file.read(16)
    except OSError:
        return None
    return (
        "sqlite" if start == b"SQLite format 3\0" else "duckdb" if start[8:12] == b"DUCK" else None
    )


def refuse_table(shown: str, table: str | None) -> None:
    if table:
        raise PreplineError(
            f'"{shown}" is not a SQLite or DuckDB file, so it has no tables. Remove `table`; for '
            "a workbook, use `sheet`.",
            setting="table",
        )


def open_local(
    site: Site, path: Path, shown: str, table: str | None, declared: str | None
) -> Source | None:
    format = database_format(path, declared)
    if (format or table) and not (path.is_dir() if format == "delta" else path.is_file()):
        what = "Delta table" if format == "delta" else "file"
        raise PreplineError(f'there is no {what} "{shown}".', setting="path")
    if format == "sqlite":
        from prepline.connectors.databases.sqlite_read import open_sqlite

        return open_sqlite(site, path, shown, table)
    if format == "duckdb":
        from prepline.connectors.databases.duckdb_file import open_duckdb

        return open_duckdb(site, path, shown, table)
    refuse_table(shown, table)
    if format == "delta":
        from prepline.connectors.databases.delta_read import DeltaPlace, open_delta

        return open_delta(site, DeltaPlace(str(path), shown))
    return None


def open_local_target(
    site: Site, path: Path, shown: str, table: str | None, declared: str | None
) -> Target | None:
    format = database_format(path, declared)
    if format == "delta":
        from prepline.connectors.databases.delta_read import DeltaPlace
        from prepline.connectors.databases.delta_write import DeltaTarget

        refuse_table(shown, table)
        return DeltaTarget(site, DeltaPlace(str(path), shown))
    if format is None:
        return None
    if not table:
        raise PreplineError(f'say which table of "{shown}" to write.', setting="table")
    if format == "sqlite":
        from prepline.connectors.databases.sqlite_write import SqliteTarget

        return SqliteTarget(site, path, shown, table)
    from prepline.connectors.databases.duckdb_write import DuckTarget

    return DuckTarget(site, path, shown, table)
