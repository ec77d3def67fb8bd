from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, Self

from pydantic import Field, model_validator
from sqlglot import exp

from prepline import trees
from prepline.columns import Column
from prepline.errors import about, each
from prepline.expressions.declared import where
from prepline.operators.base import Built, Context, Operator
from prepline.operators.choices import WithChoices, only_for
from prepline.operators.completeness import EachGroup, Rule
from prepline.operators.measures import (
    InOrder,
    Statistic,
    measured,
    percentile,
    plain_type,
)
from prepline.operators.relation import Order, OrderKey, Relation, order_name
from prepline.operators.snippets import doubts_of
from prepline.settings import ColumnName, NewColumnName, NodeRef


class Measure(WithChoices):
    name: NewColumnName = Field(description="The name of the result.")
    function: Literal[Statistic, InOrder, "percentile", "list", "list_distinct"] = Field(
        description="All but first and last pass over nulls. list_distinct is sorted."
    )
    column: ColumnName | None = Field(None, description="Without one, count counts rows.")
    separator: str = only_for("function", ["concat"], "What stands between the values.", ", ")
    percent: Decimal | None = only_for(
        "function",
        ["percentile"],
        "From 0 to 100. Between two values, the result is interpolated.",
        needed=True,
        ge=0,
        le=100,
        decimal_places=4,
    )

    @model_validator(mode="after")
    def _has_a_column(self) -> Self:
        if self.column is None and self.function != "count":
            raise ValueError(f"{self.function} needs a column.")
        return self

    def summary(self) -> str:
        percent = "" if self.percent is None else f", {self.percent:f}"
        return f"{self.function}({self.column or ''}{percent})"

    def build(self, rows: Relation) -> exp.Expr:
        column = None if self.column is None else rows.column(self.column)
        if column and self.percent is not None:
            return percentile(column, self.percent)
        measure = measured(self.function, column, rows.order, self.separator)
        if column and self.function in ("list", "list_distinct"):
            return where(measure, trees.negated(trees.is_null(trees.column(column.name))))
        return measure


@dataclass(frozen=True)
class GroupOrder(Order):
    """The order of an aggregate's rows. It lets a join see that these columns never repeat."""

    node: str = ""  # the nodes below keep the order, but may change the columns
    group_by: frozenset[str] = frozenset()


def is_unique_on(rows: Relation, columns: Collection[str]) -> bool:
    order = rows.order
    return (
        isinstance(order, GroupOrder) and order.node == rows.name and order.group_by <= {*columns}
    )


def grouped(
    rows: Relation, keys: Sequence[str], measures: Sequence[exp.Expr]
) -> tuple[exp.Select, Order]:
    """One row for each value of the keys, in their order."""
    hidden = {order_name(number): name for number, name in enumerate(keys)}
    query = rows.select(
        *map(trees.column, keys),
        *measures,
        *(trees.named(trees.column(name), alias) for alias, name in hidden.items()),
    ).group_by(*map(trees.column, keys), copy=False)
    return query, Order(tuple(map(OrderKey, hidden)), is_promised=False)


def grouped_columns(
    rows: Relation, keys: Sequence[str], types: Sequence[tuple[str, str | None]]
) -> list[Column]:
    """Those of `grouped`, if the type of every measure is known."""
    measures = [Column(name, type) for name, type in types if type]
    groups = list(map(rows.column, keys))
    hidden = (Column(order_name(number), key.type) for number, key in enumerate(groups))
    return [*groups, *measures, *hidden] if len(measures) == len(types) else []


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

        def built(numbered: tuple[int, Measure]) -> exp.Expr:
            with about(setting=f"measures.{numbered[0]}"):
                return trees.named(numbered[1].build(rows), numbered[1].name)

        query, order = grouped(rows, self.group_by, each(enumerate(self.measures, 1), built))
        order = GroupOrder(order.keys, order.is_promised, node.name, frozenset(self.group_by))
        copied = (m for m in self.measures if m.function in ("first", "last"))
        doubts = doubts_of(rows, {m.name: m.column for m in copied})
        types = [(m.name, plain_type(m.function, rows, m.column)) for m in self.measures]
        return Built(
            query, order, doubts=doubts, columns=grouped_columns(rows, self.group_by, types)
        )


OPERATOR = Aggregate
