"""DPE's row-by-row functions and operators, each as the expression that means the same."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

from sqlglot import exp

from prepline.columns import MOMENTS
from prepline.importers.dpe import values
from prepline.importers.dpe.fields import (
    ANY_NUMBER,
    BOOLEAN,
    DATE,
    DATETIME,
    FLOAT,
    LIST,
    TEXT,
    WHOLE,
    Type,
    shared_type,
)
from prepline.importers.dpe.values import (
    Value,
    as_condition,
    as_count,
    as_moment,
    as_number,
    as_text,
    binary,
    call,
    text,
    united,
    whole,
)

MANY = 1000
UTC = "Dates and times are taken in the flow's time_zone, which is UTC unless you set it."


@dataclass(frozen=True)
class Function:
    build: Callable[..., Value]
    least: int  # arguments
    most: int
    assumption: str | None = None


def compare(operation: type[exp.Expr], left: Value, right: Value) -> Value:
    if operation in (exp.EQ, exp.NEQ):
        for value, other in ((left, right), (right, left)):
            if isinstance(other.tree, exp.Boolean) and value.kind == "boolean":
                return value if other.tree.this == (operation is exp.EQ) else _opposite(value)
            if other.is_null or (other.is_empty_text and value.kind != "text"):
                test = _is_blank(value) if other.is_empty_text else values.is_null(value)
                return test if operation is exp.EQ else _opposite(test)
    return binary(operation, BOOLEAN, comparable(left, right), comparable(right, left))


def _opposite(test: Value) -> Value:
    if isinstance(test.tree, exp.Is) and isinstance(test.tree.expression, exp.Null):
        return values.is_null(Value(test.tree.this.unnest()), negated=True)
    return values.unary(exp.Not, BOOLEAN, test)


def comparable(value: Value, other: Value) -> Value:
    """One side of a comparison. A flow itself converts literal text to the type that it meets."""
    is_checkbox = other.kind == "boolean" or other.text in ("'true'", "'false'")
    if value.kind is None:
        return as_text(value) if is_checkbox else value
    if value.kind in ("boolean", "list") and other.kind in ("text", None):
        return as_text(value)
    if value.kind != "text" or value.tree.is_string:
        return values.without_noise(value)
    if other.kind in MOMENTS:
        return as_moment(value, other.type)
    return as_number(value) if other.kind == "decimal" else value


def calculate(operation: type[exp.Expr], left: Value, right: Value) -> Value:
    if operation is exp.Add and left.kind == right.kind == "text":
        return _concat(left, right)
    if operation is exp.Sub and left.kind in MOMENTS and right.kind in MOMENTS:
        return _between("date_diff", "day")(left, right)
    if operation in (exp.Add, exp.Sub) and left.kind in MOMENTS:
        return _add_days(left, right, operation)
    left, right = as_number(left), as_number(right)
    type = shared_type([ANY_NUMBER if side.kind is None else side.type for side in (left, right)])
    if operation is exp.Mul and type.places is not None:
        type = replace(type, places=(left.type.places or 0) + (right.type.places or 0))
    return binary(operation, FLOAT if operation is exp.Div else type, left, right)


def _if(condition: Value, then: Value, otherwise: Value = values.NULL) -> Value:
    branches, type = united([then, otherwise])
    return call("if", type, as_condition(condition), *branches)


def _coalesce(*choices: Value) -> Value:
    alike, type = united(choices)
    return call("coalesce", type, *alike)


def _is_blank(value: Value) -> Value:
    if value.kind not in ("text", "list", None):
        return values.is_null(value)
    return binary(exp.EQ, BOOLEAN, call("coalesce", TEXT, as_text(value), text("")), text(""))


def _blank_value(value: Value, otherwise: Value) -> Value:
    if value.kind is None:
        return _if(_is_blank(value), otherwise, value)
    is_text = value.kind == "text"
    return _coalesce(call("nullif", TEXT, value, text("")) if is_text else value, otherwise)


def _concat(*parts: Value) -> Value:
    return reduce(lambda a, b: binary(exp.DPipe, TEXT, a, b), map(as_text, parts))


def _contains(within: Value, part: Value) -> Value:
    if within.kind == "list":
        return call("list_contains", BOOLEAN, within, part)
    return call("contains", BOOLEAN, as_text(within), as_text(part))


def _substring(within: Value, start: Value, *length: Value) -> Value:
    first = as_count(start)
    if first.tree.is_int:
        first = whole(first.tree.to_py() or 1)
    else:
        first = call("if", WHOLE, binary(exp.EQ, BOOLEAN, first, whole(0)), whole(1), first)
    return call("substring", TEXT, as_text(within), first, *map(as_count, length))


def _of_text(name: str, type: Type) -> Callable[..., Value]:
    return lambda *arguments: call(name, type, *map(as_text, arguments))


def _without_fraction(name: str, value: Value) -> Value:
    number = as_number(value)
    is_exact = number.kind and not number.type.is_float
    result = call(name, WHOLE if is_exact else ANY_NUMBER, values.without_noise(number))
    return values.cast(result, "BIGINT", WHOLE) if number.type.is_inexact else result


def _ceiling(value: Value) -> Value:
    is_negative = binary(exp.LT, BOOLEAN, as_number(value), whole(0))
    return _if(is_negative, _without_fraction("floor", value), _without_fraction("ceil", value))


def _between(name: str, unit: str) -> Callable[[Value, Value], Value]:
    return lambda end, start: call(name, WHOLE, text(unit), as_moment(start), as_moment(end))


def _add_days(start: Value, count: Value, operation: type[exp.Expr] = exp.Add) -> Value:
    moment, days = as_moment(start), as_count(count)
    step = days if moment.type == DATE else call("to_days", WHOLE, days)
    return binary(operation, moment.type, moment, step)


def _add_months(start: Value, count: Value) -> Value:
    moment = as_moment(start)
    later = binary(exp.Add, DATETIME, moment, call("to_months", WHOLE, as_count(count)))
    return values.as_date(later) if moment.type == DATE else later


def _array_join(items: Value, between: Value | None = None, for_null: Value | None = None) -> Value:
    listed = values.as_list(items)
    if for_null:
        item = Value(exp.column("item_"))
        filled = call("coalesce", TEXT, as_text(item), as_text(for_null)).tree
        each = exp.Lambda(this=filled, expressions=[item.tree.this], colon=True)
        listed = call("list_transform", LIST, listed, Value(each))
    return call("array_to_string", TEXT, listed, as_text(between or text(",")))


def _sum(*terms: Value) -> Value:
    numbers = (
        call("list_sum", ANY_NUMBER, term) if term.kind == "list" else term for term in terms
    )
    return reduce(lambda a, b: calculate(exp.Add, a, b), map(as_number, numbers))


_AWAY = Function(_ceiling, 1, 1, "CEILING rounds negative numbers away from zero.")
FUNCTIONS = {
    "ABS": Function(lambda n: call("abs", as_number(n).type, as_number(n)), 1, 1),
    "ADDDAYS": Function(_add_days, 2, 2),
    "ADDMONTHS": Function(
        _add_months, 2, 2, "ADDMONTHS keeps the day of the month, or else takes the month's last."
    ),
    "ARRAYJOIN": Function(
        _array_join, 1, 3, "ARRAYJOIN takes values, a delimiter, and optional text for nulls."
    ),
    "BLANKVALUE": Function(_blank_value, 2, 2, "Blank means null or empty text."),
    "CEIL": _AWAY,
    "CEILING": _AWAY,
    "COALESCE": Function(_coalesce, 1, MANY, "COALESCE gives the first value that is not null."),
    "CONCAT": Function(_concat, 1, MANY, "CONCAT gives null if any part is null."),
    "CONTAINS": Function(_contains, 2, 2, "CONTAINS is case-sensitive."),
    "DATEDIFF": Function(
        _between("date_diff", "day"), 2, 2, "DATEDIFF counts calendar days, whatever the time."
    ),
    "DATEVALUE": Function(values.as_date, 1, 1, UTC),
    "DAY": Function(lambda moment: call("day", WHOLE, as_moment(moment)), 1, 1),
    "EXP": Function(lambda n: call("exp", FLOAT, as_number(n)), 1, 1),
    "FLOOR": Function(
        lambda n: _without_fraction("trunc", n), 1, 1, "FLOOR rounds negative numbers toward zero."
    ),
    "IF": Function(_if, 2, 3, "IF takes its else branch where the condition is null."),
    "ISBLANK": Function(_is_blank, 1, 1, "Blank means null or empty text."),
    "ISNULL": Function(
        values.is_null, 1, 1, "An empty cell is null; a formula's empty text is not."
    ),
    "LENGTH": Function(_of_text("length", WHOLE), 1, 1),
    "MONTHDIFF": Function(_between("date_sub", "month"), 2, 2, "MONTHDIFF counts whole months."),
    "NOW": Function(lambda: call("now", DATETIME), 0, 0),
    "SUBSTITUTE": Function(_of_text("replace", TEXT), 3, 3),
    "SUBSTR": Function(
        _substring, 2, 3, "SUBSTR counts from 1, takes a start of 0 as 1, and ends with a length."
    ),
    "SUM": Function(_sum, 1, MANY, "SUM adds its arguments, or a multi-value field's values."),
    "TEXT": Function(
        as_text, 1, 1, "TEXT gives numbers without trailing zeros, and dates in ISO 8601."
    ),
    "TODAY": Function(lambda: call("today", DATE), 0, 0, UTC),
    "UUID": Function(lambda: as_text(call("uuid", Type(None))), 0, 0),
}
