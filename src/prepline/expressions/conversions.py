"""Changing a column's type with nothing lost, and writing values in a file's own spelling."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from sqlglot import exp

from prepline import trees
from prepline.columns import ZONED, Column, Kind, digits, family
from prepline.errors import each
from prepline.expressions import spellings
from prepline.expressions.declared import Ambiguous, Answers, Declared, Survey, ask, decimal_type
from prepline.expressions.reading import case
from prepline.expressions.spellings import Spelling

__all__ = ["Conversion", "Spelling", "Survey", "convert_all", "spelt"]


@dataclass(frozen=True)
class Conversion:
    value: exp.Expr  # null where the old value does not convert
    type: str
    misfit: exp.Expr | None  # true where a value does not convert; None if all do
    explain: Callable[[str], str]  # why not, given that value as text
    unchecked: exp.Expr | None = None  # a quicker `value`, which is right only where it converts
    # A quicker `misfit`, given a column that holds `unchecked`.
    misfit_beside: Callable[[exp.Expr], exp.Expr] | None = None

    def result(self, *, is_guarded: bool) -> exp.Expr:
        """`is_guarded`: a guard on `misfit` sees every row, as it does in a run."""
        return self.unchecked if is_guarded and self.unchecked else self.value


def convert_all(
    kinds: Mapping[Column, Kind],
    survey: Survey,
    *,
    decimal: str | None = None,
    date_format: str | None = None,
) -> dict[str, Conversion]:
    """`survey` computes aggregates over the rows. It is called once at most."""
    if date_format:
        spellings.format_pattern(date_format)
    wanted = {
        column: Declared(
            kind,
            decimal if column.kind == "text" else ".",
            date_format,
            doubts_points="decimal:" in (column.doubt or ""),
        )
        for column, kind in kinds.items()
    }
    direct = {column: _without_text(column, declared) for column, declared in wanted.items()}
    questions = {c: wanted[c].questions(_as_text(c)) for c in wanted if not direct[c]}
    answers = ask(questions, survey)
    done = each(wanted, lambda c: direct[c] or _through_text(c, wanted[c], answers[c]))
    return {column.name: conversion for column, conversion in zip(wanted, done, strict=True)}


def _as_text(column: Column) -> exp.Expr:
    value = trees.column(column.name)
    return value if column.type == "VARCHAR" else trees.cast(value, "VARCHAR")


def _explain(column: Column, declared: Declared) -> Callable[[str], str]:
    return lambda value: f'in the column "{column.name}", {declared.refusal(value)}'


def _without_text(column: Column, declared: Declared) -> Conversion | None:
    """The conversions whose result does not depend on how values are spelt."""
    value, explain = trees.column(column.name), _explain(column, declared)
    pair, size = (column.kind, declared.kind), digits(column.type)
    if column.is_empty:
        type = declared.reading({}).type
    elif column.kind == declared.kind:
        return Conversion(value, column.type, None, explain)
    elif declared.kind == "text":
        type = "VARCHAR"
    elif pair == ("integer", "decimal") and size:
        type = decimal_type(size[0], 0)
    elif pair == ("boolean", "integer"):
        type = "BIGINT"
    elif pair == ("date", "timestamp"):
        type = "TIMESTAMP"
    elif pair == ("timestamp", "date"):
        day = trees.cast(value, "DATE")
        misfit = exp.NEQ(this=trees.cast(day.copy(), column.type), expression=value.copy())
        return Conversion(case((trees.negated(misfit.copy()), day)), "DATE", misfit, explain)
    else:
        return None
    return Conversion(trees.cast(value, type), type, None, explain)


def _through_text(column: Column, declared: Declared, answers: Answers) -> Conversion:
    try:
        reading = declared.reading(answers)
    except Ambiguous as error:
        raise Ambiguous(
            f'in the column "{column.name}", {error.message}', setting=error.setting
        ) from None
    text = _as_text(column)
    fits, value = reading.fits(text), reading.value(text)
    return Conversion(
        case((fits, value)),
        reading.type,
        trees.negated(fits),
        _explain(column, declared),
        value,
        lambda known: trees.negated(reading.fits(text, known)),
    )


def spelt(value: exp.Expr, type: str, spelling: Spelling) -> exp.Expr:
    """The value as text in this spelling, without thousands marks.

    A date format may leave out part of a value, such as its seconds: read the text back to know.
    """
    if spelling.date_format and family(type) in ("date", "time"):
        if family(type) == "time":
            value = exp.Add(this=trees.cast(trees.text("2000-01-01"), "DATE"), expression=value)
        elif type == ZONED and "z" not in spellings.codes_of(spelling.date_format):
            value = trees.cast(value, "TIMESTAMP")
        return trees.call("strftime", value, trees.text(spelling.date_format))
    text = trees.cast(value, "VARCHAR")
    if spelling.decimal != "." and family(type) == "number":
        return trees.call("replace", text, trees.text("."), trees.text(spelling.decimal))
    return text
