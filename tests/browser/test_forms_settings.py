"""Settings forms, used as an analyst would."""

from browsing import accessibility_faults
from forming import (
    ORDERS,
    choose,
    expect_saved,
    field,
    form_of,
    group,
    open_form,
    press,
    segment,
)
from playwright.sync_api import expect

from prepline.flow.edits.draft import slots_of
from prepline.operators.registry import all_operators
from prepline.server.forms.vocabulary import vocabulary


def test_every_operator_has_a_form_that_axe_accepts(designer):
    def wired(kind):
        wires = (
            (s.name, "[orders]" if s.takes_many else "orders")
            for s in slots_of(kind)
            if not s.is_named
        )
        return "".join(f", {slot}: {source}" for slot, source in wires)

    operators = all_operators()
    nodes = "".join(f"  {t}: {{type: {t}{wired(kind)}}}\n" for t, kind in operators.items())
    places = "".join(f"  {t}: [{n % 5 * 260}, {n // 5 * 90}]\n" for n, t in enumerate(operators, 1))
    designer.open(
        f"nodes:\n  orders: {{type: source, path: orders.csv}}\n{nodes}"
        f"layout:\n  orders: [0, 0]\n{places}",
        orders=ORDERS,
    )
    judged = set()
    for name in operators:
        form = form_of(designer, name)
        closed = form.locator(".form-fold > [aria-expanded=false]")
        while closed.count():
            closed.first.click()
        for setting in vocabulary().forms[name].fields:
            if setting.is_required and setting.key != "type" and not setting.when:
                expect(form.get_by_text(setting.label, exact=True).first).to_be_visible()
        expect(form.get_by_role("alert")).to_have_count(0)
        expect(form).not_to_contain_text("[object")
        # Axe is slow, so it sees only the forms that have an input which it has not seen.
        if widgets := {setting.widget for setting in vocabulary().forms[name].fields} - judged:
            judged |= widgets
            assert accessibility_faults(designer.page, ".form-panel") == [], name


def test_conditions_are_built_by_keyboard_with_suggested_values(designer):
    form = open_form(designer, "{type: filter, input: orders, conditions: []}")
    keyboard = designer.page.keyboard
    field(form, "Column").focus()
    keyboard.type("reg")
    expect(designer.page.get_by_role("option")).to_have_text(["region"])
    keyboard.press("Enter")
    expect(field(form, "Value")).to_be_focused()
    expect(designer.page.get_by_role("option")).to_have_text(["North", "East", "South"])
    keyboard.press("ArrowDown")
    keyboard.press("Enter")
    north = {"column": "region", "operator": "equals", "value": "North"}
    expect_saved(designer, "nodes/it/conditions", [north])
    assert list(designer.saved()["nodes"]["it"]["conditions"][0]) == list(north)


def test_operators_and_inputs_suit_the_column_and_logic_follows_removals(designer):
    form = open_form(
        designer,
        "{type: filter, input: orders, conditions: [{column: id, operator: in, value: [1, 2]}]}",
        "variables: {where: {type: text, default: East}, until: {type: date}}",
    )
    page = designer.page
    press(form, "Add condition")
    second = group(form, "Condition 2")
    page.get_by_role("option", name="day").click()
    expect(field(second, "Value")).to_have_attribute("type", "date")
    field(second, "Value").fill("2025-03-01")
    field(second, "Operator").click()
    expect(page.get_by_role("option", name="contains")).to_have_count(0)
    page.get_by_role("option", name="is after").click()
    press(form, "Add condition")
    page.get_by_role("option", name="region").click()
    third = group(form, "Condition 3")
    press(third, "Use a variable")
    field(third, "Variable").click()
    expect(page.get_by_role("option")).to_have_text(["where"])
    page.get_by_role("option").click()
    segment(form, "Any")
    expect_saved(designer, "nodes/it/logic", "1 OR 2 OR 3")

    segment(form, "Custom")
    field(form, "Logic").fill("1 AND (2 OR 4)")
    expect(form.get_by_role("alert")).to_contain_text("names condition 4")
    field(form, "Logic").fill("1 AND (2 OR 3)")
    press(form, "Remove condition 1")
    expect_saved(designer, "nodes/it/logic", "1 OR 2")
    assert designer.folder.rows("it")[1:] == [
        ["3", "North", "7.25", "2025-03-20", "true"],
        ["4", "East", "1.00", "2025-03-21", "false"],
    ]


def test_a_bad_value_is_marked_in_its_condition_and_other_ways_keep_what_was_typed(designer):
    condition = {"column": "id", "operator": "equals", "value": "1"}
    form = open_form(designer, f"{{type: filter, input: orders, conditions: [{condition}]}}")
    field(form, "Value").fill("one")
    expect(group(form, "Condition 1").get_by_role("alert")).to_contain_text("one")
    expect(field(form, "Value")).to_have_attribute("aria-invalid", "true")
    field(form, "Value").fill("1")
    segment(form, "Expression")
    field(form, "Expression").fill("id > 2")
    expect_saved(designer, "nodes/it", {"type": "filter", "input": "orders", "where": "id > 2"})
    segment(form, "Conditions")
    expect_saved(designer, "nodes/it/conditions", [condition])
    expect_saved(designer, "nodes/it/where", None)


def test_the_editor_completes_columns_functions_and_variables_and_marks_errors(designer):
    form = open_form(
        designer,
        "{type: formula, input: orders, columns: {}}",
        "variables: {rate: {type: number, default: 2}}",
    )
    page = designer.page
    field(form, "Name").fill("total")
    editor = field(form, "Formula")
    editor.click()

    def complete(typed, offered):
        page.keyboard.type(typed)
        page.locator(".cm-tooltip-autocomplete li").filter(has_text=offered).first.click()

    complete("roun", "round")
    expect(form.locator(".form-signature")).to_contain_text("round(")
    complete("unit", "Unit Price")
    complete(" * $ra", "$rate")
    expect_saved(designer, "nodes/it/columns", {"total": 'round("Unit Price" * $rate)'})

    editor.fill("'😀' || regoin")
    expect(form.locator(".cm-lintRange-error")).to_have_text("regoin")
    expect(form.get_by_role("alert")).to_contain_text('Did you mean "region"?')
    assert accessibility_faults(page, ".form-panel") == []
    editor.fill("id + 1")
    expect(form.locator(".cm-lintRange-error")).to_have_count(0)

    press(form, "Add column")
    page.keyboard.type("2025")
    page.keyboard.press("Tab")
    complete("tota", "total")
    saved = expect_saved(designer, "nodes/it/columns", {"total": "id + 1", "2025": "total"})
    assert list(saved) == ["total", "2025"]


def test_renaming_a_new_column_updates_what_uses_it_and_a_repeated_name_loses_nothing(designer):
    form = open_form(
        designer,
        "{type: formula, input: orders, columns: {a: id + 1, b: a * 2}}",
        "  sorted: {type: sort, input: it, by: [{column: a}]}",
    )
    name = field(group(form, "column 1"), "Name")
    name.fill("more")
    name.press("Enter")
    columns = {"more": "id + 1", "b": "more * 2"}
    expect_saved(designer, "nodes/it/columns", columns)
    expect_saved(designer, "nodes/sorted/by", [{"column": "more"}])
    name.fill("b")
    name.press("Enter")
    expect(form.get_by_role("alert")).to_contain_text("already")
    expect_saved(designer, "nodes/it/columns", columns)


def test_late_answers_never_take_typing_away_and_undo_reaches_the_form(designer):
    form = open_form(designer, "{type: limit, input: orders, rows: 1}")
    page, held = designer.page, []
    page.route("**/api/flow/edit?*", lambda route: held.append(route))
    rows = field(form, "Rows to keep")
    rows.click()
    for number, digit in enumerate("234"):
        page.keyboard.type(digit * 2)
        while len(held) <= number:
            page.wait_for_timeout(20)
        with page.expect_response("**/api/flow/edit?*"):
            held[number].continue_()
        expect(rows).to_have_value("1223344"[: 3 + 2 * number])
    page.unroute("**/api/flow/edit?*")
    expect(rows).to_be_focused()
    expect_saved(designer, "nodes/it/rows", "1223344")
    press(page, "Undo")
    expect(rows).not_to_have_value("1223344")


def test_join_keys_come_from_each_side(designer):
    form = open_form(
        designer,
        "{type: join, left: orders, right: areas}",
        "  areas: {type: source, path: areas.csv}",
        areas="area,day\nNorth,2025-01-05\n",
    )
    choose(form, "Left column", "region")
    field(form, "Right column").click()
    expect(designer.page.get_by_role("option")).to_have_text(["area", "day"])
    designer.page.get_by_role("option", name="area").click()
    expect_saved(designer, "nodes/it/keys", [{"left": "region", "right": "area"}])
    press(form, "Add key")
    designer.page.get_by_role("option", name="day").click()
    expect(field(form, "Right column").last).to_have_value("day")
    choose(form, "Keep", "Every pair of rows (cross)")
    expect_saved(designer, "nodes/it/keys", None)
    choose(form, "Right input", "orders")
    expect_saved(designer, "nodes/it/right", "orders")


def test_a_measure_is_named_after_what_it_does_and_shows_only_its_settings(designer):
    form = open_form(designer, "{type: aggregate, input: orders}")
    choose(form, "Group by", "region")
    choose(form, "Function", "Join as text")
    field(form, "Separator").fill("/")
    choose(form, "Column", "Unit Price")
    choose(form, "Function", "Sum")
    expect(field(form, "Separator")).to_have_count(0)
    measure = {"function": "sum", "column": "Unit Price", "name": "Sum Unit Price"}
    expect_saved(designer, "nodes/it/measures", [measure])
    assert designer.folder.rows("it")[0] == ["region", "Sum Unit Price"]


def test_list_items_move_by_keyboard_and_by_dragging(designer):
    form = open_form(designer, "{type: sort, input: orders, by: [{column: id}, {column: day}]}")
    choose(group(form, "column 2"), "Direction", "Descending")
    form.get_by_role("button", name="Move column 2 with").press("ArrowUp")
    by = [{"column": "day", "descending": "true"}, {"column": "id"}]
    expect_saved(designer, "nodes/it/by", by)
    handle = form.get_by_role("button", name="Move column 1 with")
    expect(handle).to_be_focused()
    handle.drag_to(group(form, "column 2"))
    expect_saved(designer, "nodes/it/by", by[::-1])


def test_select_removes_renames_retypes_and_moves_columns(designer):
    form = open_form(designer, "{type: select, input: orders, drop: [gone]}")
    expect(form.get_by_role("alert")).to_contain_text("gone")
    field(form, "Keep gone").click()
    field(form, "Keep paid").click()
    field(form, "Name for region").fill("Area")
    field(form, "Name for region").press("Enter")
    field(form, "Type of id").select_option("text")
    changes = {"rename": {"region": "Area"}, "types": {"id": "text"}}
    wired = {"type": "select", "input": "orders"}
    expect_saved(designer, "nodes/it", wired | changes | {"drop": ["paid"]})
    form.get_by_role("button", name="Move day").press("ArrowUp")
    order = ["id", "region", "day", "Unit Price"]
    expect_saved(designer, "nodes/it", wired | changes | {"columns": order})

    press(form, "More settings")
    field(group(form, "Keep columns by type or name"), "Names").fill("p*")
    designer.page.keyboard.press("Enter")
    expect(field(form, "Keep paid")).to_be_checked()
    expect(field(form, "Keep paid")).to_be_disabled()


def test_a_thousand_columns_are_searched_without_drawing_them_all(designer):
    names = [f"c{number}" for number in range(1000)]
    form = open_form(
        designer,
        "{type: select, input: orders}",
        orders=",".join(names) + "\n" + ",".join("1" * 1000) + "\n",
    )
    expect(form).to_contain_text("1,000 of 1,000 kept")
    assert form.get_by_role("checkbox").count() < 50
    field(form, "Find a column").fill("c99")
    field(form, "Keep all columns").click()
    expect_saved(designer, "nodes/it/drop", ["c99", *names[990:]])


def test_a_table_is_pasted_and_typed(designer):
    form = open_form(designer, "{type: enter_data}")
    page = designer.page
    page.evaluate("text => navigator.clipboard.writeText(text)", "code\tqty\n007\t2\n010\t\n")
    field(form, "Column 1, row 1").press("Control+v")
    field(form, "code, row 2").press("Enter")
    page.keyboard.type("020")
    page.keyboard.press("Tab")
    page.keyboard.type("5")
    press(form, "Remove row 1")
    expect_saved(designer, "nodes/it/rows", [["010", None], ["020", "5"]])
    assert designer.folder.rows("it") == [["code", "qty"], ["010", None], ["020", "5"]]


def test_a_map_inside_a_list(designer):
    form = open_form(designer, "{type: clean, input: orders}")
    choose(form, "Action", "Map values")
    choose(form, "Columns", "region")
    choose(form, "Value", "North")
    field(form, "Becomes").fill("N")
    step = {"action": "map", "columns": ["region"], "values": {"North": "N"}}
    expect_saved(designer, "nodes/it/steps", [step])


def test_label_name_description_and_checkpoint(designer):
    form = open_form(
        designer,
        "{type: limit, input: orders, rows: 1, colour: red}",
        "  query: {type: sql, inputs: [it], query: SELECT * FROM it}",
    )
    press(form, "Remove “colour”")
    field(form, "Label").fill("<b>First</b> one")
    press(form, "Name, checkpoint and disabling")
    field(form, "Description").fill("For the board")
    segment(form, "Off")
    field(form, "Disable this node").check()
    field(form, "Node name").fill("query")
    field(form, "Node name").press("Enter")
    expect(form.get_by_role("alert")).to_contain_text("already")
    field(form, "Node name").fill("top")
    field(form, "Node name").press("Enter")
    about = {"label": "<b>First</b> one", "description": "For the board", "checkpoint": "off"}
    expect_saved(
        designer,
        "nodes/top",
        {"type": "limit", "input": "orders", "rows": "1", "disabled": "true"} | about,
    )
    expect_saved(designer, "nodes/query/query", "SELECT * FROM top")
    expect(designer.card("top")).to_contain_text("<b>First</b> one")


def test_an_output_asks_for_keys_only_when_its_mode_needs_them(designer):
    form = open_form(designer, "{type: output, input: orders, path: out.csv}")
    expect(field(form, "Match rows on")).to_have_count(0)
    choose(form, "What to do", "Update or add rows (upsert)")
    choose(form, "Match rows on", "id")
    expect_saved(designer, "nodes/it/keys", ["id"])
    choose(form, "What to do", "Add rows")
    expect_saved(designer, "nodes/it/keys", None)


def test_a_word_that_is_typed_in_full_is_not_completed_to_a_function(designer):
    form = open_form(designer, "{type: formula, input: orders, columns: {one: '1'}}")
    editor, page = field(form, "Formula"), designer.page
    editor.fill("case when paid then 1 ")
    chosen = page.locator(".cm-tooltip-autocomplete [aria-selected] .cm-completionLabel")
    page.keyboard.type("en")
    expect(chosen).to_have_text("ends_with")
    page.keyboard.type("d")
    expect(chosen).to_have_text("END")
    page.keyboard.type("s")
    expect(chosen).to_have_text("ends_with")
