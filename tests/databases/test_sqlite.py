import os
import subprocess
import sys
from contextlib import closing

import duckdb
import pytest

import prepline
from prepline.connectors.databases import duckdb_file, sqlite_file

MANY = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})"


@pytest.mark.parametrize(
    ("declared", "values", "kind", "shown"),
    [
        ("INTEGER", "(1), (NULL)", "integer", ["1", None]),
        ("INTEGER", "(1), (2.75)", "float", ["1.0", "2.75"]),
        ("INTEGER", "(9007199254740993), (2.75)", "text", ["9007199254740993", "2.75"]),
        ("INTEGER", "(1), ('n/a')", "text", ["1", "n/a"]),
        ("TEXT", "('00420'), ('')", "text", ["00420", ""]),
        ("", "('007'), (7)", "text", ["007", "7"]),
        ("DECIMAL(10,2)", "(10), (0.1)", "decimal", ["10.00", "0.10"]),
        ("DECIMAL(10,2)", "(1.005)", "decimal", ["1.005"]),
        ("NUMERIC", "(0.1 + 0.2)", "float", ["0.30000000000000004"]),
        ("BOOLEAN", "(1), (0)", "boolean", ["true", "false"]),
        ("BOOLEAN", "(1), (2)", "integer", ["1", "2"]),
        ("DATE", "('2025-03-01')", "date", ["2025-03-01"]),
        ("DATE", "('2025-03-01 09:30:00')", "timestamp", ["2025-03-01 09:30:00"]),
        ("DATE", "('03/04/2025'), ('2025-02-30')", "text", ["03/04/2025", "2025-02-30"]),
        ("DATETIME", "('2025-03-01T09:30:00.1234567')", "text", ["2025-03-01T09:30:00.1234567"]),
        ("DATETIME", "(1740821400)", "integer", ["1740821400"]),
    ],
)
def test_no_value_is_changed_to_fit_a_type(sqlite, declared, values, kind, shown):
    sqlite.do(f"CREATE TABLE t (v {declared}); INSERT INTO t VALUES {values}")
    preview = sqlite.read()
    assert (preview.columns[0].kind, [row[0] for row in preview.text_rows()]) == (kind, shown)


@pytest.mark.parametrize(
    ("early", "late", "last"),
    [("i", "2.75", "2.75"), ("i", "'oops'", "oops"), ("i + 9007199254740992", "0.5", "0.5")],
)
def test_a_late_value_widens_the_type_in_a_run(sqlite, early, late, last):
    sqlite.do(
        f"CREATE TABLE t (v INTEGER); {MANY.format(rows=60_000)} "
        f"INSERT INTO t SELECT {early} FROM n; INSERT INTO t VALUES ({late})"
    )
    flow = sqlite.flow(
        """
        nodes:
          rows: {type: source, DB, table: t}
          out: {type: output, input: rows, path: out.csv}
        """
    )
    assert sqlite.folder.preview("rows", scan=10).types_provisional
    prepline.run(flow)
    rows = sqlite.folder.read_csv("out.csv")
    assert (len(rows), rows[-1]) == (60_002, [last])
    assert rows[1] in (["1"], ["1.0"], ["9007199254740993"])


def test_stray_text_cannot_be_sorted(sqlite):
    sqlite.do("CREATE TABLE t (v INTEGER); INSERT INTO t VALUES (10), (9), ('n/a')")
    sqlite.flow(
        """
        nodes:
          rows: {type: source, DB, table: t}
          sorted: {type: sort, input: rows, by: [{column: v}]}
        """
    )
    assert "n/a" in sqlite.folder.refusal("sorted")


def test_declared_types_apply(sqlite):
    sqlite.do("CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('2025-03-01')")
    assert sqlite.read(settings="types: {v: date}").columns[0].kind == "date"


@pytest.mark.parametrize(
    ("script", "order"),
    [
        ("CREATE TABLE t (k, v); CREATE INDEX i ON t (v); INSERT INTO t {}", "bac"),
        ("CREATE TABLE t (k PRIMARY KEY, v) WITHOUT ROWID; INSERT INTO t {}", "cab"),
        ("CREATE TABLE t (rowid, v); INSERT INTO t {}", "bac"),
        ("CREATE TABLE u (k, v); INSERT INTO u {}; CREATE VIEW t AS SELECT * FROM u", "bac"),
    ],
)
def test_rows_have_the_tables_order(sqlite, script, order):
    sqlite.do(script.format("VALUES (3, 'b'), (2, 'a'), (1, 'c')"))
    assert "".join(row[1] for row in sqlite.read().text_rows()) == order


def test_a_change_that_is_only_in_the_log_is_seen(sqlite):
    flow = sqlite.flow("nodes: {rows: {type: source, DB, table: t}}")
    with closing(sqlite.connect()) as writer, prepline.Previewer() as previewer:
        writer.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (v)")
        for count in (1, 2):
            writer.execute("INSERT INTO t VALUES (1)")
            assert previewer.preview(flow, "rows").row_count == count


def test_what_a_killed_writer_began_is_undone(sqlite):
    sqlite.do("CREATE TABLE t (v); INSERT INTO t VALUES (1)")
    script = (
        f"PRAGMA cache_size = 1; BEGIN; {MANY.format(rows=50_000)} INSERT INTO t SELECT i FROM n"
    )
    dies = f"import os, sqlite3; d = sqlite3.connect('shop.sqlite'); d.executescript({script!r})"
    subprocess.run(
        [sys.executable, "-c", f"{dies}; os._exit(0)"], cwd=sqlite.folder.path, check=True
    )
    assert (sqlite.folder.path / "shop.sqlite-journal").exists()
    assert sqlite.read().text_rows() == [["1"]]


@pytest.mark.parametrize(
    ("declared", "value", "stored"),
    [
        ("INTEGER", "2.75", 2.75),
        ("INTEGER", "'12'", 12),
        ("INTEGER", "'n/a'", "n/a"),
        ("TEXT", "10.50", "10.50"),
        ("TEXT", "0.1::DOUBLE + 0.2", "0.30000000000000004"),
        ("", "12345678901234567.89", "12345678901234567.89"),
        ("NUMERIC", "9007199254740993.00", 9007199254740993),
        ("INTEGER", "'00420'", None),
        ("NUMERIC", "'1e3'", None),
        ("REAL", "9007199254740993", None),
        ("DECIMAL(20,2)", "12345678901234567.89", None),
        ("REAL", "'nan'::DOUBLE", None),
    ],
)
@pytest.mark.parametrize("mode", ["mode: append", "mode: upsert, keys: [id]"])
def test_a_value_is_stored_unchanged_or_refused(sqlite, declared, value, stored, mode):
    sqlite.do(f"CREATE TABLE t (id, v {declared})")
    rows = f"SELECT 1 AS id, {value} AS v"
    if stored is None:
        assert 'column "v"' in sqlite.refusal(mode, rows)
    else:
        sqlite.write(mode, rows)
    assert sqlite.ask("SELECT v FROM t") == ([] if stored is None else [(stored,)])


@pytest.mark.parametrize(
    ("spelt", "type"),
    [
        ("2025-03-01T09:30:00", "TIMESTAMP"),
        ("2025-03-01 09:30:00.000000", "TIMESTAMP"),
        ("2025-03-01T09:30:00.120Z", "TIMESTAMPTZ"),
    ],
)
def test_moments_match_in_the_tables_own_spelling(sqlite, spelt, type):
    sqlite.do(f"CREATE TABLE t (k DATETIME, v); INSERT INTO t VALUES ('{spelt}', 1)")
    sqlite.write("mode: upsert, keys: [k]", f"SELECT {type} '{spelt}' AS k, 2 AS v")
    assert sqlite.ask("SELECT * FROM t") == [(spelt, 2)]


def test_a_conflict_clause_drops_no_row(sqlite):
    sqlite.do("CREATE TABLE t (id UNIQUE ON CONFLICT IGNORE)")
    assert "refused a row" in sqlite.refusal("mode: append", "id\n1\n1\n")


def test_overwrite_keeps_the_rows_that_others_refer_to(sqlite):
    sqlite.do(
        "CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1);"
        "CREATE TABLE child (id REFERENCES t); INSERT INTO child VALUES (1)"
    )
    sqlite.write("mode: overwrite", "id\n1\n2\n")
    assert '"child"' in sqlite.refusal("mode: overwrite", "id\n2\n")
    assert sqlite.ask("SELECT * FROM t") == [(1,), (2,)]


@pytest.mark.parametrize(("kind", "module"), [("sqlite", sqlite_file), ("duck", duckdb_file)])
def test_a_locked_database_says_so(request, monkeypatch, kind, module):
    database = request.getfixturevalue(kind)
    monkeypatch.setattr(module, "SECONDS_TO_WAIT", 0.05)
    database.do("CREATE TABLE t (id INTEGER)")
    with closing(database.connect()) as other:
        other.execute("BEGIN")
        other.execute("INSERT INTO t VALUES (1)")
        assert "locked by another program" in database.refusal("mode: append", "id\n2\n")
    assert database.write("mode: append", "id\n2\n") == {"inserted": 1}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("path: none.sqlite, table: t", 'no file "none.sqlite"'),
        ("path: text.db, table: t", "not a SQLite database"),
        ("path: plain.csv, table: t", "has no tables"),
        ("path: shop.sqlite, table: t, sheet: a", "sheet: this is for files"),
        ("path: shop.sqlite", "Choose from: t"),
        ("path: ../shop.sqlite, table: t", "outside the project"),
    ],
)
def test_wrong_settings_are_explained(sqlite, settings, words):
    sqlite.do("CREATE TABLE t (v)")
    sqlite.folder.write("text.db", "not a database " * 20)
    sqlite.flow(f"nodes: {{rows: {{type: source, {settings}}}}}", plain="a\n1\n")
    assert words in sqlite.folder.refusal("rows")
    assert not (sqlite.folder.path / "none.sqlite").exists()


def test_a_late_value_widens_beside_declared_types(sqlite):
    sqlite.do(
        f"CREATE TABLE t (v INTEGER, w INTEGER); {MANY.format(rows=2_000)} "
        "INSERT INTO t SELECT i, i FROM n; INSERT INTO t VALUES (0.5, 0.25)"
    )
    preview = sqlite.read(settings="types: {v: decimal}", limit=3_000)
    assert preview.text_rows()[-1] == ["0.5", "0.25"]


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
@pytest.mark.parametrize("kind", ["sqlite", "duck"])
def test_a_disk_with_no_room_loses_nothing(request, kind):
    import resource

    database = request.getfixturevalue(kind)
    database.do("CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('old')")
    rows = "SELECT sha256(range::TEXT) AS v FROM range(60000)"
    database.write("mode: append", f"{rows} LIMIT 0")
    duckdb.sql(rows).write_parquet(str(database.folder.path / "rows.parquet"))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises(prepline.PreplineError, match=r"disk|File too large"):
            prepline.run(database.folder.load())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert database.ask("SELECT * FROM t") == [("old",)]


@pytest.mark.parametrize(
    ("stored", "given"),
    [
        ("2024-01-02", "TIMESTAMP '2024-01-02'"),
        ("2024-01-02T00:00:00.000", "DATE '2024-01-02'"),
        ("2024-01-02 10:00:00", "TIMESTAMPTZ '2024-01-02 12:00:00+02'"),
        ("2024-01-02T10:00:00.500Z", "TIMESTAMP '2024-01-02 10:00:00.5'"),
    ],
)
def test_a_moment_of_another_type_finds_its_row(sqlite, stored, given):
    sqlite.do(f"CREATE TABLE t (k, v); INSERT INTO t VALUES ('{stored}', 'old')")
    sqlite.write("mode: upsert, keys: [k]", f"SELECT {given} AS k, 'new' AS v")
    assert sqlite.ask("SELECT * FROM t") == [(stored, "new")]
