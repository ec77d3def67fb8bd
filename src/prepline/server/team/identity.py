"""Tells a team's members apart: by the session in their cookie, or by an API token."""

import secrets
from contextlib import AbstractContextManager
from typing import Annotated, Any
from urllib.parse import urlsplit

from fastapi import Depends
from starlette.requests import HTTPConnection

from prepline.errors import PreplineError
from prepline.runs.state import State
from prepline.server.access import LOOPBACK, Identity, User
from prepline.server.limits import Limits
from prepline.server.team import keys
from prepline.server.team.accounts import Accounts
from prepline.server.team.rates import Rates

SESSION = "secret"  # where the cookie holds it


class Team(Identity):
    has_sign_in = True
    how_to_get_in = "Sign in, or send an API token that is valid: `Authorization: Bearer TOKEN`."

    def __init__(self, state: State, limits: Limits, public_url: str | None = None) -> None:
        self.origins = [origin_of(public_url)] if public_url else []
        self.hosts = [*LOOPBACK, *(str(urlsplit(origin).hostname) for origin in self.origins)]
        self.accounts = Accounts(state)
        self.holders = keys.Holders(state)
        self.rates = Rates(limits)
        # Whoever can read the server's terminal may make its first admin.
        self.setup_code = secrets.token_urlsafe(24)
        self._state = state

    def user(self, connection: HTTPConnection) -> User | None:
        scheme, _, token = connection.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.holders.holder("token", token.strip())
        secret = connection.session.get(SESSION)
        return self.holders.holder("session", secret) if secret else None

    def count(self, connection: HTTPConnection, user: User | None) -> None:
        self.rates.request(_asker(connection, user))

    def serving(
        self, connection: HTTPConnection, user: User | None
    ) -> AbstractContextManager[None]:
        return self.rates.under_way(_asker(connection, user))

    def cookie_settings(self) -> dict[str, Any]:
        """For Starlette's SessionMiddleware."""
        with self._state.transaction() as connection:
            fresh = secrets.token_urlsafe(32)
            connection.execute("INSERT OR IGNORE INTO secrets VALUES ('cookies', ?)", [fresh])
            [(secret,)] = connection.execute("SELECT value FROM secrets WHERE name = 'cookies'")
        is_secure = any(origin.startswith("https:") for origin in self.origins)
        # The prefix keeps other hosts of the domain from setting it. The ports of a host share
        # cookies, so each project's has a name of its own.
        name = f"{'__Host-' if is_secure else ''}prepline-{keys.digest(secret)[:8]}"
        return {
            "secret_key": secret,
            "session_cookie": name,
            "max_age": int(keys.SESSION_LASTS.total_seconds()),
            "https_only": is_secure,
        }


def origin_of(address: str) -> str:
    """As a browser spells it."""
    try:
        parts = urlsplit(address.lower())
        usual_port = {"http": 80, "https": 443}[parts.scheme]
        is_bare = parts.hostname and "@" not in parts.netloc and parts.port != 0
        if is_bare and not (parts.path.strip("/") or parts.query or parts.fragment):
            return f"{parts.scheme}://{parts.netloc.removesuffix(f':{usual_port}')}"
    except (KeyError, ValueError):
        pass
    raise PreplineError(
        f'"{address}" cannot be the public address. Give one with no path, such as '
        "https://prepline.example.com."
    )


def address_of(connection: HTTPConnection) -> str:
    return connection.client.host if connection.client else ""


def _asker(connection: HTTPConnection, user: User | None) -> str:
    """A user's scripts have an allowance of their own, so that they cannot shut their owner out."""
    if user is None:
        return f"address {address_of(connection)}"
    return f"{'tokens' if user.is_token else 'user'} {user.name}"


async def _team(connection: HTTPConnection) -> Team:
    team: Team = connection.app.state.identity
    return team


TheTeam = Annotated[Team, Depends(_team)]
