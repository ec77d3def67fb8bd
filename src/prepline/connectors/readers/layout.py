"""How a CSV file is written, so that a change to it can be made in its own style."""

from dataclasses import dataclass
from pathlib import Path

from prepline.columns import Column
from prepline.connectors.read import open_checked
from prepline.connectors.readers.delimited import Delimited
from prepline.connectors.readers.settings import ReadSettings
from prepline.connectors.readers.text_source import TextSource
from prepline.connectors.source import Site, Source
from prepline.errors import PreplineError
from prepline.expressions.spellings import Spelling


@dataclass(frozen=True)
class Layout:
    encoding: str  # a Python codec that writes no byte-order mark
    bom: bytes
    is_gzip: bool
    delimiter: str
    line_end: str
    header_row: int  # counted in records from 1, empty lines too; 0 for none
    quotes_all: bool
    columns: tuple[Column, ...]  # in the order of the fields
    spellings: dict[str, Spelling]
    source: Source


def layout_of(path: Path, site: Site, settings: ReadSettings | None = None) -> Layout:
    """Of a CSV or TSV file, with every row checked."""
    given = settings or ReadSettings.model_validate({})
    source = open_checked({path.name: path}, given, site)
    if not isinstance(source, TextSource) or not isinstance(part := source.parts[0], Delimited):
        raise PreplineError(f'"{path.name}" is not a CSV file.')
    spellings = {name: found.spelling for (_, name), found in source.verdicts.readings.items()}
    text = part.text
    return Layout(
        text.encoding,
        text.bom,
        text.is_gzip,
        part.delimiter,
        part.line_end,
        part.header_row,
        part.quotes_all,
        source.verdicts.columns,
        spellings,
        source,
    )
