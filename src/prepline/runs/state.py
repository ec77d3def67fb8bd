"""What a team's server remembers: one SQLite file, brought up to date by numbered migrations."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from prepline.errors import PreplineError

# The dot keeps it from every flow and from the browser.
STATE_FOLDER = ".prepline-server"
MIGRATIONS = Path(__file__).parent / "migrations"
SECONDS_TO_WAIT_FOR_A_WRITER = 30
Parameters = Sequence[object] | Mapping[str, object]


class State:
    """Holds no connection, so threads can share it and it can be sent to another process."""

    def __init__(self, project_root: Path, migrations: Path = MIGRATIONS) -> None:
        self.folder = project_root / STATE_FOLDER
        self.path = self.folder / "state.sqlite"
        try:
            self.folder.mkdir(mode=0o700, exist_ok=True)
            (self.folder / ".gitignore").write_text("*\n")
            self._migrate(sorted(migrations.glob("*.sql")))
        except (OSError, sqlite3.Error) as error:
            raise PreplineError(
                f'cannot open the server\'s state in "{self.path}": {error}. Check that the '
                "folder can be written, or restore it from a backup."
            ) from None

    def rows(self, query: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        """Runs one statement, as a transaction of its own."""
        with closing(self.connect()) as connection:
            return connection.execute(query, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """No one else writes until it ends. It is undone if anything inside fails."""
        with closing(self.connect()) as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def connect(self, *, for_any_thread: bool = False) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path,
            SECONDS_TO_WAIT_FOR_A_WRITER,
            isolation_level=None,
            check_same_thread=not for_any_thread,
        )
        connection.row_factory = sqlite3.Row
        connection.execute("PRAGMA foreign_keys = ON")
        return connection

    def copy_to(self, target: Path) -> None:
        """A consistent copy, even while the server writes."""
        with closing(self.connect()) as source, closing(sqlite3.connect(target)) as copy:
            source.backup(copy)

    def _migrate(self, scripts: Sequence[Path]) -> None:
        [(version,)] = self.rows("PRAGMA user_version")
        if version > len(scripts):
            raise PreplineError(
                f'"{self.path}" was written by a newer Prepline: it has version {version}, and '
                f"this one knows up to {len(scripts)}. Upgrade Prepline, or restore a backup."
            )
        if version == len(scripts):
            return
        if version:
            self.copy_to(self.folder / f"state-version-{version}.sqlite")
        with closing(self.connect()) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
            steps = "\n".join(script.read_text(encoding="utf-8") for script in scripts[version:])
            connection.executescript(
                f"BEGIN IMMEDIATE;\n{steps}\nPRAGMA user_version = {len(scripts)}; COMMIT;"
            )
