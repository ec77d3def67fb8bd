"""Dates written and read in strftime formats."""

import re
from collections import defaultdict

from prepline.engines.spark import zones
from prepline.engines.spark.text import literally
from prepline.engines.spark.values import Call, failure, let, once, text

_TOKEN = re.compile(r"%-?.|.", re.DOTALL)
_WRITTEN = {
    "%Y": "yyyy",
    "%y": "yy",
    "%m": "MM",
    "%-m": "M",
    "%d": "dd",
    "%-d": "d",
    "%b": "MMM",
    "%B": "MMMM",
    "%a": "EEE",
    "%A": "EEEE",
    "%j": "DDD",
    "%H": "HH",
    "%-H": "H",
    "%I": "hh",
    "%-I": "h",
    "%M": "mm",
    "%S": "ss",
    "%f": "SSSSSS",
    "%g": "SSS",
    "%p": "a",
}
_COMPUTED = {
    "%V": "lpad(weekofyear({}), 2, '0')",
    "%u": "weekday({}) + 1",
    "%w": "dayofweek({}) - 1",
}
_SHORTHANDS = {"%x": "%Y-%m-%d", "%T": "%H:%M:%S", "%X": "%H:%M:%S"}
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# Each code's field and pattern. DuckDB takes two digits wherever there are two.
_READ = {
    "Y": ("year", r"\d{1,4}+"),
    "y": ("short_year", r"\d\d?+"),
    "m": ("month", r"0[1-9]|1[0-2]|[1-9](?!\d)"),
    "b": ("month_name", f"(?i:{'|'.join(month[:3] for month in _MONTHS)})"),
    "B": ("month_name", f"(?i:{'|'.join(_MONTHS)})"),
    "d": ("day", r"0[1-9]|[12]\d|3[01]|[1-9](?!\d)"),
    "a": ("", f"(?i:{'|'.join(day[:3] for day in _DAYS)})"),
    "A": ("", f"(?i:{'|'.join(_DAYS)})"),
    "H": ("hour", r"[01]\d|2[0-3]|\d(?!\d)"),
    "I": ("hour", r"0[1-9]|1[0-2]|[1-9](?!\d)"),
    "M": ("minute", r"[0-5]\d|\d(?!\d)"),
    "S": ("second", r"[0-5]\d|\d(?!\d)"),
    "f": ("fraction", r"\d{1,6}+"),
    "p": ("half", "(?i:[ap]m)"),
}
_FIELDS = [field for field in dict.fromkeys(field for field, _ in _READ.values()) if field]
Tree = dict[str, "Tree"]


def _tokens(format: str) -> list[str]:
    return _TOKEN.findall("".join(_SHORTHANDS.get(t, t) for t in _TOKEN.findall(format)))


def formatted(call: Call) -> str:
    def piece(token: str, moment: str) -> str:
        if token in _WRITTEN:
            return f"date_format({moment}, '{_WRITTEN[token]}')"
        if token in _COMPUTED:
            return f"CAST({_COMPUTED[token].format(moment)} AS STRING)"
        if len(token) > 1 and token != "%%":
            raise call.refusal(f"with {token}")
        return text(token[0])

    def joined(moment: str) -> str:
        pieces = (piece(token, moment) for token in _tokens(call.constant(1, "a format")))
        return f"concat(IF({moment} IS NULL, NULL, ''), {', '.join(pieces) or text('')})"

    return once(zones.as_timestamp(call.arguments[0], call.zone), joined)


def parsed(call: Call) -> str:
    """One pattern for all the formats, which may be a hundred, puts the fields in a row."""
    given = call.constant(1, "a format")
    tree: Tree = {}
    for format in given if isinstance(given, list) else [given]:
        tokens, branch = _tokens(re.sub(r"\s+", " ", format)), tree
        codes = [token[-1] for token in tokens if len(token) > 1 and token != "%%"]
        fields = [_READ[code][0].partition("_name")[0][-4:] for code in codes if code in _READ]
        if len(set(fields)) < len(codes) or ("p" in codes and "I" not in codes):
            raise call.refusal(f"with the format '{format}'")
        for token in (*tokens, ""):
            branch = branch.setdefault(token, {})
    groups: list[str] = []
    pattern = text(rf"\A\s*+{_pattern(tree, groups)}")
    places: dict[str, str] = defaultdict(str)
    for number, field in enumerate(groups, 1):
        places[field] += f"${number}"
    row = "|".join(places[field] for field in _FIELDS)

    def read(value: str) -> str:
        fields = f"split(regexp_replace({value}, {pattern}, '{row}'), '[|]')"
        moment = f"IF({value} RLIKE {pattern}, {let(fields, _moment)}, NULL)"
        if call.name.startswith("try"):
            return moment
        refusal = failure('Could not parse string "', value, f'" according to format "{given}"')
        return f"coalesce({moment}, IF({value} IS NULL, NULL, {refusal}))"

    return once(call.arguments[0], read)


def _pattern(tree: Tree, groups: list[str]) -> str:
    choices = []
    for token, rest in tree.items():
        if not token:
            choices.append(r"\s*\z")
        elif len(token) > 1 and token != "%%":
            field, pattern = _READ[token[-1]]
            groups.append(field)
            choices.append(f"({pattern}){_pattern(rest, groups)}")
        else:
            choices.append(
                (r"\s++" if token == " " else literally(token[0])) + _pattern(rest, groups)
            )
    return f"(?:{'|'.join(choices)})" if len(choices) > 1 else choices[0]


def _moment(row: str) -> str:
    given = {field: f"nullif({row}[{place}], '')" for place, field in enumerate(_FIELDS)}
    number = {field: f"CAST({value} AS INT)" for field, value in given.items()}
    names = ", ".join(f"'{month[:3]}'" for month in _MONTHS)
    named = f"CAST(array_position(array({names}), lower(left({given['month_name']}, 3))) AS INT)"
    short, hour = number["short_year"], f"coalesce({number['hour']}, 0)"
    parts = (
        f"coalesce({number['year']}, {short} + IF({short} < 69, 2000, 1900), 1900)",
        f"coalesce({number['month']}, {named}, 1)",
        f"coalesce({number['day']}, 1)",
        f"CASE lower({given['half']}) WHEN 'am' THEN {hour} % 12 WHEN 'pm' THEN {hour} % 12 + 12 "
        f"ELSE {hour} END",
        f"coalesce({number['minute']}, 0)",
        f"CAST(concat_ws('.', coalesce({given['second']}, '0'), {given['fraction']}) AS DEC(8,6))",
    )
    return f"try_make_timestamp_ntz({', '.join(parts)})"
