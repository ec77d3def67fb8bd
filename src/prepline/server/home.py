"""Routes of the home page: the project's flows, new ones and the examples."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from fastapi import APIRouter
from pydantic import Field

from prepline.errors import PreplineError
from prepline.files import folders_under
from prepline.flow.document import FORMAT_VERSION, SUFFIX, Flow
from prepline.flow.edits.draft import plain_name, unused_name
from prepline.project import Project
from prepline.server.access import User, needs
from prepline.server.context import Studio, TheStudio, TheUser
from prepline.server.messages import Message, Said

router = APIRouter(prefix="/api")
MOST_FLOWS = 500
MOST_FOLDERS = 2_000


class FlowEntry(Message):
    path: str
    name: str
    description: str | None = None
    nodes: int = 0
    modified: datetime
    problem: Said | None = None


class ExampleEntry(Message):
    name: str
    title: str
    description: str


class Home(Message):
    folder: str
    flows: list[FlowEntry]
    examples: list[ExampleEntry]


class Named(Message):
    name: str = Field(min_length=1, max_length=200)


class Created(Message):
    path: str


@router.get("/home")
@needs("viewer")
def home(studio: TheStudio, user: TheUser) -> Home:
    from prepline.examples import list_examples

    paths = islice(_flow_files(studio.project), MOST_FLOWS)
    flows = [_entry(studio, path, user) for path in paths]
    return Home(
        folder=studio.project.root.name,
        flows=sorted(flows, key=lambda entry: entry.modified, reverse=True),
        examples=[
            ExampleEntry(name=found.name, title=found.title, description=found.description)
            for found in list_examples()
        ],
    )


@router.post("/flows")
@needs("editor")
def create_flow(body: Named, studio: TheStudio) -> Created:
    project = studio.project
    taken = (path.name.removesuffix(SUFFIX) for path in project.root.glob(f"*{SUFFIX}"))
    path = project.resolve(unused_name(plain_name(body.name, "flow"), taken) + SUFFIX)
    Flow({"prepline": FORMAT_VERSION, "name": body.name.strip(), "nodes": {}}, path).save()
    return Created(path=project.shown(path))


@router.post("/examples")
@needs("editor")
def copy_example(body: Named, studio: TheStudio) -> Created:
    from prepline.examples import copy_examples

    [path] = copy_examples(studio.project.root, [body.name])
    return Created(path=studio.project.shown(path))


def _flow_files(project: Project) -> Iterator[Path]:
    for folder, files in islice(folders_under(project.root), MOST_FOLDERS):
        for name in files:
            if name.endswith(SUFFIX) or name == "flow.yaml":
                try:
                    path = project.resolve(folder / name)
                except PreplineError:
                    continue
                if path.is_file():
                    yield path


def _entry(studio: Studio, path: Path, user: User) -> FlowEntry:
    shown = studio.project.shown(path)
    modified = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    try:
        flow = studio.document(shown, user).look_at_disk().flow
    except PreplineError as error:
        problem = str(error).removeprefix(f"{path}: ")
        return FlowEntry(path=shown, name=path.name, modified=modified, problem=problem)
    return FlowEntry(
        path=shown,
        name=flow.name,
        description=flow.header.description,
        nodes=len(flow.nodes),
        modified=modified,
    )
