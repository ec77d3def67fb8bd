"""The first answer of an `auto` preview: the most truthful rows that take no noticeable time."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace

from sqlglot import exp

from prepline import trees
from prepline.operators.completeness import EXACT, Level
from prepline.plan.planner import Plan
from prepline.plan.step import Step, fingerprint, upstream
from prepline.preview import checkpoints
from prepline.preview.background import wait_for
from prepline.preview.cuts import first_rows
from prepline.preview.pin_choice import Pin, choose_pins
from prepline.preview.pins import Pinned
from prepline.preview.session import Session

READ_WHOLE_BELOW_BYTES = 1_000_000
# The driving source's first rows, and more of them where those leave the page short.
HEAD_ROWS = (10_000, 120_000)
HEAD_CELLS = (300_000, 3_000_000)
FEWEST_HEAD_ROWS = 1_200
SHORT_HEAD_ROWS = 3_000  # joined where they are enough for the first page
MOST_CHECKPOINT_ROWS = 250_000
# How long after its start a preview still waits for a pin that it was the first to ask for.
PATIENCE_SECONDS = 0.18


class FirstLook:
    """Plans on cut sources. `base` is the cut that the user chose, which every answer keeps."""

    def __init__(
        self, session: Session, plan: Plan, base: Callable[[Step], Step], *, waits: bool = False
    ) -> None:
        self._session, self._plan, self._base = session, plan, base
        self._waits = waits  # build what is needed now, and leave nothing to the background
        self._deadline = time.monotonic() + PATIENCE_SECONDS
        self.pending: list[threading.Event] = []  # background work that would improve the answer
        self.soon: list[threading.Event] = []  # the part of it that waits for no copy
        self._sources: dict[str, Step] = {}
        self._choices: dict[tuple[Step, bool], dict[str, Pin]] = {}
        self.sampled: set[str] = set()
        self.cut: set[str] = set()

    def stop_waiting(self) -> None:
        """What is not ready goes to the background from now on."""
        self._deadline = 0

    def heads(self, rung: int = 0) -> Plan:
        """Every large source cut to its first rows."""
        return self._with_cut(lambda step: self._head(step, rung))

    def _with_cut(self, cut: Callable[[Step], Step]) -> Plan:
        return self._plan.with_cut(cut, wants_real_rows=True, sources=self._sources)

    def _head(self, step: Step, rung: int) -> Step:
        if not step.source:
            return self._from_checkpoint(step)
        chosen = self._base(step)
        if not chosen.is_exact:
            self.sampled.add(step.node)
        if chosen.table or step.source.size < READ_WHOLE_BELOW_BYTES:
            return chosen
        head = first_rows(self._session, self._plan, step, _head_size(step, rung))
        if not head.is_exact:
            self.cut.add(step.node)
        return head

    def _from_checkpoint(self, step: Step) -> Step:
        table = None if step.is_exact else self._session.find(step.whole_fingerprint)
        is_drawn = step.compiled and step.compiled.draw
        if not table or table.rows > MOST_CHECKPOINT_ROWS or is_drawn or self.is_sampled(step):
            return step
        whole = self._plan.with_cut(None).own_step(step.node, step.port)
        return replace(
            step,
            table=table,
            inputs=(),
            compiled=None,
            completeness=EXACT,
            fingerprint=step.whole_fingerprint,
            notices=tuple(self._plan.executor.notices(whole)),
        )

    def is_sampled(self, step: Step) -> bool:
        return bool(self.sampled) and not self.sampled.isdisjoint(
            self._plan.flow.graph.above(step.node)
        )

    def cut_sources(self, step: Step) -> dict[str, Step]:
        return {s.node: s for s in upstream([step]) if s.node in self.cut and not s.is_exact}

    def pinned(self, plan: Plan, step: Step, rung: int = 0) -> tuple[Plan, Step]:
        """A step of `heads`, with pins in place of first rows wherever they are ready."""
        pins = self._pins(step, wants_many=rung > 0)
        if not pins:
            return plan, step
        needed = {*pins, *(pin.parent for pin in pins.values())}
        heads = {s.node: s for s in upstream([step]) if s.source and s.node in needed}
        pinned = Pinned(self._session, self._plan, pins, heads, builds=self._waits)
        if pinned.waiting and self._ask_for_pins(pins, heads, pinned.waiting):
            pinned = Pinned(self._session, self._plan, pins, heads, builds=False)
        plan = self._with_cut(lambda other: pinned.steps.get(other.name) or self._head(other, rung))
        return plan, plan.step(step.name)

    def shortened(self, pinned: Step) -> tuple[Plan, Step] | None:
        """A step of `pinned` from fewer driving rows, where a full page of it would be the same."""
        steps = upstream([pinned])
        if self.pending or pinned.completeness.level is not Level.PREFIX:
            return None
        sources = {step.name: step for step in steps if step.source}
        heads = [step for step in sources.values() if step.completeness.level is Level.PREFIX]
        if len(sources) < 2 or len(heads) != 1:
            return None
        (head,) = heads
        short = first_rows(self._session, self._plan, head, SHORT_HEAD_ROWS)
        if short is head:
            return None
        sources[head.name] = replace(short, completeness=head.completeness)
        plan = self._with_cut(lambda other: sources.get(other.name) or self._head(other, 0))
        return plan, plan.step(pinned.name)

    def with_more_matches(self, step: Step) -> tuple[Plan, Step] | None:
        """Until the pins come: the same driving rows, against more rows of the other sources."""
        cut = self.cut_sources(step)
        pins = self._pins(step, wants_many=True) if self.pending else {}
        others = {node: cut[node] for node, pin in pins.items() if pin.parent != node}
        if not others or not self._has_larger_heads(list(others.values())):
            return None
        plan = self._with_cut(lambda other: self._head(other, int(other.node in others)))
        return plan, plan.step(step.name)

    def larger(self, step: Step) -> tuple[Plan, Step] | None:
        """The same step from more first rows, if they can be had in time."""
        cut = self.cut_sources(step)
        if self._pins(step, wants_many=True).keys() == cut.keys():
            return None  # no first rows drive it, so more of them would change nothing
        if not self._has_larger_heads(list(cut.values())):
            return None
        plan = self.heads(1)
        return self.pinned(plan, plan.step(step.name), 1)

    def _pins(self, step: Step, *, wants_many: bool) -> dict[str, Pin]:
        key = (step, wants_many)
        if key not in self._choices:
            cut = self.cut_sources(step)
            self._choices[key] = choose_pins(step, self._distinct, cut, wants_many=wants_many)
        return self._choices[key]

    def _has_larger_heads(self, heads: list[Step]) -> bool:
        keys = [fingerprint("first", s.whole_fingerprint, _head_size(s, 1)) for s in heads]
        if self._waits or all(map(self._session.find, keys)):
            return True
        nodes = [head.node for head in heads]

        def read() -> None:
            for node in nodes:
                whole = self._plan.with_cut(None).step(node)
                first_rows(self._session, self._plan, whole, _head_size(whole, 1))

        return self._in_time(self._session.quick_work.ask(fingerprint(keys), read))

    def ask_for_copies(self, step: Step) -> None:
        sources = [other for other in upstream([step]) if other.source and not self._waits]
        for source in sorted(sources, key=lambda other: other.source.size if other.source else 0):
            if copied := checkpoints.ask_for_copy(self._session, self._plan, source):
                self.pending.append(copied)

    def _ask_for_pins(
        self, pins: dict[str, Pin], heads: dict[str, Step], waiting: Mapping[str, object]
    ) -> bool:
        """Whether the pins came in time."""
        session, key = self._session, fingerprint(waiting, pins)
        sources = {heads[node]: source for node in waiting if (source := heads[node].source)}

        def build() -> None:
            Pinned(session, self._plan, pins, heads, builds=True)

        # Reading a text source for a pin costs as much as copying it, so the pin follows the copy.
        # A database, though, is asked for just the pin's keys.
        copied = [
            source.size
            for head, source in sources.items()
            if not source.read_at and checkpoints.ask_for_copy(session, self._plan, head)
        ]
        if copied:
            session.copying.make_way(max(copied))
            return self._in_time(session.copying.ask(key, build, max(copied)), waits=False)
        is_slow = any(source.read_at for source in sources.values())
        return self._in_time((session.slow_work if is_slow else session.quick_work).ask(key, build))

    def _in_time(self, asked: tuple[threading.Event, bool] | None, *, waits: bool = True) -> bool:
        if asked is None:
            return False
        done, is_new = asked
        if waits and is_new and wait_for([done], self._deadline):
            return True
        self.pending.append(done)
        self.soon += [done] if waits else []
        return False

    def _distinct(self, head: Step, column: str) -> int:
        count = exp.Count(this=exp.Distinct(expressions=[trees.column(column)]))
        return self._session.workspace.remember(
            ("distinct", head.fingerprint, column),
            lambda: int(self._plan.executor.rows(head.relation.select(count), head)[0][0]),
        )


def _head_size(step: Step, rung: int) -> int:
    by_width = HEAD_CELLS[rung] // len(step.every_column)
    return max(min(HEAD_ROWS[rung], by_width), FEWEST_HEAD_ROWS)
