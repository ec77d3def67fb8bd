import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from fastapi import APIRouter
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect
from support import needs

from prepline.project import Project
from prepline.server import documents
from prepline.server.access import TokenIdentity, User, need_of
from prepline.server.app import ROUTERS, create_app
from prepline.server.context import Studio
from prepline.server.limits import Limits

FLOW = "# Mine.\nnodes:\n  a: {type: source, path: a.csv}  # the data\n"
ROUTES = [route for router in ROUTERS for route in router.routes]
HOST = "127.0.0.1:8642"
RENAME = {"op": "rename_node", "node": "a", "name": "b"}


@pytest.fixture
def studio(folder, monkeypatch):
    monkeypatch.setattr(documents, "SECONDS_BEFORE_SAVING", 600)
    folder.flow(FLOW, a="x\n1\n")
    studio = Studio(Project.at(folder.path))
    yield studio
    studio.close()


@pytest.fixture
def identity():
    return TokenIdentity()


@pytest.fixture
def client(studio, identity):
    headers = {"Authorization": f"Bearer {identity.token}", "Host": HOST}
    client = TestClient(create_app(studio, identity), f"http://{HOST}", headers=headers)
    client.params = {"flow": "flow.yaml"}
    return client


def edit(client, *edits):
    revision = client.get("/api/flow").json()["revision"]
    return client.post("/api/flow/edit", json={"revision": revision, "edits": edits})


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Host": "example.com:8642"}, 403),
        ({"Origin": "http://127.0.0.1:9"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_every_route_and_socket_is_guarded(client, headers, status):
    for route in ROUTES:
        if methods := getattr(route, "methods", None):
            assert client.request(min(methods), route.path, headers=headers).status_code == status
        else:
            address = f"ws://{HOST}{route.path}?flow=flow.yaml"
            with client.websocket_connect(address):
                pass
            with (
                pytest.raises(WebSocketDisconnect),
                client.websocket_connect(address, headers=headers),
            ):
                pass


def test_the_token_in_the_address_becomes_a_cookie(client, identity):
    del client.headers["Authorization"]
    first = client.get("/api/operators", params={"token": identity.token})
    assert "HttpOnly; SameSite=Strict" in first.headers["set-cookie"]
    assert "script-src 'self';" in first.headers["content-security-policy"]
    assert client.get("/api/operators").status_code == 200
    assert client.get("/openapi.json").status_code == 404


def test_a_route_needs_a_role_and_the_role_is_enforced(client, identity, monkeypatch):
    router = APIRouter()
    router.get("/forgotten")(lambda: None)
    with pytest.raises(TypeError, match="which role"):
        need_of(router.routes[0])
    monkeypatch.setattr(identity, "user", lambda _: User("sam", "viewer"))
    assert client.get("/api/flow").status_code == 200
    assert "needs the editor role" in edit(client, RENAME).json()["message"]
    assert client.post("/api/run/clear").status_code == 403


@pytest.mark.parametrize(
    ("flow", "message"),
    [
        ("../other.flow.yaml", "outside the project folder"),
        (".hidden.flow.yaml", "is private"),
        ("prepline.toml", "is private"),
        ("a.csv", "is not a flow"),
        ("missing.flow.yaml", "cannot read the flow"),
    ],
)
def test_only_the_projects_flows_open(client, flow, message):
    assert message in client.get("/api/flow", params={"flow": flow}).json()["message"]


def test_bad_bodies_are_refused(client):
    assert (
        client.post("/api/flow/edit", content=b" " * (Limits().request_size + 1)).status_code == 413
    )
    assert edit(client, {"op": "explode"}).status_code == 422
    assert edit(client, RENAME, RENAME).status_code == 400
    for label in ("x" * 6_000_000, "\ud83d"):
        revision = client.get("/api/flow").json()["revision"]
        edits = [{"op": "set_settings", "node": "a", "settings": {"label": label}}]
        body, kind = {"revision": revision, "edits": edits}, {"Content-Type": "application/json"}
        assert (
            client.post("/api/flow/edit", content=json.dumps(body), headers=kind).status_code == 400
        )
    assert client.get("/api/flow").json()["data"]["nodes"] == {
        "a": {"type": "source", "path": "a.csv"}
    }


def test_uploads_stay_in_the_data_folder_and_replace_nothing(client, folder):
    def upload(name, content):
        return client.put("/api/uploads", params={"name": name}, content=content).json()

    sent = [("b.csv", b"1"), ("b.csv", b"1"), ("b.csv", b"2"), ("x/../[c].csv", b"3")]
    paths = [upload(*one)["path"] for one in sent]
    assert paths == ["data/b.csv", "data/b.csv", "data/b (2).csv", "data/x_..__c_.csv"]
    assert all("is private" in upload(n, b"")["message"] for n in (".env", "prepline.toml"))
    assert sorted(path.read_text() for path in (folder.path / "data").iterdir()) == ["1", "2", "3"]


def test_saving_keeps_comments_and_an_old_revision_is_refused(client, folder):
    old = client.get("/api/flow").json()["revision"]
    assert edit(client, RENAME).json()["saving"] == "pending"
    assert client.post("/api/flow/undo", json={"revision": old}).status_code == 409
    assert client.post("/api/run", json={"revision": old, "write": True}).status_code == 409
    assert client.post("/api/flow/save").json()["saving"] == "saved"
    assert FLOW.replace("  a:", "  b:") in (folder.path / "flow.yaml").read_text()


@pytest.mark.parametrize(("keep", "nodes"), [("mine", ["b"]), ("theirs", [])])
def test_a_change_on_disk_is_not_overwritten_unasked(client, folder, keep, nodes):
    edit(client, RENAME)
    folder.flow("nodes: {}")
    assert client.post("/api/flow/save").json()["saving"] == "conflict"
    assert not folder.load().nodes
    view = client.post("/api/flow/settle", json={"keep": keep}).json()
    assert (view["saving"], list(view["data"]["nodes"])) == ("saved", nodes)
    assert list(folder.load().nodes) == nodes


def test_a_broken_file_is_left_alone_until_it_is_mended(client, folder):
    client.get("/api/flow")
    folder.write("flow.yaml", "prepline: 1\nnodes: [")
    assert "not valid YAML" in client.get("/api/flow/status").json()["trouble"]
    folder.flow("name: Mended")
    view = client.get("/api/flow").json()
    assert (view["name"], view["saving"], view["is_from_disk"]) == ("Mended", "saved", True)


def test_edits_in_conflict_at_the_end_go_beside_the_file(client, studio, folder):
    edit(client, RENAME)
    folder.flow("nodes: {}")
    [copy] = studio.close()
    assert "  b: {type: source" in copy.read_text()
    assert not folder.load().nodes


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM")
def test_the_command_prints_its_address_and_saves_when_stopped(folder):
    folder.flow(FLOW, a="x\n1\n")
    command = [sys.executable, "-m", "prepline", "edit", "flow.yaml", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, cwd=folder.path, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = httpx.URL(process.stdout.readline().strip())
            assert address.host == "127.0.0.1"
            base = address.copy_with(query=None)
            busy = folder.command("edit", "--no-browser", "--port", str(address.port))
            assert "Give another --port" in busy.stderr
            with httpx.Client(
                base_url=base, params=address.params, trust_env=False, timeout=60
            ) as client:
                assert edit(client, RENAME).status_code == 200
            process.send_signal(signal.SIGTERM)
            assert process.wait(60) == 0
            assert list(folder.load().nodes) == ["b"]
        finally:
            process.kill()


def test_the_pages_api_types_are_up_to_date():
    command = [needs("node", "install Node.js 20 or later"), "api-types.mjs", "--check"]
    web, variables = Path(__file__).parents[2] / "web", os.environ | {"PYTHON": sys.executable}
    done = subprocess.run(command, cwd=web, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
