"""How a server and a worker know that the other is alive, even across a restart.

Each holds a lock on a file for the run, which the operating system frees when its process dies.
"""

from collections.abc import Collection
from contextlib import suppress
from typing import Literal

from filelock import FileLock, Timeout

from prepline.runs.state import State

FOLDER = "leases"
Holder = Literal["server", "worker"]


class Lease:
    def __init__(self, state: State, run: int, holder: Holder) -> None:
        self._path = state.folder / FOLDER / f"{run}.{holder}"
        self._lock = FileLock(self._path, thread_local=False)

    def take(self) -> None:
        self._lock.acquire()

    def give_up(self) -> None:
        self._lock.release()
        with suppress(OSError):
            self._path.unlink()

    @property
    def is_held(self) -> bool:
        try:
            with FileLock(self._path).acquire(blocking=False):
                return False
        except Timeout:
            return True


def remove_leases(state: State, but_those_of: Collection[int]) -> None:
    """A process that is killed leaves its file behind."""
    for path in (state.folder / FOLDER).glob("*"):
        if path.stem not in map(str, but_those_of):
            with suppress(OSError):
                path.unlink()
