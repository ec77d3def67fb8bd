"""The `select` operator."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, Literal, Self

from pydantic import Field, model_validator
from sqlglot import exp

from prepline import trees
from prepline.columns import HIDDEN, Column, Kind
from prepline.errors import PreplineError, plural
from prepline.expressions.conversions import Conversion, convert_all
from prepline.operators.base import Built, Context, Guard, Operator
from prepline.operators.completeness import EachRow, Rule
from prepline.operators.relation import Relation
from prepline.settings import ColumnName, Model, NewColumnName, NodeRef


class Matching(Model):
    """The columns that have one of the types and one of the names."""

    types: list[Kind] = Field(default_factory=list, description="Types; by default any.")
    names: list[str] = Field(
        default_factory=list,
        description="Names in any letter case, where * stands for any text and ? for one "
        "character; by default any.",
    )

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.types and not self.names:
            raise ValueError("give types, names or both, such as {names: [sales_*]}.")
        return self

    def includes(self, column: Column) -> bool:
        name = column.name.casefold()
        patterns = [pattern.casefold().replace("[", "[[]") for pattern in self.names or ["*"]]
        has_type = not self.types or column.kind in self.types
        return has_type and any(fnmatchcase(name, pattern) for pattern in patterns)

    def __str__(self) -> str:
        return " ".join(filter(None, (" or ".join(self.types), ", ".join(self.names))))


class Select(Operator):
    """Keep, drop and reorder columns, then change their types and names."""

    category = "Columns"
    icon = "columns-3"
    example = "input: orders\ncolumns: [id, qty]\ntypes: {qty: integer}\nrename: {qty: Quantity}"

    input: NodeRef = Field(description="The node whose columns are chosen.")
    columns: list[ColumnName] | None = Field(
        None, description="The columns to keep, in this order."
    )
    keep_matching: Matching | None = Field(
        None, description="Also keep the columns of these types or names, after those listed."
    )
    drop: list[ColumnName] = Field(default_factory=list, description="The columns to leave out.")
    drop_matching: Matching | None = Field(
        None, description="Also leave out the columns of these types or names."
    )
    types: dict[ColumnName, Kind] = Field(
        default_factory=dict, description="New types. Nothing is rounded or cut to fit one."
    )
    rename: dict[ColumnName, NewColumnName] = Field(
        default_factory=dict, description="New names, by the old."
    )
    on_error: Literal["fail", "blank"] = Field(
        "fail", description="Whether a value that does not convert stops the flow, or becomes null."
    )
    date_format: str | None = Field(
        None, min_length=1, description="How dates are spelt, in strftime codes, such as %d/%m/%Y."
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark. The other of the two marks thousands."
    )

    def summary(self) -> str:
        kept = [*(self.columns or []), *filter(None, [self.keep_matching])]
        dropped = [*self.drop, *filter(None, [self.drop_matching])]
        parts = [
            *(
                f"{verb} {_listed(names)}"
                for verb, names in (("keep", kept), ("drop", dropped))
                if names
            ),
            *(f"{name} as {kind}" for name, kind in self.types.items()),
            *(f"{old} → {new}" for old, new in self.rename.items()),
        ]
        return "; ".join(parts) or "All columns"

    def rule(self, port: str) -> Rule:
        return EachRow()

    def build(self, node: Context, port: str) -> Built:
        rows = node.input(self.input)
        kept = self._kept(rows)
        conversions = convert_all(
            {rows.column(name): kind for name, kind in self.types.items()},
            lambda aggregates: node.rows(rows.select(*aggregates))[0],
            decimal=self.decimal,
            date_format=self.date_format,
        )
        values = [
            trees.named(
                self._value(node, rows.column(name), conversions), self.rename.get(name, name)
            )
            for name in kept
        ]
        return Built(rows.keeping_order(*values), rows.order, self._guards(rows, conversions))

    def _kept(self, rows: Relation) -> list[str]:
        def matching(choice: Matching | None) -> list[str]:
            return [column.name for column in rows.columns if choice and choice.includes(column)]

        if self.columns and self.drop:
            raise PreplineError("give columns or drop, not both.", setting="drop")
        listed = self.columns or []
        if len(set(listed)) < len(listed):
            twice = next(name for name in listed if listed.count(name) > 1)
            raise PreplineError(f'"{twice}" is listed twice. Remove one.', setting="columns")
        keeps_all = self.columns is None and not self.keep_matching
        chosen = rows.names if keeps_all else [*listed, *matching(self.keep_matching)]
        dropped = {*self.drop, *matching(self.drop_matching)}.difference(listed)
        kept = dict.fromkeys(name for name in chosen if name not in dropped)
        if not kept:
            raise PreplineError("no column is left. Keep at least one.")
        for setting, names in (("types", self.types), ("rename", self.rename)):
            if gone := [name for name in names if name not in kept]:
                raise PreplineError(
                    f'the column "{gone[0]}" is not kept. Keep it, or take it out of {setting}.',
                    setting=f"{setting}.{gone[0]}",
                )
        if reserved := [name for name in self.rename.values() if name.lower().startswith(HIDDEN)]:
            raise PreplineError(f'"{reserved[0]}" is reserved. Use another name.', setting="rename")
        return list(kept)

    def _value(self, node: Context, column: Column, conversions: dict[str, Conversion]) -> exp.Expr:
        if column.name not in conversions:
            return trees.column(column.name)
        is_guarded = self.on_error == "fail" and not node.is_preview
        value = conversions[column.name].result(is_guarded=is_guarded)
        # A column that passes unchanged keeps its doubt, which saying "text" is meant to settle.
        return trees.cast(value, "VARCHAR") if column.doubt and value.name == column.name else value

    def _guards(self, rows: Relation, conversions: dict[str, Conversion]) -> tuple[Guard, ...]:
        def guard(name: str, conversion: Conversion, misfit: exp.Expr) -> Guard:
            def explain(row: Sequence[Any]) -> str:
                return (
                    f"{conversion.explain(row[0])} To make such values null, set on_error: blank."
                )

            text = trees.cast(trees.column(name), "VARCHAR")
            query = rows.select(text).where(misfit, copy=False)
            return Guard(query, explain, f"types.{name}", sign=misfit)

        return tuple(
            guard(name, conversion, conversion.misfit)
            for name, conversion in conversions.items()
            if conversion.misfit is not None and self.on_error == "fail"
        )


def _listed(names: Sequence[object]) -> str:
    return ", ".join(map(str, names)) if len(names) <= 4 else plural(len(names), "column")


OPERATOR = Select
