import pytest
from browsing import accessibility_faults
from playwright.sync_api import expect
from producing import FLOW, ORDERS
from resulting import press
from team import serving

PATIENTLY = {"timeout": 120_000}  # for a worker process to start and run


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("production"), roles=["editor", "runner"]) as team:
        team.folder.write("orders.csv", ORDERS)
        yield team


def write(team, name, flow=FLOW, *, publish=True):
    team.folder.write(name, f"prepline: 1\n{flow}")
    if publish:
        sent = team.client("editor").post("/api/v1/versions", params={"flow": name}, json={})
        sent.raise_for_status()


def choose(page, item):
    press(page, "Production menu")
    page.get_by_role("menuitem", name=item).click()


def test_an_editor_publishes_sees_what_differs_and_rolls_back(team, page):
    write(team, "versions.yaml")
    write(team, "versions.yaml", FLOW.replace("city = $city", "town = $city"), publish=False)
    team.sign_in(page, "editor", "?flow=versions.yaml")
    press(page, "Publish")
    press(page, "Publish version 2")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text('"town"')
    press(page, "Cancel")

    write(team, "versions.yaml", FLOW.replace("city = $city", "city <> $city"), publish=False)
    expect(page.locator('[data-card="local"]')).to_contain_text("city <> $city")
    press(page, "Publish")
    expect(page.locator("del")).to_have_text("city = $city")
    expect(page.locator("ins")).to_have_text("city <> $city")
    page.get_by_role("textbox", name="Note").fill("The other cities")
    press(page, "Publish version 2")
    expect(page.get_by_role("dialog")).to_contain_text("Version 2 is live")
    press(page, "Done")

    choose(page, "Versions")
    versions = page.get_by_role("list", name="Versions").get_by_role("button")
    expect(versions.nth(1)).to_contain_text("editor: The other cities")
    expect(page.locator("ins")).to_have_text("city <> $city")
    assert not accessibility_faults(page, "[role=dialog]")
    versions.last.click()
    press(page, "Roll back to this…")
    page.keyboard.press("Escape")  # closes only the question
    press(page, "Roll back to this…")
    press(page, "Roll back")
    expect(versions.nth(1)).to_contain_text("Version 3 Live")
    expect(versions.nth(1)).to_contain_text("Rolled back to version 1")


def test_an_editor_schedules_a_flow_and_reads_its_history(team, page):
    write(team, "timed.yaml")
    team.sign_in(page, "editor", "?flow=timed.yaml")
    choose(page, "Schedules")
    press(page, "New schedule")
    dialog = page.get_by_role("dialog", name="New schedule")
    dialog.get_by_label("Time of day").fill("17:05")
    dialog.get_by_label("Repeat").select_option(label="Every weekday")
    expect(dialog.get_by_label("Cron expression")).to_have_value("5 17 * * MON-FRI")
    dialog.get_by_label("Cron expression").fill("0 25 * * *")
    expect(dialog.get_by_role("status")).to_contain_text("Bad hour")
    dialog.get_by_label("Cron expression").fill("30 6 29 2 *")
    expect(dialog.get_by_role("status")).to_contain_text("06:30")
    dialog.get_by_label("Name").fill("Leap day")
    dialog.get_by_label("City").fill("Oslo")
    assert not accessibility_faults(page, "[role=dialog]")
    press(page, "Save")
    row = page.get_by_role("list", name="Schedules").get_by_role("listitem")
    expect(row).to_contain_text("Next: Feb 29")
    row.get_by_role("switch").press("Space")
    expect(row).to_contain_text("Paused")

    press(page, "Run now")
    details = page.locator(".run-details")
    expect(details).to_contain_text("1 row written to out/Oslo.csv", **PATIENTLY)
    expect(details.get_by_role("region", name="Values")).to_contain_text("Oslo")
    expect(details.get_by_role("row", name="all Source")).to_contain_text("3")
    assert not accessibility_faults(page, "[role=dialog]")

    page.keyboard.press("Escape")
    press(page, "Run all")
    press(page, "Run")
    status = page.get_by_role("region", name="Run", exact=True)
    expect(status).to_contain_text("2 rows written", **PATIENTLY)
    press(page, "Details")
    expect(details).to_contain_text("editor, in the designer")


def test_a_colleague_runs_a_flow_from_its_form(team, page):
    flow = FLOW.replace("name: Orders by city", "name: Large orders").replace(
        "variables:", "variables:\n  floor: {type: number, label: Least amount}"
    )
    write(team, "form.yaml", flow.replace("city = $city", "amount >= $floor"))
    team.sign_in(page, "runner", "?page=published")
    page.get_by_role("link", name="Run Large orders").click()
    press(page, "Run")
    expect(page.get_by_role("form")).to_contain_text("This needs a value")
    page.get_by_label("Least amount").fill("5")
    page.get_by_label("City").fill("Rome")
    mine = {"name": "mine.csv", "mimeType": "text/csv", "buffer": b"id,city,amount\n9,Rome,6.00\n"}
    page.locator("input[type=file]").set_input_files(mine)
    press(page, "Run")
    expect(page.locator(".run-details")).to_contain_text("1 row written", **PATIENTLY)
    assert not accessibility_faults(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download out/Rome.csv").click()
    assert download.value.path().read_bytes() == mine["buffer"]

    page.get_by_role("link", name="Runs").click()
    expect(page.get_by_role("region", name="Values")).to_contain_text("mine.csv upload")
