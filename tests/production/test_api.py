import os
import re
import subprocess
from pathlib import Path

import pytest
from producing import FLOW, ORDERS, eventually, held
from support import cells, needs
from team import serving

from prepline.runs.production import history

OF_FLOW = {"flow": "flow.yaml"}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("team")) as team:
        team.add("other", "runner")
        team.folder.flow(FLOW, orders=ORDERS)
        publish(team)
        yield team


def publish(team, flow="flow.yaml"):
    answer = team.client("editor").post("/api/v1/versions", params={"flow": flow}, json={})
    assert answer.status_code == 201, answer.text


def start(client, **body):
    return client.post("/api/v1/runs", json=OF_FLOW | body)


def ended(client, started):
    assert started.status_code == 202, started.text
    address = f"/api/v1/runs/{started.json()['id']}?wait=50"
    return eventually(lambda: (run := client.get(address).json())["is_over"] and run)


def upload(client, content, name="mine.csv"):
    return client.put("/api/v1/uploads", params={"name": name}, content=content).json()["id"]


def test_a_script_runs_the_published_version_on_its_upload(team):
    script = team.script("runner")
    team.folder.flow(FLOW.replace("city = $city", "false"))  # editing goes on
    sent = {"orders": upload(script, ORDERS + "4,Oslo,1.00\n", "../*.csv")}
    body = {"variables": {"city": "Oslo"}, "uploads": sent, "key": "march"}
    run = ended(script, start(script, **body))
    assert team.folder.read_csv("out/Oslo.csv") == cells("id|city|amount\n2|Oslo|7.25\n4|Oslo|1.00")
    assert (run["state"], run["started_by"], run["version"]) == ("succeeded", "runner", 1)
    assert [(v["value"], v["source"]) for v in run["values"]] == [
        ("Oslo", "given"),
        ("__.csv", "upload"),
    ]
    assert (run["targets"], run["outputs"][0]["inserted"]) == ("changed", 2)
    assert {n["node"]: n["rows"] for n in run["nodes"]} == {"all": 4, "local": 2, "result": 2}
    assert start(script, **body).json()["id"] == run["id"]

    address = f"/api/v1/runs/{run['id']}/download?node=result"
    assert script.get(address).content == (team.folder.path / "out/Oslo.csv").read_bytes()
    assert team.client("other").get(address).status_code == 403
    team.folder.write("out/Oslo.csv", "someone else's rows")
    assert "has changed since" in script.get(address).json()["message"]
    assert "no upload" in start(team.client("other"), uploads=sent).json()["message"]


def test_the_manuals_example_works(team, tmp_path):
    bash, *_ = (needs(program, f"install {program}") for program in ("bash", "curl", "jq"))
    manual = (Path(__file__).parents[2] / "docs/production.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"```(\w+).*\n([^`]+)```", manual))
    team.folder.write("orders.flow.yaml", blocks["yaml"])
    values = {"variables": {"city": "Cork"}}
    team.client("editor").post("/api/v1/versions?flow=orders.flow.yaml", json=values)
    (tmp_path / "march.csv").write_text(ORDERS.replace("Oslo", "Cork"))
    token = team.accounts.new_token("runner", "curl", None, None)
    given = os.environ | {"SERVER": team.address, "TOKEN": token, "no_proxy": "127.0.0.1"}
    subprocess.run([bash, "-e", "-c", blocks["bash"]], cwd=tmp_path, env=given, check=True)
    assert (tmp_path / "cork.csv").read_text() == (tmp_path / "march.csv").read_text()


def test_an_upload_that_does_not_fit_fails_by_its_own_name(team):
    runner = team.client("runner")
    sent = {"orders": upload(runner, "id,city,amount\n1,Cork,lots\n")}
    run = ended(runner, start(runner, uploads=sent))
    [problem] = run["problems"]
    assert (run["state"], run["targets"], problem["node"]) == ("failed", "unchanged", "all")
    assert 'of "mine.csv", "lots" is not a decimal' in problem["message"]
    assert 'publishing fixed its format "csv"' in run["notices"][0]["message"]


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ({"variables": {"orders": "other.csv"}}, 403, "only an editor"),
        ({"variables": {"cty": "x"}}, 400, 'Did you mean "city"'),
        ({"variables": {"city": 0.1234567890123456}}, 400, "Put it in quotes"),
        ({"variables": {"city": "../../x"}}, 400, "cannot be part of a path"),
        ({"uploads": {"orders": "../../orders.csv"}}, 400, "no upload"),
        ({"flow": "none.yaml"}, 404, "not published"),
    ],
)
def test_a_bad_request_is_refused_before_it_is_queued(team, body, status, said):
    runner = team.client("runner")
    before = runner.get("/api/v1/runs").json()
    answer = start(runner, **body)
    assert (answer.status_code, said in answer.json()["message"]) == (status, True), answer.text
    assert runner.get("/api/v1/runs").json() == before


def test_a_file_that_can_no_longer_be_read_is_not_published_as_it_was(team):
    team.folder.write("torn.yaml", f"prepline: 1\n{FLOW}")
    publish(team, "torn.yaml")
    team.folder.write("torn.yaml", "prepline: 1\nnodes: {")
    answer = team.client("editor").post("/api/v1/versions?flow=torn.yaml", json={})
    assert "not valid YAML" in answer.json()["message"]


def test_an_upload_is_never_a_target(team):
    flow = FLOW.replace('"out/${city}.csv"', '"${orders}"')
    team.folder.write("back.yaml", f"prepline: 1\n{flow}")
    publish(team, "back.yaml")
    runner = team.client("runner")
    answer = start(runner, flow="back.yaml", uploads={"orders": upload(runner, ORDERS)})
    assert "never a target" in answer.json()["message"]
    form = runner.get("/api/v1/form", params={"flow": "back.yaml"}).json()
    assert not any(variable["takes_upload"] for variable in form["variables"])


def test_runs_of_a_flow_take_turns_and_can_be_cancelled(team, monkeypatch):
    monkeypatch.setattr(history, "MOST_WAITING", 1)
    runner, target = team.client("runner"), team.folder.path / "out/Held.csv"

    def seen(started):
        return runner.get(f"/api/v1/runs/{started.json()['id']}").json()

    def cancel(client, started):
        return client.post(f"/api/v1/runs/{started.json()['id']}/cancel")

    with held(target):
        first = start(runner, variables={"city": "Held"})
        eventually(lambda: "Opening" in (seen(first)["activity"] or ""))
        second = start(runner)
        assert start(runner).status_code == 429
        assert (seen(first)["state"], seen(second)["state"]) == ("running", "queued")
        assert cancel(team.client("other"), second).status_code == 403
        assert cancel(team.client("editor"), second).json()["state"] == "cancelled"
        assert cancel(runner, first).is_success
        run = ended(runner, first)
    assert (run["state"], run["problems"][0]["message"]) == ("cancelled", "runner cancelled it.")
    assert not target.exists()


def test_a_draft_runs_in_a_worker_with_python_as_the_admin_has_it(team):
    team.folder.write(
        "code.yaml",
        """
prepline: 1
nodes:
  all: {type: source, path: orders.csv}
  code: {type: python, inputs: [all], code: "def transform(rows): return rows"}
  result: {type: output, input: code, path: code.csv}
""",
    )
    editor, of_flow = team.client("editor"), {"params": {"flow": "code.yaml"}}
    revision = editor.post("/api/run/intent", json={}, **of_flow).json()["revision"]
    editor.post("/api/run", json={"revision": revision, "write": True}, **of_flow)
    eventually(lambda: editor.get("/api/run", **of_flow).json()["run"]["state"] == "failed")
    [run] = editor.get("/api/v1/runs", **of_flow).json()["runs"]
    assert (run["origin"], run["version"]) == ("designer", None)
    assert "Python nodes are turned off" in run["problems"][0]["message"]
