"""Lets the engine read a JSON file where it is, if that gives the values that a flat copy would.

The engine ignores keys that it was not told of, and passes fractions through floats. So one pass
first makes sure that every record is shaped like the sample, and that no number would change.
"""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from sqlglot import exp

from prepline import trees
from prepline.columns import DIGITS_OF_A_FLOAT, digits
from prepline.connectors.readers.files import literal
from prepline.connectors.readers.json_flat import Key, list_type_of
from prepline.connectors.readers.json_records import Number
from prepline.connectors.readers.parts import Scan, columns_option, option
from prepline.engines.duckdb import DuckDB, EngineError
from prepline.expressions.reading import case, matches
from prepline.expressions.spellings import any_of

_TEXT, _ANY_NUMBER = r'"(?:[^"\\]|\\.)*"', r"[-\d][-+.\deE]*"
# Other numbers come back from a float as they went in, but for zeros at their end.
_AT_RISK = r'"\s*:\s*(-?(?:[\d.]{16}|[\d.]+[eE]|0\.0000)[-+.\deE]*)'
_SAFE_NUMBER = r"-?(?:[1-9][\d.]{0,14}|0|0\.0{1,3}|0\.0{0,3}[1-9]\d{0,9})"  # none is at risk


class _Irregular(Exception):
    """The sample has values that only a flat copy keeps."""


def in_place(
    path: Path, root: Key, as_text: Collection[str], engine: DuckDB, *, is_array: bool
) -> Scan | None:
    """Of plain UTF-8. `as_text` are the columns that keep their spelling, in lower case."""
    layout = "array" if is_array else "newline_delimited"
    file = [trees.text(literal(path)), option("format", layout)]
    file += [option("hive_partitioning", False), option("compression", "uncompressed")]
    try:
        records = trees.select([trees.number(1)], trees.call("read_json_objects", *file))
        odd = records.where(_is_odd(trees.column("json"), root, as_text))
        if engine.rows(trees.to_sql(odd.limit(1))):
            return None
    except (_Irregular, EngineError):
        return None
    types = columns_option((name, _type(key)) for name, key in root.children.items())
    rows = trees.call(
        "read_json", *(part.copy() for part in file), types, option("records", "true")
    )
    values = (v for name, key in root.children.items() for v in _values(key, trees.column(name)))
    return Scan(None, (f"({trees.to_sql(trees.select(values, rows))})",))


def _is_odd(record: exp.Expr, root: Key, as_text: Collection[str]) -> exp.Expr:
    def is_shaped(numbers: str) -> exp.Expr:
        return matches(record, rf"\s*{_Shapes(as_text, numbers).of_object(root)}\s*")

    number = trees.column("number")
    at_risk = trees.call("regexp_extract_all", record.copy(), trees.text(_AT_RISK), trees.number(1))
    changes = trees.call("from_json", number.copy(), trees.text('"VARCHAR"')).neq(number)
    each = exp.Lambda(this=changes, expressions=[trees.name("number")], colon=True)
    return case(
        (is_shaped(_SAFE_NUMBER), exp.false()),
        (trees.negated(is_shaped(_ANY_NUMBER)), exp.true()),
        otherwise=trees.call("list_bool_or", trees.call("list_transform", at_risk, each)),
    )


@dataclass(frozen=True)
class _Shapes:
    """Patterns for values like those of the sample. The engine refuses what is not JSON."""

    as_text: Collection[str]
    number: str

    def of_object(self, parent: Key) -> str:
        """With some of these keys."""
        names: dict[str, list[str]] = {}
        for name, key in parent.children.items():
            spellings = {json.dumps(name), json.dumps(name, ensure_ascii=False)}
            names.setdefault(self._of_value(key), []).extend(rf"\Q{one}\E" for one in spellings)
        folded = {name.lower() for name in parent.children}
        if len(folded) < len(parent.children) or not all(n.isprintable() and n for n in folded):
            raise _Irregular
        pairs = (rf"{any_of(*keys)}\s*:\s*(?:null|{value})" for value, keys in names.items())
        return rf"\{{\s*(?:{any_of(*pairs)}[\s,]*)*\}}"

    def _of_value(self, key: Key) -> str:
        types = key.item_types or key.types - {list}
        is_mixed = len(key.types) + bool(key.children) > 1 or len(key.item_types) > 1
        is_spelling_kept = Number in types and key.name.strip().lower() in self.as_text
        if key.repeat or is_mixed or is_spelling_kept or types - {str, bool, Number}:
            raise _Irregular
        if key.children:
            return self.of_object(key)
        number = _listed_number(key) if Number in key.item_types else self.number
        scalars = {str: _TEXT, bool: "true|false", Number: number}
        scalar = next((scalars[type] for type in types), "null")
        item = rf"(?:null|{scalar})\s*"
        return rf"\[\s*(?:{item}(?:,\s*{item})*)?\]" if list in key.types else scalar


def _listed_number(key: Key) -> str:
    """One that the list's type holds, and a float too. No later query checks a list's items."""
    size = digits((list_type_of(key) or "").removesuffix("[]"))
    if not size or size[1] >= DIGITS_OF_A_FLOAT:
        raise _Irregular
    whole, places = size
    if not places:
        return r"-?\d{1,18}"
    return rf"-?\d{{1,{min(whole, DIGITS_OF_A_FLOAT - places)}}}(?:\.\d{{1,{places}}})?"


def _type(key: Key) -> str:
    if not key.children:
        return "VARCHAR[]" if list in key.types else "VARCHAR"
    fields = (f"{trees.to_sql(trees.name(n))} {_type(k)}" for n, k in key.children.items())
    return f"STRUCT({', '.join(fields)})"


def _values(key: Key, value: exp.Expr) -> Iterator[exp.Expr]:
    """Named as in a flat copy."""
    for name, child in key.children.items():
        yield from _values(child, trees.call("struct_extract", value.copy(), trees.text(name)))
    if not key.children:
        yield trees.named(value, f"l{key.index}" if list in key.types else key.column)
