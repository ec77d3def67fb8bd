"""The changes that one write makes to the rows of an existing file."""

from collections.abc import Callable, Generator
from dataclasses import replace
from itertools import compress
from typing import Any

from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, POSITION, Column, common_type, kind_of
from prepline.connectors import changes
from prepline.connectors.changes import CHANGE, CURRENT_POSITION, has_change, old
from prepline.connectors.fitting import enforce
from prepline.connectors.rows import (
    CURRENT,
    GIVEN,
    Kept,
    Selected,
    batches,
    given,
    keep,
    numbering,
    over,
)
from prepline.connectors.source import Source
from prepline.connectors.target import Counts, Rows, Write
from prepline.connectors.writers.base import Existing
from prepline.engines.duckdb import DuckDB, Table
from prepline.errors import PreplineError

# Gives a column's new value as a format spells it, and null only for null.
Speller = Callable[[Column], exp.Expr]
# A row's number from 0, and its cells that change by column name; None deletes it.
RowEdit = tuple[int, dict[str, Any] | None]


class Edits:
    def __init__(self, write: Write, existing: Existing, engine: DuckDB) -> None:
        source = existing.source
        self.columns, self.engine = write.columns, engine
        self._present = {column.name: column for column in source.columns}
        rows = keep(write.rows, engine)
        enforce(list(existing.checks(write.columns)), rows.table, engine)
        self.inserted: Rows = rows
        self.counts = Counts(inserted=rows.table.rows)
        self.rows_before: int | None = None  # not counted for an append
        self._classified: Table | None = None
        if write.keys:
            current = _numbered(source, [column.name for column in write.columns], engine)
            self.rows_before = current.rows
            query = changes.classified(write, [self._present[c.name] for c in write.columns])
            self._classify(engine.store(over(query, **{GIVEN: rows.table, CURRENT: current})))

    def _classify(self, table: Table) -> None:
        self._classified = table
        change = trees.column(CHANGE)
        tally = given(change, trees.count_rows()).group_by(change)
        self.counts = changes.counts_of(self.engine.rows(over(tally, **{GIVEN: table})))
        new = given(*(trees.column(column.name) for column in self.columns))
        new = new.where(has_change(changes.INSERT)).order_by(trees.column(POSITION))
        self.inserted = Selected(over(new, **{GIVEN: table}))

    def changed_sql(self, *values: exp.Expr) -> str:
        """For each updated or deleted row, in order: its number, whether it goes, and `values`."""
        assert self._classified
        number = trees.column(CURRENT_POSITION)
        query = given(number, has_change(changes.DELETE), *values)
        query = query.where(has_change(changes.UPDATE, changes.DELETE)).order_by(number)
        return over(query, **{GIVEN: self._classified})

    def changed(self, spell: Speller) -> Generator[RowEdit]:
        """A cell whose value stays the same is left out, so that it keeps its spelling."""
        if not (self.counts.updated or self.counts.deleted):
            return
        columns = self._changing()
        names = [column.name for column in columns]
        sql = self.changed_sql(*map(spell, columns), *map(self._differs, columns))
        for batch in batches(self.engine, sql):
            for number, goes, *cells in zip(*(c.to_pylist() for c in batch.columns), strict=True):
                marked = zip(names, cells, cells[len(names) :], strict=False)
                yield number, None if goes else {n: cell for n, cell, differs in marked if differs}

    def _changing(self) -> list[Column]:
        """Spelling a column is slow to plan, and an update often changes few of many."""
        assert self._classified
        query = given(*(trees.call("bool_or", self._differs(column)) for column in self.columns))
        query = query.where(has_change(changes.UPDATE), copy=False)
        (differs,) = self.engine.rows(over(query, **{GIVEN: self._classified}))
        return list(compress(self.columns, differs))

    def _differs(self, new: Column) -> exp.Expr:
        present = replace(self._present[new.name], name=old(new.name))
        return trees.negated(changes.is_same(new, present, (None, None)))


def _numbered(source: Source, columns: list[str], engine: DuckDB) -> Table:
    order = [trees.ordered(trees.column(POSITION))]
    values = [*map(trees.column, columns), numbering(order)]
    return engine.store(trees.to_sql(trees.select(values, changes.current_rows(source, columns))))


def with_keys(write: Write, source: Source | None, engine: DuckDB) -> tuple[Write, list[Any]]:
    """The write with its `generated_key` filled in, and that column's value for each row.

    A column of whole numbers counts on from its highest; a text column gets UUIDs.
    """
    name = write.generated_key
    assert name
    own = next((column for column in write.columns if column.name == name), None)
    present = {column.name: column for column in source.columns} if source else {}
    types = [column.type for column in (own, present.get(name)) if column]
    type = (common_type(types) or "VARCHAR").replace(EMPTY, "BIGINT")
    if kind_of(type) not in ("integer", "text"):
        raise PreplineError(
            f'column "{name}" holds {kind_of(type)} values, but a new key is a whole number or '
            "text. Name another column.",
            setting="generated_key",
        )
    parts: dict[str, Table | str] = {GIVEN: keep(write.rows, engine).table}
    pool = [given(trees.cast(trees.column(name), type))] if own else []
    rows, known = given(exp.Star()), [trees.cast(trees.column(name), type)] if own else []
    if source:
        looked_at = list(dict.fromkeys([*write.keys, name]))
        parts[CURRENT] = _numbered(source, looked_at, engine)
        pool.append(trees.select([trees.cast(trees.column(name), type)], trees.table(CURRENT)))
        matching = replace(write, mode=write.mode if write.keys else "append", only_changed=False)
        position = [trees.column(POSITION)]
        rank = trees.row_number([trees.ordered(trees.column(CURRENT_POSITION))], position)
        rows = changes.classified(matching, [present[column] for column in looked_at])
        rows = trees.select([exp.Star()], rows).qualify(rank.eq(1))
        known.append(trees.cast(trees.column(old(name)), type))
    key = trees.call("coalesce", *known, trees.null(type))
    if write.mode != "update":
        key = trees.call("coalesce", key, _new_key(key.copy(), type, pool, parts, engine))
    columns = write.columns if own else (Column(name, type), *write.columns)
    columns = tuple(Column(name, type) if column.name == name else column for column in columns)
    values = [trees.named(key, name) if c.name == name else trees.column(c.name) for c in columns]
    position = [trees.column(POSITION)]
    query = trees.select([*values, *position], rows).order_by(*position)
    table = engine.store(over(query, **parts))
    keys = engine.rows(over(given(trees.column(name)), **{GIVEN: table}))
    return replace(write, columns=columns, rows=Kept(table)), [key for (key,) in keys]


def _new_key(
    known: exp.Expr,
    type: str,
    pool: list[exp.Select],
    parts: dict[str, Table | str],
    engine: DuckDB,
) -> exp.Expr:
    if kind_of(type) == "text":
        return trees.cast(trees.call("uuid"), type)
    tops = (trees.select([exp.Max(this=q.selects[0])], q.args["from_"].this) for q in pool)
    highest = max((engine.rows(over(top, **parts))[0][0] or 0 for top in tops), default=0)
    rank = trees.row_number([trees.ordered(trees.column(POSITION))], [trees.is_null(known)])
    return trees.cast(exp.Add(this=trees.number(int(highest)), expression=rank), type)
