"""Each operator from Parquet to Parquet, against hand-written SQL, and at ten times the rows."""

import math
import os
from collections.abc import Mapping
from typing import TypeVar

from benchmarks.harness import Bench, Target
from benchmarks.operator_cases import CASES
from benchmarks.operator_jobs import Data, case_job

ROWS_AT_SCALE_1 = 1_500_000
MOST_ROUNDS = 3
Entry = TypeVar("Entry")


def chosen(entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """OPERATORS=pivot,window in the environment runs only the cases that begin so."""
    starts = tuple(os.environ.get("OPERATORS", "").split(","))
    return {name: entry for name, entry in entries.items() if name.startswith(starts)}


def run(bench: Bench) -> None:
    rows, rounds = ROWS_AT_SCALE_1 * bench.scale, min(bench.rounds, MOST_ROUNDS)
    n_log_n = 10 * math.log(rows) / math.log(rows / 10)
    target = Target(ratio=1.2) if bench.scale >= 1 else None  # below that, start-up outweighs it
    for name, case in chosen(CASES).items():
        tenth = case_job(bench, case, Data(bench.tpch(scale=bench.scale / 10)))
        contenders = {"prepline": tenth.through_python()}
        small = bench.compare(f"{name}, SF{bench.scale / 10:g}", contenders, rounds=rounds)
        job = case_job(bench, case, Data(bench.tpch()))
        contenders = {"prepline": job.through_python(), "by hand": job.by_hand()}
        title = f"{name}, SF{bench.scale:g}"
        large = bench.compare(title, contenders, target, rounds=rounds, warm_up=False)
        growth = large["prepline"].seconds / small["prepline"].seconds
        bench.judge(f"{name}, growth at 10 times the rows", growth, round(n_log_n, 1), "x")
