"""Exported SQL, in a Spark session that knows nothing of Prepline, gives the rows of the run."""

import duckdb
import pytest

from prepline import PreplineError
from prepline.exporting.script import export_sql

ORDERS = (
    "id,customer,amount,day,at,note,none\r\n"
    '9007199254740993,1,2.50,2025-01-03,2025-01-03T9:05,"two\r\nlines",\r\n'
    ",,,,,,\r\n"
    '2,2,10.25,2025-02-01,2025-01-03 10:00:00.123456,"say ""hi"", \\ ${x}",\r\n'
    "3,1,,2025-02-07,, spaced ,\r\n"
    '4,9,7.00,2025-03-01,2025-03-01,"",\r\n'
)


def run_script(spark, export):
    """Each output's header and rows, as text."""
    session = spark.newSession()
    for statement in export.statements:
        session.sql(statement)
    results = {output: session.sql(query) for output, query in export.queries.items()}
    return {
        output: [rows.columns, *([v if v is None else str(v) for v in r] for r in rows.collect())]
        for output, rows in results.items()
    }


def test_files_joins_totals_and_order(folder, spark):
    for number, order in ((1, "id, who"), (2, "who, id")):
        people = f"SELECT {order} FROM (SELECT {number} AS id, {{'name': 'n{number}'}} AS who)"
        duckdb.sql(people).write_parquet(str(folder.path / f"people [{number}].parquet"))
    flow = folder.flow(
        r"""
        name: "ends in \\"
        variables: {floor: {type: number, default: 1}}
        nodes:
          orders: {type: source, path: orders.csv, label: "${env:HOME}\nSELECT 1"}
          people: {type: source, path: "people*.parquet"}
          goals: {type: enter_data, columns: [customer, goal], rows: [[1, 0.5], [2]]}
          large: {type: filter, input: orders, where: amount > $floor AND day < today()}
          named:
            type: join
            left: large
            right: people
            how: left
            keys: [{left: customer, right: id}]
            expect: many_to_one
          aimed:
            {type: join, how: left, left: named, right: goals,
             keys: [{left: customer, right: customer}]}
          totals:
            type: aggregate
            input: aimed
            group_by: [who.name, goal]
            measures: [{name: total, function: sum, column: amount}]
          ranked: {type: sort, input: totals, by: [{column: total, descending: true}]}
          all: {type: output, input: orders, path: all.csv}
          best: {type: output, input: ranked, path: best.csv}
          small: {type: output, input: large.excluded, path: small.csv}
        """,
        orders=ORDERS,
    )
    found = run_script(spark, export_sql(flow, engine="spark"))
    assert found == {output: folder.rows(output) for output in ("all", "best", "small")}


def test_spelt_numbers_and_files_with_other_columns(folder, spark):
    folder.write("parts/1.csv", 'n,price\n1,"$1,200.50"\n')
    folder.write("parts/2.csv", "rate,n\n2.5e-3,2.5\n")
    flow = folder.flow(
        "nodes: {rows: {type: source, path: parts, file_column: file, types: {price: decimal}}}"
    )
    assert run_script(spark, export_sql(flow, engine="spark")) == {"rows": folder.rows("rows")}


def test_a_stored_step_a_named_table_and_a_time(folder, spark):
    flow = folder.flow(
        """
        nodes:
          staff: {type: source, path: staff.csv}
          levels:
            {type: hierarchy, input: staff, id: id, parent: boss,
             measures: [{name: l, function: level}]}
          timed: {type: formula, input: levels, columns: {starts: "TIME '09:30:00'"}}
        """,
        staff="id,boss\n2,1\n1,\n",
    )
    rows = "SELECT * FROM VALUES (2L, 1L), (1L, NULL) AS staff(id, boss)"
    spark.sql(f"CREATE OR REPLACE GLOBAL TEMPORARY VIEW exported_staff AS {rows}")
    export = export_sql(flow, engine="spark", tables={"staff": "global_temp.exported_staff"})
    assert "CACHE TABLE" in export.sql
    assert run_script(spark, export) == {"timed": folder.rows("timed")}


def test_a_misfit_or_a_failed_check_stops_the_script(folder, spark):
    from py4j.protocol import Py4JJavaError
    from pyspark.errors import PySparkException

    flow = folder.flow(
        """
        nodes:
          rows: {type: source, path: rows.csv}
          checked: {type: check, input: rows, rules: [{rule: unique, columns: [n]}]}
        """,
        rows='\ufeffn\n1.5\n""\n\n2.5\n',
    )
    export = export_sql(flow, engine="spark", node="checked")
    assert run_script(spark, export) == {"checked": folder.rows("checked")}
    for rows, said in (
        ("n\n1.55\n", '"1.55" does not fit'),
        ("n\n1\n1\n", 'node "checked"'),
        ("m,n\n1,2\n", "the header of"),
    ):
        folder.write("rows.csv", rows)
        with pytest.raises((PySparkException, Py4JJavaError), match=said):
            run_script(spark, export)


def test_what_spark_lacks_is_refused_by_name(folder):
    folder.write("old.csv", "name\nLefèvre\n".encode("cp1252"))
    flow = folder.flow(
        """
        nodes:
          old: {type: source, path: old.csv}
          one: {type: generate, start: 1, end: 1}
          odd: {type: formula, input: one, columns: {x: "jaro_similarity('a', value::TEXT)"}}
        """
    )
    with pytest.raises(PreplineError) as caught:
        export_sql(flow, engine="spark")
    assert [problem.node for problem in caught.value.problems] == ["old", "odd"]
    assert "jaro_similarity" in str(caught.value)
