"""MySQL and MariaDB."""

import json
import math
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from psi_core.warehouse.engines.base import ColumnType, Failure, JsonColumn, TypeKind, without_final_newline
from psi_core.warehouse.engines.dbapi import DbApi

# The protocol's enum_field_types.
_KIND_BY_CODE: dict[int, TypeKind] = {
    **dict.fromkeys((1, 2, 3, 8, 9, 13), "integer"),
    **dict.fromkeys((0, 246), "decimal"),
    **dict.fromkeys((15, 249, 250, 251, 252, 253, 254), "text"),
    4: "float32",
    5: "float64",
    7: "instant",
    10: "date",
    12: "timestamp",
}
_BIT = 16
_TIMED_OUT = (1969, 3024)
# Too many connections, shutdown, locks, a table rebuilt under the snapshot, and a connection refused or lost.
_PASSING = (0, 1040, 1053, 1205, 1213, 1412, 1927, 2002, 2003, 2006, 2013)


class MySqlProtocol(DbApi):
    """What every server that speaks the protocol has in common."""

    def connect_args(self) -> dict[str, Any]:
        return {"connect_timeout": 15, "charset": "utf8mb4"}

    def column_type(self, description: Any) -> ColumnType:
        _, code, _, length, _, scale, _ = description
        kind = "boolean" if (code, length) == (_BIT, 1) else _KIND_BY_CODE.get(code, "other")
        return ColumnType(kind, scale if kind == "decimal" else 0)

    def classify(self, error: Exception) -> Failure:
        code = error.args[0] if error.args else None
        return "timeout" if code in _TIMED_OUT else "unavailable" if code in _PASSING else "refused"


class MySql(MySqlProtocol):
    dialect = "mysql"
    fence = " LIMIT 18446744073709551615"
    exact_is_costly = True
    works_row_by_row = True
    max_statement = 1_000_000
    has_infinity = False

    def opening_statements(self) -> list[str]:
        seconds, zone = max(0.001, self.config.timeout.total_seconds()), self.text(self.zone.key)
        return [
            "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
            # MariaDB runs only the first comment, and MySQL only the second.
            f"SET sql_select_limit = DEFAULT /*M!, max_statement_time = {seconds} */"
            f" /*!50708, max_execution_time = {math.ceil(seconds * 1000)} */",
            # Many servers have no table of named zones.
            f"SET time_zone = IF(CONVERT_TZ('2000-01-01', '+00:00', {zone}) IS NULL, @@time_zone, {zone})",
        ]

    def text(self, value: str) -> str:
        # What a backslash means depends on the server's sql_mode.
        literal = super().text(value)
        return f"_utf8mb4 X'{value.encode().hex()}'" if "\\" in literal else literal

    def instant(self, utc: datetime) -> str:
        return f"CONVERT_TZ({self.timestamp(utc)}, '+00:00', @@time_zone)"

    def count_if(self, condition: str) -> str:
        # SUM would add decimals, which is slower.
        return f"COUNT(CASE WHEN {condition} THEN 1 END)"

    def is_nan(self, value: str, column: ColumnType) -> None:
        return None

    def to_double(self, value: str) -> str:
        return f"({value} + 0e0)"

    def to_text(self, value: str) -> str:
        return f"CONVERT({value} USING utf8mb4)"

    def exact(self, text: str) -> str:
        # Even the _bin collations ignore trailing spaces.
        return f"CAST({self.to_text(text)} AS BINARY)"

    def fetched(self, text: str) -> str:
        return self.to_text(text)

    def matches(self, text: str, pattern: str) -> str:
        return f"{self.to_text(text)} REGEXP {self.text(without_final_newline(pattern))}"

    def _is_word(self, text: str, words: Sequence[str]) -> str:
        return f"{self.exact(f'LOWER(TRIM({self.to_text(text)}))')} IN ({', '.join(map(self.text, words))})"

    def json_document(self, column: JsonColumn) -> str:
        text = self.to_text(column.text)
        document = f"CASE WHEN JSON_TYPE({text}) = 'OBJECT' THEN JSON_EXTRACT({text}, '$') END"
        return f"CASE WHEN JSON_VALID({text}) THEN {document} END"

    def json_value(self, document: str, key: str, place: int) -> str:
        # MariaDB finds a key only as it is spelled, and Python and Java write Chinese with escapes.
        escaped = json.dumps(key)
        capitals = re.sub(r"(?<=\\u)[0-9a-f]{4}", lambda code: code[0].upper(), escaped)
        paths = dict.fromkeys([json.dumps(key, ensure_ascii=False), escaped, capitals])
        found = [f"JSON_EXTRACT({document}, {self.to_text(self.text('$.' + path))})" for path in paths]
        value = f"COALESCE({', '.join(found)})" if len(found) > 1 else found[0]
        # MariaDB reads the whole document for each look-up, so null is emptied without a second one.
        return self.to_text(f"JSON_UNQUOTE(REGEXP_REPLACE({self.to_text(value)}, '^null$', ''))")

    def sampled(self, share: float) -> str:
        return f"RAND(1) < {self.double(share)}"
