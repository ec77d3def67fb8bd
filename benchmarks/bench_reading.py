"""Reading files: checked CSV, workbooks, a first look, and how each format grows with its rows."""

from pathlib import Path

import duckdb
from python_calamine import CalamineWorkbook

import prepline
from benchmarks.bench_run import compare_runs
from benchmarks.connector_formats import FORMATS, PARQUET, WORKBOOK, Format, data
from benchmarks.harness import Bench, Contender, Target, call

FEW_ROWS = {"csv": 200_000, "parquet": 200_000, "json": 20_000, "jsonl": 20_000, "xlsx": 20_000}
TOTAL = """prepline: 1
nodes:
  src: {{type: source, path: {name}}}
  total:
    type: aggregate
    input: src
    measures:
      - {{name: qty, function: sum, column: qty}}
      - {{name: id, function: max, column: id}}
      - {{name: customer, function: max, column: customer}}
      - {{name: amount, function: sum, column: amount}}
      - {{name: day, function: max, column: day}}
      - {{name: note, function: count, column: note}}
"""


def write(folder: Path, format: Format, rows: int) -> Path:
    path = folder / f"rows_{rows}.{format.suffix}"
    with duckdb.connect() as database:
        format.write(database, database.sql(data(rows)), str(path))
    return path


def total(bench: Bench, path: Path, rows: int) -> Contender:
    """Reads and checks every value, from cold. Its answer is whether the sum is right."""
    flow = prepline.load(bench.flow(TOTAL.format(name=path.name), path.name))

    def compute() -> str | None:
        with prepline.Previewer() as previewer:
            return previewer.preview(flow, "total", scan="all").text_rows()[0][0]

    return call(compute, answer=lambda qty: int(qty) == sum(n % 50 for n in range(rows)))


def first_look(bench: Bench) -> None:
    path = bench.tpch("csv") / "lineitem.csv"
    text = f"prepline: 1\nnodes: {{src: {{type: source, path: '{path}'}}}}"
    flow = prepline.load(bench.flow(text, "look"))

    def look() -> int:
        with prepline.Previewer() as previewer:
            return len(previewer.preview(flow, "src", scan=20_000).table)

    title = f"First 20,000 rows of a {path.stat().st_size / 1e6:,.0f} MB CSV, from cold"
    bench.compare(title, {"prepline": call(look)}, Target(seconds=0.3), expect=1000)


def run(bench: Bench) -> None:
    compare_runs(bench, "csv", bench.scale, Target(ratio=1.6) if bench.scale >= 1 else None)
    first_look(bench)
    formats = {format.suffix: format for format in (*FORMATS, PARQUET, WORKBOOK)}
    for suffix, count in FEW_ROWS.items():
        few = int(bench.scale * count)
        paths = {rows: write(bench.folder, formats[suffix], rows) for rows in (10 * few, few)}
        contenders = {f"{rows:,} rows": total(bench, path, rows) for rows, path in paths.items()}
        bench.compare(f"Ten times the rows, {suffix}", contenders, Target(ratio=12), expect=True)
    large = paths[10 * few]
    alone = call(
        lambda: (
            CalamineWorkbook.from_path(large)
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()
        ),
        answer=lambda cells: len(cells) == 10 * few + 1,
    )
    contenders = {"prepline": total(bench, large, 10 * few), "python-calamine": alone}
    bench.compare(f"A workbook of {10 * few:,} rows", contenders, Target(ratio=1.5), expect=True)
