"""Values in Spark's SQL. A user's text enters only through `text`, and a name through `name`."""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from prepline.engines.spark.types import Json, Refused, Type

MICROS_IN_A_DAY = 86_400_000_000
# A longer piece is computed once and named, which is slower than repeating a short one.
LONGEST_REPEATED = 160
_SLOT = re.compile(r"@(\d)")
_VOLATILE = re.compile(r"\b(?:rand|uuid)\(\)")
_variables = itertools.count(1)


@dataclass(frozen=True)
class Value:
    sql: str  # whole in itself, so that no operator beside it can bind to a part
    type: Type
    constant: Any = None  # where it is known, and not null

    def __str__(self) -> str:
        return self.sql


@dataclass(frozen=True)
class Call:
    """A function as DuckDB has bound it, with the casts of its arguments spelt out."""

    name: str
    arguments: Sequence[Value]
    type: Type
    zone: str
    details: Json

    def constant(self, place: int, what: str) -> Any:
        if (value := self.arguments[place].constant) is None:
            raise Refused(f"{self.name}() with {what} that is not a constant")
        return value

    def refusal(self, detail: str = "") -> Refused:
        kinds = ", ".join(value.type.kind for value in self.arguments)
        shown = f"{self.name}({kinds})" if self.name[0].isalpha() else f"{self.name} on {kinds}"
        return Refused(f"{shown} {detail}".rstrip())


# What a call becomes: a template with @0, @1 for its arguments, or a function that gives the SQL.
Form = str | Callable[[Call], str]
# By `name|synonym(kind, kind|kind)`. `any` stands for every kind, and `...` for any more.
Forms = Mapping[str, Form]


def text(value: str) -> str:
    def escaped(match: re.Match[str]) -> str:
        return f"\\{match[0]}" if match[0] in "\\'" else f"\\u{ord(match[0]):04x}"

    # Spark would put a setting in place of ${name}, and `fill` an argument in place of @1.
    return "'" + re.sub(r"[\\'\x00-\x1f\x7f-\xa0]|\$(?=\{)|@(?=\d)", escaped, value) + "'"


def variable() -> str:
    return f"__prepline_{next(_variables)}"


def is_volatile(sql: str) -> bool:
    return bool(_VOLATILE.search(sql))


def let(value: Value | str, body: Callable[[str], str]) -> str:
    """`body` of a value that is computed once. Spark's only way to name one is a lambda."""
    named = variable()
    return f"transform(array({value}), {named} -> {body(named)})[0]"


def once(value: Value | str, body: Callable[[str], str]) -> str:
    """`body` of a value that it uses more than once."""
    sql = str(value)
    return let(sql, body) if len(sql) > LONGEST_REPEATED or is_volatile(sql) else body(sql)


def fill(template: str, *arguments: Value | str) -> str:
    slots = _SLOT.findall(template)

    def with_rest(done: tuple[str, ...]) -> str:
        if len(done) == len(arguments):
            return _SLOT.sub(lambda slot: done[int(slot[1])], template)
        argument = str(arguments[len(done)])
        if slots.count(str(len(done))) > 1:
            return once(argument, lambda named: with_rest((*done, named)))
        return with_rest((*done, argument))

    return with_rest(())


def failure(before: str, value: str, after: str = "") -> str:
    return f"raise_error(concat({text(before)}, CAST({value} AS STRING), {text(after)}))"


def beyond_spark(value: str, purpose: str) -> str:
    """Stops at a rare value, where going on could give another result than DuckDB's."""
    way_out = "Correct the value, or run the flow with the engine duckdb."
    return failure('Spark cannot take "', value, f'" {purpose} as DuckDB does. {way_out}')


def null(type: Type) -> Value:
    return Value(f"CAST(NULL AS {type.spark})", type)


def interval(months: object, days: object, micros: object) -> str:
    parts = {"months": months, "days": days, "micros": micros}
    listed = ", ".join(f"'{part}', CAST({value} AS BIGINT)" for part, value in parts.items())
    return f"named_struct({listed})"


def number(value: Decimal | int | float, type: Type) -> Value:
    if type.kind in ("float", "single"):
        spelt = repr(float(value)).replace("inf", "Infinity").replace("nan", "NaN")
        return Value(f"CAST('{spelt}' AS {type.spark})", type, float(value))
    digits = f"{value:f}" if isinstance(value, Decimal) else str(value)
    suffix = {"INT": "", "BIGINT": "L"}.get(type.spark)
    sql = f"CAST({digits} AS {type.spark})" if suffix is None else digits + suffix
    return Value(f"({sql})" if sql[0] == "-" else sql, type, value)


def constant(stored: Any, type: Type) -> Value:
    """A value from the form that DuckDB stores it in."""
    if isinstance(stored, dict) and "upper" in stored and type.kind != "uuid":
        stored = (stored["upper"] << 64) + stored["lower"]
    match type.kind:
        case "boolean":
            return Value(str(stored).upper(), type, stored)
        case "text":
            return Value(text(stored), type, stored)
        case "integer" | "unsigned" | "float" | "single" | "time" | "nanoseconds":
            return number(stored, type)
        case "decimal":
            return number(Decimal(f"{stored}e-{type.scale}"), type)
        case "interval":
            parts = tuple(stored.get(part, 0) for part in ("months", "days", "micros"))
            return Value(interval(*parts), type, parts)
        case "date" | "timestamp" | "zoned":
            return Value(_moment(stored, type), type, stored)
        case "list":
            items = [bound_constant(item, type.item) for item in stored.get("children") or ()]
            sql = f"CAST(array({', '.join(map(str, items))}) AS {type.spark})"
            return Value(sql, type, [item.constant for item in items])
    raise Refused(f"a constant of the type {type.id}")


def bound_constant(bound: Json, type: Type) -> Value:
    return null(type) if bound["is_null"] else constant(bound["value"], type)


def _moment(stored: int, type: Type) -> str:
    try:
        if type.kind == "date":
            return f"DATE '{date(1970, 1, 1) + timedelta(days=stored)}'"
        moment = datetime(1970, 1, 1) + timedelta(microseconds=stored)
    except OverflowError:
        raise Refused("a date outside the years 1 to 9999") from None
    return f"{type.spark} '{moment}{'Z' if type.kind == 'zoned' else ''}'"
