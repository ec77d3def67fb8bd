"""Any stretch of a result's rows."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, get_args

from sqlglot import exp

from prepline import trees
from prepline.columns import Kind
from prepline.connectors.fitting import as_text
from prepline.errors import PreplineError
from prepline.operators.relation import OrderKey, Relation
from prepline.preview.result import Basis, Result, Rows

if TYPE_CHECKING:
    import pyarrow as pa

MOST_ROWS = 100_000
ROWS_BETWEEN_MARKS = 2500


@dataclass(frozen=True)
class Page:
    offset: int
    table: "pa.Table"
    basis: Basis


def page(
    result: Result, offset: int = 0, limit: int = 1000, columns: Sequence[str] | None = None
) -> Page:
    """Up to `limit` rows after the first `offset`, in the result's order."""
    if offset < 0 or not 0 <= limit <= MOST_ROWS:
        raise PreplineError(
            f"a page starts at row 0 or later and holds at most {MOST_ROWS:,} rows, "
            f"not {limit:,} rows from row {offset:,}. For more rows, download them."
        )
    names = [column.name for column in result.columns(columns)]
    if result.is_all_held or offset + limit <= result.held:
        table = result.preview.table.select(names).slice(offset, limit)
    else:
        table = result.read(lambda rows: rows.fetch(stretch(rows, names, offset, limit)))
    return Page(offset, table, result.basis(table.num_rows))


def stretch(rows: Rows, names: Sequence[str], offset: int, limit: int) -> exp.Select:
    query = rows.relation.sorted(rows.relation.select(*map(trees.column, names)))
    if offset >= 2 * ROWS_BETWEEN_MARKS and (marks := _marks(rows)):
        start = marks[bisect_right(marks, offset, key=attrgetter("rank")) - 1]
        end = next((mark for mark in marks if mark.rank >= offset + limit), None)
        query, offset = query.where(_between(rows.relation, start, end)), offset - start.rank
    return query.limit(limit, copy=False).offset(offset, copy=False)


@dataclass(frozen=True)
class _Mark:
    """A row's place in the order. Seeking to one saves sorting all the rows before it."""

    rank: int  # the number of rows that sort before it
    keys: list[str | None]


def _marks(rows: Rows) -> list[_Mark]:
    relation, order = rows.relation, rows.relation.order
    # Only these come back from text as the very same values.
    is_plain = all(
        column.kind in get_args(Kind) and column.kind != "list" for column in relation.hidden
    )
    if not (rows.fingerprint and order.keys and is_plain):
        return []

    def find() -> list[_Mark]:
        number = exp.Sub(this=trees.row_number(order.terms()), expression=trees.number(1))
        rank = exp.Window(this=exp.Rank(), order=exp.Order(expressions=order.terms()))
        ranked = relation.keeping_order(trees.named(number, "number"), trees.named(rank, "rank"))
        is_marked = exp.Mod(
            this=trees.column("number"), expression=trees.number(ROWS_BETWEEN_MARKS)
        ).eq(0)
        keys = [as_text(trees.column(name)) for name in order.columns]
        query = trees.select([trees.column("rank"), *keys], ranked).where(is_marked)
        found = [
            _Mark(rank - 1, keys)
            for rank, *keys in rows.values(query.order_by(trees.column("number")))
        ]
        return [] if any("\0" in (key or "") for mark in found for key in mark.keys) else found

    return rows.site.remember(("marks", rows.fingerprint), find)


def _between(relation: Relation, start: _Mark, end: _Mark | None) -> exp.Expr:
    """True from `start` up to, but without, `end`. Nulls sort last."""
    types = {column.name: column.type for column in relation.hidden}

    def value(key: OrderKey, text: str) -> exp.Expr:
        return trees.cast(trees.text(text), types[key.column])

    def has_reached(mark: _Mark) -> exp.Expr:
        test: exp.Expr = exp.true()
        for key, text in reversed(list(zip(relation.order.keys, mark.keys, strict=True))):
            own = trees.column(key.column)
            if text is None:
                test = exp.and_(trees.is_null(own), test)
            else:
                is_past = own < value(key, text) if key.descending else own > value(key, text)
                test = exp.or_(
                    trees.is_null(own), is_past, exp.and_(own.eq(value(key, text)), test)
                )
        return test

    tests = [has_reached(start), *([trees.negated(has_reached(end))] if end else [])]
    if end and start.keys[0] is not None and end.keys[0] is not None:
        # This says nothing more, but the engine can use it to skip most of a file.
        key = relation.order.keys[0]
        ends = [value(key, start.keys[0]), value(key, end.keys[0])]
        low, high = ends[::-1] if key.descending else ends
        tests.append(trees.column(key.column).between(low, high))
    return trees.all_of(tests)


def reach(result: Result) -> int:
    """How many rows paging can reach. It is the real count only if the result is exact."""
    if result.is_confined:
        return result.held
    if result.preview.row_count is not None:
        return result.preview.row_count
    return result.held if result.is_all_held else result.read(Rows.count)
