import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Literal

from pydantic import Field
from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, MOST_DIGITS, Column, common_type, digits, family, kind_of
from prepline.errors import PreplineError, TypeClash, about
from prepline.expressions.literals import literal, read_as, read_number
from prepline.expressions.prepare import prepare
from prepline.expressions.scope import Scope, Typed
from prepline.operators.base import Built, Context, Guard, Operator
from prepline.operators.completeness import EachRow, Everything, Rule
from prepline.operators.relation import Order
from prepline.operators.repetition import Repetition
from prepline.operators.snippets import aliased, require_new, snippet, typed, unchanged, working
from prepline.settings import Expression, NewColumnName, NodeRef

LONGEST_RANGE = 10_000_000
MOST_ROWS = 200_000_000
Unit = Literal["day", "week", "month", "quarter", "year", "hour", "minute", "second"]

_MULTIPLES = {"week": (7, "day"), "quarter": (3, "month"), "year": (12, "month")}
# As SQL, these would be subtractions or divisions.
_BARE_DATE = re.compile(r"\s*(\d{4}-\d\d?-\d\d?|\d\d?([-/])\d\d?\2\d{4}|\d{4}/\d\d/\d\d)\s*")
_START, _END, _COUNT = working("start").name, working("end").name, working("count")


class Generate(Operator):
    """Make a row for each number or date in a range, once or for each input row.

    An input row whose range is empty or null is kept, with a null. One range gives at most
    10,000,000 rows, and the node 200,000,000.
    """

    category = "Data"
    icon = "list-numbers"
    example = "name: month\nstart: 2025-01-01\nend: 2025-12-01\nunit: month"

    input: NodeRef | None = Field(
        None, description="Optional: make the range for each of its rows."
    )
    name: NewColumnName = Field("value", description="The new column.")
    start: Expression = Field(description="The first number or date, such as 1 or 2025-03-01.")
    end: Expression = Field(description="The last one. It is included if a step lands on it.")
    step: str = Field("1", description="The distance between values. Below zero, they descend.")
    unit: Unit | None = Field(None, description="For dates: what a step counts. By default days.")
    drop_empty: bool = Field(False, description="Leave out input rows whose range is empty.")

    def summary(self) -> str:
        every = f" by {self.step} {self.unit or ''}" if self.unit or self.step != "1" else ""
        return f"{self.name} from {self.start} to {self.end}{every}".rstrip()

    def rule(self, port: str) -> Rule:
        return EachRow() if self.input else Everything()

    def build(self, node: Context, port: str) -> Built:
        rows = node.input(self.input) if self.input else None
        columns = unchanged(rows) if rows else {}
        require_new([self.name], columns, "name")
        scope = node.scope(rows.columns if rows else ())
        start, end = _bound(self.start, "start", scope), _bound(self.end, "end", scope)
        with about(setting="step"):
            step = read_number(self.step)
            if not step:
                raise PreplineError("a step of 0 never reaches the end. Give another number.")
        type = self._type(start, end, step, scope)
        # A bound is used several times, so unless it is a column, it is computed into one.
        computed, ends = {}, []
        for name, bound in ((_START, start), (_END, end)):
            if isinstance(bound.tree, exp.Column) and bound.type == type:
                ends.append(bound.tree)
            else:
                computed[name] = trees.cast(bound.tree, type)
                ends.append(trees.column(name))
        source: exp.Expr | None = rows.table() if rows else None
        if computed:
            source = trees.select([*([exp.Star()] if rows else []), *aliased(computed)], source)
        order = rows.order if rows else Order()
        series = (_Dates if family(type) == "date" else _Numbers)(type, step, self.unit, *ends)
        counted = trees.select([exp.Star(), trees.named(series.count(), _COUNT.name)], source)
        guard = Guard(_too_many(counted.copy(), ends), _explain_too_many, "end")
        # The guard refuses longer ranges, but it does not see the rows of an estimate.
        times = snippet("CAST(least($count, $most) AS BIGINT)", count=_COUNT, most=LONGEST_RANGE)
        copies = Repetition(counted, order, times)
        has_values = snippet("$count > 0", count=_COUNT)
        value = series.after(snippet("$number - 1", number=copies.number))
        columns[self.name] = snippet("CASE WHEN $any THEN $value END", any=has_values, value=value)
        known = typed(rows, columns, {self.name: type}) if rows else [Column(self.name, type)]
        where = has_values if self.drop_empty or not rows else None
        return copies.built(columns, where, (guard,), known)

    def _type(self, start: Typed, end: Typed, step: Decimal, scope: Scope) -> str:
        type = common_type([start.type, end.type])
        if type is None:
            raise TypeClash(
                f"the start is of type {kind_of(start.type)}, and the end {kind_of(end.type)}. "
                "Give two numbers or two dates.",
                setting="end",
            )
        if family(type) == "date" or (type == EMPTY and self.unit):
            if step % 1:
                raise PreplineError(
                    f"dates need a whole step, not {self.step}. Choose a smaller unit.",
                    setting="step",
                )
            is_daily = self.unit not in ("hour", "minute", "second")
            return ("DATE" if is_daily else "TIMESTAMP") if type in ("DATE", EMPTY) else type
        if self.unit:
            raise TypeClash(
                "this range is of numbers, so it has no unit. Remove it.", setting="unit"
            )
        type = common_type([type, scope.type_of(literal(step))]) or type
        return common_type([type, "BIGINT"]) or type if kind_of(type) == "integer" else type


def _bound(text: str, setting: str, scope: Scope) -> Typed:
    with about(setting=setting):
        bound = Typed(trees.text(text), "") if _BARE_DATE.fullmatch(text) else prepare(text, scope)
        if bound.tree.unnest().is_string:
            date = literal(read_as(bound.tree.unnest().name, "DATE"))
            return Typed(date, scope.type_of(date))
        if bound.type != EMPTY and family(bound.type) not in ("number", "date"):
            column = scope.column_of(bound.tree)
            way_out = (column and column.doubt) or "Convert it first, in a select or clean node."
            raise TypeClash(
                f"`{text}` gives {kind_of(bound.type)} values, not numbers or dates. {way_out}"
            )
        return bound


class _Numbers:
    def __init__(
        self, type: str, step: Decimal, unit: str | None, start: exp.Expr, end: exp.Expr
    ) -> None:
        self.type, self.start, self.end = type, start, end
        multiple, self.unit = _MULTIPLES.get(unit or "", (1, unit or "day"))
        self.step = step * multiple

    def count(self) -> exp.Expr:
        """How many values the range has, and 0 where it runs the wrong way or is null."""
        low, high = (self.start, self.end) if self.step > 0 else (self.end, self.start)
        return snippet(
            "CASE WHEN $low <= $high THEN $steps + 1 ELSE 0 END",
            low=low,
            high=high,
            steps=self._steps(low, high),
        )

    def _steps(self, low: exp.Expr, high: exp.Expr) -> exp.Expr:
        sides = {"low": low, "high": high, "size": literal(abs(self.step))}
        if size := digits(self.type):
            if size[1]:
                wide = f"DECIMAL({MOST_DIGITS},{size[1]})"
                sides["high"] = trees.cast(high.copy(), wide)
            # With the remainder gone, the float that division gives is next to a whole number.
            return snippet("round((($high - $low) - ($high - $low) % $size) / $size)", **sides)
        return snippet("floor(($high - $low) / $size + 1e-9)", **sides)

    def after(self, steps: exp.Expr) -> exp.Expr:
        value = snippet(
            "$start + $steps * $step", start=self.start, steps=steps, step=literal(self.step)
        )
        return trees.cast(value, self.type)


class _Dates(_Numbers):
    """Each value is counted from the start, so the 31st comes back after a short month."""

    def _steps(self, low: exp.Expr, high: exp.Expr) -> exp.Expr:
        crossed = exp.DateDiff(this=high.copy(), expression=low.copy(), unit=self._unit())
        steps = snippet("$crossed // $size", crossed=crossed, size=int(abs(self.step)))
        if (self.type, self.unit) == ("DATE", "day"):
            return steps
        # The last step may pass the end. Any range that is too long for this test is refused.
        last = self.after(snippet("least($steps, $most)", steps=steps, most=LONGEST_RANGE))
        beyond = (exp.GT if self.step > 0 else exp.LT)(this=last, expression=self.end.copy())
        return snippet("$steps - CAST($beyond AS INTEGER)", steps=steps, beyond=beyond)

    def after(self, steps: exp.Expr) -> exp.Expr:
        if (self.type, self.unit) == ("DATE", "day"):
            days = snippet("$steps * $step", steps=steps, step=int(self.step))
            return snippet("$start + CAST($days AS INTEGER)", start=self.start, days=days)
        step = exp.Interval(this=trees.text(str(int(self.step))), unit=self._unit())
        value = snippet("$start + $step * $steps", start=self.start, step=step, steps=steps)
        return trees.cast(value, self.type)

    def _unit(self) -> exp.Var:
        return exp.var(self.unit.upper())


def _too_many(counted: exp.Select, ends: Sequence[exp.Expr]) -> exp.Select:
    count = trees.cast(_COUNT.copy(), "DOUBLE")
    longest, total = exp.Max(this=count), exp.Sum(this=count.copy())
    spelt = (
        trees.cast(exp.ArgMax(this=end.copy(), expression=count.copy()), "VARCHAR") for end in ends
    )
    is_over = snippet(
        "$longest > $one OR $total > $all",
        longest=longest,
        one=LONGEST_RANGE,
        total=total,
        all=MOST_ROWS,
    )
    return trees.select([longest, total, *spelt], counted).having(is_over, copy=False)


def _explain_too_many(row: Sequence[Any]) -> str:
    longest, total, start, end = row
    if longest <= LONGEST_RANGE:
        cause = f"the ranges give {total:,.0f} rows in all, and the limit is {MOST_ROWS:,}"
    else:
        cause = (
            f"the range from {start} to {end} has {longest:,.0f} values, "
            f"and the limit is {LONGEST_RANGE:,}"
        )
    return f"{cause}. Shorten the range, or take larger steps."


OPERATOR = Generate
