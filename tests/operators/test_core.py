"""The meaning of the core operators, as tables of settings and expected rows."""

import pytest
from support import cells

PEOPLE = (
    "id,name,team,pay\n1,Ada,red,10.50\n2,bo,blue,\n3,Cy,red,7.25\n4,,,100.00\n5,a%b,blue,7.25\n"
)
TEAMS = "team,name,floor\nred,Reds,1\nred,Rubies,2\ngreen,Greens,3\n,Nobody,4\n"
SOURCES = """
nodes:
  people: {type: source, path: people.csv}
  teams: {type: source, path: teams.csv}
  by_pay: {type: sort, input: people, by: [{column: pay, descending: true}]}
  ids: {type: select, input: people, columns: [id, team]}
"""
TEAM = "left: ids, right: teams, keys: [{left: team, right: team}]"


def prepare(folder, settings):
    folder.flow(f"{SOURCES}  it: {{{settings}}}\n", people=PEOPLE, teams=TEAMS)


def column(folder, node, name):
    header, *rows = folder.rows(node)
    return [row[header.index(name)] for row in rows]


@pytest.mark.parametrize(
    ("condition", "ids"),
    [
        ("column: team, operator: equals, value: red", "13"),
        ("column: team, operator: not_equals, value: red", "245"),
        ("column: team, operator: in, value: ' red , blue'", "1235"),
        ("column: team, operator: not_in, value: [red, blue]", "4"),
        ("column: team, operator: in, value: []", ""),
        ("column: name, operator: contains, value: '%'", "5"),
        ("column: name, operator: not_contains, value: a", "234"),
        ("column: name, operator: starts_with, value: a", "5"),
        ("column: name, operator: starts_with, value: a, ignore_case: true", "15"),
        ("column: name, operator: ends_with, value: y", "3"),
        ("column: pay, operator: is_null", "2"),
        ("column: pay, operator: is_not_null", "1345"),
        ("column: pay, operator: greater_than, value: '9'", "14"),
        ("column: pay, operator: less_or_equal, value: 7.25", "35"),
        ("column: pay, operator: equals, value: 7.251", ""),
        ("column: id, operator: equals, value: 2.5", ""),
        ("column: id, operator: greater_or_equal, value: 2.5", "345"),
        ("column: id, operator: less_than, value: -1", ""),
        ("column: id, operator: in, value: [5, 4, 3, 2, 1, 0]", "12345"),
    ],
)
def test_every_row_leaves_a_filter_by_one_port(folder, condition, ids):
    prepare(folder, f"type: filter, input: people, conditions: [{{{condition}}}]")
    assert column(folder, "it", "id") == list(ids)
    assert column(folder, "it.excluded", "id") == [id for id in "12345" if id not in ids]


def test_a_random_filter_sends_each_row_one_way(folder):
    flow = """
    nodes:
      src: {type: source, path: rows.csv}
      half: {type: filter, input: src, where: random() < 0.5}
      both: {type: combine, inputs: [half, half.excluded]}
    """
    folder.flow(flow, rows="n\n" + "".join(f"{n}\n" for n in range(300)))
    assert sorted(map(int, column(folder, "both", "n"))) == list(range(300))


@pytest.mark.parametrize(
    ("settings", "port", "table"),
    [
        (
            f"type: join, {TEAM}",
            "",
            "id|team|name|floor\n1|red|Reds|1\n1|red|Rubies|2\n3|red|Reds|1\n3|red|Rubies|2",
        ),
        (f"type: join, {TEAM}", ".left_unmatched", "id|team\n2|blue\n4|∅\n5|blue"),
        (f"type: join, {TEAM}", ".right_unmatched", "team|name|floor\ngreen|Greens|3\n∅|Nobody|4"),
        (f"type: join, how: semi, {TEAM}", "", "id|team\n1|red\n3|red"),
        (f"type: join, how: anti, {TEAM}", "", "id|team\n2|blue\n4|∅\n5|blue"),
        (
            f"type: join, how: lookup, {TEAM}",
            "",
            "id|team|name|floor\n1|red|Reds|1\n2|blue|∅|∅\n3|red|Reds|1\n4|∅|∅|∅\n5|blue|∅|∅",
        ),
        (
            f"type: join, how: right, {TEAM}",
            "",
            "id|team|name|floor\n1|red|Reds|1\n1|red|Rubies|2\n3|red|Reds|1\n3|red|Rubies|2\n"
            "∅|green|Greens|3\n∅|∅|Nobody|4",
        ),
        (
            "type: aggregate, input: by_pay, group_by: [team], measures: ["
            "{name: rows, function: count}, {name: paid, function: count, column: pay},"
            "{name: total, function: sum, column: pay}, {name: mid, function: median, column: pay},"
            "{name: top, function: first, column: name}, {name: low, function: last, column: pay},"
            "{name: all, function: concat, column: id}]",
            "",
            "team|rows|paid|total|mid|top|low|all\nblue|2|1|7.25|7.250|a%b|∅|5, 2\n"
            "red|2|2|17.75|8.875|Ada|7.25|1, 3\n∅|1|1|100.00|100.000|∅|100.00|4",
        ),
        ("type: select, input: by_pay, columns: [id]", "", "id\n4\n1\n3\n5\n2"),
        ("type: limit, input: ids, rows: 2", "", "id|team\n1|red\n2|blue"),
        ("type: unique, input: ids, columns: [team]", "", "id|team\n1|red\n2|blue\n4|∅"),
        ("type: unique, input: ids, columns: [team]", ".duplicates", "id|team\n3|red\n5|blue"),
        (
            "type: formula, input: ids, columns: {twice: id * 2, id: twice + 1, z: id % 0}",
            "",
            "id|team|twice|z\n3|red|2|∅\n5|blue|4|∅\n7|red|6|∅\n9|∅|8|∅\n11|blue|10|∅",
        ),
        (
            "type: sql, inputs: [by_pay], query: 'SELECT id FROM by_pay WHERE id > 1 LIMIT 3'",
            "",
            "id\n4\n3\n5",
        ),
        (
            "type: sql, inputs: [by_pay], "
            "query: 'SELECT id, row_number() OVER () AS n FROM by_pay'",
            "",
            "id|n\n4|1\n1|2\n3|3\n5|4\n2|5",
        ),
        (
            "type: sql, inputs: [ids, teams], query: 'WITH t AS (FROM teams) SELECT floor, count(*)"
            " AS n FROM ids JOIN t USING (team) GROUP BY ALL ORDER BY floor DESC'",
            "",
            "floor|n\n2|2\n1|2",
        ),
        ("type: sql, query: 'SELECT * FROM range(2) AS t(n)'", "", "n\n0\n1"),
    ],
)
def test_rows(folder, settings, port, table):
    prepare(folder, settings)
    assert folder.rows(f"it{port}") == cells(table)


@pytest.mark.parametrize(
    ("how", "table"),
    [
        ("union", "a|b\n1.0|x\n1.0|x\n∅|y\n2.0|z\n1.0|x\n∅|y\n2.5|z"),
        ("intersect", "a|b\n1|x\n∅|y"),
        ("except", "a|b\n2|z"),
    ],
)
def test_combine_goes_by_name(folder, how, table):
    flow = f"""
    nodes:
      one: {{type: source, path: one.csv}}
      two: {{type: source, path: two.csv}}
      it: {{type: combine, how: {how}, inputs: [one, two]}}
    """
    folder.flow(flow, one="a,b\n1,x\n1,x\n,y\n2,z\n", two="b,a\nx,1\ny,\nz,2.5\n")
    assert folder.rows("it") == cells(table)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("type: filter, input: people, where: name = 5", ["it", "name", "text", "integer"]),
        ("type: filter, input: people, where: pay", ["true or false"]),
        (
            "type: filter, input: people, conditions: [{column: pay, operator: equals, value: x}]",
            ["conditions.1", "pay", '"x"'],
        ),
        (
            "type: filter, input: people, conditions: [{column: id, operator: contains, value: 1}]",
            ["contains", "id"],
        ),
        (
            "type: filter, input: people, logic: 1 OR 3,"
            " conditions: [{column: id, operator: is_null}, {column: id, operator: is_null}]",
            ["logic", "3"],
        ),
        ("type: formula, input: people, columns: {Pay: '1'}", ["Pay", "letter case"]),
        ("type: formula, input: people, columns: {n: name::INT}", ["it", '"n"', "Ada"]),
        (
            "type: join, left: people, right: teams, keys: [{left: id, right: team}]",
            ['"id"', '"team"', "types"],
        ),
        (f"type: join, expect: many_to_one, {TEAM}", ["expect", "teams", "red"]),
        (
            "type: aggregate, input: people, measures: [{name: s, function: sum, column: name}]",
            ["sum", "name"],
        ),
        (
            "type: aggregate, input: people, group_by: [id], "
            "measures: [{name: id, function: count}]",
            ["same name"],
        ),
        ("type: combine, how: except, inputs: [people, ids]", ["name", "ids"]),
        ("type: sql, inputs: [ids], query: SELECT * FROM people", ["people", "inputs"]),
        ("type: sql, query: \"SELECT * FROM 'people.csv'\"", ["people.csv", "inputs"]),
        ("type: sql, query: \"SELECT * FROM read_text('people.csv')\"", ["read_text"]),
        (
            "type: sql, inputs: [ids], "
            "query: \"SELECT * FROM ids, LATERAL read_csv('people.csv')\"",
            ["read_csv"],
        ),
        (
            'type: sql, query: "SELECT (WITH \\"people.csv\\" AS (SELECT 1) SELECT 1)'
            " FROM 'people.csv'\"",
            ["people.csv", "inputs"],
        ),
        ("type: sql, inputs: [ids], query: \"COPY ids TO 'x.csv'\"", ["one SELECT"]),
        ("type: sql, query: SELECT 1; SELECT 2", ["several"]),
    ],
)
def test_refusals_name_the_cause(folder, settings, words):
    prepare(folder, settings)
    message = folder.refusal("it")
    assert [word for word in words if word not in message] == [], message


def test_a_union_with_floats_rounds_no_long_integer(folder):
    flow = """
    nodes:
      ids: {type: source, path: ids.csv}
      halves: {type: formula, input: ids, columns: {id: id / 2}}
      it: {type: combine, inputs: [ids, halves]}
    """
    folder.flow(flow, ids="id\n9007199254740993\n")
    assert "9007199254740993" in folder.refusal("it")


@pytest.mark.parametrize(
    "settings",
    [
        "type: sort, input: passed, by: [{column: qty}]",
        "type: filter, input: passed, where: qty > '5'",
        "type: aggregate, input: passed, measures: [{name: m, function: max, column: qty}]",
    ],
)
def test_numbers_with_a_stray_word_are_not_put_in_alphabetical_order(folder, settings):
    flow = f"""
    nodes:
      src: {{type: source, path: rows.csv}}
      passed: {{type: formula, input: src, columns: {{other: '1'}}}}
      it: {{{settings}}}
    """
    folder.flow(flow, rows="qty\n" + "8\n100\n" * 30 + "n/k\n")
    assert "n/k" in folder.refusal("it")


def test_a_column_with_no_values_takes_the_type_that_it_meets(folder):
    flow = """
    nodes:
      src: {type: source, path: rows.csv}
      recent: {type: filter, input: src, where: "year(day) = 2026 AND day + 1 > DATE '2026-01-01'"}
      named: {type: filter, input: recent,
              conditions: [{column: day, operator: contains, value: x}]}
      joined: {type: join, left: named, right: src, keys: [{left: day, right: id}]}
      it: {type: aggregate, input: joined, measures: [{name: s, function: sum, column: day}]}
    """
    folder.flow(flow, rows="id,day\n1,\n")
    assert folder.rows("it") == [["s"], [None]]
