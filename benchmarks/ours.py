"""psi-monitor through each way in. A run's time includes loading its config and writing its history."""

import io
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from datetime import UTC, datetime, time
from pathlib import Path
from typing import Any

from benchmarks import data

Work = Callable[[], Any]


def compare(rows: int, factors: int, kind: str = "float") -> Work:
    import scipy.special  # noqa: F401 - imports are not timed

    from psi_core import compare

    before, now = data.frame(rows, factors, kind), data.frame(rows, factors, kind, seed=1)
    options = {"special": [-999]} if kind == "sentinels" else {}
    return lambda: [result.psi for result in compare(before, now, **options).values()]


def scratch() -> Path:
    return Path(tempfile.mkdtemp())


def write_config(source: dict[str, Any], baseline: str, factors: int, settings: dict[str, Any] | None = None) -> str:
    monitor = {"name": "bench", "source": source, "date_column": "dt", "baseline": {"source": {"file": baseline}}}
    monitor |= {"factors": [f"f{i}" for i in range(factors)], **(settings or {})}
    path = scratch() / "psi.yaml"
    path.write_text(json.dumps({"monitors": [monitor]}))
    return str(path)


def execute(path: str, kind: Any, first: int, last: int) -> None:
    from flows import pipeline
    from flows.config import Config
    from psi_core.config.loading import load
    from psi_core.runs.planning import Request

    request = Request(kind, data.day(first), data.day(last), notify=kind == "run", force=True)
    if problems := pipeline.execute(load(Path(path), Config), request, datetime.now(UTC)).problems:
        raise RuntimeError(problems)


def pipeline(path: str, kind: str, first: int, last: int) -> Work:
    """The baseline must already be fitted."""
    import scipy.special  # noqa: F401

    import flows.pipeline  # noqa: F401
    from psi_core import read_history

    def stored() -> list[float]:
        rows = read_history(path).query("segment_column == ''")
        ordered = rows.assign(number=rows["factor"].str[1:].astype(int)).sort_values(["period_start", "number"])
        return list(ordered["psi"])

    history = Path(path).with_name("psi-history.db")
    fitted = history.read_bytes() if kind == "backfill" else None

    def work() -> Callable[[], list[float]]:
        # Each round of a backfill fills an empty history, as the first does.
        if fitted:
            history.write_bytes(fitted)
        execute(path, kind, first, last)
        return stored

    return work


def scheduled_run(path: str, number: int) -> None:
    """As the scheduler starts it on the morning after that day, so it also checks the days before for late rows."""
    from flows import pipeline
    from flows.config import Config
    from psi_core.config.loading import load
    from psi_core.runs.planning import Request

    morning = datetime.combine(data.day(number + 1), time(9), UTC)
    if problems := pipeline.execute(load(Path(path), Config), Request("run"), morning).problems:
        raise RuntimeError(problems)


def daily(path: str, number: int) -> Work:
    scheduled_run(path, number)
    return lambda: scheduled_run(path, number)


def repeated(path: str, name: str, *arguments: Any) -> Work:
    """Another contender, each round on the history as it is now. It is left so, too."""
    history = Path(path).with_name("psi-history.db")
    saved = history.read_bytes() if history.exists() else b""
    contender: Work = globals()[name](*arguments)

    def work() -> Callable[[], int]:
        history.write_bytes(saved)
        contender()
        return lambda: history.write_bytes(saved)

    return work


def unprinted(*arguments: str) -> Work:
    """A command in this process, whose output is thrown away as it comes."""
    from psi_monitor.cli import main

    def work() -> None:
        with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
            if status := main(arguments):
                raise RuntimeError(f"{arguments} ended with status {status}")

    return work


def outcomes(rows: str, factors: int, with_psi: bool) -> Work:
    """A backfill of the year, on fitted bins. It counts the cohorts, and each month's PSI unless that is stored."""
    from psi_monitor import Project

    monitor = {"name": "bench", "source": {"file": rows}, "date_column": "dt", "period": "month"}
    monitor |= {"baseline": {"start": "2025-01-01", "end": "2025-01-31"}, "factors": [f"f{i}" for i in range(factors)]}
    monitor |= {"outcomes": [{"name": "bad", "column": "bad", "matures": "30d"}]}
    path = scratch() / "psi.yaml"
    path.write_text(
        json.dumps({"monitors": [monitor], "models": [{"name": "pd", "score": "score", "approve": "below"}]})
    )
    project, history = Project(path), path.with_name("psi-history.db")
    project.backfill("2024-12-01", "2024-12-31" if with_psi else "2025-12-31")
    fitted = history.read_bytes()

    def work() -> list[float]:
        history.write_bytes(fitted)
        if problems := project.backfill("2025-01-01", "2025-12-31").problems:
            raise RuntimeError(problems)
        return [row[figure] for row in project.outcomes().rows() if row["model"] for figure in ("auc", "ks")]

    return work


def command(*arguments: str) -> Work:
    """In this process, with imports done."""
    from psi_monitor.cli import main

    def work() -> None:
        with redirect_stdout(io.TextIOWrapper(io.BytesIO())):
            status = main(arguments)
        # `status` rightly says that a history from long ago has gaps.
        if status and arguments[0] != "status":
            raise RuntimeError(f"{arguments} ended with status {status}")

    work()
    return work


def process(*arguments: str) -> Work:
    """A whole new process, imports included."""
    program = str(Path(sys.executable).with_name(arguments[0]))
    return lambda: subprocess.run([program, *arguments[1:]], check=True, capture_output=True).returncode


def empty_flow() -> Work:
    """What Prefect takes by itself, with its own temporary server. The first one sets up Prefect's database."""
    os.environ.update(DO_NOT_TRACK="1", PREFECT_SERVER_ANALYTICS_ENABLED="false")
    script = scratch() / "empty.py"
    script.write_text("from prefect import flow\n\n@flow\ndef empty():\n    pass\n\nempty()\n")
    work = process("python", str(script))
    work()
    return work


def duckdb_scan(path: str, factors: int) -> Work:
    import duckdb

    sums = ", ".join(f"sum(f{i})" for i in range(factors))
    return lambda: len(duckdb.connect().execute(f"SELECT {sums} FROM read_parquet(?)", [path]).fetchall())


def spark_job_for_each_factor(baseline: str, path: str) -> Work:
    import numpy as np
    import pandas as pd
    from pyspark.sql import SparkSession

    settings = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    session, before = SparkSession.builder.config(map=dict(settings)).getOrCreate(), pd.read_parquet(baseline)
    buckets = [
        f"CASE {' '.join(f'WHEN {name} < {float(edge)!r}D THEN {i}' for i, edge in enumerate(edges))} ELSE 9 END AS bin"
        for name in before
        for edges in [np.percentile(before[name], range(10, 100, 10))]
    ]
    rows = session.read.parquet(path)

    def work() -> int:
        return len([rows.selectExpr(bucket).groupBy("bin").count().collect() for bucket in buckets])

    return work


def warm(name: str, *arguments: Any) -> Work:
    """The JVM is still compiling during the second round."""
    work: Work = globals()[name](*arguments)
    work()
    work()
    return work
