import copy

import pytest

import prepline

TEXT = """\
# What this flow is for.
prepline: 1  # format
name: Codes
variables:
  country: {type: text, default: NO}
nodes:
  # The month's export.
  src: {type: source, path: "in.csv", checkpoint: on}
  chosen:  # only one code
    type: filter
    input: src
    conditions:
      - {column: zip, operator: equals, value: 00420}  # the depot
      - {column: rate, operator: less_than, value: 0.12345678901234567890123}

  top: {type: limit, input: chosen, rows: 5}
layout:
  src: [0, 0]
"""


@pytest.fixture
def flow(folder):
    return prepline.load(folder.write("flow.yaml", TEXT))


def test_values_are_read_as_written(flow):
    assert flow.variables["country"].default == "NO"
    values = [condition.value for condition in flow.nodes["chosen"].operator.conditions]
    assert values == ["00420", "0.12345678901234567890123"]


def test_saving_changes_nothing(flow):
    flow.save()
    assert flow.path.read_text() == TEXT


def test_an_edit_keeps_comments_and_order_and_omits_defaults(flow):
    data = copy.deepcopy(flow.data)
    data["nodes"] = {name.replace("chosen", "depot"): node for name, node in data["nodes"].items()}
    data["nodes"]["top"] |= {"input": "depot", "rows": 7, "scan": "inherit"}
    data["preview"] = {"scan": "auto"}
    expected = TEXT.replace("chosen:  #", "depot:   #").replace("chosen, rows: 5", "depot, rows: 7")
    assert flow.changed(data).to_text() == expected


@pytest.mark.parametrize(
    "value", ["null", "", "~", "a: b", " x ", "#1", "[a]", "two\nlines", "tab\t\nend\n", "é'\""]
)
def test_any_text_survives_saving(flow, value):
    data = copy.deepcopy(flow.data)
    data["nodes"]["top"]["label"] = data["nodes"]["chosen"]["conditions"][0]["value"] = value
    flow.changed(data).save()
    assert prepline.load(flow.path).data == data


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "prepline: 1"),
        ("nodes: {}", "format version"),
        ("prepline: 2", "Upgrade"),
        ("prepline: 1\nnodes:\n  a: {type: source\n", "not valid YAML"),
        ("prepline: 1\nnodes:\n  a: {type: sql}\n  a: {type: sql}\n", 'duplicate key "a"'),
        ("prepline: 1\na: &a [*a]", "flow.yaml"),
    ],
)
def test_a_file_that_is_no_flow_is_refused(folder, text, words):
    with pytest.raises(prepline.PreplineError) as caught:
        raise prepline.check(prepline.load(folder.write("flow.yaml", text)))[0]
    assert words in str(caught.value) or "no setting" in str(caught.value)


def test_check_reports_every_problem_at_once(folder):
    text = """
    nmae: Typos
    variables:
      floor: {type: number, default: lots}
    nodes:
      src: {type: source, path: rows.csv, sample: {where: Regon = 'x'}}
      misspelt: {type: limit, input: src, rws: 1}
      unknown: {type: fitler, input: src}
      columns: {type: sort, input: src, by: [{column: Amout}, {column: Regin}]}
      formulas: {type: formula, input: src, columns: {a: Amount +* 1}}
      clash: {type: filter, input: src, where: Region > 3}
      below: {type: filter, input: clash, where: Amount > $flor}
      wire: {type: limit, input: clash.exluded, rows: 1}
      choice: {type: combine, inputs: [src], how: unoin}
      ping: {type: limit, input: pong, rows: 1}
      pong: {type: limit, input: ping, rows: 1}
      fine: {type: limit, input: src, rows: 1, scan: all}
    """
    problems = prepline.check(folder.flow(text, rows="Region,Amount\nNorth,1\n"))
    found = {(problem.node, problem.setting): problem.message for problem in problems}
    expected = {
        (None, "nmae"): '"name"?',
        (None, None): "lots",
        ("src", "sample.where"): '"Region"?',
        ("misspelt", "rws"): '"rows"?',
        ("misspelt", "rows"): "needed",
        ("unknown", "type"): '"filter"?',
        ("columns", "by.1.column"): '"Amount"? The rows come from "rows.csv"',
        ("columns", "by.2.column"): '"Region"?',
        ("formulas", "columns.a"): "",
        ("clash", "where"): "Region",
        ("below", "where"): '"floor"?',
        ("wire", "input"): '"excluded"?',
        ("choice", "how"): '"union"?',
        ("ping", None): "ping -> pong -> ping",
    }
    assert found.keys() == expected.keys()
    assert [place for place, words in expected.items() if words not in found[place]] == []


@pytest.mark.parametrize("path", ["../out.csv", ".env", "prepline.toml", ".git/x.csv", "link.csv"])
@pytest.mark.parametrize("settings", ["type: source", "type: output, input: src"])
def test_a_flow_reaches_only_its_project(folder, path, settings):
    for name in ("out.csv", "project/.env", "project/.git/x.csv", "project/in.csv"):
        folder.write(name, "secret\n1\n")
    (folder.path / "project/link.csv").symlink_to(folder.path / "out.csv")
    nodes = (
        f"{{src: {{type: source, path: in.csv}}, it: {{{settings}, path: {path}, format: csv}}}}"
    )
    flow = prepline.load(folder.write("project/flow.yaml", f"prepline: 1\nnodes: {nodes}"))
    with pytest.raises(prepline.PreplineError, match=r"allowed_paths|private"):
        prepline.run(flow, until="it")


@pytest.mark.parametrize("text", ["?x", ": x", ":id", "a\x85b", "null", "", "a: b, [c] # d"])
def test_any_text_is_saved_as_it_is(tmp_path, text):
    nodes = {"a": {"type": "select", "rename": {text: text}}}
    prepline.Flow({"prepline": 1, "nodes": nodes}, tmp_path / "flow.yaml").save()
    assert prepline.load(tmp_path / "flow.yaml").data["nodes"] == nodes
