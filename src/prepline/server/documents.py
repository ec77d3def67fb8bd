"""A flow that is open in the designer. Every tab shares it, and it saves itself."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic_core import to_json

from prepline.errors import PreplineError
from prepline.files import move_into_place, staging_path
from prepline.flow.document import MOST_BYTES, Flow, load
from prepline.flow.edits import edited
from prepline.flow.edits.canvas import MoveNodes
from prepline.flow.edits.configure import SetSettings
from prepline.flow.edits.draft import Change, ColumnsOf
from prepline.flow.edits.history import History

SECONDS_BEFORE_SAVING = 0.6
REVISIONS_REMEMBERED = 100
_TOO_LARGE = f"a flow file holds at most {MOST_BYTES // 1_000_000} MB"
Saving = Literal["saved", "pending", "conflict", "failed"]


class OutOfDate(PreplineError):
    """An edit was made to a version of the flow that has been replaced since."""


@dataclass(frozen=True)
class Version:
    """The document at one moment."""

    flow: Flow
    revision: int
    can_undo: bool
    can_redo: bool
    saving: Saving
    trouble: str | None  # why it is not being saved
    is_from_disk: bool  # another program made this revision


def _as_json(flow: Flow) -> bytes:
    """Refuses a flow that could be neither saved nor sent to the page."""
    try:
        content = to_json(flow.data)
    except ValueError:
        raise PreplineError("this edit holds broken text, or is nested too deeply.") from None
    if len(content) > MOST_BYTES:
        raise PreplineError(f"{_TOO_LARGE}. Keep large tables in files of their own.")
    return content


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._saving_lock = threading.RLock()  # taken before `_lock`
        self._on_disk = self._read()  # the bytes that this document last read or wrote
        self._history = History(load(path))
        # From the clock, so that a page from before a restart never has a current revision.
        self._revision = time.time_ns() // 1000
        self._saving: Saving = "saved"
        self._trouble: str | None = None
        self._trouble_is_in_the_file = False  # it cannot be read, and no edit is waiting
        self._is_from_disk = False
        self._timer: threading.Timer | None = None
        self._editor = ""  # who made the last edit, and so owns the history
        self._earlier: deque[tuple[int, Flow]] = deque(maxlen=REVISIONS_REMEMBERED)

    @property
    def flow(self) -> Flow:
        return self._history.flow

    def version(self) -> Version:
        with self._lock:
            history = self._history
            return Version(
                history.flow,
                self._revision,
                bool(history.past),
                bool(history.future),
                self._saving,
                self._trouble,
                self._is_from_disk,
            )

    def flow_at(self, revision: int) -> Flow:
        with self._lock:
            self._require(revision)
            return self.flow

    def edit(
        self,
        revision: int,
        edits: Sequence[Change],
        columns_of: ColumnsOf,
        merge: str | None,
        by: str = "",
    ) -> tuple[Version, list[str]]:
        """Apply the edits as one undo step. Also gives the nodes that they added."""
        with self._lock:
            if by == self._editor or not self._is_untouched_since(revision, edits):
                self._require(revision)
            result = edited(self.flow, edits, columns_of)
            if _as_json(result.flow) != to_json(self.flow.data):
                if self._editor not in ("", by):
                    self._history = History(self.flow)
                self._editor = by
                self._earlier.append((self._revision, self.flow))
                self._history.record(result.flow, merge)
                self._changed()
            return self.version(), result.added

    def travel(self, revision: int, step: Callable[[History], None], by: str = "") -> Version:
        """Undo or redo."""
        with self._lock:
            self._require(revision)
            if self._editor not in ("", by):
                raise PreplineError(
                    f"the last change is {self._editor}'s, so only they can undo or redo it."
                )
            before = self.flow
            step(self._history)
            if self.flow is not before:
                self._changed()
            return self.version()

    def look_at_disk(self) -> Version:
        """Take up a change that another program made, unless that would lose edits made here."""
        with self._saving_lock, self._lock:
            if self._read() != self._on_disk:
                if self._saving == "saved":
                    self._try_to_reload()
                elif self._saving != "conflict":
                    self._report_conflict()
                elif self._trouble_is_in_the_file:
                    self._try_to_reload()
            elif self._saving in ("conflict", "failed"):
                self._saving = "pending"
                self.save()
            return self.version()

    def keep_mine(self) -> Version:
        """Settle a conflict by writing over the file."""
        with self._saving_lock, self._lock:
            self._on_disk, self._saving = self._read(), "pending"
            self.save()
            return self.version()

    def take_theirs(self) -> Version:
        """Settle a conflict by reading the file. Undo brings the edits back."""
        with self._saving_lock, self._lock:
            self._reload()
            return self.version()

    def save(self) -> None:
        with self._saving_lock:
            if self._saving != "pending":
                return
            flow = self.flow
            text = flow.to_text()  # slow for a large flow, so edits go on meanwhile
            with self._lock:
                try:
                    self._write(text.encode())
                except OSError as error:
                    self._saving = "failed"
                    self._trouble = f'Cannot write "{self.path.name}": {error.strerror}.'
                if self._saving == "pending" and self.flow is flow:
                    self._history.flow = Flow(flow.data, self.path, text)
                    self._saving, self._trouble = "saved", None

    def close(self) -> Path | None:
        """Save. Edits that cannot go into the file go beside it, and this gives that path."""
        if self._timer:
            self._timer.cancel()
        self.save()
        if self._saving == "saved" or self._trouble_is_in_the_file:
            return None
        stem, dot, suffixes = self.path.name.partition(".")
        copy = self.path.with_name(
            f"{stem} (unsaved {time.strftime('%Y-%m-%d %H%M%S')}){dot}{suffixes}"
        )
        self.flow.save(copy)
        return copy

    def _write(self, content: bytes) -> None:
        if len(content) > MOST_BYTES:
            raise OSError(0, _TOO_LARGE)
        if self.path.exists() and not os.access(self.path, os.W_OK):
            raise OSError(0, "it is read-only")
        staged = staging_path(self.path)
        try:
            staged.write_bytes(content)
            if self._read() != self._on_disk:  # as late as can be
                self._report_conflict()
            else:
                move_into_place(staged, self.path)
                self._on_disk = content
        finally:
            staged.unlink(missing_ok=True)

    def _is_untouched_since(self, revision: int, edits: Sequence[Change]) -> bool:
        """Whether these edits only move or set up nodes that colleagues have left alone."""
        then = next((flow for number, flow in self._earlier if number == revision), None)
        if then is None or then.data.get("variables") != self.flow.data.get("variables"):
            return False

        def is_untouched(name: str) -> bool:
            old, new = then.nodes.get(name), self.flow.nodes.get(name)
            return bool(old and new and old.settings == new.settings)

        return all(
            isinstance(edit, MoveNodes)
            or (isinstance(edit, SetSettings) and is_untouched(edit.node))
            for edit in edits
        )

    def _require(self, revision: int) -> None:
        if revision != self._revision:
            raise OutOfDate(
                "the flow was changed by a colleague, or in another tab or program, so this was "
                "not done. Look at the new version, and try again."
            )

    def _changed(self) -> None:
        self._revision += 1
        self._is_from_disk = self._trouble_is_in_the_file = False
        if self._saving != "conflict":
            self._saving = "pending"
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(SECONDS_BEFORE_SAVING, self.save)
            self._timer.daemon = True
            self._timer.start()

    def _report_conflict(self) -> None:
        self._saving = "conflict"
        self._trouble = f'"{self.path.name}" was changed by another program while you edited it.'

    def _try_to_reload(self) -> None:
        try:
            self._reload()
        except PreplineError as error:
            self._saving, self._trouble_is_in_the_file = "conflict", True
            reason = str(error).replace(str(self.path), self.path.name)
            self._trouble = f"The file was changed by another program, and now fails: {reason}"

    def _reload(self) -> None:
        content = self._read()  # first, so that a change between the two reads is seen later
        self._history.record(load(self.path))
        self._on_disk, self._saving, self._trouble = content, "saved", None
        self._revision += 1
        self._is_from_disk, self._trouble_is_in_the_file = True, False

    def _read(self) -> bytes | None:
        try:
            with self.path.open("rb") as file:
                return file.read(MOST_BYTES + 1)
        except OSError:
            return None
