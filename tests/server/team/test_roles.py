"""Every route and socket, with every role and with none."""

import re
import textwrap

import pytest
from producing import eventually
from team import ask, serving
from websockets.exceptions import ConnectionClosed, InvalidStatus

from prepline.server.app import team_routers

RANKS = ["anyone", "viewer", "runner", "editor", "admin"]
# Written from what the roles mean, not from the routes. A new route must be added here.
LEAST_ROLES = {
    "anyone": """
        GET / | GET /assets/{name} | GET /api/session | POST /api/session | DELETE /api/session
        POST /api/session/first-admin | POST /api/session/link | POST /api/session/password
    """,
    "viewer": """
        GET /api/openapi.json | GET /api/home | GET /api/operators | GET /api/forms
        POST /api/account/password | GET /api/account/tokens | POST /api/account/tokens
        DELETE /api/account/tokens/{id}
        GET /api/flow | GET /api/flow/status | POST /api/flow/copy | POST /api/flow/states
        POST /api/flow/lineage
        POST /api/forms/variables | POST /api/forms/filter/read | POST /api/forms/filter/write
        SOCKET /api/results/socket | POST /api/results/socket
        POST /api/results/{key}/page | POST /api/results/{key}/search
        POST /api/results/{key}/sketch | POST /api/results/{key}/profile
        POST /api/results/{key}/download
        GET /api/run | GET /api/run/engines | GET /api/v1/runs | GET /api/v1/runs/{id}
        GET /api/v1/flows | GET /api/v1/form | GET /api/v1/versions
        GET /api/v1/versions/differences | GET /api/v1/schedules | GET /api/v1/schedules/times
    """,
    "runner": """
        POST /api/run | POST /api/run/intent | POST /api/run/interrupt
        POST /api/v1/runs | POST /api/v1/runs/{id}/cancel | GET /api/v1/runs/{id}/download
        PUT /api/v1/uploads | POST /api/v1/schedules/{id}/run
        POST /api/results/{key}/query-profile | POST /api/results/{key}/trace
        POST /api/compare/snapshots | POST /api/compare/rows | POST /api/compare/nodes
        POST /api/flow/export | GET /api/tests | POST /api/tests/run | POST /api/tests/text
    """,
    "editor": """
        POST /api/flows | POST /api/examples | PUT /api/uploads | PUT /api/imports/dpe
        POST /api/flow/edit | POST /api/flow/undo | POST /api/flow/redo | POST /api/flow/save
        POST /api/flow/settle | POST /api/flow/duplicate | DELETE /api/flow | POST /api/run/clear
        POST /api/results/operators | POST /api/results/refresh
        POST /api/forms/offers | GET /api/forms/files | POST /api/forms/values
        POST /api/forms/logic | POST /api/forms/pasted | POST /api/forms/variable
        POST /api/trust/waiting | POST /api/trust/typed
        POST /api/tests/pin/{key} | POST /api/tests/update | POST /api/tests/delete
        POST /api/tests/adopt
        POST /api/v1/versions | POST /api/v1/versions/{id}/restore | DELETE /api/v1/versions/live
        POST /api/v1/schedules | PUT /api/v1/schedules/{id} | DELETE /api/v1/schedules/{id}
    """,
    "admin": """
        GET /api/admin/users | POST /api/admin/users | DELETE /api/admin/users/{name}
        PUT /api/admin/users/{name}/role | POST /api/admin/users/{name}/reset
        PATCH /api/admin/switches | POST /api/trust
    """,
}
EXPECTED = {
    tuple(entry.split()): role
    for role, table in LEAST_ROLES.items()
    for entry in re.split(r"[|\n]", table.strip())
}
ROUTES = {
    (method, route.path)
    for router in team_routers()
    for route in router.routes
    for method in getattr(route, "methods", ["SOCKET"])
}
FLOW = """
variables:
  floor: {type: number, default: 0}
  test: {type: expression, default: "true"}
  list: {type: file, default: a.csv}
scenarios:
  Late: {floor: 2990}
nodes:
  a: {type: source, path: "${list}"}
  b: {type: filter, input: a, where: n > $floor AND $test}
  out: {type: output, input: b, path: out.csv}
"""
IN_FLOW = {"flow": "flow.yaml"}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("team")) as team:
        rows = "".join(f"{n},row {n}\n" for n in range(1, 3001))
        team.folder.flow(FLOW, a=f"n,text\n{rows}", salaries="n,text\n1,secret\n")
        team.client("editor").post("/api/v1/versions", params=IN_FLOW, json={}).raise_for_status()
        yield team


def status_of(team, client, method, path):
    if method != "SOCKET":
        return client.request(method, re.sub(r"\{\w+\}", "404", path)).status_code
    try:
        with team.socket(client, path):
            return 101
    except InvalidStatus as refused:
        return refused.response.status_code


def test_the_table_names_every_route():
    assert set(EXPECTED) == ROUTES


@pytest.mark.parametrize("rank", RANKS)
def test_every_route_and_socket_admits_exactly_its_roles(team, rank):
    client = team.stranger() if rank == "anyone" else team.session(rank)
    wrong = {}
    for route in sorted(ROUTES, key=lambda route: (route == ("DELETE", "/api/session"), route)):
        status = status_of(team, client, *route)
        if RANKS.index(rank) >= RANKS.index(EXPECTED[route]):
            is_right = status not in (401, 403, 500)
        else:
            is_right = status == (401 if rank == "anyone" and route[0] != "SOCKET" else 403)
        if not is_right:
            wrong[route] = status
    assert wrong == {}


def test_a_token_has_the_lesser_of_its_own_role_and_its_owners(team):
    team.add("tina", "admin")
    script = team.script("tina", "runner")
    refused = {route for route in ROUTES if status_of(team, script, *route) == 403}
    assert refused == {
        route
        for route, role in EXPECTED.items()
        if role in ("editor", "admin") or route[1].startswith("/api/account/")
    }
    team.accounts.set_role("tina", "viewer")
    assert script.get("/api/session").json()["user"] == {"name": "tina", "role": "viewer"}


@pytest.mark.parametrize(("role", "rows"), [("viewer", 1000), ("runner", 3000)])
def test_only_a_runner_gets_past_the_first_thousand_rows(team, role, rows):
    client = team.client(role)
    with team.socket(client) as socket:
        answer = ask(socket, "b", is_exact=True)

        def more(what, **body):
            return client.post(f"/api/results/{answer['key']}/{what}", json=body)

        assert (answer["row_count"], answer["reach"]) == (3000, rows)
        assert more("page", offset=0, limit=5000).json()["rows"][-1][0] == str(rows)
        assert len(more("page", offset=999, limit=9).json()["rows"]) == min(rows - 999, 9)
        assert more("search", text="row").json()["total"] == rows
        assert more("sketch").json()["columns"][0]["rows"] == rows
        for cells in (None, [900, 2999]):
            assert more("profile", rows=cells).json()["columns"][0]["max"] == str(rows)
        assert more("download", format="csv", all_rows=False).text.endswith("row 1000\n")
        everything = more("download", format="csv", all_rows=True)
        assert everything.status_code == (403 if role == "viewer" else 200)


def test_a_chart_gives_a_viewer_no_more_rows_than_its_table(team):
    nodes = "  a: {type: source, path: a.csv}\n  c: {type: chart, input: a, x: n}"
    team.folder.write("chart.flow.yaml", f"prepline: 1\nnodes:\n{nodes}\n")
    for role in ("viewer", "runner"):
        with team.socket(team.client(role)) as socket:
            assert ("1234" in str(ask(socket, "c", "chart.flow.yaml")["display"])) == (
                role == "runner"
            )


def test_a_first_n_scan_does_not_widen_a_viewers_reach(team):
    flow = "prepline: 1\nnodes:\n  a: {type: source, path: a.csv, scan: 2000}\n"
    team.folder.write("cut.flow.yaml", flow)
    client = team.client("viewer")
    with team.socket(client) as socket:
        answer = ask(socket, "a", "cut.flow.yaml")
        key = f"/api/results/{answer['key']}"
        assert answer["reach"] == 1000
        assert client.post(f"{key}/page", json={"offset": 1000, "limit": 9}).json()["rows"] == []
        file = client.post(f"{key}/download", json={"format": "csv", "all_rows": False})
        assert file.text.endswith("row 1000\n")


@pytest.mark.parametrize(
    ("question", "least"),
    [
        ({"variables": {"floor": "2990"}}, "viewer"),
        ({"variables": {"floor": "1000"}}, "runner"),
        ({"variables": {"test": "n > 1000"}}, "runner"),
        ({"variables": {"list": "salaries.csv"}}, "editor"),
        ({"changes": [{"kind": "sort", "by": [{"column": "n", "descending": True}]}]}, "editor"),
    ],
)
def test_what_a_socket_message_may_ask_depends_on_the_role(team, question, least):
    for role in RANKS[1:]:
        with team.socket(team.client(role)) as socket:
            news = ask(socket, "b", **question)
        if RANKS.index(role) >= RANKS.index(least):
            assert news["first_rows"][0] != ["1", "row 1"]
        else:
            assert re.search("needs the|only an editor", news["problems"][0]["message"])


def filled(schema, models, values):
    """The least body that fits the schema, with `values` wherever it takes variables."""
    schema = schema.get("anyOf", schema.get("oneOf", [schema]))[0]
    if "$ref" in schema:
        schema = models[schema["$ref"].rpartition("/")[2]]
    if "properties" not in schema:
        plain = {"string": "b", "integer": 1, "boolean": False, "array": [], "object": {}}
        return schema.get("const") or schema.get("enum", [plain.get(schema.get("type"))])[0]
    known = {"variables": values, "flow": "flow.yaml", "column": "n"}
    return {
        key: known.get(key) or filled(inner, models, values)
        for key, inner in schema["properties"].items()
        if key == "variables" or key in schema.get("required", ())
    }


def test_no_route_lets_a_runner_name_a_file_on_the_server(team):
    runner = team.client("runner")
    description = runner.get("/api/openapi.json").json()
    revision = runner.get("/api/flow", params=IN_FLOW).json()["revision"]
    statuses = {}
    for path, operations in description["paths"].items():
        content = operations.get("post", {}).get("requestBody", {}).get("content", {})
        schema = content.get("application/json", {}).get("schema", {})
        body = filled(schema, description["components"]["schemas"], {"list": "salaries.csv"})
        if "salaries" in str(body):
            body |= {"revision": revision} if "revision" in body else {}
            statuses[path] = runner.post(path, params=IN_FLOW, json=body).status_code
    assert statuses.pop("/api/forms/variables") == 200  # it only checks how values are spelt
    assert {"/api/run", "/api/v1/runs", "/api/compare/rows"} <= statuses.keys()
    assert {path: status for path, status in statuses.items() if status != 403} == {}


@pytest.mark.parametrize(
    "expression",
    [
        "(SELECT count(*) FROM 'salaries.csv') > 0",
        "error(json_serialize_plan('SELECT secrex FROM read_csv(''PATH'', header=1, skip=1)'))",
        "error(('SELECT secrex FROM read_csv(''PATH'', header=1, skip=1)').JSON_serialize_plan())",
        "error(current_setting('allowed_directories')::VARCHAR)",
    ],
)
def test_an_expression_reaches_nothing_but_its_row(team, expression):
    path = (team.folder.path / "salaries.csv").as_posix()
    with team.socket(team.client("runner")) as socket:
        news = ask(socket, "b", variables={"test": expression.replace("PATH", path)})
    assert news["kind"] == "failed"
    assert "secret" not in str(news)
    assert "prepline-" not in str(news)


@pytest.mark.parametrize(
    "node",
    [
        "{type: source, path: .prepline-server/state.sqlite, table: users}",
        "{type: source, path: '**/*.sqlite', table: users}",
        "{type: source, path: '.*/.gitignore', format: csv}",
        "{type: sql, inputs: [], query: \"FROM read_blob('ROOT/.prepline-server/state.sqlite')\"}",
    ],
)
def test_no_flow_reads_the_servers_state(team, node):
    name = f"prying {abs(hash(node))}.flow.yaml"
    node = node.replace("ROOT", team.folder.path.as_posix())
    team.folder.write(name, f"prepline: 1\nnodes:\n  a: {node}\n")
    with team.socket(team.client("admin")) as socket:
        assert ask(socket, "a", name)["kind"] == "failed"


def test_only_editors_learn_where_the_files_are_on_the_server(team):
    root, runner = team.folder.path, team.client("runner")
    team.folder.write("broken/part.yaml", "nodes: [")
    team.folder.write("broken/file.duckdb", "not a database")
    nodes = """
        a: {type: source, path: broken/file.duckdb, table: t}
        b: {type: subflow, path: broken/part.yaml}
        c: {type: source, path: a.csv}
        d: {type: output, input: c, path: broken/file.duckdb, table: t}
    """
    team.folder.write("paths.yaml", f"prepline: 1\nnodes:{nodes}")
    in_flow = {"flow": "paths.yaml"}
    revision = runner.get("/api/flow/status", params=in_flow).json()["revision"]
    body = {"revision": revision, "write": True, "until": "d"}
    id = runner.post("/api/run", params=in_flow, json=body).json()["run"]["id"]
    export = {"engine": "duckdb", "node": "c", "relative_paths": False, "tables": {}}
    export |= {"variables": {}}
    with team.socket(runner) as socket:
        said = [(str(ask(socket, "a", "paths.yaml")), '"broken/file.duckdb" exists')]
        key = ask(socket, "c", "paths.yaml")["key"]
        said += [(runner.post(f"/api/results/{key}/query-profile").text, "a.csv")]
    said += [
        (runner.get("/api/flow", params={"flow": "gone.yaml"}).text, "gone.yaml"),
        (runner.post("/api/flow/states", params=in_flow, json={}).text, "broken/part.yaml: line"),
        (runner.post("/api/flow/export", params=in_flow, json=export).text, "'a.csv'"),
        (str(eventually(lambda: runner.get(f"/api/v1/runs/{id}").json()["problems"])), "exists"),
    ]
    for text, part in said:
        assert part in text
        assert root.name not in text
    editor = team.client("editor")
    assert root.name in editor.post("/api/flow/export", params=in_flow, json=export).text


def test_only_editors_see_edits_that_are_not_saved(team, monkeypatch):
    monkeypatch.setattr("prepline.server.documents.SECONDS_BEFORE_SAVING", 600)
    team.folder.write("draft.flow.yaml", "prepline: 1\n" + textwrap.dedent(FLOW))
    editor, runner, query = (
        team.client("editor"),
        team.client("runner"),
        {"flow": "draft.flow.yaml"},
    )
    edit = {"op": "set_settings", "node": "a", "settings": {"path": "salaries.csv"}}
    revision = editor.get("/api/flow", params=query).json()["revision"]
    editor.post("/api/flow/edit", params=query, json={"revision": revision, "edits": [edit]})
    with team.socket(runner) as socket:
        assert "salaries" in editor.get("/api/flow", params=query).text
        assert "salaries" not in runner.get("/api/flow", params=query).text
        assert ask(socket, "a", query["flow"])["row_count"] == 3000
        editor.post("/api/flow/save", params=query)
        assert ask(socket, "a", query["flow"])["row_count"] == 1
        (team.folder.path / query["flow"]).unlink()
        assert "cannot read the flow" in str(ask(socket, "a", query["flow"])["problems"])


def test_users_share_neither_answers_nor_tried_values(team):
    runner, editor = team.client("runner"), team.client("editor")
    with team.socket(runner) as first, team.socket(editor) as second:
        tried = ask(first, "b", variables={"floor": "2998"})
        assert (tried["row_count"], ask(second, "b")["row_count"]) == (2, 3000)
        page = f"/api/results/{tried['key']}/page"
        assert runner.post(page, json={"offset": 0, "limit": 1}).json()["rows"][0][0] == "2999"
        assert editor.post(page, json={"offset": 0, "limit": 1}).status_code == 400


@pytest.mark.parametrize("change", ["demoted", "removed", "reset", "leaves"])
def test_a_live_socket_closes_when_its_user_loses_their_standing(team, change):
    team.add(change, "editor")
    client, admin, user = team.session(change), team.client("admin"), f"/api/admin/users/{change}"
    with team.socket(client) as idle, team.socket(client) as busy:
        key = ask(busy, "b")["key"]
        {
            "demoted": lambda: admin.put(f"{user}/role", json={"role": "viewer"}),
            "removed": lambda: admin.delete(user),
            "reset": lambda: admin.post(f"{user}/reset"),
            "leaves": lambda: client.delete("/api/session"),
        }[change]().raise_for_status()
        assert client.post(f"/api/results/{key}/page", json={"offset": 2000, "limit": 1}).is_error
        with pytest.raises(ConnectionClosed):
            ask(busy, "b")
        with pytest.raises(ConnectionClosed, match="has changed"):
            idle.recv(60)


def test_an_admin_turns_downloads_off_for_everyone(team):
    admin, wanted = team.client("admin"), {"format": "csv", "all_rows": False}
    with team.socket(admin) as socket:
        download = f"/api/results/{ask(socket, 'b')['key']}/download"
        admin.patch("/api/admin/switches", json={"downloads": False})
        assert "turned downloads off" in admin.post(download, json=wanted).json()["message"]
        assert admin.get("/api/v1/runs/1/download", params={"node": "out"}).status_code == 403
        assert admin.get("/api/session").json()["downloads"] is False
        admin.patch("/api/admin/switches", json={"downloads": True})
        assert admin.post(download, json=wanted).status_code == 200


def test_python_nodes_run_only_while_an_admin_allows_them(team):
    mark = team.folder.path / "ran"
    code = f"def transform(a): open({mark.as_posix()!r}, 'w').close(); return a"
    nodes = "  a: {type: source, path: salaries.csv}\n"
    nodes += f'  p: {{type: python, inputs: [a], code: "{code}"}}'
    team.folder.write("python.flow.yaml", f"prepline: 1\nnodes:\n{nodes}\n")
    admin = team.client("admin")
    with team.socket(admin) as socket:
        assert "turned off" in str(ask(socket, "p", "python.flow.yaml")["problems"])
        assert not mark.exists()
        admin.patch("/api/admin/switches", json={"python": True})
        assert ask(socket, "p", "python.flow.yaml")["first_rows"] == [["1", "secret"]]
        assert mark.exists()
        admin.patch("/api/admin/switches", json={"python": False})
        assert "turned off" in str(ask(socket, "p", "python.flow.yaml")["problems"])


def test_two_editors_share_a_flow_without_losing_each_others_edits(team):
    team.folder.write("shared.flow.yaml", "prepline: 1\n" + textwrap.dedent(FLOW))
    one, other, query = team.client("editor"), team.client("admin"), {"flow": "shared.flow.yaml"}
    opened = one.get("/api/flow", params=query).json()["revision"]

    def label(client, node, text):
        edit = {"op": "set_settings", "node": node, "settings": {"label": text}}
        return client.post(
            "/api/flow/edit", params=query, json={"revision": opened, "edits": [edit]}
        )

    def labels(reply):
        return [card["label"] for card in reply.json()["cards"]]

    assert label(one, "a", "Mine").is_success
    assert label(other, "a", "Theirs").status_code == 409
    both = label(other, "b", "Theirs")
    assert labels(both) == ["Mine", "Theirs", None]
    now = {"revision": both.json()["revision"]}
    assert "is admin's" in one.post("/api/flow/undo", params=query, json=now).json()["message"]
    undone = other.post("/api/flow/undo", params=query, json=now)
    assert (labels(undone), undone.json()["can_undo"]) == (["Mine", None, None], False)
