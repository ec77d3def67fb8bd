"""The process that does one run: `python -m prepline.runs.production.worker FOLDER RUN`.

It writes to the history itself, so a commit that outlives its server is still recorded.
"""

import os
import signal
import sqlite3
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from prepline.engines.jobs import Job
from prepline.errors import Cancelled, PreplineError
from prepline.project import Project
from prepline.runs.confined import with_uploads
from prepline.runs.production.figures import Figures
from prepline.runs.production.history import History
from prepline.runs.production.leases import Lease
from prepline.runs.production.records import Ending, Outcome, Remark
from prepline.runs.production.results import written
from prepline.runs.production.snapshot import Snapshot
from prepline.runs.production.uploads import Uploads
from prepline.runs.production.versions import Versions
from prepline.runs.result import Progress
from prepline.runs.run import run
from prepline.runs.state import State
from prepline.runs.switches import governed

SECONDS_BETWEEN_LOOKS = 0.25
SECONDS_TO_STOP = 10
SERVER_STOPPED = "the server stopped during this run."


class Worker:
    def __init__(self, root: Path, id: int) -> None:
        self._project, self._id = Project(root), id  # its settings may fail, as part of the run
        self._state = State(root)
        self._history = History(self._state)
        self._server = Lease(self._state, id, "server")
        self._figures = Figures()
        self._job = Job(is_watched=True, observer=self._figures)
        self._step = Progress("Starting", None, 0, 1)
        self._has_ended = threading.Event()
        self._is_terminated = False
        self._snapshot: Snapshot | None = None

    def work(self) -> None:
        lease = Lease(self._state, self._id, "worker")
        lease.take()
        # A service manager sends this to every process, and it must not cut a commit short.
        signal.signal(signal.SIGTERM, self._on_termination)
        threading.Thread(target=self._watch, daemon=True).start()
        with self._job.active():
            ending, outcome = self._outcome()
        self._has_ended.set()
        for remark in (*outcome.problems, *outcome.notices):
            message = Uploads(self._state).without_folders(remark.message)
            remark.message = self._project.without_folders(message)
        try:
            outcome.nodes = self._figures.of_nodes()
        finally:
            self._history.finish(self._id, ending, outcome)
        lease.give_up()

    def _outcome(self) -> tuple[Ending, Outcome]:
        try:
            if not self._may_go_on():
                raise Cancelled
            return "succeeded", self._run()
        except Cancelled:
            return "interrupted", Outcome.saying(SERVER_STOPPED)  # unless it was asked to stop
        except PreplineError as error:
            reminder = self._snapshot and self._snapshot.reminder_for(error.node or "")
            problems = [Remark.of(found) for found in error.problems]
            notices = [Remark.of(reminder)] if reminder else []
            return "failed", Outcome(problems=problems, notices=notices)

    def _run(self) -> Outcome:
        order = self._history.order(self._id)
        told = order.instructions
        project = self._project = governed(Project.at(self._project.root), self._state)
        versions = Versions(self._state, project)
        self._snapshot = order.draft or versions.snapshot(order.flow, order.version)
        flow = self._snapshot.flow(project)
        uploads = {name: Uploads(self._state).folder / at for name, at in told.uploads.items()}
        result = run(
            flow,
            told.given | uploads,
            until=told.until,
            engine=told.engine,
            project=with_uploads(project, flow, uploads),
            write=told.write,
            on_progress=self._on_progress,
        )
        self._figures.know(result.row_counts)
        return Outcome(
            notices=[Remark.of(notice) for notice in result.notices],
            outputs=written(result.outputs, flow.folder, is_written=result.is_written),
        )

    def _on_progress(self, step: Progress) -> None:
        if step.is_commit and not (self._may_go_on() and self._history.begin_commit(self._id)):
            raise Cancelled
        self._step = step

    def _on_termination(self, *_: object) -> None:
        self._is_terminated = True

    def _may_go_on(self) -> bool:
        is_wanted = self._server.is_held and not self._is_terminated
        return is_wanted and self._history.may_go_on(self._id)

    def _watch(self) -> None:
        reported = None
        while not self._has_ended.wait(SECONDS_BETWEEN_LOOKS):
            step = self._step
            with suppress(sqlite3.OperationalError):  # a busy database only delays the news
                if not step.is_commit and not self._may_go_on():
                    return self._stop()
                share = round((step.done + (self._job.progress or 0)) / step.total, 2)
                if (step, share) != reported:
                    reported = (step, share)
                    self._history.report(self._id, step.text, step.node, share)
        return None

    def _stop(self) -> None:
        # Through the history, which refuses if the commit has begun since the last look.
        if self._history.stop(self._id, "interrupted", SERVER_STOPPED) or self._is_given_up():
            self._job.cancel()
            time.sleep(SECONDS_TO_STOP)
            if not self._has_ended.is_set():
                self._history.finish(self._id, "interrupted", Outcome())
                os._exit(1)

    def _is_given_up(self) -> bool:
        return self._history.get(self._id).is_over


if __name__ == "__main__":
    Worker(Path(sys.argv[1]), int(sys.argv[2])).work()
