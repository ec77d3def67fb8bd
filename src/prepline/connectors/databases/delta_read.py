"""Reads a Delta table, in a folder or in object storage."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

import pyarrow as pa

from prepline.columns import POSITION, Column
from prepline.connectors.databases.connections import without_secrets
from prepline.connectors.databases.tables import TableReader, opened, store_batches
from prepline.connectors.readers.formats import DELTA_LOG
from prepline.connectors.readers.stacking import ROWS_IN_A_FILE
from prepline.connectors.source import Share, Site, Source
from prepline.engines.duckdb import DuckDB, Table
from prepline.engines.jobs import current_job
from prepline.errors import PreplineError, missing_extra

try:
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError, DeltaProtocolError, TableNotFoundError
except ImportError:
    raise missing_extra("delta", "A Delta table") from None

if TYPE_CHECKING:
    from prepline.connectors.databases.s3_store import Store

BYTES_IN_A_SHARE = 64 << 20
FAILURES = (DeltaError, OSError, pa.ArrowException)
IN_ONE_ORDER = {"datafusion.execution.target_partitions": "1"}


@dataclass(frozen=True)
class DeltaPlace:
    uri: str
    shown: str
    store: "Store | None" = None

    @property
    def options(self) -> dict[str, str] | None:
        return self.store.delta_options if self.store else None

    @property
    def folder(self) -> Path | None:
        return None if self.options else Path(self.uri)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # The library raises plain `Exception` too.
            if not isinstance(error, FAILURES) and type(error) is not Exception:
                raise
            secrets = (v for k, v in (self.options or {}).items() if "key" in k or "token" in k)
            told = without_secrets(error, secrets).partition(" 0: ")[0]  # then comes a backtrace
            raise PreplineError(f'the Delta table "{self.shown}" gave an error: {told}.') from None

    def load(self) -> DeltaTable | None:
        if self.folder and not (self.folder / DELTA_LOG).is_dir():
            return None
        with self.explaining():
            try:
                table = DeltaTable(self.uri, storage_options=self.options)
            except TableNotFoundError:
                return None
            for path in pa.table(table.get_add_actions())["path"].to_pylist():
                if not self._holds(unquote(path)):
                    raise PreplineError(
                        f'the Delta table "{self.shown}" refers to a file outside its folder, as '
                        "a shallow clone does. Read the original table."
                    )
            return table

    def _holds(self, path: str) -> bool:
        if path.startswith(("/", "file:")) or "://" in path or ".." in path.split("/"):
            return False
        return not self.folder or (self.folder / path).resolve().is_relative_to(self.folder)


def columns_of(engine: DuckDB, table: DeltaTable) -> list[Column]:
    with engine.connection(progress=False) as connection:
        schema = pa.schema(table.schema().to_arrow())
        rows = connection.from_arrow(pa.Table.from_batches([], schema))
        return list(map(Column, rows.columns, map(str, rows.types)))


def _batches_of(
    place: DeltaPlace, table: DeltaTable, names: Sequence[str], files: slice
) -> Iterator[pa.RecordBatch]:
    """The rows of the table's files, from the oldest file to the newest."""
    from pyarrow.fs import LocalFileSystem, SubTreeFileSystem

    whole = pa.schema(table.schema().to_arrow())
    schema = pa.schema([whole.field(name) for name in names])
    disk = SubTreeFileSystem(place.uri, LocalFileSystem()) if place.folder else None
    try:
        dataset = table.to_pyarrow_dataset(filesystem=disk)
    except DeltaProtocolError:  # deletion vectors or renamed columns, which only this scan reads
        if files.start:
            return  # it cannot be divided, so the first share has all the rows
        stream = table.scan(columns=list(names), session_config=IN_ONE_ORDER)
        yield from pa.RecordBatchReader.from_stream(stream).cast(schema)
        return
    added = pa.table(table.get_add_actions()).select(["path", "modification_time"]).to_pydict()
    times = dict(zip(map(unquote, added["path"]), added["modification_time"], strict=True))
    for file in sorted(dataset.get_fragments(), key=lambda f: (times.get(f.path, 0), f.path))[
        files
    ]:
        yield from file.to_batches(schema=whole, columns=list(names), use_threads=False)


def stored(
    engine: DuckDB,
    place: DeltaPlace,
    table: DeltaTable,
    columns: Sequence[Column],
    first: int | None = None,
    files: slice = slice(None),
) -> Table:
    """These columns of the table's rows, and their `POSITION`."""
    whole, job = pa.schema(table.schema().to_arrow()), current_job()
    schema = pa.schema([whole.field(column.name) for column in columns] or [whole.field(0)])

    def batches() -> Iterator[pa.RecordBatch]:
        left = first
        with place.explaining():
            for batch in _batches_of(place, table, schema.names, files):
                job.check()
                yield batch.slice(0, left)
                if left is not None and (left := left - batch.num_rows) <= 0:
                    return

    return store_batches(engine, columns, schema, batches())


class _Reader(TableReader):
    def __init__(self, engine: DuckDB, place: DeltaPlace) -> None:
        self.read_at = None if place.folder else datetime.now(UTC)
        table = place.load()
        if table is None:
            raise PreplineError(f'there is no Delta table "{place.shown}".', setting="path")
        self._place, self._table = place, table
        with place.explaining():
            identity = repr((place.uri, table.metadata().id, table.version()))
            super().__init__(engine, identity, columns_of(engine, table))
            files = pa.table(table.get_add_actions())
            self.size = sum(files["size_bytes"].to_pylist())
            self.estimated_rows = sum(filter(None, files["num_records"].to_pylist())) or None

    def fetch(self, columns: Sequence[Column], first: int | None, where: str | None) -> Table:
        return stored(self.engine, self._place, self._table, columns, first)

    def shares(self, columns: Sequence[Column]) -> list[Share]:
        count = max(pa.table(self._table.get_add_actions()).num_rows, 1)
        each = max(count * BYTES_IN_A_SHARE // max(self.size, 1), 1)
        share = partial(_share, self._place, self._table.version(), columns)
        return [partial(share, slice(start, start + each)) for start in range(0, count, each)]


def _share(
    place: DeltaPlace, version: int, columns: Sequence[Column], files: slice, site: Site
) -> Iterator[str]:
    with place.explaining():
        table = DeltaTable(place.uri, version=version, storage_options=place.options)
    rows = stored(site.engine, place, table, columns, files=files)
    position = f'"{POSITION}" + {files.start * ROWS_IN_A_FILE:d} AS "{POSITION}"'
    yield f"SELECT * REPLACE ({position}) FROM {rows.sql}"


def open_delta(site: Site, place: DeltaPlace) -> Source:
    log = place.folder / DELTA_LOG if place.folder else None
    stat = log.stat() if log and log.is_dir() else None
    state = log and stat and (stat.st_ino, stat.st_ctime_ns, max(log.glob("*.json"), default=None))
    return opened(site, place.uri, repr(state), lambda: _Reader(site.engine, place))
