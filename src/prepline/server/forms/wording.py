"""Plain words for types, formats, choices and condition operators."""

import re

from prepline.expressions.conditions import TESTS

KINDS = {
    "text": "Text",
    "integer": "Whole number",
    "decimal": "Decimal",
    "float": "Floating point",
    "boolean": "True or false",
    "date": "Date",
    "time": "Time",
    "timestamp": "Date and time",
    "list": "List",
}
VARIABLE_TYPES = {
    "text": "Text",
    "number": "Number",
    "date": "Date",
    "datetime": "Date and time",
    "boolean": "True or false",
    "filter": "Filter",
    "expression": "Expression",
    "file": "File",
}
FORMATS = {
    "csv": "CSV",
    "tsv": "TSV",
    "excel": "Excel",
    "parquet": "Parquet",
    "json": "JSON",
    "jsonl": "JSON lines",
    "sqlite": "SQLite",
    "duckdb": "DuckDB",
    "delta": "Delta table",
}
SEPARATORS = {",": "Comma", ";": "Semicolon", "tab": "Tab", "|": "Bar"}
ENCODINGS = {"utf-8": "UTF-8", "windows-1252": "Western (Windows)", "utf-16": "UTF-16"}
DECIMAL_MARKS = {".": "Point (1,234.5)", ",": "Comma (1.234,5)"}
DATE_FORMATS = {
    "%Y-%m-%d": "2025-03-31",
    "%d/%m/%Y": "31/03/2025",
    "%m/%d/%Y": "03/31/2025",
    "%d.%m.%Y": "31.03.2025",
    "%d-%m-%Y": "31-03-2025",
    "%d/%m/%y": "31/03/25",
    "%m/%d/%y": "03/31/25",
    "%d %b %Y": "31 Mar 2025",
    "%Y%m%d": "20250331",
}
_WORDS = KINDS | {
    "avg": "Average",
    "min": "Minimum",
    "max": "Maximum",
    "std": "Standard deviation",
    "std_pop": "Standard deviation (population)",
    "var": "Variance",
    "var_pop": "Variance (population)",
    "concat": "Join as text",
    "id": "ID",
}
_NOUNS = {"by": "column", "sort": "column", "keys": "key", "match": "column", "types": "type"}
_ORDER_WORDS = {
    "greater_than": ("is above", "is after"),
    "greater_or_equal": ("is at least", "is on or after"),
    "less_than": ("is below", "is before"),
    "less_or_equal": ("is at most", "is on or before"),
}


def words_for(key: str) -> str:
    """`count_distinct` or `CountDistinct` as "Count distinct"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", key)
    return _WORDS.get(key) or spaced.capitalize()


def noun_for(key: str) -> str:
    """What one item of this list is called."""
    return _NOUNS.get(key) or key.replace("_", " ").removesuffix("s")


def words_for_test(operator: str, kind: str) -> str:
    if operator in _ORDER_WORDS:
        return _ORDER_WORDS[operator][kind in ("text", "date", "time", "timestamp")]
    return TESTS[operator].words
