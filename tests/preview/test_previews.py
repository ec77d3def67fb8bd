import tempfile
import threading
from pathlib import Path

import duckdb
import pytest
from support import Folder, cells

import prepline
from prepline.engines import scratch
from prepline.engines.jobs import Job
from prepline.errors import Cancelled
from prepline.preview import background
from prepline.preview import first as first_look
from prepline.preview.background import Background, wait_for

ROWS = 400_000
LARGE = """
variables: {floor: {type: number, default: 0}}
nodes:
  lines: {type: source, path: lines.parquet}
  orders: {type: source, path: orders.parquet}
  some: {type: filter, input: lines, where: qty > $floor}
  joined: {type: join, how: left, left: some, right: orders, keys: [{left: ord, right: ord}]}
  per_order: {type: aggregate, input: some, group_by: [ord], measures: [{name: n, function: count}]}
  per_qty: {type: aggregate, input: some, group_by: [qty], measures: [{name: n, function: count}]}
  named: {type: join, left: some, right: orders, keys: [{left: ord, right: ord}]}
  per_name:
    {type: aggregate, input: named, group_by: [name], measures: [{name: n, function: count}]}
  doubled: {type: formula, input: per_qty, columns: {twice: n * 2}}
  ranked: {type: sort, input: some, by: [{column: id, descending: true}]}
  late: {type: filter, input: some, where: id > 399990}
"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Each order has four lines, and the orders' file starts with those whose lines come last."""
    path = tmp_path_factory.mktemp("large")
    padding = "md5(range::TEXT) AS note"
    lines = (
        f"SELECT range AS id, range // 4 AS ord, range % 4 + 1 AS qty, {padding} FROM range({ROWS})"
    )
    orders = f"SELECT range AS ord, 'o' || range AS name, {padding} FROM range({ROWS // 4})"
    duckdb.execute(f"COPY ({lines}) TO '{path / 'lines.parquet'}'")
    duckdb.execute(f"COPY ({orders} ORDER BY 1 DESC) TO '{path / 'orders.parquet'}'")
    return path


@pytest.fixture
def large(folder, data):
    for file in data.iterdir():
        folder.write(file.name, file.read_bytes())
    return folder.flow(LARGE)


@pytest.fixture
def previewer():
    with prepline.Previewer() as previewer:
        yield previewer


def warm(previewer, flow, node, **options):
    previewer.preview(flow, node, **options)
    previewer.wait_until_idle()
    return previewer.preview(flow, node, **options)


def test_a_join_shows_a_page_of_real_rows_and_then_the_exact_answer(previewer, large):
    warm(previewer, large, "joined")
    first, *_, exact = previewer.answers(large, "joined", variables={"floor": 2})
    assert (first.fidelity, first.row_count, first.next) == ("subset", None, "computing")
    assert first.table.num_rows == 1000
    assert first.table["name"].null_count == 0
    assert (exact.fidelity, exact.row_count, exact.next) == ("exact", ROWS // 2, "nothing")
    assert exact.table == first.table
    assert exact.port_counts == {"": ROWS // 2, "left_unmatched": 0, "right_unmatched": 0}


@pytest.mark.parametrize("lines", ["lines.parquet", "few.csv"])
def test_a_left_join_waits_for_slow_matches_instead_of_showing_no_rows(
    previewer, large, folder, monkeypatch, lines
):
    monkeypatch.setattr(first_look, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(first_look, "HEAD_ROWS", (10_000, 20_000))
    folder.write("few.csv", "ord,qty\n7,1\n-1,1\n")
    large.data["nodes"]["lines"]["path"] = lines
    first, *_, exact = previewer.answers(large.changed(large.data), "joined")
    assert (first.fidelity, first.next, first.why_empty) == ("subset", "computing", None)
    assert first.table.num_rows
    assert first.table == exact.table


def test_a_large_task_in_the_background_makes_way_and_is_done_later(monkeypatch):
    monkeypatch.setattr(background, "SECONDS_WORTH_LOSING", 600)
    worker, order, began = Background(), [], threading.Event()

    def large():
        if not began.is_set():
            began.set()
            wait_for([threading.Event()])  # until it is cancelled
        order.append("large")

    done, _ = worker.ask("large", large, 9)
    assert began.wait(60)
    worker.ask("small", lambda: order.append("small"), 1)
    worker.make_way(1)
    assert done.wait(60)
    worker.close()
    assert order == ["small", "large"]


def test_small_groups_are_read_whole_and_large_ones_are_an_estimate(previewer, large):
    groups = warm(previewer, large, "per_order")
    assert (groups.fidelity, set(groups.table["n"].to_pylist())) == ("subset", {4})
    estimate = previewer.preview(large, "per_qty")
    assert (estimate.fidelity, estimate.statement) == (
        "partial",
        "Estimate from 10,000 of 400,000 rows",
    )


def test_groups_on_a_column_of_the_smaller_source_are_real_too(previewer, large):
    groups = warm(previewer, large, "per_name", variables={"floor": 1})
    assert (groups.fidelity, groups.table["n"].to_pylist()) == ("subset", [3] * 1000)


def test_a_late_row_settles_what_the_first_leave_ambiguous(previewer, folder):
    days = "d,note\n" + "03/04/2025,some words\n" * 60_000 + "25/04/2025,last\n"
    nodes = "{a: {type: source, path: a.csv}, it: {type: select, input: a, types: {d: date}}}"
    flow = folder.flow(f"nodes: {nodes}", a=days)
    previewer.describe(flow)
    assert previewer.preview(flow, "it").text_rows()[0][0] == "2025-04-03"
    state = previewer.describe(flow)["it"]
    assert (state.problems, state.columns[""][0].kind) == ((), "date")


def test_a_file_that_changes_between_two_answers_gives_its_new_rows(previewer, large, folder):
    answers = previewer.answers(large, "lines")
    assert next(answers).table["id"][0].as_py() == 0
    changed = "SELECT range + 7 AS id FROM range(2000)"
    duckdb.execute(f"COPY ({changed}) TO '{folder.path / 'lines.parquet'}'")
    exact = next(answers)
    assert (exact.table["id"][0].as_py(), exact.row_count) == (7, 2000)


def test_a_sort_of_cut_rows_says_that_its_order_is_not_final(previewer, large):
    first, exact = previewer.answers(large, "ranked")
    assert (first.fidelity, first.order_provisional) == ("subset", True)
    assert (exact.table["id"][0].as_py(), exact.order_provisional) == (ROWS - 1, False)


def test_an_exact_result_serves_the_nodes_below_it_unless_checkpoints_are_off(previewer, large):
    previewer.preview(large, "per_qty", scan="all")
    assert previewer.preview(large, "doubled").fidelity == "exact"
    assert previewer.describe(large)["per_qty"].counts == {"": 4}
    previewer.clear()
    large.data["nodes"]["per_qty"]["checkpoint"] = "off"
    off = large.changed(large.data)
    previewer.preview(off, "per_qty", scan="all")
    assert previewer.preview(off, "doubled").fidelity == "partial"


def test_above_the_size_limit_the_exact_answer_waits_for_a_request(previewer, large, folder):
    folder.write("prepline.toml", '[preview]\nexact_up_to = "1 MB"')
    *_, last = previewer.answers(large, "per_qty")
    assert (last.fidelity, last.next) == ("partial", "on_request")
    assert next(previewer.answers(large, "per_qty", exact=True)).fidelity == "exact"


def test_an_empty_first_answer_blames_the_cut(previewer, large):
    first, *_, exact = previewer.answers(large, "late")
    assert "The rest of the data may give some" in first.why_empty
    assert (exact.row_count, exact.why_empty) == (9, None)


def test_a_checkpoint_that_cannot_be_kept_fails_only_when_it_was_asked_for(
    previewer, large, folder
):
    folder.write("prepline.toml", '[preview]\ndisk_budget = "1 kB"')
    assert previewer.preview(large, "per_order", scan="all").row_count == ROWS // 4
    large.data["nodes"]["some"]["checkpoint"] = "on"
    with pytest.raises(prepline.PreplineError, match=r'"some", checkpoint: .*disk_budget'):
        previewer.preview(large.changed(large.data), "per_qty", scan="all")


def test_checkpoints_keep_to_the_disk_budget(previewer, large, folder):
    folder.write("prepline.toml", '[preview]\ndisk_budget = "20 MB"')
    large.data["nodes"]["some"]["checkpoint"] = "on"
    flow = large.changed(large.data)
    for floor in ("0.1", "0.2", "0.3", "0.4", "0.5"):
        previewer.preview(flow, "per_qty", scan="all", variables={"floor": floor})
    files = previewer.examine(flow, "lines", lambda plan, _: plan.workspace.engine.scratch)
    sizes = [file.stat().st_size for file in files.glob("*.duckdb")]
    assert 0 < sum(sizes) <= 20_000_000
    assert len(sizes) < 5


def test_a_late_value_replaces_a_provisional_type(previewer, folder):
    folder.flow(
        "nodes: {src: {type: source, path: rows.csv}}", rows="qty\n" + "1\n" * 3_000_000 + "2.75\n"
    )
    first, *_, exact = previewer.answers(folder.load(), "src")
    assert (first.columns[0].kind, first.types_provisional) == ("integer", True)
    assert (exact.columns[0].kind, exact.types_provisional) == ("decimal", False)
    assert any("2.75" in notice.message for notice in exact.notices)


def test_a_changed_file_is_never_served_from_a_checkpoint(previewer, folder):
    flow = folder.flow("nodes: {src: {type: source, path: rows.csv, checkpoint: on}}")
    for digit in "123":
        folder.write("rows.csv", f"n\n{digit}\n")
        assert previewer.preview(flow, "src").text_rows() == [[digit]]


def test_an_exact_preview_can_be_cancelled(previewer, folder):
    query = "SELECT count(*) AS n FROM range(10000000000000) WHERE hash(range) = 1"
    flow = folder.flow(f"nodes: {{slow: {{type: sql, query: '{query}'}}}}")
    job = Job()
    threading.Timer(0.3, job.cancel).start()
    with pytest.raises(Cancelled), job.active():
        previewer.preview(flow, "slow", scan="all")


def test_the_files_of_a_crashed_process_are_cleared_but_not_those_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    abandoned = Folder(tmp_path).write(f"{scratch.PREFIX}crashed/{scratch.READY}", "").parent
    in_use, newer = scratch.Scratch(), scratch.Scratch()
    assert set(Path(tmp_path).iterdir()) == {in_use.path, newer.path} - {abandoned}
    in_use.close()
    newer.close()
    assert list(tmp_path.iterdir()) == []


SMALL = """
preview: {scan: 2}
nodes:
  a: {type: source, path: a.csv}
  b: {type: source, path: b.csv, scan: all}
  last: {type: source, path: a.csv, scan: auto, sample: {where: n < 4, rows: 2, from: end}}
  top: {type: source, path: a.csv, scan: auto,
        sample: {sort: [{column: n, descending: true}], rows: 2}}
  whole: {type: source, path: a.csv, scan: auto, sample: {where: n > 0, rows: 4}}
  none:
    type: filter
    input: a
    scan: all
    conditions:
      - {column: n, operator: greater_than, value: 1}
      - {column: code, operator: equals, value: x}
      - {column: n, operator: less_than, value: 9}
  below: {type: limit, input: none, rows: 5, scan: all}
  lost: {type: join, left: a, right: b, keys: [{left: code, right: code}], scan: all}
  more: {type: join, left: a, right: b, keys: [{left: n, right: n}], scan: all}
"""


@pytest.fixture
def small(folder):
    folder.flow(SMALL, a="n,code\n1,00420\n2,a\n3,b\n4,c\n", b="n,code\n1,420 \n1,y\n7,z\n")
    return folder


@pytest.mark.parametrize(
    ("node", "scan", "numbers", "fidelity"),
    [
        ("a", None, "12", "subset"),
        ("a", 4, "1234", "exact"),
        ("b", None, "117", "exact"),
        ("b", 1, "1", "subset"),
        ("last", None, "23", "subset"),
        ("last", 1, "2", "subset"),
        ("last", "all", "1234", "exact"),
        ("top", None, "43", "subset"),
        ("whole", None, "1234", "exact"),
    ],
)
def test_scans_and_samples(small, node, scan, numbers, fidelity):
    preview = small.preview(node, scan=scan)
    assert ("".join(row[0] for row in preview.text_rows()), preview.fidelity) == (numbers, fidelity)


def test_an_empty_preview_names_the_condition_or_the_keys(small):
    expected = 'No rows: in "none", the condition `code is x` removed the last 3 rows.'
    assert small.preview("below").why_empty == expected
    assert '"00420"' in small.preview("lost").why_empty
    assert '"420 "' in small.preview("lost").why_empty


def test_a_join_reports_matches_and_repeated_keys(small):
    matches, repeats = (notice.message for notice in small.preview("more").notices[-2:])
    assert matches.startswith("1 of 4 left rows matched, and 3 did not; 2 of 3 right rows")
    assert "1 matched left row became 2" in repeats


def test_the_command_prints_tables_csv_and_errors(small):
    table = small.command("preview", "flow.yaml", "a").stdout.splitlines()
    assert [line.split() for line in table[3:5]] == cells("1|00420\n2|a")
    assert table[-1].startswith("Real rows")
    as_csv = small.command("preview", "flow.yaml", "b", "--format", "csv", "--limit", "1")
    assert as_csv.stdout == "n,code\n1,420 \n"
    failed = small.command("preview", "flow.yaml", "lsot")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert failed.stderr == 'Error: no node "lsot". Did you mean "lost"?\n'
