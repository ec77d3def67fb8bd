"""Operators that can follow themselves, for flows of 300 nodes, and the same steps in SQL.

`$rows` is the step before, `$i` the link's number, and `n` a row's place in the order.
"""

from dataclasses import dataclass

from benchmarks.operator_cases import ORDERS


@dataclass(frozen=True)
class Link:
    nodes: tuple[str, ...]  # each reads the one before
    sql: str
    has_order: bool = True


def _sorted_by(column: str) -> Link:
    return Link(
        (f"type: sort, input: $rows, by: [{{column: {column}}}]",),
        f"SELECT * REPLACE (row_number() OVER (ORDER BY {column}, n) AS n) FROM $rows",
    )


_OTHERS = ORDERS.split(", ")[1:]
_KEYS = ORDERS.removesuffix(", o_orderpriority, o_clerk")
LINKS = {
    "filter": Link(
        ("type: filter, input: $rows, where: o_custkey <> $i",),
        "FROM $rows WHERE o_custkey <> $i",
    ),
    "formula": Link(
        ("type: formula, input: $rows, columns: {o_custkey: (o_custkey + $i) % 1000}",),
        "SELECT * REPLACE ((o_custkey + $i) % 1000 AS o_custkey) FROM $rows",
    ),
    "select": Link(
        (f"type: select, input: $rows, columns: [{ORDERS}]",), f"SELECT {ORDERS}, n FROM $rows"
    ),
    "sort": _sorted_by("o_orderdate"),
    "limit": Link(("type: limit, input: $rows, rows: 10000",), "FROM $rows ORDER BY n LIMIT 10000"),
    "unique": Link(
        ("type: unique, input: $rows, columns: [o_custkey, o_orderdate]",),
        "FROM $rows QUALIFY row_number() OVER (PARTITION BY o_custkey, o_orderdate ORDER BY n) = 1",
    ),
    "sql": Link(
        ("type: sql, inputs: [$rows], query: 'SELECT * FROM $rows WHERE o_custkey <> $i'",),
        "FROM $rows WHERE o_custkey <> $i",
    ),
    "window": Link(
        (
            "type: window, input: $rows, group_by: [o_custkey], measures: "
            "[{name: o_totalprice, function: max, column: o_totalprice, over: running}]",
        ),
        "SELECT * REPLACE (max(o_totalprice) OVER "
        "(PARTITION BY o_custkey ORDER BY n ROWS UNBOUNDED PRECEDING) AS o_totalprice) FROM $rows",
    ),
    "clean": Link(
        ("type: clean, input: $rows, steps: [{action: trim, columns: [o_clerk]}]",),
        "SELECT * REPLACE (trim(o_clerk) AS o_clerk) FROM $rows",
    ),
    "sample": Link(
        ("type: sample, input: $rows, method: first, rows: 9, group_by: [o_custkey]",),
        "FROM $rows QUALIFY row_number() OVER (PARTITION BY o_custkey ORDER BY n) <= 9",
    ),
    "check": Link(
        ("type: check, input: $rows, rules: [{rule: range, column: o_totalprice, min: -$i}]",),
        "FROM $rows WHERE if(o_totalprice < -$i, error('bad row'), true)",
    ),
    "split": Link(
        (
            "type: split, input: $rows, column: o_clerk, separator: '#', into: [role, code]",
            "type: formula, input: $rows, columns: {o_clerk: \"role || '#' || code\"}",
            "type: select, input: $rows, drop: [role, code]",
        ),
        "SELECT * REPLACE (nullif(trim(split_part(o_clerk, '#', 1)), '') || '#' "
        "|| nullif(trim(split_part(o_clerk, '#', 2)), '') AS o_clerk) FROM $rows",
    ),
    "generate": Link(
        (
            "type: generate, input: $rows, name: day, start: o_orderdate, end: o_orderdate",
            "type: select, input: $rows, drop: [day]",
        ),
        "SELECT * EXCLUDE (day) FROM (SELECT *, "
        "unnest(generate_series(o_orderdate, o_orderdate, INTERVAL 1 DAY)) AS day FROM $rows)",
    ),
    "combine": Link(
        (
            "type: combine, inputs: [$rows, again]",
            "type: unique, input: $rows, columns: [o_orderkey]",
        ),
        "FROM (FROM $rows UNION ALL SELECT * REPLACE (n + $i * 1000000 AS n) FROM again) "
        "QUALIFY row_number() OVER (PARTITION BY o_orderkey ORDER BY n) = 1",
    ),
    "join": Link(
        (
            "type: join, left: $rows, right: customers, how: left, "
            "keys: [{left: o_custkey, right: c_custkey}]",
            "type: formula, input: $rows, columns: {o_clerk: 'greatest(o_clerk, c_name)'}",
            f"type: select, input: $rows, columns: [{ORDERS}]",
        ),
        "SELECT o.* REPLACE (greatest(o_clerk, c_name) AS o_clerk) "
        "FROM $rows o LEFT JOIN customers ON o_custkey = c_custkey",
        has_order=False,
    ),
    "aggregate": Link(
        (
            "type: aggregate, input: $rows, group_by: [o_orderkey], measures: ["
            + ", ".join(f"{{name: {name}, function: max, column: {name}}}" for name in _OTHERS)
            + "]",
        ),
        f"SELECT o_orderkey, {', '.join(f'max({name}) AS {name}' for name in _OTHERS)}, "
        "o_orderkey AS n FROM $rows GROUP BY o_orderkey",
        has_order=False,
    ),
    "unpivot and pivot": Link(
        (
            "type: unpivot, input: $rows, columns: [o_orderpriority, o_clerk]",
            f"type: pivot, input: $rows, group_by: [{_KEYS}], names_from: name, "
            "values_from: value, function: max, names: [o_orderpriority, o_clerk]",
        ),
        "SELECT *, o_orderkey AS n FROM (PIVOT (UNPIVOT $rows ON o_orderpriority, o_clerk) "
        f"ON name IN ('o_orderpriority', 'o_clerk') USING max(value) GROUP BY {_KEYS})",
        has_order=False,
    ),
}
CHAINS = {name: [link] for name, link in LINKS.items()} | {
    "sort": [_sorted_by("o_orderdate"), _sorted_by("o_clerk")],
    "all in turn": list(LINKS.values()),
}
