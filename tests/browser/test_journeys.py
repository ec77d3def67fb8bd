"""Whole jobs, from the home page to a written file."""

import csv

from browsing import Designer, accessibility_faults
from playwright.sync_api import expect
from resulting import Side, press

from prepline.examples import copy_examples

FILES = {
    "orders.csv": "id,customer_id,amount\n1,7,5.00\n2,7,20.50\n3,8,30.00\n4,7,40.00\n",
    "customers.csv": "id,region\n7,North\n8,South\n",
}
# The file manager is outside the page, so a drop is counted here too.
COUNT_GESTURES = """
  window.gestures = 0;
  for (const name of ["pointerdown", "drop"]) addEventListener(name, () => window.gestures++, true);
"""


def run(page):
    press(page, "Run all")
    press(page, "Run")
    expect(page.get_by_role("region", name="Run")).to_contain_text("Run finished")


def test_the_demo_shows_rows_follows_a_variable_and_runs(page, start_server, tmp_path):
    copy_examples(tmp_path)
    server = start_server(tmp_path)
    page.goto(server.address())
    page.get_by_role("link", name="contacts.flow.yaml").click()
    assert "token" not in page.url
    Designer(page, server, None).select("in_department")
    rows = Side(page, "Output").grid
    expect(rows.get_by_role("gridcell", name="Finance", exact=True).first).to_be_visible()

    press(page, "Variables")
    page.get_by_role("complementary").get_by_role("textbox", name="Department").fill("Sales")
    expect(rows.get_by_role("gridcell", name="Sales", exact=True).first).to_be_visible()
    expect(rows.get_by_role("gridcell", name="Finance", exact=True)).to_have_count(0)

    run(page)
    with (tmp_path / "out/Sales contacts.csv").open(encoding="utf-8") as file:
        written = len(list(csv.DictReader(file)))
    assert written > 0
    expect(page.get_by_role("region", name="Run")).to_contain_text(f"{written} rows written")
    assert "default: Finance" in (tmp_path / "contacts.flow.yaml").read_text(encoding="utf-8")


def test_a_whole_flow_is_built_and_run_in_twenty_clicks(page, start_server, tmp_path):
    server = start_server(tmp_path)
    designer, output = Designer(page, server, None), Side(page, "Output")
    palette, form = page.get_by_role("navigation"), page.get_by_role("complementary")

    def choose(label, option):
        form.get_by_label(label, exact=True).first.click()
        page.get_by_role("option", name=option, exact=True).click()

    page.add_init_script(COUNT_GESTURES)
    page.goto(server.address())
    press(page, "New flow")
    page.get_by_label("Name").fill("Sales")
    press(page, "Create")
    designer.drop("customers.csv", FILES["customers.csv"], (200, 330))
    output.has_values(2, "North", "South")
    designer.drop("orders.csv", FILES["orders.csv"], (200, 180))
    output.has_values(1, "1", "2", "3", "4")

    press(palette, "Filter")
    expect(designer.card("filter")).to_contain_text("4 rows")
    choose("Column", "amount")
    choose("Operator", "is above")
    page.keyboard.type("10")
    output.has_values(1, "2", "3", "4")

    press(palette, "Join")
    output.has_columns("id", "customer_id", "amount", "id_right", "region")
    press(palette, "Aggregate")
    output.has_values(1, "3")
    choose("Group by", "region")
    page.keyboard.press("Escape")
    output.has_values(1, "North", "South")
    press(palette, "Output")
    expect(designer.card("output")).to_contain_text("2 rows")
    output.has_values(2, "2", "1")
    run(page)

    assert (tmp_path / "out/sales.csv").read_text() == "region,Count\nNorth,2\nSouth,1\n"
    assert page.evaluate("gestures") <= 20


def test_the_home_page_lists_flows_and_copies_an_example(page, start_server, tmp_path):
    (tmp_path / "torn.flow.yaml").write_text("nodes: [")
    page.goto(start_server(tmp_path).address())
    torn = page.get_by_role("link", name="torn.flow.yaml")
    expect(torn).to_contain_text("not valid YAML")
    assert accessibility_faults(page) == []
    torn.click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be opened")
    page.go_back()
    page.get_by_role("button", name="Monthly revenue").click()
    expect(page.get_by_role("heading", name="Monthly revenue")).to_be_visible()
    page.get_by_role("link", name="Flows").click()
    expect(page.get_by_role("link", name="revenue.flow.yaml")).to_be_visible()
