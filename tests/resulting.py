"""The results pane, as tests use it."""

from playwright.sync_api import expect

PEOPLE = """\
id,name,city,amount
1,Ada,Cork,10.50
2,Bo,Oslo,7.25
3,Cy,Cork,
4,Di,Rome,3.00
5,Ed,Oslo,7.25
"""
FILTERED = """
    nodes:
      people: {type: source, path: people.csv}
      big: {type: filter, input: people, where: amount > 5}
"""


def numbers(rows):
    return "n,word\n" + "".join(
        f"{n},{'needle' if n % 1000 == 7 else 'hay'}\n" for n in range(rows)
    )


class Side:
    def __init__(self, page, name):
        self.page = page
        self.region = page.get_by_role("region", name=name, exact=True)
        self.grid = self.region.get_by_role("grid")
        self.fidelity = self.region.get_by_label("Fidelity")
        self.headers = self.grid.locator("[role=columnheader][aria-colindex]")

    def header(self, name):
        return self.grid.get_by_role("columnheader", name=name, exact=True)

    def cell(self, row, column):
        """Both count from 1."""
        return self.grid.locator(f'[aria-rowindex="{row + 1}"] [aria-colindex="{column + 1}"]')

    def has_columns(self, *names):
        expect(self.headers.locator("span[class*=name]")).to_have_text(list(names))

    def has_values(self, column, *values):
        cells = self.grid.locator(f'[role=gridcell][aria-colindex="{column + 1}"]')
        expect(cells).to_have_text(list(values))
        expect(self.grid).to_have_attribute("aria-busy", "false")

    def menu(self, column, item):
        expect(self.grid).to_have_attribute("aria-busy", "false")
        self.header(column).get_by_role("button").click()
        self.page.get_by_role("menuitem", name=item, exact=True).click()


def show(designer, node, flow=FILTERED, **files):
    """Open the flow, select the node, and give its output side."""
    designer.open(flow, **(files or {"people": PEOPLE})).select(node)
    expect(designer.page.get_by_role("heading", name=node, exact=True).last).to_be_visible()
    return Side(designer.page, "Output")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
