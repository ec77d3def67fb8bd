from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, LiteralString, Self

from pydantic import Field, model_validator
from sqlglot import exp

from prepline import trees
from prepline.columns import Column
from prepline.errors import PreplineError, TypeClash, about
from prepline.expressions.declared import where
from prepline.operators.aggregate import grouped, grouped_columns
from prepline.operators.base import Built, Context, Guard, Operator
from prepline.operators.completeness import EachGroup, Everything, Rule
from prepline.operators.measures import InOrder, Statistic, measured, plain_type
from prepline.operators.relation import Relation
from prepline.operators.snippets import (
    aliased,
    as_text,
    doubts_of,
    listed,
    require_new,
    shown,
    snippet,
    value_beside,
    value_for,
    working,
)
from prepline.settings import ColumnName, NodeRef

MOST_COLUMNS = 1_000
# Each filtered aggregate looks at every row, which is the quickest way only for a few columns.
MOST_FILTERED = 20
NULL, EMPTY = "(null)", "(empty)"
_UNSPELLABLE = {None: NULL, "": EMPTY}  # a column needs a name
_NAMES, _CELLS = working("names"), working("cells")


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
            key = _Key.of(node, column, names, is_fixed=bool(self.names))
        if not names and not self.group_by:
            raise PreplineError("there are no rows, so there are no columns. Fix the `names`.")
        cell, is_narrow = self._cell(rows), len(names) <= MOST_FILTERED
        if is_narrow:
            cells = [where(cell.copy(), key.equals(wanted)) for wanted in key.wanted]
        else:
            cells = [self._looked_up(wanted) for wanted in key.wanted]
        if self.fill is not None:
            with about(setting="fill"):
                given = node.bind(rows.select(cell.copy()))[0].type
                filler, filled = value_for(node, Column(self.values_from or "", given), self.fill)
            cells = [
                snippet("coalesce($a, $b)", a=trees.cast(value, filled), b=filler)
                for value in cells
            ]
        columns = aliased({self.prefix + n: c for n, c in zip(names, cells, strict=True)})
        query, order = grouped(rows, self.group_by, columns if is_narrow else [])
        if not is_narrow:
            query = self._from_lists(query, rows, key, cell, columns)
        guards = []
        if self.names and self.other_names == "fail":
            guards.append(self._no_other_names(rows, key.is_listed(), is_narrow=is_narrow))
        if self.function is None:
            is_used = key.is_listed() if self.other_names == "ignore" and names else exp.true()
            guards.append(self._one_value_each(rows, is_used))
        copied = self.values_from if self.function in (None, "first", "last") else None
        doubts = doubts_of(rows, {self.prefix + name: copied for name in names})
        type = plain_type(self.function or "first", rows, self.values_from)
        types = [(self.prefix + name, type) for name in names]
        is_plain = is_narrow and self.fill is None
        known = grouped_columns(rows, self.group_by, types) if is_plain else []
        return Built(query, order, tuple(guards), doubts=doubts, columns=known)

    def _looked_up(self, wanted: exp.Expr) -> exp.Expr:
        template: LiteralString = "list_extract($cells, list_position($names, $wanted))"
        if self.function in ("count", "count_distinct"):
            template = f"coalesce({template}, 0)"
        return snippet(template, cells=_CELLS, names=_NAMES, wanted=wanted)

    def _from_lists(
        self, groups: exp.Select, rows: Relation, key: "_Key", cell: exp.Expr, made: list[exp.Expr]
    ) -> exp.Select:
        """Each cell is computed once, and a group's cells are gathered to be looked up by name."""
        keys = [trees.column(name) for name in self.group_by]
        named = aliased({_NAMES.name: key.value.copy(), _CELLS.name: cell})
        cells = rows.select(*keys, *named).group_by(*keys, key.value)
        passed = [trees.column(name) for name in groups.named_selects]
        lists = aliased({part.name: exp.ArrayAgg(this=part.copy()) for part in (_NAMES, _CELLS)})
        gathered = groups.select(*lists).from_(cells.subquery("cells"))
        return trees.select([*passed[: len(keys)], *made, *passed[len(keys) :]], gathered)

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
        require_new((self.prefix + name for name in names), (), "names_from")

    def _cell(self, rows: Relation) -> exp.Expr:
        column = rows.column(self.values_from) if self.values_from else None
        if column and self.function is None:
            return exp.AnyValue(this=trees.column(column.name))
        with about(setting="values_from"):
            return measured(self.function or "count", column, rows.order)

    def _no_other_names(self, rows: Relation, is_listed: exp.Expr, *, is_narrow: bool) -> Guard:
        query = rows.select(as_text(trees.column(self.names_from)))
        is_other = trees.negated(is_listed)
        return Guard(
            query.where(is_other, copy=False),
            lambda row: (
                f'"{self.names_from}" holds "{_UNSPELLABLE.get(row[0], row[0])}", which is not '
                "among the names. Add it, or set `other_names: ignore` to leave such rows out."
            ),
            "names",
            sign=is_other if is_narrow else None,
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

        query = rows.select(count, *map(as_text, keys)).where(is_used, copy=False)
        is_crowded = snippet("$count > 1", count=count)
        query.group_by(*keys, copy=False).having(is_crowded, copy=False)
        return Guard(query, explain, "function")


@dataclass(frozen=True)
class _Key:
    """What says which column a row belongs to, and what it must be for each column."""

    value: exp.Expr
    wanted: list[exp.Expr]

    @classmethod
    def of(cls, node: Context, column: Column, names: list[str], *, is_fixed: bool) -> Self:
        value: exp.Expr = trees.column(column.name)
        if column.kind == "text":
            if column.type != "VARCHAR" or not {NULL, EMPTY}.isdisjoint(names):
                value = snippet(
                    "CASE WHEN $text = '' THEN $empty ELSE coalesce($text, $null) END",
                    text=as_text(value),
                    empty=EMPTY,
                    null=NULL,
                )
            return cls(value, list(map(trees.text, names)))

        def wanted(name: str) -> exp.Expr:
            if name == NULL:
                return exp.Null()
            if is_fixed:
                return value_beside(node, column, name)[0]
            return trees.cast(trees.text(name), column.type)

        return cls(value, list(map(wanted, names)))

    def equals(self, wanted: exp.Expr) -> exp.Expr:
        if isinstance(wanted, exp.Null):
            return trees.is_null(self.value.copy())
        return snippet("$value = $wanted", value=self.value, wanted=wanted)

    def is_listed(self) -> exp.Expr:
        is_among = exp.In(this=self.value.copy(), expressions=[w.copy() for w in self.wanted])
        return snippet(
            "coalesce($is_among, $value IS NULL AND $takes_null)",
            is_among=is_among,
            value=self.value,
            takes_null=exp.Boolean(this=exp.Null() in self.wanted),
        )


OPERATOR = Pivot
