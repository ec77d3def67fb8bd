"""Files that people send as the values of file variables. Each is its sender's alone."""

import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import Field

from prepline.errors import PreplineError
from prepline.runs.production.history import UNFINISHED
from prepline.runs.production.records import Record
from prepline.runs.state import State

SECONDS_KEPT = 24 * 3600
MOST_BYTES_KEPT = 20_000_000_000  # for each user


class Upload(Record):
    id: str = Field(description="Give this in a run's `uploads`, within a day.")
    name: str
    bytes: int


class Uploads:
    def __init__(self, state: State) -> None:
        self._state = state
        self.folder = state.folder / "uploads"

    @contextmanager
    def receiving(self, owner: str, name: str) -> Iterator[Path]:
        """Gives the path to write. Its folder's name is the id, once nothing inside has failed."""
        query = "SELECT total(bytes) FROM uploads WHERE owner = ?"
        if self._state.rows(query, [owner])[0][0] >= MOST_BYTES_KEPT:
            raise PreplineError(
                f"your uploads take {MOST_BYTES_KEPT // 10**9} GB, which is the limit. Each is "
                "removed after a day."
            )
        path = self.folder / secrets.token_hex(16) / name
        try:
            path.parent.mkdir(parents=True)
            yield path
            row = [path.parent.name, owner, name, path.stat().st_size, time.time()]
            self._state.rows("INSERT INTO uploads VALUES (?, ?, ?, ?, ?)", row)
        except BaseException as error:
            shutil.rmtree(path.parent, ignore_errors=True)
            if isinstance(error, OSError):
                raise PreplineError(f'cannot save "{name}": {error.strerror}.') from None
            raise

    def get(self, id: str, owner: str) -> Upload:
        query = "SELECT * FROM uploads WHERE id = ? AND owner = ?"
        if rows := self._state.rows(query, [id, owner]):
            return Upload(**rows[0])
        raise PreplineError(f'you have no upload "{id}". Upload the file again.')

    def without_folders(self, message: str) -> str:
        """People know an upload by its name alone."""
        return re.sub(rf"{re.escape(str(self.folder))}[/\\][0-9a-f]+[/\\]", "", message)

    def remove_old(self) -> None:
        """Also those that a crash left half received."""
        oldest = time.time() - SECONDS_KEPT
        self._state.rows(
            f"""DELETE FROM uploads WHERE created < ? AND NOT EXISTS
            (SELECT 1 FROM runs WHERE {UNFINISHED} AND instr(instructions, uploads.id))""",
            [oldest],
        )
        kept = {row["id"] for row in self._state.rows("SELECT id FROM uploads")}
        for folder in self.folder.glob("*"):
            if folder.name not in kept and folder.stat().st_mtime < oldest:
                shutil.rmtree(folder, ignore_errors=True)
