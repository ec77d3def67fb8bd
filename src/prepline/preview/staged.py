"""Pending changes as operators. Their preview and Apply to canvas use the same ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from prepline.errors import PreplineError, unknown
from prepline.flow.document import Flow
from prepline.flow.edits.draft import unused_name
from prepline.preview.changes import (
    Change,
    ChangeType,
    ColumnChange,
    Drop,
    FilterRows,
    InsertColumn,
    Move,
    RemoveDuplicates,
    RemoveNulls,
    Rename,
    SortRows,
)
from prepline.preview.previewer import Previewer, Variables

Settings = dict[str, Any]


@dataclass(frozen=True)
class Staged:
    flow: Flow  # unsaved, with the new nodes in a branch of their own
    last: str  # the node whose rows show every change
    changes_of: dict[str, list[int]]  # each new node, with the places of its changes


def columns_at(previewer: Previewer, flow: Flow, reference: str, variables: Variables) -> list[str]:
    return previewer.examine(
        flow, reference, lambda _, step: step.relation.names, variables=variables, scan="auto"
    )


def stage(
    previewer: Previewer,
    flow: Flow,
    reference: str,
    changes: Sequence[Change],
    variables: Variables = None,
) -> Staged:
    """Make the changes below `node` or `node.port`."""
    columns = columns_at(previewer, flow, reference, variables)
    nodes = dict(flow.data["nodes"])
    changes_of = {}
    for settings, places in operators(columns, changes):
        name = unused_name(f"pending {settings['type']}", nodes)
        nodes[name] = settings | {"input": reference}
        changes_of[name], reference = places, name
    return Staged(flow.changed(flow.data | {"nodes": nodes}), reference, changes_of)


class ChangeError(PreplineError):
    def __init__(self, message: str, place: int) -> None:
        super().__init__(message, setting=f"change {place + 1}")
        self.place = place


@dataclass
class _Select:
    """Neighbouring changes to columns share one select node."""

    given: list[str]
    now: dict[str, str]  # each column's present name, with its name in the input
    types: dict[str, str] = field(default_factory=dict)
    conversion: Settings = field(default_factory=dict)

    def takes(self, change: ColumnChange) -> bool:
        """A node converts each column once, and all of them in one way."""
        if not self.types or not isinstance(change, ChangeType):
            return True
        return self.now[change.column] not in self.types and _conversion(change) == self.conversion

    def add(self, change: ColumnChange) -> None:
        pairs = list(self.now.items())
        match change:
            case ChangeType():
                self.types[self.now[change.column]] = change.to
                self.conversion = _conversion(change)
            case Rename():
                pairs = [(change.to if new == change.column else new, old) for new, old in pairs]
            case Drop():
                pairs = [pair for pair in pairs if pair[0] not in change.columns]
            case Move() if change.before != change.column:
                moved = pairs.pop(list(self.now).index(change.column))
                rest = [new for new, _ in pairs]
                pairs.insert(
                    len(rest) if change.before is None else rest.index(change.before), moved
                )
        self.now = dict(pairs)

    def settings(self) -> Settings:
        kept = list(self.now.values())
        is_kept = set(kept).__contains__
        is_in_order = kept == list(filter(is_kept, self.given))
        types = {name: kind for name, kind in self.types.items() if is_kept(name)}
        settings = {
            "type": "select",
            "columns": None if is_in_order else kept,
            # Naming what goes, where that is enough, lets a source gain columns later.
            "drop": [name for name in self.given if not is_kept(name)] if is_in_order else None,
            "types": types,
            "rename": {old: new for new, old in self.now.items() if new != old},
            **(self.conversion if types else {}),
        }
        return {key: value for key, value in settings.items() if value}


def _conversion(change: ChangeType) -> Settings:
    return change.model_dump(include={"on_error", "date_format", "decimal"}, exclude_defaults=True)


def operators(given: Sequence[str], changes: Sequence[Change]) -> list[tuple[Settings, list[int]]]:
    """The nodes that make the changes to these columns, each with the places of its changes."""
    columns = list(given)
    made: list[tuple[Settings | _Select, list[int]]] = []
    for place, change in enumerate(changes):
        if problem := _problem_with(change, columns):
            raise ChangeError(problem, place)
        if isinstance(change, ColumnChange):
            select = made[-1][0] if made else None
            if not isinstance(select, _Select) or not select.takes(change):
                select = _Select(columns, {name: name for name in columns})
                made.append((select, []))
            select.add(change)
            made[-1][1].append(place)
            columns = list(select.now)
        else:
            made.append((_settings(change), [place]))
            columns = [*columns, change.name] if isinstance(change, InsertColumn) else columns
    built = [(m.settings() if isinstance(m, _Select) else m, places) for m, places in made]
    # Changes may undo each other, as two renames can.
    return [(settings, places) for settings, places in built if settings != {"type": "select"}]


def _settings(
    change: InsertColumn | RemoveNulls | FilterRows | SortRows | RemoveDuplicates,
) -> Settings:
    match change:
        case InsertColumn():
            return {"type": "formula", "columns": {change.name: change.expression}}
        case RemoveNulls():
            conditions = [{"column": name, "operator": "is_not_null"} for name in change.columns]
            return {"type": "filter", "conditions": conditions}
    settings = change.model_dump(exclude={"kind"}, exclude_defaults=True)
    return {"type": change.kind} | {key: value for key, value in settings.items() if value}


def _problem_with(change: Change, columns: Sequence[str]) -> str | None:
    """What the operators could not report, or would put in terms that the user never typed."""
    used, new = list[str](), None
    match change:
        case InsertColumn():
            new = change.name
        case Rename():
            used, new = [change.column], change.to
        case ChangeType():
            used = [change.column]
        case Move():
            used = [change.column, *filter(None, [change.before])]
        case Drop():
            used = change.columns
            if set(used) >= set(columns):
                return "no column would be left. Keep at least one."
    if missing := set(used).difference(columns):
        return unknown("column", min(missing), columns)
    if new is None:
        return None
    if not new.strip():
        return "the column needs a name."
    twin = next((c for c in columns if c.lower() == new.lower() and c not in used), None)
    return twin and f'there is already a column "{twin}". Choose another name.'
