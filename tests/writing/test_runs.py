"""What a run computes, what it refuses, and in which order it writes."""

import duckdb
import pytest
from support import cells

import prepline
from prepline.connectors.source import Source
from prepline.engines.duckdb import DuckDB
from prepline.runs.intent import TargetUse, VariableUse, intent_of

NUMBERS = "n\n1\n2\n3\n"
COPY = """
nodes:
  src: {type: source, path: a.csv}
  out: {type: output, input: src, path: out.csv}
"""


@pytest.fixture
def statements(monkeypatch):
    """All the SQL that the engine runs."""
    seen, rows, store = [], DuckDB.rows, DuckDB.store
    monkeypatch.setattr(DuckDB, "rows", lambda self, sql: seen.append(sql) or rows(self, sql))
    monkeypatch.setattr(
        DuckDB, "store", lambda self, sql, **more: seen.append(sql) or store(self, sql, **more)
    )
    return seen


def test_a_run_ignores_scan_and_samples(folder):
    flow = folder.flow(
        COPY.replace("a.csv", "a.csv, sample: {rows: 1}") + "preview: {scan: 1}", a=NUMBERS
    )
    assert prepline.run(flow).row_counts == {"out": 3}


@pytest.mark.parametrize(
    ("more", "options", "word"),
    [
        ("variables: {unused: {type: number}}", {}, "unused"),
        ("", {"variables": {"stray": 1}}, "stray"),
        ("nmae: x", {}, "nmae"),
        ("", {"until": "otu"}, '"out"'),
        ("", {"engine": "steam"}, "steam"),
        ("  two: {type: output, input: src, path: out.csv}", {}, "undo"),
        ("  two: {type: ouput, input: src, path: two.csv}", {}, "ouput"),
        ("  two: {type: output, input: src, path: two.csv, columns: {a: m}}", {}, '"m"'),
        ("  sure: {type: check, input: src, rules: 5}", {}, "sure"),
        (
            "  f: {type: formula, input: src, columns: {m: 'CAST(n * 100 AS TINYINT)'}}\n"
            "  two: {type: output, input: f, path: sub/two.csv}",
            {},
            '"f"',
        ),
        (
            "  twice: {type: combine, inputs: [src, src]}\n"
            "  j: {type: join, left: src, right: twice, keys: [{left: n, right: n}],"
            " expect: one_to_one}",
            {},
            '"j"',
        ),
    ],
)
def test_nothing_is_written_if(writing, more, options, word):
    flow = writing.folder.flow(COPY + more, a=NUMBERS)
    before = writing.contents()
    with pytest.raises(prepline.PreplineError, match=word):
        prepline.run(flow, **options)
    assert writing.contents() == before


def test_a_stand_in_is_refused(folder, monkeypatch):
    monkeypatch.setattr(Source, "stand_in", "Export Account first.")
    with pytest.raises(prepline.PreplineError, match=r'"src".*Export Account'):
        prepline.run(folder.flow(COPY, a=NUMBERS))
    assert not (folder.path / "out.csv").exists()


def test_a_broken_node_that_no_output_needs_is_only_mentioned(folder):
    flow = folder.flow(COPY + "  aside: {type: filter, input: src, where: m > 1}", a=NUMBERS)
    result = prepline.run(flow)
    assert (result.is_written, [notice.node for notice in result.notices]) == (True, ["aside"])


def test_a_value_that_fails_only_a_node_that_no_output_needs_stops_nothing(folder):
    aside = "  aside: {type: select, input: src, types: {n: integer}}"
    assert prepline.run(folder.flow(COPY + aside, a="n\n1\nmany\n")).row_counts == {"out": 2}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("path: log.csv, mode: append", 'no column "n"'),
        ("path: out.csv", 'would undo what "out" writes'),
        ("path: log.csv, mode: append, columns: {id: n}", None),
        ("path: out.csv, mode: append", None),
        ("path: later.csv, mode: update, keys: [n]", None),
    ],
)
def test_a_check_finds_what_a_run_would_refuse_about_its_targets(folder, settings, words):
    more = f"  two: {{type: output, input: src, {settings}}}"
    problems = prepline.check(folder.flow(COPY + more, a=NUMBERS, log="id\n1\n", out="old\n1\n"))
    assert [(p.node, words in p.message) for p in problems] == [("two", True)] * bool(words)


def test_a_disabled_output_is_not_written(folder):
    more = "  two: {type: output, input: src, path: two.csv, disabled_by: skip}\n"
    flow = folder.flow(COPY + more + "variables: {skip: {type: boolean}}", a=NUMBERS)
    assert [use.node for use in intent_of(flow, {"skip": True}).targets] == ["out"]
    assert prepline.run(flow, {"skip": True}).row_counts == {"out": 3}
    assert not (folder.path / "two.csv").exists()
    assert prepline.run(flow, {"skip": False}).row_counts == {"out": 3, "two": 3}


def test_code_that_feeds_no_output_is_not_run(folder):
    more = "  aside: {type: python, inputs: [src], code: raise ValueError}"
    assert prepline.run(folder.flow(COPY + more, a=NUMBERS)).notices == []


def test_until_writes_only_that_output(folder):
    flow = folder.flow(COPY + "  next: {type: output, input: out, path: next.csv}", a=NUMBERS)
    result = prepline.run(flow, until="src")
    assert (result.row_counts, result.is_written) == ({"src": 3}, False)
    prepline.run(flow, until="next")
    assert {path.name for path in folder.path.glob("*.csv")} == {"a.csv", "next.csv"}


def test_outputs_apply_in_their_order_and_sources_see_none_of_them(folder):
    flow = folder.flow(
        """
        nodes:
          old: {type: source, path: log.csv}
          new: {type: formula, input: old, columns: {seen: seen + 1}}
          add: {type: output, input: new, path: log.csv, mode: append, order: 2}
          clear: {type: output, input: old, path: log.csv, mode: delete, keys: [id], order: 1}
          copy: {type: output, input: old, path: copy.csv}
        """,
        log="id,seen\n1,0\n",
    )
    flow.data["nodes"]["add"] |= {"mode": "upsert", "keys": ["id"]}
    (notice,) = prepline.run(flow.changed(flow.data), write=False).notices
    assert (notice.node, '"clear"' in notice.message) == ("add", True)
    assert [output.node for output in prepline.run(flow).outputs] == ["clear", "add", "copy"]
    assert folder.read_csv("log.csv") == cells("id|seen\n1|1")
    assert folder.read_csv("copy.csv") == cells("id|seen\n1|0")


def test_a_type_that_widens_late_writes_each_row_once(folder):
    flow = folder.flow(
        """
        nodes:
          small: {type: source, path: a.csv}
          large: {type: source, path: b.csv}
          first: {type: sql, inputs: [large], query: SELECT n FROM large LIMIT 1}
          log: {type: output, input: small, path: log.csv, mode: append}
          top: {type: output, input: first, path: top.csv}
          all: {type: output, input: large, path: all.csv}
        """,
        a=NUMBERS,
        b="n\n" + "1\n" * 600_000 + "2.5\n",
    )
    prepline.run(flow)
    assert folder.read_csv("log.csv") == cells(NUMBERS)
    assert folder.read_csv("top.csv") == cells("n\n1.0")
    assert (folder.path / "all.csv").read_text().endswith("1.0\n2.5\n")


@pytest.mark.parametrize("format", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("where", "is_sorted"), [("k < 7", False), ("k IN (0, 2, 3, 5, 8, 9, 12)", True)]
)
def test_rows_keep_their_order_and_are_sorted_only_where_they_must_be(
    folder, statements, format, where, is_sorted
):
    rows = "SELECT range AS n, hash(range) % 13 AS k, md5(range::TEXT) AS t FROM range(400000)"
    duckdb.execute(f"COPY ({rows}) TO '{folder.path / f'a.{format}'}'")
    flow = folder.flow(
        f"""
        nodes:
          src: {{type: source, path: a.{format}}}
          some: {{type: filter, input: src, where: "{where}"}}
          out: {{type: output, input: some, path: out.csv, columns: {{n: n}}}}
        """
    )
    prepline.run(flow)
    expected = duckdb.execute(f"SELECT n FROM ({rows}) WHERE {where} ORDER BY n").fetchall()
    assert folder.read_csv("out.csv")[1:] == [[str(n)] for (n,) in expected]
    assert ["ORDER BY" in sql for sql in statements if sql.startswith("COPY")] == [is_sorted]


@pytest.mark.parametrize(
    ("node", "expected", "is_sorted"),
    [
        ("type: combine, inputs: [src, again]", [*range(300_000)] * 2, False),
        (
            "type: sort, input: src, by: [{column: n, descending: true}]",
            range(299_999, -1, -1),
            True,
        ),
        ("type: unpivot, input: src, columns: [a, b]", sorted([*range(300_000)] * 2), False),
    ],
    ids=["union", "sort", "unpivot"],
)
def test_rows_that_are_stacked_or_repeated_keep_their_order(
    folder, statements, node, expected, is_sorted
):
    rows = "SELECT range AS n, md5(range::TEXT) AS a, 'x' AS b FROM range(300000)"
    duckdb.execute(f"COPY ({rows}) TO '{folder.path / 'a.parquet'}' (ROW_GROUP_SIZE 30000)")
    flow = folder.flow(
        f"""
        nodes:
          src: {{type: source, path: a.parquet}}
          again: {{type: source, path: a.parquet}}
          made: {{{node}}}
          out: {{type: output, input: made, path: out.csv, columns: {{n: n}}}}
        """
    )
    prepline.run(flow)
    assert (folder.path / "out.csv").read_text().split()[1:] == list(map(str, expected))
    assert ["ORDER BY" in sql for sql in statements if sql.startswith("COPY")] == [is_sorted]


def test_a_summary_that_two_outputs_share_is_computed_once(folder, statements):
    flow = folder.flow(
        """
        nodes:
          src: {type: source, path: a.csv}
          sums: {type: aggregate, input: src, group_by: [n], measures: [{name: c, function: count}]}
          one: {type: output, input: sums, path: one.csv}
          two: {type: output, input: sums, path: two.json}
        """,
        a=NUMBERS,
    )
    prepline.run(flow)
    assert sum('"sums" AS' in sql and "GROUP BY" in sql for sql in statements) == 1


def test_a_checkpoint_that_cannot_be_saved_fails_the_run(folder):
    flow = folder.flow(COPY.replace("a.csv", "a.csv, checkpoint: on"), a=NUMBERS)
    assert prepline.run(flow).row_counts == {"out": 3}
    start = DuckDB.__init__

    def with_no_room(engine, *arguments):
        start(engine, *arguments)
        (engine.scratch / "kept_1.duckdb").mkdir()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DuckDB, "__init__", with_no_room)
        with pytest.raises(prepline.PreplineError, match='"src", checkpoint'):
            prepline.run(flow)


def test_a_file_named_on_the_command_line_can_be_written(folder, tmp_path_factory):
    folder.flow(COPY.replace("out.csv", "'${to}', mode: append") + "variables: {to: {type: file}}")
    folder.write("a.csv", NUMBERS)
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    for _ in range(2):
        done = folder.command("run", folder.path / "flow.yaml", "--var", "to=x.csv", cwd=elsewhere)
        assert done.stdout.startswith("out: 3 rows appended to "), done.stderr
    assert [path.read_text() for path in elsewhere.iterdir()] == [NUMBERS + "1\n2\n3\n"]


def test_the_intent_of_a_run(folder):
    flow = folder.flow(
        COPY.replace("out.csv", "'${name}.csv'")
        + "  two: {type: output, input: src, path: '${year}.csv', mode: append}\n"
        + "variables: {name: {type: text, default: x}, year: {type: number}}"
    )
    intent = intent_of(flow)
    assert intent.variables[0] == VariableUse("name", "text", "x", True, None)
    assert intent.targets[0] == TargetUse("out", "x.csv", "overwrite", None)
    assert "no value" in intent.variables[1].problem
    assert "no value" in intent.targets[1].problem
    assert intent_of(flow, {"year": 2025}).targets[1].target == "2025.csv"
