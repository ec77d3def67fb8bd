"""One node of a flow: its settings as written, and its operator if they are valid."""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from prepline.errors import PreplineError
from prepline.expressions.parse import parse_expression
from prepline.expressions.variables import Values
from prepline.operators.base import PRESENTATION, Operator
from prepline.operators.registry import operator_class
from prepline.settings import Reference, references, validate


@dataclass(frozen=True)
class Home:
    """What the settings of a node inside a subflow mean, seen from the outer flow."""

    folder: Path
    values: Values
    wires: dict[str, str]  # each input as its settings name it, with its name in the outer flow


@dataclass(frozen=True)
class Node:
    settings: dict[str, Any]
    kind: type[Operator] | None  # None where the type is unknown
    operator: Operator | None  # None where the settings have problems
    problems: tuple[PreplineError, ...]
    references: tuple[Reference, ...]
    key: str  # the same for nodes that give the same rows from the same input
    # These two are set only in the flow that a plan makes for itself.
    home: Home | None = None
    is_disabled: bool = False

    @property
    def inputs(self) -> list[Reference]:
        return [found for found in self.references if found.refers.kind == "node"]


def split_port(reference: str) -> tuple[str, str]:
    """`big.excluded` as its node and its port."""
    node, _, port = reference.partition(".")
    return node, port


def read_node(name: str, settings: object) -> Node:
    return _read(name, json.dumps(settings))


@lru_cache(maxsize=8192)
def _read(name: str, text: str) -> Node:
    settings = json.loads(text)
    kind, operator, problems = None, None, list[PreplineError]()
    try:
        if not isinstance(settings, dict) or not isinstance(settings.get("type"), str):
            settings = settings if isinstance(settings, dict) else {}
            raise PreplineError("a node needs a type, like {type: source, path: data.csv}.")
        kind = operator_class(settings["type"])
        operator = validate(kind, settings)
    except PreplineError as error:
        problems += error.problems
    found = tuple(references(kind, settings)) if kind else ()
    problems += filter(None, map(_syntax_problem, found))
    for problem in problems:
        problem.node = name
    key = json.dumps({key: value for key, value in settings.items() if key not in PRESENTATION})
    return Node(settings, kind, None if problems else operator, tuple(problems), found, key)


def _syntax_problem(found: Reference) -> PreplineError | None:
    if found.refers.kind == "expression":
        try:
            parse_expression(found.text)
        except PreplineError as error:
            error.setting = found.setting
            return error
    return None
