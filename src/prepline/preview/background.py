"""Work that makes later previews faster, done one task at a time. Nothing depends on it."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from queue import SimpleQueue

from prepline.engines.jobs import Job, current_job
from prepline.errors import Cancelled, PreplineError
from prepline.plan.execute import TypesChanged

SECONDS_BETWEEN_LOOKS = 0.02
log = logging.getLogger(__name__)


class Background:
    def __init__(self) -> None:
        self._waiting: SimpleQueue[tuple[str, Callable[[], object], Job] | None] = SimpleQueue()
        self._open: dict[str, tuple[threading.Event, Job]] = {}
        self._failed: set[str] = set()
        self._lock = threading.Lock()
        self._is_closed = False
        self._thread = threading.Thread(target=self._work, daemon=True)

    def ask(self, key: str, task: Callable[[], object]) -> tuple[threading.Event, bool] | None:
        """An event for the task's end, and whether it is new. None if it has failed before."""
        with self._lock:
            if key in self._failed or self._is_closed:
                return None
            is_new = key not in self._open
            if is_new:
                self._open[key] = threading.Event(), Job()
                self._waiting.put((key, task, self._open[key][1]))
                if self._thread.ident is None:
                    self._thread.start()
            return self._open[key][0], is_new

    @property
    def under_way(self) -> list[threading.Event]:
        with self._lock:
            return [done for done, _ in self._open.values()]

    def _work(self) -> None:
        while item := self._waiting.get():
            key, task, job = item
            try:
                with job.active():
                    job.check()
                    task()
            except (Cancelled, TypesChanged):
                pass
            except (PreplineError, OSError) as error:  # a preview that needs it meets it itself
                log.debug("background work failed: %s", error)
                self._failed.add(key)
            finally:
                del item, task  # they hold tables
                with self._lock:
                    self._open.pop(key)[0].set()

    def cancel(self) -> None:
        with self._lock:
            self._failed.clear()
            for _, job in self._open.values():
                job.cancel()

    def close(self) -> None:
        self._is_closed = True
        self.cancel()
        self._waiting.put(None)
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
