"""SQLite. Any column may hold any type, so each is read as text would be, value by value."""

import json
import math
import sqlite3
import time
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from psi_core.errors import InputError
from psi_core.stats.numbers import category_name, parse_number
from psi_core.warehouse.engines.base import Failure, JsonColumn
from psi_core.warehouse.engines.dbapi import DbApi
from psi_core.wording import phrase

_STEPS_BETWEEN_CLOCK_CHECKS = 1_000_000


class Sqlite(DbApi):
    dialect = "sqlite"
    fence = " LIMIT -1 OFFSET 0"
    exact_is_costly = True
    works_row_by_row = True
    max_statement = 1_000_000
    max_aggregates = 400
    max_json_aggregates = 1_900
    _deadline = math.inf

    def connect(self) -> sqlite3.Connection:
        path = Path(self.url.database or "")
        if not path.is_file():
            raise InputError(phrase("error.no_database", engine="SQLite", path=path))
        connection = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=30)
        connection.create_function("psi_number", 1, parse_number, deterministic=True)
        connection.create_function("psi_double", 1, float, deterministic=True)
        connection.create_function("psi_name", 1, category_name, deterministic=True)
        connection.create_function("psi_members", 2, _members, deterministic=True)
        connection.set_progress_handler(lambda: time.monotonic() > self._deadline, _STEPS_BETWEEN_CLOCK_CHECKS)
        return connection

    def new_snapshot(self) -> None:
        """Each query sees the file as it is."""

    def rows(self, sql: str) -> Sequence[Sequence[Any]]:
        self._deadline = time.monotonic() + self.config.timeout.total_seconds()
        return super().rows(sql)

    def classify(self, error: Exception) -> Failure:
        name = getattr(error, "sqlite_errorname", "")
        return "timeout" if name == "SQLITE_INTERRUPT" else "unavailable" if "BUSY" in name else "refused"

    def quote(self, name: str) -> str:
        # In double quotes, an unknown name would silently be read as text.
        return "`" + name.replace("`", "``") + "`"

    def double(self, value: float) -> str:
        # SQLite's own parser can miss the nearest double.
        return repr(value) if value.is_integer() and abs(value) < 1e15 else f"psi_double('{value!r}')"

    def count_if(self, condition: str) -> str:
        return f"COUNT(*) FILTER (WHERE {condition})"

    def exact(self, text: str) -> str:
        # Labels and codes are mostly whole numbers, which can be named without calling Python.
        whole = f"CAST({text} AS INTEGER)"
        number = f"CASE WHEN {text} = {whole} THEN CAST({whole} AS TEXT) ELSE psi_name({text}) END"
        named = f"CASE typeof({text}) WHEN 'text' THEN {text} WHEN 'null' THEN NULL ELSE {number} END"
        return f"({named} COLLATE BINARY)"

    def fetched(self, text: str) -> str:
        return text

    def is_blank(self, text: str) -> str:
        return f"CASE typeof({text}) WHEN 'text' THEN {super().is_blank(text)} ELSE {text} IS NULL END"

    def parse_number(self, text: str) -> str:
        return f"CASE typeof({text}) WHEN 'text' THEN psi_number({text}) WHEN 'blob' THEN NULL ELSE {text} + 0.0 END"

    def json_document(self, column: JsonColumn) -> str:
        # Before 3.45, SQLite's own functions miss a key that is written with escapes, as Python writes Chinese.
        return f"psi_members({column.text}, {self.text(json.dumps(list(column.keys)))})"

    def json_value(self, document: str, key: str, place: int) -> str:
        return f"json_extract({document}, '$[{place}]')"


_keys = lru_cache(maxsize=4)(json.loads)


def _members(text: str | None, keys: str) -> str | None:
    """A JSON array with each key's value as text, or None if the text is no JSON object."""
    try:
        document = json.loads(text or "")
    except ValueError, RecursionError:
        return None
    if not isinstance(document, dict):
        return None
    members = json.dumps([_as_text(document.get(key)) for key in _keys(keys)], ensure_ascii=False)
    # Half an emoji, as Java and JavaScript leave when they cut text short, is not valid in SQLite.
    return members.encode(errors="replace").decode()


def _as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    # For numbers, `repr` is several times faster.
    is_number = type(value) is int or (isinstance(value, float) and math.isfinite(value))
    return repr(value) if is_number else json.dumps(value)
