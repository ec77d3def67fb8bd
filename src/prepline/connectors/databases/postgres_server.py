"""Connecting to PostgreSQL, with one snapshot for all reads, and errors that hold no secret."""

import hashlib
import os
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from prepline import trees
from prepline.connectors.databases.connections import Postgres, secret, without_secrets
from prepline.connectors.source import Site
from prepline.engines.jobs import current_job
from prepline.errors import PreplineError, missing_extra

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
except ImportError:
    raise missing_extra("postgres", "A PostgreSQL connection") from None

Connection = psycopg.Connection[tuple[Any, ...]]
# An open snapshot keeps the server from vacuuming, so an idle designer lets go of its own.
SECONDS_A_PREVIEW_HOLDS_A_SNAPSHOT = 30
_SECONDS_BETWEEN_CANCELS = 0.2
_WAITS_BEFORE_ANOTHER_TRY = 6
_SPELLINGS = (
    "SET TimeZone = 'UTC'; SET DateStyle = 'ISO, YMD'; SET IntervalStyle = postgres; "
    "SET extra_float_digits = 3; SET standard_conforming_strings = on"
)
_BEGIN_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# Either of these would let one table's rows come in another order each time.
_IN_ONE_ORDER = (
    "SET LOCAL synchronize_seqscans = off; SET LOCAL max_parallel_workers_per_gather = 0"
)


class Server:
    def __init__(self, name: str, settings: Postgres) -> None:
        self.name, self.settings = name, settings
        url = secret(name, "url_env", settings.url_env) if settings.url_env else ""
        try:
            from_url = conninfo_to_dict(url)
        except psycopg.Error:
            raise self._bad_url() from None  # the driver's message would quote it
        # An @ or / in a password that is not escaped puts the rest of it into these.
        port = str(from_url.get("port", "")).replace(",", "") or "0"
        if not port.isdigit() or any("@" in str(from_url.get(k, "")) for k in ("host", "dbname")):
            raise self._bad_url()
        password = settings.password_env and secret(name, "password_env", settings.password_env)
        given = {
            "host": settings.host,
            "port": settings.port,
            "dbname": settings.database,
            "user": settings.user,
            "password": password,
            "sslmode": settings.sslmode,
        }
        self._parameters: dict[str, Any] = {
            "application_name": "prepline",
            "connect_timeout": settings.timeout,
            "keepalives_idle": 30,  # so that a connection that vanishes is noticed
            "keepalives_interval": 10,
            "keepalives_count": 3,
            **from_url,
            **{key: value for key, value in given.items() if value},
            "client_encoding": "UTF8",
        }
        self._secrets = [url, self._parameters.get("password"), os.environ.get("PGPASSWORD")]

    def __reduce__(self) -> tuple[Any, ...]:
        """Another machine takes the secrets from its own environment."""
        return Server, (self.name, self.settings)

    def _bad_url(self) -> PreplineError:
        return PreplineError(
            f'the address of connection "{self.name}" should be like '
            "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with special characters "
            "percent-encoded. Correct the environment variable that url_env names."
        )

    @property
    def key(self) -> str:
        """The same for connections that reach one database as one user, with one search path."""
        names = ("host", "hostaddr", "port", "service", "dbname", "user", "options")
        parts = [str(self._parameters.get(name)) for name in names]
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

    def connect(self) -> Connection:
        try:
            connection: Connection = psycopg.connect(
                autocommit=True,
                prepare_threshold=None,
                cursor_factory=psycopg.RawCursor,  # a % in a name is then no placeholder
                **self._parameters,
            )
            connection.execute(f"{_SPELLINGS}; SET lock_timeout = {self.settings.timeout * 1000:d}")
        except psycopg.Error as error:
            raise PreplineError(
                f'cannot connect to "{self.name}": {without_secrets(error, self._secrets)}. '
                "Check the server, and the connection in prepline.toml."
            ) from None
        return connection

    @contextmanager
    def using(self, connection: Connection) -> Iterator[None]:
        """Lets the job cancel what runs inside, and explains its errors."""

        is_cancelling = threading.Lock()

        def cancel() -> None:
            with suppress(psycopg.Error):
                connection.cancel_safe(timeout=self.settings.timeout)
            time.sleep(_SECONDS_BETWEEN_CANCELS)
            is_cancelling.release()

        def interrupt() -> None:  # a request to cancel needs a connection, so it takes time
            if is_cancelling.acquire(blocking=False):
                threading.Thread(target=cancel, daemon=True).start()

        try:
            with current_job().task(interrupt):
                yield
        except psycopg.Error as error:
            current_job().check()
            raise PreplineError(self._explained(error, connection)) from None

    def _explained(self, error: psycopg.Error, connection: Connection) -> str:
        found = error.diag
        parts = (found.message_primary or str(error), found.message_detail, found.message_hint)
        told = without_secrets(". ".join(p.rstrip(".") for p in parts if p), self._secrets)
        if connection.broken or connection.closed:
            return f'the connection to "{self.name}" was lost: {told}. Try again.'
        if isinstance(error, psycopg.errors.LockNotAvailable):
            return (
                f'"{self.name}" is locked by another run or program. Try again when that is done, '
                "or raise the connection's `timeout`."
            )
        if isinstance(error, psycopg.IntegrityError):
            return f'"{self.name}" refused a row: {told}. Correct the rows, or filter them out.'
        way_out = " Leave it out with `columns`." if "generated column" in told else ""
        return f'"{self.name}" gave an error: {told}.{way_out}'

    @contextmanager
    def session(self) -> Iterator[Connection]:
        with closing(self.connect()) as connection, self.using(connection):
            yield connection


class Snapshot:
    """One moment of a database. Each read has its own connection, so none waits for another."""

    def __init__(self, server: Server, *, lapses: bool = False, name: str | None = None) -> None:
        self.server = server
        self._given_name = name  # of one that another process holds
        self._lapses = lapses
        self._lock = threading.Lock()
        self._held: tuple[str, weakref.finalize[[], Snapshot]] | None = None
        self._timer: threading.Timer | None = None
        self._failure = "", 0.0

    def name(self) -> str:
        if self._given_name:
            return self._given_name
        with self._lock:
            if self._held is None or not self._held[1].alive:
                keeper = self.server.connect()  # it locks no table, so it blocks no one
                release = weakref.finalize(self, keeper.close)
                with self.server.using(keeper):
                    keeper.execute(
                        f"{_BEGIN_READING}; SET LOCAL idle_in_transaction_session_timeout = 0"
                    )
                    name = keeper.execute("SELECT pg_export_snapshot()").fetchall()[0][0]
                self._held = name, release
            if self._lapses:
                if self._timer:
                    self._timer.cancel()
                self._timer = threading.Timer(SECONDS_A_PREVIEW_HOLDS_A_SNAPSHOT, self._held[1])
                self._timer.daemon = True
                self._timer.start()
            return self._held[0]

    def _join(self, connection: Connection) -> bool:
        name = trees.to_sql(trees.text(self.name()))
        try:
            connection.execute(
                f"{_BEGIN_READING}; SET TRANSACTION SNAPSHOT {name}; {_IN_ONE_ORDER}"
            )
        except (psycopg.DataError, psycopg.ProgrammingError, psycopg.OperationalError):
            connection.execute("ROLLBACK")
            return False
        return True

    def _connect(self) -> Connection:
        """Every edit plans again, and should not wait again for a server that does not answer."""
        message, until = self._failure
        if time.monotonic() < until:
            raise PreplineError(message)
        started = time.monotonic()
        try:
            return self.server.connect()
        except PreplineError as error:
            now = time.monotonic()
            self._failure = error.message, now + (now - started) * _WAITS_BEFORE_ANOTHER_TRY
            raise

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with closing(self._connect()) as connection, self.server.using(connection):
            is_joined = self._join(connection)
            if not is_joined and self._lapses and self._held:
                self._held[1]()
                is_joined = self._join(connection)
            if not is_joined:
                raise PreplineError(f'the connection to "{self.server.name}" was lost. Try again.')
            yield connection


def snapshot_of(site: Site, server: Server) -> Snapshot:
    key = ("snapshot", server.name, server.key)
    return site.remember(key, lambda: Snapshot(server, lapses=site.is_for_previews))
