"""A Data Processing Engine definition that the user drops on the page becomes a new flow."""

from pathlib import Path
from typing import Annotated

import anyio
from fastapi import APIRouter, Query, Request

from prepline.flow.document import SUFFIX
from prepline.flow.edits.draft import plain_name, unused_name
from prepline.project import Project
from prepline.server.access import needs
from prepline.server.context import TheStudio
from prepline.server.messages import Message

router = APIRouter(prefix="/api")
# More than a definition may have, so that the importer's own refusal explains the limit.
MOST_REQUEST_BYTES = 20_000_000


class ImportedFlow(Message):
    path: str
    summary: str


@router.put("/imports/dpe")
@needs("editor", most_bytes=MOST_REQUEST_BYTES)
async def import_dpe(
    name: Annotated[str, Query(min_length=1, max_length=255)],
    request: Request,
    studio: TheStudio,
    beside: Annotated[str, Query(description="A flow whose folder gets the new one.")] = "",
) -> ImportedFlow:
    """The body is the definition. Its objects are read from `data/`, beside the new flow."""
    content = await request.body()
    return await anyio.to_thread.run_sync(_import, content, name, beside, studio.project)


def _import(content: bytes, name: str, beside: str, project: Project) -> ImportedFlow:
    from prepline.importers.dpe import import_definition

    folder = project.resolve(beside).parent if beside else project.root
    taken = (path.name.removesuffix(SUFFIX) for path in folder.glob(f"*{SUFFIX}"))
    stem = unused_name(plain_name(name.partition(".")[0], "flow"), taken)
    path = project.resolve(Path(folder, stem + SUFFIX))
    imported = import_definition(content, name, path, project)
    imported.with_a_note().save()
    return ImportedFlow(path=project.shown(path), summary=imported.summary())
