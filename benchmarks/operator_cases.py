"""Each operator once: a node's settings, and SQL that gives the same rows.

In the SQL, `n` is a row's place in its file. The SQL sorts only where DuckDB would lose that order,
and makes none of the checks that an operator makes for a value that would be lost.
"""

from dataclasses import dataclass, field

ORDERS = "o_orderkey, o_custkey, o_totalprice, o_orderdate, o_orderpriority, o_clerk"
LINES = "l_orderkey, l_suppkey, l_quantity, l_extendedprice, l_discount, l_shipdate, l_shipmode"
TABLES = {
    "orders": ("orders", ORDERS),
    "again": ("orders", ORDERS),
    "lines": ("lineitem", LINES),
    "customers": ("customer", "c_custkey, c_name, c_acctbal"),
}


@dataclass(frozen=True)
class Case:
    settings: str
    sql: str
    reads: tuple[str, ...] = ("orders",)
    has_order: bool = True  # the output's order is promised, so it is compared
    before: dict[str, str] = field(default_factory=dict)  # nodes that make its input
    # A join promises no order. From small sources it is written in this one, the same on every run.
    usual_order: str = ""


def _join(settings: str, sql: str, left: str, order: str) -> Case:
    return Case(
        f"type: join, {settings}", sql, (left, "orders"), has_order=False, usual_order=order
    )


def _grouping(settings: str, sql: str) -> Case:
    return Case(settings, sql, ("lines",), has_order=False)


SUBFLOW = """\
prepline: 1
nodes:
  given: {type: enter_data, columns: [l_quantity]}
  large: {type: filter, input: given, where: l_quantity > 24}
"""
BY_CUSTOMER = "PARTITION BY o_custkey ORDER BY o_orderdate, n"
CASES = {
    "filter": Case(
        "type: filter, input: lines, where: l_quantity > 24",
        f"SELECT {LINES} FROM lines WHERE l_quantity > 24",
        ("lines",),
    ),
    "formula": Case(
        "type: formula, input: lines, columns: {net: l_extendedprice * (1 - l_discount)}",
        f"SELECT {LINES}, l_extendedprice::DECIMAL(19,2) * (1 - l_discount) AS net FROM lines",
        ("lines",),
    ),
    "select": Case(
        "type: select, input: lines, types: {l_suppkey: text}, rename: {l_shipmode: mode}",
        "SELECT * EXCLUDE (n) REPLACE (l_suppkey::VARCHAR AS l_suppkey) "
        "RENAME (l_shipmode AS mode) FROM lines",
        ("lines",),
    ),
    "sort": Case(
        "type: sort, input: orders, by: [{column: o_orderdate, descending: true}]",
        f"SELECT {ORDERS} FROM orders ORDER BY o_orderdate DESC, n",
    ),
    "limit, top of a sort": Case(
        "type: limit, input: sorted, rows: 1000",
        f"SELECT {LINES} FROM lines ORDER BY l_extendedprice DESC, n LIMIT 1000",
        ("lines",),
        before={
            "sorted": "type: sort, input: lines, by: [{column: l_extendedprice, descending: true}]"
        },
    ),
    "limit, first million": Case(
        "type: limit, input: lines, rows: 1000000",
        f"SELECT {LINES} FROM lines LIMIT 1000000",
        ("lines",),
    ),
    "unique": Case(
        "type: unique, input: lines, columns: [l_orderkey]",
        f"SELECT {LINES} FROM lines "
        "QUALIFY row_number() OVER (PARTITION BY l_orderkey ORDER BY n) = 1 ORDER BY n",
        ("lines",),
    ),
    "combine": Case(
        "type: combine, inputs: [orders, again]",
        f"SELECT {ORDERS} FROM orders UNION ALL SELECT {ORDERS} FROM again",
        ("orders", "again"),
    ),
    "sql": Case(
        "type: sql, inputs: [lines], query: 'SELECT * FROM lines WHERE l_discount > 0.04'",
        f"SELECT {LINES} FROM lines WHERE l_discount > 0.04",
        ("lines",),
    ),
    "join": _join(
        "left: lines, right: orders, keys: [{left: l_orderkey, right: o_orderkey}]",
        f"SELECT {LINES}, {ORDERS} FROM lines JOIN orders ON l_orderkey = o_orderkey",
        "lines",
        "lines.n, orders.n",
    ),
    "join, lookup": _join(
        "left: customers, right: orders, how: lookup, keys: [{left: c_custkey, right: o_custkey}]",
        f"SELECT c_custkey, c_name, c_acctbal, {ORDERS} FROM customers LEFT JOIN (FROM orders "
        "QUALIFY row_number() OVER (PARTITION BY o_custkey ORDER BY n) = 1) "
        "ON c_custkey = o_custkey",
        "customers",
        "customers.n",
    ),
    "join, expression": _join(
        "left: lines, right: orders, keys: [{left: l_orderkey, right: o_orderkey}], "
        "where: l_shipdate < o_orderdate + 30",
        f"SELECT {LINES}, {ORDERS} FROM lines JOIN orders "
        "ON l_orderkey = o_orderkey AND l_shipdate < o_orderdate + 30",
        "lines",
        "lines.n, orders.n",
    ),
    "join, nearest": _join(
        "left: customers, right: orders, keys: [{left: c_custkey, right: o_custkey}], "
        "nearest: {left: c_acctbal, right: o_totalprice, direction: later}",
        f"SELECT c_custkey, c_name, c_acctbal, {ORDERS} FROM customers ASOF JOIN (FROM orders "
        "QUALIFY row_number() OVER (PARTITION BY o_custkey, o_totalprice ORDER BY n) = 1) "
        "ON c_custkey = o_custkey AND c_acctbal <= o_totalprice",
        "customers",
        "customers.n",
    ),
    "aggregate": _grouping(
        "type: aggregate, input: lines, group_by: [l_suppkey], measures: ["
        "{name: total, function: sum, column: l_extendedprice}, {name: n, function: count}, "
        "{name: mode, function: first, column: l_shipmode}, "
        "{name: p90, function: percentile, column: l_quantity, percent: 90}]",
        "SELECT l_suppkey, sum(l_extendedprice) AS total, count(*) AS n, "
        "arg_min(l_shipmode, n) AS mode, quantile_cont(l_quantity::DECIMAL(16,3), 0.9) AS p90 "
        "FROM lines GROUP BY ALL",
    ),
    "pivot": _grouping(
        "type: pivot, input: lines, group_by: [l_suppkey], names_from: l_shipmode, "
        "values_from: l_quantity, function: sum",
        "PIVOT lines ON l_shipmode IN ('AIR', 'FOB', 'MAIL', 'RAIL', 'REG AIR', 'SHIP', 'TRUCK') "
        "USING sum(l_quantity) GROUP BY l_suppkey",
    ),
    "unpivot": Case(
        "type: unpivot, input: orders, columns: [o_orderpriority, o_clerk]",
        f"UNPIVOT (SELECT {ORDERS} FROM orders) ON o_orderpriority, o_clerk",
    ),
    "window": Case(
        "type: window, input: orders, group_by: [o_custkey], sort: [{column: o_orderdate}], "
        "measures: [{name: last_price, function: lag, column: o_totalprice}, "
        "{name: so_far, function: sum, column: o_totalprice, over: running}]",
        f"SELECT {ORDERS}, lag(o_totalprice) OVER ({BY_CUSTOMER}) AS last_price, "
        f"sum(o_totalprice) OVER ({BY_CUSTOMER} ROWS UNBOUNDED PRECEDING) AS so_far "
        "FROM orders ORDER BY n",
    ),
    "clean": Case(
        "type: clean, input: orders, steps: [{action: trim}, {action: lower}, "
        "{action: map, columns: [o_orderpriority], values: {5-low: none}}]",
        "SELECT * EXCLUDE (n) REPLACE (lower(trim(o_clerk)) AS o_clerk, "
        "if(lower(trim(o_orderpriority)) = '5-low', 'none', lower(trim(o_orderpriority))) "
        "AS o_orderpriority) FROM orders",
    ),
    "clean, parse": Case(
        "type: clean, input: spelt, "
        "steps: [{action: parse_date, columns: [o_orderdate], date_format: '%d/%m/%Y'}]",
        "SELECT * EXCLUDE (n) REPLACE "
        "(strptime(strftime(o_orderdate, '%d/%m/%Y'), '%d/%m/%Y')::DATE AS o_orderdate) "
        "FROM orders",
        before={
            "spelt": "type: formula, input: orders, "
            "columns: {o_orderdate: \"strftime(o_orderdate, '%d/%m/%Y')\"}"
        },
    ),
    "split, columns": Case(
        "type: split, input: orders, column: o_clerk, separator: '#', into: [role, code]",
        "SELECT * EXCLUDE (n, o_clerk), nullif(trim(split_part(o_clerk, '#', 1)), '') AS role, "
        "nullif(trim(split_part(o_clerk, '#', 2)), '') AS code FROM orders",
    ),
    "split, rows": Case(
        "type: split, input: orders, column: o_clerk, separator: '#', to: rows",
        "SELECT * EXCLUDE (n) "
        "REPLACE (nullif(trim(unnest(string_split(o_clerk, '#'))), '') AS o_clerk) FROM orders",
    ),
    "generate": Case(
        "type: generate, input: orders, name: day, start: o_orderdate, end: o_orderdate + 2",
        f"SELECT {ORDERS}, "
        "unnest(generate_series(o_orderdate, o_orderdate + 2, INTERVAL 1 DAY))::DATE AS day "
        "FROM orders",
    ),
    "sample": Case(
        "type: sample, input: lines, percent: 10, method: chance",
        f"SELECT {LINES} FROM lines WHERE hash(hash(1, n)) % 1000000000 < 100000000",
        ("lines",),
    ),
    "sample, groups": Case(
        "type: sample, input: orders, method: first, rows: 2, group_by: [o_custkey], "
        "sort: [{column: o_orderdate}]",
        f"SELECT {ORDERS} FROM orders QUALIFY row_number() OVER ({BY_CUSTOMER}) <= 2 ORDER BY n",
    ),
    "hierarchy": Case(
        "type: hierarchy, input: linked, id: c_custkey, parent: boss",
        "WITH RECURSIVE linked AS (SELECT *, nullif(c_custkey // 4, 0) AS boss FROM customers), "
        "tree AS (SELECT *, 1 AS level, c_custkey AS root, c_custkey::VARCHAR AS path "
        "FROM linked WHERE boss IS NULL UNION ALL "
        "SELECT linked.*, level + 1, root, path || ' > ' || linked.c_custkey "
        "FROM linked JOIN tree ON linked.boss = tree.c_custkey) "
        "SELECT * EXCLUDE (n) FROM tree ORDER BY n",
        ("customers",),
        before={
            "linked": "type: formula, input: customers, "
            "columns: {boss: 'nullif(c_custkey // 4, 0)'}"
        },
    ),
    "check": Case(
        "type: check, input: lines, rules: [{rule: not_null, columns: [l_orderkey]}, "
        "{rule: range, column: l_quantity, min: 1, max: 50}]",
        f"SELECT {LINES} FROM lines "
        "WHERE if(l_orderkey IS NULL OR l_quantity NOT BETWEEN 1 AND 50, error('bad row'), true)",
        ("lines",),
    ),
    "enter_data": Case(
        "type: join, left: orders, right: days, keys: [{left: o_orderpriority, right: priority}]",
        f"SELECT {ORDERS}, priority, days::BIGINT AS days FROM orders "
        "JOIN (VALUES ('1-URGENT', 1), ('2-HIGH', 3)) AS days(priority, days) "
        "ON o_orderpriority = priority",
        has_order=False,
        usual_order="n",
        before={
            "days": "type: enter_data, columns: [priority, days], "
            "rows: [[1-URGENT, 1], [2-HIGH, 3]]"
        },
    ),
    "chart": _grouping(
        "type: chart, input: lines, kind: bar, x: l_shipmode, y: l_quantity",
        'SELECT l_shipmode, sum(l_quantity) AS "sum of l_quantity" FROM lines GROUP BY ALL',
    ),
    "subflow": Case(
        "type: subflow, path: large.flow.yaml, inputs: {given: lines}",
        f"SELECT {LINES} FROM lines WHERE l_quantity > 24",
        ("lines",),
    ),
}
