"""A result's rows as a file that is safe to open in a spreadsheet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlglot import exp

from prepline import trees
from prepline.columns import NUMBERS, Column
from prepline.connectors.fitting import as_text
from prepline.connectors.writers.file import writer_for
from prepline.connectors.writers.settings import WriteSettings
from prepline.errors import PreplineError, plural
from prepline.files import replacing
from prepline.preview.result import Basis, Outcome, Result, Rows

# A sign alone, or one that starts a plain number, is not evaluated. All else after one may be.
_LIKE_A_FORMULA = r"^\s*[-+=@＋－＝＠]\s*\S"  # noqa: RUF001
_A_NUMBER = r"\s*[-+]?[$€£]?(\d[\d,.]*|\.\d+)([eE][-+]?\d+)?%?\s*"
PREFIX = "'"


@dataclass(frozen=True)
class Download:
    rows: int
    prefixed: int  # values and column names that got `PREFIX`
    basis: Basis

    @property
    def summary(self) -> str:
        said = f"The file holds {self.basis.statement}."
        if not self.prefixed:
            return said
        return (
            f"{said} {plural(self.prefixed, 'text value')} that a spreadsheet would run as a "
            f"formula got a leading {PREFIX}."
        )


@dataclass(frozen=True)
class _Query:
    """Rows as a file writer takes them."""

    rows: Rows
    query: exp.Query

    def run(self, action: Callable[[str], Outcome]) -> Outcome:
        return self.rows.run(action, self.query)  # type: ignore[no-any-return]


def download(
    result: Result, path: Path, columns: Sequence[str] | None = None, *, all_rows: bool = False
) -> Download:
    """Write the preview's rows, or all the real ones, to a `.csv` or `.xlsx` file."""
    if path.suffix not in (".csv", ".xlsx"):
        raise PreplineError(f'a download is a .csv or .xlsx file, not "{path.name}".')
    is_exact = result.preview.fidelity == "exact"

    def write(rows: Rows) -> tuple[int, int]:
        relation = rows.relation
        chosen = [relation.column(column.name) for column in result.columns(columns)]
        writer = writer_for(path.name, WriteSettings.model_construct(), rows.site, None)
        cells: list[exp.Expr] = [trees.column(column.name) for column in chosen]
        prefixed = 0
        if path.suffix == ".csv":  # a workbook has text cells, so it needs no prefix
            chosen, cells, prefixed = _defused(rows, chosen)
        query = relation.sorted(relation.select(*cells))
        if rows.is_held:  # a writer reads only what is in the engine
            rows = rows.kept(query, chosen)
            query = rows.relation.all()
        with replacing(path) as staged:
            return writer.create(staged, chosen, _Query(rows, query), None), prefixed

    if all_rows:
        count, prefixed = result.examine(lambda *step: write(Rows.of(*step)), all_rows=True)
        return Download(count, prefixed, Basis.of_all(count))
    count, prefixed = result.read(write, held_only=is_exact)
    return Download(count, prefixed, result.basis(count, "first" if is_exact else None))


def _would_be_evaluated(text: exp.Expr) -> exp.Expr:
    starts_like_one = trees.call("regexp_matches", text.copy(), trees.text(_LIKE_A_FORMULA))
    is_number = trees.call("regexp_full_match", text.copy(), trees.text(_A_NUMBER))
    return trees.all_of([starts_like_one, trees.negated(is_number)])


def _prefixed(text: exp.Expr) -> exp.Expr:
    prefixed = trees.call("concat", trees.text(PREFIX), text.copy())
    return exp.Case(ifs=[exp.If(this=_would_be_evaluated(text), true=prefixed)], default=text)


def _defused(rows: Rows, columns: list[Column]) -> tuple[list[Column], list[exp.Expr], int]:
    """The columns and cells with the prefix where it is needed, and the number of such places."""
    texts = {
        column.name: as_text(trees.column(column.name))
        for column in columns
        if column.kind not in {*NUMBERS, "boolean", "date", "time", "timestamp"}
    }
    counts = (trees.call("count_if", _would_be_evaluated(text)) for text in texts.values())
    found = rows.values(rows.relation.select(trees.count_rows(), *counts))[0][1:]
    risky = {name: int(count) for name, count in zip(texts, found, strict=True) if count}
    header = rows.values(trees.select(_prefixed(trees.text(c.name)) for c in columns))[0]
    defused, cells = [], []
    for column, name in zip(columns, header, strict=True):
        is_risky = column.name in risky
        value = _prefixed(texts[column.name]) if is_risky else trees.column(column.name)
        defused.append(Column(name, "VARCHAR" if is_risky else column.type))
        cells.append(trees.named(value, name))
    renamed = sum(column.name != name for column, name in zip(columns, header, strict=True))
    return defused, cells, sum(risky.values()) + renamed
