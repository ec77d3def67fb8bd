"""Arguments and behaviour that several commands share."""

import signal
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from prepline.engines.jobs import Job

Result = TypeVar("Result")
SECONDS_BETWEEN_TICKS = 0.1


def assignments(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """Reads repeated NAME=VALUE options."""
    values: dict[str, str] = {}
    for assignment in given:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise click.BadParameter(f'write "{assignment}" as NAME=VALUE.')
        if values.setdefault(name.strip(), value) != value:
            raise click.BadParameter(f'"{name}" is given twice. For a list, write {name}=a,b.')
    return values


def _flow_file(_: click.Context, __: click.Parameter, path: Path) -> Path:
    """`totals` also names totals.flow.yaml."""
    in_full = Path(f"{path}.flow.yaml")
    return in_full if not path.is_file() and in_full.is_file() else path


flow_argument = click.argument(
    "flow_file", metavar="FLOW", type=click.Path(path_type=Path), callback=_flow_file
)
format_option = click.option(
    "--format", "form", type=click.Choice(["table", "json"]), default="table"
)
variables_option = click.option(
    "--var",
    "variables",
    metavar="NAME=VALUE",
    multiple=True,
    callback=assignments,
    help="A variable's value. Repeat it for each variable.",
)


def interruptibly(work: Callable[[], Result], tick: Callable[[Job], None] | None = None) -> Result:
    """Do the work as a job that Ctrl-C cancels, so that it can clean up. `tick` shows progress."""
    job = Job(is_watched=tick is not None)
    results: list[Result] = []
    errors: list[BaseException] = []

    def attend() -> None:
        try:
            with job.active():
                results.append(work())
        except BaseException as error:  # noqa: BLE001 - raised again below, in the main thread
            errors.append(error)

    stops = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda *_: job.cancel()) for number in stops]
    worker = threading.Thread(target=attend)
    worker.start()
    try:
        while worker.is_alive():
            worker.join(SECONDS_BETWEEN_TICKS)
            if tick and worker.is_alive():
                tick(job)
    finally:
        for number, handler in zip(stops, before, strict=True):
            signal.signal(number, handler)
    if errors:
        raise errors[0]
    return results[0]
