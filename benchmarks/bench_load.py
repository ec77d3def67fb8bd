"""A team's server under load: 20 editors, each making an edit every 5 s, while two runs go on.

The server is a process of its own on loopback. A client asks for what the page asks for: the edit,
then both sides' previews and the nodes' states, header sketches, and the status every second.
"""

import asyncio
import itertools
import json
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import httpx
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.harness import Bench, Failed
from prepline.runs.state import State
from prepline.server.team.accounts import Accounts

CLIENTS, RUNS, SECONDS_BETWEEN_EDITS = 20, 2, 5
EDITS_IN_A_ROUND = 3  # for each client
SECONDS_TO_WAIT = 120
COLUMNS_IN_VIEW, SECONDS_BEFORE_SKETCHES = 5, 0.25
# The node that a client looks at, and that node's input.
VIEWS = (("large", "lineitem"), ("joined", "large"), ("priced", "joined"), ("totals", "priced"))
_numbers = itertools.count(1)


@dataclass
class Figures:
    first: list[float] = field(default_factory=list)  # from sending an edit to its first rows
    exact: list[float] = field(default_factory=list)
    runs: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


@contextmanager
def server(folder: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "prepline", "serve", str(folder), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


class Client:
    def __init__(self, address: str, token: str, flow: str, figures: Figures) -> None:
        self.flow, self.figures = flow, figures
        self.headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx.AsyncClient(
            base_url=address, headers=self.headers, timeout=SECONDS_TO_WAIT, trust_env=False
        )

    async def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        reply = await self.http.request(method, path, json=body, params={"flow": self.flow} | query)
        if reply.is_error:
            raise Failed(f"{method} {path} gave {reply.status_code}: {reply.text}")
        return reply.json()


class Runner(Client):
    async def keep_running(self, expected: int) -> None:
        while True:
            began = time.perf_counter()
            run = await self.call("POST", "/api/v1/runs", {"flow": self.flow})
            while not run["is_over"]:
                run = await self.call("GET", f"/api/v1/runs/{run['id']}", wait=30)
            if [output["rows"] for output in run["outputs"]] != [expected]:
                self.figures.errors.append(f"a run ended as {run}")
            self.figures.runs.append(time.perf_counter() - began)


class Editor(Client):
    """Each edit is new, so no cache holds its answer, yet all keep the same rows."""

    async def work(self, view: tuple[str, str], rows: int, times: list[float]) -> None:
        self.view, self.rows, self.id, self.began = view, rows, 0, 0.0
        self.answered, self.sketches = asyncio.Event(), []
        self.revision = (await self.call("GET", "/api/flow"))["revision"]
        address = f"{self.http.base_url}".replace("http", "ws").rstrip("/") + "/api/results/socket"
        async with (
            connect(address, additional_headers=self.headers, proxy=None) as socket,
            asyncio.TaskGroup() as self.tasks,
        ):
            endless = [self.tasks.create_task(one) for one in (self.listen(socket), self.poll())]
            for due in times:
                await asyncio.sleep(due - time.perf_counter())
                await self.edit(socket, due)
                await asyncio.wait_for(self.answered.wait(), SECONDS_TO_WAIT)
            await asyncio.sleep(times[-1] + SECONDS_BETWEEN_EDITS - time.perf_counter())
            for task in (*endless, *self.sketches):
                task.cancel()

    async def edit(self, socket: ClientConnection, due: float) -> None:
        where = f"l_quantity > {24 + Decimal(next(_numbers)) / 100_000}"
        edit = {"op": "set_settings", "node": "large", "settings": {"where": where}}
        # From when it was due, so that a slow server cannot lighten its own load unnoticed.
        self.id, self.began = self.id + 1, due
        self.answered.clear()
        while self.sketches:
            self.sketches.pop().cancel()
        body = {"revision": self.revision, "edits": [edit]}
        self.revision = (await self.call("POST", "/api/flow/edit", body))["revision"]
        for side, reference in zip(("output", "input"), self.view, strict=True):
            question = {"flow": self.flow, "node": self.view[0], "reference": reference}
            question |= {"variables": {}, "changes": []}
            await socket.send(json.dumps({"id": self.id, "side": side, "question": question}))
        self.tasks.create_task(self.call("POST", "/api/flow/states", {}))

    async def listen(self, socket: ClientConnection) -> None:
        exact, keys = None, {}
        async for text in socket:
            reply, seconds = json.loads(text), time.perf_counter() - self.began
            news = reply["news"]
            if news["kind"] == "failed":
                self.figures.errors.append(str(news["problems"]))
                self.answered.set()
            if reply["id"] != self.id:
                continue
            if news["kind"] == "finished":
                sketching = self.sketch(*keys[reply["side"]])
                self.sketches.append(self.tasks.create_task(sketching))
                self.tasks.create_task(self.call("POST", "/api/flow/states", {}))
            if news["kind"] != "answer":
                continue
            keys[reply["side"]] = (
                news["key"],
                [c["name"] for c in news["columns"][:COLUMNS_IN_VIEW]],
            )
            if reply["side"] == "input":
                continue
            if not self.answered.is_set():
                self.figures.first.append(seconds)
                self.answered.set()
            if not news["first_rows"] or news["row_count"] not in (None, self.rows):
                self.figures.errors.append(f"{self.view[0]}: {news['statement']}")
            if news["fidelity"] == "exact" and exact != self.id:
                exact = self.id
                self.figures.exact.append(seconds)
        self.figures.errors.append("the server closed a socket")

    async def sketch(self, key: str, columns: list[str]) -> None:
        await asyncio.sleep(SECONDS_BEFORE_SKETCHES)
        await self.call("POST", f"/api/results/{key}/sketch", {"columns": columns})

    async def poll(self) -> None:
        await asyncio.sleep(random.Random(self.flow).random())  # pages do not tick together
        while True:
            await asyncio.sleep(1)
            await self.call("GET", "/api/flow/status")


async def _load(editors: list[Editor], runners: list[Runner], lines: int, edits: int) -> None:
    chance = random.Random(edits)
    async with asyncio.TaskGroup() as tasks:
        running = [tasks.create_task(runner.keep_running(5)) for runner in runners]
        start, work = time.perf_counter() + 1, []
        for editor, view in zip(editors, itertools.cycle(VIEWS)):
            first = start + chance.uniform(0, SECONDS_BETWEEN_EDITS)  # so some edits coincide
            times = [first + n * SECONDS_BETWEEN_EDITS for n in range(edits)]
            work.append(editor.work(view, 5 if view[0] == "totals" else lines, times))
        await asyncio.gather(*work)
        for task in running:
            task.cancel()


async def _measure(address: str, tokens: dict[str, str], lines: int, edits: int) -> Figures:
    figures, flows = Figures(), [(token, f"{name}.flow.yaml") for name, token in tokens.items()]
    editors = [Editor(address, *pair, figures) for pair in flows[:CLIENTS]]
    runners = [Runner(address, *pair, figures) for pair in flows[CLIENTS:]]
    for runner in runners:
        await runner.call("POST", "/api/v1/versions", {})
    await _load(editors, [], lines, 1)  # everyone opens their flow; this is not measured
    figures.first.clear()
    figures.exact.clear()
    await _load(editors, runners, lines, edits)
    for client in (*editors, *runners):
        with suppress(httpx.HTTPError):
            await client.http.aclose()
    return figures


def run(bench: Bench) -> None:
    text = bench.reference_flow().read_text(encoding="utf-8")
    accounts, tokens = Accounts(State(bench.folder)), {}
    for number in range(CLIENTS + RUNS):
        name = f"user{number}"
        bench.flow(text.replace("totals.csv", f"{name}.csv"), name)
        accounts.invite(name, "admin" if number == 0 else "editor")
        tokens[name] = accounts.new_token(name, "load", None, None)
    count = f"SELECT count(*) FROM '{bench.tpch()}/lineitem.parquet' WHERE l_quantity > 24"
    [(lines,)] = duckdb.sql(count).fetchall()
    edits = EDITS_IN_A_ROUND * bench.rounds
    print(f"\n{CLIENTS} editors, {edits} edits each, and {RUNS} runs at a time", flush=True)
    with server(bench.folder) as address:
        figures = asyncio.run(_measure(address, tokens, lines, edits))
    if figures.errors or len(figures.first) != CLIENTS * edits:
        raise Failed(f"{len(figures.errors)} errors, such as: {figures.errors[:3]}")
    for what, times in (
        ("first answers", figures.first),
        ("exact answers before the next edit", figures.exact),
        ("runs ended", figures.runs),
    ):
        spread = times and f", median {statistics.median(times):.3f} s, slowest {max(times):.3f} s"
        print(f"  {len(times)} {what}{spread or ''}")
    p95 = statistics.quantiles(figures.first, n=20)[-1]
    bench.judge("From an edit to its first answer, 95th percentile", p95 * 1000, 250, " ms")
