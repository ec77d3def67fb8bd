"""Compares the open flow with other values, or with another version of it."""

import secrets
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from prepline.errors import PreplineError
from prepline.flow.document import Flow
from prepline.plan.workspace import Recent
from prepline.preview.compare import compare, compare_nodes
from prepline.preview.compare.answer import Cells, Change
from prepline.preview.compare.nodes import Verdict
from prepline.server.access import User, needs
from prepline.server.context import Studio, TheFlow, TheStudio, TheUser, tried
from prepline.server.messages import ColumnInfo, Message, TriedValues
from prepline.server.results import while_wanted
from prepline.server.results_messages import shortened

router = APIRouter(prefix="/api/compare")
MOST_SNAPSHOTS = 500
# The designer saves every edit, so "as it was saved" has to be remembered when a page opens.
_snapshots = Recent(MOST_SNAPSHOTS)


class SameFlow(BaseModel):
    kind: Literal["same"]


class EarlierFlow(BaseModel):
    kind: Literal["snapshot"]
    key: str


class OtherFile(BaseModel):
    kind: Literal["file"]
    path: str


class PublishedFlow(BaseModel):
    kind: Literal["published"]
    number: int = Field(ge=1, lt=2**31)


class TwoSides(BaseModel):
    old_flow: Annotated[
        SameFlow | EarlierFlow | OtherFile | PublishedFlow, Field(discriminator="kind")
    ]
    old_variables: TriedValues
    variables: TriedValues


class ComparisonWanted(TwoSides):
    reference: str
    keys: list[str]


class ChangedRow(Message):
    change: Change
    old: list[str | None] | None
    new: list[str | None] | None
    changed_columns: list[str]
    times: int


class ComparisonView(Message):
    added: int
    removed: int
    changed: int
    same: int
    statement: str
    columns: list[ColumnInfo]
    keys: list[str]
    rows: list[ChangedRow]
    changed_cells: dict[str, int]
    column_changes: list[str]
    notices: list[str]


@router.post("/snapshots")
@needs("runner")
def take_snapshot(flow: TheFlow, user: TheUser) -> str:
    """Remember the flow as it is now, under the key that this gives."""
    key = secrets.token_urlsafe(12)
    _snapshots.put((user, key), flow)
    return key


@router.post("/rows")
@needs("runner")
async def compare_rows(
    request: Request, studio: TheStudio, user: TheUser, flow: TheFlow, wanted: ComparisonWanted
) -> ComparisonView:
    found = await while_wanted(
        request,
        lambda: compare(
            flow, wanted.reference, keys=wanted.keys, **_options(studio, user, flow, wanted)
        ),
    )
    rows = [
        ChangedRow(
            change=row.change,
            old=_for_cells(row.old),
            new=_for_cells(row.new),
            changed_columns=list(row.changed_columns),
            times=row.times,
        )
        for row in found.rows
    ]
    return ComparisonView(
        added=found.added,
        removed=found.removed,
        changed=found.changed,
        same=found.same,
        statement=found.statement,
        columns=list(map(ColumnInfo.of, found.columns)),
        keys=list(found.keys),
        rows=rows,
        changed_cells=found.changed_cells,
        column_changes=list(map(str, found.column_changes)),
        notices=list(found.notices),
    )


@router.post("/nodes")
@needs("runner")
async def compare_every_node(
    request: Request, studio: TheStudio, user: TheUser, flow: TheFlow, sides: TwoSides
) -> dict[str, Verdict]:
    return await while_wanted(
        request, lambda: compare_nodes(flow, **_options(studio, user, flow, sides))
    )


def _for_cells(cells: Cells | None) -> list[str | None] | None:
    return None if cells is None else list(map(shortened, cells))


def _options(studio: Studio, user: User, flow: Flow, sides: TwoSides) -> dict[str, Any]:
    old_flow = _old_flow(studio, user, flow, sides)
    return {
        "variables": tried(user, flow, sides.variables),
        "old_flow": old_flow,
        "old_variables": tried(user, old_flow, sides.old_variables),
        "previewer": studio.previewer,
    }


def _old_flow(studio: Studio, user: User, flow: Flow, sides: TwoSides) -> Flow:
    match sides.old_flow:
        case EarlierFlow(key=key):
            earlier: Flow | None = _snapshots.get((user, key))
            if earlier is None:
                raise PreplineError(
                    "the server has been restarted, and no longer has the earlier flow. "
                    "Compare with another version, or reload the page to start from now."
                )
            return earlier
        case OtherFile(path=path):
            return studio.document(path, user).flow
        case PublishedFlow(number=number):
            if not studio.production:
                raise PreplineError("only `prepline serve` has published versions.")
            return studio.production.versions.flow(studio.project.shown(flow.path), number)
    return flow
