"""Every operator through Python, the command line and HTTP, on four shapes of input.

Python is held against hand-written DuckDB, and the others against Python plus a fixed allowance.
SHAPES=wide,deep in the environment runs only those.
"""

import gc
import io
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from statistics import median
from threading import Thread

import httpx

from benchmarks.bench_operators import chosen
from benchmarks.harness import Bench, Contender, Failed, Sample, prepline
from benchmarks.operator_cases import CASES
from benchmarks.operator_chains import CHAINS
from benchmarks.operator_jobs import Data, Job, case_job, chain_job
from prepline.project import Project
from prepline.server.local import HOST, LocalServer

WIDTH, DEPTH = 1000, 300
# In seconds: starting Python and importing Prepline; requests, and asking whether a run is done.
ALLOWANCES = {"command": 0.4, "HTTP": 0.03}
MOST_RATIO = 2
# A ratio is measured once. Between these, it is measured twice more, for the median.
IN_DOUBT = (1.6, 3)
SECONDS_BETWEEN_ASKING = 0.01
WORST_SHOWN = 20


@dataclass(frozen=True, order=True)
class Figure:
    ratio: float
    what: str


def jobs(bench: Bench, shape: str) -> Iterator[tuple[str, Job]]:
    data = Data(bench.tpch(scale=bench.scale / 4 if shape == "large" else 0.001))
    if shape == "deep":
        return ((n, chain_job(bench, links, data, DEPTH)) for n, links in chosen(CHAINS).items())
    if shape == "wide":
        data = Data(bench.tpch(scale=0.0005)).widened(bench.folder / "wide", WIDTH)
    return ((name, case_job(bench, case, data)) for name, case in chosen(CASES).items())


@contextmanager
def served(bench: Bench) -> Iterator[httpx.Client]:
    bench.flow("prepline: 1")  # writes the project's settings
    server = LocalServer(Project.at(bench.folder), port=0, trust_folder=bench.folder / ".trust")
    thread = Thread(target=server.serve)
    thread.start()
    token = {"authorization": f"Bearer {server.identity.token}"}
    address = f"http://{HOST}:{server.port}/api"
    try:
        with httpx.Client(base_url=address, headers=token, timeout=600, trust_env=False) as client:
            yield client
    finally:
        server.stop()
        thread.join()
        server.studio.close()


def through_http(client: httpx.Client, job: Job) -> Contender:
    """The designer's Run, until the target is written. What it then counts is interrupted."""

    def ask(method: str, route: str, body: object = None) -> dict:
        response = client.request(method, route, params={"flow": job.flow.name}, json=body)
        return response.raise_for_status().json()

    def take_sample() -> Sample:
        body = {"revision": ask("GET", "flow/status")["revision"], "write": True}
        start = time.perf_counter()
        run = ask("POST", "run", body)["run"]
        while run["state"] == "running" and not run["is_written"]:
            time.sleep(SECONDS_BETWEEN_ASKING)
            run = ask("GET", "run")["run"]
        seconds = time.perf_counter() - start
        if not run["is_written"]:
            raise Failed(f"the run over HTTP failed: {run['problems']}")
        ask("POST", "run/interrupt")
        while ask("GET", "run")["run"]["state"] == "running":
            time.sleep(SECONDS_BETWEEN_ASKING)
        return Sample(None, seconds)

    return Contender(take_sample, **job.checked)


def measure(bench: Bench, client: httpx.Client, title: str, job: Job) -> list[Figure]:
    contenders = {
        "command": prepline("run", job.flow, **job.checked),
        "HTTP": through_http(client, job),
        "Python": job.through_python(),
        "by hand": job.by_hand(),
    }
    ratios: dict[str, list[float]] = {way: [] for way in ("Python", *ALLOWANCES)}
    while contenders:
        with redirect_stdout(io.StringIO()):
            results = bench.compare(title, contenders, rounds=1, warm_up=False)
        seconds = {way: result.seconds for way, result in results.items()}
        baselines = {way: seconds["Python"] + allowed for way, allowed in ALLOWANCES.items()}
        baselines["Python"] = seconds["by hand"]
        for way in ratios.keys() & seconds.keys():
            ratios[way].append(seconds[way] / baselines[way])
        low, high = IN_DOUBT
        again = {way for way, found in ratios.items() if low < found[0] < high and len(found) < 3}
        needed = again and again | {"Python", "by hand"}
        contenders = {way: one for way, one in contenders.items() if way in needed}
    medians = {way: median(found) for way, found in ratios.items()}
    shown = "".join(f"{ratio:9.2f}" for ratio in medians.values())
    print(f"  {title:32}{seconds['by hand'] * 1000:9,.0f}{shown}", flush=True)
    return [Figure(ratio, f"{title}, {way}") for way, ratio in medians.items()]


def run(bench: Bench) -> None:
    shapes = os.environ.get("SHAPES", "small,large,wide,deep").split(",")
    allowed = ", ".join(f"{way} {seconds * 1000:.0f} ms" for way, seconds in ALLOWANCES.items())
    print(f"\nOperators by shape and way of use. Allowances: {allowed}")
    print(f"  {'':32}  by hand   Python  command     HTTP\n  {'':32}     (ms)")
    figures = []
    for _, job in jobs(bench, "small"):
        job.through_python().take_sample()  # imports the operator
    with served(bench) as client:
        gc.freeze()  # or Python would be timed looking for garbage among the server's objects
        for shape in shapes:
            for name, job in jobs(bench, shape):
                figures += measure(bench, client, f"{name}, {shape}", job)
    gc.unfreeze()
    report(bench, figures)


def report(bench: Bench, figures: list[Figure]) -> None:
    ranked = sorted(figures, reverse=True)
    print(f"\nThe worst of {len(ranked)}; the median is {median(f.ratio for f in ranked):.2f}x")
    for place, figure in enumerate(ranked):
        if place < WORST_SHOWN or figure.ratio > MOST_RATIO:
            bench.judge(figure.what, figure.ratio, MOST_RATIO, "x")
