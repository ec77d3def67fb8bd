"""A workbook's cell formats. New ones are added at the end, so no existing cell's changes."""

import html
import re

from prepline.connectors.writers.xlsx.markup import PREFIX, adding, attribute, element, prefixed

_FIRST_CUSTOM_FORMAT = 164
_BUILT_IN_DATES = {*range(14, 23), *range(27, 37), *range(45, 48), *range(50, 59)}
_LITERALS = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]|General', re.IGNORECASE)


class Styles:
    def __init__(self, xml: str) -> None:
        self.xml = xml
        self._codes = {
            int(attribute(found[1], "numFmtId") or 0): attribute(found[1], "formatCode") or ""
            for found in self._children("numFmts", "numFmt")
        }
        self._formats = [
            int(attribute(found[1], "numFmtId") or 0) for found in self._children("cellXfs", "xf")
        ]
        self._made: dict[tuple[str | None, bool], int] = {(None, False): 0}

    def shows_dates(self, style: int) -> bool:
        number = self._formats[style] if style < len(self._formats) else 0
        if number in self._codes:
            return bool(re.search("[dmyhs]", _LITERALS.sub("", self._codes[number]), re.IGNORECASE))
        return number in _BUILT_IN_DATES

    def showing(self, code: str | None, *, is_bold: bool = False) -> int:
        """The style with this number format."""
        if (code, is_bold) not in self._made:
            number = self._format(code) if code else 0
            font = self._bold_font() if is_bold else 0
            self._made[code, is_bold] = self._entry(
                "cellXfs",
                "xf",
                f'<xf numFmtId="{number}" fontId="{font}" fillId="0" borderId="0" '
                'applyNumberFormat="1" applyFont="1"/>',
            )
            self._formats += [number] * (self._made[code, is_bold] + 1 - len(self._formats))
        return self._made[code, is_bold]

    def _format(self, code: str) -> int:
        for number, known in self._codes.items():
            if known == code:
                return number
        number = max([_FIRST_CUSTOM_FORMAT - 1, *self._codes]) + 1
        self._codes[number] = code
        if not element("numFmts").search(self.xml):
            self.xml = re.sub(
                rf"<({PREFIX})styleSheet\b[^>]*>", r'\g<0><\1numFmts count="0"/>', self.xml, count=1
            )
        entry = f'<numFmt numFmtId="{number}" formatCode="{html.escape(code)}"/>'
        self.xml = adding(self.xml, "numFmts", entry)
        return number

    def _bold_font(self) -> int:
        font = '<font><b/><sz val="11"/><name val="Calibri"/></font>'
        return self._entry("fonts", "font", font)

    def _entry(self, parent: str, child: str, xml: str) -> int:
        """Its place in the list. It is added only once, however often the workbook is written."""
        present = [found[0] for found in self._children(parent, child)]
        for index, other in enumerate(present):
            if other == prefixed(xml, other[1 : other.index(child)]):
                return index
        self.xml = adding(self.xml, parent, xml)
        return len(present)

    def _children(self, parent: str, child: str) -> list[re.Match[str]]:
        found = element(parent).search(self.xml)
        return list(element(child).finditer(found[2] or "")) if found else []
