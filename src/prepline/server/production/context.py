"""What the routes of this package share."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Path, Query

from prepline.runs.production.history import QueueFull
from prepline.runs.production.records import NotFound
from prepline.runs.production.service import Production
from prepline.server.access import Refusal
from prepline.server.context import TheStudio

PREFIX = "/api/v1"
MOST_ID = 2**53
Id = Annotated[int, Path(ge=1, le=MOST_ID)]
FLOW = "The flow's path in the project, such as `sales/orders.flow.yaml`."
FlowPath = Annotated[str, Query(description=FLOW)]


async def _production(studio: TheStudio) -> AsyncIterator[Production]:
    try:
        assert studio.production
        yield studio.production
    except NotFound as error:
        raise Refusal(error.message, 404) from None
    except QueueFull as error:
        raise Refusal(error.message, 429, {"Retry-After": "60"}) from None


TheProduction = Annotated[Production, Depends(_production)]
