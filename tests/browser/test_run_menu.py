import pytest
from playwright.sync_api import expect
from resulting import PEOPLE, press
from support import needs

FLOW = """
variables: {city: {type: text}}
nodes:
  people: {type: source, path: people.csv}
  local: {type: filter, input: people, where: city = $city}
  aside: {type: limit, input: people, rows: 1}
  result: {type: output, input: local, path: "${city}.csv"}
"""


def choose(page, item):
    press(page, "Run menu")
    page.get_by_role("menuitem", name=item).click()


def status(page):
    return page.get_by_role("region", name="Run", exact=True)


def test_a_run_asks_for_values_shows_targets_and_counts_every_node(designer, page):
    designer.open(FLOW, people=PEOPLE)
    target, dialog = designer.folder.path / "Cork.csv", page.get_by_role("dialog")
    press(page, "Run all")
    expect(dialog).to_contain_text("needs a value")
    expect(dialog.get_by_role("button", name="Run", exact=True)).to_be_disabled()
    dialog.get_by_role("textbox").fill("Cork")
    expect(dialog.get_by_role("region", name="Targets")).to_contain_text("Cork.csv")
    press(page, "Run without writing")
    expect(status(page)).to_contain_text("Nothing was written")
    for node, count in {"people": "5 rows", "aside": "1 row", "result": "2 rows"}.items():
        expect(designer.card(node)).to_contain_text(count)
    assert not target.exists()

    choose(page, "Clear all operator outputs")
    expect(designer.card("people")).to_contain_text("4 columns")
    designer.card("local").click(button="right")
    page.get_by_role("menuitem", name="Run up to this operator").click()
    press(page, "Run")
    expect(status(page)).to_contain_text("Run finished")
    expect(designer.card("aside")).to_contain_text("4 columns")
    assert not target.exists()
    designer.select("people")
    choose(page, "Go to last run operator")
    expect(page.get_by_role("region", name="Settings of local")).to_be_visible()

    choose(page, "Clear state and run all")
    press(page, "Run")
    expect(status(page)).to_contain_text("2 rows written")
    assert len(designer.folder.read_csv("Cork.csv")) == 3


def test_a_failed_run_names_its_node_and_a_failed_side_branch_stops_no_other(designer, page):
    flow = """
    nodes:
      people: {type: source, path: people.csv}
      cast: {type: formula, input: people, columns: {n: name::integer}}
      fine: {type: limit, input: people, rows: 2}
      result: {type: output, input: INPUT, path: result.csv}
    """
    for feeding, outcome in (("cast", "Run failed"), ("fine", "2 rows written")):
        designer.open(flow.replace("INPUT", feeding), people=PEOPLE)
        press(page, "Run all")
        press(page, "Run")
        expect(status(page)).to_contain_text(outcome)
        expect(status(page)).to_contain_text("Ada")
        assert (designer.folder.path / "result.csv").exists() == (feeding == "fine")
    expect(designer.card("result")).to_contain_text("2 rows")


def test_a_run_shows_progress_outlives_the_page_and_is_interrupted(designer, page):
    endless = """
    nodes:
      a: {type: source, path: a.csv}
      slow:
        type: sql
        inputs: [a]
        query: select sum(hash(a.n, b.n, c.n, d.n)) as total from a, a b, a c, a d
      result: {type: output, input: slow, path: result.csv}
    """
    designer.open(endless, a="n\n" + "\n".join(map(str, range(2000))))
    press(page, "Run all")
    press(page, "Run")
    try:
        expect(status(page).get_by_role("progressbar")).to_be_attached()
        page.reload()
        expect(status(page)).to_contain_text("Running")
    finally:
        choose(page, "Interrupt")
    expect(status(page)).to_contain_text("Run interrupted")
    assert not (designer.folder.path / "result.csv").exists()


def test_an_engine_is_offered_only_as_far_as_it_can_work(designer, page, monkeypatch, tmp_path):
    pytest.importorskip("pyspark")
    needs("java", "install Java 17 or later")
    flow = FLOW.replace("city = $city", "hash(city) > 0").replace("text}", "text, default: a}")
    designer.open(flow, people=PEOPLE)
    spark = page.get_by_role("menuitemradio", name="Spark")
    with monkeypatch.context() as patch:
        patch.setenv("JAVA_HOME", str(tmp_path))
        press(page, "Run menu")
        expect(spark).to_contain_text("needs Java")
        expect(spark).to_be_disabled()
    page.reload()
    press(page, "Run menu")
    spark.click()
    page.get_by_role("menuitem", name="Make Spark this flow's engine").click()
    assert designer.saved()["engine"] == "spark"
    press(page, "Run all on Spark")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("list", name="Problems")).to_contain_text("hash")
    expect(dialog.get_by_role("button", name="Run", exact=True)).to_be_disabled()


def test_a_preview_that_lacks_a_value_leads_to_the_variables(designer, page):
    designer.open(FLOW, people=PEOPLE).select("local")
    expect(designer.card("local")).to_contain_text("Needs a value")
    expect(page.get_by_role("region", name="Output")).to_contain_text("one under Variables")
    press(page, "Give a value")
    page.get_by_role("region", name="Variables").get_by_role("textbox").first.fill("Cork")
    expect(designer.card("local")).to_contain_text("2 rows")


def test_notices_about_sources_are_folded_after_a_run(designer, page):
    designer.open(
        "nodes: {a: {type: source, path: a.csv}, o: {type: output, input: a, path: o.csv}}",
        a="n,m\n1,2\n,\n3,4\n",
    )
    press(page, "Run all")
    press(page, "Run")
    status(page).get_by_text("1 notice about the sources").click()
    expect(status(page).get_by_text("Skipped 1 empty row")).to_be_visible()
