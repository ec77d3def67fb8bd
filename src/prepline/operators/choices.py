"""Settings that apply only to some choices of another setting, such as `tiles` to `tile`."""

from collections.abc import Iterable
from typing import Any, Self

from pydantic import Field, model_validator

from prepline.settings import Model


def only_for(
    setting: str,
    choices: Iterable[str],
    description: str,
    default: Any = None,
    *,
    needed: bool = False,
    **more: Any,
) -> Any:
    """A field of a `WithChoices` model. Its form shows it only for these choices."""
    marks: dict[str, Any] = {"x-when": {setting: list(choices)}, "x-needed": needed}
    return Field(default, description=description, json_schema_extra=marks, **more)


class WithChoices(Model):
    @model_validator(mode="after")
    def _has_the_settings_of_its_choice(self) -> Self:
        for name, field in type(self).model_fields.items():
            marks: Any = field.json_schema_extra or {}
            for setting, choices in marks.get("x-when", {}).items():
                chosen, key = getattr(self, setting), field.alias or name
                is_given = getattr(self, name) != field.default
                if is_given and chosen not in choices:
                    raise ValueError(
                        f"`{key}` applies where {setting} is {' or '.join(choices)}, "
                        f"not {chosen}. Remove it."
                    )
                if marks["x-needed"] and chosen in choices and not is_given:
                    raise ValueError(f"{chosen} needs the setting `{key}`.")
        return self
