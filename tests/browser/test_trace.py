"""Tracing rows from the results pane."""

from browsing import accessibility_faults
from playwright.sync_api import expect
from resulting import PEOPLE, Side, press, show

SALES = """
    nodes:
      people: {type: source, path: people.csv}
      cities: {type: source, path: cities.csv}
      big: {type: filter, input: people, where: amount > 5}
      placed: {type: join, left: big, right: cities, keys: [{left: city, right: city}]}
      totals:
        type: aggregate
        input: placed
        group_by: [country]
        measures: [{name: total, function: sum, column: amount}]
      result: {type: output, input: totals, path: out.csv}
"""
FILES = {"people": PEOPLE, "cities": "city,country\nCork,Ireland\nOslo,Norway\n"}


def places(page, node):
    return page.get_by_role("region", name=f"Rows of {node}").locator("tbody th")


def test_back_from_an_output_and_on_with_the_keyboard(designer, page):
    output = show(designer, "result", SALES, **FILES)
    output.has_values(1, "Ireland", "Norway")
    output.cell(2, 1).click(button="right")
    page.get_by_role("menuitem", name="Trace back to sources").click()
    expect(places(page, "people")).to_have_text(["people.csv, row 2", "people.csv, row 5"])
    expect(places(page, "cities")).to_have_text(["cities.csv, row 2"])
    expect(designer.card("big")).to_contain_text("2 rows")
    assert not accessibility_faults(page, "[aria-label=Trace]")

    page.keyboard.press("ArrowUp")
    expect(places(page, "people")).to_have_text(["people.csv, row 1"])
    press(page, "Close the trace")
    expect(Side(page, "Input").grid).to_be_visible()


def test_forward_from_a_row_that_a_pending_filter_found(designer, page):
    output = show(designer, "people", SALES, **FILES)
    trace = page.get_by_role("complementary", name="Trace")
    press(page, "Trace")
    output.cell(2, 1).click()
    expect(trace).to_contain_text('Reaches "result".')
    expect(trace.get_by_role("cell", name="14.50")).to_be_visible()

    output.cell(4, 3).click(button="right")
    page.get_by_role("menuitem", name="Keep rows with this value").click()
    output.has_values(2, "Di")
    output.cell(1, 1).click()
    expect(trace).to_contain_text("amount > 5 is false: amount is 3.00.")
    expect(trace).to_contain_text('Reaches no output. Dropped by "big".')
    expect(designer.card("big")).to_contain_text("Dropped here")
