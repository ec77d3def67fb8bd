"""Whatever text the rows hold, a file ends up as a plain model of the modes says it should."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Folder

import prepline

# Each starts with a letter, so that no column is read as anything but text.
TEXT = st.none() | st.text(",;\"'\n\r\t \\{}[]:<&_=é😀\u2028", max_size=6).map("x{}".format)
ROWS = st.dictionaries(st.integers(1, 6), st.tuples(TEXT, TEXT), min_size=1, max_size=5)
STEPS = st.lists(st.tuples(st.sampled_from(["update", "upsert", "delete"]), ROWS), max_size=2)


@pytest.mark.parametrize("target", ["t[1].csv", "t.json", "t.xlsx"])
@settings(max_examples=5)
@given(first=ROWS, steps=STEPS)
def test_a_sequence_of_writes(target, first, steps):
    model = {}
    with tempfile.TemporaryDirectory() as path:
        folder = Folder(Path(path))
        for mode, rows in [("upsert", {0: ("x", "x"), **first}), *steps]:
            records = [{"id": key, "a": a, "b": b} for key, (a, b) in rows.items()]
            folder.write("in.json", json.dumps(records))
            flow = folder.flow(
                f"""
                nodes:
                  src: {{type: source, path: in.json}}
                  out: {{type: output, input: src, path: "{target}", mode: {mode}, keys: [id]}}
                  back: {{type: source, path: "{target}"}}
                """
            )
            prepline.run(flow, until="out")
            if mode == "delete":
                model = {key: row for key, row in model.items() if key not in rows}
            else:
                model |= {key: row for key, row in rows.items() if mode == "upsert" or key in model}
        assert folder.rows("back")[1:] == [[str(key), *row] for key, row in model.items()]
