"""The models that several routes send or take."""

import re
from contextvars import ContextVar
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, PlainSerializer

from prepline.columns import Column
from prepline.errors import MissingValue, Notice, PreplineError
from prepline.project import Project

# The values being tried, by variable. Those left out take their defaults.
TriedValues = dict[str, str | list[str] | dict[str, Any]]
UNEXPECTED = "Prepline failed unexpectedly. The terminal where it runs has the details."
# That of the request which is being answered.
served: ContextVar[Project | None] = ContextVar("served", default=None)


def _without_folders(text: str) -> str:
    project = served.get()
    return project.without_folders(text) if project else text


# Text that may quote an error, as libraries word them: with the whole path of a file.
Said = Annotated[str, PlainSerializer(_without_folders)]


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_serialization_defaults_required=True)


class Problem(Message):
    """An error or a notice."""

    message: Said
    node: str | None = None
    setting: str | None = None
    span: tuple[int, int] | None = None

    @classmethod
    def of(cls, found: PreplineError | Notice) -> Self:
        span = found.span if isinstance(found, PreplineError) else None
        message = found.message
        if isinstance(found, MissingValue):  # a page has no command line
            message = re.sub(r" \(--var \S+\)", " under Variables", message)
        return cls(message=message, node=found.node, setting=found.setting, span=span)


class Failure(Message):
    """The body of every refusal."""

    message: Said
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
