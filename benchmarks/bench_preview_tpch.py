"""First answers after an edit, at every node of the 22 TPC-H flows."""

import statistics
import time
from collections import Counter

import prepline
from benchmarks.bench_preview import SECONDS_BETWEEN_EDITS, Viewer
from benchmarks.harness import Bench, Failed
from benchmarks.tpch_flows import EDITS, NUMBERS, saved_flow


def answers_of(bench: Bench, number: int) -> list[tuple[str, prepline.Preview, float]]:
    """Each edit gives an early filter a new value. The first two only open the flow."""
    flow, (variable, values) = prepline.load(saved_flow(bench, number)), EDITS[number]
    found = []
    with prepline.Previewer() as previewer:
        viewer = Viewer(previewer)
        for edit, value in enumerate(values[: 2 + min(bench.rounds, 3)]):
            # The last node first, so that no checkpoint above it holds this value's rows.
            for node in reversed(flow.graph.order):
                time.sleep(SECONDS_BETWEEN_EDITS)
                preview, seconds = viewer.first_answer(flow, node, {variable: value})
                found += [(node, preview, seconds * 1e3)] if edit >= 2 else []
        viewer.stop()
        last = {node: preview for node, preview, _ in found}
        _check(previewer, flow, {variable: value}, last)
    return found


def _check(previewer, flow, variables, answers: dict[str, prepline.Preview]) -> None:
    """The last node that claims real rows must show rows of its exact result."""
    node = next(n for n in reversed(flow.graph.order) if answers[n].fidelity != "partial")
    shown = answers[node].table

    def missing(plan, step) -> int:
        def count(sql: str) -> int:
            query = f"SELECT count(*) FROM (FROM shown EXCEPT ALL FROM ({sql}))"
            return plan.workspace.engine.arrow(query, shown=shown)[0][0].as_py()

        return plan.executor.run(count, step.relation.visible(ordered=False), step)

    if previewer.examine(flow, node, missing, variables=variables, scan="all"):
        raise Failed(f"{flow.name}: {node} showed rows that are not in its result")


def run(bench: Bench) -> None:
    print(f"\nFirst answers at every node of the TPC-H flows, SF{bench.scale:g}")
    times, fidelities = [], Counter()
    for number in NUMBERS:
        found = answers_of(bench, number)
        own = [milliseconds for _, _, milliseconds in found]
        print(f"  q{number:02}  median {statistics.median(own):4.0f} ms, most {max(own):4.0f} ms")
        times += own
        fidelities.update(preview.fidelity for _, preview, _ in found)
    print("  " + ", ".join(f"{n / len(times):.0%} {f}" for f, n in sorted(fidelities.items())))
    bench.judge("first answers, median", statistics.median(times), 50, " ms")
    bench.judge("first answers, 95th percentile", statistics.quantiles(times, n=20)[-1], 150, " ms")
