"""A settings model as a form: which input each setting gets, its words, and what is folded away.

Everything comes from the model's JSON Schema. Beside `x-kind` and `x-input`, a field may carry:

- `x-when`: `{setting: [values]}`. It is shown while that setting has one of those values, or with
  `"*"`, any value.
- `x-folded`: whether it stands under "More settings".
- `x-narrow`: it shares a line with a neighbour that is narrow too.
- `x-labels`: plain words for its choices.
- `x-placeholder`, `x-suggestions` (`{value: words}`), `x-multiline` and `x-widget`.
- For a list or map: `x-noun` names one item, `x-open` shows a blank one, and `x-headings` names
  a map's two sides.
- `x-needed`: it is required whenever it is shown.
- `x-values-of`: the sibling setting that names the columns whose values it offers.
- `x-start`: what a new list item holds for it.
"""

from typing import Any, Literal

from pydantic import BaseModel, Field

from prepline.operators.base import Operator
from prepline.server.forms.hints import hints_for
from prepline.server.forms.wording import noun_for, words_for
from prepline.server.messages import Message
from prepline.settings import as_written

Schema = dict[str, Any]
Widget = Literal[
    "text",
    "long_text",
    "number",
    "switch",
    "choice",
    "suggested",
    "column",
    "new_column",
    "expression",
    "variable",
    "template",
    "path",
    "code",
    "node",
    "several",
    "list",
    "map",
    "group",
    "variants",
    "conditions",
    "table",
]
SHOWN_AT_FIRST = 4

_PICKED = ("column", "new_column", "choice", "text", "number", "template")
_NEVER_FOLDED = ("list", "map", "conditions", "table", "code", "several", "column", "expression")
_NARROW = ("column", "new_column", "choice", "text", "number")
_PARTNERS = {"conditions": ["logic"], "table": ["columns"]}


class Choice(Message):
    value: str
    label: str


class Alternative(Message):
    """Settings that are used in place of those of the other alternatives."""

    label: str
    keys: list[str]


class Setting(Message):
    key: str = ""
    label: str = ""
    help: str | None = None
    widget: Widget = "text"
    is_required: bool = False
    is_folded: bool = False
    is_narrow: bool = False
    is_common: bool = False  # every node has it
    default: Any = None
    start: Any = None
    placeholder: str | None = None
    when: dict[str, list[str]] = Field(default_factory=dict)
    choices: list[Choice] = Field(default_factory=list)
    # The setting that names the node whose columns it uses; for code, its language.
    of: str | None = None
    values_of: str | None = None  # the setting that names the columns whose values it offers
    # Other settings of its group that its input also sets.
    partners: list[str] = Field(default_factory=list)
    noun: str = "item"  # what one item of a list or map is called
    starts_open: bool = False  # while a list or map is empty, it shows a blank item
    is_in_list: bool = False
    is_plain_when_one: bool = False  # a list of one value is written as that value
    is_one_line: bool = False  # a group whose few settings stand side by side
    between: str | None = None  # the sign between them
    item: "Setting | None" = None  # of a list; of a map, its values
    name: "Setting | None" = None  # a map's keys
    fields: "list[Setting]" = Field(default_factory=list)  # of a group
    alternatives: list[Alternative] = Field(default_factory=list)  # of a group
    variants: "list[Setting]" = Field(default_factory=list)
    tag: str | None = None  # the key whose value tells the variants apart
    # Until the user names it, a new column is named after these.
    named_after: list[str] = Field(default_factory=list)


def form_of(model: type[BaseModel]) -> Setting:
    schema = model.model_json_schema()
    common = Operator.model_fields if issubclass(model, Operator) else ()
    for key in common:
        schema["properties"][key]["x-common"] = True
    return _Reader(schema.get("$defs", {})).setting(schema)


class _Reader:
    def __init__(self, definitions: dict[str, Schema]) -> None:
        self._definitions = definitions
        self._open: list[str] = []  # the models being read, because one may hold itself

    def setting(self, given: Schema) -> Setting:
        schema = self._resolved(given)
        setting = self._shaped(schema)
        setting.widget = schema.get("x-widget", setting.widget)
        setting.help = given.get("description") or setting.help
        setting.default = as_written(schema.get("default"))
        setting.start = as_written(schema.get("x-start", setting.start))
        setting.placeholder = schema.get("x-placeholder")
        setting.when = as_written(schema.get("x-when", {}))
        if suggestions := schema.get("x-suggestions"):
            setting.choices = [Choice(value=v, label=words) for v, words in suggestions.items()]
            setting.widget = "suggested"
        return setting

    def _resolved(self, schema: Schema) -> Schema:
        """Without references, and without null as a choice: leaving a setting out says that."""
        rest = {k: v for k, v in schema.items() if k not in ("$ref", "anyOf", "oneOf")}
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            return self._resolved(self._definitions[name] | rest | {"x-model": name})
        given = schema.get("anyOf") or schema.get("oneOf") or ()
        choices = [choice for choice in given if choice != {"type": "null"}]
        if len(choices) == 1:
            return self._resolved(choices[0] | rest)
        return rest | {"anyOf": choices} if choices else rest

    def _shaped(self, schema: Schema) -> Setting:
        if "x-kind" in schema:
            return Setting(widget=schema["x-kind"], of=schema["x-input"])
        if "anyOf" in schema:
            return self._union(schema)
        if "enum" in schema or "const" in schema:
            return _choice(schema)
        match schema.get("type"):
            case "boolean" if "x-labels" in schema:
                return _choice(schema | {"enum": [False, True]})
            case "boolean":
                return Setting(widget="switch")
            case "integer" | "number":
                return Setting(widget="number")
            case "array":
                return self._list(schema)
            case "object" if "properties" not in schema:
                return self._map(schema)
            case "object" if schema.get("x-model") not in self._open:
                return self._group(schema)
        return Setting(widget="long_text" if schema.get("x-multiline") else "text")

    def _list(self, schema: Schema) -> Setting:
        items = self._resolved(schema.get("items") or {})
        item = self.setting(_inheriting(schema, items))
        if items.get("x-model") == "Condition":
            return Setting(widget="conditions", item=item, of=item.fields[0].of)
        if item.widget == "node":
            return Setting(widget="node", item=item)
        for group in (item, *item.variants):
            for field in group.fields:
                field.is_in_list = True
        return Setting(widget="several" if item.widget in _PICKED else "list", item=item)

    def _map(self, schema: Schema) -> Setting:
        values = schema.get("additionalProperties")
        item = self.setting(_inheriting(schema, values if isinstance(values, dict) else {}))
        name = self.setting(schema.get("propertyNames", {}))
        plain = {"column": "Column", "new_column": "Name", "expression": "Formula"}
        name.label, item.label = schema.get(
            "x-headings", [plain.get(name.widget, "Name"), plain.get(item.widget, "Value")]
        )
        name.is_required, item.is_required = True, item.widget != "text"
        name.is_in_list = item.is_in_list = True
        item.placeholder = item.placeholder or schema.get("x-placeholder")
        return Setting(widget="map", name=name, item=item)

    def _union(self, schema: Schema) -> Setting:
        parts = [self._resolved(_inheriting(schema, part)) for part in schema["anyOf"]]
        variants = [self.setting(part) for part in parts]
        widgets = {variant.widget for variant in variants}
        choices = [choice for variant in variants for choice in variant.choices]
        if widgets == {"choice"}:
            return Setting(widget="choice", choices=choices)
        if widgets <= {"choice", "text", "number", "switch"}:
            return Setting(widget="suggested" if choices else "text", choices=choices)
        if (
            len(variants) == 2
            and variants[1].widget == "several"
            and variants[1].item == variants[0]
        ):
            return variants[1].model_copy(update={"is_plain_when_one": True})
        tag = schema.get("discriminator", {}).get("propertyName")
        for variant, part in zip(variants, parts, strict=True):
            variant.label = _variant_label(variant, part)
            variant.help = part.get("description")
        return Setting(widget="variants", variants=variants, tag=tag)

    def _group(self, schema: Schema) -> Setting:
        model = schema.get("x-model") or schema.get("title", "")
        given = schema["properties"]
        hints = hints_for(model, given)
        # A model's own marks win over the words kept for it.
        parts = {key: hints.fields.get(key, {}) | _own(key, part) for key, part in given.items()}
        self._open.append(model)
        fields = [self._field(key, part, schema) for key, part in parts.items()]
        self._open.pop()
        _fold(fields, parts)
        alternatives = schema.get("x-alternatives", hints.alternatives)
        leading = {keys[0] for keys in alternatives.values()}
        for field in fields:
            field.starts_open = field.starts_open or field.is_required or field.key in leading
        is_one_line = len(fields) <= 2 and all(f.widget in _NARROW and not f.when for f in fields)
        return Setting(
            widget="group",
            fields=_with_names_suggested(fields),
            start={field.key: field.start for field in fields if field.start is not None},
            alternatives=[
                Alternative(label=label, keys=keys) for label, keys in alternatives.items()
            ],
            is_one_line=is_one_line,
            between=hints.between,
        )

    def _field(self, key: str, part: Schema, group: Schema) -> Setting:
        field = self.setting(part)
        field.key, field.label = key, part.get("title") or words_for(key)
        field.noun = part.get("x-noun") or noun_for(key)
        field.is_required = key in group.get("required", ()) or part.get("x-needed", False)
        field.starts_open = part.get("x-open", False)
        field.is_narrow = part.get("x-narrow", False)
        field.values_of = part.get("x-values-of")
        field.is_common = part.get("x-common", False)
        field.partners = _PARTNERS.get(field.widget, [])
        if key == "path" and field.widget == "template":
            field.widget = "path"
        if field.widget == "variable":
            field.choices = [Choice(value=t, label=t) for t in part.get("x-types", ())]
        return field


def _own(key: str, part: Schema) -> Schema:
    """Without the title that pydantic makes up where the model gives none."""
    made_up = key.replace("_", " ").title()
    return {name: mark for name, mark in part.items() if (name, mark) != ("title", made_up)}


def _fold(fields: list[Setting], parts: dict[str, Schema]) -> None:
    shown, partners = 0, [key for field in fields for key in field.partners]
    for field in (field for field in fields if field.key not in partners and not field.is_common):
        is_usual = field.is_required or field.widget in _NEVER_FOLDED or bool(field.when)
        is_late = not is_usual and shown >= SHOWN_AT_FIRST
        field.is_folded = parts[field.key].get("x-folded", is_late)
        shown += not (field.is_folded or field.widget == "node")


def _inheriting(outer: Schema, inner: Schema) -> Schema:
    """Words given for a list, map or union are for the choices inside it."""
    return inner | ({"x-labels": outer["x-labels"]} if "x-labels" in outer else {})


def _choice(schema: Schema) -> Setting:
    values = as_written(schema.get("enum") or [schema["const"]])
    labels = schema.get("x-labels", {})
    choices = [Choice(value=value, label=labels.get(value) or words_for(value)) for value in values]
    return Setting(widget="choice", choices=choices, start=values[0] if len(values) == 1 else None)


def _variant_label(variant: Setting, schema: Schema) -> str:
    if title := schema.get("title"):
        return words_for(title) if title == schema.get("x-model") else str(title)
    inner = (variant.item or variant).widget
    if variant.widget == "map":
        return "By name"
    if variant.item:
        return "Chosen columns" if inner == "column" else "A list"
    if inner == "choice" and len(variant.choices) == 1:
        return variant.choices[0].label
    return {"column": "A column", "expression": "A formula"}.get(inner, "One value")


def _with_names_suggested(fields: list[Setting]) -> list[Setting]:
    """A new column's name comes after the settings that it is named after."""
    names = [field for field in fields if field.widget == "new_column" and field.is_required]
    function = [field for field in fields if field.widget == "choice" and field.is_required][:1]
    column = [field for field in fields if field.widget == "column"][:1]
    if len(names) != 1 or not function:
        return fields
    names[0].named_after = [field.key for field in (*function, *column)]
    others = [field for field in fields if field is not names[0]]
    place = max(others.index(field) for field in (*function, *column)) + 1
    return [*others[:place], names[0], *others[place:]]
