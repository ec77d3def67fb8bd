"""A progress bar on a terminal, shown once work has lasted long enough to wonder about."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

from prepline.engines.jobs import Job

if TYPE_CHECKING:
    from rich.progress import Progress

TICKS_BEFORE_SHOWING = 4


@contextmanager
def progress_line(words: Callable[[], str]) -> Iterator[Callable[[Job], None] | None]:
    """Gives the `tick` for `interruptibly`. `words` says what is being done now."""
    ticks = 0

    @cache
    def bar() -> "Progress":
        from rich import progress
        from rich.console import Console

        parts = (
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
        )
        shown = progress.Progress(*parts, console=Console(stderr=True), transient=True)
        shown.add_task(words(), total=None)
        return stack.enter_context(shown)

    def tick(job: Job) -> None:
        nonlocal ticks
        ticks += 1
        if ticks >= TICKS_BEFORE_SHOWING:
            task, share = bar().tasks[0], job.progress
            task.total = None if share is None else 1
            bar().update(task.id, description=words(), completed=share or 0)

    with ExitStack() as stack:
        yield tick if sys.stderr.isatty() else None
