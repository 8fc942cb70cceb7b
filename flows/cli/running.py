"""The commands that read the warehouse and write the history: run and backfill."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from flows.cli.options import (
    DEFAULT_CONFIG,
    ConfigFile,
    Day,
    Direct,
    FailOn,
    Json,
    MonitorName,
    OptionalDay,
    load_config,
    now,
)

if TYPE_CHECKING:
    from alerts.settings import Config
    from flows.pipeline import Summary
    from psi_core.monitoring.planning import Request
    from psi_core.stats.result import Result

log = logging.getLogger(__name__)
REACHED = 3


def run(
    *,
    date: OptionalDay = None,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    direct: Direct = False,
    json: Json = False,
    fail_on: FailOn = None,
) -> int:
    """Score the periods that are due, and alert.

    Parameters
    ----------
    date
        Score only the period that holds this day, whether or not it was scored before.
    """
    from psi_core.monitoring.planning import Request

    return _perform(config, Request("run", date, date, force=date is not None), monitor, direct, json, fail_on)


def backfill(
    *,
    start: Day,
    end: Day,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    force: bool = False,
    notify: bool = False,
    direct: Direct = False,
    json: Json = False,
    fail_on: FailOn = None,
) -> int:
    """Score every period in a range. It resumes where it stopped.

    Parameters
    ----------
    start
        The first day.
    end
        The last day, included.
    force
        Count again what is already stored.
    notify
        Update incidents and send one digest about where the range ends.
    """
    from psi_core.monitoring.planning import Request

    return _perform(config, Request("backfill", start, end, notify, force), monitor, direct, json, fail_on)


def _perform(path: Path, request: "Request", monitor: str | None, direct: bool, json: bool, fail_on: Any) -> int:
    from flows.cli import output
    from flows.pipeline import stored_results
    from psi_core.config.periods import PeriodLength
    from psi_core.monitoring.planning import requested_periods

    config = load_config(path)
    # Bad usage is refused before Prefect spends seconds on starting.
    shortest = min(config.select(monitor), key=lambda m: get_args(PeriodLength).index(m.calendar.length))
    requested_periods(shortest, request, now())
    summary = perform(path, config, request, [monitor] if monitor else [], direct=direct)
    for outcome in summary.outcomes:
        if empty := outcome.no_data:
            span = f"{empty[0]}" if len(empty) == 1 else f"{len(empty)} periods from {empty[0]} to {empty[-1]}"
            log.warning("%s: no rows for %s.", outcome.monitor.name, span)
    for problem in summary.problems:
        log.error("%s", problem)

    results = stored_results(config, summary, totals_only=not json)
    if json:
        output.results_json(results)
    elif results:
        rules = {m.name: m.rule for m in config.select()}
        results.sort(key=lambda result: -result.psi)
        output.results_table(results, [rules[r.version.monitor](r.factor) for r in results])
    if summary.problems:
        return 2 if summary.only_bad_input else 1
    return fail_on_status((r for r in results if not r.segment.column and r.comparison == "baseline"), fail_on)


def fail_on_status(results: Iterable["Result"], fail_on: Any) -> int:
    from psi_core.stats.severity import level

    return REACHED if fail_on and any(level(result.severity) >= level(fail_on) for result in results) else 0


def perform(path: Path, config: "Config", request: "Request", monitors: list[str], *, direct: bool) -> "Summary":
    from flows.cli import output
    from flows.pipeline import execute

    with output.progress_bars() as bars:
        if direct:
            return execute(config, request, now(), monitors, bars)
        from flows.cli.prefect_calls import call_flow

        return call_flow(path, request, monitors, bars)
