import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import click

from prepline.errors import PreplineError, plural
from prepline.files import replace_text, replacing
from prepline.importers.dpe import Imported, import_file


@click.command("import-dpe")
@click.argument("definition", type=click.Path(path_type=Path))
@click.option(
    "--data",
    metavar="FOLDER",
    type=click.Path(path_type=Path),
    help="Object X is X.csv in this folder, or the table X in this SQLite or DuckDB file. "
    "By default: data, beside the flow.",
)
@click.option("--connection", metavar="NAME", help="Instead: object X is this database's table X.")
@click.option(
    "--output", metavar="FLOW", required=True, type=click.Path(path_type=Path), help="The new flow."
)
@click.option("--name", help="Which definition to import, where a query's output holds several.")
def command(
    definition: Path, data: Path | None, connection: str | None, output: Path, name: str | None
) -> None:
    if output.is_dir() or output.resolve() == definition.resolve():
        raise PreplineError(f'"{output}" cannot become the flow. Name a file, like my.flow.yaml.')
    imported = import_file(definition, output, data=data, connection=connection, name=name)
    text = imported.flow.to_text()
    kept = _keep_former(output, text)
    replace_text(output, text)
    click.echo(f"Wrote {output}, with {plural(len(imported.flow.nodes), 'node')}.")
    if kept:
        click.echo(f"The file that was there is now {kept}.")
    for line in _report(imported):
        click.echo(line)


def _keep_former(output: Path, text: str) -> Path | None:
    """Importing again must not lose what was edited since."""
    if not output.is_file() or output.read_bytes() == text.encode():
        return None
    names = (output.with_name(f"{output.name}.{number}.bak") for number in count(1))
    kept = next(name for name in names if not name.exists())
    with replacing(kept) as staged:
        shutil.copyfile(output, staged)
    return kept


def _report(imported: Imported) -> Iterator[str]:
    places: dict[str, list[str]] = {}
    for notice in imported.assumptions:
        places.setdefault(notice.message, []).append(notice.node or notice.setting or "the flow")
    if places:
        yield "\nAssumed, where Salesforce's behaviour is not documented:"
        yield from (f"  {text}\n    in {', '.join(nodes)}" for text, nodes in places.items())
    yield from (f"\n{section}" for section in imported.next_steps())
