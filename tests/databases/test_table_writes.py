"""What every database does alike."""

import sqlite3

import pytest

import prepline
from prepline.connectors.databases import table_names
from prepline.project import Project

TABLE = """
CREATE TABLE t (id INTEGER, qty INTEGER, note TEXT DEFAULT 'new');
INSERT INTO t VALUES (1, 1, 'x'), (2, 2, 'y'), (3, 3, 'z'), (NULL, 0, 'n');
"""
ROWS = "qty,id\n20,2\n3,3\n40,4\n50,\n"
OLD = [(None, 0, "n"), (1, 1, "x"), (2, 2, "y"), (3, 3, "z")]
NEW = [(2, 20, "new"), (3, 3, "new"), (4, 40, "new"), (None, 50, "new")]
UPDATED = [*OLD[:2], OLD[3], (2, 20, "y")]
ALL = "SELECT * FROM t ORDER BY qty, note DESC"


@pytest.mark.parametrize(
    ("settings", "counts", "rows"),
    [
        ("mode: overwrite", {"inserted": 4, "deleted": 4}, NEW),
        ("mode: append", {"inserted": 4}, OLD + NEW),
        ("mode: update, keys: [id]", {"updated": 2, "skipped": 2}, UPDATED),
        ("mode: upsert, keys: [id]", {"updated": 2, "inserted": 2}, UPDATED + NEW[2:]),
        (
            "mode: upsert, keys: [id], only_changed: true",
            {"updated": 1, "unchanged": 1, "inserted": 2},
            UPDATED + NEW[2:],
        ),
        ("mode: delete, keys: [id]", {"deleted": 2, "skipped": 2}, OLD[:2]),
        ("mode: delete, keys: [id, qty]", {"deleted": 1, "skipped": 3}, OLD[:3]),
    ],
)
def test_modes_without_any_index(database, settings, counts, rows):
    database.do(TABLE)
    assert database.write(settings, ROWS) == counts
    assert sorted(database.ask(ALL), key=repr) == sorted(rows, key=repr)


def test_overwrite_keeps_the_definition(database):
    database.do("CREATE TABLE t (id INTEGER, qty INTEGER); CREATE UNIQUE INDEX one ON t (id)")
    for _ in range(2):
        database.write("mode: overwrite", "id,qty\n1,1\n")
    assert "refused a row" in database.refusal("mode: overwrite", "id,qty\n7,1\n7,2\n")
    assert database.ask("SELECT * FROM t") == [(1, 1)]


def test_a_new_table_gives_back_what_was_written(database):
    rows = r"""SELECT * FROM (VALUES
        (9007199254740993, 12345678901234567.89, 0.10, '00420', '', 0.1::DOUBLE + 0.2, true,
         DATE '2025-03-01', TIMESTAMP '2025-03-01 09:30:00.000001', TIME '09:30:00.5',
         TIMESTAMPTZ '2025-03-01 09:30:00+05:30', '\x00\xFF'::BLOB),
        (-1, -0.01, NULL, E'a,"b"\r\n\\.', NULL, 1e308, false, NULL, NULL, NULL, NULL, NULL)
    ) AS t(id, big, money, code, "a ""b"" %s", f, yes, day, moment, clock, zoned, bytes)"""
    database.write("mode: append", rows, table="'new; table'")
    written, read = database.folder.preview("rows"), database.read("'new; table'")
    assert read.text_rows() == written.text_rows()
    assert [(c.name, c.kind) for c in read.columns] == [(c.name, c.kind) for c in written.columns]


def test_one_transaction_for_all_outputs(database):
    database.do("CREATE TABLE stock (id INTEGER, qty INTEGER CHECK (qty >= 0))")
    flow = database.flow(
        """
        nodes:
          rows: {type: source, path: rows.csv}
          file: {type: output, input: rows, path: copy.csv}
          log: {type: output, input: rows, DB, table: log}
          stock: {type: output, input: rows, DB, table: stock, mode: append}
        """,
        rows="id,qty\n1,5\n2,-1\n",
    )
    with pytest.raises(prepline.PreplineError, match=r'node "stock".*refused a row'):
        prepline.run(flow)
    assert database.ask("SELECT * FROM stock") == []
    assert _tables(database) == ["stock"]
    assert not (database.folder.path / "copy.csv").exists()


def _tables(database):
    project = Project.at(database.folder.path)
    setting, name = database.where.split(": ")
    names = table_names(project, **{setting: project.resolve(name) if setting == "path" else name})
    return [name for name in names if "." not in name]


def test_a_flow_reads_its_own_target_in_order(database):
    database.do("CREATE TABLE t (id INTEGER, qty INTEGER); INSERT INTO t VALUES (3, 1), (1, 2)")
    flow = database.flow(
        """
        nodes:
          rows: {type: source, DB, table: T}
          more: {type: formula, input: rows, columns: {id: id + 10}}
          out: {type: output, input: more, DB, table: t, mode: append}
        """
    )
    prepline.run(flow)
    assert [row[0] for row in database.read().text_rows()] == ["3", "1", "13", "11"]


def test_changes_are_previewed_and_not_made(database):
    database.do(TABLE)
    database.flow(
        """
        nodes:
          rows: {type: source, path: rows.csv}
          out: {type: output, input: rows, DB, table: t, mode: upsert, keys: [id]}
        """,
        rows="id,qty\n2,20\n4,40\n",
    )
    assert [row[0] for row in database.folder.rows("out.changes")[1:]] == ["update", "insert"]
    assert database.ask(ALL) == OLD


def test_a_missing_table_is_named(database):
    database.do("CREATE TABLE orders (id INTEGER)")
    assert 'Did you mean "orders"' in database.refusal("mode: update, keys: [id]", ROWS, "order")
    with pytest.raises(prepline.PreplineError, match='Did you mean "orders"'):
        database.read("order")


@pytest.mark.parametrize("kind", ["sqlite", "duck"])
def test_a_failed_run_leaves_no_new_file(request, kind):
    database = request.getfixturevalue(kind)
    flow = database.flow(
        """
        nodes:
          rows: {type: source, path: rows.csv}
          first: {type: output, input: rows, DB, table: t}
          second: {type: output, input: rows, path: z.sqlite, table: t, mode: append}
        """,
        rows="id\n1\n",
    )
    other = sqlite3.connect(database.folder.path / "z.sqlite")
    other.execute("CREATE TABLE t (id CHECK (id > 1))")
    other.close()
    with pytest.raises(prepline.PreplineError, match="refused a row"):
        prepline.run(flow)
    assert not list(database.folder.path.glob("*shop*"))


FAMILY = """
nodes:
  orders: {type: source, path: orders.csv}
  lines: {type: source, path: lines.csv}
  parents:
    {type: output, input: orders, DB, table: orders, mode: upsert, keys: [ref], generated_key: id}
  children:
    type: output
    input: lines
    DB
    table: lines
    mode: append
    columns: {qty: qty}
    parent: {output: parents, match: {ref: ref}, into: order_id}
"""
JOINED = "SELECT id, ref, qty FROM orders JOIN lines ON id = order_id ORDER BY qty"


def test_children_get_their_parents_keys(database):
    prepline.run(database.flow(FAMILY, orders="ref\nb\na\n", lines="ref,qty\na,1\nb,2\n"))
    prepline.run(database.flow(FAMILY, orders="ref\nc\na\n", lines="ref,qty\na,3\nc,4\n"))
    assert database.ask(JOINED) == [(2, "a", 1), (1, "b", 2), (2, "a", 3), (3, "c", 4)]


def test_a_refused_child_takes_its_parent_back(database):
    database.do("CREATE TABLE lines (order_id INTEGER, qty INTEGER CHECK (qty > 0))")
    with pytest.raises(prepline.PreplineError, match="children"):
        prepline.run(database.flow(FAMILY, orders="ref\na\n", lines="ref,qty\na,0\n"))
    assert _tables(database) == ["lines"]


def test_a_key_that_nothing_fills_is_refused(database):
    database.do("CREATE TABLE orders (id INT, ref TEXT)")
    with pytest.raises(prepline.PreplineError, match='makes up no value for "id"'):
        prepline.run(database.flow(FAMILY, orders="ref\na\n", lines="ref,qty\na,1\n"))


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_overwrite_never_cascades(request, kind):
    database = request.getfixturevalue(kind)
    database.do(
        "CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1);"
        "CREATE TABLE child (id INTEGER REFERENCES t ON DELETE CASCADE);"
        "INSERT INTO child VALUES (1)"
    )
    assert "cascades" in database.refusal("mode: overwrite", "id\n1\n")
    assert database.ask("SELECT * FROM child") == [(1,)]


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_deferred_foreign_key_fails_before_any_commit(request, kind):
    database = request.getfixturevalue(kind)
    database.do(
        "CREATE TABLE parent (id INTEGER PRIMARY KEY);"
        "CREATE TABLE t (id INTEGER REFERENCES parent DEFERRABLE INITIALLY DEFERRED)"
    )
    flow = database.flow(
        """
        nodes:
          rows: {type: source, path: rows.csv}
          file: {type: output, input: rows, path: copy.csv, order: 1}
          table: {type: output, input: rows, DB, table: t, mode: append, order: 2}
        """,
        rows="id\n1\n",
    )
    with pytest.raises(prepline.PreplineError, match="parent"):
        prepline.run(flow)
    assert not (database.folder.path / "copy.csv").exists()
