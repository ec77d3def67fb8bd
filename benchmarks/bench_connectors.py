"""Each connector on a large table, reading and writing, against its library alone.

Workbooks are read in bench_reading, and PostgreSQL has bench_postgres.
"""

from benchmarks.connector_formats import FORMATS, ONLY_READ, PARQUET, WORKBOOK, compare
from benchmarks.harness import Bench

ROWS = 500_000


def run(bench: Bench) -> None:
    for format in (PARQUET, *FORMATS, *ONLY_READ):
        compare(bench, format, PARQUET, round(ROWS * bench.scale * format.share))
    for format in (*FORMATS, WORKBOOK):
        compare(bench, PARQUET, format, round(ROWS * bench.scale * format.share))
