"""`prepline edit`."""

import signal
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import click

from prepline.errors import PreplineError
from prepline.flow.document import FORMAT_VERSION, SUFFIX, Flow
from prepline.project import Project


def open_designer(path: Path, *, port: int | None = None, browser: bool = True) -> None:
    """Serve a flow or a folder of flows until Ctrl-C."""
    from prepline.server.local import LocalServer

    path = path.resolve()
    is_new = path.name.endswith(SUFFIX) and not path.exists() and path.parent.is_dir()
    if not (path.exists() or is_new):
        raise PreplineError(
            f'there is no flow or folder "{path}". To start a flow, give a name that ends in '
            f"{SUFFIX}, in a folder that exists."
        )
    project = Project.at(path if path.is_dir() else path.parent)
    server = LocalServer(project, port)
    # SIGTERM ends it as Ctrl-C does, so that the last edits are saved.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if is_new:
            Flow({"prepline": FORMAT_VERSION, "nodes": {}}, project.resolve(path)).save()
        flow = None if path.is_dir() else project.shown(server.studio.document(path.name).path)
        click.echo(server.address(flow))
        click.echo("The designer is at this address. Press Ctrl-C to stop it.", err=True)
        if browser:  # some browsers keep their caller waiting
            threading.Thread(
                target=webbrowser.open, args=[server.address(flow)], daemon=True
            ).start()
        with suppress(KeyboardInterrupt):
            server.serve()
    finally:
        for copy in server.studio.close():
            click.echo(f'Some edits could not go into their flow. They are in "{copy}".', err=True)


port_option = click.option(
    "--port", type=click.IntRange(0, 65535), help="The port. Default: 8642, or else a free one."
)
no_browser_option = click.option("--no-browser", is_flag=True, help="Only print the address.")


@click.command()
@click.argument("path", metavar="[FLOW | FOLDER]", type=click.Path(path_type=Path), default=".")
@port_option
@no_browser_option
def command(path: Path, port: int | None, no_browser: bool) -> None:
    open_designer(path, port=port, browser=not no_browser)
