"""A step's first page of rows, made into a `Preview`."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING

from sqlglot import exp

from prepline import trees
from prepline.errors import Notice
from prepline.operators.base import MAIN
from prepline.operators.relation import Relation
from prepline.plan.planner import Plan
from prepline.plan.step import Step, fingerprint, upstream
from prepline.preview import checkpoints
from prepline.preview.answer import Next, Preview
from prepline.preview.explain import why_empty
from prepline.preview.fidelity import fidelity_of, readings_of, statement_of
from prepline.preview.session import Session

if TYPE_CHECKING:
    import pyarrow as pa

QUICK_TO_REPEAT_BYTES = 1_000_000
MOST_DRAWN = 10_000


def known_count(session: Session, whole_fingerprint: str) -> int | None:
    table = session.workspace.tables.get(whole_fingerprint)
    return table.rows if table else session.workspace.counts.get(whole_fingerprint)


def has_exact_page(session: Session, step: Step, limit: int) -> bool:
    """Whether the exact answer needs no more than reading what is kept."""
    key = _page_key(step.whole_fingerprint, limit)
    return known_count(session, step.whole_fingerprint) is not None and bool(session.find(key))


def _page_key(step_fingerprint: str, limit: int) -> str:
    return fingerprint("page", step_fingerprint, limit)


def cut_answer(session: Session, plan: Plan, step: Step, limit: int, next: Next) -> Preview:
    """The page of a step whose sources were cut."""
    table = _first_page(plan, step, limit)
    is_provisional = any(
        other.source
        and not other.is_exact
        and other.whole_fingerprint not in session.workspace.tables
        and other.source.unchecked
        for other in upstream([step])
    )
    preview = _preview(plan, step, table, limit, None, next)
    return replace(preview, types_provisional=is_provisional)


def exact_answer(
    session: Session, plan: Plan, step: Step, limit: int, first_page: "pa.Table | None" = None
) -> Preview:
    """`first_page`: its first rows, if a cut has already shown them for certain."""
    started = time.monotonic()
    checkpoints.save_required(session, plan, step)
    count = known_count(session, step.fingerprint)
    size = checkpoints.bytes_read(step, session.workspace.tables)
    if first_page is not None:
        table = first_page
    elif size < QUICK_TO_REPEAT_BYTES or step.operator.checkpoint == "off":
        table = _first_page(plan, step, limit)
    else:
        table = _kept_page(session, plan, step, limit)
    if table.num_rows < limit:
        count = table.num_rows
    elif count is None and size < QUICK_TO_REPEAT_BYTES:  # then planning is what takes the time
        ports, inputs = _around(plan, step)
        count = _counts(session, plan, [step, *ports.values(), *inputs])[step]
    elif count is None:
        count = plan.executor.count(step)
        checkpoints.save_if_worthwhile(session, plan, step, count, time.monotonic() - started)
    session.workspace.counts.put(step.fingerprint, count)
    preview = _preview(plan, step, table, limit, count, "nothing")
    return replace(preview, port_counts={step.port: count})


def _first_page(plan: Plan, step: Step, limit: int) -> "pa.Table":
    return plan.executor.page(trees.limited(_shown(step.relation), limit), step)


def _shown(rows: Relation) -> exp.Select:
    """Like `visible`, in a tree that does not grow with the columns."""
    hidden = [trees.column(column.name) for column in rows.hidden]
    return rows.sorted(rows.select(exp.Star(except_=hidden)))


def _kept_page(session: Session, plan: Plan, step: Step, limit: int) -> "pa.Table":
    rows, first = step.relation, step.relation.sorted(step.relation.all()).limit(limit, copy=False)
    page = session.table(
        _page_key(step.fingerprint, limit), lambda: plan.executor.store(first, step)
    )
    if page.rows < limit:  # the whole result, so a checkpoint at no cost
        session.table(step.fingerprint, lambda: page)
    shown = _shown(rows).from_(exp.to_table(page.sql), copy=False)
    return session.workspace.engine.page(trees.to_sql(shown))


def _preview(
    plan: Plan, step: Step, table: "pa.Table", limit: int, count: int | None, next: Next
) -> Preview:
    notices, display = plan.executor.notices(step), None
    if step.compiled and step.compiled.draw:
        drawn = table if table.num_rows < limit else _first_page(plan, step, MOST_DRAWN + 1)
        display = step.compiled.draw(drawn.slice(0, MOST_DRAWN))
        if display.kind == "chart" and drawn.num_rows > MOST_DRAWN:
            words = (
                f"only the first {MOST_DRAWN:,} points are drawn. Filter, or group more coarsely."
            )
            notices.append(Notice(words, node=step.node))
    return Preview(
        step.name,
        table,
        step.relation.columns,
        fidelity_of(step),
        count,
        order_provisional=step.completeness.is_order_provisional and not step.is_exact,
        statement=statement_of(step, count, next),
        next=next,
        readings=readings_of(step),
        notices=tuple(notices),
        display=display,
    )


def explained(plan: Plan, step: Step, preview: Preview, limit: int) -> Preview:
    is_empty = limit > 0 and preview.table.num_rows == 0
    return replace(preview, why_empty=why_empty(plan, step)) if is_empty else preview


def with_all_counts(session: Session, plan: Plan, step: Step, preview: Preview) -> Preview:
    """An exact answer with the count of every port, and what its operator makes of them."""
    ports, inputs = _around(plan, step)
    if not ports:
        return preview
    counts = _counts(session, plan, [*ports.values(), *inputs])
    by_port = {port: counts[other] for port, other in ports.items()}
    remarks = step.operator.remarks([counts[other] for other in inputs], by_port)
    notices = (*preview.notices, *(Notice(remark, node=step.node) for remark in remarks))
    return replace(preview, port_counts=by_port, notices=notices)


def _around(plan: Plan, step: Step) -> tuple[dict[str, Step], list[Step]]:
    """The node's ports and inputs, if it has more to count than this step, and all are exact."""
    if counted := step.operator.counted_ports():
        ports = {port: plan.own_step(step.node, port) for port in (MAIN, *counted)}
        inputs = [plan.step(wire.text) for wire in plan.flow.nodes[step.node].inputs]
        if all(other.is_exact for other in (*ports.values(), *inputs)):
            return ports, inputs
    return {}, []


def _counts(session: Session, plan: Plan, steps: list[Step]) -> dict[Step, int]:
    """Those that are not known yet are counted in one query."""
    counts = {step: known_count(session, step.fingerprint) for step in steps}
    if unknown := [step for step, count in counts.items() if count is None]:
        query = trees.select(s.relation.select(trees.count_rows()).subquery() for s in unknown)
        counts.update(zip(unknown, plan.executor.rows(query, *unknown)[0], strict=True))
    remember = session.workspace.counts.put
    return {step: remember(step.fingerprint, count or 0) for step, count in counts.items()}
