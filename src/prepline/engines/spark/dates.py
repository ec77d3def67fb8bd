"""Functions of dates, times and intervals."""

from collections.abc import Callable

from prepline.engines.spark import zones
from prepline.engines.spark.formats import formatted, parsed
from prepline.engines.spark.values import (
    MICROS_IN_A_DAY,
    Call,
    Form,
    Forms,
    Value,
    fill,
    interval,
    once,
)

_MOMENT = "date|timestamp|zoned|nanoseconds"
_PARTS = {
    "year": "year(@0)",
    "quarter": "quarter(@0)",
    "month": "month(@0)",
    "week|weekofyear": "weekofyear(@0)",
    "isoyear": "extract(YEAROFWEEK FROM @0)",
    "day|dayofmonth": "day(@0)",
    "dayofyear": "dayofyear(@0)",
    "dayofweek|weekday": "(dayofweek(@0) - 1)",
    "isodow": "(weekday(@0) + 1)",
    "dayname": "date_format(@0, 'EEEE')",
    "monthname": "date_format(@0, 'MMMM')",
    "last_day": "last_day(@0)",
}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_MICROS_IN = {
    "microsecond": 1,
    "millisecond": 1000,
    "second": 1_000_000,
    "minute": 60_000_000,
    "hour": 3_600_000_000,
    "day": MICROS_IN_A_DAY,
    "week": 7 * MICROS_IN_A_DAY,
}
_DAYS_IN = {"day": 1, "week": 7}
_FIRST_MONDAY_OF_2000 = 10_959 * MICROS_IN_A_DAY  # where DuckDB's buckets start


def _on_the_clock(template: str) -> Form:
    def part(call: Call) -> str:
        (value,) = call.arguments
        is_plain = value.type.kind == "date" and call.name not in ("hour", "minute", "second")
        return fill(template, value if is_plain else zones.as_timestamp(value, call.zone))

    return part


def _unit(call: Call) -> str:
    given = call.constant(0, "a part")
    unit: str = given.lower().removesuffix("s")
    if unit not in _MONTHS_IN and unit not in _MICROS_IN:
        raise call.refusal(f"for the part '{given}'")
    return unit


def _require_steady_clocks(call: Call) -> None:
    if call.zone != "UTC" and any(value.type.kind == "zoned" for value in call.arguments):
        raise call.refusal(f"in the time zone {call.zone}")


def _truncated(call: Call) -> str:
    unit, value = _unit(call), call.arguments[1]
    clock = zones.as_timestamp(value, call.zone)
    cut = f"CAST(date_trunc('{unit}', CAST({clock} AS TIMESTAMP_LTZ)) AS TIMESTAMP_NTZ)"
    if value.type.kind != "zoned":
        return cut
    if _MICROS_IN.get(unit, MICROS_IN_A_DAY) < MICROS_IN_A_DAY:
        _require_steady_clocks(call)
    return zones.instant(cut, call.zone)


def _boundaries_crossed(call: Call) -> str:
    unit = _unit(call)
    _require_steady_clocks(call)
    start, end = (zones.as_timestamp(value, call.zone) for value in call.arguments[1:])
    if unit == "week":
        if call.arguments[1].type.kind == "zoned":
            raise call.refusal("for weeks")
        return f"(datediff({end}, {start}) DIV 7)"

    def count(moment: str) -> str:
        if unit in _MONTHS_IN:
            return fill(f"((year(@0) * 12 + month(@0) - 1) DIV {_MONTHS_IN[unit]})", moment)
        return zones.floored(zones.micros(moment), _MICROS_IN[unit])

    return f"({count(end)} - {count(start)})"


def _whole_units(call: Call) -> str:
    unit = _unit(call)
    _require_steady_clocks(call)
    start, end = (zones.as_timestamp(value, call.zone) for value in call.arguments[1:])
    if unit in _MICROS_IN:
        return f"(({zones.micros(end)} - {zones.micros(start)}) DIV {_MICROS_IN[unit]})"

    def months(early: str, late: str) -> str:
        """A month from the 31st is complete on the last day of a shorter one."""
        count = f"((year({late}) - year({early})) * 12 + month({late}) - month({early}))"
        return f"({count} - IF(timestampadd(MONTH, {count}, {early}) > {late}, 1, 0))"

    template = f"(IF(@0 > @1, -{months('@1', '@0')}, {months('@0', '@1')}) DIV {_MONTHS_IN[unit]})"
    return fill(template, start, end)


def _moved(call: Call) -> str:
    """By months, then days, then time, which in a zone is time that passes."""
    value, span = sorted(call.arguments, key=lambda argument: argument.type.kind == "interval")
    sign = "-" if call.name == "-" else ""

    def moved(start: str, by: str) -> str:
        moment = zones.as_timestamp(Value(start, value.type), call.zone)
        for unit, part in (("MONTH", "months"), ("DAY", "days")):
            moment = f"timestampadd({unit}, {sign}{by}.{part}, {moment})"
        if value.type.kind == "zoned":
            is_exact = f"{by}.months = 0 AND {by}.days = 0"
            moment = f"IF({is_exact}, {start}, {zones.instant(moment, call.zone)})"
        return f"CAST(timestamp_micros({zones.micros(moment)} + {sign}{by}.micros) AS {wanted})"

    wanted = call.type.spark
    return once(value, lambda start: once(span, lambda by: moved(start, by)))


def _span(months: str, days: str, micros: str) -> str:
    """A template for an interval that is null where its first two arguments make it so."""
    return f"IF(({months}) + ({days}) + ({micros}) IS NULL, NULL, {interval(months, days, micros)})"


def _difference(call: Call) -> str:
    _require_steady_clocks(call)
    end, start = map(zones.micros, call.arguments)
    template = _span("0", f"@0 DIV {MICROS_IN_A_DAY}", f"@0 % {MICROS_IN_A_DAY}")
    return fill(template, f"({end} - {start})")


def _by_parts(part: Callable[[str], str]) -> str:
    return _span(*map(part, ("months", "days", "micros")))


def _bucket(call: Call) -> str:
    months, days, micros = call.constant(0, "a width")
    width = days * MICROS_IN_A_DAY + micros
    if months or width <= 0:
        raise call.refusal("for months")
    start = f"(@0 - pmod(@0 - {_FIRST_MONDAY_OF_2000}, {width}))"
    since = fill(start, zones.micros(call.arguments[1]))
    return f"CAST(timestamp_micros({since}) AS {call.type.spark})"


def _in_another_zone(call: Call) -> str:
    from zoneinfo import available_timezones

    zone, value = call.constant(0, "a zone"), call.arguments[1]
    if zone != "UTC" and ("/" not in zone or zone not in available_timezones()):
        raise call.refusal(f"for the zone '{zone}'")
    return (zones.wall_clock if value.type.kind == "zoned" else zones.instant)(value, zone)


def _joined(call: Call) -> str:
    day, time = sorted(call.arguments, key=lambda argument: argument.type.kind == "time")
    return zones.from_micros(f"{zones.micros(day)} + {time}")


_SECONDS = "CAST(round(@{} * 1e6) AS BIGINT)"
_IS_A_TIME = "@{0} BETWEEN 0 AND 23 AND @{1} BETWEEN 0 AND 59 AND @{2} >= 0 AND @{2} < 60"


def _time_of_day(*places: int) -> str:
    hour, minute, second = places
    return (
        f"IF(NOT ({_IS_A_TIME.format(*places)}), raise_error('Time out of range'), "
        f"(@{hour} * 60 + @{minute}) * 60000000 + {_SECONDS.format(second)})"
    )


_MAKE_DATE = "make_date(CAST(@0 AS INT), CAST(@1 AS INT), CAST(@2 AS INT))"
_LENGTH = f"((@0.months * 30 + @0.days) * {MICROS_IN_A_DAY} + @0.micros)"


def length_of(span: Value) -> str:
    """In microseconds, with 30 days to a month. DuckDB compares intervals by it."""
    return fill(_LENGTH, span)


FORMS: Forms = {
    **{f"{names}({_MOMENT})": _on_the_clock(template) for names, template in _PARTS.items()},
    **{
        f"{name}({_MOMENT}|time)": _on_the_clock(f"{name}(@0)")
        for name in ("hour", "minute", "second")
    },
    f"date_trunc|datetrunc(text, {_MOMENT})": _truncated,
    f"date_diff|datediff(text, {_MOMENT}, {_MOMENT})": _boundaries_crossed,
    f"date_sub|datesub(text, {_MOMENT}, {_MOMENT})": _whole_units,
    "time_bucket(interval, date|timestamp|zoned)": _bucket,
    "+(date, integer)": "date_add(@0, @1)",
    "+(integer, date)": "date_add(@1, @0)",
    "-(date, integer)": "date_sub(@0, @1)",
    "-(date, date)": "datediff(@0, @1)",
    "+|-(date|timestamp|zoned, interval)": _moved,
    "+(interval, date|timestamp|zoned)": _moved,
    "+(date, time)": _joined,
    "+(time, date)": _joined,
    "+(time, interval)": f"pmod(@0 + @1.micros, {MICROS_IN_A_DAY})",
    "-(time, interval)": f"pmod(@0 - @1.micros, {MICROS_IN_A_DAY})",
    "-(timestamp|zoned, timestamp|zoned)": _difference,
    "+(interval, interval)": _by_parts(lambda part: f"@0.{part} + @1.{part}"),
    "-(interval, interval)": _by_parts(lambda part: f"@0.{part} - @1.{part}"),
    "-(interval)": _by_parts(lambda part: f"-@0.{part}"),
    "*(interval, integer)": _by_parts(lambda part: f"@0.{part} * @1"),
    "*(integer, interval)": _by_parts(lambda part: f"@0 * @1.{part}"),
    **{f"to_{unit}s(integer)": _span(f"@0 * {n}", "0", "0") for unit, n in _MONTHS_IN.items()},
    **{f"to_{unit}s(integer)": _span("0", f"@0 * {n}", "0") for unit, n in _DAYS_IN.items()},
    **{
        f"to_{unit}s(integer)": _span("0", "0", f"@0 * {_MICROS_IN[unit]}L")
        for unit in ("hour", "minute", "microsecond")
    },
    "to_seconds(float)": _span("0", "0", "rint(@0 * 1e6)"),
    "normalized_interval(interval)": "@0",  # bound around what is compared, which `length_of` does
    "day|dayofmonth(interval)": "@0.days",
    "make_date(integer, integer, integer)": _MAKE_DATE,
    "make_time(integer, integer, float)": _time_of_day(0, 1, 2),
    "make_timestamp(integer, integer, integer, integer, integer, float)": zones.from_micros(
        f"{zones.micros(_MAKE_DATE)} + {_time_of_day(3, 4, 5)}"
    ),
    "epoch(date|timestamp|zoned)": f"({zones.micros('@0')} / 1e6)",
    "epoch_us(date|timestamp|zoned)": zones.micros("@0"),
    "epoch_ms(date|timestamp|zoned)": (
        f"(({zones.micros('@0')} + IF({zones.micros('@0')} < 0, -500, 500)) DIV 1000)"
    ),
    "epoch_ms(integer)": zones.from_micros("@0 * 1000"),
    "to_timestamp(float)": "timestamp_micros(CAST(rint(@0 * 1e6) AS BIGINT))",
    "timezone(text, timestamp|zoned)": _in_another_zone,
    "strftime(date|timestamp|zoned, text)": formatted,
    "strptime|try_strptime(text, text|list)": parsed,
    "now|get_current_timestamp()": "current_timestamp()",
    "current_date|today()": lambda call: f"CAST({zones.wall_clock('now()', call.zone)} AS DATE)",
}
