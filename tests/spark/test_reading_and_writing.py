"""Files on Spark: the same values, types and order as on DuckDB, read where the rows are."""

import sqlite3
from contextlib import closing

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from prepline.engines.spark import session

COPY = "nodes:\n  rows: {type: source, path: %s}\n  out: {type: output, input: rows, path: %s}"
# Past what a source's sample holds.
PLAIN = "id,amount,note\n" + "".join(f"{n},{n % 7},{'n' * 60}\n" for n in range(20_000))


def through_this_machine(result):
    return [notice.node for notice in result.notices if "this machine" in notice.message]


def test_awkward_text_is_read_and_written_in_the_cluster(folder, both):
    folder.write(
        "in/b [1] 100%+é.csv", '\ufeffk;"v ""1"""\r\n"";" x"\r\n\r\n5" pipe;#\r\n;\r\nk;\r\n'
    )
    folder.write("in/a.csv", 'k;"v ""1"""\n"a;b";"line\r\nbreak\n\nagain"\n\\;\'\0\n')
    folder.write("in/c.csv", "k;extra\nshort\nlast;1,5;\n")
    expected, got, result = both(folder.flow(COPY % ("in, file_column: file", "out.csv")))
    assert got == expected
    assert (result.row_counts["out"], through_this_machine(result)) == (7, [])


def test_rows_keep_their_order_across_pieces_and_files(folder, both, monkeypatch):
    for key in ("maxPartitionBytes", "openCostInBytes"):
        monkeypatch.setitem(session.FILE_SETTINGS, f"spark.sql.files.{key}", "500000")
    folder.write("in/1.csv", "id,amount,note\n-1,0,first\n")
    folder.write("in/2 +%41.csv", PLAIN)
    folder.write("in/3.csv", "id,amount,note\n-2,0,last")
    expected, got, result = both(folder.flow(COPY % ("in", "out.csv")))
    assert got == expected
    assert (result.row_counts["out"], through_this_machine(result)) == (20_002, [])


@pytest.mark.parametrize(
    "last", [b"0,2.5,a late decimal\n", b'0,1,"a late\nline break"\n', b"0,1,caf\xe9\n"]
)
def test_a_late_value_is_never_changed(folder, both, last):
    folder.write("in.csv", PLAIN.encode() + last)
    flow = folder.flow("""
        nodes:
          rows: {type: source, path: in.csv}
          few: {type: filter, input: rows, where: id < 2}
          out: {type: output, input: few, path: out.csv}
        """)
    expected, got, result = both(flow)
    assert got == expected
    assert through_this_machine(result) == []


def test_a_type_widens_for_a_row_that_is_filtered_out(folder, on_spark):
    folder.write("in.csv", PLAIN + "99999,007,code\n")
    flow = folder.flow("""
        nodes:
          rows: {type: source, path: in.csv}
          few: {type: filter, input: rows, where: id < 2}
          out: {type: output, input: few, path: out.parquet}
        """)
    on_spark(flow)
    written = duckdb.read_parquet(str(folder.path / "out.parquet"))
    assert written.select("amount").fetchall() == [("0",), ("1",)]


def test_parquet_keeps_its_types(folder, both):
    columns = """n::INT AS id, n * 1.25 AS amount, DATE '1500-03-01' + n::INT AS day,
        [n, NULL] AS ns,
        TIMESTAMP '2025-03-09 02:30:00.5' AS seen, TIMESTAMPTZ '2025-01-01 00:00:00Z' AS zoned,
        {'city': 'Cork' || n} AS address, 'x'::BLOB AS raw, n::FLOAT AS ratio"""
    for number in (1, 2):
        rows = duckdb.sql(f"SELECT {columns} FROM range({number * 3}, 0, -1) AS numbers(n)")
        rows.write_parquet(str(folder.path / f"in{number}.parquet"))

    def read(path):
        rows = duckdb.read_parquet(str(path))
        return rows.description, rows.select("COLUMNS(*)::VARCHAR").fetchall()

    flow = folder.flow(COPY % ("in*.parquet", "out.parquet"))
    expected, got, result = both(flow, "out.parquet", read)
    assert got == expected
    assert (result.row_counts["out"], through_this_machine(result)) == (9, [])


def test_a_column_that_duckdb_renames_keeps_its_values(folder, on_spark):
    pq.write_table(pa.table({"a": [1], "A": [2]}), folder.path / "in.parquet")
    on_spark(folder.flow(COPY % ("in.parquet", "out.csv, columns: {second: A_1}")))
    assert folder.read_csv("out.csv") == [["second"], ["2"]]


def test_an_output_keeps_its_own_spellings(folder, both):
    settings = 'out.csv, delimiter: ";", decimal: ",", date_format: "%d.%m.%Y", encoding: cp1252'
    flow = folder.flow(COPY % ("t.csv", settings), t="day,amount,name\n2025-03-01,1.50,é;\n,,\n")
    expected, got, _ = both(flow)
    assert got == expected == b'day;amount;name\n01.03.2025;1,50;"\xe9;"\n'


def test_what_only_duckdb_reads_or_writes_goes_through_this_machine(folder, on_spark):
    folder.write("_in.csv", "id,at,none\n2,09:30:00,\n3,,\n")
    with closing(sqlite3.connect(folder.path / "shop.db")) as database:
        database.executescript(
            "CREATE TABLE t (id INTEGER PRIMARY KEY, at TEXT, none);INSERT INTO t VALUES (2, '', 1)"
        )
        flow = folder.flow(COPY % ("_in.csv", "shop.db, table: t, mode: upsert, keys: [id]"))
        result = on_spark(flow)
        rows = database.execute("SELECT * FROM t").fetchall()
    assert rows == [(2, "09:30:00", None), (3, None, None)]
    assert sorted(through_this_machine(result)) == ["out", "rows"]
