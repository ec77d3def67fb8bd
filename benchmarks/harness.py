"""Times contenders in turn, checks their answers, and prints each figure beside its target."""

import csv
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

CACHE = Path.home() / ".cache" / "prepline-benchmarks"
FLOWS = Path(__file__).parent / "flows"
TABLES = ("customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier")


class Failed(Exception):
    """A contender failed or gave a wrong answer, so its figures mean nothing."""


@dataclass(frozen=True)
class Sample:
    result: Any
    seconds: float
    peak_bytes: int | None = None


@dataclass(frozen=True)
class Contender:
    """Made by `call` or `command`."""

    take_sample: Callable[[], Sample]
    answer: Callable[[Any], Any] | None  # from the result to what is compared; not timed
    before: Callable[[], object] | None  # runs before each sample; not timed


@dataclass(frozen=True)
class Target:
    """Upper limits for the first contender. Ratios are to the last one."""

    ratio: float | None = None
    memory_ratio: float | None = None
    seconds: float | None = None
    megabytes: float | None = None


@dataclass
class Result:
    samples: list[Sample] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return median(sample.seconds for sample in self.samples)

    @property
    def megabytes(self) -> float | None:
        peaks = [sample.peak_bytes for sample in self.samples if sample.peak_bytes]
        return median(peaks) / 1e6 if peaks else None

    def ratio_to(self, other: "Result") -> float:
        """Round by round, so that a busy moment slows both sides of a ratio."""
        pairs = zip(self.samples, other.samples, strict=True)
        return median(mine.seconds / theirs.seconds for mine, theirs in pairs)


def call(
    work: Callable[[], Any],
    *,
    answer: Callable[[Any], Any] | None = lambda result: result,
    before: Callable[[], object] | None = None,
) -> Contender:
    """A function in this process. Its memory is not measured."""

    def take_sample() -> Sample:
        start = time.perf_counter()
        result = work()
        return Sample(result, time.perf_counter() - start)

    return Contender(take_sample, answer, before)


def command(
    *arguments: str | Path,
    cwd: Path | None = None,
    answer: Callable[[str], Any] | None = str.strip,
    before: Callable[[], object] | None = None,
) -> Contender:
    """A whole process, from start to exit. `answer` is given its standard output."""

    def take_sample() -> Sample:
        # Without cached bytecode, every start would pay for compiling.
        environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
        with tempfile.TemporaryDirectory() as folder:
            figures = Path(folder, "figures.json")
            meter = Path(__file__).with_name("_meter.py")
            done = subprocess.run(
                [sys.executable, "-I", "-S", meter, figures, *arguments],
                cwd=cwd,
                env=environment,
                capture_output=True,
                encoding="utf-8",
                check=False,
            )
            if done.returncode:
                raise Failed(f"{' '.join(map(str, arguments))} failed:\n{done.stderr}")
            return Sample(done.stdout, *json.loads(figures.read_text()))

    return Contender(take_sample, answer, before)


def prepline(*arguments: str | Path, **options: Any) -> Contender:
    return command(sys.executable, "-m", "prepline", *arguments, **options)


def script(code: str, *arguments: str | Path, **options: Any) -> Contender:
    """Python source, run as a whole process."""
    return command(sys.executable, "-c", code, *arguments, **options)


def taken_rows(path: Path) -> list[list[str]]:
    """A CSV file's header and sorted rows. Removes it, so no later sample can pass on it."""
    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    path.unlink()
    return [header, *sorted(rows)]


@dataclass
class Bench:
    """What a benchmark's `run` is given."""

    folder: Path  # empty at first, and removed afterwards
    scale: float = 1
    rounds: int = 5
    missed: list[str] = field(default_factory=list)

    def tpch(self, format: str = "parquet", scale: float | None = None) -> Path:
        """The folder that holds each TPC-H table as TABLE.FORMAT. Do not write there."""
        factor = f"{scale or self.scale:g}"
        folder = CACHE / f"sf{factor}"
        if missing := [name for name in TABLES if not (folder / f"{name}.{format}").exists()]:
            program = shutil.which("tpchgen-cli", path=sysconfig.get_path("scripts"))
            if program is None:
                raise Failed("tpchgen-cli is not installed. Run: make install")
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=CACHE) as staging:  # never half a table
                options = ["-s", factor, "--tables", ",".join(missing), "--output-dir", staging]
                subprocess.run([program, format, *options], check=True)
                for table in Path(staging).iterdir():
                    table.replace(folder / table.name)
        return folder

    def flow(self, text: str, name: str = "bench") -> Path:
        """Save a flow in `folder`, allowed to read the TPC-H data."""
        allowed = json.dumps([CACHE.as_posix()], ensure_ascii=False)
        (self.folder / "prepline.toml").write_text(f"allowed_paths = {allowed}\n", "utf-8")
        path = self.folder / f"{name}.flow.yaml"
        path.write_text(text, encoding="utf-8")
        return path

    def reference_flow(self, format: str = "parquet", scale: float | None = None) -> Path:
        """Save flows/reference.flow.yaml in `folder`, reading TPC-H in this format."""
        text = (FLOWS / "reference.flow.yaml").read_text(encoding="utf-8")
        data = self.tpch(format, scale)
        for table in ("lineitem", "orders"):
            path = json.dumps((data / f"{table}.{format}").as_posix(), ensure_ascii=False)
            text = text.replace(f"{table}.parquet", path)
        return self.flow(text, f"reference-{data.name}-{format}")

    def compare(
        self,
        title: str,
        contenders: Mapping[str, Contender],
        target: Target | None = None,
        *,
        expect: Any = None,
        rounds: int | None = None,
        warm_up: bool = True,
    ) -> dict[str, Result]:
        """Prepline comes first, and its baseline last. Every answer must equal `expect`, or
        without it the first answer given."""
        print(f"\n{title}", flush=True)
        results = {name: Result() for name in contenders}
        for number in range(-1 if warm_up else 0, rounds or self.rounds):
            for name in list(contenders)[:: -1 if number % 2 else 1]:
                contender = contenders[name]
                if contender.before:
                    contender.before()
                sample = contender.take_sample()
                if contender.answer:
                    answer = contender.answer(sample.result)
                    expect = answer if expect is None else expect
                    if answer != expect:
                        raise Failed(f"{name} gave {answer!r:.400}, not {expect!r:.400}")
                if number >= 0:
                    results[name].samples.append(Sample(None, sample.seconds, sample.peak_bytes))
        _print_table(results)
        if expect is None:
            print("  No answers were compared.")
        self._judge_results(title, list(results.values()), target or Target())
        return results

    def judge(self, what: str, figure: float | None, at_most: float, unit: str = "") -> None:
        """Print a figure beside its target, and remember a miss."""
        if figure is None:
            print(f"  {what}: not measured, target {at_most:g}{unit}")
            return
        verdict = "met" if figure <= at_most else "MISSED"
        print(f"  {what}: {figure:,.3f}{unit}, target {at_most:g}{unit}: {verdict}", flush=True)
        if figure > at_most:
            self.missed.append(what)

    def _judge_results(self, title: str, results: Sequence[Result], target: Target) -> None:
        ours, baseline = results[0], results[-1]
        is_compared = ours is not baseline
        memory_ratio = None
        if is_compared and ours.megabytes and baseline.megabytes:
            memory_ratio = ours.megabytes / baseline.megabytes
        for what, figure, limit, unit in (
            ("time ratio", ours.ratio_to(baseline) if is_compared else None, target.ratio, "x"),
            ("memory ratio", memory_ratio, target.memory_ratio, "x"),
            ("time", ours.seconds, target.seconds, " s"),
            ("peak memory", ours.megabytes, target.megabytes, " MB"),
        ):
            if limit is not None:
                self.judge(f"{title}, {what}", figure, limit, unit)


def _print_table(results: Mapping[str, Result]) -> None:
    baseline = list(results.values())[-1]
    width = max(map(len, results))
    for name, result in results.items():
        times = [sample.seconds * 1000 for sample in result.samples]
        spread = f"({min(times):,.1f} to {max(times):,.1f})"
        line = f"  {name:{width}}  {result.seconds * 1000:9,.1f} ms {spread:24}"
        if len(results) > 1:
            line += f"{result.ratio_to(baseline):6.2f}x"
        if result.megabytes:
            line += f"  {result.megabytes:7,.0f} MB"
        print(line.rstrip(), flush=True)
