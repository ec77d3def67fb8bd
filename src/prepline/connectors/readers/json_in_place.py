"""Lets the engine read a JSON file where it is, if that gives the values that a flat copy would.

The engine ignores keys that it was not told of, and passes fractions through floats. So one pass
first makes sure that every record is shaped like the sample, and that no number would change.
"""

import json
from collections.abc import Collection, Iterator

from sqlglot import exp

from prepline import trees
from prepline.connectors.readers.files import literal
from prepline.connectors.readers.json_flat import Key
from prepline.connectors.readers.json_records import Number
from prepline.connectors.readers.parts import Scan, columns_option, option
from prepline.connectors.readers.text import Text
from prepline.engines.duckdb import DuckDB, EngineError
from prepline.expressions.reading import case, matches

_SCALARS: dict[type, str] = {
    str: r'"(?:[^"\\]|\\.)*"',
    Number: r"[-\d][-+.\deE]*",
    bool: "true|false",
}
# Other numbers come back from a float as they went in, but for zeros at their end.
_AT_RISK = r'"\s*:\s*(-?(?:[\d.]{16}|[\d.]+[eE]|0\.0000)[-+.\deE]*)'


class _Irregular(Exception):
    """The sample has values that only a flat copy keeps."""


def in_place(text: Text, root: Key, as_text: Collection[str], engine: DuckDB) -> Scan | None:
    """`as_text` are the columns that keep their spelling, in lower case."""
    if text.encoding != "utf-8" or text.bom or text.is_gzip:
        return None
    layout = "array" if text.head(1000)[0].lstrip().startswith("[") else "newline_delimited"
    file = [trees.text(literal(text.file.path)), option("format", layout)]
    file += [option("hive_partitioning", False), option("compression", "uncompressed")]
    try:
        records = trees.select([trees.number(1)], trees.call("read_json_objects", *file))
        odd = records.where(_is_odd(trees.column("json"), _object(root, as_text)))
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


def _is_odd(record: exp.Expr, shape: str) -> exp.Expr:
    at_risk, number = trees.text(_AT_RISK), trees.column("number")
    numbers = trees.call("regexp_extract_all", record.copy(), at_risk.copy(), trees.number(1))
    changes = trees.call("from_json", number.copy(), trees.text('"VARCHAR"')).neq(number)
    each = exp.Lambda(this=changes, expressions=[trees.name("number")], colon=True)
    return case(
        (trees.negated(matches(record, rf"\s*{shape}\s*")), exp.true()),
        (
            trees.call("regexp_matches", record.copy(), at_risk),
            trees.call("list_bool_or", trees.call("list_transform", numbers, each)),
        ),
    )


def _object(parent: Key, as_text: Collection[str]) -> str:
    """A pattern for an object with some of these keys. The engine refuses what is not JSON."""
    names: dict[str, list[str]] = {}
    for name, key in parent.children.items():
        spellings = {json.dumps(name), json.dumps(name, ensure_ascii=False)}
        names.setdefault(_value(key, as_text), []).extend(rf"\Q{one}\E" for one in spellings)
    folded = {name.lower() for name in parent.children}
    if len(folded) < len(parent.children) or not all(n.isprintable() and n for n in folded):
        raise _Irregular
    pairs = (rf"(?:{'|'.join(keys)})\s*:\s*(?:{value})" for value, keys in names.items())
    return rf"\{{\s*(?:(?:{'|'.join(pairs)})[\s,]*)*\}}"


def _value(key: Key, as_text: Collection[str]) -> str:
    is_mixed = len(key.types) + bool(key.children) > 1 or len(key.item_types) > 1
    if key.repeat or is_mixed or key.item_types - {str, bool}:
        raise _Irregular
    if Number in key.types and key.name.strip().lower() in as_text:
        raise _Irregular
    if key.children:
        return f"null|{_object(key, as_text)}"
    scalar = "|".join(["null", *(_SCALARS[type] for type in key.item_types or key.types - {list})])
    return rf"null|\[\s*(?:(?:{scalar})[\s,]*)*\]" if list in key.types else scalar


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
