from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field
from sqlglot import exp

from prepline import trees
from prepline.columns import Column, common_type
from prepline.errors import PreplineError, each
from prepline.expressions.scope import clash
from prepline.operators.base import Built, Context, Guard, Operator
from prepline.operators.completeness import Everything, Matching, Rule, Stacked
from prepline.operators.relation import MOST_KEYS_CARRIED, Order, OrderKey, Relation, order_name
from prepline.operators.snippets import changes_as_a_float
from prepline.operators.unique import first_of_each
from prepline.settings import NodeRef


class Combine(Operator):
    """Stack inputs by column name, or keep the rows that they share or that only the first has."""

    category = "Combine"
    icon = "layers-union"
    example = "inputs: [january, february]"

    inputs: list[NodeRef] = Field(min_length=1, description="The nodes to combine, in order.")
    how: Literal["union", "intersect", "except"] = Field(
        "union",
        description="A union keeps duplicates, and fills missing columns with null. "
        "Intersect and except give distinct rows, and need the same columns in every input.",
    )

    def summary(self) -> str:
        return f"{self.how.capitalize()} of {', '.join(self.inputs)}"

    def rule(self, port: str) -> Rule:
        if self.how == "union":
            return Stacked()
        if len(self.inputs) == 2:
            return Matching((), (0,), keeps_matches_only=self.how == "intersect")
        return Everything()

    def build(self, node: Context, port: str) -> Built:
        inputs = [node.input(reference) for reference in self.inputs]
        by_name: dict[str, dict[str, Column]] = {}  # each column, as each input has it
        for rows in inputs:
            for column in rows.columns:
                by_name.setdefault(column.name.lower(), {})[rows.name] = column
        columns = each(by_name.values(), _united)
        if self.how != "union":
            return self._compared(inputs, list(by_name.values()))
        keys = list(map(_keys_of, inputs))
        order = _stacked_order(inputs, keys)
        arms: list[exp.Query] = []
        for number, rows in enumerate(inputs):
            values = (_as(by_name[c.name.lower()].get(rows.name), c) for c in columns)
            arms.append(rows.select(*values, *_order_values(keys, number)))
        guards = _floats_keep_every_digit(inputs, {c.name.lower(): c for c in columns})
        hidden = map(Column, order.columns, ["INTEGER", *(key.type for own in keys for key in own)])
        are_alike = all(rows.columns == inputs[0].columns for rows in inputs)
        known = [*inputs[0].columns, *hidden] if are_alike else []
        return Built(_union_all(arms), order, tuple(guards), columns=known)

    def why_dropped(self, node: Context, port: str, row: Relation, side: int) -> str:
        if self.how == "intersect":
            return "another input has no such row" + (
                "" if side else ", or it repeats an earlier one"
            )
        if side:
            return "except gives only rows of its first input"
        return "a later input has the same row, or it repeats an earlier one"

    def _compared(self, inputs: list[Relation], columns: list[dict[str, Column]]) -> Built:
        for sides in columns:
            if lacking := [rows.name for rows in inputs if rows.name not in sides]:
                holder, column = next(iter(sides.items()))
                raise PreplineError(
                    f'{self.how} compares whole rows, but "{column.name}" is in "{holder}" and '
                    f'not in "{lacking[0]}". Give them the same columns with a select node.'
                )
        first, *others = inputs
        distinct = first_of_each(first, [trees.column(name) for name in first.names])
        query = trees.select([exp.Column(this=exp.Star(), table=trees.name("rows"))], distinct)
        for number, other in enumerate(others):
            alias = f"other_{number}"
            same = trees.all_of(
                exp.NullSafeEQ(
                    this=trees.column(sides[first.name].name, "rows"),
                    expression=trees.column(sides[other.name].name, alias),
                )
                for sides in columns
            )
            kind = "SEMI" if self.how == "intersect" else "ANTI"
            query.append("joins", exp.Join(this=other.table(alias), on=same, kind=kind))
        return Built(query, first.order)


def _united(sides: dict[str, Column]) -> Column:
    columns = list(sides.values())
    if type := common_type(column.type for column in columns):
        return Column(columns[0].name, type)
    named = [Column(f'"{c.name}" of "{node}"', c.type, c.doubt) for node, c in sides.items()]
    first = next(column for column in named if not column.is_empty)
    raise clash("combine", first, next(c for c in named if not common_type([first.type, c.type])))


def _as(own: Column | None, wanted: Column) -> exp.Expr:
    if own is None:
        return trees.named(trees.null(wanted.type), wanted.name)
    value = trees.column(own.name)
    return trees.named(
        value if own.type == wanted.type else trees.cast(value, wanted.type), wanted.name
    )


@dataclass(frozen=True)
class _Key:
    """A part of one input's order."""

    value: exp.Expr
    type: str
    descending: bool = False


def _keys_of(rows: Relation) -> list[_Key]:
    if len(rows.order.keys) > MOST_KEYS_CARRIED:
        return [_Key(trees.row_number(rows.order.terms()), "BIGINT")]
    types = {column.name: column.type for column in rows.hidden}
    return [_Key(trees.column(k.column), types[k.column], k.descending) for k in rows.order.keys]


def _stacked_order(inputs: list[Relation], keys: list[list[_Key]]) -> Order:
    """Which input a row is from, then each input's own order."""
    directions = [False, *(key.descending for own in keys for key in own)]
    named = (OrderKey(order_name(number), down) for number, down in enumerate(directions))
    return Order(tuple(named), all(rows.order.is_promised for rows in inputs))


def _order_values(keys: list[list[_Key]], own: int) -> list[exp.Expr]:
    values = [trees.number(own)]
    for number, its_keys in enumerate(keys):
        values += [key.value if number == own else exp.Null() for key in its_keys]
    return [trees.named(value, order_name(number)) for number, value in enumerate(values)]


def _union_all(arms: Sequence[exp.Query]) -> exp.Query:
    query = arms[0]
    for arm in arms[1:]:
        query = exp.Union(this=query, expression=arm, distinct=False)
    return query


def _floats_keep_every_digit(inputs: list[Relation], united: dict[str, Column]) -> Iterator[Guard]:
    for rows in inputs:
        for column in rows.columns:
            becomes_a_float = united[column.name.lower()].type == "DOUBLE"
            if becomes_a_float and (changes := changes_as_a_float(column)):
                yield _fits_a_float(rows, column, changes)


def _fits_a_float(rows: Relation, column: Column, changes: exp.Expr) -> Guard:
    return Guard(
        rows.select(trees.column(column.name)).where(changes, copy=False),
        lambda found: (
            f'"{column.name}" is a float in another input, and a float would round {found[0]} '
            f'from "{rows.name}". Make it decimal or text in every input with a select node.'
        ),
    )


OPERATOR = Combine
