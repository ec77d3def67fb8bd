"""Who may do what. One middleware stands before every route and socket, and denies by default."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, TypeVar, get_args
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from prepline.errors import PreplineError

Role = Literal["viewer", "runner", "editor", "admin"]  # each may do all that the ones before may
Endpoint = TypeVar("Endpoint", bound=Callable[..., object])
MOST_BODY_BYTES = 8_000_000
LOOPBACK = ("127.0.0.1", "localhost", "::1")
POLICY_VIOLATION = 1008

_HEADERS = {
    # The component and editor libraries set styles inline. Scripts come only from this server.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data: blob:; font-src 'self'; connect-src 'self'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Forbidden(PreplineError):
    """Whoever asks is known, and may not do this."""


@dataclass(frozen=True)
class User:
    name: str
    role: Role

    def may(self, role: Role) -> bool:
        return get_args(Role).index(self.role) >= get_args(Role).index(role)

    def require(self, role: Role, doing: str = "This") -> None:
        if not self.may(role):
            raise Forbidden(f"{doing} needs the {role} role. Yours is {self.role}.")


@dataclass(frozen=True)
class Need:
    role: Role
    most_bytes: int


def needs(role: Role, *, most_bytes: int = MOST_BODY_BYTES) -> Callable[[Endpoint], Endpoint]:
    """Declares the least role of a route, and its largest body. Every route must have this."""

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["need"] = Need(role, most_bytes)
        return endpoint

    return mark


class Identity(Protocol):
    """How a server tells who is asking."""

    hosts: Sequence[str]  # the names that the server answers to
    how_to_get_in: str

    def user(self, connection: HTTPConnection) -> User | None: ...

    def cookie(self, connection: HTTPConnection) -> str | None:
        """A Set-Cookie value for the answer to a known user, if they need one."""


class TokenIdentity:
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


class _Refused(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.status, self.message = status, message


class Guard:
    def __init__(self, app: ASGIApp, identity: Identity, routes: Sequence[BaseRoute]) -> None:
        self._app = app
        self._identity = identity
        self._needs = [(route, need_of(route)) for route in routes]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        connection = HTTPConnection(scope)
        cookie = None

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if cookie:
                    headers.append("Set-Cookie", cookie)
            await send(message)

        app: ASGIApp
        try:
            scope["user"], need = self._admit(connection)
            cookie = self._identity.cookie(connection)
            app = RequestBodyLimitMiddleware(self._app, need.most_bytes)
        except _Refused as refused:
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": POLICY_VIOLATION})
            app = _refusal(refused, scope["path"])
        return await app(scope, receive, send_with_headers)

    def _admit(self, connection: HTTPConnection) -> tuple[User, Need]:
        host = connection.headers.get("host", "")
        if _host_name(host) not in self._identity.hosts:
            raise _Refused(403, "This server does not answer to that host name.")
        if not _is_from_own_page(connection, host):
            raise _Refused(403, "Requests from other sites are refused.")
        user = self._identity.user(connection)
        if user is None:
            raise _Refused(401, self._identity.how_to_get_in)
        for route, need in self._needs:
            if route.matches(connection.scope)[0] is Match.FULL:
                if not user.may(need.role):
                    raise _Refused(403, f"This needs the {need.role} role. Yours is {user.role}.")
                return user, need
        raise _Refused(404, "There is nothing at this address.")


def need_of(route: BaseRoute) -> Need:
    need = getattr(getattr(route, "endpoint", None), "need", None)
    if not isinstance(need, Need):
        raise TypeError(f"{route} does not say which role it needs. Mark it with @needs.")
    return need


def _host_name(host: str) -> str | None:
    try:
        return None if "@" in host else urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def _is_from_own_page(connection: HTTPConnection, host: str) -> bool:
    headers = connection.headers
    if "origin" in headers:
        return headers["origin"] in (f"http://{host}", f"https://{host}")
    # A link may lead to the page, but another site may not load anything else from here.
    is_the_page = connection.scope["path"] == "/" and headers.get("sec-fetch-mode") == "navigate"
    return is_the_page or headers.get("sec-fetch-site", "none") in ("same-origin", "none")


def _refusal(refused: _Refused, path: str) -> Response:
    if path.startswith("/api/"):
        return JSONResponse({"message": refused.message, "problems": []}, refused.status)
    return PlainTextResponse(refused.message, refused.status)
