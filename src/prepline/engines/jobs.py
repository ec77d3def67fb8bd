"""Work that can be watched and cancelled from another thread."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol

from prepline.errors import Cancelled

SECONDS_BETWEEN_INTERRUPTS = 0.005


@dataclass(frozen=True, eq=False)
class _Task:
    interrupt: Callable[[], object]
    progress: Callable[[], float | None] | None


class Observer(Protocol):
    """Hears what the engine did for a job."""

    def on_statement(self, statement: Any) -> None:
        """A plan's `Statement` is about to run."""

    def on_profile(self, profile: str) -> None:
        """A query has ended. This is the engine's profile of it, as JSON."""

    def on_timed(self, step: Any, seconds: float, rows: Mapping[Any, tuple[int, bool]]) -> None:
        """An engine with no such profile has computed a plan's `Step`, with those above it.

        `rows` has the count of some of them, and whether that is all their rows.
        """


class Job:
    """Everything that the engine does inside `with job.active():` belongs to the job."""

    def __init__(self, *, is_watched: bool = False, observer: Observer | None = None) -> None:
        self.observer = observer
        self.is_watched = is_watched  # someone reads `progress`, so the engine has to track it
        self._tasks: list[_Task] = []
        self._lock = threading.RLock()  # a signal handler may cancel while its thread holds it
        self.is_cancelled = False

    @contextmanager
    def active(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    @contextmanager
    def task(
        self, interrupt: Callable[[], object], progress: Callable[[], float | None] | None = None
    ) -> Iterator[None]:
        """Wraps one blocking call, and says how to stop it and how far it is."""
        task = _Task(interrupt, progress)
        with self._lock:
            self.check()
            self._tasks.append(task)
        try:
            yield
        finally:
            with self._lock:
                self._tasks.remove(task)

    @property
    def progress(self) -> float | None:
        """The share of the current query that is done, when the engine knows it."""
        with self._lock:
            report = self._tasks[-1].progress if self._tasks else None
            return report() if report else None

    def check(self) -> None:
        if self.is_cancelled:
            raise Cancelled

    def cancel(self) -> None:
        """Returns at once. The work itself ends with `Cancelled`."""
        self.is_cancelled = True
        if self._interrupt():
            threading.Thread(target=self._keep_interrupting, daemon=True).start()

    def _keep_interrupting(self) -> None:
        # An interrupt that arrives before a query starts to execute is lost.
        while self._interrupt():
            time.sleep(SECONDS_BETWEEN_INTERRUPTS)

    def _interrupt(self) -> bool:
        with self._lock:
            for task in self._tasks:
                task.interrupt()
            return bool(self._tasks)


_current: ContextVar[Job | None] = ContextVar("job", default=None)


def current_job() -> Job:
    return _current.get() or Job()
