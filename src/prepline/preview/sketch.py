"""The shape of each column's values, small enough for its header. Two passes serve all columns."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from sqlglot import exp

from prepline import trees
from prepline.columns import MOMENTS, NUMBERS, ZONED, Column, digits
from prepline.connectors.fitting import as_text
from prepline.preview.result import Basis, Result, Rows

MOST_BINS = 20
MOST_VALUES = 5
# Above this, headers are drawn from the rows that came with the answer.
MOST_ROWS_SKETCHED = 10_000_000
_DAY = 86_400
_SECONDS_IN_A_BIN = (1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, _DAY, 2 * _DAY, 7 * _DAY)


@dataclass(frozen=True)
class Bar:
    label: str  # a value, or a range that holds its start but not its end
    count: int


@dataclass(frozen=True)
class Sketch:
    column: str
    rows: int
    nulls: int
    is_histogram: bool  # otherwise the bars are common values, the most common first
    bars: list[Bar]


@dataclass(frozen=True)
class Sketches:
    columns: list[Sketch]
    basis: Basis


@dataclass(frozen=True)
class _Bins:
    start: Decimal
    width: Decimal
    count: int
    label: Callable[[Decimal], str]
    is_one_value: bool = False  # in each bin

    def bar(self, index: int, rows: int) -> Bar:
        start = self.start + index * self.width
        end = "" if self.is_one_value else f" to under {self.label(start + self.width)}"
        return Bar(self.label(start) + end, rows)


def sketch(result: Result, columns: Sequence[str] | None = None) -> Sketches:
    chosen = result.columns(columns)
    held_only = (result.preview.row_count or 0) > MOST_ROWS_SKETCHED

    def work(rows: Rows) -> list[Sketch]:
        if not rows.fingerprint:
            return sketch_rows(rows, chosen)
        # Each edit of a node asks again for those of its input, which have not changed.
        key = ("sketches", rows.fingerprint, tuple(chosen))
        return rows.site.remember(key, lambda: sketch_rows(rows, chosen))

    sketches = result.read(work, held_only=held_only)
    return Sketches(
        sketches, result.basis(sketches[0].rows if sketches else 0, "first" if held_only else None)
    )


def sketch_rows(rows: Rows, columns: Sequence[Column]) -> list[Sketch]:
    surveys = [_survey(column) for column in columns]
    total, *surveyed = rows.values(rows.relation.select(trees.count_rows(), *surveys))[0]
    bins = [
        _bins(c, *found) if is_measured(c) else None
        for c, found in zip(columns, surveyed, strict=True)
    ]
    # A NUL cannot be written in a query, so a value that holds one gets no bar.
    common = [
        [] if is_measured(c) else [v for v in found or () if v is not None and "\0" not in v]
        for c, found in zip(columns, surveyed, strict=True)
    ]
    questions: list[exp.Expr] = []
    for column, binned, values in zip(columns, bins, common, strict=True):
        index = _bin_of(column, binned) if binned else _place_among(column, values)
        questions += [trees.call("count", trees.column(column.name)), _rows_of_each(index)]
    answers = rows.values(rows.relation.select(trees.count_rows(), *questions))[0][1:]
    sketches = []
    for column, binned, values, filled, pairs in zip(
        columns, bins, common, answers[::2], answers[1::2], strict=True
    ):
        counts = dict(pairs or ())
        if binned:
            bars = [binned.bar(index, counts.get(index, 0)) for index in range(binned.count)]
        else:
            bars = [Bar(v, counts[n]) for n, v in enumerate(values, 1) if counts.get(n)]
            bars.sort(key=lambda bar: (-bar.count, bar.label))
        sketches.append(Sketch(column.name, total, total - filled, binned is not None, bars))
    return sketches


def _rows_of_each(index: exp.Expr) -> exp.Expr:
    # For a plain `histogram`, the engine computes all the steps above again for each column.
    indexes = trees.cast(trees.call("range", trees.number(MOST_BINS + 1)), "TINYINT[]")
    return trees.call("histogram_exact", trees.try_cast(index, "TINYINT"), indexes)


def is_measured(column: Column) -> bool:
    """Whether its values lie on a scale, so that it has a histogram and quartiles."""
    return column.kind in NUMBERS | MOMENTS


def if_finite(column: Column) -> exp.Expr:
    """Its value, or null for infinity and NaN, which lie on no scale."""
    value = trees.column(column.name)
    if column.kind not in {"float", *MOMENTS}:
        return value
    return exp.Case(ifs=[exp.If(this=trees.call("isfinite", value.copy()), true=value)])


def _on_scale(column: Column) -> exp.Expr:
    """A number: for a date or timestamp, its seconds on the flow's clock."""
    value = if_finite(column)
    if column.kind in NUMBERS:
        return value
    return trees.call("epoch", trees.cast(value, "TIMESTAMP") if column.type == ZONED else value)


def _text(column: Column) -> exp.Expr:
    return as_text(trees.column(column.name))


def _survey(column: Column) -> exp.Expr:
    """Its least and greatest value, or else those that seem the most common."""
    if not is_measured(column):
        return trees.call("approx_top_k", _text(column), trees.number(MOST_VALUES))
    ends = (trees.cast(trees.call(end, _on_scale(column)), "VARCHAR") for end in ("min", "max"))
    return trees.call("list_value", *ends)


def _place_among(column: Column, values: Sequence[str]) -> exp.Expr:
    """From 1."""
    listed = trees.call("list_value", *map(trees.text, values))
    return trees.call("list_position", listed, _text(column)) if values else exp.Null()


def _bins(column: Column, least: str | None, greatest: str | None) -> _Bins | None:
    """Bins of a round width that cover the values."""
    if least is None or greatest is None:
        return None
    low, high = Decimal(least), Decimal(greatest)
    finest = (high - low) / (MOST_BINS - 1)
    if column.kind in NUMBERS:
        size = digits(column.type)
        step = Decimal(1).scaleb(-size[1]) if size else None
        width = _round_up(max(finest, step or finest) or abs(low) or Decimal(1))
        label: Callable[[Decimal], str] = _number_label
    else:
        step = Decimal(_DAY) if column.kind == "date" else None
        widths = (Decimal(s) for s in _SECONDS_IN_A_BIN if s >= max(finest, step or 0))
        width = next(widths, None) or _round_up(finest / _DAY) * _DAY
        label = _moment_label if width < _DAY else lambda at: _moment_label(at)[:10]
    start = math.floor(low / width) * width
    count = min(int((high - start) / width) + 1, MOST_BINS + 1)
    return _Bins(start, width, count, label, is_one_value=width == step)


def _round_up(width: Decimal) -> Decimal:
    unit = Decimal(1).scaleb(width.adjusted())
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= width)


def _number_label(value: Decimal) -> str:
    plain = value.normalize()
    return f"{plain:,f}" if -12 < plain.adjusted() < 21 else str(plain)


def _moment_label(seconds: Decimal) -> str:
    first, last = datetime.min, datetime.max.replace(microsecond=0)
    since_first = float(seconds) + (datetime(1970, 1, 1) - first).total_seconds()
    return str(first + timedelta(seconds=min(max(since_first, 0), (last - first).total_seconds())))


def _bin_of(column: Column, bins: _Bins) -> exp.Expr:
    def number(value: Decimal, type: str) -> exp.Expr:
        return trees.cast(trees.text(f"{value:f}"), type)

    # Long integers lose their last digits in a float, so the start is taken off first.
    is_long = column.type in ("BIGINT", "UBIGINT") and abs(bins.start) > 2**52
    type = "HUGEINT" if is_long else "DOUBLE"
    offset = exp.Sub(this=trees.cast(_on_scale(column), type), expression=number(bins.start, type))
    share = trees.call("divide", trees.cast(offset, "DOUBLE"), number(bins.width, "DOUBLE"))
    # 0.3 / 0.1 is just under 3 in floats, which would put 0.3 in the bin before its own.
    index = trees.call("floor", exp.Add(this=share, expression=exp.Literal.number("1e-9")))
    is_past_the_end = exp.GTE(this=index, expression=trees.number(bins.count))
    last = exp.If(this=is_past_the_end, true=trees.number(bins.count - 1))
    return exp.Case(ifs=[last], default=index.copy())
