"""An operator from another package gets a working form from its model alone."""

from types import SimpleNamespace
from typing import Annotated, Literal

import pytest
from forming import choose, expect_saved, field, group, open_form, press
from playwright.sync_api import expect
from pydantic import Field

from prepline.operators import registry
from prepline.operators.base import Built, Operator
from prepline.server.forms.vocabulary import vocabulary
from prepline.settings import ColumnName, Model, NodeRef


class Hide(Model):
    do: Literal["hide"]
    column: ColumnName


class KeepEnd(Model):
    do: Literal["keep_end"]
    column: ColumnName
    letters: int = Field(ge=1)


class Mask(Operator):
    """Hide values."""

    category = "Columns"
    icon = "mask"
    example = "{input: people, steps: []}"

    input: NodeRef
    steps: list[Annotated[Hide | KeepEnd, Field(discriminator="do")]]

    def summary(self):
        return "masks"

    def build(self, node, port):
        rows = node.input(self.input)
        return Built(rows.all(), rows.order)


@pytest.fixture
def installed(monkeypatch):
    monkeypatch.setattr(
        registry, "_entry_points", lambda: {"mask": SimpleNamespace(load=lambda: Mask)}
    )
    caches = (registry.all_operators, registry.operator_class, vocabulary)
    for cached in caches:
        cached.cache_clear()
    yield
    for cached in caches:
        cached.cache_clear()


def test_a_list_of_variants(installed, designer):
    form = open_form(designer, "{type: mask, input: orders}")
    choose(form, "Kind of step 1", "Hide")
    choose(form, "Column", "region")
    choose(form, "Kind of step 1", "Keep end")
    field(form, "Letters").fill("0")
    expect(group(form, "step 1").get_by_role("alert")).to_contain_text("1")
    field(form, "Letters").fill("4")
    expect_saved(
        designer, "nodes/it/steps", [{"do": "keep_end", "column": "region", "letters": "4"}]
    )
    press(form, "Remove step 1")
    expect_saved(designer, "nodes/it/steps", [])
