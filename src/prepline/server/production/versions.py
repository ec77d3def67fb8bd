"""Routes that publish, compare and roll back versions."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from prepline.errors import Notice, PreplineError
from prepline.plan.workspace import Workspace
from prepline.runs.production.differences import Difference, differences
from prepline.runs.production.records import Remark
from prepline.runs.production.service import Production
from prepline.runs.production.snapshot import as_drafted
from prepline.runs.production.versions import Version
from prepline.server.access import needs
from prepline.server.context import TheDocument, TheStudio, TheUser
from prepline.server.messages import Message, TriedValues
from prepline.server.production.context import MOST_ID, PREFIX, FlowPath, Id, TheProduction

router = APIRouter(prefix=f"{PREFIX}/versions", tags=["Versions"])


class Versions(Message):
    versions: list[Version]


class Publishing(Message):
    note: str = Field("", max_length=2000, description="What has changed, and why.")
    variables: TriedValues = Field(
        {}, description="They say which files to detect types from, and are not kept."
    )
    revision: int | None = Field(
        None, description="Refuse if the designer's draft is no longer this revision."
    )


class Published(Message):
    version: Version
    notices: list[Remark]


class Differences(Message):
    differences: list[Difference]


@router.get("", summary="List a flow's versions")
@needs("viewer")
def list_versions(flow: FlowPath, production: TheProduction) -> Versions:
    """Newest first."""
    return Versions(versions=production.versions.all(flow))


@router.post("", status_code=201, summary="Publish a flow")
@needs("editor")
def publish(
    body: Publishing, document: TheDocument, production: TheProduction, user: TheUser
) -> Published:
    """Fixes the draft with its detected types and its subflows. A broken flow is refused."""
    draft = document.look_at_disk()
    if draft.saving == "conflict":
        raise PreplineError(f"{draft.trouble} Settle that before publishing.")
    flow = draft.flow if body.revision is None else document.flow_at(body.revision)
    version, notices = production.versions.publish(flow, user.name, body.note, body.variables)
    return _published(production, version, notices)


@router.post("/{id}/restore", status_code=201, summary="Roll back to a version")
@needs("editor")
def roll_back(id: Id, flow: FlowPath, production: TheProduction, user: TheUser) -> Published:
    """Publishes a copy of the version with this number. The draft is left as it is."""
    return _published(production, production.versions.roll_back(flow, id, user.name), [])


@router.delete("/live", status_code=204, summary="Withdraw a flow")
@needs("editor")
def withdraw(flow: FlowPath, production: TheProduction, user: TheUser) -> None:
    """No new run can start until it is published again. Its versions and runs are kept."""
    production.versions.withdraw(flow, user.name)


@router.get("/differences", summary="Compare two versions")
@needs("viewer")
def compare_versions(
    flow: FlowPath,
    old: Annotated[int, Query(ge=0, le=MOST_ID, description="With 0, an empty flow.")],
    production: TheProduction,
    studio: TheStudio,
    user: TheUser,
    new: Annotated[
        int | None, Query(ge=1, le=MOST_ID, description="By default, the draft.")
    ] = None,
) -> Differences:
    """By node and setting, subflows included. The canvas is left out."""
    if new:
        after = production.versions.snapshot(flow, new)
    else:
        with Workspace(studio.project) as workspace:
            after = as_drafted(studio.document(flow, user).flow, workspace)
    before = production.versions.snapshot(flow, old) if old else None
    return Differences(differences=differences(before, after, detected_too=bool(new)))


def _published(production: Production, version: Version, notices: list[Notice]) -> Published:
    notices = [*notices, *production.broken_schedules(version)]
    return Published(version=version, notices=[Remark.of(notice) for notice in notices])
