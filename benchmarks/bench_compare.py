"""A comparison of two variable values, beside one exact preview. Neither has a checkpoint."""

import duckdb

import prepline
from benchmarks.harness import Bench, Failed, Target, call
from prepline.preview.compare import compare

OLD, NEW = 24, 25


def run(bench: Bench) -> None:
    flow = prepline.load(bench.reference_flow("parquet"))
    lines = duckdb.read_parquet(str(bench.tpch() / "lineitem.parquet"))
    kept, lost = (len(lines.filter(f"l_quantity {test} {NEW}")) for test in (">", "="))
    cases = (
        ("totals", ["o_orderpriority"], (0, 0, 5, 0), Target(ratio=2.5)),
        # A preview reads a page and a count. A comparison must read every cell of both sides.
        ("priced", ["l_orderkey", "l_linenumber"], (0, lost, 0, kept), None),
    )
    with prepline.Previewer() as previewer:
        for node, keys, expected, target in cases:

            def compared(node: str = node, keys: list[str] = keys) -> tuple[int, ...]:
                found = compare(
                    flow,
                    node,
                    variables={"quantity": NEW},
                    old_variables={"quantity": OLD},
                    keys=keys,
                    previewer=previewer,
                )
                return found.added, found.removed, found.changed, found.same

            def previewed(node: str = node) -> int | None:
                values = {"quantity": NEW}
                return previewer.preview(flow, node, variables=values, scan="all").row_count

            def checked(count: int, expected: tuple[int, ...] = expected) -> tuple[int, ...]:
                if count != expected[2] + expected[3]:
                    raise Failed(f"the preview has {count} rows")
                return expected

            contenders = {
                "compare": call(compared, before=previewer.clear),
                "one exact preview": call(previewed, answer=checked, before=previewer.clear),
            }
            bench.compare(f"Compare {node}", contenders, target, expect=expected)
