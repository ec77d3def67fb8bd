"""A whole `prepline run --engine spark` of the reference flow, against hand-written Spark SQL."""

import json

from benchmarks.harness import Bench, Target, prepline, script, taken_rows
from prepline.engines.spark.cluster import Cluster
from prepline.engines.spark.session import launch_settings

BY_HAND = """
import json, pathlib, sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.config(map=json.loads(sys.argv[1])).getOrCreate()
for name, path in zip(("lineitem", "orders"), sys.argv[2:]):
    {read}.createTempView(name)
spark.sql('''
    SELECT o_orderpriority, sum(l_extendedprice * (1 - l_discount)) AS revenue, count(*) AS lines
    FROM lineitem JOIN orders ON l_orderkey = o_orderkey
    WHERE l_quantity > 24
    GROUP BY o_orderpriority
''').repartition(1).write.csv("totals", header=True, mode="overwrite")
next(pathlib.Path("totals").glob("part-*")).replace("totals.csv")
spark.stop()
"""
# By hand, the types of a CSV file are given and nothing is checked.
SCHEMAS = {
    "lineitem": "l_orderkey BIGINT, l_partkey BIGINT, l_suppkey BIGINT, l_linenumber INT, "
    "l_quantity DECIMAL(15,2), l_extendedprice DECIMAL(15,2), l_discount DECIMAL(15,2)",
    "orders": "o_orderkey BIGINT, o_custkey BIGINT, o_orderstatus STRING, "
    "o_totalprice DECIMAL(15,2), o_orderdate DATE, o_orderpriority STRING",
}
READERS = {
    "parquet": "spark.read.parquet(path)",
    "csv": f"spark.read.csv(path, {SCHEMAS}[name], header=True)",
}


def compare_runs(bench: Bench, format: str, target: Target | None = None) -> None:
    files = [bench.tpch(format) / f"{table}.{format}" for table in ("lineitem", "orders")]
    # Both get the same JVM and number of partitions, so that only the queries differ.
    settings = launch_settings(Cluster(), bench.folder, sum(f.stat().st_size for f in files))
    options = {"cwd": bench.folder, "answer": lambda _: taken_rows(bench.folder / "totals.csv")}
    by_hand = BY_HAND.format(read=READERS[format])
    contenders = {
        "prepline run": prepline(
            "run", bench.reference_flow(format), "--engine", "spark", **options
        ),
        "Spark SQL script": script(by_hand, json.dumps(settings), *files, **options),
    }
    bench.compare(f"Reference flow on Spark, SF{bench.scale:g} {format}", contenders, target)


def run(bench: Bench) -> None:
    compare_runs(bench, "parquet", Target(ratio=1.2))
    compare_runs(bench, "csv")
