"""Some rows of a step, held as the hidden columns that tell them from its other rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self
from weakref import WeakKeyDictionary

from sqlglot import exp

from prepline import trees
from prepline.columns import HIDDEN
from prepline.engines.duckdb import Table
from prepline.plan.planner import Plan
from prepline.plan.step import Compiled, Step, upstream
from prepline.plan.usage import Origins, columns_carried

IS_THERE = f"{HIDDEN}is_there"  # so that a table has a column even where there is no key
_ROWS, _KEYS = "rows", "keys"
# Their least and greatest value come back from text as the very same values.
_BOUNDED = ("BIGINT", "INTEGER", "VARCHAR", "DATE")
_origins = WeakKeyDictionary[Compiled, Origins]()


def key_names(count: int, side: str = "key") -> list[str]:
    return [f"{HIDDEN}{side}_{number}" for number in range(count)]


def origins(step: Step) -> Origins:
    """For each hidden column that is an input's column unchanged: that input and column."""
    compiled = step.compiled
    if not compiled or step.operator.is_opaque:
        return {}
    if compiled not in _origins:
        names = {s.name: [*s.relation.names, *s.relation.order.columns] for s in step.inputs}
        carried = columns_carried(compiled.query, names)
        _origins[compiled] = {name: carried.get(name, []) for name in step.relation.order.columns}
    return _origins[compiled]


def carried_as(step: Step, other: Step, names: Iterable[str]) -> list[str] | None:
    """The step's hidden columns that hold these columns of an input, if it keeps them all."""
    holders = {origin: name for name, own in origins(step).items() for origin in own}
    found = [holders.get((other.name, name)) for name in names]
    return None if None in found else [name for name in found if name]


def identity(plan: Plan, step: Step) -> tuple[str, ...]:
    """The hidden columns that tell a step's rows apart: those of its order, less a sort's copies.

    A copy may hold a sum of floats, whose last digit differs each time that it is computed.
    """

    def key(of: Step) -> object:
        return "identity", of.name, of.fingerprint

    workspace = plan.workspace
    if known := workspace.recall(key(step)):
        return known[0]  # type: ignore[no-any-return]
    found: dict[Step, tuple[str, ...]] = {}
    for current in upstream([step]):
        kept = {
            other.name: found[other]
            for other in current.inputs
            if carried_as(current, other, found[other]) is not None
        }
        carried = origins(current)
        found[current] = tuple(
            name
            for name in current.relation.order.columns
            if not any(own in kept and old not in kept[own] for own, old in carried.get(name, ()))
        )
        workspace.note(key(current), (found[current],))
    return found[step]


def read(table: Table, alias: str | None = None) -> exp.Table:
    found = exp.to_table(table.sql)
    found.set("alias", alias and exp.TableAlias(this=trees.name(alias)))
    found.meta["holds"] = lambda: table  # or it could be dropped before the query runs
    return found


@dataclass(frozen=True)
class Keys:
    """Distinct combinations of values, in a table whose columns are `key_names`."""

    plan: Plan
    table: Table
    width: int

    @classmethod
    def of(cls, plan: Plan, rows: exp.Expr, names: Sequence[str], *steps: Step) -> Self:
        """Those in these columns of `rows`, which may read `steps`."""
        values = map(trees.named, map(trees.column, names), key_names(len(names)))
        query = trees.select([*values, trees.named(exp.true(), IS_THERE)], rows)
        return cls(plan, plan.executor.store(query.distinct(copy=False), *steps), len(names))

    @property
    def names(self) -> list[str]:
        return key_names(self.width)

    def united(self, other: "Keys") -> "Keys":
        both = (trees.select([exp.Star()], read(keys.table)) for keys in (self, other))
        return Keys.of(self.plan, exp.union(*both, distinct=False), self.names)

    def among(self, rows: exp.Expr, names: Sequence[str], kind: str = "SEMI") -> exp.Select:
        """The rows whose columns `names` hold one of the keys, or with `ANTI` the others.

        With `LEFT` it is every row, and `IS_THERE` is true for those that do.
        """
        tests: list[exp.Expr] = []
        bounds: list[exp.Expr] = []
        for name, key, (has_nulls, ends) in zip(names, self.names, self._spreads(), strict=True):
            equal = exp.NullSafeEQ if has_nulls else exp.EQ
            tests.append(equal(this=trees.column(name, _ROWS), expression=trees.column(key, _KEYS)))
            if ends and not has_nulls and kind == "SEMI":
                # This says nothing more, but the engine can take it down to the files.
                bounds.append(trees.column(name, _ROWS).between(ends[0], ends[1]))
        shown = [exp.Column(this=exp.Star(), table=trees.name(_ROWS))]
        if kind == "LEFT":
            shown.append(trees.column(IS_THERE, _KEYS))
        query = trees.select(shown, trees.select([exp.Star()], rows))
        how = {"side" if kind == "LEFT" else "kind": kind}
        query.append("joins", exp.Join(this=read(self.table, _KEYS), on=trees.all_of(tests), **how))
        return query.where(*bounds, copy=False) if bounds else query

    def _spreads(self) -> list[tuple[bool, list[exp.Expr]]]:
        """For each column: whether it has nulls, and its least and greatest value."""
        if not self.width:
            return []
        measures = [
            measure
            for column in map(trees.column, self.names)
            for measure in (
                trees.call("typeof", trees.call("any_value", column.copy())),
                trees.call("count", column.copy()),
                trees.cast(trees.call("min", column.copy()), "VARCHAR"),
                trees.cast(trees.call("max", column.copy()), "VARCHAR"),
            )
        ]
        (found,) = self.plan.executor.rows(trees.select(measures, read(self.table)))
        spreads = []
        for start in range(0, len(found), 4):
            type, filled, *ends = found[start : start + 4]
            is_bounded = filled and type in _BOUNDED and "\0" not in "".join(ends)
            bounds = [trees.cast(trees.text(end), type) for end in ends] if is_bounded else []
            spreads.append((filled < self.table.rows, bounds))
        return spreads


@dataclass(frozen=True)
class Picked:
    step: Step
    keys: Keys  # of the step's `identity`

    @classmethod
    def of(cls, plan: Plan, step: Step, rows: exp.Expr, *steps: Step) -> Self:
        """The rows of the step that `rows` gives, with its hidden columns."""
        return cls(step, Keys.of(plan, rows, identity(plan, step), *steps))

    @classmethod
    def where(cls, plan: Plan, step: Step, condition: exp.Expr) -> Self:
        return cls.of(plan, step, step.relation.all().where(condition, copy=False), step)

    @property
    def count(self) -> int:
        return self.keys.table.rows

    def rows(self) -> exp.Select:
        """A query over the step for these rows, with hidden columns and in no order."""
        return self.keys.among(self.step.relation.table(), identity(self.keys.plan, self.step))

    def visible(self) -> exp.Select:
        """A query over the step for these rows as a user gets them."""
        relation = self.step.relation
        return relation.sorted(trees.select(map(trees.column, relation.names), self.rows()))


def add(found: dict[Step, Picked], more: Picked) -> None:
    """Rows can come to one step by several ways."""
    earlier = found.get(more.step)
    if earlier is None or not earlier.count:
        found[more.step] = more
    elif more.count and more.keys.table is not earlier.keys.table:
        found[more.step] = Picked(more.step, earlier.keys.united(more.keys))


def renamed(names: Mapping[str, str]) -> list[exp.Expr]:
    """Each new name, with the column that it is for."""
    return [trees.named(trees.column(old), new) for new, old in names.items()]
