import pytest

ROW = """a,b,n,big,day,tiny,code
12345678.90,98765432.10,2000000000,9007199254740993,2025-03-01,1.005,00420
"""


def prepare(folder, expression, header=""):
    quoted = expression.replace("'", "''")
    flow = f"""{header}
nodes:
  src: {{type: source, path: row.csv}}
  it: {{type: formula, input: src, columns: {{result: '{quoted}'}}}}
"""
    folder.flow(flow, row=ROW)


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("a * b", "1219326311126352.6900"),
        ("a * b * 1000", "1219326311126352690.0000"),
        ("2000000000 + 2000000000", "4000000000"),
        ("n * n", "4000000000000000000"),
        ("big + 1", "9007199254740994"),
        ("a / 0", None),
        ("n // (n - n)", None),
        ("7 / 2", "3.5"),
        ("day + n // 1000000000", "2025-03-03"),
        ("n = '2000000000.4'", "false"),
        ("day < '2025-03-01 08:00:00'", "true"),
        ("coalesce(tiny::DECIMAL(38,3), 1::DECIMAL(38,0))", "1.005"),
        ("CASE WHEN n > 0 THEN tiny ELSE n::DECIMAL(38,0) END", "1.005"),
        ("coalesce(NULL::BIGINT, '2.5')", "2.5"),
        ("big = (big - 1) / 1", "false"),
        ("big <> (big - 1) / 1", "true"),
        ("n = n / 1", "true"),
        ("n = NULL::DOUBLE", None),
        ("floor(big)", "9007199254740993"),
        ("coalesce(n, 1 / 2)", "2000000000.0"),
        ("coalesce(n + 1, 0.5::FLOAT)", "2000000001.0"),
        ("n + 1 + 0.5::FLOAT", "2000000001.5"),
        ("[n::DECIMAL(38,0), tiny][2]", "1.005"),
        ("(big * 10)::DECIMAL(38,0) % 0.007", "0.006"),
        ("CODE || '$a'", "00420$a"),
        ("[x + 1 FOR x IN [1, 2]]", "[2, 3]"),
        ("list_transform([1, 2], lambda x: x * n)", "[2000000000, 4000000000]"),
        ("now() = current_timestamp AND today = today()", "true"),
        ("CAST('2.5' AS INT)", "3"),
    ],
)
def test_values(folder, expression, result):
    prepare(folder, expression)
    assert folder.rows("it")[1][-1] == result


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("sum(a)", "aggregate"),
        ("product(a)", "aggregate"),
        ("row_number() OVER ()", "window"),
        ("unnest([1, 2])", "unnest"),
        ("(SELECT 1)", "subquery"),
        ("n IN (SELECT 1)", "subquery"),
        ("1; 2", "several"),
        ("a +", "cannot read"),
        ("'open", "not closed"),
        ("dai", 'Did you mean "day"?'),
        ("uper(code)", "upper"),
        ("$nothing", 'no variable "nothing"'),
        ("code = 420", '"code" (text) with 420'),
        ("code IN (420, 421)", '"code" (text)'),
        ("day = '03/04/2025'", "ambiguous"),
        ("code + 1", '"code" is text'),
    ],
)
def test_refusals(folder, expression, words):
    prepare(folder, expression)
    message = folder.refusal("it")
    assert words in message
    assert "columns.result" in message


def test_the_time_zone_governs_date_parts_and_display(folder):
    instant = "TIMESTAMPTZ '2025-03-01 23:30:00+00'"
    prepare(folder, f"day({instant}) || ' ' || {instant}", "time_zone: Asia/Tokyo")
    assert folder.rows("it")[1][-1] == "2 2025-03-02 08:30:00+09"
    prepare(folder, instant, "time_zone: Asia/Tokyo")
    assert folder.rows("it")[1][-1] == "2025-03-02 08:30:00+09"


@pytest.mark.parametrize("expression", ["coalesce(big, 1 / 2)", "if(n > 0, big, a / b)"])
def test_a_long_integer_is_not_rounded_to_share_a_column_with_floats(folder, expression):
    prepare(folder, expression)
    assert "cannot tell 9007199254740993 from the next" in folder.refusal("it")


def test_a_long_integer_does_not_join_the_float_that_is_nearest_to_it(folder):
    folder.flow(
        """
        nodes:
          ids: {type: source, path: ids.csv}
          floats: {type: source, path: floats.csv, types: {id: float}}
          inner: {type: join, left: ids, right: floats, keys: &id [{left: id, right: id}]}
          full: {type: join, left: ids, right: floats, keys: *id, how: full}
        """,
        ids="id\n1\n9007199254740993\n",
        floats="id\n1\n9007199254740992\n",
    )
    assert folder.rows("inner") == [["id"], ["1"]]
    assert folder.rows("inner.left_unmatched") == [["id"], ["9007199254740993"]]
    assert "cannot tell 9007199254740993 from the next" in folder.refusal("full")
