"""A step's rows for a target, sorted only where their order needs it."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from prepline.columns import POSITION
from prepline.connectors.target import Result
from prepline.engines.duckdb import EngineError
from prepline.operators.relation import BY_POSITION
from prepline.plan.execute import Executor
from prepline.plan.step import Step, upstream

# Below this, even rows in no promised order are sorted, so that every run gives the same file.
MOST_BYTES_ALWAYS_SORTED = 64_000_000
# Below this, sorting costs less than asking the engine whether it is needed.
_LEAST_BYTES_WORTH_ASKING = 1_000_000
_KEEPS_ORDER = {
    "PROJECTION",
    "FILTER",
    "READ_CSV",
    "READ_JSON",
    "READ_PARQUET",
    "PARQUET_SCAN",
    "STREAMING_WINDOW",
}


@dataclass(frozen=True)
class StepRows:
    executor: Executor
    step: Step
    columns: list[exp.Expr]

    def run(self, action: Callable[[str], Result]) -> Result:
        query = self.step.relation.select(*(column.copy() for column in self.columns))
        if self._needs_sorting(query):
            query = self.step.relation.sorted(query)
        return self.executor.run(action, query, self.step)

    def _needs_sorting(self, query: exp.Select) -> bool:
        steps = upstream([self.step])
        size = sum(step.source.size for step in steps if step.source)
        if not self.step.relation.order.is_promised:
            return size < MOST_BYTES_ALWAYS_SORTED
        if size < _LEAST_BYTES_WORTH_ASKING or not all(map(_keeps_the_position, steps)):
            return True
        sql = self.executor.statement(query, self.step).sql
        try:
            ((_, plan),) = self.executor.engine.rows(f"EXPLAIN (FORMAT json) {sql}")
        except EngineError:
            return True  # running it names the node at fault
        # Anything else may reorder rows: even `IN` with five values becomes a join.
        return not set(_operators(json.loads(plan))) <= _KEEPS_ORDER


def _keeps_the_position(step: Step) -> bool:
    """Whether the step's order is still that of its one source."""
    if not step.compiled:
        return step.source is not None
    renumbers = any(alias.alias == POSITION for alias in step.compiled.query.find_all(exp.Alias))
    return len(step.inputs) == 1 and step.relation.order == BY_POSITION and not renumbers


def _operators(plan: list[dict[str, Any]]) -> Iterator[str]:
    for operator in plan:
        yield operator["name"].strip()
        yield from _operators(operator["children"])
