"""Building on the canvas, by mouse and by keyboard, and saving."""

import pytest
from browsing import accessibility_faults
from playwright.sync_api import expect
from resulting import FILTERED, PEOPLE, Side, press


@pytest.fixture
def canvas(designer):
    designer.open(FILTERED, people=PEOPLE)
    expect(designer.card("big")).to_contain_text("4 columns")
    return designer


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=5)
    page.mouse.up()


def pick(page, text):
    page.get_by_role("dialog").get_by_role("combobox").fill(text)
    page.keyboard.press("Enter")


def wire(page, source, node):
    return page.get_by_label(f"Wire from {source} to {node}", exact=True)


def inputs(designer):
    return {name: node.get("input") for name, node in designer.saved()["nodes"].items()}


def test_operators_come_from_the_palette_a_port_or_a_wire(canvas, page):
    press(page, "Zoom out")
    sort = page.get_by_role("navigation").get_by_role("button", name="Sort", exact=True)
    drag(page, middle(sort), middle(wire(page, "people", "big")))
    expect(canvas.card("sort")).to_contain_text("5 rows")
    canvas.card("big").get_by_title("Excluded").click()
    pick(page, "uniq")
    expect(canvas.card("unique")).to_contain_text("2 rows")
    page.mouse.move(*middle(wire(page, "people", "sort")))
    press(page, "Insert an operator")
    pick(page, "limit")
    expect(canvas.card("limit")).to_contain_text("5 rows")
    page.get_by_label("Search operators").fill("formu")
    page.keyboard.press("Enter")
    expect(canvas.card("formula")).to_be_visible()
    assert inputs(canvas) == {
        "people": None,
        "limit": "people",
        "sort": "limit",
        "big": "sort",
        "unique": "big.excluded",
        "formula": "limit",
    }


def test_wires_are_removed_and_drawn_and_cards_show_their_state(canvas, page):
    page.mouse.move(*middle(wire(page, "people", "big")))
    press(page, "Remove the wire")
    expect(canvas.card("big")).to_contain_text("Connect an input")
    port = canvas.card("people").get_by_title("Output")
    drag(page, middle(port), middle(canvas.card("big")))
    expect(canvas.card("big")).to_contain_text("4 columns")
    canvas.select("big")
    expect(canvas.card("big")).to_contain_text("amount > 53 rows")
    canvas.card("people").hover()
    canvas.card("big").hover()
    expect(page.get_by_role("tooltip")).to_contain_text("Output3 rowsExcluded2 rows")
    (canvas.folder.path / "people.csv").unlink()
    page.reload()
    expect(canvas.card("people")).to_contain_text("1 problem")
    expect(canvas.card("big")).to_contain_text("Waiting for people")
    page.get_by_role("list", name="Problems").get_by_role("button", name="people").click()
    expect(page.get_by_role("region", name="Settings of people")).to_be_visible()


def test_copy_paste_move_tidy_delete_undo_and_redo(canvas, page):
    canvas.select("people")
    canvas.card("big").click(modifiers=["Shift"])
    page.keyboard.press("Control+c")
    page.wait_for_function("async () => (await navigator.clipboard.readText()).includes('big:')")
    page.keyboard.press("Control+v")
    expect(canvas.card("big_2")).to_be_visible()
    assert inputs(canvas)["big_2"] == "people_2"
    tidy = canvas.saved()["layout"]
    x, y = middle(canvas.card("big"))
    drag(page, (x, y), (x + 90, y - 70))
    assert canvas.saved()["layout"]["big"] != tidy["big"]
    press(page, "Tidy the layout")
    assert canvas.saved()["layout"] == tidy
    page.keyboard.press("Delete")
    expect(canvas.card("big")).to_have_count(0)
    press(page, "Undo")
    expect(canvas.card("big")).to_be_visible()
    page.keyboard.press("Control+Shift+z")
    assert list(inputs(canvas)) == ["people", "people_2", "big_2"]


def test_notes_and_groups(canvas, page):
    page.get_by_role("region", name="Canvas").click(button="right", position={"x": 60, "y": 30})
    page.get_by_role("menuitem", name="Add a note").click()
    page.get_by_role("textbox", name="Note").fill("<b>Check</b> this")
    canvas.select("big")
    expect(page.get_by_text("<b>Check</b> this")).to_be_visible()
    page.keyboard.press("Control+a")
    page.keyboard.press("Control+g")
    page.get_by_label("Name of the group").fill("Cleaning")
    page.keyboard.press("Enter")
    x, y = middle(page.get_by_text("Cleaning", exact=True))
    drag(page, (x, y), (x, y + 100))
    data = canvas.saved()
    assert data["groups"] == {"group": {"label": "Cleaning", "nodes": ["people", "big"]}}
    assert data["notes"]["note"]["text"] == "<b>Check</b> this"
    assert data["layout"]["people"][1] == data["layout"]["big"][1] != "0"
    page.get_by_text("Cleaning", exact=True).click(button="right")
    page.get_by_role("menuitem", name="Ungroup").click()
    data = canvas.saved()
    assert ("groups" in data, list(data["nodes"])) == (False, ["people", "big"])


def test_choosing_files_areas_loose_wires_and_sizes(canvas, page):
    with page.expect_file_chooser() as chooser:
        press(page, "Add a file…")
    chooser.value.set_files({"name": "More rows.csv", "mimeType": "text/csv", "buffer": b"n\n1\n"})
    expect(canvas.card("more_rows")).to_contain_text("1 row")
    x, y = middle(canvas.card("more_rows").get_by_title("Output"))
    drag(page, (x, y), (x + 70, y + 20))
    pick(page, "sort")
    expect(canvas.card("sort")).to_contain_text("1 row")

    page.keyboard.down("Shift")
    drag(page, (x - 230, y - 55), (x + 300, y + 90))
    page.keyboard.up("Shift")
    page.keyboard.press("Control+x")
    expect(page.locator("[data-card]")).to_have_count(2)
    page.keyboard.press("Control+v")
    expect(canvas.card("sort")).to_be_visible()
    assert inputs(canvas)["sort"] == "more_rows"

    page.keyboard.press("n")
    page.get_by_role("textbox", name="Note").fill("Wider")
    page.keyboard.press("Escape")
    page.keyboard.press("Enter")
    x, y = middle(page.locator(".note-corner"))
    drag(page, (x, y), (x + 80, y))
    assert int(canvas.saved()["notes"]["note"]["size"][0]) > 280

    divider = page.get_by_role("separator", name="Height of the results")
    divider.press("ArrowUp")
    expect(divider).to_have_attribute("aria-valuenow", "47")


def test_a_flow_is_built_by_keyboard_alone(canvas, page):
    focused = page.locator(":focus")
    page.keyboard.press("Control+k")
    pick(page, "go to people")
    expect(focused).to_have_accessible_name("people, Source")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    Side(page, "Output").has_values(2, "Ada", "Bo", "Ed")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("F2")
    page.keyboard.type("people\n")
    expect(page.get_by_role("dialog")).to_contain_text("already")
    page.keyboard.type(" paid\n")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.keyboard.press("a")
    page.keyboard.type("output\n")
    expect(canvas.card("output")).to_contain_text("3 rows")
    assert canvas.saved()["layout"]["people paid"][1] == "8"
    page.keyboard.press("Control+Enter")
    expect(focused).to_have_accessible_name("Run")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Run")).to_contain_text("3 rows written")
    assert len(canvas.folder.read_csv("out/flow.csv")) == 4


def test_changes_on_disk_and_in_another_tab_appear(canvas, page, context):
    canvas.folder.flow(FILTERED.replace("big:", "large:"))
    expect(canvas.card("large")).to_be_visible()
    expect(page.get_by_text("changed on disk")).to_be_visible()
    other = context.new_page()
    other.goto(page.url)
    other.get_by_label("Name", exact=True).fill("From afar")
    other.keyboard.press("Enter")
    page.bring_to_front()
    expect(page.get_by_role("heading", name="From afar")).to_be_visible()
    expect(page.get_by_text("changed in another tab")).to_be_visible()
    expect(page.get_by_test_id("saving")).to_have_text("Saved")
    assert canvas.folder.load().name == "From afar"


def test_a_conflict_with_the_file_is_the_users_to_settle(canvas, page):
    canvas.folder.write("flow.yaml", "nodes: [")
    expect(page.get_by_role("alert")).to_contain_text("not valid YAML")
    canvas.select("big")
    page.keyboard.press("Delete")
    expect(canvas.card("big")).to_have_count(0)
    expect(page.get_by_test_id("saving")).to_have_text("Not saved")
    assert (canvas.folder.path / "flow.yaml").read_text() == "nodes: ["
    press(page, "Overwrite it with my version")
    assert list(inputs(canvas)) == ["people"]


def test_the_preview_menu_sets_the_scan_of_every_operator(designer, page):
    designer.open(FILTERED.replace("amount > 5", "amount > 5, scan: all"), people=PEOPLE)
    designer.select("big")
    output = Side(page, "Output")
    press(page, "Preview: Auto")
    page.get_by_label("First N rows").click()
    page.get_by_label("Number of rows").fill("2")
    expect(page.get_by_role("button", name="Preview: First 2 rows")).to_be_visible()
    output.has_values(2, "Ada", "Bo", "Ed")
    press(page, "Apply to all operators")
    output.has_values(2, "Ada", "Bo")
    page.get_by_label("All rows").click()
    output.has_values(2, "Ada", "Bo", "Ed")
    data = designer.saved()
    assert (data["preview"], "scan" in data["nodes"]["big"]) == ({"scan": "all"}, False)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(designer, page, scheme):
    page.emulate_media(color_scheme=scheme)
    more = """
      lost: {type: sort, input: big, by: [{column: nope}]}
      after: {type: limit, input: lost, rows: 1}
      loose: {type: limit, rows: 1}
    notes: {note: {text: Hello, at: [0, 250]}}
    groups: {group: {label: First, nodes: [people]}}
    """
    designer.open(FILTERED + more, people=PEOPLE).select("big")
    expect(designer.card("big")).to_contain_text("3 rows")
    assert accessibility_faults(page) == []
    for button in ("Search commands", "Preview: Auto", "Run menu", "Run all"):
        page.get_by_role("button", name=button).click()
        opened = page.locator("[role=dialog], [role=menu]")
        expect(opened).to_be_visible()
        assert accessibility_faults(page, "[role=dialog], [role=menu]") == []
        page.keyboard.press("Escape")
        expect(opened).to_have_count(0)


def test_a_new_node_reads_the_port_that_is_shown(canvas, page):
    canvas.select("big")
    page.get_by_role("tab", name="Excluded").click()
    page.get_by_role("navigation").get_by_role("button", name="Limit", exact=True).click()
    expect(canvas.card("limit")).to_be_visible()
    assert inputs(canvas)["limit"] == "big.excluded"


def test_a_long_name_keeps_its_end_in_sight(designer):
    designer.open("nodes: {constituents_of_the_index_2026: {type: source, path: a.csv}}", a="n\n1")
    card = designer.card("constituents_of_the_index_2026")
    end, whole = card.get_by_text("2026", exact=True).bounding_box(), card.bounding_box()
    assert end["x"] + end["width"] <= whole["x"] + whole["width"]


def test_a_flow_is_copied_with_its_comments_and_removed_without_losing_its_file(designer, page):
    designer.open("# Mine.\nnodes: {a: {type: source, path: a.csv}}", a="n\n1")

    def choose(item):
        page.get_by_role("button", name="More", exact=True).click()
        page.get_by_role("menuitem", name=item).click()

    choose("Copy this flow")
    page.get_by_role("dialog").get_by_label("Name").fill("Next year")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Next year")
    designer.select("a")
    expect(designer.card("a")).to_contain_text("1 row")
    choose("Remove this flow")
    assert accessibility_faults(page, "[role=dialog]") == []
    press(page, "Remove")
    expect(page.get_by_text("The flow was removed")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text("Flows")
    flows = sorted(designer.folder.path.glob("*.yaml*"))
    assert [path.name for path in flows] == ["flow.yaml", "next_year.flow.yaml.removed"]
    assert "# Mine." in flows[1].read_text()
