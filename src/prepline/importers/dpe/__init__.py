"""Salesforce Data Processing Engine (DPE) definitions as flows."""

import json
import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from prepline.errors import Notice, PreplineError, plural
from prepline.flow.document import FORMAT_VERSION, Flow
from prepline.flow.layout import COLUMN, ROW, arrange
from prepline.importers.dpe.convert import convert
from prepline.importers.dpe.data import Data, relative
from prepline.importers.dpe.definition import MOST_BYTES, Record, read_definition
from prepline.importers.dpe.draft import Draft
from prepline.project import SETTINGS_FILE, Project

__all__ = ["MOST_BYTES", "Imported", "import_definition", "import_file"]
_NOTE_CHARACTERS, _NOTE_LINE_HEIGHT = 110, 20


@dataclass(frozen=True)
class Imported:
    flow: Flow  # not saved yet
    to_do: list[Notice]  # what stands between the user and a run
    exports: dict[str, str]  # where data is missing, with the SOQL query that would export it
    assumptions: list[Notice]  # each is in its node's description too

    def next_steps(self) -> Iterator[str]:
        if self.to_do:
            yield "\n".join(["To do:", *(f"  {notice}" for notice in self.to_do)])
        if self.exports:
            queries = (f"  {place}\n    {query}" for place, query in self.exports.items())
            yield "\n".join(["Export this data:", *queries])

    def summary(self) -> str:
        sentences = [f"The flow has {plural(len(self.flow.nodes), 'node')}."]
        if self.assumptions:
            sentences.append("Their descriptions say what was assumed.")
        if self.to_do:
            sentences.append("The note on the canvas says what is left to do.")
        return " ".join(sentences)

    def with_a_note(self) -> Flow:
        """The flow with its next steps above it on the canvas, for those who have no terminal."""
        if not (text := "\n\n".join(self.next_steps())):
            return self.flow
        lines = sum(1 + len(line) // _NOTE_CHARACTERS for line in text.split("\n"))
        height = (lines + 2) * _NOTE_LINE_HEIGHT
        note = {"text": text, "at": [0, -height - ROW // 2], "size": [3 * COLUMN, height]}
        return self.flow.changed(self.flow.data | {"notes": {"next_steps": note}})


def import_file(
    definition: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    data: str | os.PathLike[str] | None = None,
    connection: str | None = None,
    name: str | None = None,
) -> Imported:
    """For the person at this machine, whose data may be anywhere."""
    path, flow_path = Path(definition), Path(output).absolute()
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise PreplineError(f'cannot read the definition "{path}": {error.strerror}.') from None
    own = Project.at(flow_path.parent)
    place = None if data is None else Path(data).expanduser().resolve()
    is_outside = place and not any(place.is_relative_to(folder) for folder in own.reach)
    project = replace(own, allowed=(*own.allowed, place)) if place and is_outside else own
    imported = import_definition(
        content, path.name, flow_path, project, data=place, connection=connection, name=name
    )
    if place and is_outside:
        listed = json.dumps(relative(place, own.root), ensure_ascii=False)
        advice = (
            f"The data is outside the flow's folder. To allow it, put allowed_paths = [{listed}] "
            f"at the top of {own.root / SETTINGS_FILE}."
        )
        imported.to_do.insert(0, Notice(advice))
    return imported


def import_definition(
    content: bytes,
    file_name: str,
    flow_path: Path,
    project: Project,
    *,
    data: Path | None = None,
    connection: str | None = None,
    name: str | None = None,
) -> Imported:
    """Object X is X.csv in `data` (by default `data` beside the flow), or the table X."""
    if data and connection:
        raise PreplineError("give the data's folder or a connection, not both.")
    definition = read_definition(content, file_name, name)
    folder = flow_path.parent.resolve()
    place = None if connection else project.resolve(data or "data", folder)
    with closing(Data(project, folder, place, connection)) as store:
        draft = convert(definition, store)
        exports = dict(_exports(draft))
    general = list(_general_assumptions(definition))
    lines = [definition.text("description"), *(f"Assumed: {sentence}" for sentence in general)]
    about = {
        "name": definition.text("label") or file_name.partition(".")[0],
        "description": "\n".join(filter(None, lines)),
        "variables": {name: variable.settings() for name, variable in draft.variables.items()},
    }
    header = {"prepline": FORMAT_VERSION} | {key: value for key, value in about.items() if value}
    flow = Flow(header | {"nodes": draft.nodes}, flow_path)
    flow = flow.changed(flow.data | {"layout": arrange(flow)})
    assumptions = [
        *map(Notice, general),
        *(
            Notice(remark, f"variables.{name}")
            for name, variable in draft.variables.items()
            for remark in variable.remarks()
        ),
        *(Notice(text, node=s.name) for s in draft.steps.values() for text in s.assumptions),
    ]
    return Imported(flow, list(_to_do(draft, flow)), exports, assumptions)


def _general_assumptions(definition: Record) -> Iterator[str]:
    if definition.text("currencyConversion") == "Enabled":
        currency = definition.text("targetCurrencyIsoCode") or "one currency"
        yield f"Amounts are not converted to {currency}. Export them converted."


def _to_do(draft: Draft, flow: Flow) -> Iterator[Notice]:
    for step in draft.steps.values():
        yield from (Notice(text, node=step.name) for text in step.warnings)
    for name in flow.nodes:
        yield from (Notice(p.message, p.setting, name) for p in flow.problems_of(name))
    if unset := [name for name, variable in draft.variables.items() if variable.default is None]:
        yield Notice(f"A run needs a value for each variable with no default: {', '.join(unset)}.")


def _exports(draft: Draft) -> Iterator[tuple[str, str]]:
    for name, fields in draft.needed.items():
        header = draft.data.header(name)
        if not draft.data.has(name) or name in draft.incomplete:
            names = {field.lower(): field for field in [*(header or ()), *fields]}
            yield draft.data.shown(name), f"SELECT {', '.join(names.values())} FROM {name}"
