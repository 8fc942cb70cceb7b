"""ClickHouse, over HTTP."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from typing import Any

from psi_core.logs import get_logger
from psi_core.urls import parse_url
from psi_core.warehouse.engines.base import ColumnType, Engine, Failure, JsonColumn, TypeKind, driver

log = get_logger(__name__)

_KINDS: dict[str, TypeKind] = {
    r"U?Int\d+": "integer",
    "Float32": "float32",
    "Float64": "float64",
    "Bool": "boolean",
    "String": "text",
    "Date(32)?": "date",
    r"DateTime(64)?(\(.*\))?": "instant",
}
_TIMED_OUT = (159, 160)
# Too many queries, socket timeout, network error, no replica reachable, session locked.
_PASSING = (202, 209, 210, 279, 373)
_LONGEST_INTEGER_LITERAL = 18
_DECIMAL128_DIGITS = 38


class ClickHouse(Engine):
    dialect = "clickhouse"
    sample_columns = 50

    @cached_property
    def client(self) -> Any:
        url = parse_url(self.address)
        given = {**url.translate_connect_args(), **url.query, **self.config.connect_args}
        if url.drivername.endswith("+https"):
            given.setdefault("secure", True)
        if given.get("interface") != "chdb":
            given.setdefault("send_receive_timeout", round(self.config.timeout.total_seconds()) + 30)
            # `setup` lives in the session, which by default ends after an idle minute.
            given["settings"] = {"session_timeout": 3600, **given.get("settings", {})}
        client = driver("clickhouse_connect", "clickhouse").get_client(**given)
        for statement in self.config.setup:
            client.command(statement)
        for name, value in self._settings().items():
            # An account with readonly = 1 may change none, and an old server lacks some.
            if name in client.server_settings and not client.server_settings[name].readonly:
                client.set_client_setting(name, value)
            elif name == "max_execution_time":
                log.warning("This ClickHouse account may not set max_execution_time, so its profile's limit applies.")
        return client

    def _settings(self) -> dict[str, object]:
        return {
            "max_execution_time": max(0.001, self.config.timeout.total_seconds()),
            # The other mode would return the counts so far as if they were complete.
            "timeout_overflow_mode": "throw",
            "cancel_http_readonly_queries_on_client_close": 1,
            "precise_float_parsing": 1,
            "session_timezone": self.zone.key,
            # The date that a table is partitioned by is often such a column.
            "asterisk_include_materialized_columns": 1,
            "asterisk_include_alias_columns": 1,
            # Ten years of days make a long CASE.
            "max_query_size": 4_000_000,
            "max_ast_elements": 500_000,
            "readonly": 2,
        }

    def rows(self, sql: str) -> Sequence[Sequence[Any]]:
        rows: Sequence[Sequence[Any]] = self.client.query(sql).result_rows
        return rows

    def columns(self, relation: str) -> dict[str, ColumnType]:
        return {row[0]: _column_type(row[1]) for row in self.rows(f"DESCRIBE (SELECT * FROM {relation})")}

    def close(self) -> None:
        if "client" in self.__dict__:
            self.__dict__.pop("client").close()

    def classify(self, error: Exception) -> Failure:
        code = getattr(error, "code", None)
        if code in _TIMED_OUT:
            return "timeout"
        unanswered = code is None and type(error).__name__ == "OperationalError"
        return "unavailable" if unanswered or code in _PASSING else "refused"

    def column(self, name: str) -> str:
        # Here an alias, and ours all start like this, hides a column of the same name.
        owner = "psi_query" if self.config.query else self.relation()
        return f"{owner}.{self.quote(name)}" if name.startswith("psi_") else self.quote(name)

    def decimal(self, value: Decimal, column: ColumnType) -> str:
        # A bare literal with a point, or past 64 bits, is a double, and a change of scale can overflow.
        text = super().decimal(value, column)
        if column.kind == "decimal":
            bits = 128 if value.adjusted() + column.scale < _DECIMAL128_DIGITS else 256
            return f"toDecimal{bits}('{text}', {column.scale})"
        return text if len(text) <= _LONGEST_INTEGER_LITERAL else f"toInt256('{text}')"

    def date(self, day: date) -> str:
        return f"toDate('{day}')"

    def instant(self, utc: datetime) -> str:
        return f"toDateTime('{utc:%Y-%m-%d %H:%M:%S}', 'UTC')"

    def count_if(self, condition: str) -> str:
        return f"countIf({condition})"

    def is_nan(self, value: str, column: ColumnType) -> str | None:
        return f"isNaN({value})" if column.is_float else None

    def to_double(self, value: str) -> str:
        return f"toFloat64({value})"

    def text_to_double(self, text: str) -> str:
        # Every branch of a CASE may be evaluated for every row.
        return f"toFloat64OrNull({text})"

    def to_text(self, value: str) -> str:
        return f"toString({value})"

    def matches(self, text: str, pattern: str) -> str:
        return f"match({text}, {self.text(pattern)})"

    def json_text(self, value: str) -> str:
        return f"toJSONString({value})"

    def json_document(self, column: JsonColumn) -> str:
        # A map cannot be NULL, so it goes with whether the text was an object.
        text = f"ifNull({column.text}, '')"
        values = f"CAST(JSONExtractKeysAndValues({text}, 'String'), 'Map(String, String)')"
        return f"tuple(JSONType({text}) = 'Object', {values})"

    def json_failed(self, document: str) -> str:
        return f"NOT tupleElement({document}, 1)"

    def json_value(self, document: str, key: str, place: int) -> str:
        return f"tupleElement({document}, 2)[{self.text(key)}]"

    def sampled(self, share: float) -> str:
        # Numbering the rows would bring those of every shard to one server.
        return f"rand() < {round(share * 2**32)}"


def _column_type(name: str) -> ColumnType:
    while wrapped := re.fullmatch(r"(?:Nullable\(|LowCardinality\(|SimpleAggregateFunction\(\w+, )(.*)\)", name):
        name = wrapped[1]
    if decimal := re.fullmatch(r"Decimal\(\d+, ?(\d+)\)", name):
        return ColumnType("decimal", int(decimal[1]))
    return ColumnType(next((kind for pattern, kind in _KINDS.items() if re.fullmatch(pattern, name)), "other"))
