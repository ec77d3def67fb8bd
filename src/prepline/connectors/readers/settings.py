"""The settings of a source that say what to read, and how."""

from typing import Annotated, Literal

from pydantic import Field

from prepline.columns import Kind
from prepline.settings import Model, NewColumnName, OwnColumnName, Template

Format = Literal["csv", "tsv", "excel", "parquet", "json", "jsonl", "sqlite", "duckdb", "delta"]


class ReadSettings(Model):
    path: Template | None = Field(None, description="A file, a folder, or a pattern like m/*.csv.")
    table: Template | None = Field(
        None, description="A table in a SQLite or DuckDB file, or in the connection's database."
    )
    connection: str | None = Field(None, description="A connection named in prepline.toml.")
    format: Format | None = Field(
        None, description="The kind of file. By default, its name or its first bytes tell."
    )
    delimiter: str | None = Field(
        None, min_length=1, description="What separates the values of a row, such as ; or tab."
    )
    encoding: str | None = Field(
        None, min_length=1, description="The text's encoding, such as utf-8 or windows-1252."
    )
    header_row: Annotated[int, Field(ge=0, le=1_000_000)] | None = Field(
        None, description="The row that holds the column names, from 1. With 0 there is none."
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark. The other of the two marks thousands."
    )
    date_format: str | None = Field(
        None, min_length=1, description="How dates are spelt, in strftime codes, such as %d/%m/%Y."
    )
    sheet: str | list[str] | None = Field(
        None,
        description="A workbook's sheet; by default the first. A list, or a pattern such as *, "
        "stacks several.",
    )
    records: str | None = Field(
        None,
        min_length=1,
        description="The key of the JSON list that holds the rows, like a.items.",
    )
    null_values: list[str] = Field(
        default_factory=list,
        description="Cells of a text file or workbook that mean no value, such as NA or -.",
    )
    types: dict[OwnColumnName, Kind] = Field(
        default_factory=dict,
        description="The types of some columns. A value that does not fit is an error.",
    )
    file_column: NewColumnName | None = Field(
        None, description="Adds a column of this name, with the name of each row's file."
    )
    sheet_column: NewColumnName | None = Field(
        None, description="Adds a column of this name, with the name of each row's sheet."
    )
