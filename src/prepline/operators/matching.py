"""What makes a left row and a right row of a join match: keys, an expression, or nearness."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import Field
from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, Column, common_type
from prepline.errors import about
from prepline.expressions.floats import as_a_float, equal_as_integers, may_round
from prepline.expressions.scope import clash, require_orderable
from prepline.operators.base import Context
from prepline.operators.relation import Relation
from prepline.operators.snippets import steady_condition
from prepline.settings import Model, Refers

LEFT, RIGHT = "l", "r"
LeftColumn = Annotated[str, Refers("column", "left")]
RightColumn = Annotated[str, Refers("column", "right")]


class JoinKey(Model):
    left: LeftColumn = Field(description="A column of the left input.")
    right: RightColumn = Field(description="The column of the right input that must equal it.")

    def summary(self) -> str:
        return self.left if self.left == self.right else f"{self.left} = {self.right}"


class Nearest(Model):
    left: LeftColumn = Field(description="A date or number of the left input.")
    right: RightColumn = Field(description="The right input's column to find it in.")
    direction: Literal["earlier", "later"] = Field(
        "earlier", description="On which side of the left value to look."
    )
    allow_equal: bool = Field(True, description="Whether an equal value matches.")

    def summary(self) -> str:
        return f"nearest {self.right} {self.direction} than {self.left}"

    def condition(self, sides: "Sides") -> exp.Expr:
        with about(setting="nearest"):
            columns = sides.pair(self)
            for column in columns:
                require_orderable(column)
        type = common_type(column.type for column in columns) or EMPTY
        left, right = (
            trees.cast(trees.column(column.name, side), "DATE" if type == EMPTY else type)
            if column.is_empty
            else trees.column(column.name, side)
            for column, side in zip(columns, (LEFT, RIGHT), strict=True)
        )
        tests = (exp.GT, exp.GTE) if self.direction == "earlier" else (exp.LT, exp.LTE)
        return tests[self.allow_equal](this=left, expression=right)


@dataclass(frozen=True)
class Sides:
    left: Relation
    right: Relation
    keys: list[JoinKey]
    ignore_case: bool

    def pair(self, key: JoinKey | Nearest) -> tuple[Column, Column]:
        columns = self.left.column(key.left), self.right.column(key.right)
        if common_type(column.type for column in columns) is None:
            raise clash("join", *(Column(f'"{c.name}"', c.type, c.doubt) for c in columns))
        return columns

    def compared(self, side: str, table: str | None = None) -> list[exp.Expr]:
        """One side's keys, as they are compared."""
        rows = self.left if side == LEFT else self.right
        columns = (rows.column(key.left if side == LEFT else key.right) for key in self.keys)
        return [
            exp.Lower(this=trees.column(column.name, table))
            if self.ignore_case and column.kind == "text" and not column.is_empty
            else trees.column(column.name, table)
            for column in columns
        ]

    def equal_keys(self) -> list[exp.Expr]:
        pairs = zip(self.compared(LEFT, LEFT), self.compared(RIGHT, RIGHT), strict=True)
        tests: list[exp.Expr] = []
        for key, (left, right) in zip(self.keys, pairs, strict=True):
            types = self.left.column(key.left).type, self.right.column(key.right).type
            too = equal_as_integers(left, right, types)
            tests += [exp.EQ(this=left, expression=right), *filter(None, [too])]
        return tests

    def shared_key(self, name: str) -> exp.Expr:
        """A key with one name on both sides, from whichever has it."""
        columns = {LEFT: self.left.column(name), RIGHT: self.right.column(name)}
        type = common_type(column.type for column in columns.values()) or columns[LEFT].type

        def value(side: str) -> exp.Expr:
            key = trees.column(name, side)
            if may_round(columns[side].type, type):
                return as_a_float(key, f'"{name}"')
            return key if columns[side].type == type else trees.cast(key, type)

        return exp.Coalesce(this=value(LEFT), expressions=[value(RIGHT)])

    @property
    def shared(self) -> set[str]:
        """The keys that have one name on both sides, and so appear once."""
        return {key.left for key in self.keys if key.left == key.right}

    def right_names(self) -> dict[str, str]:
        """The name in the result of each right column that is added."""
        on_the_left = {name.lower() for name in self.left.names}
        taken = on_the_left | {name.lower() for name in self.right.names}
        names = {}
        for name in (name for name in self.right.names if name not in self.shared):
            names[name] = _free_name(name, taken) if name.lower() in on_the_left else name
            taken.add(names[name].lower())
        return names

    def condition(self, text: str, node: Context) -> exp.Expr:
        """An expression names a column as the result does, or as left.NAME or right.NAME."""
        places = {f"left.{c.name}": (c, LEFT) for c in self.left.columns}
        places |= {f"right.{c.name}": (c, RIGHT) for c in self.right.columns}
        places |= {c.name: (c, LEFT) for c in self.left.columns}
        places |= {new: (self.right.column(old), RIGHT) for old, new in self.right_names().items()}
        scope = node.scope(replace(column, name=name) for name, (column, _) in places.items())
        root = exp.Paren(this=steady_condition(text, scope))
        for used in list(root.find_all(exp.Column)):
            if used.name in places:
                column, side = places[used.name]
                used.replace(trees.column(column.name, side))
        return root


def _free_name(name: str, taken: set[str]) -> str:
    free, number = f"{name}_right", 1
    while free.lower() in taken:
        number += 1
        free = f"{name}_right{number}"
    return free
