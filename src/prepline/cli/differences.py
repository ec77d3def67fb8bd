"""A comparison as text."""

import click

from prepline.cli.table import NULL, print_table, printable
from prepline.columns import Column
from prepline.preview.compare.answer import Comparison, RowChange

_SIGNS = {"changed": "~", "added": "+", "removed": "-"}


def print_comparison(comparison: Comparison) -> None:
    for change in comparison.column_changes:
        click.echo(printable(str(change)))
    if comparison.rows:
        rows = [[_sign(row), *_cells(comparison, row)] for row in comparison.rows]
        print_table([Column("change", "VARCHAR"), *comparison.columns], rows)
    listed = sum(row.times for row in comparison.rows)
    is_cut = listed < comparison.added + comparison.removed + comparison.changed
    click.echo(f"{comparison.statement}." + (f" {listed:,} are shown." if is_cut else ""))


def _sign(row: RowChange) -> str:
    return f"{_SIGNS[row.change]} {row.change}" + (f" ({row.times:,} times)" * (row.times > 1))


def _cells(comparison: Comparison, row: RowChange) -> list[str | None]:
    if row.old is None or row.new is None:
        return list(row.old or row.new or ())
    return [
        " → ".join(NULL if value is None else value for value in (old, new))
        if column.name in row.changed_columns
        else new
        for column, old, new in zip(comparison.columns, row.old, row.new, strict=True)
    ]
