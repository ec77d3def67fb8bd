"""Rewrites CSV text that the engine would refuse or misread, with every row laid out alike."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO

from prepline.connectors.readers import header
from prepline.connectors.readers.parts import field_name
from prepline.connectors.readers.records import Splitter
from prepline.engines.jobs import current_job

DELIMITER = "\x1f"  # of the rewritten text; so rare that other values need no new quotes
_BLOCK = 1 << 17
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)?")


@dataclass
class Findings:
    width: int  # of the longest row
    empty_rows: int = 0
    longest: int = 0  # no row has more characters
    stray_quotes: int = 0


class _Lines(Iterator[str]):
    """A stream's lines: one at a time, or many."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream, self._block, self._at = stream, "", 0

    def take(self, end_of: Callable[[str, int], int]) -> str:
        """`end_of` is given some whole lines, and the place of the next one."""
        if self._at == len(self._block):
            current_job().check()
            self._block, self._at = self._stream.read(_BLOCK) + self._stream.readline(), 0
        start, self._at = self._at, end_of(self._block, self._at)
        return self._block[start : self._at]

    def __next__(self) -> str:
        if line := self.take(partial(_end_of, _LINE)):
            return line
        raise StopIteration


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def is_kept(row: list[str], width: int) -> bool:
    """In a file of one column, `""` is how a null is written."""
    return not header.is_empty(row) or (width == 1 and row == [""])


def rewrite(
    stream: IO[str], target: IO[str], delimiter: str, width: int, *, skip: int, first: int | None
) -> Findings:
    """Write a header and the rows after `skip`: all of them, or at least the `first`."""
    splitter, lines, found = Splitter(delimiter), _Lines(stream), Findings(width)
    rows, regular = islice(splitter.split(lines), skip, None), _regular_rows(splitter, width)
    writer = csv.writer(target, delimiter=DELIMITER, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(map(field_name, range(width)))
    written = 0
    while first is None or written < first:
        # Regular rows pass many at a time, which is several times quicker than splitting them.
        if splitter.lines_read and not splitter.waiting and (text := lines.take(regular)):
            target.write(_redelimited(text, splitter))
            splitter.lines_read += (count := text.count("\n"))
            written += count if first is None else "".join(text.split('"')[::2]).count("\n")
            found.longest = max(found.longest, len(text))
        elif (row := next(rows, None)) is None:
            break
        elif is_kept(row, width):
            written += 1
            found.longest = max(found.longest, len("".join(row)) + len(row))
            if len(row) != width:  # a longer row stays longer, so that the engine refuses it
                extent = max(header.extent(row), width)
                row, found.width = (
                    row[:extent] + [""] * (width - len(row)),
                    max(found.width, extent),
                )
            writer.writerow(row)
        else:
            found.empty_rows += 1
    found.stray_quotes = splitter.stray_quotes
    return found


def _regular_rows(splitter: Splitter, width: int) -> Callable[[str, int], int]:
    """Finds the end of rows that have a value, the right width, and quotes only around values."""
    if len(splitter.delimiter.encode()) > 1:
        return lambda _, at: at
    mark = re.escape(splitter.delimiter)
    empty = f'[{mark}"{header.BLANKS}]*+[\r\n]'
    value = f'(?:"[^"]*+(?:""[^"]*+)*+"|[^{mark}"\r\n{DELIMITER}]*+)'
    others = f"(?:{mark}{' ?+' * splitter.is_spaced}{value}){{{width - 1}}}+"
    rows, has_empty = re.compile(f"(?:(?!{empty}){value}{others}\r?\n)*+"), re.compile(f"\n{empty}")
    marks = splitter.delimiter.encode() * (width - 1) + b"\n"
    in_values = bytes(
        set(range(256)).difference(marks, f"{splitter.delimiter}\r{DELIMITER}".encode())
    )

    def is_plain(text: str) -> bool:
        """Without quotes, the marks alone tell, in a third of the pattern's time."""
        if '"' in text or not text.endswith("\n") or has_empty.search(f"\n{text}"):
            return False
        lines = text.replace("\r\n", "\n") if "\r" in text else text
        found = lines.encode().translate(None, in_values)
        return found == marks * (len(found) // len(marks))

    return lambda text, at: len(text) if not at and is_plain(text) else _end_of(rows, text, at)


def _redelimited(rows: str, splitter: Splitter) -> str:
    """Regular rows, with the delimiter and the line ends of rewritten text."""
    if '"' in rows:
        pieces = rows.split('"')
        pieces[::2] = _unquoted('"'.join(pieces[::2]), splitter).split('"')
        return '"'.join(pieces)
    return _unquoted(rows, splitter)


def _unquoted(text: str, splitter: Splitter) -> str:
    if splitter.is_spaced:
        text = text.replace(f"{splitter.delimiter} ", DELIMITER)
    text = text.replace(splitter.delimiter, DELIMITER)
    return text.replace("\r", "") if "\r" in text else text
