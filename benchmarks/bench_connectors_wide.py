"""Each connector's fixed costs: a small table, and one of 1,000 columns."""

from benchmarks.connector_formats import FORMATS, PARQUET, VALUES, WORKBOOK, compare
from benchmarks.harness import Bench

ROWS = 100


def run(bench: Bench) -> None:
    for width in (len(VALUES), 1000):
        compare(bench, PARQUET, PARQUET, ROWS, width)
        for format in (*FORMATS, WORKBOOK):
            compare(bench, format, PARQUET, ROWS, width)
            compare(bench, PARQUET, format, ROWS, width)
