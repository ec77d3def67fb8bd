from browsing import accessibility_faults
from playwright.sync_api import expect
from resulting import PEOPLE, press, show

FLOW = """
    nodes:
      people: {type: source, path: people.csv}
      taxed: {type: formula, input: people, columns: {tax: amount * 0.2}}
      names: {type: select, input: people, columns: [name, city]}
      query: {type: sql, inputs: [taxed], query: SELECT max(tax) AS most FROM taxed}
      cork: {type: filter, input: names, where: city = 'Cork'}
"""


def test_a_column_is_followed_in_the_panel_and_on_the_canvas(designer, page):
    show(designer, "taxed", FLOW, people=PEOPLE).menu("tax", "Show lineage")
    panel = page.get_by_role("region", name="Column lineage")

    def part(name):
        return panel.get_by_role("list", name=name).get_by_role("listitem")

    expect(part("Comes from")).to_contain_text(["Read from people.csv", "= amount * 0.2"])
    expect(panel).to_contain_text('"query" (sql) hides how it uses its columns')
    expect(page.locator("[data-card] .card-mark")).to_have_text(["amount", "tax", "Hides the way"])
    expect(page.locator("[data-faded]")).to_have_count(2)
    assert accessibility_faults(page, "aside") == []

    designer.select("names")
    press(page, "More")
    page.get_by_role("menuitem", name="Column lineage").click()
    panel.get_by_role("combobox", name="Column of names").click()
    page.get_by_role("option", name="city").click()
    expect(part("Used by")).to_have_text(["corkcityIn a condition"])
    expect(designer.card("taxed")).to_have_attribute("data-faded", "true")
    press(page, "Close the lineage")
    expect(page.locator("[data-faded]")).to_have_count(0)
