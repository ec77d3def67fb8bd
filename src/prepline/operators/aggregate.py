from typing import Literal, Self

from pydantic import Field, model_validator
from sqlglot import exp

from prepline import trees
from prepline.columns import MOMENTS, MOST_DIGITS, NUMBERS, Column, digits
from prepline.errors import TypeClash, about, each
from prepline.expressions.scope import require_orderable
from prepline.operators.base import Built, Context, Operator
from prepline.operators.completeness import EachGroup, Rule
from prepline.operators.relation import Order, OrderKey, Relation, order_name
from prepline.settings import ColumnName, Model, NewColumnName, NodeRef

_OF_NUMBERS = {
    "sum": exp.Sum,
    "avg": exp.Avg,
    "std": exp.StddevSamp,
    "std_pop": exp.StddevPop,
    "var": exp.Variance,
    "var_pop": exp.VariancePop,
}


class Measure(Model):
    name: NewColumnName = Field(description="The name of the result.")
    function: Literal[
        "count",
        "count_distinct",
        "sum",
        "avg",
        "min",
        "max",
        "median",
        "std",
        "std_pop",
        "var",
        "var_pop",
        "first",
        "last",
        "concat",
    ] = Field(description="All but first and last pass over nulls.")
    column: ColumnName | None = Field(None, description="Without one, count counts rows.")
    separator: str = Field(", ", description="What concat puts between values.")

    @model_validator(mode="after")
    def _has_a_column(self) -> Self:
        if self.column is None and self.function != "count":
            raise ValueError(f"{self.function} needs a column.")
        return self

    def summary(self) -> str:
        return f"{self.function}({self.column or ''})"

    def build(self, rows: Relation) -> exp.Expr:
        if self.column is None:
            return trees.count_rows()
        column = rows.column(self.column)
        value: exp.Expr = trees.column(column.name)
        match self.function:
            case "count":
                return exp.Count(this=value)
            case "count_distinct":
                return exp.Count(this=exp.Distinct(expressions=[value]))
            case "min" | "max":
                require_orderable(column)
                return exp.Min(this=value) if self.function == "min" else exp.Max(this=value)
            case "first":
                return exp.First(this=_in_order(value, rows))
            case "last":
                return exp.Last(this=_in_order(value, rows))
            case "concat":
                text = _in_order(trees.cast(value, "VARCHAR"), rows)
                return exp.GroupConcat(this=text, separator=trees.text(self.separator))
            case "median":
                return exp.Median(this=self._with_room_for_a_half(column))
        return _OF_NUMBERS[self.function](this=self._number(column))

    def _number(self, column: Column) -> exp.Expr:
        if column.is_empty or column.kind == "boolean":
            return trees.cast(trees.column(column.name), "BIGINT")
        if column.kind not in NUMBERS:
            way_out = column.doubt or "Give it a number type first, with `types` in a select node."
            raise TypeClash(
                f'{self.function} needs numbers, but "{column.name}" is {column.kind}. {way_out}'
            )
        return trees.column(column.name)

    def _with_room_for_a_half(self, column: Column) -> exp.Expr:
        """DuckDB gives a median in its input's type, so that of 0.01 and 0.02 would be 0.01."""
        value = trees.column(column.name) if column.kind in MOMENTS else self._number(column)
        if size := digits(column.type):
            return trees.cast(value, f"DECIMAL({min(sum(size) + 1, MOST_DIGITS)},{size[1] + 1})")
        return value


def _in_order(value: exp.Expr, rows: Relation) -> exp.Expr:
    return exp.Order(this=value, expressions=rows.order.terms()) if rows.order.keys else value


class Aggregate(Operator):
    """One row for each group, with counts, totals and other measures."""

    category = "Summarise"
    icon = "sum"
    example = (
        "input: orders\ngroup_by: [region]\n"
        "measures: [{name: total, function: sum, column: amount}, {name: orders, function: count}]"
    )

    input: NodeRef = Field(description="The rows to summarise.")
    group_by: list[ColumnName] = Field([], description="With none, all rows are one group.")
    measures: list[Measure] = Field([], description="What to compute for each group.")

    @model_validator(mode="after")
    def _gives_a_column(self) -> Self:
        if not self.group_by and not self.measures:
            raise ValueError("an aggregate needs group_by, measures or both.")
        return self

    def summary(self) -> str:
        measures = ", ".join(measure.summary() for measure in self.measures) or "Groups"
        return f"{measures} by {', '.join(self.group_by)}" if self.group_by else measures

    def rule(self, port: str) -> Rule:
        return EachGroup(tuple(self.group_by))

    def build(self, node: Context, port: str) -> Built:
        rows = node.input(self.input)

        def measured(numbered: tuple[int, Measure]) -> exp.Expr:
            with about(setting=f"measures.{numbered[0]}"):
                return trees.named(numbered[1].build(rows), numbered[1].name)

        hidden = {order_name(number): name for number, name in enumerate(self.group_by)}
        query = rows.select(
            *map(trees.column, self.group_by),
            *each(enumerate(self.measures, 1), measured),
            *(trees.named(trees.column(name), alias) for alias, name in hidden.items()),
        ).group_by(*map(trees.column, self.group_by), copy=False)
        return Built(query, Order(tuple(map(OrderKey, hidden)), is_promised=False))


OPERATOR = Aggregate
