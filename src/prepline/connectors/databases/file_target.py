"""What writing to a SQLite file and to a DuckDB file have in common."""

import os
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from prepline.connectors.databases.names import no_table
from prepline.connectors.databases.sql_write import SqlTransaction, TableTarget
from prepline.connectors.locks import FileLock, beside, writing
from prepline.connectors.source import Site
from prepline.connectors.target import Field, Mode
from prepline.errors import PreplineError

_COMPANIONS = ("", "-journal", "-wal", "-shm", ".wal")


def is_there(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


class DatabaseFileTarget(TableTarget):
    def __init__(self, site: Site, path: Path, shown: str, table: str) -> None:
        self.site, self.path, self.shown, self.table = site, path, shown, table
        self.name = f"{shown}, table {table}"
        self.store = os.path.normcase(path)

    @abstractmethod
    def look(self) -> tuple[Sequence[Field] | None, list[str]]:
        """The table's columns, and the names of all tables. The file exists."""

    def fields(self, mode: Mode) -> Sequence[Field] | None:
        fields, names = self.look() if is_there(self.path) else (None, [])
        if fields is None and mode in ("update", "delete"):
            raise no_table(self.shown, self.table, names)
        return fields

    def exists(self) -> bool:
        return self.fields("append") is not None


class DatabaseFileTransaction(SqlTransaction):
    """A new database is built under another name, so that an aborted run leaves none."""

    def __init__(self, target: DatabaseFileTarget) -> None:
        super().__init__(target.site)
        self.shown, self._path = target.shown, target.path
        if self._path.is_dir():
            raise PreplineError(f'"{self.shown}" is a folder. Name a file in it.', setting="path")
        self._lock = FileLock(self._path, self.shown)
        self.file = self._path if is_there(self._path) else beside(self._path, "new")
        self._remove_new()  # left by a run that was killed

    @abstractmethod
    def disconnect(self) -> None:
        """Close the database, which undoes what is not committed. Never raises."""

    def commit(self) -> None:
        with self.working():
            self.change("COMMIT")
            if self.file != self._path:
                self.flush()
        self.disconnect()
        if self.file == self._path:
            return
        if is_there(self._path):
            raise PreplineError(f'another program created "{self.shown}" meanwhile. Run again.')
        with writing(self.shown):
            for suffix in _COMPANIONS[1:]:  # of a deleted database, which would corrupt this one
                Path(f"{self._path}{suffix}").unlink(missing_ok=True)
            self.file.replace(self._path)

    def flush(self) -> None:
        """Move all that is committed into the main file."""

    def close(self) -> None:
        self.disconnect()
        self._remove_new()
        self._lock.release()

    def _remove_new(self) -> None:
        for suffix in _COMPANIONS:
            with suppress(OSError):
                beside(self._path, f"new{suffix}").unlink()
