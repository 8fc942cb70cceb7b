"""Starts a run, a backfill or the scheduler from a config file, which may have errors."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import get_args

from flows.config import Config
from flows.pipeline import RunSummary, execute_file, give_up, require_a_healthy_monitor
from flows.salvage import salvage
from psi_core.config.periods import PeriodLength
from psi_core.runs.planning import Request, requested_periods


def start_run(
    path: Path, request: Request, names: Sequence[str], now: datetime, *, direct: bool
) -> tuple[Config, RunSummary]:
    """Gives the part of the config that could run, and what came of it."""
    found = salvage(path)
    require_a_healthy_monitor(found, names, request, now)
    # Bad usage is refused before Prefect spends seconds on starting.
    monitors = [found.config.one(name) for name in names] or found.config.select()
    shortest = min(monitors, key=lambda monitor: get_args(PeriodLength).index(monitor.calendar.length))
    requested_periods(shortest, request, now)
    if direct:
        return found.config, execute_file(found, request, now, names)

    from flows.scheduling.calling import call_run
    from flows.scheduling.server import NoServerError

    try:
        return found.config, call_run(path, request, list(names))
    except NoServerError as error:
        give_up(found, names, error, request, now)


def whole_config(path: Path, now: datetime) -> Config:
    """A scheduler does not start on a config with errors, and tells the channels that can still be read."""
    found = salvage(path)
    if found.error:
        give_up(found, (), found.error, Request("run"), now)
    return found.config
