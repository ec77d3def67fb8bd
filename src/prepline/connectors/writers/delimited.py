"""New CSV and TSV files."""

import codecs
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from sqlglot import exp

from prepline import trees
from prepline.columns import Column, digits
from prepline.connectors.fitting import as_text, quoted
from prepline.connectors.readers.text import UNMARKED
from prepline.connectors.rows import Projected
from prepline.connectors.target import Rows
from prepline.connectors.writers.base import Existing, Writer, creating, reading
from prepline.connectors.writers.settings import WriteSettings
from prepline.engines.jobs import current_job
from prepline.errors import PreplineError

_CHARACTERS_IN_A_PIECE = 1 << 20


class DelimitedWriter(Writer):
    def create(self, new: Path, columns: Sequence[Column], rows: Rows, old: Path | None) -> int:
        settings = self.settings
        encoding = settings.encoding or "utf-8"
        has_mark = settings.bom or encoding in UNMARKED
        if has_mark and not encoding.startswith("utf"):
            raise PreplineError(f"{encoding} has no byte-order mark. Remove one.", setting="bom")
        is_final = encoding == "utf-8" and not has_mark
        plain = new if is_final else new.with_suffix(".plain")
        count = self.write_rows(
            plain,
            rows,
            [trees.named(self._spelt(column), column.name) for column in columns],
            delimiter=trees.text(settings.delimiter or ("\t" if self.format == "tsv" else ",")),
            header=exp.true(),
            compression=trees.text("gzip" if is_final and self.is_gzip else "none"),
        )
        if not is_final:
            encoding = UNMARKED.get(encoding, encoding)
            with creating(new, self.is_gzip) as out:
                out.write("\ufeff".encode(encoding) if has_mark else b"")
                move_text(plain, out, encoding)
        return count

    def write_rows(self, path: Path, rows: Rows, cells: list[exp.Expr], **options: exp.Expr) -> int:
        if len(cells) == 1:  # an empty line is no row, so null is written as ""
            filled = trees.call("coalesce", as_text(cells[0].unalias()), trees.text(""))
            cells = [trees.named(filled, cells[0].alias_or_name)]
        return self.copy(Projected(rows, cells), path, format=trees.text("csv"), **options)

    def _spelt(self, column: Column) -> exp.Expr:
        settings = self.settings
        if not (settings.decimal or settings.date_format):
            return plain_value(column)

        from prepline.expressions.conversions import Spelling, spelt

        # A format with no clock is for dates only: it would cut a timestamp.
        fits = column.kind == "date" or (column.kind == "timestamp" and _has_clock(settings))
        dates = settings.date_format if fits else None
        spelling = Spelling(decimal=settings.decimal or ".", date_format=dates)
        return spelt(plain_value(column), column.type, spelling)

    def open(self, path: Path, name: str) -> Existing | None:
        from prepline.connectors.writers.delimited_edit import ExistingDelimited

        with reading(path, name) as file:
            is_blank = not file.read(_CHARACTERS_IN_A_PIECE).removeprefix(codecs.BOM_UTF8).strip()
            is_blank = is_blank and not file.read(1)
        return None if is_blank else ExistingDelimited(path, name, self)


def _has_clock(settings: WriteSettings) -> bool:
    return bool(re.search("%-?[HIXT]", settings.date_format or ""))


def plain_value(column: Column) -> exp.Expr:
    value, size = trees.column(column.name), digits(column.type)
    if size and size[0] == 0 and size[1] < 38:  # the engine would spell it ".50"
        return trees.cast(value, f"DECIMAL({size[1] + 1},{size[1]})")
    return value


@contextmanager
def encoding_as(encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError as error:
        around = error.object[max(error.start - 20, 0) : error.end + 20].strip()
        raise PreplineError(
            f"{encoding} cannot hold {quoted(error.object[error.start : error.end])}, in "
            f"{around!r}. Replace it, or overwrite the file as utf-8.",
            setting="encoding",
        ) from None


def move_text(plain: Path, out: IO[bytes], encoding: str) -> None:
    """Add a UTF-8 file's text to `out`, and remove the file."""
    encoder = codecs.getincrementalencoder(encoding)()
    with plain.open(encoding="utf-8", newline="") as text, encoding_as(encoding):
        while piece := text.read(_CHARACTERS_IN_A_PIECE):
            current_job().check()
            out.write(encoder.encode(piece))
        out.write(encoder.encode("", final=True))
    plain.unlink()


WRITER = DelimitedWriter
