"""Where the designer works differently on a team's server."""

import pytest
from producing import eventually
from team import ask, serving

FLOW = """
nodes:
  all: {type: source, path: all.csv}
  aside: {type: limit, input: all, rows: 7}
  drawn: {type: chart, input: all, x: n}
  save: {type: output, input: all, path: out.csv}
"""


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("team")) as team:
        team.folder.flow(FLOW, all="n\n" + "".join(f"{n}\n" for n in range(1500)))
        yield team


def test_run_all_counts_every_node(team):
    runner, of_flow = team.client("runner"), {"params": {"flow": "flow.yaml"}}

    def counts():
        nodes = runner.post("/api/flow/states", json={}, **of_flow).json()["nodes"]
        return nodes["all"]["counts"], nodes["aside"]["counts"]

    assert counts() == ({}, {})
    revision = runner.post("/api/run/intent", json={}, **of_flow).json()["revision"]
    runner.post("/api/run", json={"revision": revision, "write": True}, **of_flow)
    eventually(lambda: runner.get("/api/run", **of_flow).json()["run"]["state"] == "done")
    assert counts() == ({"": 1500}, {"": 7})


def test_a_viewer_is_told_why_a_chart_is_not_drawn(team):
    for role, is_drawn in {"viewer": False, "runner": True}.items():
        with team.socket(team.client(role)) as socket:
            answer = ask(socket, "drawn")
        assert bool(answer["display"]) == is_drawn
        assert ("chart is not drawn" in str(answer["notices"])) != is_drawn


def test_a_published_flow_is_removed_only_once_it_is_withdrawn(team):
    editor, of_flow = team.client("editor"), {"params": {"flow": "live.flow.yaml"}}
    path = team.folder.write("live.flow.yaml", f"prepline: 1\n{FLOW}")
    earlier = team.folder.write("live.flow.yaml.removed", "an earlier one")
    editor.post("/api/v1/versions", json={}, **of_flow).raise_for_status()
    assert "Withdraw it first" in editor.delete("/api/flow", **of_flow).json()["message"]
    editor.delete("/api/v1/versions/live", **of_flow).raise_for_status()
    kept = team.folder.path / editor.delete("/api/flow", **of_flow).json()["path"]
    assert (path.exists(), earlier.read_text()) == (False, "an earlier one")
    assert kept.read_text() == f"prepline: 1\n{FLOW}"
