"""Comparing in the results pane."""

from browsing import accessibility_faults
from playwright.sync_api import expect
from resulting import press, show
from team import serving

FEES = """
    variables:
      ceiling: {type: number, default: 200}
      rate: {type: number, default: 2}
    scenarios:
      Dearer: {ceiling: 500, rate: 3}
    nodes:
      amounts: {type: source, path: amounts.csv}
      small: {type: filter, input: amounts, where: amount < $ceiling}
      fees: {type: formula, input: small, columns: {fee: amount * $rate}}
      first: {type: limit, input: fees, rows: 3}
"""
AMOUNTS = "id,amount\n1,0\n2,50\n3,150\n4,300\n"


def choose(page, picker, option):
    page.get_by_role("combobox", name=picker).click()
    page.get_by_role("option", name=option).click()


def differing_rows(page):
    return page.get_by_role("region", name="Differing rows").locator("tbody tr")


def test_two_scenarios_with_changed_cells_and_marks_on_the_canvas(designer, page):
    show(designer, "fees", FEES, amounts=AMOUNTS)
    press(page, "Compare")
    choose(page, "Old side", "Default values")
    choose(page, "New side", "Dearer")
    expect(page.get_by_role("button", name="3 added")).to_be_visible()

    choose(page, "Key columns", "id")
    expect(differing_rows(page).locator("th")).to_have_text(["~ Changed", "~ Changed", "+ Added"])
    expect(page.locator("td[data-marked]")).to_have_text(["100 → 150", "300 → 450"])
    expect(designer.card("small")).to_contain_text("Rows differ")
    expect(designer.card("amounts")).not_to_contain_text("differ")
    expect(page.get_by_label("Nodes", exact=True)).to_have_text("3 of 4 nodes differ")
    assert not accessibility_faults(page, "[aria-label=Comparison]")

    press(page, "1 added")
    expect(differing_rows(page)).to_have_count(1)
    designer.select("amounts")
    expect(page.get_by_text("Both sides have the same 4 rows.")).to_be_visible()
    press(page, "Stop comparing")
    expect(designer.card("small")).not_to_contain_text("differ")


def test_the_draft_against_the_flow_as_opened_and_against_another_file(designer, page, folder):
    other = FEES.replace("fee:", "charge:").replace("\n    ", "\n")
    folder.write("other.flow.yaml", "prepline: 1" + other)
    show(designer, "first", FEES, amounts=AMOUNTS)
    press(page, "Compare")
    choose(page, "Old side", "The flow when opened")
    expect(page.get_by_role("heading", name="No differences")).to_be_visible()

    page.get_by_role("textbox", name="Rows to keep", exact=True).fill("2")
    expect(differing_rows(page)).to_have_text(["− Removed3150300"])  # noqa: RUF001
    assert designer.saved()["nodes"]["first"]["rows"] == "2"
    expect(designer.card("first")).to_contain_text("Rows differ")

    choose(page, "Old side", f"{folder.path.name}/other.flow.yaml")
    expect(page.get_by_text('"fee" is added. The column "charge" is dropped.')).to_be_visible()
    expect(designer.card("fees")).to_contain_text("Columns differ")


def test_a_runner_compares_the_flow_with_its_published_version(page, tmp_path):
    with serving(tmp_path, roles=["editor", "runner"]) as team:
        team.folder.flow(FEES, amounts=AMOUNTS)
        sent = team.client("editor").post("/api/v1/versions", params={"flow": "flow.yaml"}, json={})
        sent.raise_for_status()
        team.folder.flow(FEES.replace("amount < $ceiling", "amount < $ceiling / 2"))
        team.sign_in(page, "runner", "?flow=flow.yaml")
        page.locator('[data-card="fees"]').click()
        press(page, "Compare")
        choose(page, "Old side", "Published version 1 (live)")
        expect(page.get_by_role("button", name="1 removed")).to_be_visible()
        page.goto("about:blank")

        done = team.folder.command("compare", "flow.yaml", "fees", "--against-published=live")
        assert done.stdout.endswith("0 added, 1 removed, 0 changed, 2 the same.\n")
