"""Schemathesis sends every operation fitting and unfitting requests, and finds no server error."""

import os

import pytest
import requests
import schemathesis
from hypothesis import Phase, given, settings
from schemathesis import GenerationMode
from team import SECONDS_TO_WAIT, ask, serving

EXAMPLES = int(os.environ.get("PREPLINE_FUZZ_EXAMPLES", "5"))  # of each operation and mode
FLOW = """
variables: {floor: {type: number, default: 0}}
nodes:
  a: {type: source, path: a.csv}
  b: {type: filter, input: a, where: n > $floor}
  out: {type: output, input: b, path: out.csv}
"""
NO_LIMITS = "[server]\nrequests_per_minute = 1000000\nsign_in_attempts = 100000"


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("team"), NO_LIMITS, ["admin"]) as team:
        team.folder.flow(FLOW, a="n,text\n1,one\n2,two\n")
        team.folder.write("plain.flow.yaml", f"prepline: 1\n{FLOW}")  # never fuzzed
        team.accounts.invite("someone", "viewer")
        admin = team.client("admin")
        admin.post("/api/v1/versions", params={"flow": "flow.yaml"}, json={}).raise_for_status()
        yield team


def make_real(case, real):
    """Random names exist nowhere, so such requests would all stop at the first check."""
    for part in (case.query, case.path_parameters, case.body):
        if isinstance(part, dict):
            part.update({name: real[name] for name in part.keys() & real.keys()})


def keep_cheap(case):
    if isinstance(case.body, dict) and case.body.get("engine") == "spark" and "run" in case.path:
        case.body["engine"] = "duckdb"
    if "wait" in (case.query or {}):
        case.query["wait"] = 0


@pytest.mark.parametrize("mode", GenerationMode, ids=lambda mode: mode.value)
def test_no_request_causes_a_server_error(team, mode):
    admin, session, statuses, faults = team.client("admin"), requests.Session(), [], []
    session.trust_env = False
    schema = schemathesis.openapi.from_dict(admin.get("/api/openapi.json").json())
    schema.config.generation.update(with_security_parameters=False)

    def fuzz(operation, real):
        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(operation.as_strategy(mode))
        def send(case):
            if len(statuses) % 5:
                make_real(case, real)
            keep_cheap(case)
            cookies = dict(team.session("admin").cookies if is_signing_out else admin.cookies)
            reply = case.call(team.address, session, cookies=cookies, timeout=SECONDS_TO_WAIT)
            session.cookies.clear()
            statuses.append(reply.status_code)
            if reply.status_code >= 500:
                faults.append((operation.label, case.path_parameters, case.query, case.body))

        is_signing_out = operation.label == "DELETE /api/session"
        send()

    with session, team.socket(admin) as socket:
        real = {"flow": "flow.yaml", "node": "b", "reference": "b", "key": ask(socket, "b")["key"]}
        for found in schema.get_all_operations():
            operation = found.ok()
            if mode is GenerationMode.NEGATIVE and not (operation.body or operation.query):
                continue  # there is nothing to get wrong
            revision = admin.get("/api/flow/status", params=real).json()["revision"]
            fuzz(operation, real | {"revision": revision})
    assert faults == []
    assert {401, 429}.isdisjoint(statuses[-20:])  # the requests got past the guard to the end
    assert sum(status < 300 for status in statuses) > (100 if mode.is_positive else 0)


@pytest.mark.parametrize("body", [r'{"nodes": ["\ud800"]}', "[" * 100_000, "\0"], ids=len)
def test_bodies_that_schemathesis_cannot_make_are_refused_too(team, body):
    as_json = {"Content-Type": "application/json"}
    reply = team.client("admin").post(
        "/api/flow/copy?flow=flow.yaml", content=body, headers=as_json
    )
    assert reply.is_client_error


@pytest.mark.parametrize("what", ["page", "search", "sketch", "profile", "download"])
def test_asking_for_no_columns_is_no_server_error(team, what):
    body = {"offset": 0, "limit": 2, "text": "o", "format": "csv", "all_rows": False, "columns": []}
    with team.socket(admin := team.client("admin")) as socket:
        key = ask(socket, "a", "plain.flow.yaml")["key"]
        assert not admin.post(f"/api/results/{key}/{what}", json=body).is_server_error
