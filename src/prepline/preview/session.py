"""What the previews of one project share: an engine, its checkpoints and their budget."""

import time
import weakref
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from pydantic import ByteSize, Field

from prepline.engines.duckdb import Table
from prepline.plan.workspace import Workspace
from prepline.preview.background import Background, wait_for
from prepline.project import Project
from prepline.settings import Model

MOST_TABLES = 600
CLOCK_STANDS_FOR = timedelta(minutes=1)


class PreviewLimits(Model):
    """The table `[preview]` of the project's settings."""

    exact_up_to: ByteSize = Field(
        ByteSize(2 * 10**9),
        description="With larger sources, the exact answer waits for a request.",
    )
    memory_budget: ByteSize = Field(
        ByteSize(1200 * 10**6),
        ge=64 * 10**6,
        description="The engine spills to disk beyond this. A quarter of it is for checkpoints.",
    )
    disk_budget: ByteSize = Field(ByteSize(10 * 10**9), description="For checkpoints on disk.")


class Session:
    def __init__(self, project: Project, time_zone: str) -> None:
        self.limits = project.section("preview", PreviewLimits)
        self.workspace = Workspace(
            project, time_zone, self.limits.memory_budget, is_for_previews=True
        )
        # Apart, so that work of milliseconds, seconds and minutes does not share one queue.
        self.quick_work, self.slow_work = Background(), Background()
        self.copying = Background(gives_way=True)
        self.spare_work = Background()  # gives way to every new preview
        self._workers = (self.quick_work, self.slow_work, self.copying, self.spare_work)
        self._now = datetime.now(UTC)
        self.close = weakref.finalize(self, _close, self._workers, self.workspace)

    @property
    def now(self) -> datetime:
        """Stands still for a while, so that the previews of one state agree and can be reused."""
        if datetime.now(UTC) - self._now > CLOCK_STANDS_FOR:
            self._now = datetime.now(UTC)
        return self._now

    def find(self, key: str) -> Table | None:
        if table := self.workspace.tables.get(key):
            table.used_at = time.monotonic()
        return table

    def table(self, key: str, make: Callable[[], Table]) -> Table:
        """The table that is kept under this key, made now if there is none."""
        table = self.find(key) or self.workspace.tables.setdefault(key, make())
        self.trim()
        return table

    def trim(self) -> None:
        """Drop the least useful tables until the rest keep to the budget."""
        tables = self.workspace.tables
        for on_disk, budget in (
            (True, self.limits.disk_budget),
            (False, self.limits.memory_budget // 4),
        ):
            held = [item for item in tables.copy().items() if bool(item[1].file) == on_disk]
            total = sum(table.bytes for _, table in held)
            if total > budget or len(held) > MOST_TABLES:
                held.sort(key=lambda item: _usefulness(item[1]), reverse=True)
                while total > budget or len(held) > MOST_TABLES:
                    total -= held[-1][1].bytes
                    tables.pop(held.pop()[0], None)
        self.workspace.engine.drop_unused()

    def wait_until_idle(self) -> None:
        while events := [done for worker in self._workers for done in worker.under_way]:
            wait_for(events)

    def clear(self, *, sources_too: bool) -> None:
        for worker in self._workers:
            worker.cancel()
        self._now = datetime.now(UTC)
        self.workspace.forget(sources_too=sources_too)


def _usefulness(table: Table) -> float:
    """Seconds saved for each byte, fading with the time since it was last read."""
    idle = time.monotonic() - table.used_at
    return table.seconds_to_compute / (table.bytes + 10**6) / (1 + idle) ** 2


def _close(workers: tuple[Background, ...], workspace: Workspace) -> None:
    for worker in workers:
        worker.close()
    workspace.close()
