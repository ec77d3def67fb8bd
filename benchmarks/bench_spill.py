"""Inputs several times larger than the memory limit: they must spill to disk, and finish."""

from benchmarks.harness import Bench, Target, prepline, script
from benchmarks.operator_cases import LINES, ORDERS, Case
from benchmarks.operator_jobs import Data, case_job, quoted

MEGABYTES = 200  # at scale 1, the order lines alone take 360 MB in memory
BESIDE_THE_ENGINE = 250  # megabytes for Python, its libraries, and what the engine does not count
BY_HAND = f"""
import sys, duckdb
duckdb.connect(config={{"memory_limit": "{MEGABYTES}MB"}}).execute(sys.argv[1])
"""
BY_ORDER = "PARTITION BY l_orderkey ORDER BY n"
CASES = {
    "sort": Case(
        "type: sort, input: lines, by: [{column: l_extendedprice}]",
        f"SELECT {LINES} FROM lines ORDER BY l_extendedprice, n",
        ("lines",),
    ),
    "unique": Case(
        "type: unique, input: lines, columns: [l_orderkey, l_shipdate]",
        f"SELECT {LINES} FROM lines QUALIFY row_number() OVER "
        "(PARTITION BY l_orderkey, l_shipdate ORDER BY n) = 1 ORDER BY n",
        ("lines",),
    ),
    "window": Case(
        "type: window, input: lines, group_by: [l_orderkey], "
        "measures: [{name: before, function: lag, column: l_shipdate}]",
        f"SELECT {LINES}, lag(l_shipdate) OVER ({BY_ORDER}) AS before FROM lines ORDER BY n",
        ("lines",),
    ),
    "aggregate": Case(
        "type: aggregate, input: lines, group_by: [l_orderkey, l_shipdate], "
        "measures: [{name: total, function: sum, column: l_extendedprice}]",
        "SELECT l_orderkey, l_shipdate, sum(l_extendedprice) AS total FROM lines GROUP BY ALL",
        ("lines",),
        has_order=False,
    ),
    "join": Case(
        "type: join, left: lines, right: orders, keys: [{left: l_orderkey, right: o_orderkey}]",
        f"SELECT {LINES}, {ORDERS} FROM lines JOIN orders ON l_orderkey = o_orderkey",
        ("lines", "orders"),
        has_order=False,
    ),
}


def run(bench: Bench) -> None:
    for name, case in CASES.items():
        job = case_job(bench, case, Data(bench.tpch()))
        with (bench.folder / "prepline.toml").open("a", encoding="utf-8") as settings:
            settings.write(f'[engine]\nmemory_limit = "{MEGABYTES}MB"\n')
        options = job.checked | {"cwd": bench.folder}
        contenders = {
            "prepline run": prepline("run", job.flow, **options),
            "DuckDB script": script(
                BY_HAND, f"COPY ({job.sql}) TO {quoted(job.target)}", **options
            ),
        }
        title = f"{name} within {MEGABYTES} MB, SF{bench.scale:g}"
        ratio = 2 if bench.scale >= 1 else None  # below that, start-up outweighs the work
        target = Target(ratio=ratio, megabytes=MEGABYTES + BESIDE_THE_ENGINE)
        bench.compare(title, contenders, target, rounds=1, warm_up=False)
