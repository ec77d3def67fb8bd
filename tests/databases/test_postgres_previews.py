import pytest

import prepline
from prepline.preview import first

FLOW = """
nodes:
  mine: {type: source, path: mine.csv}
  theirs: {type: source, DB, table: t}
  joined: {type: join, how: left, left: mine, right: theirs, keys: [{left: id, right: id}]}
"""


@pytest.mark.parametrize("is_left_cut", [False, True])
def test_a_left_join_shows_real_rows_though_its_matches_come_late(
    postgres, monkeypatch, is_left_cut
):
    monkeypatch.setattr(first, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(first, "HEAD_ROWS", (1_500, 2_000))
    postgres.do("CREATE TABLE t AS SELECT i AS id, -i AS v FROM generate_series(1, 60000) i")
    more = f"50000,{'x' * 500}\n" * 2_500 * is_left_cut
    flow = postgres.flow(FLOW, mine=f"id,note\n59999,a\n70000,b\n{more}")
    with prepline.Previewer() as previewer:
        preview = previewer.preview(flow, "joined")
    assert (preview.fidelity, preview.why_empty) == ("subset", None)
    assert preview.table["v"].to_pylist()[:2] == [-59999, None]
