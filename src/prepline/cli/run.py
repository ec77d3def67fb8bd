"""`prepline run`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from prepline.cli.options import flow_argument, interruptibly, variables_option
from prepline.cli.progress import progress_line
from prepline.errors import Cancelled, plural

if TYPE_CHECKING:
    from prepline.runs.result import Progress, RunResult


@click.command("run")
@flow_argument
@variables_option
@click.option("--until", metavar="NODE", help="Run only this node and those that feed it.")
@click.option(
    "--engine",
    type=click.Choice(["duckdb", "spark"]),
    help="What computes the rows. By default, the flow's own engine.",
)
@click.option(
    "--master",
    metavar="ADDRESS",
    help="Where Spark runs: local[4], spark://HOST:7077, or sc://HOST:15002 for Spark Connect.",
)
@click.option("--dry-run", is_flag=True, help="Compute everything, and say what would be written.")
def command(
    flow_file: Path,
    variables: dict[str, str],
    until: str | None,
    engine: str | None,
    master: str | None,
    dry_run: bool,
) -> None:
    steps = ["Starting"]

    def begin(step: "Progress") -> None:
        steps.append(f"{step.done + 1}/{step.total} {step.text}")

    def work() -> "RunResult":
        from prepline.engines.duckdb import start_early

        start_early()
        from prepline.flow.document import load
        from prepline.runs.run import run

        flow = load(flow_file)
        return run(
            flow,
            variables,
            until=until,
            engine=engine,
            master=master,
            write=not dry_run,
            on_progress=begin,
        )

    try:
        with progress_line(lambda: steps[-1]) as tick:
            result = interruptibly(work, tick)
    except Cancelled:
        click.echo("No target was changed.", err=True)
        raise
    _summarise(result, dry_run)


def _summarise(result: "RunResult", is_dry: bool) -> None:
    for notice in result.notices:
        click.echo(f"{click.style('Note:', fg='yellow', bold=True)} {notice}", err=True)
    outputs = {output.node: str(output) for output in result.outputs}
    for node, rows in result.row_counts.items():
        click.echo(f"{click.style(node, bold=True)}: {outputs.get(node) or plural(rows, 'row')}")
    ending = " This was a dry run: nothing was written." if is_dry else ""
    click.echo(f"Done in {result.seconds:.1f} s.{ending}")
