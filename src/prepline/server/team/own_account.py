"""Routes with which a user looks after their own password and API tokens."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Depends, Request
from pydantic import Field

from prepline.server.access import Forbidden, Refusal, Role, User, needs
from prepline.server.context import TheState, TheUser
from prepline.server.messages import Message
from prepline.server.team import keys
from prepline.server.team.identity import SESSION, TheTeam, address_of
from prepline.server.team.signing_in import Password

router = APIRouter(prefix="/api/account", tags=["Account"])


class PasswordChange(Message):
    old: Password
    new: Password


class TokenWanted(Message):
    label: str = Field(min_length=1, max_length=100, description="What it is for.")
    role: Role = Field(description="The most that it may do. Its owner's role is a limit too.")
    days: int | None = Field(ge=1, le=3650, description="Until it expires. Null for never.")


class NewToken(Message):
    secret: str = Field(description="It is shown only this once.")


async def _in_person(user: TheUser) -> User:
    if user.is_token:  # or a token could make one that outranks or outlives it
        raise Forbidden("An API token cannot do this. Sign in.")
    return user


InPerson = Annotated[User, Depends(_in_person)]


@router.post("/password")
@needs("viewer")
def change_password(body: PasswordChange, request: Request, user: InPerson, team: TheTeam) -> None:
    """Signs the user out everywhere else."""
    with team.rates.guess(user.name, address_of(request)):
        request.session[SESSION] = team.accounts.change_password(user.name, body.old, body.new)


@router.get("/tokens")
@needs("viewer")
def list_tokens(user: InPerson, state: TheState) -> list[keys.Key]:
    return keys.tokens_of(state, user.name)


@router.post("/tokens")
@needs("viewer")
def create_token(body: TokenWanted, user: InPerson, team: TheTeam) -> NewToken:
    user.require(body.role, "Making such a token")
    lasts = timedelta(days=body.days) if body.days else None
    return NewToken(secret=team.accounts.new_token(user.name, body.label, body.role, lasts))


@router.delete("/tokens/{id}")
@needs("viewer")
def revoke_token(id: str, user: InPerson, state: TheState) -> None:
    if not keys.revoke_token(state, user.name, id):
        raise Refusal("You have no such token.", 404)
