"""Puts the rows of several files below one another, in order."""

from collections.abc import Sequence

from sqlglot import exp

from prepline import trees
from prepline.columns import POSITION
from prepline.connectors.readers.settings import ReadSettings
from prepline.errors import PreplineError

ROWS_IN_A_FILE = 1 << 40  # more than any has, so that positions rise from file to file


def position(file_number: int, within: exp.Expr) -> exp.Expr:
    start = file_number * ROWS_IN_A_FILE
    return trees.named(trees.cast(within + start if start else within, "BIGINT"), POSITION)


def by_file(values: Sequence[str | None]) -> exp.Expr:
    """One of these values, by the file that a row is from."""
    literals = [trees.null("VARCHAR") if v is None else trees.text(v) for v in values]
    if len(set(values)) == 1:
        return literals[0]
    place = trees.cast(trees.column("file_index"), "BIGINT") + 1
    return trees.call("list_extract", exp.Array(expressions=literals), place)


def stacked(arms: Sequence[exp.Select], first: int | None) -> exp.Query:
    """With `first`, each arm has that many rows at most, and a real position."""
    if len(arms) == 1:
        return arms[0]
    # In halves, since a chain of hundreds is too deep for the engine.
    halves = (stacked(half, None) for half in (arms[: len(arms) // 2], arms[len(arms) // 2 :]))
    left, right = (exp.Subquery(this=half) for half in halves)
    query = trees.select([exp.Star()], exp.Union(this=left, expression=right, distinct=False))
    if first is None:
        return query
    return query.order_by(trees.ordered(trees.column(POSITION)), copy=False).limit(
        first, copy=False
    )


def label_columns(settings: ReadSettings, names: dict[str, str], shown: str) -> dict[str, str]:
    """The settings that add a column, with its name. `names` are the others', by lower case."""
    labels: dict[str, str] = {}
    for setting in ("file_column", "sheet_column"):
        if name := getattr(settings, setting):
            if name.lower() in names or name.lower() in map(str.lower, labels.values()):
                raise PreplineError(
                    f'"{shown}" already has a column "{name}". Use another name.', setting=setting
                )
            labels[setting] = name
    return labels
