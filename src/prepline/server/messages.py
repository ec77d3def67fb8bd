"""The models that several routes send or take."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from prepline.columns import Column
from prepline.errors import Notice, PreplineError

# The values being tried, by variable. Those left out take their defaults.
TriedValues = dict[str, str | list[str] | dict[str, Any]]
UNEXPECTED = "Prepline failed unexpectedly. The terminal where it runs has the details."


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_serialization_defaults_required=True)


class Problem(Message):
    """An error or a notice."""

    message: str
    node: str | None = None
    setting: str | None = None
    span: tuple[int, int] | None = None

    @classmethod
    def of(cls, found: PreplineError | Notice) -> Self:
        span = found.span if isinstance(found, PreplineError) else None
        return cls(message=found.message, node=found.node, setting=found.setting, span=span)


class Failure(Message):
    """The body of every refusal."""

    message: str
    problems: list[Problem] = []

    @classmethod
    def of(cls, error: PreplineError) -> Self:
        return cls(message=str(error), problems=[Problem.of(found) for found in error.problems])


class ColumnInfo(Message):
    name: str
    kind: str

    @classmethod
    def of(cls, column: Column) -> Self:
        return cls(name=column.name, kind=column.kind)
