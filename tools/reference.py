"""Writes the generated parts of docs/ from the code. Run it with `make docs`."""

import inspect
import json
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel

from prepline.expressions.catalogue import CATEGORIES, FUNCTIONS
from prepline.expressions.variables import Variable
from prepline.flow.document import Header
from prepline.flow.schema import flow_schema
from prepline.operators.base import Category, Operator
from prepline.operators.registry import all_operators
from prepline.settings import as_written
from tools.spark_support import with_support_table

DOCS = Path(__file__).parent.parent / "docs"
Schema = dict[str, Any]

INTRODUCTION = """\
<!-- Generated from the code by `make docs`. Do not edit. -->
# Reference

[The flow file](#the-flow-file) · [Variables](#variables) · [Every node](#every-node) ·
[Operators](#operators) · [Functions](#functions)

In the tables, `a.b` is the key `b` inside the setting `a`, or inside each of its items.
For completion in an editor with YAML support, copy [flow.schema.json](flow.schema.json) beside a
flow and start the flow with `# yaml-language-server: $schema=flow.schema.json`."""
KINDS = {"new_column": "name", "template": "text with `${variables}`"}
TYPES = {"string": "text", "integer": "whole number", "boolean": "`true`, `false`"}


@dataclass(frozen=True)
class Setting:
    name: str
    schema: Schema
    is_required: bool

    @property
    def description(self) -> str:
        return str(self.schema.get("description", ""))

    @property
    def row(self) -> list[str]:
        default = as_written(self.schema.get("default"))
        shown = _code(default) if default and isinstance(default, str) else ""
        meaning = [self.description]
        for sibling, choices in self.schema.get("x-when", {}).items():
            scope = "Needed" if self.schema.get("x-needed") else "Only"
            meaning.append(f"{scope} with `{sibling}`: {', '.join(map(_code, choices))}.")
        needed = "required" if self.is_required else shown
        return [_code(self.name), _takes(self.schema), needed, " ".join(meaning)]


def settings_of(model: type[BaseModel]) -> list[Setting]:
    """Each setting, followed by those inside it. An operator's leave out what every node has."""
    schema = model.model_json_schema()
    is_operator = issubclass(model, Operator) and model is not Operator
    skipped = {*Operator.model_fields} if is_operator else {"type"} if model is Operator else ()
    found = _settings(schema, schema.get("$defs", {}), "")
    return [setting for setting in found if setting.name not in skipped]


def _settings(schema: Schema, definitions: Schema, prefix: str) -> Iterator[Setting]:
    if "$ref" in schema:
        others = dict(definitions)  # so that a model which holds itself is listed once
        schema, definitions = others.pop(schema["$ref"].rpartition("/")[2], {}), others
    for name, inner in schema.get("properties", {}).items():
        yield Setting(prefix + name, inner, name in schema.get("required", ()))
        yield from _settings(inner, definitions, f"{prefix}{name}.")
    for inner in (
        *schema.get("anyOf", ()),
        schema.get("items"),
        schema.get("additionalProperties"),
    ):
        if isinstance(inner, dict):
            yield from _settings(inner, definitions, prefix)


def _takes(schema: Schema) -> str:
    if "anyOf" in schema:
        return " or ".join(_takes(one) for one in schema["anyOf"] if one.get("type") != "null")
    if "enum" in schema or "const" in schema:
        return ", ".join(map(_code, schema.get("enum") or [schema["const"]]))
    if "x-kind" in schema:
        return str(KINDS.get(schema["x-kind"], schema["x-kind"]))
    if "$ref" in schema:
        return "settings"
    if schema.get("type") == "array":
        return f"list of {_takes(schema.get('items', {}))}"
    if schema.get("type") == "object":
        values = schema.get("additionalProperties")
        return f"mapping to {_takes(values)}" if isinstance(values, dict) else "mapping"
    kind = schema.get("type", "anything")
    return str(TYPES.get(kind, kind))


def _code(value: object) -> str:
    text = str(value)
    return f"`{text}`" if text and text == text.strip() else f"`{json.dumps(text)}`"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = [[cell.replace("|", r"\|").replace("\n", " ") for cell in line] for line in lines]
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _settings_table(model: type[BaseModel]) -> str:
    rows = [setting.row for setting in settings_of(model)]
    return _table(["Setting", "Takes", "Default", "Meaning"], rows)


def example_node(name: str, operator: type[Operator]) -> str:
    return f"type: {name}\n{textwrap.dedent(operator.example).strip()}"


def _operators() -> Iterator[str]:
    groups = {
        category: {n: kind for n, kind in all_operators().items() if kind.category == category}
        for category in get_args(Category)
    }
    links = [
        [c, ", ".join(f"[`{n}`](#{n})" for n in group)] for c, group in groups.items() if group
    ]
    yield _table(["Category", "Operators"], links)
    for group in groups.values():
        for name, operator in group.items():
            yield f"### {name}"
            yield inspect.cleandoc(operator.__doc__ or "")
            yield f"```yaml\n{example_node(name, operator)}\n```"
            yield _settings_table(operator)
            if operator.other_ports:
                ports = [[_code(port), rows] for port, rows in operator.other_ports.items()]
                yield _table(["Other port", "Rows"], ports)


def _functions() -> Iterator[str]:
    for category in CATEGORIES:
        rows = [
            [
                _code(function.signature),
                function.sentence,
                _code(function.example),
                "null" if function.result is None else _code(function.result),
            ]
            for function in FUNCTIONS
            if function.category == category
        ]
        yield f"### {category} functions"
        yield _table(["Function", "Meaning", "Example", "Result"], rows)


def reference() -> str:
    parts = [
        INTRODUCTION,
        "## The flow file",
        _settings_table(Header),
        "## Variables",
        "Each entry of `variables` has a name and these settings. See [Variables](variables.md).",
        _settings_table(Variable),
        "## Every node",
        "Each entry of `nodes` has a name, a `type` that names its operator, and these settings.",
        _settings_table(Operator),
        "## Operators",
        "An input is a node's name, or `node.port` for one of its other ports.",
        *_operators(),
        "## Functions",
        "An expression is a DuckDB SQL scalar expression, in which `$name` is a variable.",
        *_functions(),
    ]
    return "\n\n".join(parts) + "\n"


def generated() -> dict[Path, str]:
    schema = json.dumps(flow_schema(), indent=1, ensure_ascii=False) + "\n"
    return {DOCS / "reference.md": reference(), DOCS / "flow.schema.json": schema}


def spark_page() -> dict[Path, str]:
    page = DOCS / "spark.md"
    return {page: with_support_table(page.read_text(encoding="utf-8"))}


if __name__ == "__main__":
    for path, text in (generated() | spark_page()).items():
        path.write_text(text, encoding="utf-8", newline="\n")
