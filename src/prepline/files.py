"""Finding a user's files, and replacing one so that it is always wholly old or wholly new."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from prepline.errors import PreplineError

NOT_SEARCHED = frozenset({"node_modules", "__pycache__", "venv", "site-packages"})


def folders_under(top: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder that may hold a user's own files, with their names."""
    for folder, folders, files in os.walk(top):
        folders[:] = sorted(n for n in folders if n[0] != "." and n not in NOT_SEARCHED)
        yield Path(folder), sorted(files)


def staging_path(target: Path) -> Path:
    """Beside the target, so that the move is atomic. The dot keeps it out of every source."""
    return target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.prepline")


def move_into_place(staged: Path, target: Path) -> None:
    with staged.open("rb+") as file:
        os.fsync(file.fileno())
    if target.exists():
        shutil.copymode(target, staged)
    staged.replace(target)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Gives a path to write. It becomes the target only if nothing inside fails."""
    target = target.resolve()
    staged = staging_path(target)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield staged
            move_into_place(staged, target)
        finally:
            staged.unlink(missing_ok=True)
    except OSError as error:
        raise PreplineError(f'cannot write "{target.name}": {error.strerror or error}.') from None


def replace_text(target: Path, text: str) -> None:
    with replacing(target) as staged:
        staged.write_text(text, encoding="utf-8", newline="\n")
