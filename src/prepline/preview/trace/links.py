"""Which rows of an input belong to which rows of a step.

It is read from the step's query and its completeness rule, so no operator is named here.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlglot import exp

from prepline import trees
from prepline.columns import EMPTY, HIDDEN
from prepline.operators.completeness import Stacked
from prepline.plan.planner import Plan
from prepline.plan.step import Step, upstream
from prepline.preview.trace.picked import (
    Keys,
    Picked,
    carried_as,
    identity,
    key_names,
    origins,
    read,
    renamed,
)

_TOOK_PART = f"{HIDDEN}took_part"
_CHANGES_THE_ROWS = (exp.Where, exp.Qualify, exp.Limit, exp.Join, exp.Explode, exp.Distinct)


@dataclass(frozen=True)
class Link:
    """One input of a step. Without `pairs`, the step hides which rows belong together."""

    plan: Plan
    step: Step
    input: Step
    side: int  # which of the step's inputs it is
    # A row for each input row and the row that it goes into: `outs`, then `ins`.
    pairs: exp.Select | None = None
    reads: tuple[Step, ...] = ()
    held_in: Sequence[str] | None = None  # where the step's own identity holds the input's
    may_be_absent: bool = False  # some of the step's rows have none of this input's

    @property
    def outs(self) -> list[str]:
        return key_names(len(identity(self.plan, self.step)), "out")

    @property
    def ins(self) -> list[str]:
        return key_names(len(identity(self.plan, self.input)), "in")

    @property
    def _keeps_the_identity(self) -> bool:
        return self.held_in == list(identity(self.plan, self.step))

    def back(self, picked: Picked) -> Picked:
        """The input rows that these rows are made of."""
        assert self.pairs
        keys = picked.keys
        if self.held_in is None:
            pairs = keys.among(self.pairs.copy(), self.outs)
            return Picked(self.input, Keys.of(self.plan, pairs, self.ins, *self.reads))
        if self.may_be_absent or not self._keeps_the_identity:
            own = dict(zip(identity(self.plan, self.step), keys.names, strict=True))
            names = [own[name] for name in self.held_in]
            rows = trees.select([exp.Star()], read(keys.table))
            if self.may_be_absent:
                rows = rows.where(_any_filled(names), copy=False)
            keys = Keys.of(self.plan, rows, names)
        return Picked(self.input, keys)

    def forward(self, picked: Picked) -> tuple[Picked, Picked | None]:
        """The rows that these input rows go into, and those of them that go into none."""
        assert self.pairs and self.step.compiled
        if self._keeps_the_identity and not self.step.compiled.query.find(*_CHANGES_THE_ROWS):
            return Picked(self.step, picked.keys), None
        plan = self.plan
        pairs = plan.executor.store(picked.keys.among(self.pairs.copy(), self.ins), *self.reads)
        passed = Keys.of(plan, read(pairs), self.ins)
        lost = None
        if passed.table.rows < picked.count:
            others = passed.among(read(picked.keys.table), passed.names, "ANTI")
            lost = Picked(self.input, Keys.of(plan, others, passed.names))
        return Picked(self.step, Keys.of(plan, read(pairs), self.outs)), lost


def _any_filled(names: Sequence[str]) -> exp.Expr:
    return exp.or_(*(trees.negated(trees.is_null(trees.column(name))) for name in names))


def links(plan: Plan, step: Step) -> list[Link]:
    compiled = step.compiled
    if not compiled:
        return []
    if step.operator.is_opaque or compiled.kept:
        return _hidden(plan, step)
    names = {table.name for table in compiled.tables}
    used = [other for other in step.inputs if other.name in names]
    if sum(other.node != step.node for other in used) > 1:
        return list(_of_several(plan, step)) or _hidden(plan, step)
    return [_of_one(plan, step, used[0])] if used else []


def _hidden(plan: Plan, step: Step) -> list[Link]:
    return [Link(plan, step, other, side) for side, other in enumerate(step.inputs)]


def _pairs(rows: exp.Expr, outs: Sequence[str], ins: Sequence[str]) -> exp.Select:
    new = [*key_names(len(outs), "out"), *key_names(len(ins), "in")]
    columns = renamed(dict(zip(new, [*outs, *ins], strict=True)))
    return trees.select([*columns, trees.named(exp.true(), _TOOK_PART)], rows)


def _of_one(plan: Plan, step: Step, other: Step) -> Link:
    own, theirs = identity(plan, step), identity(plan, other)
    if (held_in := carried_as(step, other, theirs)) is not None:
        pairs = _pairs(step.relation.table(), own, held_in)
        return Link(plan, step, other, 0, pairs, (step,), held_in)
    # Its rows are told apart by columns of the input, so each stands for a group.
    keys = [dict(origins(step)[name]).get(other.name) for name in own]
    if None in keys:
        return Link(plan, step, other, 0)
    pairs = _pairs(other.relation.table(), [name for name in keys if name], theirs)
    return Link(plan, step, other, 0, pairs, (other,))


def _of_several(plan: Plan, step: Step) -> Iterator[Link]:
    """A link for each table that the query joins or stacks."""
    assert step.compiled
    by_name = {other.name: other for other in step.inputs}
    side = 0
    for arm in _arms(step.compiled.query):
        for number, clause in enumerate(_clauses(arm)):
            other = by_name.get(next(clause.this.find_all(exp.Table)).name)
            if other and clause.args.get("kind") == "ANTI":
                yield Link(plan, step, other, side, _no_pairs(plan, step, other))
            elif other:
                yield _through(plan, step, other, side, arm, number)
            side += 1


def _no_pairs(plan: Plan, step: Step, other: Step) -> exp.Select:
    columns = [trees.named(exp.true(), _TOOK_PART)]
    for own, side in ((step, "out"), (other, "in")):
        types = {column.name: column.type for column in own.relation.hidden}
        nulls = [trees.null(types[name]) for name in identity(plan, own)]
        columns += map(trees.named, nulls, key_names(len(nulls), side))
    return trees.select(columns).limit(0, copy=False)


def _arms(query: exp.Expr) -> Iterator[exp.Select]:
    waiting = [query]
    while waiting:
        arm = waiting.pop().unnest()
        if isinstance(arm, exp.Union):
            waiting += [arm.expression, arm.this]
        elif isinstance(arm, exp.Select):
            yield arm


def _clauses(query: exp.Select) -> list[exp.Expr]:
    return [query.args["from_"], *(query.args.get("joins") or [])]


def _through(plan: Plan, step: Step, other: Step, side: int, arm: exp.Select, number: int) -> Link:
    own, theirs = identity(plan, step), identity(plan, other)
    held_in = carried_as(step, other, theirs)
    is_plain = step.inputs.count(other) == 1 and _is_never_blank(plan, other)
    if held_in is not None and is_plain:
        pairs = _pairs(step.relation.table(), own, held_in)
        return Link(plan, step, other, side, pairs, (step,), held_in, may_be_absent=True)
    # The same query, made to say which row of this input it took.
    query = arm.copy()
    clause = _clauses(query)[number]
    alias = clause.this.alias_or_name
    marked = trees.select([exp.Star(), trees.named(exp.true(), _TOOK_PART)], clause.this.copy())
    clause.set("this", marked.subquery(trees.name(alias), copy=False))
    if clause.args.get("kind") == "SEMI":
        clause.set("kind", None)
    taken, mark = key_names(len(theirs), "taken"), f"{_TOOK_PART}_too"
    for old, new in zip([*theirs, _TOOK_PART], [*taken, mark], strict=True):
        query.append("expressions", trees.named(trees.column(old, alias), new))
    # Alone, an arm of a union has no types for the columns that only the other arms fill.
    types = {column.name: column.type for column in step.relation.hidden}
    typed = [
        trees.named(trees.cast(trees.column(name), types[name]), name)
        for name in own
        if EMPTY not in types[name]
    ]
    rows = trees.select([exp.Star(replace=typed)], query).where(trees.column(mark), copy=False)
    return Link(plan, step, other, side, _pairs(rows, own, taken), step.inputs)


def _is_never_blank(plan: Plan, step: Step) -> bool:
    """Whether each row has a value in its identity. Then nulls there mean that no row matched."""
    filled: set[Step] = set()
    for current in upstream([step]):
        kept = [o for o in current.inputs if carried_as(current, o, identity(plan, o)) is not None]
        if current.source or isinstance(current.rule, Stacked) or (kept and {*kept} <= filled):
            filled.add(current)
    return step in filled
