"""Warm worker processes for users' Python. An interrupted one is ended and replaced."""

import atexit
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import pyarrow as pa

from prepline.engines.jobs import current_job
from prepline.engines.python_worker import load, save
from prepline.errors import PreplineError

MOST_IDLE = 2
Kept = TypeVar("Kept")
Worker = subprocess.Popen[bytes]
_idle: list[Worker] = []


@dataclass(frozen=True)
class Outcome(Generic[Kept]):
    rows: Kept | None
    display: tuple[str, str] | None  # its kind and content
    printed: list[tuple[int | None, str]]  # by line
    error: str | None
    error_line: int | None


def run_code(
    code: str,
    tables: Iterable[pa.Table],
    keep: Callable[[pa.Table], Kept],
    *,
    library: str,
    variables: Mapping[str, object],
    is_preview: bool,
    folder: Path,
    scratch: Path,
) -> Outcome[Kept]:
    """A table that the code returns is lent to `keep`, which must copy it."""
    if not _idle:
        _idle.append(_start())  # it gets ready while the tables are computed
    with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as name:

        def saved(table: pa.Table, file_name: str) -> str:
            return save(table, str(Path(name, file_name)))

        request: dict[str, Any] = {
            "code": code,
            "library": library,
            "is_preview": is_preview,
            "folder": str(folder),
            "variables": saved(pa.Table.from_pylist([variables]), "values") if variables else None,
            "inputs": [saved(table, str(number)) for number, table in enumerate(tables)],
            "output": str(Path(name, "result")),
        }
        answer = _ask(request)
        has_table = "error" not in answer and "display" not in answer
        rows = keep(load(request["output"])) if has_table else None
    return Outcome(
        rows, answer.get("display"), answer["printed"], answer.get("error"), answer.get("line")
    )


def _start() -> Worker:
    # -P: a file in the working folder must not stand in for a library.
    command = [sys.executable, "-P", "-m", "prepline.engines.python_worker"]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)


def _take() -> Worker:
    with suppress(IndexError):
        while (worker := _idle.pop()).poll() is not None:
            _end(worker)
        return worker
    return _start()


def _ask(request: dict[str, Any]) -> dict[str, Any]:
    job, worker, line = current_job(), _take(), b""
    assert worker.stdin and worker.stdout
    try:
        with suppress(OSError), job.task(worker.kill):
            worker.stdin.write(json.dumps(request).encode() + b"\n")
            worker.stdin.flush()
            line = worker.stdout.readline()
    finally:
        if line and not job.is_cancelled and len(_idle) < MOST_IDLE:
            _idle.append(worker)
        else:
            _end(worker)
            if job.is_cancelled and request["is_preview"] and not _idle:
                _idle.append(_start())
    job.check()
    if not line:
        raise PreplineError(
            f"Python stopped without an answer (exit code {worker.returncode}). "
            "The code may have crashed a library or run out of memory."
        )
    answer: dict[str, Any] = json.loads(line)
    return answer


def _end(worker: Worker) -> None:
    with suppress(OSError), worker:
        worker.kill()


@atexit.register
def _end_all() -> None:
    while _idle:
        _end(_idle.pop())
