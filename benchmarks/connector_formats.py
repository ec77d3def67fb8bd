"""How each format is read and written with its library alone, and a comparison with Prepline."""

import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import duckdb
import pyarrow as pa
import xlsxwriter
from deltalake import DeltaTable, write_deltalake
from python_calamine import CalamineWorkbook

import prepline
from benchmarks.harness import Bench, Target, call

VALUES = {
    "id": "i",
    "customer": "'Customer ' || i % 5000",
    "amount": "(i * 37 % 100000 / 100)::DECIMAL(12,2)",
    "qty": "i % 50",
    "day": "DATE '2020-01-01' + (i % 2000)::INTEGER",
    "note": "'note é ' || i",
}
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
    share: float = 1  # of the rows, for a format that is slow


def _read_file(database: Database, path: str) -> Rows:
    return database.sql(f"FROM '{path}'")


def _read_csv(options: str, database: Database, path: str) -> Rows:
    return database.sql(f"FROM read_csv('{path}', {options})")


def _copy(options: str, database: Database, rows: Rows, path: str) -> None:
    database.execute(f"COPY rows TO '{path}' {options}")


def _edited(edit: Callable[[str], bytes], database: Database, rows: Rows, path: str) -> None:
    _copy("", database, rows, path)
    Path(path).write_bytes(edit(Path(path).read_text("utf-8")))


def _untidy(name: str, options: str, edit: Callable[[str], bytes]) -> Format:
    """DuckDB is told how the file is laid out, where Prepline has to find out."""
    return Format(f"{name}.csv", partial(_read_csv, options), partial(_edited, edit))


def _read_sqlite(database: Database, path: str) -> Rows:
    with closing(sqlite3.connect(path)) as connection:
        cursor = connection.execute("SELECT * FROM t")
        columns = list(zip(*cursor.fetchall(), strict=True))
    return database.from_arrow(pa.table(columns, [about[0] for about in cursor.description]))


def _write_sqlite(database: Database, rows: Rows, path: str) -> None:
    columns = dict(zip(rows.columns, map(str, rows.types), strict=True))
    casts = {"DECIMAL(12,2)": "::DOUBLE", "DATE": "::TEXT"}
    plain = rows.select(", ".join(name + casts.get(type, "") for name, type in columns.items()))
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"CREATE TABLE t ({', '.join(map(' '.join, columns.items()))})")
        insert = f"INSERT INTO t VALUES ({', '.join('?' * len(columns))})"
        connection.executemany(insert, plain.fetchall())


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


PARQUET = Format("parquet", _read_file, partial(_copy, ""))
WORKBOOK = Format("xlsx", _read_workbook, _write_workbook, share=0.05)
FORMATS = [
    Format("csv", _read_file, partial(_copy, "")),
    Format("csv.gz", _read_file, partial(_copy, ""), share=0.5),
    Format("jsonl", _read_file, partial(_copy, "(FORMAT json)")),
    Format("json", _read_file, partial(_copy, "(FORMAT json, ARRAY true)"), share=0.5),
    Format("sqlite", _read_sqlite, _write_sqlite, ", table: t", share=0.4),
    Format("duckdb", _read_duckdb, _write_duckdb, ", table: t"),
    Format("delta", _read_delta, _write_delta, ", format: delta"),
]
ONLY_READ = [
    Format("jsonl.gz", _read_file, partial(_copy, "(FORMAT json)"), share=0.5),
    _untidy("titled", "skip = 2", lambda text: f"Sales report\n\n{text}".encode()),
    _untidy("windows-1252", "encoding = 'latin-1'", lambda text: text.encode("cp1252")),
    _untidy("spaced", "delim = ', '", lambda text: text.replace(",", ", ").encode()),
    _untidy("stray-quotes", "quote = ''", lambda t: t.replace("note é 49", '"Big" 49').encode()),
]


def _by_hand(source: Format, old: Path, target: Format, new: Path) -> None:
    with duckdb.connect() as database:
        target.write(database, source.read(database, str(old)), str(new))


def data(count: int, width: int = len(VALUES)) -> str:
    """The named columns, and then more of the same kinds."""
    values = islice(cycle(VALUES.items()), width)
    listed = (
        f"{value} AS {name}{number if number >= len(VALUES) else ''}"
        for number, (name, value) in enumerate(values)
    )
    return f"SELECT {', '.join(listed)} FROM range({count}) AS numbers(i)"


def compare(
    bench: Bench, source: Format, target: Format, count: int, width: int = len(VALUES)
) -> None:
    first, new = bench.folder / "first.parquet", bench.folder / f"new.{target.suffix}"
    old = bench.folder / f"old{count}x{width}.{source.suffix}"
    if not old.exists():
        duckdb.sql(data(count, width)).write_parquet(str(first))
        _by_hand(PARQUET, first, source, old)
    text = FLOW.format(
        source=f"path: {old.name}{source.settings}", target=f"path: {new.name}{target.settings}"
    )
    flow = prepline.load(bench.flow(text))

    def totals(_: object) -> object:
        with duckdb.connect() as database:
            sums = "count(*), sum(amount::DECIMAL(12,2)), max(day::DATE), sum(hash(id::INT, note))"
            rows = target.read(database, str(new))
            found = rows.columns, rows.aggregate(sums).fetchall()
        shutil.rmtree(new) if new.is_dir() else new.unlink()
        return found

    contenders = {
        "prepline": call(lambda: prepline.run(flow), answer=totals),
        "library alone": call(partial(_by_hand, source, old, target, new), answer=totals),
    }
    title = f"{source.suffix} to {target.suffix}, {count:,} rows of {width:,} columns"
    bench.compare(title, contenders, Target(ratio=2))
