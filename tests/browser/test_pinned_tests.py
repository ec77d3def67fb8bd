from browsing import accessibility_faults
from playwright.sync_api import expect
from resulting import numbers, press, show

from prepline.testing.fixture import Fixture
from prepline.testing.pinning import pin_test

DOUBLED = """
    nodes:
      rows: {type: source, path: rows.csv}
      twice: {type: formula, input: rows, columns: {m: n * 2}}
      total: {type: aggregate, input: twice, measures: [{name: sum, function: sum, column: m}]}
"""


def fixture_of(folder, name):
    return Fixture.from_text((folder.path / f"flow.yaml.tests/{name}.test.yaml").read_text())


def open_tests(page):
    press(page, "More")
    page.get_by_role("menuitem", name="Tests").click()
    return page.get_by_role("dialog", name="Tests")


def test_selected_rows_become_a_test_that_fails_is_updated_and_is_deleted(designer, page, folder):
    output = show(designer, "twice", DOUBLED, rows=numbers(100))
    output.cell(3, 1).click()
    output.cell(4, 1).click(modifiers=["Shift"])
    press(page, "Pin as test")
    expect(page.get_by_text("From 2 source rows, it expects 2 rows.")).to_be_visible()
    assert fixture_of(folder, "twice").expected.rows == [["2", "hay", "4"], ["3", "hay", "6"]]
    press(page, "Show tests")
    dialog = page.get_by_role("dialog", name="Tests")
    expect(dialog).to_contain_text("1 of 1 test passed")
    expect(dialog.get_by_label("The test's file")).to_contain_text("- [3, hay, 6]")

    designer.open(DOUBLED.replace("n * 2", "n * n"))
    expect(designer.card("twice")).to_contain_text("n * n")
    dialog = open_tests(page)
    differing = dialog.get_by_role("region", name="Rows that differ").locator("tbody tr")
    expect(differing).to_have_text(["#2 changed3hay69"])
    expect(differing.locator("ins")).to_have_text("9")
    assert accessibility_faults(page, "[role=dialog]") == []
    assert fixture_of(folder, "twice").expected.rows[1] == ["3", "hay", "6"]
    press(page, "Update expected rows")
    expect(dialog).to_contain_text("1 of 1 test passed")
    assert fixture_of(folder, "twice").expected.rows[1] == ["3", "hay", "9"]

    press(page, "Delete")
    press(page, "Delete for good")
    expect(dialog).to_contain_text("No tests yet")
    assert not (folder.path / "flow.yaml.tests").exists()


def test_a_total_of_many_rows_offers_a_reduced_test(designer, page, folder):
    show(designer, "total", DOUBLED, rows=numbers(2000)).has_values(1, "3998000")
    press(page, "Pin as test")
    expect(page.get_by_text("takes 2,000 source rows")).to_be_visible()
    press(page, "Pin a reduced test")
    expect(page.get_by_text("they are not the real ones")).to_be_visible()
    assert fixture_of(folder, "total").expected.rows == [[str(sum(range(40)) * 2)]]


def test_tests_follow_a_renamed_flow_a_renamed_node_and_undo(designer, page, folder):
    pin_test(folder.flow(DOUBLED, rows=numbers(5)), "twice")
    (folder.path / "flow.yaml.tests").rename(folder.path / "earlier.tests")
    dialog = open_tests(designer.open(DOUBLED).page)
    press(page, "Use them for this flow")
    expect(dialog).to_contain_text("1 of 1 test passed")
    press(page, "Go to twice")

    designer.select("twice")
    page.keyboard.press("F2")
    page.get_by_role("dialog").get_by_role("textbox").fill("doubled")
    page.keyboard.press("Enter")
    expect(designer.card("doubled")).to_be_visible()
    assert fixture_of(folder, "twice").node == "doubled"
    page.get_by_role("button", name="Undo").click()
    expect(designer.card("twice")).to_be_visible()
    assert fixture_of(folder, "twice").node == "twice"

    listed = page.evaluate("fetch('/api/home').then(answer => answer.json())")["flows"]
    assert [flow["path"] for flow in listed if ".tests" in flow["path"]] == []
