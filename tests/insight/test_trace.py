"""Traces, back and forward, as a user of the Python API gets them."""

import json
import sqlite3
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import prepline
from prepline.preview.result import Result
from prepline.preview.trace import trace, trace_shown

ORDERS = "id,customer,amount\n1,a,10\n2,b,250\n3,a,30\n4,,40\n5,z,50\n6,b,60\n7,a,\n"
CUSTOMERS = "code,region\na,North\nb,South\nc,South\na,West\n"
SOURCES = """
variables:
  ceiling: {type: number, default: 200}
nodes:
  orders: {type: source, path: orders.csv}
  customers: {type: source, path: customers.csv}
"""
KEYS = "keys: [{left: customer, right: code}]"
SALES = f"""
  small: {{type: filter, input: orders, where: id > 0 and amount < $ceiling}}
  joined: {{type: join, left: small, right: customers, how: lookup, {KEYS}}}
  totals: {{type: aggregate, input: joined, group_by: [region],
           measures: [{{name: total, function: sum, column: amount}}]}}
  result: {{type: output, input: totals, path: out.csv}}
"""


@pytest.fixture(scope="module")
def previewer():
    with prepline.Previewer() as shared:
        yield shared


@pytest.fixture
def traced(folder, previewer):
    def traced(nodes, node, **options):
        flow = folder.flow(SOURCES + nodes, orders=ORDERS, customers=CUSTOMERS)
        return trace(flow, node, previewer=previewer, **options)

    return traced


def row_numbers(found):
    return {end.node: [place.row for place in end.places] for end in found.ends}


def test_back_through_an_aggregate_a_lookup_and_a_filter(traced):
    found = traced(SALES, "result", row=1)
    assert found.start.text_rows() == [["North", "40"]]
    assert row_numbers(found) == {"orders": [1, 3], "customers": [1]}
    assert found.ends[0].text_rows() == [["1", "a", "10"], ["3", "a", "30"]]
    assert found.ends[0].places[0].file == "orders.csv"
    assert found.path == {
        "orders": 2,
        "small": 2,
        "customers": 1,
        "joined": 2,
        "totals": 1,
        "result": 1,
    }
    assert found.statement == 'Made from 2 rows of "orders" and 1 row of "customers".'


@pytest.mark.parametrize(
    ("measures", "rows"),
    [
        ("[]", [1, 2]),
        ("[{name: leaf, function: is_leaf}]", [1, 2, 4]),
        ("[{name: size, function: count}]", [1, 2, 4, 5]),
    ],
)
def test_back_through_a_hierarchy_only_to_the_relatives_that_count(folder, measures, rows):
    nodes = f"""
    nodes:
      staff: {{type: source, path: staff.csv}}
      tree: {{type: hierarchy, input: staff, id: id, parent: boss, measures: {measures}}}
    """
    flow = folder.flow(nodes, staff="id,boss\na,\nb,a\nc,a\nd,b\ne,d\nf,\n")
    assert row_numbers(trace(flow, "tree", row=2)) == {"staff": rows}


def test_the_group_of_null_keys_has_no_match_to_show(traced):
    assert row_numbers(traced(SALES, "totals", where="region IS NULL")) == {"orders": [4, 5]}


def test_the_count_is_whole_when_few_rows_are_shown(traced):
    end = traced(SALES, "totals", where="true", limit=2).ends[0]
    assert (end.count, [place.row for place in end.places]) == (5, [1, 3])


def join(how):
    return f"  n: {{type: join, left: orders, right: customers, how: {how}, {KEYS}}}\n"


BY_CUSTOMER = "  g: {type: aggregate, input: orders, group_by: [customer]}\n"
WINDOW = "  n: {type: window, input: orders, group_by: [customer], measures: [%s]}\n"
BACK = {
    "inner": (join("inner"), "n", "id = 3 and region = 'West'", [3], [4]),
    "semi": (join("semi"), "n", "id = 3", [3], [1, 4]),
    "anti": (join("anti"), "n", "id = 5", [5], None),
    "full": (join("full"), "n", "code = 'c'", None, [3]),
    "unmatched": (join("inner"), "n.right_unmatched", "true", None, [3]),
    "no match is not the null group": (
        BY_CUSTOMER + "  n: {type: join, left: customers, right: g, how: full,"
        " keys: [{left: code, right: customer}]}\n",
        *("n", "code = 'c'", None, [3]),
    ),
    "self join": (
        "  n: {type: join, left: orders, right: orders, where: left.amount = right.id * 10 + 20}\n",
        *("n", "id = 6", [4, 6], None),
    ),
    "union": ("  n: {type: combine, inputs: [orders, customers]}\n", "n", "code = 'b'", None, [2]),
    "union of groups": (
        BY_CUSTOMER + "  n: {type: combine, inputs: [g, customers]}\n",
        *("n", "code = 'b'", None, [2]),
    ),
    "whole window": (WINDOW % "{name: n, function: count}", "n", "id = 3", [1, 3, 7], None),
    "running window": (WINDOW % "{name: n, function: row_number}", "n", "id = 3", [1, 3], None),
    "unique": (
        "  n: {type: unique, input: orders, columns: [customer]}\n",
        "n",
        "id = 2",
        [2],
        None,
    ),
    "duplicate": (
        "  n: {type: unique, input: orders, columns: [customer]}\n",
        *("n.duplicates", "id = 6", [2, 6], None),
    ),
    "top": (
        "  s: {type: sort, input: orders, by: [{column: amount, descending: true}]}\n"
        "  n: {type: limit, input: s, rows: 2}\n",
        *("n", "amount = 60", [6], None),
    ),
    "pivot": (
        "  n: {type: pivot, input: orders, group_by: [customer], names_from: id,"
        " values_from: amount}\n",
        *("n", "customer = 'b'", [2, 6], None),
    ),
    "unpivot": (
        "  n: {type: unpivot, input: orders, keep: [customer]}\n",
        *("n", "value = 250", [2], None),
    ),
    "random": (
        "  n: {type: filter, input: orders, where: random() < 2}\n",
        *("n", "id = 4", [4], None),
    ),
}


@pytest.mark.parametrize("case", BACK)
def test_back_names_just_the_rows_that_took_part(traced, case):
    nodes, node, where, orders, customers = BACK[case]
    found = row_numbers(traced(nodes, node, where=where))
    assert (found.get("orders"), found.get("customers")) == (orders, customers)


def test_forward_to_the_output(traced):
    found = traced(SALES, "orders", row=3, direction="forward")
    assert [(end.node, end.text_rows()) for end in found.ends] == [("result", [["North", "40"]])]
    assert (found.statement, found.stops) == ('Reaches "result".', ())


def filtered(settings):
    return f"  n: {{type: filter, input: orders, {settings}}}\n"


LARGE = "{column: amount, operator: greater_than, variable: ceiling}"
OF_A = "{column: customer, operator: equals, value: a}"
DROPS = [
    (SALES, "orders", 2, "`amount < $ceiling` is false: amount is 250, $ceiling is 200. It leaves"),
    (SALES, "orders", 7, "`amount < $ceiling` is null: amount is null"),
    (SALES, "customers", 4, 'has customer = "a" and takes it as its first match'),
    (filtered(f"conditions: [{OF_A}, {LARGE}]"), "orders", 1, "amount is 10, $ceiling is 200"),
    (filtered(f"conditions: [{OF_A}, {LARGE}], logic: 1 OR 2"), "orders", 5, " a OR amount "),
    (join("inner"), "orders", 5, 'No row of "customers" has code = "z". It leaves by the port'),
    (join("inner"), "orders", 4, "Its customer is null, and a null key matches nothing"),
    (join("anti"), "orders", 1, 'It has a match in "customers"'),
    (join("anti"), "customers", 1, 'Only rows of "orders" that match nothing are kept'),
    ("  n: {type: unique, input: orders, columns: [customer]}\n", "orders", 3, 'customer = "a"'),
    ("  n: {type: limit, input: orders, rows: 2}\n", "orders", 3, "after the first 2 rows"),
    ("  n: {type: sample, input: orders, method: last, rows: 1}\n", "orders", 1, "`Last 1` keeps"),
]


@pytest.mark.parametrize(("nodes", "source", "row", "words"), DROPS)
def test_forward_names_the_condition_that_dropped_the_row(traced, nodes, source, row, words):
    found = traced(nodes, source, row=row, direction="forward")
    (stop,) = found.stops
    assert words in stop.message
    assert (stop.kind, stop.rows.count, found.ends) == ("dropped", 1, ())


def test_a_check_shows_its_reason(traced):
    nodes = "  n: {type: check, input: orders, rules: [{rule: range, column: amount, max: 99}]}\n"
    (stop,) = traced(nodes, "orders", row=2, direction="forward").stops
    assert stop.message.startswith("It breaks a rule: amount")
    assert stop.rows.node == "n.failed"
    assert "99" in stop.rows.text_rows()[0][-1]


def test_some_rows_go_on_and_others_are_dropped(traced):
    nodes = join("inner") + "  f: {type: filter, input: n, where: amount > 20}\n"
    found = traced(nodes, "customers", row=1, direction="forward")
    assert found.path == {"customers": 1, "n": 3, "f": 1}
    assert found.stops[0].message.startswith("It drops 2 of 3 rows. The first: `amount > 20`")


def test_a_row_is_followed_out_of_another_port(traced):
    nodes = SALES + "  large: {type: output, input: small.excluded, path: large.csv}\n"
    found = traced(nodes, "orders", row=2, direction="forward")
    assert found.statement == 'Reaches "large". Dropped by "small".'


def test_sql_hides_the_path_and_the_rest_is_still_traced(traced):
    nodes = f"""
  q: {{type: sql, inputs: [customers], query: SELECT DISTINCT code FROM customers}}
  n: {{type: join, left: orders, right: q, {KEYS}}}
  out: {{type: output, input: n, path: out.csv}}
"""
    back = traced(nodes, "out", where="id = 2")
    assert row_numbers(back) == {"orders": [2]}
    assert [(stop.node, stop.kind) for stop in back.stops] == [("q", "hidden")]
    forward = traced(nodes, "customers", row=1, direction="forward")
    assert forward.statement == 'The path is hidden by "q".'
    assert 'may or may not reach "out"' in forward.stops[0].message


def test_a_broken_node_ends_only_its_own_branch(traced):
    found = traced(SALES + filtered("where: nothing > 1"), "orders", row=1, direction="forward")
    assert found.statement == 'Reaches "result". The path ends at a problem in "n".'


def test_a_trace_goes_through_a_subflow(folder, traced):
    folder.write("inner.flow.yaml", "prepline: 1\n" + SOURCES + SALES)
    found = traced("  s: {type: subflow, path: inner.flow.yaml}\n", "s", row=2)
    assert row_numbers(found) == {"s/orders": [6], "s/customers": [2]}


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_rows_are_numbered_within_their_own_file(folder, previewer, format):
    folder.write("in/.keep", "")
    for name, ids in (("jan", [1, 2, 3]), ("feb", [4, 5]), ("mar", [6, 7])):
        path = folder.path / "in" / f"{name}.{format}"
        if format == "csv":
            path.write_text("id\n" + "".join(f"{id}\n" for id in ids))
        else:
            pq.write_table(pa.table({"id": ids}), path)
    flow = folder.flow(f"nodes: {{all: {{type: source, path: 'in/*.{format}'}}}}")
    (end,) = trace(flow, "all", where="id IN (3, 4, 7)", previewer=previewer).ends
    places = [(place.file.partition(".")[0], place.row) for place in end.places]
    assert places == [("feb", 1), ("jan", 3), ("mar", 2)]


def test_rows_are_numbered_within_their_own_sheet(folder, previewer):
    with xlsxwriter.Workbook(folder.path / "year.xlsx") as workbook:
        for name, ids in (("Jan", [1, 2]), ("Feb", [3, 4])):
            workbook.add_worksheet(name).write_column(0, 0, ["id", *ids])
    flow = folder.flow("nodes: {all: {type: source, path: year.xlsx, sheet: '*'}}")
    (place,) = trace(flow, "all", where="id = 4", previewer=previewer).ends[0].places
    assert (place.file, place.row) == ("year.xlsx, sheet Feb", 2)


def test_deleted_rows_of_a_table_are_not_counted(folder, previewer):
    with closing(sqlite3.connect(folder.path / "shop.db")) as database:
        database.executescript(
            "CREATE TABLE t (id INTEGER PRIMARY KEY, v); INSERT INTO t VALUES (5,1), (9,2), (70,3)"
        )
    flow = folder.flow("""
        nodes:
          t: {type: source, path: shop.db, table: t}
          f: {type: filter, input: t, where: v > 1}
    """)
    found = trace(flow, "f", row=2, previewer=previewer)
    assert (row_numbers(found), found.ends[0].text_rows()) == ({"t": [3]}, [["70", "3"]])


def test_a_row_of_a_sample_is_traced_to_its_real_place_and_an_estimate_is_refused(
    folder, previewer
):
    sample = "orders.csv, sample: {sort: [{column: id, descending: true}], rows: 2}"
    flow = folder.flow(
        SOURCES.replace("orders.csv", sample) + SALES.replace("amount}", "id}"),
        orders=ORDERS.replace("7,a,", "7,a,1"),
        customers=CUSTOMERS,
    )

    def shown(node):
        return Result(previewer, flow, previewer.preview(flow, node))

    assert row_numbers(trace_shown(shown("small"), range(1, 2), "back")) == {"orders": [6]}
    with pytest.raises(prepline.PreplineError, match="Compute the exact answer"):
        trace_shown(shown("totals"), range(1), "back")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"row": 9}, "there is no row 9: the result has 7 rows"),
        ({"row": 0}, "numbered from 1"),
        ({"where": "id = 99"}, "no row meets `id = 99`"),
        ({"where": "amout = 1"}, 'Did you mean "amount"'),
        ({}, "say which row"),
        ({"row": 1, "direction": "up"}, "back or forward"),
    ],
)
def test_refusals(traced, options, words):
    with pytest.raises(prepline.PreplineError, match=words):
        traced("", "orders", **options)


def test_the_command(folder):
    folder.flow(SOURCES + SALES, orders=ORDERS, customers=CUSTOMERS)
    done = folder.command("trace", "flow.yaml", "result", "--row=1", "--limit=1")
    assert ["customers.csv", "1", "a", "North"] in map(str.split, done.stdout.splitlines())
    assert "and 1 more" in done.stdout
    done = folder.command(
        "trace", "flow.yaml", "orders", "--where=id=2", "--forward", "--format=json"
    )
    assert [stop["node"] for stop in json.loads(done.stdout)["stops"]] == ["small"]
