"""CSV and TSV files.

The engine reads a regular UTF-8 file where it is. Of any other it reads a regular copy, which is
made when first needed.
"""

import copy
import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO
from itertools import islice, zip_longest
from pathlib import Path
from typing import IO

from sqlglot import exp

from prepline import trees
from prepline.connectors.readers import header, parts, rewriting
from prepline.connectors.readers.files import File, literal
from prepline.connectors.readers.parts import Copy, Part, Scan, failure, field_name, option
from prepline.connectors.readers.records import (
    SPOKEN,
    OpenQuote,
    Splitter,
    choose_delimiter,
    may_end_in_quotes,
    reopens_quotes,
)
from prepline.connectors.readers.settings import ReadSettings
from prepline.connectors.readers.text import BLOCK, Text
from prepline.connectors.source import Site
from prepline.engines.duckdb import EngineError
from prepline.errors import Notice, PreplineError
from prepline.expressions.reading import case

LINE_SIZE = 2_000_000  # the engine's own limit, which a longer line raises
LARGEST_SEARCHED = 1 << 24  # in a larger file, a pass to look for odd quotes would be felt
_EMPTY_ROW = "a row may be empty"


class Delimited(Part):
    def __init__(
        self, file: File, settings: ReadSettings, site: Site, budget: int, *, is_tsv: bool
    ) -> None:
        self.file, self._settings, self._site = file, settings, site
        self._budget, self._is_tsv = budget, is_tsv
        self.origins, self.list_types = {}, {}
        self._describe(Text.of(file, settings.encoding, budget))

    def _describe(self, text: Text) -> None:
        self.text = text
        self._copies: dict[int | None, Copy | None] = {}
        self._copying = threading.Lock()
        head, rows, splitter = self._sample()
        shown = str(self.file)
        self.header_row, self._header_notices = 0, list[Notice]()
        if any(not header.is_empty(row) for row in rows):
            found = header.header_of(rows, self._settings.header_row, shown)
            self.header_row, self._header_notices = found
        self._header = rows[self.header_row - 1] if self.header_row else []
        below = rows[self.header_row :]
        # The engine takes the first line break for the file's line end, even one inside quotes.
        top = "".join(rows[0]) if rows else ""
        self._starts_simply = self.header_row <= 1 and bool(top) and not re.search("[\r\n]", top)
        named, lengths = header.extent(self._header), set(map(len, below))
        self._set_width(max([named, *(header.extent(row) for row in below if len(row) > named)]))
        kept = [row for row in below if rewriting.is_kept(row, self._width)]
        columns = list(islice(zip_longest(*kept, fillvalue=""), self._width))
        self.sample = parts.tally(columns + [()] * (self._width - len(columns)), [""])
        self.sampled_rows = len(kept)
        size = text.size
        scale = 1 if self.is_whole else max(size / len(head.encode(text.encoding)), 1)
        self.estimated_rows = round(len(kept) * scale)

        self._last = kept[-1] if kept and self.is_whole else []
        self._empty_rows = len(below) - len(kept)
        self._longest = (
            max(map(len, head.split("\n"))) if not splitter.has_line_breaks else len(head)
        )
        self._stray_quotes = splitter.stray_quotes
        # Told that `""` is a quote, the engine also reads `"a" "b"` as `a b`, and says nothing.
        # Otherwise it refuses both.
        self._doubles_quotes = size <= LARGEST_SEARCHED or any(
            '"' in value for values in [self._header, *self.sample] for value in values
        )
        self._reopens: dict[int | None, bool] = {}
        self._is_padded = any(0 < length < self._width for length in lengths)
        ends = [end for end in splitter.line_ends if end]
        self.line_end = next(iter(ends), "\n")
        self.quotes_all = self._quotes_all(head)
        # A column that is filled in every sampled row. While it is, no row is empty.
        full = (i for i, values in enumerate(self.sample) if self._is_full(values, len(kept)))
        has_empty = self._empty_rows > below.count([])
        self._witness = None if has_empty else next(full, None)
        # In a file of one column, the engine takes an empty line for a null.
        self._filters_rows = has_empty or self._witness is None or self._width == 1
        self._is_rewritten = bool(
            splitter.stray_quotes
            or splitter.is_spaced
            # The engine pads such rows only in a mode that loses those after an open quote.
            or (self._is_padded and splitter.has_line_breaks)
            or " " in self.delimiter
            or len(self.delimiter.encode()) > 1
            or len(ends) > 1
            or any(row and row[-1].isspace() for row in below if len(row) > self._width)
            or max(lengths, default=0) > self._width + 1
        )
        self.habit = self.delimiter[0]

    @staticmethod
    def _is_full(values: "dict[str, int]", rows: int) -> bool:
        return sum(values.values()) == rows and not any(map(str.isspace, values))

    def _quotes_all(self, head: str) -> bool:
        mark = re.escape(self.delimiter)
        lines = head[:20_000].splitlines()[self.header_row :][:1] or head.splitlines()[:1]
        return any(re.fullmatch(f'"(?:[^"]|"")*"(?:{mark}"(?:[^"]|"")*")*', line) for line in lines)

    def _sample(self) -> tuple[str, list[list[str]], Splitter]:
        """The first rows: all that the budget holds, and enough to find the header."""
        size, above = self._budget, self._settings.header_row or 0
        while True:
            try:
                head, self.is_whole = self.text.head(size)
            except UnicodeError:
                self.text = self.text.checked()
                continue
            size *= 4
            if not self.is_whole:
                head = head[: max(head.rfind("\n"), head.rfind("\r", 0, -1)) + 1]
            self.delimiter = self._delimiter(head)
            splitter, rows = Splitter(self.delimiter), list[list[str]]()
            try:
                rows.extend(splitter.split(StringIO(head, newline="")))
            except OpenQuote as error:
                if self.is_whole:
                    raise self._open_quote(error) from None
            if self.is_whole or sum(map(any, rows[above:])) >= header.ROWS_LOOKED_AT:
                return head, rows, splitter

    def _delimiter(self, head: str) -> str:
        given = self._settings.delimiter
        if given is None:
            return choose_delimiter(head, self._settings.header_row, "\t" if self._is_tsv else ",")
        if set(given) & set('"\r\n\0'):
            raise PreplineError(
                f"{given!r} cannot separate values. Use a character such as ; or the word tab.",
                setting="delimiter",
            )
        return SPOKEN.get(given.lower(), given)

    def _open_quote(self, error: OpenQuote) -> PreplineError:
        return PreplineError(
            f"a quote in line {error.line:,} of {self.file} is never closed. The file may be cut "
            "short: get it again, or mend that line."
        )

    def _set_width(self, width: int) -> None:
        parts.check_width(width, self.file)
        self._width = width
        self.names, self._name_notices = header.name_columns(self._header, width, str(self.file))

    @property
    def notices(self) -> list[Notice]:  # type: ignore[override]
        found = [*self.text.notices, *self._header_notices, *self._name_notices]
        if self._stray_quotes:
            message = (
                "values that start with a quote but do not end with one. They are kept as they are."
            )
            found.append(Notice(f"{self.file} has {message}"))
        return found + header.notices_about_rows(self._empty_rows, self._last, str(self.file))

    @property
    def detected(self) -> dict[str, object]:  # type: ignore[override]
        return {
            "format": "tsv" if self._is_tsv else "csv",
            "delimiter": "tab" if self.delimiter == "\t" else self.delimiter,
            "encoding": "windows-1252" if self.text.encoding == "cp1252" else self.text.encoding,
            "header_row": self.header_row,
        }

    def cell(self, index: int) -> exp.Expr:
        value = super().cell(index)
        return trees.call("nullif", value, trees.text("")) if self._width == 1 else value

    def scan(self, first: int | None) -> Scan:
        is_utf8 = self.text.encoding == "utf-8" and not self.text.is_gzip
        if is_utf8 and self._starts_simply and not self._is_rewritten:
            return self._scan_unless_misread(self.file.path, first, skip=self.header_row)
        with self._copying:
            is_enough = self.is_whole or None in self._copies
            rows = None if is_enough else first
            if rows not in self._copies:
                self._copies[rows] = self._copy(rows)
            made = self._copies[rows]
        if made is None:
            return parts.mismatch(self._width)
        if self._is_rewritten or rows is not None:
            return self._scan_of(literal(made.path), skip=1, is_rewritten=True)
        return self._scan_unless_misread(made.path, first, skip=1)

    def _scan_unless_misread(self, path: Path, first: int | None, *, skip: int) -> Scan:
        if self._doubles_quotes and not self.is_whole and first not in self._reopens:
            share = 1 if first is None else 2 * first / max(self.estimated_rows, 1)
            size = round(path.stat().st_size * share)
            self._reopens[first] = reopens_quotes(path, self.delimiter, size)
        if self._reopens.get(first):
            return parts.mismatch(self._width)
        return self._scan_of(literal(path), skip=skip)

    def can_share_a_scan(self) -> bool:
        # Given many files, the engine silently drops the rows after a quote that never closes.
        if self.is_whole or self._is_rewritten:
            return True
        made = self._copies.get(None)
        return not may_end_in_quotes(made.path if made else self.file.path, self.delimiter)

    def _scan_of(self, path: str, *, skip: int, is_rewritten: bool = False) -> Scan:
        options: dict[str, str | int] = {
            "auto_detect": False,
            "header": bool(skip),
            "delim": rewriting.DELIMITER if is_rewritten else self.delimiter,
            "quote": '"',
            "escape": '"' if is_rewritten or self._doubles_quotes else "",
            "compression": "none",
            "hive_partitioning": False,
            "strict_mode": True,
            "null_padding": self._is_padded and not is_rewritten,
            "allow_quoted_nulls": self._width > 1,
        }
        if 4 * self._longest > LINE_SIZE:
            options["max_line_size"] = 4 * self._longest
        elif self.is_whole:  # the engine's usual buffer takes longer to set up than the read
            options["buffer_size"] = options["max_line_size"] = max(4 * self._longest, 1 << 18)
        columns = parts.columns_option((field_name(i), "VARCHAR") for i in range(self._width))
        arguments = (columns, *(option(name, value) for name, value in options.items()))
        if not is_rewritten and self._filters_rows:
            return Scan("read_csv", (path,), arguments, keep=self._has_values())
        if is_rewritten or self.is_whole or self._witness is None:
            return Scan("read_csv", (path,), arguments)
        check = case((_is_filled(self._witness), exp.true()), otherwise=failure(_EMPTY_ROW))
        return Scan("read_csv", (path,), arguments, check=check)

    def _has_values(self) -> exp.Expr:
        first = trees.column(field_name(0))
        if self._width == 1:
            return case((_is_filled(0), exp.true()), otherwise=first.eq(""))
        row = trees.call("concat", *(trees.column(field_name(i)) for i in range(self._width)))
        rest = trees.call("trim", row, trees.text(header.BLANKS)).neq("")
        return case((first >= "!", exp.true()), otherwise=rest)

    def _copy(self, rows: int | None) -> Copy | None:
        """None if the text turns out to be in another encoding."""
        try:
            return (
                self._rewritten(rows)[0]
                if self._is_rewritten or rows is not None
                else self._recoded()
            )
        except UnicodeError:
            return None

    def _recoded(self) -> Copy:
        """The text below the header, as it is."""
        made = Copy(self._site)
        with self._writing(made) as (stream, target):
            target.write(self.delimiter.join(map(field_name, range(self._width))) + self.line_end)
            list(islice(Splitter(self.delimiter).split(stream), self.header_row))
            shutil.copyfileobj(stream, target, BLOCK)
        return made

    def _rewritten(self, rows: int | None) -> tuple[Copy, rewriting.Findings]:
        made = Copy(self._site)
        with self._writing(made) as (stream, target):
            return made, rewriting.rewrite(
                stream, target, self.delimiter, self._width, skip=self.header_row, first=rows
            )

    @contextmanager
    def _writing(self, made: Copy) -> Iterator[tuple[IO[str], IO[str]]]:
        try:
            with self.text.stream() as stream, made.writing(self.file) as target:
                yield stream, target
        except OpenQuote as error:
            raise self._open_quote(error) from None

    def mended(self, error: EngineError) -> Part:
        other = copy.copy(self)
        other._copies, other._copying = dict(self._copies), threading.Lock()
        if (text := self.text.checked()) != self.text:
            other._describe(text)
            other.revision = text.encoding
        elif self.revision == "rewritten":
            return self
        elif not self._doubles_quotes and "unterminated quote" in error.details:
            other._doubles_quotes, other.revision = True, "doubled quotes"
        elif self._is_rewritten or not other._tolerate(error):
            other._survey()
        return other

    def _tolerate(self, error: EngineError) -> bool:
        """Allow for empty and short rows, and say whether the engine can then read them all."""
        self._doubles_quotes = True
        if not self._filters_rows and _EMPTY_ROW in error.details:
            self._filters_rows = True
        elif not self._is_padded:
            self._filters_rows = self._is_padded = True
        else:
            return False
        scan = self.scan(None)
        if scan.function is None or scan.keep is None:
            return False
        is_empty = trees.negated(trees.is_true(scan.keep))
        query = trees.select([trees.call("count_if", is_empty)], scan.table())
        try:
            counted = self._site.engine.rows(trees.to_sql(query))[0][0]
        except EngineError:
            return False
        self._empty_rows = max(self._empty_rows, counted or 0)
        self.revision = f"tolerant {self._is_padded}"
        return True

    def _survey(self) -> None:
        """Go through every line, to make a regular copy that is as wide as the longest row."""
        made, found = self._rewritten(None)
        self._copies = {None: made} if found.width == self._width else {}
        self.sample = self.sample + parts.tally([()] * (found.width - self._width), [])
        self._set_width(found.width)
        self._empty_rows, self._stray_quotes = found.empty_rows, found.stray_quotes
        self._longest = max(self._longest, found.longest)
        self._is_rewritten, self.revision = True, "rewritten"


def _is_filled(index: int) -> exp.Expr:
    value = trees.column(field_name(index))
    slow = trees.call("trim", value.copy(), trees.text(header.BLANKS)).neq("")
    return case((value >= "!", exp.true()), otherwise=slow)
