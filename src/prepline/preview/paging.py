"""Any stretch of a result's rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlglot import exp

from prepline import trees
from prepline.errors import PreplineError
from prepline.preview.result import Basis, Result, Rows

if TYPE_CHECKING:
    import pyarrow as pa

MOST_ROWS = 100_000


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
    return query.limit(limit, copy=False).offset(offset, copy=False)


def reach(result: Result) -> int:
    """How many rows paging can reach. It is the real count only if the result is exact."""
    if result.preview.row_count is not None:
        return result.preview.row_count
    return result.held if result.is_all_held else result.read(Rows.count)
