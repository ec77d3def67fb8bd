from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field
from sqlglot import exp

from prepline import trees
from prepline.operators.base import MAIN, Built, Context, Operator
from prepline.operators.completeness import EachGroup, Rule
from prepline.operators.relation import Relation
from prepline.operators.snippets import values_in
from prepline.settings import ColumnName, NodeRef


def first_of_each(rows: Relation, keys: Sequence[exp.Expr], *, others: bool = False) -> exp.Select:
    """The first row for each value of the keys, or else all the others."""
    test = exp.GT if others else exp.EQ
    rank = trees.row_number(rows.order.terms(), keys)
    return rows.all().qualify(test(this=rank, expression=trees.number(1)), copy=False)


class Unique(Operator):
    """Remove duplicates, keeping the first row of each."""

    category = "Rows"
    icon = "copy-off"
    example = "input: contacts\ncolumns: [email]"
    other_ports: ClassVar = {"duplicates": "The rows that were removed."}

    input: NodeRef = Field(description="The rows to remove duplicates from.")
    columns: list[ColumnName] = Field(
        [], description="Rows that agree on these columns are duplicates. Default: all columns."
    )

    def summary(self) -> str:
        return f"One row for each {', '.join(self.columns)}" if self.columns else "Distinct rows"

    def rule(self, port: str) -> Rule:
        return EachGroup(tuple(self.columns), looks_back_only=True)

    def build(self, node: Context, port: str) -> Built:
        rows = node.input(self.input)
        keys = [trees.column(name) for name in self.columns or rows.names]
        query = first_of_each(rows, keys, others=port != MAIN)
        return Built(query, rows.order, columns=rows.every_column)

    def why_empty(self, node: Context, port: str) -> str:
        return "there are no duplicates"

    def why_dropped(self, node: Context, port: str, row: Relation, side: int) -> str:
        if port != MAIN:
            return "no earlier row is like it"
        pairs = zip(self.columns, values_in(node, row, self.columns), strict=True)
        same = " and ".join(f"{name} = {value}" for name, value in pairs)
        return f"an earlier row also has {same}" if same else "an earlier row is the same"


OPERATOR = Unique
