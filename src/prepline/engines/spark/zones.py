"""Instants and wall clocks. The session is in UTC, because Spark passes even a timestamp with no
zone through the session's, and would move one that falls in a daylight-saving gap."""

from prepline.engines.spark.values import Value, fill, text


def micros(moment: Value | str) -> str:
    return f"unix_micros(CAST({moment} AS TIMESTAMP_LTZ))"


def from_micros(count: str) -> str:
    return f"CAST(timestamp_micros({count}) AS TIMESTAMP_NTZ)"


def floored(count: Value | str, unit: int) -> str:
    """Division that rounds down before 1970 too."""
    return fill(f"((@0 - pmod(@0, {unit})) DIV {unit})", count)


def wall_clock(instant: Value | str, zone: str) -> str:
    in_utc = f"CAST({instant} AS TIMESTAMP_NTZ)"
    return in_utc if zone == "UTC" else f"convert_timezone('UTC', {text(zone)}, {in_utc})"


def instant(clock: Value | str, zone: str) -> str:
    """Of a time that the clocks show twice, Spark takes the first and DuckDB the second."""
    if zone == "UTC":
        return f"CAST({clock} AS TIMESTAMP_LTZ)"
    there = text(zone)
    later = f"(convert_timezone({there}, 'UTC', @0 + INTERVAL 24 HOURS) - INTERVAL 24 HOURS)"
    template = (
        f"CAST(IF(convert_timezone('UTC', {there}, {later}) = @0, {later}, "
        f"convert_timezone({there}, 'UTC', @0)) AS TIMESTAMP_LTZ)"
    )
    return fill(template, clock)


def as_timestamp(value: Value, zone: str) -> str:
    """Any date or time as the timestamp that a clock in the flow's zone shows."""
    match value.type.kind:
        case "zoned":
            return wall_clock(value, zone)
        case "date":
            return f"CAST({value} AS TIMESTAMP_NTZ)"
        case "time":
            return from_micros(value.sql)
        case "nanoseconds":
            return from_micros(floored(value, 1000))
    return value.sql
