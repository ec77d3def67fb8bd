from dataclasses import replace
from typing import Literal, Self, get_args

from pydantic import Field, model_validator
from sqlglot import exp

from prepline import trees
from prepline.columns import POSITION
from prepline.errors import about, each
from prepline.operators.base import Built, Context, Operator
from prepline.operators.choices import WithChoices, only_for
from prepline.operators.completeness import EachGroup, Rule
from prepline.operators.measures import Statistic, measured, number_in, plain_type
from prepline.operators.relation import Order, OrderKey, Relation
from prepline.operators.snippets import (
    aliased,
    doubts_of,
    listed,
    require_new,
    snippet,
    typed,
    unchanged,
    value_for,
)
from prepline.operators.sort import SortKey, order_by
from prepline.settings import ColumnName, NewColumnName, NodeRef

Position = Literal["row_number", "rank", "dense_rank", "percent_rank", "tile"]
OtherRow = Literal["lag", "lead", "first", "last", "fill_down", "fill_up", "share"]
ALL = "UNBOUNDED"
_MOST_ROWS = 2**31
_RANKS = {"rank": exp.Rank, "dense_rank": exp.DenseRank, "percent_rank": exp.PercentRank}


class WindowMeasure(WithChoices):
    name: NewColumnName = Field(description="The result. An existing column is replaced in place.")
    function: Literal[Position, OtherRow, Statistic] = Field(
        description="share is the row's part of its group's total. fill_down and fill_up put the "
        "nearest value in place of a null."
    )
    column: ColumnName | None = only_for(
        "function", get_args(OtherRow) + get_args(Statistic), "Without one, count counts rows."
    )
    over: Literal["group", "running", "moving"] = only_for(
        "function",
        get_args(Statistic),
        "The whole group, its rows up to this one, or those near this one.",
        "group",
    )
    before: int = only_for(
        "over", ["moving"], "How many earlier rows to include.", 0, ge=0, lt=_MOST_ROWS
    )
    after: int = only_for(
        "over", ["moving"], "How many later rows to include.", 0, ge=0, lt=_MOST_ROWS
    )
    offset: int = only_for(
        "function", ["lag", "lead"], "How many rows away to look.", 1, ge=1, lt=_MOST_ROWS
    )
    default: str | None = only_for(
        "function", ["lag", "lead"], "The value where there is no such row. By default, null."
    )
    tiles: int | None = only_for(
        "function", ["tile"], "How many equal parts.", needed=True, ge=1, lt=_MOST_ROWS
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.column is None and self.function not in (*get_args(Position), "count"):
            raise ValueError(f"{self.function} needs a column.")
        if self.over == "moving" and not (self.before or self.after):
            raise ValueError("moving needs `before` or `after`. For three rows, say `before: 2`.")
        return self

    def summary(self) -> str:
        reach = "" if self.over == "group" else f"{self.over} "
        return f"{reach}{self.function}({self.column or ''})"

    @property
    def looks_back_only(self) -> bool:
        is_early = self.function in ("row_number", "lag", "first", "fill_down")
        return is_early or (self.over != "group" and not self.after)

    @property
    def tells_ties_apart(self) -> bool:
        is_of_the_group = self.function in get_args(Statistic) and self.over == "group"
        return not (is_of_the_group or self.function in (*_RANKS, "share", "first", "last"))

    def build(self, node: Context, rows: Relation, groups: "_Groups") -> exp.Expr:
        column = rows.column(self.column) if self.column else None
        if self.function in get_args(Statistic):
            total = measured(self.function, column)
            if self.over == "group":
                return groups.whole(total)
            return groups.along(total, (ALL if self.over == "running" else self.before, self.after))
        if column is None:
            return self._position(groups)
        value: exp.Expr = trees.column(column.name)
        match self.function:
            case "share":
                part = number_in(column, "share")
                total = groups.whole(exp.Sum(this=part))
                return snippet("$part / nullif($total, 0)", part=part, total=total)
            case "first":
                return groups.along(exp.FirstValue(this=value), (ALL, ALL))
            case "last":
                return groups.along(exp.LastValue(this=value), (ALL, ALL))
            case "fill_down":
                return groups.along(exp.IgnoreNulls(this=exp.LastValue(this=value)), (ALL, 0))
            case "fill_up":
                return groups.along(exp.IgnoreNulls(this=exp.FirstValue(this=value)), (0, ALL))
        default = None
        if self.default is not None:
            default, type = value_for(node, column, self.default)
            value = trees.cast(value, type)
        look = exp.Lag if self.function == "lag" else exp.Lead
        return groups.along(look(this=value, offset=trees.number(self.offset), default=default))

    def _position(self, groups: "_Groups") -> exp.Expr:
        if self.function in _RANKS:
            return groups.ranked(_RANKS[self.function]())
        tiles = self.tiles and exp.Ntile(this=trees.number(self.tiles))
        return groups.along(tiles or exp.RowNumber())


class _Groups:
    def __init__(self, keys: list[str], order: Order, stated: int) -> None:
        self._keys = keys
        self._order = order
        self._stated = stated  # how many of the order's keys the user gave

    def whole(self, call: exp.Expr) -> exp.Window:
        return exp.Window(this=call, partition_by=list(map(trees.column, self._keys)))

    def ranked(self, call: exp.Expr) -> exp.Window:
        """Rows that tie on the user's keys are equals."""
        window = self.whole(call)
        window.set("order", exp.Order(expressions=self._order.terms()[: self._stated]))
        return window

    def along(self, call: exp.Expr, reach: tuple[int | str, int | str] | None = None) -> exp.Window:
        """Row by row. `reach` is how many rows before and after each are included."""
        window = self.whole(call)
        if self._order.keys:
            window.set("order", exp.Order(expressions=self._order.terms()))
        if reach:
            spec = exp.WindowSpec(kind="ROWS")
            for end, side, rows in zip(
                ("start", "end"), ("PRECEDING", "FOLLOWING"), reach, strict=True
            ):
                spec.set(end, str(rows or "CURRENT ROW"))
                spec.set(f"{end}_side", side if rows else None)
            window.set("spec", spec)
        return window


class Window(Operator):
    """Add columns that look at other rows: ranks, earlier values, running totals and shares.

    Rows keep their order. Each measure reads the input's columns, not the other measures.
    """

    category = "Columns"
    icon = "layout-rows"
    example = (
        "input: orders\ngroup_by: [region]\nsort: [{column: day}]\n"
        "measures: [{name: so_far, function: sum, column: amount, over: running}]"
    )

    input: NodeRef = Field(description="The rows to add columns to.")
    group_by: list[ColumnName] = Field([], description="With none, all rows are one group.")
    sort: list[SortKey] = Field(
        [], description="The order within a group. By default, and for ties, the rows' own."
    )
    measures: list[WindowMeasure] = Field(min_length=1, description="What to compute for each row.")

    @model_validator(mode="after")
    def _ranks_by_something(self) -> Self:
        for measure in self.measures:
            if measure.function in _RANKS and not self.sort:
                raise ValueError(f"{measure.function} needs `sort`, to say what to rank by.")
        return self

    def summary(self) -> str:
        measures = listed(measure.summary() for measure in self.measures)
        return f"{measures} in each {listed(self.group_by)}" if self.group_by else measures

    def rule(self, port: str) -> Rule:
        looks_back = not self.sort and all(measure.looks_back_only for measure in self.measures)
        return EachGroup(tuple(self.group_by), looks_back_only=looks_back)

    def build(self, node: Context, port: str) -> Built:
        rows = node.input(self.input)
        groups = _Groups(self.group_by, order_by(self.sort, rows, "sort"), len(self.sort))
        names = [measure.name for measure in self.measures]
        require_new(names, (name for name in rows.names if name not in names), "measures")

        def built(numbered: tuple[int, WindowMeasure]) -> exp.Expr:
            with about(setting=f"measures.{numbered[0]}"):
                return numbered[1].build(node, rows, groups)

        values = each(enumerate(self.measures, 1), built)
        columns, order = unchanged(rows) | dict(zip(names, values, strict=True)), rows.order
        types = {m.name: plain_type(m.function, rows, m.column) for m in self.measures}
        # Rows that were the same in every column may be so no longer, and then need an order.
        if POSITION not in order.columns and any(m.tells_ties_apart for m in self.measures):
            (name,) = order.fresh_names(1)
            columns[name], types[name] = groups.along(exp.RowNumber()), "BIGINT"
            order = replace(order, keys=(*order.keys, OrderKey(name)))
        copied = (m for m in self.measures if m.function in get_args(OtherRow))
        doubts = doubts_of(rows, {m.name: m.column for m in copied})
        query = rows.keeping_order(*aliased(columns))
        return Built(query, order, doubts=doubts, columns=typed(rows, columns, types))


OPERATOR = Window
