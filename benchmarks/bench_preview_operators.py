"""Every operator's first answer after an edit, through Python and in Chromium, on four shapes.

The jobs are those of `matrix`, with a filter below each source that each edit gives a new value.
Python is held against DuckDB giving the first page of the hand-written query. The browser, from
choosing the node to its painted rows, is held against Python plus a fixed allowance. SHAPES and
OPERATORS in the environment narrow it.
"""

import gc
import itertools
import json
import os
import time
from statistics import median

import duckdb
from playwright.sync_api import Page

import prepline
from benchmarks._browser import designer, new_page
from benchmarks.bench_designer import PAINTED
from benchmarks.bench_matrix import DEPTH, Figure, jobs, report
from benchmarks.harness import Bench, Failed
from benchmarks.operator_jobs import Job
from prepline.preview.spelling import text_rows

PAGE = 1000
# For drawing the node's form and both of its tables, on the cores that the server needs too.
ALLOWANCE_SECONDS = 0.15
# A ratio is measured once. Between these, it is measured in each round, for the median.
IN_DOUBT = (1.8, 3)
# Python's answers are repeated until they add up to the first, and never if one takes the second.
LEAST_SECONDS, MOST_SECONDS = 0.04, 0.5
COLUMNS_CHECKED = 8
# Opens a flow. Gives the seconds from choosing the node until it shows rows, a chart or why it has
# no rows, and then the column and text of the first cell in view.
CHOOSE = """async ([flow, node]) => {
  const go = (query) => {
    history.pushState(null, "", `/?${query}`);
    dispatchEvent(new PopStateEvent("popstate"));
  };
  const card = `[data-card=${node}]`, rows = '[aria-label="Output rows"][aria-busy=false]';
  const cell = `${rows} [aria-rowindex="2"] [role=gridcell]`;
  go(`flow=${flow}`);
  await painted(`${card}[data-state=ready]`, " column");
  await new Promise(requestIdleCallback);
  const start = performance.now();
  document.querySelector(card).click();
  const shown = `${cell}, figure :is(svg, canvas), .tabler-icon-zoom-cancel`;
  let end = await painted(shown, "");
  while (document.querySelector(cell)?.textContent === "") {  // its value is still on the way
    await new Promise(requestAnimationFrame);
    end = await painted(shown, "");
  }
  const { ariaColIndex, textContent } = document.querySelector(cell) ?? {};
  go("page=none");
  while (document.querySelector(card)) await new Promise(requestAnimationFrame);
  return [(end - start) / 1000, ariaColIndex - 2, textContent];
}"""
_edits = itertools.count(1)


class Ways:
    """The ways to one job's first page. Each gives its seconds, and the rows are checked."""

    def __init__(self, job: Job, page: Page, previewer: prepline.Previewer) -> None:
        self._job, self._page, self._previewer = job, page, previewer
        flow = prepline.load(job.flow)
        [self._node] = flow.graph.parents["out"]
        nodes = dict(flow.data["nodes"])
        for name in [name for name, node in nodes.items() if node["type"] == "source"]:
            edited = {"type": "filter", "input": f"{name}_file", "where": "$edit > 0"}
            nodes |= {f"{name}_file": nodes[name], name: edited}
        variables = {"edit": {"type": "number", "default": "1"}}
        self._flow = flow.changed({"prepline": 1, "variables": variables, "nodes": nodes})
        previewer.describe(self._flow)
        if len(nodes) < DEPTH:  # a deep flow's sources are small, and need nothing fetched ahead
            self.python()
        previewer.wait_until_idle()

    def python(self) -> float:
        start, variables = time.perf_counter(), {"edit": next(_edits)}
        self._first = self._previewer.preview(self._flow, self._node, variables=variables)
        return time.perf_counter() - start

    def by_hand(self, database: duckdb.DuckDBPyConnection) -> float:
        """Where Python counts the rows, so does this."""
        start, first, sql = time.perf_counter(), self._first, self._job.sql
        page = database.sql(f"FROM ({sql}) LIMIT {PAGE}").to_arrow_table()
        count = page.num_rows
        if first.fidelity == "exact" and count == PAGE:
            [(count,)] = database.execute(f"SELECT count(*) FROM ({sql})").fetchall()
        seconds = time.perf_counter() - start
        if first.row_count not in (None, count) or bool(count) != bool(first.table.num_rows):
            raise Failed(f"{self._node} gave {first.statement}, and the query {count} rows")
        shown = first.table.select(first.table.column_names[-COLUMNS_CHECKED:])
        if first.fidelity != "partial" and shown != page.select(shown.column_names):
            database.register("shown", shown)
            real = f"SELECT {', '.join(map(json.dumps, shown.column_names))} FROM ({sql})"
            if database.execute(f"FROM shown EXCEPT ({real})").fetchone():
                raise Failed(f"{self._node} showed rows that are not in its result")
        return seconds

    def browser(self) -> float:
        edit, first = next(_edits), self._first
        # The last nodes come first on the canvas, so they are in view however long the flow is.
        order = enumerate(reversed(self._flow.graph.order))
        data = self._flow.data | {
            "variables": {"edit": {"type": "number", "default": edit}},
            "layout": {node: [place % 20 * 260, place // 20 * 120] for place, node in order},
        }
        copy = self._job.flow.with_name(f"edit-{edit}.flow.yaml")
        copy.write_text(json.dumps(data), "utf-8")
        seconds, column, cell = self._page.evaluate(CHOOSE, [copy.name, self._node])
        has_cells = first.row_count and not first.display
        value = text_rows(first.table.slice(0, 1).select([column]))[0][0] if has_cells else None
        if value and cell != value:
            raise Failed(f"the page showed {cell} in the first cell of {self._node}")
        return seconds


def measure(ways: Ways, database: duckdb.DuckDBPyConnection, rounds: int) -> tuple[float, ...]:
    """The seconds of Python, its ratio, and the browser's."""
    python, ratios, browser = [], [], []

    def is_in_doubt(found: list[float]) -> bool:
        low, high = IN_DOUBT
        return low < found[0] < high and len(found) < rounds and python[0] < MOST_SECONDS

    while sum(python) < LEAST_SECONDS or is_in_doubt(ratios):
        python.append(ways.python())
        ratios.append(python[-1] / ways.by_hand(database))
    while not browser or is_in_doubt(browser):
        browser.append(ways.browser() / (median(python) + ALLOWANCE_SECONDS))
    return median(python), median(ratios), median(browser)


def run(bench: Bench) -> None:
    print(f"\nFirst answers by operator. The browser's allowance: {ALLOWANCE_SECONDS * 1e3:.0f} ms")
    print(f"  {'':32}   Python   Python  browser\n  {'':32}     (ms)")
    figures, small = [], dict(jobs(bench, "small"))
    with designer(bench.folder) as (server, browser), duckdb.connect() as database:
        page, previewer = new_page(browser), server.studio.previewer
        page.add_init_script(PAINTED)
        page.goto(server.address(None))
        for name in small.keys() & {"filter", "chart"}:  # loads the page's scripts
            measure(Ways(small[name], page, previewer), database, 1)
        gc.freeze()  # or Python would be timed looking for garbage among the server's objects
        for shape in os.environ.get("SHAPES", "small,large,wide,deep").split(","):
            for name, job in jobs(bench, shape):
                seconds, *ratios = measure(Ways(job, page, previewer), database, bench.rounds)
                title, shown = f"{name}, {shape}", "".join(f"{ratio:9.2f}" for ratio in ratios)
                print(f"  {title:32}{seconds * 1e3:9,.0f}{shown}", flush=True)
                figures += map(Figure, ratios, (f"{title}, Python", f"{title}, browser"))
    gc.unfreeze()
    report(bench, figures)
