"""Nodes that the tests run on both engines. The table in docs/spark.md is made from them."""

FILES = {
    "orders.csv": """\
id,customer,region,qty,price,day,note,weight
1,10,North,2,19.99,2025-01-31,"red, blue",1.5e0
2,11,,1,5.00,2025-02-28, Café ,2e-1
3,10,North,3,0.10,,"say ""hi""\",
4,12,south,,-1.10,2024-02-29,,3e0
5,,South,4,2.25,2025-01-31,red,1e1
6,11,South,1,,2025-03-01,a;b,2e-1
7,10,North,2,19.99,2024-12-30,red,4e0
""",
    "customers.csv": """\
customer,name,region,since,boss
10,Ada,North,2025-01-01,
11,Bo,SOUTH,2025-02-28,10
11,Cy,South,2024-01-01,10
13,Di,,2025-02-01,11
,Ed,West,,13
""",
    "texts.csv": """\
whole,amount,ratio,when,stamp,flag,time
5,"1,250.50",0.1,31/03/2025,2025-03-01T09:30:00Z,TRUE,9:30
n/k,($3.10),9007199254740993,1 Mar 2025,2025-03-01 09:30+02:00,0,1:05 PM
2.5,x,0.10000000000000001,soon,never,maybe,25:00
 7 ,,1e-7,2025-02-28,,,
""",
    "staff.csv": "id,boss,name,pay\n1,,Ada,10.50\n2,1,Bo,5\n3,2,Cy,2.25\n4,1,Di,\n5,,Ed,1\n",
    "inner.flow.yaml": """\
prepline: 1
nodes:
  raw: {type: source, path: orders.csv}
  few: {type: filter, input: raw, where: qty < 3}
  result: {type: output, input: few, path: few.csv}
""",
}
SOURCES = {name: f"type: source, path: {name}.csv" for name in ("orders", "customers", "staff")}
SOURCES["texts"] = "type: source, path: texts.csv"
SOURCES["dearest"] = "type: sort, input: orders, by: [{column: price, descending: true}]"
SOURCES["named"] = "type: select, input: orders, columns: [customer, region]"
SOURCES["known"] = "type: select, input: customers, columns: [region, customer]"

_JOIN = "left: orders, right: customers, keys: [{left: customer, right: customer}]"
_STATISTICS = ("count", "count_distinct", "sum", "avg", "min", "max", "median")


def _measures(functions: tuple[str, ...], column: str, more: str = "") -> str:
    return ", ".join(
        f"{{name: {f}_{column}, function: {f}, column: {column}{more}}}" for f in functions
    )


def _sql(query: str) -> str:
    return f'inputs: [orders, customers, staff], query: "{query}"'


# For each operator: what a case tries, and its settings. `words.port` tries that port.
NODES: dict[str, dict[str, str]] = {
    "source": {"declared types": "path: orders.csv, types: {qty: decimal, day: timestamp}"},
    "enter_data": {"rows": "columns: [a, b], rows: [[x, 1.50], [null, 2]]"},
    "generate": {
        "dates": "name: month, start: 2025-01-31, end: 2025-04-30, unit: month",
        "numbers for each row": "input: orders, name: n, start: 1, end: qty",
    },
    "filter": {
        "conditions.excluded": "input: dearest, logic: 1 OR 2, conditions: [{column: region, "
        "operator: not_in, value: 'North, south'}, {column: note, operator: contains, value: HI, "
        "ignore_case: true}]",
    },
    "formula": {"in order": "input: orders, columns: {qty: qty * 2, due: qty * price, no: 'NULL'}"},
    "select": {
        "types": "input: texts, on_error: blank, rename: {whole: Say `x`}, types: {whole: integer, "
        "amount: decimal, ratio: float, when: date, stamp: timestamp, flag: boolean, time: time}",
    },
    "sort": {"stable": "input: dearest, by: [{column: region}, {column: day, descending: true}]"},
    "limit": {"first rows": "input: dearest, rows: 3"},
    "unique": {"repeats.duplicates": "input: dearest, columns: [customer]"},
    "sample": {
        "`first` and `last`": "input: orders, method: last, percent: 50, group_by: [region]",
        "`random`": "input: orders, rows: 2",
        "`chance`": "input: orders, method: chance, percent: 50",
    },
    "join": {
        **{how: f"{_JOIN}, how: {how}" for how in ("inner", "full", "lookup", "semi")},
        "left.right_unmatched": f"{_JOIN}, how: left",
        "cross": "left: named, right: staff, how: cross",
        "`where`": f"{_JOIN}, how: lookup, where: day >= since",
        "`ignore_case`": "left: orders, right: customers, how: right, ignore_case: true, "
        "keys: [{left: region, right: region}]",
        "`nearest`": f"{_JOIN}, how: left, nearest: {{left: day, right: since}}",
    },
    "combine": {
        "union": "inputs: [dearest, customers]",
        "intersect": "inputs: [named, known], how: intersect",
        "except": "inputs: [named, known], how: except",
    },
    "aggregate": {
        "statistics": "input: orders, group_by: [region], measures: [{name: n, function: count}, "
        f"{_measures(_STATISTICS, 'price')}, {_measures(('sum', 'avg', 'median'), 'qty')}, "
        f"{_measures(('median',), 'day')}, {_measures(('median',), 'weight')}, "
        f"{_measures(('percentile',), 'price', ', percent: 33.3')}]",
        "spread": "input: orders, group_by: [region], measures: ["
        f"{_measures(('std', 'std_pop', 'var', 'var_pop'), 'price')}]",
        "in order": "input: dearest, group_by: [customer], measures: ["
        f"{_measures(('first', 'last', 'concat', 'list', 'list_distinct'), 'note')}]",
    },
    "window": {
        "measures": "input: orders, group_by: [region], sort: [{column: day}], measures: ["
        "{name: n, function: row_number}, {name: r, function: rank}, "
        "{name: p, function: percent_rank}, {name: t, function: tile, tiles: 2}, "
        f"{_measures(('lead', 'first', 'last', 'fill_down', 'fill_up', 'share'), 'price')}, "
        f"{_measures(('lag',), 'qty', ', default: 0')}, "
        f"{_measures(_STATISTICS, 'qty', ', over: running')}, "
        f"{_measures(('sum',), 'id', ', over: moving, before: 1')}, {_measures(('max',), 'day')}]",
    },
    "pivot": {
        "found names": "input: orders, group_by: [region], names_from: customer, "
        "values_from: price, function: sum",
    },
    "unpivot": {"columns": "input: dearest, columns: [qty, price]"},
    "split": {
        "to columns": "input: orders, column: note, separator: ','",
        "to rows": "input: orders, column: note, separator: '[,;]', is_pattern: true, to: rows",
    },
    "clean": {
        "text": "input: orders, steps: [{action: collapse_spaces}, {action: title}, "
        "{action: map, columns: [region], values: {North: N}}, "
        "{action: fill_nulls, columns: [qty], value: 0}]",
        "`strip_accents`": "input: orders, steps: [{action: strip_accents}]",
    },
    "check": {
        "rules": "input: orders, on_failure: warn, rules: [{rule: unique, columns: [customer]}, "
        "{rule: range, column: price, min: 0}]",
    },
    "hierarchy": {
        "measures": "input: staff, id: id, parent: boss, measures: [{name: l, function: level}, "
        "{name: chain, function: path, column: name}, {name: total, function: sum, column: pay}]",
    },
    "sql": {
        "row by row": _sql("SELECT * EXCLUDE (note), lag(id) OVER () b FROM orders ORDER BY qty"),
        "groups and WITH": _sql(
            "WITH t AS (SELECT region, sum(qty) n, string_agg(note) s, count(*) FILTER (qty > 1) "
            "FROM orders GROUP BY ALL HAVING n > 1) SELECT * FROM t JOIN t u USING (n) LIMIT 2"
        ),
        "subqueries": _sql(
            "SELECT DISTINCT region, customer IN (SELECT customer FROM customers) AS known FROM "
            "orders WHERE price > (SELECT min(price) FROM orders) UNION SELECT 'x', NULL"
        ),
        "correlated subqueries": _sql(
            "SELECT id, (SELECT count(*) FROM customers c WHERE c.customer = o.customer) AS n, "
            "(SELECT pay FROM staff WHERE staff.id = o.qty) AS pay, region IN (SELECT region FROM "
            "customers c WHERE c.customer = o.customer) AS known FROM orders o "
            "WHERE NOT EXISTS (FROM customers c WHERE c.since > o.day + 30)"
        ),
        "`ROLLUP` and `CUBE`": _sql("SELECT region, sum(qty) FROM orders GROUP BY ROLLUP (region)"),
        "`USING SAMPLE`": _sql("SELECT count(*) FROM (FROM orders USING SAMPLE 2)"),
    },
    "subflow": {"nested": "path: inner.flow.yaml, inputs: {raw: dearest}"},
    "chart": {"passes its rows on": "input: orders, kind: bar, x: region, y: price"},
    "python": {"code": 'inputs: [dearest], code: "def transform(rows):\\n  return rows.slice(1)"'},
    "forecast": {
        "months": "input: orders, date: day, period: month, horizon: 1, "
        "measures: [{name: n, function: sum, column: qty}]",
    },
}  # fmt: skip
