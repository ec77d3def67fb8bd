"""A flow that runs on just the rows that a trace names gives the traced row again."""

import random
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from preview.random_flows import NODES, flows

import prepline
from prepline.preview.spelling import text_rows
from prepline.preview.trace import back, forward

EXAMPLES = 25
WIRES = ("input", "left", "right")
# What a sample picks depends on how many rows there are, and on their places in the file.
MUST_HOLD = [name for name in NODES if name != "sample"] + ["join"] * 4 + ["aggregate"] * 2


def unfolded(nodes, reference, into):
    """A copy in which no node is read twice: rows kept for one reader could upset another."""
    name, dot, port = reference.partition(".")
    node = {key: value for key, value in nodes[name].items() if key != "sample"}
    for wire in set(WIRES) & set(node):
        node[wire] = unfolded(nodes, node[wire], into)
    if "inputs" in node:
        old, node["inputs"] = node["inputs"], [unfolded(nodes, n, into) for n in node["inputs"]]
        if "query" in node:
            node["query"] = node["query"].replace(f'"{old[0]}"', f'"{node["inputs"][0]}"')
    own = f"{name}_{len(into)}"
    into[own] = node
    return f"{own}{dot}{port}"


def some_rows(chance):
    """The drawn tables are often one row many times, which every trace would name."""
    keys = ["", *"01234"]
    rows = [
        f"{chance.choice(keys)},{chance.choice(keys)},{chance.randrange(10)}" for _ in range(11)
    ]
    return "\n".join(["k,g,v", "1,1,1", *rows, ""])


def check_the_way_forward(plan, step, number):
    """From some source, the rows that made a row lead to it again."""
    start = back.numbered(plan, step, [number])
    found = back.behind(plan, start)
    sources = [rows for source, rows in found.rows.items() if source.source]
    if sources and not found.hidden_by:
        reached = (forward.ahead(plan, rows).rows.get(step) for rows in sources)
        leads_to_it = (r and r.keys.united(start.keys).table.rows == r.count for r in reached)
        assert any(leads_to_it), f"{step.name}, {number}: {plan.flow.data}"


def needed_rows(previewer, flow, node, number):
    def work(plan, step):
        needed = back.rows_needed(plan, back.numbered(plan, step, [number]))
        check_the_way_forward(plan, step, number)
        return {s.node: text_rows(plan.executor.arrow(p.visible(), s)) for s, p in needed.items()}

    return previewer.examine(flow, node, work, scan="all")


def check(case, choice, seen):
    files, all_nodes, ports = case
    with tempfile.TemporaryDirectory() as name, prepline.Previewer() as previewer:
        folder = Path(name)
        for file in files:
            (folder / file).write_text(some_rows(random.Random(f"{file} {choice}")))
        for port in ports[-2:]:
            nodes = {}
            last = {"type": "formula", "input": unfolded(all_nodes, port, nodes), "columns": {}}
            node, nodes["last"] = "last", last
            flow = prepline.Flow({"prepline": 1, "nodes": nodes}, folder / "flow.yaml")
            rows = previewer.preview(flow, node, scan="all").table.to_pylist()
            if not rows:
                continue
            row = rows[choice % len(rows)]
            needed = needed_rows(previewer, flow, node, choice % len(rows) + 1)
            types = dict.fromkeys("kgv", "integer")
            few = {
                source: {"type": "enter_data", "columns": [*"kgv"], "rows": kept, "types": types}
                for source, kept in needed.items()
            }
            small = prepline.Flow({"prepline": 1, "nodes": nodes | few}, flow.path)
            again = previewer.preview(small, node, scan="all").table.to_pylist()
            # A pivot has columns only for the values that it meets.
            assert any(all(row[name] == other[name] for name in other) for other in again), port
            seen["traced"] += 1
            seen["rows"] += sum(map(len, needed.values()))
            seen["sources"] += len(needed)


def test_the_named_rows_give_the_row_again():
    seen = Counter()

    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(flows(MUST_HOLD), st.integers(0, 50))
    def run(case, choice):
        check(case, choice, seen)

    run()
    assert seen["traced"] > EXAMPLES
    assert seen["rows"] < 3 * seen["sources"], "naming every row would pass too"
