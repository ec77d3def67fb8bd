from collections.abc import Sequence

from pydantic import Field

from prepline import trees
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
        pairs = list(zip(self.by, rows.order.fresh_names(len(self.by)), strict=True))
        copies = (trees.named(trees.column(key.column), name) for key, name in pairs)
        keys = (OrderKey(name, key.descending) for key, name in pairs)
        return Built(rows.all(*copies), Order((*keys, *rows.order.keys)))


OPERATOR = Sort
