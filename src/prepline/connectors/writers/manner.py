"""Spells new values the way that an existing file spells its own."""

import re

from sqlglot import exp

from prepline import trees
from prepline.columns import ZONED, Column
from prepline.connectors.fitting import as_text
from prepline.connectors.writers.delimited import plain_value

ROWS_SAMPLED = 1000


def spelt_like(sample: str | None, column: Column) -> exp.Expr:
    """The column as text. `sample` is a value that the file has in that column."""
    text, sample = as_text(plain_value(column)), (sample or "").strip()
    if column.kind == "boolean" and sample.lower() in ("true", "false"):
        case = str.upper if sample.isupper() else str.title if sample.istitle() else str.lower
        return _replaced(_replaced(text, "true", case("true")), "false", case("false"))
    if column.kind == "timestamp" and re.match(r"\d{4}-\d\d-\d\dT", sample):
        text = _replaced(text, " ", "T")
    if column.type == ZONED and sample.endswith("Z"):
        text = _replaced(text, r"\+00$", "Z")
    return text


def _replaced(text: exp.Expr, pattern: str, new: str) -> exp.Expr:
    return trees.call("regexp_replace", text, trees.text(pattern), trees.text(new))
