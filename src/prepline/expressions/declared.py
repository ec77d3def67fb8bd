"""How to read text as the type that the user asked for.

The kind is given. The decimal mark, the places and the order of day and month depend on the
values, so `questions` gives the aggregates that `reading` needs answered.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlglot import exp

from prepline import trees
from prepline.columns import MOST_DIGITS, NUMBERS, WIDE_INTEGER, ZONED, Kind
from prepline.errors import PreplineError
from prepline.expressions import spellings
from prepline.expressions.reading import Reading, bare_number, matches, moment_pattern, trimmed
from prepline.expressions.spellings import ISO, Spelling, any_of

Key = TypeVar("Key")
Survey = Callable[[list[exp.Expr]], Sequence[Any]]
Answers = Mapping[str, Any]
DIGITS_IN_64_BITS = 18


class Ambiguous(PreplineError):
    """The values could be read in two ways, and nothing says which."""


def decimal_type(whole: int, places: int) -> str:
    """As narrow as holds the values, since the engine is much quicker in 64 bits."""
    width = DIGITS_IN_64_BITS if whole + places <= DIGITS_IN_64_BITS else MOST_DIGITS
    type = f"DECIMAL({width},{places})"
    return f"DECIMAL({MOST_DIGITS - 1},0)" if type == WIDE_INTEGER else type


def timestamp_type(*, is_zoned: bool, has_nanoseconds: bool) -> str:
    if has_nanoseconds:
        return "TIMESTAMPTZ_NS" if is_zoned else "TIMESTAMP_NS"
    return ZONED if is_zoned else "TIMESTAMP"


def which_mark(value: str) -> str:
    return (
        f'"{value}" could have a decimal mark or a thousands mark. Say which marks decimals, with '
        'decimal: "." or decimal: ",".'
    )


def which_first(value: str) -> str:
    mark = next(character for character in value if not character.isdigit())
    day, month = ("%d/%m/%Y".replace("/", mark), "%m/%d/%Y".replace("/", mark))
    return (
        f'"{value}" could have the day or the month first. Say which, with date_format: "{day}" '
        f'or date_format: "{month}".'
    )


def where(aggregate: exp.Expr, condition: exp.Expr) -> exp.Expr:
    return exp.Filter(this=aggregate, expression=exp.Where(this=condition))


def ask(questions: Mapping[Key, Mapping[str, exp.Expr]], survey: Survey) -> dict[Key, Answers]:
    """Answer the questions of several columns in one pass over the rows."""
    aggregates = [tree for asked in questions.values() for tree in asked.values()]
    row = iter(survey(aggregates) if aggregates else ())
    return {key: {name: next(row) for name in asked} for key, asked in questions.items()}


@dataclass(frozen=True)
class Declared:
    kind: Kind
    decimal: str | None = None
    date_format: str | None = None
    doubts_points: bool = False  # 1.234 may be a whole number here

    def questions(self, text: exp.Expr) -> dict[str, exp.Expr]:
        value = trimmed(text)

        def example(condition: exp.Expr) -> exp.Expr:
            return where(exp.Min(this=value.copy()), condition)

        if self.kind in NUMBERS:
            return self._number_questions(value, example)
        patterns = {}
        if self.kind in ("date", "timestamp") and not self.date_format:
            patterns["day"] = spellings.ONLY_DAY_FIRST
            patterns["month"] = spellings.ONLY_MONTH_FIRST
            patterns["either"] = spellings.EITHER_FIRST
        if self.kind == "timestamp":
            moment = spellings.ISO_DAY + spellings.iso_clock(spellings.NANOSECONDS)
            patterns["zoned"] = moment + spellings.ZONE
            patterns["fine"] = spellings.FINER_THAN_MICROSECONDS
        return {name: example(matches(value, pattern)) for name, pattern in patterns.items()}

    def _number_questions(
        self, value: exp.Expr, example: Callable[[exp.Expr], exp.Expr]
    ) -> dict[str, exp.Expr]:
        asked = {}
        fits = {mark: matches(value, spellings.any_number(mark)) for mark in self.decimal or ".,"}
        for mark, fit in fits.items():
            if not self.decimal:
                other = fits[spellings.OTHER_MARK[mark]]
                asked[f"only{mark}"] = example(exp.and_(fit, trees.negated(other.copy())))
                has_mark = trees.call("contains", value.copy(), trees.text(mark))
                asked[f"either{mark}"] = example(exp.and_(has_mark, fit, other))
            if self.kind == "float":
                continue
            size = trees.call("abs", trees.try_cast(bare_number(value, mark), "DOUBLE"))
            is_held = exp.and_(fit, size <= 10.0**MOST_DIGITS)
            asked[f"size{mark}"] = where(exp.Max(this=size), is_held)
            if self.kind == "decimal":
                asked[f"places{mark}"] = where(exp.Max(this=_places(value, mark)), fit.copy())
        return asked

    def reading(self, answers: Answers) -> Reading:
        match self.kind:
            case "text":
                return Reading("VARCHAR")
            case "list":
                return Reading("VARCHAR[]")
            case "boolean":
                return Reading("BOOLEAN", "(?i:true|false|1|0)")
            case "time":
                return self._time()
            case "date" | "timestamp":
                return self._moment(answers)
        return self._number(answers)

    def _mark(self, answers: Answers) -> str:
        if self.decimal:
            return self.decimal
        if shown := [mark for mark in ".," if answers.get(f"only{mark}")]:
            return shown[0]
        if (value := answers.get("either,")) and self.kind != "integer":
            raise Ambiguous(which_mark(value), setting="decimal")
        if (value := answers.get("either.")) and self.doubts_points:
            raise Ambiguous(which_mark(value), setting="decimal")
        return "."

    def _number(self, answers: Answers) -> Reading:
        mark = self._mark(answers)
        pattern, size = spellings.any_number(mark), answers.get(f"size{mark}") or 0
        if self.kind == "float":
            type, pattern = "DOUBLE", any_of(pattern, "(?i:nan|[-+]?inf(?:inity)?)")
        elif self.kind == "integer":
            type = "BIGINT" if size < 2**63 else WIDE_INTEGER
        else:
            whole = min(len(str(int(size))) if size >= 1 else 0, MOST_DIGITS)
            places = max(answers.get(f"places{mark}") or 0, 0)
            type = decimal_type(whole, min(places, MOST_DIGITS - whole))
        return Reading(type, pattern, Spelling(mark), may_round=True)

    def _time(self) -> Reading:
        if self.date_format and not spellings.has_day(self.date_format):
            pattern = any_of(spellings.format_pattern(self.date_format), spellings.CLOCK)
            formats = (self.date_format, *spellings.CLOCK_FORMATS)
            return Reading("TIME", pattern, Spelling(date_format=self.date_format), formats)
        return Reading("TIME", spellings.CLOCK, formats=spellings.CLOCK_FORMATS)

    def _moment(self, answers: Answers) -> Reading:
        given = [self.date_format] if spellings.has_day(self.date_format or "") else []
        first = [format for format in given if format]
        others = [*spellings.CLEAR_FORMATS, *_ordered_formats(answers)]
        example = answers.get("day") or answers.get("month") or ""
        usual = [format for format in _ordered_formats(answers) if format[2] in example]
        is_zoned = bool(answers.get("zoned")) or "z" in spellings.codes_of("".join(first))
        is_fine = bool(answers.get("fine"))
        clock = spellings.iso_clock(spellings.NANOSECONDS if is_fine else spellings.MICROSECONDS)
        zone = f"{spellings.ZONE}?" if is_zoned else ""
        iso = f"{spellings.ISO_DAY}(?:{clock}{zone})?"
        is_date = self.kind == "date"
        return Reading(
            "DATE" if is_date else timestamp_type(is_zoned=is_zoned, has_nanoseconds=is_fine),
            any_of(iso, moment_pattern(*first, *others)),
            Spelling(date_format=next(iter(first or usual), None)),
            (*first, ISO, *others),
            may_round=is_date,
        )

    def refusal(self, value: str) -> str:
        """Why the value does not convert, and the setting that may help."""
        start = f'"{value[:80]}" is not {"an" if self.kind == "integer" else "a"} {self.kind}'
        is_number = any(spellings.matcher(spellings.any_number(m))(value.strip()) for m in ".,")
        if self.kind in NUMBERS and is_number:
            return f"{start}, or not without rounding. If its marks were misread, set decimal."
        if self.kind in ("date", "timestamp") and self.date_format:
            return f'{start} in the date_format "{self.date_format}".'
        if self.kind == "date" and ":" in value:
            return f"{start}: its time of day would be lost. Use the type timestamp."
        if self.kind in ("date", "timestamp"):
            return f"{start}. If it is spelt in another way, set date_format."
        return f"{start}: that is true or false." if self.kind == "boolean" else f"{start}."


def _ordered_formats(answers: Answers) -> tuple[str, ...]:
    day, month, either = (answers.get(key) for key in ("day", "month", "either"))
    if day and month:
        raise Ambiguous(
            f'"{day}" has the day first, and "{month}" the month. Say which is right, with '
            "date_format.",
            setting="date_format",
        )
    if day or month:
        return spellings.DAY_FIRST_FORMATS if day else spellings.MONTH_FIRST_FORMATS
    if either:
        raise Ambiguous(which_first(either), setting="date_format")
    return ()


def _places(value: exp.Expr, mark: str) -> exp.Expr:
    def part(pattern: str) -> exp.Expr:
        return trees.call("regexp_extract", value.copy(), trees.text(pattern), trees.number(1))

    exponent = trees.call("ifnull", trees.try_cast(part(r"[eE]([-+]?\d+)"), "INT"), trees.number(0))
    return exp.Sub(this=trees.call("strlen", part(rf"[{mark}](\d+)")), expression=exponent)
