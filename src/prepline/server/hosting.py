"""An app on a port."""

import asyncio
import logging
import os
import socket
from collections.abc import Sequence

import uvicorn
from starlette.types import ASGIApp

from prepline.errors import PreplineError
from prepline.server.limits import Limits

USUAL_PORT = 8642


class Host:
    """It listens as soon as it is made, and answers once `serve` is called."""

    def __init__(
        self, app: ASGIApp, listener: socket.socket, limits: Limits, proxies: Sequence[str] = ()
    ) -> None:
        self._socket = listener
        self.port: int = listener.getsockname()[1]
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,  # an address may hold the token
            proxy_headers=bool(proxies),
            forwarded_allow_ips=list(proxies),
            server_header=False,
            ws_max_size=limits.request_size,
            ws_per_message_deflate=False,
            timeout_keep_alive=60,
            timeout_graceful_shutdown=2,
        )
        logging.getLogger("uvicorn.error").addFilter(_is_not_about_stopping)
        self._server = uvicorn.Server(config)

    def serve(self) -> None:
        """Until Ctrl-C or `stop`."""
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _is_not_about_stopping(record: logging.LogRecord) -> bool:
    """Requests that are still open when the server stops are cancelled. That is no fault."""
    is_cancelled = record.exc_info and record.exc_info[0] is asyncio.CancelledError
    return not (is_cancelled or "timeout graceful shutdown" in str(record.msg))


def listen(host: str, port: int | None) -> socket.socket:
    """With no port: the usual one, or else a free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return listen(host, 0)
        number = error.errno or 0  # below 0 for a name that cannot be looked up
        cause = os.strerror(number) if number > 0 else "there is no such host"
        raise PreplineError(
            f"cannot listen on port {port} of {host}: {cause}. Give another --port."
        ) from None
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
