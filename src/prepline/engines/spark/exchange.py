"""Rows between the engines, in Parquet files. Spark holds some types in another form."""

from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, Column
from prepline.engines.spark.types import Refused, Type

_ITEM = "item"


def _epoch() -> exp.Expr:
    return trees.cast(trees.text("1970-01-01"), "DATE")


def _for_each(items: exp.Expr, value: exp.Expr) -> exp.Expr:
    function = exp.Lambda(this=value, expressions=[trees.name(_ITEM)], colon=True)
    return trees.call("list_transform", items, function)


def for_spark(value: exp.Expr, type: Type) -> exp.Expr:
    """For DuckDB to write: a value as Spark holds it."""

    def part(function: str) -> exp.Expr:
        return trees.call(function, value.copy())

    match type.kind:
        case _ if type.is_native:
            return value
        case "list":
            return _for_each(value, for_spark(trees.column(_ITEM), type.item))
        case "null" | "integer" | "unsigned" | "uuid" | "json":
            return trees.cast(value, type.spark)
        case "time":
            return trees.call("epoch_us", _epoch() + value)
        case "nanoseconds":
            return part("epoch_ns")
        case "interval":
            parts = {
                "months": part("year") * 12 + part("month"),
                "days": part("day"),
                "micros": (part("hour") * 60 + part("minute")) * 60_000_000 + part("microsecond"),
            }
            fields = [exp.PropertyEQ(this=trees.text(k), expression=v) for k, v in parts.items()]
            whole = exp.If(
                this=trees.negated(trees.is_null(value)), true=exp.Struct(expressions=fields)
            )
            return exp.Case(ifs=[whole])
    raise Refused(f"the type {type.id}")


def from_spark(column: Column, type: Type) -> exp.Expr:
    """For DuckDB to read: a column that Spark has written, in its own type again."""
    if column.type == EMPTY:
        return trees.named(exp.Null(), column.name)
    value = _restored(trees.column(column.name), type)
    return trees.named(trees.cast(value, column.type), column.name)


def _restored(value: exp.Expr, type: Type) -> exp.Expr:
    def part(name: str, unit: str, width: str) -> exp.Expr:
        count = trees.call("struct_extract", value.copy(), trees.text(name))
        return trees.call(unit, trees.cast(count, width))

    match type.kind:
        case "list" if not type.is_native:
            return _for_each(value, _restored(trees.column(_ITEM), type.item))
        case "time":
            return trees.cast(trees.call("make_timestamp", value), "TIME")
        case "nanoseconds":
            return trees.call("make_timestamp_ns", value)
        case "interval":
            days = part("months", "to_months", "INTEGER") + part("days", "to_days", "INTEGER")
            return days + part("micros", "to_microseconds", "BIGINT")
    return value
