"""The five modes as set-based SQL that SQLite, DuckDB and PostgreSQL all run.

Keyed rows are loaded into a temporary table and joined to the target, so no index is needed.
"""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, ClassVar

from prepline.columns import HIDDEN
from prepline.connectors.databases.names import listed, quoted
from prepline.connectors.source import Site
from prepline.connectors.target import KEYED_MODES, Counts, Staged, Target, Transaction, Write
from prepline.errors import PreplineError

STAGE = quoted(f"{HIDDEN}stage")
NUMBER = quoted(f"{HIDDEN}number")  # of a row in the stage, from 1
_MADE = quoted(f"{HIDDEN}made")


class TableTarget(Target):
    table: str  # as the output spells it


class SqlTransaction(Transaction):
    insert: ClassVar[str] = "INSERT"
    update: ClassVar[str] = "UPDATE"
    insert_option: ClassVar[str] = ""
    create_stage: ClassVar[str] = "CREATE TEMP TABLE"

    def __init__(self, site: Site) -> None:
        self.site = site

    @abstractmethod
    def working(self) -> AbstractContextManager[None]:
        """Begins the transaction if need be, and explains the database's errors."""

    @abstractmethod
    def change(self, sql: str) -> int:
        """Run a statement, and give the number of rows that it changed."""

    @abstractmethod
    def ask(self, sql: str) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def find(self, target: TableTarget) -> str | None:
        """The table's name in SQL, if it exists in this transaction."""

    @abstractmethod
    def create(self, target: TableTarget, write: Write, numbered: str | None) -> None:
        """Make a table for the write's columns, with `numbered` as a key that fills itself."""

    @abstractmethod
    def load(self, target: TableTarget, write: Write, into: str, *, numbered: bool) -> int:
        """Insert the write's rows in order, with their `NUMBER` if `numbered`, and count them."""

    def cascades(self, target: TableTarget) -> Iterable[tuple[str, Sequence[str]]]:
        """The tables that deleting the target's rows would change, and their foreign keys."""
        return ()

    def default_of(self, target: TableTarget, column: str) -> str | None:
        """The SQL that makes up a value for the column."""
        return None

    def loads_directly(self, target: TableTarget) -> bool:
        return True

    def index_stage(self, keys: Sequence[str]) -> None:
        """Get the loaded stage ready to be joined."""

    def differs(self, target: TableTarget, column: str) -> str:
        return f"{quoted('s', column)} IS DISTINCT FROM {quoted('t', column)}"

    def stage(self, write: Write) -> Staged:
        target = write.target
        assert isinstance(target, TableTarget)
        with self.working():
            table = self._table_for(target, write)
            deleted = self.empty(target, table) if write.mode == "overwrite" else 0
            is_plain = write.mode not in KEYED_MODES and not write.generated_key
            if is_plain and self.loads_directly(target):
                inserted = self.load(target, write, table, numbered=False)
                return Staged(Counts(inserted=inserted, deleted=deleted))
            columns = [f"CAST(0 AS BIGINT) AS {NUMBER}", *(quoted(c.name) for c in write.columns)]
            self.change(
                f"{self.create_stage} {STAGE} AS SELECT {', '.join(columns)} FROM {table} LIMIT 0"
            )
            rows = self.load(target, write, STAGE, numbered=True)
            self.index_stage(write.keys)
            staged = _Merge(self, target, table, write, rows).apply()
            self.change(f"DROP TABLE {STAGE}")
            return (
                replace(staged, counts=replace(staged.counts, deleted=deleted))
                if deleted
                else staged
            )

    def _table_for(self, target: TableTarget, write: Write) -> str:
        if table := self.find(target):
            return table
        key = write.generated_key
        given = next((column for column in write.columns if column.name == key), None)
        is_own = given and given.kind != "integer" and self.example(write, quoted(given.name))
        self.create(target, write, None if is_own else key)
        table = self.find(target)
        assert table
        return table

    def example(self, write: Write, value: str, condition: str = "true") -> str | None:
        """One of the write's values that is not null and meets the condition, as text."""
        found = write.rows.run(
            lambda sql: self.site.engine.rows(
                f"SELECT CAST({value} AS VARCHAR) FROM ({sql}) "
                f"WHERE {value} IS NOT NULL AND {condition} LIMIT 1"
            )
        )
        return repr(found[0][0]) if found else None

    def empty(self, target: TableTarget, table: str) -> int:
        for child, keys in self.cascades(target):
            refers = " AND ".join(f"{quoted(key)} IS NOT NULL" for key in keys)
            if self.ask(f"SELECT 1 FROM {child} WHERE {refers} LIMIT 1"):
                raise PreplineError(
                    f"overwriting {target.name} would also delete or change rows of {child}, "
                    "whose foreign key cascades. Use upsert, or empty that table first.",
                    setting="mode",
                )
        return self.change(f"DELETE FROM {table}")

    def insert_numbering(
        self, target: TableTarget, table: str, names: Sequence[str], key: str, rows: str
    ) -> list[tuple[Any, ...]]:
        """Insert the stage's `rows` (FROM ... WHERE ...), and give their numbers and new keys."""
        default = self.default_of(target, key)
        if default is None:
            raise cannot_number(target, key)
        self.change(
            f"CREATE TEMP TABLE {_MADE} AS SELECT *, {default} AS {quoted(key)} FROM "
            f"(SELECT {', '.join([f's.{NUMBER}', *(quoted('s', n) for n in names)])} {rows} "
            f"ORDER BY s.{NUMBER}) AS numbered"
        )
        columns = listed([*names, key])
        self.change(
            f"{self.insert} INTO {table} ({columns}) {self.insert_option} "
            f"SELECT {columns} FROM {_MADE} ORDER BY {NUMBER}"
        )
        made = self.ask(f"SELECT {NUMBER}, {quoted(key)} FROM {_MADE}")
        self.change(f"DROP TABLE {_MADE}")
        return made


def cannot_number(target: Target, key: str) -> PreplineError:
    return PreplineError(
        f'{target.name} makes up no value for "{key}". Give that column a default or make it an '
        "auto-numbered key, or give every row its own."
    )


class _Merge:
    """One write, from the stage `s` into the target `t`."""

    def __init__(
        self, database: SqlTransaction, target: TableTarget, table: str, write: Write, rows: int
    ) -> None:
        self.database, self.target, self.table = database, target, table
        self.write, self.rows = write, rows
        self.names = [column.name for column in write.columns]
        keys = write.keys if write.mode in KEYED_MODES else ()
        self.on = " AND ".join(f"{quoted('s', key)} = {quoted('t', key)}" for key in keys)
        self.matched = f"FROM {STAGE} AS s JOIN {table} AS t ON {self.on}"
        self.unmatched = (
            f"FROM {STAGE} AS s LEFT JOIN {table} AS t ON {self.on} "
            f"WHERE {quoted('t', keys[0])} IS NULL"
            if keys
            else f"FROM {STAGE} AS s WHERE 1 = 1"
        )

    def _count(self, rows: str) -> int:
        return int(self.database.ask(f"SELECT count(*) {rows}")[0][0])

    def apply(self) -> Staged:
        write, database = self.write, self.database
        keys: dict[int, Any] = {}
        if write.generated_key and self.on:
            present = quoted("t", write.generated_key)
            pairs = database.ask(f"SELECT s.{NUMBER}, {present} {self.matched}")
            keys = dict(pairs)
            if len(set(pairs)) > len(keys):
                raise PreplineError(
                    f"a row matches several rows of {self.target.name}, so its children would "
                    "have no one parent. Choose keys that tell those rows apart.",
                    setting="keys",
                )
        skipped = self._count(self.unmatched) if write.mode in ("update", "delete") else 0
        counts = Counts(skipped=skipped)
        if write.mode == "delete":
            matches = f"EXISTS (SELECT 1 FROM {STAGE} AS s WHERE {self.on})"
            deleted = database.change(f"DELETE FROM {self.table} AS t WHERE {matches}")
            counts = replace(counts, deleted=deleted)
        elif self.on:
            updated, unchanged = self._update()
            counts = replace(counts, updated=updated, unchanged=unchanged)
        if write.mode not in ("update", "delete"):
            counts = replace(counts, inserted=self._insert(keys))
        if not write.generated_key:
            return Staged(counts)
        return Staged(counts, [keys.get(number) for number in range(1, self.rows + 1)])

    def _update(self) -> tuple[int, int]:
        write, database = self.write, self.database
        names = [name for name in self.names if name not in (*write.keys, write.generated_key)]
        if not names:
            return 0, self._count(self.matched)
        values = ", ".join(f"{quoted(name)} = {quoted('s', name)}" for name in names)
        sql = f"{database.update} {self.table} AS t SET {values} FROM {STAGE} AS s WHERE {self.on}"
        if not write.only_changed:
            return database.change(sql), 0
        matched = self._count(self.matched)
        differs = " OR ".join(f"({database.differs(self.target, name)})" for name in names)
        updated = database.change(f"{sql} AND ({differs})")
        return updated, matched - updated

    def _insert(self, keys: dict[int, Any]) -> int:
        database, key, rows = self.database, self.write.generated_key, self.unmatched
        if key is None:
            return self._insert_as_given(rows)
        inserted = 0
        if key in self.names:
            with_key = f"{rows} AND {quoted('s', key)} IS NOT NULL"
            keys.update(database.ask(f"SELECT s.{NUMBER}, {quoted('s', key)} {with_key}"))
            inserted = self._insert_as_given(with_key)
            rows += f" AND {quoted('s', key)} IS NULL"
        if database.ask(f"SELECT 1 {rows} LIMIT 1"):
            others = [name for name in self.names if name != key]
            made = database.insert_numbering(self.target, self.table, others, key, rows)
            keys.update(made)
            inserted += len(made)
        return inserted

    def _insert_as_given(self, rows: str) -> int:
        database = self.database
        return database.change(
            f"{database.insert} INTO {self.table} ({listed(self.names)}) {database.insert_option} "
            f"SELECT {listed(self.names, 's')} {rows} ORDER BY s.{NUMBER}"
        )
