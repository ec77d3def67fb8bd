"""DuckDB, locked to the project's paths. Safe to call from any thread."""

import itertools
import re
import threading
import time
import warnings
import weakref
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from prepline import trees
from prepline.columns import Column
from prepline.engines.jobs import current_job
from prepline.engines.limits import OUT_OF_MEMORY, limits_of
from prepline.engines.scratch import Scratch
from prepline.errors import Cancelled, PreplineError
from prepline.project import Project

if TYPE_CHECKING:
    import pyarrow as pa

BYTES_IN_A_CELL = 16  # an estimate; the engine's memory limit is the hard bound
MOST_TYPES_REMEMBERED = 5000
_types: dict[str, str] = {}
_started: list[Future[duckdb.DuckDBPyConnection]] = []
_SETTINGS_OF_A_CONNECTION = (
    "enable_progress_bar",
    "enable_progress_bar_print",
    "progress_bar_time",
    "enable_profiling",
    "profiling_output",
)
_REPORT_PROGRESS = (
    "SET enable_progress_bar_print = false; SET enable_progress_bar = true; "
    "SET progress_bar_time = 0"
)

warnings.filterwarnings("ignore", "Arrow output on a DB-API result", UserWarning)  # see `page`


class EngineError(PreplineError):
    """The engine refused a query, or failed while running it."""

    def __init__(self, error: duckdb.Error) -> None:
        self.category = type(error).__name__.removesuffix("Exception")
        self.details = str(error)
        # The quoted SQL and the list of overloads are about generated code, not the user's.
        message = re.split(r"\n\s*(?:LINE \d+:|Candidate functions:)", self.details)[0]
        if self.category == "OutOfMemory":
            message = f"{OUT_OF_MEMORY} ({message.partition('Possible solutions')[0].strip()})"
        super().__init__(" ".join(re.sub(r"^[\w ]+ Error: ", "", message).split()))


class Table:
    """Rows kept in the engine. They are dropped once nothing refers to this object."""

    def __init__(self, sql: str, rows: int, file: Path | None) -> None:
        self.sql = sql  # its name, as a query spells it
        self.rows = rows
        self.file = file
        # What it takes and what it saves, for deciding which tables to keep.
        self.bytes = 0
        self.seconds_to_compute = 0.0
        self.used_at = time.monotonic()


def _start() -> Future[duckdb.DuckDBPyConnection]:
    """On another core, while this one goes on with what needs no engine."""
    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
    }
    started: Future[duckdb.DuckDBPyConnection] = Future()

    def connect() -> None:
        try:
            started.set_result(duckdb.connect(config=config))
        except BaseException as error:  # noqa: BLE001 - raised by whoever waits for it
            started.set_exception(error)

    # Not in a pool, which takes no work once the main thread has ended.
    threading.Thread(target=connect).start()
    return started


def start_early() -> None:
    """Start the next engine before there is a project for it."""
    _started.append(_start())


class DuckDB:
    def __init__(
        self, project: Project, time_zone: str = "UTC", memory_limit: int | None = None
    ) -> None:
        limits = limits_of(project)
        try:
            self._started = _started.pop()
        except IndexError:
            self._started = _start()
        self._scratch = Scratch()
        self.scratch = self._scratch.path
        self._numbers = itertools.count(1)
        self._unused: list[tuple[str, Path | None]] = []
        self._locking = threading.Lock()
        reach = (self.scratch, *project.reach)
        self._settings = {
            "TimeZone": _text(time_zone),
            "parquet_metadata_cache": "true",
            # Division by zero gives null only with both of these off.
            "ieee_floating_point_ops": "false",
            "error_on_division_by_zero": "false",
            **{name: _text(value) for name, value in limits.items()},
            **({"memory_limit": f"'{memory_limit}B'"} if memory_limit else {}),
            "temp_directory": _text(self.scratch / "spill"),
            "allowed_directories": _texts(path for path in reach if not path.is_file()),
            "allowed_paths": _texts(path for path in reach if not path.is_dir()),
            "allowed_configs": _texts(_SETTINGS_OF_A_CONNECTION),
            "enable_external_access": "false",
            "lock_configuration": "true",
        }

    @property
    def _database(self) -> duckdb.DuckDBPyConnection:
        """It is set up and locked before its first query."""
        database = self._started.result()
        with self._locking:
            if settings := self._settings.items():
                database.execute("; ".join(f"SET GLOBAL {k} = {v}" for k, v in settings))
                self._settings = {}
        return database

    @contextmanager
    def connection(self, *, progress: bool = True) -> Iterator[duckdb.DuckDBPyConnection]:
        """A connection of its own, which the current job can interrupt and watch."""
        job = current_job()
        try:
            with self._database.cursor() as connection:

                def share_done() -> float | None:
                    percent = connection.query_progress()
                    return percent / 100 if percent >= 0 else None

                if progress and job.is_watched:
                    connection.execute(_REPORT_PROGRESS)
                observer = job.observer if progress else None
                if observer:
                    connection.execute("SET enable_profiling = 'no_output'")
                with job.task(connection.interrupt, share_done):
                    yield connection
                if observer:
                    observer.on_profile(connection.get_profiling_information())
        except duckdb.Error as error:
            if job.is_cancelled or isinstance(error, duckdb.InterruptException):
                raise Cancelled from None
            raise EngineError(error) from None

    def bind(self, sql: str) -> list[Column]:
        """The columns of a query, without running it."""
        with self.connection(progress=False) as connection:
            relation = connection.sql(sql)
            pairs = zip(relation.columns, relation.types, strict=True)
            return [Column(name, str(type)) for name, type in pairs]

    def type_of(self, sql: str) -> str:
        """Of the first column of a query that reads no table, and so is the same in any engine."""
        if (type := _types.get(sql)) is None:
            if len(_types) >= MOST_TYPES_REMEMBERED:
                _types.clear()
            type = _types[sql] = self.bind(sql)[0].type
        return type

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        with self.connection() as connection:
            return connection.execute(sql).fetchall()

    def execute(self, sql: str) -> int:
        """Run a statement, and give the number of rows that it wrote."""
        result = self.rows(sql)
        return int(result[0][0]) if result else 0

    def arrow(self, sql: str, **tables: "pa.Table") -> "pa.Table":
        """A query's rows. It may read `tables` by their names."""
        with self.connection() as connection:
            for name, table in tables.items():
                connection.register(name, table)
            return connection.sql(sql).to_arrow_table()

    def page(self, sql: str) -> "pa.Table":
        """`arrow` for a few rows: it copies them once more, but binds the query only once."""
        with self.connection() as connection:
            return connection.execute(sql).to_arrow_table()

    def store(self, sql: str, *, on_disk: bool = False, **tables: Any) -> Table:
        """Keep a query's rows. It may read Arrow `tables` or streams by their names."""
        self.drop_unused()
        name = f"kept_{next(self._numbers)}"
        file = self.scratch / f"{name}.duckdb" if on_disk else None
        table = Table(f"{name}.main.kept" if file else f"memory.main.{name}", 0, file)
        drop = f"DETACH DATABASE IF EXISTS {name}" if file else f"DROP TABLE IF EXISTS {table.sql}"
        weakref.finalize(table, self._unused.append, (drop, file))
        with self.connection() as connection:
            for alias, rows in tables.items():
                connection.register(alias, rows)
            if file:
                connection.execute(f"ATTACH {_text(file)} AS {name} (STORAGE_VERSION 'latest')")
            table.rows = connection.execute(f"CREATE TABLE {table.sql} AS {sql}").fetchall()[0][0]
            if file:
                connection.execute(f"CHECKPOINT {name}")
            width = len(connection.sql(f"FROM {table.sql}").columns)
        table.bytes = file.stat().st_size if file else width * (table.rows + 1) * BYTES_IN_A_CELL
        table.seconds_to_compute = time.monotonic() - table.used_at
        table.used_at = time.monotonic()
        return table

    def drop_unused(self) -> None:
        while True:
            try:
                statement, file = self._unused.pop()
            except IndexError:
                return
            with self._database.cursor() as connection:
                connection.execute(statement)
            if file:
                file.unlink(missing_ok=True)

    def close(self) -> None:
        self._started.result().close()
        self._scratch.close()


def _text(value: object) -> str:
    return trees.to_sql(trees.text(str(value)))


def _texts(values: Iterable[object]) -> str:
    return f"[{', '.join(map(_text, values))}]"
