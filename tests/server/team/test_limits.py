import asyncio
import http.client
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from team import PASSWORD, serving
from websockets.exceptions import ConnectionClosed

from prepline.server import turns

SETTINGS = """
[server]
upload_size = "50 kB"
request_size = "20 kB"
requests_per_minute = 40
requests_at_once = 4
sign_in_attempts = 2
"""


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("team"), SETTINGS) as team:
        team.folder.flow("nodes: {}")
        yield team


@pytest.mark.parametrize("path", ["/api/uploads", "/api/v1/uploads"])
def test_an_upload_past_the_limit_is_refused_and_leaves_nothing(team, path):
    def upload(name, content):
        query = {"flow": "flow.yaml", "name": name}
        return team.client("editor").put(path, params=query, content=content)

    assert upload("fits.csv", b"x" * 50_000).is_success
    for content in (b"x" * 50_001, iter([b"x" * 30_000] * 2)):  # of stated and unstated length
        reply = upload("large.csv", content)
        assert (reply.status_code, "limit of 50 KB" in reply.json()["message"]) == (413, True)
    assert list(team.folder.path.rglob("*large*")) == []


def test_a_request_past_the_limit_is_refused_before_its_body_is_sent(team):
    connection = http.client.HTTPConnection("127.0.0.1", team.server.port, timeout=60)
    proof = team.script("editor").headers["authorization"]
    connection.request(
        "POST", "/api/flows", None, {"Authorization": proof, "Content-Length": "20001"}
    )
    reply = connection.getresponse()
    assert (reply.status, b"limit of 20 KB" in reply.read()) == (413, True)
    connection.close()
    with (
        team.socket(team.client("editor")) as socket,
        pytest.raises(ConnectionClosed, match="1009"),
    ):
        socket.send("x" * 20_001)
        socket.recv(60)


def test_one_users_rate_stops_only_them(team):
    hasty = team.script("viewer")
    with team.socket(hasty) as socket:
        replies = [hasty.get("/api/session") for _ in range(45)]
        assert [reply.status_code for reply in replies] == [200] * 39 + [429] * 6
        assert "40 requests a minute. Try again in" in replies[-1].json()["message"]
        assert 0 < int(replies[-1].headers["retry-after"]) <= 60
        socket.send('{"id": 1, "side": "output"}')
        with pytest.raises(ConnectionClosed, match="40 requests a minute"):
            socket.recv(60)
    assert team.client("viewer").get("/api/session").is_success


def test_one_user_cannot_hold_every_connection(team):
    greedy = team.script("runner")
    with ExitStack() as sockets:
        for _ in range(4):
            sockets.enter_context(team.socket(greedy))
        assert "4 requests at once" in greedy.get("/api/home").json()["message"]
        assert team.script("admin").get("/api/home").is_success


def test_guessing_a_password_is_stopped_even_with_the_right_one(team):
    def attempt(name, password, n=0):
        client = team.stranger(**{"X-Forwarded-For": f"192.0.2.{n}"})  # from no named proxy
        return client.post("/api/session", json={"name": name, "password": password})

    assert [attempt("Admin", "wrong", n).status_code for n in range(3)] == [401, 401, 429]
    assert "Try again in 15 minutes" in attempt("admin", PASSWORD).json()["message"]
    assert attempt("runner", PASSWORD).is_success


def order_of_turns(*users, holder_leaves):
    """Who gets a turn after "ann", when these ask in this order while she has hers."""

    async def play():
        lane, order, leave = turns.Turns(1), [], asyncio.Event()

        async def take(user, until=None):
            async with lane.taken(user):
                order.append(user)
                await (until.wait() if until else asyncio.sleep(0))

        first = asyncio.create_task(take("ann", leave))
        others = [asyncio.create_task(take(user)) for user in users]
        await asyncio.sleep(0.001)
        if holder_leaves:
            leave.set()
        await asyncio.wait_for(asyncio.gather(*others), 60)
        first.cancel()
        return order[1:]

    with ThreadPoolExecutor() as thread:  # Playwright may be running a loop in this one
        return thread.submit(asyncio.run, play()).result()


@pytest.mark.parametrize(
    ("users", "alone", "patience", "holder_leaves", "order"),
    [
        (["bo", "cy"], 600, 600, True, ["cy", "bo"]),
        (["bo", "cy"], 600, -1, True, ["bo", "cy"]),
        (["ann"], 600, 600, False, ["ann"]),
        (["bo"], 0.01, 600, False, ["bo"]),
    ],
    ids=["newest first", "overdue first", "never behind oneself", "nor behind an endless query"],
)
def test_long_queries_take_turns(monkeypatch, users, alone, patience, holder_leaves, order):
    monkeypatch.setattr(turns, "SECONDS_ALONE", alone)
    monkeypatch.setattr(turns, "SECONDS_OF_PATIENCE", patience)
    assert order_of_turns(*users, holder_leaves=holder_leaves) == order
