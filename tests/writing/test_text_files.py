"""New text files, and changes to existing ones, byte for byte."""

import gzip

import pytest
from support import cells

UPSERT = "mode: upsert, keys: [id]"


@pytest.mark.parametrize(
    ("given", "settings", "written"),
    [
        ('a,b\n"x,""y",\n', "path: o.csv", b'a,b\n"x,""y",\n'),
        ('a\n1\n""\n2\n', "path: o.csv", b'a\n1\n""\n2\n'),
        ("a,b\n", "path: o.csv", b"a,b\n"),
        ("a,b\n=1+1,00420\n", "path: o.tsv", b"a\tb\n=1+1\t00420\n"),
        ("a,b\né,1\n", "path: o.csv, delimiter: ';', bom: true", "\ufeffa;b\né;1\n".encode()),
        ("a,b\né,1\n", "path: o.csv, encoding: windows-1252", b"a,b\n\xe9,1\n"),
        ("a\né\n", "path: o.csv, encoding: utf-16", "\ufeffa\né\n".encode("utf-16-le")),
        (
            "a,b\n1.50,2025-03-14\n",
            "path: o.csv, delimiter: ';', decimal: ',', date_format: '%d.%m.%Y'",
            b"a;b\n1,50;14.03.2025\n",
        ),
        (
            "a,b,c\n9007199254740993,0.10,\n",
            "path: o.jsonl",
            b'{"a":9007199254740993,"b":0.10,"c":null}\n',
        ),
    ],
)
def test_a_new_file(writing, given, settings, written):
    writing.run(given, settings)
    (path,) = writing.folder.path.glob("o.*")
    assert path.read_bytes() == written


def test_a_new_file_is_compressed_if_its_name_says_so(writing):
    writing.run("a\n1\n", "path: o.csv.gz")
    assert gzip.decompress((writing.folder.path / "o.csv.gz").read_bytes()) == b"a\n1\n"


CSV_CHANGES = {
    "spellings and line ends": (
        "id;amount;day\r\n1;1.250,50;14.03.2025\r\n2;2,00;15.03.2025\r\n",
        "id,amount,day\n2,7.25,2025-03-15\n3,0.50,2025-04-01\n",
        "id;amount;day\r\n1;1.250,50;14.03.2025\r\n2;7,25;15.03.2025\r\n3;0,50;01.04.2025\r\n",
    ),
    "a title, empty rows, and no last line end": (
        "Stock list\n\nid,name,n\n1, Müller ,1\n\n,,\n2,b,2",
        "id,n\n2,5\n3,6\n",
        "Stock list\n\nid,name,n\n1, Müller ,1\n\n,,\n2,b,5\n3,,6\n",
    ),
    "quotes and line breaks in cells": (
        'id,a,b\n1,"x\n2,y",p\n2,"kept ""so""",q\n',
        'id,b\n2,"r,s"\n',
        'id,a,b\n1,"x\n2,y",p\n2,"kept ""so""","r,s"\n',
    ),
    "quotes on everything": (
        '"id","a"\n"1","x"\n',
        "id,a\n1,é\n2,z\n",
        '"id","a"\n"1","é"\n"2","z"\n',
    ),
    "an equal value keeps its spelling": (
        "id,a,b\n1,1.500,x\n2,0.25,x\n",
        "id,a,b\n1,1.5,y\n",
        "id,a,b\n1,1.500,y\n2,0.25,x\n",
    ),
    "a short row, and a value that becomes empty": (
        "id,a,b\n1,x\n2,y,z\n",
        "id,a,b\n1,,w\n",
        "id,a,b\n1,,w\n2,y,z\n",
    ),
    "a code is not its number": ("id,a\n007,x\n7,y\n", "id,a\n7,z\n", "id,a\n007,x\n7,z\n"),
    "a number is not cut to the column's guessed type": (
        "id,a\n1,2\n",
        "id,a\n1,2.75\n",
        "id,a\n1,2.75\n",
    ),
    "booleans and timestamps": (
        "id,ok,at\n1,TRUE,2025-03-01T09:30:00\n",
        "id,ok,at\n2,false,2025-03-02 10:00:00\n",
        "id,ok,at\n1,TRUE,2025-03-01T09:30:00\n2,FALSE,2025-03-02T10:00:00\n",
    ),
    "a space after each comma": (
        'id, a, b\n1, "x, y", p\n2, z, q\n',
        'id,b\n1,"r,s"\n',
        'id, a, b\n1, "x, y", "r,s"\n2, z, q\n',
    ),
    "quotes that enclose nothing": (
        'id,a,b\n1,"Big" Jim,p\n2,5" disk,q\n',
        "id,b\n1,r\n2,s\n",
        'id,a,b\n1,"Big" Jim,r\n2,5" disk,s\n',
    ),
    "thousands marks and places": (
        'id,a,b\n1,"1,000.00",1.5\n2,5.00,2.25\n',
        "id,a,b\n2,-7,3\n3,1234567.5,\n4,100,4\n5,,5\n",
        'id,a,b\n1,"1,000.00",1.5\n2,-7.00,3\n3,"1,234,567.50",\n4,100.00,4\n5,,5\n',
    ),
    "one column": ('id\n1\n""\n2\n', "id\n2\n3\n", 'id\n1\n""\n2\n3\n'),
    "only a header": ("id;a\n", "a,id\nx,1\n", "id;a\n1;x\n"),
    "nothing at all": ("", "id,a\n1,x\n", "id,a\n1,x\n"),
}


@pytest.mark.parametrize(("before", "given", "after"), CSV_CHANGES.values(), ids=CSV_CHANGES)
def test_a_csv_file_keeps(writing, before, given, after):
    path = writing.folder.write("t.csv", before)
    writing.run(given, f"path: t.csv, {UPSERT}")
    assert path.read_bytes().decode() == after


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("mode", "rows"), [(UPSERT, "2;Søren\n3;Zoë\n"), ("mode: append", "2;b\n2;Søren\n3;Zoë\n")]
)
def test_a_csv_file_keeps_its_encoding(writing, encoding, mode, rows):
    start = "id;name\n1;Müller & Lefèvre\n"
    path = writing.folder.write("t.csv", f"{start}2;b\n".encode(encoding))
    writing.run("id,name\n2,Søren\n3,Zoë\n", f"path: t.csv, {mode}")
    assert path.read_bytes() == (start + rows).encode(encoding)


@pytest.mark.parametrize(
    ("before", "given", "word"),
    [
        ("id,a\n1,Müller & Lefèvre\n".encode("cp1252"), "id,a\n1,Łódź\n", "Ł"),
        ("id,a\n1,14.03.2025\n", "id,a\n2,2025-03-01 09:30:00\n", "09:30"),
        ("id,a\n1,03/04/2025\n", "id,a\n2,2025-03-01\n", "date_format"),
        ('id,a\n1,"1,234"\n', "id,a\n2,2.5\n", "decimal"),
    ],
)
def test_what_a_csv_file_cannot_spell_is_refused(writing, before, given, word):
    writing.folder.write("t.csv", before)
    assert word in writing.refusal(given, f"path: t.csv, {UPSERT}")


def test_a_setting_settles_how_a_file_spells_dates(writing):
    path = writing.folder.write("t.csv", "id,a\n1,03/04/2025\n")
    writing.run("id,a\n2,2025-03-01\n", f"path: t.csv, {UPSERT}, date_format: '%d/%m/%Y'")
    assert path.read_text() == "id,a\n1,03/04/2025\n2,01/03/2025\n"


def test_a_file_in_which_nothing_changes_is_left_alone(writing):
    path = writing.folder.write("t.csv", "id,a\n1,x\n")
    before = path.stat()
    writing.run("id,a\n1,x\n", f"path: t.csv, {UPSERT}, only_changed: true")
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "t.json",
            '[\n  {"id": 1, "at": {"city": "\\u00e9", "x": 1.10}},\n  {"id": 2, "n": 1e2}\n]\n',
            '[\n  {"id": 1, "at": {"city": "Oslo", "x": 1.10}},\n'
            '  {"id": 2, "n": 1e2, "at": {"city": "Bern"}},\n  {"id":3,"at":{"city":"Rome"}}\n]\n',
        ),
        (
            "t.jsonl",
            '{"id": 1, "at.city": "a"}\r\n{"id": 9, "at.city": "b"}',
            '{"id": 1, "at.city": "Oslo"}\r\n{"id": 9, "at.city": "b"}\r\n'
            '{"id":2,"at.city":"Bern"}\r\n{"id":3,"at.city":"Rome"}',
        ),
    ],
)
def test_a_json_file_keeps_its_nesting_and_spelling(writing, name, before, after):
    path = writing.folder.write(name, before)
    writing.run("id,at.city\n1,Oslo\n2,Bern\n3,Rome\n", f"path: {name}, {UPSERT}")
    assert path.read_bytes().decode() == after


def test_one_file_for_each_value(writing):
    given = "region,n\nNorth,1\n../up,2\n,3\nNorth,4\ncon,5\n"
    assert writing.run(given, "path: 'out/{}.csv', split_by: region").inserted == 5
    names = {path.name for path in (writing.folder.path / "out").iterdir()}
    assert names == {"North.csv", "%2E.%2Fup.csv", "(blank).csv", "%63on.csv"}
    assert writing.folder.read_csv("out/North.csv") == cells("region|n\nNorth|1\nNorth|4")


def test_split_files_are_changed_in_part_too(writing):
    settings = "path: sales.csv, split_by: region"
    writing.run("id,region,n\n1,N,1\n1,S,2\n", settings)
    given = "id,region,n\n1,N,5\n1,W,6\n"
    writing.flow(given, f"{settings}, {UPSERT}")
    changes = "change|id|region|n|n (old)\nupdate|1|N|5|1\ninsert|1|W|6|∅"
    assert writing.folder.rows("out.changes") == cells(changes)
    writing.run(given, f"{settings}, {UPSERT}")
    assert writing.read("'sales-*.csv'") == cells("id|region|n\n1|N|5\n1|S|2\n1|W|6")


@pytest.mark.parametrize(
    ("values", "word"),
    [(["North", "north"], "north"), (["x" * 200], "too long"), (range(10_001), "10,000")],
)
def test_values_that_make_no_file_names_are_refused(writing, values, word):
    given = "v\n" + "".join(f"{value}\n" for value in values)
    assert word in writing.refusal(given, "path: 'out/{}/rows.csv', split_by: v")
