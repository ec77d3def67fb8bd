"""JSON files: one array of objects, or one object on each line."""

from collections.abc import Sequence
from pathlib import Path

from sqlglot import exp

from prepline import trees
from prepline.columns import Column
from prepline.connectors.fitting import as_text
from prepline.connectors.rows import Projected
from prepline.connectors.target import Rows
from prepline.connectors.writers.base import Existing, Writer


class JsonWriter(Writer):
    def create(self, new: Path, columns: Sequence[Column], rows: Rows, old: Path | None) -> int:
        return self.copy(
            Projected(rows, [trees.named(json_value(column), column.name) for column in columns]),
            new,
            format=trees.text("json"),
            array=exp.Boolean(this=self.format == "json"),
            compression=trees.text("gzip" if self.is_gzip else "none"),
        )

    def open(self, path: Path, name: str) -> Existing | None:
        from prepline.connectors.writers.json_edit import open_json

        return open_json(path, name, self)


def json_value(column: Column) -> exp.Expr:
    """The column, in a type that the engine spells as valid JSON with every digit."""
    value = trees.column(column.name)
    if column.kind == "float":  # JSON has no NaN or Infinity, so they become text
        number = trees.call("json", as_text(value))
        word = trees.call("to_json", as_text(value))
        return exp.Case(default=word).when(trees.call("isfinite", value), number)
    return value


WRITER = JsonWriter
