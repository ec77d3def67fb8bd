"""Advice for the slips that people bring from spreadsheets and other tools."""

import re

from sqlglot import exp

from prepline.columns import Column
from prepline.errors import unknown

SPACED_NAMES = (
    'Put a name with spaces in double quotes, as in "Order date". In a flow file, an expression '
    "that starts with a quote goes inside single quotes"
)
FROM_JSON = " To take a value from JSON text, write json_extract_string(column, '$.name')."
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
_TWO_WORDS = re.compile(r"(?=\b([^\W\d]\w*)\s+([^\W\d]\w*))")
_KEYWORDS = re.compile(
    "(?i)and|or|not|is|in|between|i?like|case|when|then|else|end|as|null|distinct|from|interval"
)
_FROM_SPREADSHEETS = {
    "average": "an aggregate node",
    "concatenate": "concat()",
    "countif": "an aggregate node",
    "datedif": "date_sub()",
    "datevalue": "strptime()",
    "eomonth": "last_day()",
    "find": "strpos()",
    "iferror": "try() inside coalesce()",
    "ifs": "CASE WHEN",
    "isblank": "IS NULL",
    "mid": "substring()",
    "proper": "a clean node",
    "rounddown": "trunc()",
    "substitute": "replace()",
    "sumif": "an aggregate node",
    "text": "strftime() for a date, or printf() for a number",
    "value": "a select node, or CAST",
    "vlookup": "a join node",
    "xlookup": "a join node",
}


def about_syntax(text: str) -> str:
    """A sentence to add where an expression cannot be read, if a usual slip explains it."""
    bare = _QUOTED.sub("''", text)
    if bare.lstrip().startswith("="):
        return " Leave out the = at its start."
    if bare.count("(") != bare.count(")"):
        return " Its brackets do not pair up."
    pairs = _TWO_WORDS.findall(bare)
    if "`" in bare or any(not any(map(_KEYWORDS.fullmatch, pair)) for pair in pairs):
        return f" {SPACED_NAMES}."
    return ""


def about_function(name: str) -> str:
    from prepline.expressions.catalogue import FUNCTIONS

    if instead := _FROM_SPREADSHEETS.get(name.lower()):
        return f'no function "{name}". Use {instead}.'
    said = unknown("function", name, (function.name for function in FUNCTIONS))
    return said.partition(" Choose from")[0]


def about_types(cause: str, tree: exp.Expr, used: list[Column]) -> tuple[str, str]:
    """The engine's complaint about types in plain words, and the way out."""
    if cause.startswith("Cannot extract field"):
        return "the column before the dot has no such part", FROM_JSON
    call = re.match(r"No function matches the given name and argument types '([^(]+)\(", cause)
    if not call:
        return cause, ""
    name = f"{call[1]}()" if call[1].isidentifier() else call[1]
    lists = (node.expressions for node in tree.find_all(exp.Array))
    if any(len(items) == 1 and isinstance(items[0], exp.Column) for items in lists):
        advice = " Square brackets make a list. Write a column's name bare, or in double quotes."
    elif any(column.kind == "text" and not column.doubt for column in used):
        advice = " To use text as a number or date, change its type first, in a select node."
        advice += " To join texts, write ||." if name in ("&", "+") else ""
    else:
        advice = ""
    return f"{name} does not take this number or these types of values", advice
