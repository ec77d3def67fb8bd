import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

import prepline
from prepline.columns import Column
from prepline.flow import layout
from prepline.flow.edits import Edit, edited
from prepline.flow.edits.clipboard import copied
from prepline.flow.edits.history import History
from prepline.flow.edits.spelling import with_columns_renamed, with_variable_renamed
from prepline.flow.edits.starters import likely_key

EDITS = TypeAdapter(list[Edit])
FILES = {"orders": "Id,AccountId,amount\n1,a,5\n2,b,20\n", "accounts": "Id,name\na,Acme\nb,Bolt\n"}
FLOW = """
variables:
  least: {type: number, default: 10}
  rule: {type: expression, default: $least > 0}
nodes:
  orders: {type: source, path: orders.csv}
  # With tax.
  priced: {type: formula, input: orders, columns: {tax: amount * 2, total: amount + tax}}
  big: {type: filter, input: priced, where: "total > $least and 'total $least' <> ''"}
  query: {type: sql, inputs: [big], query: "select big.total, tax from big"}
  rest: {type: sort, input: big.excluded, by: [{column: total}]}
  out: {type: output, input: rest, path: "${least}.csv"}
scenarios: {high: {least: "99"}}
groups: {group: {nodes: [big, rest]}}
"""


@pytest.fixture(scope="module")
def previewer():
    with prepline.Previewer() as previewer:
        yield previewer


@pytest.fixture
def flow(folder):
    return folder.flow(FLOW, **FILES)


@pytest.fixture
def change(previewer):
    def change(flow, op, **fields):
        return edited(flow, EDITS.validate_python([{"op": op, **fields}]), previewer.columns).flow

    return change


def overlaps(places):
    return [
        (a, b)
        for a, b in itertools.combinations(places.values(), 2)
        if abs(a[0] - b[0]) < layout.CARD_WIDTH and abs(a[1] - b[1]) < layout.CARD_HEIGHT
    ]


@pytest.mark.parametrize(
    "type",
    [
        *("filter", "formula", "select", "sort", "limit", "unique", "aggregate", "join"),
        *("combine", "sql", "python", "generate", "output", "window", "sample", "chart", "clean"),
    ],
)
def test_a_new_node_shows_rows_at_once(folder, change, previewer, type):
    flow = folder.flow("nodes: {}", **FILES)
    for name in FILES:
        flow = change(flow, "add_node", type="source", settings={"path": f"{name}.csv"})
    after = ["orders", "orders"] if type == "combine" else ["orders"]
    flow = change(flow, "add_node", type=type, after=after)
    assert previewer.preview(flow, type).row_count > 0
    assert not overlaps(layout.positions(flow))


def test_a_wire_into_a_subflow_replaces_a_source_of_the_other_flow(folder, change, previewer):
    inner = "{raw: {type: source, path: gone.csv}, one: {type: limit, input: raw, rows: 1}}"
    folder.write("first.flow.yaml", f"prepline: 1\nnodes: {inner}")
    flow = folder.flow("nodes: {orders: {type: source, path: orders.csv}}", **FILES)
    flow = change(flow, "add_node", type="subflow", after=["orders"])
    flow = change(flow, "set_settings", node="subflow", settings={"path": "first.flow.yaml"})
    assert previewer.preview(flow, "subflow").text_rows() == [["1", "a", "5"]]

    wire = {"source": "orders", "node": "subflow", "slot": "inputs"}
    assert change(change(flow, "disconnect", **wire), "connect", **wire).data == flow.data
    assert "inputs" not in change(flow, "delete_nodes", nodes=["orders"]).data["nodes"]["subflow"]


def test_a_new_output_never_names_a_file_that_exists(folder, flow, change):
    folder.write("out/flow.csv", "precious")
    added = change(flow, "add_node", type="output", after=["big"])
    assert added.data["nodes"]["output"]["path"] == "out/flow_2.csv"


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("Id AccountId", "Id Name", ("AccountId", "Id")),
        ("name customer_id", "name CustomerID", ("customer_id", "CustomerID")),
        ("l_comment l_orderkey", "o_comment o_orderkey", ("l_orderkey", "o_orderkey")),
        ("region sales", "region boss", ("region", "region")),
        ("a", "b", None),
    ],
)
def test_likely_keys(left, right, expected):
    sides = ([Column(name, "VARCHAR") for name in side.split()] for side in (left, right))
    assert likely_key(*sides, ["contacts"], ["accounts"]) == expected


def test_a_node_goes_into_a_wire_and_deleting_it_mends_the_wire(flow, change):
    wire = {"source": "big", "node": "query", "slot": "inputs"}
    added = change(flow, "add_node", type="limit", onto=wire)
    assert added.data["nodes"]["query"]["query"] == 'select "limit".total, tax from "limit"'
    assert added.data["nodes"]["rest"]["input"] == "big.excluded"
    assert not prepline.check(added)
    assert not overlaps(layout.positions(added))
    assert change(added, "delete_nodes", nodes=["limit"]).data["nodes"] == flow.data["nodes"]


def test_deleting_a_node_unplugs_its_other_ports_and_leaves_its_group(flow, change):
    data = change(flow, "delete_nodes", nodes=["big"]).data
    assert "input" not in data["nodes"]["rest"]
    assert data["groups"]["group"]["nodes"] == ["rest"]


@pytest.mark.parametrize(
    ("op", "fields", "expected"),
    [
        ("rename_node", {"node": "big", "name": "very big"}, 'select "very big".total, tax from'),
        ("rename_node", {"node": "priced", "name": "taxed"}, "# With tax.\n  taxed:"),
        ("rename_variable", {"variable": "least", "name": "floor"}, "$floor and 'total $least'"),
        ("rename_variable", {"variable": "least", "name": "floor"}, "high: {floor:"),
        ("rename_column", {"node": "priced", "column": "tax", "name": "VAT"}, "amount + VAT"),
        (
            "rename_column",
            {"node": "priced", "column": "total", "name": "All in"},
            "column: All in",
        ),
        (
            "set_settings",
            {"node": "priced", "settings": {"columns": {"tax": "amount * 2", "t": "amount + tax"}}},
            "select big.t, tax",
        ),
        (
            "insert_nodes",
            {"after": "orders", "nodes": [{"type": "select", "rename": {"amount": "net"}}]},
            "net * 2",
        ),
    ],
)
def test_a_rename_updates_its_uses_and_changes_no_rows(
    flow, change, previewer, op, fields, expected
):
    renamed = change(flow, op, **fields)
    assert expected in renamed.to_text()
    assert not prepline.check(renamed)
    for node in ("query", "out"):
        rows = [previewer.preview(one, node).text_rows() for one in (flow, renamed)]
        assert rows[0] == rows[1]


@pytest.mark.parametrize(
    ("variable", "use"),
    [
        ("{type: expression, default: tax > 20}", "where: $rule"),
        ("{type: filter, default: CRITERIA}", "variable: rule"),
        ("{type: filter, default: 'CRITERIA'}", "variable: rule"),
    ],
)
def test_a_variable_follows_the_renamed_column_that_it_tests(
    folder, change, previewer, variable, use
):
    criteria = '{"criteria": [{"sourceFieldName": "Tax", "operator": "Equals", "value": 40}]}'
    flow = folder.flow(
        f"""
        variables: {{rule: {variable.replace("CRITERIA", criteria)}}}
        nodes:
          orders: {{type: source, path: orders.csv}}
          priced: {{type: formula, input: orders, columns: {{tax: amount * 2}}}}
          big: {{type: filter, input: priced, {use}}}
        """,
        **FILES,
    )
    renamed = change(flow, "rename_column", node="priced", column="tax", name="Sales tax")
    assert previewer.preview(renamed, "big").text_rows() == [["2", "b", "20", "40"]]


def test_a_rename_on_one_side_of_a_join_leaves_the_other_sides_column(folder, change):
    flow = folder.flow(
        """
        nodes:
          orders: {type: source, path: orders.csv}
          accounts: {type: source, path: accounts.csv}
          named: {type: select, input: accounts}
          both: {type: join, left: orders, right: named, keys: [{left: AccountId, right: Id}]}
          last: {type: select, input: both, columns: [Id, Id_right]}
        """,
        **FILES,
    )
    nodes = change(flow, "set_settings", node="named", settings={"rename": {"Id": "Key"}}).nodes
    assert nodes["both"].settings["keys"] == [{"left": "AccountId", "right": "Key"}]
    assert nodes["last"].settings["columns"] == ["Id", "Key"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a+A -- a", '"order"+"order" -- a'),
        ("'é😀' || \"a\" || aa || a(1)", "'é😀' || \"order\" || aa || a(1)"),
        ("list_transform(b, a -> a + 1)", "list_transform(b, a -> a + 1)"),
        ("a +", "a +"),
    ],
)
def test_a_column_is_renamed_only_where_it_is_one(text, expected):
    assert with_columns_renamed(text, {"a": "order"}) == expected


def test_a_variable_is_renamed_only_where_it_is_one():
    assert with_variable_renamed("$a+$ab+a+'$a'+$a", "a", "z") == "$z+$ab+a+'$a'+$z"


@pytest.mark.parametrize(
    ("op", "fields", "message"),
    [
        ("connect", {"source": "rest", "node": "priced", "slot": "input"}, "would make a loop"),
        ("connect", {"source": "big.nope", "node": "out", "slot": "input"}, 'no port "nope"'),
        ("connect", {"source": "big", "node": "out", "slot": "path"}, 'no input "path"'),
        ("add_node", {"type": "fliter"}, 'Did you mean "filter"'),
        ("set_settings", {"node": "gone", "settings": {}}, 'no node "gone"'),
        ("rename_node", {"node": "big", "name": "REST"}, "already"),
        ("rename_node", {"node": "big", "name": "a.b"}, "cannot name a node"),
        ("rename_variable", {"variable": "least", "name": "rule"}, "already in use"),
        ("rename_column", {"node": "priced", "column": "tax", "name": "total"}, "already in use"),
        ("set_variable", {"name": "x", "settings": {"type": "txt"}}, 'Did you mean "text"'),
        ("set_scenario", {"name": "x", "values": {"lest": "1"}}, 'Did you mean "least"'),
        ("set_flow", {"settings": {"time_zone": "Mars"}}, "no time zone"),
        ("paste", {"text": "just words"}, "holds no nodes"),
    ],
)
def test_refusals(flow, change, op, fields, message):
    with pytest.raises(prepline.PreplineError, match=message):
        change(flow, op, **fields)


def test_pasted_nodes_are_wired_to_each_other_and_bring_their_variables(folder, flow, change):
    text = copied(flow, ["big", "rest"])
    twice = change(flow, "paste", text=text)
    assert [twice.data["nodes"][n]["input"] for n in ("big_2", "rest_2")] == [
        "priced",
        "big_2.excluded",
    ]
    assert not overlaps(layout.positions(twice))
    elsewhere = change(folder.flow("nodes: {}"), "paste", text=text)
    assert "input" not in elsewhere.data["nodes"]["big"]
    assert list(elsewhere.variables) == ["least"]


def test_typing_in_one_setting_is_one_undo_step():
    history = History("start")
    for state, merge in [("a", "x"), ("ab", "x"), ("other", None)]:
        history.record(state, merge)
    history.undo()
    history.undo()
    assert history.flow == "start"
    history.redo()
    assert history.flow == "ab"
    history.record("new", "x")
    assert (list(history.past), history.future) == (["start", "ab"], [])


@given(st.lists(st.lists(st.integers(0, 11), max_size=3), max_size=12), st.booleans())
def test_any_graph_is_arranged_left_to_right_without_overlap(wiring, has_loops):
    nodes = {
        f"n{n}": {"type": "combine", "inputs": [f"n{i}" for i in inputs if has_loops or i < n]}
        for n, inputs in enumerate(wiring)
    }
    flow = prepline.Flow({"prepline": 1, "nodes": nodes}, "flow.yaml")
    places = layout.arrange(flow)
    assert list(places) == list(nodes)
    assert not overlaps(places)
    for name, parents in () if has_loops else flow.graph.parents.items():
        assert all(places[parent][0] < places[name][0] for parent in parents)
