"""One request for a preview, answered better and better."""

import time
from collections.abc import Generator, Iterator
from dataclasses import replace

from prepline.errors import PreplineError
from prepline.operators.base import Scan
from prepline.operators.completeness import EachGroup, EachRow, FirstRows, Level, Matching
from prepline.plan.planner import Plan
from prepline.plan.step import Step, upstream
from prepline.preview import checkpoints, pages
from prepline.preview.answer import Next, Preview
from prepline.preview.background import wait_for
from prepline.preview.cuts import first_rows, sampled
from prepline.preview.explain import lacks_matches
from prepline.preview.fidelity import statement_of
from prepline.preview.first import FirstLook
from prepline.preview.session import Session

# Below this, the counts of the other ports come with the exact answer instead of after it.
QUICK_TO_COUNT_BYTES = 20_000_000
# How long the exact answer gives way to a pin that would fill a short page.
SECONDS_FOR_BETTER_ROWS = 1.0
ROWS_OF_A_SCREEN = 100  # with these to show, the rest of a page may follow
MOST_EARLY_ANSWERS = 12  # a pin that the budget has no room for would be asked for again and again


class Request:
    """Use it inside `attempt`. With `waits`, no answer is given that a later one would change."""

    def __init__(
        self,
        session: Session,
        plan: Plan,
        node: str,
        scan: Scan,
        limit: int,
        *,
        waits: bool = False,
    ) -> None:
        self._session, self._plan = session, plan
        self._node, self._scan, self._limit, self._waits = node, scan, limit, waits
        self._final_pages: dict[str, Preview] = {}  # by fingerprint, as a file may change meanwhile

    def _chosen(self, step: Step) -> Step:
        """A step as the scan mode and the source samples leave it."""
        if not step.source or self._scan == "all":
            return step
        step = sampled(self._session, self._plan, step, is_shown=step.name == self._node)
        if isinstance(self._scan, int):
            return first_rows(self._session, self._plan, step, self._scan)
        return step

    def look(self) -> FirstLook:
        return FirstLook(self._session, self._plan, self._chosen, waits=self._waits)

    def current(self) -> tuple[Plan, Step]:
        """The best rows that the scan mode gives without a long wait."""
        if self._scan == "auto":
            look = self.look()
            if found := self._from_heads(look):
                return look.pinned(*found) if look.cut_sources(found[1]) else found
        plan = self._plan.with_cut(self._chosen)
        return plan, plan.step(self._node)

    def _from_heads(self, look: FirstLook) -> tuple[Plan, Step] | None:
        """None where the node needs more than the first rows to be built at all."""
        plan = look.heads()
        try:
            return plan, plan.step(self._node)
        except PreplineError:
            if plan.may_mend_on_all_rows(self._node):
                return None
            raise

    def answers(self) -> Iterator[Preview]:
        self._session.spare_work.cancel()
        if self._scan == "auto":
            is_enough = yield from self._answers_from_cuts()
            if is_enough:
                return
        plan = self._plan.with_cut(self._chosen)
        step = plan.step(self._node)
        if self._scan == "all" and checkpoints.bytes_read(step) > QUICK_TO_COUNT_BYTES:
            look = self.look()
            is_of_use = _can_give_first_rows(step) and not self._is_known(look, step)
            if is_of_use and (found := self._from_heads(look)):
                self._first_answer(look, *found)
            look.ask_for_copies(step)
        yield from self._final_answers(plan, step)

    def _answers_from_cuts(self) -> Generator[Preview, None, bool]:
        """Ends with True if no other answer is wanted."""
        look = self.look()
        if not (found := self._from_heads(look)):
            return False
        plan, step = found
        if not look.cut and not look.sampled:
            yield from self._final_answers(plan, step)
            return True
        if not look.cut_sources(step) or self._is_known(look, step):
            return False
        if not self._waits:
            yield from self._early_answers(look, plan, step)
            return self._next(step) == "on_request"
        if _can_give_first_rows(step):
            _, step, first = self._first_answer(look, plan, step)
            if self._is_final_page(step, first):
                yield replace(first, next="nothing", statement=statement_of(step))
                return True
        return False

    def _is_known(self, look: FirstLook, step: Step) -> bool:
        return not look.is_sampled(step) and pages.has_exact_page(self._session, step, self._limit)

    def _next(self, step: Step) -> Next:
        size = sum(s.source.size for s in upstream([step]) if s.source and s.table)
        return "computing" if size <= self._session.limits.exact_up_to else "on_request"

    def _early_answers(self, look: FirstLook, plan: Plan, step: Step) -> Iterator[Preview]:
        deadline = time.monotonic() + SECONDS_FOR_BETTER_ROWS
        for tries_left in reversed(range(MOST_EARLY_ANSWERS)):
            plan, shown, first = self._first_answer(look, plan, step)
            look.ask_for_copies(step)
            is_last_word = first.next == "on_request"
            if self._limit and not first.table.num_rows and lacks_matches(plan, shown):
                # The run keeps these rows whatever matches them, so an empty page would mislead.
                awaited = look.pending if is_last_word else look.soon
                has_more = tries_left and awaited and wait_for(awaited[:1])
                if is_last_word and not has_more:
                    yield pages.explained(plan, shown, first, self._limit)
            else:
                yield pages.explained(plan, shown, first, self._limit)
                if is_last_word:  # with no exact answer to come, any gain is worth it
                    has_more = look.pending and wait_for(look.pending[:1])
                else:
                    is_worth_it = self._is_short(first) and look.soon
                    has_more = is_worth_it and wait_for(look.soon[:1], deadline)
            if not has_more:
                return
            look = self.look()
            plan = look.heads()
            step = plan.step(self._node)

    def _first_answer(self, look: FirstLook, plan: Plan, step: Step) -> tuple[Plan, Step, Preview]:
        plan, step, preview = self._fullest_page(look, plan, step)
        if step.is_exact:
            return plan, step, pages.exact_answer(self._session, plan, step, self._limit)
        if self._is_final_page(step, preview) and not preview.types_provisional:
            self._final_pages[step.whole_fingerprint] = preview
        return plan, step, preview

    def _fullest_page(self, look: FirstLook, plan: Plan, heads: Step) -> tuple[Plan, Step, Preview]:
        """From more and more rows, until they fill a page."""
        next, workspace = self._next(heads), self._session.workspace
        pinned = look.pinned(plan, heads)
        level = min(pinned[1].completeness.level, Level.SUBSET)
        rungs = (
            lambda _: look.shortened(pinned[1]),
            lambda _: pinned,
            look.with_more_matches,
            look.larger,
        )
        # A node most likely needs what it needed last time, until its pins come.
        has_pins = not look.pending
        needed = ("needed rung", plan.flow.path, heads.name, has_pins)

        def page(plan: Plan, step: Step) -> tuple[Plan, Step, Preview]:
            checkpoints.shorten_long_chain(self._session, plan, step)
            return plan, step, pages.cut_answer(self._session, plan, step, self._limit, next)

        best = None
        for rung in range(workspace.recall(needed) or 0, len(rungs)):
            if not (found := rungs[rung](heads)):
                if has_pins and look.pending:  # its rows are on their way
                    workspace.note(needed, rung)
                continue
            if found[1].completeness.level >= level:
                workspace.note(needed, rung)
            elif not best or best[2].table.num_rows:
                continue
            best = page(*found)
            if best[2].table.num_rows >= ROWS_OF_A_SCREEN:
                look.stop_waiting()
            if not self._is_short(best[2]):
                break
        return best or page(*pinned)

    def _is_short(self, preview: Preview) -> bool:
        rows = preview.table.num_rows
        return rows < self._limit and (not rows or preview.fidelity == "subset")

    def _is_final_page(self, step: Step, preview: Preview) -> bool:
        return step.completeness.level is Level.PREFIX and preview.table.num_rows == self._limit

    def _final_answers(self, plan: Plan, step: Step) -> Iterator[Preview]:
        session, limit = self._session, self._limit
        size = checkpoints.bytes_read(step)
        if size <= QUICK_TO_COUNT_BYTES:
            checkpoints.shorten_long_chain(session, plan, step)
        if not step.is_exact:
            yield pages.explained(
                plan, step, pages.cut_answer(session, plan, step, limit, "nothing"), limit
            )
            return
        shown = self._final_pages.get(step.fingerprint)
        first_page = shown.table if shown else None
        preview = pages.exact_answer(session, plan, step, limit, first_page)
        preview = pages.explained(plan, step, preview, limit)
        if size > QUICK_TO_COUNT_BYTES and step.operator.counted_ports() and not self._waits:
            yield replace(preview, next="computing")
        yield pages.with_all_counts(session, plan, step, preview)


def _can_give_first_rows(step: Step) -> bool:
    """Whether the first rows of one source can lead to the first rows of this step."""
    while step.inputs:
        match step.rule:
            case Matching(drivers=drivers):
                step = step.inputs[drivers[0]]
            case EachRow(reorders=False) | FirstRows() | EachGroup(looks_back_only=True):
                step = step.inputs[0]
            case _:
                return False
        if step.compiled and step.compiled.depends_on_rows:
            return False
    return True
