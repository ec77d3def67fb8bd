"""A source's step, with its rows cut down to a sample or to the first few."""

from dataclasses import replace

from sqlglot import exp

from prepline import trees
from prepline.columns import POSITION
from prepline.engines.duckdb import Table
from prepline.errors import about
from prepline.expressions.scope import Scope
from prepline.operators.completeness import Completeness, Level
from prepline.operators.relation import Order
from prepline.operators.source import Sample, SourceNode
from prepline.plan.planner import Plan
from prepline.plan.step import Step, fingerprint
from prepline.preview.session import Session

# Beyond this many rows, a cut goes to disk.
MOST_ROWS_IN_MEMORY = 1_000_000


def standing_in(step: Step, table: Table, key: str, completeness: Completeness) -> Step:
    return replace(step, table=table, fingerprint=key, completeness=completeness)


def first_rows(session: Session, plan: Plan, step: Step, rows: int) -> Step:
    """The first rows of a source or of its sample. If that is all of them, nothing is cut."""
    whole = step.table or session.find(step.fingerprint)
    if whole and whole.rows <= rows:
        return step
    key = fingerprint("first", step.fingerprint, rows)

    def read() -> Table:
        # One row more shows whether anything was cut.
        on_disk = min(rows, (step.source and step.source.size) or 0) > MOST_ROWS_IN_MEMORY
        table = plan.executor.store_first(step, rows + 1, on_disk=on_disk)
        if table.rows <= rows:
            return session.workspace.tables.setdefault(step.fingerprint, table)
        session.workspace.engine.execute(
            f"DELETE FROM {table.sql} WHERE {POSITION} = (SELECT max({POSITION}) FROM {table.sql})"
        )
        table.rows -= 1
        return session.workspace.tables.setdefault(key, table)

    table = session.find(key) or read()
    if table is session.workspace.tables.get(step.fingerprint):
        return step
    level = min(step.completeness.level, Level.PREFIX)
    return standing_in(step, table, key, Completeness(level))


def sampled(session: Session, plan: Plan, step: Step, *, is_shown: bool) -> Step:
    """The source as its `sample` leaves it. `is_shown`: the preview is of the source itself."""
    sample = step.operator.sample if isinstance(step.operator, SourceNode) else None
    if sample is None:
        return step
    scope = Scope(step.relation.columns, plan.values_for(step.node), session.workspace.engine)
    with about(node=step.node):
        condition, order = sample.choose(step.relation, scope)
    is_a_head = condition == exp.true() and not sample.sort and sample.from_ == "start"
    if is_a_head:
        return step if sample.rows is None else first_rows(session, plan, step, sample.rows)
    query = _sample_query(step, sample, condition, order)
    key = fingerprint("sample", step.fingerprint, trees.to_sql(query))
    on_disk = sample.rows is None and bool(
        step.source and step.source.size > 50 * MOST_ROWS_IN_MEMORY
    )
    table = session.table(key, lambda: plan.executor.store(query, step, on_disk=on_disk))

    def cuts_something() -> bool:
        counted = trees.select(
            [trees.count_rows()], step.relation.select(trees.number(1)).limit(table.rows + 1)
        )
        return bool(plan.executor.rows(counted, step)[0][0] > table.rows)

    if session.workspace.remember(("cuts", key), cuts_something):
        return standing_in(step, table, key, Completeness(Level.SUBSET))
    # With nothing cut, the steps below must see the run's order to be exact.
    return standing_in(step, table, key, step.completeness) if is_shown else step


def _sample_query(step: Step, sample: Sample, condition: exp.Expr, order: Order) -> exp.Select:
    """Numbered afresh, so that the sample's own order is the one that is shown."""
    chosen = step.relation.all().where(condition, copy=False)
    if sample.rows is not None:
        terms = order.terms()
        for term in terms if sample.from_ == "end" else ():
            term.set("desc", not term.args.get("desc"))
            term.set("nulls_first", True)
        chosen = chosen.order_by(*terms, copy=False).limit(sample.rows, copy=False)
    position = trees.named(trees.row_number(order.terms()), POSITION)
    return trees.select([exp.Star(replace=[position])], chosen)
