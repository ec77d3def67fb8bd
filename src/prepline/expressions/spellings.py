"""How people spell numbers, dates and times, as patterns that Python and the engine both read."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from prepline.errors import PreplineError

# Unicode's spaces, which are what the engine's `trim` removes.
SPACES = " \u00a0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
MINUS = "\u2212"
CURRENCIES = "$€£¥"
GROUP_MARKS = " \u00a0\u202f'\u2019"  # beside the point and the comma
OTHER_MARK = {".": ",", ",": "."}
EXPONENT = r"(?:[eE][-+]?\d{1,3})"
# Both a number with three decimals and one with a thousands mark.
EITHER_MARK = r"[1-9]\d{0,2}[.,]\d{3}"


@dataclass(frozen=True)
class Spelling:
    """How one column's values are written."""

    decimal: str = "."
    thousands: str = ""
    date_format: str | None = None  # in strftime codes; None for ISO 8601


@cache
def matcher(pattern: str) -> Callable[[str], re.Match[str] | None]:
    return re.compile(pattern, re.ASCII).fullmatch


def any_of(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def unsigned(mark: str, places: int | None = None, *, is_grouped: bool = True) -> str:
    """A number with no sign or leading zero, and at most this many decimals."""
    whole = any_of("0", r"[1-9]\d*", *([_grouped(mark)] if is_grouped else []))
    if places == 0:
        return whole
    fraction = rf"[{mark}]\d" + (f"{{1,{places}}}" if places else "+")
    return any_of(f"{whole}(?:{fraction})?", fraction)


def _grouped(mark: str) -> str:
    in_threes = (
        rf"[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+" for group in (OTHER_MARK[mark], GROUP_MARKS)
    )
    in_lakhs = [r"[1-9]\d?(?:,\d\d)+,\d{3}"] if mark == "." else []
    return any_of(*in_threes, *in_lakhs)


def any_number(mark: str) -> str:
    """All that counts as a number once the user has said that it is one."""
    digits = any_of(unsigned(mark), rf"\d+(?:[{mark}]\d*)?")
    symbol, space = f"[{CURRENCIES}]", f"[{SPACES}]?"
    amount = f"(?:{symbol}{space}-?)?{digits}{EXPONENT}?(?:{space}{symbol})?"
    return any_of(f"[-+{MINUS}]?{amount}-?", rf"\({amount}\)")


ISO = "ISO 8601"
_MONTH, _DAY = "(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_HOUR, _SIXTY = r"(?:[01]?\d|2[0-3])", r"[0-5]\d"
_MONTH_NAME = (
    "(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_CODES = {
    "Y": r"\d{4}",
    "y": r"\d\d",
    "m": _MONTH,
    "d": _DAY,
    "b": _MONTH_NAME,
    "B": _MONTH_NAME,
    "a": "[A-Za-z]{3}",
    "A": "[A-Za-z]{6,9}",
    "j": r"\d{1,3}",
    "H": _HOUR,
    "I": _MONTH,
    "M": r"[0-5]?\d",
    "S": r"[0-5]?\d",
    "f": r"\d{1,6}",
    "p": "[AaPp][Mm]",
    "z": r"(?:Z|[-+]\d\d(?::?\d\d)?)",
    "%": "%",
}
_CODE = re.compile("%-?(.?)")

ISO_DAY = r"\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])"
ZONE = r"(?: ?(?:Z|UTC|[-+](?:0\d|1[0-4])(?::?[0-5]\d)?))"
MICROSECONDS, NANOSECONDS = r"\d{1,6}0*", r"\d{1,9}0*"
FINER_THAN_MICROSECONDS = r".*:\d\d\.\d{6}0*[1-9].*"
CLOCK_24 = rf"{_HOUR}:{_SIXTY}(?::{_SIXTY}(?:\.\d{{1,6}})?)?"
CLOCK = any_of(CLOCK_24, f"{_MONTH}:{_SIXTY}(?::{_SIXTY})? ?[AaPp][Mm]")
CLOCK_FORMATS = (
    *("%H:%M", "%H:%M:%S", "%H:%M:%S.%f"),
    *("%I:%M %p", "%I:%M:%S %p", "%I:%M%p", "%I:%M:%S%p"),
)

CLEAR_FORMATS = (
    *("%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d"),
    *("%d %b %Y", "%d-%b-%Y", "%d/%b/%Y", "%b %d, %Y", "%b %d %Y"),
)
DAY_FIRST_FORMATS = ("%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y")
MONTH_FIRST_FORMATS = ("%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y")
_PAST_TWELVE, _YEAR_AND_CLOCK = r"(?:1[3-9]|2\d|3[01])", rf"[/.-]\d{{4}}(?: {CLOCK})?"
ONLY_DAY_FIRST = f"{_PAST_TWELVE}[/.-]{_MONTH}{_YEAR_AND_CLOCK}"
ONLY_MONTH_FIRST = f"{_MONTH}[/.-]{_PAST_TWELVE}{_YEAR_AND_CLOCK}"
EITHER_FIRST = f"{_MONTH}[/.-]{_MONTH}{_YEAR_AND_CLOCK}"
SHORT_YEAR = (
    any_of(f"{_DAY}/{_DAY}/", r"[0-3]\d\.[01]\d\.", f"{_DAY}[ -]{_MONTH_NAME}[ -]")
    + rf"\d\d(?: {CLOCK})?"
)


def iso_clock(fraction: str = MICROSECONDS) -> str:
    return rf"(?:[ T]{_HOUR}:{_SIXTY}(?::{_SIXTY}(?:\.{fraction})?)?)"


def codes_of(date_format: str) -> set[str]:
    return set(_CODE.findall(date_format))


def has_day(date_format: str) -> bool:
    return not codes_of(date_format).isdisjoint("YymdbBj")


def has_clock(date_format: str) -> bool:
    return not codes_of(date_format).isdisjoint("HIMS")


@cache
def format_pattern(date_format: str) -> str:
    """What a strftime format matches. The engine alone would read the year 25 for %Y."""
    codes = codes_of(date_format)
    if codes - _CODES.keys() or not (has_day(date_format) or has_clock(date_format)):
        known = " ".join(f"%{code}" for code in _CODES)
        raise PreplineError(
            f'"{date_format}" is no date format. Write it like %d/%m/%Y, with the codes {known}.',
            setting="date_format",
        )
    if has_day(date_format) and codes.isdisjoint("Yy"):
        raise PreplineError(
            f'"{date_format}" has no year. Add %Y, or %y for two digits.', setting="date_format"
        )
    is_packed = re.search("%[YymdHMS]%[YymdHMS]", date_format)  # only widths tell the parts apart
    parts = _CODE.split(date_format)
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = [
        _CODES[code].replace("?[", "[").replace(r"?\d", r"\d") if is_packed else _CODES[code]
        for code in parts[1::2]
    ]
    return "".join(parts)
