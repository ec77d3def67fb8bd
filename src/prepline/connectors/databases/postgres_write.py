"""Writes to a PostgreSQL table: the engine spells the rows as CSV, and COPY loads them."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakSet

from prepline import trees
from prepline.columns import ZONED, Column, digits
from prepline.connectors.databases import postgres_catalogue
from prepline.connectors.databases.names import no_table, quoted
from prepline.connectors.databases.postgres_catalogue import PostgresColumn, PostgresTable
from prepline.connectors.databases.postgres_read import open_postgres
from prepline.connectors.databases.postgres_server import Connection, Server
from prepline.connectors.databases.sql_write import NUMBER, STAGE, SqlTransaction, TableTarget
from prepline.connectors.source import Site, Source
from prepline.connectors.target import Field, Mode, Transaction, Write
from prepline.errors import PreplineError

RUN_LOCK = int.from_bytes(b"prepline")
_BYTES_IN_A_NAME = 63
_BYTES_SENT_AT_ONCE = 2**17
_CREATED = {
    "BOOLEAN": "boolean",
    "TINYINT": "smallint",
    "UTINYINT": "smallint",
    "SMALLINT": "smallint",
    "USMALLINT": "integer",
    "UINTEGER": "bigint",
    "INTEGER": "integer",
    "BIGINT": "bigint",
    "FLOAT": "real",
    "DOUBLE": "double precision",
    "DATE": "date",
    "TIME": "time",
    "TIME WITH TIME ZONE": "timetz",
    ZONED: "timestamptz",
    "INTERVAL": "interval",
    "UUID": "uuid",
    "BLOB": "bytea",
    "JSON": "json",
}
_SPELT_AS_A_NUMERIC = r"-?((0|[1-9]\d*)(\.\d+)?|Infinity)|NaN"
_NESTED = ("list", "struct", "map")
_CASCADES = """
SELECT conrelid::regclass::text,
  array(SELECT attname::text FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY(conkey))
FROM pg_constraint
WHERE contype = 'f' AND confrelid = $1 AND conrelid <> $1 AND confdeltype IN ('c', 'n', 'd')
"""


def _field(column: PostgresColumn) -> Field:
    type = "DECIMAL(19,2)" if column.base == "money" else column.item_type
    if column.size and not type and 0 <= column.size[1] <= 38:
        type = f"DECIMAL(38,{column.size[1]})"
    places = column.modifier if column.base.startswith("time") and column.modifier >= 0 else None
    if column.is_array:
        return Field(column.name, type and f"{type}[]", column.declared, second_places=places)
    return Field(column.name, type, column.declared, column.most_characters, places)


def _created(column: Column) -> str:
    if column.kind == "list":
        item = Column("", column.type[: column.type.rindex("[")])
        return "json" if item.kind in _NESTED else f"{_created(item)}[]"
    if column.type in _CREATED:
        return _CREATED[column.type]
    if size := digits(column.type):
        return f"numeric({sum(size)},{size[1]})"
    return "json" if column.kind in _NESTED else {"timestamp": "timestamp"}.get(column.kind, "text")


def _spelt(value: str, type: str, *, as_array: bool) -> str:
    """The engine's SQL for a value as the server reads it."""
    kind = Column("", type).kind
    if kind == "list" and as_array:
        item = _spelt("item", type[: type.rindex("[")], as_array=False)
        escaped = rf"""regexp_replace(CAST({item} AS VARCHAR), '["\\]', '\\\0', 'g')"""
        items = (
            f"""list_transform({value}, lambda item: coalesce('"' || {escaped} || '"', 'NULL'))"""
        )
        return f"'{{' || array_to_string({items}, ',') || '}}'"
    if kind in _NESTED:
        return f"to_json({value})"
    return rf"'\x' || hex({value})" if kind == "blob" else value


class PostgresTarget(TableTarget):
    def __init__(self, site: Site, server: Server, table: str) -> None:
        self.site, self.server, self.table = site, server, table
        self.schema = server.settings.default_schema
        self.name = f"{server.name}, table {table}"
        self.store = f"postgres:{server.key}"

    def begin(self) -> Transaction:
        return _Transaction(self.site, self.server)

    def _look(self) -> PostgresTable | None:
        with self.server.session() as connection:
            return postgres_catalogue.describe(connection, self.schema, self.table)

    def _known(self) -> PostgresTable | None:
        return self.site.remember(("target", self.store, self.schema, self.table), self._look)

    def fields(self, mode: Mode) -> Sequence[Field] | None:
        if found := self._known():
            return [_field(column) for column in found.columns.values()]
        if mode in ("update", "delete"):
            with self.server.session() as connection:
                names = postgres_catalogue.table_names(connection, self.schema)
            raise no_table(self.server.name, self.table, names)
        return None

    def current(self) -> Source | None:
        return open_postgres(self.site, self.server, self.table) if self._known() else None


class _Transaction(SqlTransaction):
    insert_option = "OVERRIDING SYSTEM VALUE"

    def __init__(self, site: Site, server: Server) -> None:
        super().__init__(site)
        self._server = server
        self._connection = server.connect()
        self._id: str | None = None
        try:
            with server.using(self._connection):
                self._lock()
        except BaseException:
            self.close()
            raise

    def _lock(self) -> None:
        """A run that reaches one database by two connections must not wait for itself."""
        database = self.ask("SELECT pg_postmaster_start_time()::text, current_database()")[0]
        holders: WeakSet[Connection] = self.site.remember(("run lock", database), WeakSet)
        if all(holder.closed for holder in holders):
            self.change(f"SELECT pg_advisory_lock({RUN_LOCK:d})")
            holders.add(self._connection)

    @contextmanager
    def working(self) -> Iterator[None]:
        with self._server.using(self._connection):
            if self._id is None:
                self.change("BEGIN")
                self._id = self.ask("SELECT txid_current()::text")[0][0]
            yield

    def change(self, sql: str) -> int:
        return self._connection.execute(sql).rowcount

    def ask(self, sql: str) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql).fetchall()

    def _look(self, target: TableTarget) -> PostgresTable | None:
        assert isinstance(target, PostgresTarget)
        return postgres_catalogue.describe(self._connection, target.schema, target.table)

    def _described(self, target: TableTarget) -> PostgresTable:
        found = self._look(target)
        assert found
        return found

    def find(self, target: TableTarget) -> str | None:
        found = self._look(target)
        return found.sql if found else None

    def default_of(self, target: TableTarget, column: str) -> str | None:
        found = self._described(target).columns.get(column)
        return f"CAST({found.default} AS {found.declared})" if found and found.default else None

    def loads_directly(self, target: TableTarget) -> bool:
        return self._described(target).takes_copy

    def cascades(self, target: TableTarget) -> Iterable[tuple[str, Sequence[str]]]:
        return self._connection.execute(_CASCADES, (self._described(target).oid,)).fetchall()

    def create(self, target: TableTarget, write: Write, numbered: str | None) -> None:
        assert isinstance(target, PostgresTarget)
        schema, _, name = target.table.partition(".")
        parts = (schema, name) if name else (*filter(None, [target.schema]), target.table)
        types = {column.name: _created(column) for column in write.columns}
        if numbered:
            key = "bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY"
            types = {numbered: key} | types | {numbered: key}
        for word in (*parts, *types):
            if len(word.encode()) > _BYTES_IN_A_NAME:
                raise PreplineError(
                    f'PostgreSQL would cut the name "{word}" to {_BYTES_IN_A_NAME} bytes. '
                    "Shorten it."
                )
        definitions = ", ".join(f"{quoted(column)} {type}" for column, type in types.items())
        self.change(f"CREATE TABLE {quoted(*parts)} ({definitions})")

    def _refuse_rounding(self, write: Write, column: Column, into: PostgresColumn) -> None:
        """The few ways to lose digits that a `Field` cannot express."""
        value, condition = quoted(column.name), None
        if column.type == "TIMESTAMP_NS" and into.base.startswith("time"):
            condition = f"epoch_ns({value}) % 1000 <> 0"
        elif into.size and into.size[1] < 0 and not into.is_array:
            condition = f"CAST({value} AS DECIMAL(38,9)) % {10 ** -into.size[1]:d} <> 0"
        elif into.base == "numeric" and column.type == "VARCHAR" and not into.is_array:
            condition = f"NOT regexp_full_match({value}, '{_SPELT_AS_A_NUMERIC}')"
        elif into.base == "interval" and into.modifier >= 0:
            condition = "true"  # it would drop the fields and places that it does not declare
        elif into.base == "money" and not self.ask("SELECT '1.25'::money::numeric = 1.25")[0][0]:
            condition = "true"  # the server's locale has other marks or places
        if condition and (example := self.example(write, value, condition)):
            raise PreplineError(
                f'the column "{column.name}" is {into.declared}, which could change {example}. '
                "Round or convert the value first, or change the column's type."
            )

    def load(self, target: TableTarget, write: Write, into: str, *, numbered: bool) -> int:
        columns = self._described(target).columns
        values = []
        for column in write.columns:
            if (existing := columns.get(column.name)) is None:
                raise PreplineError(f'{target.name} has no column "{column.name}". Drop it.')
            self._refuse_rounding(write, column, existing)
            values.append(_spelt(quoted(column.name), column.type, as_array=existing.is_array))
        values += ["row_number() OVER ()"] * numbered
        names = [quoted(column.name) for column in write.columns] + [NUMBER] * numbered
        file = self.site.engine.scratch / f"{os.urandom(8).hex()}.csv"
        # Alone on a line and unquoted, \. would end the data.
        options = r"HEADER false, NEW_LINE '\n'" + (", FORCE_QUOTE *" if len(values) == 1 else "")
        selected = ", ".join(f"{value} AS v{n}" for n, value in enumerate(values))
        to = trees.to_sql(trees.text(str(file)))
        try:
            count = write.rows.run(
                lambda sql: self.site.engine.execute(
                    f"COPY (SELECT {selected} FROM ({sql})) TO {to} (FORMAT csv, {options})"
                )
            )
            statement = f"COPY {into} ({', '.join(names)}) FROM STDIN (FORMAT csv)"
            with self._connection.cursor().copy(statement) as copy, file.open("rb") as rows:
                while block := rows.read(_BYTES_SENT_AT_ONCE):
                    copy.write(block)
        finally:
            file.unlink(missing_ok=True)
        return count

    def index_stage(self, keys: Sequence[str]) -> None:
        if keys:
            self.change(f"ANALYZE {STAGE} ({', '.join(map(quoted, keys))})")

    def differs(self, target: TableTarget, column: str) -> str:
        new, old = quoted("s", column), quoted("t", column)
        if self._described(target).columns[column].base in (*postgres_catalogue.TYPES, "numeric"):
            return f"{new} IS DISTINCT FROM {old}"
        return f"{new}::text IS DISTINCT FROM {old}::text"  # json and others have no equality

    def prepare(self) -> None:
        with self.working():
            self.change("SET CONSTRAINTS ALL IMMEDIATE")

    def commit(self) -> None:
        try:
            with self.working():
                self.change("COMMIT")
        except PreplineError as error:
            # The commit may have arrived though its answer did not.
            status = self._status() if self._connection.broken else "aborted"
            if status == "aborted":
                raise
            if status != "committed":
                raise PreplineError(
                    f"{error.message.removesuffix(' Try again.')} It is not known whether the "
                    "changes were committed: look at the tables before you run again."
                ) from None

    def _status(self) -> str | None:
        with suppress(PreplineError), self._server.session() as connection:
            deadline = time.monotonic() + self._server.settings.timeout
            while time.monotonic() < deadline:
                found = connection.execute("SELECT txid_status($1::text::bigint)", (self._id,))
                if (status := found.fetchall()[0][0]) != "in progress":
                    return str(status)
                time.sleep(0.1)
        return None

    def close(self) -> None:
        self._connection.close()
