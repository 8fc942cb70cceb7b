"""The headline workloads, on the ordinary lender of `benchmarks.lender`."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from benchmarks import harness, ours
from benchmarks import lender as data
from benchmarks.data import day
from benchmarks.harness import Timing
from tests.support import engines
from tests.support.mariadb import MariaDb
from tests.support.postgres import Postgres

timed = partial(harness.timed, few_rounds=True)
_LAST = data.DAYS - 1
_FIT = ("baseline", "fit", "--direct")
_RUN = ("run", "--date", str(day(_LAST)))
_BACKFILL = ("backfill", "--direct", "--start", str(day(data.BASELINE_DAYS + 1)), "--end", str(day(_LAST)))
_AS_JSON = ("SELECT dt, to_json(struct_pack(*COLUMNS('^f')))::VARCHAR AS doc FROM rows", {"json": "doc"})
_AS_TEXT = "SELECT id, dt, COLUMNS('^f')::VARCHAR FROM rows"
# DuckDB's SQL for the rows in each shape, and the settings that read it.
_FORMS: dict[str, tuple[str, dict[str, Any]]] = {
    "columns": ("SELECT * FROM rows", {}),
    "JSON text": _AS_JSON,
    "jsonb": _AS_JSON,
    "long": (f"UNPIVOT ({_AS_TEXT}) ON COLUMNS('^f')", {"long": {"key": "id", "name": "name", "value": "value"}}),
}


def _config(source: dict[str, Any], *, segments: bool = False, **settings: object) -> str:
    path = ours.scratch() / "psi.yaml"
    path.write_text(json.dumps({"monitors": [data.monitor(source, segments=segments) | settings]}))
    return str(path)


def _running(path: str, first: int = _LAST - 4, last: int = _LAST - 1) -> str:
    """The config, once it has had its scheduled runs for those days."""
    for number in range(first, last + 1):
        ours.scheduled_run(path, number)
    return path


def _command(label: str, path: str, *arguments: str, against: Timing | None = None) -> Timing:
    return timed(label, "ours.repeated", path, "process", "psi-monitor", *arguments, "-c", path, against=against)


def _work(label: str, path: str, last: int = _LAST, against: Timing | None = None) -> Timing:
    return timed(label, "ours.repeated", path, "daily", path, last, against=against)


def lender() -> None:
    """The ordinary lender: 60 days × 5,000 rows × 300 mixed factors. Commands include start-up, and peers do not"""
    csv, parquet = data.folder("csv"), data.folder("parquet")
    from_parquet = _running(_config({"file": parquet}))
    from_csv = _running(_config({"file": data.year_of_csvs()}))
    print(" Daily run from files")
    we = _command("`run`, 60 Parquet files", from_parquet, *_RUN, "--direct")
    _command("`run`, 365 CSV files", from_csv, *_RUN, "--direct", against=we)
    timed("an empty Prefect flow", "ours.empty_flow", against=we)
    _command("`run` through Prefect, 60 Parquet files", from_parquet, *_RUN, against=we)
    we = _work("scheduled run's work, 60 Parquet files", from_parquet)
    _work("scheduled run's work, 365 CSV files", from_csv, against=we)
    timed("pandas, only reading the day's CSV", "peers.read_csv", f"{csv}/{day(_LAST)}.csv", against=we)

    print(" Fitting 30 days from files")
    we = _command("`baseline fit`, 60 CSV files never seen", _config({"file": csv}), *_FIT)
    _command("`baseline fit`, 365 CSV files seen before", from_csv, *_FIT, "--reason", "again", against=we)
    _command("`baseline fit`, 60 Parquet files", _config({"file": parquet}), *_FIT, against=we)
    files = [f"{csv}/{day(number)}.csv" for number in range(data.BASELINE_DAYS)]
    timed("pandas + toad, given the 30 CSV files", "peers.lender_fit", files, against=we)

    with Postgres() as server:
        _on_postgres(data.in_postgres(engines.Postgres(server)), files)


def _on_postgres(source: dict[str, Any], baseline_files: list[str]) -> None:
    print(" PostgreSQL")
    we = _command("`baseline fit`", _config(source), *_FIT)
    sql = f"SELECT * FROM lender WHERE dt < '{day(data.BASELINE_DAYS)}'"
    timed("read_sql + toad", "peers.lender_fit", [], source["url"], sql, against=we)

    daily = _running(_config(source))
    we = _work("scheduled run's work", daily)
    _command("`run`", daily, *_RUN, "--direct", against=we)
    sql = f"SELECT * FROM lender WHERE dt = '{day(_LAST)}'"
    timed("read_sql + toad, storing nothing", "peers.lender_day", baseline_files, source["url"], sql, against=we)

    plain, split = (_config(source, segments=segments) for segments in (False, True))
    for path in (plain, split):
        ours.execute(path, "backfill", data.BASELINE_DAYS, data.BASELINE_DAYS)
    history = Path(split).with_name("psi-history.db")
    size = history.stat().st_size
    we = _command("`backfill`, 29 days", plain, *_BACKFILL)
    _command("`backfill`, 29 days, with 35 segments", split, *_BACKFILL, against=we)

    print(" History, with segments")
    ours.execute(split, "backfill", 0, data.BASELINE_DAYS - 1)
    ours.execute(split, "backfill", data.BASELINE_DAYS + 1, _LAST)
    print(f"  {'growth a day':<46}{(history.stat().st_size - size) / _LAST / 1e6:8.2f} MB")
    timed("`history --json`, 648,000 results", "ours.unprinted", "history", "--json", "-c", split)


def indexed(warehouse: Any, rows: pa.Table) -> dict[str, Any]:
    """The source of a new table, which in a database server has an index on its date."""
    source: dict[str, Any] = warehouse.load(rows)
    if isinstance(warehouse, engines.Postgres | engines.MariaDb):
        warehouse.execute(f"CREATE INDEX {source['table']}_dt ON {source['table']} (dt)")
    if isinstance(warehouse, engines.Postgres):
        warehouse.execute("VACUUM ANALYZE")
    return source


def _three_days() -> pa.Table:
    rows = pa.concat_tables(map(data.rows, range(3)))
    return rows.append_column("id", pa.array(range(len(rows))))


def _in_shapes(name: str, warehouse: Any, forms: Sequence[str]) -> None:
    """The first day is the baseline. The run that is timed counts the third, and verifies the second."""
    rows, plain = duckdb.from_arrow(_three_days()), None
    for form in forms:
        sql, settings = _FORMS[form]
        source = indexed(warehouse, rows.query("rows", sql).to_arrow_table())
        if form == "jsonb":
            warehouse.execute(f"ALTER TABLE {source['table']} ALTER doc TYPE jsonb USING doc::jsonb; ANALYZE")
        path = _running(_config(source | settings, baseline={"start": str(day(0)), "end": str(day(0))}), 1, 1)
        timing = _work(f"{name}, {form}", path, 2, against=plain)
        plain = plain or timing


def shapes() -> None:
    """A scheduled run's work on the ordinary lender's day, as columns, as JSON and as a long table"""
    _in_shapes("DuckDB", engines.DuckDb(ours.scratch()), ["columns", "JSON text", "long"])
    with Postgres() as server:
        _in_shapes("PostgreSQL", engines.Postgres(server), ["columns", "jsonb", "JSON text", "long"])


def slow_engines() -> None:
    """A scheduled run's work on the ordinary lender's day, as columns, on SQLite and MariaDB"""
    _in_shapes("SQLite", engines.Sqlite(ours.scratch()), ["columns"])
    with MariaDb() as server:
        _in_shapes("MariaDB", engines.MariaDb(server), ["columns"])
