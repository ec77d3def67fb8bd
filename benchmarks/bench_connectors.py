"""Each connector, reading and writing, against its library alone.

Rows are read into Parquet, and written from it. Workbooks are read in bench_reading, and PostgreSQL
has bench_postgres.
"""

import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa
import xlsxwriter
from deltalake import DeltaTable, write_deltalake
from python_calamine import CalamineWorkbook

import prepline
from benchmarks.harness import Bench, Target, call

ROWS, ROWS_OF_A_WORKBOOK = 500_000, 50_000
DATA = """
SELECT i AS id, 'Customer ' || i % 5000 AS customer,
  (i * 37 % 100000 / 100)::DECIMAL(12,2) AS amount, i % 50 AS qty,
  DATE '2020-01-01' + (i % 2000)::INTEGER AS day, 'note é ' || i AS note
FROM range($1) AS numbers(i)
"""
FLOW = """
prepline: 1
nodes:
  rows: {{type: source, {source}}}
  out: {{type: output, input: rows, {target}}}
"""
Database = duckdb.DuckDBPyConnection
Rows = duckdb.DuckDBPyRelation


@dataclass(frozen=True)
class Format:
    suffix: str
    read: Callable[[Database, str], Rows]
    write: Callable[[Database, Rows, str], object]
    settings: str = ""


def _read_file(database: Database, path: str) -> Rows:
    return database.sql(f"FROM '{path}'")


def _copy(options: str, database: Database, rows: Rows, path: str) -> None:
    database.execute(f"COPY rows TO '{path}' {options}")


def _read_sqlite(database: Database, path: str) -> Rows:
    with closing(sqlite3.connect(path)) as connection:
        cursor = connection.execute("SELECT * FROM t")
        columns = list(zip(*cursor.fetchall(), strict=True))
    return database.from_arrow(pa.table(columns, [about[0] for about in cursor.description]))


def _write_sqlite(database: Database, rows: Rows, path: str) -> None:
    plain = rows.select("* REPLACE (amount::DOUBLE AS amount, day::TEXT AS day)").fetchall()
    with closing(sqlite3.connect(path)) as connection, connection:
        types = "id INTEGER, customer TEXT, amount DECIMAL(12,2), qty INTEGER, day DATE, note TEXT"
        connection.execute(f"CREATE TABLE t ({types})")
        connection.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", plain)


def _read_duckdb(database: Database, path: str) -> Rows:
    return database.execute(f"ATTACH '{path}' AS other (READ_ONLY)").table("other.t")


def _write_duckdb(database: Database, rows: Rows, path: str) -> None:
    database.execute(f"ATTACH '{path}' AS other; CREATE TABLE other.t AS FROM rows")


def _read_delta(database: Database, path: str) -> Rows:
    return database.from_arrow(DeltaTable(path).to_pyarrow_table(engine="datafusion"))


def _write_delta(database: Database, rows: Rows, path: str) -> None:
    write_deltalake(path, rows.to_arrow_table())


def _read_workbook(database: Database, path: str) -> Rows:
    sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
    names, *rows = sheet.to_python()
    return database.from_arrow(pa.table(list(zip(*rows, strict=True)), names))


def _write_workbook(database: Database, rows: Rows, path: str) -> None:
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(path, options) as workbook:
        sheet = workbook.add_worksheet()
        for number, cells in enumerate([rows.columns, *rows.fetchall()]):
            sheet.write_row(number, 0, cells)


FORMATS = [
    Format("parquet", _read_file, partial(_copy, "")),
    Format("csv", _read_file, partial(_copy, "")),
    Format("csv.gz", _read_file, partial(_copy, "")),
    Format("jsonl", _read_file, partial(_copy, "(FORMAT json)")),
    Format("json", _read_file, partial(_copy, "(FORMAT json, ARRAY true)")),
    Format("sqlite", _read_sqlite, _write_sqlite, ", table: t"),
    Format("duckdb", _read_duckdb, _write_duckdb, ", table: t"),
    Format("delta", _read_delta, _write_delta, ", format: delta"),
]
PARQUET, WORKBOOK = FORMATS[0], Format("xlsx", _read_workbook, _write_workbook)


def _by_hand(source: Format, old: Path, target: Format, new: Path) -> None:
    with duckdb.connect() as database:
        target.write(database, source.read(database, str(old)), str(new))


def _compare(bench: Bench, title: str, source: Format, target: Format, count: int) -> None:
    first, old = bench.folder / "first.parquet", bench.folder / f"old{count}.{source.suffix}"
    new = bench.folder / f"new.{target.suffix}"
    if not old.exists():
        duckdb.sql(DATA, params=[count]).write_parquet(str(first))
        _by_hand(PARQUET, first, source, old)
    text = FLOW.format(
        source=f"path: {old.name}{source.settings}", target=f"path: {new.name}{target.settings}"
    )
    flow = prepline.load(bench.flow(text))

    def totals(_: object) -> object:
        with duckdb.connect() as database:
            sums = "count(*), sum(amount::DECIMAL(12,2)), max(day::DATE), sum(hash(id::INT, note))"
            found = target.read(database, str(new)).aggregate(sums).fetchall()
        shutil.rmtree(new) if new.is_dir() else new.unlink()
        return found

    contenders = {
        "prepline": call(lambda: prepline.run(flow), answer=totals),
        "library alone": call(partial(_by_hand, source, old, target, new), answer=totals),
    }
    bench.compare(f"{title}, {count:,} rows", contenders, Target(ratio=2))


def run(bench: Bench) -> None:
    count = round(ROWS * bench.scale)
    _compare(bench, "Read and write parquet", PARQUET, PARQUET, count)
    for format in FORMATS[1:]:
        _compare(bench, f"Read {format.suffix}", format, PARQUET, count)
        _compare(bench, f"Write {format.suffix}", PARQUET, format, count)
    _compare(bench, "Write xlsx", PARQUET, WORKBOOK, round(ROWS_OF_A_WORKBOOK * bench.scale))
