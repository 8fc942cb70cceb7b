"""The connection to the history: opening, transactions and locks."""

import hashlib
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa
from filelock import FileLock, Timeout

from psi_core.config.project import ProjectConfig
from psi_core.errors import HistoryError, InputError
from psi_core.history import migrations
from psi_core.logs import get_logger
from psi_core.redaction import describe
from psi_core.urls import create_engine, parse_url
from psi_core.wording import phrase

log = get_logger(__name__)
_LOCK_WAIT_SECONDS = 6 * 3600
_LOCK_POLL_SECONDS = 0.2
# Both kinds of lock belong to the session, so the server frees them when their holder dies.
_LOCK_SQL = {
    "postgresql": ("SELECT pg_try_advisory_lock(:key)", "SELECT pg_advisory_unlock(:key)"),
    "mysql": ("SELECT GET_LOCK(CONCAT('psi-', :key), 0)", "SELECT RELEASE_LOCK(CONCAT('psi-', :key))"),
}
_SESSION_SQL = {
    # Without keepalives, the lock of a host that lost power would be held for hours.
    # The connection is idle while the source counts, and a server's usual patience may be shorter than that.
    "postgresql": [
        "SET tcp_keepalives_idle = 60",
        "SET tcp_keepalives_interval = 10",
        "SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'",
    ],
    "mysql": ["SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", "SET SESSION wait_timeout = 28800"],
    # Otherwise a large write shuts readers out from when its cache is full, and not only while it commits.
    "sqlite": ["PRAGMA cache_spill = 25000"],
}


def open_history(config: ProjectConfig, *, create: bool = True) -> History:
    return History(config.history.get_secret_value(), create=create)


class History:
    """One connection, which also holds the locks: whoever loses a lock can no longer write."""

    def __init__(self, url: str, *, create: bool = True) -> None:
        """Without `create`, a SQLite file that does not exist reads as an empty history."""
        self._url = parse_url(url)
        self._backend = self._url.get_backend_name().replace("mariadb", "mysql")
        if self._backend not in _SESSION_SQL:
            raise InputError(f"The history can be kept in SQLite, PostgreSQL or MySQL, not {self._backend}.")
        self._file = Path(self._url.database or "") if self._backend == "sqlite" and self._url.database else None
        if self._file and not create and not self._file.exists():
            self._url, self._file = sa.make_url("sqlite://"), None
        self._lost = False
        # Messages are delivered in threads, which take turns on the one connection.
        self._turn = threading.RLock()
        with self._translated():
            self._connection = self._connect()
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def _connect(self) -> sa.Connection:
        if self._file:
            self._file.parent.mkdir(parents=True, exist_ok=True)
        # sqlite3 must leave BEGIN to us, or schema changes would not be atomic.
        sqlite = {"timeout": 120, "isolation_level": None, "check_same_thread": False}
        arguments = sqlite if self._backend == "sqlite" else {"connect_timeout": 15}
        connection = create_engine(self._url, connect_args=arguments).connect()
        for statement in _SESSION_SQL[self._backend]:
            connection.exec_driver_sql(statement)
        connection.commit()
        return connection

    def _migrate(self) -> None:
        with self.transaction(write=False) as connection:
            if migrations.is_current(connection):
                return
        with self.lock("migrations"), self.transaction() as connection:
            migrations.upgrade(connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._turn:
            self._lost = True
            self._connection.invalidate()
            self._connection.close()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
            return
        except sa.exc.DBAPIError as error:
            self._lost |= error.connection_invalidated
            cause = describe(error.orig or error)
        except OSError as error:
            cause = describe(error)
        raise HistoryError(phrase("error.history_unusable", detail=cause))

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[sa.Connection]:
        """Inside another transaction, it joins that one."""
        with self._turn:
            if self._lost:
                raise HistoryError(phrase("error.history_lost"))
            if self._connection.in_transaction():
                yield self._connection
                return
            with self._translated(), self._connection.begin():
                if self._backend == "sqlite":
                    self._connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                yield self._connection

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """A part of a transaction that is undone alone if it raises."""
        with self.transaction() as connection, connection.begin_nested():
            yield

    def reclaim(self, tables: Iterable[sa.Table]) -> None:
        """Rewrites the tables, so that deleted rows are gone from the database's files too."""
        names = ", ".join(table.name for table in tables)
        sql = {"sqlite": "VACUUM", "postgresql": f"VACUUM FULL {names}", "mysql": f"OPTIMIZE TABLE {names}"}
        # It cannot run in a transaction, so it gets a connection of its own.
        with self._translated(), self._connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql(sql[self._backend]).close()

    def read(self, query: sa.Executable) -> Sequence[Any]:
        with self.transaction(write=False) as connection:
            return connection.execute(query).all()

    def read_one(self, query: sa.Executable) -> sa.Row[Any] | None:
        with self.transaction(write=False) as connection:
            return connection.execute(query).first()

    def write(self, statement: sa.Executable, rows: Sequence[Mapping[str, Any]] | None = None) -> None:
        if rows is None or rows:
            with self.transaction() as connection:
                connection.execute(statement, rows)

    def insert(self, table: sa.Table, rows: Sequence[tuple[Any, ...]]) -> None:
        """Whole rows of numbers and text, handed straight to the driver, which is three times as fast for many."""
        markers = ", ".join("?" if self._backend == "sqlite" else "%s" for _ in table.columns)
        with self.transaction() as connection:
            connection.exec_driver_sql(f"INSERT INTO {table.name} VALUES ({markers})", list(rows))

    def put(self, table: sa.Table, **values: Any) -> None:
        """Update the row with this primary key, or insert it."""
        key = [column == values[column.name] for column in table.primary_key]
        with self.transaction() as connection:
            if not connection.execute(table.update().where(*key).values(values)).rowcount:
                connection.execute(table.insert().values(values))

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Waits for its turn, across processes and hosts."""
        with ExitStack() as held:
            take, free = self._lock_calls(name)
            deadline, announced = time.monotonic() + _LOCK_WAIT_SECONDS, False
            while not take():
                if time.monotonic() > deadline:
                    raise HistoryError(phrase("error.history_locked", name=name))
                if not announced:
                    log.info("Waiting for another run, which holds the lock on %s.", name)
                    announced = True
                time.sleep(_LOCK_POLL_SECONDS)
            held.callback(free)
            yield

    def monitor_lock(self, monitor: str) -> AbstractContextManager[None]:
        """Runs, backfills and baseline changes of one monitor take turns."""
        return self.lock(f"monitor {monitor}")

    def _lock_calls(self, name: str) -> tuple[Callable[[], bool], Callable[[], None]]:
        # MySQL's locks are shared by all the databases of a server.
        scope = "" if self._backend == "sqlite" else self._url.database
        key = int(hashlib.sha256(f"psi-monitor/{scope}/{name}".encode()).hexdigest()[:15], 16)
        if self._backend != "sqlite":
            take, free = (sa.text(sql).bindparams(key=key) for sql in _LOCK_SQL[self._backend])

            def free_unless_lost() -> None:
                with suppress(HistoryError):
                    self.read(free)

            return lambda: bool(self.read(take)[0][0]), free_unless_lost
        if not self._file:
            return lambda: True, lambda: None
        file = FileLock(Path(f"{self._file.resolve()}.locks", f"{key:x}"), thread_local=False)

        def take_file() -> bool:
            with self._translated(), suppress(Timeout):
                file.acquire(blocking=False)
            return file.is_locked

        return take_file, file.release
