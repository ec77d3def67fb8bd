"""The 22 TPC-H queries as flows, against DuckDB's own SQL, with Polars beside them.

Each contender starts with nothing open, reads Parquet and writes its answer as Parquet.
"""

import os
import re
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from statistics import geometric_mean

import duckdb

import prepline
from benchmarks.harness import FLOWS, TABLES, Bench, Contender, call
from benchmarks.tpch_flows import NUMBERS, saved_flow
from benchmarks.tpch_polars import QUERIES, Data


def fraction(scale: float) -> Decimal:
    """The one parameter that depends on the scale."""
    return round(Decimal("0.0001") / Decimal(str(scale)), 10).normalize()


def by_hand(number: int, data: Path, scale: float, target: Path) -> None:
    queries = (FLOWS / "tpch" / "queries.sql").read_text(encoding="utf-8").split(";")
    query = queries[number - 1].format(fraction=f"{fraction(scale):f}")
    tables = ", ".join(
        f"{name} AS NOT MATERIALIZED (FROM {_quoted(data / f'{name}.parquet')})"
        for name in TABLES
        if re.search(rf"\b{name}\b", query)
    )
    with duckdb.connect() as connection:
        connection.execute(f"COPY (WITH {tables} FROM ({query})) TO {_quoted(target)}")


def _quoted(path: Path) -> str:
    return "'" + path.as_posix().replace("'", "''") + "'"


def variables(number: int, scale: float) -> dict[str, str]:
    return {"fraction": f"{fraction(scale):f}"} if number == 11 else {}


class Close(float):
    """A float whose last digits depend on the order of adding."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, int | float | Decimal) and abs(self - float(other)) <= 1e-9 * abs(
            self
        )

    __hash__ = float.__hash__


def taken_answer(path: Path) -> list[tuple[object, ...]]:
    """The file's column names, and its rows in order. Removes it."""
    with duckdb.connect() as connection:
        rows = connection.execute("FROM read_parquet($1)", [str(path)]).fetchall()
        names = tuple(column[0] for column in connection.description)
    path.unlink()
    return [names, *(tuple(Close(v) if isinstance(v, float) else v for v in row) for row in rows)]


def contenders(bench: Bench, number: int) -> dict[str, Contender]:
    data, scale, target = bench.tpch(), bench.scale, bench.folder / f"q{number:02}.parquet"
    flow = prepline.load(saved_flow(bench, number))
    work: dict[str, Callable[[], object]] = {
        "prepline": lambda: prepline.run(flow, variables(number, scale)),
        "Polars": lambda: QUERIES[number](Data(data, fraction(scale))).sink_parquet(target),
        "DuckDB": lambda: by_hand(number, data, scale, target),
    }
    return {name: call(one, answer=lambda _: taken_answer(target)) for name, one in work.items()}


def run(bench: Bench) -> None:
    """QUERIES=1,9 in the environment runs only those. From scale 10, two rounds are enough."""
    chosen = [int(n) for n in os.environ.get("QUERIES", "").split(",") if n] or NUMBERS
    is_long = bench.scale >= 10
    rounds = min(bench.rounds, 2) if is_long else None
    for table in TABLES:  # so that whoever goes first does not pay for the disk
        with (bench.tpch() / f"{table}.parquet").open("rb") as file:
            while file.read(1 << 24):
                pass
    ratios: dict[str, dict[int, float]] = {"prepline": {}, "Polars": {}}
    for number in chosen:
        title = f"TPC-H {number}, SF{bench.scale:g}"
        results = bench.compare(
            title, contenders(bench, number), rounds=rounds, warm_up=not is_long
        )
        for name, its_ratios in ratios.items():
            its_ratios[number] = results[name].ratio_to(results["DuckDB"])
    ours, polars = ratios.values()
    print(f"\nTPC-H, SF{bench.scale:g}, against DuckDB")
    print(f"  Polars: {geometric_mean(polars.values()):.2f}x, at worst {max(polars.values()):.2f}x")
    worst = max(ours, key=ours.__getitem__)
    if bench.scale >= 1:
        bench.judge("TPC-H, geometric mean", geometric_mean(ours.values()), 1.15, "x")
        bench.judge(f"TPC-H, the worst (query {worst})", ours[worst], 1.5, "x")
    else:  # planning outweighs the work
        print(f"  prepline: {geometric_mean(ours.values()):.2f}x, at worst {ours[worst]:.2f}x")
