"""Keys and values whose type is not the one that the target's values suggest."""

import pytest
from support import cells

import prepline

TEXT = "types: {k: text}"


def _make(writing, path, rows, source=TEXT):
    writing.run(rows, f"path: {path}", source)


@pytest.mark.parametrize(
    ("path", "first", "second"),
    [
        ("t.csv", "1.10", "1.1"),
        ("t.csv", "TRUE", "FALSE"),
        ("t.xlsx", "13/01/2024", "14/01/2024"),
        ("t.json", "2024-01-01T10:00:00Z", "2024-01-02T10:00:00Z"),
    ],
)
def test_a_text_key_matches_the_files_own_spelling(writing, folder, path, first, second):
    _make(writing, path, f"k,v\n{first},a\n{second},b\n")
    flow = writing.flow(f"k,v\n{second},c\n", f"path: {path}, mode: upsert, keys: [k]", TEXT)
    assert folder.rows("out.changes")[1:] == [["update", second, "c", "b"]]
    prepline.run(flow)
    assert writing.read(path, TEXT) == cells(f"k|v\n{first}|a\n{second}|c")


def test_text_replaces_a_number_that_only_reads_like_it(writing, folder):
    folder.write("t.csv", "id,k\n1,1.1\n2,1.25\n")
    writing.run("id,k\n1,1.10\n", "path: t.csv, mode: update, keys: [id]", TEXT)
    assert folder.read_csv("t.csv") == cells("id|k\n1|1.10\n2|1.25")


def test_a_float_key_matches_one_long_integer(writing, folder):
    folder.write("t.csv", f"k,v\n{2**53},a\n{2**53 + 1},b\n")
    writing.run(f"k\n{2**53}\n", "path: t.csv, mode: delete, keys: [k]", "types: {k: float}")
    assert folder.read_csv("t.csv") == cells(f"k|v\n{2**53 + 1}|b")


def test_a_long_decimal_replaces_the_nearest_float(writing, folder):
    folder.write("t.csv", "id,k\n1,0.1\n2,0.2\n3,1e20\n")
    given = "id,k\n1,0.10000000000000000001\n2,0.2\n"
    writing.run(given, "path: t.csv, mode: update, keys: [id]")
    assert folder.read_csv("t.csv") == cells("id|k\n1|0.10000000000000000001\n2|0.2\n3|1e20")
