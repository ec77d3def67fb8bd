"""Which steps' whole results are kept for later previews."""

import threading
from collections.abc import Mapping
from contextlib import suppress

from prepline.engines.duckdb import BYTES_IN_A_CELL, Table
from prepline.errors import PreplineError
from prepline.plan.execute import attempt
from prepline.plan.planner import Plan
from prepline.plan.step import Step, upstream
from prepline.preview.session import Session

COPY_TEXT_ABOVE_BYTES = 4_000_000
QUICK_ENOUGH_SECONDS = 0.15
# A result is worth keeping if it is smaller than what can be saved in the time it took.
BYTES_SAVED_IN_A_SECOND = 40_000_000
LONG_CHAIN = 24


def bytes_read(step: Step, held: Mapping[str, Table] | None = None) -> int:
    """The size of the sources that the step reads whole, but for those `held` in memory."""
    whole = (
        (other.source, (held or {}).get(other.fingerprint))
        for other in upstream([step])
        if not other.table
    )
    return sum(source.size for source, table in whole if source and (not table or table.file))


def save_required(session: Session, plan: Plan, step: Step) -> None:
    """Save each `checkpoint: on` at or above the step, or fail."""
    for other in upstream([step]):
        if other.operator.checkpoint == "on" and other.is_exact:
            table = plan.executor.checkpoint(other)
            if table.file and table.bytes > session.limits.disk_budget:
                session.workspace.tables.pop(other.fingerprint, None)
                raise PreplineError(
                    f"its {table.bytes:,} bytes are more than the disk budget. Raise disk_budget "
                    "under [preview] in prepline.toml, or set the checkpoint to auto.",
                    node=other.node,
                    setting="checkpoint",
                )


def save_if_worthwhile(session: Session, plan: Plan, step: Step, rows: int, seconds: float) -> None:
    size = rows * len(step.every_column) * BYTES_IN_A_CELL
    room = min(seconds * BYTES_SAVED_IN_A_SECOND, session.limits.memory_budget / 16)
    is_auto = step.operator.checkpoint == "auto" and step.compiled
    if is_auto and seconds > QUICK_ENOUGH_SECONDS and size <= room:
        session.spare_work.ask(step.fingerprint, lambda: _keep(session, plan, step))


def _keep(session: Session, plan: Plan, step: Step, *, on_disk: bool = False) -> None:
    plan.executor.keep(step, on_disk=on_disk)
    session.trim()


def shorten_long_chain(session: Session, plan: Plan, step: Step) -> None:
    """On few rows, planning is what takes the time. So keep what feeds the step, or the edit."""
    workspace, steps = session.workspace, upstream([step])
    if len(steps) <= LONG_CHAIN or step.fingerprint in workspace.tables:
        return
    new = [other for other in steps if not workspace.recall(("seen", other.fingerprint))]
    for other in new:
        workspace.note(("seen", other.fingerprint), True)
    before_the_edit = {given for other in new for given in other.inputs}.difference(new)
    for other in (other for other in steps if other in before_the_edit or other in step.inputs):
        stored = {s for s in steps if s.table or s.fingerprint in workspace.tables}
        if other.operator.checkpoint != "off" and len(upstream([other], stored)) > LONG_CHAIN:
            with suppress(PreplineError):  # perhaps in a column that the preview never reads
                plan.executor.keep(other)


def ask_for_copy(session: Session, plan: Plan, step: Step) -> threading.Event | None:
    """Have a text source copied into columns, which also checks all its types.

    A small one is kept in memory, and nothing waits for that, so it has no event.
    """
    source, budget = step.source, session.limits.disk_budget
    if not source or not source.is_text or source.size > budget:
        return None
    if step.operator.checkpoint == "off" or session.find(step.whole_fingerprint):
        return None
    is_large = source.size > COPY_TEXT_ABOVE_BYTES

    def copy() -> None:
        attempt(lambda: _keep(session, plan, plan.with_cut(None).step(step.node), on_disk=is_large))

    asked = session.copying.ask(step.whole_fingerprint, copy, source.size)
    return asked[0] if asked and is_large else None
