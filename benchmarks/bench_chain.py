"""A chain of 300 nodes: cold, and after an edit to its first or last node."""

import itertools

import prepline
from benchmarks.harness import Bench, Target, call

LENGTH = 300
ROWS = 5_000


def chain(first: int, last: int, *, grows: bool) -> dict:
    """Filters and formulas in turn. `grows`: each formula adds a column instead of replacing."""
    nodes: dict[str, dict] = {"n0": {"type": "source", "path": "rows.csv"}}
    for number in range(1, LENGTH + 1):
        floor = -first if number == 1 else -1
        column = f"c{number}" if grows else "amount"
        settings = (
            {"type": "filter", "where": f"amount > {floor}"}
            if number % 2
            else {"type": "formula", "columns": {column: "amount + 1"}}
        )
        nodes[f"n{number}"] = {"input": f"n{number - 1}", **settings}
    nodes[f"n{LENGTH}"]["columns"]["last"] = f"{last} - {last}"
    return {"prepline": 1, "nodes": nodes}


def run(bench: Bench) -> None:
    lines = "".join(f"{number},name {number},{number}.25\n" for number in range(ROWS))
    (bench.folder / "rows.csv").write_text("id,name,amount\n" + lines)
    for grows in (False, True):
        measure(bench, grows=grows)


def measure(bench: Bench, *, grows: bool) -> None:
    fresh = itertools.count(2)

    def preview(previewer: prepline.Previewer, first: int, last: int) -> tuple:
        flow = prepline.Flow(chain(first, last, grows=grows), bench.folder / "chain.flow.yaml")
        answer = previewer.preview(flow, f"n{LENGTH}")
        return answer.row_count, str(answer.table[f"c{LENGTH}" if grows else "amount"][0])

    def cold() -> tuple:
        with prepline.Previewer() as previewer:
            return preview(previewer, 1, 1)

    expect = (ROWS, "1.25" if grows else f"{LENGTH // 2}.25")
    with prepline.Previewer() as warm:
        for title, work, seconds in (
            ("cold", cold, 2),
            ("edit to its first node", lambda: preview(warm, next(fresh), 1), 2),
            ("edit to its last node", lambda: preview(warm, 1, next(fresh)), 0.1),
        ):
            title = f"{LENGTH} nodes{', adding columns' if grows else ''}, {title}"
            bench.compare(title, {"prepline": call(work)}, Target(seconds=seconds), expect=expect)
