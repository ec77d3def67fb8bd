"""The rows that a statement starts from, as SQL for Spark.

Spark reads files itself. Its workers copy a table's rows into Parquet files, and this machine does
so for whatever is left.
"""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sqlglot import exp

from prepline import trees
from prepline.columns import Column
from prepline.connectors.databases.tables import Misfit
from prepline.connectors.rows import Projected, Selected, copy_to
from prepline.connectors.source import Share, Site, Source
from prepline.engines.duckdb import EngineError, Table
from prepline.engines.spark.dialect import spark_types, with_parts
from prepline.engines.spark.exchange import for_spark
from prepline.engines.spark.scans import address, reader, view
from prepline.engines.spark.types import Refused, name
from prepline.errors import Notice
from prepline.operators.source import SourceNode
from prepline.plan.execute import settle
from prepline.plan.step import Step
from prepline.runs.spark.sources import as_the_cluster_sees_it, in_the_cluster
from prepline.runs.spark.statements import columns_of
from prepline.runs.spark.workers import Workers

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


class Inputs:
    def __init__(self, site: Site, workers: Workers) -> None:
        self._site, self._workers = site, workers
        self._seen: dict[str, Source] = {}  # by fingerprint
        self._views: dict[object, list[tuple[set[Column], str]]] = {}
        # Fingerprints of sources that could not be read line by line, and then not at all.
        self.spanning: set[str] = set()
        self.irregular: set[str] = set()

    def table(self, spark: "SparkSession", table: Table) -> str:
        columns = self._site.engine.bind(f"FROM {table.sql}")
        return self._copied(table, columns) or self._view(
            spark, table, columns, self._copy_here([f"FROM {table.sql}"], columns)
        )

    def source(self, spark: "SparkSession", step: Step, wanted: frozenset[str]) -> str:
        source, key = step.source, step.fingerprint
        assert source
        if key not in self.irregular:
            with suppress(Refused):
                return self._scanned(spark, source, key, wanted)
        columns = [column for column in columns_of(step) if column.name in wanted]
        if known := self._copied(key, columns):
            return known
        if shares := source.shares(wanted):
            copy = partial(_copy_share, self._values(columns), self._workers.folder)
            found = self._workers.do(f'read "{step.node}"', [partial(copy, one) for one in shares])
            if all(paths is not None for paths in found):
                return self._view(spark, key, columns, [p for paths in found for p in paths or ()])
            settle([(step, source.unchecked & wanted)])
        shown = f'"{source.shown}"' if source.shown else "this source"
        message = f"Spark cannot read {shown} as DuckDB does, so it was read on this machine."
        if isinstance(step.operator, SourceNode):  # other rows are in the flow itself
            self._workers.remarks[Notice(message, node=step.node)] = None
        try:
            paths = self._copy_here([trees.to_sql(source.query(wanted))], columns)
        except EngineError:
            settle([(step, source.unchecked & wanted)])
            raise
        return self._view(spark, key, columns, paths)

    def _scanned(
        self, spark: "SparkSession", source: Source, key: str, wanted: Collection[str]
    ) -> str:
        if key not in self._seen:
            self._seen[key] = as_the_cluster_sees_it(source, self._site)
        read = in_the_cluster(self._seen[key], wanted, self._site, spans_lines=key in self.spanning)
        scans = {n: read.scans[n].sql(spark, used) for n, used in read.translation.reads.items()}
        return with_parts(scans, read.translation.sql)

    def _values(self, columns: Sequence[Column]) -> list[exp.Expr]:
        pairs = zip(
            columns, spark_types(columns, self._site.engine) if columns else (), strict=True
        )
        values = [trees.named(for_spark(trees.column(c.name), type), c.name) for c, type in pairs]
        return values or [exp.true()]

    def _copy_here(self, lots: Iterable[str], columns: Sequence[Column]) -> list[Path]:
        return _copy(lots, self._values(columns), self._workers.folder, self._site)

    def _copied(self, key: object, columns: Sequence[Column]) -> str | None:
        views = (view for held, view in self._views.get(key, ()) if held.issuperset(columns))
        names = ", ".join(name(column.name) for column in columns) or "0 AS none"
        return next((f"SELECT {names} FROM {view}" for view in views), None)

    def _view(
        self, spark: "SparkSession", key: object, columns: Sequence[Column], paths: Sequence[Path]
    ) -> str:
        types = spark_types(columns, self._site.engine) if columns else []
        fields = (f"{name(c.name)} {type.spark}" for c, type in zip(columns, types, strict=True))
        rows = reader(spark).schema(", ".join(fields) or "none INT").parquet(*map(address, paths))
        named = view(rows)
        self._views.setdefault(key, []).append((set(columns), named))
        return f"SELECT * FROM {named}"


def _copy(lots: Iterable[str], values: list[exp.Expr], folder: Path, site: Site) -> list[Path]:
    paths = []
    for sql in lots:
        paths.append(folder / f"{os.urandom(8).hex()}.parquet")
        rows = Projected(Selected(sql), [value.copy() for value in values])
        copy_to(rows, paths[-1], {"format": trees.text("parquet")}, site.engine)
    return paths


def _copy_share(
    values: list[exp.Expr], folder: Path, share: Share, site: Site
) -> list[Path] | None:
    """None if a value does not fit the type that its column seemed to have."""
    try:
        return _copy(share(site), values, folder, site)
    except Misfit:
        return None
