"""How one step's columns and rows depend on the columns of its inputs, read from its query."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from sqlglot import exp

from prepline.columns import HIDDEN
from prepline.expressions.parse import parse_statement
from prepline.operators.completeness import EachRow
from prepline.operators.sql import Sql
from prepline.plan.step import Step
from prepline.plan.usage import ALL, mentioned

# "unknown": a node's own code may use the column in any of the other ways, or not at all.
Role = Literal["value", "condition", "key", "order", "unknown"]
Read = tuple[str, str, Role]  # an input, its column, and what that is used as
Reads = frozenset[Read]
_NOTHING: Reads = frozenset()
# A recursive query passes values down by one level in each round, from one column to another.
_ROUNDS_OF_RECURSION = 3
_ROLES_OF_ARGUMENTS: dict[tuple[type[exp.Expr], str], Role] = {
    (exp.Window, "partition_by"): "key",
    (exp.Order, "expressions"): "order",
    (exp.Filter, "expression"): "condition",
}
_ROLES_OF_CLAUSES: dict[str, Role] = {
    "where": "condition",
    "having": "condition",
    "qualify": "condition",
    "group": "key",
    "order": "order",
}


@dataclass
class Dependence:
    columns: dict[str, Reads] = field(default_factory=dict)  # by name, in lower case
    rows: Reads = _NOTHING  # what decides which rows there are, and in what order
    is_opaque: bool = False


def dependence_of(step: Step) -> Dependence:
    """It names visible columns only."""
    if not step.compiled:
        return Dependence(dict.fromkeys(map(str.lower, step.relation.names), _NOTHING))
    if step.operator.is_opaque or step.compiled.kept:
        return _opaque(step)
    found = _with_hidden_columns(step)
    if isinstance(step.rule, EachRow) and step.rule.reorders:
        for name in step.relation.order.columns:
            found.rows |= _used_as("order", found.columns.get(name, _NOTHING))
    columns = {
        name: found.columns.get(name, _NOTHING) for name in map(str.lower, step.relation.names)
    }
    return Dependence(columns, found.rows)


def outside_inputs(step: Step) -> list[Step]:
    """The steps of other nodes that it reads."""
    found = (
        outer
        for other in step.inputs
        for outer in (outside_inputs(other) if other.node == step.node else [other])
    )
    return list(dict.fromkeys(found))


def _opaque(step: Step) -> Dependence:
    names = {ALL}
    if isinstance(step.operator, Sql):
        statement = parse_statement(step.operator.query)
        # An expression variable may name any column.
        names = {ALL} if statement.find(exp.Placeholder) else mentioned(statement)
    elif not step.operator.is_opaque and step.compiled:
        names = mentioned(step.compiled.query)
    reads: Reads = frozenset(
        (other.name, name, "unknown")
        for other in step.inputs
        for name in other.relation.names
        if ALL in names or name.lower() in names
    )
    return Dependence(dict.fromkeys(map(str.lower, step.relation.names), reads), reads, True)


def _with_hidden_columns(step: Step) -> Dependence:
    assert step.compiled
    tables = {
        other.name: _with_hidden_columns(other) if other.node == step.node else _as_input(other)
        for other in step.inputs
    }
    return _of_query(step.compiled.query, tables)


def _as_input(step: Step) -> Dependence:
    columns: dict[str, Reads] = {
        name.lower(): frozenset({(step.name, name, "value")}) for name in step.relation.names
    }
    return Dependence(columns | {column.name: _NOTHING for column in step.relation.hidden})


def _used_as(role: Role, reads: Iterable[Read]) -> Reads:
    """The role nearest to the column wins: a window's key stays a key inside a condition."""
    return frozenset((name, column, role if own == "value" else own) for name, column, own in reads)


def _of_query(query: exp.Expr, tables: Mapping[str, Dependence]) -> Dependence:
    query = query.unnest()
    if parts := query.args.get("with_"):
        tables = dict(tables)
        for part in parts.expressions:
            for _ in range(_ROUNDS_OF_RECURSION if parts.recursive else 1):
                tables[part.alias] = _of_query(part.this, tables)
    if isinstance(query, exp.Table):
        return tables.get(query.name) or Dependence()
    if isinstance(query, exp.SetOperation):
        return _stacked([_of_query(arm, tables) for arm in _arms(query)])
    return _Select(query, tables).dependence() if isinstance(query, exp.Select) else Dependence()


def _arms(query: exp.SetOperation) -> list[exp.Expr]:
    arms, first = [query.expression], query.this
    while isinstance(first, exp.SetOperation):  # a chain of hundreds is too deep to recurse into
        arms.append(first.expression)
        first = first.this
    return [first, *reversed(arms)]


def _stacked(arms: list[Dependence]) -> Dependence:
    columns = dict(arms[0].columns)
    for arm in arms[1:]:
        for name, reads in zip(arms[0].columns, arm.columns.values(), strict=False):
            columns[name] |= reads
    return Dependence(columns, _NOTHING.union(*(arm.rows for arm in arms)))


class _Select:
    def __init__(self, query: exp.Select, tables: Mapping[str, Dependence]) -> None:
        self._query, self._tables = query, tables
        self._joins: list[exp.Join] = query.args.get("joins") or []
        self._sources = {
            clause.this.alias_or_name: _of_query(clause.this, tables)
            for clause in (query.args.get("from_"), *self._joins)
            if clause
        }
        self._outputs: dict[str, Reads] = {}

    def dependence(self) -> Dependence:
        rows = _NOTHING.union(*(source.rows for source in self._sources.values()))
        for projection in self._query.expressions:
            self._project(projection)
            if projection.alias.startswith(HIDDEN) and projection.find(exp.Explode):
                rows |= self._reads(projection, "condition")  # how many copies a row gets
        for clause, role in _ROLES_OF_CLAUSES.items():
            rows |= self._reads(self._query.args.get(clause), role)
        for test in (test for join in self._joins for test in _tests(join.args.get("on"))):
            is_key = isinstance(test, exp.EQ | exp.NullSafeEQ)
            sides = {column.table for column in test.find_all(exp.Column)}
            rows |= self._reads(test, "key" if is_key and len(sides) > 1 else "condition")
        return Dependence(self._outputs, rows)

    def _project(self, projection: exp.Expr) -> None:
        star = projection.this if isinstance(projection, exp.Column) else projection
        if not isinstance(star, exp.Star):
            name = projection.alias_or_name.lower() or f"{HIDDEN}{len(self._outputs)}"
            self._outputs[name] = self._reads(projection)
            return
        unseen = {join.this.alias_or_name for join in self._joins if join.is_semi_or_anti_join}
        for alias, source in self._sources.items():
            if projection.text("table") in ("", alias) and alias not in unseen:
                self._outputs |= source.columns
        for dropped in star.args.get("except_") or []:
            self._outputs.pop(dropped.name.lower(), None)
        replaced = star.args.get("replace") or []
        self._outputs |= {part.alias.lower(): self._reads(part) for part in replaced}

    def _reads(self, tree: exp.Expr | None, role: Role = "value") -> Reads:
        found: set[Read] = set()
        waiting = [(tree, role)] if tree else []
        while waiting:
            node, role = waiting.pop()
            if isinstance(node, exp.Column):
                found |= _used_as(role, self._column(node))
            elif isinstance(node, exp.Select | exp.SetOperation):
                inner = _of_query(node, self._tables)
                found |= _used_as(role, inner.rows.union(*inner.columns.values()))
            else:
                waiting += (
                    (child, _ROLES_OF_ARGUMENTS.get((type(node), child.arg_key or ""), role))
                    for child in node.iter_expressions()
                )
        return frozenset(found)

    def _column(self, column: exp.Column) -> Reads:
        parts = [part.name for part in column.parts]
        if len(parts) > 1 and parts[0] in self._sources:
            return self._sources[parts[0]].columns.get(parts[1].lower(), _NOTHING)
        name = parts[0].lower()  # any other parts are the fields of a struct
        places = (*(source.columns for source in self._sources.values()), self._outputs)
        return next((columns[name] for columns in places if name in columns), _NOTHING)


def _tests(condition: exp.Expr | None) -> Iterator[exp.Expr]:
    if condition:
        condition = condition.unnest()
        if isinstance(condition, exp.And):
            yield from (test for part in condition.flatten() for test in _tests(part))
        else:
            yield condition
