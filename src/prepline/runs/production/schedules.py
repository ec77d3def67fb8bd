"""Cron schedules. A due time is queued and moved on in one transaction, so it runs exactly once."""

import sqlite3
import time
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import ConfigDict, Field

from prepline.errors import PreplineError, about, unknown
from prepline.flow.document import Engine
from prepline.runs.production.history import UNFINISHED, Order, end, enqueue
from prepline.runs.production.records import NotFound, Outcome, Record, Remark
from prepline.runs.state import State

SECONDS_LATE_IS_MISSED = 60
MOST_SCHEDULES = 100  # for each flow
_FIELDS = 'A schedule has five fields: minute, hour, day, month and weekday, as in "30 6 * * 1-5".'


class ScheduleSettings(Record):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(min_length=1, max_length=100, examples=["Weekday mornings"])
    cron: str = Field(max_length=200, description=_FIELDS, examples=["30 6 * * 1-5"])
    time_zone: str = Field("UTC", max_length=100, examples=["Europe/Paris"])
    variables: dict[str, Any] = Field({}, description="Those left out take their defaults.")
    engine: Engine | None = Field(None, description="By default, the flow's own.")
    retries: int = Field(0, ge=0, le=10, description="Never of a run that began to commit.")
    retry_minutes: int = Field(5, ge=0, le=1440, description="The wait before each retry.")
    catch_up: bool = Field(True, description="Run once for the times that the server missed.")
    webhook: str | None = Field(
        None, max_length=200, description="One named in prepline.toml, to call on failure."
    )
    is_paused: bool = False


class Schedule(ScheduleSettings):
    id: int
    flow: str
    changed_by: str
    in_words: str
    next_at: datetime | None


def _cron(cron: str, time_zone: str, after: float) -> CronSim:
    try:
        zone = ZoneInfo(time_zone)
    except (KeyError, ValueError, OSError):
        problem = unknown("time zone", time_zone, sorted(available_timezones()))
        raise PreplineError(problem, setting="time_zone") from None
    with about(setting="cron"):
        if len(cron.split()) != 5:
            raise PreplineError(f'"{cron}" is not a schedule. {_FIELDS}')
        try:
            return CronSim(cron, datetime.fromtimestamp(after, zone))
        except CronSimError as error:
            raise PreplineError(f'{str(error).lower()} in "{cron}". {_FIELDS}') from None


def times_after(cron: str, time_zone: str, after: float, count: int = 1) -> list[datetime]:
    # In the hour that repeats when clocks go back, the library can name a time that has passed.
    coming = (one for one in _cron(cron, time_zone, after) if one.timestamp() > after)
    if times := list(islice(coming, count)):
        return times
    raise PreplineError(f'"{cron}" names no day that exists.', setting="cron")


def in_words(cron: str) -> str:
    return _cron(cron, "UTC", 0).explain()


class Schedules:
    def __init__(self, state: State) -> None:
        self._state = state

    def all(self, flow: str | None = None) -> list[Schedule]:
        query = "SELECT * FROM schedules WHERE ?1 IS NULL OR flow = ?1 ORDER BY id"
        return [_schedule(row) for row in self._state.rows(query, [flow])]

    def get(self, id: int) -> Schedule:
        if rows := self._state.rows("SELECT * FROM schedules WHERE id = ?", [id]):
            return _schedule(rows[0])
        raise NotFound(f"there is no schedule {id}.")

    def add(self, flow: str, settings: ScheduleSettings, by: str) -> Schedule:
        if len(self.all(flow)) >= MOST_SCHEDULES:
            raise PreplineError(f"a flow has at most {MOST_SCHEDULES} schedules. Delete one.")
        query = "INSERT INTO schedules VALUES (NULL, ?, ?, ?, ?) RETURNING id"
        row = [flow, settings.model_dump_json(), by, _next_at(settings, time.time())]
        return self.get(self._state.rows(query, row)[0]["id"])

    def change(self, id: int, settings: ScheduleSettings, by: str) -> Schedule:
        query = "UPDATE schedules SET settings = ?, changed_by = ?, next_at = ? WHERE id = ?"
        row = [settings.model_dump_json(), by, _next_at(settings, time.time()), id]
        with self._state.transaction() as connection:
            connection.execute(query, row)
            if settings.is_paused:
                _call_off(connection, id, f"{by} paused its schedule.")
        return self.get(id)

    def delete(self, id: int, by: str) -> None:
        self.get(id)
        with self._state.transaction() as connection:
            connection.execute("DELETE FROM schedules WHERE id = ?", [id])
            _call_off(connection, id, f"{by} deleted its schedule.")

    def queue_due(self, order_for: Callable[[Schedule], Order], now: float) -> None:
        due = "SELECT * FROM schedules WHERE next_at <= ? ORDER BY next_at, id"
        if not self._state.rows(due, [now]):
            return
        with self._state.transaction() as connection:
            for schedule in map(_schedule, connection.execute(due, [now]).fetchall()):
                _fire(connection, schedule, order_for(schedule), now)
                moved = "UPDATE schedules SET next_at = ? WHERE id = ?"
                connection.execute(moved, [_next_at(schedule, now), schedule.id])


def _fire(connection: sqlite3.Connection, schedule: Schedule, order: Order, now: float) -> None:
    assert schedule.next_at
    query = f"SELECT id FROM runs WHERE schedule = ? AND {UNFINISHED}"
    earlier = connection.execute(query, [schedule.id]).fetchone()
    id = enqueue(connection, order)
    reason = None
    if earlier:
        reason = f"run {earlier['id']} of this schedule had not ended."
    elif now - schedule.next_at.timestamp() > SECONDS_LATE_IS_MISSED and not schedule.catch_up:
        reason = (
            f"the server was not running at {schedule.next_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC, "
            "and this schedule does not catch up."
        )
    if reason:
        end(connection, id, "skipped", Outcome(notices=[Remark(message=reason)]))


def _call_off(connection: sqlite3.Connection, schedule: int, reason: str) -> None:
    """Its waiting runs are cancelled. One that is under way goes on, but is not retried."""
    runs = connection.execute(
        f"""UPDATE runs SET instructions = json_set(instructions, '$.retries', 0)
        WHERE schedule = ? AND {UNFINISHED} RETURNING id, state""",
        [schedule],
    )
    for id, state in runs.fetchall():
        if state == "queued":
            end(connection, id, "cancelled", Outcome.saying(reason))


def _next_at(settings: ScheduleSettings, now: float) -> float | None:
    [coming] = times_after(settings.cron, settings.time_zone, now)
    return None if settings.is_paused else coming.timestamp()


def _schedule(row: sqlite3.Row) -> Schedule:
    settings = ScheduleSettings.model_validate_json(row["settings"])
    own = {key: row[key] for key in ("id", "flow", "changed_by", "next_at")}
    return Schedule(**dict(settings), **own, in_words=in_words(settings.cron))
