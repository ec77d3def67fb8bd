from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field
from sqlglot import exp

from prepline import trees
from prepline.columns import Column
from prepline.errors import about
from prepline.expressions.scope import require_orderable
from prepline.operators.base import Built, Context, Operator
from prepline.operators.completeness import EachRow, Rule
from prepline.operators.relation import Order, OrderKey, Relation
from prepline.settings import ColumnName, Model, NodeRef


class SortKey(Model):
    column: ColumnName = Field(description="The column to sort by.")
    descending: bool = Field(False, description="Largest first.")

    def summary(self) -> str:
        return f"{self.column} {'↓' if self.descending else '↑'}"


def order_by(keys: Sequence[SortKey], rows: Relation, setting: str) -> Order:
    """The keys as visible columns, with the rows' own order to break ties."""
    for number, key in enumerate(keys, 1):
        with about(setting=f"{setting}.{number}.column"):
            require_orderable(rows.column(key.column))
    return Order((*(OrderKey(key.column, key.descending) for key in keys), *rows.order.keys))


@dataclass(frozen=True)
class _SortOrder(Order):
    """It lets the next sort move a key to the front, rather than add the same one again."""

    node: str = ""  # the nodes below keep the order, but may change the columns
    copies: tuple[tuple[str, str], ...] = ()  # each column sorted by, and its hidden copy


class Sort(Operator):
    """Put rows in order. Ties keep their order, and nulls come last."""

    category = "Rows"
    icon = "arrows-sort"
    example = "input: orders\nby: [{column: amount, descending: true}, {column: customer}]"

    input: NodeRef = Field(description="The rows to sort.")
    by: list[SortKey] = Field(description="The columns to sort by, the most important first.")

    def summary(self) -> str:
        return ", ".join(key.summary() for key in self.by) or "Unchanged order"

    def rule(self, port: str) -> Rule:
        return EachRow(reorders=bool(self.by))

    def build(self, node: Context, port: str) -> Built:
        rows = node.input(self.input)
        if not self.by:
            return Built(rows.all(), rows.order)
        order_by(self.by, rows, "by")
        # Hidden copies keep the order when a later step changes or drops the column.
        old, copies, keys = _copies_in(rows), dict[str, str](), []
        fresh = iter(rows.order.fresh_names(len(self.by)))
        for key in self.by:
            if key.column not in copies:
                copies[key.column] = old.get(key.column) or next(fresh)
                keys.append(OrderKey(copies[key.column], key.descending))
        keys += (key for key in rows.order.keys if key.column not in copies.values())
        again, new = (
            [trees.named(trees.column(c), name) for c, name in copies.items() if (c in old) is had]
            for had in (True, False)
        )
        order = _SortOrder(tuple(keys), node=node.name, copies=tuple((old | copies).items()))
        added = (Column(name, rows.column(c).type) for c, name in copies.items() if c not in old)
        query = rows.select(exp.Star(replace=again), *new)
        return Built(query, order, columns=[*rows.every_column, *added])


def _copies_in(rows: Relation) -> dict[str, str]:
    order = rows.order
    return dict(order.copies) if isinstance(order, _SortOrder) and order.node == rows.name else {}


OPERATOR = Sort
