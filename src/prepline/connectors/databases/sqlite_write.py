"""Writes to a table in a SQLite file."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from prepline.columns import DIGITS_OF_A_FLOAT, HIDDEN, MOMENTS, Column, digits
from prepline.connectors.databases import sqlite_file, sqlite_values
from prepline.connectors.databases.file_target import DatabaseFileTarget, DatabaseFileTransaction
from prepline.connectors.databases.names import listed, quoted
from prepline.connectors.databases.sql_write import NUMBER, STAGE, TableTarget, cannot_number
from prepline.connectors.databases.sqlite_file import SqliteTable
from prepline.connectors.databases.sqlite_read import open_sqlite
from prepline.connectors.source import Source
from prepline.connectors.target import Field, Staged, Transaction, Write
from prepline.engines.jobs import current_job
from prepline.errors import PreplineError


class SqliteTarget(DatabaseFileTarget):
    def begin(self) -> Transaction:
        return _Transaction(self)

    def look(self) -> tuple[Sequence[Field] | None, list[str]]:
        with sqlite_file.reading(self.path, self.shown) as database:
            found = sqlite_file.describe(database, self.table)
            fields = [Field(n, None, type) for n, type in found.declared.items()] if found else None
            return fields, sqlite_file.table_names(database)

    def current(self) -> Source | None:
        return open_sqlite(self.site, self.path, self.shown, self.table) if self.exists() else None


class _Transaction(DatabaseFileTransaction):
    # A table's own ON CONFLICT clause could drop or replace rows without a word.
    insert = "INSERT OR ABORT"
    update = "UPDATE OR ABORT"

    def __init__(self, target: SqliteTarget) -> None:
        super().__init__(target)
        self._open: sqlite3.Connection | None = None
        self._orphans_before: dict[str, set[tuple[Any, ...]]] = {}

    @property
    def _database(self) -> sqlite3.Connection:
        if self._open is None:
            self._open = sqlite_file.connect(self.file, "rwc")
            # Exclusive, or a reader could make the commit fail after other targets have changed.
            self._open.executescript("PRAGMA foreign_keys = ON; BEGIN EXCLUSIVE")
        return self._open

    @contextmanager
    def working(self) -> Iterator[None]:
        with sqlite_file.explaining(self.shown), current_job().task(self._database.interrupt):
            yield

    def change(self, sql: str) -> int:
        return self._database.execute(sql).rowcount

    def ask(self, sql: str) -> list[tuple[Any, ...]]:
        return self._database.execute(sql).fetchall()

    def _described(self, target: TableTarget) -> SqliteTable:
        found = sqlite_file.describe(self._database, target.table)
        assert found
        return found

    def find(self, target: TableTarget) -> str | None:
        found = sqlite_file.describe(self._database, target.table)
        return quoted("main", found.name) if found else None

    def create(self, target: TableTarget, write: Write, numbered: str | None) -> None:
        types = {numbered: ""} if numbered not in (None, *(c.name for c in write.columns)) else {}
        for column in write.columns:
            is_too_long = self._is_too_long(write, column)
            types[column.name] = sqlite_values.declared_for(column, is_too_long=is_too_long)
        definitions = (
            f"{quoted(str(name))} {'INTEGER PRIMARY KEY' if name == numbered else type}"
            for name, type in types.items()
        )
        self.change(f"CREATE TABLE {quoted('main', target.table)} ({', '.join(definitions)})")

    def _is_too_long(self, write: Write, column: Column) -> bool:
        size, value = digits(column.type), quoted(column.name)
        if not size or sum(size) <= DIGITS_OF_A_FLOAT or column.type == "BIGINT":
            return False
        length = f"length(trim(replace(CAST({value} AS VARCHAR), '.', ''), '-0'))"
        overflows = f"TRY_CAST({value} AS BIGINT) IS NULL"
        if column.kind == "decimal":
            overflows = f"({overflows} OR {length} > {DIGITS_OF_A_FLOAT})"
        return self.example(write, value, overflows) is not None

    def load(self, target: TableTarget, write: Write, into: str, *, numbered: bool) -> int:
        table = self._described(target)
        values, stores = [], []
        for column in write.columns:
            declared = table.declared.get(column.name, "")
            is_untyped = table.is_strict and declared.upper() == "ANY"
            example = self._example(table, column) if column.kind in MOMENTS else None
            value, store = sqlite_values.sent(column, "" if is_untyped else declared, example)
            values.append(value)
            stores.append(store)
        names = [quoted(column.name) for column in write.columns] + [NUMBER] * numbered
        statement = (
            f"{self.insert} INTO {into} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
        )

        def send(sql: str) -> int:
            count = 0
            with self.site.engine.connection() as engine:
                engine.execute(f"SELECT {', '.join(values)} FROM ({sql})")
                while rows := engine.fetchmany(sqlite_file.batch_rows(len(values))):
                    current_job().check()
                    columns: list[Iterable[Any]] = [
                        [None if item is None else store(item) for item in items]
                        if store
                        else items
                        for store, items in zip(stores, zip(*rows, strict=True), strict=True)
                    ]
                    if numbered:
                        columns.append(range(count + 1, count + len(rows) + 1))
                    self._database.executemany(statement, zip(*columns, strict=True))
                    count += len(rows)
            return count

        return write.rows.run(send)

    def _example(self, table: SqliteTable, column: Column) -> object:
        value = quoted(table.name, column.name)
        rows = f"FROM {quoted('main', table.name)} WHERE {value} IS NOT NULL"
        return next(iter(self.ask(f"SELECT {value} {rows} LIMIT 1")), (None,))[0]

    def index_stage(self, keys: Sequence[str]) -> None:
        if keys:
            self.change(f"CREATE INDEX temp.{quoted(f'{HIDDEN}keys')} ON {STAGE} ({listed(keys)})")

    def differs(self, target: TableTarget, column: str) -> str:
        return f"{quoted('s', column)} IS NOT {quoted('t', column)}"

    def _foreign_keys(self, target: TableTarget) -> list[tuple[Any, ...]]:
        return self._database.execute(
            'SELECT t.name, k."from", k.on_delete FROM main.sqlite_master AS t, '
            "pragma_foreign_key_list(t.name) AS k WHERE t.type = 'table' "
            'AND k."table" = ?1 COLLATE NOCASE AND t.name <> ?1 AND k.seq = 0',
            (self._described(target).name,),
        ).fetchall()

    def cascades(self, target: TableTarget) -> Iterable[tuple[str, Sequence[str]]]:
        keys = self._foreign_keys(target)
        return [
            (quoted(t), [key]) for t, key, does in keys if does not in ("NO ACTION", "RESTRICT")
        ]

    def stage(self, write: Write) -> Staged:
        assert isinstance(write.target, TableTarget)
        with self.working():
            if self.find(write.target):
                self._watch(write.target, is_emptied=write.mode == "overwrite")
        return super().stage(write)

    def _watch(self, target: TableTarget, *, is_emptied: bool) -> None:
        """Note the tables whose foreign keys only the commit would check, for `prepare`."""
        children = {table for table, *_ in self._foreign_keys(target)}
        if children and is_emptied:  # the rows that they refer to may come back
            self.change("PRAGMA defer_foreign_keys = ON")
        defers_all = self.ask("PRAGMA defer_foreign_keys")[0][0]
        related = {self._described(target).name, *children} - self._orphans_before.keys()
        for name, sql in self.ask("SELECT name, sql FROM main.sqlite_master WHERE type = 'table'"):
            if name in related and (defers_all or "DEFERRED" in sql.upper()):
                self._orphans_before[name] = self._orphans(name)

    def _orphans(self, table: str) -> set[tuple[Any, ...]]:
        return set(self.ask(f"PRAGMA main.foreign_key_check({quoted(table)})"))

    def prepare(self) -> None:
        for table, before in self._orphans_before.items():
            with self.working():
                orphans = self._orphans(table) - before
            if orphans:
                raise PreplineError(
                    f'in "{self.shown}", rows of "{table}" would refer to rows that '
                    f'"{orphans.pop()[2]}" lacks. Write those too, or leave these out.'
                )

    def insert_numbering(
        self, target: TableTarget, table: str, names: Sequence[str], key: str, rows: str
    ) -> list[tuple[Any, ...]]:
        # One at a time, as SQLite returns the rows of one statement in no promised order.
        values = f"({listed(names)}) VALUES ({', '.join('?' * len(names))})"
        statement = (
            f"{self.insert} INTO {table} {values if names else 'DEFAULT VALUES'} "
            f"RETURNING {quoted(key)}"
        )
        selected = ", ".join([f"s.{NUMBER}", *(quoted("s", name) for name in names)])
        made = []
        for number, *row in self.ask(f"SELECT {selected} {rows} ORDER BY s.{NUMBER}"):
            returned = self._database.execute(statement, row).fetchall()
            if not returned or returned[0][0] is None:
                raise cannot_number(target, key)
            made.append((number, returned[0][0]))
        return made

    def disconnect(self) -> None:
        if self._open:
            with suppress(sqlite3.Error):
                self._open.close()
