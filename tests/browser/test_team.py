"""A team's server, as its people use it."""

import pytest
from browsing import accessibility_faults
from playwright.sync_api import expect
from team import PASSWORD, serving

FLOW = """
name: Large orders
variables:
  floor: {type: number, default: 0, label: Least amount}
scenarios:
  Top ten: {floor: 2990}
nodes:
  orders: {type: source, path: orders.csv}
  large:
    type: filter
    input: orders
    conditions: [{column: amount, operator: greater_than, variable: floor}]
  taxed: {type: formula, input: large, columns: {tax: amount * 0.2}}
  out: {type: output, input: taxed, path: out.csv}
"""


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("team")) as team:
        rows = "".join(f"{n},order {n}\n" for n in range(1, 3001))
        team.folder.flow(FLOW, orders=f"amount,title\n{rows}")
        yield team


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_an_admin_sets_up_invites_a_colleague_and_removes_them(page, browser, tmp_path):
    with serving(tmp_path, roles=[]) as team:
        page.goto(team.server.setup_address())
        page.get_by_label("Name").fill("ada")
        page.get_by_label("Password", exact=True).fill("short")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("12 to 1,000 characters")
        assert accessibility_faults(page) == []
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.keyboard.press("Enter")

        page.get_by_role("link", name="Admin").click()
        button(page, "Add a user").click()
        page.get_by_label("Name").fill("bo@example.com")
        page.get_by_role("dialog").get_by_role("combobox", name="Role").click()
        page.get_by_role("option", name="Runner").click()
        button(page, "Add").click()
        link = page.get_by_role("textbox", name="Link").input_value()
        button(page, "Done").click()
        page.get_by_role("switch", name="Allow Python nodes").click()
        button(page, "Allow").click()
        expect(page.get_by_role("switch", name="Allow Python nodes")).to_be_checked()
        assert accessibility_faults(page) == []

        with browser.new_context() as elsewhere:
            colleague = elsewhere.new_page()
            colleague.goto(link)
            expect(colleague.get_by_label("Name")).to_have_value("bo@example.com")
            colleague.get_by_label("Password", exact=True).fill(PASSWORD)
            colleague.keyboard.press("Enter")
            button(colleague, "Signed in as bo@example.com").click()
            expect(colleague.get_by_role("menu")).to_contain_text("Runner")
            expect(button(colleague, "New flow")).to_have_count(0)
            expect(colleague.get_by_role("link", name="Admin")).to_have_count(0)

            button(page, "Remove bo@example.com").click()
            button(page, "Remove").click()
            expect(colleague.get_by_role("heading", name="Sign in")).to_be_visible()
        page.goto("about:blank")


def test_signing_in_keeps_the_address_and_a_token_works_until_it_is_revoked(page, team):
    page.context.clear_cookies()
    page.goto(f"{team.address}/?page=account")
    page.get_by_label("Name").fill("runner")
    page.keyboard.press("Tab")
    page.keyboard.type(f"{PASSWORD}\n")
    button(page, "New token").click()
    page.get_by_label("Used for").fill("Nightly")
    page.keyboard.press("Enter")
    token = page.get_by_role("textbox", name="Token").input_value()
    script = team.stranger(Authorization=f"Bearer {token}")
    assert script.get("/api/v1/runs").is_success
    button(page, "Done").click()
    assert accessibility_faults(page) == []
    button(page, "Revoke Nightly").click()
    button(page, "Revoke").click()
    expect(page.get_by_text("You have no tokens.")).to_be_visible()
    assert script.get("/api/v1/runs").status_code == 401
    button(page, "Signed in as runner").click()
    page.get_by_role("menuitem", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


@pytest.mark.parametrize("role", ["viewer", "runner"])
def test_the_designer_is_read_only_and_asks_for_nothing_that_is_refused(page, team, role):
    refused, saved = [], (team.folder.path / "flow.yaml").read_text()
    page.on("response", lambda reply: reply.status == 403 and refused.append(reply.url))
    team.sign_in(page, role)
    page.get_by_role("link", name="Large orders").click()
    expect(page.get_by_text("Read only")).to_be_visible()
    for node in ("orders", "out", "taxed", "large"):
        page.locator(f'[data-card="{node}"]').click()
        settings = page.get_by_role("region", name=f"Settings of {node}")
        expect(settings.get_by_label("Label")).to_be_disabled()
        expect(settings.locator("[contenteditable=true]:not([aria-readonly])")).to_have_count(0)
    for key in ("Delete", "a", "Control+d", "Control+s"):
        page.keyboard.press(key)
    fidelity = page.get_by_label("Fidelity").last
    expect(fidelity).to_contain_text("viewers see the first 1,000" if role == "viewer" else "3,000")
    expect(button(page, "Run all")).to_have_count(int(role == "runner"))
    expect(button(page, "Undo")).to_have_count(0)

    button(page, "Variables").click()
    expect(page.get_by_label("Value of Least amount")).to_be_enabled(enabled=role == "runner")
    page.get_by_role("combobox", name="Scenario").click()
    page.get_by_role("option", name="Top ten").click()
    expect(fidelity).to_have_text("Exact: 10 rows")
    assert accessibility_faults(page) == []
    assert refused == []
    assert (team.folder.path / "flow.yaml").read_text() == saved


def test_a_new_role_reaches_an_open_page(page, team):
    team.add("cy", "editor")
    team.sign_in(page, "cy", "?flow=flow.yaml")
    expect(page.get_by_test_id("saving")).to_have_text("Saved")
    team.accounts.set_role("cy", "viewer")
    expect(page.get_by_text("Read only")).to_be_visible()
