"""Spells new values the way that an existing file spells its own."""

import re
from collections.abc import Sequence
from functools import reduce

from sqlglot import exp

from prepline import trees
from prepline.columns import ZONED, Column, digits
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


def number_like(samples: Sequence[str], column: Column, mark: str, thousands: str) -> exp.Expr:
    """The column as text, with no fewer places than the samples have, if they agree."""
    text = as_text(plain_value(column))
    size = digits(column.type)
    if size is None:  # a float may have an exponent, and has no fixed places
        return _replaced(text, r"\.", mark)
    places = {len(sample.strip().partition(mark)[2]) for sample in samples}
    wanted = places.pop() if len(places) == 1 and len(samples) > 1 else 0
    zeros = "0" * (wanted - size[1])
    whole = trees.call("regexp_extract", text, trees.text(r"\d+"))
    if thousands:
        backwards = _replaced(trees.call("reverse", whole), r"(\d{3})\B", rf"\1{thousands}", "g")
        whole = trees.call("reverse", backwards)
    parts = (
        trees.call("regexp_extract", text.copy(), trees.text("^-?")),
        whole,
        trees.text(mark if size[1] or zeros else ""),
        trees.call("split_part", text.copy(), trees.text("."), trees.number(2)),
        trees.text(zeros),
    )
    return reduce(lambda left, right: exp.DPipe(this=left, expression=right), parts)


def _replaced(text: exp.Expr, *pattern_new_options: str) -> exp.Expr:
    return trees.call("regexp_replace", text, *map(trees.text, pattern_new_options))
