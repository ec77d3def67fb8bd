"""What planning leaves out to be quick must never change a result."""

import gc
import json

import duckdb
import pytest
import sqlglot
from support import statements_of_a_run

import prepline
from prepline import trees
from prepline.plan.outline import Outline

ROWS = 300_000  # several row groups, and enough bytes for the planner to ask about their order


@pytest.fixture
def large(folder):
    rows = duckdb.sql(f"SELECT range AS id, hash(range) AS noise FROM range({ROWS})")
    rows.to_parquet(str(folder.path / "large.parquet"), row_group_size=10_000)
    return folder


@pytest.mark.parametrize("where", ["id % 10 < 7", "id % 10 IN (0, 1, 2, 3, 4, 5, 6, 77, 88)"])
def test_a_limit_gives_the_first_rows_with_or_without_sorting(large, where):
    flow = large.flow(f"""
        nodes:
          large: {{type: source, path: large.parquet}}
          some: {{type: filter, input: large, where: "{where}"}}
          first: {{type: limit, input: some, rows: 100000}}
          out: {{type: output, input: first, path: out.csv}}
    """)
    (sql,) = statements_of_a_run(flow)
    assert "ORDER BY" not in sql or " IN " in where  # which the engine may make a join
    expected = [n for n in range(ROWS) if n % 10 < 7][:100_000]
    assert [int(row[0]) for row in large.read_csv("out.csv")[1:]] == expected


def test_a_limit_below_a_sort_is_still_sorted(large):
    large.flow("""
        nodes:
          large: {type: source, path: large.parquet}
          sorted: {type: sort, input: large, by: [{column: id, descending: true}]}
          first: {type: limit, input: sorted, rows: 2}
    """)
    assert [row[0] for row in large.rows("first")[1:]] == [str(ROWS - 1), str(ROWS - 2)]


@pytest.mark.parametrize("descending", [False, True])
def test_rows_keep_their_order_into_and_out_of_python(large, descending):
    by = "[{column: id, descending: true}]" if descending else "[]"
    flow = large.flow(f"""
        nodes:
          large: {{type: source, path: large.parquet}}
          sorted: {{type: sort, input: large, by: {by}}}
          coded: {{type: python, inputs: [sorted], code: "def transform(t): return t.slice(1)"}}
          out: {{type: output, input: coded, path: out.csv}}
    """)
    into, out_of = statements_of_a_run(flow)
    assert ("ORDER BY" in into, "ORDER BY" in out_of) == (descending, False)
    expected = sorted(range(ROWS), reverse=descending)[1:]
    assert [int(row[0]) for row in large.read_csv("out.csv")[1:]] == expected


def test_a_long_chain_of_unions_keeps_its_order(folder):
    nodes = ["u0: {type: generate, start: 2, end: 1, step: -1}"]
    for n in range(1, 30):
        nodes.append(f"g{n}: {{type: generate, start: {2 * n + 2}, end: {2 * n + 1}, step: -1}}")
        nodes.append(f"u{n}: {{type: combine, inputs: [g{n}, u{n - 1}]}}")
    folder.flow("nodes:\n  " + "\n  ".join(nodes))
    assert [int(value) for (value,) in folder.rows("u29")[1:]] == list(range(60, 0, -1))


LINKS = {
    "join": "join, left: {0}, right: two, how: left, keys: [{{left: id, right: id}}]",
    "split": "split, input: {0}, column: tag, to: rows",
}


def long_chain(folder, link, *below):
    nodes = [
        "two: {type: enter_data, columns: [id], rows: [[2]]}",
        "rows: {type: source, path: rows.csv}",
        "n0: {type: sort, input: rows, by: [{column: id, descending: true}]}",
        *(f"n{n + 1}: {{type: {LINKS[link].format(f'n{n}')}}}" for n in range(30)),
    ]
    rows = "id,tag\n" + "".join(f'{n},"b,a"\n' for n in range(60))
    folder.flow("nodes:\n  " + "\n  ".join([*nodes, *below]), rows=rows)


@pytest.mark.parametrize(("link", "tags"), [("join", ["b,a"]), ("split", ["b", "a"])])
def test_a_long_chain_of_joins_or_splits_keeps_its_order(folder, link, tags):
    long_chain(folder, link)
    assert folder.rows("n30")[1:] == [[str(n), tag] for n in range(59, -1, -1) for tag in tags]


def test_a_draw_within_groups_does_not_depend_on_the_other_groups(folder):
    def drawn(where):
        long_chain(folder, "split", "some: {type: sample, input: n30, rows: 1, group_by: [id]}")
        text = (folder.path / "flow.yaml").read_text()
        cut = f"  cut: {{type: filter, input: rows, where: {where}}}"
        folder.write(
            "flow.yaml", text.replace("sort, input: rows", "sort, input: cut") + "\n" + cut
        )
        return folder.rows("some")[1:]

    every = drawn("id >= 0")
    assert {tag for _, tag in every} == {"a", "b"}
    assert drawn("id < 33") == every[-33:]


def test_a_sort_below_a_sort_breaks_ties_by_it_whatever_they_share(folder):
    nodes = """
        nodes:
          rows: {type: source, path: rows.csv}
          one: {type: sort, input: rows, by: [{column: a}, {column: b, descending: true}]}
          two: {type: sort, input: one, by: [{column: c}]}
          three: {type: sort, input: two, by: [{column: a, descending: true}, {column: a}]}
          changed: {type: formula, input: three, columns: {a: "0"}}
          four: {type: sort, input: changed, by: [{column: a}]}
    """
    folder.flow(nodes, rows="id,a,b,c\n1,1,1,1\n2,2,1,2\n3,2,1,1\n4,2,2,2\n5,1,1,1\n")
    for node in ("three", "four"):
        assert [row[0] for row in folder.rows(node)[1:]] == ["3", "4", "2", "1", "5"]


@pytest.mark.parametrize(("where", "is_kept"), [("id > 1", False), ("id % 9 = 2", True)])
def test_a_shared_filter_is_computed_once_unless_it_is_quicker_repeated(large, where, is_kept):
    flow = large.flow(f"""
        nodes:
          large: {{type: source, path: large.parquet}}
          some: {{type: filter, input: large, where: {where}}}
          up: {{type: aggregate, input: some, measures: [{{name: n, function: first, column: id}}]}}
          row: {{type: join, left: some, right: up, how: semi, keys: [{{left: id, right: n}}]}}
          out: {{type: output, input: row, columns: {{id: id}}, path: out.csv}}
    """)
    (sql,) = statements_of_a_run(flow)
    assert ('"some" AS MATERIALIZED' in sql) == is_kept
    assert large.read_csv("out.csv") == [["id"], ["2"]]


def chain_of_checks(folder, count, first="{type: select, input: rows}"):
    nodes = ["rows: {type: source, path: rows.csv}", f"n0: {first}"]
    nodes += (
        f"n{n + 1}: {{type: check, input: n{n}, rules: [{{rule: range, column: id, min: {n}}}]}}"
        for n in range(count)
    )
    # Above a filter, each guard needs a query of its own.
    nodes.append(f"some: {{type: filter, input: n{count}, where: id > 0}}")
    nodes.append("out: {type: output, input: some, columns: {id: id}, path: out.csv}")
    return folder.flow("nodes:\n  " + "\n  ".join(nodes), rows="id,code\n31,x\n30,y\n")


def test_a_guard_far_down_a_chain_does_not_compute_all_of_it_again(folder):
    statements = statements_of_a_run(chain_of_checks(folder, 30))
    assert max(sql.count("MATERIALIZED") for sql in statements) < 15
    assert folder.read_csv("out.csv") == [["id"], ["31"], ["30"]]
    with pytest.raises(prepline.PreplineError, match=r'"n32".*such as "30"'):
        prepline.run(chain_of_checks(folder, 40))


def test_cutting_a_chain_does_not_fail_on_a_column_that_nothing_uses(folder):
    failing = "{type: formula, input: rows, columns: {unused: 'CAST(code AS INTEGER)'}}"
    prepline.run(chain_of_checks(folder, 10, failing))
    assert folder.read_csv("out.csv") == [["id"], ["31"], ["30"]]


@pytest.mark.parametrize(
    ("query", "takes"),
    [
        ('SELECT "a", "b", "c" FROM t WHERE "c" > 1', "ac"),
        ('SELECT "b" AS "a", "a" AS "c" FROM t', "b"),
        ('SELECT "a", "b" AS "d" FROM t ORDER BY "d" LIMIT 1', "ab"),
        ('SELECT *, "b" + 1 AS "d" FROM t', "ab"),
        ('SELECT "a", "b" FROM t GROUP BY "a", "b"', "ab"),
        ('SELECT DISTINCT "a", "b" FROM t', "abc"),
        ('SELECT "a", "b" FROM t GROUP BY ALL', "abc"),
        ('SELECT "b", "a" FROM t ORDER BY 1 DESC LIMIT 1', "abc"),
        ('SELECT "b", "a" FROM t ORDER BY ALL DESC LIMIT 1', "abc"),
        ('SELECT "a" FROM (SELECT DISTINCT * FROM t) AS u', "abc"),
        ('SELECT "a" FROM t AS u("c", "b", "a")', "abc"),
        ("SELECT hash(t) AS a FROM t", "abc"),
        ("SELECT hash(*COLUMNS(*)) AS a FROM t", "abc"),
        ('SELECT "a" FROM t NATURAL JOIN t AS u', "abc"),
    ],
)
def test_a_query_needs_only_the_columns_that_its_outline_takes(query, takes):
    def column_a(sql, names):
        rows = "(VALUES (1, 5, 2), (1, 6, 1), (1, 6, 3), (2, 4, 2)) AS v(a, b, c)"
        return duckdb.sql(
            f"WITH t AS (SELECT {', '.join(names)} FROM {rows}) SELECT a FROM ({sql}) ORDER BY a"
        ).fetchall()

    outline = Outline(sqlglot.parse_one(query, dialect="duckdb"))
    taken = outline.takes({"a"})
    assert "".join(name for name in "abc" if taken & {name, "*"}) == takes
    assert column_a(outline.sql({"a"}), takes) == column_a(query, "abc")


@pytest.mark.parametrize(
    "call", ["current_setting('temp_directory')", "'SELECT 1'.JSON_serialize_plan()", "sleep_ms(1)"]
)
def test_a_flow_cannot_reach_into_the_engine(folder, call):
    folder.flow(f"""
        nodes:
          one: {{type: generate, start: 1, end: 1}}
          formula: {{type: formula, input: one, columns: {{x: "{call}"}}}}
          query: {{type: sql, query: "SELECT {call}"}}
    """)
    assert "reaches into the engine" in folder.refusal("formula")
    assert "reaches into the engine" in folder.refusal("query")


def test_a_query_that_gives_a_name_twice_says_what_became_of_it(folder):
    folder.flow("""
        nodes:
          one: {type: generate, name: v, start: 1, end: 1}
          twice: {type: sql, inputs: [one], query: "SELECT v, v FROM one"}
    """)
    (notice,) = folder.preview("twice").notices
    assert 'the second is named "v_1"' in notice.message


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * REPLACE (-a % 2 + 1 AS a), t.b * 2 - 1 AS c FROM (SELECT * FROM u) AS t "
        "WHERE NOT (a = 1 OR a <> 2 AND a > 3) AND b IS NULL ORDER BY a DESC LIMIT 3",
        "SELECT CASE WHEN a >= 1 THEN TRUE END, if(a < 1, 'x', NULL), coalesce(a, hash(b)), "
        "CAST(a AS DECIMAL(9, 2)), count(*), sum(a), min(a), max(a) FROM t GROUP BY a HAVING a<=1",
        "SELECT a FROM t QUALIFY row_number() OVER (PARTITION BY a ROWS 1 PRECEDING) = 1",
    ],
)
def test_the_trees_that_are_written_without_a_copy_stay_as_they_were(query):
    tree = sqlglot.parse_one(query, dialect="duckdb")
    assert {*map(type, trees.nodes(tree))} <= trees.WRITTEN_AS_THEY_ARE
    before = repr(tree)
    trees.to_sql(tree)
    assert repr(tree) == before


def test_a_run_leaves_the_garbage_collector_as_it_was(folder):
    before = gc.get_threshold()
    with pytest.raises(prepline.PreplineError):
        prepline.run(folder.flow("nodes: {out: {type: output, input: lost, path: out.csv}}"))
    assert gc.get_threshold() == before


def test_the_end_of_a_long_chain_of_checks_is_previewed(folder):
    nodes = {"n0": {"type": "source", "path": "src.csv"}}
    for number in range(1, 301):
        rule = {"rule": "range", "column": "a", "min": -number}
        nodes[f"n{number}"] = {"type": "check", "input": f"n{number - 1}", "rules": [rule]}
    nodes["n300"]["checkpoint"] = "on"
    folder.flow(f"nodes: {json.dumps(nodes)}", src="a\n1\n")
    assert folder.rows("n300", scan="auto") == [["a"], ["1"]]
