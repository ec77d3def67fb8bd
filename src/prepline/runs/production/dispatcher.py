"""Starts a worker process for each run in the queue, and sees to it that every run ends."""

import logging
import os
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from prepline.errors import PreplineError
from prepline.project import Project
from prepline.runs.production import webhooks
from prepline.runs.production.history import History
from prepline.runs.production.leases import Lease, remove_leases
from prepline.runs.production.records import Outcome, Run
from prepline.runs.production.settings import RunSettings
from prepline.runs.production.uploads import Uploads
from prepline.runs.production.worker import SECONDS_TO_STOP, SERVER_STOPPED
from prepline.runs.state import State

SECONDS_BETWEEN_ROUNDS = 1.0
SECONDS_BETWEEN_TIDYING = 3600
SECONDS_BEFORE_ALERTING_AGAIN = (5, 30)
NICENESS = 10
_log = logging.getLogger(__name__)


@dataclass
class _Child:
    process: subprocess.Popen[bytes]
    lease: Lease
    stopping_since: float | None = None


class Dispatcher:
    """One for each project: whoever makes it has to be sure of that."""

    def __init__(self, project: Project, state: State, queue_due: Callable[[], None]) -> None:
        self._project, self._state, self._queue_due = project, state, queue_due
        self._settings = project.section("runs", RunSettings)
        self._history = History(state)
        self._children: dict[int, _Child] = {}
        self._alerts: dict[int, threading.Thread] = {}
        self._tidied_at = 0.0
        self._has_news, self._is_closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._attend, daemon=True)

    def start(self) -> None:
        self._look_after_runs()  # before anyone can be told that a dead run is running
        self._thread.start()

    def wake(self) -> None:
        self._has_news.set()

    def close(self) -> None:
        """Runs that are committing finish, the others are interrupted, and the queue is kept."""
        self._is_closing.set()
        self.wake()
        self._thread.join()
        for id in self._children:
            self._history.stop(id, "interrupted", SERVER_STOPPED)
        while self._children:
            self._has_news.wait(SECONDS_BETWEEN_ROUNDS)
            self._has_news.clear()
            self._look_after_runs()

    def _attend(self) -> None:
        chores = (self._look_after_runs, self._queue_due, self._start_runs, self._alert, self._tidy)
        while not self._is_closing.is_set():
            self._has_news.clear()
            for chore in chores:
                try:
                    chore()
                except (sqlite3.Error, OSError, PreplineError) as error:
                    _log.error("The queue of runs is held up, and will try again: %s", error)
            self._has_news.wait(SECONDS_BETWEEN_ROUNDS)

    def _look_after_runs(self) -> None:
        for id, child in list(self._children.items()):
            if (code := child.process.poll()) is not None:
                self._bury(id, _sudden_end(code))
                self._children.pop(id).lease.give_up()
        running = {run.id: run for run in self._history.running()}
        for id, child in self._children.items():
            self._keep_in_bounds(running.get(id), child)
        for id in running.keys() - self._children.keys():
            # The worker of an earlier server stops by itself, or finishes its commit.
            if not Lease(self._state, id, "worker").is_held:
                self._bury(id, SERVER_STOPPED)

    def _bury(self, id: int, reason: str) -> None:
        """Does nothing to a run whose worker has recorded its end."""
        self._history.finish(id, "interrupted", Outcome.saying(reason))
        Lease(self._state, id, "worker").give_up()

    def _keep_in_bounds(self, run: Run | None, child: _Child) -> None:
        """With no run, it has ended. A worker that then hangs would hold up the queue for good."""
        hours = self._settings.most_hours
        if run is None or run.is_stopping:
            child.stopping_since = child.stopping_since or time.monotonic()
            if time.monotonic() - child.stopping_since > SECONDS_TO_STOP:
                child.process.kill()
        elif (run.seconds or 0) > hours * 3600:
            reason = f"it took over {hours:g} h, the most_hours of [runs] in prepline.toml."
            self._history.stop(run.id, "failed", reason)

    def _start_runs(self) -> None:
        while len(self._children) < self._settings.workers and (id := self._history.start_next()):
            lease = Lease(self._state, id, "server")
            try:
                lease.take()
                self._children[id] = child = _Child(self._spawn(id), lease)
            except OSError as error:
                lease.give_up()
                outcome = Outcome.saying(f"no worker process could be started: {error.strerror}.")
                self._history.finish(id, "failed", outcome)
            else:
                threading.Thread(target=self._wake_after, args=[child.process], daemon=True).start()

    def _spawn(self, id: int) -> subprocess.Popen[bytes]:
        """In a process group of its own, so that Ctrl-C cannot cut a commit short."""
        # -P: a file in the working folder must not stand in for a library.
        command = [sys.executable, "-P", "-m", "prepline.runs.production.worker"]
        command += [str(self._project.root), str(id)]
        is_low = self._settings.priority == "low"
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP
            flags |= subprocess.BELOW_NORMAL_PRIORITY_CLASS if is_low else 0
            return subprocess.Popen(command, stdin=subprocess.DEVNULL, creationflags=flags)
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0)
        if is_low:
            with suppress(OSError):  # the server's own is lower still
                os.setpriority(os.PRIO_PROCESS, process.pid, NICENESS)
        return process

    def _wake_after(self, process: subprocess.Popen[bytes]) -> None:
        process.wait()
        self.wake()

    def _alert(self) -> None:
        self._alerts = {id: thread for id, thread in self._alerts.items() if thread.is_alive()}
        for id in set(self._history.alerts_due()) - self._alerts.keys():
            self._alerts[id] = threading.Thread(target=self._send_alert, args=[id], daemon=True)
            self._alerts[id].start()

    def _send_alert(self, id: int) -> None:
        name = self._history.order(id).instructions.webhook or ""
        for pause in (0, *SECONDS_BEFORE_ALERTING_AGAIN):
            if self._is_closing.wait(pause):
                return  # it stays due, for the next server
            try:
                webhooks.send(self._project, name, self._history.get(id))
            except PreplineError as error:
                said = f'The webhook "{name}" was not told: {error}'
            else:
                said = f'The webhook "{name}" was told.'
                break
        self._history.note_alert(id, said)

    def _tidy(self) -> None:
        if (now := time.time()) - self._tidied_at > SECONDS_BETWEEN_TIDYING:
            self._tidied_at = now
            self._history.forget_before(now - self._settings.keep_days * 24 * 3600)
            Uploads(self._state).remove_old()
            remove_leases(self._state, [run.id for run in self._history.running()])


def _sudden_end(code: int) -> str:
    if code < 0:
        return f"its worker process was killed (signal {-code}), perhaps for lack of memory."
    return f"its worker process crashed (exit code {code}). The server's log has the details."
