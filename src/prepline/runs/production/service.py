"""Everything that a team's server does with published flows, behind one object."""

import time
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any, Self

from prepline.errors import Notice, PreplineError, raise_all
from prepline.flow.document import Engine, Flow
from prepline.plan.planner import values_of
from prepline.project import Project
from prepline.runs.confined import with_uploads
from prepline.runs.engines import refusals, unavailable
from prepline.runs.intent import intent_of
from prepline.runs.production import webhooks
from prepline.runs.production.dispatcher import Dispatcher
from prepline.runs.production.history import History, Order
from prepline.runs.production.records import Instructions, NotFound, Origin, Run, UsedValue
from prepline.runs.production.schedules import Schedule, Schedules, ScheduleSettings
from prepline.runs.production.snapshot import Snapshot
from prepline.runs.production.uploads import Uploads
from prepline.runs.production.versions import Version, Versions
from prepline.runs.state import State
from prepline.settings import as_written

DIGITS_THAT_A_FLOAT_KEEPS = 15


class Production:
    """Its queue is worked on while it is open as a context manager."""

    def __init__(self, project: Project, state: State) -> None:
        self._project = project
        self.versions = Versions(state, project)
        self.schedules = Schedules(state)
        self.history = History(state)
        self.uploads = Uploads(state)
        self._dispatcher = Dispatcher(project, state, lambda: self.queue_due(time.time()))

    def __enter__(self) -> Self:
        self._dispatcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._dispatcher.close()

    def start(
        self,
        path: str,
        by: str,
        variables: Mapping[str, Any] | None = None,
        uploads: Mapping[str, str] | None = None,
        *,
        engine: Engine | None = None,
        origin: Origin = "api",
        write: bool = True,
        key: str | None = None,
    ) -> Run:
        """Queues the live version. `uploads` holds the ids of `by`'s own, by variable."""
        number = self.versions.get(path).number
        flow = self.versions.flow(path, number)
        sent = {name: self.uploads.get(id, by) for name, id in (uploads or {}).items()}
        places = {name: f"{upload.id}/{upload.name}" for name, upload in sent.items()}
        told = _instructions(flow, variables or {}, engine, places)
        told.write = write
        self._require_sound(flow, told)
        return self._queued(Order(path, number, origin, by, told, request_key=key))

    def start_draft(
        self,
        flow: Flow,
        by: str,
        variables: Mapping[str, Any],
        *,
        engine: Engine | None = None,
        until: str | None = None,
        write: bool = True,
    ) -> Run:
        told = _instructions(flow, variables, engine)
        told.until, told.write = until, write
        self._require_sound(flow, told)
        draft = Snapshot(path=self._project.shown(flow.path), data=flow.data)
        return self._queued(Order(draft.path, None, "designer", by, told, draft))

    def start_scheduled(self, id: int, by: str) -> Run:
        """Now, with a schedule's values. Its own times are not affected."""
        order = self._order_for(self.schedules.get(id))
        self.versions.get(order.flow)
        order.instructions.retries, order.instructions.webhook = 0, None
        return self._queued(replace(order, origin="manual", started_by=by))

    def cancel(self, id: int, by: str) -> Run:
        if not self.history.stop(id, "cancelled", f"{by} cancelled it."):
            run = self.history.get(id)
            if not run.is_over:
                raise PreplineError(f"run {id} is committing, so it is too late to cancel it.")
            if run.state != "cancelled":
                raise PreplineError(f"run {id} has ended already. Its state is {run.state}.")
        self._dispatcher.wake()
        return self.history.get(id)

    def check_schedule(self, path: str, settings: ScheduleSettings) -> None:
        """Raises what would make each of its runs fail at the start."""
        if settings.is_paused:
            self.versions.get(path, 1)
            return
        flow = self.versions.flow(path)
        told = _instructions(flow, settings.variables, settings.engine)
        self._require_sound(flow, told)
        if told.engine != "duckdb":
            raise_all(refusals(flow, settings.variables, engine=told.engine, project=self._project))
        if settings.webhook:
            webhooks.address_of(self._project, settings.webhook)

    def broken_schedules(self, version: Version) -> list[Notice]:
        """Those that the newly live version cannot serve, for lack of a variable, say."""
        notices = []
        for schedule in self.schedules.all(version.flow):
            try:
                self.check_schedule(version.flow, schedule)
            except PreplineError as error:
                notices.append(Notice(f'the schedule "{schedule.name}" will fail: {error}'))
        return notices

    def queue_due(self, now: float) -> None:
        self.schedules.queue_due(self._order_for, now)

    def _order_for(self, schedule: Schedule) -> Order:
        """Refuses nothing: what is wrong has to show in the history, as a failed run."""
        try:
            number = self.versions.get(schedule.flow).number
        except NotFound:
            number = None
        flow = self.versions.flow(schedule.flow, number or 1)
        told = _instructions(flow, schedule.variables, schedule.engine)
        told.retries, told.retry_minutes = schedule.retries, schedule.retry_minutes
        told.webhook = schedule.webhook
        return Order(schedule.flow, number, "schedule", schedule.name, told, schedule=schedule.id)

    def _require_sound(self, flow: Flow, told: Instructions) -> None:
        files = {name: self.uploads.folder / place for name, place in told.uploads.items()}
        project, values = with_uploads(self._project, flow, files), told.given | files
        values_of(flow, values).check_all()
        targets = intent_of(flow, values, until=told.until, project=project).targets
        raise_all([PreplineError(one.problem, node=one.node) for one in targets if one.problem])
        if problem := unavailable(told.engine, self._project):
            raise problem

    def _queued(self, order: Order) -> Run:
        run = self.history.add(order)
        self._dispatcher.wake()
        return run


def _instructions(
    flow: Flow,
    variables: Mapping[str, Any],
    engine: Engine | None,
    uploads: Mapping[str, str] | None = None,
) -> Instructions:
    uploads = dict(uploads or {})
    given = written_values(variables)
    if both := given.keys() & uploads.keys():
        raise PreplineError(f'variable "{min(both)}" has a value and an upload. Give only one.')
    values = []
    for name in dict.fromkeys([*flow.variables, *given]):
        if name in uploads:
            values.append(UsedValue(name=name, value=uploads[name].split("/")[1], source="upload"))
        elif name in given:
            values.append(UsedValue(name=name, value=given[name], source="given"))
        else:
            default = getattr(flow.variables[name], "default", None)
            values.append(UsedValue(name=name, value=default, source="default"))
    engine = engine or flow.header.engine
    return Instructions(flow_name=flow.name, values=values, uploads=uploads, engine=engine)


def written_values(variables: Mapping[str, Any]) -> dict[str, Any]:
    """JSON values as a flow file would hold them."""
    written = {}
    for name, value in variables.items():
        if isinstance(value, float):
            number = Decimal(repr(value))
            if len(number.normalize().as_tuple().digits) > DIGITS_THAT_A_FLOAT_KEEPS:
                raise PreplineError(
                    f'variable "{name}": a JSON number this long may have lost digits. Put it in '
                    "quotes."
                )
            value = f"{number:f}"
        if value is not None:
            written[name] = as_written(value)
    return written
