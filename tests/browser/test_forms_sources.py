"""A source's form, and the panel for samples."""

import sqlite3
from contextlib import closing

import xlsxwriter
from browsing import Designer, accessibility_faults
from forming import ORDERS, choose, expect_saved, field, form_of, open_form, press, segment
from playwright.sync_api import expect
from support import Folder


def test_what_was_detected_is_shown_and_can_be_changed_and_saved(designer):
    form = open_form(
        designer, "{type: source, path: eu.csv}", eu="Sales\nname;price\nTea;2,75\nJam;1,5\n"
    )
    detected = form.get_by_role("region", name="Detected")
    for words in ("Semicolon", "Row 2", "Comma"):
        expect(detected).to_contain_text(words)
    press(form, "Column types")
    field(form, "Type of price").select_option("float")
    press(form, "Reading options")
    expect(field(form, "Header row")).to_have_attribute("placeholder", "Detected: Row 2")
    press(form, "Save as settings")
    expect(detected).to_contain_text("Saved")
    expect_saved(designer, "nodes/it/delimiter", ";")
    expect_saved(designer, "nodes/it/types", {"name": "text", "price": "float"})
    assert accessibility_faults(designer.page, ".form-panel") == []
    field(form, "Header row").fill("x")
    expect(form.get_by_role("alert")).to_contain_text("'x'")


def test_files_sheets_tables_and_uploads_are_offered(designer, tmp_path):
    with xlsxwriter.Workbook(designer.folder.path / "book.xlsx") as book:
        for name in ("Sheet", "March"):
            book.add_worksheet(name).write_column(0, 0, ["a", 1])
    with closing(sqlite3.connect(designer.folder.path / "shop.db")) as database:
        database.execute("CREATE TABLE items (a)")
    form = open_form(designer, "{type: source}")
    choose(form, "File", "shop.db")
    choose(form, "Table", "items")
    expect_saved(designer, "nodes/it", {"type": "source", "path": "shop.db", "table": "items"})
    field(form, "Table").clear()
    choose(form, "File", "book.xlsx")
    choose(form, "Sheet", "March")
    expect_saved(designer, "nodes/it", {"type": "source", "path": "book.xlsx", "sheet": "March"})
    choose(form, "Sheet", "Sheet")
    expect(field(form, "Column for the sheet's name")).to_be_visible()
    expect_saved(designer, "nodes/it/sheet", ["March", "Sheet"])
    (tmp_path / "new.csv").write_text(ORDERS)
    form.locator("input[type=file]").set_input_files(tmp_path / "new.csv")
    expect_saved(designer, "nodes/it/path", "data/new.csv")


def test_connections_are_offered(page, start_server, tmp_path):
    folder = Folder(tmp_path)
    # It is only listed: with no path, nothing is read from it.
    folder.write("prepline.toml", '[connections.lake]\ntype = "s3"\nanonymous = true\n')
    designer = Designer(page, start_server(tmp_path), folder)
    form = open_form(designer, "{type: source}")
    field(form, "Connection").click()
    expect(page.get_by_role("option")).to_have_text(["lake"])


def test_one_panel_samples_all_sources_or_chosen_ones(designer):
    designer.open(
        "nodes: {a: {type: source, path: a.csv}, b: {type: source, path: b.csv}}",
        a=ORDERS,
        b="id,size\n1,3\n",
    )
    page = designer.page
    press(page, "Preview:")
    press(page, "Source samples")
    panel = page.get_by_role("dialog")
    segment(panel, "200")
    segment(panel, "Latest")
    field(panel, "Column").click()
    expect(page.get_by_role("option")).to_have_text(["id"])
    panel.get_by_role("checkbox", name="b", exact=True).uncheck()
    field(panel, "Number of rows").fill("1")
    choose(panel, "Column", "region")
    field(panel, "Value").fill("North")
    page.keyboard.press("Tab")
    press(panel, "Add column")
    page.get_by_role("option", name="Unit Price").click()
    expect(panel).to_contain_text("Latest 1 row, 1 condition, sorted")
    assert accessibility_faults(page) == []
    expect_saved(designer, "nodes/b/sample", {"rows": "200", "from": "end"})
    assert [row[0] for row in designer.folder.rows("a", scan="auto")[1:]] == ["3"]

    field(panel, "All sources").check()
    expect(panel).to_contain_text("different samples")
    segment(panel, "50")
    expect_saved(designer, "nodes/a/sample/sort", [{"column": "Unit Price"}])
    expect_saved(designer, "nodes/b/sample/rows", "50")
    press(panel, "Remove these samples")
    expect_saved(designer, "nodes/a/sample", None)
    press(panel, "Close")
    form = form_of(designer, "a")
    press(form, "Sample for previews")
    segment(form, "1,000")
    expect_saved(designer, "nodes/a/sample", {"rows": "1000"})


def test_a_subflow_is_wired_offered_the_other_flows_and_opened(designer, page):
    designer.folder.write(
        "tidy.flow.yaml",
        "prepline: 1\nname: Tidy\nvariables: {floor: {type: number, default: 1}}\n"
        "nodes: {raw: {type: source, path: elsewhere.csv}}",
    )
    form = open_form(designer, "{type: subflow, inputs: {input: orders}}")
    expect(page.get_by_label("Wire from orders to it")).to_be_attached()
    choose(form, "Flow", "tidy.flow.yaml")
    expect(designer.card("it")).to_contain_text("4 rows")
    choose(form, "Take the rows of", "raw")
    press(form, "Add variable")
    page.get_by_role("option", name="floor").click()
    field(form, "Value").fill("5")
    expect_saved(designer, "nodes/it/variables", {"floor": "5"})
    form.get_by_role("link", name="Open it").click()
    expect(page.get_by_role("heading", name="Tidy")).to_be_visible()


def test_a_notice_is_settled_with_a_button_that_adds_to_the_settings(designer):
    rows = "".join(f"{n},{n},03/04/2025\n" for n in range(9))
    source = "{type: source, path: odd.csv, null_values: ['-'], types: {a: integer}}"
    form = open_form(designer, source, odd=f"a,b,day\n{rows}-,many,-\n")
    press(form, "Keep as text")
    expect_saved(designer, "nodes/it/types", {"a": "integer", "b": "text"})
    assert accessibility_faults(designer.page, ".form-panel") == []
    press(form, "Day first")
    expect_saved(designer, "nodes/it/date_format", "%d/%m/%Y")
    expect(form.locator("[data-warning]")).to_have_count(0)
