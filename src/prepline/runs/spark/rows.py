"""A step's rows for a target. The cluster writes a new file itself, or one for each group."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from sqlglot import exp

from prepline import trees
from prepline.connectors.readers.files import literal
from prepline.connectors.rows import Distant, Group, Projected, Selected, copy_to
from prepline.connectors.source import Site
from prepline.connectors.target import Result, Rows
from prepline.engines.spark.files import GROUP, Files
from prepline.engines.spark.types import Refused
from prepline.errors import Notice
from prepline.plan.step import Step
from prepline.runs.spark.executor import SparkExecutor

Layers = Sequence[list[exp.Expr]]
Options = Mapping[str, exp.Expr]
_CSV_OPTIONS = {"format", "delimiter", "header", "compression"}


class _Writing:
    """The rows of all of an output's files, which Spark writes in one go."""

    def __init__(
        self,
        executor: SparkExecutor,
        step: Step,
        columns: list[exp.Expr],
        group: exp.Expr | None = None,
        sizes: Mapping[str | None, int] | None = None,  # of each group
    ) -> None:
        self.executor, self.step, self.columns = executor, step, columns
        self._group, self._sizes = group, sizes
        self._written: dict[str, list[tuple[Path, int]]] = {}

    @cached_property
    def fetched(self) -> list[str]:
        """For each file, DuckDB's SQL for its rows, which Spark has put in a working file."""
        files = self._files(self.executor.workers.new_path())
        return self.executor.fetch(files, self._query([]), self.step)

    def written(self, near: Path, layers: Layers, options: Options) -> list[tuple[Path, int]]:
        """Each file, with the number of its rows."""
        key = repr((layers, options))
        if key not in self._written:
            # Beside the target, where that can be had, a file is moved without being copied.
            is_beside = not near.is_relative_to(self.executor.engine.scratch)
            folder = (
                near.with_name(f"{near.name}-parts")
                if is_beside
                else self.executor.workers.new_path()
            )
            self._written[key] = self._by_spark(self._files(folder), layers, options) or (
                self._by_duckdb(folder, layers, options)
            )
        return self._written[key]

    def _files(self, folder: Path) -> Files:
        return Files(folder, [*self._sizes] if self._sizes else None)

    def _by_spark(self, files: Files, layers: Layers, options: Options) -> list[tuple[Path, int]]:
        """No file, if Spark would not write just what DuckDB does."""
        executor, format = self.executor, options["format"].name
        is_csv = format == "csv" and options.keys() == _CSV_OPTIONS and options["header"].this
        if not is_csv and (format != "parquet" or len(options) > 1):
            return []
        names = [value.alias_or_name for value in [self.columns, *layers][-1]]
        texts = [trees.named(trees.cast(trees.column(name), "VARCHAR"), name) for name in names]
        query = self._query([*layers, texts] if is_csv else layers)
        try:
            types = executor.translations.statement(query, [self.step]).query.types
        except Refused:
            return []
        if is_csv:
            delimiter, compression = options["delimiter"].name, options["compression"].name
            write = partial(files.write_csv, delimiter=delimiter, compression=compression)
            count = executor.compute(write, query, self.step)
        elif all(type.is_native for type in types):
            executor.compute(files.write_parquet, query, self.step)
            written = trees.call("parquet_file_metadata", trees.text(literal(files.paths()[0])))
            asked = trees.select([trees.column("num_rows")], written)
            count = int(executor.engine.rows(trees.to_sql(asked))[0][0])
        else:
            return []
        counts = self._sizes.values() if self._sizes else [count]
        return list(zip(files.paths(), counts, strict=True))

    def _by_duckdb(self, folder: Path, layers: Layers, options: Options) -> list[tuple[Path, int]]:
        """The workers have one too, for the formats and types that only it can spell."""
        chores = []
        for number, sql in enumerate(self.fetched):
            rows: Rows = Selected(sql)
            for layer in layers:
                rows = Projected(rows, layer)
            chores.append(partial(_write, rows, folder / str(number), options))
        return self.executor.workers.do(f'write the rows of "{self.step.node}"', chores)

    def _query(self, layers: Layers) -> exp.Select:
        relation = self.step.relation
        query = relation.sorted(relation.select(*(column.copy() for column in self.columns)))
        if self._group:
            layers = [
                [exp.Star(), trees.named(self._group, GROUP)],
                *([*layer, trees.column(GROUP)] for layer in layers),
            ]
        for layer in layers:
            query = trees.select([value.copy() for value in layer], query)
        return query


def _write(rows: Rows, path: Path, options: Options, site: Site) -> tuple[Path, int]:
    path.parent.mkdir(exist_ok=True)
    return path, copy_to(rows, path, options, site.engine)


@dataclass(frozen=True)
class SparkRows(Distant):
    _writing: _Writing
    _number: int = 0  # of its file

    @classmethod
    def of(cls, executor: SparkExecutor, step: Step, columns: list[exp.Expr]) -> "SparkRows":
        return cls(_Writing(executor, step, columns))

    def run(self, action: Callable[[str], Result]) -> Result:
        """The target's own writer takes the rows from a file that Spark has put them in."""
        message = "Spark computed these rows, and this machine wrote them to their target."
        self._writing.executor.remarks[Notice(message, node=self._writing.step.node)] = None
        return action(self._writing.fetched[self._number])

    def write_file(self, path: Path, layers: Layers, options: Options) -> int:
        written, count = self._writing.written(path, layers, options)[self._number]
        shutil.move(written, path)
        return count

    def groups(self, value: exp.Expr, most: int) -> list[Group] | None:
        executor, step, columns = self._writing.executor, self._writing.step, self._writing.columns
        rows = step.relation.select(*(column.copy() for column in columns))
        tally = trees.select([value.copy(), trees.count_rows()], rows).group_by(value.copy())
        tally = tally.order_by(trees.ordered(value.copy())).limit(most)
        with suppress(Refused):
            executor.translations.statement(tally, [step])
            executor.keep(step)  # so that the rows that are written are those that were counted
            sizes: dict[str | None, int] = dict(executor.rows(tally, step))
            writing = _Writing(executor, step, columns, value, sizes)
            return [Group(*own, SparkRows(writing, n)) for n, own in enumerate(sizes.items())]
        return None
