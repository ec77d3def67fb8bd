from pathlib import Path

import click

from prepline.cli.options import flow_argument, interruptibly, variables_option
from prepline.errors import plural, raise_all
from prepline.flow.document import load
from prepline.plan.check import check


@click.command("check")
@flow_argument
@variables_option
def command(flow_file: Path, variables: dict[str, str]) -> None:
    flow = load(flow_file)
    raise_all(interruptibly(lambda: check(flow, variables)))
    if flow.header.engine == "spark":
        from prepline.runs.spark.engine import refusals_in

        raise_all(interruptibly(lambda: refusals_in(flow, variables)))
    click.echo(f"No problems in {plural(len(flow.nodes), 'node')}.")
