"""One way to read text as a type: the trees that convert a value, and that say whether it fits."""

from dataclasses import dataclass, field
from functools import lru_cache

from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, digits, family, kind_of
from prepline.expressions import spellings
from prepline.expressions.spellings import ISO, SPACES, Spelling, any_of

Branch = tuple[exp.Expr, exp.Expr]
_YEAR_LAST = (*spellings.DAY_FIRST_FORMATS, *spellings.MONTH_FIRST_FORMATS)


def case(*branches: Branch, otherwise: exp.Expr | None = None) -> exp.Expr:
    """Unlike AND and OR, this is computed in order, and only as far as needed."""
    return exp.Case(
        ifs=[exp.If(this=when, true=then) for when, then in branches], default=otherwise
    )


def equal(left: exp.Expr, right: exp.Expr) -> exp.Expr:
    return exp.EQ(this=trees.grouped(left), expression=trees.grouped(right))


def trimmed(text: exp.Expr) -> exp.Expr:
    return trees.call("trim", text.copy())


def is_blank(text: exp.Expr) -> exp.Expr:
    return equal(trees.call("ifnull", trimmed(text), trees.text("")), trees.text(""))


def matches(text: exp.Expr, pattern: str) -> exp.Expr:
    return trees.call("regexp_full_match", text.copy(), trees.text(pattern))


def replaced(text: exp.Expr, pattern: str, replacement: str = "") -> exp.Expr:
    return trees.call("regexp_replace", text, *map(trees.text, (pattern, replacement, "g")))


def _swapped(text: exp.Expr, old: str, new: str) -> exp.Expr:
    return text if old == new else trees.call("replace", text, trees.text(old), trees.text(new))


def bare_number(text: exp.Expr, mark: str) -> exp.Expr:
    """`(€1.234,50)` as `-1234.50`."""
    extras = spellings.OTHER_MARK[mark] + spellings.GROUP_MARKS + spellings.CURRENCIES + SPACES
    bare = _swapped(replaced(text.copy(), f"[{extras})]"), mark, ".")
    signed = _swapped(_swapped(bare, "(", "-"), spellings.MINUS, "-")
    return replaced(signed, "^(.+)-$", r"-\1")


def _tried(text: exp.Expr, format: str) -> exp.Expr:
    return trees.call("try_strptime", text.copy(), trees.text(format))


def _significant(number: exp.Expr) -> exp.Expr:
    return trees.call("trim", replaced(number.copy(), r"[eE].*|\D"), trees.text("0"))


@dataclass(frozen=True)
class Reading:
    type: str
    # What a value must match, spaces aside. For text, it is what keeps the column text.
    pattern: str | None = None
    spelling: Spelling = field(default_factory=Spelling)
    formats: tuple[str, ...] = ()  # of dates, in the order in which they are tried
    # The engine's own cast reads whatever the pattern matches, and no value has spaces around it.
    is_plain: bool = False
    may_round: bool = False  # the pattern alone does not rule that out
    is_pending: bool = False  # how to read it is not known yet, so no value fits

    @property
    def is_text(self) -> bool:
        return self.type == "VARCHAR"

    @property
    def fits_anything(self) -> bool:
        return self.is_text and self.pattern is None

    def value(self, text: exp.Expr) -> exp.Expr:
        """The value of text that fits."""
        if self.type == EMPTY:
            return exp.Null()
        if self.is_text:
            return text.copy()
        if self.is_plain:
            return trees.cast(text.copy(), self.type)
        quick = self._quick(text)
        if quick is None:
            return self._parsed(text)
        value = exp.Coalesce(this=quick, expressions=[self._parsed(text)])
        # Outside a CASE, the engine computes the slow way's repeated parts for every row.
        return case((trees.negated(trees.is_null(text.copy())), value)) if self.formats else value

    def fits(self, text: exp.Expr, value: exp.Expr | None = None) -> exp.Expr:
        """Whether the text is empty, or converts with nothing lost. Never null.

        It is quicker if given a column that holds the text's `value` already.
        """
        if self.type == EMPTY or self.is_pending:
            return trees.is_null(text.copy())
        if self.fits_anything:
            return exp.true()
        shortcuts = self._is_padded_day(text, value), self._is_canonical(text, value)
        quick = [(test, exp.true()) for test in shortcuts if test]
        is_empty = trees.is_null(text.copy()) if self.is_plain else is_blank(text)
        bare = text if self.is_plain else trimmed(text)
        branches = [*quick, (is_empty, exp.true())]
        if self.pattern is not None:  # first, since trying every format on junk is slow
            branches.append((trees.negated(matches(bare, self.pattern)), exp.false()))
        return case(
            *branches, otherwise=exp.true() if self.is_text else self._is_whole(text, value)
        )

    @property
    def _usual_format(self) -> str | None:
        """The format of most values, where that is not ISO and can lose nothing."""
        format = self.spelling.date_format
        is_iso = self.formats[:1] == (ISO,) and format not in self.formats
        if not format or is_iso or self.type not in ("DATE", "TIMESTAMP") or "%z" in format:
            return None
        return None if self.type == "DATE" and spellings.has_clock(format) else format

    def _quick(self, text: exp.Expr) -> exp.Expr | None:
        """The value of text that fits and is spelt in the usual way, and otherwise null."""
        if family(self.type) == "number":
            return trees.try_cast(self._with_point(text), self.type)
        if format := self._usual_format:
            return trees.cast(_tried(text, format), self.type)
        if self.type in ("DATE", "TIMESTAMP") and self.formats[:1] == (ISO,):
            is_iso = matches(text, spellings.ISO_DAY + spellings.iso_clock() + "?")
            value = trees.try_cast(text.copy(), self.type)
            return value if len(self.formats) == 1 else case((is_iso, value))
        return None

    def _with_point(self, text: exp.Expr) -> exp.Expr:
        if self.spelling.decimal == ".":
            return text.copy()
        # The engine would take a thousands point for a decimal one, so it is made unreadable.
        return _swapped(_swapped(text.copy(), ".", "?"), ",", ".")

    def _is_padded_day(self, text: exp.Expr, value: exp.Expr | None) -> exp.Expr | None:
        """Such as 01/02/2025, told from the rest in a quarter of the time that a pattern takes."""
        format = self._usual_format
        if format is None or format not in _YEAR_LAST:
            return None
        # The engine would let blanks at either end stand in for digits.
        shape = exp.Like(this=text.copy(), expression=trees.text(f"__{format[2]}__{format[2]}____"))
        starts_well = exp.GTE(this=text.copy(), expression=trees.text("0"))
        parsed = value.copy() if value else _tried(text, format)
        ends_well = exp.GTE(this=parsed, expression=trees.cast(trees.text("1000-01-01"), "DATE"))
        return trees.all_of([shape, starts_well, ends_well])

    def _is_canonical(self, text: exp.Expr, value: exp.Expr | None) -> exp.Expr | None:
        """A test that most values pass, and that is several times quicker than the full one."""
        if format := self._usual_format:
            parsed = value.copy() if value else _tried(text, format)
            is_shaped = matches(text, spellings.format_pattern(format))
            return trees.all_of([is_shaped, trees.negated(trees.is_null(parsed))])
        kind = kind_of(self.type)
        bare = self._with_point(text) if kind == "decimal" else text.copy()
        same = equal(trees.cast(trees.try_cast(bare, self.type), "VARCHAR"), bare.copy())
        if kind in ("integer", "decimal"):
            return same
        if self.type in ("DATE", "TIMESTAMP") and self.formats[:1] == (ISO,):
            length = trees.number(len("2025-03-01" if kind == "date" else "2025-03-01 09:30:00"))
            return trees.all_of([same, equal(trees.call("strlen", text.copy()), length)])
        return None

    def _is_whole(self, text: exp.Expr, known: exp.Expr | None) -> exp.Expr:
        """Whether text that matches the pattern has a value, and all of it."""
        if known:
            value = known.copy()
        else:
            value = trees.try_cast(text.copy(), self.type) if self.is_plain else self._parsed(text)
        if not self.may_round:
            return trees.negated(trees.is_null(value))
        if self.type == "DATE":
            return trees.is_true(equal(value, self._moment(trimmed(text), "TIMESTAMP")))
        written = _significant(bare_number(text, self.spelling.decimal))
        kept = [(equal(_significant(trees.cast(value, "VARCHAR")), written), exp.true())]
        if digits(self.type) is None:
            # Programs also print a float with more digits than it takes to tell it from others.
            length = trees.call("strlen", trees.call("left", written.copy(), trees.number(40)))
            places = trees.call("greatest", length - 1, trees.number(0))
            longhand = trees.call("format", trees.text("{:.{}e}"), value.copy(), places)
            kept.append((equal(_significant(longhand), written.copy()), exp.true()))
        return case(*kept, otherwise=exp.false())

    def _parsed(self, text: exp.Expr) -> exp.Expr:
        if family(self.type) == "number":
            return trees.try_cast(bare_number(text, self.spelling.decimal), self.type)
        if self.formats:
            return self._moment(trimmed(text), self.type)
        return trees.try_cast(trimmed(text), self.type)

    def _moment(self, text: exp.Expr, type: str) -> exp.Expr:
        def parsed(formats: tuple[str, ...]) -> exp.Expr:
            listed = exp.Var(this=_list_sql(formats))
            return trees.try_cast(trees.call("try_strptime", text.copy(), listed), type)

        if type == "TIME":
            return parsed(self.formats)
        branches: list[Branch] = []
        place = self.formats.index(ISO) if ISO in self.formats else len(self.formats)
        before, after = self.formats[:place], self.formats[place + 1 :]
        if before:
            pattern = moment_pattern(*before)
            branches.append((matches(text, pattern), parsed(_variants(before))))
        if ISO in self.formats:
            # The engine wants seconds before a zone, and no space.
            joined = replaced(text.copy(), r"([ T]\d+:\d\d)(?:(:[\d.]+)|) ?([-+ZU])", r"\1\2\3")
            iso = trees.try_cast(replaced(joined, "UTC$", "Z"), type)
            branches.append((matches(text, rf"{spellings.ISO_DAY}(?:[ T][^AaPp]*)?"), iso))
        if after:
            is_filled = exp.NEQ(this=text.copy(), expression=trees.text(""))
            branches.append((is_filled, parsed(_variants(after))))
        return case(*branches)


@lru_cache(maxsize=256)
def _list_sql(texts: tuple[str, ...]) -> str:
    """As a tree, a hundred formats would be copied, searched and written again at every use."""
    return trees.to_sql(exp.Array(expressions=list(map(trees.text, dict.fromkeys(texts)))))


def moment_pattern(*formats: str) -> str:
    """A date in one of these formats, with or without a time of day."""
    whole = [spellings.format_pattern(format) for format in formats if spellings.has_clock(format)]
    days = [spellings.format_pattern(f) for f in formats if not spellings.has_clock(f)]
    return any_of(*whole, *([f"{any_of(*days)}(?: {spellings.CLOCK})?"] if days else []))


@lru_cache(maxsize=256)
def _variants(formats: tuple[str, ...]) -> tuple[str, ...]:
    """The engine tries them in turn, so those without a time of day come first."""
    clocks = ["", *(f" {clock}" for clock in spellings.CLOCK_FORMATS)]
    return tuple(
        day + clock
        for clock in clocks
        for format in formats
        if not (clock and spellings.has_clock(format))
        for day in (format.replace("%B", "%b"), format.replace("%b", "%B"))
    )
