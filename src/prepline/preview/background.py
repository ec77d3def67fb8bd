"""Work that makes later previews faster, done one task at a time. Nothing depends on it."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from prepline.engines.jobs import Job, current_job
from prepline.errors import Cancelled, PreplineError
from prepline.plan.execute import TypesChanged

SECONDS_BETWEEN_LOOKS = 0.02
SECONDS_WORTH_LOSING = 5.0
NICENESS = 5
log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Task:
    work: Callable[[], object]
    size: int
    done: threading.Event = field(default_factory=threading.Event)
    job: Job = field(default_factory=Job)
    started: float | None = None


class Background:
    """The smallest task goes first, and among equals the oldest."""

    def __init__(self, *, gives_way: bool = False) -> None:
        self._gives_way = gives_way  # to other threads, where the cores are all busy
        self._open: dict[str, _Task] = {}
        self._failed: set[str] = set()
        self._changed = threading.Condition()
        self._is_closed = False
        self._thread = threading.Thread(target=self._work, daemon=True)

    def ask(
        self, key: str, work: Callable[[], object], size: int = 0
    ) -> tuple[threading.Event, bool] | None:
        """An event for the task's end, and whether it is new. None if it has failed before."""
        with self._changed:
            if key in self._failed or self._is_closed:
                return None
            is_new = key not in self._open
            if is_new:
                self._open[key] = _Task(work, size)
                self._changed.notify()
                if self._thread.ident is None:
                    self._thread.start()
            return self._open[key].done, is_new

    def make_way(self, size: int) -> None:
        """A larger task that has only just begun starts again later."""
        with self._changed:
            for key, task in self._open.items():
                is_young = task.started and time.monotonic() - task.started < SECONDS_WORTH_LOSING
                if is_young and task.size > size and not task.job.is_cancelled:
                    self._open[key] = _Task(task.work, task.size, task.done)
                    task.job.cancel()

    @property
    def under_way(self) -> list[threading.Event]:
        with self._changed:
            return [task.done for task in self._open.values()]

    def _work(self) -> None:
        if self._gives_way and sys.platform == "linux":  # elsewhere it would slow the whole process
            os.nice(NICENESS)
        while self._do_next():
            pass

    def _do_next(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._open or self._is_closed)
            if not self._open:
                return False
            key, task = min(self._open.items(), key=lambda item: item[1].size)
            task.started = time.monotonic()
        try:
            with task.job.active():
                task.job.check()
                task.work()
        except (Cancelled, TypesChanged):
            pass
        except (PreplineError, OSError) as error:  # a preview that needs it meets it itself
            log.debug("background work failed: %s", error)
            self._failed.add(key)
        finally:
            with self._changed:
                del task.work  # it holds tables
                if self._open[key] is task:
                    self._open.pop(key).done.set()
        return True

    def cancel(self) -> None:
        with self._changed:
            self._failed.clear()
            for task in self._open.values():
                task.job.cancel()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self.cancel()
            self._changed.notify()
        if self._thread.ident is not None and self._thread is not threading.current_thread():
            self._thread.join()


def wait_for(events: Iterable[threading.Event], until: float = float("inf")) -> bool:
    """Whether they all ended before that time of `time.monotonic`. Cancelling the job stops it."""
    for event in events:
        while not event.wait(min(SECONDS_BETWEEN_LOOKS, max(until - time.monotonic(), 0))):
            current_job().check()
            if time.monotonic() >= until:
                return False
    return True
