"""Values on their way into SQLite, which would convert some of them to suit the column."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from prepline.columns import DIGITS_OF_A_FLOAT, LARGEST_EXACT, MOMENTS, ZONED, Column, digits
from prepline.connectors.databases.names import quoted
from prepline.connectors.databases.sqlite_file import affinity
from prepline.errors import PreplineError

Store = Callable[[Any], Any]
_LOOKS_NUMERIC = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*", re.ASCII | re.IGNORECASE)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([ T])\d\d:\d\d:\d\d(?:\.(\d+))?(.*)")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_DECLARED = {
    "integer": "INTEGER",
    "float": "REAL",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "time": "TIME",
    "timestamp": "TIMESTAMP",
    "blob": "BLOB",
}


def declared_for(column: Column, *, is_too_long: bool) -> str:
    """The type of a new table's column. With TEXT in its name, SQLite keeps every digit."""
    whole, places = digits(column.type) or (0, 0)
    if is_too_long or column.kind == "decimal":
        return f"DECIMAL{'_TEXT' if is_too_long else ''}({whole + places},{places})"
    return _DECLARED.get(column.kind, "TEXT")


def sent(column: Column, declared: str, example: object) -> tuple[str, Store | None]:
    """The engine's SQL for the column, and what makes each value ready to be stored.

    `example` is a value that the table has in this column.
    """
    value, kind, becomes = quoted(column.name), column.kind, affinity(declared)
    text = f"CAST({value} AS VARCHAR)"
    is_numeric = becomes not in ("TEXT", "NONE")

    def changed(given: object, stored: object) -> PreplineError:
        return PreplineError(
            f'the column "{column.name}" is {declared or "untyped"}, so SQLite would store '
            f"{given} as {stored}. Convert or round the value first, or make the column TEXT."
        )

    def number(spelt: str) -> object:
        if becomes != "REAL" and "." not in spelt and -(2**63) <= int(spelt) < 2**63:
            return int(spelt)
        if len(spelt) <= DIGITS_OF_A_FLOAT:
            return float(spelt)
        exact, near = Decimal(spelt), float(spelt)
        if becomes != "REAL" and abs(near) >= LARGEST_EXACT and exact == int(exact):
            if -(2**63) <= exact < 2**63:
                return int(exact)
        elif Decimal(repr(near)) == exact:
            return near
        if is_numeric:
            raise changed(spelt, repr(near))
        return spelt

    def maybe_number(spelt: str) -> object:
        if not _LOOKS_NUMERIC.fullmatch(spelt):
            return spelt
        near = float(spelt)
        stored = f"{near:.0f}" if near.is_integer() else repr(near)
        if not re.fullmatch(r"-?(0|[1-9]\d{0,37})(\.\d+)?", spelt):
            raise changed(f'"{spelt}"', stored)
        return number(spelt)

    def not_nan(near: float) -> float:
        if math.isnan(near):
            raise changed("NaN", "null")
        return near

    if kind == "blob":
        return value, None
    if kind in ("list", "struct", "map"):
        return f"CAST(to_json({value}) AS VARCHAR)", None
    if kind in MOMENTS:
        return _spelt_like(str(example), column), None
    if becomes == "TEXT" or kind == "time":
        return text, None
    if kind == "boolean":
        return f"CAST({value} AS INTEGER)", None
    if kind == "float":
        return f"CAST({text if column.type == 'FLOAT' else value} AS DOUBLE)", not_nan
    if size := digits(column.type):
        is_small = size[0] < (DIGITS_OF_A_FLOAT if becomes == "REAL" else 19)
        if kind == "integer" and (is_small or (column.type == "BIGINT" and becomes != "REAL")):
            return value, None
        return text, number
    return text, maybe_number if is_numeric else None


def _spelt_like(example: str, column: Column) -> str:
    """SQLite compares moments as text, so a key matches only in the table's own spelling."""
    value, found = quoted(column.name), _MOMENT.match(example)
    is_zoned, zone = column.type == ZONED, found[3] if found else None
    if found and column.kind == "date":
        value = f"CAST({value} AS TIMESTAMP)"
    text = f"CAST({value} AS VARCHAR)"
    if _DAY.fullmatch(example):
        text = f"regexp_replace({text}, ' 00:00:00([-+][0-9:]+)?$', '')"
    if zone in ("Z", "+00:00") and not column.type.endswith("_NS"):
        text = f"CAST(timezone('UTC', CAST({value} AS {ZONED})) AS VARCHAR) || '+00:00'"
    elif is_zoned:
        text = rf"regexp_replace({text}, '([-+]\d\d)$', '\1:00')"
    if not found:
        return text
    separator, fraction, _ = found.groups()
    if fraction:
        text = rf"regexp_replace({text}, '( \d\d:\d\d:\d\d)\.?(\d*)', '\1.\2{'0' * len(fraction)}')"
        text = rf"regexp_replace({text}, '(\.\d{{{len(fraction)}}}\d*?)0*($|[-+])', '\1\2')"
    if zone in ("Z", ""):  # to SQLite, a time with no zone is in UTC
        text = f"replace({text}, '+00:00', '{zone}')"
    return f"regexp_replace({text}, ' ', 'T')" if separator == "T" else text
