"""Finds an operator by its `type`, importing only those that a flow uses.

A built-in operator is the module of this package that has its name and sets `OPERATOR`. Another
package adds one with an entry point in the group `prepline.operators`.
"""

import pkgutil
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from prepline import operators
from prepline.errors import PreplineError, unknown
from prepline.operators.base import Operator

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


@cache
def _modules() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(operators.__path__)]


@cache
def _entry_points() -> dict[str, "EntryPoint"]:
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group="prepline.operators")}


def _find(name: str) -> type[Operator] | None:
    if name in _modules():
        return getattr(import_module(f"{operators.__name__}.{name}"), "OPERATOR", None)
    return _entry_points()[name].load() if name in _entry_points() else None


@cache
def operator_class(name: str) -> type[Operator]:
    if found := _find(name):
        return found
    raise PreplineError(unknown("operator", name, all_operators()), setting="type")


@cache
def all_operators() -> dict[str, type[Operator]]:
    return {name: found for name in [*_modules(), *_entry_points()] if (found := _find(name))}
