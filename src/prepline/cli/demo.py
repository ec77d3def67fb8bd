"""`prepline demo`."""

from pathlib import Path

import click

from prepline.cli import edit
from prepline.examples import copy_examples


@click.command(params=[one for one in edit.command.params if one.name in ("port", "no_browser")])
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default="prepline-demo")
def command(folder: Path, port: int | None, no_browser: bool) -> None:
    """Copy the examples to FOLDER (default: prepline-demo) and open the designer.

    Their data is generated. Files that are there already are kept, with your changes.
    """
    copy_examples(folder)
    click.echo(f"The examples and their generated data are in {folder.resolve()}", err=True)
    edit.open_designer(folder, port=port, browser=not no_browser)
