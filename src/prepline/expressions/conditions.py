"""Conditions: a column, an operator, and a value or a variable."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field, model_validator
from sqlglot import exp

from prepline import trees
from prepline.columns import Column, family
from prepline.errors import PreplineError, TypeClash, each
from prepline.expressions.binding import VARIABLE, variable_literal
from prepline.expressions.exactness import make_node_exact
from prepline.expressions.filter_variable import OPERATORS, Criterion, FilterValue, operators_for
from prepline.expressions.literals import literal, read_as, split_list
from prepline.expressions.logic import apply_logic
from prepline.expressions.scope import Scope
from prepline.settings import ColumnName, Model, VariableName

ConditionOperator = Literal[
    "equals",
    "not_equals",
    "greater_than",
    "greater_or_equal",
    "less_than",
    "less_or_equal",
    "in",
    "not_in",
    "contains",
    "not_contains",
    "starts_with",
    "ends_with",
    "is_null",
    "is_not_null",
]


@dataclass(frozen=True)
class Test:
    words: str
    build: Callable[[exp.Expr, list[exp.Expr]], exp.Expr]
    takes: Literal["value", "list", "text", "nothing"] = "value"
    is_opposite: bool = False  # holds for every row where `build` does not, nulls too


def _comparison(words: str, operation: type[exp.Expr], *, is_opposite: bool = False) -> Test:
    return Test(words, lambda a, b: operation(this=a, expression=b[0]), "value", is_opposite)


def _text_test(words: str, operation: type[exp.Expr], *, is_opposite: bool = False) -> Test:
    return Test(words, lambda a, b: operation(this=a, expression=b[0]), "text", is_opposite)


def _is_in(value: exp.Expr, items: list[exp.Expr]) -> exp.Expr:
    return exp.In(this=value, expressions=items) if items else exp.false()


TESTS: dict[str, Test] = {
    "equals": _comparison("is", exp.EQ),
    "not_equals": _comparison("is not", exp.EQ, is_opposite=True),
    "greater_than": _comparison(">", exp.GT),
    "greater_or_equal": _comparison("≥", exp.GTE),
    "less_than": _comparison("<", exp.LT),
    "less_or_equal": _comparison("≤", exp.LTE),
    "in": Test("is one of", _is_in, "list"),
    "not_in": Test("is none of", _is_in, "list", is_opposite=True),
    "contains": _text_test("contains", exp.Contains),
    "not_contains": _text_test("does not contain", exp.Contains, is_opposite=True),
    "starts_with": _text_test("starts with", exp.StartsWith),
    "ends_with": _text_test("ends with", exp.EndsWith),
    "is_null": Test("is null", lambda a, _: trees.is_null(a), "nothing"),
    "is_not_null": Test("is not null", lambda a, _: trees.negated(trees.is_null(a)), "nothing"),
}


class Condition(Model):
    column: ColumnName = Field(description="The column to test.")
    operator: ConditionOperator = Field(description="The three `not_` operators keep nulls.")
    value: str | list[str] | None = Field(None, description="Converted to the column's type.")
    variable: VariableName | None = Field(None, description="A variable, in place of a value.")
    ignore_case: bool = Field(False, description="Compare text whatever its letter case.")

    @model_validator(mode="after")
    def _has_what_its_operator_takes(self) -> Self:
        takes = TESTS[self.operator].takes
        given = (self.value is not None) + (self.variable is not None)
        if takes == "nothing" and given:
            raise ValueError(f"{self.operator} takes no value or variable.")
        if takes != "nothing" and given != 1:
            raise ValueError(f"{self.operator} needs either a value or a variable.")
        if takes != "list" and isinstance(self.value, list):
            raise ValueError(f"{self.operator} takes one value. For a list, use in or not_in.")
        return self

    def summary(self) -> str:
        value = ", ".join(self.value) if isinstance(self.value, list) else self.value
        operand = f"${self.variable}" if self.variable else value or ""
        return f"{self.column} {TESTS[self.operator].words} {operand}".rstrip()

    def build(self, scope: Scope) -> exp.Expr:
        column, test = scope.column(self.column), TESTS[self.operator]
        operands = self._operands(test, column, scope)
        if test.takes == "text" and column.kind == "list" and "contains" in self.operator:
            tree = self._membership(column, operands[0])
        else:
            tree = self._tested(test, column, operands, scope)
        return trees.negated(trees.is_true(tree)) if test.is_opposite else tree

    def _operands(self, test: Test, column: Column, scope: Scope) -> list[exp.Expr]:
        if self.variable is None:
            given = [self.value] if isinstance(self.value, str) else self.value or []
            if test.takes == "list" and isinstance(self.value, str):
                given = split_list(self.value)
            return [trees.text(item) for item in given]
        value = scope.values.get(self.variable)
        if value.type == "expression" and value.value is not None:
            from prepline.expressions.prepare import prepare

            return [trees.grouped(prepare(f"${self.variable}", scope).tree)]
        operands = [variable_literal(self.variable, scope.values)]
        if value.value is None:
            return operands
        if value.type == "text" and test.takes == "list":
            operands = [trees.text(item) for item in value.items]
        elif (test.takes == "text" or value.type == "boolean") and column.kind == "text":
            operands = [trees.text(scope.values.fill(f"${{{self.variable}}}"))]
        for operand in operands:
            operand.meta[VARIABLE] = self.variable
        return operands

    def _tested(
        self, test: Test, column: Column, operands: list[exp.Expr], scope: Scope
    ) -> exp.Expr:
        if test.takes == "text" and column.kind != "text":
            raise TypeClash(
                f'{self.operator} works on text, but "{column.name}" holds {column.kind} values. '
                "Use another operator, or make it text with `types`."
            )
        tree = test.build(trees.column(column.name), operands)
        make_node_exact(tree, scope)
        if self.ignore_case and column.kind == "text" and test.takes != "nothing":
            for side in list(tree.iter_expressions()):
                side.replace(exp.Lower(this=side.copy()))
        return tree

    def _membership(self, column: Column, item: exp.Expr) -> exp.Expr:
        if item.is_string:
            try:
                item = literal(read_as(item.name, column.type[: column.type.rindex("[")]))
            except PreplineError as error:
                raise TypeClash(f'"{column.name}" cannot hold this: {error.message}') from None
        return exp.ArrayContains(this=trees.column(column.name), expression=item)


def filter_variable_condition(name: str, scope: Scope) -> exp.Expr:
    value = scope.values.get(name)
    if value.type != "filter":
        raise PreplineError(
            f'variable "{name}" is of type {value.type}, not filter. Use it in a condition.'
        )
    if not isinstance(value.value, FilterValue):
        return exp.true()

    def build(criterion: Criterion) -> tuple[int, exp.Expr]:
        try:
            return criterion.sequence, _criterion_condition(criterion, scope)
        except PreplineError as error:
            place = f'variable "{name}", criterion {criterion.sequence}'
            raise type(error)(f"{place}: {error.message}") from None

    return apply_logic(value.value.logic, dict(each(value.value.criteria, build)))


def _criterion_condition(criterion: Criterion, scope: Scope) -> exp.Expr:
    column = scope.column(criterion.column)
    allowed = operators_for(family(column.type))
    if criterion.operator not in allowed:
        raise TypeClash(
            f'{criterion.operator} does not apply to "{column.name}", which holds {column.kind} '
            f"values. Choose from: {', '.join(allowed)}."
        )
    settings = {"operator": OPERATORS[criterion.operator], "value": criterion.value}
    return Condition.model_validate({"column": column.name, **settings}).build(scope)
