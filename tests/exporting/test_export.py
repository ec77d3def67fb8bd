import gzip
import sqlite3
from contextlib import closing

import duckdb
import pytest
from support import cells

from prepline import PreplineError
from prepline.exporting.script import export_sql

ORDERS = "id,amount,day\n1,2.50,2025-01-03\n2,,2025-02-01\n9007199254740993,0.10,2025-03-01\n"
ONE_SOURCE = "nodes: {rows: {type: source, path: %s}}"


def rows_of(sql, before="SELECT 1"):
    """The header and rows of a script's last SELECT, in a plain DuckDB."""
    with duckdb.connect() as plain:
        plain.execute(before).fetchall()
        rows = plain.sql(sql).select("COLUMNS(*)::VARCHAR")
        return [rows.columns, *map(list, rows.fetchall())]


def refusal(flow, **options):
    with pytest.raises(PreplineError) as caught:
        export_sql(flow, **options)
    return str(caught.value)


def test_the_command_writes_one_named_step_for_each_node(folder):
    folder.flow(
        """
        name: Large orders
        variables: {floor: {type: number, default: 100}}
        nodes:
          orders: {type: source, path: orders.csv, label: All orders}
          large: {type: filter, input: orders, where: amount > $floor, description: Worth a call}
          ratio: {type: formula, input: large.excluded, columns: {share: 1 / (id - 1)}}
          result: {type: output, input: ratio, connection: absent, table: orders}
        """,
        orders=ORDERS,
    )
    done = folder.command("export", "flow.yaml", "--var", "floor=2.5", "--output", "flow.sql")
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    sql = (folder.path / "flow.sql").read_text()
    for step in ("orders", '"large.excluded"', "ratio", "result"):
        assert sql.count(f"TEMP VIEW {step} AS\nSELECT\n") == 1
    for said in ("-- Large orders\n", "-- $floor = 2.5\n", ": All orders", "-- Worth a call\n"):
        assert said in sql
    assert rows_of(sql)[:3] == cells("id|amount|day|share\n1|2.50|2025-01-03|∅\n2|∅|2025-02-01|1.0")

    refused = folder.command("export", "flow.yaml", "--output", "orders.csv")
    assert refused.returncode == 1
    assert (folder.path / "orders.csv").read_text() == ORDERS


def test_text_stays_text_in_comments_names_and_values(folder):
    flow = folder.flow(
        r"""
        name: "a\nSELECT error('name');"
        variables: {word: {type: text, default: "it's\r\n  two; -- lines\nSELECT error('value');"}}
        nodes:
          select:
            type: source
            path: o'clock.csv
            label: "*/ \rSELECT error('label');"
            description: "ends in \\\n\u2028SELECT error('${note}');"
          a b: {type: formula, input: select, columns: {"x\"y\n z": $word, order: '"from" + 1'}}
        """,
        **{"o'clock": "from,Current_Date\n1,a\n"},
    )
    sql = export_sql(flow).sql
    assert rows_of(sql) == folder.rows("a b")
    assert "${" not in sql
    assert "\\\n" not in sql


FILES = {
    "semicolons.csv": "a;b\n1,5;x\n2,25;y\n",
    "title.csv": "Sales report\n\nid,name\n1,a\n2,b\n",
    "short.csv": "a,b,c\n1,2\n,,\n4,5,6\n",
    "one.csv": 'a\n1\n""\n\n3\n',
    "quoted.csv": 'a,b\r\n"x\r\ny",1e5\r\n"say ""hi""",2.5e-3\r\n',
    "twins.csv": "a,A,,file_index\n1,2,3,4\n",
    "empty column.csv": "a,b\n007,\n",
    "header only.csv": "a,b\n",
    "dates.csv": "d,t\n31/01/2025,2025-01-01T10:00:00+02:00\n01/02/2025,2025-01-01 10:00:00Z\n",
    "packed.csv.gz": gzip.compress(b"a,b\n1,2\n"),
    "western.csv": "name,n\nLefèvre,1\nMüller,2\n".encode("cp1252"),
    "wide.csv": "name,n\nŁódź,1\n".encode("utf-16"),
    "marked.csv": "name,n\nŁódź,1\n".encode("utf-8-sig"),
    "x[1].csv": "a\n1\n",
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_read_as_prepline_reads_it(folder, name):
    folder.write(name, FILES[name])
    folder.write("x1.csv", "a\n2\n")
    flow = folder.flow("time_zone: Asia/Tokyo\n" + ONE_SOURCE % f'"{name}"')
    assert rows_of(export_sql(flow).sql) == folder.rows("rows")


def test_several_files_are_united_and_can_be_named_from_the_flow(folder, monkeypatch):
    for name, text in {"1": "a,b\n1,x\n", "2": "a,b\n2.5,y\nNA,NA\n", "3": "c,a\nz,3\n"}.items():
        folder.write(f"months/{name}.csv", text)
    flow = folder.flow(ONE_SOURCE % "months, file_column: file, null_values: [NA]")
    sql = export_sql(flow, relative_paths=True).sql
    assert str(folder.path) not in sql
    monkeypatch.chdir(folder.path)
    assert rows_of(sql) == folder.rows("rows")


def test_parquet_and_duckdb_files_need_nothing_else(folder):
    with duckdb.connect(folder.path / "shop.duckdb") as shop:
        shop.execute("CREATE TABLE items AS SELECT 3 - range AS id, 'x' AS tag FROM range(3)")
        shop.sql("SELECT range AS id, {'n': range * 1.5} AS s FROM range(4)").write_parquet(
            str(folder.path / "sizes.parquet")
        )
    flow = folder.flow(
        """
        nodes:
          items: {type: source, path: shop.duckdb, table: items}
          sizes: {type: source, path: sizes.parquet, types: {id: decimal}}
          both: {type: join, left: items, right: sizes, keys: [{left: id, right: id}]}
        """
    )
    assert rows_of(export_sql(flow).sql) == folder.rows("both")


def test_types_are_those_of_every_row_and_a_later_misfit_stops_the_script(folder):
    flow = folder.flow(ONE_SOURCE % "late.csv", late="n\n" + "1000000\n" * 150_000 + "2.5\n")
    sql = export_sql(flow).sql
    folder.write("late.csv", "n\n1\n2.5\n")
    assert rows_of(sql) == [["n"], ["1.0"], ["2.5"]]
    folder.write("late.csv", "n\n1\n2.55\n")
    with pytest.raises(duckdb.Error, match=r'"2\.55" does not fit DECIMAL'):
        rows_of(sql)


@pytest.mark.parametrize("title", ["", "Sales report\n\n"])
def test_a_file_whose_columns_have_moved_stops_the_script(folder, title):
    for name in "12":
        folder.write(f"months/{name}.csv", f"{title}net,gross\n1,2\n3,4\n")
    sql = export_sql(folder.flow(ONE_SOURCE % "months")).sql
    folder.write("months/1.csv", f'{title}"net","gross"\n5,6\n')
    assert rows_of(sql) == cells("net|gross\n5|6\n1|2\n3|4")
    folder.write("months/2.csv", f"{title}gross,net\n2,1\n")
    with pytest.raises(duckdb.Error, match=r'node "rows": the header of .*2\.csv.* has changed'):
        rows_of(sql)


def test_what_would_stop_a_run_stops_the_script(folder):
    flow = folder.flow(
        """
        nodes:
          orders: {type: source, path: orders.csv}
          aside: {type: check, input: orders, rules: [{rule: unique, columns: [id]}]}
          result: {type: output, input: orders, path: out.csv}
        """,
        orders="id\n1\n2\n",
    )
    sql = export_sql(flow).sql
    assert rows_of(sql) == [["id"], ["1"], ["2"]]
    folder.write("orders.csv", "id\n1\n1\n")
    with pytest.raises(duckdb.Error, match='node "aside", rules'):
        rows_of(sql)


def test_the_clock_is_read_when_the_script_runs_and_a_draw_is_made_once(folder):
    flow = folder.flow(
        """
        nodes:
          numbers: {type: generate, start: 1, end: 200}
          half: {type: filter, input: numbers, where: random() < 0.5 AND today() <= now()}
          again: {type: combine, inputs: [half, half.excluded]}
          counted: {type: aggregate, input: again, measures: [{name: n, function: count}]}
        """
    )
    sql = export_sql(flow).sql
    assert "current_date <= current_timestamp" in sql.lower()
    assert rows_of(sql) == [["n"], ["200"]]


def test_subflows_are_opened_and_a_long_chain_runs(folder):
    folder.write(
        "inner.flow.yaml",
        "prepline: 1\nnodes:\n  raw: {type: source, path: none.csv}\n"
        "  more: {type: formula, input: raw, columns: {id: id + 100}}\n",
    )
    chain = "".join(
        f"  n{n + 1}: {{type: formula, input: n{n}, columns: {{id: id + 1}}}}\n" for n in range(40)
    )
    flow = folder.flow(
        "nodes:\n  ids: {type: enter_data, columns: [id], rows: [[2], [1]]}\n"
        "  n0: {type: subflow, path: inner.flow.yaml, inputs: {raw: ids}}\n" + chain
    )
    assert rows_of(export_sql(flow).sql) == [["id"], ["142"], ["141"]]


def test_what_is_not_sql_is_refused_by_name_and_no_code_is_run(folder):
    flow = folder.flow(
        """
        nodes:
          orders: {type: source, path: orders.csv}
          code: {type: python, inputs: [orders], code: "open('ran', 'w')"}
          ahead:
            {type: forecast, input: code, date: day, measures: [{name: n, function: count}]}
          result: {type: output, input: ahead, path: out.csv}
        """,
        orders=ORDERS,
    )
    said = refusal(flow)
    assert 'node "code": this is Python code' in said
    assert 'node "ahead": this is a forecast' in said
    assert rows_of(export_sql(flow, node="orders").sql) == folder.rows("orders")

    flow.data["nodes"]["result"]["input"] = "orders"
    export = export_sql(flow.changed(flow.data))
    assert [notice.node for notice in export.notices] == ["code", "ahead"]
    assert '-- node "code": left out' in export.sql
    assert not (folder.path / "ran").exists()


def test_other_sources_are_refused_by_name_or_read_from_a_table(folder):
    with closing(sqlite3.connect(folder.path / "shop.sqlite")) as shop:
        shop.executescript("CREATE TABLE items (id INTEGER); INSERT INTO items VALUES (1)")
    folder.write("more.json", '[{"id": 2}]')
    folder.write("euros.csv", "id,name\n3,Lefèvre €\n".encode("cp1252"))
    flow = folder.flow(
        """
        nodes:
          items: {type: source, path: shop.sqlite, table: items}
          more: {type: source, path: more.json}
          euros: {type: source, path: euros.csv}
          both: {type: combine, inputs: [items, more]}
        """
    )
    said = refusal(flow)
    assert 'node "items": DuckDB alone cannot read "shop.sqlite", a SQLite file,' in said
    assert 'node "more": DuckDB alone cannot read "more.json"' in said
    assert 'node "euros": DuckDB alone cannot read the encoding or layout' in said

    export = export_sql(flow, node="both", tables={"items": "memory.items", "more": "others"})
    made = "CREATE TABLE items AS SELECT 7 AS id; CREATE TABLE others AS SELECT 8 AS id"
    assert rows_of(export.sql, made) == [["id"], ["7"], ["8"]]
    assert "would hide that table" in refusal(flow, tables={"items": "items"})
    assert "is not a table's name" in refusal(flow, tables={"items": "f(1)"})


def test_nothing_of_a_connection_is_written_and_none_is_opened(folder):
    flow = folder.flow(
        """
        variables: {unused: {type: text, default: hush}}
        nodes:
          orders: {type: source, path: orders.csv}
          result: {type: output, input: orders, connection: shop, table: orders}
          direct: {type: output, input: orders, path: "postgresql://clerk:hush@127.0.0.1/shop"}
          remote: {type: source, connection: shop, table: orders}
        """,
        orders=ORDERS,
    )
    sql = export_sql(flow).sql
    assert "hush" not in sql
    assert 'DuckDB alone cannot read the connection "shop"' in sql
