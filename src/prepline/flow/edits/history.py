"""Undo and redo."""

import time
from collections import deque

from prepline.flow.document import Flow

MOST_STEPS = 200
SECONDS_TO_MERGE = 2.0


class History:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.past: deque[Flow] = deque(maxlen=MOST_STEPS)
        self.future: list[Flow] = []
        self._typing: tuple[str | None, float] = (None, 0.0)

    def record(self, flow: Flow, merge: str | None = None) -> None:
        """Edits that follow each other closely with the same `merge` are one step."""
        last, when = self._typing
        now = time.monotonic()
        if merge is None or merge != last or now - when > SECONDS_TO_MERGE:
            self.past.append(self.flow)
        self.flow, self._typing = flow, (merge, now)
        self.future.clear()

    def undo(self) -> None:
        if self.past:
            self.future.append(self.flow)
            self.flow, self._typing = self.past.pop(), (None, 0.0)

    def redo(self) -> None:
        if self.future:
            self.past.append(self.flow)
            self.flow, self._typing = self.future.pop(), (None, 0.0)
