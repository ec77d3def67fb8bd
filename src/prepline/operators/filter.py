from typing import ClassVar, Self

from pydantic import Field, model_validator
from sqlglot import exp

from prepline import trees
from prepline.columns import HIDDEN
from prepline.errors import about, plural
from prepline.expressions.binding import is_volatile
from prepline.expressions.conditions import filter_variable_condition
from prepline.expressions.criteria import Criteria
from prepline.operators.base import MAIN, Built, Context, Operator
from prepline.operators.completeness import EachRow, Rule
from prepline.settings import NodeRef, VariableName

_DECIDED = "#decided"  # a private port: every row, with whether it passes
_PASSES = f"{HIDDEN}passes"


class Filter(Operator, Criteria):
    """Keep the rows that pass conditions, an expression or a filter variable."""

    category = "Rows"
    icon = "filter"
    example = "input: orders\nconditions: [{column: amount, operator: greater_than, value: 100}]"
    other_ports: ClassVar = {"excluded": "The rows that do not pass."}

    input: NodeRef = Field(description="The rows to filter.")
    variable: VariableName | None = Field(None, description="A variable of type filter.")

    @model_validator(mode="after")
    def _has_one_way_to_choose(self) -> Self:
        ways = [bool(self.conditions), self.where is not None, self.variable is not None]
        if sum(ways) > 1 or (not any(ways) and self.conditions is None):
            raise ValueError("a filter needs exactly one of conditions, where and variable.")
        return self

    def summary(self) -> str:
        return f"${self.variable}" if self.variable else self.describe_criteria() or "All rows"

    def rule(self, port: str) -> Rule:
        return EachRow()

    def build(self, node: Context, port: str) -> Built:
        rows, passes = node.input(self.input), self._condition(node)
        if port == _DECIDED:
            return Built(rows.all(trees.named(passes, _PASSES)), rows.order)
        query = rows.all()
        if is_volatile(passes):  # decide once, or a row could leave by both ports
            query = node.port_of(node.name, _DECIDED).select(
                exp.Star(except_=[trees.column(_PASSES)])
            )
            passes = trees.column(_PASSES)
        kept = passes if port == MAIN else trees.negated(trees.is_true(passes))
        return Built(query.where(kept, copy=False), rows.order)

    def _condition(self, node: Context) -> exp.Expr:
        scope = node.scope(node.input(self.input).columns)
        if self.variable is None:
            return trees.all_of(self.tests(scope))
        with about(setting="variable"):
            return filter_variable_condition(self.variable, scope)

    def why_empty(self, node: Context, port: str) -> str:
        if port != MAIN:
            return "every row passes"
        condition = self._condition(node).unnest()
        tests = list(condition.flatten()) if isinstance(condition, exp.And) else [condition]
        stages = (trees.all_of(test.copy() for test in tests[:n]) for n in range(len(tests)))
        counts = (trees.call("count_if", stage) for stage in stages)
        (reaching,) = node.rows(node.input(self.input).select(*counts))
        last = max(index for index, count in enumerate(reaching) if count or index == 0)
        is_listed = not self.logic and len(self.conditions or []) == len(tests)
        words = trees.to_sql(tests[last])
        if is_listed and self.conditions and not self.conditions[last].variable:
            words = self.conditions[last].summary()
        return f"the condition `{words}` removed the last {plural(reaching[last], 'row')}"


OPERATOR = Filter
