"""A private folder for one engine's temporary files, removed even after a crash."""

import shutil
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

# The dot keeps flows and the browser out, even where the project is the temporary folder.
PREFIX = ".prepline-"
LOCK = "in-use.lock"
READY = "locked"


class Scratch:
    def __init__(self, home: Path | None = None) -> None:
        home = home or Path(tempfile.gettempdir())
        _remove_abandoned(home)
        self.path = Path(tempfile.mkdtemp(prefix=PREFIX, dir=home)).resolve()
        lock = FileLock(self.path / LOCK, thread_local=False)
        lock.acquire()
        (self.path / READY).touch()
        self.close = weakref.finalize(self, _remove, self.path, lock)


def _remove(folder: Path, lock: BaseFileLock) -> None:
    lock.release()
    shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned(home: Path) -> None:
    for folder in home.glob(f"{PREFIX}*"):
        with suppress(OSError):  # in use, or another user's
            if (folder / READY).exists():
                lock = FileLock(folder / LOCK)
                lock.acquire(blocking=False)
                _remove(folder, lock)
