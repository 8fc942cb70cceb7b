"""Parquet files as one table. Their footers tell their columns, and which days they hold."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.parquet as pq

from psi_core.files.dates import plain_forms
from psi_core.files.header import column_key, line_up, pick
from psi_core.files.sql import parquet_scan, quoted
from psi_core.files.table import Seen
from psi_core.hashing import short_hash

# A file that spans more is not worth a list of its days.
_LONGEST_SPAN = timedelta(days=400)


@dataclass(frozen=True)
class ParquetTable:
    paths: list[Path]
    examples: list[Path]
    """One for each set of columns and of partition folders."""

    def scan(self, skipped: Collection[str]) -> str:
        """The examples are always read, so each column has one type whichever files are skipped."""
        paths = [path for path in self.paths if str(path) not in skipped or path in self.examples]
        return parquet_scan(paths, are_alike=len(self.examples) == 1)

    def columns(self, connection: duckdb.DuckDBPyConnection, wanted: Collection[str] | None) -> dict[str, str]:
        """The SQL of each column, by its title."""
        headers, spellings = {}, dict[str, dict[str, str]]()
        for path in self.examples:
            schema = pq.ParquetFile(path).schema
            # DuckDB renames the second of Age and age, and puts partition columns last.
            scanned, stored = connection.sql(f"FROM {parquet_scan([path])}").columns, schema.to_arrow_schema().names
            places = pick(path, names := stored + scanned[len(stored) :], wanted)
            headers[str(path)] = [names[place] for place in places.values()]
            # Spark's INT96 columns hold instants in UTC, though the files do not say so.
            instants = {column.name for column in schema if column.physical_type == "INT96"}
            for key, place in places.items():
                # DuckDB joins names that differ in case between files, but not those that differ in spaces.
                own, sql = spellings.setdefault(key, {}), quoted(scanned[place])
                so_far = own.get(sql.lower(), sql)
                own[sql.lower()] = f"make_timestamptz(epoch_us({sql}))" if names[place] in instants else so_far
        parts = {title: list(spellings[key].values()) for key, title in line_up(headers).items()}
        return {title: own[0] if len(own) == 1 else f"coalesce({', '.join(own)})" for title, own in parts.items()}


def parquet_table(paths: list[Path], date_key: str, date_format: str | None, seen: Seen) -> ParquetTable:
    """Adds the files that it lacks to `seen`."""
    examples = {}
    for path in paths:
        partitions = re.findall(r"\w*=", str(path.parent))
        if str(path) not in seen:
            footer = pq.read_metadata(path)
            # DuckDB types a partition's values by the files that it is given, so those are never skipped.
            dates = None if partitions else _dates(footer, date_key, date_format)
            columns = short_hash(repr(footer.schema).partition("\n")[2])
            seen[str(path)] = {"kinds": columns, "dates": {date_key: dates} if dates else {}}
        examples[seen[str(path)]["kinds"], *partitions] = path
    return ParquetTable(paths, list(examples.values()))


def _dates(footer: pq.FileMetaData, date_key: str, date_format: str | None) -> dict[str, Any] | None:
    """Like a survey, where the lowest and highest values in the footer tell the days."""
    places = [place for place, column in enumerate(footer.schema) if column_key(column.path) == date_key]
    groups = [footer.row_group(n).column(place).statistics for n in range(footer.num_row_groups) for place in places]
    if len(places) != 1 or not all(group and group.has_min_max and group.has_null_count for group in groups):
        return None
    try:
        ends = [end for group in groups for end in (group.min, group.max)]
        first, last = _span(min(ends), max(ends), date_format)
    except (OverflowError, ValueError):
        return None
    if last - first > _LONGEST_SPAN:
        return None
    return {
        "days": [str(first + timedelta(days=number)) for number in range((last - first).days + 1)],
        "empty": sum(group.null_count for group in groups),
        "zoned": isinstance(ends[0], datetime) and ends[0].tzinfo is not None,
    }


def _span(lowest: object, highest: object, date_format: str | None) -> tuple[date, date]:
    if isinstance(lowest, date) and isinstance(highest, date):
        return date(lowest.year, lowest.month, lowest.day), date(highest.year, highest.month, highest.day)
    # Between two different texts there may lie dates in another spelling.
    day = date.fromisoformat(str(lowest))
    if lowest != highest or str(lowest) not in map(day.strftime, plain_forms(date_format)):
        raise ValueError("The footer does not tell the days.")
    return day, day
