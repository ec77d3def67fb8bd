"""Finds the cells that contain a text, as they are shown and in any letter case."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from prepline import trees
from prepline.columns import Column
from prepline.connectors.fitting import as_text
from prepline.errors import PreplineError
from prepline.preview.paging import reach
from prepline.preview.result import Basis, Result, Rows

MOST_CHARACTERS = 1000
# Spelling out millions of numbers is most of a search's cost, and a word matches none of them.
_FIGURES = frozenset("0123456789-+.: ")
_SPELT_IN_FIGURES = frozenset({"integer", "decimal", "time"})


@dataclass(frozen=True)
class Match:
    row: int  # from 0
    column: str


@dataclass(frozen=True)
class Found:
    total: int  # of matching cells
    matches: list[Match]  # in reading order
    basis: Basis


def search(
    result: Result,
    text: str,
    columns: Sequence[str] | None = None,
    *,
    skip: int = 0,
    limit: int = 1000,
) -> Found:
    """Count the matching cells, and give the places of `limit` of them after the first `skip`."""
    if not 0 < len(text) <= MOST_CHARACTERS:
        raise PreplineError(f"search for 1 to {MOST_CHARACTERS:,} characters, not {len(text):,}.")
    is_figures = _FIGURES.issuperset(text)
    searched = [c for c in result.columns(columns) if is_figures or c.kind not in _SPELT_IN_FIGURES]
    basis = result.basis(reach(result))
    if not searched:
        return Found(0, [], basis)

    def find(rows: Rows) -> Found:
        cells = rows.kept(_matching_cells(rows, searched, text))
        place = [trees.column("row"), trees.column("column")]
        query = cells.relation.select(*place).order_by(*place).limit(limit).offset(skip)
        matches = [Match(row - 1, searched[index].name) for row, index in cells.values(query)]
        return Found(cells.count(), matches, basis)

    return result.read(find)


def _matching_cells(rows: Rows, columns: Sequence[Column], text: str) -> exp.Select:
    def shown(column: Column) -> exp.Expr:
        return as_text(trees.column(column.name))

    def matches(value: exp.Expr) -> exp.Expr:
        return trees.call("contains", exp.Lower(this=value), exp.Lower(this=trees.text(text)))

    def when(condition: exp.Expr, value: exp.Expr) -> exp.Expr:
        return exp.Case(ifs=[exp.If(this=condition, true=value)])

    # One test of the whole row spares most rows a test of each cell.
    whole_row = trees.call("concat", *map(shown, columns))
    hits = [when(matches(shown(column)), trees.number(n)) for n, column in enumerate(columns)]
    relation = rows.relation
    marked = relation.keeping_order(
        trees.named(when(matches(whole_row), trees.call("list_value", *hits)), "hits")
    )
    number = trees.named(trees.row_number(relation.order.terms()), "row")
    numbered = trees.select([number, trees.column("hits")], marked)
    index = trees.named(trees.call("unnest", trees.column("hits")), "column")
    cells = trees.select([trees.column("row"), index], numbered)
    return trees.select([exp.Star()], cells).where(
        trees.negated(trees.is_null(trees.column("column"))), copy=False
    )
