"""The cluster's workers as a run's crew: each task does chores with a DuckDB of its own."""

import itertools
import pickle
import shutil
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from prepline.connectors.crew import Chore, Done
from prepline.engines.limits import SECTION
from prepline.engines.scratch import Scratch
from prepline.engines.spark.session import Session, SparkError
from prepline.errors import Notice, PreplineError
from prepline.plan.workspace import Workspace
from prepline.project import Project

if TYPE_CHECKING:
    import pyarrow as pa

MOST_TASKS = 256
# A task has one core of a machine, which it shares with Spark's own memory.
_LIMITS = {"threads": 1, "memory_limit": "2GB"}


class Workers:
    """What they cannot do is done here. So an error is the same one as without a cluster."""

    def __init__(self, workspace: Workspace, session: Session) -> None:
        self._workspace, self._session = workspace, session
        self._scratch: Scratch | None = None
        self._lock, self._numbers = threading.Lock(), itertools.count(1)
        self.remarks: dict[Notice, None] = {}
        self._undone: dict[str, dict[str, None]] = {}  # by its cause

    @property
    def folder(self) -> Path:
        root, is_local = self._workspace.project.root, self._session.cluster.is_local
        try:
            with self._lock:
                if not self._scratch:
                    self._scratch = Scratch(self._workspace.engine.scratch if is_local else root)
                    shutil.copymode(root, self._scratch.path)  # the workers may be another user
        except OSError as error:
            raise PreplineError(
                f"Spark needs a working folder in {root}: {error.strerror}."
            ) from None
        return self._scratch.path

    def new_path(self) -> Path:
        return self.folder / f"rows-{next(self._numbers)}"

    def close(self) -> None:
        if self._scratch:
            self._scratch.close()

    def do(self, what: str, chores: Sequence[Chore[Done]]) -> list[Done]:
        if not chores:
            return []
        try:
            return self._in_tasks(chores)
        except SparkError as error:
            if not self._session.has_started:
                raise
            cause = error.last_words.rstrip(".")
        done = [chore(self._workspace) for chore in chores]
        self._undone.setdefault(cause, {})[what] = None
        return done

    def notices(self) -> list[Notice]:
        """About what went through this machine."""
        found = [*self.remarks]
        for cause, (first, *more) in self._undone.items():
            also = f" The same goes for {len(more):,} more." * bool(more)
            message = f"the cluster could not {first}, so this machine did. Spark said: {cause}."
            found.append(Notice(message + also))
        return found

    def _in_tasks(self, chores: Sequence[Chore[Done]]) -> list[Done]:
        own, count = self._workspace.project, min(len(chores), MOST_TASKS)
        limits = _LIMITS | own.settings.get(SECTION, {})
        project = Project(own.root, own.allowed, (*own.granted, self.folder), {SECTION: limits})
        work = _Work(version("prepline"), project, self._time_zone, [*map(pickle.dumps, chores)])
        with self._session.working() as spark:
            numbers = spark.range(0, len(chores), 1, count)
            answers = numbers.mapInArrow(work.do, "id long, answer binary").collect()
        return [pickle.loads(answer) for _, answer in sorted(answers)]

    @cached_property
    def _time_zone(self) -> str:
        return str(self._workspace.engine.rows("SELECT current_setting('TimeZone')")[0][0])


@dataclass(frozen=True)
class _Work:
    version: str
    project: Project
    time_zone: str
    chores: list[bytes]

    def do(self, numbers: Iterator["pa.RecordBatch"]) -> Iterator["pa.RecordBatch"]:
        import pyarrow as pa

        if (own := version("prepline")) != self.version:
            raise PreplineError(f"it has Prepline {own}, and needs {self.version}.")
        with Workspace(self.project, self.time_zone) as site:
            for batch in numbers:
                chores = (pickle.loads(self.chores[number]) for number in batch["id"].to_pylist())
                answers = [pickle.dumps(chore(site)) for chore in chores]
                yield batch.append_column("answer", pa.array(answers, pa.binary()))
