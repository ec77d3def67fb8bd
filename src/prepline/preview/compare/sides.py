"""A node's rows under one flow and one set of values, made ready to compare."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from prepline import trees
from prepline.connectors.rows import batches, over
from prepline.engines.duckdb import DuckDB, Table
from prepline.errors import PreplineError, raise_all
from prepline.flow.document import Flow
from prepline.plan.planner import Plan
from prepline.plan.step import Step
from prepline.preview.compare.rows import Side
from prepline.preview.previewer import Previewer, Variables

# A result up to this size is kept as a checkpoint, so that it is computed only once.
MOST_CELLS_KEPT = 500_000


@dataclass(frozen=True)
class Version:
    """One side of a comparison."""

    flow: Flow
    variables: Variables = None

    def planned(self, previewer: Previewer, node: str) -> "Planned":
        """Use it inside `attempt`."""
        return previewer.examine(self.flow, node, Planned, variables=self.variables, scan="all")


@contextmanager
def on_side(name: str) -> Iterator[None]:
    """A problem may lie in only one of the two, so say which."""
    try:
        yield
    except PreplineError as error:
        raise_all([PreplineError(f"on the {name} side, {problem}") for problem in error.problems])


@dataclass(frozen=True)
class Planned:
    plan: Plan
    step: Step

    def is_same_as(self, other: "Planned") -> bool:
        """Then there is nothing to compute."""
        zones = {side.plan.flow.header.time_zone for side in (self, other)}
        return self.step.fingerprint == other.step.fingerprint and len(zones) == 1

    def count(self) -> int:
        """The number of its rows. If they are few, they are kept too."""
        step, workspace = self.step, self.plan.workspace
        if table := workspace.tables.get(step.fingerprint):
            return table.rows
        count: int | None = workspace.counts.get(step.fingerprint)
        most = MOST_CELLS_KEPT // len(step.every_column)
        if (count is None or count <= most) and step.operator.checkpoint != "off":
            table = self.plan.executor.store(step.relation.all().limit(most + 1), step)
            if table.rows <= most:
                count = workspace.tables.setdefault(step.fingerprint, table).rows
        if count is None:
            count = self.plan.executor.count(step)
        return workspace.counts.put(step.fingerprint, count)

    def side(self, engine: DuckDB) -> Side:
        """As `engine` can read it."""
        relation, executor = self.step.relation, self.plan.executor
        if engine is executor.engine:
            return lambda values, action: executor.run(action, relation.select(*values), self.step)

        # Another folder, file variable or time zone has an engine of its own.
        def move(sql: str) -> Table:
            import pyarrow as pa

            schema = executor.engine.arrow(f"FROM ({sql}) LIMIT 0").schema
            rows = pa.RecordBatchReader.from_batches(schema, batches(executor.engine, sql))
            return engine.store("FROM moved", on_disk=True, moved=rows)

        moved = executor.run(move, relation.visible(ordered=False), self.step)
        return lambda values, action: action(over(trees.select(values, trees.table("t")), t=moved))
