"""The queue and the history of runs. Every change of a run's state is one transaction."""

import sqlite3
import time
from dataclasses import dataclass
from typing import Any

from prepline.errors import PreplineError
from prepline.runs.production.records import (
    Ending,
    Instructions,
    NotFound,
    Origin,
    Outcome,
    Remark,
    Run,
    RunStatus,
)
from prepline.runs.production.snapshot import Snapshot
from prepline.runs.state import State

MOST_WAITING = 100  # for each user
UNFINISHED = "state IN ('queued', 'running')"


class QueueFull(PreplineError):
    pass


@dataclass(frozen=True)
class Order:
    """A run to be queued: of a published version, or else of a draft."""

    flow: str
    version: int | None
    origin: Origin
    started_by: str
    instructions: Instructions
    draft: Snapshot | None = None
    schedule: int | None = None
    request_key: str | None = None


class History:
    def __init__(self, state: State) -> None:
        self._state = state

    def add(self, order: Order) -> Run:
        with self._state.transaction() as connection:
            id = _asked_before(connection, order)
            if id is None:
                _require_room(connection, order)
                id = enqueue(connection, order)
        return self.get(id)

    def get(self, id: int) -> Run:
        return _run(self._row(id))

    def find(
        self,
        *,
        flow: str | None = None,
        state: RunStatus | None = None,
        origin: Origin | None = None,
        by: str | None = None,
        schedule: int | None = None,
        before: int | None = None,
        limit: int = 50,
    ) -> list[Run]:
        """Newest first."""
        tests = {"flow =": flow, "state =": state, "origin =": origin, "schedule =": schedule}
        given = {
            test: v
            for test, v in (tests | {"started_by =": by, "id <": before}).items()
            if v is not None
        }
        where = " AND ".join(f"{test} ?" for test in given) or "true"
        query = f"SELECT * FROM runs WHERE {where} ORDER BY id DESC LIMIT ?"
        return [_run(row) for row in self._state.rows(query, [*given.values(), limit])]

    def order(self, id: int) -> Order:
        return _order(self._row(id))

    def running(self) -> list[Run]:
        return self.find(state="running", limit=-1)

    def start_next(self) -> int | None:
        """The oldest run that may start. Runs of one flow take turns, as they share targets."""
        startable = """SELECT min(id) FROM runs WHERE state = 'queued' AND not_before <= ?1
            AND flow NOT IN (SELECT flow FROM runs WHERE state = 'running')"""
        now = [time.time()]
        if self._state.rows(startable, now)[0][0] is None:  # so an idle server writes nothing
            return None
        started = self._state.rows(
            f"""UPDATE runs SET state = 'running', started_at = ?1, activity = 'Starting'
            WHERE id = ({startable}) RETURNING id""",
            now,
        )
        return started[0]["id"] if started else None

    def report(self, id: int, activity: str, node: str | None, progress: float) -> None:
        self._state.rows(
            """UPDATE runs SET activity = ?, node = ifnull(?, node), progress = max(progress, ?)
            WHERE id = ? AND state = 'running'""",
            [activity, node, progress, id],
        )

    def may_go_on(self, id: int) -> bool:
        query = "SELECT 1 FROM runs WHERE id = ? AND state = 'running' AND stop_as IS NULL"
        return bool(self._state.rows(query, [id]))

    def begin_commit(self, id: int) -> bool:
        """A run changes no target without this, and is never retried after it."""
        query = """UPDATE runs SET began_commit = 1, activity = 'Committing'
            WHERE id = ? AND state = 'running' AND stop_as IS NULL RETURNING id"""
        return bool(self._state.rows(query, [id]))

    def stop(self, id: int, ending: Ending, reason: str) -> bool:
        """Whether it is sure to change no target. A running one ends a moment later."""
        with self._state.transaction() as connection:
            asked = connection.execute(
                f"""UPDATE runs
                SET stop_as = ifnull(stop_as, ?), stop_reason = ifnull(stop_reason, ?)
                WHERE id = ? AND {UNFINISHED} AND NOT began_commit RETURNING state""",
                [ending, reason, id],
            ).fetchall()
            if asked and asked[0]["state"] == "queued":
                end(connection, id, ending, Outcome())
        return bool(asked)

    def finish(self, id: int, ending: Ending, outcome: Outcome) -> None:
        with self._state.transaction() as connection:
            end(connection, id, ending, outcome)

    def alerts_due(self) -> list[int]:
        return [row["id"] for row in self._state.rows("SELECT id FROM runs WHERE alert = 'due'")]

    def note_alert(self, id: int, said: str) -> None:
        self._state.rows("UPDATE runs SET alert = ? WHERE id = ?", [said, id])

    def forget_before(self, moment: float) -> None:
        self._state.rows("DELETE FROM runs WHERE ended_at < ?", [moment])

    def _row(self, id: int) -> sqlite3.Row:
        if rows := self._state.rows("SELECT * FROM runs WHERE id = ?", [id]):
            return rows[0]
        raise NotFound(f"there is no run {id}.")


def enqueue(
    connection: sqlite3.Connection, order: Order, *, attempt: int = 1, delay: float = 0
) -> int:
    now = time.time()
    row = vars(order) | {
        "instructions": order.instructions.model_dump_json(),
        "draft": order.draft and order.draft.model_dump_json(),
        "attempt": attempt,
        "state": "queued",
        "queued_at": now,
        "not_before": now + delay,
    }
    query = f"INSERT INTO runs ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    return connection.execute(query, [*row.values()]).lastrowid or 0


def end(connection: sqlite3.Connection, id: int, ending: Ending, outcome: Outcome) -> None:
    """The first ending stands. A retry or an alert is due in the same transaction."""
    row = connection.execute(f"SELECT * FROM runs WHERE id = ? AND {UNFINISHED}", [id]).fetchone()
    if row is None:
        return
    if row["stop_as"] and ending != "succeeded":
        ending, outcome = row["stop_as"], Outcome.saying(row["stop_reason"])
    order, alert = _order(row), None
    told = order.instructions
    if ending in ("failed", "interrupted"):
        if row["attempt"] <= told.retries and not row["began_commit"]:
            delay = told.retry_minutes * 60
            retry = enqueue(connection, order, attempt=row["attempt"] + 1, delay=delay)
            outcome.notices.append(Remark(message=f"run {retry} tries again."))
        elif told.webhook:
            alert = "due"
    connection.execute(
        """UPDATE runs SET state = ?1, outcome = ?2, alert = ?3, ended_at = ?4, draft = NULL,
        progress = iif(?1 = 'succeeded', 1, progress) WHERE id = ?5""",
        [ending, outcome.model_dump_json(), alert, time.time(), id],
    )


def _asked_before(connection: sqlite3.Connection, order: Order) -> int | None:
    query = "SELECT id, flow FROM runs WHERE started_by = ? AND request_key = ?"
    row = connection.execute(query, [order.started_by, order.request_key]).fetchone()
    if row and row["flow"] != order.flow:
        raise PreplineError(f"this key started run {row['id']}, of another flow. Use a new key.")
    return row["id"] if row else None


def _require_room(connection: sqlite3.Connection, order: Order) -> None:
    query = "SELECT count(*) FROM runs WHERE state = 'queued' AND started_by = ?"
    if connection.execute(query, [order.started_by]).fetchone()[0] >= MOST_WAITING:
        raise QueueFull(
            f"you have {MOST_WAITING} runs waiting, which is the limit. Wait, or cancel some."
        )


def _order(row: sqlite3.Row) -> Order:
    return Order(
        row["flow"],
        row["version"],
        row["origin"],
        row["started_by"],
        Instructions.model_validate_json(row["instructions"]),
        Snapshot.model_validate_json(row["draft"]) if row["draft"] else None,
        row["schedule"],
    )


def _run(row: sqlite3.Row) -> Run:
    outcome = Outcome.model_validate_json(row["outcome"] or "{}")
    told = Instructions.model_validate_json(row["instructions"])
    is_over, started = row["ended_at"] is not None, row["started_at"]
    targets = "unknown" if row["began_commit"] else "unchanged"
    if row["state"] == "succeeded":
        targets = "changed" if told.write and outcome.outputs else "unchanged"
    derived: dict[str, Any] = {
        "is_over": is_over,
        "is_stopping": bool(row["stop_as"]) and not is_over,
        "seconds": started and (row["ended_at"] or time.time()) - started,
        "targets": targets,
    }
    return Run(**dict(row) | dict(told) | dict(outcome) | derived)
