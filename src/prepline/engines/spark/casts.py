"""Casts, with DuckDB's rounding and its idea of what text is a number or a date."""

from decimal import Decimal

from prepline.engines.spark import zones
from prepline.engines.spark.spelling import as_text
from prepline.engines.spark.types import DOUBLE, TIMESTAMP, Refused, Type
from prepline.engines.spark.values import (
    MICROS_IN_A_DAY,
    Value,
    beyond_spark,
    failure,
    fill,
    let,
    null,
    number,
    once,
    text,
    variable,
)

_EXACT = ("integer", "unsigned", "decimal")
_FLOATS = ("float", "single")
_MOMENTS = ("date", "timestamp", "zoned", "nanoseconds")
_BITS = {"TINYINT": 7, "SMALLINT": 15, "INTEGER": 31, "BIGINT": 63, "HUGEINT": 126}

_DIGITS = r"\d++(?:_\d++)*+"
_NUMBER = rf"[-+]?(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?\d++)?"
_CLOCK = r"(?:[01]?\d|2[0-3]):[0-5]?\d(?::[0-5]?\d(?:\.\d+)?)?"
_OFFSET = r"(?:Z|[-+](?:0\d|1[0-7])(?::?[0-5]\d)?)"
# Groups: year, separator, month, day, clock, offset.
_MOMENT = (
    rf"\A\s*(\d{{1,4}})([-/])(\d\d?)\2(\d\d?)"
    rf"(?:[ T]({_CLOCK})({_OFFSET})?)?\s*\z"
)
# What DuckDB may read besides. Such text is never taken for something else, or for null.
_RARE = {
    "integer": r"(?i)\A\s*0(?:x[\da-f_]+|b[01_]+)\s*\z",
    "float": r"(?i)\A\s*(?:\+-|[-+]?nan\()",
    "time": r"\A\s*(?:\d+:|\d+[-/\\ ]\d+[-/\\ ]\d+[ T]\d)",
    "moment": r"(?i)\A\s*-?(?:\d+([-/\\ ])\d\d?\1\d\d?(?!\d)|inf(?:inity)?\s*\z|epoch\s*\z)",
}


def cast(value: Value, to: Type, zone: str, *, is_tried: bool = False) -> Value:
    old, new = value.type.kind, to.kind
    if value.type == to:
        return value
    if old == "null":  # which is also the type of `error()`
        return Value(f"CAST({value} AS {to.spark})", to) if "raise_error" in value.sql else null(to)
    if old in _EXACT and value.constant is not None and _holds(to, value.constant):
        return number(value.constant, to)
    if new == "text":
        return Value(as_text(value, zone), to)
    if old == "text":
        return Value(once(value, lambda given: _read(given, to, zone, is_tried)), to)
    if old == new == "list":
        item = Value(variable(), value.type.item)
        each = cast(item, to.item, zone, is_tried=is_tried)
        return Value(f"transform({value}, {item} -> {each})", to)
    sql = _number(value, to, is_tried) or _moment(value, to, zone)
    if sql is None:
        raise Refused(f"a cast from {value.type.id} to {to.id}")
    return Value(sql, to)


def _holds(type: Type, value: Decimal | int) -> bool:
    if type.kind == "decimal":
        places = -int(Decimal(value).as_tuple().exponent)
        return places <= type.scale and abs(value) < 10 ** (type.width - type.scale)
    is_whole = isinstance(value, int) and abs(value) < 2 ** _BITS.get(type.id, 0)
    return type.kind == "float" or (type.kind == "integer" and is_whole)


def half_up(x: str) -> str:
    """A float rounded to a whole one, away from zero. Spark's `round` loses the sign of zero."""
    return fill("(signum(@0) * round(abs(@0)))", x)


def _number(value: Value, to: Type, is_tried: bool) -> str | None:
    old, new, sql = value.type.kind, to.kind, value.sql
    if old not in (*_EXACT, *_FLOATS, "boolean"):
        return None
    word = "TRY_CAST" if is_tried else "CAST"
    if new == "boolean":
        return f"({sql} <> 0)"
    if new == "single" and old == "float":
        fits = "abs(@0) <= 3.4028235677973366e38 OR @0 IS NULL OR isnan(@0 - @0)"
        beyond = "NULL" if is_tried else failure("", "@0", " is too large for a FLOAT.")
        return fill(f"IF({fits}, CAST(@0 AS FLOAT), {beyond})", sql)
    if new not in ("integer", "decimal", *_FLOATS):
        return None
    if old in _FLOATS and new in _EXACT:
        if old == "single" and new == "decimal":
            return None
        scaled = half_up(f"({sql} * 1e{to.scale})") if new == "decimal" else f"rint({sql})"
        sql = once(scaled, lambda whole: _exactly(whole, is_tried))
        sql = f"({sql} * 1e-{to.scale}BD)" if to.scale else sql
    elif old == "decimal" and new == "integer":
        sql = f"round({sql})"
    return f"{word}({sql} AS {to.spark})"


def _exactly(whole: str, is_tried: bool) -> str:
    """A whole float as a decimal. Spark would go by its shortest digits, and give null for NaN."""
    high = f"rint({whole} / power(2, 62))"
    low = f"CAST({whole} - {high} * power(2, 62) AS BIGINT)"
    beyond = "NULL" if is_tried else failure("the float ", whole, " is out of range.")
    return (
        f"CASE WHEN abs({whole}) < 9e18 THEN CAST(CAST({whole} AS BIGINT) AS DECIMAL(38,0)) "
        f"WHEN abs({whole}) < 4e37 THEN CAST({high} AS BIGINT) * {2**62}BD + {low} "
        f"WHEN {whole} IS NOT NULL THEN {beyond} END"
    )


def _moment(value: Value, to: Type, zone: str) -> str | None:
    if value.type.kind not in _MOMENTS:
        return None
    clock = zones.as_timestamp(value, zone)
    match to.kind:
        case "date":
            return f"CAST({clock} AS DATE)"
        case "timestamp" if value.type.kind == "nanoseconds":  # this one rounds
            return zones.from_micros(fill("((@0 + IF(@0 < 0, -500, 500)) DIV 1000)", value))
        case "timestamp":
            return clock
        case "zoned" if value.type.kind != "nanoseconds":
            return zones.instant(clock, zone)
        case "nanoseconds":
            return f"({zones.micros(clock)} * 1000)"
        case "time" if value.type.kind == "timestamp":
            return f"pmod({zones.micros(clock)}, {MICROS_IN_A_DAY})"
    return None


def _read(given: str, to: Type, zone: str, is_tried: bool) -> str:
    """`given` is text."""
    bare = rf"translate({given}, ' _\t\n\r\u000b\u000c', '')"

    def matches(pattern: str) -> str:
        return f"{given} RLIKE {text(pattern)}"

    match to.kind:
        case "boolean":
            words = {"TRUE": "true|t|yes|y|1", "FALSE": "false|f|no|n|0"}
            ways = [(matches(rf"(?i)\A(?:{word})\z"), truth) for truth, word in words.items()]
        case "integer" | "decimal":
            rounded = f"TRY_CAST({bare} AS {to.spark if to.scale else 'DECIMAL(38,0)'})"
            ways = [
                (matches(r"\A-?\d++\z"), f"TRY_CAST({given} AS {to.spark})"),
                (matches(rf"\A\s*{_NUMBER}\s*\z"), f"TRY_CAST({rounded} AS {to.spark})"),
            ]
            if to.kind == "decimal":
                ways[0] = (matches(r"\A-?\d++(?:\.\d++)?\z"), ways[0][1])
        case "float" | "single":
            any_float = rf"(?i)\A\s*(?:{_NUMBER}|[-+]?inf(?:inity)?)\s*\z"
            ways = [
                (matches(any_float), f"CAST({bare} AS {to.spark})"),
                (matches(r"(?i)\A\s*[-+]?nan\s*\z"), f"CAST('NaN' AS {to.spark})"),
            ]
        case "time":
            clock = f"CAST(concat('1970-01-01 ', {bare}) AS TIMESTAMP_NTZ)"
            ways = [(matches(rf"\A\s*{_CLOCK}\s*\z"), zones.micros(clock))]
        case "date" | "timestamp" | "zoned" | "nanoseconds":
            ways = [(matches(_MOMENT), _read_moment(given, to, zone))]
            if to.kind == "date":
                ways.insert(0, (matches(r"\A\d{4}-\d\d-\d\d\z"), f"TRY_CAST({given} AS DATE)"))
            else:  # after a day and a space, DuckDB wants a time
                ways.insert(0, (matches(r"\A\s*[-/\d]+ \z"), "NULL"))
        case _:
            raise Refused(f"a cast from text to {to.id}")
    kind = "moment" if to.kind in _MOMENTS else DOUBLE.kind if to.kind in _FLOATS else to.kind
    if kind in _RARE:
        ways.append((matches(_RARE[kind]), beyond_spark(given, f"for a {to.id}")))
    sql = f"CASE {' '.join(f'WHEN {test} THEN {result}' for test, result in ways)} END"
    if is_tried:
        return sql
    refusal = failure("Could not convert string '", given, f"' to {to.id}")
    return f"coalesce({sql}, IF({given} IS NULL, NULL, {refusal}))"


def _read_moment(given: str, to: Type, zone: str) -> str:
    def arranged(groups: str) -> str:
        return f"regexp_replace({given}, {text(_MOMENT)}, '{groups}')"

    year = f"lpad({arranged('$1')}, 4, '0')"
    clock = f"TRY_CAST({year} || {arranged('-$3-$4 $5')} AS TIMESTAMP_NTZ)"
    if to.kind == "zoned":
        digits = f"CAST(rpad(translate({arranged('$6')}, 'Z:', '+'), 5, '0') AS INT)"
        ahead = fill("(@0 DIV 100 * 60 + @0 % 100) * 60000000", digits)
        offset = f"timestamp_micros({zones.micros(clock)} - {ahead})"
        local = let(clock, lambda named: zones.instant(named, zone))
        return f"IF({arranged('$6')} = '', {local}, {offset})"
    if to.kind == "nanoseconds":
        rest = rf"CAST(rpad(regexp_extract({given}, r'\.\d{{6}}(\d{{1,3}})'), 3, '0') AS INT)"
        return f"try_add(try_multiply({zones.micros(clock)}, 1000), {rest})"
    return cast(Value(clock, TIMESTAMP), to, zone).sql
