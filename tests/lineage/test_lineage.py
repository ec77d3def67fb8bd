import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from preview.random_flows import COLUMNS, flows, lay_out
from support import Folder

import prepline
from prepline.preview.lineage import lineage

FILES = {
    "orders": "id,customer,qty,price,day,note\n1,7,2,1.50,2025-01-03,a b\n",
    "customers": "id,region,up\n7,North,\n",
}
SOURCES = """
nodes:
  orders: {type: source, path: orders.csv}
  customers: {type: source, path: customers.csv}
"""
FLOW = (
    SOURCES
    + """
  recent: {type: filter, input: orders, where: day > DATE '2025-01-01'}
  priced: {type: formula, input: recent, columns: {gross: qty * price, net: gross * 0.8}}
  tidy: {type: select, input: priced, drop: [gross, note], rename: {net: amount}}
  placed: {type: join, left: tidy, right: customers, keys: [{left: customer, right: id}]}
  totals:
    type: aggregate
    input: placed
    group_by: [region]
    measures: [{name: total, function: sum, column: amount}, {name: n, function: count}]
  ranked: {type: sort, input: totals, by: [{column: total}]}
  result: {type: output, input: ranked, path: out.csv}
  old: {type: output, input: recent.excluded, path: old.csv, columns: {key: id}}
"""
)


def links(found):
    return [f"{link.node}.{link.column} {link.how}" for link in found]


def uses(found):
    return [" ".join([use.node, use.role, str(use.of), *use.decides]) for use in found]


def test_a_total_comes_from_its_sources_through_every_step(folder):
    found = lineage(folder.flow(FLOW, **FILES), "totals", "total")
    assert links(found.comes_from) == [
        "orders.qty read",
        "orders.price read",
        "recent.qty kept",
        "recent.price kept",
        "priced.net computed",
        "tidy.amount renamed",
        "placed.amount kept",
        "totals.total computed",
    ]
    assert uses(found.shaped_by) == [
        "recent condition orders.day",
        "placed key customers.id",
        "placed key tidy.customer",
        "totals key placed.region",
    ]
    assert links(found.feeds) == ["ranked.total kept", "result.total kept"]
    assert uses(found.used_by) == ["ranked order totals.total"]


@pytest.mark.parametrize(
    ("column", "outputs"),
    [("note", set()), ("id", {"old"}), ("price", {"result"}), ("day", {"old", "result"})],
)
def test_only_the_outputs_that_could_change_depend_on_it(folder, column, outputs):
    assert set(lineage(folder.flow(FLOW, **FILES), "orders", column).outputs) == outputs


@pytest.mark.parametrize(
    ("settings", "column", "made_of", "decided_by"),
    [
        (
            "window, input: orders, group_by: [customer], sort: [{column: day}], "
            "measures: [{name: x, function: lag, column: qty}]",
            "x",
            ["orders.qty"],
            ["it key orders.customer x", "it order orders.day x"],
        ),
        ("unique, input: orders, columns: [day]", "id", ["orders.id"], ["it key orders.day"]),
        (
            "filter, input: orders, where: random() < qty",
            "id",
            ["orders.id"],
            ["it condition orders.qty"],
        ),
        (
            "pivot, input: orders, group_by: [day], names_from: note, values_from: qty, "
            "function: sum",
            "a b",
            ["orders.qty"],
            ["it condition orders.note a b", "it key orders.day"],
        ),
        ("unpivot, input: orders, columns: [id, qty]", "value", ["orders.id", "orders.qty"], []),
        ("combine, inputs: [orders, customers]", "id", ["customers.id", "orders.id"], []),
        (
            "join, left: orders, right: customers, how: semi, where: left.qty < right.id",
            "id",
            ["orders.id"],
            ["it condition customers.id", "it condition orders.qty"],
        ),
        (
            "hierarchy, input: customers, id: id, parent: up, "
            "measures: [{name: x, function: path, column: region}]",
            "x",
            ["customers.region"],
            ["it key customers.id", "it key customers.up"],
        ),
    ],
)
def test_each_operator_tells_values_from_conditions_keys_and_order(
    folder, settings, column, made_of, decided_by
):
    found = lineage(folder.flow(f"{SOURCES}  it: {{type: {settings}}}", **FILES), "it", column)
    assert list(map(str, found.comes_from[-1].inputs)) == made_of
    assert uses(found.shaped_by) == decided_by


def test_code_says_that_it_hides_the_way_and_a_broken_node_that_it_is_not_followed(folder):
    more = """
  query: {type: sql, inputs: [orders], query: "SELECT qty AS x FROM orders WHERE id > 0"}
  code: {type: python, inputs: [query], code: "def transform(rows): return rows"}
  result: {type: output, input: code, path: out.csv}
  broken: {type: filter, input: orders, where: nothing > 1}
"""
    flow = folder.flow(SOURCES + more, **FILES)
    found = lineage(flow, "orders", "qty")
    assert links(found.feeds) == ["query.x hidden", "code.x hidden", "result.x kept"]
    assert [notice.split(" ")[:3] for notice in found.notices] == [
        ['"query"', "(sql)", "hides"],
        ['"code"', "(python)", "hides"],
        ['"broken"', "and", "the"],
    ]
    assert lineage(flow, "orders", "price").outputs == ()


def test_a_checkpoint_of_a_large_source_does_not_end_the_way(folder):
    orders = FILES["orders"] + "1,7,2,1.50,2025-01-03,a b\n" * 50_000
    flow = folder.flow(FLOW, orders=orders, customers=FILES["customers"])
    with prepline.Previewer() as previewer:
        previewer.preview(flow, "totals", scan="all")
        found = lineage(flow, "result", "total", previewer=previewer)
    assert links(found.comes_from)[:2] == ["orders.qty read", "orders.price read"]


def test_the_command(folder):
    folder.flow(FLOW, **FILES)
    done = folder.command("lineage", "flow.yaml", "priced", "net")
    assert "  priced  net    = gross * 0.8\n" in done.stdout
    assert done.stdout.endswith("Outputs that depend on it: result.\n")
    done = folder.command("lineage", "flow.yaml", "recent.excluded", "id", "--format", "json")
    assert [link["column"] for link in json.loads(done.stdout)["feeds"]] == ["key"]
    done = folder.command("lineage", "flow.yaml", "priced", "nett")
    assert (done.returncode, 'Did you mean "net"?' in done.stderr) == (1, True)


@settings(max_examples=25, phases=[Phase.generate])
@given(flows(), st.sampled_from(COLUMNS))
def test_a_change_to_a_source_column_reaches_nothing_that_lineage_leaves_out(case, column):
    files, nodes, ports = case
    with tempfile.TemporaryDirectory() as name, prepline.Previewer() as previewer:
        folder = Folder(Path(name))
        outputs = lay_out(folder, files, ports)

        def with_value(expression):
            altered = {"type": "formula", "input": "raw", "columns": {column: expression}}
            data = nodes | outputs | {"raw": nodes["c"], "c": altered}
            return prepline.Flow({"prepline": 1, "nodes": data}, folder.path / "flow.yaml")

        flow, other = with_value(column), with_value(f"({column} * 3 + 1) % 5")
        found = lineage(flow, "c", column, previewer=previewer)
        listed = {(link.node, link.column) for link in found.feeds}
        rows_decided = flow.graph.below(*(use.node for use in found.used_by))
        for output in outputs.keys() - rows_decided:
            old, new = (previewer.preview(f, output, scan="all").table for f in (flow, other))
            changed = {(output, name) for name in old.column_names if old[name] != new[name]}
            assert changed <= listed
