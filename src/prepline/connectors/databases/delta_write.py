"""Writes a Delta table. A run's writes are applied to a private copy, and become one version."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from prepline.columns import Column, digits
from prepline.connectors.databases.delta_read import (
    IN_ONE_ORDER,
    DeltaPlace,
    batches_of,
    columns_of,
    open_delta,
)
from prepline.connectors.databases.duckdb_write import DuckTarget, DuckTransaction
from prepline.connectors.databases.names import quoted
from prepline.connectors.databases.tables import BATCH_ROWS
from prepline.connectors.locks import FileLock
from prepline.connectors.source import Site, Source
from prepline.connectors.target import Field, Mode, Staged, Target, Transaction, Write
from prepline.errors import PreplineError

_COPY = "copy"
_KINDS = ("text", "integer", "decimal", "float", "boolean", "date", "timestamp", "blob", "uuid")
_NESTED = ("list", "struct", "map")


class DeltaTarget(Target):
    def __init__(self, site: Site, place: DeltaPlace) -> None:
        self.site, self.place = site, place
        self.name = place.shown
        self.store = os.path.normcase(place.uri.rstrip("/"))

    def begin(self) -> Transaction:
        return _Version(self)

    def fields(self, mode: Mode) -> Sequence[Field] | None:
        table = self.place.load()
        if table is None:
            return None
        return [Field(c.name, c.type, c.type) for c in columns_of(self.site.engine, table)]

    def current(self) -> Source | None:
        return open_delta(self.site, self.place) if self.place.load() else None


def _held_as(column: Column) -> str:
    """The type of a new table's column: Delta has no unsigned numbers, and only microseconds."""
    if column.kind not in (*_KINDS, *_NESTED) or "_NS" in column.type.removesuffix("_NS"):
        raise PreplineError(
            f'a Delta table cannot hold the {column.kind} column "{column.name}". Make it text '
            "with a select node."
        )
    if column.kind == "timestamp":
        is_zoned = "ZONE" in column.type or "TZ" in column.type
        return "TIMESTAMPTZ" if is_zoned else "TIMESTAMP"
    if column.kind in ("text", "uuid"):
        return "VARCHAR"
    if column.type.startswith("U") and (size := digits(column.type)):
        return "BIGINT" if size[0] < 19 else "DECIMAL(38,0)"
    return column.type


class _Version(Transaction):
    def __init__(self, target: DeltaTarget) -> None:
        self._place, self._site = target.place, target.site
        folder = self._place.folder
        self._lock = FileLock(folder, target.name) if folder else None
        self._copy_file = self._site.engine.scratch / f"{os.urandom(8).hex()}.duckdb"
        self._copy = DuckTarget(self._site, self._copy_file, target.name, _COPY)
        self._copy.name = target.name
        self._work: DuckTransaction | None = None
        self._has_all_rows = False  # otherwise the copy has just the rows to append
        self._is_changed = False
        try:
            self._table = self._place.load()
            if not self._table and folder and _is_taken(folder):
                raise PreplineError(
                    f'"{target.name}" exists, and is no Delta table. Name a new or empty folder.',
                    setting="path",
                )
        except BaseException:
            self.close()
            raise

    def _started(self, write: Write) -> DuckTransaction:
        work = self._work = DuckTransaction(self._copy)
        if self._table:
            columns = columns_of(self._site.engine, self._table)
        else:
            columns = [Column(column.name, _held_as(column)) for column in write.columns]
            self._has_all_rows = self._is_changed = True
        for column in write.columns:
            value = quoted(column.name)
            is_fine = not self._table and column.type.endswith("_NS")
            if is_fine and (found := work.example(write, value, f"epoch_ns({value}) % 1000 <> 0")):
                raise PreplineError(
                    f'a Delta table would round {found} in "{column.name}" to microseconds. '
                    "Round it first, or make it text."
                )
        with work.working():
            work.change("SET TimeZone = 'UTC'")
            work.change("SET force_compression = 'uncompressed'")  # the copy is read just once
            work.create(self._copy, replace(write, columns=tuple(columns)), None)
        return work

    def stage(self, write: Write) -> Staged:
        if write.generated_key:
            raise PreplineError(
                "a Delta table makes up no keys. Give each row its own with a formula.",
                setting="generated_key",
            )
        work = self._work or self._started(write)
        if self._table and not self._has_all_rows and write.mode not in ("append", "overwrite"):
            schema = pa.schema(self._table.schema().to_arrow())
            batches = batches_of(self._place, self._table, schema.names)
            with self._place.explaining(), work.working():
                work.database.register("old", pa.RecordBatchReader.from_batches(schema, batches))
                work.change(f"CREATE OR REPLACE TABLE {_COPY} AS FROM old UNION ALL FROM {_COPY}")
                work.database.unregister("old")
        self._has_all_rows |= write.mode != "append"
        staged = work.stage(replace(write, target=self._copy))
        counts = staged.counts
        changes = counts.inserted + counts.updated + counts.deleted
        self._is_changed |= write.mode == "overwrite" or changes > 0
        self._refuse_nulls(work)
        return staged

    def _refuse_nulls(self, work: DuckTransaction) -> None:
        fields = self._table.schema().fields if self._table else []
        for name in (field.name for field in fields if not field.nullable):
            with work.working():
                if work.ask(f"SELECT 1 FROM {_COPY} WHERE {quoted(name)} IS NULL LIMIT 1"):
                    raise PreplineError(
                        f'the column "{name}" of "{self._place.shown}" takes no nulls. Fill it in '
                        "every row."
                    )

    def prepare(self) -> None:
        if not self._has_all_rows:
            return  # rows can be appended to any version
        now = self._place.load()
        if (now and now.version()) != (self._table and self._table.version()):
            raise PreplineError(
                f'"{self._place.shown}" was changed by something else meanwhile. Run again.'
            )

    def commit(self) -> None:
        from deltalake import write_deltalake

        if not self._work or not self._is_changed:
            return
        self.prepare()
        with self._place.explaining(), self._work.working():
            rows = self._work.database.sql(f"FROM {_COPY}").to_arrow_reader(BATCH_ROWS)
            write_deltalake(
                self._table or self._place.uri,
                rows,
                mode="error"
                if not self._table
                else "overwrite"
                if self._has_all_rows
                else "append",
                storage_options=self._place.options,
                session_config=IN_ONE_ORDER,
            )

    def close(self) -> None:
        if self._work:
            self._work.close()
        if self._lock:
            self._lock.release()


def _is_taken(folder: Path) -> bool:
    """A run that was killed while it created the table may have left parts."""
    if not folder.is_dir():
        return folder.exists()
    return any(not file.name.startswith(("part-", "_delta_log")) for file in folder.iterdir())
