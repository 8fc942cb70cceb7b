"""From a path or a glob to a query of clean, typed rows."""

from collections.abc import Callable, Collection
from contextlib import nullcontext, suppress
from pathlib import Path
from tempfile import mkdtemp

import duckdb

from psi_core.config.source import FileOptions
from psi_core.errors import InputError
from psi_core.files.dates import Survey, date_sql, plain_forms, survey_dates
from psi_core.files.formats import as_parquet, find_files, reading
from psi_core.files.header import column_key, pick, trim
from psi_core.files.parquet import ParquetTable, parquet_table
from psi_core.files.sql import literal, quoted
from psi_core.files.table import AS_NUMBERS, Seen, SheetTable
from psi_core.logs import get_logger
from psi_core.wording import phrase

logger = get_logger(__name__)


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
) -> Callable[[Collection[str]], str]:
    """A function that gives the SELECT of the rows, without those of the `seen` files that it is told to skip.

    Of `columns` and `date_column`, absent ones are left out. `scratch` must outlive the queries.
    """
    wanted = None if columns is None else [*columns, *filter(None, [date_column])]
    date_key, scratch = column_key(date_column or ""), Path(mkdtemp(dir=scratch))
    files: ParquetTable | SheetTable | None = None
    surveys: dict[str, Survey] = {}
    with reading(pattern):
        if Path(pattern, "_delta_log").is_dir():
            from deltalake import DeltaTable

            connection.register(table := "psi_delta", rows := DeltaTable(pattern).to_pyarrow_dataset())
            names = rows.schema.names
            selected = {trim(names[i]): quoted(names[i]) for i in pick(Path(pattern), names, wanted).values()}
        else:
            paths = find_files(pattern)
            typed = [as_parquet(connection, path, scratch / str(i), options.encoding) for i, path in enumerate(paths)]
            if all(typed):
                files = parquet_table(list(filter(None, typed)), date_key, options.date_format, seen)
                table, selected = files.scan([]), files.columns(connection, wanted)
            elif any(typed):
                raise InputError(phrase("error.mixed_files", path=pattern, other=paths[typed.index(None)]))
            else:
                files, selected = SheetTable(paths, wanted, date_key, options, scratch), {}
                for key, title in files.survey(connection, seen).items():
                    selected[title] = quoted(key)
                    if key == date_key or files.kinds[key] == "dates":
                        surveys[title] = {n: seen[n]["dates"][key] for n in map(str, paths) if key in seen[n]["dates"]}
                    elif files.kinds[key] == "text":
                        selected[AS_NUMBERS + title] = quoted(AS_NUMBERS + key)
        dated = next((title for title in selected if column_key(title) == date_key), None)
        if dated and dated not in surveys and not _prunes(connection, table, selected[dated], options.date_format):
            cells = f"(SELECT {selected[dated]}::VARCHAR AS cell, {literal(pattern)} AS source FROM {table})"
            surveys[dated] = survey_dates(connection, cells, options.date_format)
    for title, survey in surveys.items():
        is_own = title == dated
        # Any other column that is not wholly and plainly dates stays text.
        with nullcontext() if is_own else suppress(InputError):
            date_format = options.date_format if is_own else None
            selected[title] = date_sql(f"{selected[title]}::VARCHAR", survey, title, date_format, timezone)
        if is_own and (empty := sum(file["empty"] for file in survey.values())):
            logger.warning("Rows with no date in column %r, which belong to no period: %d.", title, empty)
    # A query needs a column, even where every wanted one is absent.
    listed = ", ".join(f"{sql} AS {quoted(title)}" for title, sql in selected.items()) or 'NULL AS " "'
    return lambda skipped: f"SELECT {listed} FROM {files.scan(skipped) if files else table}"


def _prunes(connection: duckdb.DuckDBPyConnection, table: str, sql: str, date_format: str | None) -> bool:
    """Whether a date column can stay as it is, which is what lets filters skip data."""
    dates = connection.sql(f"SELECT {sql} AS cell FROM {table} WHERE cell IS NOT NULL")
    if dates.types[0] != "VARCHAR":
        return date_format in (None, "%Y%m%d") or str(dates.types[0]) not in ("INTEGER", "BIGINT")
    forms = plain_forms(date_format)
    tests = [f"bool_and(strftime(try_strptime(cell, '{form}'), '{form}') IS NOT DISTINCT FROM cell)" for form in forms]
    # Eleven characters tell a day from a time, and have few distinct values.
    starts = dates.select("left(cell, 11) AS cell").distinct()
    return bool(tests) and True in starts.aggregate(", ".join(tests)).fetchall()[0]
