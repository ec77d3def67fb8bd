"""Routes that copy and remove a whole flow."""

from fastapi import APIRouter

from prepline.errors import PreplineError
from prepline.flow.document import SUFFIX
from prepline.flow.edits.draft import plain_name, unused_name
from prepline.server.access import needs
from prepline.server.context import TheDocument, TheStudio
from prepline.server.home import Created, Named

router = APIRouter(prefix="/api/flow")


@router.post("/duplicate")
@needs("editor")
def duplicate_flow(body: Named, document: TheDocument, studio: TheStudio) -> Created:
    """The copy is beside the flow, so that its paths mean the same."""
    flow, project = document.flow, studio.project
    taken = (path.name.removesuffix(SUFFIX) for path in flow.folder.glob(f"*{SUFFIX}"))
    path = project.resolve(unused_name(plain_name(body.name, "flow"), taken) + SUFFIX, flow.folder)
    start = {"prepline": flow.data["prepline"], "name": body.name.strip()}
    flow.changed(start | flow.data | start).save(path)
    return Created(path=project.shown(path))


@router.delete("")
@needs("editor")
def remove_flow(document: TheDocument, studio: TheStudio) -> Created:
    """The file only gets another ending, and this gives its new path."""
    path, project = document.path, studio.project
    live = studio.production.versions.live_ones() if studio.production else ()
    if any(version.flow == project.shown(path) for version in live):
        raise PreplineError("this flow is published. Withdraw it first, under Versions.")
    document.save()
    if trouble := document.look_at_disk().trouble:
        raise PreplineError(f"{trouble} Settle that first.")
    taken = (other.name for other in path.parent.iterdir())
    kept = path.with_name(unused_name(f"{path.name}.removed", taken))
    try:
        path.rename(kept)
    except OSError as error:
        raise PreplineError(f'cannot remove "{path.name}": {error.strerror}.') from None
    return Created(path=project.shown(kept))
