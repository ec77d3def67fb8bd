import duckdb
from browsing import accessibility_faults
from playwright.sync_api import expect
from resulting import PEOPLE, press

FLOW = """
    nodes:
      people: {type: source, path: people.csv}
      big: {type: filter, input: people, where: amount > 8}
      code: {type: python, inputs: [big], code: "def transform(rows): return rows"}
"""


def test_the_sql_is_shown_and_downloaded_and_a_refusal_names_its_node(designer, page):
    designer.open(FLOW, people=PEOPLE).select("big")
    press(page, "More")
    page.get_by_role("menuitem", name="Export as SQL").click()
    dialog = page.get_by_role("dialog", name="Export as SQL")
    expect(dialog.get_by_role("list", name="Problems")).to_contain_text("is Python code")
    expect(dialog.get_by_role("button", name="Download")).to_be_disabled()

    dialog.get_by_label("Only up to big").check()
    with page.expect_download() as download:
        dialog.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == "flow.duckdb.sql"
    with duckdb.connect() as plain:
        assert plain.sql(download.value.path().read_text()).select("name").fetchall() == [("Ada",)]

    dialog.get_by_text("Spark", exact=True).click()
    expect(dialog.get_by_label("SQL", exact=True)).to_contain_text("SET spark.sql.ansi.enabled")
    assert accessibility_faults(page, "[role=dialog]") == []
