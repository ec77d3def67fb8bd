"""Columns: the engine's exact type, and the plain kind that users see."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal

Kind = Literal[
    "text", "integer", "decimal", "float", "boolean", "date", "time", "timestamp", "list"
]

# The type of a column with no values. It takes the type that it meets.
EMPTY = '"NULL"'
ZONED = "TIMESTAMP WITH TIME ZONE"
WIDE_INTEGER = "DECIMAL(38,0)"
MOST_DIGITS = 38
# What a float always holds exactly.
DIGITS_OF_A_FLOAT = 15
LARGEST_EXACT = 2**53
NUMBERS = frozenset({"integer", "decimal", "float"})
MOMENTS = frozenset({"date", "timestamp"})

# Columns that carry row order start with this, and are never shown or written.
HIDDEN = "__prepline_"
POSITION = f"{HIDDEN}row"

_INTEGER_DIGITS = {
    "TINYINT": 3,
    "UTINYINT": 3,
    "SMALLINT": 5,
    "USMALLINT": 5,
    "INTEGER": 10,
    "UINTEGER": 10,
    "BIGINT": 19,
    "UBIGINT": 20,
    "HUGEINT": 38,
    "UHUGEINT": 38,
}
_KINDS = {
    EMPTY: "text",
    "VARCHAR": "text",
    "FLOAT": "float",
    "DOUBLE": "float",
    "BOOLEAN": "boolean",
    "DATE": "date",
    WIDE_INTEGER: "integer",
} | dict.fromkeys(_INTEGER_DIGITS, "integer")
_KINDS_BY_PREFIX = {"DECIMAL": "decimal", "TIMESTAMP": "timestamp", "TIME": "time", "ENUM": "text"}


@cache
def kind_of(type: str) -> str:
    """A `Kind`, or the engine's own name for a type that is only carried along."""
    if type.endswith("]"):
        return "list"
    by_prefix = (kind for prefix, kind in _KINDS_BY_PREFIX.items() if type.startswith(prefix))
    return _KINDS.get(type) or next(by_prefix, type.partition("(")[0].lower())


def digits(type: str) -> tuple[int, int] | None:
    """The digits before and after the point that an integer or decimal type holds."""
    if match := re.fullmatch(r"DECIMAL\((\d+), ?(\d+)\)", type):
        return int(match[1]) - int(match[2]), int(match[2])
    return (_INTEGER_DIGITS[type], 0) if type in _INTEGER_DIGITS else None


def family(type: str) -> str:
    """Types of one family can be compared and combined."""
    kind = kind_of(type)
    return "number" if kind in NUMBERS else "date" if kind in MOMENTS else kind


def common_type(types: Iterable[str]) -> str | None:
    """The type that holds values of all these types without rounding, if there is one."""
    distinct = set(types) - {EMPTY}
    if len(distinct) <= 1:
        return next(iter(distinct), EMPTY)
    families = {family(type) for type in distinct}
    if families == {"text"}:
        return "VARCHAR"
    if families == {"date"}:
        is_zoned = bool(distinct & {ZONED, "TIMESTAMPTZ_NS"})
        if any(type.endswith("_NS") for type in distinct):
            return "TIMESTAMPTZ_NS" if is_zoned else "TIMESTAMP_NS"
        return ZONED if is_zoned else "TIMESTAMP"
    if families == {"list"}:
        item = common_type(type[: type.rindex("[")] for type in distinct)
        return item and f"{item}[]"
    if families != {"number"}:
        return None
    sizes = [size for type in distinct if (size := digits(type))]
    if len(sizes) < len(distinct):
        return "DOUBLE"
    whole, places = max(size[0] for size in sizes), max(size[1] for size in sizes)
    if all(kind_of(type) == "integer" for type in distinct):
        return "BIGINT" if whole <= _INTEGER_DIGITS["BIGINT"] else WIDE_INTEGER
    return f"DECIMAL({min(whole + places, MOST_DIGITS)},{places})"


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    type: str  # as DuckDB spells it
    # Set where a guessed column is text only because of stray or ambiguous values. It is a
    # sentence that names such a value and the setting that settles it.
    doubt: str | None = None

    @property
    def kind(self) -> str:
        return kind_of(self.type)

    @property
    def is_empty(self) -> bool:
        return self.type == EMPTY
