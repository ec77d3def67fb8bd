import re
from typing import ClassVar, Self

from pydantic import Field, model_validator
from sqlglot import exp

from prepline import trees
from prepline.columns import HIDDEN
from prepline.errors import about, plural
from prepline.expressions.binding import VARIABLE, is_volatile
from prepline.expressions.conditions import filter_variable_condition
from prepline.expressions.criteria import Criteria
from prepline.expressions.logic import parse_logic
from prepline.expressions.parse import parse_expression
from prepline.operators.base import MAIN, Built, Context, Operator
from prepline.operators.completeness import EachRow, Rule
from prepline.operators.relation import Relation
from prepline.operators.snippets import values_in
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
        if self.where is None:
            node.scope(rows.columns).require_valid(passes)
        if port == _DECIDED:
            return Built(rows.all(trees.named(passes, _PASSES)), rows.order)
        query = rows.all()
        if is_volatile(passes):  # decide once, or a row could leave by both ports
            query = node.port_of(node.name, _DECIDED).select(
                exp.Star(except_=[trees.column(_PASSES)])
            )
            passes = trees.column(_PASSES)
        kept = passes if port == MAIN else trees.negated(trees.is_true(passes))
        return Built(query.where(kept, copy=False), rows.order, columns=rows.every_column)

    def _condition(self, node: Context) -> exp.Expr:
        scope = node.scope(node.input(self.input).columns)
        if self.variable is None:
            return trees.all_of(self.tests(scope))
        with about(setting="variable"):
            return filter_variable_condition(self.variable, scope)

    def why_empty(self, node: Context, port: str) -> str:
        if port != MAIN:
            return "every row passes"
        tests = _joined_by_and(self._condition(node))
        stages = (trees.all_of(test.copy() for test in tests[:n]) for n in range(len(tests)))
        counts = (trees.call("count_if", stage) for stage in stages)
        (reaching,) = node.rows(node.input(self.input).select(*counts))
        last = max(index for index, count in enumerate(reaching) if count or index == 0)
        is_listed = not self.logic and len(self.conditions or []) == len(tests)
        words = trees.to_sql(tests[last])
        if is_listed and self.conditions and not self.conditions[last].variable:
            words = self.conditions[last].summary()
        return f"the condition `{words}` removed the last {plural(reaching[last], 'row')}"

    def why_dropped(self, node: Context, port: str, row: Relation, side: int) -> str:
        if port != MAIN:
            return f"it passes `{self.summary()}`"
        condition = self._condition(node)
        if is_volatile(condition):
            return super().why_dropped(node, port, row, side)
        # One after the other, since a test may rely on those before it.
        outcomes = (
            (words, test, node.rows(row.select(test.copy()))[0][0])
            for words, test in self._worded(node, condition)
        )
        words, test, holds = next(
            (o for o in outcomes if not o[2]), (self.summary(), condition, False)
        )
        names = [*dict.fromkeys(c.name for c in test.find_all(exp.Column) if c.name in row.names)]
        facts = [f"{n} is {v}" for n, v in zip(names, values_in(node, row, names), strict=True)]
        used = dict.fromkeys(part.meta[VARIABLE] for part in test.walk() if VARIABLE in part.meta)
        given = ((name, node.values.as_given(name)) for name in used if f"${name}" in words)
        facts += (f"${name} is {value}" for name, value in given)
        verdict = f"`{words}` is {'null' if holds is None else 'false'}"
        return f"{verdict}: {', '.join(facts)}" if facts else verdict

    def _worded(self, node: Context, condition: exp.Expr) -> list[tuple[str, exp.Expr]]:
        """The tests that must all hold, each as the user wrote it."""
        if self.conditions and not self.logic:
            scope = node.scope(node.input(self.input).columns)
            return [(test.summary(), test.build(scope)) for test in self.conditions]
        tests = _joined_by_and(condition)
        if self.conditions and self.logic:
            summaries = dict(enumerate((test.summary() for test in self.conditions), 1))
            parts = _joined_by_and(parse_logic(self.logic, summaries))
            words = [re.sub(r"\d+", lambda n: summaries[int(n[0])], part.sql()) for part in parts]
        else:
            parts = _joined_by_and(parse_expression(self.where)) if self.where else tests
            words = [trees.to_sql(part) for part in parts]
        if len(words) != len(tests) or (self.where and len(words) == 1):
            return [(self.summary(), condition)]
        return list(zip(words, tests, strict=True))


def _joined_by_and(condition: exp.Expr) -> list[exp.Expr]:
    condition = condition.unnest()
    return list(condition.flatten()) if isinstance(condition, exp.And) else [condition]


OPERATOR = Filter
