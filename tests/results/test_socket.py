"""The results socket and routes, on a real server."""

import json
import threading
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from websockets.exceptions import ConnectionClosedError
from websockets.sync.client import connect

from prepline.project import Project
from prepline.server.local import LocalServer

FLOW = """
    nodes:
      data: {type: source, path: data.csv}
      endless:
        type: sql
        inputs: [data]
        query: SELECT max(hash(a.n, b.n, c.n, d.n)) AS n FROM data a, data b, data c, data d
"""


class Client:
    def __init__(self, server, socket):
        self.server, self.socket = server, socket

    def ask(self, id, node, side="output", changes=()):
        question = {"flow": "flow.yaml", "node": node, "reference": node}
        question |= {"variables": {}, "changes": changes}
        self.socket.send(json.dumps({"id": id, "side": side, "question": question}))

    def hear(self, kind, id):
        while True:
            reply = json.loads(self.socket.recv(timeout=60))
            if (reply["news"]["kind"], reply["id"]) == (kind, id):
                return reply["news"]

    def post(self, path, **body):
        url = f"http://127.0.0.1:{self.server.port}/api/results/{path}"
        headers = {"Authorization": f"Bearer {self.server.identity.token}"}
        request = Request(
            url, json.dumps(body).encode(), headers | {"Content-Type": "application/json"}
        )
        with build_opener(ProxyHandler({})).open(request) as response:
            return json.load(response)


@pytest.fixture
def client(folder):
    folder.flow(FLOW, data="n,text\n" + "".join(f"{2**53 + n},{'x' * 400}\n" for n in range(1500)))
    server = LocalServer(Project.at(folder.path), port=0)
    thread = threading.Thread(target=server.serve)
    thread.start()
    address = f"ws://127.0.0.1:{server.port}/api/results/socket?token={server.identity.token}"
    try:
        with connect(address, proxy=None) as socket:
            yield Client(server, socket)
    finally:
        server.stop()
        thread.join()
        server.studio.close()


def test_an_answer_is_small_and_the_rest_comes_in_pages(client):
    client.ask(1, "data")
    answer = client.hear("answer", 1)
    assert (len(answer["first_rows"]), answer["reach"]) == (100, 1500)
    assert answer["first_rows"][1] == [str(2**53 + 1), "x" * 300 + "…"]
    page = client.post(f"{answer['key']}/page", offset=1499, limit=5, in_full=True)
    assert page["rows"] == [[str(2**53 + 1499), "x" * 400]]


def test_a_newer_question_does_not_wait_for_the_older_one(client):
    client.ask(1, "endless")
    client.ask(2, "data", side="input")
    client.hear("progress", 1)
    client.ask(3, "data")
    assert client.hear("finished", 3)["reach"] == 1500


def test_a_failure_points_at_its_pending_change(client):
    sound = {"kind": "rename", "column": "n", "to": "number"}
    client.ask(1, "data", changes=[sound, {"kind": "insert", "name": "x", "expression": "n + 1"}])
    failed = client.hear("failed", 1)
    assert failed["changes"] == [1]
    assert failed["problems"][0]["node"] is None
    assert 'no column "n"' in failed["problems"][0]["message"]


def test_a_message_that_is_no_question_closes_the_socket(client):
    client.socket.send("{}")
    with pytest.raises(ConnectionClosedError, match="not a question"):
        client.socket.recv(timeout=60)
