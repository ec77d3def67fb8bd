"""Changes rows of a sheet. Other cells keep their values, formulas and formats."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook

from prepline.columns import Column
from prepline.connectors.fitting import Check
from prepline.connectors.read import open_checked
from prepline.connectors.readers.header import BLANKS
from prepline.connectors.rows import keep
from prepline.connectors.writers.base import Existing, Writer, cannot_keep
from prepline.connectors.writers.edits import Edits
from prepline.connectors.writers.xlsx import cells, markup
from prepline.connectors.writers.xlsx.markup import PREFIX, VALUE, attribute, element, letters
from prepline.connectors.writers.xlsx.package import Workbook
from prepline.engines.jobs import current_job
from prepline.errors import PreplineError

_ROW, _CELL = element("row"), element("c")
_FORMULA = re.compile(rf"<{PREFIX}f[\s/>]")
_PLACE = re.compile(rf"""(<{PREFIX}(?:row|c)\s(?:[^>]*?\s)?r=["'][A-Z]*)\d+""")
# What is tied to a row's number, and so would end up on another row when rows move up.
_TIED_TO_ROWS = {"hyperlink": "links", "legacyDrawing": "comments"}


def open_sheet(path: Path, name: str, writer: Writer) -> Existing | None:
    workbook = Workbook(path, writer.sheet)
    if not VALUE.search(workbook.sheet.rows):
        return None
    return _ExistingSheet(path, name, replace(writer, sheet=workbook.sheet_name), workbook)


class _ExistingSheet(Existing):
    def __init__(self, path: Path, name: str, writer: Writer, workbook: Workbook) -> None:
        self._path, self._name, self._workbook = path, name, workbook
        self.source = open_checked({name: path}, writer.for_reading, writer.site)

    def checks(self, columns: tuple[Column, ...]) -> list[Check]:
        return cells.checks(columns)

    def edit(self, new: Path, edits: Edits) -> None:
        self._columns = {column.name: column for column in edits.columns}
        header_row, self._places, data_rows = self._grid()
        if edits.rows_before not in (None, len(data_rows)):
            raise cannot_keep(self._name, "it is unclear which of its rows hold data")
        end = data_rows[-1] if data_rows else header_row
        counts = edits.counts
        cells.require_room(end + counts.inserted, 1)
        if counts.deleted:
            self._require_movable_rows(header_row)
        if counts.inserted or counts.deleted:
            self._workbook.sheet.end_at(end + counts.inserted - counts.deleted, end)
        # Written out first, because its styles have to be known before they are saved.
        rows = list(self._rows(edits, data_rows, end))
        self._workbook.save(new, rows)

    def _grid(self) -> tuple[int, dict[str, int], list[int]]:
        """The header's row, the place of each written column, and the rows that hold data."""
        with closing(CalamineWorkbook.from_path(self._path)) as workbook:
            sheet = workbook.get_sheet_by_name(self._workbook.sheet_name, load_merged_cells=False)
            grid: list[Any] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        header_row = int(getattr(self.source, "detected", {})["header_row"])
        filled = {
            number: next(place for place, cell in enumerate(row) if str(cell).strip(BLANKS))
            for number, row in enumerate(grid, 1)
            if number >= header_row and any(str(cell).strip(BLANKS) for cell in row)
        }
        names = enumerate((column.name for column in self.source.columns), min(filled.values()))
        places = {name: place for place, name in names if name in self._columns}
        return header_row, places, [number for number in filled if number > header_row]

    def _require_movable_rows(self, header_row: int) -> None:
        sheet = self._workbook.sheet
        merged = (attribute(f[1], "ref") or "" for f in element("mergeCell").finditer(sheet.after))
        tied = [what for name, what in _TIED_TO_ROWS.items() if element(name).search(sheet.after)]
        tied += ["formulas"] if _FORMULA.search(sheet.rows) else []
        if any(int(re.sub(r".*[A-Z]", "", area)) > header_row for area in merged):
            tied.append("merged cells")
        if tied:
            raise cannot_keep(self._name, f"deleting rows would misplace its {' and '.join(tied)}")

    def _rows(self, edits: Edits, data_rows: list[int], end: int) -> Iterator[str]:
        sheet, is_1904 = self._workbook.sheet, self._workbook.is_1904
        changed = {
            data_rows[index]: values
            for index, values in edits.changed(lambda column: cells.content(column, is_1904))
        }
        number = gone = 0
        last_row, below = "", []
        for row in _ROW.finditer(sheet.rows):
            number = int(attribute(row[1], "r") or number + 1)
            if number % 10_000 == 0:
                current_job().check()
            if number > end and edits.counts.inserted:
                below.append((number, row[0]))
            elif number not in changed:
                yield _moved(row[0], number - gone) if gone else row[0]
            elif (values := changed[number]) is None:
                gone += 1
            else:
                yield self._with_cells(row, number, values)
            if number == end and data_rows:
                last_row = row[2] or ""
        if edits.counts.inserted:
            yield from self._inserted(edits, end, last_row, below)

    def _inserted(
        self, edits: Edits, end: int, last_row: str, below: list[tuple[int, str]]
    ) -> Iterator[str]:
        """New rows take the formats of the last one, and the place of empty rows below it."""
        new_end = end + edits.counts.inserted
        if taken := [number for number, xml in below if number <= new_end and VALUE.search(xml)]:
            raise cannot_keep(self._name, f"new rows would replace formulas in row {taken[0]}")
        above = _cells(last_row)
        placed = {
            place: (self._columns[name], self._style(self._columns[name], above.get(place, "")))
            for name, place in self._places.items()
        }
        table = keep(edits.inserted, edits.engine).table
        workbook = self._workbook
        for piece in cells.rows(edits.engine, table, placed, end + 1, is_1904=workbook.is_1904):
            yield markup.prefixed(piece, workbook.sheet.prefix)
        yield from (xml for number, xml in below if number > new_end)

    def _with_cells(self, row: re.Match[str], number: int, values: dict[str, str | None]) -> str:
        if not values:
            return row[0]
        prefix, present = self._workbook.sheet.prefix, _cells(row[2] or "")
        for name, content in values.items():
            place = self._places[name]
            reference, old = f"{letters(place)}{number}", present.get(place, "")
            if _FORMULA.search(old):
                raise PreplineError(
                    f'the update would lose the formula in cell {reference} of "{self._name}". '
                    f'Use `columns` to leave out "{name}".'
                )
            style = self._style(self._columns[name], old)
            cell = f'<c r="{reference}" s="{style}"{content or "/>"}'
            present[place] = markup.prefixed(cell, prefix)
        tag = re.sub(r"""\sspans=["'][^"']*["']""", "", row[1])
        return f"{tag}>{''.join(present[place] for place in sorted(present))}</{prefix}row>"

    def _style(self, column: Column, cell: str) -> int:
        """The cell's own, unless it would show a number as a date or a date as a number."""
        styles = self._workbook.styles
        own = int(attribute(cell.partition(">")[0], "s") or 0)
        if styles.shows_dates(own) == cells.is_date(column):
            return own
        return styles.showing(cells.number_format(column))


def _cells(row: str) -> dict[int, str]:
    """The XML of each cell, by its place."""
    found, place = {}, -1
    for cell in _CELL.finditer(row):
        reference = attribute(cell[1], "r")
        place = markup.index_of(reference) if reference else place + 1
        found[place] = cell[0]
    return found


def _moved(row: str, number: int) -> str:
    return _PLACE.sub(rf"\g<1>{number}", row)
