"""Which periods a run looks at, and which of them it counts. Pure."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from psi_core.config.project import Monitor
from psi_core.errors import InputError
from psi_core.history.periods import MonitorRecord, PeriodRecord


@dataclass(frozen=True)
class Request:
    """A run with no days takes whatever is due."""

    kind: Literal["run", "backfill"]
    start: date | None = None
    end: date | None = None
    notify: bool = True
    force: bool = False


@dataclass(frozen=True)
class Plan:
    periods: list[date]
    """Those that the run answers for."""
    rechecked: list[date]
    """Recent ones, looked at only for late or repaired data."""


def requested_periods(monitor: Monitor, request: Request, now: datetime) -> list[date]:
    """Those of the named days that have ended."""
    if not (request.start and request.end):
        return []
    if request.start > request.end:
        raise InputError(f"The start {request.start} is after the end {request.end}.")
    calendar = monitor.calendar
    asked, latest = calendar.between(request.start, request.end), calendar.latest_due(now)
    if asked[0] > latest:
        raise InputError(
            f"The {calendar.length} of {asked[0]} is not over yet. The last whole one is that of {latest}."
        )
    return [period for period in asked if period <= latest]


def plan_periods(
    monitor: Monitor, request: Request, state: MonitorRecord, stored: Mapping[date, PeriodRecord], now: datetime
) -> Plan:
    calendar, config = monitor.calendar, monitor.config
    if requested := requested_periods(monitor, request, now):
        return Plan(requested, [])
    latest = calendar.latest_due(now, config.lag)
    earliest = max(min(state.first_period or latest, latest), calendar.shift(latest, 1 - config.catch_up))
    due = [
        period
        for period in calendar.between(earliest, latest)
        if period == latest
        or period not in stored
        or stored[period].pending
        or (stored[period].verdict is None and period > (state.alert_cursor or date.min))
    ]
    recent = [calendar.shift(latest, -back) for back in range(config.recheck, 0, -1)]
    return Plan(due, [period for period in recent if period in stored and period not in due])


def needs_counting(record: PeriodRecord, plan: str, rows: int, rows_before: int, *, recheck: bool) -> bool:
    """For a stored period that now has `rows` in the source, after a period that now has `rows_before`."""
    # Retention removes the oldest rows first. What was counted before then is the better record.
    if rows < record.row_count and not (rows and rows_before):
        return False
    if rows != record.row_count or record.failures:
        return True
    return (recheck and record.verdict == "alerted") or (not recheck and record.plan != plan)
