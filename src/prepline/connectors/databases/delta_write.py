"""Writes a Delta table. A run's writes are applied to a private copy, and become one version."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from sqlglot import exp

from prepline import trees
from prepline.columns import POSITION, Column, digits
from prepline.connectors.crew import folder_for_copies, share_out
from prepline.connectors.databases.delta_read import (
    IN_ONE_ORDER,
    DeltaPlace,
    columns_of,
    open_delta,
    stored,
)
from prepline.connectors.databases.names import listed, quoted
from prepline.connectors.databases.sql_write import NUMBER, SqlTransaction, TableTarget
from prepline.connectors.locks import FileLock
from prepline.connectors.readers.files import literal
from prepline.connectors.rows import Projected, copy_to, streamed
from prepline.connectors.source import Site, Source
from prepline.connectors.target import KEYED_MODES, Field, Mode, Staged, Transaction, Write
from prepline.engines.duckdb import DuckDB, Table
from prepline.errors import PreplineError

if TYPE_CHECKING:
    from deltalake import DeltaTable

_KINDS = ("text", "integer", "decimal", "float", "boolean", "date", "timestamp", "blob", "uuid")
_NESTED = ("list", "struct", "map")


class DeltaTarget(TableTarget):
    stages_aside = True

    def __init__(self, site: Site, place: DeltaPlace) -> None:
        self.site, self.place = site, place
        self.name = self.table = place.shown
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


class _Version(SqlTransaction):
    """The copy is a table in the run's own engine. On a cluster, it is Parquet files for as long
    as rows are only added."""

    create_stage = "CREATE OR REPLACE TABLE"  # no statement sees another's temporary tables

    def __init__(self, target: DeltaTarget) -> None:
        super().__init__(target.site)
        self._place, self._engine = target.place, target.site.engine
        folder = self._place.folder
        self._lock = FileLock(folder, target.name) if folder else None
        self._copy: Table | None = None
        self._columns: list[Column] = []
        self._files: dict[str, int] | None = {} if self.site.crew else None  # SQL, and its rows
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

    def working(self) -> AbstractContextManager[None]:
        return nullcontext()

    def change(self, sql: str) -> int:
        return self._engine.execute(sql)

    def ask(self, sql: str) -> list[tuple[Any, ...]]:
        return self._engine.rows(sql)

    def find(self, target: TableTarget) -> str | None:
        return self._copy.sql if self._copy else None

    def create(self, target: TableTarget, write: Write, numbered: str | None) -> None:
        if self._table:
            columns = columns_of(self._engine, self._table)
        else:
            columns = [Column(column.name, _held_as(column)) for column in write.columns]
            self._has_all_rows = self._is_changed = True
            self._refuse_nanoseconds(write)
        self._columns = columns
        columns = [*columns, Column(POSITION, "BIGINT")]
        self._copy = self._engine.store(f"{trees.null_row(columns)} LIMIT 0")

    def load(self, target: TableTarget, write: Write, into: str, *, numbered: bool) -> int:
        if self._files is not None:
            return self._add_a_file(write, self._files)
        names = listed(column.name for column in write.columns)
        name, number = (f", {NUMBER}", ", row_number() OVER ()") if numbered else ("", "")
        insert = f"INSERT INTO {into} ({names}{name}) SELECT {names}{number} FROM"
        return write.rows.run(lambda sql: self.change(f"{insert} ({sql})"))

    def _add_a_file(self, write: Write, files: dict[str, int]) -> int:
        path = folder_for_copies(self.site) / f"{os.urandom(8).hex()}.parquet"
        given = {column.name: trees.column(column.name) for column in write.columns}
        rows = Projected(write.rows, self._typed(lambda name: given.get(name, exp.Null())))
        count = copy_to(rows, path, {"format": trees.text("parquet")}, self._engine)
        file = trees.call("read_parquet", trees.text(literal(path)))
        files[trees.to_sql(trees.select(self._typed(trees.column), file))] = count
        return count

    def _typed(self, value: Callable[[str], exp.Expr]) -> list[exp.Expr]:
        return [trees.named(trees.cast(value(c.name), c.type), c.name) for c in self._columns]

    def _give_up_the_files(self) -> None:
        files, self._files = self._files or {}, None
        for sql in files:
            assert self._copy
            self.change(f"INSERT INTO {self._copy.sql} BY NAME {sql}")

    def _rows(self) -> str:
        assert self._copy
        own = f"SELECT * EXCLUDE ({quoted(POSITION)}) FROM {self._copy.sql}"
        return " UNION ALL ".join(self._files or [own])

    def empty(self, target: TableTarget, table: str) -> int:
        if not self._files:
            return super().empty(target, table)
        count, self._files = sum(self._files.values()), {}
        return count

    def stage(self, write: Write) -> Staged:
        if write.generated_key:
            raise PreplineError(
                "a Delta table makes up no keys. Give each row its own with a formula.",
                setting="generated_key",
            )
        # In Parquet, the engine writes a 128-bit integer as a float.
        if write.mode in KEYED_MODES or any("HUGEINT" in c.type for c in write.columns):
            self._give_up_the_files()
        if self._table and not self._has_all_rows and write.mode in KEYED_MODES:
            columns, appended = columns_of(self._engine, self._table), self._copy
            self._copy = stored(self._engine, self._place, self._table, columns)
            if appended:
                self.change(f"INSERT INTO {self._copy.sql} FROM {appended.sql}")
        self._has_all_rows |= write.mode != "append"
        staged = super().stage(write)
        counts = staged.counts
        changes = counts.inserted + counts.updated + counts.deleted
        self._is_changed |= write.mode == "overwrite" or changes > 0
        self._refuse_nulls()
        return staged

    def _refuse_nanoseconds(self, write: Write) -> None:
        for column in (column for column in write.columns if column.type.endswith("_NS")):
            value = quoted(column.name)
            if found := self.example(write, value, f"epoch_ns({value}) % 1000 <> 0"):
                raise PreplineError(
                    f'a Delta table would round {found} in "{column.name}" to microseconds. '
                    "Round it first, or make it text."
                )

    def _refuse_nulls(self) -> None:
        fields = self._table.schema().fields if self._table else []
        for name in (field.name for field in fields if not field.nullable):
            if self.ask(f"SELECT 1 FROM ({self._rows()}) WHERE {quoted(name)} IS NULL LIMIT 1"):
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
        if not self._copy or not self._is_changed:
            return
        self.prepare()
        mode = "error" if not self._table else "overwrite" if self._has_all_rows else "append"
        if not self._files:
            _write(self._place, self._table, self._rows(), mode, self._engine)
            return
        base = self._table.version() if self._table else None
        mark = f"prepline-{os.urandom(16).hex()}"
        chore = partial(_write_once, self._place, base, self._rows(), mode, mark)
        share_out(self.site, f'write "{self._place.shown}"', [chore])

    def close(self) -> None:
        self._copy = None
        if self._lock:
            self._lock.release()


def _write(
    place: DeltaPlace, table: "DeltaTable | None", sql: str, mode: Any, engine: DuckDB, **more: Any
) -> None:
    from deltalake import write_deltalake

    with engine.connection(progress=False) as connection, place.explaining():
        rows = streamed(connection.sql(sql))
        schema = pa.schema(map(_in_utc, rows.schema))
        write_deltalake(
            table or place.uri,
            rows if schema == rows.schema else rows.cast(schema),
            mode=mode,
            storage_options=place.options,
            session_config=IN_ONE_ORDER,
            **more,
        )


def _write_once(
    place: DeltaPlace, base: int | None, sql: str, mode: str, mark: str, site: Site
) -> None:
    """A cluster does a task again if its answer is lost. The log takes each mark only once."""
    from deltalake import CommitProperties
    from deltalake import Transaction as Mark

    table = place.load()
    with place.explaining():
        if table and table.transaction_version(mark) is not None:
            return
        if table and base is not None:
            table.load_as_version(base)
    properties = CommitProperties(app_transactions=[Mark(mark, 1)])
    _write(place, table, sql, mode, site.engine, commit_properties=properties)


def _in_utc(field: pa.Field) -> pa.Field:
    """The engine labels moments with the flow's time zone, and Delta knows only one."""
    type = field.type
    if pa.types.is_timestamp(type) and type.tz:
        type = pa.timestamp(type.unit, "UTC")
    elif pa.types.is_map(type):
        type = pa.map_(_in_utc(type.key_field), _in_utc(type.item_field))
    elif pa.types.is_list(type):
        type = pa.list_(_in_utc(type.value_field))
    elif pa.types.is_struct(type):
        type = pa.struct(map(_in_utc, type))
    return field.with_type(type)


def _is_taken(folder: Path) -> bool:
    """A run that was killed while it created the table may have left parts."""
    if not folder.is_dir():
        return folder.exists()
    return any(not file.name.startswith(("part-", "_delta_log")) for file in folder.iterdir())
