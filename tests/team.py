"""A real team's server on a free port, with one user of each role, named after it."""

import json
import threading
from contextlib import ExitStack, contextmanager

import httpx
from support import Folder
from websockets.sync.client import connect

from prepline.project import Project
from prepline.server.access import ROLES
from prepline.server.team.server import TeamServer

PASSWORD = "quiet harbour lantern"
SECONDS_TO_WAIT = 120


@contextmanager
def serving(path, settings="", roles=ROLES, **options):
    """`settings` go into prepline.toml."""
    Folder(path).write("prepline.toml", f'{settings}\n[runs]\npriority = "normal"\n')
    with ExitStack() as opened:
        server = TeamServer(Project.at(path), port=0, **options)
        opened.callback(server.close)
        thread = threading.Thread(target=server.serve, daemon=True)
        thread.start()
        opened.callback(thread.join)
        opened.callback(server.stop)
        team = Team(server, opened)
        for role in roles:
            if role not in [account.name for account in team.accounts.all()]:
                team.add(role, role)
        yield team


class Team:
    def __init__(self, server, opened):
        self.server, self.accounts, self._opened = server, server.team.accounts, opened
        self.folder = Folder(server.studio.project.root)
        self.address = f"http://127.0.0.1:{server.port}"
        self._clients = {}

    def add(self, name, role):
        self.accounts.add(name, role, PASSWORD)

    def stranger(self, **headers):
        client = httpx.Client(
            base_url=self.address,
            headers=headers,
            timeout=SECONDS_TO_WAIT,
            trust_env=False,
            verify=False,  # there is no TLS here, and loading the certificates is slow
        )
        self._opened.callback(client.close)
        return client

    def session(self, name, password=PASSWORD):
        """A client that has just signed in."""
        client = self.stranger()
        client.post("/api/session", json={"name": name, "password": password}).raise_for_status()
        return client

    def client(self, name):
        """The same signed-in client each time."""
        if name not in self._clients:
            self._clients[name] = self.session(name)
        return self._clients[name]

    def script(self, name, role=None):
        """A client with a new API token."""
        token = self.accounts.new_token(name, "a test", role, None)
        return self.stranger(Authorization=f"Bearer {token}")

    def socket(self, client, path="/api/results/socket"):
        headers = client.build_request("GET", path).headers
        proof = {name: headers[name] for name in ("cookie", "authorization") if name in headers}
        address = self.address.replace("http", "ws") + path
        return connect(address, additional_headers=proof, proxy=None, open_timeout=SECONDS_TO_WAIT)

    def sign_in(self, page, name, query=""):
        """In a browser."""
        page.context.clear_cookies()
        body = {"name": name, "password": PASSWORD}
        assert page.request.post(f"{self.address}/api/session", data=body).ok
        page.goto(f"{self.address}/{query}")


def ask(socket, node, flow="flow.yaml", **question):
    """The last answer about a node, or the failure."""
    question = {
        "flow": flow,
        "node": node,
        "reference": node,
        "variables": {},
        "changes": [],
    } | question
    socket.send(json.dumps({"id": 1, "side": "output", "question": question}))
    last = None
    while (news := json.loads(socket.recv(SECONDS_TO_WAIT))["news"])["kind"] != "failed":
        if news["kind"] == "finished":
            return last | {"reach": news["reach"]}
        last = news if news["kind"] == "answer" else last
    return news
