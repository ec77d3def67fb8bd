from collections.abc import Iterator
from datetime import date, timedelta
from itertools import groupby
from typing import Annotated, Any, Literal

from pydantic import Field
from sqlglot import exp

from prepline import trees
from prepline.columns import MOMENTS, MOST_DIGITS, NUMBERS, Column, digits
from prepline.engines.jobs import current_job
from prepline.errors import Notice, PreplineError, TypeClash, about, missing_extra, plural
from prepline.operators.aggregate import Measure
from prepline.operators.base import Built, Context, Operator
from prepline.operators.relation import Order, OrderKey, Relation, order_name
from prepline.operators.snippets import aliased, require_new, shown, snippet, working
from prepline.settings import ColumnName, NewColumnName, NodeRef

IS_FORECAST = "is_forecast"
MOST_SERIES = 10_000
MOST_PERIODS = 20_000
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_DAYS = {"week": 7, "day": 1}
_USUAL_SEASON = {"quarter": 4, "month": 12, "week": 52, "day": 7}
_ZERO_WHEN_ABSENT = ("sum", "count", "count_distinct")
_GROUP, _START = working("group").name, working("start").name

Day = date  # within the class, `date` is a setting


class Forecast(Operator):
    """Sum up each period, and predict the next ones by exponential smoothing.

    It gives each group's history and then its forecast. A period with no rows counts as 0 for sums
    and counts, and is interpolated otherwise. Needs the extra `forecast`.
    """

    category = "Summarise"
    icon = "trending-up"
    example = (
        "input: orders\ndate: ordered_on\nperiod: month\nhorizon: 6\n"
        "measures: [{name: revenue, function: sum, column: amount}]\ninterval: 95"
    )

    input: NodeRef = Field(description="The history.")
    date: ColumnName = Field(description="The date of each row.")
    period: Literal["year", "quarter", "month", "week", "day"] = Field(
        "month", description="The length of a period. Weeks start on Monday."
    )
    horizon: int = Field(1, ge=1, le=1000, description="How many periods to predict.")
    measures: list[Measure] = Field(min_length=1, description="What to compute and predict.")
    group_by: list[ColumnName] = Field([], description="Each group is predicted alone.")
    model: Literal["auto", "additive", "multiplicative"] = Field(
        "auto", description="Whether seasons and errors add to the level or scale with it."
    )
    seasonality: Literal["auto", "none"] | Annotated[int, Field(ge=2, le=366)] = Field(
        "auto", description="The periods in a season. It takes two whole seasons of history."
    )
    interval: Literal["none"] | Annotated[int, Field(ge=1, le=99)] = Field(
        "none", description="A percentage, such as 95, for the columns NAME_low and NAME_high."
    )
    ignore_last_period: bool = Field(
        False, description="Leave out the latest period of the data, because it is incomplete."
    )
    fiscal_year_starts: int = Field(
        1, ge=1, le=12, description="The month in which years and quarters start."
    )
    period_name: NewColumnName = Field("period", description="The column of each period's start.")

    def summary(self) -> str:
        names = ", ".join(measure.name for measure in self.measures)
        return f"{names} for the next {plural(self.horizon, self.period)}"

    def build(self, node: Context, port: str) -> Built:
        import pyarrow as pa

        require_new(
            [self.period_name, IS_FORECAST, *self._value_names()], self.group_by, "measures"
        )
        history = self._history(node.input(self.input))
        types = self._types(node.bind(history))
        found = node.rows(history.order_by(trees.column(_GROUP), trees.column(_START)))
        notices = (
            [Notice("rows with no date were left out.", "date")]
            if any(row[1] is None for row in found)
            else []
        )
        dated = [row for row in found if row[1] is not None]
        if self.ignore_last_period and dated:
            last = max(row[1] for row in dated)
            dated = [row for row in dated if row[1] < last]
        predicted = list(self._predictions(dated, notices))
        fields = [(_GROUP, pa.int64()), (_START, pa.date32())]
        schema = pa.schema(fields + [(name, pa.float64()) for name in self._value_names()])
        columns = list(zip(*predicted, strict=True)) or [()] * len(schema)
        future = node.keep(pa.table([list(column) for column in columns], schema=schema))
        known = exp.LTE(
            this=trees.column(_START),
            expression=exp.convert(max((row[1] for row in dated), default=date.min)),
        )
        return self._united(history, known, future, types, notices)

    def _value_names(self) -> list[str]:
        ends = ("",) if self.interval == "none" else ("", "_low", "_high")
        return [measure.name + end for measure in self.measures for end in ends]

    def _history(self, rows: Relation) -> exp.Select:
        """The group's number, the period's start, the measures, and the group's keys."""
        column = rows.column(self.date)
        if column.kind not in MOMENTS and not column.is_empty:
            way_out = column.doubt or "Make it a date first, with `types` in a select node."
            raise TypeClash(
                f'"{self.date}" is {column.kind}, not a date. {way_out}', setting="date"
            )
        shift = exp.Interval(
            this=trees.number(self.fiscal_year_starts - 1 if self.period in _MONTHS else 0),
            unit=exp.var("MONTH"),
        )
        day = trees.cast(trees.column(self.date), "DATE")
        cut = trees.call(
            "date_trunc", trees.text(self.period), snippet("$day - $shift", day=day, shift=shift)
        )
        start = trees.cast(snippet("$cut + $shift", cut=cut, shift=shift), "DATE")
        keys = [trees.column(name) for name in self.group_by]
        by_keys = (
            exp.Order(expressions=[trees.ordered(key.copy()) for key in keys]) if keys else None
        )
        measures = {}
        for number, measure in enumerate(self.measures, 1):
            with about(setting=f"measures.{number}"):
                measures[measure.name] = measure.build(rows)
        numbered = {_GROUP: exp.Window(this=exp.DenseRank(), order=by_keys), _START: start}
        return rows.select(*aliased(numbered | measures), *keys).group_by(start, *keys)

    def _types(self, columns: list[Column]) -> dict[str, str]:
        """For each value column, a type that holds the history exactly, and fractions."""
        types: dict[str, str] = {}
        for number, (measure, column) in enumerate(
            zip(self.measures, columns[2:], strict=False), 1
        ):
            if column.kind not in NUMBERS and not column.is_empty:
                raise TypeClash(
                    f'"{column.name}" is {column.kind}, not a number.', setting=f"measures.{number}"
                )
            size = digits(column.type)
            type = f"DECIMAL({MOST_DIGITS},{max(size[1], 2)})" if size else "DOUBLE"
            types |= {measure.name + end: type for end in ("", "_low", "_high")}
        return types

    def _predictions(
        self, rows: list[tuple[Any, ...]], notices: list[Notice]
    ) -> Iterator[tuple[Any, ...]]:
        try:
            from prepline.engines.smoothing import predict
        except ImportError:
            raise missing_extra("forecast", "A forecast") from None
        groups = [list(members) for _, members in groupby(rows, lambda row: row[0])]
        if len(groups) * len(self.measures) > MOST_SERIES:
            raise PreplineError(
                f"{len(groups):,} groups are too many: the limit is {MOST_SERIES:,} for all "
                "measures together. Filter or group more coarsely.",
                setting="group_by",
            )
        seasons = {"none": [1], "auto": [1, _USUAL_SEASON.get(self.period, 1)]}.get(
            str(self.seasonality)
        ) or [int(self.seasonality)]
        too_short = with_gaps = 0
        for members in groups:
            current_job().check()
            places = [self._periods_between(members[0][1], row[1]) for row in members]
            name = ", ".join(map(shown, members[0][2 + len(self.measures) :])) or "the data"
            if places[-1] > MOST_PERIODS or members[-1][1].year + self.horizon > date.max.year:
                raise PreplineError(
                    f"{name} runs from {members[0][1]} to {members[-1][1]}, past the limit of "
                    f"{MOST_PERIODS:,} periods. Filter out stray dates, or use a longer period.",
                    setting="date",
                )
            with_gaps += len(places) <= places[-1]
            columns: list[list[float | None]] = []
            for index, measure in enumerate(self.measures, 2):
                series: list[float | None] = [
                    0.0 if measure.function in _ZERO_WHEN_ABSENT else None
                ] * (places[-1] + 1)
                for place, row in zip(places, members, strict=True):
                    series[place] = series[place] if row[index] is None else float(row[index])
                if self.model == "multiplicative" and any(v is not None and v <= 0 for v in series):
                    raise PreplineError(
                        f"multiplicative needs values above 0, but {measure.name} of {name} has a "
                        "period at 0 or below. Use auto or additive.",
                        setting="model",
                    )
                level = None if self.interval == "none" else self.interval / 100
                columns += predict(series, self.horizon, self.model, seasons, level)
            too_short += any(column[0] is None for column in columns)
            for step, values in enumerate(zip(*columns, strict=True), 1):
                yield members[0][0], self._later(members[-1][1], step), *values
        if with_gaps:
            notices.append(
                Notice(f"periods with no rows were filled in for {plural(with_gaps, 'group')}.")
            )
        if too_short:
            notices.append(
                Notice(
                    "too little history left nulls in the forecast of "
                    f"{plural(too_short, 'group')}."
                )
            )

    def _periods_between(self, first: Day, later: Day) -> int:
        if self.period in _DAYS:
            return (later - first).days // _DAYS[self.period]
        return ((later.year - first.year) * 12 + later.month - first.month) // _MONTHS[self.period]

    def _later(self, start: Day, periods: int) -> Day:
        if self.period in _DAYS:
            return start + timedelta(periods * _DAYS[self.period])
        years, month = divmod(start.month - 1 + periods * _MONTHS[self.period], 12)
        return date(start.year + years, month + 1, 1)

    def _united(
        self,
        history: exp.Select,
        known: exp.Expr,
        future: Relation,
        types: dict[str, str],
        notices: list[Notice],
    ) -> Built:
        def arm(source: exp.Expr, is_forecast: bool) -> exp.Select:
            names = {measure.name for measure in self.measures}
            values = {
                name: trees.cast(
                    trees.column(name) if is_forecast or name in names else exp.Null(), types[name]
                )
                for name in self._value_names()
            }
            marks = {self.period_name: trees.column(_START), IS_FORECAST: exp.convert(is_forecast)}
            order = {order_name(0): trees.column(_GROUP), order_name(1): trees.column(_START)}
            return trees.select(
                [*map(trees.column, self.group_by), *aliased(marks | values | order)], source
            )

        keys = trees.select(map(trees.column, [_GROUP, *self.group_by]), history.copy()).distinct()
        ahead = arm(future.table(), True).join(keys.subquery("groups"), using=[trees.name(_GROUP)])
        query = exp.Union(this=arm(history, False).where(known), expression=ahead, distinct=False)
        return Built(
            query, Order((OrderKey(order_name(0)), OrderKey(order_name(1)))), notices=tuple(notices)
        )


OPERATOR = Forecast
