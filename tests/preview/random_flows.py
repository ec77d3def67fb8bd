"""Random flows over small tables with nulls and repeated keys.

Every node that feeds another has the number columns k, g and v. `NODES` has one entry for each
operator: a function from `draw` and `pick` (which gives an earlier node) to the node's settings
and, for each of its ports, the number columns that it has. `pick(type, **settings)` puts a node
of that type below the earlier one, for an operator that needs other columns.
"""

from hypothesis import strategies as st

COLUMNS = ["k", "g", "v"]
SAME = {"": COLUMNS}
column = st.sampled_from(COLUMNS)
some_columns = st.lists(column, min_size=1, max_size=2, unique=True)
no_or_some_columns = st.just([]) | some_columns
sort_keys = st.lists(
    st.fixed_dictionaries({"column": column, "descending": st.booleans()}), min_size=1, max_size=2
)
small = st.integers(0, 4)


def one_of(*choices):
    return st.sampled_from(choices)


def filter_node(draw, pick):
    operator = draw(one_of("equals", "not_equals", "greater_than", "less_or_equal", "not_in"))
    conditions = [{"column": draw(column), "operator": operator, "value": draw(small)}]
    return {"input": pick(), "conditions": conditions}, SAME | {"excluded": COLUMNS}


def formula_node(draw, pick):
    text = draw(one_of("k", "g", "k + 1", "v % 2", "coalesce(k, g)"))
    return {"input": pick(), "columns": {draw(column): text}}, SAME


def select_node(draw, pick):
    renamed = dict(zip(COLUMNS, draw(st.permutations(COLUMNS)), strict=True))
    return {"input": pick(), "rename": renamed}, SAME


def join_node(draw, pick):
    how = draw(one_of("inner", "left", "right", "full", "lookup", "semi", "anti", "cross"))
    pairs = (
        [] if how == "cross" else [(left, draw(one_of(left, "k"))) for left in draw(some_columns)]
    )
    shared = {left for left, right in pairs if left == right}
    added = [] if how in ("semi", "anti") else [f"{c}_right" for c in COLUMNS if c not in shared]
    keys = [{"left": left, "right": right} for left, right in pairs]
    settings = {"left": pick(), "right": pick(), "how": how, "keys": keys}
    if how != "cross":
        settings |= draw(one_of({}, {}, {}, {"ignore_case": True}, {"where": "left.v < right.v"}))
    if how not in ("cross", "right", "full") and "where" not in settings and draw(small) == 4:
        direction = draw(one_of("earlier", "later"))
        settings["nearest"] = {"left": "v", "right": draw(column), "direction": direction}
        if draw(st.booleans()) and "ignore_case" not in settings:
            settings["keys"] = []
    return settings, {"": COLUMNS + added, "left_unmatched": COLUMNS, "right_unmatched": COLUMNS}


def aggregate_node(draw, pick):
    keys = draw(st.lists(column, max_size=2, unique=True))
    function = draw(one_of("sum", "min", "count_distinct", "first", "last"))
    measures = [
        {"name": "m", "function": function, "column": draw(column)},
        {"name": "n", "function": "count"},
    ]
    return {"input": pick(), "group_by": keys, "measures": measures}, {"": [*keys, "m", "n"]}


def sort_node(draw, pick):
    return {"input": pick(), "by": draw(sort_keys)}, SAME


def limit_node(draw, pick):
    return {"input": pick(), "rows": draw(st.integers(1, 6))}, SAME


def unique_node(draw, pick):
    columns = draw(no_or_some_columns)
    return {"input": pick(), "columns": columns}, SAME | {"duplicates": COLUMNS}


def combine_node(draw, pick):
    return {"inputs": [pick(), pick()], "how": draw(one_of("union", "intersect", "except"))}, SAME


def sql_node(draw, pick):
    source = pick()
    query = draw(
        one_of(
            'SELECT * FROM "{}" WHERE v > 1',
            'SELECT k, g, v FROM "{}" ORDER BY g LIMIT 3',
            'SELECT k, count(*) AS g, sum(v) AS v FROM "{}" GROUP BY k',
        )
    )
    return {"inputs": [source], "query": query.format(source)}, SAME


def window_node(draw, pick):
    measure = draw(
        one_of(
            {"function": "row_number"},
            {"function": "tile", "tiles": 2},
            *({"function": f, "column": "g"} for f in ("lag", "lead", "first", "last")),
            *({"function": f, "column": "g"} for f in ("fill_down", "fill_up", "sum")),
            {"function": "sum", "column": "v", "over": "running"},
            {"function": "max", "column": "v", "over": "moving", "before": 1},
            {"function": "max", "column": "v", "over": "moving", "after": 1},
        )
    )
    sort = draw(st.just([]) | sort_keys)
    if sort and draw(small) == 4:
        measure = {"function": "rank"}
    name = draw(one_of("w", "w", "k"))
    settings = {"group_by": draw(no_or_some_columns), "sort": sort}
    settings |= {"input": pick(), "measures": [{"name": name, **measure}]}
    return settings, {"": [name, *COLUMNS]}


def pivot_node(draw, pick):
    keys = draw(some_columns)
    settings = {"input": pick(), "group_by": keys, "prefix": "p", "values_from": "v"}
    settings |= {"names_from": draw(column), "function": draw(one_of("sum", "first", "count"))}
    if draw(st.booleans()):
        return settings, {"": keys}
    return settings | {"names": [1, 2], "other_names": "ignore"}, {"": [*keys, "p1", "p2"]}


def unpivot_node(draw, pick):
    turned = draw(some_columns)
    settings = {"input": pick(), "columns": turned, "drop_nulls": draw(st.booleans())}
    return settings, {"": ["value", *(name for name in COLUMNS if name not in turned)]}


def clean_node(draw, pick):
    step = draw(one_of({"action": "fill_nulls", "value": 2}, {"action": "map", "values": {"1": 3}}))
    return {"input": pick(), "steps": [{"columns": draw(some_columns), **step}]}, SAME


def split_node(draw, pick):
    listed = pick("formula", columns={"items": "range(CAST(g AS BIGINT) % 3)"})
    settings = {"input": listed, "column": "items"}
    if draw(st.booleans()):
        return settings | {"into": ["x", "y"]}, {"": ["x", "y", *COLUMNS]}
    return settings | {"to": "rows", "drop_empty": draw(st.booleans())}, {"": ["items", *COLUMNS]}


def enter_data_node(draw, pick):
    return {"columns": COLUMNS, "rows": [["1", "1", "1"], *map(list, draw(tables))]}, SAME


def generate_node(draw, pick):
    if draw(small) == 4:
        return {"start": 0, "end": 4}, {"": ["value"]}
    settings = {"input": pick(), "start": "g", "end": 3, "drop_empty": draw(st.booleans())}
    return settings, {"": ["value", *COLUMNS]}


def sample_node(draw, pick):
    settings = {"input": pick(), "method": draw(one_of("random", "chance", "first", "last"))}
    if settings["method"] == "chance":
        return settings | {"percent": 50}, SAME | {"excluded": COLUMNS}
    settings |= draw(one_of({"rows": 1}, {"rows": 3}, {"percent": 50}))
    settings["group_by"] = draw(no_or_some_columns)
    if settings["method"] != "random":
        settings["sort"] = draw(st.just([]) | sort_keys)
    return settings, SAME | {"excluded": COLUMNS}


def hierarchy_node(draw, pick):
    with_id = pick("filter", where="k IS NOT NULL")
    distinct = pick("unique", input=with_id, columns=["k"])
    linked = pick("formula", input=distinct, columns={"up": "if(g < k, g, k - 1)"})
    measures = [{"name": "l", "function": "level"}, {"name": "s", "function": "sum", "column": "v"}]
    settings = {"input": linked, "id": "k", "parent": "up", "measures": measures}
    return settings, {"": ["l", "s", *COLUMNS]}


def check_node(draw, pick):
    rule = st.one_of(
        st.fixed_dictionaries({"rule": one_of("unique", "not_null"), "columns": some_columns}),
        st.just({"rule": "range", "column": "v", "max": 5}),
        st.just({"rule": "row_count", "min": 5}),
    )
    rules = draw(st.lists(rule, min_size=1, max_size=2))
    return {"input": pick(), "rules": rules, "on_failure": "warn"}, SAME | {"failed": COLUMNS}


def python_node(draw, pick):
    body = draw(one_of("rows.slice(1)", "rows.sort_by('v').slice(0, 3)"))
    return {"inputs": [pick()], "code": f"def transform(rows):\n    return {body}"}, SAME


def forecast_node(draw, pick):
    dated = pick("formula", columns={"day": "DATE '2025-01-01' + CAST(v % 4 AS INTEGER)"})
    keys = draw(st.lists(column, max_size=1))
    measures = [{"name": "n", "function": "count"}]
    settings = {"input": dated, "date": "day", "period": "day", "measures": measures}
    return settings | {"group_by": keys}, {"": keys}


def chart_node(draw, pick):
    kind = draw(one_of("bar", "line", "pie"))
    return {"input": pick(), "kind": kind, "x": "k", "y": "v"}, {"": ["k"]}


def subflow_node(draw, pick):
    settings = {"path": INNER_FILE, "node": draw(one_of("large", "firsts", "totals"))}
    return settings | {"inputs": {"given": pick()}}, SAME


INNER_FILE = "inner.flow.yaml"
INNER = """prepline: 1
nodes:
  given: {type: source, path: a.csv}
  large: {type: filter, input: given, where: v > 2}
  firsts: {type: unique, input: large, columns: [k]}
  totals:
    type: aggregate
    input: large
    group_by: [k, g]
    measures: [{name: v, function: sum, column: v}]
"""
# These are more than one query over their inputs, so only the flows that ask for them have them.
OTHER_NODES = {
    "python": python_node,
    "forecast": forecast_node,
    "chart": chart_node,
    "subflow": subflow_node,
}
NODES = {
    "filter": filter_node,
    "formula": formula_node,
    "select": select_node,
    "join": join_node,
    "aggregate": aggregate_node,
    "sort": sort_node,
    "limit": limit_node,
    "unique": unique_node,
    "combine": combine_node,
    "sql": sql_node,
    "window": window_node,
    "pivot": pivot_node,
    "unpivot": unpivot_node,
    "clean": clean_node,
    "split": split_node,
    "enter_data": enter_data_node,
    "generate": generate_node,
    "sample": sample_node,
    "hierarchy": hierarchy_node,
    "check": check_node,
}
# These start or end every flow, but for fill_in, which never gives rows.
ALWAYS_PRESENT = {"source", "output", "fill_in"}

cell = st.integers(0, 4).map(str) | st.just("")
tables = st.lists(st.tuples(cell, cell, st.integers(0, 9).map(str)), min_size=4, max_size=12)
samples = st.fixed_dictionaries(
    {},
    optional={
        "where": one_of("v > 2", "v >= 0"),
        "sort": sort_keys,
        "rows": st.integers(1, 13),
        "from": one_of("start", "end"),
    },
)


@st.composite
def flows(draw, operators=None):
    """The files, the nodes, and every `node` or `node.port` that can be previewed."""
    files, nodes = {}, {}
    for name in ("a", "b", "c"):
        rows = ["k,g,v", "1,1,1", *map(",".join, draw(tables))]
        files[f"{name}.csv"] = "\n".join(rows) + "\n"
        nodes[name] = {"type": "source", "path": f"{name}.csv"}
        if draw(st.integers(0, 5)) == 5:
            nodes[name]["sample"] = draw(samples)
    usable, ports = list(nodes), []

    def pick(through=None, **settings):
        if through is None:
            # The latest node first, so that flows grow deep.
            return draw(st.sampled_from([usable[-1], *usable]))
        name = f"before_{len(nodes)}"
        nodes[name] = {"type": through, "input": settings.get("input") or pick(), **settings}
        return name

    kinds = operators or [*NODES, "join", "join", "aggregate"]
    for number in range(draw(st.integers(2, 5))):
        name, kind = f"n{number}", draw(st.sampled_from(kinds))
        settings, columns = (NODES | OTHER_NODES)[kind](draw, pick)
        if kind == "subflow":
            files[INNER_FILE] = INNER
        nodes[name] = {"type": kind, **settings}
        ports += [f"{name}.{port}".rstrip(".") for port in columns]
        port = draw(st.sampled_from(["", *columns]))
        usable.append(_with_usual_columns(draw, nodes, f"{name}.{port}".rstrip("."), columns[port]))
    return files, nodes, ports


def lay_out(folder, files, ports):
    """Write the files, and give an output node for each port, which writes out/PORT.csv."""
    for file, text in files.items():
        folder.write(file, text)
    return {
        f"out{number}": {"type": "output", "input": port, "path": f"out/{port}.csv"}
        for number, port in enumerate(ports)
    }


def _with_usual_columns(draw, nodes, reference, columns):
    name = reference.partition(".")[0]
    spelt = [f'"{name}"' for name in columns] or ["1"]
    copies = {f"new_{usual}": draw(st.sampled_from(spelt)) for usual in COLUMNS}
    if set(COLUMNS) <= set(columns) and draw(st.booleans()):
        copies = {f"new_{usual}": usual for usual in COLUMNS}
    nodes[f"{name}_copied"] = {"type": "formula", "input": reference, "columns": copies}
    nodes[f"{name}_usual"] = {
        "type": "select",
        "input": f"{name}_copied",
        "columns": list(copies),
        "rename": dict(zip(copies, COLUMNS, strict=True)),
    }
    return f"{name}_usual"
