"""Export, lineage and pinned tests: on a small flow, on TPC-H and on a chain of 300 nodes."""

import shutil

import duckdb

import prepline
from benchmarks.bench_chain import LENGTH, ROWS, chain
from benchmarks.harness import Bench, Target, call
from prepline.examples import copy_examples
from prepline.exporting.script import export_sql
from prepline.preview.lineage import lineage
from prepline.preview.spelling import text_rows
from prepline.testing.pinning import pin_test
from prepline.testing.places import folder_of
from prepline.testing.running import run_tests


def run(bench: Bench) -> None:
    (small,) = copy_examples(bench.folder, ["revenue"])
    measure(bench, "Small flow", prepline.load(small), "result", "Revenue", ["Amount"], 1)

    reference = prepline.load(bench.reference_flow("parquet"))
    origins = ["l_discount", "l_extendedprice"]
    measure(bench, f"TPC-H SF{bench.scale:g}", reference, "result", "revenue", origins, 3)

    lines = "".join(f"{number},name {number},{number}.25\n" for number in range(ROWS))
    (bench.folder / "rows.csv").write_text("id,name,amount\n" + lines)
    long = prepline.Flow(chain(1, 1, grows=False), bench.folder / "chain.flow.yaml")
    measure(bench, f"{LENGTH} nodes", long, f"n{LENGTH}", "amount", ["amount"], 10)


def measure(
    bench: Bench,
    title: str,
    flow: prepline.Flow,
    node: str,
    column: str,
    origins: list[str],
    seconds_to_pin: float,
) -> None:
    def previewed() -> list[list[str | None]]:
        with prepline.Previewer() as cold:
            return cold.preview(flow, node, scan="all", limit=ROWS).text_rows()

    def in_plain_duckdb(sql: str) -> list[list[str | None]]:
        with duckdb.connect() as plain:
            return text_rows(plain.sql(sql).to_arrow_table())

    rows, script = previewed(), export_sql(flow).sql
    exporting = call(lambda: export_sql(flow).sql, answer=in_plain_duckdb)
    bench.compare(f"{title}, export", {"prepline": exporting}, Target(seconds=2), expect=rows)
    contenders = {"script": call(lambda: in_plain_duckdb(script)), "exact preview": call(previewed)}
    bench.compare(f"{title}, running the exported script", contenders, Target(ratio=2))

    with prepline.Previewer() as warm:  # as in the designer, where the node has been previewed
        warm.preview(flow, node, scan="all")

        def followed() -> list[str]:
            links = lineage(flow, node, column, previewer=warm).comes_from
            return sorted(link.column for link in links if link.how == "read")

        contenders = {"prepline": call(followed)}
        bench.compare(f"{title}, lineage", contenders, Target(seconds=0.5), expect=origins)
        pinning = call(
            lambda: pin_test(flow, node, rows=[1], reduce=True, previewer=warm),
            answer=lambda pinned: pinned.fixture.expected.rows[0][0],
            before=lambda: shutil.rmtree(folder_of(flow.path), ignore_errors=True),
        )
        target = Target(seconds=seconds_to_pin)
        bench.compare(f"{title}, pinning a row", {"prepline": pinning}, target, expect=rows[0][0])
    testing = {"prepline": call(lambda: [outcome.status for outcome in run_tests(flow)])}
    bench.compare(f"{title}, running that test", testing, Target(seconds=2), expect=["passed"])
