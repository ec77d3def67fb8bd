from decimal import Decimal
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator
from sqlglot import exp

from prepline import trees
from prepline.expressions.literals import literal
from prepline.operators.base import MAIN, Built, Context, Operator, RowCount
from prepline.operators.choices import WithChoices, only_for
from prepline.operators.completeness import EachGroup, FirstRows, Rule
from prepline.operators.relation import Relation
from prepline.operators.snippets import listed, snippet, working
from prepline.operators.sort import SortKey, order_by
from prepline.settings import ColumnName, NodeRef

_TICKETS = 10**9  # a chance is a whole number of these
_PLACE = working("place").name


class Sample(Operator, WithChoices):
    """Keep some of the rows, at random or from one end, of the whole or of each group.

    The same seed and input give the same rows, in their order. `chance` draws for each row alone,
    so it keeps about that percentage; the other methods keep it exactly, rounded up.
    """

    category = "Rows"
    icon = "dice-5"
    example = (
        "input: orders\nmethod: first\nrows: 3\ngroup_by: [region]\n"
        "sort: [{column: amount, descending: true}]"
    )
    other_ports: ClassVar = {"excluded": "The rows that were not picked."}

    input: NodeRef = Field(description="The rows to pick from.")
    method: Literal["random", "chance", "first", "last"] = Field(
        "random", description="How rows are picked."
    )
    rows: RowCount | None = only_for(
        "method", ["random", "first", "last"], "How many rows to keep, of each group."
    )
    percent: Decimal | None = Field(
        None, ge=0, le=100, decimal_places=7, description="Instead: the share to keep, 0 to 100."
    )
    seed: int = only_for(
        "method", ["random", "chance"], "Another seed gives other rows.", 1, ge=0, lt=2**31
    )
    group_by: list[ColumnName] = only_for(
        "method", ["random", "first", "last"], "Pick within each group of these columns.", []
    )
    sort: list[SortKey] = only_for(
        "method", ["first", "last"], "What first and last mean. By default, the rows' order.", []
    )

    @model_validator(mode="after")
    def _has_one_size(self) -> Self:
        if (self.rows is None) == (self.percent is None):
            raise ValueError("give either `rows` or `percent`.")
        return self

    def summary(self) -> str:
        size = f"{self.percent:f}%" if self.rows is None else f"{self.rows:,}"
        start = "About" if self.method == "chance" else self.method.capitalize()
        return f"{start} {size}" + (f" of each {listed(self.group_by)}" if self.group_by else "")

    def rule(self, port: str) -> Rule:
        if self.method == "chance":  # a source's own sample numbers its rows afresh
            return FirstRows()
        looks_back = self.method == "first" and not self.sort and self.percent is None
        return EachGroup(tuple(self.group_by), looks_back_only=looks_back)

    def build(self, node: Context, port: str) -> Built:
        rows = node.input(self.input)
        order, query = self._order(rows), rows.all()
        if port == MAIN and self.rows is not None and not self.group_by:
            ordered = query.order_by(*order, copy=False) if order else query
            return Built(trees.limited(ordered, self.rows), rows.order, columns=rows.every_column)
        if self._draws_by_place(rows):
            place = trees.row_number(rows.order.terms(), map(trees.column, self.group_by))
            placed = rows.all(trees.named(place, _PLACE))
            query = trees.select([exp.Star(except_=[trees.column(_PLACE)])], placed)
        is_picked = self._is_picked(rows, order)
        keep = query.where if self.method == "chance" else query.qualify
        keep(is_picked if port == MAIN else trees.negated(is_picked), copy=False)
        return Built(query, rows.order, columns=rows.every_column)

    def _draws_by_place(self, rows: Relation) -> bool:
        """A preview of whole groups has other ranks than a run, but the same places in a group."""
        is_ranked = any(key.is_rank for key in rows.order.keys)
        return is_ranked and self.method == "random" and bool(self.group_by)

    def _order(self, rows: Relation) -> list[exp.Ordered]:
        if self.method == "random":
            return [trees.ordered(self._draw(rows)), *rows.order.terms()]
        terms = order_by(self.sort, rows, "sort").terms()
        for term in terms if self.method == "last" else ():
            term.set("desc", not term.args.get("desc"))
            term.set("nulls_first", True)
        return terms

    def _draw(self, rows: Relation) -> exp.Expr:
        """A number that looks random, and depends only on the seed and on which row this is."""
        names = [*self.group_by, _PLACE] if self._draws_by_place(rows) else rows.order.columns
        row = trees.call("hash", trees.number(self.seed), *map(trees.column, names))
        return trees.call("hash", row)

    def _is_picked(self, rows: Relation, order: list[exp.Ordered]) -> exp.Expr:
        percent = self.percent or Decimal(0)
        if self.method == "chance":
            wins = int(percent * _TICKETS / 100)
            return snippet("$draw % $all < $wins", draw=self._draw(rows), all=_TICKETS, wins=wins)
        place = trees.row_number(order, map(trees.column, self.group_by))
        if self.rows is not None:
            return snippet("$place <= $rows", place=place, rows=self.rows)
        keys = list(map(trees.column, self.group_by))
        return snippet(
            "($place - 1) * 100 < $size * $percent",
            place=place,
            size=exp.Window(this=trees.count_rows(), partition_by=keys),
            percent=literal(percent),
        )


OPERATOR = Sample
