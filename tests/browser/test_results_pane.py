import re

import psycopg
from browsing import Designer, accessibility_faults
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook
from resulting import FILTERED, PEOPLE, Side, numbers, press, show
from support import Folder, needs

from benchmarks._postgres import FOLDERS, postgres_server

NUMBERS = "nodes: {numbers: {type: source, path: numbers.csv}}"
JOINED = """
    nodes:
      people: {type: source, path: people.csv}
      cities: {type: source, path: cities.csv}
      placed: {type: join, left: people, right: cities, keys: [{left: city, right: city}]}
      first: {type: limit, input: placed, rows: 1}
      lost: {type: limit, input: placed.left_unmatched, rows: 1}
"""
CITIES = "city,country\nCork,IE\nOslo,NO\n"


def test_input_and_output_stand_side_by_side(designer, page):
    output, given = show(designer, "big"), Side(page, "Input")
    output.has_values(2, "Ada", "Bo", "Ed")
    given.has_values(2, "Ada", "Bo", "Cy", "Di", "Ed")
    expect(output.fidelity).to_have_text("Exact: 3 rows")
    assert accessibility_faults(page) == []

    before = given.region.bounding_box()["width"]
    page.get_by_role("separator", name="Width of the output").drag_to(output.cell(1, 2))
    assert given.region.bounding_box()["width"] > before + 100

    sides = page.get_by_role("radiogroup", name="Sides shown")
    sides.get_by_text("Input").click()
    expect(output.region).to_be_hidden()
    sides.get_by_text("Output").click()
    expect(given.region).to_be_hidden()
    output.has_values(2, "Ada", "Bo", "Ed")


def test_a_join_has_tabs_a_path_and_a_view_of_its_settings(designer, page):
    output = show(designer, "placed", JOINED, people=PEOPLE, cities=CITIES)
    expect(output.header("country")).to_have_attribute("data-tint", "new")
    expect(output.header("name")).not_to_have_attribute("data-tint", "new")
    page.get_by_role("tab", name="Right: cities").click()
    Side(page, "Input").has_columns("city", "country")
    page.get_by_role("tab", name="Left unmatched 1").click()
    output.has_values(2, "Di")

    press(page, "Highlight the path downstream")
    faded = "card => getComputedStyle(card).opacity < 1"
    page.wait_for_function(faded, arg=designer.card("first").element_handle())
    assert not designer.card("lost").evaluate(faded)

    press(page, "Details")
    details = page.get_by_role("complementary", name="Details")
    details.get_by_role("tab", name="Settings").click()
    expect(details).to_contain_text("city")
    expect(details.locator("input")).to_have_count(0)
    assert accessibility_faults(page) == []


def test_the_pane_expands_and_closes(designer, page):
    output = show(designer, "people")
    press(page, "Expand results")
    assert output.region.bounding_box()["height"] > 900
    press(page, "Back to the canvas")
    press(page, "Close results")
    expect(output.region).to_be_hidden()
    designer.select("big")
    output.has_values(1, "1", "2", "5")


def test_values_show_exactly_and_never_as_markup(designer):
    flow = """
        nodes:
          odd: {type: source, path: odd.csv}
          more: {type: formula, input: odd, columns: {empty: "''", nothing: "NULL"}}
    """
    row = ["9007199254740993", "12345678901234567.10", "2025-03-01", "<img src=x>"]
    output = show(designer, "more", flow, odd=f"id,price,day,<b>x</b>\n{','.join(row)}\n")
    output.has_columns("id", "price", "day", "<b>x</b>", "empty", "nothing")
    expect(output.grid.get_by_role("gridcell")).to_have_text([*row, "", "null"])
    is_whole = "cells => cells.every(cell => cell.scrollWidth <= cell.clientWidth)"
    assert output.grid.get_by_role("gridcell").evaluate_all(is_whole)
    expect(output.grid.locator("img")).to_have_count(0)


def test_search_reaches_every_row_and_is_remembered_with_the_columns(designer, page):
    flow = NUMBERS[:-1] + ", few: {type: limit, input: numbers, rows: 3}}"
    output = show(designer, "numbers", flow, numbers=numbers(3000))
    search, matches = page.get_by_label("Search rows"), page.get_by_label("Matches")
    search.fill("NEEDLE")
    expect(matches).to_have_text("1 of 3")
    press(page, "Previous match")
    expect(matches).to_have_text("3 of 3")
    expect(output.cell(2008, 1)).to_have_text("2007")
    expect(output.cell(2008, 2).locator("mark")).to_be_in_viewport()
    press(page, "Go to top")
    expect(output.cell(1, 1)).to_be_in_viewport()
    press(page, "Next match")
    expect(output.cell(8, 2)).to_have_attribute("aria-selected", "true")

    press(page, "Columns")
    page.get_by_role("checkbox", name="n", exact=True).uncheck()
    assert accessibility_faults(page) == []
    designer.select("few")
    output.has_columns("n", "word")
    expect(search).to_have_value("")
    designer.select("numbers")
    output.has_columns("word")
    expect(search).to_have_value("NEEDLE")


def test_the_keyboard_reaches_the_last_of_many_rows_and_columns(designer, page):
    columns = ", ".join(f"n + {number} AS c{number}" for number in range(100))
    flow = f"""
        nodes:
          numbers: {{type: source, path: numbers.csv}}
          many:
            type: sql
            inputs: [numbers]
            query: SELECT {columns}
              FROM (SELECT a.n * 500 + b.n AS n FROM numbers a, numbers b) ORDER BY 1
    """
    output = show(designer, "many", flow, numbers=numbers(500))
    expect(output.fidelity).to_have_text("Exact: 250,000 rows")
    output.grid.focus()
    page.keyboard.press("Control+End")
    expect(output.cell(250_000, 100)).to_have_text("250098")
    expect(output.cell(250_000, 100)).to_be_in_viewport(ratio=0.9)
    assert output.grid.get_by_role("gridcell").count() < 1000
    page.keyboard.press("Shift+ArrowUp")
    page.keyboard.press("Shift+ArrowLeft")
    page.keyboard.press("Control+c")
    expect(page.get_by_text("Copied 4 cells.")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "250096\t250097\n250097\t250098"


def test_details_profile_the_selected_column_or_cells(designer, page):
    output = show(designer, "people")
    expect(output.header("amount").locator("[data-sketch=current]")).to_contain_text("20% null")
    output.menu("amount", "Profile")
    details = page.get_by_role("complementary", name="Details")
    expect(details).to_contain_text("From all 5 rows")
    expect(details.get_by_role("region", name="Profile of amount")).to_contain_text("Sum28.00")
    output.cell(1, 4).drag_to(output.cell(2, 4))
    expect(details).to_contain_text("From 2 selected rows of 5")
    expect(details).to_contain_text("Median8.875")
    assert accessibility_faults(page) == []


def test_performance_names_the_nodes(designer, page):
    show(designer, "big").has_values(1, "1", "2", "5")
    press(page, "Performance")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("rowheader")).to_have_text(["people", "big"])
    assert accessibility_faults(page) == []
    dialog.get_by_role("tab", name="SQL").click()
    expect(dialog).to_contain_text('"big" AS')
    dialog.get_by_role("tab", name="Engine's plan").click()
    expect(dialog).to_contain_text("amount")


def test_downloads(designer, page, tmp_path):
    output = show(designer, "numbers", NUMBERS, numbers=numbers(1200) + "-1,=1+1\n")
    expect(output.fidelity).to_have_text("Exact: 1,201 rows")

    def save(item):
        press(page, "Download")
        with page.expect_download() as download:
            page.get_by_role("menuitem", name=item).click()
        download.value.save_as(path := tmp_path / download.value.suggested_filename)
        return path

    assert save("Displayed rows as CSV").read_text() == numbers(1000)
    assert save("All rows as CSV").read_text() == numbers(1200) + "-1,'=1+1\n"
    expect(page.get_by_text("1 text value that a spreadsheet would run")).to_be_visible()
    sheet = CalamineWorkbook.from_path(save("All rows as Excel")).get_sheet_by_index(
        0, load_merged_cells=False
    )
    assert sheet.to_python()[-1] == [-1, "=1+1"]


def test_rows_scanned_for_one_node_and_compute_exact(designer, page):
    output = show(designer, "numbers", NUMBERS, numbers=numbers(3000))
    page.get_by_role("button", name="Rows scanned").click()
    page.get_by_role("radio", name="Limit").click()
    expect(output.fidelity).to_contain_text("Real rows, from 1,000")
    page.get_by_label("Rows to scan").fill("2500")
    page.keyboard.press("Enter")
    expect(output.grid).to_have_attribute("aria-rowcount", "2501")
    assert accessibility_faults(page) == []
    page.keyboard.press("Escape")
    press(page, "Compute exact")
    expect(output.fidelity).to_have_text("Exact: 3,000 rows")
    assert designer.saved()["nodes"]["numbers"]["scan"] == "2500"
    page.get_by_role("button", name="Rows scanned").click()
    page.get_by_role("radio", name="Inherit").click()
    expect(page.get_by_role("button", name="Rows scanned: Auto")).to_be_visible()
    assert "scan" not in designer.saved()["nodes"]["numbers"]


def test_a_long_computation_shows_progress_and_can_be_cancelled(designer, page):
    flow = """
        preview: {scan: 5}
        nodes:
          numbers: {type: source, path: numbers.csv}
          endless:
            type: sql
            inputs: [numbers]
            query: SELECT count(*) AS n FROM numbers a, numbers b, numbers c
              WHERE hash(a.n, b.n, c.n) > 0
    """
    output = show(designer, "endless", flow, numbers=numbers(10_000))
    expect(output.fidelity).to_contain_text("Estimate from 5")
    output.region.get_by_role("button", name="Compute exact").click()
    expect(output.region.get_by_role("progressbar")).to_be_attached()
    press(page, "Cancel")
    expect(output.region.get_by_role("button", name="Compute exact")).to_be_visible()
    expect(output.fidelity).to_contain_text("Estimate from 5")


def test_an_empty_preview_says_why_and_a_broken_one_names_the_node(designer, page):
    flow = FILTERED.replace("> 5", "> 500") + (
        "      broken: {type: filter, input: people, where: amout > 1}\n"
        "      below: {type: limit, input: broken, rows: 1}\n"
    )
    output = show(designer, "big", flow)
    expect(output.region).to_contain_text(re.compile("No rows.*amount.* > 500"))
    assert accessibility_faults(page) == []
    designer.select("below")
    expect(output.region.get_by_role("alert")).to_contain_text('Did you mean "amount"?')
    expect(output.grid).to_be_hidden()
    assert accessibility_faults(page) == []
    output.region.get_by_role("button", name="broken").click()
    Side(page, "Input").has_columns("id", "name", "city", "amount")


def test_old_rows_stay_dimmed_while_a_setting_is_broken(designer, page):
    output = show(designer, "big")
    output.has_values(1, "1", "2", "5")
    formula = page.get_by_role("textbox").filter(has_text="amount > 5")
    formula.fill("amount >")
    expect(output.region.get_by_role("alert")).to_be_visible()
    expect(output.grid).to_have_attribute("aria-busy", "true")
    expect(output.cell(1, 2)).to_have_text("Ada")
    page.keyboard.type(" 8")
    output.has_values(1, "1")


def test_a_database_says_when_it_was_read_and_can_be_refreshed(
    page, start_server, tmp_path, monkeypatch
):
    initdb = needs("initdb", "install PostgreSQL's server", *FOLDERS)
    folder = Folder(tmp_path)
    folder.write("prepline.toml", '[connections.shop]\ntype = "postgres"\nurl_env = "SHOP_URL"\n')
    flow = "nodes: {items: {type: source, connection: shop, table: items}}"
    with (
        postgres_server(initdb, "fsync = off") as url,
        psycopg.connect(url, autocommit=True) as database,
    ):
        monkeypatch.setenv("SHOP_URL", url)
        database.execute("CREATE TABLE items AS SELECT 1 AS n")
        output = show(Designer(page, start_server(tmp_path), folder), "items", flow)
        output.has_values(1, "1")
        expect(output.region).to_contain_text("Read at")
        database.execute("INSERT INTO items VALUES (2)")
        press(page, "Refresh")
        output.has_values(1, "1", "2")


def test_a_column_added_to_a_wide_table_is_in_view_beside_the_row_numbers(designer, page):
    rows = [[f"c{n}" for n in range(60)], ["a value far wider than its name"] * 60]
    designer.open(
        """
        nodes:
          wide: {type: source, path: wide.csv}
          it: {type: formula, input: wide, columns: {net: upper(c1)}}
        """,
        wide="\n".join(map(",".join, rows)),
    ).select("it")
    output = Side(page, "Output")
    expect(output.cell(1, 61)).to_have_text("A VALUE FAR WIDER THAN ITS NAME")
    expect(output.cell(1, 61)).to_be_in_viewport(ratio=0.95)
    expect(output.grid.get_by_role("rowheader")).to_be_in_viewport(ratio=0.95)
