import re
import zipfile
from datetime import date, datetime, time
from xml.dom import minidom

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook
from support import cells

import prepline

DATA = "path: book.xlsx, sheet: Data"


def parts(path):
    """Each part of the workbook, all of them well-formed."""
    with zipfile.ZipFile(path) as archive:
        found = {name: archive.read(name) for name in archive.namelist()}
    for xml in found.values():
        minidom.parseString(xml)
    return found


def grid(path, sheet):
    return (
        CalamineWorkbook.from_path(path)
        .get_sheet_by_name(sheet, load_merged_cells=False)
        .to_python()
    )


def make_book(folder, fill=None, **options):
    """A summary with a formula and a chart, and the sheet Data."""
    path = folder.path / "book.xlsx"
    with xlsxwriter.Workbook(path, options) as book:
        summary, data = book.add_worksheet("Summary"), book.add_worksheet("Data")
        summary.write_formula("A1", "=SUM(Data!B:B)", book.add_format({"bold": True}), 3)
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Data!$B$2:$B$3"})
        summary.insert_chart("C1", chart)
        book.define_name("Total", "=Summary!$A$1")
        money, day = (book.add_format({"num_format": f}) for f in ('#,##0.00 "USD"', "d mmm yy"))
        data.write_row(0, 0, ["id", "qty", "day"])
        for number in (1, 2):
            data.write(number, 0, number)
            data.write(number, 1, number, money)
            data.write(number, 2, date(2025, 1, number), day)
        if fill:
            fill(data)
    return path


def as_table(sheet, **options):
    columns = [{"header": name} for name in ("id", "qty", "day")]
    sheet.add_table("A1:C3", {"columns": columns, "name": "Stock", **options})


def test_values_are_cells_of_their_kind_or_else_text(writing):
    given = (
        "text,whole,money,day,at,clock,ok\n"
        "=1+1,9007199254740993,0.15,2025-03-01,2025-03-01 09:30:00.25,09:30:00,true\n"
        '" <a&b>\n_x0041_",7,1234567890123456.78,1899-01-01,2025-03-01 09:30:00.000001,,false\n'
    )
    writing.run(given, "path: new.xlsx")
    path = writing.folder.path / "new.xlsx"
    assert b"<f>" not in parts(path)["xl/worksheets/sheet1.xml"]
    moment = datetime(2025, 3, 1, 9, 30, 0, 250_000)
    assert grid(path, "Sheet1")[1:] == [
        ["=1+1", "9007199254740993", 0.15, date(2025, 3, 1), moment, time(9, 30), True],
        [
            *(" <a&b>\n_x0041_", 7, "1234567890123456.78"),
            *("1899-01-01", "2025-03-01 09:30:00.000001", "", False),
        ],
    ]
    assert writing.read("new.xlsx") == writing.read("in.csv")


def test_many_columns_of_each_type_keep_their_places(folder):
    values = ["7", "a<b", "2025-01-31", "2.5", None]
    names = [f"c{n}" for n in range(100)]
    row = [
        value and f"{n}{value}" if n % 5 in (0, 1, 3) else value
        for n, value in enumerate(values * 20, 10)
    ]
    flow = folder.flow(
        """
        nodes:
          rows: {type: source, path: wide.csv}
          save: {type: output, input: rows, path: wide.xlsx}
          back: {type: source, path: wide.xlsx}
        """,
        wide=",".join(names) + "\n" + ",".join(cell or "" for cell in row),
    )
    prepline.run(flow)
    assert folder.rows("back") == [names, row]


def test_control_characters_survive(writing):
    writing.run('a,b\n"x\x01y\r\nz",1\n', "path: new.xlsx")
    parts(writing.folder.path / "new.xlsx")
    assert writing.read("new.xlsx") == [["a", "b"], ["x\x01y\r\nz", "1"]]


@pytest.mark.parametrize(
    "settings",
    [
        DATA,
        f"{DATA}, mode: append",
        f"{DATA}, mode: upsert, keys: [id]",
        f"{DATA}, mode: delete, keys: [id]",
        "path: book.xlsx, sheet: 'R&D <new>'",
    ],
)
def test_the_other_sheets_stay_whole(writing, settings):
    path = make_book(writing.folder)
    before = parts(path)
    writing.run("id,qty\n1,5\n3,6\n", settings)
    after = parts(path)
    changed = {name for name in before if before[name] != after[name]}
    assert changed <= {
        *("xl/worksheets/sheet2.xml", "xl/styles.xml", "xl/workbook.xml"),
        *("[Content_Types].xml", "xl/_rels/workbook.xml.rels"),
    }
    assert b'<definedName name="Total">' in after["xl/workbook.xml"]
    old_styles = re.search(rb"<cellXfs[^>]*>(.*)</cellXfs>", before["xl/styles.xml"])[1]
    assert re.search(rb"<cellXfs[^>]*>" + re.escape(old_styles), after["xl/styles.xml"])
    assert grid(path, "Summary") == [[3]]


def test_several_outputs_fill_one_workbook(folder):
    folder.flow(
        """
        nodes:
          src: {type: source, path: a.csv}
          one: {type: output, input: src, path: new.xlsx, sheet: One}
          two: {type: output, input: src, path: new.xlsx, sheet: Two & more, mode: append}
        """,
        a="n\n1\n",
    )
    assert [folder.command("run", "flow.yaml").returncode for _ in range(2)] == [0, 0]
    assert grid(folder.path / "new.xlsx", "One") == [["n"], [1]]
    assert grid(folder.path / "new.xlsx", "Two & more") == [["n"], [1], [1]]


@pytest.mark.parametrize("options", [{}, {"date_1904": True}])
def test_changed_and_new_cells_take_the_formats_of_the_sheet(writing, options):
    path = make_book(writing.folder, as_table, **options)
    styles = parts(path)["xl/styles.xml"]
    writing.run("id,qty,day\n1,5,2025-02-01\n3,6,2025-02-03\n", f"{DATA}, mode: upsert, keys: [id]")
    assert grid(path, "Data")[1:] == [
        [1, 5, date(2025, 2, 1)],
        [2, 2, date(2025, 1, 2)],
        [3, 6, date(2025, 2, 3)],
    ]
    after = parts(path)
    assert after["xl/styles.xml"] == styles
    in_column = re.findall(rb'r="B[234]" s="(\d+)"', after["xl/worksheets/sheet2.xml"])
    assert len(in_column) == 3
    assert len(set(in_column)) == 1
    assert after["xl/tables/table1.xml"].count(b'ref="A1:C4"') == 2


def test_a_sheet_with_a_title_and_a_margin(writing):
    path = writing.folder.path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Data")
        sheet.write("B1", "Stock list")
        for row, values in {2: ["id", "qty"], 3: [1, 1], 5: [2, 2]}.items():
            sheet.write_row(row, 1, values)
    writing.run("id,qty\n2,5\n3,6\n", f"{DATA}, mode: upsert, keys: [id]")
    writing.run("id\n1\n", f"{DATA}, mode: delete, keys: [id]")
    assert writing.read("book.xlsx") == cells("id|qty\n2|5\n3|6")
    assert grid(path, "Data")[0][0] == "Stock list"


def test_a_workbook_whose_xml_has_prefixes(writing):
    path = make_book(writing.folder)
    found = parts(path)
    for name in ("xl/workbook.xml", "xl/styles.xml", "xl/worksheets/sheet2.xml"):
        found[name] = re.sub(rb"(</?)(?=\w)", rb"\1x:", found[name]).replace(b"xmlns=", b"xmlns:x=")
    with zipfile.ZipFile(path, "w") as archive:
        for name, xml in found.items():
            archive.writestr(name, xml)
    writing.run("id,qty\n2,5\n3,6\n", f"{DATA}, mode: upsert, keys: [id]")
    assert [row[:2] for row in grid(path, "Data")[1:]] == [[1, 1], [2, 5], [3, 6]]
    writing.run("at\n09:30:00\n", DATA)
    assert grid(path, "Data") == [["at"], [time(9, 30)]]
    assert not re.search(rb"<(?!/?x:|\?)", parts(path)["xl/worksheets/sheet2.xml"])


def with_formula(sheet):
    sheet.write_formula("B2", "=A2*1", None, 1)


@pytest.mark.parametrize(
    ("fill", "given", "settings", "word"),
    [
        (with_formula, "id,qty\n1,9\n", f"{DATA}, mode: update, keys: [id]", "cell B2"),
        (with_formula, "id\n1\n", f"{DATA}, mode: delete, keys: [id]", "formulas"),
        (as_table, "other\n1\n", DATA, '"Stock"'),
        (None, f"a\n{'x' * 32_768}\n", DATA, "32,767"),
        (None, f"a\n{'😀' * 16_384}\n", DATA, "32,767"),
        (None, "a\n" + "1\n" * 1_048_576, DATA, "1,048,576 rows"),
        (None, "a\n1\n", "path: book.xlsx, sheet: 'a/b'", "sheet"),
    ],
    ids=range(7),
)
def test_what_would_be_lost_is_refused(writing, fill, given, settings, word):
    make_book(writing.folder, fill)
    assert word in writing.refusal(given, settings)


def test_a_file_that_is_no_workbook_is_not_replaced(writing):
    writing.folder.write("book.xlsx", b"\xd0\xcf\x11\xe0 protected")
    assert "password" in writing.refusal("a\n1\n", DATA)
