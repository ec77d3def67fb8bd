import shutil
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import duckdb
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from preview.random_flows import flows
from support import Folder, cells

import prepline
from prepline import PreplineError
from prepline.flow.edits import edited
from prepline.flow.edits.names import RenameNode, RenameVariable
from prepline.preview.result import Result
from prepline.project import Project
from prepline.testing.difference import difference
from prepline.testing.fixture import Expected, Fixture
from prepline.testing.pinning import pin_shown, pin_test
from prepline.testing.renames import follow_renames
from prepline.testing.running import run_tests

FLOW = """
variables:
  floor: {type: number, default: 10}
  unused: {type: text, default: x}
nodes:
  orders: {type: source, path: orders.csv}
  customers: {type: source, path: customers.csv}
  large: {type: filter, input: orders, where: amount > $floor}
  placed: {type: join, left: large, right: customers, keys: [{left: customer, right: id}]}
  totals:
    type: aggregate
    input: placed
    group_by: [name]
    measures: [{name: total, function: sum, column: amount}]
  result: {type: output, input: totals, connection: absent, table: totals}
"""


def shop(folder, orders=200, customers=100):
    lines = "".join(f"{n},{n % customers},{n}.50\n" for n in range(orders))
    names = "".join(f"{n},name {n:03}\n" for n in range(customers))
    return folder.flow(FLOW, orders=f"id,customer,amount\n{lines}", customers=f"id,name\n{names}")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def refusal(work, *arguments, **options):
    with pytest.raises(PreplineError) as caught:
        work(*arguments, **options)
    return str(caught.value)


def test_a_test_holds_the_rows_needed_and_a_few_that_a_filter_drops(folder):
    pinned = pin_test(shop(folder), "totals", rows=[21], variables={"floor": 15})
    text = pinned.path.read_text()
    assert pinned.path == folder.path / "flow.yaml.tests/totals.test.yaml"
    assert text.replace(pinned.fixture.now.isoformat(), "NOW") == (
        "prepline_test: 1\nnode: totals\nnow: NOW\nvariables:\n  floor: 15\nsources:\n"
        '  orders:\n    columns: {id: BIGINT, customer: BIGINT, amount: "DECIMAL(18,2)"}\n'
        "    rows:\n      - [0, 0, 0.50]\n      - [1, 1, 1.50]\n"
        "      - [20, 20, 20.50]\n      - [120, 20, 120.50]\n"
        "  customers:\n    columns: {id: BIGINT, name: VARCHAR}\n"
        "    rows:\n      - [20, name 020]\n"
        "expected:\n  columns: {name: text, total: decimal}\n  in_order: false\n"
        "  rows:\n    - [name 020, 141.00]\n"
    )


def test_the_command_pins_runs_without_sources_shows_a_diff_and_updates_on_request(folder):
    shop(folder)
    flow_file = folder.path / "flow.yaml"
    edit(flow_file, "connection: absent, table: totals", "path: out.csv")
    assert folder.command("test").returncode == 1
    done = folder.command("test", "flow.yaml", "--pin", "result", "--rows", "21", "--name", "a b")
    assert done.stdout.startswith("Saved flow.yaml.tests/a b.test.yaml. From 5 source rows")
    test = folder.path / "flow.yaml.tests/a b.test.yaml"
    edit(test, "sources:", "# Checked with accounts\nsources:")
    before = test.read_text()
    for name in ("orders.csv", "customers.csv"):
        (folder.path / name).unlink()
    edit(flow_file, "path: out.csv", "connection: absent, table: totals")
    edit(flow_file, "function: sum", "function: max")

    done = folder.command("test", "--junit", "report.xml")
    assert (done.returncode, test.read_text()) == (1, before)
    assert "-  1    name 020  141.00\n        +  1    name 020  120.50\n" in done.stdout
    (suite,) = ElementTree.parse(folder.path / "report.xml").getroot()
    assert (suite.get("tests"), suite.get("failures"), suite[0].get("name")) == ("1", "1", "a b")
    assert "120.50" in suite[0].find("failure").text

    done = folder.command("test", "flow.yaml", "--update")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "1 updated.")
    assert test.read_text() == before.replace("141.00", "120.50")
    assert [outcome.status for outcome in run_tests(test)] == ["passed"]


def test_a_test_fails_when_its_filter_is_loosened_but_not_when_a_default_changes(folder):
    pin_test(shop(folder), "large", rows=[1])
    edit(folder.path / "flow.yaml", "default: 10", "default: 0")
    assert run_tests(folder.path)[0].status == "passed"
    edit(folder.path / "flow.yaml", "amount > $floor", "amount > 0")
    assert run_tests(folder.path)[0].message == "2 rows extra"


def test_every_value_is_kept_as_it_is(folder):
    values = {
        "big": "170141183460469231731687303715884105::DECIMAL(38,0)",
        "money": "12345678901234567890.123456789012345678",
        "ratio": "0.1::DOUBLE + 0.2",
        "odd": "'-inf'::DOUBLE",
        "empty": "''",
        "missing": "NULL::VARCHAR",
        "word": "'null'",
        "tricky": "' a, \"b\": #c' || chr(10) || chr(0) || chr(133) || '😀 '",
        "moment": "TIMESTAMPTZ '2025-03-30 01:30:00.123456+00'",
        "fine": "'2025-01-01 00:00:00.123456789'::TIMESTAMP_NS",
        "items": "['a, b', NULL, 'NULL', '', ' ]''']",
        "bytes": r"'\x00\xFF'::BLOB",
    }
    columns = ", ".join(f'{value} AS "{name}"' for name, value in values.items())
    duckdb.sql(f"SELECT {columns}").write_parquet(str(folder.path / "all.parquet"))
    flow = folder.flow(
        """
        time_zone: Europe/Berlin
        nodes:
          all: {type: source, path: all.parquet}
          seen: {type: formula, input: all, columns: {size: len(items), at: now(), "null": "NULL"}}
        """
    )
    fixture = pin_test(flow, "seen").fixture
    assert fixture.sources["all"].rows == folder.rows("all")[1:]
    assert fixture.expected.rows[0][:-2] == folder.rows("seen")[1][:-2]
    (outcome,) = run_tests(flow)
    assert outcome.status == "passed"

    edit(outcome.path, '"", null, "null"', 'null, "", "null"')
    edit(outcome.path, "      - [170141183460469231731687303715884105", "      - [1")
    (row,) = run_tests(flow)[0].difference.rows
    assert (row.expected[0][-3:], row.actual[0]) == ("105", "1")


@given(st.lists(st.none() | st.text() | st.text(" :#-?,[]{}'\"\\nul~<&*!|>%@`0."), min_size=1))
def test_any_text_is_read_back_as_it_was_written(row):
    names = {f"{number}{cell}"[::-1]: "text" for number, cell in enumerate(row)}
    expected = Expected(columns=names, rows=[row[: len(names)]])
    fixture = Fixture(node="a", now="2025-01-01T00:00:00Z", expected=expected)
    assert Fixture.from_text(fixture.to_text()) == fixture


@pytest.mark.parametrize(
    ("actual", "in_order", "said"),
    [
        ("a|b\n1|\n1|\n2|x", True, ""),
        ("a|b\n1|\n2|x\n1|", False, ""),
        ("a|b\n1|\n2|x\n1|", True, "the rows are in another order"),
        ("a|b\n1|\n1|∅\n2|x", False, "1 row changed"),
        ("a|b\n1|\n2|x\n3|y", False, "1 row missing; 1 row extra"),
        ("a|c\n1|\n1|\n2|x", True, 'the column "b" is missing; the column "c" is new'),
        ("b|a\n|1\n|1\nx|2", True, "the columns are in another order: b, a"),
    ],
)
def test_what_counts_as_a_difference(actual, in_order, said):
    def table(text):
        names, *rows = cells(text)
        return Expected(columns=dict.fromkeys(names, "text"), rows=rows, in_order=in_order)

    assert difference(table("a|b\n1|\n1|\n2|x"), table(actual)).summary == said


def test_a_total_of_too_many_rows_is_refused_or_reduced_with_its_joins_intact(folder):
    flow = shop(folder, orders=4000, customers=2)
    assert "takes 1,996 source rows" in refusal(pin_test, flow, "totals", rows=[1])
    assert not (folder.path / "flow.yaml.tests").exists()
    pinned = pin_test(flow, "totals", rows=[2], reduce=True)
    amounts = [float(row[2]) for row in pinned.fixture.sources["orders"].rows]
    assert pinned.fixture.expected.rows == [["name 001", f"{sum(amounts):.2f}"]]
    assert "not the real ones" in pinned.summary


def test_the_rows_of_an_answer_that_is_not_exact_are_pinned_as_shown(folder):
    flow = shop(folder, orders=100_000, customers=1000)  # too large to be read whole at once
    with prepline.Previewer() as previewer:

        def pinned_and_shown(node, scan):
            preview = previewer.preview(flow, node, scan=scan)
            assert preview.fidelity != "exact"
            fixture = pin_shown(Result(previewer, flow, preview, scan=scan), range(3, 5)).fixture
            return fixture.expected.rows, preview.text_rows()[2:4]

        for node, scan in (("large", "auto"), ("totals", 50)):
            pinned, shown = pinned_and_shown(node, scan)
            assert [row for row in pinned if row in shown] == shown
        edit(flow.path, "path: orders.csv", "path: orders.csv, sample: {rows: 30, from: end}")
        flow = folder.load()
        pinned, shown = pinned_and_shown("totals", "auto")
        assert pinned == shown


def test_databases_and_the_sources_of_subflows_are_stood_in_for(folder):
    with closing(sqlite3.connect(folder.path / "shop.sqlite")) as database:
        database.executescript("CREATE TABLE t (id INTEGER); INSERT INTO t VALUES (1), (2)")
    folder.write(
        "inner.flow.yaml",
        "prepline: 1\nvariables: {file: {type: file}}\n"
        "nodes: {raw: {type: source, path: '${file}', table: t}}",
    )
    flow = folder.flow(
        """
        variables: {file: {type: file}}
        nodes:
          part: {type: subflow, path: inner.flow.yaml, variables: {file: "${file}"}}
          twice: {type: sql, inputs: [part], query: SELECT id * 2 AS id FROM part}
        """
    )
    pinned = pin_test(flow, "twice", variables={"file": folder.path / "shop.sqlite"})
    assert (list(pinned.fixture.sources), pinned.fixture.variables) == (
        ["part/raw"],
        {"file": "shop.sqlite"},
    )
    (folder.path / "shop.sqlite").unlink()
    assert run_tests(flow)[0].status == "passed"


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        ("flow", "  large:", "  big:", 'no node "large"'),
        ("flow", "input: orders", "input: customers", "no rows for this source, and never reads"),
        ("test", "prepline_test: 1", "prepline_test: 2", "Upgrade Prepline"),
        ("test", "[0, 0, 0.50]", "[0, 0]", "row 1 has 2 values, for 3 columns"),
        ("test", "[0, 0, 0.50]", "[0, 0, 0.505]", '"0.505" does not fit the column "amount"'),
        ("test", "id: BIGINT", "id: WHOLE", '"WHOLE" is not a type'),
    ],
)
def test_a_test_that_cannot_run_says_why_and_is_never_updated(folder, file, old, new, said):
    test = pin_test(shop(folder), "large", rows=[1]).path
    edit(test if file == "test" else folder.path / "flow.yaml", old, new)
    before = test.read_text()
    (outcome,) = run_tests(folder.path, update=True)
    assert (outcome.status, test.read_text()) == ("error", before)
    assert said in outcome.message


def test_what_cannot_be_pinned_is_refused(folder):
    flow = shop(folder)
    pin_test(flow, "large", name="first")
    assert "already" in refusal(pin_test, flow, "large", name="First")
    assert "cannot name a test" in refusal(pin_test, flow, "large", name="../first")
    assert "no row 500" in refusal(pin_test, flow, "large", rows=[1, 500])
    edit(folder.path / "flow.yaml", "amount > $floor", "random() < 2")
    assert 'node "large": it draws at random' in refusal(pin_test, folder.load(), "totals")


def test_tests_follow_a_renamed_node_or_variable(folder):
    flow = shop(folder)
    test = pin_test(flow, "large.excluded", rows=[12], variables={"floor": 50}).path
    for change in (
        RenameNode(op="rename_node", node="large", name="big"),
        RenameNode(op="rename_node", node="orders", name="sales"),
        RenameVariable(op="rename_variable", variable="floor", name="least"),
    ):
        before, flow = flow, edited(flow, [change], lambda *_: None).flow
        follow_renames(before, flow, Project.at(folder.path))
    assert [(o.status, o.node, o.message) for o in run_tests(flow)] == [
        ("passed", "big.excluded", "")
    ]
    assert "      - [11, 11, 11.50]\n" in test.read_text()


def test_the_tests_of_a_renamed_flow_are_not_passed_over(folder):
    pin_test(shop(folder), "large")
    renamed = shutil.move(folder.path / "flow.yaml", folder.path / "shop.flow.yaml")
    said = 'the tests in "flow.yaml.tests" have no flow "flow.yaml"'
    assert said in refusal(run_tests, renamed)
    assert [(o.status, said in o.message) for o in run_tests(folder.path)] == [("error", True)]


@settings(max_examples=15, phases=[Phase.generate])
@given(flows())
def test_the_rows_of_any_flow_can_be_pinned_and_come_again(case):
    files, nodes, ports = case
    with tempfile.TemporaryDirectory() as name, prepline.Previewer() as previewer:
        folder = Folder(Path(name))
        paths = [folder.write(file, text) for file, text in files.items()]
        flow = prepline.Flow({"prepline": 1, "nodes": nodes}, folder.path / "flow.yaml")
        shown = previewer.preview(flow, ports[-1], scan="all").text_rows()[-2:]
        count = previewer.preview(flow, ports[-1], scan="all").row_count
        rows = range(count - len(shown) + 1, count + 1)
        expected = pin_test(flow, ports[-1], rows=rows, previewer=previewer).fixture.expected
        assert Counter(map(tuple, shown)) <= Counter(map(tuple, expected.rows))
        for path in paths:
            path.unlink()
        assert [outcome.status for outcome in run_tests(flow)] == ["passed"]
