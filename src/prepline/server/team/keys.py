"""Sessions, API tokens and one-time links: secrets that stand for a user. Only hashes are kept."""

import hashlib
import secrets
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from prepline.runs.state import State
from prepline.server.access import ROLES, Role, User

Kind = Literal["session", "token", "link"]
SESSION_LASTS = timedelta(days=14)
LINK_LASTS = timedelta(days=7)
TOKEN_PREFIX = "prepline_"  # so that a scanner can recognise one that has leaked
SECONDS_BETWEEN_NOTES_OF_USE = 60


@dataclass(frozen=True)
class Key:
    id: str
    label: str
    role: Role | None
    created: datetime
    expires: datetime | None
    last_used: datetime | None


def issue(
    connection: sqlite3.Connection,
    kind: Kind,
    user: str,
    lasts: timedelta | None,
    label: str = "",
    role: Role | None = None,
) -> str:
    """A new key's secret. It cannot be had again."""
    secret = (TOKEN_PREFIX if kind == "token" else "") + secrets.token_urlsafe(32)
    now = time.time()
    expires = now + lasts.total_seconds() if lasts else None
    # A token that has expired stays, so that its owner can see why it stopped working.
    connection.execute("DELETE FROM keys WHERE expires < ? AND kind != 'token'", [now])
    connection.execute(
        "INSERT INTO keys VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)",
        [secrets.token_hex(8), digest(secret), kind, user, label, role, now, expires],
    )
    return secret


def tokens_of(state: State, user: str) -> list[Key]:
    found = state.rows(
        "SELECT id, label, role, created, expires, last_used FROM keys "
        "WHERE kind = 'token' AND user = ? ORDER BY created DESC",
        [user],
    )
    return [
        Key(id, label, role, datetime.fromtimestamp(created, UTC), moment(expires), moment(used))
        for id, label, role, created, expires, used in found
    ]


def revoke_token(state: State, user: str, id: str) -> bool:
    query = "DELETE FROM keys WHERE kind = 'token' AND user = ? AND id = ? RETURNING id"
    return bool(state.rows(query, [user, id]))


def end_session(state: State, secret: str) -> None:
    state.rows("DELETE FROM keys WHERE secret_hash = ?", [digest(secret)])


def digest(secret: str) -> str:
    """A fast hash is enough for 256 random bits."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


class Holders:
    """Tells whose a key is. Nothing is cached, so a change counts from the very next request."""

    def __init__(self, state: State) -> None:
        self._state = state
        # Kept open: a look-up then takes microseconds, and never waits for a writer.
        self._connection = state.connect(for_any_thread=True)
        self._lock = threading.Lock()
        self._noted: dict[str, float] = {}
        self._writer = ThreadPoolExecutor(1)

    def holder(self, kind: Kind, secret: str) -> User | None:
        now = time.time()
        with self._lock:
            found = self._connection.execute(
                "SELECT id, name, users.role, keys.role FROM keys JOIN users ON name = user "
                "WHERE secret_hash = ? AND kind = ? AND (expires IS NULL OR expires > ?)",
                [digest(secret), kind, now],
            ).fetchall()
        for id, name, role, most in found:
            if kind != "link" and now - self._noted.get(id, 0) > SECONDS_BETWEEN_NOTES_OF_USE:
                self._noted[id] = now
                self._writer.submit(self._note_use, id, name, now)
            return User(name, min(role, most or role, key=ROLES.index), is_token=kind == "token")
        return None

    def close(self) -> None:
        self._writer.shutdown()
        self._connection.close()

    def _note_use(self, id: str, name: str, now: float) -> None:
        with self._state.transaction() as connection:
            connection.execute("UPDATE keys SET last_used = ? WHERE id = ?", [now, id])
            connection.execute("UPDATE users SET last_seen = ? WHERE name = ?", [now, name])
