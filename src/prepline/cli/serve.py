"""`prepline serve`."""

import signal
import sys
from contextlib import suppress
from pathlib import Path

import click

from prepline.project import Project

# Many threads make short calls to the engine, and after each wait this long for the interpreter.
SECONDS_BETWEEN_THREAD_SWITCHES = 0.001
folder_type = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("folder", type=folder_type, default=".")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8642, show_default=True)
@click.option(
    "--public-url",
    metavar="URL",
    help="The address that people open, such as https://prepline.example.com.",
)
@click.option(
    "--proxy",
    "proxies",
    metavar="ADDRESS",
    multiple=True,
    help="A reverse proxy's address or network. Only its X-Forwarded-For header is believed.",
)
def command(
    folder: Path, host: str, port: int, public_url: str | None, proxies: tuple[str, ...]
) -> None:
    from prepline.server.access import LOOPBACK
    from prepline.server.team.server import TeamServer

    sys.setswitchinterval(SECONDS_BETWEEN_THREAD_SWITCHES)
    server = TeamServer(Project.at(folder), host, port, public_url, proxies)
    # SIGTERM ends it as Ctrl-C does, so that the last edits are saved.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            setup = server.setup_address()
            click.echo(setup or server.address)
            said = "Open this address to make the first admin" if setup else "Prepline is here"
            click.echo(f"{said}. Press Ctrl-C to stop the server.", err=True)
            if host not in LOOPBACK and not server.address.startswith("https:"):
                click.echo(
                    "Warning: passwords and data cross the network unencrypted. Put a reverse "
                    "proxy with TLS in front, and give its address as --public-url.",
                    err=True,
                )
            server.serve()
    finally:
        server.close()
        for copy in server.unsaved:
            click.echo(f'Some edits could not go into their flow. They are in "{copy}".', err=True)
