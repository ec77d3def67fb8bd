"""A step's rows for a target. The cluster writes a new CSV or Parquet file itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sqlglot import exp

from prepline import trees
from prepline.connectors.rows import Distant
from prepline.connectors.target import Result
from prepline.engines.spark import files
from prepline.engines.spark.types import Refused
from prepline.errors import Notice
from prepline.plan.step import Step
from prepline.runs.spark.executor import SparkExecutor

_CSV_OPTIONS = {"format", "delimiter", "header", "compression"}


@dataclass(frozen=True)
class SparkRows(Distant):
    executor: SparkExecutor
    step: Step
    columns: list[exp.Expr]

    def run(self, action: Callable[[str], Result]) -> Result:
        """The target's own writer takes the rows from a file that Spark has put them in."""
        message = "Spark computed these rows, and this machine wrote them to their target."
        self.executor.remarks[Notice(message, node=self.step.node)] = None
        return self.executor.run(action, self._query([]), self.step)

    def write_file(
        self, path: Path, layers: Sequence[list[exp.Expr]], options: Mapping[str, exp.Expr]
    ) -> int | None:
        executor, format = self.executor, options["format"].name
        # Beside the target, where that can be had, the file is moved without being copied.
        is_beside = not path.is_relative_to(executor.engine.scratch)
        folder = path.with_name(f"{path.name}-parts") if is_beside else executor.new_path()
        is_csv = format == "csv" and options.keys() == _CSV_OPTIONS and options["header"].this
        if not is_csv and (format != "parquet" or len(options) > 1):
            return None
        names = [value.alias_or_name for value in [self.columns, *layers][-1]]
        texts = [trees.named(trees.cast(trees.column(name), "VARCHAR"), name) for name in names]
        query = self._query([*layers, texts] if is_csv else layers)
        try:
            types = executor.translations.statement(query, [self.step]).query.types
        except Refused:
            return None
        if is_csv:
            write = partial(
                files.write_csv,
                path=path,
                folder=folder,
                delimiter=options["delimiter"].name,
                compression=options["compression"].name,
            )
            return executor.compute(write, query, self.step)
        if not all(type.is_native for type in types):
            return None
        executor.compute(partial(files.write_parquet, path=path, folder=folder), query, self.step)
        written = trees.call("parquet_file_metadata", trees.text(str(path)))
        count = trees.select([trees.column("num_rows")], written)
        return int(executor.engine.rows(trees.to_sql(count))[0][0])

    def _query(self, layers: Sequence[list[exp.Expr]]) -> exp.Select:
        relation = self.step.relation
        query = relation.sorted(relation.select(*(column.copy() for column in self.columns)))
        for layer in layers:
            query = trees.select([value.copy() for value in layer], query)
        return query
