"""Runs a plan's queries on Spark. Their results come back in Parquet files, for DuckDB to read."""

import itertools
import shutil
from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from sqlglot import exp

from prepline import trees
from prepline.columns import Column
from prepline.engines.duckdb import EngineError, Table
from prepline.engines.scratch import Scratch
from prepline.engines.spark import files
from prepline.engines.spark.cluster import Cluster
from prepline.engines.spark.dialect import Translation, spark_types
from prepline.engines.spark.exchange import for_spark, from_spark
from prepline.engines.spark.scans import NOT_A_ROW, address, reader, view
from prepline.engines.spark.session import Session, SparkError
from prepline.engines.spark.types import Refused, Type, name
from prepline.errors import Notice, PreplineError, about
from prepline.operators.source import SourceNode
from prepline.plan.execute import Executor, settle
from prepline.plan.step import Step, upstream
from prepline.plan.workspace import Workspace
from prepline.runs.spark.sources import in_the_cluster
from prepline.runs.spark.statements import Statement, Translations, columns_of

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

Result = TypeVar("Result")
# Spark plans a step again wherever it is read, so a larger tree of steps is computed in parts.
MOST_STEPS_PLANNED = 80


class SparkExecutor(Executor):
    """It outlives a plan, which is made again when a guessed type widens."""

    def __init__(self, workspace: Workspace, cluster: Cluster) -> None:
        super().__init__(workspace)
        self.session = Session(cluster, self.engine.scratch)
        self.translations = Translations(self.engine)
        self.remarks: dict[Notice, None] = {}  # about what went through this machine
        self._numbers = itertools.count(1)
        self._shared: Scratch | None = None
        self._kept: dict[str, Table] = {}  # by fingerprint; each table's `sql` is a view in Spark
        self._views: dict[object, str] = {}
        # Fingerprints of sources that could not be read line by line, and then not at all.
        self._spanning: set[str] = set()
        self._irregular: set[str] = set()

    def close(self) -> None:
        self.session.close()
        if self._shared:
            self._shared.close()

    def new_path(self) -> Path:
        """Where both the cluster and this machine can read and write."""
        root, own = self.workspace.project.root, f"rows-{next(self._numbers)}"
        if self.session.cluster.is_local:
            return self.engine.scratch / own
        try:
            self._shared = self._shared or Scratch(root)
            shutil.copymode(root, self._shared.path)  # the workers may be another user
        except OSError as error:
            raise PreplineError(
                f"Spark needs a working folder in {root}: {error.strerror}."
            ) from None
        return self._shared.path / own

    def run(self, action: Callable[[str], Result], query: exp.Query, *steps: Step) -> Result:
        def fetch(rows: "DataFrame", translation: Translation) -> str:
            path = self.new_path()
            files.write_parquet(rows, translation, path, self.new_path())
            values = map(from_spark, translation.columns, translation.types)
            return trees.to_sql(
                trees.select(values, trees.call("read_parquet", trees.text(str(path))))
            )

        return action(self.compute(fetch, query, *steps))

    def keep(self, step: Step, *, on_disk: bool = False) -> Table:
        def save(rows: "DataFrame", _: Translation) -> Table:
            folder = self.new_path()
            rows.write.parquet(address(folder))
            saved = reader(rows.sparkSession).schema(rows.schema).parquet(address(folder))
            return Table(view(saved), 0, folder)

        if step.fingerprint not in self._kept:
            self._prepare(step, upstream(step.inputs))
            statement = self.translations.statement(step.relation.all(), [step], self._kept)
            self._kept[step.fingerprint] = self._execute(save, statement)
        return self._kept[step.fingerprint]

    def count_in_full(self, step: Step) -> int:
        with about(node=step.node):
            return self.compute(files.discard, step.relation.visible(ordered=False), step)

    def compute(
        self, use: Callable[["DataFrame", Translation], Result], query: exp.Query, *steps: Step
    ) -> Result:
        """Call `use` with the rows of `query`, which reads `steps` by their names."""
        above = upstream(steps)
        self._prepare(None, above)
        return self._execute(use, self.translations.statement(query, steps, self._kept))

    def _prepare(self, last: Step | None, above: Sequence[Step]) -> None:
        """Guards run, and steps that are not to be computed twice are kept."""
        self.notices(*above, *filter(None, [last]))
        sizes: dict[Step, int] = {}
        for step in above:
            sizes[step] = 1 + sum(sizes[other] for other in step.inputs)
            if step.compiled and (step.compiled.is_volatile or step.compiled.is_kept):
                self.keep(step)
            elif sizes[step] > MOST_STEPS_PLANNED:
                with suppress(Refused):  # for a column that nothing uses
                    self.keep(step)
            if step.fingerprint in self._kept:
                sizes[step] = 1

    def _execute(
        self, use: Callable[["DataFrame", Translation], Result], statement: Statement
    ) -> Result:
        while True:
            try:
                with self.session.working() as spark:
                    return use(spark.sql(self._sql(spark, statement)), statement.query)
            except SparkError as error:
                step = (
                    self._first_to_fail(statement)
                    if error.condition and self.session.has_started
                    else None
                )
                if not step:
                    raise
                if not step.source or step.fingerprint in self._irregular:
                    error.node, error.setting = step.node, self._failing_column(step, statement)
                    raise
                self._require_in_sight(step, error)
                if NOT_A_ROW in error.message and step.fingerprint not in self._spanning:
                    self._spanning.add(step.fingerprint)
                    continue
                # DuckDB finds the value that does not fit, or else reads what Spark cannot.
                settle([(step, step.source.unchecked & statement.needs[step])])
                self._irregular.add(step.fingerprint)

    def _require_in_sight(self, step: Step, error: SparkError) -> None:
        is_missing = error.condition in ("PATH_NOT_FOUND", "FAILED_READ_FILE.FILE_NOT_EXIST")
        if is_missing and not self.session.cluster.is_local:
            raise PreplineError(
                f"{error.message} Every machine of the cluster must see the project's files, at "
                "the same paths as this one, and have a UTF-8 locale for names beyond ASCII.",
                node=step.node,
            )

    def _first_to_fail(self, statement: Statement) -> Step | None:
        """Found by halving the steps, which come inputs first."""
        steps = [step for step in statement.needs if step.fingerprint not in self._kept]
        first, last = 0, len(steps)
        while first < last:
            middle = (first + last) // 2
            read = {other for step in steps[: middle + 1] for other in step.inputs}
            ends = (step for step in steps[first : middle + 1] if step not in read)
            if any(self._fails_alone(step, statement.needs[step]) for step in ends):
                last = middle
            else:
                first = middle + 1
        return steps[first] if first < len(steps) else None

    def _failing_column(self, step: Step, statement: Statement) -> str | None:
        carried = step.compiled.carried if step.compiled else step.relation.names
        made = [n for n in step.relation.names if n in statement.needs[step] and n not in carried]
        counts = range(len(made) + 1 if made else 0)
        count = bisect_left(counts, True, key=lambda count: self._fails_alone(step, made[:count]))
        return f'column "{made[count - 1]}"' if 0 < count <= len(made) else None

    def _fails_alone(self, step: Step, wanted: Collection[str]) -> bool:
        query = step.relation.select(*map(trees.column, wanted), trees.named(exp.true(), "#"))
        statement = self.translations.statement(query, [step], self._kept)
        try:
            with self.session.working() as spark:
                files.discard(spark.sql(self._sql(spark, statement)), statement.query)
        except SparkError:
            return True
        return False

    def _sql(self, spark: "SparkSession", statement: Statement) -> str:
        parts = {}
        for label, table in statement.tables.items():
            columns = self.engine.bind(f"FROM {table.sql}")
            rows = trees.select([exp.Star()], exp.Table(this=exp.var(table.sql)))
            parts[label] = self._handed_over(spark, table, lambda r=rows: r, columns)  # type: ignore[misc]
        for step, wanted in statement.needs.items():
            if step in statement.parts:
                parts[step.name] = statement.parts[step].sql
            elif step.fingerprint in self._kept:
                parts[step.name] = f"SELECT * FROM {self._kept[step.fingerprint].sql}"
            else:
                with about(node=step.node):
                    parts[step.name] = self._source(spark, step, wanted)
        return _with(parts, statement.query.sql)

    def _source(self, spark: "SparkSession", step: Step, wanted: frozenset[str]) -> str:
        source = step.source
        assert source
        if step.fingerprint not in self._irregular:
            with suppress(Refused):
                spans_lines = step.fingerprint in self._spanning
                read = in_the_cluster(source, wanted, self.engine, spans_lines=spans_lines)
                scans = {
                    label: read.scans[label].sql(spark, columns)
                    for label, columns in read.translation.reads.items()
                }
                return _with(scans, read.translation.sql)
        shown = f'"{source.shown}"' if source.shown else "this source"
        message = f"Spark cannot read {shown} as DuckDB does, so it was read on this machine."
        if isinstance(step.operator, SourceNode):  # other rows are in the flow itself
            self.remarks[Notice(message, node=step.node)] = None
        columns = [column for column in columns_of(step) if column.name in wanted]
        key = (step.fingerprint, wanted)
        try:
            return self._handed_over(spark, key, lambda: source.query(wanted), columns)
        except EngineError:
            settle([(step, source.unchecked & wanted)])
            raise

    def _handed_over(
        self,
        spark: "SparkSession",
        key: object,
        rows: Callable[[], exp.Query],
        columns: Sequence[Column],
    ) -> str:
        """Rows that DuckDB gives, as SQL for Spark."""
        if key not in self._views:
            types: list[Type] = spark_types(columns, self.engine) if columns else []
            pairs = list(zip(columns, types, strict=True))
            values = [trees.named(for_spark(trees.column(c.name), t), c.name) for c, t in pairs]
            query, path = trees.select(values or [exp.true()], rows()), self.new_path()
            target = trees.to_sql(trees.text(str(path)))
            self.engine.execute(f"COPY ({trees.to_sql(query)}) TO {target} (FORMAT parquet)")
            schema = ", ".join(f"{name(c.name)} {t.spark}" for c, t in pairs) or "none INT"
            self._views[key] = view(reader(spark).schema(schema).parquet(address(path)))
        return f"SELECT * FROM {self._views[key]}"


def _with(parts: dict[str, str], query: str) -> str:
    listed = ",\n".join(f"{name(label)} AS (\n{sql}\n)" for label, sql in parts.items())
    return f"WITH {listed}\n{query}" if parts else query
