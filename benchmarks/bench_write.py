"""Writing: ten times the rows in each format, and a plain copy against hand-written DuckDB."""

import shutil
from pathlib import Path

import duckdb
from python_calamine import CalamineWorkbook

import prepline
from benchmarks.harness import Bench, Contender, Target, call, script
from benchmarks.harness import prepline as command

ROWS = {"csv": 100_000, "parquet": 100_000, "jsonl": 20_000, "json": 20_000, "xlsx": 10_000}
MODES = {"overwrite": "", "upsert": ", mode: upsert, keys: [id]"}
FLOW = """
prepline: 1
nodes:
  rows: {{type: source, path: {source}}}
  out: {{type: output, input: rows, path: {target}{settings}}}
"""
FILTERING_FLOW = """
prepline: 1
nodes:
  orders: {{type: source, path: "{source}"}}
  large: {{type: filter, input: orders, where: o_totalprice > 50000}}
  taxed: {{type: formula, input: large, columns: {{taxed: o_totalprice * 1.2}}}}
  out: {{type: output, input: taxed, path: out.{format}}}
"""
FILTERING_BY_HAND = """
import sys, duckdb
duckdb.execute('''
    COPY (SELECT *, o_totalprice * 1.2 AS taxed FROM {reader} WHERE o_totalprice > 50000)
    TO 'out.{format}'
''', sys.argv[1:])
"""
READERS = {
    "parquet": "read_parquet($1)",
    "csv": "read_csv($1, types = {'o_totalprice': 'DECIMAL(15,2)'})",
}


def make_rows(path: Path, start: int, count: int) -> None:
    duckdb.sql(
        "SELECT range AS id, 'name ' || range % 977 AS name, (range / 100)::DECIMAL(12,2) AS price,"
        " DATE '2020-01-01' + (range % 2000)::INTEGER AS day FROM range($1, $2)",
        params=[start, start + count],
    ).write_parquet(str(path))


def ids_in(path: Path) -> list[int]:
    if path.suffix == ".xlsx":
        rows = (
            CalamineWorkbook.from_path(path)
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()[1:]
        )
    else:
        rows = duckdb.execute("SELECT id FROM query_table($1)", [str(path)]).fetchall()
    return [row[0] for row in rows]


def writing(bench: Bench, format: str, mode: str, count: int) -> Contender:
    """An upsert updates half of the target's rows, and adds as many."""
    start = count // 2 if mode == "upsert" else 0
    old, target = bench.folder / f"old{count}.{format}", bench.folder / f"new{count}.{format}"

    def flow(first: int, path: Path, settings: str) -> prepline.Flow:
        source = f"rows{first}-{count}.parquet"
        make_rows(bench.folder / source, first, count)
        text = FLOW.format(source=source, target=path.name, settings=settings)
        return prepline.load(bench.flow(text))

    prepline.run(flow(0, old, ""))
    timed = flow(start, target, MODES[mode])

    def reset() -> None:
        target.unlink(missing_ok=True)
        if mode == "upsert":
            shutil.copyfile(old, target)

    return call(
        lambda: prepline.run(timed),
        answer=lambda _: ids_in(target) == list(range(start + count)),
        before=reset,
    )


def compare_filtering(bench: Bench, format: str) -> None:
    source, out = bench.tpch(format) / f"orders.{format}", bench.folder / f"out.{format}"

    def answer(_: str) -> object:
        """It depends on the order of the rows."""
        numbered = "SELECT *, row_number() OVER () AS place FROM query_table($1)"
        query = f"SELECT count(*), sum(hash(place, o_orderkey, taxed::TEXT)) FROM ({numbered})"
        found = duckdb.execute(query, [str(out)]).fetchall()
        out.unlink()
        return found

    flow = bench.flow(FILTERING_FLOW.format(source=source.as_posix(), format=format))
    by_hand = FILTERING_BY_HAND.format(reader=READERS[format], format=format)
    contenders = {
        "prepline run": command("run", flow, cwd=bench.folder, answer=answer),
        "DuckDB script": script(by_hand, source, cwd=bench.folder, answer=answer),
    }
    bench.compare(f"Filter and write orders in their order, SF{bench.scale:g} {format}", contenders)


def run(bench: Bench) -> None:
    for format in READERS:
        compare_filtering(bench, format)
    for format, rows in ROWS.items():
        for mode in MODES:
            counts = [round(rows * bench.scale) * times for times in (10, 1)]
            contenders = {f"{n:,} rows": writing(bench, format, mode, n) for n in counts}
            title = f"Ten times the rows: {mode} {format}"
            bench.compare(title, contenders, Target(ratio=12), expect=True)
