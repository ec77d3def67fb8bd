"""A step's rows for a target, sorted only where their order needs it."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from prepline.connectors.target import Result
from prepline.engines.duckdb import EngineError
from prepline.operators.completeness import Stacked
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
    "UNNEST",
    "UNION",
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
        if size < _LEAST_BYTES_WORTH_ASKING or not all(map(_streams_in_order, steps)):
            return True
        sql = self.executor.statement(query, self.step).sql
        try:
            ((_, plan),) = self.executor.engine.rows(f"EXPLAIN (FORMAT json) {sql}")
        except EngineError:
            return True  # running it names the node at fault
        # Anything else may reorder rows: even `IN` with five values becomes a join.
        return not set(_operators(json.loads(plan))) <= _KEEPS_ORDER


def _streams_in_order(step: Step) -> bool:
    """Whether rows that stream through the step come out in its order."""
    if not step.compiled:
        return step.source is not None
    query, order = step.compiled.query, step.relation.order
    if isinstance(query, exp.Union) and isinstance(step.rule, Stacked):
        return True
    if len(step.inputs) != 1:
        return False
    before = step.inputs[0].relation.order.keys
    made = {a.alias: a.this for a in query.find_all(exp.Alias) if a.alias in order.columns}
    added = order.columns[len(before) :]
    # The only new keys are those that number the copies of a row as they are made.
    numbers_copies = all(isinstance(made.get(name), exp.Explode) for name in {*made, *added})
    return order.keys[: len(before)] == before and numbers_copies


def _operators(plan: list[dict[str, Any]]) -> Iterator[str]:
    for operator in plan:
        yield operator["name"].strip()
        yield from _operators(operator["children"])
