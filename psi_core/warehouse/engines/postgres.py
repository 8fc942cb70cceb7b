"""PostgreSQL."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal
from io import BytesIO
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from psi_core.stats.columns import Column, as_column
from psi_core.stats.grid import Cells
from psi_core.warehouse.engines.base import UNKNOWN_SCALE, ColumnType, Failure, JsonColumn, TypeKind
from psi_core.warehouse.engines.dbapi import DbApi
from psi_core.warehouse.engines.packed import unpacked

_KIND_BY_OID: dict[int, TypeKind] = {
    16: "boolean",
    20: "integer",
    21: "integer",
    23: "integer",
    25: "text",
    114: "json",
    700: "float32",
    701: "float64",
    1043: "text",
    1082: "date",
    1114: "timestamp",
    1184: "instant",
    1700: "decimal",
    3802: "json",
}
_COPIED_AS = {"integer": pa.int64(), "float32": pa.float32(), "float64": pa.float64()}
_LINES_A_PARSE = 10_000
_LARGEST_SCALE = 1_000
_QUERY_CANCELED = "57014"
# Connection lost, conflict with recovery, out of resources, server shutting down.
_PASSING_CLASSES = ("08", "40", "53", "57")
# A failed login has no SQLSTATE, and retrying a wrong password can lock the account.
_TURNED_AWAY = ("authentication failed", "no password supplied", "does not exist", "pg_hba.conf")
# Python writes an infinite value bare, which is not JSON. In quotes it is read as the same number.
_INFINITY, _QUOTED_INFINITY = r'([^\\]": ?)(-?Infinity)', r'\1"\2"'
_HEX = "[0-9a-fA-F]"
# jsonb takes neither a NUL nor half of a surrogate pair.
_CODE = rf"(?!0000|[dD][89a-fA-F]){_HEX}{{4}}|[dD][89abAB]{_HEX}{{2}}\\u[dD][c-fC-F]{_HEX}{{2}}"
_STRING = rf""" "(?:[^"\\\x01-\x1f]|\\["\\/bfnrt]|\\u(?:{_CODE}))*" """.strip()
_SPACE = r"[ \t\r\n]*"
# chr(1), which JSON cannot hold, stands for an array or object that has been checked.
_VALUE = (
    rf"{_SPACE}(?:{_STRING}|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{{1,3}})?|true|false|null|\x01){_SPACE}"
)
_MEMBER = f"{_SPACE}{_STRING}{_SPACE}:{_VALUE}"
_OBJECT = rf"\{{(?:{_MEMBER}(?:,{_MEMBER})*|{_SPACE})\}}"
_ARRAY = rf"\[(?:{_VALUE}(?:,{_VALUE})*|{_SPACE})\]"
_INNER = f"(?!^){_OBJECT}|{_ARRAY}".replace(_STRING, '""')
_JSON_DEPTH = 8


class Postgres(DbApi):
    dialect = "postgres"
    # A bare 0 is cast to bigint, and the planner then takes it for a real offset and uses no parallel workers.
    fence = " OFFSET '0'"
    works_row_by_row = True
    sample_columns = 60
    max_statement = 1_000_000

    def connect_args(self) -> dict[str, Any]:
        return {"connect_timeout": 15, "application_name": "psi-monitor", "client_encoding": "utf8"}

    def opening_statements(self) -> list[str]:
        statements = [
            "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
            f"SET statement_timeout = {max(1, round(self.config.timeout.total_seconds() * 1000))}",
            f"SET TIME ZONE {self.text(self.zone.key)}",
            "SET standard_conforming_strings = on",
            "SET extra_float_digits = 3",
            # Compiling hundreds of counts takes longer than running them. Servers before 11 have no such setting.
            "SELECT set_config(name, 'off', false) FROM pg_settings WHERE name = 'jit'",
        ]
        if self.config.json_column:
            # Long documents are stored out of line, which makes their table look too small for parallel workers.
            sizes = "name LIKE 'min_parallel_%_scan_size' AND source = 'default'"
            statements.append(f"SELECT set_config(name, '0', false) FROM pg_settings WHERE {sizes}")
        return statements

    @property
    def _can_copy(self) -> bool:
        return self.sqlalchemy.dialect.driver == "psycopg"

    @property
    def packs_counts(self) -> bool:
        # The other drivers are for compatible engines, whose decimals may be short.
        return self._can_copy

    def fetch_columns(self, sql: str, width: int) -> list[Column]:
        if not self._can_copy:
            return super().fetch_columns(sql, width)
        kinds = list(self.columns(f"({sql}) psi_fetched").values())
        table = self._copied(sql, [_COPIED_AS.get(column.kind, pa.string()) for column in kinds])
        pairs = zip(table.columns, kinds, strict=True)
        return [as_column(_decimals(cells) if column.kind == "decimal" else cells) for cells, column in pairs]

    def fetch_counts(self, sql: str, widths: Sequence[int]) -> Cells:
        if not self._can_copy:
            return super().fetch_counts(sql, widths)
        sums = self._copied(sql, [pa.string()] * len(widths)).columns
        return np.hstack(list(map(unpacked, sums, widths, strict=True)))

    def _copied(self, sql: str, types: list[pa.DataType]) -> pa.Table:
        """COPY spares making a Python object of every value. Lines are parsed while the server writes the next."""
        statement = f"COPY ({sql}) TO STDOUT (FORMAT csv)"
        with closing(self._cursor()) as cursor, cursor.copy(statement) as copy, ThreadPoolExecutor(1) as pool:
            lines, parts = iter(copy), []
            while some := _joined(islice(lines, _LINES_A_PARSE)):
                parts.append(pool.submit(_parsed, some, types))
        return pa.concat_tables([part.result() for part in parts] or [_parsed(b"", types)])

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

    def is_number(self, text: str) -> str:
        # A pattern with counted repeats takes seven times as long, and most numbers do without it.
        is_plain = f"octet_length({text}) <= 40 AND {self.matches(text, '^-?[0-9]+([.][0-9]+)?$')}"
        return f"({is_plain} OR {super().is_number(text)})"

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

    def json_document(self, column: JsonColumn) -> str:
        if column.type.kind == "json":
            # Joining it with nothing unpacks it once. Otherwise each look-up of a key would.
            return f"CASE WHEN jsonb_typeof({column.sql}::jsonb) = 'object' THEN {column.sql}::jsonb || '{{}}' END"
        # Before release 16 a cast cannot be tried, so the text is checked from its innermost brackets outward.
        text = self.exact(column.text)
        quoted = f"""regexp_replace({text}, {self.text(_INFINITY)}, {self.text(_QUOTED_INFINITY)}, 'g')"""
        reduced = f"""regexp_replace(btrim({quoted}, E' \\t\\r\\n'), {self.text(_STRING)}, '""', 'g')"""
        for _ in range(_JSON_DEPTH):
            reduced = f"regexp_replace({reduced}, {self.text(_INNER)}, chr(1), 'g')"
        whole = f"^{_SPACE}{_OBJECT}{_SPACE}$"
        return (
            f"CASE WHEN strpos({text}, chr(1)) > 0 THEN NULL"
            f" WHEN {self.matches(text, whole)} THEN {text}::jsonb"
            f" WHEN {self.matches(reduced, whole)} THEN {quoted}::jsonb END"
        )

    def json_value(self, document: str, key: str, place: int) -> str:
        return f"({document} ->> {self.text(key)})"


def _joined(lines: Iterable[Any]) -> bytes:
    # A list of them would keep the garbage collector busy.
    text = BytesIO()
    text.writelines(lines)
    return text.getvalue()


def _parsed(lines: bytes, types: list[pa.DataType]) -> pa.Table:
    names = [str(place) for place in range(len(types))]
    # Arrow refuses empty text, and would drop a byte order mark that begins the first value.
    text = b"header\n" + lines
    return csv.read_csv(
        pa.BufferReader(text),
        csv.ReadOptions(column_names=names, skip_rows=1, block_size=1 << 21),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=dict(zip(names, types, strict=True)), null_values=[""], strings_can_be_null=True
        ),
    )


def _decimals(text: pa.ChunkedArray) -> Any:
    """Up to 15 digits survive as a double."""
    if (pc.max(pc.binary_length(text)).as_py() or 0) <= 15:
        return text.cast(pa.float64())
    return [cell and Decimal(cell) for cell in text.to_pylist()]
