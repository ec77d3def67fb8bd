"""The files that a path names."""

import glob
import os
import re
import stat
from dataclasses import dataclass
from pathlib import Path

from prepline.connectors.source import Place
from prepline.errors import PreplineError, unknown
from prepline.project import SETTINGS_FILE, Project

PARTITION = re.compile("([^=]+)=(.*)")


@dataclass(frozen=True)
class File:
    shown: str  # as the user would spell it
    path: Path
    size: int
    stamps: tuple[int, ...]  # with the size, they change whenever the file does

    @classmethod
    def at(cls, path: Path, shown: str) -> "File":
        try:
            found = path.stat()
        except OSError as error:
            raise PreplineError(
                f'cannot read "{shown}": {error.strerror}.', setting="path"
            ) from None
        if not stat.S_ISREG(found.st_mode):
            raise PreplineError(f'"{shown}" is not an ordinary file.', setting="path")
        return cls(shown, path, found.st_size, (found.st_mtime_ns, found.st_ino, found.st_ctime_ns))

    def __str__(self) -> str:
        return f'"{self.shown}"'


def literal(path: Path) -> str:
    """The path for the engine, which takes it for a pattern first.

    It is escaped only where it would match another file, since the engine compares it as written
    with the paths that it may reach.
    """
    text = str(path)
    matches_others = glob.has_magic(text) and set(glob.glob(text)) - {text}  # noqa: PTH207
    return glob.escape(text) if matches_others else text


def is_private(name: str) -> bool:
    """Never matched. Office keeps a `~$` file beside each open workbook."""
    return name.startswith((".", "~$")) or name.casefold() == SETTINGS_FILE


def matching(place: Place, project: Project) -> dict[str, Path]:
    """The files that a pattern matches, in the order of their names."""
    fixed = re.split(r"[^/\\]*[*?[]", place.pattern)[0]
    if ".." in Path(place.pattern.removeprefix(fixed)).parts:
        raise PreplineError(f'"{place.text}" has .. after a wildcard. Put it at the start.')
    project.resolve(fixed, place.base)  # before anything outside the project is listed
    names = glob.glob(place.pattern, root_dir=place.base, recursive=True)  # noqa: PTH207
    paths = {Path(name) for name in names if not is_private(Path(name).name)}
    return {
        path.as_posix(): real
        for path in sorted(paths, key=_name_order)
        if (real := project.resolve(path, place.base)).is_file()
    }


def inside(place: Place, project: Project) -> tuple[dict[str, Path], list[str]]:
    """A folder's files, with those in subfolders like `year=2025`; and its other subfolders."""
    found, passed_over = [], []
    for parent, folders, names in os.walk(place.base / place.text):
        folder = Path(place.text) / Path(parent).relative_to(place.base / place.text)
        found += [folder / name for name in names if not is_private(name)]
        passed_over += [n for n in folders if not is_private(n) and not PARTITION.fullmatch(n)]
        folders[:] = [n for n in folders if not is_private(n) and PARTITION.fullmatch(n)]
    ordered = sorted(found, key=_name_order)
    return {path.as_posix(): project.resolve(path, place.base) for path in ordered}, passed_over


def _name_order(path: Path) -> tuple[list[str], tuple[str, ...]]:
    """The same on every system."""
    return [part.casefold() for part in path.parts], path.parts


def not_found(place: Place, path: Path, project: Project) -> PreplineError:
    try:
        folder = project.resolve(path.parent)
        beside = sorted(other.name for other in folder.iterdir() if not is_private(other.name))
    except (OSError, PreplineError):
        beside = []
    hint = unknown("file", path.name, beside).removeprefix(f'no file "{path.name}".')
    hint = hint if beside else " A path is relative to the flow's file."
    return PreplineError(f'there is no file "{place.text}".{hint}', setting="path")


def short_names(files: list[File]) -> list[str]:
    """Each file's name, with as many folders as tell it from the others."""
    paths = [Path(file.shown).parts for file in files]
    shared = 0
    while all(len(parts) > shared + 1 and parts[shared] == paths[0][shared] for parts in paths):
        shared += 1
    return ["/".join(parts[shared:]) for parts in paths]
