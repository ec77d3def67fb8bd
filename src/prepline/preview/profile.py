"""Statistics of chosen columns or cells. Every figure is exact for the rows that it names."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal, localcontext

from sqlglot import exp

from prepline import trees
from prepline.columns import NUMBERS, Column, digits
from prepline.connectors.fitting import as_text
from prepline.engines.duckdb import EngineError
from prepline.preview.paging import stretch
from prepline.preview.result import Basis, Result, Rows
from prepline.preview.sketch import Bar, if_finite, is_measured, sketch_rows

MOST_VALUES = 8
_QUARTILES = {"lower_quartile": 1, "median": 2, "upper_quartile": 3}


@dataclass(frozen=True)
class ColumnProfile:
    """Values are text, so that no digit is lost. None: the column has no such figure."""

    column: str
    kind: str
    count: int  # of rows, nulls included
    nulls: int
    distinct: int  # null is not a value
    top_values: list[Bar]
    histogram: list[Bar] = field(default_factory=list)
    not_finite: int = 0  # infinities and NaNs, which the figures below leave out
    min: str | None = None
    lower_quartile: str | None = None
    median: str | None = None
    upper_quartile: str | None = None
    max: str | None = None
    mean: str | None = None
    sum: str | None = None
    deviation: str | None = None  # the sample standard deviation


@dataclass(frozen=True)
class Profile:
    columns: list[ColumnProfile]
    basis: Basis


def profile(
    result: Result, columns: Sequence[str] | None = None, rows: range | None = None
) -> Profile:
    """Profile whole columns, or their cells in these rows, which count from 0."""
    chosen = result.columns(columns)
    names = [column.name for column in chosen]

    def work(source: Rows) -> list[ColumnProfile]:
        if rows is None:
            query = source.relation.select(*map(trees.column, names))
        else:
            query = stretch(source, names, rows.start, len(rows))
        kept = source.kept(query, chosen)
        return [_profile_column(kept, column) for column in chosen]

    is_held = rows is not None and rows.stop <= result.held
    profiles = result.read(work, held_only=is_held) if chosen else []
    count = profiles[0].count if profiles else 0
    return Profile(profiles, result.basis(count, None if rows is None else "selected"))


def _profile_column(rows: Rows, column: Column) -> ColumnProfile:
    counts = [trees.call("count", v) for v in (trees.column(column.name), if_finite(column))]
    count, filled, finite = rows.values(rows.relation.select(trees.count_rows(), *counts))[0]
    distinct, top_values = _top_values(rows, column)
    figures: dict[str, str | None] = {}
    if finite and (is_measured(column) or column.kind in ("text", "time")):
        figures |= _aggregates(rows, column, min="min", max="max")
    if finite and is_measured(column):
        figures |= _quartiles(rows, column, finite)
    if finite and column.kind in NUMBERS:
        figures |= _aggregates(rows, column, sum="sum", mean="avg")
        figures |= _aggregates(rows, column, deviation="stddev_samp")
    histogram = sketch_rows(rows, [column])[0].bars if is_measured(column) else []
    nulls, not_finite = count - filled, filled - finite
    return ColumnProfile(
        column.name,
        column.kind,
        count,
        nulls,
        distinct,
        top_values,
        histogram,
        not_finite,
        **figures,
    )


def _present(value: exp.Expr) -> exp.Expr:
    return trees.negated(trees.is_null(value))


def _top_values(rows: Rows, column: Column) -> tuple[int, list[Bar]]:
    value, times = trees.column("value"), trees.column("times")
    counted = rows.relation.select(
        trees.named(trees.column(column.name), "value"), trees.named(trees.count_rows(), "times")
    )
    counted = counted.where(_present(trees.column(column.name))).group_by(trees.number(1))
    groups = rows.kept(counted)
    top = groups.relation.select(as_text(value), times)
    top = top.order_by(trees.ordered(times, descending=True), value).limit(MOST_VALUES)
    return groups.count(), [Bar(*pair) for pair in groups.values(top)]


def _aggregates(rows: Rows, column: Column, **functions: str) -> dict[str, str | None]:
    figures = (as_text(trees.call(function, if_finite(column))) for function in functions.values())
    try:
        found = rows.values(rows.relation.select(*figures))[0]
    except EngineError as error:
        if error.category != "OutOfRange":
            raise
        return {}  # too large for any type; the other figures still stand
    pairs = zip(functions, found, strict=True)
    is_float = column.kind == "float"
    return {name: v for name, v in pairs if not (is_float and v and v.endswith(("inf", "nan")))}


def _quartiles(rows: Rows, column: Column, count: int) -> dict[str, str | None]:
    """Between two numbers a quartile is interpolated, here, since the engine would round it."""
    places = {name: divmod((count - 1) * quarter, 4) for name, quarter in _QUARTILES.items()}
    wanted = {rank + step for rank, _ in places.values() for step in (1, 2)}
    value, rank = trees.column("value"), trees.column("rank")
    values = rows.relation.select(trees.named(if_finite(column), "value"))
    ranked = trees.select(
        [value, trees.named(trees.row_number([trees.ordered(value)]), "rank")], values
    )
    query = trees.select([rank, as_text(value)], ranked)
    at = dict(map(tuple, rows.values(query.where(rank.isin(*wanted)))))
    return {
        name: _between(at[before + 1], at[before + 2], quarters, column)
        if quarters and column.kind in NUMBERS
        else at[before + 1]
        for name, (before, quarters) in places.items()
    }


def _between(low: str, high: str, quarters: int, column: Column) -> str:
    with localcontext(prec=60):
        value = Decimal(low) + (Decimal(high) - Decimal(low)) * quarters / 4
    return f"{value:f}" if digits(column.type) else repr(float(value))
