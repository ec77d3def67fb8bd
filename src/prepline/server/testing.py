"""Routes that pin, run, update and delete a flow's tests."""

from dataclasses import replace

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from prepline.errors import PreplineError
from prepline.flow.document import Flow
from prepline.server.access import needs
from prepline.server.context import Studio, TheFlow, TheStudio
from prepline.server.messages import Message, Said
from prepline.server.results import Place, TheResult, while_wanted
from prepline.testing import places
from prepline.testing.difference import Mismatch
from prepline.testing.fixture import TooLarge, read_text
from prepline.testing.pinning import pin_shown
from prepline.testing.running import Status, run_tests

router = APIRouter(prefix="/api/tests")
MOST_DIFFERENCES_SENT = 200


class Tests(Message):
    folder: str
    names: list[str]
    orphans: list[str] = Field(description="Folders of tests beside it whose own flow is gone.")


class NamedTest(Message):
    name: str


class TestOutcome(Message):
    status: Status
    message: Said
    node: str | None
    difference: Mismatch | None
    rows_not_sent: int


class TestText(Message):
    text: str


class PinWanted(BaseModel):
    rows: tuple[Place, Place] | None = Field(None, description="The first and the last, from 0.")
    reduce: bool = False


class PinOutcome(Message):
    name: str | None = Field(description="Null if it is too large, and `reduce` is the way out.")
    message: Said


@router.get("")
@needs("runner")
def list_tests(flow: TheFlow, studio: TheStudio) -> Tests:
    return Tests(
        folder=studio.project.shown(places.folder_of(flow.path)),
        names=list(places.tests_of(flow.path, studio.project)),
        orphans=[folder.name for folder in places.orphans_beside(flow.path)],
    )


@router.post("/text")
@needs("runner")
def read_test(test: NamedTest, flow: TheFlow, studio: TheStudio) -> TestText:
    return TestText(text=read_text(places.named_test(flow.path, test.name, studio.project)))


@router.post("/run")
@needs("runner")
async def run_test(
    request: Request, test: NamedTest, flow: TheFlow, studio: TheStudio
) -> TestOutcome:
    return await while_wanted(request, lambda: _outcome(flow, test.name, studio, update=False))


@router.post("/update")
@needs("editor")
def update_test(test: NamedTest, flow: TheFlow, studio: TheStudio) -> TestOutcome:
    return _outcome(flow, test.name, studio, update=True)


def _outcome(flow: Flow, name: str, studio: Studio, *, update: bool) -> TestOutcome:
    (outcome,) = run_tests(flow, names=[name], update=update, project=studio.project)
    found = outcome.difference
    return TestOutcome(
        status=outcome.status,
        message=outcome.message,
        node=outcome.node,
        difference=replace(found, rows=found.rows[:MOST_DIFFERENCES_SENT]) if found else None,
        rows_not_sent=max(len(found.rows) - MOST_DIFFERENCES_SENT, 0) if found else 0,
    )


@router.post("/delete")
@needs("editor")
def delete_test(test: NamedTest, flow: TheFlow, studio: TheStudio) -> None:
    places.delete_test(flow.path, test.name, studio.project)


@router.post("/adopt")
@needs("editor")
def adopt_tests(folder: NamedTest, flow: TheFlow, studio: TheStudio) -> None:
    places.adopt(flow.path, folder.name, studio.project)


@router.post("/pin/{key}")
@needs("editor")
async def pin_rows(
    request: Request, wanted: PinWanted, result: TheResult, flow: TheFlow
) -> PinOutcome:
    if result.flow.nodes.keys() != flow.nodes.keys():
        raise PreplineError("these rows have pending changes. Apply or discard those first.")
    rows = range(wanted.rows[0] + 1, wanted.rows[1] + 2) if wanted.rows else None
    try:
        pinned = await while_wanted(request, lambda: pin_shown(result, rows, reduce=wanted.reduce))
    except TooLarge as error:
        return PinOutcome(name=None, message=error.message)
    return PinOutcome(name=pinned.name, message=pinned.summary)
