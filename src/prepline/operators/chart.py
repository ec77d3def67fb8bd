import json
import math
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field
from sqlglot import exp

from prepline import trees
from prepline.columns import MOMENTS, NUMBERS, Column
from prepline.errors import PreplineError, TypeClash, about
from prepline.operators.base import Built, Context, Display, Operator
from prepline.operators.chart_specs import Axis, text_of, vega_lite
from prepline.operators.choices import WithChoices, only_for
from prepline.operators.measures import Statistic, measured, number_in
from prepline.operators.relation import Order, OrderKey, Relation, order_name
from prepline.operators.snippets import aliased, snippet
from prepline.settings import ColumnName, NodeRef

if TYPE_CHECKING:
    import pyarrow as pa

_MEASURED = ("bar", "line", "area", "pie", "heat_map", "counter")
_GROUPED = ("bar", "line", "area", "pie", "heat_map", "box")
_WITH_X = (*_GROUPED, "scatter", "histogram")
SCATTER_CELLS = 60  # along each axis
_QUARTILES = {"min": 0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1}


class Chart(Operator, WithChoices):
    """A picture of the rows. The engine sums them up first, and its rows are what is drawn."""

    category = "Results"
    icon = "chart-bar"
    example = "input: orders\nkind: bar\nx: region\ny: amount"

    input: NodeRef = Field(description="The rows to draw.")
    kind: Literal[
        "bar", "line", "area", "scatter", "pie", "histogram", "box", "heat_map", "counter"
    ] = Field("bar", description="A scatter draws points that lie close together as one, larger.")
    x: ColumnName | None = only_for("kind", _WITH_X, "The column along the bottom.", needed=True)
    period: Literal["year", "quarter", "month", "week", "day"] | None = only_for(
        "kind", _GROUPED, "Where `x` holds dates, those of each period are drawn as one."
    )
    y: ColumnName | None = only_for(
        "kind", [*_MEASURED, "scatter", "box"], "The values. Without one, rows are counted."
    )
    function: Statistic = only_for("kind", _MEASURED, "How the values of `y` are summed up.", "sum")
    series: ColumnName | None = only_for(
        "kind",
        ["bar", "line", "area", "scatter", "heat_map"],
        "A colour for each of its values; in a heat map, a row.",
    )
    bins: int = only_for("kind", ["histogram"], "How many bars.", 20, ge=1, le=500)

    def summary(self) -> str:
        subject = " by ".join(
            filter(None, [self.y or (None if self.kind == "histogram" else "rows"), self.x])
        )
        return f"{self.kind.replace('_', ' ').capitalize()} of {subject}"

    def build(self, node: Context, port: str) -> Built:
        rows = node.input(self.input)
        source, keys, parts = self._parts(rows)
        # Each role's column is named after what it shows, unless two would share a name.
        titles = [title.lower() for title, _ in parts.values()]
        names = {
            role: title if titles.count(title.lower()) == 1 else f"{title} ({role})"
            for role, (title, _) in parts.items()
        }
        shown = {names[role]: value for role, (_, value) in parts.items()}
        hidden = {order_name(number): key.copy() for number, key in enumerate(keys)}
        query = trees.select(aliased(shown | hidden), source).group_by(*keys, copy=False)
        columns = node.bind(query)
        kinds = {column.name: column.kind for column in columns}
        axes = {role: Axis(parts[role][0], _scale(kinds[name])) for role, name in names.items()}

        def draw(table: "pa.Table") -> Display:
            records = [
                _drawable({role: row[name] for role, name in names.items()}, axes)
                for row in table.to_pylist()
            ]
            return Display("chart", json.dumps(vega_lite(self.kind, axes, records)))

        return Built(query, Order(tuple(map(OrderKey, hidden))), draw=draw, columns=columns)

    def _parts(
        self, rows: Relation
    ) -> tuple[exp.Expr, list[exp.Expr], dict[str, tuple[str, exp.Expr]]]:
        """What to read, what to group by, and each role's title and value."""
        series = {"series": (self.series, trees.column(self.series))} if self.series else {}
        count = ("rows", trees.count_rows())
        if self.kind == "histogram":
            x = self._number(rows, "x")
            cell, width = _cell("x", self.bins), snippet("(x_most - x_least) / $n", n=self.bins)
            start = snippet("min(x_least + $cell * $width)", cell=cell, width=width)
            end = snippet("min(x_least + ($cell + 1) * $width)", cell=cell, width=width)
            parts = {"x": (f"{self.x}", start), "x2": (f"{self.x} up to", end), "y": count}
            return _with_ranges(rows, {"x": x}, None), [cell], parts
        if self.kind == "scatter":
            values = {role: self._number(rows, role) for role in ("x", "y")}
            cells = [_cell(role, SCATTER_CELLS) for role in values]
            parts = {
                role: (getattr(self, role), exp.Avg(this=trees.column(role))) for role in values
            }
            if self.series:
                parts["series"] = (self.series, trees.column("series"))
                cells.append(trees.column("series"))
            return _with_ranges(rows, values, self.series), cells, parts | {"size": count}
        groups = ({"x": (self.x, self._across(rows))} if self.x else {}) | series
        keys: list[exp.Expr] = [value.copy() for _, value in groups.values()]
        if self.kind == "box":
            y = self._number(rows, "y")
            spread = {
                role: (
                    f"{role} of {self.y}",
                    exp.PercentileCont(this=y.copy(), expression=exp.convert(share)),
                )
                for role, share in _QUARTILES.items()
            }
            return rows.table(), keys, {**groups, **spread}
        if self.kind == "heat_map":
            self._column(rows, "series")
        with about(setting="y"):
            measure = (
                (f"{self.function} of {self.y}", measured(self.function, rows.column(self.y)))
                if self.y
                else count
            )
        return rows.table(), keys, {**groups, "y": measure}

    def _across(self, rows: Relation) -> exp.Expr:
        column = self._column(rows, "x")
        value = trees.column(column.name)
        if not self.period or column.kind not in MOMENTS:
            return value
        return trees.cast(trees.call("date_trunc", trees.text(self.period), value), "DATE")

    def _column(self, rows: Relation, setting: str) -> Column:
        if (name := getattr(self, setting)) is None:
            raise PreplineError(
                f"a {self.kind.replace('_', ' ')} needs this setting.", setting=setting
            )
        return rows.column(name)

    def _number(self, rows: Relation, setting: str) -> exp.Expr:
        with about(setting=setting):
            column = self._column(rows, setting)
            if setting == "x" and column.kind in MOMENTS:
                raise TypeClash(
                    f'a {self.kind} needs numbers, but "{column.name}" is {column.kind}. '
                    "For dates, use a line chart, or a bar chart with a period."
                )
            return trees.cast(number_in(column, f"a {self.kind}"), "DOUBLE")


def _cell(role: str, cells: int) -> exp.Expr:
    """Which of `cells` equal parts of its range a value lies in."""
    value, least, most = (trees.column(role + end) for end in ("", "_least", "_most"))
    return snippet(
        "least(coalesce(floor(($value - $least) * $n / nullif($most - $least, 0)), 0), $n - 1)",
        value=value,
        least=least,
        most=most,
        n=cells,
    )


def _with_ranges(rows: Relation, values: dict[str, exp.Expr], series: str | None) -> exp.Select:
    """The rows that have these values, each beside the least and the most of them."""
    columns = values | ({"series": trees.column(series)} if series else {})
    finite = trees.all_of(snippet("isfinite($value)", value=value) for value in values.values())
    points = rows.select(*aliased(columns)).where(finite)
    ends = {
        f"{role}_{end}": function(this=trees.column(role))
        for role in values
        for end, function in (("least", exp.Min), ("most", exp.Max))
    }
    ranges = trees.select(aliased(ends), points.copy()).subquery("ranges")
    return trees.select([exp.Star()], points).join(ranges, join_type="cross")


def _scale(kind: str) -> str:
    return "quantitative" if kind in NUMBERS else "temporal" if kind in MOMENTS else "nominal"


def _drawable(row: dict[str, Any], axes: dict[str, Axis]) -> dict[str, Any]:
    """Each value twice: as a place on its axis, and as text that keeps every digit."""
    places = {role: _place(value, axes[role]) for role, value in row.items()}
    return places | {text_of(role): _spelt(value, role) for role, value in row.items()}


def _place(value: Any, axis: Axis) -> float | str | None:
    if value is None:
        return None
    if axis.scale == "quantitative":
        return float(value) if math.isfinite(value) else None
    if isinstance(value, datetime):  # axes are in UTC, so the browser's zone shifts nothing
        return value.replace(tzinfo=UTC).isoformat(timespec="milliseconds")
    return str(value)


def _spelt(value: Any, role: str) -> str:
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    # What is grouped by may be a year or a code, which takes no thousands separator.
    is_amount = isinstance(value, int | float | Decimal) and role not in ("x", "x2", "series")
    return f"{value:,}" if is_amount else str(value)


OPERATOR = Chart
