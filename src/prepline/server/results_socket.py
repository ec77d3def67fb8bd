"""Streams better and better answers to the results pane. A newer question cancels the older one."""

import asyncio
import logging
import secrets
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import TypeVar
from weakref import WeakValueDictionary

import anyio.to_thread
from fastapi import WebSocket, WebSocketDisconnect
from pydantic import ValidationError

from prepline.engines.jobs import Job
from prepline.errors import Cancelled, PreplineError
from prepline.preview.changes import staged_columns, summary
from prepline.preview.paging import reach
from prepline.preview.previewer import scan_of
from prepline.preview.result import Result
from prepline.preview.staged import ChangeError, Staged, stage
from prepline.server.access import User
from prepline.server.context import Studio, tried
from prepline.server.messages import UNEXPECTED, Problem
from prepline.server.results_messages import (
    Answer,
    Ask,
    Changes,
    Failed,
    Finished,
    News,
    Progress,
    Question,
    Reply,
    Side,
)

Outcome = TypeVar("Outcome")
SECONDS_BETWEEN_REPORTS = 0.2
SECONDS_OF_HEAD_START = 0.15
INVALID_MESSAGE = 1007

# Answers by their users and keys, for as long as a socket holds them.
shown: WeakValueDictionary[tuple[User, str], Result] = WeakValueDictionary()


async def in_thread(job: Job, work: Callable[[], Outcome]) -> Outcome:
    def run() -> Outcome:
        with job.active():
            job.check()
            return work()

    return await anyio.to_thread.run_sync(run, abandon_on_cancel=True)


@dataclass
class _Turn:
    """The answering of one question."""

    ask: Ask
    job: Job = field(default_factory=lambda: Job(is_watched=True))
    has_answered: asyncio.Event = field(default_factory=asyncio.Event)
    is_over: asyncio.Event = field(default_factory=asyncio.Event)
    staged: Staged | None = None


class Conversation:
    def __init__(self, socket: WebSocket, studio: Studio, user: User) -> None:
        self._user = user
        self._socket = socket
        self._studio = studio
        self._turns: dict[Side, tuple[_Turn, asyncio.Task[None]]] = {}
        # The page may still be reading an answer when the next one is on its way.
        self._held: dict[Side, deque[Result]] = {
            "input": deque(maxlen=3),
            "output": deque(maxlen=3),
        }

    async def hold(self) -> None:
        await self._socket.accept()
        try:
            async for text in self._socket.iter_text():
                ask = Ask.model_validate_json(text)
                self._cancel(ask.side)
                if ask.question:
                    turn = _Turn(ask)
                    task = asyncio.create_task(self._answer(turn, ask.question))
                    self._turns[ask.side] = turn, task
        except ValidationError:
            await self._socket.close(INVALID_MESSAGE, "This is not a question about a preview.")
        finally:
            for side in self._held:
                self._cancel(side)
                self._held[side].clear()

    def _cancel(self, side: Side) -> None:
        if side in self._turns:
            turn, task = self._turns.pop(side)
            turn.job.cancel()
            task.cancel()
            turn.has_answered.set()
            turn.is_over.set()

    async def _answer(self, turn: _Turn, question: Question) -> None:
        reporting = asyncio.create_task(self._report_progress(turn))
        try:
            await self._stream(turn, question)
        except PreplineError as error:
            await self._tell(turn, _failed(error, turn.staged))
        except Cancelled:
            pass
        except Exception:  # the page would otherwise wait for ever
            logging.getLogger("uvicorn.error").exception("A preview failed")
            await self._tell(turn, Failed(problems=[Problem(message=UNEXPECTED)], changes=[]))
        finally:
            reporting.cancel()
            turn.has_answered.set()
            turn.is_over.set()

    async def _stream(self, turn: _Turn, question: Question) -> None:
        if changes := question.changes:
            self._user.require("editor", "Changing a preview")
            summaries = [summary(change) for change in changes]
            await self._tell(turn, Changes(summaries=summaries, columns=staged_columns(changes)))
        with anyio.move_on_after(SECONDS_OF_HEAD_START):
            await self._let_output_go_first(turn, lambda output: output.has_answered)
            if turn.ask.side == "input":
                await self._studio.turns.give_way()
        answers, last = self._answers(turn, question), None
        is_long = question.is_exact
        while True:
            async with self._precedence(turn, is_long):
                found = await in_thread(turn.job, lambda: next(answers, None))
            if not found:
                break
            last, answer = found
            is_long = answer.next == "computing"
            shown[self._user, answer.key] = last
            self._held[turn.ask.side].append(last)
            await self._tell(turn, answer)
            turn.has_answered.set()
            if is_long and not question.is_exact:
                await self._let_output_go_first(turn, lambda output: output.is_over)
        if result := last:
            await self._tell(turn, Finished(reach=await in_thread(turn.job, lambda: reach(result))))

    def _precedence(self, turn: _Turn, is_long: bool) -> AbstractAsyncContextManager[None]:
        if is_long:
            return self._studio.turns.taken(self._user.name)
        is_awaited = turn.ask.side == "output" and not turn.has_answered.is_set()
        return self._studio.turns.hurrying() if is_awaited else nullcontext()

    async def _let_output_go_first(
        self, turn: _Turn, event: Callable[[_Turn], asyncio.Event]
    ) -> None:
        """The output is what an edit changes, so the input does not compete with it."""
        if turn.ask.side == "input" and "output" in self._turns:
            await event(self._turns["output"][0]).wait()

    def _answers(self, turn: _Turn, question: Question) -> Iterator[tuple[Result, Answer]]:
        previewer, user = self._studio.previewer, self._user
        flow, reference = self._studio.document(question.flow, user).flow, question.reference
        variables = tried(user, flow, question.variables)
        scan = scan_of(flow, question.node, None)
        if question.changes:
            turn.staged = stage(previewer, flow, reference, question.changes, variables)
            flow, reference = turn.staged.flow, turn.staged.last
        for preview in previewer.answers(
            flow, reference, variables=variables, scan=scan, exact=question.is_exact
        ):
            result = Result(previewer, flow, preview, variables, scan, not user.may("runner"))
            yield result, Answer.of(result, secrets.token_urlsafe(12))

    async def _report_progress(self, turn: _Turn) -> None:
        while True:
            await asyncio.sleep(SECONDS_BETWEEN_REPORTS)
            await self._tell(turn, Progress(share=turn.job.progress))

    async def _tell(self, turn: _Turn, news: News) -> None:
        reply = Reply(id=turn.ask.id, side=turn.ask.side, news=news)
        with suppress(WebSocketDisconnect, RuntimeError):  # the page has gone
            await self._socket.send_text(reply.model_dump_json())


def _failed(error: PreplineError, staged: Staged | None) -> Failed:
    """A pending change's node is not on the canvas, so its problems point at the change."""
    changes_of = staged.changes_of if staged else {}
    places = [error.place] if isinstance(error, ChangeError) else []
    problems = []
    for problem in map(Problem.of, error.problems):
        if problem.node in changes_of:
            places += changes_of[problem.node]
            problem.node = None
        problems.append(problem)
    return Failed(problems=problems, changes=sorted(set(places)))
