"""The server for one person, on this machine's loopback address."""

import os
import socket
from urllib.parse import urlencode

import uvicorn

from prepline.errors import PreplineError
from prepline.project import Project
from prepline.server.access import MOST_BODY_BYTES, TokenIdentity
from prepline.server.app import create_app
from prepline.server.context import Studio

HOST = "127.0.0.1"
USUAL_PORT = 8642


class LocalServer:
    """It listens as soon as it is made, and answers once `serve` is called."""

    def __init__(self, project: Project, port: int | None = None) -> None:
        self._socket = _listen(port)
        self.port: int = self._socket.getsockname()[1]
        self.identity = TokenIdentity()
        self.studio = Studio(project)
        config = uvicorn.Config(
            create_app(self.studio, self.identity),
            log_level="warning",
            access_log=False,  # an address may hold the token
            proxy_headers=False,
            server_header=False,
            ws_max_size=MOST_BODY_BYTES,
            ws_per_message_deflate=False,
            timeout_keep_alive=60,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)

    def address(self, flow: str | None = None) -> str:
        query = ({"flow": flow} if flow else {}) | {"token": self.identity.token}
        return f"http://{HOST}:{self.port}/?{urlencode(query)}"

    def serve(self) -> None:
        """Until Ctrl-C or `stop`."""
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = os.strerror(error.errno or 0)
        raise PreplineError(
            f"cannot listen on port {port}: {cause}. Give another --port."
        ) from None
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
