"""One sheet: its rows, and what stands before and after them, such as widths, charts and tables."""

import re
from collections.abc import Iterable, Iterator, Sequence

from prepline.connectors.writers.xlsx import markup
from prepline.connectors.writers.xlsx.markup import PREFIX, attribute, element, letters
from prepline.errors import PreplineError

EMPTY_SHEET = (
    '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
    '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
    "<sheetData/></worksheet>"
)


class Sheet:
    def __init__(self, xml: str, tables: dict[str, str]) -> None:
        start = re.search(rf"<({PREFIX})sheetData\s*(/?)>", xml)
        if not start:
            raise KeyError("sheetData")
        self.prefix = start[1]
        end = start.end() if start[2] else xml.rindex(f"</{self.prefix}sheetData")
        self.before, self.rows = xml[: start.start()], xml[start.end() : end]
        self.after = xml[end if start[2] else xml.index(">", end) + 1 :]
        self.tables = tables  # the XML of each Excel table, by its part's name
        self._is_own_markup = False

    def clear_for(self, names: Sequence[str], last_row: int, widths: Sequence[int]) -> None:
        """Make way for a header in row 1 and new rows. What belonged to the old cells goes."""
        self._is_own_markup = True
        for table in self.tables.values():
            columns = [attribute(f[1], "name") for f in element("tableColumn").finditer(table)]
            if columns != list(names) or not _area(table).startswith("A1:"):
                raise _table_in_the_way(table, "its columns are not the written ones")
        for name in ("mergeCells", "hyperlinks", "sortState"):
            self.after = element(name).sub("", self.after)
        area = f"A1:{letters(len(names) - 1)}{last_row}"
        self.after = element("autoFilter").sub(
            markup.prefixed(f'<autoFilter ref="{area}"/>', self.prefix), self.after
        )
        self.end_at(last_row, from_row=None)
        self.before = markup.setting(self.before, "dimension", "ref", area)
        if not element("cols").search(self.before):
            columns_xml = "".join(
                f'<col min="{number}" max="{number}" width="{width}" customWidth="1"/>'
                for number, width in enumerate(widths, 1)
            )
            self.before += markup.prefixed(f"<cols>{columns_xml}</cols>", self.prefix)

    def end_at(self, last_row: int, from_row: int | None) -> None:
        """The data ended at `from_row`. Tables and filters that ended there end with it again."""

        def resized(xml: str, name: str) -> str:
            found = element(name).search(xml)
            area = re.fullmatch(r"([A-Z]+(\d+):[A-Z]+)(\d+)", (found and _area(found[1])) or "")
            if not area or (from_row and int(area[3]) < from_row):
                return xml
            # A table needs a row below its header, even an empty one.
            return markup.setting(xml, name, "ref", f"{area[1]}{max(last_row, int(area[2]) + 1)}")

        for part, table in self.tables.items():
            if attribute(table, "totalsRowCount") not in (None, "0"):
                raise _table_in_the_way(table, "it has a row of totals")
            self.tables[part] = resized(resized(table, "table"), "autoFilter")
        self.after = resized(self.after, "autoFilter")
        if from_row:
            self.before = element("dimension").sub("", self.before)

    def around(self, rows: Iterable[str]) -> Iterator[str]:
        yield f"{self.before}<{self.prefix}sheetData>"
        for piece in rows:
            yield markup.prefixed(piece, self.prefix) if self._is_own_markup else piece
        yield f"</{self.prefix}sheetData>{self.after}"


def _area(xml: str) -> str:
    return attribute(xml, "ref") or ""


def _table_in_the_way(table: str, cause: str) -> PreplineError:
    return PreplineError(
        f'writing this sheet would lose its table "{attribute(table, "displayName")}", because '
        f"{cause}. Write another sheet, or convert the table to a range.",
        setting="sheet",
    )
