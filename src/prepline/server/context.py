"""What routes work with: the project, its previewer and its open flows."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, Query
from starlette.requests import HTTPConnection

from prepline.errors import PreplineError, each
from prepline.flow.document import Flow
from prepline.preview.previewer import Previewer
from prepline.project import Project
from prepline.runs.confined import is_saved, require_confined
from prepline.runs.state import State
from prepline.runs.switches import Switches
from prepline.server.access import Forbidden, User
from prepline.server.documents import Document
from prepline.server.messages import TriedValues
from prepline.server.runner import Recount, Runner
from prepline.server.turns import Turns

if TYPE_CHECKING:
    from prepline.runs.production.service import Production

FLOW_SUFFIXES = (".yaml", ".yml")


class Studio:
    """All that one server keeps."""

    def __init__(self, project: Project, state: State | None = None) -> None:
        self.project = project
        self.state = state  # only a team's server has one
        self.previewer = Previewer(project)
        self.turns = Turns()
        self.runs: dict[Path, Runner] = {}  # each flow's latest
        self._recounts: dict[str, Recount] = {}  # by user, so that each has at most one going
        self.production: Production | None = None  # on a team's server
        self._documents: dict[Path, Document] = {}
        self._as_saved: dict[Path, Document] = {}  # never edited: they only follow their files
        self._lock = threading.Lock()

    def document(self, flow: str, user: User | None = None) -> Document:
        """The flow at this path in the project. Only editors see edits that are not saved."""
        path = self.project.resolve(flow)
        if path.suffix.lower() not in FLOW_SUFFIXES:
            raise PreplineError(f'"{flow}" is not a flow. A flow\'s name ends in .flow.yaml.')
        is_for_editing = user is None or user.may("editor")
        documents = self._documents if is_for_editing else self._as_saved
        with self._lock:
            if not is_for_editing and path in documents and documents[path].look_at_disk().trouble:
                del documents[path]  # its file is gone or broken, which opening it will say
            if path not in documents:
                documents[path] = Document(path)
            return documents[path]

    def switches(self) -> Switches:
        return Switches.of(self.state) if self.state else Switches(downloads=True, python=True)

    def start_run(self, document: Document, start: Callable[[], Runner]) -> Runner:
        with self._lock:
            last = self.runs.get(document.path)
            if last and last.state == "running":
                raise PreplineError("this flow is running already. Wait for it, or interrupt it.")
            self.runs[document.path] = start()
            return self.runs[document.path]

    def plan_recount(self, user: str, recount: Recount) -> None:
        with self._lock:
            before, self._recounts[user] = self._recounts.get(user), recount
        if before and before.runner:
            before.runner.interrupt(wait=True)

    def recount(self, user: str, run: int) -> Runner | None:
        """What counts the nodes after this run. The first call starts it."""
        with self._lock:
            planned = self._recounts.get(user)
            if not planned or planned.run != run:
                return None
            planned.runner = planned.runner or planned.start()
            return planned.runner

    def close(self) -> list[Path]:
        """Save every flow. Gives the copies made of those that could not go into their files."""
        try:
            return list(filter(None, each(self._documents.values(), Document.close)))
        finally:
            counting = (recount.runner for recount in self._recounts.values())
            for runner in filter(None, (*self.runs.values(), *counting)):
                runner.interrupt(wait=True)
            self.previewer.close()


async def _studio(connection: HTTPConnection) -> Studio:
    studio: Studio = connection.app.state.studio
    return studio


TheStudio = Annotated[Studio, Depends(_studio)]


async def _state(studio: TheStudio) -> State:
    assert studio.state, "only a team's server has the routes that ask for this"
    return studio.state


TheState = Annotated[State, Depends(_state)]


async def _user(connection: HTTPConnection) -> User:
    user: User = connection.scope["user"]
    return user


TheUser = Annotated[User, Depends(_user)]


def _document(
    studio: TheStudio,
    user: TheUser,
    flow: Annotated[str, Query(description="Its path in the project.")],
) -> Document:
    return studio.document(flow, user)


TheDocument = Annotated[Document, Depends(_document)]


async def _flow(document: TheDocument) -> Flow:
    return document.flow


TheFlow = Annotated[Flow, Depends(_flow)]


def tried(user: User, flow: Flow, values: TriedValues) -> TriedValues:
    """The values, if this user may give them. Call it on all that reach a preview or a run."""
    for name, value in values.items():
        # With values of their own, a viewer could walk through all the rows, a page at a time.
        if name in flow.variables and not is_saved(flow, name, value):
            user.require("runner", f'Giving "{name}" a value that is not saved in the flow')
    try:
        if not user.may("editor"):
            require_confined(flow, values)
    except PreplineError as error:
        raise Forbidden(error.message) from None
    return values


def require_downloads(studio: Studio) -> None:
    if not studio.switches().downloads:
        raise Forbidden("An admin has turned downloads off on this server.")
