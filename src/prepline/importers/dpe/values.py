"""Typed pieces of a formula, and the conversions that DPE makes without being asked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB

from prepline import trees
from prepline.columns import DIGITS_OF_A_FLOAT, MOMENTS, MOST_DIGITS, ZONED
from prepline.errors import PreplineError
from prepline.expressions.parse import parse_statement
from prepline.importers.dpe.fields import (
    ANY_NUMBER,
    BOOLEAN,
    DATE,
    DATETIME,
    FLOAT,
    LIST,
    TEXT,
    UNKNOWN,
    WHOLE,
    Field,
    Type,
    shared_type,
)

ITEM_SEPARATOR = ";"  # between the choices of a multi-select picklist in an export
MOST_PLACES = 18
_GUARD_PLACES = 6
# Text becomes a decimal ten times sooner in 64 bits, which with few places hold any sure digits.
_QUICK_DIGITS, _QUICK_PLACES = 18, 3
_TINY = "1e-8"  # zero has no logarithm
_TRAILING_ZEROS = r"\.0+$|(\.\d*[1-9])0+$"
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_BINDING: list[tuple[type[exp.Expr], ...]] = [
    (exp.Or,),
    (exp.And,),
    (exp.Not,),
    (exp.Is, exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE),
    (exp.DPipe,),
    (exp.Add, exp.Sub),
    (exp.Mul, exp.Div),
    (exp.Neg,),
]


@dataclass(frozen=True)
class Value:
    tree: exp.Expr
    type: Type = UNKNOWN
    field: Field | None = None  # where it is nothing more than a field

    @property
    def kind(self) -> str | None:
        return self.type.kind

    @property
    def is_null(self) -> bool:
        return isinstance(self.tree, exp.Null)

    @property
    def is_empty_text(self) -> bool:
        return self.tree.is_string and not self.tree.name

    @property
    def text(self) -> str:
        """As a flow spells it."""
        return self.tree.sql(dialect="duckdb", normalize_functions="lower")


NULL = Value(exp.Null())


@cache
def _is_plain_name(name: str) -> bool:
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        return False
    keywords = DuckDB.tokenizer_class.KEYWORDS, DuckDB.parser_class.NO_PAREN_FUNCTION_PARSERS
    if any(name.upper() in words for words in keywords):
        return False
    try:
        return isinstance(parse_statement(name), exp.Column)
    except PreplineError:
        return False


def of_field(field: Field) -> Value:
    name = exp.Identifier(this=field.column, quoted=not _is_plain_name(field.column))
    return Value(exp.Column(this=name), field.type, field)


def text(value: str) -> Value:
    return Value(trees.text(value), TEXT)


def whole(value: int) -> Value:
    return Value(trees.number(value), WHOLE)


def call(function: str, type: Type, *arguments: Value) -> Value:
    return Value(trees.call(function, *(value.tree.copy() for value in arguments)), type)


def cast(value: Value, to: str, type: Type) -> Value:
    return Value(trees.cast(value.tree.copy(), to), type)


def _binding(operation: type[exp.Expr]) -> int:
    return next((n for n, level in enumerate(_BINDING) if operation in level), len(_BINDING))


def _operand(value: Value, least_binding: int) -> exp.Expr:
    tree = value.tree.copy()
    return tree if _binding(type(tree)) >= least_binding else exp.Paren(this=tree)


def binary(operation: type[exp.Expr], type: Type, left: Value, right: Value) -> Value:
    """With only the brackets that it needs."""
    binding = _binding(operation)
    is_comparison = binding == _binding(exp.EQ)
    first, second = _operand(left, binding + is_comparison), _operand(right, binding + 1)
    return Value(operation(this=first, expression=second), type)


def unary(operation: type[exp.Expr], type: Type, value: Value) -> Value:
    return Value(operation(this=_operand(value, len(_BINDING))), type)


def is_null(value: Value, *, negated: bool = False) -> Value:
    tested = exp.Not(this=exp.Null()) if negated else exp.Null()
    return Value(exp.Is(this=_operand(value, _binding(exp.Is) + 1), expression=tested), BOOLEAN)


def as_text(value: Value) -> Value:
    if value.kind == "text" or value.is_null:
        return value
    if isinstance(value.tree, exp.Boolean) or value.tree.is_number:
        return text(re.sub(_TRAILING_ZEROS, r"\1", value.text.lower()))
    if value.kind == "list":
        return call("array_to_string", TEXT, value, text(ITEM_SEPARATOR))
    if value.kind == "timestamp":
        zoned = cast(cast(value, ZONED, DATETIME), "TEXT", TEXT)
        iso = call("replace", TEXT, zoned, text(" "), text("T"))
        return call("regexp_replace", TEXT, iso, text(r"\+00$"), text("Z"))
    if value.type.is_inexact:
        value = _from_float(value, MOST_PLACES)
    spelt = cast(value, "TEXT", TEXT)
    if value.kind == "decimal" and value.type != WHOLE:
        # Otherwise 2 would be "2.00" only because another row holds 2.25.
        return call("regexp_replace", TEXT, spelt, text(_TRAILING_ZEROS), text(r"\1"))
    return spelt


def _unless_empty(value: Value) -> Value:
    if value.kind != "text" or value.tree.is_string:
        return NULL if value.is_empty_text else value
    return call("nullif", TEXT, value, text(""))


def _as_decimal(value: Value, places: int, digits: int = MOST_DIGITS) -> Value:
    return cast(value, f"DECIMAL({digits},{places})", Type("decimal", places))


def without_noise(value: Value) -> Value:
    """A float's sure digits. With all of them, 29 / 100 * 100 is a little under 29."""
    if not value.type.is_inexact:
        return value
    size = binary(exp.Add, FLOAT, call("abs", FLOAT, value), Value(exp.Literal.number(_TINY)))
    tens = call("floor", FLOAT, call("log10", FLOAT, size))
    places = binary(exp.Sub, WHOLE, whole(DIGITS_OF_A_FLOAT - 1), tens)
    return call("round", ANY_NUMBER, value, cast(places, "INTEGER", WHOLE))


def _from_float(value: Value, places: int) -> Value:
    """Through text, as a direct cast rounds the binary value, in which 1.005 is less."""
    digits = _QUICK_DIGITS if places <= _QUICK_PLACES else MOST_DIGITS
    return _as_decimal(cast(without_noise(value), "TEXT", TEXT), places, digits)


def as_number(value: Value) -> Value:
    if value.kind == "text":
        return _as_decimal(_unless_empty(value), 2 * _GUARD_PLACES)
    if value.kind == "boolean":
        return cast(value, "INTEGER", WHOLE)
    if value.kind not in (None, "decimal"):
        raise PreplineError(f"`{value.text}` is a {value.kind}, where a number is needed.")
    return value


def as_count(value: Value) -> Value:
    """A number of days, months or characters."""
    number = without_noise(as_number(value))
    if number.tree.is_int:
        return number
    return cast(number if number.type == WHOLE else call("trunc", WHOLE, number), "INTEGER", WHOLE)


def as_condition(value: Value) -> Value:
    if value.kind == "boolean" or value.is_null:
        return value
    if value.kind == "decimal":
        return binary(exp.NEQ, BOOLEAN, value, whole(0))
    return binary(exp.EQ, BOOLEAN, as_text(value), text("true"))


def as_moment(value: Value, type: Type = DATE) -> Value:
    """A date or a timestamp as it is, and anything else as this type, or with its time."""
    if value.kind in ("decimal", "boolean", "list"):
        raise PreplineError(f"`{value.text}` is a {value.kind}, where a date is needed.")
    if value.kind == "text" and not (value.tree.is_string and _DAY.fullmatch(value.tree.name)):
        type = DATETIME
    return value if value.kind in MOMENTS else _cast_to_moment(_unless_empty(value), type)


def as_date(value: Value) -> Value:
    moment = as_moment(value)
    return moment if moment.kind == "date" else _cast_to_moment(moment, DATE)


def _cast_to_moment(value: Value, type: Type) -> Value:
    return cast(value, "DATE" if type == DATE else ZONED, type)


def as_list(value: Value) -> Value:
    if value.kind == "list":
        return value
    return call("string_split", LIST, as_text(value), text(ITEM_SEPARATOR))


def united(values: Sequence[Value]) -> tuple[list[Value], Type]:
    """Values that can each become the result, in one type. Text can hold any of them."""
    if any(value.kind not in (None, "text") for value in values):
        values = [NULL if value.is_empty_text else value for value in values]
    types = [value.type for value in values if not value.is_null]
    type = shared_type(types)
    if type == TEXT or (type == UNKNOWN and any(other.kind for other in types)):
        return [as_text(value) for value in values], TEXT
    return list(values), type


def stored(value: Value, type: Type) -> Value:
    """The value as a field of this declared type holds it."""
    match type.kind:
        case "text":
            return cast(value, "TEXT", TEXT) if value.is_null else as_text(value)
        case "decimal":
            return _rounded(value, type.places)
        case "date":
            return as_date(value)
        case "timestamp":
            moment = as_moment(value, DATETIME)
            return moment if moment.type == DATETIME else cast(moment, "TIMESTAMP", DATETIME)
        case "boolean":
            return cast(value, "BOOLEAN", BOOLEAN) if value.is_null else as_condition(value)
        case "list":
            return as_list(value)
    return value


def _rounded(value: Value, places: int | None) -> Value:
    number = as_number(value)
    if places is None:
        return number
    places = min(places, MOST_PLACES)
    if value.is_null or value.kind == "text":
        return _as_decimal(_unless_empty(value), places)
    if number.type.is_inexact:
        return _from_float(number, places)
    if number.kind is None or number.type.is_float:
        # As a float, 2.01 / 2 is a little under 1.005, and would be rounded down.
        number = _as_decimal(number, places + _GUARD_PLACES)
    if number.type.places is not None and number.type.places <= places:
        return number
    return call("round", Type("decimal", places), number, whole(places))
