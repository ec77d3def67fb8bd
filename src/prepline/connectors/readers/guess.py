"""Decides a column's type from its values. Nothing is guessed that would change one."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from datetime import date
from enum import IntEnum

from prepline.columns import DIGITS_OF_A_FLOAT, EMPTY, MOST_DIGITS, WIDE_INTEGER
from prepline.errors import Remedy
from prepline.expressions import spellings as spelt
from prepline.expressions.declared import decimal_type, timestamp_type, which_first, which_mark
from prepline.expressions.reading import Reading, moment_pattern
from prepline.expressions.spellings import ISO, MINUS, SPACES, Spelling, any_of, matcher

_SIGN = f"[-+{MINUS}]?"
_NUMBER = {mark: _SIGN + spelt.unsigned(mark) + f"{spelt.EXPONENT}?" for mark in ".,"}
_ANY_NUMBER = any_of(*_NUMBER.values())
_DRESSED_NUMBER = any_of(spelt.any_number("."), spelt.any_number(",")) + " ?%?"
_ISO_MOMENT = rf"{spelt.ISO_DAY}(?:{spelt.iso_clock(spelt.NANOSECONDS)}{spelt.ZONE}?)?"
_FORMATS = (*spelt.CLEAR_FORMATS, *spelt.DAY_FIRST_FORMATS, *spelt.MONTH_FIRST_FORMATS)
_OTHER_MOMENT = any_of(*map(moment_pattern, _FORMATS))
_has_digit = re.compile("[0-9]").search
_has_year = re.compile(r"(?:.{,14}\W)?[0-9]{4}\b").match  # no later than in September 30, 2025
_SCORE = r"\d:\d\d"  # as likely a score, a scale or a length as a time of day
_CODE = r"0\d+|\+\d+|\d+[eE]\d+"
_ADDRESS = r"\d{3}(?:[ .]\d{3})+|\d{1,3}(?:\.\d{3}){3}"  # of a telephone or a computer
_PLACEHOLDER = (
    "(?i:n[/.]?[adk][.]?|null|none|nil|nan|-?inf|unknown|missing|tb[acd]"
    "|[-–—?.*…:]+|#[a-z/0]+[!?]?)"  # noqa: RUF001
)
TEXT = Reading("VARCHAR")
_EITHER_MARK = (
    Remedy("Point marks decimals", {"decimal": "."}),
    Remedy("Comma marks decimals", {"decimal": ","}),
)


class Origin(IntEnum):
    """What the file's format says about a column. Where files differ, the highest holds."""

    QUOTED = 0  # JSON strings, which are not numbers
    TYPED_IN = 1
    EXACT = 2  # JSON numbers
    BINARY = 3  # a workbook's floats


@dataclass(frozen=True)
class Hints:
    decimal: str | None = None
    date_format: str | None = None
    origin: Origin = Origin.TYPED_IN
    delimiter: str | None = None
    marks_shown: frozenset[str] = frozenset()  # the decimal marks that other columns prove

    @property
    def known_mark(self) -> str | None:
        if self.origin is Origin.EXACT:
            return "."
        return self.decimal or ("." if self.origin is Origin.BINARY else None)


@dataclass(frozen=True)
class Guess:
    reading: Reading
    doubt: str | None = None  # why a column that is nearly numbers or dates is text
    setting: str = "types"  # what settles that
    mark_shown: str | None = None
    leans: bool = False  # its decimal mark is up to other columns
    remark: str | None = None  # like `doubt`, but ordering the text is fine
    remedies: tuple[Remedy, ...] = ()


def is_number(text: str) -> bool:
    return bool(_has_digit(text) and matcher(_DRESSED_NUMBER)(text.strip(SPACES)))


def is_moment(text: str) -> bool:
    value = text.strip(SPACES)
    return _is_dated(value) or bool(matcher(spelt.SHORT_YEAR)(value) or matcher(spelt.CLOCK)(value))


def _is_dated(value: str) -> bool:
    """In this order, since few files need the long pattern, which is slow to compile."""
    return bool(_has_year(value) and (matcher(_ISO_MOMENT)(value) or matcher(_OTHER_MOMENT)(value)))


def _all(pattern: str, values: Iterable[str]) -> bool:
    return all(map(matcher(pattern), values))


def _first(pattern: str, values: Iterable[str]) -> str | None:
    return next(filter(matcher(pattern), values), None)


def guess(name: str, counts: Counter[str], hints: Hints) -> Guess:
    """`counts` has how often each value occurs, nulls aside."""
    if not counts:
        return Guess(Reading(EMPTY))
    values = [value for text in counts if (value := text.strip(SPACES))]
    if not values:
        return Guess(Reading("VARCHAR", "()"))
    is_tight = len(values) == len(counts) and all(map(counts.__contains__, values))
    found = _in_given_format(values, hints.date_format)
    if hints.origin is not Origin.QUOTED:
        found = found or _number(name, values, hints) or _boolean(values)
    found = found or _moment(name, values, hints) or _time(values)
    if found is None:
        return _text(name, counts, values, hints)
    return found if is_tight else replace(found, reading=replace(found.reading, is_plain=False))


def stray(name: str, value: str, among: str) -> Guess:
    """Text, because of one value."""
    if value.strip(SPACES) == name:
        way_out = "Leave such rows out with a filter, and then convert the column in a select."
        return Guess(TEXT, f'"{name}" is text, because a row repeats the header. {way_out}')
    kind, setting = ("decimal", "decimal") if among == "number" else ("date", "date_format")
    remedies = [Remedy("Keep as text", {"types": {name: "text"}})]
    ways_out = {
        True: f'If it is one, set types: {{"{name}": {kind}}} or {setting} on the source.',
        False: "To make such values null, convert the column in a select with on_error: blank.",
    }
    if matcher(_PLACEHOLDER)(value):
        ways_out[False] = (
            f'If it means no value, set null_values: ["{value}"] on the source, or convert the '
            "column in a select with on_error: blank."
        )
        remedies.insert(0, Remedy(f'Read "{value}" as no value', {"null_values": [value]}))
    is_close = is_number(value) and "%" not in value if among == "number" else is_moment(value)
    if is_close and among == "number":
        remedies.insert(0, _as_numbers(name))
    return Guess(
        TEXT,
        f'"{name}" is text, because "{value[:80]}" is not a plain {among}. {ways_out[is_close]} '
        f'To keep it as text, set types: {{"{name}": text}}.',
        remedies=tuple(remedies),
    )


def _as_numbers(name: str) -> Remedy:
    return Remedy("Read as numbers", {"types": {name: "decimal"}})


def _either_order(value: str, year: str) -> tuple[Remedy, ...]:
    if not (found := re.match(r"\d+([/.-])\d", value)):
        return ()
    orders = {"Day first": ("%d", "%m", year), "Month first": ("%m", "%d", year)}
    return tuple(Remedy(label, {"date_format": found[1].join(o)}) for label, o in orders.items())


def _ambiguous(
    name: str, question: str, setting: str, while_like: str | None, remedies: tuple[Remedy, ...]
) -> Guess:
    doubt = f'"{name}" is text, because {question}'
    return Guess(Reading("VARCHAR", while_like), doubt, setting, remedies=remedies)


def _boolean(values: list[str]) -> Guess | None:
    pattern = "(?i:true|false)"
    return Guess(Reading("BOOLEAN", pattern, is_plain=True)) if _all(pattern, values) else None


def _number(name: str, values: list[str], hints: Hints) -> Guess | None:
    given = hints.known_mark
    marked = _first(".*[.,].*", values) if re.search("[.,]", "".join(values)) else None
    marks = [mark for mark in given or (".," if marked else ".") if _all(_NUMBER[mark], values)]
    if not marks:
        return None
    if hints.origin is Origin.TYPED_IN and _are_codes(values, hints):
        return Guess(TEXT, leans=True) if _all(_ADDRESS, values) else None
    if given or not marked:
        return _number_with(name, values, marks[0], hints)
    if len(marks) == 1:
        return replace(_number_with(name, values, marks[0], hints), mark_shown=marks[0])
    if mark := _mark_of_file("," if _first(".*,.*", values) else ".", hints):
        return replace(_number_with(name, values, mark, hints), leans=True)
    unsure = _SIGN + any_of(spelt.EITHER_MARK, r"0|[1-9]\d*")
    return replace(
        _ambiguous(name, which_mark(marked), "decimal", unsure, _EITHER_MARK), leans=True
    )


def _mark_of_file(written: str, hints: Hints) -> str | None:
    """The decimal mark of a column like 1,234 or 1.234, if the rest of the file settles it."""
    if len(hints.marks_shown) != 1:
        return "." if written == "." and hints.delimiter != ";" and not hints.marks_shown else None
    (shown,) = hints.marks_shown
    # Between commas, a "1,2" elsewhere may be a list, and must not make 1.234 a thousand.
    return None if (written, shown, hints.delimiter) == (".", ",", ",") else shown


def _are_codes(values: list[str], hints: Hints) -> bool:
    """Whether values that could be numbers are more likely something else."""
    if _all(_ADDRESS, values) and not hints.decimal:
        return not _first(r"\d{3}\.\d{3}", values) and "," not in hints.marks_shown
    joined = "".join(values)
    return bool(re.search("[+eE]", joined)) and not re.search(rf"[-{MINUS}.,]|[eE][+]", joined)


def _number_with(name: str, values: list[str], mark: str, hints: Hints) -> Guess:
    joined = "\n".join(values)
    thousands = next((m for m in spelt.OTHER_MARK[mark] + spelt.GROUP_MARKS if m in joined), "")
    spelling = Spelling(mark, thousands)
    bare = re.sub(rf"[^\d{mark}\n]", "", joined) if thousands else joined
    wholes = re.findall(rf"(?m)^{_SIGN}(\d*)", bare)
    whole = max(map(len, wholes))
    places = max(map(len, re.findall(rf"[{mark}](\d+)", bare)), default=0)
    is_noisy = hints.origin is Origin.BINARY and any(
        len(value.replace(mark, "").strip("-0")) > DIGITS_OF_A_FLOAT
        for value in bare.split("\n")
        if mark in value
    )
    if "e" in joined or "E" in joined or is_noisy or (places and whole + places > MOST_DIGITS):
        return Guess(Reading("DOUBLE", _NUMBER[mark], spelling, may_round=True))
    if whole > MOST_DIGITS:
        return Guess(TEXT, remark=f'"{name}" is text, because it has over {MOST_DIGITS} digits.')
    if places:
        type = decimal_type(whole, places)
    else:
        type = "BIGINT" if whole < 19 or max(map(int, wholes)) < 2**63 else WIDE_INTEGER
    is_plain = not thousands and MINUS not in joined and (mark == "." or not places)
    sign = "[-" + "+" * ("+" in joined) + MINUS * (not is_plain) + "]?"
    pattern = sign + spelt.unsigned(mark, places, is_grouped=bool(thousands))
    return Guess(Reading(type, pattern, spelling, is_plain=is_plain))


def _in_given_format(values: list[str], date_format: str | None) -> Guess | None:
    if not date_format:
        return None
    pattern, spelling = spelt.format_pattern(date_format), Spelling(date_format=date_format)
    if not _all(pattern, values):
        return None
    type = "TIME"
    if spelt.has_day(date_format):
        timestamp = timestamp_type(is_zoned="%z" in date_format, has_nanoseconds=False)
        type = timestamp if spelt.has_clock(date_format) else "DATE"
    return Guess(Reading(type, pattern, spelling, (date_format,)))


def _moment(name: str, values: list[str], hints: Hints) -> Guess | None:
    given = [f for f in [hints.date_format] if f and spelt.has_day(f)]
    if not all(_is_dated(v) or (given and matcher(moment_pattern(given[0]))(v)) for v in values):
        return None
    left, formats = values, []
    for format in (*given, ISO, *spelt.CLEAR_FORMATS, *([] if given else _ordered(values))):
        fits = matcher(_ISO_MOMENT if format == ISO else moment_pattern(format))
        others = [value for value in left if not fits(value)]
        formats += [format] * (len(others) < len(left))
        if not others:
            return _moment_in(name, values, tuple(formats))
        left = others
    if not given and _all(spelt.EITHER_FIRST, left):
        still = any_of(spelt.EITHER_FIRST, _ISO_MOMENT)
        return _ambiguous(
            name, which_first(left[0]), "date_format", still, _either_order(left[0], "%Y")
        )
    return stray(name, _first(spelt.ONLY_MONTH_FIRST, left) or left[0], "date")


def _ordered(values: list[str]) -> tuple[str, ...]:
    if _first(spelt.ONLY_DAY_FIRST, values):
        return spelt.DAY_FIRST_FORMATS
    return spelt.MONTH_FIRST_FORMATS if _first(spelt.ONLY_MONTH_FIRST, values) else ()


def _moment_in(name: str, values: list[str], formats: tuple[str, ...]) -> Guess:
    iso = list(filter(matcher(_ISO_MOMENT), values)) if ISO in formats else []
    for day in {value[:10] for value in iso}:
        try:
            date.fromisoformat(day)
        except ValueError:
            return stray(name, day, "date")
    timed = next((value for value in values if ":" in value), None)
    zoned = set(filter(matcher(rf".*:\d\d(?:\.\d+)?{spelt.ZONE}"), iso)) if timed else set()
    if zoned and len(zoned) < len(set(values)):
        local = next(value for value in values if value not in zoned)
        return Guess(
            TEXT,
            f'"{name}" is text, because "{local}" has no time zone and "{min(zoned)}" has. To read '
            f'the first in the flow\'s time_zone, set types: {{"{name}": timestamp}}.',
        )
    is_fine = bool(timed and _first(spelt.FINER_THAN_MICROSECONDS, iso))
    has_clock = timed or any(format != ISO and spelt.has_clock(format) for format in formats)
    clock = spelt.iso_clock(spelt.NANOSECONDS if is_fine else spelt.MICROSECONDS)
    iso_pattern = spelt.ISO_DAY + ((clock + (spelt.ZONE if zoned else "?")) if timed else "")
    pattern_of = moment_pattern if timed else spelt.format_pattern
    patterns = [iso_pattern if format == ISO else pattern_of(format) for format in formats]
    type = timestamp_type(is_zoned=bool(zoned), has_nanoseconds=is_fine) if has_clock else "DATE"
    spelling = Spelling(date_format=_as_written(formats[0], timed or values[0]))
    is_plain = formats == (ISO,) and not zoned and not is_fine
    return Guess(Reading(type, any_of(*patterns), spelling, formats, is_plain))


def _as_written(format: str, example: str) -> str | None:
    """The whole strftime format of the example, or None where it is the engine's own."""
    clock = re.search(r"([ T])\d+:\d\d(:\d\d)?(\.\d+)?( ?[AaPp][Mm])?(.*)", example)
    if format != ISO and re.search("[A-Za-z]{4}", example):
        format = format.replace("%b", "%B")
    if not clock or (format != ISO and spelt.has_clock(format)):
        return None if format == ISO else format
    between, seconds, fraction, half, zone = clock.groups()
    if format == ISO and (zone or (between == " " and seconds)):
        return None
    day = "%Y-%m-%d" if format == ISO else format
    ending = (":%S" if seconds else "") + (".%f" if fraction else "")
    return f"{day}{between}" + (f"%I:%M{ending}{half[:-2]}%p" if half else f"%H:%M{ending}")


def _time(values: list[str]) -> Guess | None:
    if not _all(spelt.CLOCK, values):
        return None
    if _all(_SCORE, values):
        return Guess(Reading("VARCHAR", _SCORE))
    is_plain = _all(spelt.CLOCK_24, values)
    spelling = Spelling(date_format=None if _first(".*:.*:.*", values) or not is_plain else "%H:%M")
    pattern = spelt.CLOCK_24 if is_plain else spelt.CLOCK
    return Guess(Reading("TIME", pattern, spelling, spelt.CLOCK_FORMATS, is_plain))


def _text(name: str, counts: Counter[str], values: list[str], hints: Hints) -> Guess:
    """Text, with a doubt where the values are mostly numbers or dates."""
    if _all(_PLACEHOLDER, values):
        return Guess(Reading("VARCHAR", _PLACEHOLDER))
    if hints.origin is Origin.QUOTED and _all(_ANY_NUMBER, values):
        way_out = f'To read them as numbers, set types: {{"{name}": decimal}}.'
        remark = f'"{name}" is text, because its numbers are in quotes. {way_out}'
        return Guess(TEXT, remark=remark, remedies=(_as_numbers(name),))
    if _all(spelt.SHORT_YEAR, values):
        question = f'"{values[0]}" has a short year. Set date_format, such as "%d/%m/%y".'
        return _ambiguous(name, question, "date_format", None, _either_order(values[0], "%y"))
    if _all(rf"\d+|{_CODE}|{_ADDRESS}|{_PLACEHOLDER}", values) and _has_codes(counts, values):
        return Guess(TEXT)
    marks = hints.known_mark or ".,"
    if hints.origin is not Origin.QUOTED and _is_mostly(is_number, counts):
        strays = ([value for value in values if not matcher(_NUMBER[m])(value)] for m in marks)
        fewest = min(strays, key=len)
        worst = next((value for value in fewest if not is_number(value)), None)
        return stray(
            name, worst or next(iter(fewest), _first(_CODE, values) or values[0]), "number"
        )
    if _is_mostly(_is_dated, counts):
        return stray(name, next(v for v in values if not _is_dated(v)), "date")
    if _is_mostly(matcher(spelt.SHORT_YEAR), counts):
        return stray(name, next(v for v in values if not matcher(spelt.SHORT_YEAR)(v)), "date")
    return Guess(TEXT)


def _has_codes(counts: Counter[str], values: Collection[str]) -> bool:
    """Codes of one length order as numbers would. Otherwise, a few among numbers are strays."""
    pattern = f"{_CODE}|{_ADDRESS}"
    lengths = {len(value) for value in values if not matcher(_PLACEHOLDER)(value)}
    return bool(_first(pattern, values)) and (
        len(lengths) == 1 or _is_mostly(matcher(pattern), counts)
    )


def _is_mostly(fits: Callable[[str], object], counts: Counter[str]) -> bool:
    """Placeholders aside. Only a value with a digit can fit."""
    is_placeholder = matcher(f"{_PLACEHOLDER}?")
    left = sum(map(counts.__getitem__, filter(_has_digit, counts)))
    fitting = others = 0
    for text, count in counts.items():
        value = text.strip(SPACES)
        if fits(value):
            fitting += count
        elif not is_placeholder(value):
            others += count
            left -= count if _has_digit(value) else 0
            if others > left:  # even if all that may fit does
                return False
    return fitting > 0 and fitting >= others
