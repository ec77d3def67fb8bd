import gzip
import io
import subprocess
import sys
from datetime import date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from support import Folder, cells

from prepline.connectors.readers import text


def workbook(*, hidden=(), **sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        shapes = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm", time: "hh:mm"}
        formats = {kind: book.add_format({"num_format": shape}) for kind, shape in shapes.items()}
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.hide() if name in hidden else sheet.activate()
            for r, row in enumerate(rows):
                for c, cell in enumerate(row):
                    if cell == "#DIV/0!":
                        sheet.write_formula(r, c, "=1/0", None, cell)
                    else:
                        sheet.write(r, c, cell, formats.get(type(cell)))
    return content.getvalue()


def parquet(**columns):
    content = io.BytesIO()
    pq.write_table(pa.table(columns), content)
    return content.getvalue()


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        ([1, 2.0, None], "integer", "1|2|∅"),
        ([1250.5, 3, 1.234], "decimal", "1250.500|3.000|1.234"),
        ([0.1 + 0.7, 1], "float", "0.7999999999999999|1.0"),
        ([1.5, "2.25"], "decimal", "1.50|2.25"),
        (["00420", 73100], "text", "00420|73100"),
        ([1.5, "#DIV/0!"], "text", "1.5|#DIV/0!"),
        ([True, False], "boolean", "true|false"),
        ([date(2025, 3, 1), "25/04/2025"], "date", "2025-03-01|2025-04-25"),
        (
            [date(2025, 3, 1), datetime(2025, 3, 2, 9, 30)],
            "timestamp",
            "2025-03-01 00:00:00|2025-03-02 09:30:00",
        ),
        ([time(8, 15)], "time", "08:15:00"),
    ],
)
def test_workbook_cells(read, values, kind, expected):
    table = read(workbook(Data=[["v", "key"], *([value, "k"] for value in values)]), "in.xlsx")
    assert (table.kinds[0], [row[0] for row in table.body]) == (kind, cells(expected)[0])


@pytest.mark.parametrize("options", [{}, {"decimal": ","}])
def test_a_workbooks_own_numbers_have_no_thousands_marks(read, options):
    table = read(workbook(Data=[["own", "typed"], [1.234, "1,5"]]), "in.xlsx", **options)
    assert table.body == [["1.234", "1.5"]]


@pytest.mark.parametrize("options", [{}, {"header_row": 4}])
def test_a_table_away_from_the_corner(read, options):
    rows = [[], ["Stock list"], [], [None, "id", "item"], [None, 1, "nut"], [], [None, 2, "bolt"]]
    table = read(workbook(Data=rows), "in.xlsx", **options)
    assert table.rows == cells("id|item\n1|nut\n2|bolt")
    assert "1 empty row" in table.notices


MONTHS = {"Blank": [], "Jan": [["id"], [1]], "Old": [["id"], [0]], "Feb": [["n", "id"], [2.5, 2]]}


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [
        (None, "id|tab\n1|Jan"),
        ("feb", "n|id|tab\n2.5|2|Feb"),
        ("3", "id|tab\n0|Old"),
        ("*", "id|n|tab\n1|∅|Jan\n2|2.5|Feb"),
        (["Feb", "Jan"], "n|id|tab\n2.5|2|Feb\n∅|1|Jan"),
    ],
)
def test_choosing_and_stacking_sheets(read, sheet, expected):
    table = read(workbook(hidden=["Old"], **MONTHS), "in.xlsx", sheet=sheet, sheet_column="tab")
    assert table.rows == cells(expected)
    assert ("Feb" in table.notices) == (sheet is None)


def test_a_late_cell_in_a_long_sheet(read, monkeypatch):
    monkeypatch.setattr("prepline.connectors.readers.excel.CELLS_SAMPLED", 10)
    table = read(workbook(Data=[["n"], *[[1]] * 50, [2.75]]), "in.xlsx")
    assert table.body[-2:] == [["1.00"], ["2.75"]]


RECORDS = ['{"id": 1, "at": {"city": "Cork"}}', '{"at": null, "id": 2}']
JSON = {
    "in.json": f"[{', '.join(RECORDS)}]",
    "in.jsonl": "\r\n\r\n".join(RECORDS),
    "lines.json": "\n".join(RECORDS).encode("utf-8-sig"),
    "wide.json": f"[{', '.join(RECORDS)}]".encode("utf-16"),
    "in.ndjson.gz": gzip.compress("\n".join(RECORDS).encode()),
    "answer.json": f'{{"count": 2, "data": [{", ".join(RECORDS)}]}}',
    "export": "\n".join(RECORDS),
}


@pytest.mark.parametrize("block", [7, text.BLOCK])
@pytest.mark.parametrize("name", JSON)
def test_json_in_any_wrapping(read, monkeypatch, name, block):
    monkeypatch.setattr(text, "BLOCK", block)
    assert read(JSON[name], name).rows == cells("id|at.city\n1|Cork\n2|∅")


@pytest.mark.parametrize(
    ("values", "type", "expected"),
    [
        ("1.10|12345678901234567890.12", "DECIMAL(38,2)", "1.10|12345678901234567890.12"),
        ("9007199254740993|null", "BIGINT", "9007199254740993|∅"),
        ("1.234", "DECIMAL(18,3)", "1.234"),
        ("1e3|2", "DOUBLE", "1000.0|2.0"),
        ('"00420"|"7"|""', "VARCHAR", "00420|7|"),
        ('"true"', "VARCHAR", "true"),
        ("true|false", "BOOLEAN", "true|false"),
        ('"2025-03-01"', "DATE", "2025-03-01"),
        ('5|"n/k"', "VARCHAR", "5|n/k"),
        ("[1, 2.50]|[]", "DECIMAL(18,2)[]", "[1.00, 2.50]|[]"),
        ('["a", "b"]|"c"', "VARCHAR[]", "[a, b]|[c]"),
        ("null|{}", '"NULL"', "∅|∅"),
    ],
)
def test_json_values(read, values, type, expected):
    table = read("\n".join(f'{{"v": {value}, "k": 1}}' for value in values.split("|")), "in.jsonl")
    assert (table.types[0], [row[0] for row in table.body]) == (type, cells(expected)[0])


def test_json_keys_that_clash_are_all_kept(read):
    table = read('{"a.b": 1, "a": {"b": 2}, "k": 3, "k": 4, "K": 5, "": 6}', "in.json")
    assert table.rows == cells("a.b|a.b_2|k|k_2|K_3|column6\n1|2|3|4|5|6")


def test_objects_in_a_list_keep_their_digits(read):
    first = {"one": {"type": "formula", "input": "src", "columns": {"lines": "lines[1]"}}}
    table = read('{"id": 1, "lines": [{"price": 1.10}]}', "in.json", then=first)
    assert table.body == [["1", '{"price":1.10}']]


def test_parquet_keeps_types_and_flattens_structs(read):
    content = parquet(
        price=[Decimal("1.10")],
        at=[{"city": "Cork", "geo": {"lat": 51.9}}],
        tags=[["a"]],
        file_row_number=[7],
    )
    table = read(content, "in [1].parquet")
    assert table.rows == cells(
        "price|at.city|at.geo.lat|tags|file_row_number\n1.10|Cork|51.9|[a]|7"
    )


def test_parquet_with_declared_types(read):
    content = parquet(day=["25/04/2025"], n=[2.0])
    table = read(content, "in.parquet", types={"day": "date", "n": "integer"})
    assert (table.kinds, table.body) == (["date", "integer"], [["2025-04-25", "2"]])


@pytest.mark.parametrize(
    ("name", "content", "options", "words"),
    [
        ("in.xlsx", workbook(**MONTHS), {"sheet": "Febr"}, ["sheet", 'Did you mean "Feb"']),
        ("in.xlsx", workbook(Blank=[]), {}, ["empty"]),
        ("in.xlsx", workbook(**MONTHS)[:900], {}, ["damaged"]),
        ("in.xlsx", b"a,b\n", {}, ["not a workbook", "format"]),
        ("in.json", '[{"a": 1},\n{"a": }]', {}, ["line 2"]),
        ("in.json", '[{"a": 1}', {}, ["line 1"]),
        ("in.json", '{"a": "\\ud83d"}', {}, ["half a character"]),
        ("in.json", '{"a":' * 5000 + "1" + "}" * 5000, {}, ["nested"]),
        ("in.json", "[]", {}, ["empty"]),
        ("in.parquet", parquet(n=[1])[:-5], {}, ["damaged"]),
        ("in.parquet", parquet(n=pa.array([1], pa.decimal256(50, 2))), {}, ['"n"', "50 digits"]),
        ("in.parquet", parquet(n=[2.5]), {"types": {"n": "integer"}}, ['"n"', "2.5"]),
        ("in.parquet", parquet(n=[2.5]), {"types": {"m": "integer"}}, ['"m"']),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_refusals_name_the_file(read, name, content, options, words):
    refusal = read.refusal(content, name, **options)
    assert all(word in refusal for word in [name, *words])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.xls", "a\tb\n1\t2\n"),
        ("in.csv", workbook(S=[["a", "b"], [1, 2]])),
        ("in.dat", parquet(a=[1], b=[2])),
    ],
    ids=["text", "workbook", "parquet"],
)
def test_content_wins_over_a_misleading_name(read, name, content):
    assert read(content, name).rows == cells("a|b\n1|2")


@pytest.mark.parametrize(
    ("files", "path", "expected"),
    [
        (
            {"m/b.csv": "QTY,note\n2.5,x\n", "m/a.csv": "id,qty\n1,5\n", "m/c.csv": ""},
            "m",
            "id|qty|note|from\n1|5.0|∅|a.csv\n∅|2.5|x|b.csv",
        ),
        (
            {"m/1.csv": "n\n1\n", "m/2.csv": "n\n2\n", "m/.3.csv": "n\n3\n", "m/notes.md": "hi"},
            "m",
            "n|from\n1|1.csv\n2|2.csv",
        ),
        (
            {"m/1.csv": "n,k\n1.234,a\n2.5,a\n", "m/2.csv": "n;k\n1.234;b\n2,5;b\n"},
            "m/*",
            "n|k|from\n1.234|a|1.csv\n2.500|a|1.csv\n1234.000|b|2.csv\n2.500|b|2.csv",
        ),
        (
            {"m/1.csv": "day\n25/01/2025\n", "m/2.csv": "day\n03/02/2025\n"},
            "m/?.csv",
            "day|from\n2025-01-25|1.csv\n2025-02-03|2.csv",
        ),
        (
            {"m/1.csv": "n\n1.50\n", "m/2.csv": "n\n007\n"},
            "m/*.csv",
            "n|from\n1.50|1.csv\n007|2.csv",
        ),
        (
            {
                "m/1.csv": "n\n1\n",
                "m/2.xlsx": workbook(S=[["n"], [2]]),
                "m/3.json": '{"n": 3}',
                "m/~$2.xlsx": "x",
            },
            "m",
            "n|from\n1|1.csv\n2|2.xlsx\n3|3.json",
        ),
        (
            {"m/x/1.csv": "n\n1\n", "m/y/1.csv": "n\n2\n", "m/.z/1.csv": "n\n3\n"},
            "m/**/*.csv",
            "n|from\n1|x/1.csv\n2|y/1.csv",
        ),
        (
            {
                "m/1.pq": parquet(n=[1, 2]),
                "m/2.pq": parquet(n=[3]),
                "m/3.pq": parquet(k=["x"], n=[Decimal("0.5")]),
            },
            "m",
            "n|k|from\n1.0|∅|1.pq\n2.0|∅|1.pq\n3.0|∅|2.pq\n0.5|x|3.pq",
        ),
        (
            {"m/y=2024/a.pq": parquet(n=[1]), "m/y=2025/a.pq": parquet(n=["x"]), "m/_SUCCESS": ""},
            "m",
            "n|y|from\n1|2024|y=2024/a.pq\nx|2025|y=2025/a.pq",
        ),
    ],
)
def test_several_files_are_united_by_name(read, folder, files, path, expected):
    for name, content in files.items():
        folder.write(name, content)
    assert read(name=path, file_column="from").rows == cells(expected)


def test_hundreds_of_unlike_files_keep_their_order(read, folder, small_samples):
    for number in range(120):
        folder.write(
            f"m/{number:03}.csv", "n,k\n" + f"{number},x\n" * 20 if number % 3 else f"n\n{number}\n"
        )
    numbers = [int(row[0]) for row in read(name="m").body]
    assert numbers == [n for n in range(120) for _ in range(20 if n % 3 else 1)]


def test_a_new_or_changed_file_is_seen(read, folder):
    folder.write("m/1.csv", "n\n1\n")
    assert read(name="m").count == 1
    folder.write("m/2.csv", "n\n2\n")
    folder.write("m/1.csv", "n\n3\n")
    assert read(name="m").body == [["3"], ["2"]]


def test_an_integer_is_not_rounded_to_join_a_float(read, folder):
    folder.write("m/1.pq", parquet(n=[0.5]))
    folder.write("m/2.pq", parquet(n=[2**53 + 1]))
    assert "9007199254740993" in read.refusal(name="m")


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("order.csv", ['Did you mean "orders.csv"']),
        ("m/*.csv", ["no file matches"]),
        ("*.toml", ["no file matches"]),
        (".secret.csv", ["private"]),
        (".s*", ["no file matches"]),
        ("../../*.csv", ["allowed_paths"]),
        ("*/../../../*", ["after a wildcard"]),
    ],
)
def test_paths_that_name_nothing_readable(read, folder, path, words):
    for name in ("orders.csv", ".secret.csv", "prepline.toml"):
        folder.write(name, "")
    refusal = read.refusal(name=path)
    assert all(word in refusal for word in ["path", *words])


@pytest.mark.parametrize("path", ["m", "m/*.csv"])
def test_a_link_out_of_the_project_is_refused(folder, tmp_path_factory, path):
    outside = tmp_path_factory.mktemp("outside") / "other.csv"
    outside.write_text("n\n1\n")
    folder.write("m/1.csv", "n\n1\n")
    (folder.path / "m/2.csv").symlink_to(outside)
    folder.flow(f'nodes: {{src: {{type: source, path: "{path}"}}}}')
    assert "allowed_paths" in folder.refusal("src")


def test_json_with_no_records_has_the_declared_columns(read):
    assert "empty" in read.refusal("[]", "in.json")
    table = read(name="in.json", types={"id": "integer", "day": "date"})
    assert (table.rows, table.kinds) == ([["id", "day"]], ["integer", "date"])


def test_a_run_on_csv_does_not_load_arrow(folder):
    flow = "nodes: {src: {type: source, path: a.csv}, out: {type: output, input: src, path: b.csv}}"
    folder.flow(flow, a='n,day\n"1,5",25/04/2025\n')
    code = (
        "import sys, prepline; prepline.run(prepline.load('flow.yaml')); print(list(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=folder.path, capture_output=True, text=True, check=True
    )
    assert "'pyarrow'" not in done.stdout
    assert folder.read_csv("b.csv") == cells("n|day\n1.5|2025-04-25")


def test_a_file_named_on_the_command_line_may_have_brackets(folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("outside") / "sales [old].csv"
    path.write_text("n\n1\n")
    folder.flow('variables: {data: {type: file}}\nnodes: {src: {type: source, path: "${data}"}}')
    assert folder.rows("src", data=str(path)) == cells("n\n1")


def test_a_name_with_a_wildcard_does_not_read_its_neighbours(read, folder):
    folder.write("in 1.csv", "n\n1\n")
    assert read("n\n2\n", "in [1].csv").body == [["2"]]


@pytest.mark.parametrize("name", ["in.csv", "in.parquet"])
def test_a_project_folder_may_have_brackets(tmp_path, name):
    folder = Folder(tmp_path / "data [2025]")
    folder.write(name, "n\n1\n" if name == "in.csv" else parquet(n=[1]))
    folder.flow(f"nodes: {{src: {{type: source, path: {name}}}}}")
    assert folder.rows("src") == cells("n\n1")


def test_json_rows_may_be_the_items_of_any_list(read):
    page = '{"page": 1, "found": {"orders": [{"id": 1}, {"id": 2}]}}'
    assert "records: found.orders" in read(page, "in.json").notices
    assert read(f"{page}\n{page}", "in.json", records="found.orders").rows == cells(
        "id\n1\n2\n1\n2"
    )
    assert 'Did you mean "found.orders"' in read.refusal(page, "in.json", records="orders")
