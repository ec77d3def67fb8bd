import re
import sys
from functools import partial
from pathlib import Path

import click

from prepline.cli.options import interruptibly, variables_option
from prepline.cli.progress import progress_line
from prepline.cli.table import printable
from prepline.errors import PreplineError
from prepline.files import replace_text
from prepline.flow.document import load
from prepline.testing.fixture import TooLarge
from prepline.testing.report import diff_lines, junit_xml, shown_flow, tally
from prepline.testing.running import Outcome, outcomes

_COLOURS = {"passed": "green", "updated": "yellow", "failed": "red", "error": "red"}
_SIGN_COLOURS = {"-": "red", "+": "green"}


def _numbers(_: click.Context, __: click.Parameter, given: str | None) -> list[int] | None:
    if given is None:
        return None
    spans = [re.fullmatch(r"\s*(\d{1,18})(?:-(\d{1,18}))?\s*", part) for part in given.split(",")]
    ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) for span in spans if span]
    if len(ranges) < len(spans) or not all(0 < len(rows) < 10**6 for rows in ranges):
        raise click.BadParameter("give the numbers of a few rows, like 1-5,12.")
    return [number for rows in ranges for number in rows]


@click.command("test")
@click.argument("target", metavar="[FLOW | FOLDER]", default=".", type=click.Path(path_type=Path))
@click.option(
    "--name", "names", metavar="NAME", multiple=True, help="Only this test; or the new test's name."
)
@click.option("--update", is_flag=True, help="Make the actual rows the expected ones.")
@click.option(
    "--junit",
    metavar="FILE.xml",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Also write the outcomes as JUnit XML.",
)
@click.option("--pin", "node", metavar="NODE[.PORT]", help="Save a new test of this node's rows.")
@click.option("--rows", metavar="1-5,12", callback=_numbers, help="To pin. Default: the first.")
@click.option("--reduce", is_flag=True, help="If they need too many source rows, pin just a few.")
@variables_option
def command(
    target: Path,
    names: tuple[str, ...],
    update: bool,
    junit: Path | None,
    node: str | None,
    rows: list[int] | None,
    reduce: bool,
    variables: dict[str, str],
) -> None:
    if node is not None:
        if update or junit or len(names) > 1 or target.is_dir():
            raise click.UsageError("--pin takes one FLOW, one --name, and no --update or --junit.")
        _pin(target, node, next(iter(names), None), rows, reduce, variables)
        return
    if rows or reduce or variables:
        raise click.UsageError(
            "--rows, --reduce and --var go with --pin. A test has its own values."
        )
    if junit and junit.exists() and junit.suffix.lower() != ".xml":
        raise PreplineError(f'"{junit}" exists and is not an .xml file. Choose another name.')
    ran = interruptibly(lambda: [_shown(o) for o in outcomes(target, names=names, update=update)])
    if junit:
        replace_text(junit, junit_xml(ran))
    click.echo(f"{tally(ran)}.")
    if any(outcome.status == "failed" for outcome in ran):
        click.echo("If the new rows are right, accept them with --update.", err=True)
    sys.exit(0 if all(outcome.is_good for outcome in ran) else 1)


def _shown(outcome: Outcome) -> Outcome:
    status = click.style(f"{outcome.status:<7}", fg=_COLOURS[outcome.status], bold=True)
    click.echo(f"{status} {printable(shown_flow(outcome))}: {printable(outcome.name)}")
    for line in outcome.message.splitlines():
        click.echo(f"        {printable(line)}")
    for line in diff_lines(outcome.difference) if outcome.difference else ():
        click.secho(f"        {line}", fg=_SIGN_COLOURS.get(line[:1]))
    return outcome


def _pin(
    flow_file: Path,
    node: str,
    name: str | None,
    rows: list[int] | None,
    reduce: bool,
    variables: dict[str, str],
) -> None:
    from prepline.testing.pinning import pin_test

    flow = load(flow_file)
    pin = partial(pin_test, flow, node, rows=rows, name=name, variables=variables, reduce=reduce)
    with progress_line(lambda: f"Tracing the rows of {node}") as tick:
        try:
            pinned = interruptibly(pin, tick)
        except TooLarge as error:
            error.message += " To do that, add --reduce."
            raise
    shown = flow_file.parent / pinned.path.relative_to(flow.folder)
    click.echo(f"Saved {shown.as_posix()}. {pinned.summary}")
