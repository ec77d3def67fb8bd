import copy
import csv
import io
import uuid
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from prepline.columns import Kind
from prepline.connectors.read import ReadSettings, open_files
from prepline.connectors.source import Source
from prepline.errors import Notice, plural
from prepline.operators.base import Context, Operator
from prepline.operators.snippets import listed, require_new
from prepline.settings import NewColumnName, OwnColumnName


class EnterData(Operator):
    """A small table that is typed or pasted into the flow.

    Its values are read as those of a CSV file are, so an empty cell is null and `007` is text.
    """

    category = "Data"
    icon = "table-plus"
    example = "columns: [region, target]\nrows: [[North, 1200], [South, 950.50]]"

    columns: list[NewColumnName] = Field([], description="The names of the columns.")
    rows: list[list[str | None]] = Field([], description="Each row's values, in column order.")
    text: str | None = Field(
        None,
        description="Instead: a table pasted from a spreadsheet or CSV file, with its header.",
        json_schema_extra={"x-multiline": True},
    )
    types: dict[OwnColumnName, Kind] = Field(
        {}, description="The types of some columns. The others are guessed."
    )
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    date_format: str | None = Field(
        None, min_length=1, description="How dates are spelt, such as %d/%m/%Y."
    )
    stands_in_for: str | None = Field(
        None,
        description="The data that this table replaces for now. Runs that need it are refused.",
    )

    @model_validator(mode="after")
    def _is_one_table(self) -> Self:
        if bool(self.columns) == bool(self.text and self.text.strip()) or (self.text and self.rows):
            raise ValueError("give either `columns` with `rows`, or pasted `text`.")
        for number, row in enumerate(self.rows, 1):
            if len(row) > len(self.columns):
                raise ValueError(
                    f"row {number} has {len(row)} values, for {plural(len(self.columns), 'column')}"
                    ". Name another column, or put quotes around a value that holds a comma."
                )
        return self

    def summary(self) -> str:
        if self.stands_in_for:
            return f"Stands in for {self.stands_in_for}"
        if self.text:
            return f"Pasted: {' '.join(self.text.strip().splitlines()[0].split())}"
        return f"{plural(len(self.rows), 'row')} of {listed(self.columns)}"

    def build(self, node: Context, port: str) -> Source:
        require_new(self.columns, (), "columns")
        source = self._source(node)
        if self.stands_in_for:
            source = copy.copy(source)
            source.stand_in = (
                f"This table is only a stand-in for {self.stands_in_for}. "
                "Put a source with the real data in its place."
            )
            notice = Notice(f"these rows are not real, and a run is refused. {source.stand_in}")
            source.notices = (*source.notices, notice)
        return source

    def why_empty(self, node: Context, port: str) -> str:
        return "the table has no rows"

    def _source(self, node: Context) -> Source:
        text = self.text.strip("\r\n") + "\n" if self.text else self._as_csv()

        def save() -> Path:
            path = node.site.engine.scratch / f"entered_{uuid.uuid4().hex}.csv"
            path.write_bytes(text.encode())
            return path

        settings = ReadSettings(
            format="csv",
            encoding="utf-8",
            header_row=1,
            delimiter=None if self.text else ",",
            **self.model_dump(include={"types", "decimal", "date_format"}),
        )
        file = node.site.remember(("entered", text), save)
        return open_files({"the table": file}, settings, node.site)

    def _as_csv(self) -> str:
        lines = io.StringIO()
        padded = ([*row, *[None] * (len(self.columns) - len(row))] for row in self.rows)
        csv.writer(lines).writerows([self.columns, *padded])
        return lines.getvalue()


OPERATOR = EnterData
