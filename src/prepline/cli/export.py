from pathlib import Path

import click

from prepline.cli.options import assignments, flow_argument, interruptibly, variables_option
from prepline.cli.progress import progress_line
from prepline.errors import PreplineError
from prepline.exporting.script import ENGINES, export_sql
from prepline.files import replace_text
from prepline.flow.document import load


@click.command("export")
@flow_argument
@variables_option
@click.option("--engine", type=click.Choice(ENGINES), default=ENGINES[0], show_default=True)
@click.option("--node", metavar="NODE[.PORT]", help="Only this node and those that feed it.")
@click.option(
    "--table",
    "tables",
    metavar="SOURCE=TABLE",
    multiple=True,
    callback=assignments,
    help="Read a table of the engine's in place of a source.",
)
@click.option("--relative-paths", is_flag=True, help="Name files from the flow's folder.")
@click.option(
    "--output",
    "-o",
    metavar="FILE.sql",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Default: standard output.",
)
def command(
    flow_file: Path,
    variables: dict[str, str],
    engine: str,
    node: str | None,
    tables: dict[str, str],
    relative_paths: bool,
    output: Path | None,
) -> None:
    if output and output.exists() and output.suffix.lower() != ".sql":
        raise PreplineError(f'"{output}" exists and is not a .sql file. Choose another name.')
    flow = load(flow_file)
    with progress_line(lambda: "Checking the sources") as tick:
        export = interruptibly(
            lambda: export_sql(
                flow,
                variables,
                engine=engine,
                node=node,
                tables=tables,
                relative_paths=relative_paths,
            ),
            tick,
        )
    if output:
        replace_text(output, export.sql)
    else:
        click.echo(export.sql, nl=False, color=True)  # or escape codes in the text would be removed
    for notice in export.notices:
        click.echo(f"Note: {notice}", err=True)
