import csv
import json
import sys
from pathlib import Path
from typing import Any

import click

from prepline.cli.options import flow_argument, interruptibly, variables_option
from prepline.cli.progress import progress_line
from prepline.cli.table import print_table
from prepline.flow.document import load
from prepline.preview.answer import Preview
from prepline.preview.previewer import DEFAULT_LIMIT, Previewer


@click.command("preview")
@flow_argument
@click.argument("node", metavar="NODE[.PORT]")
@variables_option
@click.option("--scan", metavar="auto|all|N", help="What to read. Default: the node's or flow's.")
@click.option(
    "--limit",
    type=click.IntRange(0),
    default=DEFAULT_LIMIT,
    show_default=True,
    help="Rows to show.",
)
@click.option("--format", "form", type=click.Choice(["table", "csv", "json"]), default="table")
def command(
    flow_file: Path, node: str, variables: dict[str, str], scan: Any, limit: int, form: str
) -> None:
    flow = load(flow_file)
    with Previewer() as previewer, progress_line(lambda: f"Computing {node}") as tick:
        answers = previewer.answers(
            flow, node, variables=variables, scan=scan, limit=limit, final_only=True
        )
        preview = interruptibly(lambda: next(answers), tick)
    if form == "json":
        click.echo(json.dumps(_as_json(preview), ensure_ascii=False))
    elif form == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows([preview.table.column_names, *preview.text_rows()])
    else:
        print_table(preview.columns, preview.text_rows())
    for notice in preview.notices:
        click.echo(f"Note: {notice}", err=True)
    if form != "json":
        click.echo(_closing_words(preview), err=form == "csv")


def _as_json(preview: Preview) -> dict[str, object]:
    return {
        "columns": [{"name": column.name, "type": column.kind} for column in preview.columns],
        "rows": preview.text_rows(),
        "fidelity": preview.fidelity,
        "row_count": preview.row_count,
        "order_provisional": preview.order_provisional,
        "types_provisional": preview.types_provisional,
        "statement": preview.statement,
        "port_counts": preview.port_counts,
        "why_empty": preview.why_empty,
        "notices": [str(notice) for notice in preview.notices],
    }


def _closing_words(preview: Preview) -> str:
    shown = preview.table.num_rows
    parts = [f"{preview.statement}."]
    if preview.row_count is None:
        parts.append(f"{shown:,} shown; --scan all gives the exact answer.")
    elif shown < preview.row_count:
        parts.append(f"The first {shown:,} are shown.")
    if preview.types_provisional:
        parts.append("Column types are not yet checked on every row.")
    parts += [f"{port}: {count:,}." for port, count in preview.port_counts.items() if port]
    return " ".join([*parts, preview.why_empty or ""]).strip()
