import base64
import json
import threading
from dataclasses import replace

import pytest
from support import cells

import prepline
from prepline.engines.jobs import Job
from prepline.errors import Cancelled
from prepline.project import Project
from prepline.trust import Trust

ROWS = "id,price\n9007199254740993,0.10\n,2.50\n"


def prepare(folder, code, tables="arrow"):
    text = f"""
    variables: {{rate: {{type: number, default: 1.5}}}}
    nodes:
      src: {{type: source, path: rows.csv}}
      it: {{type: python, inputs: [src], tables: {tables}, variables: [rate],
           code: {json.dumps(code)}}}
      out: {{type: output, input: it, path: out.csv}}
    """
    return folder.flow(text, rows=ROWS)


@pytest.mark.parametrize("tables", ["arrow", "pandas", "polars"])
def test_values_come_back_unchanged(folder, tables):
    prepare(folder, "def transform(rows):\n    return rows", tables)
    assert folder.rows("it") == cells("id|price\n9007199254740993|0.10\n∅|2.50")


def test_the_code_knows_its_variables_and_whether_it_is_a_preview(folder):
    code = "def transform(rows):\n    print('hello')\n    return [{'a': is_preview}, variables]"
    flow = prepare(folder, code)
    assert folder.rows("it") == cells("a|rate\ntrue|∅\n∅|1.5")
    assert [notice.message for notice in folder.preview("it").notices] == ["line 2 printed: hello"]
    prepline.run(flow)
    assert folder.read_csv("out.csv")[1] == ["false", None]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def transform(rows):\n    x = 1\n    return x / 0", "line 3: ZeroDivisionError"),
        ("def transform(rows:\n", "line 1: SyntaxError"),
        ("x = 1", "define a function transform"),
        ("def transform(rows):\n    pass", "returned nothing"),
        ("def transform(rows):\n    return {'a': [1], 'A': [2]}", '"A"'),
        ("import os\nos._exit(3)", "exit code 3"),
    ],
)
def test_failures_name_their_line(folder, code, words):
    prepare(folder, code)
    assert words in folder.refusal("it")


def test_plots_and_html_are_shown_and_the_rows_pass(folder):
    prepare(folder, "def transform(rows):\n    return '<b>Hi</b>'")
    preview = folder.preview("it")
    assert (preview.display.kind, preview.display.content, preview.row_count) == (
        "html",
        "<b>Hi</b>",
        2,
    )
    prepare(
        folder, "import matplotlib.pyplot as p\ndef transform(rows):\n    return p.subplots()[1]"
    )
    assert base64.b64decode(folder.preview("it").display.content).startswith(b"\x89PNG")


def test_endless_code_can_be_interrupted(folder):
    prepare(folder, "while True: pass")
    job = Job()
    threading.Timer(0.5, job.cancel).start()
    with pytest.raises(Cancelled), job.active():
        folder.preview("it")
    prepare(folder, "def transform(rows):\n    return rows")
    assert folder.preview("it").row_count == 2


def test_no_code_runs_in_a_check_or_until_it_is_trusted(folder, tmp_path_factory):
    code = "open('ran', 'w').close()\ndef transform(rows):\n    return rows"
    flow = prepare(folder, code)
    trust = Trust(tmp_path_factory.mktemp("trust"), folder.path)
    assert prepline.check(flow) == []
    with prepline.Previewer(replace(Project.at(folder.path), vet_code=trust.require)) as previewer:
        with pytest.raises(prepline.PreplineError, match="Trust"):
            previewer.preview(flow, "out")
        trust.add(code)
        assert previewer.describe(flow)["out"].columns == {}
        assert not (folder.path / "ran").exists()
        assert previewer.preview(flow, "out").row_count == 2
        assert [column.name for column in previewer.columns(flow, "out")] == ["id", "price"]
