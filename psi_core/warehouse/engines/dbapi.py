"""Engines reached through a SQLAlchemy URL and a DB-API driver."""

from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from psi_core.urls import create_engine, parse_url
from psi_core.warehouse.engines.base import ColumnType, Engine


class DbApi(Engine):
    _connection: Any = None

    @property
    def url(self) -> sa.URL:
        return parse_url(self.address)

    def connect_args(self) -> dict[str, Any]:
        """Defaults, which the config's own arguments override."""
        return {}

    def setup_statements(self) -> list[str]:
        return self.config.setup

    def opening_statements(self) -> list[str]:
        """Run after the user's `setup`: they make the session read-only and set its time limit."""
        return []

    @cached_property
    def sqlalchemy(self) -> sa.Engine:
        return create_engine(self.url, connect_args={**self.connect_args(), **self.config.connect_args})

    def connect(self) -> Any:
        # The driver's own connection, so that % and : in SQL are never taken for parameters.
        return self.sqlalchemy.raw_connection()

    def _cursor(self) -> Any:
        if self._connection is None:
            connection = self.connect()
            with closing(connection.cursor()) as cursor:
                for statement in [*self.setup_statements(), *self.opening_statements()]:
                    cursor.execute(statement)
            # Settings made in a transaction would be lost at the first rollback.
            self.sqlalchemy.dialect.do_commit(connection)
            self._connection = connection
        return self._connection.cursor()

    def rows(self, sql: str) -> Sequence[Sequence[Any]]:
        with closing(self._cursor()) as cursor:
            cursor.execute(sql)
            rows: Sequence[Sequence[Any]] = cursor.fetchall()
        return rows

    def columns(self, relation: str) -> dict[str, ColumnType]:
        with closing(self._cursor()) as cursor:
            cursor.execute(f"SELECT * FROM {relation} WHERE 1 = 0")
            return {column[0]: self.column_type(column) for column in cursor.description}

    def column_type(self, description: Any) -> ColumnType:
        """From one entry of the cursor's description."""
        return ColumnType("text")

    def new_snapshot(self) -> None:
        if self._connection is not None:
            # The dialect knows whether its driver has transactions at all.
            self.sqlalchemy.dialect.do_rollback(self._connection)

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            # A pool would log the traceback of a connection that is already dead.
            with suppress(Exception):
                connection.invalidate() if hasattr(connection, "invalidate") else connection.close()
