"""PostgreSQL."""

from typing import Any

from psi_core.warehouse.engines.base import UNKNOWN_SCALE, ColumnType, Failure, TypeKind
from psi_core.warehouse.engines.dbapi import DbApi

_KIND_BY_OID: dict[int, TypeKind] = {
    16: "boolean",
    20: "integer",
    21: "integer",
    23: "integer",
    25: "text",
    700: "float32",
    701: "float64",
    1043: "text",
    1082: "date",
    1114: "timestamp",
    1184: "instant",
    1700: "decimal",
}
_LARGEST_SCALE = 1_000
_QUERY_CANCELED = "57014"
# Connection lost, conflict with recovery, out of resources, server shutting down.
_PASSING_CLASSES = ("08", "40", "53", "57")
# A failed login has no SQLSTATE, and retrying a wrong password can lock the account.
_TURNED_AWAY = ("authentication failed", "no password supplied", "does not exist", "pg_hba.conf")


class Postgres(DbApi):
    dialect = "postgres"
    fence = " OFFSET 0"

    def connect_args(self) -> dict[str, Any]:
        return {"connect_timeout": 15, "application_name": "psi-monitor", "client_encoding": "utf8"}

    def opening_statements(self) -> list[str]:
        return [
            "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
            f"SET statement_timeout = {max(1, round(self.config.timeout.total_seconds() * 1000))}",
            f"SET TIME ZONE {self.text(self.zone.key)}",
            "SET standard_conforming_strings = on",
            "SET extra_float_digits = 3",
            # Compiling hundreds of counts takes longer than running them. Servers before 11 have no such setting.
            "SELECT set_config(name, 'off', false) FROM pg_settings WHERE name = 'jit'",
        ]

    def column_type(self, description: Any) -> ColumnType:
        kind = _KIND_BY_OID.get(description.type_code, "other")
        if kind != "decimal":
            return ColumnType(kind)
        declared = description.scale is not None and 0 <= description.scale <= _LARGEST_SCALE
        return ColumnType(kind, description.scale if declared else UNKNOWN_SCALE)

    def classify(self, error: Exception) -> Failure:
        state = getattr(error, "sqlstate", None) or getattr(error, "pgcode", None)
        if state == _QUERY_CANCELED:
            return "timeout"
        lost = state.startswith(_PASSING_CLASSES) if state else type(error).__name__ == "OperationalError"
        return "unavailable" if lost and not any(sign in str(error) for sign in _TURNED_AWAY) else "refused"

    def double(self, value: float) -> str:
        return f"'{value!r}'::float8"

    def parse_number(self, text: str) -> str:
        return super().parse_number(self.exact(text))

    def count_if(self, condition: str) -> str:
        return f"COUNT(*) FILTER (WHERE {condition})"

    def is_nan(self, value: str, column: ColumnType) -> str | None:
        return f"{value} = 'NaN'" if column.kind in ("float32", "float64", "decimal") else None

    def to_double(self, value: str) -> str:
        return f"CAST({value} AS float8)"

    def exact(self, text: str) -> str:
        return f'({text} COLLATE "C")'

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} ~ {self.text(pattern)}"
