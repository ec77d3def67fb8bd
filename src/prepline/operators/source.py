from typing import Literal

from pydantic import Field
from sqlglot import exp

from prepline import trees
from prepline.connectors.read import ReadSettings, open_source
from prepline.connectors.source import Source
from prepline.errors import about
from prepline.expressions.criteria import Criteria
from prepline.expressions.scope import Scope
from prepline.operators.base import Context, Operator, RowCount
from prepline.operators.relation import Order, Relation
from prepline.operators.sort import SortKey, order_by


class Sample(Criteria):
    sort: list[SortKey] = Field([], description="The order, before rows are taken.")
    rows: RowCount | None = Field(None, description="How many rows to take.")
    from_: Literal["start", "end"] = Field(
        "start", alias="from", description="Whether to take the first rows or the last."
    )

    def choose(self, rows: Relation, scope: Scope) -> tuple[exp.Expr, Order]:
        """The condition that sampled rows meet, and their order."""
        return trees.all_of(self.tests(scope, "sample.")), order_by(self.sort, rows, "sample.sort")


class SourceNode(Operator, ReadSettings):
    """Read a file, a folder of files or a database table."""

    category = "Data"
    icon = "database-import"
    example = "path: orders.csv\nsample: {rows: 1000, from: end}"

    sample: Sample | None = Field(None, description="The rows that previews use. Runs read all.")

    def summary(self) -> str:
        return " · ".join(filter(None, [self.connection, self.path, self.table]))

    def build(self, node: Context, port: str) -> Source:
        with about(setting="path"):
            place = node.place(self.path) if self.path else None
        with about(setting="table"):
            table = node.values.fill(self.table) if self.table else None
        return open_source(self, node.site, place, table)

    def why_empty(self, node: Context, port: str) -> str:
        return "the source has no rows"


OPERATOR = SourceNode
