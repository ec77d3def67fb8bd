"""Routes of schedules."""

import time
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query

from prepline.runs.production.records import Run
from prepline.runs.production.schedules import Schedule, ScheduleSettings, in_words, times_after
from prepline.runs.production.service import Production, written_values
from prepline.runs.production.webhooks import webhook_names
from prepline.server.access import needs
from prepline.server.context import TheStudio, TheUser
from prepline.server.messages import Message
from prepline.server.production.context import FLOW, PREFIX, FlowPath, Id, TheProduction

router = APIRouter(prefix=f"{PREFIX}/schedules", tags=["Schedules"])


class NewSchedule(ScheduleSettings):
    pass


class ListedSchedule(Schedule):
    last_run: Run | None


class Schedules(Message):
    schedules: list[ListedSchedule]
    webhooks: list[str]


class Timetable(Message):
    in_words: str
    times: list[datetime]


@router.get("", summary="List schedules")
@needs("viewer")
def list_schedules(
    production: TheProduction,
    studio: TheStudio,
    flow: Annotated[str | None, Query(description=FLOW)] = None,
) -> Schedules:
    """Also names the webhooks that a schedule can call."""
    listed = []
    for schedule in production.schedules.all(flow):
        runs = production.history.find(schedule=schedule.id, limit=1)
        listed.append(ListedSchedule(**dict(schedule), last_run=runs[0] if runs else None))
    return Schedules(schedules=listed, webhooks=webhook_names(studio.project))


@router.get("/times", summary="Try a cron expression")
@needs("viewer")
def schedule_times(
    cron: Annotated[str, Query(max_length=200, examples=["30 6 * * 1-5"])],
    time_zone: Annotated[str, Query(max_length=100)] = "UTC",
) -> Timetable:
    """What it means, and its next three times."""
    return Timetable(times=times_after(cron, time_zone, time.time(), 3), in_words=in_words(cron))


@router.post("", status_code=201, summary="Add a schedule")
@needs("editor")
def add_schedule(
    body: NewSchedule, flow: FlowPath, production: TheProduction, user: TheUser
) -> Schedule:
    """Each of its runs takes the version that is live then."""
    return production.schedules.add(flow, _checked(production, flow, body), user.name)


@router.put("/{id}", summary="Change or pause a schedule")
@needs("editor")
def change_schedule(
    id: Id, body: NewSchedule, production: TheProduction, user: TheUser
) -> Schedule:
    """Replaces all its settings. Pausing cancels its runs that have not started."""
    settings = _checked(production, production.schedules.get(id).flow, body)
    return production.schedules.change(id, settings, user.name)


@router.delete("/{id}", status_code=204, summary="Delete a schedule")
@needs("editor")
def delete_schedule(id: Id, production: TheProduction, user: TheUser) -> None:
    """Cancels its runs that have not started. The history keeps the others."""
    production.schedules.delete(id, user.name)


@router.post("/{id}/run", status_code=202, summary="Run a schedule now")
@needs("runner")
def run_schedule(id: Id, production: TheProduction, user: TheUser) -> Run:
    """With its values and engine, and without its retries and webhook."""
    return production.start_scheduled(id, user.name)


def _checked(production: Production, flow: str, body: NewSchedule) -> ScheduleSettings:
    settings = body.model_copy(update={"variables": written_values(body.variables)})
    production.check_schedule(flow, settings)
    return settings
