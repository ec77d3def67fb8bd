"""The changes that can be made in a preview's table, before they become operators."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from prepline.columns import Kind
from prepline.errors import PreplineError
from prepline.expressions.criteria import Criteria
from prepline.settings import Model, validate


class InsertColumn(Model):
    kind: Literal["insert"]
    name: str
    expression: str


class ChangeType(Model):
    kind: Literal["type"]
    column: str
    to: Kind
    on_error: Literal["fail", "blank"] = "fail"
    date_format: str | None = None
    decimal: str | None = None


class Rename(Model):
    kind: Literal["rename"]
    column: str
    to: str


class Drop(Model):
    """The designer lists hidden columns so that they can be shown again. Both leave the result."""

    kind: Literal["hide", "remove"]
    columns: list[str]


class Move(Model):
    kind: Literal["move"]
    column: str
    before: str | None = None  # None: to the end


class RemoveNulls(Model):
    kind: Literal["remove_nulls"]
    columns: list[str]


class FilterRows(Model):
    kind: Literal["filter"]
    # As typed so far. The filter node reports what is wrong with them.
    conditions: list[dict[str, Any]]
    logic: str | None = None


class SortKey(Model):
    column: str
    descending: bool = False


class SortRows(Model):
    kind: Literal["sort"]
    by: list[SortKey]


class RemoveDuplicates(Model):
    kind: Literal["unique"]
    columns: list[str] = Field(description="None of them: whole rows.")


ColumnChange = ChangeType | Rename | Drop | Move
Change = Annotated[
    InsertColumn | ColumnChange | RemoveNulls | FilterRows | SortRows | RemoveDuplicates,
    Field(discriminator="kind"),
]


def summary(change: Change) -> str:
    """The change in one line, for the list of pending changes."""
    match change:
        case InsertColumn():
            return f"Insert {change.name} = {change.expression}"
        case ChangeType():
            blanks = ", blank where it fails" if change.on_error == "blank" else ""
            return f"Change {change.column} to {change.to}{blanks}"
        case Rename():
            return f"Rename {change.column} to {change.to}"
        case Drop():
            return f"{change.kind.capitalize()} {', '.join(change.columns)}"
        case Move():
            place = "to the end" if change.before is None else f"before {change.before}"
            return f"Move {change.column} {place}"
        case RemoveNulls():
            return f"Remove rows with a null in {' or '.join(change.columns)}"
        case FilterRows():
            try:
                criteria = validate(Criteria, change.model_dump(exclude={"kind"}))
            except PreplineError:
                return "Filter rows"
            return f"Keep rows where {criteria.describe_criteria()}"
        case SortRows():
            keys = (key.column + (" descending" if key.descending else "") for key in change.by)
            return f"Sort by {', then '.join(keys)}"
        case RemoveDuplicates():
            return f"Remove duplicates of {', '.join(change.columns) or 'whole rows'}"


def staged_columns(changes: Sequence[Change]) -> dict[str, int]:
    """The columns that changes made or altered, each with the place of the change behind it."""
    places: dict[str, int] = {}
    for place, change in enumerate(changes):
        match change:
            case InsertColumn():
                places[change.name] = place
            case Rename():
                places[change.to] = places.pop(change.column, place)
            case ChangeType() if not isinstance(
                changes[places.get(change.column, place)], InsertColumn
            ):
                places[change.column] = place
    return places
