"""Traces through the reference flow, with no checkpoint and no run before them."""

from functools import partial

import duckdb

import prepline
from benchmarks.harness import Bench, Target, call
from prepline.preview.trace import trace


def run(bench: Bench) -> None:
    flow = prepline.load(bench.reference_flow("parquet"))
    lineitem, orders = (
        duckdb.read_parquet(str(bench.tpch() / f"{name}.parquet"))
        for name in ("lineitem", "orders")
    )
    urgent = orders.filter("o_orderpriority = '1-URGENT'")
    joined = lineitem.filter("l_quantity > 24").join(urgent, "l_orderkey = o_orderkey")
    ((lines, keys),) = joined.aggregate("count(*), count(DISTINCT o_orderkey)").fetchall()
    late = lineitem.filter("l_linenumber = 1")

    def last_line(test: str) -> str:
        ((key,),) = late.filter(f"l_quantity {test} 24").aggregate("max(l_orderkey)").fetchall()
        return f"l_orderkey = {key} AND l_linenumber = 1"

    kept, dropped = last_line(">"), last_line("<=")
    cases = {
        "back from a total": ("result", {"row": 1}, ({"lineitem": lines, "orders": keys}, [])),
        "back from a joined row": ("priced", {"row": 500}, ({"lineitem": 1, "orders": 1}, [])),
        "forward to the output": (
            "lineitem",
            {"where": kept, "direction": "forward"},
            ({"result": 1}, []),
        ),
        "forward to a filter": (
            "lineitem",
            {"where": dropped, "direction": "forward"},
            ({}, ["large"]),
        ),
    }
    with prepline.Previewer() as previewer:
        for title, (node, options, expected) in cases.items():
            contender = call(
                partial(trace, flow, node, previewer=previewer, **options),
                answer=lambda found: (
                    {end.node: end.count for end in found.ends},
                    [stop.node for stop in found.stops],
                ),
                before=previewer.clear,
            )
            bench.compare(
                f"Trace {title}", {"trace": contender}, Target(seconds=1), expect=expected
            )
