"""A run checks rows as they pass where it can, and never misses one that breaks a rule."""

import duckdb
import pytest
from support import Statements, statements_of_a_run

import prepline
from prepline.engines.jobs import Job

ROWS = 300_000  # the engine could skip the last row group
CHECK = "type: check, rules: [{rule: range, column: size, max: 9}]"
PARSE = "{action: parse_date, columns: [day], date_format: '%d/%m/%Y'}"
GUARDED = {
    CHECK: 'such as "10"',
    f"type: clean, steps: [{PARSE}]": '"31/02/2025" is not a date',
    f"type: clean, column_names: title_case, steps: [{{action: trim}}, {PARSE}, "
    "{action: fill_nulls, columns: [day], value: 2000-01-01}]": '"31/02/2025" is not a date',
    "type: clean, steps: [{action: extract, columns: [code], pattern: '^a'}, "
    "{action: trim}]": '"b,c,d" in "code" has no match',
    "type: select, types: {day: date}, date_format: '%d/%m/%Y'": '"31/02/2025" is not a date',
    "type: split, column: code, is_pattern: true": '"b,c,d" in "code" has 3 parts',
    "type: unpivot, columns: [big, share]": "would round 9007199254740993",
    "type: pivot, group_by: [id], names_from: code, function: sum, values_from: size, "
    "names: [a]": 'holds "b,c,d"',
}
COUNT = "{type: aggregate, input: it, measures: [{name: n, function: count}]}"
# Each lets the engine leave the last row of `it` unread, or its columns.
SKIPPING = [
    "{type: filter, input: it, where: id < 5}",
    "{type: limit, input: it, rows: 5}",
    "{type: join, left: it, right: few, how: semi, keys: [{left: id, right: value}]}",
    "{type: sql, inputs: [it], query: SELECT id FROM it WHERE id < 5}",
    "{type: select, input: it, columns: [id]}",
    COUNT,
    "{type: aggregate, input: it, measures: [{name: n, function: min, column: id}]}",
]


def flow_of(folder, guarded, below="{type: select, input: it}", *, is_spoilt, rows=100):
    last = f"{is_spoilt} AND range = {rows - 1}"
    duckdb.sql(
        f"SELECT range AS id, if({last}, 10, 1) AS size, if({last}, 'b,c,d', 'a') AS code, "
        f"if({last}, '31/02/2025', '01/02/2025') AS day, 0.5::DOUBLE AS share, "
        f"if({last}, 9007199254740993, 1) AS big FROM range({rows})"
    ).to_parquet(str(folder.path / "rows.parquet"), row_group_size=10_000)
    return folder.flow(f"""
        nodes:
          rows: {{type: source, path: rows.parquet}}
          few: {{type: generate, start: 1, end: 3}}
          it: {{input: rows, {guarded}}}
          below: {below}
          out: {{type: output, input: below, path: out.csv}}
    """)


@pytest.mark.parametrize("guarded", GUARDED)
def test_sound_rows_are_read_once_and_give_what_a_preview_shows(folder, guarded):
    assert len(statements_of_a_run(flow_of(folder, guarded, is_spoilt=False))) == 1
    assert folder.read_csv("out.csv") == folder.rows("below")


@pytest.mark.parametrize(("guarded", "message"), GUARDED.items())
def test_a_bad_row_is_named_though_no_column_is_used(folder, guarded, message):
    flow, seen = flow_of(folder, guarded, COUNT, is_spoilt=True), Statements()
    with pytest.raises(prepline.PreplineError) as caught, Job(observer=seen).active():
        prepline.run(flow)
    assert (caught.value.node, len(seen.sql)) == ("it", 2)
    assert message in caught.value.message
    assert not (folder.path / "out.csv").exists()


@pytest.mark.parametrize("below", SKIPPING)
def test_a_bad_row_is_found_though_it_would_not_reach_the_output(folder, below):
    with pytest.raises(prepline.PreplineError, match='such as "10"'):
        prepline.run(flow_of(folder, CHECK, below, is_spoilt=True, rows=ROWS))


@pytest.mark.parametrize(
    ("rows", "message"),
    [("1,\n2,1\n2,1", "2 rows have"), ("1,\n,1", "is null in 1"), ("1,\n2,3\n3,2", "cycle")],
)
def test_a_run_stops_at_a_broken_hierarchy(folder, rows, message):
    nodes = """
        nodes:
          rows: {type: source, path: rows.csv}
          it: {type: hierarchy, input: rows, id: id, parent: boss}
          out: {type: output, input: it, path: out.csv}
    """
    with pytest.raises(prepline.PreplineError, match=message):
        prepline.run(folder.flow(nodes, rows=f"id,boss\n{rows}\n"))


def test_a_guard_below_a_watched_one_does_not_hide_its_message(folder):
    below = "{type: check, input: it, rules: [{rule: unique, columns: [id]}]}"
    with pytest.raises(prepline.PreplineError, match='such as "10"'):
        prepline.run(flow_of(folder, CHECK, below, is_spoilt=True))


@pytest.mark.parametrize(
    "day", ["01/02/25", "01/02/25  ", "\t1/02/2025", "epoch     ", "01/02/2025 09:30"]
)
def test_what_only_the_engine_would_take_for_a_date_is_refused(folder, day):
    flow = folder.flow(f"""
        nodes:
          rows: {{type: generate, start: 1, end: 2}}
          spelt: {{type: formula, input: rows, columns: {{day: "'{day}'"}}}}
          it: {{type: clean, input: spelt, steps: [{PARSE}]}}
          out: {{type: output, input: it, path: out.csv}}
    """)
    with pytest.raises(prepline.PreplineError, match="is not a date"):
        prepline.run(flow)
