"""What routes work with: the project, its previewer and its open flows."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Query
from starlette.requests import HTTPConnection

from prepline.errors import PreplineError, each
from prepline.preview.previewer import Previewer
from prepline.project import Project
from prepline.runs.state import State
from prepline.server.access import User
from prepline.server.documents import Document
from prepline.server.runner import Runner

FLOW_SUFFIXES = (".yaml", ".yml")


class Studio:
    """All that one server keeps."""

    def __init__(self, project: Project, state: State | None = None) -> None:
        self.project = project
        self.state = state  # only a team's server has one
        self.previewer = Previewer(project)
        self.runs: dict[Path, Runner] = {}  # each flow's latest
        self._documents: dict[Path, Document] = {}
        self._lock = threading.Lock()

    def document(self, flow: str) -> Document:
        """The flow at this path in the project, opened if it is not open yet."""
        path = self.project.resolve(flow)
        if path.suffix.lower() not in FLOW_SUFFIXES:
            raise PreplineError(f'"{flow}" is not a flow. A flow\'s name ends in .flow.yaml.')
        with self._lock:
            if path not in self._documents:
                self._documents[path] = Document(path)
            return self._documents[path]

    def start_run(self, document: Document, start: Callable[[], Runner]) -> Runner:
        with self._lock:
            last = self.runs.get(document.path)
            if last and last.state == "running":
                raise PreplineError("this flow is running already. Wait for it, or interrupt it.")
            self.runs[document.path] = start()
            return self.runs[document.path]

    def close(self) -> list[Path]:
        """Save every flow. Gives the copies made of those that could not go into their files."""
        try:
            return list(filter(None, each(self._documents.values(), Document.close)))
        finally:
            for runner in self.runs.values():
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
    studio: TheStudio, flow: Annotated[str, Query(description="Its path in the project.")]
) -> Document:
    return studio.document(flow)


TheDocument = Annotated[Document, Depends(_document)]
