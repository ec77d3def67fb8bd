"""What a node is given when it is added or wired, so that it shows rows at once."""

import re
from collections.abc import Callable, Collection, Sequence
from pathlib import PurePath
from typing import Any

from sqlglot import exp

from prepline import trees
from prepline.columns import MOMENTS, NUMBERS, Column, family
from prepline.flow.edits.draft import Draft, plain_name, unused_name
from prepline.flow.edits.subflows import match_inputs
from prepline.flow.node import split_port
from prepline.operators.forecast import IS_FORECAST
from prepline.settings import as_written
from prepline.trust import STARTING_CODE

Settings = dict[str, Any]
_KEY_ENDINGS = ("id", "key", "code", "number", "no")
_KEY = re.compile(r"(^|[\W_])(?i:id|code|number|no)$|(?i:key)$|[a-z](Id|ID|Code|Number|No)$")


def suggested_name(settings: Settings) -> str:
    """A source is named after its table or file, and any other node after its type."""
    type = str(settings.get("type", "node"))
    read = settings.get("table") or PurePath(str(settings.get("path", ""))).name.partition(".")[0]
    return plain_name(str(read), type) if type == "source" else type


def fill_gaps(draft: Draft, name: str) -> None:
    """Adds settings, and changes none that the user made."""
    match_inputs(draft, name)
    settings = draft.settings(name)
    if starter := _STARTERS.get(str(settings.get("type"))):
        for key, value in starter(draft, settings).items():
            settings.setdefault(key, as_written(value))


def _filter(_: Draft, settings: Settings) -> Settings:
    return {} if settings.keys() & {"where", "variable"} else {"conditions": []}


def _aggregate(_: Draft, settings: Settings) -> Settings:
    if "group_by" in settings:
        return {}
    return {"measures": [{"name": "Count", "function": "count"}]}


def _join(draft: Draft, settings: Settings) -> Settings:
    left, right = settings.get("left"), settings.get("right")
    if "keys" in settings or settings.get("how") == "cross" or not (left and right):
        return {}
    flow = draft.snapshot()

    def source_names(side: str) -> list[str]:
        name = split_port(side)[0]
        return flow.graph.above(name) if name in flow.nodes else []

    pair = likely_key(
        draft.columns(left), draft.columns(right), source_names(left), source_names(right)
    )
    return {"keys": [{"left": pair[0], "right": pair[1]}]} if pair else {}


def _sql(_: Draft, settings: Settings) -> Settings:
    if not settings.get("inputs"):
        return {}
    table = exp.Table(this=exp.to_identifier(settings["inputs"][0]))
    return {"query": trees.to_sql(exp.select("*").from_(table))}


def _python(_: Draft, settings: Settings) -> Settings:
    if not settings.get("inputs"):
        return {}
    return {"code": STARTING_CODE}


def _chart(draft: Draft, settings: Settings) -> Settings:
    if settings.keys() & {"kind", "x"} or not settings.get("input"):
        return {}
    columns = draft.columns(settings["input"])
    across = _first(columns, MOMENTS) or _first(columns, ["text", "boolean"])
    amount = _first(columns, NUMBERS)
    if across is None:
        return {"kind": "histogram", "x": amount.name} if amount else {"kind": "counter"}
    kind = {"kind": "line"} if across.kind in MOMENTS else {}
    if any(column.name == IS_FORECAST for column in columns):
        kind["series"] = IS_FORECAST
    elif kind:
        kind["period"] = "month"
    return kind | {"x": across.name} | ({"y": amount.name} if amount else {})


def _forecast(draft: Draft, settings: Settings) -> Settings:
    if settings.keys() & {"date", "measures"} or not settings.get("input"):
        return {}
    columns = draft.columns(settings["input"])
    date, amount = _first(columns, MOMENTS), _first(columns, NUMBERS)
    measure = {"name": "Count", "function": "count"}
    if amount:
        measure = {"name": f"Sum {amount.name}", "function": "sum", "column": amount.name}
    return ({"date": date.name} if date else {}) | {"horizon": 6, "measures": [measure]}


def _first(columns: Sequence[Column], kinds: Collection[str]) -> Column | None:
    """Keys are passed over, since they are neither amounts nor groups."""
    return next((c for c in columns if c.kind in kinds and not _KEY.search(c.name)), None)


def _output(draft: Draft, settings: Settings) -> Settings:
    if settings.keys() & {"path", "connection"}:
        return {}
    flow = draft.snapshot()
    # Never a file that is there already: a run would replace it.
    taken = [PurePath(str(node.settings.get("path", ""))).stem for node in flow.nodes.values()]
    taken += (path.stem for path in flow.folder.glob("out/*"))
    return {"path": f"out/{unused_name(plain_name(flow.name, 'result'), taken)}.csv"}


_STARTERS: dict[str, Callable[[Draft, Settings], Settings]] = {
    "filter": _filter,
    "formula": lambda *_: {"columns": {}},
    "sort": lambda *_: {"by": []},
    "limit": lambda *_: {"rows": 100},
    "aggregate": _aggregate,
    "window": lambda *_: {"measures": [{"name": "Row number", "function": "row_number"}]},
    "sample": lambda _, settings: {} if "percent" in settings else {"rows": 100},
    "join": _join,
    "sql": _sql,
    "python": _python,
    "chart": _chart,
    "forecast": _forecast,
    "generate": lambda *_: {"start": 1, "end": 10},
    "output": _output,
}


def likely_key(
    left: Sequence[Column],
    right: Sequence[Column],
    left_names: Sequence[str] = (),
    right_names: Sequence[str] = (),
) -> tuple[str, str] | None:
    """The pair of columns whose names most suggest a key, such as AccountId and accounts' Id."""
    offered: dict[str, list[tuple[Column, bool]]] = {}
    for column in right:
        for spelling, is_own in _spellings(column, right_names):
            offered.setdefault(spelling, []).append((column, is_own))
    best: tuple[int, tuple[str, str] | None] = (0, None)
    for column in left:
        for spelling, is_own in _spellings(column, left_names):
            for other, is_others_own in offered.get(spelling, ()):
                if family(column.type) == family(other.type) and (is_own or is_others_own):
                    # Two columns named just "id" usually identify different things.
                    score = 2 if spelling == "id" else 3 if spelling.endswith(_KEY_ENDINGS) else 1
                    if score > best[0]:
                        best = score, (column.name, other.name)
    return best[1]


def _spellings(column: Column, tables: Sequence[str]) -> list[tuple[str, bool]]:
    """Names that another table may use for this column, and whether each is its own."""
    own = _letters(re.sub(r"^[a-z]{1,2}_(?=\w{4})", "", column.name.lower()))
    if own not in _KEY_ENDINGS:
        return [(own, True)]
    singular = (re.sub(r"s$", "", re.sub(r"ies$", "y", _letters(table))) for table in tables)
    return [(own, True), *((table + own, False) for table in singular)]


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
