"""The functions that make one value from many, for aggregate, window, pivot and hierarchy."""

from decimal import Decimal
from typing import Literal

from sqlglot import exp

from prepline import trees
from prepline.columns import MOMENTS, MOST_DIGITS, NUMBERS, Column, digits
from prepline.errors import TypeClash
from prepline.expressions.literals import literal
from prepline.expressions.scope import require_orderable
from prepline.operators.relation import Order, Relation

# Their results do not depend on the order of the rows.
Statistic = Literal[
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
]
InOrder = Literal["first", "last", "concat"]

_COUNTS = ("count", "count_distinct", "row_number", "rank", "dense_rank", "tile")
_PICKS = ("min", "max", "first", "last", "fill_down", "fill_up")
_OF_NUMBERS = {
    "sum": exp.Sum,
    "avg": exp.Avg,
    "std": exp.StddevSamp,
    "std_pop": exp.StddevPop,
    "var": exp.Variance,
    "var_pop": exp.VariancePop,
}


def measured(
    function: str, column: Column | None, order: Order | None = None, separator: str = ", "
) -> exp.Expr:
    """One call of an aggregate function, which can take a filter or a window."""
    if column is None:
        return trees.count_rows()
    value: exp.Expr = trees.column(column.name)
    match function:
        case "count":
            return exp.Count(this=value)
        case "count_distinct":
            return exp.Count(this=exp.Distinct(expressions=[value]))
        case "min" | "max":
            require_orderable(column)
            return exp.Min(this=value) if function == "min" else exp.Max(this=value)
        case "first":
            return exp.First(this=_in_order(value, order))
        case "last":
            return exp.Last(this=_in_order(value, order))
        case "concat":
            text = _in_order(trees.cast(value, "VARCHAR"), order)
            return exp.GroupConcat(this=text, separator=trees.text(separator))
        case "list":
            return exp.ArrayAgg(this=_in_order(value, order))
        case "list_distinct":
            distinct = exp.Distinct(expressions=[value])
            ascending = [trees.ordered(value.copy())]
            return exp.ArrayAgg(this=exp.Order(this=distinct, expressions=ascending))
        case "median":
            return exp.Median(this=_with_more_places(column, 1, function))
    return _OF_NUMBERS[function](this=number_in(column, function))


def plain_type(function: str, rows: Relation, name: str | None) -> str | None:
    """The type of a result that counts rows, or picks one of the column's values."""
    if function in _COUNTS:
        return "BIGINT"
    column = rows.column(name) if name and function in _PICKS else None
    return column.type if column and not column.is_empty else None


def percentile(column: Column, percent: Decimal) -> exp.Expr:
    """Between two values it interpolates, as a spreadsheet's PERCENTILE does."""
    share = (percent / 100).normalize()
    places = len(f"{share:f}".partition(".")[2])
    value = _with_more_places(column, places, "percentile")
    return exp.PercentileCont(this=value, expression=literal(share))


def number_in(column: Column, function: str) -> exp.Expr:
    if column.is_empty or column.kind == "boolean":
        return trees.cast(trees.column(column.name), "BIGINT")
    if column.kind not in NUMBERS:
        way_out = column.doubt or "Give it a number type first, with `types` in a select node."
        raise TypeClash(
            f'{function} needs numbers, but "{column.name}" is {column.kind}. {way_out}'
        )
    return trees.column(column.name)


def _with_more_places(column: Column, places: int, function: str) -> exp.Expr:
    """DuckDB gives a median in its input's type, so that of 0.01 and 0.02 would be 0.01."""
    value = trees.column(column.name) if column.kind in MOMENTS else number_in(column, function)
    if size := digits(column.type):
        length = min(sum(size) + places, MOST_DIGITS)
        return trees.cast(value, f"DECIMAL({length},{min(size[1] + places, length)})")
    return value


def _in_order(value: exp.Expr, order: Order | None) -> exp.Expr:
    return exp.Order(this=value, expressions=order.terms()) if order and order.keys else value
