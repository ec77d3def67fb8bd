"""The results pane in Chromium: an edit to painted rows, and a table of 1,000 columns."""

import statistics

import duckdb
from playwright.sync_api import Page

from benchmarks._browser import designer, new_page
from benchmarks.harness import Bench, Failed

EDITS = 20
FLOW = """\
prepline: 1
nodes:
  lineitem: {{type: source, path: "{folder}/lineitem.parquet"}}
  orders: {{type: source, path: "{folder}/orders.parquet"}}
  joined:
    type: join
    left: lineitem
    right: orders
    keys: [{{left: l_orderkey, right: o_orderkey}}]
  lines:
    type: filter
    input: lineitem
    conditions: [{{column: l_quantity, operator: equals, value: 1}}]
  joined_lines:
    type: filter
    input: joined
    conditions: [{{column: l_quantity, operator: equals, value: 1}}]
  wide: {{type: source, path: wide.parquet}}
"""
# From the next event of this type until the frame after the one where the cell has this text.
WATCH = """([event, column, text]) => {
  const cell = `[aria-label="Output rows"][aria-busy="false"] `
    + `[aria-rowindex="2"] [aria-colindex="${column + 1}"]`;
  window.painted = new Promise((resolve) => addEventListener(event, ({timeStamp}) => {
    const look = () => document.querySelector(cell)?.textContent === text
      ? setTimeout(() => resolve(performance.now() - timeStamp))
      : requestAnimationFrame(look);
    requestAnimationFrame(look);
    setTimeout(() => resolve(null), 30000);
  }, {once: true, capture: true}));
}"""
SCROLL = """async () => {
  const grid = document.querySelector('[aria-label="Output rows"]'), times = [];
  for (let frame = 0; frame < 180; frame++) {
    grid.scrollBy(...(frame < 90 ? [60, 0] : [0, 40]));
    times.push(await new Promise(requestAnimationFrame));
  }
  return times.slice(1).map((time, frame) => time - times[frame]);
}"""


def run(bench: Bench) -> None:
    columns = ", ".join(f"range + {number} AS c{number}" for number in range(1000))
    duckdb.sql(f"SELECT {columns} FROM range(5000)").to_parquet(str(bench.folder / "wide.parquet"))
    flow = bench.flow(FLOW.format(folder=bench.tpch().as_posix()))
    with designer(bench.folder) as (server, browser):
        page = new_page(browser)
        page.goto(server.address(flow.name))
        for node in ("lines", "joined_lines"):
            page.locator(f'[data-card="{node}"]').click()
            times = [_edit(page, quantity) for quantity in range(2, 3 + EDITS)][1:]
            bench.judge(
                f"Edit to painted rows of {node}, median", statistics.median(times), 150, " ms"
            )

        page.evaluate(WATCH, ["pointerdown", 2, "1"])
        page.locator('[data-card="wide"]').click()
        bench.judge("Opening 1,000 columns", _painted(page), 1000, " ms")
        frames = page.evaluate(SCROLL)
        bench.judge("A frame while scrolling them, mean", statistics.mean(frames), 34, " ms")


def _edit(page: Page, quantity: int) -> float:
    page.wait_for_timeout(400)  # work on the last edit's exact answer is under way
    page.evaluate(WATCH, ["input", 5, f"{quantity}.00"])
    page.get_by_label("Value", exact=True).first.fill(str(quantity))
    return _painted(page)


def _painted(page: Page) -> float:
    milliseconds = page.evaluate("window.painted")
    if milliseconds is None:
        raise Failed("the expected rows never appeared")
    return milliseconds
