import os
import sys
import threading
import time
from contextlib import closing

import pytest
import sqlglot
from sqlglot import parse_one

import prepline
from prepline.columns import POSITION
from prepline.connectors.databases import open_database, postgres_write
from prepline.connectors.databases.postgres_read import PostgresReader
from prepline.connectors.readers.settings import ReadSettings
from prepline.connectors.source import Place
from prepline.engines.jobs import Job
from prepline.errors import Cancelled
from prepline.plan.workspace import Workspace
from prepline.project import Project
from prepline.trees import to_sql

VALUES = [
    ("bigint", "9007199254740993", "integer", "9007199254740993"),
    ("numeric(30,10)", "12345678901234567890.0000000001", "decimal", None),
    ("numeric", "1.005", "decimal", None),
    ("numeric", "NaN", "text", None),
    ("numeric", "1" * 50, "text", None),
    ("money", "12.34", "decimal", None),
    ("float8", "0.30000000000000004", "float", None),
    ("text", "", "text", None),
    ("text", 'a,"b"\r\n\\.', "text", None),
    ("varchar(5)", "00420", "text", None),
    ("boolean", "true", "boolean", None),
    ("date", "0044-03-15 BC", "date", "0044-03-15 (BC)"),
    ("timestamp", "2025-03-01 09:30:00.000001", "timestamp", None),
    ("timestamptz", "2025-03-01 09:30:00+05:30", "timestamp", "2025-03-01 04:00:00"),
    ("interval", "1 mon -2 days", "text", None),
    ("jsonb", '{"a": 1.10}', "text", None),
    ("inet", "10.0.0.1", "text", None),
    ("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "uuid", None),
    ("bytea", "\\x00ff", "blob", ""),
    ("text[]", '{"a,\\"b\\\\",NULL,"NULL",""}', "list", ""),
    ("numeric(20,2)[]", "{123456789012345678.91}", "list", ""),
    ("int[]", "{}", "list", ""),
]


def test_values_come_and_go_unchanged(postgres):
    columns = ", ".join(f"c{n} {value[0]}" for n, value in enumerate(VALUES))
    values = ", ".join(f"'{value[1]}'" for value in VALUES)
    postgres.do(
        f"CREATE TABLE t ({columns}); CREATE TABLE copy (LIKE t); CREATE TABLE merged (LIKE t);"
        f"INSERT INTO t VALUES ({values}); INSERT INTO t DEFAULT VALUES"
    )
    preview = postgres.read()
    assert preview.readings[0].read_at
    for (_, given, kind, shown), column, cell in zip(
        VALUES, preview.columns, preview.text_rows()[0], strict=True
    ):
        assert column.kind == kind
        assert cell == given if shown is None else cell.startswith(shown)
    flow = postgres.flow(
        """
        time_zone: Asia/Tokyo
        nodes:
          rows: {type: source, DB, table: t}
          copy: {type: output, input: rows, DB, table: copy}
          merged: {type: output, input: rows, DB, table: merged, mode: upsert, keys: [c0]}
        """
    )
    prepline.run(flow)
    for table in ("copy", "merged"):
        assert postgres.ask(f"SELECT r::text FROM {table} r") == postgres.ask(
            "SELECT t::text FROM t"
        )


def test_a_late_numeric_widens_its_column(postgres):
    postgres.do(
        "CREATE TABLE t AS SELECT 1.5 AS v FROM generate_series(1, 2000);"
        "INSERT INTO t VALUES (1.005)"
    )
    assert postgres.read(limit=3000).text_rows()[-2:] == [["1.500"], ["1.005"]]


@pytest.mark.parametrize(
    ("declared", "value", "shown"),
    [
        ("integer", "2.75", "2.75"),
        ("smallint", "40000", "40000"),
        ("numeric(10,2)", "1.005", "1.005"),
        ("numeric(50,2)", "1.005", "1.005"),
        ("price", "1.005", "1.005"),
        ("money", "1.005", "1.005"),
        ("real", "16777217", "16777217"),
        ("integer", "'00420'", "00420"),
        ("numeric", "'00420'", "00420"),
        ("varchar(3)", "'abc '", "abc "),
        ("date", "TIMESTAMP '2025-03-01 09:30:00'", "09:30"),
        ("timestamp(0)", "TIMESTAMP '2025-03-01 09:30:00.5'", "00.5"),
        ("timestamp(0)[]", "[TIMESTAMP '2025-03-01 09:30:00.5']", "00.5"),
        (None, "TIMESTAMP_NS '2025-03-01 09:30:00.123456789'", "123456789"),
    ],
)
def test_what_would_be_cut_or_rounded_is_refused(postgres, declared, value, shown):
    if declared:
        postgres.do(f"CREATE DOMAIN price AS numeric(10,2); CREATE TABLE t (v {declared})")
    message = postgres.refusal("mode: append", f"SELECT {value} AS v")
    assert '"v"' in message
    assert shown in message


def test_a_name_that_would_be_cut_is_refused(postgres):
    assert "cut the name" in postgres.refusal("mode: append", f"{'a' * 64}\n1\n")


def _open(database, workspace, table="t"):
    settings = dict([database.where.split(": ")])
    path = settings.get("path")
    place = path and Place(path, path, database.folder.path)
    return open_database(ReadSettings(**settings), workspace, place, table)


@pytest.fixture
def workspace(folder, request):
    request.getfixturevalue("postgres")
    with Workspace(Project.at(folder.path), "Asia/Tokyo") as workspace:
        yield workspace


ROWS = """
CREATE TABLE t (id integer, n numeric(9,2), s text, c char(3), d date, z timestamptz, b boolean);
INSERT INTO t VALUES (3, 1.50, 'a', 'a', '2025-03-01', '2025-02-28 20:00:00+00', true),
  (1, -2.25, 'B', 'b', '2025-03-02', '2025-03-01 20:00:00+00', false),
  (2, 10, 'it''s 5%\\', 'c', NULL, NULL, NULL), (4, NULL, NULL, NULL, NULL, NULL, NULL)
"""
# Each condition, and whether the database is asked to apply it.
CONDITIONS = {
    "id > 2.5": True,
    "id IN (1, 4) AND upper(s) = 'B'": True,
    "n BETWEEN -3 AND 1.5": True,
    "NOT coalesce(s = 'a', false)": True,
    "s > 'Z' OR b": True,
    "s IS NOT NULL": True,
    "s = 'it''s 5%\\'": True,
    "contains(s, '%')": True,
    "ends_with(s, '\\') OR starts_with(s, 'B')": True,
    "d >= TIMESTAMP '2025-03-01 00:00:01'": True,
    "z < TIMESTAMPTZ '2025-03-01 06:00:00+09:00'": True,
    "z >= DATE '2025-03-01'": False,
    "NOT (id = 1 AND upper(s) = 'A')": False,
    "id = 1 OR upper(s) = 'A'": False,
    "id / 2 = 1.5": False,
}


@pytest.mark.parametrize("kind", ["postgres", "duck"])
def test_pushed_conditions_keep_their_meaning_and_each_rows_position(
    request, workspace, monkeypatch, kind
):
    # A small DuckDB table is otherwise fetched whole when it is opened.
    monkeypatch.setattr("prepline.connectors.databases.duckdb_file.SAMPLE_ROWS", 0)
    database = request.getfixturevalue(kind)
    database.do(ROWS)
    engine = workspace.engine
    for text, is_pushed in CONDITIONS.items():
        workspace.forget()
        source = _open(database, workspace)
        used = [POSITION, *(column.name for column in source.columns)]
        some = to_sql(source.filtered(used, [parse_one(text, dialect="duckdb")]))
        everything = to_sql(source.query(used))
        assert (len(engine.rows(f"SELECT id FROM ({some})")) < 4) == is_pushed, text
        kept = f"SELECT id, {POSITION} FROM ({{}}) WHERE {text} ORDER BY 2".format
        assert engine.rows(kept(some)) == engine.rows(kept(everything)), text


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TABLE t (id int PRIMARY KEY, v int); {}; UPDATE t SET v = 0 WHERE id = 1",
        "CREATE TABLE t (id int, v int); {}; CREATE INDEX ON t (v)",
        "CREATE TABLE t (id int, v int) PARTITION BY HASH (id);"
        "CREATE TABLE a PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);"
        "CREATE TABLE b PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1); {}",
        "CREATE TABLE u (id int, v int); CREATE VIEW t AS SELECT * FROM u ORDER BY v; {}",
    ],
)
def test_first_rows_are_the_start_of_all_rows(postgres, script):
    postgres.do(script.format("INSERT INTO t SELECT i, -i FROM generate_series(1, 3000) i"))
    assert postgres.read(scan=5).text_rows() == postgres.read().text_rows()[:5]


def test_a_preview_fetches_only_what_it_needs(postgres, monkeypatch):
    postgres.do("CREATE TABLE t AS SELECT i AS id, i AS v, 0 AS w FROM generate_series(1, 99999) i")
    postgres.flow(
        """
        nodes:
          rows: {type: source, DB, table: t}
          few: {type: filter, input: rows, conditions: [{column: id, operator: in, value: [7, 9]}]}
          narrow: {type: select, input: few, columns: [v]}
        """
    )
    fetched = []
    fetch = PostgresReader.fetch

    def noting(self, columns, first, where):
        table = fetch(self, columns, first, where)
        fetched.append(([column.name for column in columns], table.rows))
        return table

    monkeypatch.setattr(PostgresReader, "fetch", noting)
    assert postgres.folder.rows("narrow") == [["v"], ["7"], ["9"]]
    assert all(rows == 2 and "w" not in names for names, rows in fetched)
    assert fetched


@pytest.mark.parametrize(
    ("type", "keys"),
    [
        ("int", "[1, 3, 9007199254740993, NULL]"),
        ("numeric(6, 2)", "[1.0, 3.0]"),
        ("varchar(9)", r"""['1', '3', 'a"b\', 'it''s', '{,}', 'NULL']"""),
    ],
)
def test_keys_that_the_engine_keeps_are_asked_for_by_name(postgres, workspace, type, keys):
    postgres.do(f"CREATE TABLE t AS SELECT i::{type} AS v FROM generate_series(1, 9) i")
    kept = workspace.engine.store(f"SELECT unnest({keys}) AS k")
    among = sqlglot.parse_one(f"v IN (SELECT k FROM {kept.sql})", dialect="duckdb")
    query = to_sql(_open(postgres, workspace).filtered(["v"], [among]))
    assert workspace.engine.rows(f"SELECT v::INT FROM ({query})") == [(1,), (3,)]


def test_all_tables_are_read_from_one_snapshot(postgres, workspace):
    postgres.do("CREATE TABLE t AS SELECT 1 AS v; CREATE TABLE u AS SELECT 1 AS v")
    _open(postgres, workspace)
    postgres.do("UPDATE t SET v = 2; UPDATE u SET v = 2")
    for table in "tu":
        query = to_sql(_open(postgres, workspace, table).query(["v"]))
        assert workspace.engine.rows(f"SELECT v FROM ({query})") == [(1,)]


def test_refresh_reads_again(postgres):
    postgres.do("CREATE TABLE t AS SELECT 1 AS v")
    flow = postgres.flow("nodes: {rows: {type: source, DB, table: t}}")
    with prepline.Previewer() as previewer:
        before = previewer.preview(flow, "rows")
        postgres.do("UPDATE t SET v = 2")
        assert previewer.preview(flow, "rows").text_rows() == [["1"]]
        previewer.refresh()
        after = previewer.preview(flow, "rows")
    assert after.text_rows() == [["2"]]
    assert after.readings[0].read_at > before.readings[0].read_at


def test_a_dropped_connection_loses_nothing(postgres):
    postgres.do(
        """
        CREATE TABLE t (id int); INSERT INTO t VALUES (1);
        CREATE FUNCTION drop_line() RETURNS trigger LANGUAGE plpgsql AS
          'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NEW; END';
        CREATE TRIGGER drops AFTER INSERT ON t FOR EACH ROW WHEN (NEW.id = 3)
          EXECUTE FUNCTION drop_line()
        """
    )
    assert 'connection to "shop" was lost' in postgres.refusal("mode: overwrite", "id\n2\n3\n")
    assert postgres.ask("SELECT * FROM t") == [(1,)]
    assert postgres.write("mode: append", "id\n2\n") == {"inserted": 1}


@pytest.mark.parametrize("lock", [f"SELECT pg_advisory_lock({postgres_write.RUN_LOCK})", "LOCK t"])
def test_a_locked_target_says_so(postgres, lock):
    postgres.do("CREATE TABLE t (id int)")
    with (postgres.folder.path / "prepline.toml").open("a") as settings:
        settings.write("timeout = 1\n")
    with closing(postgres.connect()) as other:
        other.execute(f"BEGIN; {lock}")
        assert "locked by another run or program" in postgres.refusal("mode: append", "id\n1\n")


SECRET = "s3cr3t-w0rd"


@pytest.mark.parametrize(
    ("section", "url", "words"),
    [
        ('url_env = "URL"', "postgresql://owner:{secret}@{host}/postgres", "authentication failed"),
        ('url_env = "URL"', "postgresql://owner:{secret}%zz@{host}/postgres", "percent-encoded"),
        ('url_env = "URL"', "postgresql://owner:x@{secret}@{host}/postgres", "percent-encoded"),
        ('url_env = "URL"', "{secret}", "should be like"),
        ('url_env = "URL"', "", "URL, which is not set"),
        ('password_env = "{secret}"', "", "is not set"),
        ('password = "{secret}"', "", "secrets do not belong"),
        ('host = "postgresql://owner:{secret}@{host}"', "", "secrets do not belong"),
    ],
)
def test_no_error_shows_a_secret(postgres, monkeypatch, section, url, words):
    parts = {"secret": SECRET, "host": os.environ["SHOP_URL"].partition("@")[2].partition("/")[0]}
    monkeypatch.setenv("URL", url.format(**parts))
    settings = f'[connections.shop]\ntype = "postgres"\n{section.format(**parts)}'
    postgres.folder.write("prepline.toml", settings)
    with pytest.raises(prepline.PreplineError) as caught:
        postgres.read()
    assert words in str(caught.value)
    assert SECRET not in str(caught.value) + postgres.refusal("mode: append", "id\n1\n")


@pytest.mark.parametrize(
    ("library", "settings", "extra"),
    [
        ("psycopg", "connection: shop, table: t", "postgres"),
        ("boto3", "connection: lake, path: 's3://data/a.csv'", "s3"),
        ("deltalake", "path: events, format: delta", "delta"),
    ],
)
def test_a_missing_extra_gives_its_install_command(folder, monkeypatch, library, settings, extra):
    folder.write("prepline.toml", "[connections]\nshop.type = 'postgres'\nlake.type = 's3'")
    (folder.path / "events").mkdir()
    folder.flow(f"nodes: {{rows: {{type: source, {settings}}}}}")
    monkeypatch.setitem(sys.modules, library, None)
    for name in [name for name in sys.modules if f"databases.{extra}_" in name]:
        monkeypatch.delitem(sys.modules, name)
    assert f"pip install 'prepline[{extra}]'" in folder.refusal("rows")


@pytest.mark.parametrize(
    ("value", "shown"), [("'NaN'::numeric(5,2)", '"NaN" in "v"'), ("'{{a},{b}}'::text[]", "{{a}")]
)
def test_a_value_with_no_equal_is_refused(postgres, value, shown):
    postgres.do(f"CREATE TABLE t AS SELECT {value} AS v")
    with pytest.raises(prepline.PreplineError, match="casts the column to text") as caught:
        postgres.read()
    assert shown in str(caught.value)


def test_a_run_can_be_cancelled_while_the_server_works(postgres):
    postgres.do("CREATE VIEW t AS SELECT pg_sleep(600)::text AS v")
    job = Job()

    def cancel_when_asleep():
        while not postgres.ask("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"):
            time.sleep(0.05)
        job.cancel()

    threading.Thread(target=cancel_when_asleep, daemon=True).start()
    with pytest.raises(Cancelled), job.active():
        postgres.read()


def test_two_connections_to_one_database_each_keep_their_search_path(postgres, monkeypatch):
    postgres.do("CREATE SCHEMA other")
    address = os.environ["SHOP_URL"].partition("?")[0]
    monkeypatch.setenv("OTHER_URL", f"{address}?options=-csearch_path%3Dother")
    with (postgres.folder.path / "prepline.toml").open("a") as settings:
        settings.write('[connections.other]\ntype = "postgres"\nurl_env = "OTHER_URL"\n')
    flow = postgres.flow(
        """
        nodes:
          rows: {type: source, path: rows.csv}
          here: {type: output, input: rows, DB, table: t, mode: append}
          there: {type: output, input: rows, connection: other, table: t, mode: append}
        """,
        rows="id\n1\n",
    )
    prepline.run(flow)
    assert postgres.ask("SELECT * FROM t") == postgres.ask("SELECT * FROM other.t") == [(1,)]


@pytest.mark.parametrize("arrives", [True, False])
def test_the_server_is_asked_about_a_commit_with_no_answer(postgres, monkeypatch, arrives):
    postgres.do("CREATE TABLE t (id int)")
    change = postgres_write._Transaction.change
    dropping = "SELECT pg_terminate_backend(pg_backend_pid())"

    def losing_the_answer(self, sql):
        return change(self, ("COMMIT;" * arrives + dropping) if sql == "COMMIT" else sql)

    monkeypatch.setattr(postgres_write._Transaction, "change", losing_the_answer)
    if arrives:
        assert postgres.write("mode: append", "id\n1\n") == {"inserted": 1}
    else:
        assert "was lost" in postgres.refusal("mode: append", "id\n1\n")
    assert postgres.ask("SELECT * FROM t") == [(1,)] * arrives


def test_the_first_page_of_a_left_join_fetches_only_the_rows_that_match(postgres, monkeypatch):
    postgres.do(
        "CREATE TABLE a AS SELECT i AS id, 200001 - i AS other FROM generate_series(1, 200000) i;"
        "CREATE TABLE b AS SELECT i AS key FROM generate_series(1, 200000) i; ANALYZE a, b"
    )
    flow = postgres.flow(
        """
        nodes:
          a: {type: source, DB, table: a}
          b: {type: source, DB, table: b}
          both: {type: join, left: a, right: b, how: left, keys: [{left: other, right: key}]}
        """
    )
    conditions, fetch = [], PostgresReader.fetch

    def noting(self, columns, first, where):
        conditions.append(where or "")
        return fetch(self, columns, first, where)

    monkeypatch.setattr(PostgresReader, "fetch", noting)
    with prepline.Previewer() as previewer:
        first = next(previewer.answers(flow, "both", final_only=True))
    assert first.text_rows()[0] == ["1", "200000", "200000"]
    assert any("= ANY(" in condition for condition in conditions)
