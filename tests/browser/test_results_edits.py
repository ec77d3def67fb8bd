from browsing import accessibility_faults
from playwright.sync_api import expect
from resulting import press, show

SOURCE = "nodes: {people: {type: source, path: people.csv}}"


def pending(page):
    return page.get_by_role("list", name="Pending changes").get_by_role("listitem")


def edit_table(page, item):
    press(page, "Edit table")
    page.get_by_role("menuitem", name=item).click()
    return page.get_by_role("dialog")


def pick(page, field, option):
    field.click()
    page.get_by_role("option", name=option, exact=True).click()


def test_changes_to_columns_become_one_select_that_later_nodes_follow(designer, page):
    output = show(designer, "people")
    output.header("amount").dblclick(position={"x": 40, "y": 14})
    page.get_by_label("New name for amount").fill("paid")
    page.keyboard.press("Enter")
    output.has_columns("id", "name", "city", "paid")
    output.header("paid").drag_to(output.header("id"), target_position={"x": 5, "y": 14})
    output.has_columns("paid", "id", "name", "city")
    output.menu("name", "Hide")
    output.has_columns("paid", "id", "city")
    output.menu("city", "Remove")
    output.menu("id", "Change type…")
    press(page, "Add change")
    expect(pending(page)).to_have_text(
        [
            "Rename amount to paid",
            "Move paid before id",
            "Hide name",
            "Remove city",
            "Change id to text",
        ]
    )
    press(page, "Remove change 4")
    output.has_columns("paid", "id", "city")
    assert accessibility_faults(page) == []
    assert list(designer.saved()["nodes"]) == ["people", "big"]

    press(page, "Apply to canvas")
    expect(designer.card("select")).to_be_visible()
    nodes = designer.saved()["nodes"]
    assert nodes["select"] == {
        "type": "select",
        "input": "people",
        "columns": ["amount", "id", "city"],
        "types": {"id": "text"},
        "rename": {"amount": "paid"},
    }
    assert nodes["big"] == {"type": "filter", "input": "select", "where": "paid > 5"}


def test_changes_to_rows_are_applied_in_order_as_one_undo_step(designer, page):
    output = show(designer, "people", SOURCE)
    output.menu("amount", "Remove nulls")
    output.has_values(1, "1", "2", "4", "5")

    dialog = edit_table(page, "Insert column")
    dialog.get_by_label("Name").fill("double")
    dialog.get_by_role("textbox", name="Formula").fill("amount * 2")
    output.has_values(5, "21.00", "14.50", "6.00", "14.50")
    assert accessibility_faults(page) == []
    press(page, "Add change")

    output.menu("double", "Filter rows…")
    pick(page, dialog.get_by_label("Operator").first, "is not")
    dialog.get_by_label("Value").first.fill("6")
    press(page, "Add condition")
    second = dialog.get_by_role("group", name="Condition 2")
    pick(page, second.get_by_label("Column", exact=True), "id")
    pick(page, second.get_by_label("Operator"), "is not null")
    output.has_values(1, "1", "2", "5")
    press(page, "Add change")

    edit_table(page, "Sort rows")
    pick(page, dialog.get_by_label("Sort column 1", exact=True), "amount")
    press(page, "Add column")
    pick(page, dialog.get_by_label("Sort column 2", exact=True), "id")
    dialog.get_by_role("radiogroup", name="Direction 2").get_by_text("Descending").click()
    press(page, "Add change")
    output.has_values(1, "5", "2", "1")
    output.menu("city", "Remove duplicates")
    output.has_values(1, "5", "1")

    press(page, "Apply to canvas")
    expect(page.get_by_role("heading", name="unique").last).to_be_visible()
    output.has_values(1, "5", "1")
    types = [node["type"] for node in designer.saved()["nodes"].values()]
    assert types == ["source", "filter", "formula", "filter", "sort", "unique"]
    page.keyboard.press("Control+z")
    expect(designer.card("formula")).to_be_hidden()
    assert list(designer.saved()["nodes"]) == ["people"]


def test_a_staged_column_is_changed_by_double_click_and_errors_show_in_place(designer, page):
    output = show(designer, "people", SOURCE)
    dialog = edit_table(page, "Insert column")
    dialog.get_by_label("Name").fill("city")
    dialog.get_by_role("textbox", name="Formula").fill("idd + 1")
    expect(dialog).to_contain_text('already a column "city"')
    dialog.get_by_label("Name").fill("next")
    expect(dialog).to_contain_text('Did you mean "id"?')
    expect(dialog.get_by_role("button", name="Add change")).to_be_disabled()
    dialog.get_by_role("textbox", name="Formula").fill("id + 1")
    press(page, "Add change")
    expect(output.header("next")).to_have_attribute("data-tint", "staged")

    output.header("next").dblclick()
    dialog.get_by_role("textbox", name="Formula").fill("id * 10")
    press(page, "Update")
    output.has_values(5, "10", "20", "30", "40", "50")
    expect(pending(page)).to_have_text(["Insert next = id * 10"])


def test_a_change_that_an_earlier_one_no_longer_serves_is_marked(designer, page):
    output = show(designer, "people", SOURCE)
    output.cell(1, 2).click()
    page.keyboard.press("F2")
    page.keyboard.type("who\n")
    output.has_columns("id", "who", "city", "amount")
    output.menu("who", "Sort descending")
    output.has_values(2, "Ed", "Di", "Cy", "Bo", "Ada")
    press(page, "Remove change 1")
    expect(output.region.get_by_role("alert")).to_contain_text('No column "who"')
    expect(page.get_by_role("button", name="Apply to canvas")).to_be_disabled()
    press(page, "Remove it")
    output.has_values(2, "Ada", "Bo", "Cy", "Di", "Ed")


def test_leaving_or_scanning_all_rows_asks_first(designer, page):
    output = show(designer, "people")
    output.cell(1, 3).click(button="right")
    page.get_by_role("menuitem", name="Keep rows with this value").click()
    output.has_values(1, "1", "3")

    designer.select("big")
    expect(page.get_by_role("dialog")).to_contain_text("1 change")
    assert accessibility_faults(page) == []
    press(page, "Keep editing")
    output.has_values(1, "1", "3")

    page.get_by_role("button", name="Rows scanned").click()
    page.get_by_role("radio", name="All rows").click()
    press(page, "Discard")
    output.has_values(1, "1", "2", "3", "4", "5")

    output.menu("id", "Sort descending")
    designer.select("big")
    page.get_by_role("dialog").get_by_role("button", name="Apply to canvas").click()
    output.has_values(1, "5", "2", "1")
    assert designer.saved()["nodes"]["big"]["input"] == "sort"
