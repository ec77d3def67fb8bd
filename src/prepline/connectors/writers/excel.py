"""Excel workbooks. Only the written sheet's cells change; every other part is copied as it is."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from prepline import trees
from prepline.columns import Column
from prepline.connectors.fitting import as_text, enforce
from prepline.connectors.rows import GIVEN, given, keep, over
from prepline.connectors.target import Rows
from prepline.connectors.writers.base import Existing, Writer
from prepline.connectors.writers.xlsx import cells
from prepline.connectors.writers.xlsx.package import Workbook
from prepline.engines.duckdb import DuckDB, Table
from prepline.errors import PreplineError

_ROWS_MEASURED = 1000
_NARROWEST, _WIDEST = 8, 60


class ExcelWriter(Writer):
    def create(self, new: Path, columns: Sequence[Column], rows: Rows, old: Path | None) -> int:
        if old is None and new.suffix.lower() == ".xlsm":
            raise PreplineError("a new workbook has no macros. End its name with .xlsx.")
        return write_workbook(new, self.site.engine, columns, rows, sheet=self.sheet, old=old)

    def open(self, path: Path, name: str) -> Existing | None:
        from prepline.connectors.writers.xlsx.edit import open_sheet

        return open_sheet(path, name, self)


def write_workbook(
    path: Path,
    engine: DuckDB,
    columns: Sequence[Column],
    rows: Rows,
    *,
    sheet: str | None = None,
    old: Path | None = None,
) -> int:
    """Write a header and the rows to one sheet of a new workbook, or of a copy of `old`."""
    table = keep(rows, engine).table
    cells.require_room(table.rows + 1, len(columns))
    enforce(cells.checks(columns), table, engine)
    workbook = Workbook(old if old and old.stat().st_size else None, sheet)
    names = [column.name for column in columns]
    styles = [workbook.styles.showing(cells.number_format(column)) for column in columns]
    header = cells.header(names, workbook.styles.showing(None, is_bold=True))
    placed = dict(enumerate(zip(columns, styles, strict=True)))

    def body() -> Iterator[str]:
        yield header
        yield from cells.rows(engine, table, placed, 2, is_1904=workbook.is_1904)

    workbook.sheet.clear_for(names, table.rows + 1, _widths(engine, table, names))
    workbook.save(path, body())
    return table.rows


def _widths(engine: DuckDB, table: Table, names: list[str]) -> list[int]:
    """Wide enough that no date shows as ####."""
    lengths = (trees.call("max", trees.call("length", as_text(trees.column(n)))) for n in names)
    query = trees.select(lengths, given(*map(trees.column, names)).limit(_ROWS_MEASURED))
    (longest,) = engine.rows(over(query, **{GIVEN: table}))
    pairs = zip(names, longest, strict=True)
    return [min(max(len(name), length or 0, _NARROWEST) + 2, _WIDEST) for name, length in pairs]


WRITER = ExcelWriter
