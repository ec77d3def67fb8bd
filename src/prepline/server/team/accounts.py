"""The people of a team's server, with their roles and passwords."""

import re
import sqlite3
import threading
import time
import unicodedata
from dataclasses import dataclass
from datetime import datetime, timedelta

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from prepline.errors import PreplineError
from prepline.runs.state import State
from prepline.server.access import Role
from prepline.server.team import keys

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._@+-]{0,99}")
FEWEST_PASSWORD_CHARACTERS, MOST_PASSWORD_CHARACTERS = 12, 1_000
MOST_TOKENS = 50
LINK_IS_SPENT = "this link has been used, or is over 7 days old. Ask an admin for a new one."

hasher = PasswordHasher()
# Each hash takes 64 MB and a core, which previews need too.
_hashing = threading.BoundedSemaphore(2)


class WrongPassword(PreplineError):
    pass


@dataclass(frozen=True)
class Account:
    name: str
    role: Role
    has_password: bool
    last_seen: datetime | None
    tokens: int


class Accounts:
    def __init__(self, state: State) -> None:
        self._state = state

    def all(self) -> list[Account]:
        found = self._state.rows(
            "SELECT name, role, password_hash IS NOT NULL, last_seen, (SELECT count(*) FROM keys "
            "WHERE user = name AND kind = 'token') FROM users ORDER BY name"
        )
        return [
            Account(name, role, bool(has_password), keys.moment(seen), tokens)
            for name, role, has_password, seen, tokens in found
        ]

    def has_admin(self) -> bool:
        return bool(self._state.rows("SELECT 1 FROM users WHERE role = 'admin'"))

    def add(self, name: str, role: Role, password: str, *, is_first: bool = False) -> None:
        hashed = _hash(password, name)
        with self._state.transaction() as connection:
            if is_first and self.has_admin():
                raise PreplineError("this server has been set up already. Sign in.")
            _insert(connection, name, role, hashed)

    def invite(self, name: str, role: Role) -> str:
        """Gives the code of a link at which the new user chooses a password."""
        with self._state.transaction() as connection:
            _insert(connection, name, role, None)
            return keys.issue(connection, "link", name, keys.LINK_LASTS)

    def reset(self, name: str) -> str:
        """Ends their password, sessions and tokens. Gives the code of a link for a new password."""
        with self._state.transaction() as connection:
            _start_afresh(connection, name, None)
            return keys.issue(connection, "link", name, keys.LINK_LASTS)

    def set_password(self, name: str, password: str) -> None:
        """Ends their sessions and tokens too."""
        hashed = _hash(password, name)
        with self._state.transaction() as connection:
            _start_afresh(connection, name, hashed)

    def use_link(self, name: str, code: str, password: str) -> None:
        hashed = _hash(password, name)
        with self._state.transaction() as connection:
            query = "DELETE FROM keys WHERE kind = 'link' AND secret_hash = ? AND user = ?"
            if not connection.execute(query, [keys.digest(code), name]).rowcount:
                raise PreplineError(LINK_IS_SPENT)
            _start_afresh(connection, name, hashed)

    def change_password(self, name: str, old: str, new: str) -> str:
        """Ends their sessions, and gives a new one's secret. Their tokens go on working."""
        hashed = _hash(new, name)
        checked = self._check(name, old, "your current password is not that. Type it again.")
        with self._state.transaction() as connection:
            _require_unchanged(connection, name, checked)
            connection.execute("UPDATE users SET password_hash = ? WHERE name = ?", [hashed, name])
            connection.execute("DELETE FROM keys WHERE user = ? AND kind != 'token'", [name])
            return keys.issue(connection, "session", name, keys.SESSION_LASTS)

    def sign_in(self, name: str, password: str) -> str:
        """Gives a new session's secret."""
        checked = self._check(name, password, "the name or the password is wrong.")
        with self._state.transaction() as connection:
            _require_unchanged(connection, name, checked)
            return keys.issue(connection, "session", name, keys.SESSION_LASTS)

    def new_token(self, name: str, label: str, role: Role | None, lasts: timedelta | None) -> str:
        with self._state.transaction() as connection:
            _require_user(connection, name)
            if len(keys.tokens_of(self._state, name)) >= MOST_TOKENS:
                raise PreplineError(f"a user has at most {MOST_TOKENS} tokens. Revoke one first.")
            return keys.issue(connection, "token", name, lasts, label, role)

    def set_role(self, name: str, role: Role) -> None:
        with self._state.transaction() as connection:
            _require_user(connection, name)
            if role != "admin":
                _require_another_admin(connection, name)
            connection.execute("UPDATE users SET role = ? WHERE name = ?", [role, name])

    def remove(self, name: str) -> None:
        with self._state.transaction() as connection:
            _require_user(connection, name)
            _require_another_admin(connection, name)
            connection.execute("DELETE FROM users WHERE name = ?", [name])

    def _check(self, name: str, password: str, otherwise: str) -> str:
        """Gives the hash that the password matched."""
        query = "SELECT password_hash FROM users WHERE name = ? AND password_hash IS NOT NULL"
        found = self._state.rows(query, [name]) if NAME.fullmatch(name) else []
        with _hashing:
            try:
                if found:
                    hasher.verify(found[0][0], _as_bytes(password))
                    return str(found[0][0])
                hasher.hash(_as_bytes(password))  # so that the time does not tell which names exist
            except VerifyMismatchError:
                pass
        raise WrongPassword(otherwise)


def _hash(password: str, name: str) -> str:
    if not FEWEST_PASSWORD_CHARACTERS <= len(password) <= MOST_PASSWORD_CHARACTERS:
        raise PreplineError(
            f"a password has {FEWEST_PASSWORD_CHARACTERS} to {MOST_PASSWORD_CHARACTERS:,} "
            "characters. A few unrelated words make a good one."
        )
    if password.casefold() == name.casefold() or len(set(password)) < 4:
        raise PreplineError("that password is too easy to guess. Use a few unrelated words.")
    with _hashing:
        return hasher.hash(_as_bytes(password))


def _as_bytes(password: str) -> bytes:
    """Keyboards differ in how they compose an accented letter."""
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")


def _insert(connection: sqlite3.Connection, name: str, role: Role, hashed: str | None) -> None:
    if not NAME.fullmatch(name):
        raise PreplineError(
            "a user's name is an email address, or up to 100 of A to Z, digits and . _ + -"
        )
    try:
        values = [name, role, hashed, time.time()]
        connection.execute("INSERT INTO users VALUES (?, ?, ?, ?, NULL)", values)
    except sqlite3.IntegrityError:
        raise PreplineError(f'there is a user "{name}" already. Choose another name.') from None


def _start_afresh(connection: sqlite3.Connection, name: str, hashed: str | None) -> None:
    _require_user(connection, name)
    connection.execute("UPDATE users SET password_hash = ? WHERE name = ?", [hashed, name])
    connection.execute("DELETE FROM keys WHERE user = ?", [name])


def _require_user(connection: sqlite3.Connection, name: str) -> None:
    query = "SELECT 1 FROM users WHERE name = ?"
    if not (NAME.fullmatch(name) and connection.execute(query, [name]).fetchall()):
        raise PreplineError(f'there is no user "{name}".')


def _require_unchanged(connection: sqlite3.Connection, name: str, hashed: str) -> None:
    """A reset may have come while the password was being checked."""
    query = "SELECT 1 FROM users WHERE name = ? AND password_hash = ?"
    if not connection.execute(query, [name, hashed]).fetchall():
        raise WrongPassword("the password has just been changed. Sign in again.")


def _require_another_admin(connection: sqlite3.Connection, name: str) -> None:
    admins = connection.execute("SELECT name = ? FROM users WHERE role = 'admin'", [name])
    if [is_them for (is_them,) in admins] == [True]:
        raise PreplineError(f'"{name}" is the only admin. Make someone else an admin first.')
