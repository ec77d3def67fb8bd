"""Comparisons, from Python and from the command line."""

import json
import random
from collections import Counter

import pytest
from hypothesis import Phase, given, settings
from preview.random_flows import flows

import prepline
from prepline.plan.execute import Executor
from prepline.preview import compare as comparing
from prepline.preview.compare import compare, compare_nodes

FEES = """
variables:
  ceiling: {type: number, default: 200}
  rate: {type: number, default: 2}
scenarios:
  dear: {rate: 3}
nodes:
  src: {type: source, path: in.csv}
  small: {type: filter, input: src, where: amount < $ceiling}
  fees: {type: formula, input: small, columns: {fee: amount * $rate}}
"""
AMOUNTS = {"in": "id,amount\n1,0\n2,50\n3,150\n4,300\n"}


@pytest.fixture(scope="module")
def previewer():
    with prepline.Previewer() as shared:
        yield shared


@pytest.fixture
def between(folder, previewer):
    """Compares two files."""

    def between(old, new, *keys, **options):
        flows = [
            folder.flow(f"nodes: {{rows: {{type: source, path: {name}.csv}}}}", **{name: text})
            for name, text in (("old", old), ("new", new))
        ]
        return compare(
            flows[1], "rows", old_flow=flows[0], keys=keys, previewer=previewer, **options
        )

    return between


def counts(found):
    return found.added, found.removed, found.changed, found.same


def test_changed_cells_are_named(between):
    found = between("id,a,b\n1,x,5\n2,y,6\n3,z,\n", "id,a,b\n4,w,1\n3,z,7\n1,x,5\n", "id")
    assert counts(found) == (1, 1, 1, 1)
    assert [(row.change, row.old, row.new, row.changed_columns) for row in found.rows] == [
        ("changed", ("3", "z", None), ("3", "z", "7"), ("b",)),
        ("added", None, ("4", "w", "1"), ()),
        ("removed", ("2", "y", "6"), None, ()),
    ]
    assert found.changed_cells == {"b": 1}


def test_without_a_key_twins_are_counted(between):
    found = between("a,b\n1,\n1,\n1,\n2,x\n", "a,b\n1,\n2,x\n2,x\n")
    assert counts(found) == (1, 2, 0, 2)
    assert [(row.change, row.times) for row in found.rows] == [("added", 1), ("removed", 2)]


def test_a_repeated_key_pairs_nothing_and_says_so(between):
    found = between("k,v\n1,a\n1,b\n2,c\n", "k,v\n1,x\n1,y\n2,d\n", "k")
    assert counts(found) == (2, 2, 1, 0)
    assert "The key repeats in 4 differing rows" in found.notices[0]


def test_the_null_group_is_one_row_that_changed(between):
    found = between("k,v\n,1\na,2\n", "k,v\n,5\na,2\n", "k")
    assert counts(found) == (0, 0, 1, 1)
    assert "null key" in found.notices[0]


def test_columns_that_come_go_or_change_type(between):
    found = between(
        "id,n,code,gone\n1,2,7,x\n2,3,8,x\n", "id,n,code,new\n1,2.0,7,y\n2,3.5,B,y\n", "id"
    )
    assert list(map(str, found.column_changes)) == [
        'The column "n" was integer and is decimal.',
        'The column "code" was integer and is text.',
        'The column "new" is added.',
        'The column "gone" is dropped.',
    ]
    assert counts(found) == (0, 0, 1, 1)
    assert found.notices == ('"code" is compared as text.',)


def test_a_float_does_not_hide_a_digit(folder, previewer):
    flow = (
        "nodes: {{s: {{type: source, path: n.csv}}, f: {{type: formula, input: s, columns: {}}}}}"
    )
    old = folder.flow(flow.format("{n: n}"), n="n\n2\n9007199254740993\n")
    new = folder.flow(flow.format("{n: 'n::double'}"))
    assert counts(compare(new, "f", old_flow=old, previewer=previewer)) == (1, 1, 0, 1)


def test_a_change_in_the_last_digit_of_a_float_is_counted_and_pointed_out(between):
    found = between("k,v\n1,3e-1\n2,1e0\n", "k,v\n1,3.0000000000000004e-1\n2,2e0\n", "k")
    assert found.changed == 2
    assert found.notices[0].startswith("In 1 changed row, only the last digits")


def test_no_column_in_common(between):
    found = between("a\n1\n2\n", "b\n1\n2\n3\n")
    assert counts(found) == (3, 2, 0, 0)


def test_the_counts_are_those_of_multisets(between):
    chance = random.Random(4)
    for _ in range(6):
        old, new = (
            Counter((chance.choice(["", *"123456789"]), chance.choice("ab")) for _ in range(14))
            for _ in range(2)
        )
        files = ["k,v\n" + "".join(f"{k},{v}\n" for k, v in s.elements()) for s in (old, new)]
        lost, won = (Counter(k for k, _ in rows.elements()) for rows in (old - new, new - old))
        pairs = sum(lost[key] == won[key] == 1 for key in won)
        expected = won.total() - pairs, lost.total() - pairs, pairs, (old & new).total()
        assert counts(between(*files, "k", limit=1)) == expected


def test_setting_shared_rows_aside_changes_no_answer(folder, previewer, monkeypatch):
    monkeypatch.setattr(comparing, "NARROWED_ABOVE_CELLS", 0)
    narrowed, outcomes = comparing.narrowed, []
    monkeypatch.setattr(
        comparing, "narrowed", lambda *s: outcomes.append(narrowed(*s)) or outcomes[-1]
    )

    @settings(max_examples=20, phases=[Phase.generate])
    @given(flows(["join", "join", "filter", "combine", "unique", "window", "sort", "formula"]))
    def check(case):
        files, nodes, ports = case
        for name, text in files.items():
            folder.write(name, text)

        def flow(where):
            cuts = {
                name: {"type": "filter", "input": f"{name}_all", "where": where} for name in "abc"
            }
            sources = {f"{name}_all": nodes[name] for name in "abc"}
            return prepline.Flow(
                {"prepline": 1, "nodes": nodes | sources | cuts}, folder.path / "f.yaml"
            )

        sides, node = (flow("v <> 1"), flow("v <> 2")), ports[-1].partition(".")[0]
        shown = (previewer.preview(side, node, scan="all", limit=10**6) for side in sides)
        old, new = (Counter(map(tuple, preview.text_rows())) for preview in shown)
        found = compare(sides[1], node, old_flow=sides[0], limit=10**5, previewer=previewer)
        assert counts(found) == ((new - old).total(), (old - new).total(), 0, (old & new).total())
        assert {row.new or row.old: row.times for row in found.rows} == (new - old) + (old - new)

    check()
    assert sum(outcome is not None for outcome in outcomes) >= 3


def test_rows_that_a_union_converts_are_not_taken_for_its_other_inputs(folder, monkeypatch):
    monkeypatch.setattr(comparing, "NARROWED_ABOVE_CELLS", 0)
    nodes = """
    variables: {file: {type: file, default: b.csv}}
    nodes:
      a: {type: source, path: a.csv, types: {x: float, y: float, z: float}}
      b: {type: source, path: "${file}"}
      both: {type: combine, inputs: [a, b]}
    """
    flow = folder.flow(nodes, a="x,y,z\n5,5,5\n", b="x,y,z\n1,1,1\n", c="x,y,z\n1,2,1\n")
    found = compare(flow, "both", variables={"file": folder.path / "c.csv"}, old_variables={})
    assert counts(found) == (1, 1, 0, 1)


def test_a_type_that_widens_late_is_settled_first(between):
    rows = "id,v\n" + "".join(f"{n},{n}\n" for n in range(300_000))
    found = between(rows + "-1,2\n", rows + "-1,2.5\n", "id")
    assert counts(found) == (0, 0, 1, 300_000)
    assert found.rows[0].new == ("-1", "2.5")


def test_a_file_from_outside_the_project(folder, tmp_path_factory):
    other = tmp_path_factory.mktemp("elsewhere") / "b.csv"
    other.write_text("id,day,none\n1,2025-01-02,\n2,2025-01-04,\n")
    flow = folder.flow(
        """
        variables: {file: {type: file, default: a.csv}}
        nodes: {rows: {type: source, path: "${file}"}}
        """,
        a="id,day,none\n1,2025-01-02,\n2,2025-01-03,\n",
    )
    found = compare(flow, "rows", variables={"file": other}, old_variables={}, keys=["id"])
    assert (counts(found), found.changed_cells) == ((0, 0, 1, 1), {"day": 1})


def test_the_nodes_that_differ(folder, previewer, monkeypatch):
    old = folder.flow(FEES + "  gone: {type: limit, input: src, rows: 1}\n", **AMOUNTS)
    new = folder.flow(
        FEES.replace("fee:", "charge:") + "  late: {type: limit, input: src, rows: 1}\n"
    )
    expected = {
        "src": "same",
        "small": "same",
        "fees": "columns",
        "late": "added",
        "gone": "removed",
    }
    with monkeypatch.context() as patched:
        patched.delattr(Executor, "execute")  # none of this needs a query
        assert compare_nodes(new, old_flow=old, previewer=previewer) == expected

    def verdicts(**values):
        found = compare_nodes(old, variables=values, old_variables={}, previewer=previewer)
        return found["small"], found["fees"]

    assert verdicts(rate=3) == ("same", "rows")
    assert verdicts(ceiling=250) == ("same", "same")
    assert verdicts(ceiling=500) == ("rows", "rows")
    assert verdicts(rate="x") == ("unknown", "unknown")


def test_refusals_name_the_side_and_the_key(folder, previewer):
    old = folder.flow(FEES.replace("fees:", "other:"), **AMOUNTS)
    new = folder.flow(FEES)
    with pytest.raises(prepline.PreplineError, match='on the old side, no node "fees"'):
        compare(new, "fees", old_flow=old, previewer=previewer)
    with pytest.raises(prepline.PreplineError, match='Did you mean "id"'):
        compare(new, "fees", keys=["idd"], previewer=previewer)


def test_the_command(folder):
    folder.flow(FEES, **AMOUNTS)
    done = folder.command(
        "compare", "flow.yaml", "fees", "--with-scenario=dear", "--with=ceiling=500", "--key=id"
    )
    assert "100 → 150" in done.stdout
    assert done.stdout.endswith("1 added, 0 removed, 2 changed, 1 the same.\n")
    folder.write("old.yaml", "prepline: 1\n" + FEES.replace("<", ">"))
    done = folder.command("compare", "flow.yaml", "small", "--against=old.yaml", "--format=json")
    found = json.loads(done.stdout)
    assert (found["added"], found["rows"][-1]["old"]) == (3, ["4", "300"])
