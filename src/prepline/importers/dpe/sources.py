"""Data source nodes: exported rows, or empty stand-ins, with the declared names and types."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from prepline.columns import NUMBERS, Column
from prepline.errors import PreplineError
from prepline.importers.dpe import values
from prepline.importers.dpe.data import lookup_field, spelt_in
from prepline.importers.dpe.draft import Settings, Step
from prepline.importers.dpe.fields import (
    DATA_TYPES,
    DATE,
    DATETIME,
    FLOAT,
    LIST,
    NUMBER,
    TEXT,
    UNKNOWN,
    Field,
    Table,
    Type,
)
from prepline.importers.dpe.joins import add_join, choose

_DELIMITERS = {
    "COMMA": ",",
    "BACKQUOTE": "`",
    "CARET": "^",
    "PIPE": "|",
    "SEMICOLON": ";",
    "TAB": "tab",
}
_AN_ID = re.compile(r"(^|[._])I[dD](__c)?$|[a-z0-9]I[dD](__c)?$")


@dataclass(frozen=True)
class Wanted:
    name: str  # in Salesforce
    alias: str
    type: Type = UNKNOWN  # as declared


def data_source(step: Step) -> Table:
    record = step.record
    wanted = [
        Wanted(
            item.needed("name"),
            item.text("alias") or item.needed("name"),
            item.choice("dataType", DATA_TYPES) if item.text("dataType") else UNKNOWN,
        )
        for item in record.records("fields")
    ]
    if not wanted:
        raise PreplineError("the data source has no fields.")
    declared: dict[str, Type] = {}
    for one in wanted:
        if one.type.kind and declared.setdefault(one.name.lower(), one.type) != one.type:
            raise PreplineError(f'the field "{one.name}" is listed with two types. Keep one.')
    if record.text("parentDataSource"):
        step.assume("The rows are read alone, without regard to parentDataSource.")
    if record.text("type").upper() == "CSV":
        rows, found = _read_csv(step, wanted)
    else:
        rows, found = read_object(step, record.needed("sourceName"), wanted)
    pairs = list(zip(wanted, found, strict=True))
    if lists := {
        f.column: values.as_list(values.of_field(f)).text for w, f in pairs if w.type == LIST
    }:
        step.assume("A multi-value field holds its values with semicolons between them.")
        step.then(rows, "lists", "formula", columns=lists)
    days = {f.column: "date" for w, f in pairs if (w.type, f.type) == (DATE, DATETIME)}
    rows.is_open = True  # the next export may have other columns
    fields = [(w.alias, replace(f, type=w.type) if w.type.kind else f) for w, f in pairs]
    return choose(step, rows, fields, days)


def _read_csv(step: Step, wanted: list[Wanted]) -> tuple[Table, list[Field]]:
    record, data = step.record, step.draft.data
    step.assume("The CSV file has a header row.")
    delimiter = {"delimiter": record.choice("CSVDelimiter", _DELIMITERS, "COMMA")}
    identifier = record.text("fileIdentifier")
    named = re.fullmatch(r"\{!\s*(\w+)\s*\}", identifier)
    variable = step.draft.variable(named[1]) if named else None
    name = record.text("sourceName") or step.name
    others = (variable.given.strip() if variable else identifier, record.text("filePath"))
    names = [name, *(PurePosixPath(other).stem for other in others)]
    name = next(filter(data.has, names), name)
    if variable is None:
        layout = {} if data.is_database else delimiter
        return _read(step, name, data.place(name) | layout, wanted, is_there=data.has(name))
    is_there = data.has(name) and not data.is_database
    place = data.place(name) if is_there else {}
    variable.file = place.get("path")
    if not is_there:
        step.warn(f"Give its file with --var {variable.name}=FILE.")
    read = {"path": f"${{{variable.name}}}", **delimiter}
    return _read(step, name, place | delimiter, wanted, is_there=is_there, instead=read)


def read_object(step: Step, name: str, wanted: list[Wanted]) -> tuple[Table, list[Field]]:
    """The object's rows with all their columns, and the column of each wanted field."""
    data = step.draft.data
    place = data.place(name)
    step.draft.needed.setdefault(name, {}).update(dict.fromkeys(w.name for w in wanted))
    header = data.header(name)
    related: dict[str, list[Wanted]] = {}
    for field in wanted:
        relationship, _, rest = field.name.partition(".")
        if rest:
            step.assume("A row whose lookup is empty is kept, with null in its related fields.")
        is_absent = rest and not spelt_in(header, field.name, field.alias)
        has_key = spelt_in(header, lookup_field(relationship))
        if is_absent and has_key:
            related.setdefault(relationship, []).append(field)
    joined = [field for fields in related.values() for field in fields]
    own = [field for field in wanted if field not in joined]
    keys = [Wanted(key, key, TEXT) for key in map(lookup_field, related)]
    rows, read = _read(step, name, place, [*own, *keys], is_there=data.has(name))
    found = dict(zip([*own, *keys], read, strict=True))
    for key, (relationship, fields) in zip(keys, related.items(), strict=True):
        other = _related_object(relationship)
        step.assume(f"{relationship} is looked up in the object {other}, by {key.name}.")
        theirs = [Wanted(rest := f.name.partition(".")[2], rest, f.type) for f in fields]
        is_needed = data.has(other) or other in step.draft.needed
        rows, read = look_up(step, rows, found[key], other, [Wanted("Id", "Id", TEXT), *theirs])
        if not is_needed:  # a relationship need not have its object's name, so no query can name it
            del step.draft.needed[other]
            step.lacks(name, ", ".join(field.name for field in fields))
        found |= zip(fields, read, strict=True)
    return rows, [found[field] for field in wanted]


def look_up(
    step: Step, rows: Table, key: Field, name: str, wanted: list[Wanted]
) -> tuple[Table, list[Field]]:
    """Matches `key` with the first wanted field of another object, and gives the others."""
    other, (their_key, *found) = read_object(step, name, wanted)
    needed = {field.column: field for field in (their_key, *found)}
    spare = rows.copy()
    other.is_open = True
    kept = choose(step, other, [(spare.spare(f"{name}_{c}").column, f) for c, f in needed.items()])
    names = dict(zip(needed, kept.columns, strict=True))
    joined, _ = add_join(step, rows, kept, [(key.column, names[their_key.column])], "lookup")
    return joined, [replace(field, column=names[field.column]) for field in found]


def _related_object(relationship: str) -> str:
    return re.sub("__r$", "__c", relationship)


def _read(
    step: Step,
    name: str,
    place: Settings,
    wanted: list[Wanted],
    *,
    is_there: bool,
    instead: Settings | None = None,
) -> tuple[Table, list[Field]]:
    """`instead` are the source's settings, where `place` is only a variable's default."""
    data, columns = step.draft.data, dict[str, Column]()
    if is_there:
        try:
            header = [column.name for column in data.columns(place)]
            guessed = [spelt_in(header, w.name, w.alias) for w in wanted if not w.type.kind]
            columns = {c.name: c for c in data.columns(place, [*filter(None, guessed)])}
        except PreplineError as error:
            step.warn(f"Its data cannot be read yet: {error.message}")
    found, types = [], dict[str, str]()
    for field in wanted:
        column = spelt_in([*columns], field.name, field.alias) or field.name
        if columns and column not in columns:
            step.lacks(name, column)
        found.append(_field(step, name, field, column, columns.get(column)))
        kind, is_doubted = found[-1].type.kind, column in columns and columns[column].doubt
        if kind and (field.type.kind or (kind == "text" and not is_doubted)):
            types[column] = kind
        elif (name, field.name) in step.draft.text_fields:
            types[column] = "text"
    names = list(dict.fromkeys([*columns, *(field.column for field in found)]))
    settings = {"type": "source", **(instead or place), "types": types}
    if not is_there and not instead:
        step.warn(f'"{data.shown(name)}" is missing or empty, so a stand-in is used.')
        settings = {"type": "enter_data", "columns": names, "types": types}
        settings["stands_in_for"] = data.shown(name)
    node = _shared(step, name, settings, {field.column for field in found})
    return Table(node, {column: Field(column) for column in names}), found


def _field(step: Step, name: str, wanted: Wanted, column: str, seen: Column | None) -> Field:
    """The field as its source is to read it."""
    kind = seen.kind if seen and not seen.is_empty else None
    if wanted.type == LIST:
        return Field(column, LIST if kind == "list" else TEXT)
    if wanted.type.kind:  # some tools export a date as its midnight
        return Field(
            column, DATETIME if (wanted.type, kind) == (DATE, "timestamp") else wanted.type
        )
    step.assume("A field with no dataType is typed by its data. Ids and checkboxes are text.")
    if _AN_ID.search(wanted.name) or (name, wanted.name) in step.draft.text_fields:
        return Field(column, TEXT)
    types = {**dict.fromkeys(NUMBERS, NUMBER), "float": FLOAT, "date": DATE, "timestamp": DATETIME}
    type = types.get(kind, TEXT) if kind else UNKNOWN
    if kind in ("decimal", "float"):
        step.draft.fractions.add((name, wanted.name))
    return Field(column, type, frozenset({(name, wanted.name)}))


def _shared(step: Step, name: str, settings: Settings, read: set[str]) -> str:
    """One node reads an object for all who agree about the types of the columns that they read."""
    nodes, readers = step.draft.nodes, step.draft.readers.setdefault(name, {})
    for reader, others in readers.items():
        known = nodes[reader]
        keys = {*known, *settings} - {"types", "columns"}
        if all(known.get(key) == settings.get(key) for key in keys) and all(
            known["types"].get(column) == settings["types"].get(column) for column in read & others
        ):
            others |= read
            known["types"] |= settings["types"]
            if "columns" in known:
                known["columns"] = list(dict.fromkeys(known["columns"] + settings["columns"]))
            return reader
    reader = step.draft.free_name(f"{name}_data")
    nodes[reader], readers[reader] = settings, read
    return reader
