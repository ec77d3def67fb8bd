"""A step's rows for a target, sorted only where their order needs it."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from prepline.connectors.target import Result
from prepline.engines.duckdb import EngineError
from prepline.plan.execute import Executor
from prepline.plan.step import Step, upstream
from prepline.runs.watching import watched

# Below this, even rows in no promised order are sorted, so that every run gives the same file.
MOST_BYTES_ALWAYS_SORTED = 64_000_000


@dataclass(frozen=True)
class StepRows:
    executor: Executor
    step: Step
    columns: list[exp.Expr]

    def run(self, action: Callable[[str], Result]) -> Result:
        def explained(sql: str) -> Result:
            try:
                return action(sql)
            except EngineError:
                self.executor.notices(self.step)  # raises, if a guard that was watching is why
                raise

        step = watched(self.step, self.executor.workspace)
        query = step.relation.select(*self.columns)
        if self._needs_sorting(step):
            query = step.relation.sorted(query)
        return self.executor.run(explained, query, step)

    def _needs_sorting(self, step: Step) -> bool:
        if step.relation.order.is_promised:
            return not self.executor.is_in_order(step)
        sources = (other.source for other in upstream([step]))
        return sum(source.size for source in sources if source) < MOST_BYTES_ALWAYS_SORTED
