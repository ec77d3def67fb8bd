"""The server for one person, on this machine's loopback address."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import urlencode

from prepline.project import Project
from prepline.server.access import TokenIdentity
from prepline.server.app import create_app
from prepline.server.context import Studio
from prepline.server.hosting import Host, listen
from prepline.server.limits import Limits
from prepline.trust import Trust, users_trust_folder

HOST = "127.0.0.1"


class LocalServer(Host):
    def __init__(
        self, project: Project, port: int | None = None, trust_folder: Path | None = None
    ) -> None:
        trust = Trust(trust_folder or users_trust_folder(), project.root)
        self.identity = TokenIdentity()
        self.studio = Studio(replace(project, vet_code=trust.require))
        app = create_app(self.studio, self.identity)
        app.state.trust = trust
        super().__init__(app, listen(HOST, port), Limits.of(project))

    def address(self, flow: str | None = None) -> str:
        query = ({"flow": flow} if flow else {}) | {"token": self.identity.token}
        return f"http://{HOST}:{self.port}/?{urlencode(query)}"
