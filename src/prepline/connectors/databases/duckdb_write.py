"""Writes to a table in a DuckDB file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import duckdb

from prepline import trees
from prepline.columns import HIDDEN
from prepline.connectors.databases import duckdb_file
from prepline.connectors.databases.file_target import DatabaseFileTarget, DatabaseFileTransaction
from prepline.connectors.databases.names import quoted
from prepline.connectors.databases.sql_write import NUMBER, TableTarget
from prepline.connectors.rows import streamed
from prepline.connectors.source import Source
from prepline.connectors.target import Field, Transaction, Write
from prepline.engines.jobs import current_job

_SENT = f"{HIDDEN}sent"


class DuckTarget(DatabaseFileTarget):
    def begin(self) -> Transaction:
        return DuckTransaction(self)

    def look(self) -> tuple[Sequence[Field] | None, list[str]]:
        with duckdb_file.reading(self.path, self.shown) as database:
            found = duckdb_file.describe(database, self.table)
            fields = [Field(c.name, c.type, c.type) for c in found.columns] if found else None
            return fields, duckdb_file.table_names(database)

    def current(self) -> Source | None:
        if not self.exists():
            return None
        return duckdb_file.open_duckdb(self.site, self.path, self.shown, self.table)


class DuckTransaction(DatabaseFileTransaction):
    _open: duckdb.DuckDBPyConnection | None = None

    @property
    def database(self) -> duckdb.DuckDBPyConnection:
        if self._open is None:
            self._open = duckdb_file.connect(self.file, read_only=False)
            self._open.execute("BEGIN")
        return self._open

    @contextmanager
    def working(self) -> Iterator[None]:
        with duckdb_file.explaining(self.shown), current_job().task(self.database.interrupt):
            yield

    def change(self, sql: str) -> int:
        rows = self.ask(sql)
        return int(rows[0][0]) if rows else 0

    def ask(self, sql: str) -> list[tuple[Any, ...]]:
        return self.database.execute(sql).fetchall()

    def find(self, target: TableTarget) -> str | None:
        found = duckdb_file.describe(self.database, target.table)
        return found.sql if found else None

    def default_of(self, target: TableTarget, column: str) -> str | None:
        found = duckdb_file.describe(self.database, target.table)
        return found.defaults.get(column) if found else None

    def create(self, target: TableTarget, write: Write, numbered: str | None) -> None:
        catalogue = self.ask("SELECT current_database()")[0][0]
        schema, _, name = target.table.partition(".")
        schemas = self.ask("SELECT schema_name FROM duckdb_schemas() WHERE NOT internal")
        if not name or (schema,) not in [*schemas, ("main",)]:
            schema, name = "main", target.table
        types = {column.name: column.type for column in write.columns}
        if numbered:
            sequence = quoted(schema, f"{name}_{numbered}_sequence")
            self.change(f"CREATE SEQUENCE IF NOT EXISTS {quoted(catalogue)}.{sequence}")
            default = trees.to_sql(trees.call("nextval", trees.text(sequence)))
            types = {numbered: ""} | types | {numbered: f"BIGINT PRIMARY KEY DEFAULT {default}"}
        definitions = ", ".join(f"{quoted(column)} {type}" for column, type in types.items())
        self.change(f"CREATE TABLE {quoted(catalogue, schema, name)} ({definitions})")

    def load(self, target: TableTarget, write: Write, into: str, *, numbered: bool) -> int:
        names = [quoted(column.name) for column in write.columns] + [NUMBER] * numbered
        values = [duckdb_file.for_arrow(column) for column in write.columns]
        values += [f"row_number() OVER () AS {NUMBER}"] * numbered

        def send(sql: str) -> int:
            with self.site.engine.connection() as engine:
                rows = engine.sql(f"SELECT {', '.join(values)} FROM ({sql})")
                with duckdb_file.explaining(self.shown):
                    self.database.register(_SENT, streamed(rows))
                    count = self.change(f"INSERT INTO {into} ({', '.join(names)}) FROM {_SENT}")
                    self.database.unregister(_SENT)
                    return count

        return write.rows.run(send)

    def flush(self) -> None:
        self.change("CHECKPOINT")

    def disconnect(self) -> None:
        if self._open:
            with suppress(duckdb.Error):
                self._open.close()
