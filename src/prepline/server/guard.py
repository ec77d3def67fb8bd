"""The one middleware that stands before every route and socket. It denies by default."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from prepline.project import Project
from prepline.server.access import Identity, Need, Refusal, SignedOut, User, need_of
from prepline.server.limits import Limits, spell_size
from prepline.server.messages import served

POLICY_VIOLATION = 1008
SECONDS_BETWEEN_CHECKS = 1.0  # of who holds a socket that is silent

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


def too_large(most_bytes: int) -> Refusal:
    return Refusal(f"This is larger than the server's limit of {spell_size(most_bytes)}.", 413)


class Guard:
    def __init__(
        self, app: ASGIApp, identity: Identity, routes: Sequence[BaseRoute], project: Project
    ) -> None:
        self._app = app
        self._identity = identity
        self._project, self._limits = project, Limits.of(project)
        self._needs = [(route, need_of(route)) for route in routes]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        connection = HTTPConnection(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if cookie := self._identity.cookie(connection):
                    headers.append("Set-Cookie", cookie)
            await send(message)

        with ExitStack() as stack:
            stack.callback(served.reset, served.set(self._project))
            try:
                self._check_site(connection)
                user = scope["user"] = self._identity.user(connection)
                self._identity.count(connection, user)
                most_bytes = self._check_size(connection, self._need(connection, user))
                stack.enter_context(self._identity.serving(connection, user))
            except Refusal as refusal:
                if scope["type"] == "websocket":
                    return await send({"type": "websocket.close", "code": POLICY_VIOLATION})
                return await _answer(refusal, scope["path"])(scope, receive, send_with_headers)
            if scope["type"] == "websocket":
                socket = _WatchedSocket(self._identity, connection, receive, send)
                return await self._app(scope, socket.receive, socket.send)
            limited = RequestBodyLimitMiddleware(self._app, most_bytes)
            return await limited(scope, receive, send_with_headers)

    def _check_site(self, connection: HTTPConnection) -> None:
        headers, host = connection.headers, connection.headers.get("host", "")
        if _host_name(host) not in self._identity.hosts:
            raise Refusal("This server does not answer to that host name.", 403)
        if "origin" in headers:
            own = (f"http://{host}", f"https://{host}", *self._identity.origins)
            is_own = headers["origin"] in own
        else:  # A link may lead to the page, but another site may not load anything else from here.
            is_link = (
                connection.scope["path"] == "/" and headers.get("sec-fetch-mode") == "navigate"
            )
            is_own = is_link or headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        if not is_own:
            raise Refusal("Requests from other sites are refused.", 403)

    def _need(self, connection: HTTPConnection, user: User | None) -> Need:
        """That of the route asked for, if the user meets it."""
        found = (n for route, n in self._needs if route.matches(connection.scope)[0] is Match.FULL)
        need = next(found, None)
        if need and need.role == "anyone" and (user or self._identity.has_sign_in):
            return need
        if user is None:
            raise SignedOut(self._identity.how_to_get_in)
        if need is None or need.role == "anyone":
            raise Refusal("There is nothing at this address.", 404)
        user.require(need.role)
        return need

    def _check_size(self, connection: HTTPConnection, need: Need) -> int:
        """Refuses before the body is sent. Gives the limit, for a body of unstated length."""
        limits = self._limits
        usual = limits.upload_size if need.is_upload else limits.request_size
        most_bytes = min(need.most_bytes or usual, max(limits.upload_size, usual))
        length = connection.headers.get("content-length", "")
        if length.isdecimal() and int(length) > most_bytes:
            raise too_large(most_bytes)
        return most_bytes


class _WatchedSocket:
    """Closes as soon as its user signs out, is removed, gets another role or sends too much."""

    def __init__(
        self, identity: Identity, connection: HTTPConnection, receive: Receive, send: Send
    ) -> None:
        self._identity, self._connection = identity, connection
        self._receive, self._send = receive, send
        self._is_closed = False

    async def receive(self) -> Message:
        coming = asyncio.ensure_future(self._receive())
        try:
            while not self._is_closed:
                await asyncio.wait([coming], timeout=SECONDS_BETWEEN_CHECKS)
                if coming.done() and coming.result()["type"] != "websocket.receive":
                    return coming.result()
                if await self._may_go_on(is_counted=coming.done()) and coming.done():
                    return coming.result()
        finally:
            coming.cancel()
        return {"type": "websocket.disconnect", "code": POLICY_VIOLATION}

    async def send(self, message: Message) -> None:
        if await self._may_go_on(is_counted=False):
            await self._send(message)

    async def _may_go_on(self, *, is_counted: bool) -> bool:
        if self._is_closed:
            return False
        user = self._connection.scope["user"]
        try:
            if self._identity.user(self._connection) != user:
                raise SignedOut("Your sign-in or your role has changed.")
            if is_counted:
                self._identity.count(self._connection, user)
        except Refusal as refusal:
            self._is_closed = True
            reason = refusal.message[:120]  # a socket's closing words must fit in 123 bytes
            await self._send(
                {"type": "websocket.close", "code": POLICY_VIOLATION, "reason": reason}
            )
        return not self._is_closed


def _host_name(host: str) -> str | None:
    try:
        return None if "@" in host else urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def _answer(refusal: Refusal, path: str) -> Response:
    if path.startswith("/api/"):
        failure = {"message": refusal.message, "problems": []}
        return JSONResponse(failure, refusal.status, refusal.headers)
    return PlainTextResponse(refusal.message, refusal.status, refusal.headers)
