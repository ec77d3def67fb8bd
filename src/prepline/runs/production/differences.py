"""What differs between two states of a flow, by node and setting. The canvas is left out."""

import json
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from prepline.flow.node import read_node
from prepline.plan.expand import INSIDE
from prepline.runs.production.records import Record
from prepline.runs.production.snapshot import Snapshot
from prepline.settings import Location, as_written, setting_name, without_defaults

_COMPARED_APART = ("nodes", "variables")
_NOT_FOR_RUNS = ("layout", "groups", "notes", "scenarios", "preview")
Change = Literal["added", "removed", "changed"]
Part = Literal["flow", "variable", "node", "detected"]


class SettingChange(Record):
    setting: str
    before: str | None
    after: str | None


class Difference(Record):
    part: Part = Field(description="`detected` is what publishing fixed for the source `name`.")
    name: str = Field(description="A node inside a subflow is `subflow/node`.")
    change: Change
    settings: list[SettingChange]


def differences(
    old: Snapshot | None, new: Snapshot, *, detected_too: bool = True
) -> list[Difference]:
    before, after = (dict(_parts(snapshot, "") if snapshot else ()) for snapshot in (old, new))
    found = []
    for key in after | before:
        part, name = key
        settings = list(_changes(before.get(key, {}), after.get(key, {}), ()))
        is_new, is_gone = key not in before, key not in after
        if (settings or is_new or is_gone) and (detected_too or part != "detected"):
            change: Change = "added" if is_new else "removed" if is_gone else "changed"
            found.append(Difference(part=part, name=name, change=change, settings=settings))
    return found


def _parts(snapshot: Snapshot, prefix: str) -> Iterator[tuple[tuple[Part, str], Any]]:
    data = snapshot.data
    header = {k: v for k, v in data.items() if k not in (*_COMPARED_APART, *_NOT_FOR_RUNS)}
    yield ("flow", prefix.removesuffix(INSIDE)), header
    for name, settings in _mapping(data.get("variables")).items():
        yield ("variable", prefix + name), settings
    for name, settings in _mapping(data.get("nodes")).items():
        kind = read_node(name, settings).kind  # saving drops defaults, which changes nothing
        yield ("node", prefix + name), without_defaults(kind, as_written(settings)) if kind else {}
        if name in snapshot.detected:
            yield ("detected", prefix + name), snapshot.detected[name]
        if name in snapshot.subflows:
            yield from _parts(snapshot.subflows[name], prefix + name + INSIDE)


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _changes(old: Any, new: Any, at: Location) -> Iterator[SettingChange]:
    if all(isinstance(side, dict | None) for side in (old, new)):
        old, new = old or {}, new or {}
        for key in new | old:
            yield from _changes(old.get(key), new.get(key), (*at, key))
        orders = [[key for key in side if key in old and key in new] for side in (old, new)]
        if at == ("columns",) and orders[0] != orders[1]:  # each formula sees those before it
            before, after = map(_spelt, orders)
            yield SettingChange(setting="columns (order)", before=before, after=after)
    elif _are_tables(old, new) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _changes(pair[0], pair[1], (*at, index))
    elif old != new:
        yield SettingChange(setting=setting_name(at), before=_spelt(old), after=_spelt(new))


def _are_tables(*sides: object) -> bool:
    return all(isinstance(s, list) and all(isinstance(i, dict) for i in s) for s in sides)


def _spelt(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if _are_tables(value) and isinstance(value, list):
        return "\n".join(", ".join(f"{k}: {_spelt(v)}" for k, v in i.items()) for i in value)
    return json.dumps(value, ensure_ascii=False)
