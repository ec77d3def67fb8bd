import csv
import io

import pytest
from python_calamine import CalamineWorkbook

from prepline.preview.download import download

EVALUATED = ["=1+1", "@SUM(A1)", "+A1", "-2+3", " =1", "\t=1", "-cmd|' /C calc'!A0"]
HARMLESS = ["-5", "+3.5", "-1,250.50", "-1e5", "-", "a=b", "x@example.org", "'quoted"]


def table(header, rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


@pytest.mark.parametrize("all_rows", [False, True])
def test_a_csv_file_prefixes_only_what_a_spreadsheet_would_evaluate(folder, result_of, all_rows):
    result = result_of(table(["=text", "n"], [[text, -1] for text in EVALUATED + HARMLESS]))
    made = download(result, folder.path / "rows.csv", all_rows=all_rows)
    expected = [f"'{text}" for text in EVALUATED] + HARMLESS
    assert folder.read_csv("rows.csv") == [["'=text", "n"], *([text, "-1"] for text in expected)]
    assert "8 text values that a spreadsheet would run as a formula" in made.summary


def test_every_text_column_is_looked_at(folder, result_of):
    download(result_of("a,b,c\n=1,x,y\nz,@2,y\n"), folder.path / "rows.csv", all_rows=True)
    assert folder.read_csv("rows.csv")[1:] == [["'=1", "x", "y"], ["z", "'@2", "y"]]


def test_a_workbook_keeps_such_text_as_it_is(folder, result_of):
    result = result_of("text,id\n=1+1,9007199254740993\n")
    made = download(result, folder.path / "rows.xlsx")
    sheet = CalamineWorkbook.from_path(folder.path / "rows.xlsx").get_sheet_by_index(
        0, load_merged_cells=False
    )
    assert sheet.to_python() == [["text", "id"], ["=1+1", "9007199254740993"]]
    assert made.prefixed == 0


@pytest.mark.parametrize(
    ("scan", "all_rows", "count", "statement"),
    [
        ("all", False, 10, "the first 10 rows of 50"),
        ("all", True, 50, "all 50 rows"),
        (20, False, 20, "20 rows of the result, which may have more"),
        (20, True, 50, "all 50 rows"),
    ],
)
def test_displayed_rows_or_all(folder, result_of, scan, all_rows, count, statement):
    result = result_of(table(["a", "b"], [[n, "x"] for n in range(50)]), scan=scan, limit=10)
    made = download(result, folder.path / "rows.csv", ["a"], all_rows=all_rows)
    assert folder.read_csv("rows.csv") == [["a"], *([str(n)] for n in range(count))]
    assert made.basis.statement == statement
