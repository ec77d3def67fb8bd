"""Keeps two runs from writing one file at the same time."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from prepline.engines.jobs import current_job
from prepline.errors import PreplineError

MOST_SECONDS_TO_WAIT = 60.0
_SECONDS_BETWEEN_TRIES = 0.05


def beside(target: Path, suffix: str) -> Path:
    """A private name that belongs to the target. The dot keeps it out of every source."""
    name = target.name
    if len(name.encode()) > 200:
        name = hashlib.blake2b(name.encode(), digest_size=16).hexdigest()
    return target.with_name(f".{name}.prepline-{suffix}")


@contextmanager
def writing(name: str) -> Iterator[None]:
    """Words the operating system's refusals."""
    try:
        yield
    except PermissionError:
        raise PreplineError(
            f'cannot write "{name}": it is read-only, open in another program, or in a folder '
            "that you may not change. Close it, or check its permissions."
        ) from None
    except OSError as error:
        current_job().check()  # Arrow reports an interrupted query as an OSError
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise PreplineError(
            f'cannot write "{name}": {cause}. Check the path, and that its disk has room.'
        ) from None


class FileLock:
    """Held from when it is made. The operating system frees it if the run is killed."""

    def __init__(self, target: Path, name: str, *, waits: bool = True) -> None:
        self._path = beside(target, "lock")
        self._new_folders = [folder for folder in target.parents if not folder.exists()]
        self._lock = filelock.FileLock(self._path, thread_local=False)
        deadline = time.monotonic() + MOST_SECONDS_TO_WAIT
        with writing(name):
            while not self._try():
                current_job().check()
                if not waits or time.monotonic() > deadline:
                    raise PreplineError(
                        f'"{name}" is locked: another run or output is writing it. Try again later.'
                    )
                time.sleep(_SECONDS_BETWEEN_TRIES)

    def _try(self) -> bool:
        try:
            self._lock.acquire(blocking=False)
        except (filelock.Timeout, FileNotFoundError):  # the last holder removed its new folder
            return False
        return True

    def release(self) -> None:
        """Also removes the folders that were made for it, if they are still empty."""
        if not self._lock.is_locked:
            return
        if os.name == "posix":
            # Safe only while it is held: a waiter sees that its file is gone, and tries again.
            with suppress(OSError):
                self._path.unlink()
        self._lock.release()
        with suppress(OSError):
            for folder in self._new_folders:
                folder.rmdir()
