"""The ports of an output that compare its rows with what its target holds now."""

from dataclasses import replace
from typing import TYPE_CHECKING

from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, HIDDEN, POSITION, Column
from prepline.connectors import changes
from prepline.connectors.changes import CHANGE, CURRENT_POSITION, old
from prepline.connectors.fitting import fit
from prepline.connectors.read import to_compare_with
from prepline.connectors.rows import CURRENT, GIVEN, Unread, given, numbering
from prepline.connectors.source import Source
from prepline.connectors.target import Target, Write
from prepline.errors import Notice, PreplineError
from prepline.operators import parentage
from prepline.operators.base import Built, Context, Guard
from prepline.operators.parentage import KEY, PARENT_CHANGE
from prepline.operators.relation import Order, OrderKey, Relation, order_name

if TYPE_CHECKING:
    from prepline.operators.output import Output

# Not shown to users: the input's rows with the key that each has in the target, for its children.
KEYS = "keys"
_INPUT = f"{HIDDEN}input"
_ORDER = Order((OrderKey(order_name(0)), OrderKey(order_name(1))))


def build_port(output: "Output", node: Context, target: Target, port: str) -> Built:
    rows = node.input(output.input)
    numbered = rows.select(*map(trees.column, rows.names), numbering(rows.order.terms()))
    columns = [Column(name, column.type) for name, column in output.mapping(rows).items()]
    values, guards = output.values(rows), list[Guard]()
    if link := output.parent:
        parents = _parents(output, node)
        pairs = parentage.pairs(link, rows, parents)
        guards += (
            Guard(c.query, c.explain, c.setting, needs_all_rows=True)
            for c in parentage.checks(link, pairs, rows.table(), parents.table())
        )
        numbered = parentage.joined(pairs, numbered, parents.table(), [KEY, PARENT_CHANGE])
        columns.append(Column(link.into, parents.column(KEY).type))
        values.append(trees.named(trees.column(KEY), link.into))
    mapped = trees.select([*values, trees.column(POSITION)], numbered.copy())

    write = output.write(target, tuple(columns), Unread())
    if output.split_by and write.keys:
        write = replace(write, keys=(*write.keys, output.split_by))
    how = fit(write, target.fields(output.mode))
    guards += (Guard(_over(c.query, {GIVEN: mapped}), c.explain, c.setting) for c in how.checks)
    write = replace(write, columns=how.columns, keys=how.keys, generated_key=how.generated_key)

    source, notices = _current(write, node)
    present = _present(write, source)
    current = _current_rows(output, source, present, mapped)
    fitted = trees.select([*how.values, trees.column(POSITION)], mapped)
    classified = _over(changes.classified(write, present), {GIVEN: fitted, CURRENT: current})
    if port == KEYS or output.parent:
        same_row = trees.column(POSITION, GIVEN).eq(trees.column(POSITION, _INPUT))
        wanted = [*(rows.names if port == KEYS else []), *([PARENT_CHANGE] if link else [])]
        more = [trees.named(trees.column(name, _INPUT), parentage.kept(name)) for name in wanted]
        both = given(exp.Column(this=exp.Star(), table=trees.name(GIVEN)), *more)
        both = both.join(trees.table(_INPUT), on=same_row, join_type="left")
        classified = _over(both, {GIVEN: classified, _INPUT: numbered})
    change = _change(output)
    shown = _for_children(write, rows, change) if port == KEYS else _shown(write, present, change)
    positions = map(trees.column, (POSITION, CURRENT_POSITION))
    query = trees.select([*shown, *map(trees.named, positions, _ORDER.columns)], classified)
    if port == KEYS:  # a key that the target holds twice is passed on once
        rank = trees.row_number(
            [trees.ordered(trees.column(CURRENT_POSITION))], [trees.column(POSITION)]
        )
        query = query.where(trees.negated(trees.is_null(trees.column(POSITION))))
        query = query.qualify(rank.eq(1))
    return Built(query, _ORDER, tuple(guards), notices)


def _parents(output: "Output", node: Context) -> Relation:
    assert output.parent
    parents = node.port_of(output.parent.output, KEYS)
    if KEY not in parents.names:
        raise parentage.needs_a_key(output.parent)
    return parents


def _over(query: exp.Select, parts: dict[str, exp.Select]) -> exp.Select:
    """The query, with these queries in place of the tables that have their names."""
    query = query.copy()
    for table in [table for table in query.find_all(exp.Table) if table.name in parts]:
        table.replace(parts[table.name].subquery(trees.name(table.name)))
    return query


def _current(write: Write, node: Context) -> tuple[Source | None, tuple[Notice, ...]]:
    notices: tuple[Notice, ...] = ()
    try:
        source = write.target.current()
    except PreplineError as error:
        if write.mode != "overwrite":
            raise
        source, notices = None, (Notice(f"the rows to be replaced cannot be shown: {error}"),)
    if source and write.keys:
        source = to_compare_with(write.columns, source, node.site)
    node.depend_on(source.identity if source else "")
    if source:  # its query may read rows that live only as long as it does
        source = node.site.remember(("target", source.identity), lambda: source)
    return source, notices


def _present(write: Write, source: Source | None) -> list[Column]:
    """The target's columns that the preview compares or shows."""
    if source is None:
        own = [column.name for column in write.columns]
        made = [Column(name, EMPTY) for name in [write.generated_key] if name and name not in own]
        return [*write.columns, *made] if write.keys else []
    if write.mode in ("overwrite", "delete"):
        return list(source.columns)
    written = {write.generated_key, *(column.name for column in write.columns)}
    return [column for column in source.columns if column.name in written and write.keys]


def _current_rows(
    output: "Output", source: Source | None, present: list[Column], mapped: exp.Select
) -> exp.Select:
    if source is None or output.mode == "append":
        nulls = [trees.named(trees.null(c.type), c.name) for c in present]
        return trees.select([*nulls, trees.named(trees.null("BIGINT"), POSITION)]).limit(0)
    rows = changes.current_rows(source, (column.name for column in present))
    if output.split_by in [column.name for column in present] and output.split_by:
        value = trees.call("concat", trees.column(output.split_by))  # text, and "" for null
        rows = rows.where(value.isin(query=trees.select([value.copy()], mapped.copy())))
    return rows


def _change(output: "Output") -> exp.Expr:
    change = trees.column(CHANGE)
    if not output.parent:
        return change
    is_orphan = trees.column(parentage.kept(PARENT_CHANGE)).eq(trees.text(changes.SKIP))
    return exp.Case(default=change).when(is_orphan, trees.text(changes.SKIP))


def _shown(write: Write, present: list[Column], change: exp.Expr) -> list[exp.Expr]:
    """What happens to the row, its keys, and then each new value beside its old one."""
    olds = [column.name for column in present if column.name not in write.keys]
    shown = [("change", change), *((key, trees.column(key)) for key in write.keys)]
    for name in dict.fromkeys([*(column.name for column in write.columns), *olds]):
        if name not in write.keys and any(column.name == name for column in write.columns):
            shown.append((name, trees.column(name)))
        if name in olds:
            shown.append((f"{name} (old)", trees.column(old(name))))
    # The target's own columns keep their names.
    taken = {column.name.lower() for column in write.columns}
    named = []
    for name, value in shown:
        is_own = isinstance(value, exp.Column) and value.name == name
        while not is_own and name.lower() in taken:
            name += "_"
        taken.add(name.lower())
        named.append(trees.named(value, name))
    return named


def _for_children(write: Write, rows: Relation, change: exp.Expr) -> list[exp.Expr]:
    shown = [trees.named(trees.column(parentage.kept(name)), name) for name in rows.names]
    if name := write.generated_key:
        is_written = any(column.name == name for column in write.columns)
        known = [trees.column(name)] if is_written else []
        known += [trees.column(old(name))] if write.keys else []
        shown.append(trees.named(trees.call("coalesce", *known, exp.Null()), KEY))
    return [*shown, trees.named(change, PARENT_CHANGE)]
