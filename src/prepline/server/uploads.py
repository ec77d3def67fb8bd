"""Files that the user drops on the page. They go into `data/`, beside the flow."""

import filecmp
import re
from itertools import count
from pathlib import Path
from typing import Annotated

import anyio
from fastapi import APIRouter, Query, Request

from prepline.errors import PreplineError
from prepline.files import move_into_place, staging_path
from prepline.project import Project
from prepline.server.access import needs
from prepline.server.context import TheDocument, TheStudio
from prepline.server.messages import Message

router = APIRouter(prefix="/api")
# What some system does not allow in a name, and what a source would read as a pattern or variable.
_UNFIT = re.compile(r'[<>:"/\\|?*\[\]${}\x00-\x1f]')


class Uploaded(Message):
    path: str  # relative to the flow, as a setting spells it


@router.put("/uploads")
@needs("editor", is_upload=True)
async def upload(
    name: Annotated[str, Query(min_length=1, max_length=150)],
    request: Request,
    document: TheDocument,
    studio: TheStudio,
) -> Uploaded:
    """The body is the file. One that is there already is never replaced."""
    base = document.path.parent
    wanted = studio.project.resolve(Path("data", fit_name(name)), base)
    staged = staging_path(wanted)
    try:
        wanted.parent.mkdir(exist_ok=True)
        try:
            async with await anyio.open_file(staged, "wb") as file:
                async for chunk in request.stream():
                    await file.write(chunk)
            kept = await anyio.to_thread.run_sync(_keep, staged, wanted, studio.project)
        finally:
            staged.unlink(missing_ok=True)
    except OSError as error:
        raise PreplineError(f'cannot save "{name}": {error.strerror}.') from None
    return Uploaded(path=(kept.relative_to(base) if kept.is_relative_to(base) else kept).as_posix())


def fit_name(name: str) -> str:
    return _UNFIT.sub("_", name).rstrip(". ") or "_"


def _keep(staged: Path, wanted: Path, project: Project) -> Path:
    stem, dot, suffixes = wanted.name.partition(".")
    target, numbers = wanted, count(2)
    while True:
        try:
            target.touch(exist_ok=False)  # claims the name
        except FileExistsError:
            if filecmp.cmp(staged, target, shallow=False):
                return target
            target = project.resolve(wanted.with_name(f"{stem} ({next(numbers)}){dot}{suffixes}"))
        else:
            move_into_place(staged, target)
            return target
