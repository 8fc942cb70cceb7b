"""Drops old results from a history: the detail by segment, or whole periods."""

from datetime import date
from typing import NamedTuple

from psi_core.config.periods import Calendar
from psi_core.config.project import Monitor
from psi_core.history import tables
from psi_core.history.database import History
from psi_core.history.owners import require_own
from psi_core.history.periods import first_pending, read_monitor, update_monitor
from psi_core.history.results import latest_period
from psi_core.history.scored import delete_series
from psi_core.verdicts.judge import periods_looked_back
from psi_core.windows.window import Window, middle_of


class Pruned(NamedTuple):
    monitor: str
    kept_from: date
    is_limited: bool
    """Whether that is earlier than was asked for, because alerting still needs those periods."""
    results: int
    """The number that were dropped."""


def prune(monitors: list[Monitor], history: History, before: date, *, whole: bool) -> list[Pruned]:
    for monitor in monitors:
        require_own(history, monitor)
    pruned = [_prune(monitor, history, before, whole) for monitor in monitors]
    if any(each.results for each in pruned):
        history.reclaim([tables.result_values])
    return pruned


def _first_of_month(calendar: Calendar, day: date) -> date:
    """A month goes whole or stays whole, or its remains would give it another PSI and another status."""
    return Window.month_of(day).periods(calendar)[0]


def _prune(monitor: Monitor, history: History, before: date, whole: bool) -> Pruned:
    name, calendar = monitor.name, monitor.calendar
    with history.monitor_lock(name), history.transaction():
        kept_from = asked = _first_of_month(calendar, before)
        if latest := latest_period(history, name):
            rechecked = calendar.shift(calendar.period_of(latest), -monitor.config.recheck)
            first_judged = min(rechecked, first_pending(history, monitor) or date.max)
            needed = calendar.shift(first_judged, -periods_looked_back(monitor))
            kept_from = min(asked, _first_of_month(calendar, middle_of(calendar, needed)))
        dropped = delete_series(history, name, lambda series: whole or bool(series.segment_column), kept_from)
        if whole:
            for table in (tables.periods, tables.approvals, tables.replaced):
                history.write(table.delete().where(table.c.monitor == name, table.c.period_start < kept_from))
            # Otherwise they would be gaps, and a run would catch up on them.
            first = read_monitor(history, name).first_period
            if first and first < kept_from:
                update_monitor(history, name, first_period=kept_from)
    return Pruned(name, kept_from, is_limited=kept_from < asked, results=dropped)
