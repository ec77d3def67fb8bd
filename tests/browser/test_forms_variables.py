"""The Variables tab."""

import json

from browsing import accessibility_faults
from forming import ORDERS, choose, expect_saved, field, press, segment
from playwright.sync_api import expect

FLOW = """
variables:
  low: {type: number, default: 2, label: Lowest price}
nodes:
  orders: {type: source, path: orders.csv}
  dear: {type: filter, input: orders, where: '"Unit Price" > $low'}
"""


def open_variables(designer, flow, node=None):
    designer.open(flow, orders=ORDERS)
    if node:
        designer.select(node)
    designer.page.get_by_role("button", name="Variables").click()
    return designer.page.get_by_role("region", name="Variables", exact=True)


def test_a_variable_is_created_by_keyboard_and_its_api_name_follows_its_name(designer):
    tab = open_variables(designer, "nodes: {}")
    page, dialog = designer.page, designer.page.get_by_role("dialog")
    expect(tab).to_contain_text("No variables yet")
    tab.get_by_role("button", name="New variable").press("Enter")
    expect(field(dialog, "Name")).to_be_focused()
    page.keyboard.type("Test Variable")
    expect(field(dialog, "API name")).to_have_value("Test_Variable")
    choose(dialog, "Type", "Number")
    field(dialog, "Default value").fill("1,5")
    expect(dialog.get_by_role("alert")).to_contain_text("not a number")
    assert accessibility_faults(page) == []
    field(dialog, "Default value").fill("$1,500")
    page.keyboard.press("Enter")
    wanted = {"type": "number", "default": "$1,500", "label": "Test Variable"}
    expect_saved(designer, "variables/Test_Variable", wanted)
    expect(tab).to_contain_text("Not used yet")
    expect(tab.get_by_role("button", name="New variable")).to_be_focused()


def test_uses_are_shown_followed_on_renaming_and_guard_deleting(designer):
    tab = open_variables(designer, FLOW)
    page = designer.page
    press(tab, "Edit Lowest price")
    field(page, "API name").fill("least")
    press(page.get_by_role("dialog"), "Save")
    expect_saved(designer, "nodes/dear/where", '"Unit Price" > $least')
    press(tab, "dear · Expression")
    expect(field(page, "Expression")).to_contain_text("$least")
    press(page, "Variables")
    expect(tab).to_contain_text("Used in")
    press(tab, "Delete Lowest price")
    press(page, "Delete anyway")
    expect_saved(designer, "variables", None)


def test_tried_values_change_the_rows_but_not_the_default_and_make_scenarios(designer):
    tab = open_variables(designer, FLOW, "dear")
    page, value = designer.page, field(tab, "Value of Lowest price")
    expect(designer.card("dear")).to_contain_text("3 rows")
    value.clear()
    expect(value).to_have_value("")
    value.fill("8")
    expect(designer.card("dear")).to_contain_text("1 row")
    press(tab, "Save as scenario")
    field(page, "Scenario name").fill("Top end")
    page.keyboard.press("Enter")
    expect_saved(designer, "scenarios", {"Top end": {"low": "8"}})
    expect_saved(designer, "variables/low/default", "2")

    choose(tab, "Scenario", "Default values")
    expect(value).to_have_value("2")
    choose(tab, "Scenario", "Top end")
    expect(value).to_have_value("8")
    press(tab, "Delete the scenario Top end")
    expect_saved(designer, "scenarios", None)
    press(tab, "Make default")
    expect_saved(designer, "variables/low/default", "8")
    value.fill("many")
    expect(tab.get_by_role("alert")).to_contain_text("not a number")
    press(tab, "Reset")
    expect(value).to_have_value("8")


def test_each_type_has_a_fitting_input(designer, tmp_path):
    types = ("text", "number", "date", "datetime", "boolean", "filter", "expression", "file")
    variables = ", ".join(f"my_{name}: {{type: {name}}}" for name in types)
    tab = open_variables(
        designer,
        f"variables: {{{variables}}}\nnodes:\n  orders: {{type: source, path: orders.csv}}\n"
        "  some: {type: filter, input: orders, variable: my_filter}",
    )
    page = designer.page
    cards = {name: tab.get_by_role("region", name=f"my_{name}", exact=True) for name in types}
    expect(field(tab, "Value of my_date")).to_have_attribute("type", "date")
    expect(field(tab, "Value of my_datetime")).to_have_attribute("type", "datetime-local")
    typed = {
        "text": "007",
        "number": "1,250.50",
        "date": "2025-03-31",
        "datetime": "2025-03-31T09:30",
        "expression": "id * 2",
    }
    for name, text in typed.items():
        field(tab, f"Value of my_{name}").fill(text)
    segment(cards["boolean"], "True")
    (tmp_path / "new.csv").write_text(ORDERS)
    cards["file"].locator("input[type=file]").set_input_files(tmp_path / "new.csv")
    expect(field(tab, "Value of my_file")).to_have_value("data/new.csv")
    choose(cards["filter"], "Column", "Unit Price")
    expect(cards["filter"]).to_contain_text("Finish condition 1")
    choose(cards["filter"], "Operator", "is above")
    field(cards["filter"], "Value").fill("5")
    press(cards["filter"], "Make default")
    expect(cards["filter"].get_by_role("button", name="Reset")).to_have_count(0)
    press(tab, "Save as scenario")
    field(page, "Scenario name").fill("All")
    page.keyboard.press("Enter")
    values = typed | {"boolean": "true", "file": "data/new.csv"}
    expect_saved(designer, "scenarios/All", {f"my_{name}": text for name, text in values.items()})
    written = json.loads(designer.saved()["variables"]["my_filter"]["default"])
    assert written["criteria"] == [
        {"sequence": 1, "sourceFieldName": "Unit Price", "operator": "GreaterThan", "value": "5"}
    ]
    assert [row[0] for row in designer.folder.rows("some")[1:]] == ["2", "3"]
    assert accessibility_faults(page, ".form-panel") == []

    page.reload()
    press(page, "Variables")
    expect(field(cards["filter"], "Operator")).to_have_value("is above")
