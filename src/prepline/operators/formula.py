from pydantic import Field
from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, Column
from prepline.errors import PreplineError, about, each
from prepline.expressions.prepare import prepare
from prepline.expressions.scope import Scope
from prepline.operators.base import Built, Context, Operator
from prepline.operators.completeness import EachRow, Rule
from prepline.settings import Expression, NewColumnName, NodeRef


class Formula(Operator):
    """Add or replace columns with expressions. Each can use the ones before it."""

    category = "Columns"
    icon = "math-function"
    example = "input: orders\ncolumns: {amount: quantity * price, is_large: amount > 1000}"

    input: NodeRef = Field(description="The rows to add columns to.")
    columns: dict[NewColumnName, Expression] = Field(
        description="Each column's name and expression. An existing column is replaced in place."
    )

    def summary(self) -> str:
        return "; ".join(f"{name} = {text}" for name, text in self.columns.items()) or "No columns"

    def rule(self, port: str) -> Rule:
        return EachRow()

    def build(self, node: Context, port: str) -> Built:
        rows = node.input(self.input)
        scope = node.scope(rows.columns)
        values = each(self.columns, lambda name: self._value(name, scope))
        # Formulas share one SELECT until one of them reads what another has just made.
        layers: list[dict[str, exp.Expr]] = [{}]
        for name, value in zip(self.columns, values, strict=True):
            if any(used.name in layers[-1] for used in value.find_all(exp.Column)):
                layers.append({})
            layers[-1][name] = value
        existing = set(rows.names)
        query = None
        for layer in layers:
            made = [exp.Alias(this=value, alias=trees.name(name)) for name, value in layer.items()]
            star = exp.Star(replace=[column for column in made if column.alias in existing])
            added = [column for column in made if column.alias not in existing]
            query = trees.select([star, *added], query or rows.table())
        assert query
        old, new = scope.columns[: len(rows.columns)], scope.columns[len(rows.columns) :]
        return Built(query, rows.order, columns=[*old, *rows.hidden, *new])

    def _value(self, name: str, scope: Scope) -> exp.Expr:
        column = Column(name, EMPTY)  # if it fails, the formulas after it can still be checked
        with about(setting=f"columns.{name}"):
            twin = scope.find(name)
            if twin and twin.name != name:
                raise PreplineError(
                    f'"{name}" differs from the column "{twin.name}" only in letter case. '
                    f'Write "{twin.name}" to replace it, or choose another name.'
                )
            try:
                typed = prepare(self.columns[name], scope)
                copied = scope.column_of(typed.tree)
                column = Column(name, typed.type, copied.doubt if copied else None)
            finally:
                scope.add(column)
        return typed.tree


OPERATOR = Formula
