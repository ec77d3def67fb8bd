"""Workbooks. Each sheet is read whole, and kept in the engine as text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path
from types import NoneType
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)
from sqlglot import exp

from prepline import trees
from prepline.columns import LARGEST_EXACT
from prepline.connectors.readers import header, parts
from prepline.connectors.readers.files import File
from prepline.connectors.readers.guess import Origin
from prepline.connectors.readers.parts import Part, Scan, field_name
from prepline.connectors.readers.settings import ReadSettings
from prepline.connectors.readers.text import opened
from prepline.connectors.source import Site
from prepline.errors import Notice, PreplineError, unknown
from prepline.expressions.reading import case, equal

CELLS_SAMPLED = 20_000
_ARROW_TYPES = {str: pa.string(), float: pa.float64(), date: pa.date32(), bool: pa.bool_()}


@contextmanager
def _workbook(file: File) -> Iterator[CalamineWorkbook]:
    try:
        with opened(file) as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            yield workbook
    except PasswordError:
        raise PreplineError(f"{file} has a password. Save a copy without one.") from None
    except CalamineError as error:
        raise PreplineError(
            f"{file} is not a workbook, or is damaged ({error}). Save it again, unpack it if it "
            "is a zip archive, or set format."
        ) from None


def _worksheets(workbook: CalamineWorkbook) -> dict[str, bool]:
    """Each sheet of cells, with whether it is visible."""
    sheets = (s for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet)
    return {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets}


def sheet_names(path: Path) -> list[str]:
    with _workbook(File.at(path, path.name)) as workbook:
        return list(_worksheets(workbook))


def _chosen(wanted: str, sheets: dict[str, bool], file: File) -> list[str]:
    """A name, a pattern for visible sheets, or a place from 1. No sheet's name has * or ?."""
    names, folded = list(sheets), wanted.strip().casefold()
    if wanted in sheets:
        return [wanted]
    is_pattern = "*" in wanted or "?" in wanted
    found = [
        name
        for name in names
        if fnmatchcase(name.strip().casefold(), folded) and (sheets[name] or not is_pattern)
    ]
    places = {str(place): name for place, name in enumerate(names, 1)}
    if not found and wanted not in places:
        raise PreplineError(f"{file} has {unknown('sheet', wanted, names)}", setting="sheet")
    return found or [places[wanted]]


def read_sheets(file: File, settings: ReadSettings, site: Site) -> list[Part]:
    with _workbook(file) as workbook:
        sheets = _worksheets(workbook)

        def read(name: str) -> Sheet:
            cells = workbook.get_sheet_by_name(name, load_merged_cells=False)
            return Sheet(file, cells, settings, site)

        if settings.sheet:
            wanted = [settings.sheet] if isinstance(settings.sheet, str) else settings.sheet
            names = dict.fromkeys(name for w in wanted for name in _chosen(w, sheets, file))
            return list(map(read, names))
        visible = [name for name in sheets if sheets[name]] or list(sheets)
        first = next((sheet for sheet in map(read, visible) if sheet.names), None)
    if first and len(visible) > 1:
        others = ", ".join(f'"{name}"' for name in visible[:12] if name != first.sheet)
        message = f'read the sheet "{first.sheet}" of {file}. To read {others}, set sheet.'
        first.notices.append(Notice(message, "sheet"))
    return [first] if first else []


class Sheet(Part):
    habit = "workbook"

    def __init__(
        self, file: File, sheet: CalamineSheet, settings: ReadSettings, site: Site
    ) -> None:
        self.file, self.sheet, self.names, self.notices = file, sheet.name, [], []
        self.origins, self.list_types = {}, {}
        self.detected = {"format": "excel", "sheet": settings.sheet or sheet.name}
        if sheet.start is None:
            return
        shown, mark = f'the sheet "{sheet.name}" of {file}', settings.decimal or "."
        # One flat list, from row 1: a list for each row keeps the garbage collector busy.
        rows = sheet.iter_rows(preserve_errors=True, empty_as_none=True)
        cells, width = list(chain.from_iterable(rows)), sheet.width
        top: list[list[str]] = []
        wanted = header.ROWS_LOOKED_AT
        for at in range(0, len(cells), width):
            top.append(_texts(cells[at : at + width], mark))
            wanted -= len(top) > (settings.header_row or 0) and not header.is_empty(top[-1])
            if not wanted:
                break
        if all(map(header.is_empty, top)):
            return
        number, self.notices = header.header_of(top, settings.header_row, shown)
        self.detected["header_row"] = number
        titles = top[number - 1] if number else []
        columns = [cells[number * width + index :: width] for index in range(width)]
        used = [
            index
            for index, column in enumerate(columns)
            if (titles and titles[index].strip()) or any(cell not in (None, "") for cell in column)
        ]
        start, end = used[0], used[-1] + 1
        self.names, renamed = header.name_columns(titles[start:end], end - start, shown)
        self._store(columns[start:end], mark, site)
        empty_rows, last = len(columns[0]) - self._table.rows, _texts(cells[-width:], mark)
        self.notices += renamed + header.notices_about_rows(empty_rows, last, shown)

    def _store(self, columns: Sequence[Sequence[Any]], mark: str, site: Site) -> None:
        arrays, texts = {}, []
        for index, column in enumerate(columns):
            name, types = field_name(index), set(map(type, column)) - {NoneType}
            if float in types and (len(types) == 1 or _has_fractions(column)):
                self.origins[index] = Origin.BINARY
            if len(types) == 1 and (arrow_type := _ARROW_TYPES.get(next(iter(types)))):
                arrays[name] = pa.array(column, arrow_type)
            else:
                arrays[name] = pa.array(_texts(column, mark), pa.string())
            if types == {float} and _are_whole(arrays[name]):
                arrays[name] = arrays[name].cast(pa.int64())
            texts.append(trees.named(_as_text(trees.column(name), arrays[name].type, mark), name))
        query = trees.select(texts, trees.table("cells"))
        sql = trees.to_sql(query.where(_has_values(arrays), copy=False))
        self._table = site.engine.store(sql, cells=pa.table(arrays))
        sampled = site.engine.rows(f"FROM {self._table.sql} LIMIT {CELLS_SAMPLED // len(columns)}")
        self.sample = parts.tally(list(zip(*sampled, strict=True)) or [()] * len(columns), [None])
        self.sampled_rows, self.estimated_rows = len(sampled), self._table.rows
        self.is_whole = self.sampled_rows == self.estimated_rows

    def scan(self, first: int | None) -> Scan:
        return Scan(None, (self._table.sql,))


def _has_fractions(column: Sequence[Any]) -> bool:
    return any(type(cell) is float and not cell.is_integer() for cell in column)


def _are_whole(numbers: pa.Array) -> bool:
    is_small = pc.less_equal(pc.abs(numbers), float(LARGEST_EXACT))
    return bool(pc.all(pc.and_(pc.equal(pc.trunc(numbers), numbers), is_small)).as_py())


def _as_text(cell: exp.Expr, type: pa.DataType, mark: str) -> exp.Expr:
    if type == pa.string():
        return trees.call("nullif", cell, trees.text(""))
    return _number_text(cell, mark) if type == pa.float64() else trees.cast(cell, "VARCHAR")


def _has_values(arrays: dict[str, pa.Array]) -> exp.Expr:
    if any(array.type != pa.string() and not array.null_count for array in arrays.values()):
        return exp.true()
    row = trees.call("concat", *map(trees.column, arrays))
    first = trees.cast(trees.column(next(iter(arrays))), "VARCHAR")
    rest = trees.call("trim", row, trees.text(header.BLANKS)).neq("")
    return case((first >= "!", exp.true()), otherwise=rest)


def _number_text(number: exp.Expr, mark: str) -> exp.Expr:
    is_whole = exp.and_(
        equal(number.copy(), trees.call("trunc", number.copy())),
        trees.call("abs", number.copy()) <= LARGEST_EXACT,
    )
    whole = trees.cast(trees.cast(number.copy(), "BIGINT"), "VARCHAR")
    text = trees.cast(number.copy(), "VARCHAR")
    marked = text if mark == "." else trees.call("replace", text, trees.text("."), trees.text(mark))
    return case((is_whole, whole), otherwise=marked)


def _texts(cells: Sequence[Any], mark: str) -> list[str]:
    return [cell if type(cell) is str else _text(cell, mark) for cell in cells]


def _text(cell: Any, mark: str) -> str:
    match cell:
        case None:
            return ""
        case datetime() | date() | time():
            return str(cell)
        case bool():
            return str(cell).lower()
        case float():
            is_whole = cell.is_integer() and abs(cell) <= LARGEST_EXACT
            return str(int(cell)) if is_whole else repr(cell).replace(".", mark)
        case timedelta():
            minutes, rest = divmod(abs(cell), timedelta(minutes=1))
            seconds = str(time(second=rest.seconds, microsecond=rest.microseconds))[6:]
            return f"{'-' * (cell < timedelta())}{minutes // 60:02}:{minutes % 60:02}:{seconds}"
        case CellError():
            return cell.value
    return str(cell)
