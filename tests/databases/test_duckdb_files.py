import pyarrow.parquet as pq
import pytest

import prepline

TYPES = """
CREATE TYPE mood AS ENUM ('sad', 'ok');
CREATE SCHEMA sales;
CREATE TABLE sales.t AS SELECT 2::HUGEINT * 9223372036854775807 AS huge, 'ok'::mood AS mood,
  uuid() AS id, [1.50, NULL] AS list, TIMESTAMP_NS '2025-03-01 09:30:00.123456789' AS fine,
  TIMETZ '09:30:00+05:30' AS clock, INTERVAL 14 MONTH AS span, '101'::BIT AS bits;
CREATE TABLE copy AS FROM sales.t LIMIT 0
"""


def test_every_type_is_carried_unchanged(duck):
    duck.do(TYPES)
    flow = duck.flow(
        """
        nodes:
          rows: {type: source, DB, table: sales.t}
          old: {type: output, input: rows, DB, table: copy}
          new: {type: output, input: rows, DB, table: sales.copy}
        """
    )
    prepline.run(flow)
    as_text = "SELECT COLUMNS(*)::VARCHAR FROM {}".format
    assert duck.ask(as_text("copy")) == duck.ask(as_text("sales.t"))
    assert duck.ask(as_text("sales.copy")) == duck.ask(as_text("sales.t"))


@pytest.mark.parametrize("where", ["v % 3 > 0", "k IN (1, 2, 3, 4, 5, 6)", "k > 0"])
def test_many_rows_are_written_in_the_tables_order(duck, where):
    rows = "SELECT range * 7919 % 400009 AS v, range % 9 AS k FROM range(400000)"
    duck.do(f"CREATE TABLE t AS {rows}")
    flow = duck.flow(
        f"""
        nodes:
          rows: {{type: source, DB, table: t}}
          some: {{type: filter, input: rows, where: "{where}"}}
          out: {{type: output, input: some, path: out.parquet}}
        """
    )
    prepline.run(flow)
    written = pq.read_table(duck.folder.path / "out.parquet")["v"].to_pylist()
    assert written == [v for (v,) in duck.ask(f"SELECT v FROM t WHERE {where} ORDER BY rowid")]


def test_a_value_that_would_be_rounded_is_refused(duck):
    duck.do("CREATE TABLE t (qty INTEGER)")
    assert "2.75" in duck.refusal("mode: append", "qty\n2.75\n")


def test_the_file_is_free_between_previews_and_changes_are_seen(duck):
    duck.do("CREATE TABLE t (v INTEGER)")
    flow = duck.flow("nodes: {rows: {type: source, DB, table: t}}")
    with prepline.Previewer() as previewer:
        for count in (1, 2):
            duck.do("INSERT INTO t VALUES (1)")
            assert previewer.preview(flow, "rows").row_count == count


def test_its_contents_tell_what_a_db_file_is(duck):
    duck.do("CREATE TABLE t AS SELECT 1 AS v")
    (duck.folder.path / "shop.duckdb").rename(duck.folder.path / "shop.db")
    duck.where = "path: shop.db"
    assert duck.read().text_rows() == [["1"]]


def test_a_view_reads_no_other_file(duck):
    private = duck.folder.write(".private.csv", "v\nsecret\n")
    duck.do(f"CREATE VIEW t AS FROM read_csv('{private}')")
    with pytest.raises(prepline.PreplineError, match="disabled"):
        duck.read()
