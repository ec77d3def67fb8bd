"""Which Python code the person at this machine has agreed to run."""

import hashlib
from pathlib import Path

from prepline.errors import PreplineError
from prepline.files import replace_text


class Untrusted(PreplineError):
    def __init__(self, code: str) -> None:
        super().__init__(
            "this Python code has not been run, because it can do whatever you can on this "
            "machine. Read it, and then choose Trust."
        )
        self.code = code


class Trust:
    """Kept outside every project, so that a folder cannot vouch for itself."""

    def __init__(self, folder: Path, project_root: Path) -> None:
        self._folder, self._root = folder, project_root

    def require(self, code: str) -> None:
        if not self.has(code):
            raise Untrusted(code)

    def has(self, code: str) -> bool:
        return self._mark(code).exists()

    def add(self, code: str) -> None:
        if not self.has(code):
            replace_text(self._mark(code), "")

    def _mark(self, code: str) -> Path:
        # The same code can mean something else beside another project's files.
        named = f"{self._root}\0{code}".encode(errors="replace")
        return self._folder / hashlib.sha256(named).hexdigest()
