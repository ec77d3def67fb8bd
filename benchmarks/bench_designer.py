"""The designer in Chromium: loading the page, a canvas of 300 nodes, a form of 1,000 columns."""

import sys
from pathlib import Path
from statistics import mean, median
from subprocess import DEVNULL, PIPE, Popen

import duckdb
from playwright.sync_api import Page

from benchmarks._browser import designer, new_page
from benchmarks.harness import Bench

ROUNDS = 5
CHAINS, LINKS = 15, 20
WIDE = """\
prepline: 1
nodes:
  wide: {type: source, path: wide.parquet}
  chosen: {type: select, input: wide}
"""
# Gives the time of the frame after the one in which an element has this text.
PAINTED = """
window.painted = (selector, text) => new Promise((resolve, reject) => {
  const look = () => document.querySelector(selector)?.textContent.includes(text)
    ? setTimeout(() => resolve(performance.now()))
    : requestAnimationFrame(look);
  look();
  setTimeout(() => reject(new Error(`${selector} never showed ${text}`)), 60000);
});"""
CLICK = """async ([clicked, selector, text]) => {
  const start = performance.now();
  document.querySelector(clicked).click();
  return await painted(selector, text) - start;
}"""
OPEN = """async ([flow, node]) => {
  const start = performance.now();
  history.pushState(null, "", `/?flow=${flow}`);
  dispatchEvent(new PopStateEvent("popstate"));
  return await painted(`[data-card=${node}]`, node) - start;
}"""
FRAMES = """async (kind) => {
  const pane = document.querySelector(".react-flow__pane"), times = [];
  const list = [...document.querySelectorAll(".form-panel *")].find((e) => e.scrollHeight > 9000);
  const mouse = (type, x) => pane.dispatchEvent(new MouseEvent(
    type, {clientX: 1100 - x, clientY: 520 - x / 4, view: window, bubbles: true, buttons: 1}));
  const view = document.querySelector(".react-flow__viewport");
  const place = () => list?.scrollTop ?? view.style.transform;
  const before = place();
  if (kind === "pan") mouse("mousedown", 0);
  for (let frame = 1; frame <= 120; frame++) {
    kind === "pan" ? mouse("mousemove", frame * 12) : list.scrollBy(0, 40);
    times.push(await new Promise(requestAnimationFrame));
  }
  if (kind === "pan") mouse("mouseup", 0);
  if (place() === before) throw new Error("nothing moved");
  return times.slice(1).map((time, frame) => time - times[frame]);
}"""


def run(bench: Bench) -> None:
    columns = ", ".join(f"range AS c{number}" for number in range(1000))
    duckdb.sql(f"SELECT {columns} FROM range(100)").to_parquet(str(bench.folder / "wide.parquet"))
    reference, wide = bench.reference_flow(), bench.flow(WIDE, "wide")
    times: dict[str, list[float]] = {"page": [], "canvas": [], "form": []}
    with designer(bench.folder) as (server, browser):
        for number in range(ROUNDS):
            page = new_page(browser)
            page.add_init_script(PAINTED)
            times["page"].append(_first_page(page, reference))
            page.goto(server.address(reference.name))
            page.evaluate("painted('[data-card=large]', 'columns')")

            # A new one each time, so that the server has not read it before.
            flow = bench.flow(_large_flow(bench, number), f"large{number}")
            times["canvas"].append(_open(page, flow.name, "n0_0"))
            page.evaluate("painted('[data-card=n0_0]', 'columns')")
            panning = page.evaluate(FRAMES, "pan")
            page.keyboard.press("f")
            page.locator("[data-card]").nth(CHAINS * LINKS - 1).wait_for()
            panning_all = page.evaluate(FRAMES, "pan")

            _open(page, wide.name, "chosen")
            form = ["[data-card=chosen]", ".form-panel", "1,000 of 1,000"]
            times["form"].append(page.evaluate(CLICK, form))
            page.locator('[aria-label="Output rows"][aria-busy=false]').wait_for()
            scrolling = page.evaluate(FRAMES, "scroll")
            page.close()

    bench.judge(
        "The page usable, from a new server with an empty cache", median(times["page"]), 1500, " ms"
    )
    bench.judge("Opening 300 nodes", median(times["canvas"]), 1000, " ms")
    bench.judge("A frame while panning them, mean", mean(panning), 34, " ms")
    bench.judge("The same with all 300 in view", mean(panning_all), 34, " ms")
    bench.judge("Opening a form of 1,000 columns", median(times["form"]), 1000, " ms")
    bench.judge("A frame while scrolling it, mean", mean(scrolling), 34, " ms")


def _first_page(page: Page, flow: Path) -> float:
    """From a server that has only just printed its address."""
    command = [sys.executable, "-m", "prepline", "edit", str(flow), "--no-browser", "--port", "0"]
    with Popen(command, stdout=PIPE, stderr=DEVNULL, text=True) as process:
        try:
            page.goto(process.stdout.readline().strip(), wait_until="commit")
            return page.evaluate("painted('[data-card=large]', 'columns')")
        finally:
            process.terminate()


def _open(page: Page, flow: str, node: str) -> float:
    return page.evaluate(OPEN, [flow, node])


def _large_flow(bench: Bench, variant: int) -> str:
    lines = ["prepline: 1", "nodes:"]
    for chain in range(CHAINS):
        orders = (bench.tpch() / "orders.parquet").as_posix()
        lines.append(f'  n{chain}_0: {{type: source, path: "{orders}"}}')
        for link in range(1, LINKS):
            value = f"o_totalprice + {variant}{chain}{link}"
            step = (
                f"filter, where: {value} > 0" if link % 2 else f"formula, columns: {{x: {value}}}"
            )
            lines.append(f"  n{chain}_{link}: {{input: n{chain}_{link - 1}, type: {step}}}")
    return "\n".join(lines)
