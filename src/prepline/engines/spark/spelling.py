"""Values as text, spelt as DuckDB spells them."""

from prepline.engines.spark import zones
from prepline.engines.spark.types import DOUBLE, Refused
from prepline.engines.spark.values import Value, beyond_spark, fill, let, once, text, variable

_NEEDS_QUOTES_IN_A_LIST = r"""(?i)\A(?:\s|\z|null\z)|\s\z|[,:='"(){}\[\]\\]"""


def as_text(value: Value, zone: str) -> str:
    type = value.type
    match type.kind:
        case "text" | "uuid" | "json":
            return value.sql
        case "decimal" if type.width == type.scale:
            return f"replace(CAST({value} AS STRING), '0.', '.')"
        case "null" | "boolean" | "integer" | "unsigned" | "decimal":
            return f"CAST({value} AS STRING)"
        case "float":
            return once(value, _float)
        case "single":
            return as_text(Value(f"CAST(CAST({value} AS STRING) AS DOUBLE)", DOUBLE), zone)
        case "date" | "timestamp":
            return _moment(value.sql)
        case "zoned":
            return once(value, lambda at: _zoned(at, zone))
        case "nanoseconds":
            whole = _moment(zones.from_micros(f"{zones.floored('@0', 10**9)} * 1000000"))
            return fill(f"concat({whole}, {_fraction('pmod(@0, 1000000000)', 9)})", value)
        case "time":
            return once(value, _clock)
        case "interval":
            return once(value, _interval)
        case "list":
            return _list(value, zone)
    raise Refused(f"values of the type {type.id} as text")


def _float(x: str) -> str:
    """Java writes 1.0E7 for 10000000.0, and at times more digits than the value needs."""
    tries = [f"format_string('%.{places}e', {x})" for places in (0, 14, 15)]
    shortest = " ".join(f"WHEN CAST({one} AS DOUBLE) = {x} THEN {one}" for one in tries)
    digits = f"CASE {shortest} ELSE format_string('%.16e', {x}) END"
    plain = rf"regexp_replace(CAST(CAST({digits} AS DECIMAL(38,21)) AS STRING), r'(?<=\d)0+$', '')"
    return (
        f"CASE WHEN abs({x}) >= 1e-3 AND abs({x}) < 1e7 OR {x} = 0 THEN CAST({x} AS STRING) "
        f"WHEN {x} IS NULL THEN NULL WHEN isnan({x}) THEN 'nan' "
        f"WHEN abs({x}) = CAST('Infinity' AS DOUBLE) THEN IF({x} < 0, '-inf', 'inf') "
        f"WHEN abs({x}) >= 1e-4 AND abs({x}) < 1e16 THEN {plain} "
        rf"ELSE regexp_replace({digits}, r'\.?0*e', 'e') END"
    )


def _moment(value: str) -> str:
    template = (
        "CASE WHEN year(@0) BETWEEN 1 AND 9999 THEN CAST(@0 AS STRING) "
        "WHEN year(@0) BETWEEN 10000 AND 99999 THEN substring(CAST(@0 AS STRING), 2) "
        f"WHEN @0 IS NOT NULL THEN {beyond_spark('@0', 'for a date')} END"
    )
    return fill(template, value)


def _zoned(at: str, zone: str) -> str:
    clock = zones.wall_clock(at, zone)
    if zone == "UTC":
        return f"concat({_moment(clock)}, '+00')"
    offset = f"(({zones.micros(clock)} - unix_micros({at})) DIV 1000000)"
    clock_form = (
        "format_string('%02d:%02d:%02d', abs(@0) DIV 3600, abs(@0) DIV 60 % 60, abs(@0) % 60)"
    )
    template = f"concat(IF(@0 < 0, '-', '+'), regexp_replace({clock_form}, '(:00)+$', ''))"
    return f"concat({_moment(clock)}, {fill(template, offset)})"


def _fraction(count: str, places: int) -> str:
    return f"rtrim('.', rtrim('0', concat('.', lpad(CAST({count} AS STRING), {places}, '0'))))"


def _clock(t: str) -> str:
    parts = f"{t} DIV 3600000000, {t} DIV 60000000 % 60, {t} DIV 1000000 % 60"
    return f"concat(format_string('%02d:%02d:%02d', {parts}), {_fraction(f'{t} % 1000000', 6)})"


def _interval(span: str) -> str:
    counts = {
        "year": f"({span}.months DIV 12)",
        "month": f"({span}.months % 12)",
        "day": f"{span}.days",
    }
    words = [
        f"IF({count} = 0, NULL, concat({count}, ' {unit}', IF(abs({count}) = 1, '', 's')))"
        for unit, count in counts.items()
    ]
    clock = f"concat(IF({span}.micros < 0, '-', ''), {_clock(f'abs({span}.micros)')})"
    shown = f"IF({span}.micros <> 0 OR {span}.months = 0 AND {span}.days = 0, {clock}, NULL)"
    return f"IF({span}.days IS NULL, NULL, concat_ws(' ', {', '.join(words)}, {shown}))"


def _list(value: Value, zone: str) -> str:
    def quoted(item: str) -> str:
        escaped = rf"""regexp_replace({item}, r"['\\]", r'\\$0')"""
        needs_quotes = f"{item} RLIKE {text(_NEEDS_QUOTES_IN_A_LIST)}"
        return f"""IF({needs_quotes}, concat("'", {escaped}, "'"), {item})"""

    item = Value(variable(), value.type.item)
    spelt = as_text(item, zone)
    if item.type.kind not in ("list", "integer", "decimal", "boolean"):
        spelt = let(spelt, quoted)
    return f"concat('[', array_join(transform({value}, {item} -> {spelt}), ', ', 'NULL'), ']')"


def in_exponent_form(value: Value, count: Value) -> str:
    """As `format('{:.{}e}')`. Java pads the shortest digits with zeros, so the true ones are found
    by doubling or halving the float's whole-number part in decimal."""

    def spelt(x: str, places: str, twos: str) -> str:
        whole = f"CAST(CAST(abs({x}) / power(2, {twos}) AS BIGINT) AS STRING)"
        start = (
            f"named_struct('digits', CAST(rpad({whole}, 36, '0') AS DECIMAL(38,0)), "
            f"'tens', length({whole}) - 1)"
        )
        grown = f"(s.digits * IF({twos} > 0, 2, 5))"
        carries = f"{grown} >= 1e36BD"
        step = (
            f"named_struct('digits', CAST(IF({carries}, floor({grown}, -1) / 10, {grown}) AS "
            f"DECIMAL(38,0)), 'tens', s.tens + IF({carries}, 1, 0) - IF({twos} > 0, 0, 1))"
        )
        cut = f"overlay(CAST(s.digits AS STRING), '.', CAST({places} AS INT) + 2, 0)"
        kept = f"CAST(bround(CAST(left({cut}, {places} + 10) AS DECIMAL(38,8))) AS STRING)"
        end = (
            f"concat(IF({x} < 0, '-', ''), rtrim('.', overlay(left({kept}, {places} + 1), '.', 2, "
            f"0)), format_string('e%+03d', s.tens + length({kept}) - {places} - 1))"
        )
        steps = f"array_repeat(0, abs({twos}))"
        return f"aggregate({steps}, {start}, (s, each) -> {step}, s -> {end})"

    def checked(x: str, places: str) -> str:
        twos = f"CAST(greatest(floor(log2(abs({x}))) - 53, -1074) AS INT)"
        return (
            f"CASE WHEN {x} IS NULL OR {places} IS NULL THEN NULL "
            f"WHEN isnan({x} - {x}) THEN {_float(x)} "
            f"WHEN {x} = 0 THEN format_string(concat('%.', {places}, 'e'), {x}) "
            f"WHEN {places} > 28 THEN {beyond_spark(x, 'to so many digits')} "
            f"ELSE {let(twos, lambda named: spelt(x, places, named))} END"
        )

    return let(value, lambda x: let(count, lambda places: checked(x, places)))
