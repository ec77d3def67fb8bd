"""The JSON Schema of a flow file, for editors. It cannot see columns, so `check` finds more."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from prepline.expressions.variables import Variable
from prepline.flow.document import Header
from prepline.operators.registry import all_operators
from prepline.settings import Model


class _AsPeopleWrite(GenerateJsonSchema):
    """Prepline reads every scalar as text, where an editor sees `1000` and `true` with types."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def literal_schema(self, schema: core_schema.LiteralSchema) -> JsonSchemaValue:
        choices = schema["expected"]
        numbers = [int(choice) for choice in choices if str(choice).isdigit()]
        return {"enum": list(dict.fromkeys([*numbers, *choices]))}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value  # settings keep their order, and a default's keys too


def flow_schema() -> dict[str, Any]:
    operators = dict(sorted(all_operators().items()))
    models: list[type[Model]] = [Header, Variable, *operators.values()]
    found, shared = models_json_schema(
        [(model, "validation") for model in models], schema_generator=_AsPeopleWrite
    )
    references = {model: reference for (model, _), reference in found.items()}
    definitions = shared["$defs"]
    definitions["node"] = {
        "type": "object",
        "required": ["type"],
        "properties": {"type": {"enum": list(operators)}},
        # With if and then, an editor reports the faults of this operator alone.
        "allOf": [
            {
                "if": {"required": ["type"], "properties": {"type": {"const": name}}},
                "then": references[operator],
            }
            for name, operator in operators.items()
        ],
    }
    top: dict[str, Any] = definitions.pop(references[Header]["$ref"].rpartition("/")[2])
    for key, each in (("variables", references[Variable]), ("nodes", {"$ref": "#/$defs/node"})):
        setting = top["properties"][key]
        del setting["anyOf"]
        setting |= {"type": ["object", "null"], "additionalProperties": each}
    return {
        "$schema": _AsPeopleWrite.schema_dialect,
        **top,
        "title": "Prepline flow",
        "$defs": dict(sorted(definitions.items())),
    }
