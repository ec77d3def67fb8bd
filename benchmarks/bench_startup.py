"""What every command pays before it reads a row."""

from benchmarks.bench_run import compare_runs
from benchmarks.harness import Bench, Target, prepline, script


def run(bench: Bench) -> None:
    contenders = {
        "prepline --help": prepline("--help", answer=lambda shown: "Commands:" in shown),
        "python": script("pass", answer=None),
    }
    bench.compare("Start-up", contenders, Target(seconds=0.15), expect=True)
    compare_runs(bench, "csv", 0.001, Target(seconds=0.5))
