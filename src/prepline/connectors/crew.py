"""Other machines, which do a run's heavy reading and writing when it is on a cluster."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import copy_context
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:
    from prepline.connectors.source import Site

Done = TypeVar("Done")
# It is pickled, and so is what it gives. It holds no secret, and may be done more than once.
Chore = Callable[["Site"], Done]
MOST_AT_ONCE = 64


class Crew(Protocol):
    @property
    def folder(self) -> Path:
        """For working copies. This machine and the others can all read and write there."""

    def do(self, what: str, chores: Sequence[Chore[Done]]) -> list[Done]:
        """All at once, on sites that have no crew. `what` is for messages: `read "a.json"`."""


def folder_for_copies(site: "Site") -> Path:
    return site.crew.folder if site.crew else site.engine.scratch


def share_out(site: "Site", what: str, chores: Sequence[Chore[Done]]) -> list[Done]:
    return site.crew.do(what, chores) if site.crew else [chore(site) for chore in chores]


def side_by_side(site: "Site", work: Callable[..., Done], *arguments: Iterable[Any]) -> list[Done]:
    """Like `map`, for work that mostly waits for the crew, if there is one."""
    if not site.crew:
        return list(map(work, *arguments))

    from concurrent.futures import ThreadPoolExecutor

    context = copy_context()  # which has the job
    with ThreadPoolExecutor(MOST_AT_ONCE) as threads:
        return list(threads.map(lambda *given: context.copy().run(work, *given), *arguments))
