"""Parquet files. An existing one keeps its schema, its metadata and its compression."""

import re
from collections.abc import Sequence
from pathlib import Path

from sqlglot import exp

from prepline import trees
from prepline.columns import WIDE_INTEGER, Column
from prepline.connectors.fitting import Check, as_text, checked, quoted
from prepline.connectors.rows import Projected, given
from prepline.connectors.target import Rows
from prepline.connectors.writers.base import Existing, Writer


class ParquetWriter(Writer):
    def create(self, new: Path, columns: Sequence[Column], rows: Rows, old: Path | None) -> int:
        checks = [_holds_interval(column) for column in columns if "INTERVAL" in column.type]
        rows = checked(rows, checks, self.site.engine)
        if any("HUGEINT" in column.type for column in columns):
            rows = Projected(rows, [trees.named(_exact(column), column.name) for column in columns])
        return self.copy(rows, new, format=trees.text("parquet"))

    def open(self, path: Path, name: str) -> Existing:
        from prepline.connectors.writers.parquet_edit import ExistingParquet

        return ExistingParquet(path, name, self)


def _holds_interval(column: Column) -> Check:
    text = as_text(trees.column(column.name))
    is_lost = trees.call("regexp_matches", text, trees.text(r"(^|[\s\[\'])-\d|:\d\d\.\d{4}"))
    return Check(
        given(text.copy()).where(is_lost),
        lambda row: (
            f"Parquet holds no interval that is negative or finer than a millisecond, but column "
            f'"{column.name}" has {quoted(row[0])}. Make it a number first, such as with epoch().'
        ),
    )


def _exact(column: Column) -> exp.Expr:
    """The engine would write a 128-bit integer in a list as a float."""
    value, type = trees.column(column.name), re.sub(r"\bU?HUGEINT\b", WIDE_INTEGER, column.type)
    return value if type == column.type else trees.cast(value, type)


WRITER = ParquetWriter
