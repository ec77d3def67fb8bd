"""Which columns of its inputs a step's query reads, and which it passes on unchanged."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from sqlglot import exp

from prepline import trees

# Stands for every column, where a query gives no way to tell.
ALL = "*"
_PLAIN_CLAUSES = ("where", "group", "having", "qualify", "order", "limit", "offset", "windows")


def columns_read(query: exp.Expr, wanted: Collection[str]) -> set[str]:
    """The input columns, in lower case, that the `wanted` outputs need. It may name too many."""
    query = query.unnest()
    if isinstance(query, exp.Union) and not query.args.get("distinct"):
        arms = list(_arms(query))
        outputs = {tuple(arm.named_selects) for arm in arms}
        if len(outputs) == 1 and not any(query.args.get(key) for key in ("order", "with_")):
            return set().union(*(columns_read(arm, wanted) for arm in arms))
    if not isinstance(query, exp.Select) or not _is_plain(query):
        return mentioned(query)
    joins = query.args.get("joins") or []
    clauses = [*(query.args.get(key) for key in _PLAIN_CLAUSES), *(j.args.get("on") for j in joins)]
    needed = _names([*clauses, *filter(_changes_the_row_count, query.expressions)])
    defined, passes_all = _definitions(query)
    everything = ALL in wanted
    chosen = defined.keys() if everything else defined.keys() & {*wanted, *needed}
    needed |= _names(defined[name] for name in chosen)
    if passes_all:
        needed |= set(wanted) - defined.keys()
    read: set[str] = set()
    for source in _sources(query):
        read |= needed if isinstance(source, exp.Table) else columns_read(source, needed)
    return read


def mentioned(query: exp.Expr) -> set[str]:
    """Every column that the query could read."""
    names = {part.name.lower() for part in query.find_all(exp.Identifier)}
    tables = {table.alias_or_name.lower() for table in query.find_all(exp.Table, exp.Subquery)}
    reads_whole_rows = any(
        (isinstance(node, exp.Star) and not isinstance(node.parent, exp.Count))
        or isinstance(node, exp.Columns | exp.PositionalColumn | exp.Pivot)
        or (isinstance(node, exp.Join) and node.method)
        or (
            isinstance(node, exp.TableAlias) and node.columns and isinstance(node.parent, exp.Table)
        )
        or (isinstance(node, exp.Column) and not node.table and node.name.lower() in tables)
        for node in query.walk()
    )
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
        and not _holds_a_query_or_pattern(query)
    )


def _is_named_rows(source: exp.Expr) -> bool:
    is_table = isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier)
    is_reshaped = source.args.get("pivots") or source.alias_column_names
    return (is_table or isinstance(source, exp.Subquery)) and not is_reshaped


def _is_computed(projection: exp.Expr) -> bool:
    return not isinstance(projection.unalias(), exp.Column) or projection.is_star


def _changes_the_row_count(projection: exp.Expr) -> bool:
    return _is_computed(projection) and bool(projection.find(exp.Explode, exp.Unnest))


def _holds_a_query_or_pattern(query: exp.Select) -> bool:
    clauses = [query.args.get(key) for key in _PLAIN_CLAUSES]
    tests = [join.args.get("on") for join in query.args.get("joins") or []]
    inner = trees.nodes(*filter(_is_computed, query.expressions), *clauses, *tests)
    return any(isinstance(node, exp.Select | exp.Columns) for node in inner)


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


def _definitions(query: exp.Select) -> tuple[dict[str, exp.Expr], bool]:
    """The named outputs in lower case, and whether a star passes other columns on."""
    stars = [star for star in map(_star, query.expressions) if star]
    replaced = [part for star in stars for part in star.args.get("replace") or []]
    named = [part for part in query.expressions if not _star(part)]
    return {(p.alias_or_name or str(id(p))).lower(): p for p in named + replaced}, bool(stars)


def _names(parts: Iterable[exp.Expr | list[exp.Expr] | None]) -> set[str]:
    return {node.name.lower() for node in trees.nodes(*parts) if type(node) is exp.Identifier}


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
