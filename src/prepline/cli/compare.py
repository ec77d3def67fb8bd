import json
from pathlib import Path
from typing import Any

import click

from prepline.cli.differences import print_comparison
from prepline.cli.options import (
    assignments,
    flow_argument,
    format_option,
    interruptibly,
    variables_option,
)
from prepline.cli.progress import progress_line
from prepline.errors import PreplineError, unknown
from prepline.flow.document import Flow, load
from prepline.preview.compare import DEFAULT_LIMIT, MOST_ROWS, compare
from prepline.preview.compare.answer import Comparison


@click.command("compare")
@flow_argument
@click.argument("node", metavar="NODE[.PORT]")
@variables_option
@click.option(
    "--with",
    "changes",
    metavar="NAME=VALUE",
    multiple=True,
    callback=assignments,
    help="A variable's value on the new side only. Repeat it for each variable.",
)
@click.option("--scenario", metavar="NAME", help="A scenario's values, for both sides.")
@click.option("--with-scenario", metavar="NAME", help="Another scenario, for the new side.")
@click.option(
    "--against",
    metavar="OLD_FLOW",
    type=click.Path(path_type=Path),
    help="Another flow file, as the old side.",
)
@click.option(
    "--against-published",
    metavar="live|N",
    help="A version that was published on the server of this folder, as the old side.",
)
@click.option(
    "--key", "keys", metavar="COLUMN", multiple=True, help="Pairs old and new rows. Repeatable."
)
@click.option(
    "--limit",
    type=click.IntRange(0, MOST_ROWS),
    default=DEFAULT_LIMIT,
    show_default=True,
    help="Rows to show of each kind.",
)
@format_option
def command(
    flow_file: Path,
    node: str,
    variables: dict[str, str],
    changes: dict[str, str],
    scenario: str | None,
    with_scenario: str | None,
    against: Path | None,
    against_published: str | None,
    keys: tuple[str, ...],
    limit: int,
    form: str,
) -> None:
    if not (changes or with_scenario or against or against_published):
        raise click.UsageError(
            "say what differs: --with NAME=VALUE, --with-scenario, or an --against option."
        )
    if against and against_published:
        raise click.UsageError("give only one of --against and --against-published.")
    flow = load(flow_file)
    old_flow = _published(flow, against_published) if against_published else None
    old_flow = load(against) if against else old_flow
    old = _scenario(flow, scenario) | variables
    new = _scenario(flow, with_scenario or scenario) | variables | changes
    with progress_line(lambda: f"Comparing {node}") as tick:
        found = interruptibly(
            lambda: compare(
                flow,
                node,
                variables=new,
                old_flow=old_flow,
                old_variables=old,
                keys=keys,
                limit=limit,
            ),
            tick,
        )
    if form == "json":
        click.echo(json.dumps(_as_json(found), ensure_ascii=False))
    else:
        print_comparison(found)
    for notice in found.notices:
        click.echo(f"Note: {notice}", err=True)


def _scenario(flow: Flow, name: str | None) -> dict[str, Any]:
    scenarios = flow.header.scenarios or {}
    if name is not None and name not in scenarios:
        raise PreplineError(unknown("scenario", name, scenarios))
    values = {} if name is None else scenarios[name]
    # A path in the flow is relative to the flow, and one given here to the working folder.
    return {
        key: str(flow.folder / str(value))
        if getattr(flow.variables[key], "type", None) == "file"
        else value
        for key, value in values.items()
        if key in flow.variables
    }


def _published(flow: Flow, version: str) -> Flow:
    from prepline.project import Project
    from prepline.runs.production.versions import Versions
    from prepline.runs.state import STATE_FOLDER, State

    if version != "live" and not (version.isascii() and version.isdigit() and len(version) < 10):
        raise PreplineError(f'"{version}" is not a version. Give its number, or live.')
    path = flow.path.resolve()
    root = next((folder for folder in path.parents if (folder / STATE_FOLDER).is_dir()), None)
    if root is None:
        raise PreplineError(
            f'"{path.name}" is not in a folder that `prepline serve` has served, so it has no '
            "published versions. To compare with another file, use --against."
        )
    project, number = Project.at(root), None if version == "live" else int(version)
    return Versions(State(root), project).flow(project.shown(path), number)


def _as_json(found: Comparison) -> dict[str, object]:
    return {
        "added": found.added,
        "removed": found.removed,
        "changed": found.changed,
        "same": found.same,
        "keys": found.keys,
        "columns": [{"name": column.name, "type": column.kind} for column in found.columns],
        "column_changes": [
            {"name": c.name, "old": c.old and c.old.kind, "new": c.new and c.new.kind}
            for c in found.column_changes
        ],
        "changed_cells": found.changed_cells,
        "rows": [vars(row) for row in found.rows],
        "notices": found.notices,
    }
