import sqlite3
from contextlib import closing

import pytest
from producing import FLOW, ORDERS
from support import cells

import prepline
from prepline import PreplineError
from prepline.runs.confined import require_confined
from prepline.runs.production.differences import differences
from prepline.runs.production.schedules import ScheduleSettings

COPY = """
nodes:
  sales: {type: source, path: sales.csv}
  result: {type: output, input: sales, path: out.csv}
"""


def publish(production, flow, **options):
    return production.versions.publish(flow, "eve", **options)


def run_live(production, folder):
    prepline.run(production.versions.flow("flow.yaml"))
    return folder.read_csv("out.csv")


def test_next_months_file_is_read_as_this_months_was(production, folder):
    publish(production, folder.flow(COPY, sales="day;amount;code\n25/03/2025;1.234,50;007\n"))
    folder.write("sales.csv", "day;amount;code\n03/04/2025;1.234;1.50\n")
    assert run_live(production, folder) == cells("day|amount|code\n2025-04-03|1234|1.50")
    assert folder.rows("sales")[1][0] == "03/04/2025"  # the draft has only a guess to go by


@pytest.mark.parametrize(
    ("later", "said"), [("id,n\n1,x\n", '"x" is not an integer'), ("id\n1\n", 'no column "n"')]
)
def test_a_file_that_does_not_fit_stops_the_run(production, folder, later, said):
    publish(production, folder.flow(COPY, sales="id,n\n1,2\n"))
    folder.write("sales.csv", later)
    with pytest.raises(PreplineError, match=said):
        run_live(production, folder)


def test_types_are_fixed_from_every_row_and_doubtful_text_stays_text(production, folder):
    rows = "id,n,note,unused\n" + "1,2,3,\n" * 200_000 + "1,2.5,n/a,\n"
    _, [notice] = publish(production, folder.flow(COPY, sales=rows))
    types = production.versions.snapshot("flow.yaml").detected["sales"]["types"]
    assert types == {"id": "integer", "n": "decimal", "note": "text"}
    assert '"unused"' in notice.message


def test_a_later_file_in_utf_8_is_not_garbled(production, folder):
    publish(production, folder.flow(COPY, sales="name,n\nLefèvre,1\n".encode("cp1252")))
    folder.write("sales.csv", "name,n\nLefèvre,1\n")
    assert run_live(production, folder)[1][0] == "Lefèvre"


def test_subflows_are_kept_with_their_own_detected_types(production, folder):
    inner = "prepline: 1\nnodes: {days: {type: source, path: days.csv}}"
    folder.write("parts/inner.yaml", inner)
    folder.write("parts/outer.yaml", "prepline: 1\nnodes: {i: {type: subflow, path: inner.yaml}}")
    folder.write("parts/days.csv", "day\n25/03/2025\n")
    flow = """
    nodes:
      part: {type: subflow, path: parts/outer.yaml}
      result: {type: output, input: part, path: out.csv}
    """
    publish(production, folder.flow(flow))
    folder.write("parts/days.csv", "day\n03/04/2025\n")
    for name in ("inner", "outer"):
        (folder.path / f"parts/{name}.yaml").unlink()
    prepline.run(production.versions.flow("flow.yaml"))
    assert folder.read_csv("out.csv") == [["day"], ["2025-04-03"]]


def test_what_follows_python_code_is_published_without_running_it(production, folder):
    folder.write("inner.yaml", "prepline: 1\nnodes: {i: {type: source, path: none.csv}}")
    flow = """
    nodes:
      a: {type: source, path: a.csv}
      code: {type: python, inputs: [a], code: "def transform(a): raise ValueError"}
      part: {type: subflow, path: inner.yaml, inputs: {i: code}}
    """
    publish(production, folder.flow(flow, a="n\n03/04/2025\n"))
    assert production.versions.snapshot("flow.yaml").detected["a"]["types"] == {"n": "text"}


def test_the_types_that_sqlites_values_showed_are_fixed(production, folder):
    with closing(sqlite3.connect(folder.path / "shop.sqlite", isolation_level=None)) as database:
        database.executescript("CREATE TABLE t (n); INSERT INTO t VALUES (1)")
        publish(production, folder.flow(COPY.replace("sales.csv", "shop.sqlite, table: t")))
        database.execute("INSERT INTO t VALUES ('many')")
    with pytest.raises(PreplineError, match='"many" is not an integer'):
        run_live(production, folder)


@pytest.mark.parametrize(
    ("nodes", "said"),
    [
        ("{a: {type: source, path: a.csv}, b: {type: filter, input: a, where: m > 1}}", '"m"'),
        ("{a: {type: source, path: gone.csv}}", "gone.csv"),
        ("{a: {type: source, path: '${v}.csv'}}", "Try a value"),
        ("{a: {type: subflow, path: '${v}.yaml'}}", "no variable may choose"),
        ("{}", "no nodes"),
    ],
)
def test_a_broken_flow_is_not_published(production, folder, nodes, said):
    flow = folder.flow(f"variables: {{v: {{type: text}}}}\nnodes: {nodes}", a="n\n1\n")
    with pytest.raises(PreplineError, match=said):
        publish(production, flow)
    assert production.versions.all("flow.yaml") == []


def test_differences_name_the_node_and_setting_and_ignore_the_canvas(production, folder):
    publish(production, folder.flow(FLOW, orders=ORDERS))
    edited = FLOW.replace("city = $city", "city <> $city").replace("default: Cork", "default: Oslo")
    edited = edited.replace("input: local,", "input: local, mode: overwrite,")
    edited += "  few: {type: limit, input: all, rows: 1}\nlayout: {all: [5, 5]}"
    publish(production, folder.flow(edited, orders=ORDERS.replace("\n1,", "\nA1,")))
    found = differences(*(production.versions.snapshot("flow.yaml", n) for n in (1, 2)))
    assert [(d.part, d.name, d.change, *dict(d.settings[0]).values()) for d in found] == [
        ("variable", "city", "changed", "default", "Cork", "Oslo"),
        ("detected", "all", "changed", "types.id", "integer", "text"),
        ("node", "local", "changed", "where", "city = $city", "city <> $city"),
        ("node", "few", "added", "type", None, "limit"),
    ]


def test_rolling_back_publishes_a_copy_and_withdrawing_stops_new_runs(production, folder):
    versions = production.versions
    publish(production, folder.flow(COPY, sales="n\n1\n"))
    publish(production, folder.flow(COPY.replace("out.csv", "other.csv")))
    versions.roll_back("flow.yaml", 1, "max")
    assert [(v.number, v.restores, v.is_live) for v in versions.all("flow.yaml")] == [
        (3, 1, True),
        (2, None, False),
        (1, None, False),
    ]
    assert run_live(production, folder) == [["n"], ["1"]]

    daily = production.schedules.add("flow.yaml", ScheduleSettings(name="d", cron="0 6 * * *"), "e")
    with pytest.raises(PreplineError, match="Pause or delete"):
        versions.withdraw("flow.yaml", "eve")
    production.schedules.delete(daily.id, "eve")
    versions.withdraw("flow.yaml", "eve")
    with pytest.raises(PreplineError, match="is not published"):
        production.start("flow.yaml", "eve")


def test_a_runners_text_is_judged_by_the_subflow_that_was_published(production, folder):
    inner = "variables: {list: {type: file}}\nnodes: {a: {type: source, path: '${list}'}}"
    part = folder.write("inner.yaml", f"prepline: 1\n{inner}")
    outer = """
    variables: {name: {type: text, default: orders.csv}}
    nodes: {all: {type: subflow, path: inner.yaml, variables: {list: "${name}"}}}
    """
    publish(production, folder.flow(outer, orders=ORDERS))
    part.unlink()
    with pytest.raises(PreplineError, match="can name any file"):
        require_confined(production.versions.flow("flow.yaml"), {"name": "salaries.csv"})


def test_withdrawing_cancels_the_waiting_runs_but_not_those_of_the_draft(production, folder):
    publish(production, folder.flow(FLOW, orders=ORDERS))
    production.start("flow.yaml", "ann")
    production.start_draft(folder.load(), "ann", {})
    production.versions.withdraw("flow.yaml", "eve")
    draft, published = production.history.find()
    assert (draft.state, published.state) == ("queued", "cancelled")
    assert published.problems[0].message == "eve withdrew its flow."
