"""The settings that choose rows, shared by filters and source samples."""

from typing import Self

from pydantic import Field, model_validator
from sqlglot import exp

from prepline.errors import about, each
from prepline.expressions.conditions import Condition
from prepline.expressions.logic import apply_logic
from prepline.expressions.prepare import prepare_condition
from prepline.expressions.scope import Scope
from prepline.settings import Expression, Model


class Criteria(Model):
    conditions: list[Condition] | None = Field(None, description="Tests of one column each.")
    logic: str | None = Field(
        None, description="How the conditions combine, like `1 AND (2 OR 3)`. Default: all."
    )
    where: Expression | None = Field(None, description="An expression that is true or false.")

    @model_validator(mode="after")
    def _logic_has_conditions(self) -> Self:
        if self.logic and not self.conditions:
            raise ValueError("logic needs conditions to combine.")
        return self

    def tests(self, scope: Scope, within: str = "") -> list[exp.Expr]:
        """What a chosen row must pass: the conditions, then `where`."""

        def build(numbered: tuple[int, Condition]) -> tuple[int, exp.Expr]:
            with about(setting=f"{within}conditions.{numbered[0]}"):
                return numbered[0], numbered[1].build(scope)

        tests = []
        if self.conditions:
            with about(setting=f"{within}logic"):
                built = dict(each(enumerate(self.conditions, 1), build))
                tests.append(apply_logic(self.logic, built))
        if self.where is not None:
            with about(setting=f"{within}where"):
                tests.append(prepare_condition(self.where, scope))
        return tests

    def describe_criteria(self) -> str:
        parts = [condition.summary() for condition in self.conditions or []]
        described = f"{'; '.join(parts)} ({self.logic})" if self.logic else " and ".join(parts)
        return " and ".join(filter(None, [described, self.where]))
