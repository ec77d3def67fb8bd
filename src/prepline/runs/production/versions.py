"""Published versions. They never change, and the newest one of a flow is the one that runs."""

import sqlite3
import time
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from pydantic import Field

from prepline.errors import Notice, PreplineError
from prepline.flow.document import Flow
from prepline.project import Project
from prepline.runs.production.history import end
from prepline.runs.production.records import NotFound, Outcome, Record
from prepline.runs.production.snapshot import Snapshot, fixed
from prepline.runs.state import State

_VERSIONS = """
    SELECT flow, number, name, note, restores, published_by, published_at,
        NOT is_withdrawn AND number = (SELECT max(number) FROM versions WHERE flow = v.flow)
            AS is_live
    FROM versions v
"""


class Version(Record):
    flow: str
    number: int
    name: str
    note: str
    restores: int | None = Field(description="For a rollback: the version that it is a copy of.")
    published_by: str
    published_at: datetime
    is_live: bool


class Versions:
    def __init__(self, state: State, project: Project) -> None:
        self._state, self._project = state, project

    def all(self, flow: str) -> list[Version]:
        """Newest first."""
        rows = self._state.rows(f"{_VERSIONS} WHERE flow = ? ORDER BY number DESC", [flow])
        return [Version(**row) for row in rows]

    def live_ones(self) -> list[Version]:
        rows = self._state.rows(f"{_VERSIONS} WHERE is_live ORDER BY name COLLATE NOCASE")
        return [Version(**row) for row in rows]

    def get(self, flow: str, number: int | None = None) -> Version:
        """By default, the live one."""
        query = f"{_VERSIONS} WHERE flow = ?1 AND (number = ?2 OR ?2 IS NULL AND is_live)"
        if rows := self._state.rows(query, [flow, number]):
            return Version(**rows[0])
        if number is None:
            raise NotFound(f'"{flow}" is not published. An editor can publish it in the designer.')
        raise NotFound(f'"{flow}" has no version {number}.')

    def snapshot(self, flow: str, number: int | None = None) -> Snapshot:
        query = "SELECT snapshot FROM versions WHERE flow = ? AND number = ?"
        [(text,)] = self._state.rows(query, [flow, self.get(flow, number).number])
        return Snapshot.model_validate_json(text)

    def flow(self, flow: str, number: int | None = None) -> Flow:
        """With its detected settings filled in, and its subflows as they were."""
        return self.snapshot(flow, number).flow(self._project)

    def publish(
        self, flow: Flow, by: str, note: str = "", variables: Mapping[str, Any] | None = None
    ) -> tuple[Version, list[Notice]]:
        """`variables` only say which files to detect types from. They are not kept."""
        snapshot, notices = fixed(flow, variables or {}, self._project)
        return self._add(snapshot, flow.name, by, note), notices

    def roll_back(self, flow: str, number: int, by: str) -> Version:
        """Publishes a copy of an earlier version, so that the list tells what was live when."""
        earlier = self.get(flow, number)
        if earlier.is_live:
            raise PreplineError(f"version {number} is the live one already.")
        return self._add(self.snapshot(flow, number), earlier.name, by, earlier.note, number)

    def withdraw(self, flow: str, by: str) -> None:
        """Nothing can start the flow until it is published again, so waiting runs are cancelled."""
        number = self.get(flow).number
        with self._state.transaction() as connection:
            _require_no_schedule(connection, flow)
            query = "UPDATE versions SET is_withdrawn = 1 WHERE flow = ? AND number = ?"
            connection.execute(query, [flow, number])
            query = "SELECT id FROM runs WHERE flow = ? AND state = 'queued' AND draft IS NULL"
            for (id,) in connection.execute(query, [flow]).fetchall():
                end(connection, id, "cancelled", Outcome.saying(f"{by} withdrew its flow."))

    def _add(
        self, snapshot: Snapshot, name: str, by: str, note: str, restores: int | None = None
    ) -> Version:
        [(number,)] = self._state.rows(
            """INSERT INTO versions
                (flow, number, name, snapshot, note, restores, published_by, published_at)
            SELECT ?1, ifnull(max(number), 0) + 1, ?2, ?3, ?4, ?5, ?6, ?7
            FROM versions WHERE flow = ?1 RETURNING number""",
            [snapshot.path, name, snapshot.model_dump_json(), note, restores, by, time.time()],
        )
        return self.get(snapshot.path, number)


def _require_no_schedule(connection: sqlite3.Connection, flow: str) -> None:
    query = "SELECT 1 FROM schedules WHERE flow = ? AND next_at IS NOT NULL"
    if connection.execute(query, [flow]).fetchone():
        raise PreplineError("a schedule still runs this flow. Pause or delete it first.")
