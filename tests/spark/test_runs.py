"""What a run promises, on Spark."""

import os
import socket
import threading

import pytest

import prepline
from prepline.engines.jobs import Job
from prepline.errors import Cancelled
from prepline.runs.engines import refusals
from prepline.runs.production.figures import Figures

TWO_OUTPUTS = """
    nodes:
      t: {type: source, path: t.csv}
      first: {type: output, input: t, path: first.csv}
      it: {%s}
      second: {type: output, input: it, path: second.csv}
    """
ROWS = "id,code\n1,7\n9223372036854775807,x\n"


def files(folder):
    return sorted(path.name for path in folder.path.iterdir())


@pytest.mark.parametrize(
    ("node", "words"),
    [
        ("type: formula, input: t, columns: {a: id - 1, b: id + 1}", '"it", column "b".*overflow'),
        ("type: select, input: t, types: {code: integer}", '"it", types.code.*"x" is not an int'),
    ],
)
def test_a_failure_names_its_node_and_changes_no_target(folder, on_spark, node, words):
    flow = folder.flow(TWO_OUTPUTS % node, t=ROWS, first="old\n")
    with pytest.raises(prepline.PreplineError, match=words):
        on_spark(flow)
    assert folder.read_csv("first.csv") == [["old"]]
    assert files(folder) == ["first.csv", "flow.yaml", "t.csv"]


def test_a_filter_shields_what_follows_it(folder, on_spark):
    text = """
        nodes:
          t: {type: source, path: t.csv}
          known: {type: filter, input: t, where: code <> 'x'}
          read: {type: formula, input: known, columns: {n: code::INT, next: id + 1}}
          large: {type: filter, input: read, where: n > 1 AND n < 9 AND next > n - 9}
          none: {type: filter, input: large, where: "false"}
          out: {type: output, input: large, path: out.csv}
        """
    flow = folder.flow(text, t=ROWS)
    on_spark(flow)
    assert folder.read_csv("out.csv") == [["id", "code", "n", "next"], ["1", "7", "7", "2"]]
    assert on_spark(flow, until="none").row_counts == {"none": 0}


def test_a_random_draw_is_the_same_for_both_ports(folder, on_spark):
    flow = folder.flow("""
        nodes:
          numbers: {type: generate, start: 1, end: 200}
          drawn: {type: filter, input: numbers, where: random() < 0.5}
          again: {type: combine, inputs: [drawn, drawn.excluded]}
          out: {type: output, input: again, path: out.csv}
        """)
    on_spark(flow)
    assert sorted(int(n) for (n,) in folder.read_csv("out.csv")[1:]) == [*range(1, 201)]


def test_a_dry_run_counts_the_changes(folder, on_spark):
    text = """
        nodes:
          t: {type: source, path: t.csv}
          out: {type: output, input: t, path: old.csv, mode: upsert, keys: [id]}
        """
    result = on_spark(folder.flow(text, t=ROWS, old="id,code\n1,a\n"), write=False)
    assert (str(result.outputs[0]), result.engine) == ("1 inserted, 1 updated in old.csv", "spark")
    assert folder.read_csv("old.csv") == [["id", "code"], ["1", "a"]]


def test_cancelling_stops_the_query(folder, on_spark):
    long = "type: sql, query: 'SELECT sum(ascii(md5(range::VARCHAR))) FROM range(200000000)'"
    flow, job = folder.flow(TWO_OUTPUTS % long, t=ROWS), Job()

    def on_progress(progress):
        assert not progress.is_commit, "the query was left to finish"
        if progress.node == "second":
            threading.Timer(1, job.cancel).start()

    with pytest.raises(Cancelled), job.active():
        on_spark(flow, on_progress=on_progress)
    assert files(folder) == ["flow.yaml", "t.csv"]


def test_every_refusal_comes_at_once_and_before_spark_starts(folder):
    text = """
        engine: spark
        nodes:
          t: {type: source, path: t.csv}
          unused: {type: formula, input: t, columns: {a: "gcd(id, 2)", b: "printf('%5x', id)"}}
          fewer: {type: select, input: unused, drop: [a]}
          some: {type: sample, input: fewer, rows: 1}
          out: {type: output, input: some, path: out.csv}
        """
    flow = folder.flow(text, t=ROWS)
    found = [(problem.node, problem.what.partition("(")[0]) for problem in refusals(flow)]
    assert found == [("unused", "printf"), ("some", "hash")]
    assert "seeded random sample" in folder.command("check", "flow.yaml").stderr
    # No Spark answers there, so the refusals came first.
    done = folder.command("run", "flow.yaml", "--master", f"sc://127.0.0.1:{closed_port()}")
    assert done.returncode == 1
    assert "%5x" in done.stderr
    assert "engine duckdb" in done.stderr
    assert prepline.run(flow, engine="duckdb").row_counts == {"out": 1}


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.mark.parametrize(
    ("master", "words"),
    [
        ("spark://127.0.0.1:{port}", r"does not answer at spark://127.0.0.1:\d+ "),
        ("sc://127.0.0.1:{port}/;token=secret", r"does not answer at sc://127.0.0.1:\d+ "),
        ("127.0.0.1:7077", "spark.master.* is no Spark master"),
    ],
)
def test_a_wrong_master_is_reported_at_once(folder, master, words):
    folder.write("prepline.toml", f'[spark]\nmaster = "{master.format(port=closed_port())}"\n')
    flow = folder.flow(TWO_OUTPUTS % "type: limit, input: t, rows: 1", t=ROWS)
    with pytest.raises(prepline.PreplineError, match=words):
        prepline.run(flow, engine="spark")
    assert files(folder) == ["flow.yaml", "prepline.toml", "t.csv"]


def test_missing_java_is_named(folder, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(folder.path))
    flow = folder.flow(TWO_OUTPUTS % "type: limit, input: t, rows: 1", t=ROWS)
    with pytest.raises(prepline.PreplineError, match="needs Java 17"):
        prepline.run(flow, engine="spark")


@pytest.mark.skipif("PREPLINE_TEST_SPARK" in os.environ, reason="Spark Connect gives no counts")
def test_the_history_has_rows_and_time_for_the_nodes(folder, on_spark):
    text = """
        nodes:
          t: {type: source, path: t.csv}
          small: {type: filter, input: t, where: n < 5}
          odd: {type: formula, input: small, columns: {odd: n % 2}}
          sums:
            {type: aggregate, input: odd, group_by: [odd], measures: [{name: c, function: count}]}
          both: {type: combine, inputs: [sums, sums]}
          out: {type: output, input: both, path: out.csv}
        """
    figures = Figures()
    with Job(observer=figures).active():
        on_spark(folder.flow(text, t="n\n" + "".join(f"{n}\n" for n in range(9))))
    *above, last = figures.of_nodes()
    counts = {one.node: one.rows for one in (*above, last) if one.is_exact}
    assert counts == {"t": 9, "small": 5, "odd": 5, "sums": 2, "both": 4, "out": 4}
    assert last.seconds > 0
    assert {(one.seconds, one.timed_with) for one in above} == {(None, "out")}


def test_rows_that_spark_can_do_without_get_no_false_count(folder, on_spark):
    text = """
        nodes:
          t: {type: source, path: t.csv}
          none: {type: filter, input: t, where: n > 9}
          u: {type: source, path: t.csv}
          both: {type: join, left: u, right: none, keys: [{left: n, right: n}]}
          out: {type: output, input: both, path: out.parquet}
        """
    figures = Figures()
    with Job(observer=figures).active():
        assert on_spark(folder.flow(text, t="n\n1\n2\n")).row_counts == {"out": 0}
    counts = {one.node: one.rows for one in figures.of_nodes() if one.is_exact}
    assert counts.items() <= {"t": 2, "none": 0, "u": 2, "both": 0, "out": 0}.items()
