"""How a CSV file is written, so that a change to it can be made in its own style."""

from dataclasses import dataclass

from prepline.columns import Column
from prepline.connectors.source import Source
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
