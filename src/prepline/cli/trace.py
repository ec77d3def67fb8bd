import json
from pathlib import Path

import click

from prepline.cli.options import flow_argument, format_option, interruptibly, variables_option
from prepline.cli.progress import progress_line
from prepline.cli.table import print_table, printable
from prepline.columns import Column
from prepline.errors import plural
from prepline.flow.document import load
from prepline.preview.trace import MOST_ROWS, trace
from prepline.preview.trace.answer import Trace, TracedRows


@click.command("trace")
@flow_argument
@click.argument("node", metavar="NODE[.PORT]")
@variables_option
@click.option("--row", "rows", type=int, multiple=True, help="A row's number, from 1. Repeatable.")
@click.option("--where", metavar="EXPRESSION", help="Instead: the rows that meet this.")
@click.option("--forward", is_flag=True, help="To where they end, not back to their sources.")
@click.option(
    "--limit",
    type=click.IntRange(0, MOST_ROWS),
    default=10,
    show_default=True,
    help="Rows to show of each node.",
)
@format_option
def command(
    flow_file: Path,
    node: str,
    variables: dict[str, str],
    rows: tuple[int, ...],
    where: str | None,
    forward: bool,
    limit: int,
    form: str,
) -> None:
    if bool(rows) == (where is not None):
        raise click.UsageError('say which row: either --row 3, or --where "id = 3".')
    flow = load(flow_file)
    with progress_line(lambda: f"Tracing {node}") as tick:
        found = interruptibly(
            lambda: trace(
                flow,
                node,
                row=rows or None,
                where=where,
                direction="forward" if forward else "back",
                variables=variables,
                limit=limit,
            ),
            tick,
        )
    if form == "json":
        click.echo(json.dumps(_as_json(found), ensure_ascii=False))
        return
    _print_rows(f'Tracing {plural(found.start.count, "row")} of "{node}"', found.start)
    for end in found.ends:
        if end.node != found.start.node:
            _print_rows(f'{plural(end.count, "row")} of "{end.node}"', end)
    for stop in found.stops:
        _print_rows(f'At "{stop.node}": {stop.message}', stop.rows)
    click.echo("Path: " + ", ".join(f"{name} ({count:,})" for name, count in found.path.items()))
    click.echo(found.statement)


def _print_rows(title: str, rows: TracedRows | None) -> None:
    click.secho(printable(title), bold=True)
    if rows and rows.table.num_rows:
        columns, cells = list(rows.columns), rows.text_rows()
        if rows.places:
            columns[:0] = Column("file", "VARCHAR"), Column("row", "BIGINT")
            cells = [[p.file, str(p.row), *row] for p, row in zip(rows.places, cells, strict=True)]
        print_table(columns, cells)
        if more := rows.count - rows.table.num_rows:
            click.echo(f"and {more:,} more")
    click.echo()


def _as_json(found: Trace) -> dict[str, object]:
    def rows(traced: TracedRows) -> dict[str, object]:
        return {
            "node": traced.node,
            "count": traced.count,
            "columns": [{"name": column.name, "type": column.kind} for column in traced.columns],
            "rows": traced.text_rows(),
            "places": list(map(vars, traced.places)),
        }

    return {
        "direction": found.direction,
        "statement": found.statement,
        "start": rows(found.start),
        "ends": list(map(rows, found.ends)),
        "stops": [vars(stop) | {"rows": stop.rows and rows(stop.rows)} for stop in found.stops],
        "path": found.path,
    }
