"""From a path or a glob to a query of clean, typed rows."""

from collections.abc import Callable, Collection
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import duckdb

from psi_core.config.source import FileOptions
from psi_core.errors import InputError
from psi_core.files.dates import Survey, date_sql, has_unread, plain_forms, survey_dates
from psi_core.files.formats import find_files, is_typed, reading
from psi_core.files.header import column_key, pick, trim
from psi_core.files.sql import literal, quoted
from psi_core.files.table import AS_NUMBERS, Seen, SheetTable
from psi_core.files.typed import TEMPORAL_TYPES, TypedTable
from psi_core.logs import get_logger
from psi_core.wording import phrase

logger = get_logger(__name__)
# Gives SQL for the rows, without those of the files that it is told to skip.
Scan = Callable[[Collection[str]], str]


def open_files(
    connection: duckdb.DuckDBPyConnection,
    pattern: str,
    scratch: Path,
    options: FileOptions,
    *,
    columns: Collection[str] | None = None,
    date_column: str | None = None,
    timezone: str = "UTC",
    seen: Seen,
) -> Scan:
    """Of `columns` and `date_column`, absent ones are left out. `scratch` must outlive the queries."""
    wanted = None if columns is None else [*columns, *filter(None, [date_column])]
    opener = _Opener(connection, pattern, wanted, column_key(date_column or ""), options, Path(mkdtemp(dir=scratch)))
    with reading(pattern):
        scan, selected, surveys = opener.delta() if Path(pattern, "_delta_log").is_dir() else opener.files(seen)
    for title, survey in surveys.items():
        is_own = column_key(title) == opener.date_key
        # Any other column that is not wholly and plainly dates stays text.
        with nullcontext() if is_own else suppress(InputError):
            date_format = options.date_format if is_own else None
            selected[title] = date_sql(f"{selected[title]}::VARCHAR", survey, title, date_format, timezone)
        if is_own and (empty := sum(file["empty"] for file in survey.values())):
            logger.warning("Rows with no date in column %r, which belong to no period: %d.", title, empty)
    # A query needs a column, even where every wanted one is absent.
    listed = ", ".join(f"{sql} AS {quoted(title)}" for title, sql in selected.items()) or 'NULL AS " "'
    return lambda skipped: f"SELECT {listed} FROM {scan(skipped)}"


# The scan, each column's SQL by its title, and the surveys of those columns that spell dates.
_Opened = tuple[Scan, dict[str, str], dict[str, Survey]]


@dataclass(frozen=True)
class _Opener:
    connection: duckdb.DuckDBPyConnection
    pattern: str
    wanted: Collection[str] | None
    date_key: str
    options: FileOptions
    scratch: Path

    def delta(self) -> _Opened:
        from deltalake import DeltaTable

        rows = DeltaTable(self.pattern).to_pyarrow_dataset()
        self.connection.register("psi_delta", rows)
        names = [rows.schema.names[i] for i in pick(Path(self.pattern), rows.schema.names, self.wanted).values()]
        return self._typed(lambda _: "psi_delta", {trim(name): quoted(name) for name in names}, {})

    def files(self, seen: Seen) -> _Opened:
        paths = find_files(self.pattern)
        typed = list(map(is_typed, paths))
        if all(typed):
            table = TypedTable(self.connection, paths, self.wanted, self.date_key, self.options, self.scratch)
            selected = table.survey(seen)
            return self._typed(table.scan, selected, table.dates)
        if any(typed):
            raise InputError(phrase("error.mixed_files", path=self.pattern, other=paths[typed.index(False)]))
        sheets, selected, surveys = SheetTable(paths, self.wanted, self.date_key, self.options, self.scratch), {}, {}
        for key, title in sheets.survey(self.connection, seen).items():
            selected[title] = quoted(key)
            if key == self.date_key or sheets.kinds[key] == "dates":
                surveys[title] = {n: seen[n]["dates"][key] for n in map(str, paths) if key in seen[n]["dates"]}
            elif sheets.kinds[key] == "text":
                selected[AS_NUMBERS + title] = quoted(AS_NUMBERS + key)
        return sheets.scan, selected, surveys

    def _typed(self, scan: Scan, selected: dict[str, str], known: Survey) -> _Opened:
        """The date column stays as it is where it can, which is what lets filters skip data.

        `known` has the survey of each file's dates, where those were made.
        """
        title = next((title for title in selected if column_key(title) == self.date_key), None)
        if title is None:
            return scan, selected, {}
        date_format = self.options.date_format
        dates = self.connection.sql(f"SELECT {selected[title]} AS cell FROM {scan(known)}")
        kind = str(dates.types[0])
        if kind.startswith(TEMPORAL_TYPES):
            return scan, selected, {}
        if known and (kind == "VARCHAR" or not any(map(has_unread, known.values()))):
            return scan, selected, {title: known}
        if kind == "VARCHAR":
            is_plain = _is_plain_text(dates, date_format)
        else:
            is_plain = kind not in ("INTEGER", "BIGINT") or _are_plain_numbers(dates, date_format)
        if is_plain:
            return scan, selected, {}
        cells = f"(SELECT {selected[title]}::VARCHAR AS cell, {literal(self.pattern)} AS source FROM {scan([])})"
        return scan, selected, {title: survey_dates(self.connection, cells, date_format)}


def _are_plain_numbers(dates: duckdb.DuckDBPyRelation, date_format: str | None) -> bool:
    """Whether all are in one form, such as 20260301 or Unix seconds. Smaller numbers stand for no date."""
    if date_format not in (None, "%Y%m%d"):
        return False
    (ends,) = dates.filter("cell >= 19000101").aggregate("min(cell), max(cell)").fetchall()
    return len({len(str(end)) for end in ends}) == 1


def _is_plain_text(dates: duckdb.DuckDBPyRelation, date_format: str | None) -> bool:
    forms = plain_forms(date_format)
    tests = [f"bool_and(strftime(try_strptime(cell, '{form}'), '{form}') IS NOT DISTINCT FROM cell)" for form in forms]
    # Eleven characters tell a day from a time, and have few distinct values.
    starts = dates.filter("cell IS NOT NULL").select("left(cell, 11) AS cell").distinct()
    return bool(tests) and True in starts.aggregate(", ".join(tests)).fetchall()[0]
