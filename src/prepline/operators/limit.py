from pydantic import Field

from prepline import trees
from prepline.errors import plural
from prepline.operators.base import Built, Context, Operator, RowCount
from prepline.operators.completeness import FirstRows, Rule
from prepline.operators.relation import Relation
from prepline.settings import NodeRef


class Limit(Operator):
    """Keep the first rows."""

    category = "Rows"
    icon = "arrow-bar-to-down"
    example = "input: ranked\nrows: 10"

    input: NodeRef = Field(description="The rows to cut.")
    rows: RowCount = Field(description="How many rows to keep.")

    def summary(self) -> str:
        return f"First {plural(self.rows, 'row')}"

    def rule(self, port: str) -> Rule:
        return FirstRows()

    def build(self, node: Context, port: str) -> Built:
        rows = node.input(self.input)
        query = trees.limited(rows.sorted(rows.all()), self.rows)
        return Built(query, rows.order, columns=rows.every_column)

    def why_dropped(self, node: Context, port: str, row: Relation, side: int) -> str:
        return f"it comes after the first {plural(self.rows, 'row')}"


OPERATOR = Limit
