"""Routes that let someone in: with a password, a one-time link, or as the first admin."""

import secrets
from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import Field

from prepline.errors import PreplineError
from prepline.server.access import Refusal, needs
from prepline.server.context import TheState
from prepline.server.messages import Message
from prepline.server.team import keys
from prepline.server.team.accounts import LINK_IS_SPENT, MOST_PASSWORD_CHARACTERS, WrongPassword
from prepline.server.team.identity import SESSION, Team, TheTeam, address_of

router = APIRouter(prefix="/api/session", tags=["Signing in"])
MOST_BYTES = 20_000
Name = Annotated[str, Field(max_length=200)]
Password = Annotated[str, Field(max_length=MOST_PASSWORD_CHARACTERS)]


class Credentials(Message):
    name: Name
    password: Password


class LinkCode(Message):
    code: str = Field(max_length=200)


class FirstAdmin(Credentials, LinkCode):
    pass


class ChosenPassword(LinkCode):
    password: Password


class LinkHolder(Message):
    name: str


def _start_session(request: Request, team: Team, name: str, password: str) -> None:
    request.session[SESSION] = team.accounts.sign_in(name, password)


@router.post("")
@needs("anyone", most_bytes=MOST_BYTES)
def sign_in(body: Credentials, request: Request, team: TheTeam) -> None:
    name = body.name.strip()
    try:
        with team.rates.guess(name, address_of(request)):
            _start_session(request, team, name, body.password)
    except WrongPassword as error:
        raise Refusal(error.message, 401) from None


@router.delete("")
@needs("anyone")
def sign_out(request: Request, state: TheState) -> None:
    if secret := request.session.pop(SESSION, None):
        keys.end_session(state, secret)


@router.post("/first-admin")
@needs("anyone", most_bytes=MOST_BYTES)
def make_first_admin(body: FirstAdmin, request: Request, team: TheTeam) -> None:
    if not secrets.compare_digest(keys.digest(body.code), keys.digest(team.setup_code)):
        raise PreplineError("open the address that `prepline serve` printed when it last started.")
    team.accounts.add(body.name.strip(), "admin", body.password, is_first=True)
    _start_session(request, team, body.name.strip(), body.password)


@router.post("/link")
@needs("anyone", most_bytes=MOST_BYTES)
def read_link(body: LinkCode, team: TheTeam) -> LinkHolder:
    """Whose link this is."""
    if user := team.holders.holder("link", body.code):
        return LinkHolder(name=user.name)
    raise PreplineError(LINK_IS_SPENT)


@router.post("/password")
@needs("anyone", most_bytes=MOST_BYTES)
def choose_password(body: ChosenPassword, request: Request, team: TheTeam) -> None:
    name = read_link(body, team).name
    team.accounts.use_link(name, body.code, body.password)
    team.rates.forgive(name, address_of(request))
    _start_session(request, team, name, body.password)
