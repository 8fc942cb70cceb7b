"""What grows with an installation's age and size: an archive of files, open cohorts, monitors, and a year of alerts."""

import json
from datetime import UTC, datetime, time
from functools import partial
from time import sleep
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from benchmarks import data, harness, ours
from benchmarks.harness import DATA, Timing
from benchmarks.ordinary import indexed
from psi_core.warehouse.archive import SETTLED_SECONDS
from psi_monitor import Project
from tests.support import engines
from tests.support.mariadb import MariaDb
from tests.support.postgres import Postgres

timed = partial(harness.timed, few_rounds=True)
_BASELINE_DAYS, _MATURES = 31, 37


def _monitor(source: dict[str, Any], name: str = "bench") -> dict[str, Any]:
    baseline = {"start": str(data.day(0)), "end": str(data.day(_BASELINE_DAYS - 1))}
    return {"name": name, "source": source, "date_column": "dt", "baseline": baseline, "factors": ["f*"]}


def _up_to(last: int, **config: object) -> str:
    """A config that has been backfilled up to that day, and has had its scheduled run for it."""
    path = ours.scratch() / "psi.yaml"
    path.write_text(json.dumps(config))
    morning = datetime.combine(data.day(last), time(9), UTC)
    Project(path, clock=lambda: morning).backfill(data.day(_BASELINE_DAYS), data.day(last - 1))
    ours.scheduled_run(str(path), last)
    return str(path)


def _next_run(label: str, path: str, number: int, against: Timing | None = None) -> Timing:
    return timed(label, "ours.repeated", path, "daily", path, number, against=against)


def archives() -> None:
    """A scheduled run's work on a folder of daily files, each of 1,000 rows × 25 mixed factors"""
    rows = duckdb.read_parquet(data.parquet(DATA, 400, 1_000, 25, "mixed"))
    for suffix in ("csv", "parquet", "jsonl"):
        short = None
        for days in (40, 400):
            folder = ours.scratch()
            for number in range(days):
                rows.query(
                    "rows", f"COPY (FROM rows WHERE dt = '{data.day(number)}') TO '{folder}/{number:03}.{suffix}'"
                )
            sleep(SETTLED_SECONDS)
            path = _up_to(38, monitors=[_monitor({"file": str(folder)})])
            timing = _next_run(f"{days} {suffix} files", path, 39, against=short)
            short = short or timing


def _labelled(days: int) -> pa.Table:
    rows = pa.concat_tables(data.dated(days, 900, 16, "mixed"))
    rng = np.random.default_rng(1)
    safety = rng.normal(size=len(rows))
    bad = rng.random(len(rows)) < 1 / (1 + np.exp(2.6 + safety))
    rows = rows.append_column("score", pa.array(np.round(600 + 50 * safety)))
    return rows.append_column("bad", pa.array(bad.astype(np.int32)))


def cohorts() -> None:
    """A scheduled run's work with three open monthly cohorts, 900 rows a day × 16 factors and a score, 5 segments"""
    last = 147
    rows, models = _labelled(last + 1), [{"name": "card", "score": "score"}]
    outcome = {"name": "fpd", "column": "bad", "matures": f"{_MATURES}d"}
    is_late = rows["dt"].to_numpy() == np.datetime64(data.day(last - _MATURES))
    with Postgres() as postgres, MariaDb() as mariadb:
        for name, warehouse in {
            "SQLite": engines.Sqlite(ours.scratch()),
            "PostgreSQL": engines.Postgres(postgres),
            "MariaDB": engines.MariaDb(mariadb),
        }.items():
            source = indexed(warehouse, rows.filter(~is_late))
            monitor = _monitor(source) | {"segments": ["channel"]}
            plain = _up_to(last - 1, monitors=[monitor], models=models)
            watching = _up_to(last - 1, monitors=[monitor | {"outcomes": [outcome]}], models=models)
            we = _next_run(f"{name}, without outcomes", plain, last)
            _next_run(f"{name}, no label has changed", watching, last, against=we)
            warehouse.append(source, rows.filter(is_late))
            _next_run(f"{name}, an earlier cohort has changed", watching, last, against=we)


def monitors() -> None:
    """A scheduled run's work with one monitor and with 20, each of 10k rows a day × 25 mixed factors in Parquet"""
    source, one = {"file": data.parquet(DATA, 40, 10_000, 25, "mixed")}, None
    for label, size in {"one monitor": 1, "20 monitors": 20}.items():
        path = _up_to(38, monitors=[_monitor(source, f"m{number}") for number in range(size)])
        timing = _next_run(label, path, 39, against=one)
        one = one or timing


def replay() -> None:
    """`alerts replay` of 100 factors, which are all past their thresholds at weekends"""
    monitor, short = _monitor({"file": data.parquet(DATA, 396, 1_000, 100, "weekends")}), None
    for days in (36, 365):
        path = _up_to(_BASELINE_DAYS + days - 1, monitors=[monitor])
        window = ("--start", str(data.day(_BASELINE_DAYS)), "--end", str(data.day(_BASELINE_DAYS + days - 1)))
        timing = timed(f"{days} days", "ours.unprinted", "alerts", "replay", *window, "-c", path, against=short)
        short = short or timing
