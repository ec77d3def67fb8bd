from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import Field, model_validator
from sqlglot import exp

from prepline import trees
from prepline.columns import Column
from prepline.errors import PreplineError, TypeClash, about
from prepline.operators.aggregate import grouped
from prepline.operators.base import Built, Context, Guard, Operator
from prepline.operators.completeness import EachGroup, Everything, Rule
from prepline.operators.measures import InOrder, Statistic, measured, only_where
from prepline.operators.relation import Relation
from prepline.operators.snippets import as_text, listed, shown, snippet, value_for
from prepline.settings import ColumnName, NodeRef

MOST_COLUMNS = 1_000
_UNSPELLABLE = {None: "(null)", "": "(empty)"}  # a column needs a name
_SPELT = {name: value for value, name in _UNSPELLABLE.items()}


class Pivot(Operator):
    """Turn the values of one column into columns, with one row for each group.

    Fix the `names`, and later nodes keep working when one is missing from the data. Rows where it
    is null go to the column `(null)`. A pivot makes at most 1,000 columns.
    """

    category = "Summarise"
    icon = "table-column"
    example = (
        "input: orders\ngroup_by: [customer]\nnames_from: region\nvalues_from: amount\n"
        "function: sum\nnames: [North, South]"
    )

    input: NodeRef = Field(description="The rows to turn.")
    group_by: list[ColumnName] = Field([], description="The columns that identify each new row.")
    names_from: ColumnName = Field(description="The column whose values become columns.")
    values_from: ColumnName | None = Field(
        None, description="The column that fills the cells. Without one, count counts rows."
    )
    function: Literal[Statistic, InOrder] | None = Field(
        None, description="How a cell's values become one. Without it, two values are an error."
    )
    names: list[str] = Field(
        [],
        max_length=MOST_COLUMNS,
        description="The values to make columns for, in order. By default, all that occur.",
    )
    other_names: Literal["fail", "ignore"] = Field(
        "fail", description="What to do with a row whose value is not among the fixed names."
    )
    prefix: str = Field("", description="Put before each new column's name.")
    fill: str | None = Field(None, description="The value of an empty cell. By default, null.")

    @model_validator(mode="after")
    def _fills_its_cells(self) -> Self:
        if self.values_from is None and self.function != "count":
            raise ValueError("a pivot needs `values_from`, or else `function: count`.")
        return self

    def summary(self) -> str:
        cells = f"{self.function}({self.values_from or ''})" if self.function else self.values_from
        rows = f" by {listed(self.group_by)}" if self.group_by else ""
        return f"{cells} for each {self.names_from}{rows}"

    def rule(self, port: str) -> Rule:
        # Unless they are fixed, even the columns depend on every row.
        return EachGroup(tuple(self.group_by)) if self.names else Everything()

    def build(self, node: Context, port: str) -> Built:
        rows = node.input(self.input)
        column = rows.column(self.names_from)
        with about(setting="names" if self.names else "names_from"):
            if column.kind == "list":
                raise TypeClash(f'"{column.name}" holds lists. Split it to rows first.')
            names = self.names or self._found_names(node, rows)
            self._require_distinct(names)
            tests = [self._is_named(node, column, name) for name in names]
        cell = self._cell(rows)
        cells = [only_where(cell.copy(), test.copy()) for test in tests]
        if self.fill is not None:
            with about(setting="fill"):
                type = node.bind(rows.select(cell.copy()))[0].type
                filler, type = value_for(node, Column(self.values_from or "", type), self.fill)
            cells = [
                snippet("coalesce($a, $b)", a=trees.cast(value, type), b=filler) for value in cells
            ]
        guards = []
        is_listed = trees.is_true(_any_of(tests))
        if self.names and self.other_names == "fail":
            guards.append(self._no_other_names(rows, is_listed))
        if self.function is None:
            guards.append(self._one_value_each(rows, is_listed if self.names else exp.true()))
        pairs = zip(names, cells, strict=True)
        columns = [trees.named(value, self.prefix + name) for name, value in pairs]
        if not columns and not self.group_by:
            raise PreplineError("there are no rows, so there are no columns. Fix the `names`.")
        query, order = grouped(rows, self.group_by, columns)
        return Built(query, order, tuple(guards))

    def _found_names(self, node: Context, rows: Relation) -> list[str]:
        value = trees.column(self.names_from)
        query = rows.select(as_text(value)).group_by(value).order_by(trees.ordered(value))
        found = [name for (name,) in node.rows(query.limit(MOST_COLUMNS + 1))]
        if len(found) > MOST_COLUMNS:
            raise PreplineError(
                f'"{self.names_from}" has more than {MOST_COLUMNS:,} different values, which is '
                "the most columns that a pivot makes. Filter it, or fix the `names`."
            )
        return [_UNSPELLABLE.get(name, name) for name in found]

    def _require_distinct(self, names: list[str]) -> None:
        seen = {name.lower(): name for name in self.group_by}
        for name in (self.prefix + name for name in names):
            if (twin := seen.get(name.lower())) is not None:
                way_out = "Give a `prefix`" if twin in self.group_by else "Spell each value one way"
                raise PreplineError(
                    f'"{twin}" and "{name}" cannot both be columns, because names must differ by '
                    f"more than letter case. {way_out}."
                )
            seen[name.lower()] = name

    def _is_named(self, node: Context, column: Column, name: str) -> exp.Expr:
        value = trees.column(column.name)
        if name in _SPELT:
            stands_for = _SPELT[name]
            return snippet(
                "$text IS NOT DISTINCT FROM $meant OR $text = $name",
                text=as_text(value),
                meant=exp.Null() if stands_for is None else stands_for,
                name=name,
            )
        if self.names:
            return exp.EQ(this=value, expression=value_for(node, column, name)[0])
        return exp.EQ(this=value, expression=trees.cast(trees.text(name), column.type))

    def _cell(self, rows: Relation) -> exp.Expr:
        column = rows.column(self.values_from) if self.values_from else None
        if column and self.function is None:
            return exp.AnyValue(this=trees.column(column.name))
        with about(setting="values_from"):
            return measured(self.function or "count", column, rows.order)

    def _no_other_names(self, rows: Relation, is_listed: exp.Expr) -> Guard:
        query = rows.select(as_text(trees.column(self.names_from)))
        return Guard(
            query.where(trees.negated(is_listed.copy())),
            lambda row: (
                f'"{self.names_from}" holds "{_UNSPELLABLE.get(row[0], row[0])}", which is not '
                "among the names. Add it, or set `other_names: ignore` to leave such rows out."
            ),
            "names",
        )

    def _one_value_each(self, rows: Relation, is_used: exp.Expr) -> Guard:
        names = [*self.group_by, self.names_from]
        keys = [trees.column(name) for name in names]
        count = exp.Count(this=trees.column(self.values_from or ""))

        def explain(row: Sequence[Any]) -> str:
            pairs = zip(names, row[1:], strict=True)
            cell = ", ".join(f"{name} = {shown(value)}" for name, value in pairs)
            return (
                f'the cell for {cell} has {row[0]:,} values of "{self.values_from}". '
                "Choose a function, such as sum or first, or group by more columns."
            )

        query = rows.select(count, *map(as_text, keys)).where(is_used).group_by(*keys)
        return Guard(query.having(snippet("$count > 1", count=count)), explain, "function")


def _any_of(tests: list[exp.Expr]) -> exp.Expr:
    """Joined by halves, since a chain of a thousand is too deep to print."""
    if len(tests) <= 1:
        return tests[0].copy() if tests else exp.false()
    half = len(tests) // 2
    return exp.or_(_any_of(tests[:half]), _any_of(tests[half:]), copy=False)


OPERATOR = Pivot
