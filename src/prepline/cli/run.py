"""`prepline run`."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from prepline.cli.options import flow_argument, interruptibly, variables_option
from prepline.engines.jobs import Job
from prepline.errors import Cancelled, plural

if TYPE_CHECKING:
    from rich.progress import Progress as RichProgress

    from prepline.runs.result import Progress, RunResult

SECONDS_BEFORE_A_BAR = 0.5


@click.command("run")
@flow_argument
@variables_option
@click.option("--until", metavar="NODE", help="Run only this node and those that feed it.")
@click.option("--engine", type=click.Choice(["duckdb"]), help="What computes the rows.")
@click.option("--dry-run", is_flag=True, help="Compute everything, and say what would be written.")
def command(
    flow_file: Path, variables: dict[str, str], until: str | None, engine: str | None, dry_run: bool
) -> None:
    bar = _Bar()

    def work() -> "RunResult":
        from prepline.flow.document import load
        from prepline.runs.run import run

        flow = load(flow_file)
        return run(
            flow, variables, until=until, engine=engine, write=not dry_run, on_progress=bar.begin
        )

    try:
        result = interruptibly(work, bar.draw if sys.stderr.isatty() else None)
    except Cancelled:
        bar.close()
        click.echo("No target was changed.", err=True)
        raise
    finally:
        bar.close()
    _summarise(result, dry_run)


def _summarise(result: "RunResult", is_dry: bool) -> None:
    for notice in result.notices:
        click.echo(f"{click.style('Note:', fg='yellow', bold=True)} {notice}", err=True)
    outputs = {output.node: str(output) for output in result.outputs}
    for node, rows in result.row_counts.items():
        click.echo(f"{click.style(node, bold=True)}: {outputs.get(node) or plural(rows, 'row')}")
    ending = " This was a dry run: nothing was written." if is_dry else ""
    click.echo(f"Done in {result.seconds:.1f} s.{ending}")


class _Bar:
    """Appears only once a run has lasted a moment, so a short one never loads Rich."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._step: Progress | None = None
        self._display: RichProgress | None = None

    def begin(self, step: "Progress") -> None:
        self._step = step

    def draw(self, job: Job) -> None:
        step = self._step
        if not step or time.monotonic() - self._started < SECONDS_BEFORE_A_BAR:
            return
        display = self._display = self._display or _new_display()
        text = "Stopping" if job.is_cancelled else step.text
        done = step.done + (job.progress or 0)
        display.update(display.task_ids[0], description=text, completed=done, total=step.total)
        display.refresh()

    def close(self) -> None:
        if self._display:
            self._display.stop()
            self._display = None


def _new_display() -> "RichProgress":
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
    )
    display.add_task("")
    display.start()
    return display
