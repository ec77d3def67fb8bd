"""From an edit to a preview's first answer, and to its exact one."""

import itertools
import json
import statistics
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

import duckdb

import prepline
from benchmarks.harness import Bench, Failed, Target, call
from prepline.engines.jobs import Job
from prepline.errors import Cancelled

EDITS = 25
PAGE = 1000
SECONDS_BETWEEN_EDITS = 0.05


@dataclass(frozen=True)
class Shape:
    """Each has a filter named `first` on `$quantity`. `full` are the nodes that fill a page."""

    tables: tuple[str, ...]
    nodes: str
    full: tuple[str, ...]


SHAPES = {
    "reference": Shape(
        ("lineitem", "orders"),
        """
  first: {type: filter, input: lineitem, where: l_quantity > $quantity}
  joined: {type: join, left: first, right: orders, keys: [{left: l_orderkey, right: o_orderkey}]}
  priced: {type: formula, input: joined, columns: {revenue: l_extendedprice * (1 - l_discount)}}
  totals:
    type: aggregate
    input: priced
    group_by: [o_orderpriority]
    measures: [{name: revenue, function: sum, column: revenue}, {name: lines, function: count}]
  result: {type: output, input: totals, path: totals.csv}
""",
        ("first", "joined", "priced"),
    ),
    "left joins": Shape(
        ("lineitem", "orders", "customer", "nation", "part"),
        """
  first: {type: filter, input: lineitem, where: l_quantity > $quantity}
  a: {type: join, how: left, left: first, right: orders,
      keys: [{left: l_orderkey, right: o_orderkey}]}
  b: {type: join, how: left, left: a, right: customer, keys: [{left: o_custkey, right: c_custkey}]}
  c: {type: join, how: left, left: b, right: nation,
      keys: [{left: c_nationkey, right: n_nationkey}]}
  d: {type: join, how: left, left: c, right: part, keys: [{left: l_partkey, right: p_partkey}]}
""",
        ("first", "a"),
    ),
    "small groups": Shape(
        ("lineitem",),
        """
  first: {type: filter, input: lineitem, where: l_quantity > $quantity}
  orders:
    type: aggregate
    input: first
    group_by: [l_orderkey]
    measures: [{name: total, function: sum, column: l_extendedprice}]
  large: {type: filter, input: orders, where: total > 1000}
""",
        ("first",),
    ),
    "selective filter": Shape(
        ("lineitem", "orders"),
        """
  first:
    type: filter
    input: lineitem
    where: l_quantity > $quantity AND l_shipmode = 'AIR' AND year(l_shipdate) = 1995
  joined: {type: join, left: first, right: orders, keys: [{left: l_orderkey, right: o_orderkey}]}
""",
        (),
    ),
}
TOTALS = """
SELECT o_orderpriority, sum(l_extendedprice * (1 - l_discount)), count(*)
FROM '{data}/lineitem.{format}' JOIN '{data}/orders.{format}' ON l_orderkey = o_orderkey
WHERE l_quantity > {quantity} GROUP BY 1 ORDER BY 1
"""
_numbers = itertools.count(1)


def unused_quantity() -> Decimal:
    """Never the same twice, so that no cache can hold the answer, yet always the same rows."""
    return 24 + Decimal(next(_numbers)) / 100_000


def flow_of(bench: Bench, shape: str, format: str, scale: float) -> prepline.Flow:
    data = bench.tpch(format, scale)
    sources = "".join(
        f"  {table}: {{type: source, path: {json.dumps(f'{data.as_posix()}/{table}.{format}')}}}\n"
        for table in SHAPES[shape].tables
    )
    head = "prepline: 1\nvariables: {quantity: {type: number, default: 24}}\nnodes:\n"
    return prepline.load(bench.flow(head + sources + SHAPES[shape].nodes))


class Viewer:
    """Asks as the designer does: the exact answer goes on behind the first, until the next edit."""

    def __init__(self, previewer: prepline.Previewer) -> None:
        self._previewer = previewer
        self._job = Job()
        self._threads: list[threading.Thread] = []

    def first_answer(
        self, flow: prepline.Flow, node: str, variables: dict[str, object] | None = None
    ) -> tuple[prepline.Preview, float]:
        variables = variables or {"quantity": unused_quantity()}
        start = time.perf_counter()
        self._job.cancel()
        job = self._job = Job()
        answers = self._previewer.answers(flow, node, variables=variables)
        with job.active():
            first = next(answers)
        seconds = time.perf_counter() - start

        def go_on() -> None:
            with job.active(), suppress(Cancelled):
                list(answers)

        self._threads.append(threading.Thread(target=go_on))
        self._threads[-1].start()
        return first, seconds

    def stop(self) -> None:
        self._job.cancel()
        for thread in self._threads:
            thread.join()


def first_answers(bench: Bench, shape: str, format: str, scale: float) -> float:
    flow, title = flow_of(bench, shape, format, scale), f"{shape}, {format}, SF{scale:g}"
    nodes = flow.graph.below("first")
    print(f"\nFirst answers: {title}")
    with prepline.Previewer() as previewer:
        viewer = Viewer(previewer)
        bench.judge(f"{title}, first look", viewer.first_answer(flow, "first")[1] * 1e3, 300, " ms")
        times, fidelities = [], []
        for _ in range(EDITS):
            for node in nodes:
                time.sleep(SECONDS_BETWEEN_EDITS)
                preview, seconds = viewer.first_answer(flow, node)
                _check(shape, node, preview)
                times.append(seconds * 1e3)
                fidelities.append(preview.fidelity)
        viewer.stop()
    print("  " + ", ".join(f"{fidelities.count(f)} {f}" for f in ("exact", "subset", "partial")))
    bench.judge(f"{title}, median", statistics.median(times), 25, " ms")
    bench.judge(f"{title}, 95th percentile", statistics.quantiles(times, n=20)[-1], 100, " ms")
    return statistics.median(times)


def _check(shape: str, node: str, preview: prepline.Preview) -> None:
    table = preview.table
    if node in SHAPES[shape].full and (preview.fidelity == "partial" or table.num_rows < PAGE):
        raise Failed(f"{node} gave {table.num_rows} {preview.fidelity} rows, not a real page")
    if "l_quantity" in table.column_names and min(table["l_quantity"].to_pylist(), default=99) < 25:
        raise Failed(f"{node} shows rows that the filter removes")
    if "o_orderkey" in table.column_names and table["o_orderkey"] != table["l_orderkey"]:
        raise Failed(f"{node} shows rows whose keys do not match")


def exact_answers(bench: Bench, format: str) -> float:
    flow, data = flow_of(bench, "reference", format, bench.scale), bench.tpch(format).as_posix()

    def rounded(rows: list) -> list:  # DuckDB reads the CSV's money as floats
        return [(name, round(float(total), -1), count) for name, total, count in rows]

    def ours(previewer: prepline.Previewer) -> list:
        answers = previewer.answers(
            flow, "totals", variables={"quantity": unused_quantity()}, exact=True
        )
        return [tuple(row.values()) for row in next(answers).table.to_pylist()]

    def cold() -> list:
        with prepline.Previewer() as previewer:
            return ours(previewer)

    with duckdb.connect() as database, prepline.Previewer() as warm:
        query = TOTALS.format(data=data, format=format, quantity=24)
        by_hand = call(lambda: database.execute(query).fetchall(), answer=rounded)
        if format == "csv":
            contenders = {"prepline": call(cold, answer=rounded), "DuckDB": by_hand}
            bench.compare("Edit to exact answer, csv, before its columnar copy", contenders)
        warm.preview(flow, "totals")
        warm.wait_until_idle()
        contenders = {"prepline": call(lambda: ours(warm), answer=rounded), "DuckDB": by_hand}
        target = Target(ratio=0.25 if format == "csv" else 1.15)
        return bench.compare(f"Edit to exact answer, {format}", contenders, target)[
            "DuckDB"
        ].seconds


def run(bench: Bench) -> None:
    for format in ("parquet", "csv"):
        exact_seconds = exact_answers(bench, format)
        for shape in SHAPES:
            median = first_answers(bench, shape, format, bench.scale)
            if shape == "reference":
                bench.judge(
                    "median over DuckDB's exact query", median / 1e3 / exact_seconds, 0.1, "x"
                )
