"""The results pane's routes: its socket, and more of an answer that came over it."""

import asyncio
import shutil
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from fastapi import APIRouter, Depends, HTTPException, Request, WebSocket
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from starlette.background import BackgroundTask

from prepline.engines.jobs import Job
from prepline.errors import Cancelled, PreplineError
from prepline.preview.changes import Change
from prepline.preview.download import download
from prepline.preview.paging import page
from prepline.preview.profile import Profile, profile
from prepline.preview.query_profile import QueryProfile, query_profile
from prepline.preview.result import Result
from prepline.preview.search import Found, search
from prepline.preview.sketch import Sketches, sketch
from prepline.preview.staged import columns_at, operators
from prepline.server.access import needs
from prepline.server.context import TheDocument, TheStudio, TheUser, require_downloads
from prepline.server.messages import Message, TriedValues
from prepline.server.results_messages import Ask, Reply, for_cells
from prepline.server.results_socket import Conversation, in_thread, shown

router = APIRouter(prefix="/api/results")
Outcome = TypeVar("Outcome")
Place = Annotated[int, Field(ge=0, lt=2**53)]
CLIENT_HAS_GONE = 499


async def _result(key: str, user: TheUser) -> Result:
    if result := shown.get((user, key)):
        return result
    raise PreplineError("this preview has been replaced by a newer one. Try again on that.")


TheResult = Annotated[Result, Depends(_result)]


async def while_wanted(
    request: Request, work: Callable[[], Outcome], *, takes_turns: bool = False
) -> Outcome:
    """The engine stops as soon as the page gives up the request."""
    turn = request.app.state.studio.turns.taken(request.user.name)
    job = Job()

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        job.cancel()

    watching = asyncio.create_task(watch())
    try:
        async with turn if takes_turns else nullcontext():
            return await in_thread(job, work)
    except Cancelled:
        raise HTTPException(CLIENT_HAS_GONE, "Cancelled") from None
    finally:
        watching.cancel()


@router.websocket("/socket")
@needs("viewer")
async def converse(socket: WebSocket, studio: TheStudio, user: TheUser) -> None:
    await Conversation(socket, studio, user).hold()


@router.post("/socket")
@needs("viewer")
def describe_socket(ask: Ask) -> Reply:
    """A WebSocket takes and gives these messages. OpenAPI has no other way to say so."""
    raise PreplineError("open this address as a WebSocket.")


class Columns(BaseModel):
    columns: list[str] | None = None


class PageWanted(Columns):
    offset: Place
    limit: Place
    in_full: bool = Field(False, description="Do not shorten long values.")


class PageOfText(Message):
    rows: list[list[str | None]]


@router.post("/{key}/page")
@needs("viewer")
async def read_page(request: Request, result: TheResult, wanted: PageWanted) -> PageOfText:
    def read() -> PageOfText:
        rows = result.as_text(page(result, wanted.offset, wanted.limit, wanted.columns).table)
        return PageOfText(rows=rows if wanted.in_full else for_cells(rows))

    return await while_wanted(request, read)


class Sought(Columns):
    text: str
    skip: Place = 0


@router.post("/{key}/search")
@needs("viewer")
async def search_rows(request: Request, result: TheResult, sought: Sought) -> Found:
    text, columns = sought.text, sought.columns
    return await while_wanted(request, lambda: search(result, text, columns, skip=sought.skip))


@router.post("/{key}/sketch")
@needs("viewer")
async def sketch_columns(request: Request, result: TheResult, wanted: Columns) -> Sketches:
    is_long = not result.is_all_held
    return await while_wanted(request, lambda: sketch(result, wanted.columns), takes_turns=is_long)


class Cells(Columns):
    rows: tuple[Place, Place] | None = Field(None, description="The first and the last, from 0.")


@router.post("/{key}/profile")
@needs("viewer")
async def profile_cells(request: Request, result: TheResult, cells: Cells) -> Profile:
    rows = range(cells.rows[0], cells.rows[1] + 1) if cells.rows else None
    return await while_wanted(request, lambda: profile(result, cells.columns, rows))


@router.post("/{key}/query-profile")
@needs("runner")
async def profile_query(
    request: Request, result: TheResult, studio: TheStudio, user: TheUser, all_rows: bool = False
) -> QueryProfile:
    found = await while_wanted(request, lambda: query_profile(result, all_rows=all_rows))
    if user.may("editor"):
        return found
    plan = "Only editors see the engine's plan, since it names the server's folders."
    return replace(found, sql=studio.project.without_folders(found.sql), plan=plan)


class DownloadWanted(Columns):
    format: Literal["csv", "xlsx"]
    all_rows: bool


@router.post("/{key}/download", response_class=FileResponse)
@needs("viewer")
async def download_rows(
    request: Request, result: TheResult, wanted: DownloadWanted, studio: TheStudio, user: TheUser
) -> Any:
    """The header `Prepline-Summary` says what the file holds."""
    require_downloads(studio)
    if wanted.all_rows:
        user.require("runner", "Downloading all rows")
    # The engine writes nowhere else, and this folder is removed even after a crash.
    scratch = await while_wanted(request, lambda: result.site().engine.scratch)
    path = Path(tempfile.mkdtemp(dir=scratch), f"rows.{wanted.format}")
    remove = BackgroundTask(shutil.rmtree, path.parent, ignore_errors=True)
    try:
        made = await while_wanted(
            request, lambda: download(result, path, wanted.columns, all_rows=wanted.all_rows)
        )
    except BaseException:
        await remove()
        raise
    return FileResponse(path, headers={"Prepline-Summary": made.summary}, background=remove)


class Pending(BaseModel):
    reference: str
    changes: list[Change]
    variables: TriedValues


@router.post("/operators")
@needs("editor")
def as_operators(
    studio: TheStudio, document: TheDocument, pending: Pending
) -> list[dict[str, Any]]:
    """The settings of the nodes that pending changes become, for the edit `insert_nodes`."""
    columns = columns_at(studio.previewer, document.flow, pending.reference, pending.variables)
    return [settings for settings, _ in operators(columns, pending.changes)]


@router.post("/refresh")
@needs("editor")
def refresh(studio: TheStudio) -> None:
    """Read databases afresh."""
    studio.previewer.refresh()
