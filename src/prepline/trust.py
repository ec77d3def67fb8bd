"""Which Python code the person at this machine has agreed to run."""

import hashlib
from pathlib import Path

from prepline.errors import PreplineError
from prepline.files import replace_text

# What a new Python node holds. It does nothing, so it needs no trust.
STARTING_CODE = "def transform(rows, *others):\n    return rows\n"


class Trust:
    """Kept outside every project, so that a folder cannot vouch for itself."""

    def __init__(self, folder: Path, project_root: Path) -> None:
        self._folder, self._root = folder, project_root

    def require(self, code: str) -> None:
        if not self.has(code):
            raise PreplineError(
                "this Python code has not been run, because it can do whatever you can on this "
                "machine. Read it, and then choose Trust."
            )

    def has(self, code: str) -> bool:
        return code == STARTING_CODE or self._mark(code).exists()

    def add(self, code: str) -> None:
        if not self.has(code):
            replace_text(self._mark(code), "")

    def _mark(self, code: str) -> Path:
        # The same code can mean something else beside another project's files.
        named = f"{self._root}\0{code}".encode(errors="surrogatepass")
        return self._folder / hashlib.sha256(named).hexdigest()


def users_trust_folder() -> Path:
    import click

    # The dot keeps flows from writing there, even where the project is the home folder.
    return Path(click.get_app_dir("prepline"), ".trusted")
