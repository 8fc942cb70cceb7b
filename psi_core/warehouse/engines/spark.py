"""Spark SQL through PySpark: in this process, on a cluster, or over Spark Connect."""

import atexit
import logging
import re
import shutil
import tempfile
import uuid
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from psi_core.deadline import within
from psi_core.logs import get_logger
from psi_core.redaction import protect
from psi_core.warehouse.engines.base import ColumnType, Failure, JsonColumn, driver
from psi_core.warehouse.engines.hiveql import HiveQl

log = get_logger(__name__)

_QUIET = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "FATAL"}
# Spark's exceptions have no class for a cluster, a metastore or a file that went away.
_PASSING = re.compile(
    "UNAVAILABLE|RETRIES_EXCEEDED|INVALID_HANDLE|stopped SparkContext|SparkContext was shut down|unresponsive"
    "|Connection refused|Could not connect to meta store|ExecutorLostFailure|FILE_NOT_EXIST|FileNotFoundException"
)


def master_of(url: str) -> str | None:
    """None leaves the choice to spark-submit or spark-defaults.conf."""
    place = url.partition("://")[2].rstrip("/")
    if place == "local":
        return "local[*]"
    if not place or re.fullmatch(r"local\[.*\]|yarn|k8s://.*", place):
        return place or None
    return f"spark://{place}" if ":" in place else f"spark://{place}:7077"


def _local_settings() -> dict[str, str]:
    settings = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    # With no metastore configured, Spark makes one in the working directory, whose lock would stop a second run.
    if not Path("metastore_db").exists():
        scratch = tempfile.mkdtemp(prefix="psi-monitor-")
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)
        settings["spark.driver.defaultJavaOptions"] = f'"-Dderby.system.home={Path(scratch).as_posix()}"'
    return settings


class Spark(HiveQl):
    dialect = "spark"

    def connect(self) -> Any:
        """A session of our own, so that our settings never reach the caller's. The context outlives it."""
        sessions, master = driver("pyspark.sql", "spark").SparkSession, master_of(self.address)
        try:
            shared = sessions.active()
        except driver("pyspark.errors", "spark").PySparkRuntimeError:
            local = _local_settings() if (master or "").startswith("local") else {}
            settings = {**_QUIET, **local, **({"spark.master": master} if master else {}), **self.config.connect_args}
            shared = sessions.builder.appName("psi-monitor").enableHiveSupport().config(map=settings).getOrCreate()
        running = shared.sparkContext.master
        if master and running.partition("[")[0] != master.partition("[")[0]:
            log.warning("This process already has a Spark session on %s, which is used instead of %s.", running, master)
        return shared.newSession()

    @cached_property
    def session(self) -> Any:
        # Nothing here goes through pandas, and a failure to connect is reported as an error.
        warnings.filterwarnings("ignore", r"PySpark does not yet fully support pandas|\[RETRIES_EXCEEDED")
        session = self.connect()
        # PySpark would log each failed query with its stack trace, unredacted.
        logging.getLogger("SQLQueryContextLogger").disabled = True
        session.conf.set("spark.sql.session.timeZone", self.zone.key)
        for name, value in self.config.connect_args.items():
            # The rest can only be set as a context starts.
            if session.conf.isModifiable(name) or name.startswith("spark.sql.catalog."):
                session.conf.set(name, value)
        for statement in self.config.setup:
            session.sql(statement)
        return session

    def _mark(self, session: Any, tag: str) -> None:
        session.sparkContext.setJobGroup(tag, "psi-monitor", interruptOnCancel=True)

    def _cancel(self, session: Any, tag: str) -> None:
        session.sparkContext.cancelJobGroup(tag)

    def _run[T](self, sql: str, read: Callable[[Any], T]) -> T:
        session, tag = self.session, f"psi-{uuid.uuid4().hex}"

        def work() -> T:
            # A mark belongs to the thread, so the caller's own jobs are never cancelled.
            self._mark(session, tag)
            return read(session.sql(sql))

        return within(self.config.timeout, work, lambda: self._cancel(session, tag))

    def rows(self, sql: str) -> Sequence[Sequence[Any]]:
        rows: Sequence[Sequence[Any]] = self._run(sql, lambda frame: frame.collect())
        return rows

    def columns(self, relation: str) -> dict[str, ColumnType]:
        types = self._run(f"SELECT * FROM {relation}", lambda frame: frame.dtypes)
        return {name: ColumnType("instant") if kind == "timestamp" else self.column_type(kind) for name, kind in types}

    def close(self) -> None:
        self.__dict__.pop("session", None)

    def classify(self, error: Exception) -> Failure:
        return "unavailable" if isinstance(error, ConnectionError) or _PASSING.search(str(error)) else "refused"

    def explain(self, error: Exception) -> str:
        if "JAVA_GATEWAY_EXITED" in str(error):
            return "Spark did not start. It needs Java 17 or later, on the PATH or at JAVA_HOME."
        # The first line from Py4J or gRPC only says that a call failed.
        wrapped = re.match(r'An error occurred while calling.*\n: (.*)|<_\w+ of RPC[^"]*"(.*)"', str(error))
        return super().explain(Exception(wrapped[1] or wrapped[2]) if wrapped else error)

    def timestamp(self, wall_time: datetime) -> str:
        return f"TIMESTAMP_NTZ '{wall_time:%Y-%m-%d %H:%M:%S}'"

    def instant(self, utc: datetime) -> str:
        return f"TIMESTAMP '{utc:%Y-%m-%d %H:%M:%S}+00:00'"

    def count_if(self, condition: str) -> str:
        # Spark's own count_if takes about half as long again.
        return f"SUM(IF({condition}, 1L, 0L))"

    def is_nan(self, value: str, column: ColumnType) -> str | None:
        return f"isnan({value})" if column.is_float else None

    def json_text(self, value: str) -> str:
        return f"to_json({value})"

    def json_document(self, column: JsonColumn) -> str:
        return f"from_json({column.text}, 'map<string, string>', map('allowSingleQuotes', 'false'))"

    def json_value(self, document: str, key: str, place: int) -> str:
        return f"try_element_at({document}, {self.text(key)})"


class SparkConnect(Spark):
    def connect(self) -> Any:
        for token in re.findall(r";[^;=]*(?:token|auth|secret|pass|key)[^;=]*=([^;]*)", self.address, re.IGNORECASE):
            protect(token)
        # The builder would switch the whole process to Connect.
        session = driver("pyspark.sql.connect.session", "spark").SparkSession(self.address)
        # By itself the client retries for ten minutes. Before PySpark 4 that cannot be changed.
        with suppress(ImportError):
            from pyspark.sql.connect.client.retries import DefaultPolicy

            session.client.set_retry_policies([DefaultPolicy(max_retries=3)])
        return session

    def _mark(self, session: Any, tag: str) -> None:
        session.addTag(tag)

    def _cancel(self, session: Any, tag: str) -> None:
        session.interruptTag(tag)

    def close(self) -> None:
        if "session" in self.__dict__:
            self.__dict__.pop("session").stop()
