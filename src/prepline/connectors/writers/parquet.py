"""Parquet files. An existing one keeps its schema, its metadata and its compression."""

from collections.abc import Sequence
from pathlib import Path

from prepline import trees
from prepline.columns import Column
from prepline.connectors.target import Rows
from prepline.connectors.writers.base import Existing, Writer


class ParquetWriter(Writer):
    def create(self, new: Path, columns: Sequence[Column], rows: Rows, old: Path | None) -> int:
        return self.copy(rows, new, format=trees.text("parquet"))

    def open(self, path: Path, name: str) -> Existing:
        from prepline.connectors.writers.parquet_edit import ExistingParquet

        return ExistingParquet(path, name, self)


WRITER = ParquetWriter
