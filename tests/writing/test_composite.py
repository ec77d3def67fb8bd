"""Parents and children, written together."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import cells

import prepline

SCHEMA = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, number TEXT);
CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INT REFERENCES orders, qty CHECK (qty > 0));
CREATE TABLE notes (line_id INTEGER, qty INTEGER);
INSERT INTO orders VALUES (7, 'A');
"""
PLACES = {"files": "path: {}.csv", "database": "path: shop.sqlite, table: {}"}


def shop(folder, place, mode="upsert", heads="ref,number\nx,B\ny,A\n", items="y,1\nx,2\nx,3\n"):
    with closing(sqlite3.connect(folder.path / "shop.sqlite")) as database:
        database.executescript(SCHEMA)
    at = PLACES[place].format
    return folder.flow(
        f"""
        nodes:
          heads: {{type: source, path: heads.csv}}
          items: {{type: source, path: items.csv}}
          notes: {{type: output, input: items, {at("notes")}, mode: append, columns: {{qty: qty}},
            parent: {{output: lines, match: {{qty: qty}}, into: line_id}}}}
          lines: {{type: output, input: items, {at("lines")}, mode: append, columns: {{qty: qty}},
            generated_key: id, parent: {{output: orders, match: {{of: ref}}, into: order_id}}}}
          orders: {{type: output, input: heads, {at("orders")}, mode: {mode}, keys: [number],
            columns: {{number: number}}, generated_key: id}}
        """,
        heads=heads,
        items=f"of,qty\n{items}",
        orders="id,number\n7,A\n",
        lines="id,order_id,qty\n",
        notes="line_id,qty\n",
    )


def stored(writing, place, name):
    path, _, table = PLACES[place].format(name).removeprefix("path: ").partition(", ")
    return writing.read(path, table)[1:]


@pytest.mark.parametrize("place", PLACES)
def test_children_get_the_keys_of_new_and_of_matched_parents(writing, place):
    flow = shop(writing.folder, place)
    changes = "change|qty|order_id\ninsert|1|7\ninsert|2|∅\ninsert|3|∅"
    assert writing.folder.rows("lines.changes") == cells(changes)
    assert [output.node for output in prepline.run(flow).outputs] == ["orders", "lines", "notes"]
    assert stored(writing, place, "orders") == cells("7|A\n8|B")
    assert stored(writing, place, "lines") == cells("1|7|1\n2|8|2\n3|8|3")
    assert stored(writing, place, "notes") == cells("1|1\n2|2\n3|3")


@pytest.mark.parametrize("place", PLACES)
def test_the_children_of_a_skipped_parent_are_skipped(writing, place):
    flow = shop(writing.folder, place, mode="update")
    for write in (False, True):
        outputs = prepline.run(flow, write=write).outputs
        assert [output.counts.skipped for output in outputs] == [1, 2, 2]
    assert stored(writing, place, "lines") == cells("1|7|1")
    assert stored(writing, place, "notes") == cells("1|1")


@pytest.mark.parametrize(
    ("data", "word"),
    [
        ({"items": "y,1\nx,-2\n"}, "CHECK"),
        ({"items": "y,1\nz,2\n"}, 'of = "z"'),
        ({"items": "y,1\n,2\n"}, "of = empty"),
        ({"heads": "ref,number\nx,B\nx,C\ny,A\n"}, "several rows"),
    ],
)
def test_a_bad_child_leaves_no_parent(writing, data, word):
    flow = shop(writing.folder, "database", **data)
    with pytest.raises(prepline.PreplineError, match=f'"lines".*{word}'):
        prepline.run(flow)
    assert stored(writing, "database", "orders") == cells("7|A")


def test_a_file_of_parents_is_put_back_if_its_children_cannot_be_written(writing, monkeypatch):
    flow = shop(writing.folder, "files")
    before, replace = writing.contents(), Path.replace

    def refuse_notes(path, target):
        if target.name == "notes.csv":
            raise PermissionError
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", refuse_notes)
    with pytest.raises(prepline.PreplineError, match=r"notes\.csv"):
        prepline.run(flow)
    assert writing.contents() == before


def test_parents_and_children_need_one_database(writing):
    flow = shop(writing.folder, "database")
    flow.data["nodes"]["lines"]["path"] = "other.sqlite"
    with pytest.raises(prepline.PreplineError, match="all or nothing"):
        prepline.run(flow.changed(flow.data))


def test_a_text_key_is_made_up_for_new_rows_only(writing):
    writing.folder.write("t.csv", "Id,n\na1,1\n")
    writing.run("Id,n\na1,2\n,3\n,4\n", "path: t.csv, mode: upsert, keys: [Id], generated_key: Id")
    ids, values = zip(*writing.folder.read_csv("t.csv")[1:], strict=True)
    assert (ids[0], values) == ("a1", ("2", "3", "4"))
    assert len(set(ids) - {None}) == 3
