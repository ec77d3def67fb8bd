"""Splits lines into fields as the engine does, for samples and for lines that it refuses."""

import re
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import islice
from mmap import ACCESS_READ, mmap
from pathlib import Path

from prepline.connectors.readers.guess import is_moment, is_number
from prepline.connectors.readers.header import Row, extent, find_header, is_empty

# In the order that wins a tie: the later ones are more often part of a value.
DELIMITERS = ("\t", ";", "|", ",")
SPOKEN = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
ROWS_COMPARED = 100
_INSIDE = '(?:[^"]++|"")*+'
_CLOSES = re.compile(f'{_INSIDE}"')
_QUOTES_APART = re.compile(b'" +"')


class OpenQuote(Exception):
    """The text ends inside a quoted value, which starts in this line."""

    def __init__(self, line: int) -> None:
        self.line = line


class Splitter:
    """A delimiter such as `, ` is its first character, with or without the space."""

    def __init__(self, delimiter: str) -> None:
        self.is_spaced = len(delimiter) == 2 and delimiter[1] == " " != delimiter[0]
        self.delimiter = delimiter[0] if self.is_spaced else delimiter
        mark = re.escape(self.delimiter)
        pad = "" if " " in self.delimiter else " "
        self._before, after = (f"{pad}?", f"{pad}*") if pad else ("", "")
        plain = f"[^{mark}]*+" if len(self.delimiter) == 1 else f"(?:(?!{mark}).)*+"
        quoted = f'{self._before}"({_INSIDE})"{after}(?={mark}|\\Z)'
        self._fields = re.compile(f"{mark}(?:{quoted}|({plain}))", re.DOTALL).findall
        is_open = f'(?:{mark}(?:{quoted}|(?!{self._before}"{_INSIDE}\\Z){plain}))*+'
        self._ends_open = re.compile(f'{is_open}{mark}{self._before}"{_INSIDE}\\Z', re.DOTALL).match
        self._is_closed_well = re.compile(f'{_INSIDE}"{after}(?:{mark}|[\\r\\n]|\\Z)').match
        self.lines_read = 0
        self.waiting: list[str] = []  # lines that were read ahead, the next one last
        self.stray_quotes = 0  # values that start with a quote which does not enclose them
        self.has_line_breaks = False
        self.line_ends: dict[str, None] = {}  # each kind met between rows, the first first

    def split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """An empty line has no fields, and `""` has one."""
        source, waiting = iter(lines), self.waiting
        while line := (waiting.pop() if waiting else next(source, "")):
            self.lines_read += 1
            record = line.rstrip("\r\n")
            if '"' not in record:
                self.line_ends[line[len(record) :]] = None
                yield self._plain(record) if record else []
                continue
            fields, has_strays = self._quoted(record)
            while has_strays and self._ends_open(self.delimiter + record):
                more = self._until_closed(source)
                if more is None:
                    break
                self.lines_read += len(more)
                self.has_line_breaks = True
                line += "".join(more)
                record = line.rstrip("\r\n")
                fields, has_strays = self._quoted(record)
            self.stray_quotes += has_strays
            self.line_ends[line[len(record) :]] = None
            yield fields

    def _until_closed(self, source: Iterator[str]) -> list[str] | None:
        """The lines up to a quote that ends a value. If the next quote ends none, they go back."""
        more, waiting = [], self.waiting
        while line := (waiting.pop() if waiting else next(source, "")):
            more.append(line)
            if _CLOSES.match(line):
                if self._is_closed_well(line):
                    return more
                break
        else:
            if self.delimiter != "\t":  # programs that write tabs often quote nothing
                raise OpenQuote(self.lines_read)
        waiting += reversed(more)
        return None

    def _plain(self, text: str) -> list[str]:
        if self.is_spaced:
            text = text.replace(f"{self.delimiter} ", self.delimiter)
        return text.split(self.delimiter)

    def _quoted(self, record: str) -> tuple[list[str], bool]:
        pieces, mark = record.split('"', 3), self.delimiter
        if len(pieces) == 3 and len(mark) == 1:  # most often, just one value is quoted
            before, after = self._plain(pieces[0]), self._plain(pieces[2])
            if not before[-1] and not after[0]:
                return [*before[:-1], pieces[1], *after[1:]], False
        start = record.rfind(mark, 0, len(pieces[0])) if len(mark) == 1 else -1
        fields = self._plain(record[:start]) if start >= 0 else []
        has_strays = False
        for quoted, plain in self._fields(record[start:] if fields else self.delimiter + record):
            if plain:
                has_strays |= plain.startswith(('"', ' "'))
                fields.append(plain.removeprefix(" ") if self.is_spaced and fields else plain)
            else:
                fields.append(quoted.replace('""', '"'))
        return fields, has_strays


def may_end_in_quotes(path: Path, delimiter: str) -> bool:
    """Whether the last lone quote of a UTF-8 file stands where a value would start."""
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
        end = len(content)
        while (last := content.rfind(b'"', 0, end)) >= 0:
            end = last
            while end and content[end - 1] == ord('"'):
                end -= 1
            if (last - end) % 2 == 0:
                before = content[max(end - 2, 0) : end].removesuffix(b" ")
                return before[-1:] in (b"", b"\n", b"\r", delimiter.encode())
    return False


def reopens_quotes(path: Path, delimiter: str, size: int) -> bool:
    """Whether the first bytes of a UTF-8 file may have a value like `"a" "b"`."""
    splitter = Splitter(delimiter)
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
        at = content.find(b'"', 0, size)
        while at >= 0 and (found := _QUOTES_APART.search(content, at, size)):
            content.seek(content.rfind(b"\n", 0, found.start()) + 1)
            _first_rows(content.readline().decode(errors="replace"), splitter, None)
            if splitter.stray_quotes:
                return True
            at = content.tell()
    return False


def _first_rows(text: str, splitter: Splitter, count: int | None) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        rows.extend(islice(splitter.split(StringIO(text, newline="")), count))
    except OpenQuote:
        splitter.stray_quotes += 1
    return rows


def _merit(text: str, delimiter: str, header_row: int | None) -> tuple[float, float, int] | None:
    """How well rows agree with their header; then how many values have a type; then the width."""
    splitter = Splitter(delimiter)
    rows = _first_rows(text, splitter, ROWS_COMPARED + (header_row or 0))
    number = find_header(rows) if header_row is None else header_row
    table = [row for row in rows[max(number - 1, 0) :] if not is_empty(row)]
    if not table or len(table[0]) < 2:
        return None
    header = table[0]
    agreeing = sum(
        1 if len(row) >= extent(header) and extent(row) <= len(header) else (len(row) > 1) / 2
        for row in table
    )
    counted = len(table) if header_row is not None else sum(not is_empty(row) for row in rows)
    cells = [cell for row in table[bool(number) : 10] for cell in row[:50] if cell]
    typed = sum(is_number(cell) or is_moment(cell) for cell in cells) / max(len(cells), 1)
    # Quotes that enclose nothing, in the middle of values, belong to another delimiter.
    loose = sum(cell.count('"') for cell in header) / (2 * len(header))
    return (agreeing - splitter.stray_quotes / 2) / counted - min(loose, 0.5), typed, len(header)


def choose_delimiter(text: str, header_row: int | None, usual: str) -> str:
    """The one under which the rows best agree with their header. A header needs two fields."""
    if told := re.match(r'"?sep=(.)"?[\r\n]', text):
        return told[1]
    present = [mark for mark in dict.fromkeys(("\t", *DELIMITERS)) if mark in text]
    merits = {mark: merit for mark in present if (merit := _merit(text, mark, header_row))}
    if usual == "\t" and usual in merits:
        return usual
    if not merits:
        return _for_one_column(_first_rows(text, Splitter(usual), ROWS_COMPARED), text, usual)
    best = max(merits, key=merits.__getitem__)
    return f"{best} " if best != "\t" and _is_spaced(text, best) else best


def _for_one_column(rows: Sequence[Row], text: str, usual: str) -> str:
    """Spreadsheets that separate by semicolons leave `1,50` and `Smith, J` unquoted."""
    split = [row for row in rows if extent(row) > 1]
    are_values = all(is_number(usual.join(row)) or row[1].startswith(" ") for row in split)
    unused = (mark for mark in (";", "\t", "|") if mark not in text)
    return next(unused, usual) if split and are_values else usual


def _is_spaced(text: str, delimiter: str) -> bool:
    """Whether a space or a quote follows every delimiter, and nothing else is padded."""
    unquoted = re.sub('"[^"]*"', '"', text[:20_000])
    lines = [line for line in unquoted.splitlines() if delimiter in line]
    mark = re.escape(delimiter)
    unlike = re.compile(f'{mark}[^ "]|[^{mark}] {mark}|^ ')
    return bool(lines) and f"{delimiter} " in lines[0] and not any(map(unlike.search, lines))
