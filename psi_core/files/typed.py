"""Files that have types of their own, as one table. Each is copied to Parquet, unless it is that, when it is needed."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pyarrow.parquet as pq

from psi_core.config.source import FileOptions
from psi_core.files.dates import Survey, survey_dates
from psi_core.files.footers import read_footer
from psi_core.files.formats import as_parquet
from psi_core.files.header import column_key, line_up, pick
from psi_core.files.sql import parquet_scan, quoted
from psi_core.files.table import Seen
from psi_core.grouping import group_by

TEMPORAL_TYPES = ("DATE", "TIMESTAMP")


class _Column(NamedTuple):
    name: str
    sql: str
    type: str
    is_instant: bool


@dataclass
class TypedTable:
    connection: duckdb.DuckDBPyConnection
    paths: list[Path]
    wanted: Collection[str] | None
    date_key: str
    options: FileOptions
    scratch: Path
    dates: Survey = field(default_factory=dict)
    """Of the date column, if every file's has been surveyed."""
    # Files that together show every column in every type that it has.
    _examples: list[Path] = field(default_factory=list)
    _kinds: dict[Path, dict[str, str]] = field(default_factory=dict)
    _copies: dict[Path, Path] = field(default_factory=dict)

    def survey(self, seen: Seen) -> dict[str, str]:
        """Adds the files that it lacks to `seen`. Gives each column's SQL by its title."""
        if len(self.paths) == 1:
            self._examples = self.paths
            return self._selected()
        seen |= {str(path): self._describe(path) for path in self.paths if str(path) not in seen}
        # The last is likely to be needed anyway.
        self._kinds = kinds = {path: seen[str(path)]["kinds"] for path in reversed(self.paths)}
        shown: set[tuple[str, str]] = set()
        for path, own in kinds.items():
            if not shown.issuperset(own.items()):
                self._examples.append(path)
                shown.update(own.items())
        self._examples = sorted({*self._examples, min(kinds, key=lambda path: len(kinds[path]))})
        dates = {name: seen[name]["dates"].get(self.date_key, {}) for name in map(str, self.paths)}
        self.dates = dates if all("timed" in own for own in dates.values()) else {}
        return self._selected()

    def scan(self, skipped: Collection[str]) -> str:
        """The examples are always read, so each column has one type whichever files are skipped."""
        paths = [path for path in self.paths if str(path) not in skipped or path in self._examples]
        if self._has_instants or self._date_type:
            alike = group_by(paths, lambda path: str(self._kinds.get(path)))
            return f"({' UNION ALL BY NAME '.join(map(self._converted, alike.values()))})"
        return parquet_scan(list(map(self._parquet, paths)), are_alike=len(self._examples) == 1)

    def _parquet(self, path: Path) -> Path:
        if path not in self._copies:
            self._copies[path] = as_parquet(self.connection, path, self.scratch, self.options.encoding)
        return self._copies[path]

    def _describe(self, path: Path) -> dict[str, Any]:
        if self._parquet(path) == path:
            return read_footer(path, self.date_key, self.options.date_format)
        scan = parquet_scan([self._parquet(path)])
        rows, dates = self.connection.sql(f"FROM {scan}"), {}
        for name in (name for name in rows.columns if column_key(name) == self.date_key):
            cells = f"(SELECT {quoted(name)}::VARCHAR AS cell, '' AS source FROM {scan})"
            found = survey_dates(self.connection, cells, self.options.date_format)
            dates = {self.date_key: found[""]} if found else {}
        return {"kinds": dict(zip(rows.columns, map(str, rows.types), strict=True)), "dates": dates}

    @cached_property
    def _example_columns(self) -> dict[Path, dict[str, _Column]]:
        return {path: self._wanted_columns(path) for path in self._examples}

    def _wanted_columns(self, path: Path) -> dict[str, _Column]:
        """By their keys."""
        schema = pq.ParquetFile(self._parquet(path)).schema
        # DuckDB renames the second of Age and age, and puts partition columns last.
        scanned = self.connection.sql(f"FROM {parquet_scan([self._parquet(path)])}")
        stored, instants = schema.to_arrow_schema().names, _instants(schema)
        names = stored + scanned.columns[len(stored) :]
        columns = [
            _Column(name, sql=quoted(scanned_name), type=str(kind), is_instant=name in instants)
            for name, scanned_name, kind in zip(names, scanned.columns, scanned.types, strict=True)
        ]
        return {key: columns[place] for key, place in pick(path, names, self.wanted).items()}

    def _selected(self) -> dict[str, str]:
        headers, spellings = {}, dict[str, dict[str, str]]()
        for path, columns in self._example_columns.items():
            headers[str(path)] = [column.name for column in columns.values()]
            for key, column in columns.items():
                # DuckDB joins names that differ in case between files, but not those that differ in spaces.
                spellings.setdefault(key, {}).setdefault(column.sql.lower(), column.sql)
        parts = {title: list(spellings[key].values()) for key, title in line_up(headers).items()}
        return {title: own[0] if len(own) == 1 else f"coalesce({', '.join(own)})" for title, own in parts.items()}

    @property
    def _has_instants(self) -> bool:
        return any(column.is_instant for own in self._example_columns.values() for column in own.values())

    @property
    def _date_type(self) -> str | None:
        """Where the date column's type differs between files, the one to cast all to. DuckDB would lose their zones."""
        types = {own[self.date_key].type for own in self._example_columns.values() if self.date_key in own}
        temporal = {name for name in types if name.startswith(TEMPORAL_TYPES)}
        if len(types) < 2 or not temporal:
            return None
        return "TIMESTAMPTZ" if temporal == types else "VARCHAR"

    def _converted(self, paths: list[Path]) -> str:
        """A query of files that are alike, with the conversions that must come before they meet other files."""
        copies = list(map(self._parquet, paths))
        schema = pq.ParquetFile(copies[0]).schema
        changed = {name: f"make_timestamptz(epoch_us({quoted(name)}))" for name in _instants(schema)}
        for name in schema.to_arrow_schema().names:
            if column_key(name) == self.date_key and self._date_type:
                changed[name] = f"{changed.get(name, quoted(name))}::{self._date_type}"
        replaced = ", ".join(f"{sql} AS {quoted(name)}" for name, sql in changed.items())
        return f"SELECT *{replaced and f' REPLACE ({replaced})'} FROM {parquet_scan(copies, are_alike=True)}"


def _instants(schema: pq.ParquetSchema) -> list[str]:
    """Spark's INT96 columns hold instants in UTC, though the files do not say so."""
    return [column.name for column in schema if column.physical_type == "INT96" and column.path == column.name]
