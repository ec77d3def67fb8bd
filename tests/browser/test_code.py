"""Python nodes and trust, subflows, and disabled nodes."""

import json

from browsing import accessibility_faults
from playwright.sync_api import expect
from resulting import FILTERED, press, show


def marking(name):
    """Code that leaves a file behind when it runs."""
    return f"open('{name}', 'w').close()\ndef transform(rows): return rows.slice(4)\n"


def python_node(code, source="people"):
    return f"{{type: python, inputs: [{source}], code: {json.dumps(code)}}}"


def banner(page):
    return page.get_by_role("region", name="Untrusted code")


def paste(page, text):
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("Control+v")


def test_code_from_elsewhere_runs_only_once_it_is_trusted(designer, page):
    folder = designer.folder
    inner = f"raw: {{type: source, path: x.csv}}, deep: {python_node(marking('inner'), 'raw')}"
    folder.write("inner.flow.yaml", f"prepline: 1\nnodes: {{{inner}}}")
    more = """
      own: CODE
      sub: {type: subflow, path: inner.flow.yaml, inputs: {raw: people}}
      result: {type: output, input: own, path: result.csv}
    """
    output = show(designer, "own", FILTERED + more.replace("CODE", python_node(marking("own"))))
    expect(output.region).to_contain_text("has not been run")
    expect(designer.card("sub")).to_contain_text("Not trusted yet")
    press(page, "Run all")
    press(page, "Run")
    expect(page.get_by_role("region", name="Run", exact=True)).to_contain_text("has not been run")
    press(page, "Dismiss")

    page.get_by_role("textbox", name="Code").press("Control+End")
    page.keyboard.type("# checked")
    press(page, "Run code")
    assert designer.saved()["nodes"]["own"]["code"].endswith("# checked")
    expect(banner(page)).to_contain_text("2 Python nodes")
    designer.select("sub")
    expect(output.region).to_contain_text("has not been run")
    press(page, "Review the code")
    expect(page.get_by_label("Code of sub/deep")).to_contain_text("open('inner'")
    assert accessibility_faults(page, "[role=dialog]") == []
    assert not {"own", "inner"} & {path.name for path in folder.path.iterdir()}
    press(page, "Trust")
    output.has_values(2, "Ed")
    expect(banner(page)).to_have_count(0)

    folder.flow(FILTERED + more.replace("CODE", python_node(marking("changed"))))
    expect(banner(page)).to_contain_text("1 Python node")
    designer.select("own")
    expect(output.region).to_contain_text("has not been run")
    assert not (folder.path / "changed").exists()


def test_typed_code_runs_when_asked_and_pasted_code_waits(designer, page):
    output, form = show(designer, "people"), page.get_by_role("complementary")
    press(page.get_by_role("navigation"), "Python")
    expect(designer.card("python")).to_contain_text("5 rows")
    editor = form.get_by_role("textbox", name="Code")
    editor.fill("def transform(rows):\n    print('got', len(rows))\n    return rows['nope']")
    assert "nope" not in designer.saved()["nodes"]["python"]["code"]
    page.keyboard.press("Shift+Enter")
    expect(form.get_by_role("alert")).to_contain_text("Line 3: KeyError")
    expect(form.locator(".cm-lintRange-error")).to_have_text("return rows['nope']")
    expect(form.get_by_role("log")).to_have_text("line 2 printed: got 5")
    expect(designer.card("python")).to_contain_text("Its preview fails")

    editor.fill("def transform(rows):\n    print(is_preview)\n    return rows.slice(3)")
    form.get_by_label("Label").focus()
    output.has_values(2, "Di", "Ed")
    expect(form.get_by_role("log")).to_have_text("line 2 printed: True")
    expect(banner(page)).to_have_count(0)

    editor.press("Control+a")
    paste(page, marking("text"))
    expect(editor).to_contain_text("open(")
    designer.select("big")
    expect(banner(page)).to_contain_text("1 Python node")
    paste(page, f"nodes: {{copy: {python_node(marking('node'))}}}")
    expect(banner(page)).to_contain_text("2 Python nodes")
    expect(output.region).to_contain_text("has not been run")
    assert not {"text", "node"} & {path.name for path in designer.folder.path.iterdir()}


def test_a_node_is_disabled_by_hand_or_by_a_variable(designer, page):
    flow = "\n    variables: {skip: {type: boolean, default: true}}" + FILTERED
    output, form = show(designer, "big", flow), page.get_by_role("complementary")
    designer.card("big").click(button="right")
    page.get_by_role("menuitem", name="Disable").click()
    expect(designer.card("big")).to_contain_text("Disabled")
    output.has_values(1, "1", "2", "3", "4", "5")
    press(form, "Enable it")
    output.has_values(1, "1", "2", "5")

    press(form, "Name, checkpoint and disabling")
    form.get_by_role("combobox", name="Disable it while").click()
    page.get_by_role("option", name="skip").click()
    expect(designer.card("big")).to_contain_text("Disabled")
    press(page, "Variables")
    form.get_by_text("False", exact=True).click()
    expect(designer.card("big")).to_contain_text("3 rows")
