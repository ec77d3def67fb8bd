import signal
import subprocess
import sys
from datetime import timedelta

import httpx
import pytest
from support import Folder
from team import PASSWORD, serving

from prepline.errors import PreplineError
from prepline.project import Project
from prepline.server.team.server import TeamServer

OTHER = "sixteen green kettles"


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("team"), roles=["admin"]) as team:
        yield team


def name_of(client):
    return (client.get("/api/session").json()["user"] or {}).get("name")


def test_the_command_prints_where_to_make_the_first_admin_and_stops_cleanly(tmp_path):
    command = [sys.executable, "-m", "prepline", "serve", tmp_path, "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            address, _, code = server.stdout.readline().strip().partition("/?page=setup#")
            with httpx.Client(base_url=address, trust_env=False, timeout=120) as client:
                assert client.get("/api/session").json()["needs_first_admin"]

                def set_up(name, code):
                    body = {"name": name, "password": PASSWORD, "code": code}
                    return client.post("/api/session/first-admin", json=body)

                assert "printed" in set_up("ada", "guessed").text
                assert set_up("ada", code).is_success
                assert client.get("/api/session").json()["user"] == {"name": "ada", "role": "admin"}
                assert "set up already" in set_up("eve", code).text
            with pytest.raises(PreplineError, match="another `prepline serve`"):
                TeamServer(Project.at(tmp_path), port=0)
        finally:
            server.send_signal(signal.SIGTERM)
        assert "Traceback" not in server.communicate(timeout=120)[1]
        assert server.returncode == 0


def test_signing_in_and_out(team):
    client = team.stranger()
    refusals = [
        client.post("/api/session", json={"name": name, "password": OTHER})
        for name in ("admin", "nobody")
    ]
    assert {(reply.status_code, reply.text) for reply in refusals} == {(401, refusals[0].text)}
    reply = client.post("/api/session", json={"name": " ADMIN ", "password": PASSWORD})
    assert "httponly; samesite=lax" in reply.headers["set-cookie"]
    assert name_of(client) == "admin"
    copy = team.stranger(Cookie=reply.headers["set-cookie"].partition(";")[0])
    assert name_of(copy) == "admin"
    client.delete("/api/session")
    assert (name_of(client), name_of(copy)) == (None, None)


def test_an_invitation_works_once_and_a_reset_ends_everything_before_it(team):
    admin, newcomer = team.client("admin"), team.stranger()

    def choose(link, password):
        body = {"code": link.json()["link"].partition("#")[2], "password": password}
        return newcomer.post("/api/session/password", json=body)

    link = admin.post("/api/admin/users", json={"name": "bo@example.com", "role": "runner"})
    assert "12 to 1,000 characters" in choose(link, "short").text
    assert choose(link, PASSWORD).is_success
    assert "has been used" in choose(link, OTHER).text
    script = team.script("bo@example.com")
    assert name_of(newcomer) == name_of(script) == "bo@example.com"

    link = admin.post("/api/admin/users/bo@example.com/reset")
    assert (name_of(newcomer), name_of(script)) == (None, None)
    as_a_token = team.stranger(Authorization=f"Bearer {link.json()['link'].partition('#')[2]}")
    assert name_of(as_a_token) is None
    with pytest.raises(httpx.HTTPStatusError):
        team.session("bo@example.com")
    assert choose(link, OTHER).is_success


def test_changing_a_password_ends_other_sessions_but_not_tokens(team):
    team.add("cy", "viewer")
    here, there, script = team.session("cy"), team.session("cy"), team.script("cy")
    assert here.post("/api/account/password", json={"old": OTHER, "new": OTHER}).status_code == 400
    assert here.post("/api/account/password", json={"old": PASSWORD, "new": OTHER}).is_success
    assert [name_of(client) for client in (here, there, script)] == ["cy", None, "cy"]
    assert name_of(team.session("cy", OTHER)) == "cy"


def test_tokens_are_stored_hashed_and_can_be_revoked_or_expire(team):
    team.add("di", "runner")
    owner, wanted = team.session("di"), {"label": "Nightly", "days": 30}
    assert owner.post("/api/account/tokens", json=wanted | {"role": "editor"}).status_code == 403
    secret = owner.post("/api/account/tokens", json=wanted | {"role": "runner"}).json()["secret"]
    script = team.stranger(Authorization=f"Bearer {secret}")
    assert (
        script.get("/api/openapi.json").json()["paths"]["/api/v1/runs"]["post"]["x-role"]
        == "runner"
    )
    stored = backup(team).read_bytes()
    assert b"Nightly" in stored
    assert secret.encode() not in stored
    assert PASSWORD.encode() not in stored

    [token] = owner.get("/api/account/tokens").json()
    assert team.client("admin").delete(f"/api/account/tokens/{token['id']}").status_code == 404
    owner.delete(f"/api/account/tokens/{token['id']}")
    assert script.get("/api/openapi.json").status_code == 401
    old = team.accounts.new_token("di", "Old", None, timedelta(seconds=-1))
    assert name_of(team.stranger(Authorization=f"Bearer {old}")) is None


def backup(team):
    # Opening the file itself from the server's process would release SQLite's locks on it.
    team.server.state.copy_to(copy := team.folder.path / "copy.sqlite")
    return copy


def test_the_only_admin_stays_and_names_are_checked(team):
    admin = team.client("admin")
    assert "only admin" in admin.put("/api/admin/users/admin/role", json={"role": "editor"}).text
    assert "only admin" in admin.delete("/api/admin/users/ADMIN").text
    for name, said in [("Admin", "already"), ("a b", "email address"), ("", "email address")]:
        assert said in admin.post("/api/admin/users", json={"name": name, "role": "viewer"}).text


def test_a_locked_out_admin_gets_in_from_the_command_line(team):
    team.add("ed", "viewer")
    before = team.session("ed")
    for arguments in (["password", "ed"], ["role", "ed", "editor"]):
        command = [sys.executable, "-m", "prepline", "users", *arguments]
        subprocess.run(command, input=f"{OTHER}\n", text=True, cwd=team.folder.path, check=True)
    assert name_of(before) is None
    assert team.session("ed", OTHER).get("/api/session").json()["user"]["role"] == "editor"


def test_sessions_and_switches_outlast_a_restart(tmp_path):
    with serving(tmp_path, roles=["admin"]) as team:
        team.client("admin").patch("/api/admin/switches", json={"downloads": False})
        cookies = dict(team.client("admin").cookies)
    with serving(tmp_path, roles=[]) as team:
        client = team.stranger()
        client.cookies = cookies
        session = client.get("/api/session").json()
        assert (session["user"]["name"], session["downloads"]) == ("admin", False)


def test_behind_a_proxy_it_answers_to_its_public_address_only(tmp_path):
    options = {"public_url": "https://Prep.example.com:443/", "proxies": ["127.0.0.1"]}
    with serving(tmp_path, "[server]\nsign_in_attempts = 1", ["admin"], **options) as team:

        def sign_in(password=PASSWORD, **headers):
            usual = {"Host": "prep.example.com", "Origin": "https://prep.example.com"}
            client = team.stranger(**usual | {k.replace("_", "-"): v for k, v in headers.items()})
            return client.post("/api/session", json={"name": "admin", "password": password})

        cookie = sign_in().headers["set-cookie"]
        assert cookie.startswith("__Host-")
        assert cookie.endswith("; secure")
        assert sign_in(Host="127.0.0.1").is_success  # some proxies replace the header
        assert sign_in(Host="other.example.com").status_code == 403
        assert sign_in(Origin="https://other.example.com").status_code == 403
        assert sign_in(OTHER, X_Forwarded_For="192.0.2.1").status_code == 401
        assert sign_in(X_Forwarded_For="192.0.2.1").status_code == 429
        assert sign_in(X_Forwarded_For="192.0.2.2").is_success


@pytest.mark.parametrize(
    ("options", "settings", "said"),
    [
        ({"host": "0.0.0.0"}, "", "--public-url"),
        ({"public_url": "https://example.com/prepline"}, "", "with no path"),
        ({"public_url": "example.com"}, "", "with no path"),
        ({}, "[server]\nupload_size = 'big'", "upload_size"),
    ],
)
def test_bad_options_are_refused_before_it_listens(tmp_path, options, settings, said):
    Folder(tmp_path).write("prepline.toml", settings)
    with pytest.raises(PreplineError, match=said):
        TeamServer(Project.at(tmp_path), port=0, **options)
