"""A text file's unused columns are not read, so no column that a query does use may be missed."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pytest
from hypothesis import Phase, given, settings
from preview.random_flows import flows, lay_out
from support import Folder

import prepline
from prepline import trees
from prepline.plan.planner import Plan, values_of
from prepline.plan.workspace import Workspace
from prepline.project import Project

ROWS = "a,c,d\n1,9,5\n2,7,5\n3,8,6\n"
QUERIES = [
    "SELECT * RENAME (a AS b) FROM s",
    "SELECT *, 0 AS e FROM (SELECT * RENAME (a AS b) FROM s)",
    "SELECT a + 0 AS x, x + 0 AS y, y + 0 AS b FROM s",
    "SELECT a AS x, x AS y, y AS b FROM s",
    "SELECT s.a AS b FROM (SELECT s FROM s) AS t",
    "SELECT s.hash() AS b FROM (SELECT a, c FROM s) AS s",
    "SELECT c, a AS b FROM s ORDER BY 1 LIMIT 1",
    "SELECT b FROM (SELECT c, d AS b FROM s ORDER BY 1 DESC LIMIT 1)",
    "SELECT a AS b FROM (SELECT c, a FROM s ORDER BY 1 LIMIT 1)",
    "SELECT a AS b FROM (SELECT c, a FROM s ORDER BY ALL LIMIT 1)",
    "SELECT d AS b FROM (SELECT DISTINCT * FROM s)",
    "SELECT d AS b FROM (SELECT DISTINCT a, d FROM s)",
    "SELECT b FROM (SELECT a, c FROM s) AS t(x, b)",
    "SELECT b FROM (SELECT * FROM s) AS t(x, b)",
    "SELECT b FROM s AS t(x, b)",
    "WITH t(x, b) AS (SELECT * FROM s) SELECT b FROM t",
    "SELECT c_1 AS b FROM (SELECT * FROM s AS l JOIN s AS r ON l.a = r.a + 1)",
    "SELECT c_1 AS b FROM (SELECT *, * FROM s)",
    "SELECT c_1 AS b FROM (SELECT c, c FROM s)",
    "SELECT x.* FROM (SELECT {'b': c} AS x FROM s)",
    "SELECT a AS b FROM s UNION ALL SELECT * FROM (SELECT c FROM s)",
    "WITH t AS (SELECT d - 3 AS e FROM s) SELECT a AS b FROM s WHERE a IN (SELECT e FROM t)",
    "SELECT md5(s::TEXT) AS b FROM s",
    "UNPIVOT s ON a, c INTO NAME name VALUE b",
    "SELECT #2 AS b FROM s",
    "SELECT greatest(*COLUMNS('a|c')) AS b FROM s",
    "SELECT b FROM s UNPIVOT (b FOR name IN (a, c))",
    "SELECT count(*) AS b FROM (SELECT a, d FROM s GROUP BY ALL)",
]


@contextmanager
def planned(flow):
    with Workspace(Project.at(flow.folder)) as workspace:
        yield Plan(workspace, flow, values_of(flow, {}))


def flow_of(folder, query, kept="b"):
    return folder.flow(
        f"""
        nodes:
          s: {{type: source, path: s.csv}}
          query:
            type: sql
            inputs: [s]
            query: |
              {query}
          kept: {{type: select, input: query, columns: [{kept}]}}
          out: {{type: output, input: kept, path: out.csv}}
        """,
        s=ROWS,
    )


@pytest.mark.parametrize("query", QUERIES)
def test_a_users_query_gets_every_column_that_it_reaches(folder, query):
    prepline.run(flow_of(folder, query))
    file = str(folder.path / "s.csv")
    by_hand = f"WITH s AS (FROM read_csv($1)) SELECT b::TEXT FROM ({query})"
    expected = duckdb.execute(by_hand, [file]).fetchall()
    assert sorted(map(tuple, folder.read_csv("out.csv")[1:])) == sorted(expected)


@pytest.mark.parametrize(
    ("query", "kept", "read"),
    [
        ("SELECT * FROM s WHERE c > 1", "a", "ac"),
        ("SELECT *, c + 1 AS b FROM s", "b", "c"),
        ("SELECT d, sum(c) AS b FROM s GROUP BY d", "b", "cd"),
        ("SELECT l.a AS b FROM s AS l JOIN s AS r USING (d)", "b", "ad"),
    ],
)
def test_a_plain_query_leaves_the_other_columns_unread(folder, query, kept, read):
    with planned(flow_of(folder, query, kept)) as plan:
        step = plan.step("kept")
        statement = plan.executor.statement(step.relation.visible(ordered=False), step)
        assert statement.used(plan.step("s")) == list(read)


def test_a_column_alone_is_as_it_is_among_all_the_others():
    @settings(max_examples=15, phases=[Phase.generate])
    @given(flows())
    def check(case):
        files, nodes, ports = case
        with tempfile.TemporaryDirectory() as name:
            folder = Folder(Path(name))
            lay_out(folder, files, ports)
            flow = prepline.Flow({"prepline": 1, "nodes": nodes}, folder.path / "flow.yaml")
            with planned(flow) as plan:
                for step in map(plan.step, ports):
                    rows = step.relation
                    whole = plan.executor.rows(rows.visible(), step)
                    for place, column in enumerate(rows.names):
                        alone = rows.sorted(rows.select(trees.column(column)))
                        assert plan.executor.rows(alone, step) == [(row[place],) for row in whole]
                    assert plan.executor.count(step) == len(whole)

    check()


@pytest.mark.parametrize(
    "query",
    [
        "PIVOT s ON d USING sum(a)",
        "SELECT * FROM (PIVOT s ON c IN (7), d USING sum(a))",
        "SELECT * FROM (PIVOT s ON d IN (SELECT d FROM s) USING sum(a))",
    ],
)
def test_a_pivot_whose_columns_depend_on_the_rows_is_refused(folder, query):
    flow_of(folder, query)
    assert "must list its values" in folder.refusal("query")
