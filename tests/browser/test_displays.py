"""Charts, images and HTML in the results pane."""

import json

from browsing import accessibility_faults
from playwright.sync_api import expect
from resulting import Side, press

SALES = """\
day,shop,amount
2025-01-05,<b>North</b>,9007199254740993
2025-01-20,South,2
2025-02-01,South,4
"""
CHARTS = {
    "bar": ("x: shop, y: amount", "bar", 2),
    "line": ("x: day", "point", 3),
    "area": ("x: day, period: month, series: shop", "area mark", 2),
    "scatter": ("x: amount, y: amount", "circle", 2),
    "pie": ("x: shop", "arc mark", 2),
    "histogram": ("x: amount", "bar", 2),
    "box": ("x: shop, y: amount", "tick", 2),
    "heat_map": ("x: day, series: shop", "rect mark", 3),
    "counter": ("y: amount", "text mark", 1),
}


def flow_of(**nodes):
    return "nodes:\n  sales: {type: source, path: sales.csv}\n" + "".join(
        f"  {name}: {settings}\n" for name, settings in nodes.items()
    )


def test_every_kind_of_chart_is_drawn_with_exact_values(designer, page):
    nodes = {k: f"{{type: chart, input: sales, kind: {k}, {v[0]}}}" for k, v in CHARTS.items()}
    designer.open(flow_of(**nodes), sales=SALES)
    press(page, "Fit to the screen")
    for kind, (_, mark, count) in CHARTS.items():
        designer.select(kind)
        chart = page.locator(".display[aria-busy=false]").get_by_label(f"Chart of {kind}")
        expect(chart.locator(f'[aria-roledescription="{mark}"]')).to_have_count(count)
    expect(chart).to_contain_text("9,007,199,254,740,999")

    designer.select("bar")
    page.locator(".mark-rect path").first.hover()
    tip = page.get_by_role("tooltip").filter(has_text="sum of amount")
    expect(tip).to_have_text("shop<b>North</b>sum of amount9,007,199,254,740,993")
    assert accessibility_faults(page, ".results-pane") == []
    with page.expect_download() as saving:
        press(page, "Save as an image")
    assert saving.value.path().read_bytes().startswith(b"\x89PNG")


def test_a_new_chart_groups_dates_by_month_and_its_rows_can_be_seen(designer, page):
    designer.open(flow_of(), sales=SALES).select("sales")
    press(page.get_by_role("navigation"), "Chart")
    expect(page.get_by_role("figure")).to_contain_text("sum of amount")
    page.get_by_role("radiogroup", name="Shown as").get_by_text("Rows").click()
    Side(page, "Output").has_values(1, "2025-01-01", "2025-02-01")


def test_images_show_and_html_runs_no_script(designer, page):
    def returning(value):
        code = json.dumps(f"import PIL.Image\ndef transform(rows):\n    return {value}")
        return f"{{type: python, inputs: [sales], code: {code}}}"

    html = "<h1>Total</h1><script>document.body.textContent = 'ran'</script>"
    nodes = {"words": returning(repr(html)), "picture": returning("PIL.Image.new('RGB', (40, 9))")}
    designer.open(flow_of(**nodes), sales=SALES).select("words")
    press(page, "Review the code")
    press(page, "Trust")
    frame = page.get_by_title("HTML made by words")
    expect(frame.content_frame.get_by_role("heading")).to_have_text("Total")
    expect(frame).to_have_attribute("sandbox", "")
    designer.select("picture")
    expect(page.get_by_role("img", name="Made by picture")).to_have_js_property("naturalWidth", 40)


def test_every_date_on_an_axis_has_its_year(designer, page):
    sales = "day,amount\n2008-04-01,1\n2010-09-01,2\n"
    designer.open(flow_of(it="{type: chart, input: sales, kind: line, x: day}"), sales=sales)
    designer.select("it")
    labels = page.locator(".role-axis-label").first.locator("text")
    expect(labels.first).to_have_text("Apr 2008")
    assert all(label[-4:] in ("2008", "2009", "2010") for label in labels.all_text_contents())
