"""Values that users type: numbers, dates and booleans, read strictly and made into literals."""

import re
from datetime import date, datetime, time
from decimal import Decimal

from sqlglot import exp

from prepline import trees
from prepline.columns import MOST_DIGITS, ZONED, family
from prepline.errors import PreplineError

Scalar = str | Decimal | bool | date | datetime | time

_NUMBER = re.compile(
    r"(?P<sign>[-+]?)[$€£]?(?P<late_sign>-?)"
    r"(?P<digits>(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d*)?(?:e[-+]?\d{1,3})?|\.\d+)",
    re.ASCII | re.IGNORECASE,
)
_DAY_OR_MONTH_FIRST = re.compile(r"\d{1,2}[/.-]\d{1,2}[/.-]\d{2,4}\b.*")
_FINER_THAN_MICROSECONDS = re.compile(r"[.,]\d{6}0*[1-9]")


def read_number(text: str) -> Decimal:
    match = _NUMBER.fullmatch(text.strip())
    if not match or (match["sign"] and match["late_sign"]):
        raise PreplineError(f'"{text}" is not a number. Write it like 1250.5 or 1,250.50.')
    value = Decimal(match["sign"] + match["late_sign"] + match["digits"].replace(",", ""))
    if sum(map(str.isdigit, f"{value:f}")) > MOST_DIGITS:
        raise PreplineError(f'"{text}" has more than {MOST_DIGITS} digits. Shorten it.')
    return value


def read_boolean(text: str) -> bool:
    word = text.strip().lower()
    if word not in ("true", "false"):
        raise PreplineError(f'"{text}" is not a boolean. Write true or false.')
    return word == "true"


def read_date(text: str) -> date:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise _not_iso(text, "a date", "2025-03-31") from None


def read_datetime(text: str) -> datetime:
    _refuse_lost_fractions(text)
    try:
        return datetime.fromisoformat(text.strip())
    except ValueError:
        raise _not_iso(text, "a date and time", "2025-03-31T09:30:00") from None


def read_time(text: str) -> time:
    _refuse_lost_fractions(text)
    try:
        return time.fromisoformat(text.strip())
    except ValueError:
        raise _not_iso(text, "a time", "09:30:00") from None


def _refuse_lost_fractions(text: str) -> None:
    if _FINER_THAN_MICROSECONDS.search(text):
        raise PreplineError(f'"{text}" is finer than a microsecond. Give at most six decimals.')


def _not_iso(text: str, wanted: str, example: str) -> PreplineError:
    is_ambiguous = _DAY_OR_MONTH_FIRST.fullmatch(text.strip())
    cause = "is ambiguous: the day or the month could come first" if is_ambiguous else None
    return PreplineError(f'"{text}" {cause or f"is not {wanted}"}. Write it like {example}.')


def read_as(text: str, type: str) -> Scalar:
    """The value that `text` stands for beside a column of this type. Nothing is rounded."""
    match family(type):
        case "number":
            return read_number(text)
        case "boolean":
            return read_boolean(text)
        case "time":
            return read_time(text)
        case "date":
            has_time = len(text.strip()) > len("2025-03-31")
            return read_datetime(text) if has_time else read_date(text)
    return text


def literal(value: Scalar) -> exp.Expr:
    match value:
        case str():
            return trees.text(value)
        case bool():
            return exp.Boolean(this=value)
        case Decimal():
            unsigned = exp.Literal(this=f"{value.copy_abs():f}", is_string=False)
            return exp.Paren(this=exp.Neg(this=unsigned)) if value < 0 else unsigned
        case datetime():
            return trees.cast(trees.text(str(value)), ZONED if value.tzinfo else "TIMESTAMP")
        case date():
            return trees.cast(trees.text(str(value)), "DATE")
        case time():
            return trees.cast(trees.text(str(value)), "TIME")


def split_list(text: str) -> list[str]:
    """`Cork, New York` as its trimmed items."""
    return [item for part in text.split(",") if (item := part.strip())]
