"""Reads a SQLite table. Any column may hold any value, so a type is only a guess until checked."""

import re
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from datetime import time
from pathlib import Path
from typing import Any

import pyarrow as pa

from prepline.columns import EMPTY, MOST_DIGITS, POSITION, ZONED, Column, digits
from prepline.connectors.databases import sqlite_file
from prepline.connectors.databases.names import listed, no_table, quoted
from prepline.connectors.databases.tables import (
    SAMPLE_ROWS,
    Misfit,
    TableReader,
    file_state,
    opened,
    store_batches,
)
from prepline.connectors.source import Site, Source
from prepline.engines.duckdb import DuckDB, Table

# A number that needs more places than this, or than its column declares, is a float's noise.
_MOST_PLACES = 8
_MOST_CELLS_SAMPLED = 50_000
_TIME = re.compile(r"\d\d:\d\d(:\d\d(\.\d{1,6})?)?", re.ASCII)
# For each type: how Arrow holds it, and the stored values that can become one.
_TYPES: dict[str, tuple[pa.DataType, set[type]]] = {
    EMPTY: (pa.null(), set()),
    "BOOLEAN": (pa.bool_(), {int}),
    "BIGINT": (pa.int64(), {int}),
    "DOUBLE": (pa.float64(), {int, float}),
    "DATE": (pa.date32(), {str}),
    "TIME": (pa.time64("us"), {str}),
    "TIMESTAMP": (pa.timestamp("us"), {str}),
    ZONED: (pa.timestamp("us", "UTC"), {str}),
    "VARCHAR": (pa.string(), {int, float, str}),
    "BLOB": (pa.binary(), {int, float, str, bytes}),
}
_BY_AFFINITY = {"INTEGER": ["BIGINT", "DOUBLE"], "REAL": ["DOUBLE"], "TEXT": []}


def _candidates(declared: str) -> list[str]:
    """The types that a column may turn out to have, the most exact first."""
    upper = declared.upper()
    if upper.startswith(("DEC", "NUM", "MONEY", "CURRENCY")):
        size = re.search(r", *(\d+)", upper)
        least = min(int(size[1]), MOST_DIGITS) if size else 0
        places = range(least, max(least, _MOST_PLACES) + 1)
        exact = [f"DECIMAL({p},{s})" for p in (18, MOST_DIGITS) for s in places if s <= p]
        types = ["BIGINT" if type_ == "DECIMAL(18,0)" else type_ for type_ in (*exact, "DOUBLE")]
    elif upper.startswith("BOOL"):
        types = ["BOOLEAN", "BIGINT", "DOUBLE"]
    elif upper.startswith(("DATE", "TIMESTAMP")):
        types = [*(["DATE"] if upper == "DATE" else []), "TIMESTAMP", ZONED, "BIGINT", "DOUBLE"]
    elif upper.startswith("TIME"):
        types = ["TIME", "BIGINT", "DOUBLE"]
    else:
        types = _BY_AFFINITY.get(sqlite_file.affinity(upper), [EMPTY, "BIGINT", "DOUBLE"])
    return [*types, "VARCHAR", "BLOB"]


def _holding(type_: str) -> tuple[pa.DataType, set[type]]:
    if type_ in _TYPES:
        return _TYPES[type_]
    whole, places = digits(type_) or (0, 0)
    return pa.decimal128(whole + places, places), {int, float, str}


def _converted(values: Sequence[Any], type_: str) -> pa.Array:
    """The very same values as this type, or else `Misfit`."""
    arrow_type, accepted = _holding(type_)
    stored = set(map(type, values)) - {type(None)}
    if not stored <= accepted or (type_ == "BOOLEAN" and not set(values) <= {0, 1, None}):
        raise Misfit
    try:
        if type_ in (EMPTY, "BIGINT", "DOUBLE"):
            return pa.array(values, arrow_type)
        if type_ == "BOOLEAN":
            return pa.array(values, pa.int8()).cast(arrow_type)
        if type_ == "TIME":
            return pa.array([None if v is None else _time(v) for v in values], arrow_type)
        if stored & {int, float}:
            values = [repr(v) if isinstance(v, int | float) else v for v in values]
        return pa.array(values, pa.binary() if type_ == "BLOB" else pa.string()).cast(arrow_type)
    except ValueError:
        raise Misfit from None


def _time(text: str) -> time:
    if not _TIME.fullmatch(text):
        raise Misfit
    return time.fromisoformat(text)


def _fits(values: Sequence[Any], type_: str) -> bool:
    try:
        _converted(values, type_)
    except Misfit:
        return False
    return True


class _Guess:
    """The first of a column's candidate types that no value has ruled out."""

    def __init__(self, name: str, declared: str) -> None:
        self.name = name
        self._types = _candidates(declared)
        self._has_numbers = sqlite_file.affinity(declared) in ("INTEGER", "REAL")
        self._stray: object = None

    def widen(self, values: Sequence[Any]) -> bool:
        """Make room for these values, and say whether that changed the type."""
        before = self._types[0]
        while not _fits(values, self._types[0]):
            ruled_out = self._types.pop(0)
            if self._types[0] == "VARCHAR":
                self._stray = next((v for v in values if not _fits([v], ruled_out)), None)
        if self._types[0] != "BLOB":
            self._has_numbers |= not {int, float}.isdisjoint(map(type, values))
        return self._types[0] != before

    @property
    def column(self) -> Column:
        is_mixed = self._types[0] == "VARCHAR" and self._has_numbers and self._stray is not None
        doubt = f"It holds {self._stray!r} among numbers. Correct that, or settle it with `types`."
        return Column(self.name, self._types[0], doubt if is_mixed else None)


class SqliteReader(TableReader):
    guesses_types = True

    def __init__(
        self, engine: DuckDB, identity: str, path: Path, shown: str, table: str | None
    ) -> None:
        self._path, self._shown = path, shown
        self.size = sum(f.stat().st_size for f in (path, Path(f"{path}-wal")) if f.exists())
        with sqlite_file.reading(path, shown) as database:
            found = sqlite_file.describe(database, table) if table else None
            if found is None:
                raise no_table(shown, table, sqlite_file.table_names(database))
            self._table = found
            names = list(found.declared)
            sampled = min(SAMPLE_ROWS, _MOST_CELLS_SAMPLED // len(names))
            sample = next(self._batches(database, names, sampled), [()] * len(names))
            is_whole = len(sample[0]) < sampled
            self.estimated_rows = len(sample[0]) if is_whole else self._span(database)
        guesses = [_Guess(name, declared) for name, declared in found.declared.items()]
        for guess, values in zip(guesses, sample, strict=True):
            guess.widen(values)
        super().__init__(engine, identity, [guess.column for guess in guesses])
        if is_whole:
            self.size = min(self.size, len(repr(sample)))
        else:
            self.unchecked = frozenset(names)

    def _span(self, database: sqlite3.Connection) -> int | None:
        if not self._table.has_row_id:
            return None
        row_id, table = quoted(*self._table.order), quoted(self._table.name)
        ends = f"SELECT (SELECT max({row_id}) FROM {table}) - (SELECT min({row_id}) FROM {table})"
        return min(int(database.execute(ends).fetchone()[0]) + 1, self.size // 8)

    def _batches(
        self, database: sqlite3.Connection, names: Sequence[str], first: int | None
    ) -> Iterator[list[tuple[Any, ...]]]:
        """The values of these columns, a batch at a time."""
        table = self._table
        # A view's order may depend on the columns that are asked of it.
        asked = names if table.order else list(table.declared)
        order = f" ORDER BY {listed(table.order)}" if table.order else ""
        sql = f"SELECT {listed(asked, table.name)} FROM {quoted(table.name)}{order} LIMIT ?"
        cursor = database.execute(sql, (-1 if first is None else first,))
        while rows := cursor.fetchmany(sqlite_file.batch_rows(len(asked))):
            columns = dict(zip(asked, zip(*rows, strict=True), strict=True))
            yield [columns[name] for name in names]

    def fetch(self, columns: Sequence[Column], first: int | None, where: str | None) -> Table:
        names = [column.name for column in columns]
        schema = pa.schema({c.name: _holding(c.type)[0] for c in columns})

        def as_arrow(batch: list[tuple[Any, ...]]) -> pa.RecordBatch:
            arrays = [_converted(v, c.type) for v, c in zip(batch, columns, strict=True)]
            return pa.record_batch(arrays, schema=schema)

        with sqlite_file.reading(self._path, self._shown) as database:
            if not columns:
                rows = f"SELECT 1 FROM {quoted(self._table.name)} LIMIT ?"
                limit = -1 if first is None else first
                (count,) = database.execute(f"SELECT count(*) FROM ({rows})", (limit,)).fetchone()
                return self.engine.store(f"SELECT range AS {POSITION} FROM range({count:d})")
            batches = map(as_arrow, self._batches(database, names, first))
            return store_batches(self.engine, columns, schema, batches, (sqlite3.Error,))

    def examine(self, names: Collection[str]) -> Sequence[Column]:
        guesses = [_Guess(name, self._table.declared[name]) for name in names]
        unsure = guesses
        with sqlite_file.reading(self._path, self._shown) as database:
            while unsure:  # a type that widens late may not hold the values before it
                widened = set()
                batches = self._batches(database, [guess.name for guess in unsure], None)
                for number, batch in enumerate(batches):
                    pairs = zip(unsure, batch, strict=True)
                    widened |= {guess for guess, values in pairs if guess.widen(values) and number}
                unsure = list(widened)
        return [guess.column for guess in guesses]


def open_sqlite(site: Site, path: Path, shown: str, table: str | None) -> Source:
    identity = repr((file_state(path, "-wal"), table))
    return opened(
        site,
        (path, table),
        identity,
        lambda: SqliteReader(site.engine, identity, path, shown, table),
    )
