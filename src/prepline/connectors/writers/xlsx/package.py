"""A workbook's zip file, with one sheet opened for writing."""

import html
import io
import posixpath
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from prepline.connectors.writers.xlsx import markup
from prepline.connectors.writers.xlsx.markup import PREFIX, adding, attribute, element
from prepline.connectors.writers.xlsx.sheet import EMPTY_SHEET, Sheet
from prepline.connectors.writers.xlsx.styles import Styles
from prepline.errors import PreplineError

LONGEST_SHEET_NAME = 31
MOST_BYTES_IN_A_PART = 2_000_000_000
_TYPES = "[Content_Types].xml"
_RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_SHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
_BEFORE_CALCULATION = rf"</({PREFIX})(?:sheets|functionGroups|externalReferences|definedNames)>"


class Workbook:
    def __init__(self, path: Path | None, sheet_name: str | None) -> None:
        """With no path, a new workbook. With no name, the sheet that a source would read."""
        if sheet_name is not None:
            _require_usable(sheet_name)
        self._file: Path | io.BytesIO = path or _blank(sheet_name)
        self._parts: dict[str, str | None] = {}  # those that change; None for those that go
        with self._archive() as archive:
            self._open(archive, sheet_name)

    @contextmanager
    def _archive(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self._file) as archive:
                yield archive
        except (zipfile.BadZipFile, zlib.error, KeyError, UnicodeDecodeError, NotImplementedError):
            raise _loses(
                "whatever it holds: it is damaged, has a password, or is not an .xlsx workbook"
            ) from None

    def _open(self, archive: zipfile.ZipFile, sheet_name: str | None) -> None:
        if any(name.startswith("_xmlsignatures/") for name in archive.namelist()):
            raise _loses("its digital signature")
        self._main = _related(archive, "", "officeDocument")[0]
        xml = _read(archive, self._main)
        settings = element("workbookPr").search(xml)
        self.is_1904 = bool(settings and attribute(settings[1], "date1904") in ("1", "true"))
        self._styles_part = next(iter(_related(archive, self._main, "styles")), None)
        self.styles = Styles(_read(archive, self._styles_part) if self._styles_part else _STYLES)
        for name in (self._main, _links_of(self._main), _TYPES):
            self._parts[name] = _read(archive, name)
        if not self._styles_part:
            self._styles_part = self._add_part("styles", "styles.xml", archive)[0]
        self._drop_calculation_chain(archive)
        if found := self._find_sheet(archive, sheet_name):
            self.sheet_name, self._sheet_part = found
            tables = _related(archive, self._sheet_part, "table")
            self.sheet = Sheet(
                _read(archive, self._sheet_part), {part: _read(archive, part) for part in tables}
            )
        else:
            self.sheet_name, self.sheet = sheet_name or "Sheet1", Sheet(EMPTY_SHEET, {})
            self._add_sheet(archive)

    def _find_sheet(self, archive: zipfile.ZipFile, wanted: str | None) -> tuple[str, str] | None:
        links, first = _links(archive, self._main), None
        for found in element("sheet").finditer(self._parts[self._main] or ""):
            name = attribute(found[1], "name") or ""
            kind, part = links[attribute(found[1], r"[\w.-]+:id") or ""]
            is_shown = attribute(found[1], "state") in (None, "visible")
            if wanted is None and kind == "worksheet" and is_shown:
                first = first or (name, part)
                if markup.VALUE.search(_read(archive, part)):
                    return name, part
            if wanted is not None and name.casefold() == wanted.casefold():
                if kind != "worksheet":
                    raise _loses(f'the chart on the sheet "{name}"')
                return name, part
        return first

    def _add_part(self, kind: str, file_name: str, archive: zipfile.ZipFile) -> tuple[str, str]:
        """The new part's name, and the workbook's link to it."""
        folder, links = posixpath.dirname(self._main), _links_of(self._main)
        while posixpath.join(folder, file_name) in archive.NameToInfo:
            file_name = file_name.replace(".xml", "1.xml")
        link = f"rId{kind}"
        while f'"{link}"' in (self._parts[links] or ""):
            link += "1"
        part = posixpath.join(folder, file_name)
        entry = f'<Relationship Id="{link}" Type="{_RELATIONSHIPS}/{kind}" Target="{file_name}"/>'
        self._add(links, "Relationships", entry)
        type = _SHEET_TYPE.replace("worksheet", kind)
        self._add(_TYPES, "Types", f'<Override PartName="/{part}" ContentType="{type}"/>')
        return part, link

    def _add_sheet(self, archive: zipfile.ZipFile) -> None:
        xml = self._parts[self._main] or ""
        if "purl.oclc.org/ooxml" in xml:
            raise _loses("its Strict Open XML format, to which no sheet can be added")
        ids = (int(attribute(found[1], "sheetId") or 0) for found in element("sheet").finditer(xml))
        number = max(ids, default=0) + 1
        self._sheet_part, link = self._add_part(
            "worksheet", f"worksheets/sheet{number}.xml", archive
        )
        self._add(
            self._main,
            "sheets",
            f'<sheet name="{html.escape(self.sheet_name)}" sheetId="{number}" '
            f'xmlns:r="{_RELATIONSHIPS}" r:id="{link}"/>',
        )

    def _add(self, part: str, parent: str, child: str) -> None:
        self._parts[part] = adding(self._parts[part] or "", parent, child)

    def _drop_calculation_chain(self, archive: zipfile.ZipFile) -> None:
        """It lists the cells that have formulas. Excel makes it again, but rejects a wrong one."""
        for part in _related(archive, self._main, "calcChain"):
            self._parts[part] = None
            for name, entry in ((_TYPES, "Override"), (_links_of(self._main), "Relationship")):
                self._parts[name] = element(entry).sub(
                    lambda found: "" if "calcChain" in found[1] else found[0],
                    self._parts[name] or "",
                )

    def save(self, path: Path, rows: Iterable[str]) -> None:
        """`rows` is the XML of all the sheet's rows."""
        assert self._styles_part
        with (
            self._archive() as old,
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
        ):
            parts = self._parts | self.sheet.tables | {self._styles_part: self.styles.xml}
            parts[self._main] = _recalculating(self._parts[self._main] or "")
            for name in dict.fromkeys([*old.namelist(), *parts]):
                if text := parts.get(name):
                    new.writestr(name, text)
                elif name not in parts and name != self._sheet_part:
                    is_huge = old.getinfo(name).file_size > MOST_BYTES_IN_A_PART
                    with old.open(name) as source, new.open(name, "w", force_zip64=is_huge) as copy:
                        shutil.copyfileobj(source, copy)
            try:
                with new.open(self._sheet_part, "w") as out:
                    for piece in self.sheet.around(rows):
                        out.write(markup.with_controls_escaped(piece).encode())
            except RuntimeError:  # zipfile's word for a part past 2 GB
                raise PreplineError(
                    "this is more than a sheet can hold. Write fewer rows, or write CSV or Parquet."
                ) from None


_STYLES = (
    '<styleSheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
    '<fonts count="1"><font/></fonts><fills count="1"><fill/></fills>'
    '<borders count="1"><border/></borders><cellXfs count="1"><xf/></cellXfs></styleSheet>'
)


def _blank(sheet_name: str | None) -> io.BytesIO:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        workbook.add_worksheet(sheet_name).freeze_panes(1, 0)
    return file


def _require_usable(name: str) -> None:
    if not 0 < len(name) <= LONGEST_SHEET_NAME or re.search(r"[\[\]:*?/\\\0-\x1f]|^'|'$", name):
        raise PreplineError(
            f'"{name}" cannot name a sheet. Use 1 to {LONGEST_SHEET_NAME} characters, without '
            "[ ] : * ? / \\ or an apostrophe at either end.",
            setting="sheet",
        )


def _loses(what: str) -> PreplineError:
    return PreplineError(f"writing to this workbook would lose {what}. Write another file.")


def _read(archive: zipfile.ZipFile, part: str) -> str:
    if archive.getinfo(part).file_size > MOST_BYTES_IN_A_PART:
        raise PreplineError("this workbook is too large to change. Write another file.")
    return archive.read(part).decode()


def _links_of(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def _links(archive: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """By its id, the kind and the name of each part that this one links to."""
    if _links_of(part) not in archive.NameToInfo:
        return {}
    links = {}
    for found in element("Relationship").finditer(_read(archive, _links_of(part))):
        link, kind, target = (attribute(found[1], name) or "" for name in ("Id", "Type", "Target"))
        name = posixpath.normpath(posixpath.join(posixpath.dirname(part), unquote(target)))
        links[link] = kind.rpartition("/")[2], name.lstrip("/")
    return links


def _related(archive: zipfile.ZipFile, part: str, kind: str) -> list[str]:
    found = [name for other, name in _links(archive, part).values() if other == kind]
    if not found and not part:
        raise KeyError(kind)
    return found


def _recalculating(xml: str) -> str:
    """Formulas on other sheets may read the changed cells."""
    if element("calcPr").search(xml):
        return markup.setting(xml, "calcPr", "fullCalcOnLoad", 1)
    *_, last = re.finditer(_BEFORE_CALCULATION, xml)
    return f'{xml[: last.end()]}<{last[1]}calcPr fullCalcOnLoad="1"/>{xml[last.end() :]}'
