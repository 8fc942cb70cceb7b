"""The commands that read the warehouse and write the history: run and backfill."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from psi_core.logs import get_logger
from psi_monitor.cli.options import (
    DEFAULT_CONFIG,
    ConfigFile,
    Day,
    FailOn,
    Json,
    MonitorName,
    OptionalDay,
    WithoutPrefect,
    exit_status,
    project,
)

if TYPE_CHECKING:
    from psi_core.stats.result import Result
    from psi_monitor.results import Run

log = get_logger(__name__)
REACHED = 3


def run(
    *,
    date: OptionalDay = None,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    direct: WithoutPrefect = False,
    json: Json = False,
    fail_on: FailOn = None,
) -> int:
    """Score the periods that are due, and alert.

    Parameters
    ----------
    date
        Score only the period that holds this day, whether or not it was scored before.
    """
    from psi_monitor.cli import output

    with output.progress_bars("run"):
        finished = project(config).run(date, monitor=monitor, direct=direct)
    return _show(finished, json=json, fail_on=fail_on)


def backfill(
    *,
    start: Day,
    end: Day,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    force: bool = False,
    notify: bool = False,
    direct: WithoutPrefect = False,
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
    from psi_monitor.cli import output

    with output.progress_bars("backfill"):
        finished = project(config).backfill(start, end, monitor=monitor, force=force, notify=notify, direct=direct)
    return _show(finished, json=json, fail_on=fail_on, by_factor=True)


def _show(finished: Run, *, json: bool, fail_on: FailOn, by_factor: bool = False) -> int:
    from psi_monitor.cli import output, tables

    for run in finished.summary.monitors:
        if empty := run.no_data:
            span = f"{empty[0]}" if len(empty) == 1 else f"{len(empty)} periods from {empty[0]} to {empty[-1]}"
            log.warning("%s: no rows for %s.", run.monitor, span)
    failed = exit_status(finished.problems)
    entries = finished.results(totals=not json)
    if json:
        output.results_json(entries)
    elif entries and by_factor:
        tables.factors(entries)
    elif entries:
        tables.results(entries, limit=output.MAX_TABLE_ROWS)
    if failed:
        return 2 if finished.summary.only_bad_input else 1
    totals = [e.result for e in entries if not e.result.segment.column and e.result.comparison.kind == "baseline"]
    return fail_on_status(totals, fail_on)


def fail_on_status(results: Iterable[Result], fail_on: FailOn) -> int:
    from psi_core.stats.severity import level

    return REACHED if fail_on and any(level(result.severity) >= level(fail_on) for result in results) else 0
