"""The files that a run wrote, for as long as they hold its rows and nothing else."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from prepline.connectors.readers.formats import DATABASES, named_format
from prepline.errors import PreplineError
from prepline.project import Project
from prepline.runs.production.records import NotFound, Run, Written
from prepline.runs.result import OutputResult


def written(outputs: Sequence[OutputResult], folder: Path, *, is_written: bool) -> list[Written]:
    listed = [Written.of(output) for output in outputs]
    for one in listed if is_written else ():
        sharing = [other for other in outputs if other.target == one.target]
        with suppress(OSError):  # its target is not a file here
            if _holds_only(folder / one.target, sharing):
                one.file_stamp = _stamp((folder / one.target).stat())
    return listed


def _holds_only(path: Path, outputs: list[OutputResult]) -> bool:
    format = named_format(path.name)
    if format in (None, *DATABASES) or outputs[0].mode != "overwrite" or not path.is_file():
        return False
    if format != "excel":
        return True
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as workbook:  # writing one sheet keeps the others
        return len(workbook.sheet_names) == 1


def _stamp(stat: os.stat_result) -> str:
    return f"{stat.st_size}-{stat.st_mtime_ns}-{stat.st_ino}"


def open_result(project: Project, run: Run, node: str) -> tuple[str, BinaryIO]:
    """The file's name, and the file."""
    one = next((one for one in run.outputs if one.node == node and one.file_stamp), None)
    if one is None:
        raise NotFound(f'run {run.id} wrote no file of its own at a node "{node}".')
    path = project.resolve(one.target, (project.root / run.flow).parent)
    with suppress(OSError):
        file = path.open("rb")
        if _stamp(os.fstat(file.fileno())) == one.file_stamp:
            return path.name, file
        file.close()
    raise PreplineError(f'"{one.target}" has changed since run {run.id}. Run the flow again.')
