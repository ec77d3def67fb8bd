"""Rows as aligned text."""

from collections.abc import Sequence

import click
from rich.cells import cell_len

from prepline.columns import NUMBERS, Column

NULL = "∅"


def printable(text: str) -> str:
    """Line breaks and terminal codes in the data are shown, not obeyed."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def print_table(columns: Sequence[Column], rows: Sequence[Sequence[str | None]]) -> None:
    header = [printable(column.name) for column in columns]
    kinds = [column.kind for column in columns]
    body = [[NULL if cell is None else printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, cells)) for cells in zip(header, kinds, *body, strict=True)]

    def line(cells: Sequence[str]) -> str:
        padded = []
        for cell, width, kind in zip(cells, widths, kinds, strict=True):
            gap = " " * (width - cell_len(cell))
            padded.append(gap + cell if kind in NUMBERS else cell + gap)
        return "  ".join(padded).rstrip()

    rule = ["─" * width for width in widths]
    heading = [click.style(line(header), bold=True), click.style(line(kinds), dim=True), line(rule)]
    click.echo("\n".join([*heading, *map(line, body)]))
