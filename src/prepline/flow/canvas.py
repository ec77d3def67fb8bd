"""What a flow keeps only for its canvas. None of it changes any rows."""

from typing import Annotated

from pydantic import Field

from prepline.settings import Model

Pair = Annotated[
    list[Annotated[float, Field(allow_inf_nan=False)]], Field(min_length=2, max_length=2)
]


class Note(Model):
    text: str = Field("", description="What the note says.")
    at: Pair = Field(description="Its top left corner.")
    size: Pair | None = Field(None, description="Its width and height.")


class Group(Model):
    label: str = Field("", description="The name on the frame.")
    nodes: list[str] = Field(description="The nodes inside the frame.")
