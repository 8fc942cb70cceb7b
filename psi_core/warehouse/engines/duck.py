"""DuckDB databases, and files, which DuckDB reads."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer
from typing import Any
from zoneinfo import ZoneInfo

import duckdb

from psi_core.config.periods import Days
from psi_core.config.source import FileOptions, SourceConfig
from psi_core.deadline import within
from psi_core.errors import InputError
from psi_core.files import AS_NUMBERS, column_key, open_files
from psi_core.hashing import short_hash
from psi_core.stats.columns import Column, as_column
from psi_core.warehouse.archive import Archive
from psi_core.warehouse.engines.base import UNDATED, ColumnType, Engine, Failure, JsonColumn, TypeKind
from psi_core.wording import phrase

_KINDS: dict[str, TypeKind] = {
    "BOOLEAN": "boolean",
    "FLOAT": "float32",
    "DOUBLE": "float64",
    "VARCHAR": "text",
    "DATE": "date",
    "TIMESTAMP WITH TIME ZONE": "instant",
    "TIMESTAMPTZ_NS": "instant",
}
_BATCH_ROWS, _BATCH_COLUMNS = 61_440, 100
_FILE_SETTINGS: dict[str, Any] = {"memory_limit": "600MB", "enable_external_file_cache": False}


class DuckDb(Engine):
    dialect = "duckdb"
    sample_columns = 50
    max_aggregates = 600
    max_json_aggregates = 6_000

    def connect(self) -> duckdb.DuckDBPyConnection:
        assert self.config.url
        path = self.config.url.get_secret_value().partition(":///")[2]
        if not Path(path).is_file():
            raise InputError(phrase("error.no_database", engine="DuckDB", path=path))
        return self._opened(duckdb.connect(path, read_only=True, config=self.config.connect_args))

    def _opened(self, connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
        for statement in [
            "SET autoinstall_known_extensions = false",
            "SET enable_progress_bar = false",
            # Parquet's statistics leave NaN out, and from them DuckDB would conclude that there is none.
            "SET disabled_optimizers = 'statistics_propagation'",
            f"SET TimeZone = {self.text(self.zone.key)}",
            *self.config.setup,
        ]:
            connection.execute(statement)
        return connection

    @cached_property
    def connection(self) -> duckdb.DuckDBPyConnection:
        return self.connect()

    @contextmanager
    def _running(self, sql: str) -> Iterator[duckdb.DuckDBPyRelation]:
        timer = Timer(self.config.timeout.total_seconds(), self.connection.interrupt)
        timer.daemon = True
        timer.start()
        try:
            yield self.connection.sql(sql)
        finally:
            timer.cancel()

    def rows(self, sql: str) -> Sequence[Sequence[Any]]:
        # In a thread of its own, because DuckDB does not notice Ctrl-C while it works.
        connection = self.connection
        return within(self.config.timeout, lambda: connection.sql(sql).fetchall(), connection.interrupt)

    def fetch_columns(self, sql: str, width: int) -> list[Column]:
        with self._running(sql) as result:
            table: Any = result.to_arrow_table()
        return [as_column(column) for column in table.columns]

    @contextmanager
    def batches(self, sql: str, columns: int) -> Iterator[Any]:
        """The query's rows as Arrow batches, in no particular order."""
        rows = _BATCH_ROWS // math.ceil(columns / _BATCH_COLUMNS)
        self.connection.execute("SET preserve_insertion_order = false")
        try:
            with self._running(sql) as result, result.to_arrow_reader(rows) as reader:
                yield reader
        finally:
            self.connection.execute("RESET preserve_insertion_order")

    def columns(self, relation: str) -> dict[str, ColumnType]:
        return {row[0]: _column_type(row[1]) for row in self.rows(f"DESCRIBE SELECT * FROM {relation}")}

    def close(self) -> None:
        if "connection" in self.__dict__:
            # It refuses while a query that was abandoned still runs.
            with suppress(duckdb.Error):
                self.__dict__.pop("connection").close()

    def classify(self, error: Exception) -> Failure:
        if isinstance(error, duckdb.InterruptException) or "INTERRUPT" in str(error):
            return "timeout"
        return "unavailable" if isinstance(error, duckdb.IOException) and "lock" in str(error) else "refused"

    def count_if(self, condition: str) -> str:
        return f"count_if({condition})"

    def is_nan(self, value: str, column: ColumnType) -> str | None:
        return f"isnan({value})" if column.kind in ("float32", "float64") else None

    def exact(self, text: str) -> str:
        return f'({text} COLLATE "binary")'

    def matches(self, text: str, pattern: str) -> str:
        return f"regexp_matches({text}, {self.text(pattern)})"

    def json_text(self, value: str) -> str:
        return f"to_json({value})::VARCHAR"

    def json_document(self, column: JsonColumn) -> str:
        # A list of the values, from one parse.
        pointers = ["/" + key.replace("~", "~0").replace("/", "~1") for key in column.keys or [""]]
        values = f"TRY(json_extract_string({column.text}, [{', '.join(map(self.text, pointers))}]))"
        return f"CASE WHEN regexp_matches({column.text}, '^\\s*[{{]') THEN {values} END"

    def json_value(self, document: str, key: str, place: int) -> str:
        return f"{document}[{place + 1}]"


def _column_type(name: str) -> ColumnType:
    if decimal := re.fullmatch(r"DECIMAL\(\d+, ?(\d+)\)", name):
        return ColumnType("decimal", int(decimal[1]))
    if re.fullmatch(r"[A-Z]*INT(EGER)?", name):
        return ColumnType("integer")
    return ColumnType(_KINDS.get(name, "timestamp" if re.fullmatch(r"TIMESTAMP(_.?S)?", name) else "other"))


class Files(DuckDb):
    # Here it only bounds how many columns are decoded at once.
    max_aggregates = 1_200

    def __init__(
        self, config: SourceConfig, zone: ZoneInfo, date_column: str | None, wanted: Collection[str] | None
    ) -> None:
        super().__init__(config, zone)
        self._date_column = date_column
        # A condition may use any column.
        self._wanted = None if config.where else wanted
        self.recall(None)
        self._with_numbers: set[str] = set()

    def connect(self) -> duckdb.DuckDBPyConnection:
        self._scratch = TemporaryDirectory(prefix="psi-monitor-")
        scratch, config = Path(self._scratch.name), self.config
        settings = _FILE_SETTINGS | {"temp_directory": str(scratch / "spilled")} | config.connect_args
        connection = duckdb.connect(config=settings)
        # A wide file is queried many times, and its footer takes long to parse.
        connection.execute("SET parquet_metadata_cache = true")
        self._opened(connection)
        self._views: dict[str, str] = {}
        self._select = open_files(
            connection,
            config.path,
            scratch,
            config,
            columns=self._wanted,
            date_column=self._date_column,
            timezone=self.zone.key,
            seen=self.archive.seen,
        )
        return connection

    @property
    def way_of_reading(self) -> str:
        """What must be the same for an archive to hold."""
        options = self.config.model_dump(include=set(FileOptions.model_fields))
        return short_hash(self.config.path, options, self._date_column, self._wanted and sorted(self._wanted))

    def recall(self, saved: str | None) -> None:
        self.archive = Archive(column_key(self._date_column or ""), saved)

    def relation(self) -> str:
        return self.relation_for(UNDATED)

    def relation_for(self, spans: Sequence[Days] | None) -> str:
        connection = self.connection
        select = self._select([] if spans is None else set(self.archive.without_rows_in(spans)))
        if select not in self._views:
            connection.execute(f"CREATE TEMP VIEW psi_file_{len(self._views)} AS {select}")
            self._views[select] = f"psi_file_{len(self._views)}"
        return self._views[select]

    def columns(self, relation: str) -> dict[str, ColumnType]:
        found = super().columns(relation)
        self._with_numbers |= {name for name in found if AS_NUMBERS + name in found}
        return {name: kind for name, kind in found.items() if not name.startswith(AS_NUMBERS)}

    def as_numbers(self, name: str) -> str | None:
        return self.quote(AS_NUMBERS + name) if name in self._with_numbers else None

    def close(self) -> None:
        super().close()
        if "_scratch" in self.__dict__:
            self.__dict__.pop("_scratch").cleanup()
