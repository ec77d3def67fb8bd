"""What the routes of this package share."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import Depends, Path, Query
from pydantic import model_validator
from pydantic_core import to_json

from prepline.runs.production.history import QueueFull
from prepline.runs.production.records import NotFound
from prepline.runs.production.service import Production
from prepline.server.access import Refusal
from prepline.server.context import TheStudio
from prepline.server.messages import Message

PREFIX = "/api/v1"
MOST_ID = 2**53
Id = Annotated[int, Path(ge=1, le=MOST_ID)]
FLOW = "The flow's path in the project, such as `sales/orders.flow.yaml`."
FlowPath = Annotated[str, Query(description=FLOW)]


class Kept(Message):
    """A request whose text goes into the database."""

    @model_validator(mode="before")
    @classmethod
    def _require_whole_text(cls, given: Any) -> Any:
        try:
            to_json(given)
        except ValueError:
            raise ValueError("this holds broken text, or is nested too deeply.") from None
        return given


async def _production(studio: TheStudio) -> AsyncIterator[Production]:
    try:
        assert studio.production
        yield studio.production
    except NotFound as error:
        raise Refusal(error.message, 404) from None
    except QueueFull as error:
        raise Refusal(error.message, 429, {"Retry-After": "60"}) from None


TheProduction = Annotated[Production, Depends(_production)]
