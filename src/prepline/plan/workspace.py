"""An engine with all that it has learnt: one for a run, or for a project's previews."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, Self

from prepline.connectors.source import Kept
from prepline.engines.duckdb import DuckDB, Table
from prepline.project import Project

MOST_REMEMBERED = 20_000


class Workspace:
    def __init__(
        self,
        project: Project,
        time_zone: str = "UTC",
        memory_limit: int | None = None,
        *,
        is_for_previews: bool = False,
    ) -> None:
        self.project = project
        self.is_for_previews = is_for_previews
        self.engine = DuckDB(project, time_zone, memory_limit)
        # A step whose fingerprint is here is read from its table, not computed.
        self.tables: dict[str, Table] = {}
        self.counts: dict[str, int] = {}  # the rows of exact steps, by fingerprint
        self._remembered: OrderedDict[object, Any] = OrderedDict()
        self._lock = threading.Lock()

    def recall(self, key: object) -> Any:
        """What was noted under the key, or None."""
        with self._lock:
            if key in self._remembered:
                self._remembered.move_to_end(key)
            return self._remembered.get(key)

    def note(self, key: object, value: Kept) -> Kept:
        with self._lock:
            self._remembered[key] = value
            if len(self._remembered) > MOST_REMEMBERED:
                self._remembered.popitem(last=False)
        return value

    def remember(self, key: object, make: Callable[[], Kept]) -> Kept:
        (value,) = self.recall(key) or self.note(key, (make(),))
        return value

    def note_count(self, fingerprint: str, rows: int) -> int:
        if len(self.counts) > MOST_REMEMBERED:
            self.counts.clear()
        self.counts[fingerprint] = rows
        return rows

    def forget(self, *, sources_too: bool = True) -> None:
        """Drop all results. With `sources_too`, files and databases are opened afresh as well."""
        with self._lock:
            self.tables.clear()
            self.counts.clear()
            if sources_too:
                self._remembered.clear()
        self.engine.drop_unused()

    def close(self) -> None:
        self._remembered.clear()  # which closes the database connections among them
        self.engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
