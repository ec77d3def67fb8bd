"""Rows as aligned text."""

import shutil
import sys
from collections.abc import Sequence

import click
from rich.cells import cell_len

from prepline.columns import NUMBERS, Column

NULL = "∅"
GAP = "  "


def printable(text: str) -> str:
    """Line breaks and terminal codes in the data are shown, not obeyed."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def print_table(columns: Sequence[Column], rows: Sequence[Sequence[str | None]]) -> None:
    """A terminal gets the columns that it has no room for in further tables, not wrapped lines."""
    header = [printable(column.name) for column in columns]
    kinds = [column.kind for column in columns]
    body = [[NULL if cell is None else printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, cells)) for cells in zip(header, kinds, *body, strict=True)]

    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    widths = [min(width, room) for width in widths]

    def line(cells: Sequence[str], places: list[int]) -> str:
        padded = []
        for place in places:
            gap = " " * (widths[place] - cell_len(cells[place]))
            padded.append(gap + cells[place] if kinds[place] in NUMBERS else cells[place] + gap)
        return GAP.join(padded).rstrip()

    def table(places: list[int]) -> str:
        names, types, *rest = (line(cells, places) for cells in (header, kinds, rule, *body))
        return "\n".join([click.style(names, bold=True), click.style(types, dim=True), *rest])

    rule = ["─" * width for width in widths]
    click.echo("\n\n".join(map(table, _side_by_side(widths, room))))


def _side_by_side(widths: list[int], room: int) -> list[list[int]]:
    """The columns' places, in groups that each fit."""
    groups: list[list[int]] = []
    left = 0
    for place, width in enumerate(widths):
        if not groups or width > left:
            groups.append([])
            left = room
        groups[-1].append(place)
        left -= width + len(GAP)
    return groups
