"""First answers on ten times the data, and the memory that they take."""

from pathlib import Path

from benchmarks.bench_preview import SHAPES, first_answers
from benchmarks.harness import Bench, Target, script

IN_ONE_PROCESS = """
import sys
from pathlib import Path
sys.path.insert(0, sys.argv[1])
import prepline
from benchmarks.bench_preview import first_answers, flow_of
from benchmarks.harness import Bench
bench, scale = Bench(Path(sys.argv[2])), float(sys.argv[3])
first_answers(bench, "left joins", "parquet", scale)
with prepline.Previewer() as previewer:
    totals = previewer.preview(flow_of(bench, "reference", "parquet", scale), "totals", scan="all")
print(totals.row_count)
"""


def run(bench: Bench) -> None:
    for shape in SHAPES:
        small, large = (first_answers(bench, shape, "parquet", bench.scale * n) for n in (1, 10))
        bench.judge(f"{shape}, median on ten times the data", large / small, 1.5, "x")
    arguments = (Path(__file__).parents[1], bench.folder, str(bench.scale * 10))
    whole = script(IN_ONE_PROCESS, *arguments, answer=lambda printed: printed.split()[-1])
    bench.compare(
        "Edits, then an exact answer, on ten times the data",
        {"prepline": whole},
        Target(megabytes=2000),
        expect="5",
        rounds=1,
        warm_up=False,
    )
