import duckdb
import pytest

import prepline

ROWS = 1_000_000  # of 100 bytes
FLOW = """
    nodes:
      large: {type: source, path: large.parquet}
      it: {%s}
      out: {type: output, input: it, path: out.parquet}
"""


@pytest.fixture
def cramped(folder):
    rows = f"SELECT range AS id, lpad(range::VARCHAR, 76, '.') AS text FROM range({ROWS})"
    duckdb.sql(rows).to_parquet(str(folder.path / "large.parquet"), row_group_size=20_000)
    folder.write("prepline.toml", '[engine]\nmemory_limit = "80MB"\nthreads = 1\n')
    return folder


def test_rows_that_do_not_fit_in_memory_are_sorted_all_the_same(cramped):
    prepline.run(
        cramped.flow(FLOW % "type: sort, input: large, by: [{column: id, descending: true}]")
    )
    in_place = f"SELECT count_if(id + file_row_number = {ROWS - 1}) FROM read_parquet($1)"
    assert duckdb.execute(in_place, [str(cramped.path / "out.parquet")]).fetchall() == [(ROWS,)]


def test_what_cannot_spill_names_the_way_out(cramped):
    one_list = (
        "type: aggregate, input: large, measures: [{name: all, function: list, column: text}]"
    )
    with pytest.raises(prepline.PreplineError, match=r"raise memory_limit under \[engine\]"):
        prepline.run(cramped.flow(FLOW % one_list))
    assert not (cramped.path / "out.parquet").exists()


@pytest.mark.parametrize("line", ['memory_limit = "plenty"', "threads = 0", "memory = 1"])
def test_a_bad_limit_is_refused_by_name(folder, line):
    folder.write("prepline.toml", f"[engine]\n{line}\n")
    flow = folder.flow("nodes: {one: {type: generate, start: 1, end: 1}}")
    with pytest.raises(prepline.PreplineError, match=f"engine.{line.split()[0]}"):
        prepline.run(flow)
