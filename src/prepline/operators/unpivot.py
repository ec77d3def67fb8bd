from dataclasses import replace
from typing import Self

from pydantic import Field, model_validator
from sqlglot import exp

from prepline import trees
from prepline.columns import Column, common_type
from prepline.errors import PreplineError, TypeClash
from prepline.operators.base import Built, Context, Guard, Operator
from prepline.operators.completeness import EachRow, Rule
from prepline.operators.relation import Relation
from prepline.operators.repetition import Repetition
from prepline.operators.snippets import changes_as_a_float, listed, require_new, snippet, typed
from prepline.settings import ColumnName, NewColumnName, NodeRef


class Unpivot(Operator):
    """Turn columns into rows, each with a column's name and its value.

    Name the columns to turn, or those to keep, so that a new month in the file is turned too.
    """

    category = "Summarise"
    icon = "table-row"
    example = "input: budget\nkeep: [team]\nnames_to: month\nvalues_to: amount"

    input: NodeRef = Field(description="The rows to turn.")
    columns: list[ColumnName] | None = Field(None, description="The columns that become rows.")
    keep: list[ColumnName] | None = Field(
        None, description="Instead: the columns that stay. All the others become rows."
    )
    names_to: NewColumnName = Field("name", description="The new column of their names.")
    values_to: NewColumnName = Field("value", description="The new column of their values.")
    drop_nulls: bool = Field(False, description="Give no row for a null value.")
    as_text: bool = Field(False, description="Make the values text, so that any types can mix.")

    @model_validator(mode="after")
    def _says_which_columns(self) -> Self:
        if bool(self.columns) == (self.keep is not None):
            raise ValueError("give either `columns` to turn into rows, or those to `keep`.")
        return self

    def summary(self) -> str:
        which = listed(self.columns) if self.columns else f"All but {listed(self.keep or [])}"
        return f"{which if self.columns or self.keep else 'All columns'} into rows"

    def rule(self, port: str) -> Rule:
        return EachRow()

    def build(self, node: Context, port: str) -> Built:
        rows = node.input(self.input)
        kept = set(self.keep or ())
        names = dict.fromkeys(self.columns or [name for name in rows.names if name not in kept])
        turned = [rows.column(name) for name in names]
        if not turned:
            raise PreplineError("no column is left to turn into rows. Keep fewer.", setting="keep")
        columns: dict[str, exp.Expr] = {n: trees.column(n) for n in rows.names if n not in names}
        require_new([self.names_to], columns, "names_to")
        require_new([self.values_to], [*columns, self.names_to], "values_to")
        type = "VARCHAR" if self.as_text else _shared_type(turned)
        values = [
            trees.column(c.name) if c.type == type else trees.cast(trees.column(c.name), type)
            for c in turned
        ]
        copies = Repetition(rows.table(), rows.order, trees.number(len(turned)))
        columns[self.names_to] = _one_of([trees.text(c.name) for c in turned], copies.number)
        columns[self.values_to] = _one_of(values, copies.number)
        is_filled = None
        if self.drop_nulls:
            is_filled = snippet("$value IS NOT NULL", value=columns[self.values_to])
        risks = ((c, changes_as_a_float(c)) for c in turned if type == "DOUBLE")
        guards = tuple(_fits_a_float(rows, c, changes) for c, changes in risks if changes)
        known = typed(rows, columns, {self.names_to: "VARCHAR", self.values_to: type})
        built = copies.built(columns, is_filled, guards, known)
        doubt = next((column.doubt for column in turned if column.doubt), None)
        return replace(built, doubts={self.values_to: doubt}) if doubt else built


def _one_of(values: list[exp.Expr], number: exp.Column, first: int = 1) -> exp.Expr:
    """The value with this number, found by halving, since there can be hundreds."""
    if len(values) == 1:
        return values[0]
    half = len(values) // 2
    is_early = exp.LT(this=number.copy(), expression=trees.number(first + half))
    early = exp.If(this=is_early, true=_one_of(values[:half], number, first))
    return exp.Case(ifs=[early], default=_one_of(values[half:], number, first + half))


def _fits_a_float(rows: Relation, column: Column, changes: exp.Expr) -> Guard:
    return Guard(
        rows.select(trees.column(column.name)).where(changes, copy=False),
        lambda row: (
            f'another column is a float, and a float would round {row[0]} of "{column.name}". '
            "Make them all decimal first, or set `as_text: true`."
        ),
        sign=changes,
    )


def _shared_type(columns: list[Column]) -> str:
    if type := common_type(column.type for column in columns):
        return type
    first = next(column for column in columns if not column.is_empty)
    other = next(column for column in columns if not common_type([first.type, column.type]))
    doubts = "".join(f" {column.doubt}" for column in (first, other) if column.doubt)
    raise TypeClash(
        f'"{first.name}" ({first.kind}) and "{other.name}" ({other.kind}) cannot share a column.'
        f"{doubts} Give them one type first, or set `as_text: true`."
    )


OPERATOR = Unpivot
