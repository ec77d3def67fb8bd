"""A count that the history calls exact is the node's real count."""

import tempfile
from collections import Counter
from pathlib import Path

import duckdb
from hypothesis import Phase, given, settings
from preview.random_flows import flows
from support import Folder

import prepline
from prepline.engines.jobs import Job
from prepline.runs.production.figures import Figures


def figures_of(flow, **options):
    figures = Figures()
    with Job(observer=figures).active():
        figures.know(prepline.run(flow, **options).row_counts)
    return {one.node: one for one in figures.of_nodes()}


def test_each_node_has_rows_and_time_or_says_where_they_went(folder):
    rows = "SELECT range AS id, range % 7 AS k FROM range(1000)"
    duckdb.sql(rows).to_parquet(str(folder.path / "orders.parquet"))
    folder.write("kinds/1.csv", "k,kind\n1,a\n2,b\n")
    folder.write("kinds/2.csv", "k,kind\n3,a\n")
    flow = folder.flow("""
    nodes:
      orders: {type: source, path: orders.parquet}
      kinds: {type: source, path: kinds/*.csv}
      late: {type: filter, input: orders, where: id >= 300}
      joined: {type: join, left: late, right: kinds, keys: [{left: k, right: k}]}
      double: {type: formula, input: joined, columns: {n: id * length(kind)}}
      totals:
        {type: aggregate, input: double, group_by: [kind],
         measures: [{name: s, function: sum, column: n}]}
      result: {type: output, input: totals, path: out.csv}
    """)
    for write in (True, False):
        found = figures_of(flow, write=write)
        exact = {name: one.rows for name, one in found.items() if one.is_exact}
        assert exact == {"orders": 1000, "kinds": 3, "joined": 300, "double": 300} | dict.fromkeys(
            ["totals", "result"], 2
        )
        assert 300 <= found["late"].rows <= 700  # the join's keys reach into the scan
        assert {name: one.timed_with for name, one in found.items() if not one.seconds} == {
            "late": "orders",
            "double": "joined",
        }
    # Here the engine may total before it joins. Then the joined rows never exist.
    flow.data["nodes"]["totals"]["measures"][0]["column"] = "id"
    assert figures_of(flow.changed(flow.data))["joined"].rows in (None, 300)


def test_exact_counts_are_true_in_random_flows():
    seen = Counter()

    @settings(max_examples=15, phases=[Phase.generate])
    @given(flows())
    def check(case):
        files, nodes, ports = case
        with tempfile.TemporaryDirectory() as name, prepline.Previewer() as previewer:
            folder = Folder(Path(name))
            for file, text in files.items():
                folder.write(file, text)
            output = {"type": "output", "input": ports[-1], "path": "out.csv"}
            flow = prepline.Flow(
                {"prepline": 1, "nodes": nodes | {"out": output}}, f"{name}/f.yaml"
            )
            for node, one in figures_of(flow).items():
                seen["exact" if one.is_exact else "none" if one.rows is None else "short"] += 1
                if one.is_exact:
                    real = previewer.preview(flow, node, scan="all").row_count
                    assert one.rows == real, (node, nodes)

    check()
    assert seen["exact"] > seen.total() / 2, seen
