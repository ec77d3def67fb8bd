"""Which columns of its inputs a step's query reads, and which it passes on unchanged."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from sqlglot import exp

from prepline import trees

# Stands for every column, where a query gives no way to tell.
ALL = "*"
_PLAIN_CLAUSES = ("where", "group", "having", "qualify", "order", "limit", "offset", "windows")
_CHANGE_THE_ROW_COUNT = {exp.Explode, exp.Posexplode, exp.Unnest}


def columns_read(query: exp.Expr, wanted: Collection[str]) -> set[str]:
    """The input columns, in lower case, that `wanted` outputs of an operator's own query need."""
    query = query.unnest()
    if isinstance(query, exp.Union) and not query.args.get("distinct"):
        arms = list(_arms(query))
        headers = {tuple(arm.named_selects) for arm in arms}
        if len(headers) == 1 and not any(query.args.get(key) for key in ("order", "with_")):
            return set().union(*(columns_read(arm, wanted) for arm in arms))
    if not isinstance(query, exp.Select) or not _is_plain(query):
        return mentioned(query)
    outputs, passes_all = _outputs(query)
    tests = (join.args.get("on") for join in query.args.get("joins") or [])
    clauses = trees.nodes(*map(query.args.get, _PLAIN_CLAUSES), *tests)
    needed = _names(clauses)
    for nodes in (clauses, *(nodes for _, nodes in outputs if len(nodes) > 1)):
        kinds = {*map(type, nodes)}
        if exp.Select in kinds or exp.Columns in kinds:
            return mentioned(query)
        if not kinds.isdisjoint(_CHANGE_THE_ROW_COUNT):
            needed |= _names(nodes)
    # An output may read one before it by its name, so the last is looked at first.
    for name, nodes in reversed(outputs):
        if ALL in wanted or name in wanted or name in needed:
            needed |= _names(nodes)
    if passes_all:
        needed |= set(wanted).difference(dict(outputs))
    read: set[str] = set()
    for source in _sources(query):
        read |= needed if isinstance(source, exp.Table) else columns_read(source, needed)
    return read


def read_by_users_sql(query: exp.Expr, wanted: Collection[str]) -> set[str]:
    """`columns_read` for any SQL at all, which has too many ways to reach a column to follow."""
    handed_on = [part for inner in query.find_all(exp.Select) for part in _only_offered(inner)]
    current: exp.Expr | None = query
    while isinstance(current, exp.Select) and (stars := _plain_stars(current)) is not None:
        handed_on += stars
        source = current.args["from_"].this
        current = None if source.alias_column_names else source.unnest()
    return mentioned(query, handed_on).union(wanted)


def _only_offered(query: exp.Select) -> list[exp.Expr]:
    """The outputs of `(SELECT a, b FROM t) AS u`, which matter only where they are named again."""
    subquery = query.parent
    is_a_source = (
        isinstance(subquery, exp.Subquery)
        and isinstance(subquery.parent, exp.From | exp.Join)
        and not subquery.alias_column_names
    )
    names = {p.name.lower() for p in query.expressions if type(p) is exp.Column and not p.is_star}
    is_a_list = len(names) == len(query.expressions)
    is_plain = is_a_source and is_a_list and _plain_stars(query) is not None
    return [part.this for part in query.expressions] if is_plain else []


def _plain_stars(query: exp.Select) -> list[exp.Expr] | None:
    """The query's `*`, if it has one. None unless each output stands alone, under its own name."""
    stars = [part for part in query.expressions if part.is_star]
    clauses = {key for key, value in query.args.items() if value}
    keys = [term.this.unnest() for term in (query.args.get("order") or exp.Order()).expressions]
    is_plain = (
        "from_" in clauses
        and clauses <= {"expressions", "from_", "where", "qualify", "order", "limit", "offset"}
        and all(type(key) is exp.Column and key.this.args.get("quoted") for key in keys)
        and len(stars) <= 1
        and all(type(star) is exp.Star and not star.args.get("rename") for star in stars)
    )
    return stars if is_plain else None


def mentioned(query: exp.Expr, passed_over: Iterable[exp.Expr] = ()) -> set[str]:
    """Every column that the query could read."""
    nodes = trees.nodes(query)
    skipped = set(map(id, passed_over))
    reads_whole_rows = trees.tables_as_values(nodes) or any(
        (type(node) is exp.Star and id(node) not in skipped and type(node.parent) is not exp.Count)
        or isinstance(node, exp.Columns | exp.PositionalColumn | exp.Pivot)
        or (isinstance(node, exp.Join) and node.method)
        or (type(node) is exp.TableAlias and node.columns and type(node.parent) is exp.Table)
        for node in nodes
    )
    names = _names(node for node in nodes if id(node) not in skipped)
    return names | {ALL} if reads_whole_rows else names


def _is_plain(query: exp.Select) -> bool:
    """Whether dropping an output column leaves the rest of the query as it was."""
    others = {key for key, value in query.args.items() if value} - set(_PLAIN_CLAUSES)
    group = query.args.get("group")
    return (
        others <= {"expressions", "from_", "joins"}
        and not (group and (group.args.get("all") or any(key.is_int for key in group.expressions)))
        and not any(join.method or join.args.get("using") for join in query.args.get("joins") or [])
        and all(_is_named_rows(source) for source in _sources(query))
    )


def _is_named_rows(source: exp.Expr) -> bool:
    is_table = isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier)
    is_reshaped = source.args.get("pivots") or source.alias_column_names
    return (is_table or isinstance(source, exp.Subquery)) and not is_reshaped


def _sources(query: exp.Select) -> Iterator[exp.Expr]:
    for clause in (query.args.get("from_"), *(query.args.get("joins") or [])):
        if clause:
            yield clause.this


def _arms(query: exp.Expr) -> Iterator[exp.Query]:
    waiting = [query]
    while waiting:
        arm = waiting.pop().unnest()
        if isinstance(arm, exp.Union) and not arm.args.get("distinct"):
            waiting += [arm.expression, arm.this]
        elif isinstance(arm, exp.Query):
            yield arm


def _star(projection: exp.Expr) -> exp.Star | None:
    star = projection.this if isinstance(projection, exp.Column) else projection
    return star if isinstance(star, exp.Star) else None


def _outputs(query: exp.Select) -> tuple[list[tuple[str, list[exp.Expr]]], bool]:
    """Each output's name in lower case with its nodes, and whether a star passes others on."""
    outputs: list[tuple[str, list[exp.Expr]]] = []
    passes_all = False
    waiting = query.expressions[::-1]
    while waiting:
        part = waiting.pop()
        name = part.args.get("this")
        if type(part) is exp.Column and type(name) is exp.Identifier:
            outputs.append((name.args["this"].lower(), [name]))
        elif star := _star(part):
            passes_all = True
            waiting += star.args.get("replace") or ()
        else:
            outputs.append((part.alias_or_name.lower(), trees.nodes(part.unalias())))
    return outputs, passes_all


def _names(nodes: Iterable[exp.Expr]) -> set[str]:
    return {node.args["this"].lower() for node in nodes if type(node) is exp.Identifier}


Origins = dict[str, list[tuple[str, str]]]


def columns_carried(query: exp.Expr, tables: Mapping[str, Sequence[str]]) -> Origins:
    """For each output that is an input's column unchanged: that input and column."""
    query = query.unnest()
    if isinstance(query, exp.Table):
        return {name: [(query.name, name)] for name in tables.get(query.name, ())}
    result: Origins = {}
    if isinstance(query, exp.Union):
        for arm in _arms(query):
            for name, origins in (columns_carried(arm, tables) if arm is not query else {}).items():
                result.setdefault(name, []).extend(origins)
    if not isinstance(query, exp.Select):
        return result
    by_alias = {source.alias_or_name: columns_carried(source, tables) for source in _sources(query)}
    unqualified: Origins = {}
    for seen in reversed(by_alias.values()):
        unqualified |= seen
    by_alias[""] = unqualified
    for projection in query.expressions:
        parts = [projection]
        if star := _star(projection):
            result |= by_alias.get(projection.text("table"), {})
            for dropped in star.args.get("except_") or []:
                result.pop(dropped.name, None)
            parts = star.args.get("replace") or []
        for part in parts:
            value = part.unalias().unnest()
            result.pop(part.alias_or_name, None)
            if isinstance(value, exp.Column) and value.name in by_alias.get(value.table, {}):
                result[part.alias_or_name] = by_alias[value.table][value.name]
    return result
