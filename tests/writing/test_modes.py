"""Every mode means the same in every format, and its preview says what the run then does."""

from collections import Counter

import pytest
from support import cells

import prepline
from prepline.connectors.target import Counts

TARGETS = ["t.csv", "t.tsv.gz", "t.parquet", "t.json", "t.jsonl", "t.xlsx", "t.sqlite, table: t"]
PRESENT = "id,qty,note\n1,10,a\n2,20,b\n3,30,c\n"
GIVEN = "qty,id\n21,2\n30,3\n40,4\n50,\n"
MODES = {
    "mode: append": (
        "1|10|a\n2|20|b\n3|30|c\n2|21|∅\n3|30|∅\n4|40|∅\n∅|50|∅",
        Counts(inserted=4),
    ),
    "mode: update, keys: [id]": ("1|10|a\n2|21|b\n3|30|c", Counts(updated=2, skipped=2)),
    "mode: upsert, keys: [id], only_changed: true": (
        "1|10|a\n2|21|b\n3|30|c\n4|40|∅\n∅|50|∅",
        Counts(inserted=2, updated=1, unchanged=1),
    ),
    "mode: delete, keys: [id]": ("1|10|a", Counts(deleted=2, skipped=2)),
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("mode", MODES)
def test_a_mode(writing, target, mode):
    rows, counts = MODES[mode]
    writing.run(PRESENT, f"path: {target}")
    flow = writing.flow(GIVEN, f"path: {target}, {mode}")
    before = writing.contents()
    assert prepline.run(flow, write=False).outputs[0].counts == counts
    assert writing.contents() == before
    assert prepline.run(flow).outputs[0].counts == counts
    assert writing.read(target) == cells(f"id|qty|note\n{rows}")
    assert not list(writing.folder.path.glob(".*"))


@pytest.mark.parametrize("target", TARGETS[:-1])
def test_all_rows_can_be_deleted_and_added_again(writing, target):
    writing.run(PRESENT, f"path: {target}")
    writing.run(PRESENT + "1,0,again\n", f"path: {target}, mode: delete, keys: [id]")
    writing.run("id,qty,note\n7,70,z\n", f"path: {target}, mode: upsert, keys: [id]")
    assert writing.read(target) == cells("id|qty|note\n7|70|z")


@pytest.mark.parametrize(
    ("mode", "changes"),
    [
        (
            "mode: upsert, keys: [id], only_changed: true",
            """
            change|id|qty|qty (old)
            update|2|21|20
            unchanged|3|30|30
            insert|4|40|∅
            insert|∅|50|∅
            """,
        ),
        (
            "mode: delete, keys: [id]",
            """
            change|id|qty (old)|note (old)
            delete|2|20|b
            delete|3|30|c
            skip|4|∅|∅
            skip|∅|∅|∅
            """,
        ),
        (
            "mode: append, columns: {note: qty}",
            "change|note\ninsert|21\ninsert|30\ninsert|40\ninsert|50",
        ),
    ],
)
def test_the_changes_port(writing, mode, changes):
    writing.folder.write("t.csv", PRESENT)
    writing.flow(GIVEN, f"path: t.csv, {mode}")
    assert writing.folder.rows("out.changes") == cells(changes.rstrip(" "))


def test_the_changes_port_follows_the_target(writing):
    flow = writing.flow(GIVEN, "path: t.csv")

    def tally():
        return Counter(row[0] for row in previewer.preview(flow, "out.changes").text_rows())

    with prepline.Previewer() as previewer:
        assert tally() == {"insert": 4}
        writing.folder.write("t.csv", PRESENT)
        assert tally() == {"insert": 4, "delete": 3}


def test_columns_are_mapped_and_matched_whatever_their_case(writing):
    writing.folder.write("t.csv", PRESENT)
    settings = "path: t.csv, mode: update, keys: [ID], columns: {ID: code, note: remark}"
    writing.run("code,remark,other\n2,new,x\n", settings)
    assert writing.folder.rows("out") == cells("ID|note\n2|new")
    assert writing.read("t.csv") == cells("id|qty|note\n1|10|a\n2|20|new\n3|30|c")


def test_a_key_of_several_columns_updates_every_row_that_has_it(writing):
    path = writing.folder.write("t.csv", "a,b,n\n1,x,0\n1,y,0\n1,x,0\n")
    assert writing.run("a,b,n\n1,x,5\n", "path: t.csv, mode: update, keys: [a, b]").updated == 2
    assert path.read_text() == "a,b,n\n1,x,5\n1,y,0\n1,x,5\n"


@pytest.mark.parametrize(
    ("given", "settings", "words"),
    [
        ("id,qty\n7,1\n7,2\n", "path: t.csv, mode: upsert, keys: [id]", ['id = "7"', "unique"]),
        ("id,qty\n7,1\n7,2\n", "path: new.csv, mode: upsert, keys: [id]", ['id = "7"']),
        ("id,qtty\n7,1\n", "path: t.csv, mode: append", ["qtty", 'Did you mean "qty"']),
        (GIVEN, "path: t.csv, mode: update", ["keys"]),
        (GIVEN, "path: t.csv, mode: update, keys: [idd]", ["keys.1", 'Did you mean "id"']),
        (GIVEN, "path: a/b/new.csv, mode: update, keys: [id]", ["a/b/new.csv", "upsert"]),
        (GIVEN, "path: t.csv, only_changed: true", ["only_changed"]),
        (GIVEN, "path: ../t.csv", ["allowed_paths"]),
        (GIVEN, "path: .env.csv", ["private"]),
        (GIVEN, "path: flow.yaml", ["format"]),
        (GIVEN, "path: t.csv/x.csv", ["t.csv/x.csv"]),
        (GIVEN, "path: t.parquet, delimiter: ';'", ["delimiter"]),
        (GIVEN, "path: t.csv, table: t", ["table"]),
        (GIVEN, "mode: append", ["path"]),
        ("a\n東京\n", "path: t.csv, encoding: windows-1252", ["東京", "encoding"]),
    ],
)
def test_refusals(writing, given, settings, words):
    writing.folder.write("t.csv", PRESENT)
    message = writing.refusal(given, settings)
    assert all(word in message for word in ['"out"', *words]), message
