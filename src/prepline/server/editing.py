"""Routes that open and edit one flow."""

from collections.abc import Callable, Sequence
from typing import Literal

from fastapi import APIRouter
from pydantic import Field

from prepline.columns import Column
from prepline.flow.document import Flow
from prepline.flow.edits import Edit
from prepline.flow.edits.clipboard import copied
from prepline.flow.edits.draft import ColumnsOf
from prepline.flow.edits.history import History
from prepline.server.access import needs
from prepline.server.context import Studio, TheDocument, TheStudio, TheUser
from prepline.server.documents import Document
from prepline.server.messages import Message, TriedValues
from prepline.server.views import FlowView, Status, status_of, view_of
from prepline.testing.renames import follow_renames

router = APIRouter(prefix="/api/flow")


class AtRevision(Message):
    revision: int = Field(description="The revision that the page shows.")


class Edits(AtRevision):
    edits: list[Edit]
    merge: str | None = Field(None, description="Close edits with the same one are one undo step.")
    variables: TriedValues = Field(default_factory=dict)


class Settlement(Message):
    keep: Literal["mine", "theirs"]


class Chosen(Message):
    nodes: list[str]


class Clipping(Message):
    text: str


def columns_finder(studio: Studio, variables: TriedValues) -> ColumnsOf:
    def columns_of(flow: Flow, reference: str) -> Sequence[Column] | None:
        known = {name: value for name, value in variables.items() if name in flow.variables}
        return studio.previewer.columns(flow, reference, known)

    return columns_of


@router.get("")
@needs("viewer")
def open_flow(document: TheDocument) -> FlowView:
    return view_of(document.look_at_disk())


@router.get("/status")
@needs("viewer")
def flow_status(document: TheDocument) -> Status:
    return status_of(document.look_at_disk())


@router.post("/edit")
@needs("editor")
def edit_flow(body: Edits, document: TheDocument, studio: TheStudio, user: TheUser) -> FlowView:
    columns_of = columns_finder(studio, body.variables)
    before = document.flow
    version, added = document.edit(body.revision, body.edits, columns_of, body.merge, user.name)
    follow_renames(before, version.flow, studio.project)
    return view_of(version, added)


@router.post("/undo")
@needs("editor")
def undo(body: AtRevision, document: TheDocument, studio: TheStudio, user: TheUser) -> FlowView:
    return _travelled(document, body.revision, History.undo, studio, user.name)


@router.post("/redo")
@needs("editor")
def redo(body: AtRevision, document: TheDocument, studio: TheStudio, user: TheUser) -> FlowView:
    return _travelled(document, body.revision, History.redo, studio, user.name)


def _travelled(
    document: Document, revision: int, step: Callable[[History], None], studio: Studio, by: str
) -> FlowView:
    before = document.flow_at(revision)
    version = document.travel(revision, step, by)
    follow_renames(before, version.flow, studio.project)
    return view_of(version)


@router.post("/save")
@needs("editor")
def save_now(document: TheDocument) -> Status:
    document.save()
    return status_of(document.version())


@router.post("/settle")
@needs("editor")
def settle_conflict(body: Settlement, document: TheDocument, studio: TheStudio) -> FlowView:
    before = document.flow
    version = document.keep_mine() if body.keep == "mine" else document.take_theirs()
    follow_renames(before, version.flow, studio.project)
    return view_of(version)


@router.post("/copy")
@needs("viewer")
def copy_nodes(body: Chosen, document: TheDocument) -> Clipping:
    return Clipping(text=copied(document.flow, body.nodes))
