"""`python -m benchmarks [NAME...]`: runs each bench_NAME.py of this folder."""

import argparse
import os
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Bench, Failed


def main() -> int:
    files = Path(__file__).parent.glob("bench_*.py")
    names = sorted(file.stem.removeprefix("bench_") for file in files)
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(names)}")
    parser.add_argument("--scale", type=float, default=1, help="TPC-H scale factor (default 1)")
    parser.add_argument("--rounds", type=int, default=5, help="timed rounds (default 5)")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in names]:
        parser.error(f"no benchmark {unknown[0]}. Choose from: {', '.join(names)}")
    if options.rounds < 1 or options.scale <= 0:
        parser.error("--rounds and --scale must be above 0")

    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    faults = []
    for name in options.names or names:
        with tempfile.TemporaryDirectory(prefix="prepline-bench-") as folder:
            bench = Bench(Path(folder), options.scale, options.rounds)
            try:
                import_module(f"benchmarks.bench_{name}").run(bench)
            except Failed as failure:
                faults.append(f"Failed: {name}: {failure}")
            faults += [f"Missed: {what}" for what in bench.missed]
    print("", *faults or ["No wrong answer, and no target missed."], sep="\n")
    return 1 if faults else 0


sys.exit(main())
