"""An engine with all that it has learnt: one for a run, or for a project's previews."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, Self

from prepline.connectors.crew import Crew
from prepline.connectors.source import Kept
from prepline.engines.duckdb import DuckDB, Table
from prepline.project import Project

MOST_REMEMBERED = 20_000
MOST_COMPUTED = 48


class Recent:
    """The values that were used last."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._values: OrderedDict[object, Any] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: object) -> Any:
        with self._lock:
            if (value := self._values.get(key)) is not None:
                self._values.move_to_end(key)
            return value

    def put(self, key: object, value: Kept) -> Kept:
        with self._lock:
            self._values[key] = value
            if len(self._values) > self._most:
                self._values.popitem(last=False)
        return value

    def clear(self) -> None:
        with self._lock:
            self._values.clear()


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
        self.crew: Crew | None = None  # a run on a cluster has one
        self.engine = DuckDB(project, time_zone, memory_limit)
        # A step whose fingerprint is here is read from its table, not computed.
        self.tables: dict[str, Table] = {}
        self.counts = Recent(MOST_REMEMBERED)  # the rows of exact steps, by fingerprint
        self.computed = Recent(MOST_COMPUTED)  # steps that hold rows computed outside the engine
        self._remembered = Recent(MOST_REMEMBERED)
        self.recall, self.note = self._remembered.get, self._remembered.put

    def remember(self, key: object, make: Callable[[], Kept]) -> Kept:
        boxed: tuple[Kept] = self.recall(key) or self.note(key, (make(),))
        return boxed[0]

    def forget(self, *, sources_too: bool = True) -> None:
        """Drop all results. With `sources_too`, files and databases are opened afresh as well."""
        self.tables.clear()
        self.counts.clear()
        self.computed.clear()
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
