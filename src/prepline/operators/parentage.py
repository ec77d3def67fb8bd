"""How the rows of a composite write find their parents, in a preview and in a run alike."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field
from sqlglot import exp

from prepline import trees
from prepline.columns import HIDDEN, Column, common_type
from prepline.connectors.fitting import Check, as_text, quoted
from prepline.errors import PreplineError, about
from prepline.expressions.scope import clash
from prepline.operators.relation import Relation
from prepline.settings import ColumnName, Model, NewColumnName, NodeRef

# Visible to the planner, but only on ports that users do not see.
KEY = "#parent key"
PARENT_CHANGE = "#parent change"
Pairs = list[tuple[str, str]]  # a child's column and a parent's


class Parent(Model):
    output: NodeRef = Field(description="The output that writes the parent rows.")
    match: dict[ColumnName, str] = Field(
        min_length=1,
        description="Columns of this node's input, each with the column of the parent's input "
        "that has the same value.",
    )
    into: NewColumnName = Field(description="The target's column that gets the parent's key.")


def kept(name: str) -> str:
    """An input column that is carried beside the written ones."""
    return f"{HIDDEN}input_{name}"


def needs_a_key(link: Parent) -> PreplineError:
    return PreplineError(
        f'"{link.output}" must be an output with a generated_key.', setting="parent.output"
    )


def pairs(link: Parent, children: Relation, parents: Relation) -> Pairs:
    with about(setting="parent.match"):
        for own, other in link.match.items():
            sides = children.column(own), parents.column(other)
            if common_type(side.type for side in sides) is None:
                raise clash("match", *(Column(f'"{c.name}"', c.type, c.doubt) for c in sides))
    return list(link.match.items())


def joined(on: Pairs, children: exp.Expr, parents: exp.Expr, wanted: list[str]) -> exp.Select:
    """Every column of the children, and the `wanted` ones of each one's parent."""
    columns = [exp.Column(this=exp.Star(), table=trees.name("child"))]
    columns += (trees.column(name, "parent") for name in wanted)
    same = (trees.column(own, "child").eq(trees.column(other, "parent")) for own, other in on)
    return trees.select(columns, _called(children, "child")).join(
        _called(parents, "parent"), on=trees.all_of(same), join_type="left"
    )


def checks(link: Parent, on: Pairs, children: exp.Expr, parents: exp.Expr) -> list[Check]:
    """Each child has exactly one parent."""

    def values(row: Sequence[Any]) -> str:
        spelt = ("empty" if value is None else quoted(value) for value in row)
        return ", ".join(f"{n} = {value}" for n, value in zip(link.match, spelt, strict=True))

    def orphan(row: Sequence[Any]) -> str:
        return (
            f'no row of "{link.output}" is the parent of the row with {values(row)}. '
            "Add that parent, or filter the row out."
        )

    def twins(row: Sequence[Any]) -> str:
        return (
            f'several rows of "{link.output}" could be the parent of a row with {values(row)}. '
            "Match on columns that tell the parents apart."
        )

    own = [as_text(trees.column(name, "child")) for name, _ in on]
    has_no_parent = trees.is_null(trees.column(on[0][1], "parent"))
    orphans = joined(on, children, parents, []).select(*own, append=False).where(has_no_parent)
    keys = [trees.column(name) for _, name in on]
    doubles = (
        trees.select(map(as_text, keys), parents.copy())
        .where(trees.all_of(trees.negated(trees.is_null(key.copy())) for key in keys))
        .group_by(*keys)
        .having(trees.count_rows() > 1)
    )
    return [Check(doubles, twins, "parent.match"), Check(orphans, orphan, "parent.match")]


def _called(rows: exp.Expr, alias: str) -> exp.Expr:
    if isinstance(rows, exp.Select):
        return rows.subquery(trees.name(alias))
    return trees.table(rows.name, alias)
