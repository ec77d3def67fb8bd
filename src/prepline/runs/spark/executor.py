"""Runs a plan's queries on Spark. Their results come back in Parquet files, for DuckDB to read."""

import time
from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from sqlglot import exp

from prepline import trees
from prepline.connectors.readers.files import literal
from prepline.engines.duckdb import Table
from prepline.engines.jobs import current_job
from prepline.engines.spark import files
from prepline.engines.spark.cluster import Cluster
from prepline.engines.spark.dialect import Translation, with_parts
from prepline.engines.spark.exchange import from_spark
from prepline.engines.spark.scans import NOT_A_ROW, address, reader, view
from prepline.engines.spark.session import Session, SparkError
from prepline.engines.spark.types import Refused
from prepline.errors import PreplineError, about
from prepline.operators.base import Guard
from prepline.plan.execute import Executor, settle
from prepline.plan.step import Step, upstream
from prepline.plan.workspace import Workspace
from prepline.runs.spark.counting import worth_counting
from prepline.runs.spark.inputs import Inputs
from prepline.runs.spark.statements import Statement, Translations
from prepline.runs.spark.workers import Workers

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, Observation, SparkSession

Result = TypeVar("Result")
# Spark plans a step again wherever it is read, so a larger tree of steps is computed in parts.
MOST_STEPS_PLANNED = 80


class SparkExecutor(Executor):
    """It outlives a plan, which is made again when a guessed type widens."""

    def __init__(self, workspace: Workspace, cluster: Cluster) -> None:
        super().__init__(workspace)
        self.session = Session(cluster, self.engine.scratch)
        self.translations = Translations(self.engine)
        self.workers = workspace.crew = Workers(workspace, self.session)
        self.remarks = self.workers.remarks
        self._inputs = Inputs(workspace, self.workers)
        self._kept: dict[str, Table] = {}  # by fingerprint; each table's `sql` is a view in Spark
        self._guarded: list[Step] = []  # those whose guards are being run

    def close(self) -> None:
        self.session.close()
        self.workers.close()

    def run(self, action: Callable[[str], Result], query: exp.Query, *steps: Step) -> Result:
        return action(self.fetch(files.Files(self.workers.new_path()), query, *steps)[0])

    def fetch(self, into: files.Files, query: exp.Query, *steps: Step) -> list[str]:
        """For each file, DuckDB's SQL for its rows."""

        def write(rows: "DataFrame", translation: Translation) -> list[str]:
            into.write_parquet(rows, translation)
            pairs = zip(translation.columns, translation.types, strict=True)
            values = [from_spark(c, type) for c, type in pairs if c.name != files.GROUP]
            scans = (trees.call("read_parquet", trees.text(literal(p))) for p in into.paths())
            return [trees.to_sql(trees.select([v.copy() for v in values], s)) for s in scans]

        return self.compute(write, query, *steps)

    def keep(self, step: Step, *, on_disk: bool = False) -> Table:
        def save(rows: "DataFrame", _: Translation) -> Table:
            folder = self.workers.new_path()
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

    def _finding(self, step: Step, guard: Guard) -> str | None:
        self._guarded.append(step)
        try:
            return super()._finding(step, guard)
        finally:
            self._guarded.pop()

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
                return self._measured(use, statement)
            except SparkError as error:
                step = (
                    self._first_to_fail(statement)
                    if error.condition and self.session.has_started
                    else None
                )
                if not step:
                    raise
                if not step.source or step.fingerprint in self._inputs.irregular:
                    error.node, error.setting = step.node, self._failing_column(step, statement)
                    raise
                self._require_in_sight(step, error)
                if NOT_A_ROW in error.message and step.fingerprint not in self._inputs.spanning:
                    self._inputs.spanning.add(step.fingerprint)
                    continue
                # DuckDB finds the value that does not fit, or else reads what Spark cannot.
                settle([(step, step.source.unchecked & statement.needs[step])])
                self._inputs.irregular.add(step.fingerprint)

    def _measured(
        self, use: Callable[["DataFrame", Translation], Result], statement: Statement
    ) -> Result:
        observer = current_job().observer
        # Spark Connect reports no count that is made in a view.
        is_counting = observer and not self.session.cluster.is_connect
        counted = worth_counting(statement) if is_counting else {}
        with self.session.working() as spark:
            started = time.monotonic()
            rows, counts = self._rows(spark, statement, counted)
            result = use(rows, statement.query)
            if observer and statement.needs:
                found = {step: files.count_of(count) for step, count in counts.items()}
                known = {s: (n, counted[s]) for s, n in found.items() if n is not None}
                last = [*statement.needs, *self._guarded][-1]
                observer.on_timed(last, time.monotonic() - started, known)
        return result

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
                files.discard(self._rows(spark, statement)[0], statement.query)
        except SparkError:
            return True
        return False

    def _rows(
        self, spark: "SparkSession", statement: Statement, counted: Collection[Step] = ()
    ) -> tuple["DataFrame", dict[Step, "Observation"]]:
        parts = {name: self._inputs.table(spark, table) for name, table in statement.tables.items()}
        counts = {}
        for step, wanted in statement.needs.items():
            if step in statement.parts:
                sql = statement.parts[step].sql
            elif step.fingerprint in self._kept:
                sql = f"SELECT * FROM {self._kept[step.fingerprint].sql}"
            else:
                with about(node=step.node):
                    sql = self._inputs.source(spark, step, wanted)
            if step in counted:
                above = {other.name for other in upstream([step])} | statement.tables.keys()
                own = with_parts(
                    {name: parts[name] for name in parts if name in above}, f"FROM ({sql})"
                )
                rows, counts[step] = files.counted(spark.sql(own))
                sql = f"SELECT * FROM {view(rows)}"
            parts[step.name] = sql
        return spark.sql(with_parts(parts, statement.query.sql)), counts
