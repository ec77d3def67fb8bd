import csv
import gzip
import io
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cells

from prepline.connectors.read import ReadSettings, open_files
from prepline.connectors.readers import rewriting
from prepline.connectors.readers.header import extent
from prepline.connectors.readers.layout import layout_of
from prepline.connectors.readers.records import Splitter
from prepline.plan.workspace import Workspace
from prepline.project import Project

CLEAN = 'id,name,price\n1,Müller,1.50\n2,"Smith, J",20.25\n'
SAVED_AS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.strip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "mark before a quote": ('"id"' + CLEAN[2:]).encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons": "id;name;price\n1;Müller;1,50\n2;Smith, J;20,25\n",
    "tabs": "id\tname\tprice\n1\tMüller\t1.50\n2\tSmith, J\t20.25\n",
    "bars": "id|name|price\n1|Müller|1.50\n2|Smith, J|20.25\n",
    "all quoted": '"id","name","price"\n"1","Müller","1.50"\n"2","Smith, J","20.25"\n',
    "spaced": 'id, name, price\n1, Müller, 1.50\n2, "Smith, J", 20.25\n',
    "spaced but for quotes": 'id, name, price\n1, Müller, 1.50\n2,"Smith, J", 20.25\n',
    "padded": ' id , name , price \n 1 ,Müller, 1.50\n2, "Smith, J" ,20.25 \n',
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "many trailing separators": CLEAN.replace("\n", ",,, \n"),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "empty first line": "\n" + CLEAN,
    "title": "Prices\n" + CLEAN,
    "padded title": "Price list,,\n,,\n" + CLEAN,
    "title with a comma": "Prices, March\n\n" + CLEAN.replace(",", ";").replace("; ", ", "),
    "title that is split": "Prices for March, 2025\n" + CLEAN,
    "end-of-file mark": CLEAN + "\x1a",
    "title over two lines": '"Price\nlist"\r\n\r\n' + CLEAN.replace("\n", "\r\n"),
    "export details": "Exported,2025-03-01\nBy,Ann\n" + CLEAN,
    "group names": "Who,,Money\n" + CLEAN,
    "separator line": "sep=,\n" + CLEAN,
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content):
    table = read(content)
    assert table.rows == cells("id|name|price\n1|Müller|1.50\n2|Smith, J|20.25")
    assert table.kinds == ["integer", "text", "decimal"]


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_saving_what_was_detected_reads_the_same(read, folder, content):
    expected = read(content).rows
    with Workspace(Project.at(folder.path)) as site:
        detected = open_files({"in.csv": folder.path / "in.csv"}, ReadSettings(), site).detected
    assert detected.keys() >= {"delimiter", "encoding", "header_row", "decimal", "types"}
    assert read(**detected).rows == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a,b\n1,2\n3,4,5\n", "a|b|column3\n1|2|∅\n3|4|5"),
        ("a,b\nw,x,y\nw,x,z\n", "a|b|column3\nw|x|y\nw|x|z"),
        ("a,b\nw,x,y\nw,x,5\n", "a|b|column3\nw|x|y\nw|x|5"),
        ("a,b\nw,1\nw,2\n\nx,y,z\nx,y,z\n", "a|b|column3\nw|1|∅\nw|2|∅\nx|y|z\nx|y|z"),
        ("a,b,c\n1\n2\n3,4,5\n", "a|b|c\n1|∅|∅\n2|∅|∅\n3|4|5"),
        ('a,b\n"x\ny"\n1,2\n', [["a", "b"], ["x\ny", None], ["1", "2"]]),
        ('"a\nb",c\n1,2\n', [["a\nb", "c"], ["1", "2"]]),
        ("id,,id,ID,id_2\n1,2,3,4,5\n", "id|column2|id_3|ID_4|id_2\n1|2|3|4|5"),
        (",name\n0,Ann\n1,Bob\n", "column1|name\n0|Ann\n1|Bob"),
        ("name,\nAnn,x\n", "name|column2\nAnn|x"),
        ("Contacts,,\nname,city,mail\nAnn,Cork,x\n", "name|city|mail\nAnn|Cork|x"),
        (
            "Contacts\nname,city,mail\nAnn,Cork,x\nBo,Ely,y\n",
            "name|city|mail\nAnn|Cork|x\nBo|Ely|y",
        ),
        ("a,b\n1,2\n\nc,d,e\n1,2,3\n", "a|b|column3\n1|2|∅\nc|d|e\n1|2|3"),
        ("Sales report,,\nid,item,qty\n", "id|item|qty"),
        ("n\n1\n\n2\n\n", "n\n1\n2"),
        ("n\r\n1\r\n\r\n2\r\n\r\n", "n\n1\n2"),
        ("region,2023,2024\nN,1,2\n", "region|2023|2024\nN|1|2"),
        ("Sales\n\nregion,2023,2024\nN,1,2\n", "region|2023|2024\nN|1|2"),
        ("name,1,2,3\nAnn,7,5,9\n", "name|1|2|3\nAnn|7|5|9"),
        ("1,Ann,2.5\n2,Bob,3.5\n", "column1|column2|column3\n1|Ann|2.5\n2|Bob|3.5"),
        ("Contact list\nname;city\nAnn;Cork\n", "name|city\nAnn|Cork"),
        ("a,b\n\n1,2\n\na,b\n", "a|b\n1|2\na|b"),
        ("tags\nred;blue\ngreen;pink\n", "tags\nred;blue\ngreen;pink"),
        ("name\nSmith, J\nDoe, A\n", "name\nSmith, J\nDoe, A"),
        ("price\n1,50\n2,25\n", "price\n1.50\n2.25"),
        ('n\n1\n""\n\n2\n', "n\n1\n∅\n2"),
        ('n\r\n1\n""\n\n2\n', "n\n1\n∅\n2"),
        ("Price, EUR;Mass, kg\n1,5;2,5\n", "Price, EUR|Mass, kg\n1.5|2.5"),
        ("a,b\nx;y;z,1\nu;v;w,2\n", "a|b\nx;y;z|1\nu;v;w|2"),
        ('a,b\n5" nail,1\n"Big" Joe,2\n', 'a|b\n5" nail|1\n"Big" Joe|2'),
        ('a\tb\n"so it begins\t1\nend\t2\n', 'a|b\n"so it begins|1\nend|2'),
        ('a,b\n"open,1\n"x",2\n', 'a|b\n"open|1\nx|2'),
        ("a,b\n#1,x\0\n", "a|b\n#1|x\0"),
        ("__prepline_row,c0\n1,2\n", "prepline_row|c0\n1|2"),
    ],
)
def test_no_row_or_column_is_lost(read, content, expected):
    assert read(content).rows == (cells(expected) if isinstance(expected, str) else expected)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a,b\n1,2\n", {"header_row": 0}, "column1|column2\na|b\n1|2"),
        ("1,2\n3,4\n", {"header_row": 1}, "1|2\n3|4"),
        ("x,y,z\n\na;b\n1;2\n", {"header_row": 3}, "a|b\n1|2"),
        ("a;b\n1;2\n", {"delimiter": ","}, "a;b\n1;2"),
        ("a\tb\n1\t2\n", {"delimiter": "tab"}, "a|b\n1|2"),
        ('a b\n"x y" 2\n', {"delimiter": " "}, "a|b\nx y|2"),
        ('a::b\n"x::y"::z:\n', {"delimiter": "::"}, "a|b\nx::y|z:"),
        ("a,b\nЩит,1\n".encode("cp1251"), {"encoding": "windows-1251"}, "a|b\nЩит|1"),
        ("a,b\n山田,1\n".encode("shift_jis"), {"encoding": "shift_jis"}, "a|b\n山田|1"),
        ("a,b\né,1\n".encode("utf-16"), {"encoding": "utf-16"}, "a|b\né|1"),
    ],
)
def test_settings_win_over_detection(read, content, options, expected):
    assert read(content, **options).rows == cells(expected)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (SAVED_AS["padded title"], ["2 rows", "Price list", "header_row"]),
        ("a,b\n1,2\n,\n\n3,4\n", ["2 empty rows"]),
        (SAVED_AS["windows-1252"], ["Müller", "encoding"]),
        ("a,A\n1,2\n", ['"A_2"']),
        ("1,2\n5,3\n", ["no header", "header_row"]),
        ("item,n\nnut,1\nTotal,1\n", ["Total"]),
    ],
)
def test_what_was_skipped_or_assumed_is_reported(read, content, words):
    notices = read(content).notices
    assert all(word in notices for word in words)


def test_a_clean_file_has_no_notices(read):
    assert read(CLEAN).notices == ""


@pytest.mark.parametrize(
    "value",
    [
        "é",
        "Zoë",
        "£100",
        "3 €",
        "20°C ½",
        "it\u2019s “so” \u2013 yes",
        "Søren Ærø",
        "ÉCOLE",
        "ação à",
        "Créé Réglé Payé",
        "Töö Jää",
        "«\xa0déjà\xa0»",
    ],
)
def test_western_text_is_read_as_windows_1252(read, value):
    assert read(f"a,b\n1,{value}\n".encode("cp1252")).body == [["1", value]]


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("id,name\n1,Иван Петров\n".encode("cp1251"), {}, ["encoding"]),
        ("id,name\n1,Москва\n".encode("koi8-r"), {}, ["encoding"]),
        ("id,name\n1,山田太郎\n2,東京\n".encode("shift_jis"), {}, ["encoding"]),
        ("id,name\n1,Zürich\n".encode("cp850"), {}, ["encoding"]),
        ("id,name\n1,北京市\n".encode("gbk"), {}, ["encoding"]),
        ("id,name\n1,Θεσσαλονίκη\n".encode("cp1253"), {}, ["encoding"]),
        ("a\nMüller\n".encode() + "Zoë\n".encode("cp1252"), {}, ["Müller", "encoding"]),
        ("a\nZoë\n".encode("cp1252"), {"encoding": "utf-8"}, ["Zo", "encoding"]),
        (CLEAN, {"encoding": "klingon"}, ["klingon", "encoding"]),
        (CLEAN, {"header_row": 9}, ["3 rows", "header_row"]),
        (CLEAN, {"delimiter": '"'}, ["delimiter"]),
        (CLEAN, {"table": "t"}, ["table"]),
        ('a,b\n1,2\n3,"cut sh', {}, ["line 3", "quote"]),
        (gzip.compress(CLEAN.encode())[:-9], {}, ["cut short"]),
        ("", {}, ["empty"]),
        ("\n \n", {}, ["empty"]),
        ("<!DOCTYPE html><html>", {}, ["web page"]),
        (bytes(range(256)) * 4, {}, ["encoding"]),
        ("," * 30_000 + "x\n", {}, ["20,000 columns"]),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_file_that_cannot_be_read_rightly_is_refused(read, content, options, words):
    refusal = read.refusal(content, **options)
    assert all(word in refusal for word in ["src", *words])


def test_a_very_long_value(read):
    value = "x" * 3_000_000
    assert read(f"a,b\n{value},1\n").body == [[value, "1"]]


def test_a_thousand_columns(read):
    names = [f"n{number}" for number in range(1000)]
    row = [str(number * 7) for number in range(1000)]
    assert read(f"{','.join(names)}\n{','.join(row)}\n").rows == [names, row]


def test_the_layout_says_how_a_file_is_written(folder):
    text = 'Prices\r\n\r\n"day";"price"\r\n"25.04.2025";"1.234,50"\r\n'
    path = folder.write("in.csv", text.encode("utf-16"))
    with Workspace(Project.at(folder.path)) as site:
        layout = layout_of(path, site)
    assert (layout.encoding, layout.bom) == ("utf-16-le", b"\xff\xfe")
    assert (layout.delimiter, layout.line_end, layout.header_row) == (";", "\r\n", 3)
    assert layout.quotes_all
    assert layout.spellings["day"].date_format == "%d.%m.%Y"
    assert (layout.spellings["price"].decimal, layout.spellings["price"].thousands) == (",", ".")


@settings(max_examples=300)
@given(st.lists(st.lists(st.text('a ",;\r\n', max_size=5), min_size=2, max_size=3), max_size=4))
def test_the_splitter_reads_what_a_csv_writer_wrote(rows):
    text = io.StringIO(newline="")
    csv.writer(text).writerows(rows)
    text.seek(0)
    assert list(Splitter(",").split(text)) == rows


@pytest.mark.parametrize("seed", range(40))
def test_the_engine_and_the_splitter_agree_on_untidy_lines(read, seed):
    pieces = ["x", "y", ",", ",", "\n", " ", '"q"', '"a,b"', '"l\nm"', '""', '"say ""hi"""']
    body = "".join(random.Random(seed).choices(pieces, k=25)) + '\nx,"end"\n'
    records = [row for row in Splitter(",").split(io.StringIO(body)) if "".join(row).strip()]
    table = read("a,b\n" + body, delimiter=",", header_row=1)
    width = len(table.names)
    assert table.body == [
        [cell or None for cell in (row + [""] * width)[:width]] for row in records
    ]


@pytest.mark.parametrize("delimiter", [",", ", ", "\t", " "])
@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("has_quotes", [True, False])
def test_rewritten_text_has_the_splitters_rows(monkeypatch, delimiter, width, has_quotes):
    monkeypatch.setattr(rewriting, "_BLOCK", 30)
    usual = ["x", "é", "", '"q"', '"a, b"', '"l\r\nm"', '""', '"say ""hi"""', " y ", " "]
    values = [*usual * 5, '"Big" Joe', '5"', ' "p"', '"open', "\x1f", "u,v", "\x1a"]
    values = [value for value in values if has_quotes or '"' not in value]
    chance = random.Random(width)
    lines = (
        delimiter.join(chance.choices(values, k=chance.choice([width] * 9 + [1, width + 1])))
        + chance.choice(["\n"] * 5 + ["\r\n", "\r"])
        for _ in range(1000)
    )
    text, copy = "".join(lines) + '"end"', io.StringIO(newline="")
    found = rewriting.rewrite(
        io.StringIO(text, newline=""), copy, delimiter, width, skip=1, first=None
    )
    _, *rows = Splitter(delimiter).split(io.StringIO(text, newline=""))
    kept = [row for row in rows if rewriting.is_kept(row, width)]
    copy.seek(0)
    _, *written = csv.reader(copy, delimiter=rewriting.DELIMITER)
    assert written == [(row + [""] * width)[: max(extent(row), width)] for row in kept]
    assert found.empty_rows == len(rows) - len(kept)
