"""The console's pages over HTTP, on a large history in SQLite."""

import json
import statistics
import time
from types import SimpleNamespace

import httpx

from alerts.raising import raise_alerts
from benchmarks import ours
from flows.config import load_config
from psi_core.history.database import open_history
from psi_core.history.periods import read_periods, update_monitor, write_periods
from psi_core.history.runs import finish_run, start_run
from psi_core.runs.monitor_run import MonitorRun
from psi_monitor import Project
from psi_monitor.ui.server import listening
from tests.support.drawn import NOW, fill

_FACTORS, _DAYS, _ROUNDS = 1000, 365, 7
_MOST_SECONDS, _MOST_BYTES = 0.3, 300_000
_DRIFTED = "factor?monitor=m&name=factor_10"
_PAGES = (
    *("", "incidents", "incident?id=1", "factors", "factors?q=_99", "model?name=card"),
    *(_DRIFTED, f"{_DRIFTED}&date=2025-07-02", f"{_DRIFTED}&date=2025Q4&against=2025Q1"),
    f"{_DRIFTED}&date=2025-01..2025-12",
    *("runs", "baselines", "baseline?monitor=m&name=factor_10", "metrics"),
)


def _project() -> Project:
    """Every tenth factor has drifted, and has an open incident."""
    names = [f"factor_{i}" for i in range(_FACTORS)]
    monitor = {"name": "m", "source": {"file": "absent.parquet"}, "date_column": "dt", "factors": names}
    model = {"name": "card", "score": names[0], "factors": names[1:200]}
    path = ours.scratch() / "psi.yaml"
    path.write_text(json.dumps({"monitors": [monitor], "models": [model], "ui": {"password": "benchmark"}}))
    config = load_config(path)
    fill(SimpleNamespace(project=config, history=lambda: open_history(config)), _FACTORS, _DAYS)
    with open_history(config) as history:
        first, *_, last = read_periods(history, config.one()).values()
        update_monitor(history, "m", first_period=first.period_start)
        write_periods(history, config.one(), [last], notify=True)
        finish_run(history, start_run(history, "m", "run", "", NOW), [], [], NOW)
        raise_alerts(config, history, [MonitorRun("m", [last.period_start])], NOW)
    return Project(path, clock=lambda: NOW)


def _fetch(client: httpx.Client, page: str) -> tuple[float, float, httpx.Response]:
    began, cpu = time.perf_counter(), time.process_time()
    response = client.get(page).raise_for_status()
    return time.perf_counter() - began, time.process_time() - cpu, response


def console() -> None:
    """The console's pages, 1,000 factors × 365 days, 100 open incidents"""
    missed, project = [], _project()
    began = time.perf_counter()
    with (
        listening(project, port=0) as url,
        httpx.Client(base_url=url, auth=("bench", "benchmark"), trust_env=False, timeout=120) as client,
    ):
        print(f"  {'starting, which judges every factor':<62}{time.perf_counter() - began:8.3f} s")
        print(f"  {'the first view':<62}{_fetch(client, '')[0]:8.3f} s")
        for page in _PAGES:
            times, cpu, responses = zip(*(_fetch(client, page) for _ in range(_ROUNDS)), strict=True)
            seconds, sent, whole = (
                statistics.median(times),
                responses[0].num_bytes_downloaded,
                len(responses[0].content),
            )
            sizes = f"{sent / 1000:4.0f} KB sent, {whole / 1000:4.0f} KB unpacked"
            print(f"  /{page:<61}{seconds:8.3f} s  CPU {statistics.median(cpu):.3f} s  {sizes}", flush=True)
            if seconds > _MOST_SECONDS or whole > _MOST_BYTES:
                missed.append(f"/{page}")
    print(f"  over 300 ms or 300 KB: {', '.join(missed) or 'none'}")
