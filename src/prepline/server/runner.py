"""A run that the designer started. It goes on in a thread, whatever becomes of the page."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from prepline.engines.jobs import Job
from prepline.errors import Cancelled, PreplineError
from prepline.flow.document import Flow
from prepline.preview.previewer import Previewer
from prepline.runs.result import Progress, RunResult

RunState = Literal["running", "done", "failed", "interrupted"]


class Runner:
    """Does the run, if there is one, then gives every node its exact count and rows."""

    def __init__(
        self,
        previewer: Previewer,
        flow: Flow,
        variables: Mapping[str, Any],
        *,
        until: str | None,
        run: Callable[..., RunResult] | None = None,
        counts: bool = True,
    ) -> None:
        self._previewer, self._flow, self._variables, self.until = previewer, flow, variables, until
        self._run, self._counts = run, counts
        self._job = Job(is_watched=True)
        self._started = time.perf_counter()
        self._ended: float | None = None
        self._thread = threading.Thread(target=self._attend)
        self._share = (0.0, 0.0)  # the part of the whole that the current step covers
        self.state: RunState = "running"
        self.text = "Starting"
        self.node: str | None = None  # the last one worked on
        self.result: RunResult | None = None
        self.problems: list[PreplineError] = []
        self._thread.start()

    @property
    def seconds(self) -> float:
        return (self._ended or time.perf_counter()) - self._started

    @property
    def progress(self) -> float:
        start, end = self._share
        return start + (end - start) * (self._job.progress or 0.0)

    def interrupt(self, *, wait: bool = False) -> None:
        self._job.cancel()
        if wait:
            self._thread.join()

    def _attend(self) -> None:
        state: RunState = "failed"
        try:
            with self._job.active():
                if self._run:
                    self.result = self._run(on_progress=self._on_progress)
                if self._counts:
                    self._compute_nodes()
            state = "done"
        except Cancelled:
            state = "interrupted"
        except PreplineError as error:
            self.problems += error.problems
            self.node = error.node or self.node
        finally:
            self._ended, self.state = time.perf_counter(), state

    def _on_progress(self, step: Progress) -> None:
        self.text, self.node = step.text, step.node or self.node
        self._share = (step.done / step.total / 2, (step.done + 1) / step.total / 2)

    def _compute_nodes(self) -> None:
        """A node that fails here fed no output, so it stops only the nodes below it."""
        graph = self._flow.graph
        wanted = graph.above(self.until) if self.until else graph.order
        places = {name: place for place, name in enumerate(wanted)}

        def on_node(name: str) -> None:
            self._job.check()
            self.text, self.node = f"Counting {name}", name
            start, step = 0.5 + places[name] / len(places) / 2, 0.5 / len(places)
            self._share = max(self._share, (start, start + step))

        while wanted:
            nodes = {name: self._flow.nodes[name].settings for name in wanted}
            flow = self._flow.changed(self._flow.data | {"nodes": nodes})
            try:
                return self._previewer.compute_all(flow, variables=self._variables, on_node=on_node)
            except PreplineError as error:
                self.problems += error.problems
                lost = graph.below(self.node) if self.node in wanted else wanted
                wanted = [name for name in wanted if name not in lost]
        return None


@dataclass
class Recount:
    """The counting that follows a queued run, once its page has seen it succeed."""

    run: int
    start: Callable[[], Runner]
    runner: Runner | None = None
