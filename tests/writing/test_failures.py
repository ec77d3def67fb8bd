"""Killed, interrupted and competing runs, full disks and failed commits lose nothing."""

import multiprocessing
import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

import prepline
from prepline.connectors import locks
from prepline.runs.commit import PartlyWritten

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")
ROWS = 500
STAMPING = """
variables: {stamp: {type: number}}
nodes:
  src: {type: source, path: ids.csv}
  stamped: {type: formula, input: src, columns: {stamp: CAST($stamp AS INTEGER)}}
  text: {type: output, input: stamped, path: t.csv, mode: upsert, keys: [id]}
  columnar: {type: output, input: stamped, path: t.parquet}
  sheet: {type: output, input: stamped, path: t.xlsx}
  one: {type: output, input: stamped, path: t.sqlite, table: one}
  two: {type: output, input: stamped, path: t.sqlite, table: two, mode: upsert, keys: [id]}
"""
# Tells the test when it starts, and when it is about to commit.
REPORTING_RUN = """
import prepline
flow = prepline.load(path)
prepline.run(flow, {"stamp": stamp}, on_progress=lambda step: pipe.send(step.text))
"""
TWO_FILES = """
nodes:
  src: {type: source, path: a.csv}
  first: {type: output, input: src, path: first.csv}
  second: {type: output, input: src, path: second.csv}
"""


def stamps(folder):
    """For each target, the one stamp that all its rows have."""
    with closing(sqlite3.connect(folder.path / "t.sqlite")) as database:
        in_tables = database.execute("SELECT stamp FROM one UNION ALL SELECT stamp FROM two")
        in_database = [stamp for (stamp,) in in_tables]
    sheet = CalamineWorkbook.from_path(folder.path / "t.xlsx").get_sheet_by_index(
        0, load_merged_cells=False
    )
    targets = [
        [int(row[1]) for row in folder.read_csv("t.csv")[1:]],
        pq.read_table(folder.path / "t.parquet")["stamp"].to_pylist(),
        [row[1] for row in sheet.to_python()[1:]],
        in_database,
    ]
    assert [len(values) for values in targets] == [ROWS, ROWS, ROWS, 2 * ROWS]
    assert [len(set(values)) for values in targets] == [1] * 4
    return [values[0] for values in targets]


@posix_only
def test_a_run_killed_at_50_random_moments_leaves_each_target_old_or_new(folder):
    flow = folder.flow(STAMPING, ids="id\n" + "".join(f"{n}\n" for n in range(ROWS)))
    for _ in range(2):
        seconds = prepline.run(flow, {"stamp": 0}).seconds
    # Forked from a process that has done the imports, so that all kills hit the run itself.
    processes = multiprocessing.get_context("forkserver")
    loaded = [name for name in sys.modules if name.startswith(("prepline.", "xlsxw", "pyarrow."))]
    processes.set_forkserver_preload(loaded)
    chance, before, kills, stamp = random.Random(1), [0] * 4, 0, 0
    while kills < 50:
        stamp += 1
        ours, theirs = processes.Pipe()
        names = {"path": flow.path, "stamp": stamp, "pipe": theirs}
        run = processes.Process(target=exec, args=(REPORTING_RUN, names))
        run.start()
        theirs.close()
        is_aimed_at_commit = kills % 3 == 0  # which is too brief to be hit by chance
        while ours.recv() != "Committing" and is_aimed_at_commit:
            pass
        time.sleep(chance.uniform(0, 0.004 if is_aimed_at_commit else seconds))
        run.kill()
        run.join()
        assert run.exitcode in (0, -signal.SIGKILL)
        kills += run.exitcode != 0
        after = stamps(folder)
        assert all(now in (old, stamp) for old, now in zip(before, after, strict=True))
        before = after
    prepline.run(flow, {"stamp": -1})
    assert stamps(folder) == [-1] * 4
    assert not list(folder.path.glob(".*"))


@posix_only
@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.xlsx"])
@pytest.mark.parametrize("mode", ["overwrite", "append"])
def test_a_disk_with_no_room(writing, name, mode):
    import resource

    writing.run("a\nx\n", f"path: {name}")
    given = "a\n" + "".join(f"x{random.Random(n).getrandbits(200):x}\n" for n in range(9000))
    flow = writing.flow(given, f"path: {name}, mode: {mode}")
    before, limits = writing.contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(prepline.PreplineError) as caught:
            prepline.run(flow)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert str(caught.value).startswith(f'node "out": cannot write "{name}": File too large.')
    assert writing.contents() == before


def test_a_target_that_another_run_holds(writing, monkeypatch):
    monkeypatch.setattr(locks, "MOST_SECONDS_TO_WAIT", 0.1)
    lock = locks.FileLock(writing.folder.write("t.csv", "a\n0\n"), "t.csv")
    assert '"t.csv" is locked' in writing.refusal("a\n1\n", "path: t.csv")
    lock.release()
    assert writing.run("a\n1\n", "path: t.csv").inserted == 1


def test_a_target_that_is_read_only(writing):
    path = writing.folder.write("t.csv", "a\n0\n")
    path.chmod(0o444)
    assert "read-only" in writing.refusal("a\n1\n", "path: t.csv")


def test_runs_that_read_their_own_target_take_turns(folder):
    flow = folder.flow(
        """
        nodes:
          old: {type: source, path: count.csv}
          new: {type: formula, input: old, columns: {n: n + 1}}
          out: {type: output, input: new, path: count.csv}
        """,
        count="n\n0\n",
    )
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(prepline.run, [flow] * 8))
    assert folder.read_csv("count.csv") == [["n"], ["8"]]


def test_a_file_that_someone_saves_during_the_run_is_not_replaced(folder):
    def save(step):
        if step.text == "Committing":
            folder.write("second.csv", "theirs")

    with pytest.raises(prepline.PreplineError, match=r"second\.csv.*changed by something else"):
        prepline.run(folder.flow(TWO_FILES, a="n\n1\n"), on_progress=save)
    assert (folder.path / "second.csv").read_text() == "theirs"
    assert not (folder.path / "first.csv").exists()


def test_a_commit_that_fails_after_another_says_what_changed(folder, monkeypatch):
    flow, replace = folder.flow(TWO_FILES, a="n\n1\n"), Path.replace

    def as_if_open_in_excel(path, target):
        if target.name == "second.csv":
            raise PermissionError
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", as_if_open_in_excel)
    with pytest.raises(PartlyWritten) as caught:
        prepline.run(flow)
    assert str(caught.value).endswith('Already changed: "first.csv". Not changed: "second.csv".')
    assert {path.name for path in folder.path.iterdir()} == {"flow.yaml", "a.csv", "first.csv"}


@posix_only
def test_ctrl_c_stops_cleanly(writing):
    endless = "SELECT count(*) AS n FROM src a, src b, src c WHERE a.n + b.n + c.n = 7"
    writing.folder.flow(
        TWO_FILES.replace("src, path: second", "slow, path: second")
        + f"  slow: {{type: sql, inputs: [src], query: '{endless}'}}",
        a="n\n" + "1\n2\n" * 20_000,
    )
    before = writing.contents()
    command = [sys.executable, "-m", "prepline", "run", "flow.yaml"]
    with subprocess.Popen(command, cwd=writing.folder.path, stderr=subprocess.PIPE) as run:
        while run.poll() is None and not list(writing.folder.path.glob(".second*staging")):
            time.sleep(0.02)
        run.send_signal(signal.SIGINT)
        message = run.stderr.read().decode()
    assert (run.returncode, message) == (130, "No target was changed.\nInterrupted.\n")
    assert writing.contents() == before
