"""HiveServer2, Kyuubi and Spark's Thrift server, through impyla."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import Any

from psi_core.deadline import DeadlineError
from psi_core.errors import InputError
from psi_core.urls import parse_url
from psi_core.warehouse.engines.base import ColumnType, Failure, driver
from psi_core.warehouse.engines.hiveql import HiveQl
from psi_core.wording import phrase

_PORTS = {"hive": 10000, "kyuubi": 10009}
# From hive.server2.authentication, which is what administrators hand out, to impyla's names.
_MECHANISMS = {"NONE": "PLAIN", "CUSTOM": "PLAIN", "PAM": "PLAIN", "KERBEROS": "GSSAPI"}
_SPARK_ZONE = "spark.sql.session.timeZone"
# Opening a Kyuubi session can wait for YARN to start an engine.
_SHORTEST_SOCKET_TIMEOUT = 300


class Hive(HiveQl):
    _opened: ExitStack | None = None

    def _arguments(self) -> dict[str, Any]:
        url = parse_url(self.address)
        given = {**url.translate_connect_args(username="user"), **url.query, **self.config.connect_args}
        if "host" not in given:
            raise InputError(phrase("error.source_host"))
        mechanism = given.pop("auth", "NONE").upper()
        return {
            "port": _PORTS[url.get_backend_name()],
            "auth_mechanism": _MECHANISMS.get(mechanism, mechanism),
            "kerberos_service_name": "hive",
            "verify_cert": True,
            "timeout": max(self.config.timeout.total_seconds(), _SHORTEST_SOCKET_TIMEOUT),
            "retries": 1,
            **given,
        }

    @cached_property
    def cursor(self) -> Any:
        """In impyla a cursor is the session, so one is kept."""
        arguments = self._arguments()
        database, configuration = arguments.pop("database", None), arguments.pop("configuration", None)
        self._opened = ExitStack()
        connection = self._opened.enter_context(driver("impala.dbapi", "hive").connect(**arguments))
        cursor = connection.cursor(arguments.get("user"), configuration, close_finished_queries=False)
        self._opened.enter_context(cursor)
        for statement in [*([f"USE {self.quote(database)}"] if database else []), *self.config.setup]:
            cursor.execute(statement)
        # Spark reads a TIMESTAMP in the session's zone. It answers with a key and a value; Hive, with one column.
        if any(len(row) == 2 for row in self._execute(cursor, f"SET {_SPARK_ZONE}")):
            cursor.execute(f"SET {_SPARK_ZONE}={self.zone.key}")
        return cursor

    def _execute(self, cursor: Any, sql: str) -> Sequence[Sequence[Any]]:
        started = time.monotonic()
        cursor.execute_async(sql)
        try:
            while cursor.is_executing():
                elapsed = time.monotonic() - started
                if elapsed > self.config.timeout.total_seconds():
                    raise DeadlineError
                time.sleep(min(1, 0.005 + elapsed / 20))
        except DeadlineError, KeyboardInterrupt:
            cursor.cancel_operation()
            raise
        rows: Sequence[Sequence[Any]] = cursor.fetchall()
        return rows

    def rows(self, sql: str) -> Sequence[Sequence[Any]]:
        return self._execute(self.cursor, sql)

    def columns(self, relation: str) -> dict[str, ColumnType]:
        if relation == self.config.table or relation.startswith("("):
            # Hive puts the alias before each name.
            self.rows(f"SELECT * FROM (SELECT * FROM {relation}) psi_all LIMIT 0")
            return {
                name.removeprefix("psi_all."): self.column_type(kind if scale is None else f"{kind}({digits},{scale})")
                for name, kind, _, _, digits, scale, _ in self.cursor.description
            }
        # In strict mode, Hive refuses any SELECT without a partition filter.
        columns = {}
        for name, kind, *_ in self.rows(f"DESCRIBE {relation}"):
            if not (kind or "").strip():
                break
            columns[name.strip()] = self.column_type(kind.strip())
        return columns

    def close(self) -> None:
        self.__dict__.pop("cursor", None)
        opened, self._opened = self._opened, None
        if opened:
            # A session that is already lost cannot be closed.
            with suppress(Exception):
                opened.close()

    def classify(self, error: Exception) -> Failure:
        # Retrying a wrong password can lock the account.
        if any(sign in str(error) for sign in ("Bad status", "SASL", "CERTIFICATE")):
            return "refused"
        lost = isinstance(error, OSError) or type(error).__name__ == "TTransportException"
        passing = "Invalid SessionHandle" in str(error) or getattr(error, "code", None) in (502, 503, 504)
        return "unavailable" if lost or passing else "refused"
