"""Changes rows of a CSV or TSV file. Every other row, and every other cell, keeps its bytes."""

import io
import re
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO

from sqlglot import exp

from prepline import trees
from prepline.columns import NUMBERS, Column, family
from prepline.connectors.fitting import Check, as_text, quoted
from prepline.connectors.readers.layout import layout_of
from prepline.connectors.readers.records import Splitter
from prepline.connectors.readers.rewriting import is_kept
from prepline.connectors.rows import given
from prepline.connectors.writers.base import Existing, cannot_keep, creating, reading
from prepline.connectors.writers.delimited import (
    DelimitedWriter,
    encoding_as,
    move_text,
)
from prepline.connectors.writers.edits import Edits
from prepline.connectors.writers.manner import ROWS_SAMPLED, number_like, spelt_like
from prepline.engines.jobs import current_job
from prepline.errors import PreplineError
from prepline.expressions.conversions import Spelling, spelt

_SETTLED_BY = {"date": "date_format", "number": "decimal"}
_BYTES_IN_A_PIECE = 1 << 20
_RECORDS_IN_A_PIECE = 20_000


class ExistingDelimited(Existing):
    def __init__(self, path: Path, name: str, writer: DelimitedWriter) -> None:
        self._path, self._name, self._writer = path, name, writer
        self._layout = layout = layout_of(path, writer.site, writer.for_reading)
        self.source = layout.source
        self._places = {column.name: index for index, column in enumerate(layout.columns)}
        self._errors = "surrogatepass" if layout.encoding.startswith("utf") else "surrogateescape"
        splitter = Splitter(layout.delimiter)
        self._mark, self._space = splitter.delimiter, " " * splitter.is_spaced
        mark = re.escape(self._mark)
        enclosed = rf' ?"(?:[^"]++|"")*+" *(?={mark}|\Z)'
        self._cells = re.compile(rf"{mark}({enclosed}|(?:(?!{mark}).)*+)", re.DOTALL).findall
        self._needs_quotes = re.compile(rf'{mark}|["\r\n]').search

    def checks(self, columns: tuple[Column, ...]) -> Iterator[Check]:
        for column in columns:
            doubt = self._layout.columns[self._places[column.name]].doubt or ""
            setting = _SETTLED_BY.get(family(column.type))
            if setting and re.search(rf"\b{setting}(:|, such)", doubt):
                raise PreplineError(
                    f'cannot tell how "{self._name}" spells its values: {doubt}', setting=setting
                )
            if family(column.type) == "date" and (date_format := self._date_format(column)):
                yield self._survives(column, date_format)

    def _survives(self, column: Column, date_format: str) -> Check:
        value = trees.column(column.name)
        back = trees.call("try_strptime", self._spelt(column), trees.text(date_format))
        back = trees.try_cast(back, column.type)
        return Check(
            given(as_text(value)).where(exp.NullSafeNEQ(this=back, expression=value)),
            lambda row: (
                f'column "{column.name}" of "{self._name}" spells dates as {date_format}, which '
                f"would cut {quoted(row[0])}. Change the value first, or overwrite the file."
            ),
        )

    def edit(self, new: Path, edits: Edits) -> None:
        layout = self._layout
        line_ends = ("\n".encode(layout.encoding), "\r".encode(layout.encoding))
        with creating(new, layout.is_gzip) as out, encoding_as(layout.encoding):
            is_edited = edits.counts.updated or edits.counts.deleted
            tail = b""
            for piece in self._edited(edits) if is_edited else self._copied():
                current_job().check()
                out.write(piece)
                tail = (tail + piece[-4:])[-4:]
            if edits.counts.inserted:
                if not tail.endswith(line_ends):
                    out.write(layout.line_end.encode(layout.encoding))
                self._append(edits, new.with_suffix(".plain"), out)

    def _copied(self) -> Iterator[bytes]:
        with reading(self._path, self._name) as file:
            yield from iter(lambda: file.read(_BYTES_IN_A_PIECE), b"")

    def _edited(self, edits: Edits) -> Iterator[bytes]:
        yield self._layout.bom
        texts: list[str] = []
        rows = 0
        with closing(edits.changed(self._spelt)) as changed:
            due, cells = next(changed, (-1, None))
            for text, values in self._records():
                if values is not None:
                    if rows == due:
                        text = "" if cells is None else self._with_cells(text, cells)
                        due, cells = next(changed, (-1, None))
                    rows += 1
                texts.append(text)
                if len(texts) == _RECORDS_IN_A_PIECE:
                    yield "".join(texts).encode(self._layout.encoding, self._errors)
                    texts.clear()
        if rows != edits.rows_before:
            raise cannot_keep(self._name, "its quotes leave it unclear where each row ends")
        yield "".join(texts).encode(self._layout.encoding, self._errors)

    def _records(self) -> Iterator[tuple[str, list[str] | None]]:
        """Each record's own text, and its values if it is a row of the data."""
        layout = self._layout
        lines: list[str] = []  # those read, of which the splitter may not have used all yet
        splitter, used = Splitter(layout.delimiter), 0
        with reading(self._path, self._name) as file:
            file.read(len(layout.bom))

            def noted() -> Iterator[str]:
                for line in io.TextIOWrapper(file, layout.encoding, self._errors, newline=""):
                    lines.append(line)
                    yield line

            for number, values in enumerate(splitter.split(noted()), 1):
                count, used = splitter.lines_read - used, splitter.lines_read
                text = "".join(lines[:count])
                del lines[:count]
                is_row = is_kept(values, len(layout.columns))
                yield text, values if is_row and number > layout.header_row else None

    def _with_cells(self, text: str, cells: dict[str, str | None]) -> str:
        body = text.rstrip("\r\n")
        parts = self._cells(self._mark + body) if '"' in body else body.split(self._mark)
        for name, cell in cells.items():
            place = self._places[name]
            parts += [self._space] * (place + 1 - len(parts))
            is_quoted = self._layout.quotes_all or parts[place].startswith(('"', ' "'))
            if cell is not None and (is_quoted or not cell or self._needs_quotes(cell)):
                cell = '"' + cell.replace('"', '""') + '"'
            parts[place] = (self._space if place else "") + (cell or "")
        return (self._mark.join(parts) or '""') + text[len(body) :]

    def _append(self, edits: Edits, plain: Path, out: IO[bytes]) -> None:
        layout = self._layout
        written = {column.name: self._spelt(column) for column in edits.columns}
        cells = [
            trees.named(written.get(column.name) or trees.null("VARCHAR"), f"c{index}")
            for index, column in enumerate(layout.columns)
        ]
        self._writer.write_rows(
            plain,
            edits.inserted,
            cells,
            delimiter=trees.text(layout.delimiter),
            new_line=trees.text(layout.line_end),
            header=exp.false(),
            **({"force_quote": exp.Star()} if layout.quotes_all or self._space else {}),
        )
        move_text(plain, out, layout.encoding)

    def _date_format(self, column: Column) -> str | None:
        spelling = self._layout.spellings.get(column.name)
        return (spelling and spelling.date_format) or self._writer.settings.date_format

    def _spelt(self, column: Column) -> exp.Expr:
        place = self._places[column.name]
        samples = [row[place] for row in self._samples if place < len(row) and row[place].strip()]
        if column.kind in NUMBERS:
            if self._layout.columns[place].kind != "decimal":
                samples = []  # they have no fixed places
            thousands = self._layout.spellings.get(column.name, Spelling()).thousands
            return number_like(samples, column, self._decimal_mark(column), thousands)
        if family(column.type) == "date" and (date_format := self._date_format(column)):
            return spelt(trees.column(column.name), column.type, Spelling(date_format=date_format))
        return spelt_like(samples[-1] if samples else None, column)

    def _decimal_mark(self, column: Column) -> str:
        """A column that has no fractions so far takes the mark of the others."""
        spellings = self._layout.spellings
        marks = {
            other.name: spellings[other.name].decimal
            for other in self._layout.columns
            if other.name in spellings
            if other.kind in ("decimal", "float") or spellings[other.name].thousands
        }
        usual: str = self._writer.settings.decimal or [*marks.values(), "."][0]
        return marks.get(column.name, usual)

    @cached_property
    def _samples(self) -> list[list[str]]:
        return [values for _, values in islice(self._records(), ROWS_SAMPLED) if values]
