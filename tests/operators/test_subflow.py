"""Subflows, disabled nodes and operators from other packages."""

import os
import re
from pathlib import Path

import pytest
from support import cells

import prepline

INNER = """
prepline: 1
variables:
  floor: {type: number, default: 0}
  label: {type: text, default: none}
nodes:
  raw: {type: source, path: own.csv}
  big: {type: filter, input: raw, where: n > $floor}
  marked: {type: sql, inputs: [big], query: 'SELECT n, $label AS label FROM big'}
  out: {type: output, input: marked, path: inner.csv}
"""


def prepare(folder, settings):
    folder.write("parts/inner.flow.yaml", INNER)
    folder.write("parts/own.csv", "n\n10\n20\n")
    text = f"""
    variables: {{least: {{type: number, default: 1}}, skip: {{type: boolean, default: false}}}}
    nodes:
      src: {{type: source, path: rows.csv}}
      it: {{{settings}}}
      out: {{type: output, input: it, path: out.csv}}
    """
    return folder.flow(text, rows="n\n1\n2\n3\n")


SUBFLOW = "type: subflow, path: parts/inner.flow.yaml"
WIRED = SUBFLOW + ", inputs: {raw: src}, variables: {floor: '${least}', label: 'over ${least}'}"


def test_a_subflow_reads_its_own_files_and_writes_nothing(folder):
    prepline.run(prepare(folder, SUBFLOW))
    assert folder.read_csv("out.csv") == cells("n|label\n10|none\n20|none")
    assert not (folder.path / "parts/inner.csv").exists()


def test_a_subflow_takes_rows_and_values_from_outside(folder):
    prepare(folder, WIRED)
    assert folder.rows("it", least=2) == cells("n|label\n3|over 2")
    prepare(folder, WIRED + ", node: big.excluded")
    assert folder.rows("it") == cells("n\n1")
    assert folder.preview("it", scan=2).fidelity == "subset"


def test_subflows_nest_and_follow_changes(folder):
    flow = prepare(folder, "type: subflow, path: middle.yaml, inputs: {given: src}")
    middle = "{given: {type: source, path: none.csv}, it: {" + SUBFLOW + ", inputs: {raw: given}}}"
    folder.write("middle.yaml", f"prepline: 1\nnodes: {middle}")
    with prepline.Previewer() as previewer:
        assert previewer.preview(flow, "it").row_count == 3
        folder.write("parts/inner.flow.yaml", INNER.replace("default: 0", "default: 2"))
        assert previewer.preview(flow, "it").row_count == 1
        folder.write("parts/inner.flow.yaml", INNER.replace("n > ", "m > "))
        assert 'no column "m"' in previewer.describe(flow)["it"].problems[0].message


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("type: subflow, path: flow.yaml", "use each other"),
        ("type: subflow, path: ../other.yaml", "allowed_paths"),
        (SUBFLOW + ", variables: {flor: 1}", 'Did you mean "floor"?'),
        (SUBFLOW + ", inputs: {rav: src}", 'Did you mean "raw"?'),
        ("type: source, path: rows.csv, disabled: true", "has none"),
        ("type: limit, input: src, rows: 1, disabled_by: least", "boolean"),
    ],
)
def test_refusals(folder, settings, words):
    prepare(folder, settings)
    assert words in folder.refusal("it")


def test_a_disabled_node_passes_its_input_on(folder):
    prepare(folder, "type: filter, input: src, where: n > 2, disabled_by: skip")
    assert folder.rows("it") == cells("n\n3")
    assert folder.rows("it", skip=True) == cells("n\n1\n2\n3")
    assert folder.rows("it.excluded", skip=True) == cells("n")
    prepline.run(prepare(folder, "type: filter, input: src, where: 'n >', disabled: true"))
    assert folder.read_csv("out.csv") == cells("n\n1\n2\n3")


def test_a_disabled_output_writes_nothing(folder):
    flow = prepare(folder, "type: output, input: src, path: it.csv, disabled_by: skip")
    prepline.run(flow, {"skip": True})
    assert sorted(path.name for path in folder.path.glob("*.csv")) == ["out.csv", "rows.csv"]


def test_the_documented_custom_operator_works(folder, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")
    folder.write("site/masking.py", re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    folder.write("site/masking-1.dist-info/METADATA", "Name: masking\nVersion: 1\n")
    entry = re.search(r'^(\w+) = "(masking:\w+)"', page, re.MULTILINE)
    points = f"[prepline.operators]\n{entry[1]} = {entry[2]}\n"
    folder.write("site/masking-1.dist-info/entry_points.txt", points)
    monkeypatch.setenv("PYTHONPATH", str(folder.path / "site"), prepend=os.pathsep)
    prepare(folder, "type: mask, input: src, column: n")
    shown = folder.command("preview", "flow.yaml", "it", "--format", "csv", "--limit", "1")
    assert shown.stdout == "n\nc4ca4238a0b923820dcc509a6f75849b\n"
