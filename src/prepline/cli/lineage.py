import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import click

from prepline.cli.options import flow_argument, format_option, interruptibly, variables_option
from prepline.cli.table import printable
from prepline.flow.document import load
from prepline.preview.lineage import ColumnLink, ColumnUse, Lineage, lineage


@click.command("lineage")
@flow_argument
@click.argument("node", metavar="NODE[.PORT]")
@click.argument("column")
@variables_option
@format_option
def command(flow_file: Path, node: str, column: str, variables: dict[str, str], form: str) -> None:
    flow = load(flow_file)
    found = interruptibly(lambda: lineage(flow, node, column, variables=variables))
    if form == "json":
        click.echo(json.dumps(asdict(found), ensure_ascii=False))
    else:
        click.echo("\n".join(_lines(found)).strip())
    for notice in found.notices:
        click.echo(f"Note: {notice}", err=True)


def _lines(found: Lineage) -> Iterator[str]:
    yield from _section("Comes from", found.comes_from)
    yield from _section("Also decided by", found.shaped_by)
    yield from _section("Feeds", found.feeds)
    yield from _section("Used by", found.used_by)
    yield f"\nOutputs that depend on it: {', '.join(found.outputs) or 'none'}."


def _section(title: str, entries: Sequence[ColumnLink | ColumnUse]) -> Iterator[str]:
    rows = [
        [printable(text) for text in (e.node, e.column if isinstance(e, ColumnLink) else str(e.of))]
        for e in entries
    ]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    if entries:
        yield "\n" + click.style(title, bold=True)
    for (node, column), entry in zip(rows, entries, strict=True):
        yield f"  {node:<{widths[0]}}  {column:<{widths[1]}}  {printable(entry.words)}"
