"""Who may do what: roles, what each route needs, and how a server tells who is asking."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Literal, Protocol, TypeVar, get_args

from starlette.requests import HTTPConnection
from starlette.routing import BaseRoute

from prepline.errors import PreplineError

Role = Literal["viewer", "runner", "editor", "admin"]  # each may do all that the ones before may
ROLES: tuple[Role, ...] = get_args(Role)
Endpoint = TypeVar("Endpoint", bound=Callable[..., object])
LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Refusal(PreplineError):
    """A request is turned down, with this HTTP status."""

    def __init__(self, message: str, status: int, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers


class Forbidden(Refusal):
    """Whoever asks is known, and may not do this."""

    def __init__(self, message: str) -> None:
        super().__init__(message, 403)


class SignedOut(Refusal):
    def __init__(self, message: str) -> None:
        super().__init__(message, 401, {"WWW-Authenticate": "Bearer"})


@dataclass(frozen=True)
class User:
    name: str
    role: Role
    is_token: bool = False  # a program asks in their name

    def may(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    def require(self, role: Role, doing: str = "This") -> None:
        if not self.may(role):
            raise Forbidden(f"{doing} needs the {role} role. Yours is {self.role}.")


@dataclass(frozen=True)
class Need:
    role: Role | Literal["anyone"]
    most_bytes: int | None
    is_upload: bool


def needs(
    role: Role | Literal["anyone"], *, most_bytes: int | None = None, is_upload: bool = False
) -> Callable[[Endpoint], Endpoint]:
    """Declares the least role of a route, and its largest body. Every route must have this."""

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["need"] = Need(role, most_bytes, is_upload)
        return endpoint

    return mark


def need_of(route: BaseRoute) -> Need:
    need = getattr(getattr(route, "endpoint", None), "need", None)
    if not isinstance(need, Need):
        raise TypeError(f"{route} does not say which role it needs. Mark it with @needs.")
    return need


class Identity(Protocol):
    """How a server tells who is asking, and how much they may ask."""

    hosts: Sequence[str]  # the names that the server answers to
    origins: Sequence[str] = ()  # its addresses, where a proxy hides them
    how_to_get_in: str
    has_sign_in: bool = False  # only then do strangers get the routes that are for "anyone"

    def user(self, connection: HTTPConnection) -> User | None: ...

    def cookie(self, connection: HTTPConnection) -> str | None:
        """A Set-Cookie value for the answer, if it needs one."""
        return None

    def count(self, connection: HTTPConnection, user: User | None) -> None:
        """Hears of each request and socket message, and refuses those that come too fast."""
        return

    def serving(
        self, connection: HTTPConnection, user: User | None
    ) -> AbstractContextManager[None]:
        """Wraps each request or socket, and refuses one too many at once."""
        return nullcontext()


class TokenIdentity(Identity):
    """For one person at this machine: whoever has the token may do everything."""

    hosts: Sequence[str] = LOOPBACK
    how_to_get_in = "Open the address that `prepline edit` printed, with its token."

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(24)

    def user(self, connection: HTTPConnection) -> User | None:
        offered = (
            connection.query_params.get("token"),
            connection.cookies.get(self._cookie_name(connection)),
            connection.headers.get("authorization", "").removeprefix("Bearer "),
        )
        return User("local", "admin") if any(map(self._is_token, offered)) else None

    def cookie(self, connection: HTTPConnection) -> str | None:
        if not self._is_token(connection.query_params.get("token")):
            return None
        return f"{self._cookie_name(connection)}={self.token}; Path=/; HttpOnly; SameSite=Strict"

    def _is_token(self, text: str | None) -> bool:
        return secrets.compare_digest((text or "").encode(errors="replace"), self.token.encode())

    def _cookie_name(self, connection: HTTPConnection) -> str:
        # Browsers share cookies between the ports of a host.
        return f"prepline-{(connection.scope.get('server') or ('', 0))[1]}"
