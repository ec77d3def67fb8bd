"""Values as a sheet's cells. What Excel's numbers and dates cannot hold exactly is kept as text."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlglot import exp

from prepline import trees
from prepline.columns import POSITION, ZONED, Column, digits
from prepline.connectors.fitting import Check, as_text, quoted
from prepline.connectors.readers.parts import each_of
from prepline.connectors.rows import GIVEN, given, over
from prepline.connectors.writers.xlsx.markup import LOOKS_ESCAPED, letters
from prepline.engines.duckdb import DuckDB, Table
from prepline.engines.jobs import current_job
from prepline.errors import PreplineError

MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
MOST_CHARACTERS = 32_767
MOST_DIGITS = 15
_CELLS_IN_A_PIECE = 100_000
_MOST_SPELT_APART = 12
_MILLISECONDS_IN_A_DAY = 86_400_000
_TEXT_START, _TEXT_END = ' t="inlineStr"><is><t xml:space="preserve">', "</t></is></c>"
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_DATE_FORMATS = {"date": "yyyy-mm-dd", "timestamp": "yyyy-mm-dd hh:mm:ss", "time": "hh:mm:ss"}
_NEVER_LONG = ("integer", "decimal", "float", "boolean", *_DATE_FORMATS)


def require_room(rows: int, columns: int) -> None:
    for count, most, what in ((rows, MOST_ROWS, "rows"), (columns, MOST_COLUMNS, "columns")):
        if count > most:
            raise PreplineError(
                f"a sheet holds {most:,} {what}, but this one would have {count:,}"
                f"{', with its header' if what == 'rows' else ''}. Write fewer, or write CSV or "
                "Parquet."
            )


def checks(columns: Sequence[Column]) -> list[Check]:
    names = [column.name for column in columns if column.kind not in _NEVER_LONG]
    texts, text = [as_text(trees.column(name)) for name in names], trees.column("text")
    # Excel counts a character beyond the first 65,536 twice.
    doubling = map(trees.text, (r"[\x{10000}-\x{10FFFF}]", "xx", "g"))
    units = trees.call("length", trees.call("regexp_replace", text, *doubling))
    may_be_long = trees.call("strlen", text.copy()) > MOST_CHARACTERS
    too_long = exp.Case().when(may_be_long, exp.Case().when(units > MOST_CHARACTERS, text.copy()))
    found = trees.select([exp.Star()], given(trees.named(each_of(texts, "text", too_long), "long")))

    def explain(row: Sequence[Any]) -> str:
        name, value = next(pair for pair in zip(names, row[0], strict=True) if pair[1])
        return (
            f'a cell holds {MOST_CHARACTERS:,} characters, but column "{name}" has a longer value, '
            f"{quoted(value)}. Shorten it with a formula, or write CSV or Parquet."
        )

    has_one = trees.call("list_count", trees.column("long")) > 0
    return [Check(found.where(has_one, copy=False), explain)] if names else []


def is_date(column: Column) -> bool:
    return column.kind in _DATE_FORMATS and not column.type.endswith(
        ZONED.removeprefix("TIMESTAMP")
    )


def number_format(column: Column) -> str | None:
    if is_date(column):
        return _DATE_FORMATS[column.kind]
    size = digits(column.type)
    if not size:
        return None
    # Without a format, Excel shows a long whole number as 1.23457E+11.
    return "0." + "0" * size[1] if 0 < size[1] <= MOST_DIGITS else None if size[1] else "0"


def header(names: Sequence[str], style: int) -> str:
    texts = (re.sub(LOOKS_ESCAPED, r"_x005F_\1", html.escape(n, quote=False)) for n in names)
    row = (
        f'<c r="{letters(index)}1" s="{style}"{_TEXT_START}{text}{_TEXT_END}'
        for index, text in enumerate(texts)
    )
    return f'<row r="1">{"".join(row)}</row>'


def rows(
    engine: DuckDB,
    table: Table,
    placed: Mapping[int, tuple[Column, int]],
    first_row: int,
    *,
    is_1904: bool,
) -> Iterator[str]:
    """The XML of the table's rows, in pieces. `placed` has each column and its style, by place."""
    number = trees.column("number")
    values, contents = _contents([column for column, _ in placed.values()], is_1904)
    filled = given(trees.named(as_text(trees.column(POSITION) + first_row), "number"), *values)
    row = [
        _joined(f'<c r="{letters(place)}', number, f'" s="{style}"', contents[column.name])
        for place, (column, style) in sorted(placed.items())
    ]
    xml = trees.call("concat", _joined('<row r="', number, '">'), *row, trees.text("</row>"))
    with engine.connection() as connection:
        connection.execute(over(trees.select([xml], filled), **{GIVEN: table}))
        while piece := connection.fetchmany(max(_CELLS_IN_A_PIECE // len(placed), 1)):
            current_job().check()
            yield "".join(text for (text,) in piece)


def _contents(columns: list[Column], is_1904: bool) -> tuple[list[exp.Expr], dict[str, exp.Expr]]:
    """Values to select, and where among them each column's `content` is.

    Hundreds of such expressions take seconds to plan, so many columns of one type share one.
    """
    by_type: dict[str, list[Column]] = {}
    for column in columns:
        by_type.setdefault(column.type, []).append(column)
    values: list[exp.Expr] = []
    contents: dict[str, exp.Expr] = {}
    for type, alike in by_type.items():
        if len(alike) > _MOST_SPELT_APART:
            cells = (trees.column(column.name) for column in alike)
            listed = trees.column(f"v{len(values)}")
            values.append(each_of(cells, "cell", content(Column("cell", type), is_1904)))
            for place, column in enumerate(alike, 1):
                contents[column.name] = trees.call(
                    "list_extract", listed.copy(), trees.number(place)
                )
        else:
            for column in alike:
                contents[column.name] = trees.column(f"v{len(values)}")
                values.append(content(column, is_1904))
    return [trees.named(value, f"v{n}") for n, value in enumerate(values)], contents


def content(column: Column, is_1904: bool) -> exp.Expr:
    """All of a cell's XML that follows its place and style. Null for null."""
    value = trees.column(column.name)
    text = as_text(value)
    if column.kind == "boolean":
        return _joined(' t="b"><v>', as_text(trees.cast(value, "INTEGER")), "</v></c>")
    if column.kind == "float":
        return _number_or_text(trees.call("isfinite", value), text, text)
    if size := digits(column.type):
        figures = trees.call("trim", _replaced(text, ".", ""), trees.text("-0"))
        is_short = trees.call("strlen", text) <= MOST_DIGITS
        fits = exp.or_(is_short, trees.call("strlen", figures) <= MOST_DIGITS)
        return _number_or_text(exp.true() if sum(size) <= MOST_DIGITS else fits, text, text)
    if is_date(column):
        return _number_or_text(*_serial(column, is_1904), text)
    escaped = trees.call(
        "regexp_replace", text, *map(trees.text, (LOOKS_ESCAPED, r"_x005F_\1", "g"))
    )
    for mark, entity in _ENTITIES.items():
        escaped = _replaced(escaped, mark, entity)
    return _joined(_TEXT_START, escaped, _TEXT_END)


def _serial(column: Column, is_1904: bool) -> tuple[exp.Expr, exp.Expr]:
    """Whether Excel can hold the moment, and its number of days."""
    value = trees.column(column.name)
    finer = trees.text(r"\.\d{3}0*[1-9]|^24")
    fits = [trees.negated(trees.call("regexp_matches", as_text(value), finer))]
    milliseconds = trees.call("epoch_ms", value)
    if column.kind != "time":
        # Excel takes 1900 for a leap year, so programs disagree about the days before March.
        zero, first = ("1904-01-01", "1904-01-02") if is_1904 else ("1899-12-30", "1900-03-01")
        zero_day, first_day, last_day = (
            trees.cast(trees.text(day), "DATE") for day in (zero, first, "9999-12-31")
        )
        fits.append(trees.cast(value.copy(), "DATE").between(first_day, last_day))
        milliseconds = trees.grouped(milliseconds - trees.call("epoch_ms", zero_day))
    days = exp.Div(this=milliseconds, expression=trees.number(_MILLISECONDS_IN_A_DAY))
    return trees.all_of(fits), as_text(days)


def _number_or_text(is_number: exp.Expr, number: exp.Expr, text: exp.Expr) -> exp.Expr:
    otherwise = _joined(_TEXT_START, text, _TEXT_END)
    return exp.Case(default=otherwise).when(is_number, _joined("><v>", number, "</v></c>"))


def _replaced(text: exp.Expr, old: str, new: str) -> exp.Expr:
    return trees.call("replace", text.copy(), trees.text(old), trees.text(new))


def _joined(*parts: str | exp.Expr) -> exp.Expr:
    """Null if any part is."""
    first, *others = (trees.text(p) if isinstance(p, str) else p.copy() for p in parts)
    for other in others:
        first = exp.DPipe(this=first, expression=other)
    return first
