"""A whole `prepline run` of the reference flow, against a hand-written DuckDB script."""

from benchmarks.harness import Bench, Target, prepline, script, taken_rows

BY_HAND = """
import sys, duckdb
duckdb.execute('''
    COPY (
        SELECT o_orderpriority, sum(l_extendedprice * (1 - l_discount)) AS revenue,
            count(*) AS lines
        FROM {lineitem} JOIN {orders} ON l_orderkey = o_orderkey
        WHERE l_quantity > 24
        GROUP BY o_orderpriority
    ) TO 'totals.csv'
''', sys.argv[1:])
"""
# Left to itself, DuckDB reads money in CSV as floats, and its totals are not exact.
MONEY = "{'l_extendedprice': 'DECIMAL(15,2)', 'l_discount': 'DECIMAL(15,2)'}"
READERS = {
    "parquet": {"lineitem": "read_parquet($1)", "orders": "read_parquet($2)"},
    "csv": {"lineitem": f"read_csv($1, types = {MONEY})", "orders": "read_csv($2)"},
}


def compare_runs(bench: Bench, format: str, scale: float, target: Target | None = None) -> None:
    data = bench.tpch(format, scale)
    files = [data / f"{table}.{format}" for table in ("lineitem", "orders")]
    options = {"cwd": bench.folder, "answer": lambda _: taken_rows(bench.folder / "totals.csv")}
    contenders = {
        "prepline run": prepline("run", bench.reference_flow(format, scale), **options),
        "DuckDB script": script(BY_HAND.format(**READERS[format]), *files, **options),
    }
    bench.compare(f"Reference flow, SF{scale:g} {format}", contenders, target)


def run(bench: Bench) -> None:
    # Below scale 1, start-up outweighs the work.
    target = Target(ratio=1.8, memory_ratio=1.3) if bench.scale >= 1 else None
    compare_runs(bench, "parquet", bench.scale, target)
    compare_runs(bench, "csv", bench.scale)
