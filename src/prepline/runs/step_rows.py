"""A step's rows for a target, sorted only where their order needs it."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from prepline.connectors.target import Result
from prepline.plan.execute import Executor
from prepline.plan.step import Step, upstream

# Below this, even rows in no promised order are sorted, so that every run gives the same file.
MOST_BYTES_ALWAYS_SORTED = 64_000_000


@dataclass(frozen=True)
class StepRows:
    executor: Executor
    step: Step
    columns: list[exp.Expr]

    def run(self, action: Callable[[str], Result]) -> Result:
        query = self.step.relation.select(*self.columns)
        if self._needs_sorting():
            query = self.step.relation.sorted(query)
        return self.executor.run(action, query, self.step)

    def _needs_sorting(self) -> bool:
        if self.step.relation.order.is_promised:
            return not self.executor.is_in_order(self.step)
        sources = (step.source for step in upstream([self.step]))
        return sum(source.size for source in sources if source) < MOST_BYTES_ALWAYS_SORTED
