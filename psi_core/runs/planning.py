"""Which periods a run looks at. Pure."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import date, datetime
from typing import Literal, Self

from psi_core.config.project import Monitor
from psi_core.errors import InputError, require_in_order
from psi_core.history.periods import MonitorRecord, PeriodRecord
from psi_core.wording import phrase


@dataclass(frozen=True)
class Request:
    """A run with no days takes whatever is due."""

    kind: Literal["run", "backfill"]
    start: date | None = None
    end: date | None = None
    _: KW_ONLY
    notify: bool = True
    force: bool = False

    @classmethod
    def for_run(cls, day: date | None) -> Self:
        """A day that is named is counted whether or not it is stored."""
        return cls("run", day, day, force=day is not None)


@dataclass(frozen=True)
class Plan:
    periods: list[date]
    """Those that the run answers for."""
    rechecked: list[date]
    """Earlier ones, looked at only for late or repaired data, or because a factor failed in them."""
    updated: frozenset[date] = frozenset()
    """Of either kind, those that are known to have other values now."""


def requested_periods(monitor: Monitor, request: Request, now: datetime) -> list[date]:
    """Those of the named days that have ended."""
    if not (request.start and request.end):
        return []
    require_in_order(request.start, request.end)
    calendar = monitor.calendar
    asked, latest = calendar.between(request.start, request.end), calendar.latest_due(now)
    if asked[0] > latest:
        raise InputError(phrase("error.period_not_over", period=asked[0], latest=latest))
    return [period for period in asked if period <= latest]


def plan_periods(
    monitor: Monitor, request: Request, state: MonitorRecord, stored: Mapping[date, PeriodRecord], now: datetime
) -> Plan:
    calendar, config = monitor.calendar, monitor.config
    if requested := requested_periods(monitor, request, now):
        return Plan(requested, [])
    latest = calendar.latest_due(now, config.lag)
    # A first run takes only the latest, or goes on from where a recent backfill ended.
    limit = calendar.shift(latest, 1 - config.catch_up)
    first = state.first_period or max((calendar.shift(p, 1) for p in stored if p >= limit), default=latest)
    due = [
        period
        for period in calendar.between(max(min(first, latest), limit), latest)
        if period == latest
        or period not in stored
        or stored[period].pending
        or (stored[period].alert_state is None and period > (state.alert_cursor or date.min))
    ]
    # Counted from the first one missed, so that rows that came during downtime are found too.
    recent = calendar.shift(due[0], -config.recheck)
    earlier = [period for period in stored if period < latest and period not in due]
    return Plan(
        due, [period for period in earlier if period >= recent or (period >= limit and stored[period].failures)]
    )
