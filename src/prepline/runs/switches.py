"""What an admin allows on a team's server."""

from dataclasses import asdict, dataclass, replace
from functools import partial

from prepline.errors import PreplineError
from prepline.project import Project
from prepline.runs.state import State


@dataclass(frozen=True)
class Switches:
    downloads: bool = True
    python: bool = False

    @classmethod
    def of(cls, state: State) -> "Switches":
        return cls(
            **{name: bool(on) for name, on in state.rows("SELECT name, is_on FROM switches")}
        )

    def save(self, state: State) -> None:
        with state.transaction() as connection:
            connection.executemany("REPLACE INTO switches VALUES (?, ?)", asdict(self).items())


def governed(project: Project, state: State) -> Project:
    """The project, with Python nodes refused whenever they are switched off."""
    return replace(project, vet_code=partial(_require_python, state))


def _require_python(state: State, code: str) -> None:
    if not Switches.of(state).python:
        raise PreplineError(
            "Python nodes are turned off on this server, because their code can do whatever the "
            "server can. An admin can allow them under Admin."
        )
