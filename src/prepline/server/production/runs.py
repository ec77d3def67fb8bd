"""Routes that start, watch and cancel runs."""

import time
from collections.abc import Iterator
from typing import Annotated, Any, Literal
from urllib.parse import quote

import anyio
from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import Field

from prepline.flow.document import Engine
from prepline.runs.production.records import Run, RunStatus
from prepline.runs.production.results import open_result
from prepline.runs.production.service import written_values
from prepline.runs.production.uploads import Upload
from prepline.server.access import needs
from prepline.server.context import TheStudio, TheUser, require_downloads, tried
from prepline.server.messages import Message
from prepline.server.production.context import FLOW, MOST_ID, PREFIX, Id, TheProduction
from prepline.server.uploads import fit_name

router = APIRouter(prefix=PREFIX, tags=["Runs"])
SECONDS_BETWEEN_LOOKS = 0.2
BLOCK_BYTES = 1 << 20
_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


class NewRun(Message):
    flow: str = Field(description=FLOW, examples=["orders.flow.yaml"])
    variables: dict[str, Any] = Field(
        {},
        description="Values by name. Those left out take their defaults.",
        examples=[{"region": "North", "since": "2025-03-01", "floor": "1250.50"}],
    )
    uploads: dict[str, str] = Field(
        {}, description="For variables of type file: the id of an upload of your own."
    )
    engine: Engine | None = Field(None, description="By default, the flow's own.")
    write: bool = Field(True, description="With false, it only says what it would write.")
    key: str | None = Field(
        None,
        max_length=200,
        description="Makes the request safe to repeat: a key that you have used before gives the "
        "run that it started then.",
    )
    origin: Literal["api", "form"] = Field("api", description="How the history lists it.")


class Runs(Message):
    runs: list[Run]
    has_more: bool = Field(description="Ask again, with the last id as `before`.")


@router.post("/runs", status_code=202, summary="Start a run")
@needs("runner")
def queue_run(body: NewRun, production: TheProduction, user: TheUser) -> Run:
    """Queues the live version of a flow. Bad or missing values are refused at once."""
    values = tried(user, production.versions.flow(body.flow), written_values(body.variables))
    return production.start(
        body.flow,
        user.name,
        values,
        body.uploads,
        engine=body.engine,
        origin=body.origin,
        write=body.write,
        key=body.key,
    )


@router.get("/runs", summary="List runs")
@needs("viewer")
def list_runs(
    production: TheProduction,
    flow: Annotated[str | None, Query(description=FLOW)] = None,
    state: RunStatus | None = None,
    schedule: Annotated[int | None, Query(ge=1, le=MOST_ID)] = None,
    before: Annotated[int | None, Query(ge=1, le=MOST_ID, description="Only lower ids.")] = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> Runs:
    """Newest first. Their `nodes` are left out: get a single run for those."""
    found = production.history.find(
        flow=flow, state=state, schedule=schedule, before=before, limit=limit + 1
    )
    runs = [run.model_copy(update={"nodes": []}) for run in found[:limit]]
    return Runs(runs=runs, has_more=len(found) > limit)


@router.get("/runs/{id}", summary="Watch a run")
@needs("viewer")
async def get_run(
    id: Id,
    production: TheProduction,
    wait: Annotated[int, Query(ge=0, le=50, description="Seconds to wait for its end.")] = 0,
) -> Run:
    """Its state and progress, and once `is_over`, what it wrote or why it failed."""
    deadline = time.monotonic() + wait
    while True:
        run = await anyio.to_thread.run_sync(production.history.get, id)
        if run.is_over or time.monotonic() >= deadline:
            return run
        await anyio.sleep(SECONDS_BETWEEN_LOOKS)


@router.post("/runs/{id}/cancel", summary="Cancel a run")
@needs("runner")
def cancel_run(id: Id, production: TheProduction, user: TheUser) -> Run:
    """Success means that it will change no target. A runner may cancel only their own."""
    run = production.history.get(id)
    if run.origin == "schedule" or run.started_by != user.name:
        user.require("editor", "Cancelling someone else's run")
    return production.cancel(id, user.name)


@router.get(
    "/runs/{id}/download",
    summary="Download a file that a run wrote",
    response_class=StreamingResponse,
    responses={200: {"content": _FILE}},
)
@needs("runner")
def download_result(
    id: Id,
    node: Annotated[str, Query(description="An output that has a `file_stamp`.")],
    production: TheProduction,
    studio: TheStudio,
    user: TheUser,
) -> StreamingResponse:
    """Only while the file is as the run left it."""
    require_downloads(studio)
    run = production.history.get(id)
    if run.started_by != user.name and any(used.source == "upload" for used in run.values):
        user.require("editor", "Downloading what came of someone else's upload")
    name, file = open_result(studio.project, run, node)

    def blocks() -> Iterator[bytes]:
        with file:
            yield from iter(lambda: file.read(BLOCK_BYTES), b"")

    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return StreamingResponse(blocks(), media_type="application/octet-stream", headers=headers)


@router.put(
    "/uploads",
    status_code=201,
    summary="Upload a file for a run",
    openapi_extra={"requestBody": {"content": _FILE}},
)
@needs("runner", is_upload=True)
async def upload_for_run(
    name: Annotated[str, Query(min_length=1, max_length=150, examples=["march.csv"])],
    request: Request,
    production: TheProduction,
    user: TheUser,
) -> Upload:
    """The body is the file. Only your runs can read it, and no run can write to it."""
    with production.uploads.receiving(user.name, fit_name(name).lstrip(".") or "_") as path:
        async with await anyio.open_file(path, "wb") as file:
            async for chunk in request.stream():
                await file.write(chunk)
    return production.uploads.get(path.parent.name, user.name)
