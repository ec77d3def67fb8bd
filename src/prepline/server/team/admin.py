"""An admin's routes: users, their roles, and the server's switches."""

from dataclasses import replace

from fastapi import APIRouter
from pydantic import Field

from prepline.errors import PreplineError
from prepline.runs.switches import Switches
from prepline.server.access import Role, needs
from prepline.server.context import TheState, TheStudio, TheUser
from prepline.server.messages import Message
from prepline.server.team.accounts import Account
from prepline.server.team.identity import Team, TheTeam
from prepline.server.team.signing_in import Name

router = APIRouter(prefix="/api/admin", tags=["Admin"])


class RoleWanted(Message):
    role: Role


class Newcomer(RoleWanted):
    name: Name


class PasswordLink(Message):
    link: str = Field(description="Where the user chooses a password. It works once, for 7 days.")


class SwitchChanges(Message):
    """Those left out stay as they are."""

    downloads: bool | None = None
    python: bool | None = None


def _link(team: Team, code: str) -> PasswordLink:
    # After the #, it is in no request, and so in no proxy's log.
    return PasswordLink(link=f"{''.join(team.origins)}/?page=welcome#{code}")


@router.get("/users")
@needs("admin")
def list_users(team: TheTeam) -> list[Account]:
    return team.accounts.all()


@router.post("/users")
@needs("admin")
def add_user(body: Newcomer, team: TheTeam) -> PasswordLink:
    return _link(team, team.accounts.invite(body.name.strip(), body.role))


@router.put("/users/{name}/role")
@needs("admin")
def set_role(name: str, body: RoleWanted, team: TheTeam) -> None:
    team.accounts.set_role(name, body.role)


@router.post("/users/{name}/reset")
@needs("admin")
def reset_password(name: str, team: TheTeam, user: TheUser) -> PasswordLink:
    """Ends the user's password, sessions and API tokens."""
    if name.lower() == user.name.lower():
        raise PreplineError("that would sign you out. Change your own password under Account.")
    return _link(team, team.accounts.reset(name))


@router.delete("/users/{name}")
@needs("admin")
def remove_user(name: str, team: TheTeam) -> None:
    team.accounts.remove(name)


@router.patch("/switches")
@needs("admin")
def set_switches(body: SwitchChanges, state: TheState, studio: TheStudio) -> Switches:
    before = Switches.of(state)
    after = replace(before, **body.model_dump(exclude_none=True))
    after.save(state)
    if after.python != before.python:
        studio.previewer.refresh()  # what was built under the old rule must not answer again
    return after
