"""The `prepline` command. Each subcommand is a module here that defines `command`."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module

import click

from prepline.engines.garbage import OBJECTS_BETWEEN_COLLECTIONS
from prepline.errors import Cancelled, PreplineError

INTERRUPTED = 130
# With their summaries here, `prepline --help` imports none of them.
COMMANDS = {
    "demo": "Copy the examples to a folder and open the designer.",
    "edit": "Open the designer on a flow or a folder.",
    "check": "Report every problem of a flow. Writes nothing.",
    "preview": "Show the rows of a node.",
    "run": "Run a flow and write its outputs.",
    "compare": "Show what other variable values, or another version, would change.",
    "trace": "Follow a row back to its sources, or forward to where it ends.",
    "lineage": "Show where a column comes from, and what depends on it.",
    "test": "Run a flow's pinned tests. Touches no real source or target.",
    "export": "Write a flow as SQL for DuckDB or Spark.",
    "serve": "Serve the designer, schedules and REST API to a team.",
    "users": "Manage the users of a served folder.",
    "import-dpe": "Turn a Salesforce Data Processing Engine definition into a flow.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        command.help = command.help or COMMANDS[cmd_name]
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="prepline")
def prepline() -> None:
    """Visual data preparation with instant previews that say how true they are."""


def main() -> None:
    # Importing makes many objects and little garbage, so looking for it would slow every start.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # and the same goes for the end
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a Windows pipe is not UTF-8 by default
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        prepline()
    except PreplineError as error:
        for line in dict.fromkeys(map(str, error.problems)):
            click.echo(f"{click.style('Error:', fg='red', bold=True)} {line}", err=True)
        sys.exit(1)
    except Cancelled:
        click.echo("Interrupted.", err=True)
        sys.exit(INTERRUPTED)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
