"""Files that are larger than their sample, with something in a later row that it did not show."""

import gzip
import json

import pytest
from support import cells

import prepline
from prepline import trees
from prepline.connectors.read import ReadSettings, open_files
from prepline.connectors.readers import delimited, nested
from prepline.plan.workspace import Workspace
from prepline.project import Project

pytestmark = pytest.mark.usefixtures("small_samples")
ROWS = 3000
LAST = {"last": {"type": "filter", "input": "src", "where": "mark = 'z'"}}
COUNT = {
    "n": {"type": "aggregate", "input": "src", "measures": [{"name": "n", "function": "count"}]}
}


def late(usual, last, rows=ROWS):
    return "v,mark\n" + f"{usual},a\n" * rows + f"{last},z\n"


@pytest.mark.parametrize(
    ("usual", "last", "type", "expected"),
    [
        ("1", "2.75", "DECIMAL(18,2)", "2.75"),
        ("1", "2.0", "DECIMAL(18,1)", "2.0"),
        ("1", " 2 ", "BIGINT", "2"),
        ("1", "", "BIGINT", None),
        ("1", '"1,234,567"', "BIGINT", "1234567"),
        ("1", '"1,234"', "VARCHAR", "1,234"),
        ("1", '"2,5"', "DECIMAL(18,1)", "2.5"),
        ("1", "1.5e-7", "DOUBLE", "1.5e-07"),
        ("1", "0x10", "VARCHAR", "0x10"),
        ("1", "1_000", "VARCHAR", "1_000"),
        ("1", "+353", "VARCHAR", "+353"),
        ("1", "9" * 20, "DECIMAL(38,0)", "9" * 20),
        ("73100", "00420", "VARCHAR", "00420"),
        ("1.5", "2.125", "DECIMAL(18,3)", "2.125"),
        ("1.5", "1" * 18 + ".5", "DECIMAL(38,1)", "1" * 18 + ".5"),
        ("1.5e-3", "9007199254740993", "VARCHAR", "9007199254740993"),
        ("true", "t", "VARCHAR", "t"),
        ("", "5", "BIGINT", "5"),
        ('"1,234"', '"1,5"', "DECIMAL(18,3)", "1.500"),
        ("2025-03-01", "2025-03-01 09:30:00", "TIMESTAMP", "2025-03-01 09:30:00"),
        ("2025-03-01", "2025-02-30", "VARCHAR", "2025-02-30"),
        ("2025-03-01", "infinity", "VARCHAR", "infinity"),
        ("2025-03-01 09:30:00", "2025-03-01 09:30:00+02", "VARCHAR", "2025-03-01 09:30:00+02"),
        (
            "2025-03-01 09:30:00",
            "2025-03-01 09:30:00.1234567",
            "TIMESTAMP_NS",
            "2025-03-01 09:30:00.1234567",
        ),
        ("03/04/2025", "25/04/2025", "DATE", "2025-04-25"),
        ("25/04/2025", "04/25/2025", "VARCHAR", "04/25/2025"),
        ("25/04/2025", "31/04/2025", "VARCHAR", "31/04/2025"),
        ("8:15", "10:30", "TIME", "10:30:00"),
    ],
)
def test_a_late_value_gives_the_type_that_an_early_one_would(read, usual, last, type, expected):
    table = read(late(usual, last), then=LAST)
    assert (table.types[0], table.body) == (type, [[expected, "z"]])
    early = read(late(usual, last, rows=3), "small.csv", then=LAST)
    assert (early.types, early.body) == (table.types, table.body)


def test_the_value_that_widened_a_type_is_named(read):
    assert '"2.75"' in read(late("1", "2.75")).notices


def test_a_late_value_in_another_column_settles_a_decimal_mark(read):
    only = {"only": {"type": "select", "input": "src", "columns": ["v"]}}
    assert read("v;n\n" + "1,234;1\n" * ROWS + "1,234;2,5\n", then=only).body[0] == ["1.234"]


def filtered(where):
    return {"out": {"type": "filter", "input": "src", "where": where}}


def joined(how, key):
    return {
        "other": {"type": "source", "path": "other.csv"},
        "out": {
            "type": "join",
            "left": "src",
            "right": "other",
            "how": how,
            "keys": [{"left": key, "right": key}],
        },
    }


HIDING = {
    "a filter on another column": filtered("mark = 'a'"),
    "a filter that nothing passes": filtered("v > 100"),
    "a value that no integer has": filtered("v = 2.75"),
    "a range that no integer is in": filtered("v > 2 AND v < 3"),
    "a list that no integer is in": filtered("v IN (2.75, 3.5)"),
    "a limit": {"out": {"type": "limit", "input": "src", "rows": 1}},
    "a join on the column": joined("inner", "v"),
    "a join on another": joined("inner", "mark"),
    "a semi join": joined("semi", "mark"),
    "a query with a limit": {
        "out": {"type": "sql", "inputs": ["src"], "query": "FROM src LIMIT 1"}
    },
}


@pytest.mark.parametrize("nodes", HIDING.values(), ids=HIDING)
def test_nothing_below_a_source_hides_a_late_value(read, folder, nodes):
    folder.write("other.csv", "v,mark\n1,a\n")
    # Enough rows for the engine to start reordering conditions by their cost.
    content = late("1", "2.75", rows=50_000)
    first = {"top": {"type": "limit", "input": "out", "rows": 2}}
    assert read(content, then=nodes | first).types[0] == "DECIMAL(18,2)"


@pytest.mark.parametrize("nodes", HIDING.values(), ids=HIDING)
def test_nothing_hides_a_late_value_from_a_run(folder, nodes):
    source = {"type": "source", "path": "in.csv", "types": {"v": "integer"}}
    output = {"type": "output", "input": "out", "path": "out.csv"}
    text = "nodes: " + json.dumps({"src": source, **nodes, "result": output})
    flow = folder.flow(text, other="v,mark\n1,a\n", **{"in": late("1", "2.75", rows=50_000)})
    with pytest.raises(prepline.PreplineError, match=r"2\.75"):
        prepline.run(flow)
    assert not (folder.path / "out.csv").exists()


USUAL = b"v,mark\n" + b"x,a\n" * ROWS
LATE_ROWS = {
    "longer": (b"y,z,more\n", [["y", "z", "more"]], 1),
    "shorter": (b"y\nw,z\n", [["w", "z"]], 2),
    "trailing separator": (b"y,z,\n", [["y", "z"]], 1),
    "empty": (b",\n\n , \ny,z\n,\n", [["y", "z"]], 1),
    "partly empty": (b",z\n", [[None, "z"]], 1),
    "quoted": (b'"y,\n""w""",z\n', [['y,\n"w"', "z"]], 1),
    "shorter and quoted": (b'y\n"y\nw",z\n', [["y\nw", "z"]], 2),
    "stray quote": (b'"Big" Joe,z\n', [['"Big" Joe', "z"]], 1),
    "two quoted words": (b'"a" "b",z\n', [['"a" "b"', "z"]], 1),
    "a quoted space": (b'" ",z\n"say ""a"" ""b""",z\n', [[" ", "z"], ['say "a" "b"', "z"]], 2),
    "other line ends": (b"y,z\r\nw,z\r\n", [["y", "z"], ["w", "z"]], 2),
    "another last line end": (b"y,z\r\n", [["y", "z"]], 1),
    "windows-1252": (b"M\xfcller,z\n", [["Müller", "z"]], 1),
    "all at once": (b',\nM\xfcller\r\n"a" b,z,1\n', [['"a" b', "z", "1"]], 2),
    "very long": (b"y" * 2_100_000 + b",z\n", [["y" * 2_100_000, "z"]], 1),
}
SAVED = {"plain": bytes, "titled": lambda data: b"My list\n\n" + data, "gzip": gzip.compress}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(("tail", "expected", "more"), LATE_ROWS.values(), ids=LATE_ROWS)
def test_a_late_row_of_another_shape_loses_nothing(read, save, tail, expected, more):
    assert read(save(USUAL + tail), then=LAST).body == expected
    assert read(save(USUAL + tail), "again.csv", then=COUNT).body == [[str(ROWS + more)]]


@pytest.mark.parametrize("case", [name for name in LATE_ROWS if "quote" in name])
def test_late_quotes_in_a_file_too_large_to_search(read, monkeypatch, case):
    monkeypatch.setattr(delimited, "LARGEST_SEARCHED", 0)
    tail, expected, _ = LATE_ROWS[case]
    assert read(USUAL + tail, then=LAST).body == expected


@pytest.mark.parametrize(
    ("content", "word"),
    [
        (USUAL + b'"never closed,z\ny,z\n', f"line {ROWS + 2:,}"),
        (USUAL + "Иван Петров,z\n".encode("cp1251"), "encoding"),
        (USUAL.replace(b"x", "é".encode()) + b"M\xfcller,z\n", "encoding"),
        (gzip.compress(USUAL * 50)[:-20], "cut short"),
    ],
    ids=["open quote", "Cyrillic", "two encodings", "cut gzip"],
)
def test_late_damage_is_refused(read, content, word):
    assert word in read.refusal(content)


def test_late_empty_rows_are_reported(read):
    assert "2 empty rows" in read(USUAL + b",\n,\n").notices


@pytest.mark.parametrize(
    ("usual", "last", "kind", "expected"),
    [
        ("1.5", "2.125", "decimal", "2.125"),
        ("1", "2.5", "decimal", "2.5"),
        ("1", "007", "integer", "7"),
        ("", "2.5", "decimal", "2.5"),
        ("03/04/2025", "25/04/2025", "date", "2025-04-25"),
    ],
)
def test_a_declared_type_takes_late_values_of_its_kind(read, usual, last, kind, expected):
    table = read(late(usual, last), then=LAST, types={"v": kind})
    assert (table.kinds[0], table.body) == (kind, [[expected, "z"]])


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ('{"v": 2.75, "mark": "z"}', "v|mark\n2.75|z"),
        ('{"v": "n/k", "mark": "z"}', "v|mark\nn/k|z"),
        ('{"mark": "z", "more": {"n": 1.5}}', "v|mark|more.n\n∅|z|1.5"),
        ('{"v": [2], "mark": "z"}', "v|mark\n[2]|z"),
    ],
)
def test_late_json_records(read, last, expected):
    content = '{"v": 1, "mark": "a"}\n' * ROWS + last
    assert read(content, "in.jsonl", then=LAST).rows == cells(expected)


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_the_first_rows_need_none_of_the_rest(folder, save):
    content = "n,mark\n" + "".join(f"{n},a\n" for n in range(20_000)) + 'x,"never closed'
    path = folder.write("in.csv", save(content.encode()))
    with Workspace(Project.at(folder.path)) as site:
        source = open_files({"in.csv": path}, ReadSettings(), site)
        assert source.unchecked == {"n", "mark"}
        rows = site.engine.rows(trees.to_sql(source.query(["n"], first=2000)))
    assert [row[0] for row in rows] == list(range(2000))


def test_checking_a_column_that_fits_keeps_the_source_as_it_is(folder):
    files = {"in.csv": folder.write("in.csv", late("1", "2"))}
    with Workspace(Project.at(folder.path)) as site:
        before = open_files(files, ReadSettings(), site)
        assert open_files(files, ReadSettings(), site) is before
        assert not before.settle(["v"])
        after = open_files(files, ReadSettings(), site)
    assert (after.identity, after.unchecked) == (before.identity, {"mark"})


@pytest.mark.parametrize("tail", [b'"never closed,z\ny,z\n', b'y,"never closed\ny,""\n'])
def test_an_open_quote_in_one_of_many_files_drops_no_rows(read, folder, tail):
    for number in range(70):
        folder.write(f"m/{number}.csv", b"v,mark\nx,a\n")
    folder.write("m/7.csv", USUAL + tail)
    assert "never closed" in read.refusal(name="m")


def test_a_late_value_among_many_columns(read):
    row = ",".join(["1"] * 30)
    header = ",".join(f"n{number}" for number in range(30))
    table = read(f"{header}\n" + f"{row}\n" * 500 + f"{row}.5\n")
    assert (table.body[-1][-2:], table.kinds.count("decimal")) == (["1", "1.5"], 1)


def test_late_values_in_different_rows_of_very_many_columns(read):
    def row(late_column):
        return ",".join("1.5" if n == late_column else "1" for n in range(110)) + ",x\n"

    header = ",".join(f"n{number}" for number in range(111)) + "\n"
    content = header + row(None) * 50 + "".join(map(row, range(0, 110, 5)))
    table = read(content.encode()[:-2] + b"M\xfcller\n")
    assert table.kinds == ["decimal", *["integer"] * 4] * 22 + ["text"]
    assert table.body[-1][-6:] == ["1.5", "1", "1", "1", "1", "Müller"]


def test_a_misfit_near_the_start_is_settled_without_the_rest(folder, monkeypatch):
    monkeypatch.setattr("prepline.connectors.readers.settling.FIRST_ROWS", 2000)
    content = late("1", "2.5", rows=1500) + "1,a\n" * 20_000 + "n/k,z\n"
    files = {"in.csv": folder.write("in.csv", content)}
    with Workspace(Project.at(folder.path)) as site:
        states = []
        while open_files(files, ReadSettings(), site).settle(["v"]):
            source = open_files(files, ReadSettings(), site)
            states.append((source.columns[0].kind, "v" in source.unchecked))
    assert states == [("decimal", True), ("text", False)]


def test_a_node_may_use_a_key_that_only_late_records_have(read):
    content = '{"v": 1}\n' * ROWS + '{"v": 2, "mark": "z"}'
    assert read(content, "in.jsonl", then=LAST).rows == cells("v|mark\n2|z")


def test_late_empty_lines_in_one_column_are_no_rows(read):
    assert read("n\n" + "1\n" * ROWS + '\n""\n2\n\n').body[-3:] == [["1"], [None], ["2"]]


RECORD = (
    '{"n": 1.25, "é": "x", "at": {"city": "Cork", "on": true}, "tags": ["a"], "none": null, '
    '"ids": [1, 2], "rates": [0.000015]}'
)
LATE_RECORDS = {
    '{"n": 2.50, "at": null, "\\u00e9": "say \\": 1\\"", "tags": []}': True,
    '{"tags": ["b", null], "at": {}, "n": 12345678901234567890123}': True,
    '{"n": 0.30000000000000004}': True,
    '{"ids": [-123456789012345678, null], "rates": [123456789.123456, 0.000001, 7]}': True,
    '{"ids": [9223372036854775808]}': False,
    '{"ids": [1.5]}': False,
    '{"ids": [1e2]}': False,
    '{"rates": [0.0000001]}': False,
    '{"rates": [123456789012.123456]}': False,
    '{"rates": ["1"]}': False,
    '{"n": 0.1234567890123456789}': False,
    '{"n": 0.00001}': False,
    '{"n": 1e5}': False,
    '{"n": NaN}': False,
    '{"n": "1.50"}': False,
    '{"é": 1.50}': False,
    '{"N": 1}': False,
    '{"at": {"zip": 1}}': False,
    '{"at": "home"}': False,
    '{"tags": [1.50]}': False,
    '{"none": {"a": 1}}': False,
    '{"n": 1, "n": 2}': False,
    '{"é": "a\tb"}': False,
    "7": False,
}


@pytest.mark.parametrize("wrap", ["\n".join, lambda records: f"[{','.join(records)}]"])
@pytest.mark.parametrize(("last", "is_regular"), LATE_RECORDS.items())
def test_json_read_in_place_gives_what_a_copy_does(read, monkeypatch, wrap, last, is_regular):
    content = wrap([*[RECORD] * 200, last])
    copied = read(content, "copied.json")
    monkeypatch.setattr(nested, "SMALLEST_IN_PLACE", 0)
    if is_regular:
        monkeypatch.delattr(nested.Nested, "_learn_all")
    in_place = read(content, "in.json")
    assert (in_place.types, in_place.rows) == (copied.types, copied.rows)


@pytest.mark.parametrize(
    "save",
    [lambda text: gzip.compress(text.encode()), lambda text: text.encode("utf-16")],
    ids=["gzip", "utf-16"],
)
def test_packed_json_is_not_copied_record_by_record(read, monkeypatch, save):
    content = f"[{','.join([RECORD] * 500)}]"
    copied = read(content, "copied.json")
    monkeypatch.setattr(nested, "SMALLEST_IN_PLACE", 0)
    monkeypatch.delattr(nested.Nested, "_learn_all")
    assert read(save(content), "in.json").rows == copied.rows
    assert "cut short" in read.refusal(gzip.compress(content.encode() * 30)[:-20], "cut.json")


def test_json_read_in_place_loses_no_record_and_no_spelling(read, monkeypatch):
    monkeypatch.setattr(nested, "SMALLEST_IN_PLACE", 0)
    array = "[" + ",".join(['{"n": 1.50}'] * 1000) + "]"
    assert read(array * 2, "two.json").count == 2000
    assert "is not JSON" in read.refusal(array[:-1], "cut.json")
    assert read(array, "in.json", types={"n": "text"}).body[-1] == ["1.50"]
