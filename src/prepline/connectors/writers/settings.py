"""The settings of an output that say where to write, and how."""

import codecs
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from prepline.connectors.readers.settings import Format, ReadSettings
from prepline.settings import Model, Template


def _separator(given: str) -> str:
    separator = "\t" if given.lower() in ("tab", "\\t") else given
    if len(separator) != 1 or separator in '"\r\n\0' or separator.isalnum():
        raise ValueError(f"{given!r} cannot separate values. Use one mark, such as ; or tab.")
    return separator


def _encoding(given: str) -> str:
    try:
        "a".encode(given)
    except (LookupError, ValueError):
        raise ValueError(f'no encoding "{given}". Use one such as utf-8 or windows-1252.') from None
    return codecs.lookup(given).name


class WriteSettings(Model):
    path: Template | None = Field(None, description="The file to write.")
    table: Template | None = Field(
        None, description="A table in a SQLite or DuckDB file, or in the connection's database."
    )
    connection: str | None = Field(None, description="A connection named in prepline.toml.")
    format: Format | None = Field(None, description="The kind of file. By default, its name tells.")
    sheet: Template | None = Field(
        None, description="A workbook's sheet; by default the first. The others are kept."
    )
    delimiter: Annotated[str, AfterValidator(_separator)] | None = Field(
        None, description="What separates the values of a row, such as ; or tab."
    )
    encoding: Annotated[str, AfterValidator(_encoding)] | None = Field(
        None, description="The text's encoding. A new file is utf-8 by default."
    )
    bom: bool = Field(
        False, description="Start a new CSV file with a byte-order mark, as Excel likes it."
    )
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark in a CSV file.")
    date_format: str | None = Field(
        None, min_length=1, description="How a CSV file spells dates, such as %d/%m/%Y."
    )

    def for_reading(self, format: Format, sheet: str | None = None) -> ReadSettings:
        """How to read a file that is to be changed in part."""
        shared = ("delimiter", "encoding", "decimal", "date_format")
        known = {name: getattr(self, name) for name in shared}
        return ReadSettings.model_construct(format=format, sheet=sheet, **known)
