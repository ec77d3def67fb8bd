"""The server for a team."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout
from starlette.middleware.sessions import SessionMiddleware

from prepline.engines.limits import SECTION, EngineLimits
from prepline.errors import PreplineError
from prepline.project import Project
from prepline.runs.state import State
from prepline.runs.switches import governed
from prepline.server import production
from prepline.server.access import LOOPBACK
from prepline.server.app import create_app, team_routers
from prepline.server.context import Studio
from prepline.server.hosting import USUAL_PORT, Host, listen
from prepline.server.limits import Limits
from prepline.server.team.identity import Team


class TeamServer(Host):
    """Call `close` when it has served."""

    def __init__(
        self,
        project: Project,
        host: str = "127.0.0.1",
        port: int = USUAL_PORT,
        public_url: str | None = None,
        proxies: Sequence[str] = (),
    ) -> None:
        if host not in LOOPBACK and not public_url:
            raise PreplineError(
                f"with --host {host}, give the address that people will open too, such as "
                "--public-url https://prepline.example.com. The server answers to no other name."
            )
        limits, self.state = Limits.of(project), State(project.root)
        self.unsaved: list[Path] = []  # after `close`: the copies of edits that could not be saved
        with ExitStack() as opened:
            opened.callback(_lock(self.state).release)
            self.team = Team(self.state, limits, public_url)
            opened.enter_context(closing(self.team.holders))
            listener = opened.enter_context(listen(host, port))
            self.studio = Studio(governed(_sparing_a_core(project), self.state), self.state)
            opened.callback(lambda: self.unsaved.extend(self.studio.close()))
            opened.enter_context(production.services(self.studio))
            self.app = create_app(self.studio, self.team, team_routers())
            self.app.add_middleware(SessionMiddleware, **self.team.cookie_settings())
            super().__init__(self.app, listener, limits, proxies)
            self.close = opened.pop_all().close
        own = f"http://{f'[{host}]' if ':' in host else host}:{self.port}"
        self.address = self.team.origins[0] if public_url else own

    def setup_address(self) -> str | None:
        """Where to make the first admin, while there is none."""
        has_admin = self.team.accounts.has_admin()
        return None if has_admin else f"{self.address}/?page=setup#{self.team.setup_code}"


def _sparing_a_core(project: Project) -> Project:
    """One long preview would otherwise take every core from the others' first answers."""
    if project.section(SECTION, EngineLimits).threads:
        return project
    engine = project.settings.get(SECTION, {}) | {"threads": max((os.cpu_count() or 1) - 1, 1)}
    return replace(project, settings=project.settings | {SECTION: engine})


def _lock(state: State) -> FileLock:
    """Two servers would both run every schedule."""
    lock = FileLock(state.folder / "server.lock", thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise PreplineError(
            f'another `prepline serve` is serving "{state.folder.parent}". Stop it first.'
        ) from None
    return lock
