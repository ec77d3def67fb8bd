"""What a node's form can offer from the project: files, sheets, tables, and what was detected."""

import os
from collections import Counter
from contextlib import suppress
from glob import has_magic
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import Field

from prepline.connectors.databases import connection_names, table_names
from prepline.connectors.readers.formats import format_of
from prepline.connectors.source import Source
from prepline.errors import PreplineError, plural
from prepline.files import NOT_SEARCHED
from prepline.flow.document import SUFFIX, Flow, load
from prepline.flow.node import split_port
from prepline.operators.select import Matching
from prepline.plan.planner import Plan, values_of
from prepline.plan.step import Step
from prepline.preview.previewer import Previewer
from prepline.project import Project
from prepline.server.forms import wording
from prepline.server.forms.layout import Choice
from prepline.server.messages import ColumnInfo, Message, TriedValues
from prepline.settings import as_written, validate

MOST_FILES = 2_000
MOST_FOLDERS = 500
_FILE_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".tab", ".gz", ".parquet", ".json", ".jsonl", ".ndjson"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
)
_DATA_SUFFIXES = (*_FILE_SUFFIXES, ".sqlite", ".sqlite3", ".db", ".duckdb", ".ddb")
_DATABASES = ("sqlite", "duckdb", "postgres")
_DELIMITED = ("csv", "tsv")
# The settings that only some kinds of file or database have.
_ONLY_FOR = {
    "table": _DATABASES,
    "sheet": ("excel",),
    "sheet_column": ("excel",),
    "header_row": (*_DELIMITED, "excel"),
    "delimiter": _DELIMITED,
    "encoding": _DELIMITED,
    "bom": _DELIMITED,
    "records": ("json", "jsonl"),
    "null_values": (*_DELIMITED, "excel", "json", "jsonl"),
}
_NOT_FOR_A_SERVER = ("path", "format", "file_column", "split_by")


class Detected(Message):
    """One thing that was found out about a file, as a setting that could be saved."""

    key: str
    value: Any
    words: str


class Offers(Message):
    choices: dict[str, list[Choice]] = Field(default_factory=dict)  # by setting
    # Settings that this file or database has no use for.
    unused: list[str] = Field(default_factory=list)
    detected: list[Detected] = Field(default_factory=list)
    columns: list[ColumnInfo] | None = None  # as they are read with no type declared
    # For a select: the columns that each of its rules picks.
    matched: dict[str, list[str]] = Field(default_factory=dict)
    flow: str | None = None  # for a subflow: the other flow's path in the project


def data_files(
    project: Project, folder: Path, endings: tuple[str, ...] = _DATA_SUFFIXES
) -> list[str]:
    """The data files and Delta tables in reach, nearest first, as a flow in `folder` names them."""
    found: list[Path] = []
    waiting = [project.root, *project.allowed]
    for visited, place in enumerate(waiting):
        if visited >= MOST_FOLDERS or len(found) >= MOST_FILES:
            break
        with suppress(OSError):
            for path in sorted(place.iterdir()):
                if path.name.startswith(".") or path.name in NOT_SEARCHED:
                    continue
                if path.name.lower().endswith(endings) or (
                    endings is _DATA_SUFFIXES and (path / "_delta_log").is_dir()
                ):
                    found.append(path)
                elif path.is_dir() and not path.is_symlink():
                    waiting.append(path)
    names = set()
    for path in found[:MOST_FILES]:
        with suppress(PreplineError, ValueError):  # out of reach, or on another drive
            project.resolve(path)
            names.add(Path(os.path.relpath(path, folder)).as_posix())
    return sorted(names, key=lambda name: (name.count("/"), name.casefold()))


def offers_for(
    flow: Flow, name: str, tried: TriedValues, project: Project, previewer: Previewer
) -> Offers:
    settings = flow.nodes[name].settings
    if settings.get("type") == "select":
        return Offers(matched=_matched(flow, settings, tried, previewer))
    if settings.get("type") == "subflow":
        return _of_another_flow(flow, settings, tried, project)
    offers = Offers()
    connections: dict[str, str] = {}
    with suppress(PreplineError):  # the node's own problems say what is wrong
        connections = dict(connection_names(project))
    connection = str(settings.get("connection") or "")
    path = _path_of(flow, settings.get("path"), tried, project)
    kind = connections.get(connection)
    if kind != "postgres":
        kind = _format(path, settings)
    is_source = settings.get("type") == "source"
    if is_source and (source := _opened(flow, name, tried, previewer)):
        detected = as_written(getattr(source, "detected", {}))
        kind = detected.get("format", kind)
        offers.detected = [_worded(*item) for item in detected.items() if item[1] not in (None, {})]
        offers.columns = [ColumnInfo.of(column) for column in source.columns]
    files = data_files(project, flow.folder)
    offers.choices = {
        "connection": [Choice(value=key, label=key) for key in connections],
        "path": _as_choices(_with_patterns(files) if is_source else files),
    } | _inside(kind, path, connection, project)
    offers.unused = [key for key, kinds in _ONLY_FOR.items() if kind not in kinds]
    offers.unused += _NOT_FOR_A_SERVER if kind == "postgres" else ()
    offers.unused += () if connections else ["connection"]
    return offers


def _with_patterns(files: list[str]) -> list[str]:
    """Before the files of one kind in a folder, the pattern that reads them all as one table."""

    def pattern_of(name: str) -> str:
        path = PurePosixPath(name)
        is_stackable = path.suffix.lower() in _FILE_SUFFIXES and not has_magic(str(path.parent))
        return f"{path.parent}/*{path.suffix}" if is_stackable and "/" in name else name

    sizes = Counter(map(pattern_of, files))
    offered = ([pattern_of(name)] * (sizes[pattern_of(name)] > 1) + [name] for name in files)
    return list(dict.fromkeys(chain.from_iterable(offered)))


def _matched(
    flow: Flow, settings: dict[str, Any], tried: TriedValues, previewer: Previewer
) -> dict[str, list[str]]:
    node, port = split_port(str(settings.get("input")))
    state = previewer.describe(flow, tried).get(node)
    columns = state.columns.get(port, ()) if state else ()
    matched = {}
    for key in ("keep_matching", "drop_matching"):
        with suppress(PreplineError):
            rule = validate(Matching, settings.get(key))
            matched[key] = [column.name for column in columns if rule.includes(column)]
    return matched


def _of_another_flow(
    flow: Flow, settings: dict[str, Any], tried: TriedValues, project: Project
) -> Offers:
    offers = Offers()
    flows = data_files(project, flow.folder, (SUFFIX,))
    names = {"path": [name for name in flows if name != flow.path.name]}
    with suppress(PreplineError):
        if path := _path_of(flow, settings.get("path"), tried, project):
            other = load(path)
            offers.flow = project.shown(path)
            names["node"] = list(other.nodes)
            names["inputs"] = sorted(other.nodes, key=lambda name: bool(other.nodes[name].inputs))
            names["variables"] = list(other.variables)
    offers.choices = {key: _as_choices(found) for key, found in names.items()}
    return offers


def _as_choices(names: list[str]) -> list[Choice]:
    return [Choice(value=name, label=name) for name in names]


def _path_of(flow: Flow, template: object, tried: TriedValues, project: Project) -> Path | None:
    if isinstance(template, str) and "://" not in template:
        with suppress(PreplineError):
            return project.resolve(values_of(flow, tried).fill(template, as_path=True), flow.folder)
    return None


def _format(path: Path | None, settings: dict[str, Any]) -> str:
    """A file that cannot be told counts as CSV, which has the most to set."""
    with suppress(PreplineError, OSError):
        return str(settings.get("format") or format_of(path or Path(str(settings.get("path")))))
    return "csv"


def _inside(
    kind: str, path: Path | None, connection: str, project: Project
) -> dict[str, list[Choice]]:
    with suppress(PreplineError, OSError):
        if kind == "postgres":
            return {"table": _as_choices(table_names(project, connection=connection))}
        if path and path.is_file() and kind in _DATABASES:
            return {"table": _as_choices(table_names(project, path=path))}
        if path and path.is_file() and kind == "excel":
            from prepline.connectors.readers.excel import sheet_names

            return {"sheet": _as_choices(sheet_names(path))}
    return {}


def _opened(flow: Flow, name: str, tried: TriedValues, previewer: Previewer) -> Source | None:
    """The source without its declared types, so that it opens even when one of them is wrong."""
    settings = flow.nodes[name].settings
    bare = {key: value for key, value in settings.items() if key not in ("types", "sample")}
    alone = flow.changed(flow.data | {"nodes": {name: bare}})

    def source_of(plan: Plan, _: Step) -> Source | None:
        return plan.with_cut(None).step(name).source

    with suppress(PreplineError):
        return previewer.examine(alone, name, source_of, variables=tried, scan=1)
    return None


def _worded(key: str, value: Any) -> Detected:
    if key == "delimiter" and value == "\t":
        value = "tab"
    match key:
        case "format":
            words = wording.FORMATS.get(value, value)
        case "delimiter":
            words = wording.SEPARATORS.get(value, value)
        case "encoding":
            words = value.upper() if value.startswith("utf") else value.capitalize()
        case "header_row":
            words = "None" if value == "0" else f"Row {value}"
        case "decimal":
            words = wording.DECIMAL_MARKS[value].partition(" ")[0]
        case "date_format":
            words = wording.DATE_FORMATS.get(value, value)
        case "types":
            words = plural(len(value), "column")
        case _:
            words = ", ".join(value) if isinstance(value, list) else str(value)
    return Detected(key=key, value=value, words=words)
