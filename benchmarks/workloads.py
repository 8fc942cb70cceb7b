"""The workloads. The first line of each docstring heads its output."""

from typing import Any

import pyarrow as pa
import pyarrow.csv

from benchmarks import data, ours
from benchmarks.console import console
from benchmarks.daily import archives, cohorts, monitors, replay
from benchmarks.harness import DATA, Timing, require_same, timed
from benchmarks.ordinary import lender, shapes, slow_engines
from tests.support import engines
from tests.support.mariadb import MariaDb
from tests.support.postgres import Postgres

_BASELINE_ROWS = 10_000


def _fitted(source: dict[str, Any], factors: int, kind: str = "float", **settings: object) -> str:
    """A config whose baseline is fitted, as it is on every day but the first."""
    path = ours.write_config(source, data.baseline_file(DATA, _BASELINE_ROWS, factors, kind), factors, settings)
    ours.execute(path, "backfill", -1, -1)
    return path


def _from_parquet(label: str, days: int, rows: int, factors: int, against: Timing | None = None) -> Timing:
    path = _fitted({"file": data.parquet(DATA, days, rows, factors)}, factors)
    return timed(label, "ours.pipeline", path, "run" if days == 1 else "backfill", 0, days - 1, against=against)


def frames() -> None:
    """compare on frames, 1M rows × 50 factors a side"""
    size = (1_000_000, 50)
    we = timed("psi-monitor", "ours.compare", *size)
    timed("Evidently, Report", "peers.evidently_report", *size, against=we)
    timed("Evidently, bare PSI function", "peers.evidently_function", *size, against=we)
    timed("toad", "peers.toad_frames", *size, against=we)
    timed("feature-engine", "peers.feature_engine", *size, against=we)
    require_same(we, timed("NumPy", "peers.numpy_frames", *size, against=we))


def postgres() -> None:
    """A daily run on PostgreSQL, 500k rows × 50 factors"""
    with Postgres() as server:
        warehouse = engines.Postgres(server)
        source = warehouse.load(pa.concat_tables(data.dated(1, 500_000, 50)))
        warehouse.execute("VACUUM ANALYZE")
        we = timed("psi-monitor", "ours.pipeline", _fitted(source, 50), "run", 0, 0)
        sql = f"SELECT * FROM {source['table']} WHERE dt = '{data.day(0)}'"
        peer = (data.baseline_file(DATA, _BASELINE_ROWS, 50), source["url"], sql)
        timed("read_sql + toad", "peers.read_sql", "toad", *peer, against=we)
        require_same(we, timed("read_sql + NumPy", "peers.read_sql", "numpy", *peer, against=we))


def backfill() -> None:
    """A backfill from Parquet, 365 days × 10k rows × 50 factors"""
    we = _from_parquet("psi-monitor", 365, 10_000, 50)
    files = (data.baseline_file(DATA, _BASELINE_ROWS, 50), data.parquet(DATA, 365, 10_000, 50))
    timed("toad loop", "peers.daily_loop", "toad", *files, against=we)
    require_same(we, timed("NumPy loop", "peers.daily_loop", "numpy", *files, against=we))


def outcomes() -> None:
    """IV for 50 factors and a score's AUC and KS, from Parquet, 12 cohorts × 300k rows"""
    rows = data.parquet(DATA, 12, 300_000, 50, "labelled")
    we = timed("psi-monitor", "ours.outcomes", rows, 50, False)
    timed("psi-monitor, with each month's PSI too", "ours.outcomes", rows, 50, True, against=we)
    require_same(we, timed("pandas + toad", "peers.toad_outcomes", rows, 50, against=we), "toad", 0.002)


def wide() -> None:
    """A wide day from Parquet, 1M rows × 1,000 factors"""
    scan = timed("DuckDB's plain scan", "ours.duckdb_scan", data.parquet(DATA, 1, 1_000_000, 1_000), 1_000)
    _from_parquet("psi-monitor", 1, 1_000_000, 1_000, against=scan)


def spark() -> None:
    """Local Spark, warm, 2M rows × 50 factors (memory is Python's, without the JVM)"""
    rows = data.parquet(DATA, 1, 2_000_000, 50)
    source = {"url": "spark://local", "query": f"SELECT * FROM parquet.`{rows}`"}
    path = ours.write_config(source, baseline := data.baseline_file(DATA, _BASELINE_ROWS, 50), 50)
    we = timed("psi-monitor", "ours.warm", "pipeline", path, "run", 0, 0)
    timed("a job for each factor", "ours.warm", "spark_job_for_each_factor", baseline, rows, against=we)
    require_same(we, timed("NumPy in memory", "peers.daily_loop", "numpy", baseline, rows, against=we))


def scaling() -> None:
    """Ten times the rows, factors or days, from Parquet"""
    day = _from_parquet("1 day × 500k rows × 20 factors", 1, 500_000, 20)
    _from_parquet("ten times the rows", 1, 5_000_000, 20, against=day)
    _from_parquet("forty times the rows", 1, 20_000_000, 20, against=day)
    _from_parquet("ten times the factors", 1, 500_000, 200, against=day)
    month = _from_parquet("30 days × 10k rows × 20 factors", 30, 10_000, 20)
    _from_parquet("ten times the days", 300, 10_000, 20, against=month)


def history() -> None:
    """1,000 factors with 7 and with 365 days of history"""
    short: dict[str, Timing] = {}
    for days in (7, 365):
        path = _fitted({"file": data.parquet(DATA, 365, 500, 1_000)}, 1_000)
        ours.execute(path, "backfill", 365 - days, 364)
        for name, arguments in {
            "run": ("run", "--direct", "--date", str(data.day(364))),
            "explain": ("explain", "f7"),
            "explain, a month": ("explain", "f7", "--date", f"{data.day(364):%Y-%m}"),
            "status": ("status",),
        }.items():
            timing = timed(f"{name}, {days} days", "ours.command", *arguments, "-c", path, against=short.get(name))
            short.setdefault(name, timing)


def judging() -> None:
    """A Saturday's run on which all of 1,000 factors are past their threshold, with 59 baseline and 70 stored days"""
    rows, saturday = data.parquet(DATA, 130, 250, 1_000, "weekends"), 129
    baseline = {"start": str(data.day(0)), "end": str(data.day(58))}
    unjudged = None
    for label, thresholds in {"none past it": {"moderate": 50, "severe": 99}, "all past it": {}}.items():
        path = ours.write_config({"file": rows}, rows, 1_000, {"baseline": baseline, "thresholds": thresholds})
        ours.execute(path, "backfill", 59, saturday - 1)
        timing = timed(label, "ours.repeated", path, "pipeline", path, "run", saturday, saturday, against=unjudged)
        unjudged = unjudged or timing


def start() -> None:
    """Starting up"""
    we = timed("psi-monitor --help", "ours.process", "psi-monitor", "--help")
    timed("python -c 'import pandas'", "ours.process", "python", "-c", "import pandas", against=we)


def kinds() -> None:
    """compare on other inputs, 1M rows × 10 factors unless it says otherwise"""
    cases = {
        kind: (1_000_000, 10, kind) for kind in ("float32", "integer", "nullable", "sentinels", "text", "category")
    }
    cases |= {"2-D array, × 50": (1_000_000, 50, "2-D array"), "1,000 rows × 50": (1_000, 50, "float")}
    for label, size in cases.items():
        we = timed(f"{label}: psi-monitor", "ours.compare", *size)
        timed(f"{label}: Evidently's function", "peers.evidently_function", *size, against=we)


def sources() -> None:
    """A daily run on each source, 200k rows × 25 mixed factors"""
    rows = pa.concat_tables(data.dated(1, 200_000, 25, "mixed"))
    pyarrow.csv.write_csv(rows, DATA / "day.csv")
    files = {"Parquet": data.parquet(DATA, 1, 200_000, 25, "mixed"), "CSV": str(DATA / "day.csv")}
    with Postgres() as postgres_server, MariaDb() as mariadb_server:
        loaded = {name: {"file": path} for name, path in files.items()} | {
            "DuckDB": engines.DuckDb(ours.scratch()).load(rows),
            "SQLite": engines.Sqlite(ours.scratch()).load(rows),
            "PostgreSQL": engines.Postgres(postgres_server).load(rows),
            "MariaDB": engines.MariaDb(mariadb_server).load(rows),
        }
        for name, source in loaded.items():
            plain = timed(name, "ours.pipeline", _fitted(source, 25, "mixed"), "run", 0, 0)
            if name in ("Parquet", "PostgreSQL"):
                split = _fitted(source, 25, "mixed", segments=["channel"])
                timed(f"{name}, 5 segments", "ours.pipeline", split, "run", 0, 0, against=plain)
    clickhouse: dict[str, Any] = {"url": "clickhouse:///default", "connect_args": {"interface": "chdb"}}
    clickhouse["query"] = f"SELECT * FROM file('{files['Parquet']}')"
    timed("ClickHouse (chDB on the Parquet file)", "ours.pipeline", _fitted(clickhouse, 25, "mixed"), "run", 0, 0)


def commands() -> None:
    """Whole commands, start-up included: 90 days × 10k rows × 25 mixed factors"""
    rows = data.parquet(DATA, 90, 10_000, 25, "mixed")
    path = ours.write_config({"file": rows}, rows, 25, {"segments": ["channel"]})
    days, out = ("--start", str(data.day(0)), "--end", str(data.day(89))), ours.scratch()
    months = [f"{data.day(number):%Y-%m}" for number in (31, 62)]
    small = data.baseline_file(DATA, 1_000, 25, "mixed")
    for label, arguments in {
        "baseline fit --direct, 900k rows": ("baseline", "fit", "--direct"),
        "backfill --direct": ("backfill", "--direct", "--force", *days),
        "backfill, through Prefect": ("backfill", "--force", *days),
        "run --direct": ("run", "--direct", "--date", str(data.day(89))),
        "run, through Prefect": ("run", "--date", str(data.day(89))),
        "history --json, 13,500 results": ("history", "--json"),
        "history, as a table": ("history",),
        "explain": ("explain", "f0"),
        "diff, one month against another": ("diff", *months),
        "pack to Excel": ("pack", months[1], "--out", str(out / "committee.xlsx")),
        "pack to HTML": ("pack", months[1], "--out", str(out / "committee.html")),
        "alerts replay": ("alerts", "replay"),
        "report": ("report", "--out", str(out / "report.html")),
        "export to Excel": ("export", "--out", str(out / "export.xlsx")),
    }.items():
        timed(label, "ours.process", "psi-monitor", *arguments, "-c", path)
    timed("compare, two files of 900k rows", "ours.process", "psi-monitor", "compare", rows, rows)
    timed("compare, two files of 1,000 rows", "ours.process", "psi-monitor", "compare", small, small)


WORKLOADS = (
    lender,
    shapes,
    slow_engines,
    frames,
    postgres,
    backfill,
    outcomes,
    archives,
    cohorts,
    monitors,
    replay,
    wide,
    spark,
    scaling,
    history,
    judging,
    start,
    kinds,
    sources,
    commands,
    console,
)
