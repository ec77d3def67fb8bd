"""Each operator from Parquet to Parquet, against hand-written SQL, and at ten times the rows."""

import json
import math
import os
from collections.abc import Callable
from pathlib import Path

import duckdb

import prepline
from benchmarks.harness import Bench, Contender, Target, call
from benchmarks.operator_cases import CASES, TABLES, Case

ROWS_AT_SCALE_1 = 1_500_000


def contents(path: Path, *, in_order: bool) -> object:
    """The file's column names and types, its row count, and a checksum."""
    with duckdb.connect() as connection:
        columns = connection.execute("DESCRIBE FROM read_parquet($1)", [str(path)]).fetchall()
        # Sums of floats differ in their last digits with the order of adding.
        values = [
            f'"{name}"::FLOAT' if type == "DOUBLE" else f'"{name}"' for name, type, *_ in columns
        ]
        row = ", ".join([*values, *(["file_row_number"] if in_order else [])])
        query = f"SELECT count(*), sum(hash({row})) FROM read_parquet($1)"
        return [column[:2] for column in columns], connection.execute(query, [str(path)]).fetchall()


def ours(bench: Bench, case: Case, scale: float) -> Contender:
    lines = ["prepline: 1", "nodes:"]
    for name, (table, columns) in TABLES.items():
        if name in case.reads:
            path = json.dumps((bench.tpch("parquet", scale) / f"{table}.parquet").as_posix())
            lines.append(f"  all_{name}: {{type: source, path: {path}}}")
            lines.append(f"  {name}: {{type: select, input: all_{name}, columns: [{columns}]}}")
    lines += [f"  {name}: {{{settings}}}" for name, settings in case.before.items()]
    lines += [f"  it: {{{case.settings}}}", "  out: {type: output, input: it, path: ours.parquet}"]
    flow = prepline.load(bench.flow("\n".join(lines), f"operator-{scale:g}"))
    return writing(bench.folder / "ours.parquet", lambda: prepline.run(flow), case)


def by_hand(bench: Bench, case: Case, scale: float) -> Contender:
    def quoted(path: Path) -> str:
        return "'" + path.as_posix().replace("'", "''") + "'"

    data, target = bench.tpch("parquet", scale), bench.folder / "theirs.parquet"
    tables = ", ".join(
        f"{name} AS NOT MATERIALIZED (SELECT {columns}, file_row_number AS n "
        f"FROM read_parquet({quoted(data / f'{table}.parquet')}))"
        for name, (table, columns) in TABLES.items()
    )

    def work() -> None:
        with duckdb.connect() as connection:
            connection.execute(f"COPY (WITH {tables} FROM ({case.sql})) TO {quoted(target)}")

    return writing(target, work, case)


def writing(path: Path, work: Callable[[], object], case: Case) -> Contender:
    return call(
        work,
        answer=lambda _: contents(path, in_order=case.has_order),
        before=lambda: path.unlink(missing_ok=True),
    )


def run(bench: Bench) -> None:
    """OPERATORS=pivot,window in the environment runs only the cases that begin so."""
    chosen = tuple(os.environ.get("OPERATORS", "").split(","))
    rows = ROWS_AT_SCALE_1 * bench.scale
    n_log_n = 10 * math.log(rows) / math.log(rows / 10)
    target = Target(ratio=1.2) if bench.scale >= 1 else None  # below that, start-up outweighs it
    for name, case in CASES.items():
        if name.startswith(chosen):
            sides = {"prepline": ours, "by hand": by_hand}
            contenders = {side: make(bench, case, bench.scale) for side, make in sides.items()}
            large = bench.compare(f"{name}, SF{bench.scale:g}", contenders, target)["prepline"]
            tenth = {"prepline": ours(bench, case, bench.scale / 10)}
            small = bench.compare(f"{name}, SF{bench.scale / 10:g}", tenth)["prepline"]
            growth = large.seconds / small.seconds
            bench.judge(f"{name}, growth at 10 times the rows", growth, round(n_log_n, 1), "x")
