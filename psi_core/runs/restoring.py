"""Puts back counts that a recount replaced."""

from dataclasses import replace
from datetime import date, datetime
from itertools import groupby

from psi_core.config.project import Monitor
from psi_core.errors import InputError
from psi_core.history.approvals import forget_approvals
from psi_core.history.baselines import read_baselines
from psi_core.history.database import History
from psi_core.history.owners import require_own
from psi_core.history.periods import read_periods, write_periods
from psi_core.history.replaced import Replacement, read_replaced, read_replacements
from psi_core.runs.rejudging import mark_verdicts_outdated
from psi_core.runs.storing import store_counts
from psi_core.warehouse.counting import Counted


def restore(
    monitor: Monitor, history: History, start: date, end: date, *, back: int, now: datetime
) -> list[Replacement]:
    """Undoes the last `back` replacements of each period. What is stored now is kept in turn."""
    require_own(history, monitor)
    with history.monitor_lock(monitor.name), history.transaction():
        records, baselines = read_periods(history, monitor), read_baselines(history, monitor.name)
        first, restored = monitor.calendar.period_of(start), []
        within = [r for r in read_replacements(history, monitor) if first <= r.period <= end]
        for period, group in groupby(within, key=lambda replacement: replacement.period):
            replacements = list(group)
            if len(replacements) < back:
                continue
            undone = replacements[-back:]
            # A replacement holds only the factors that it changed, so the oldest one of each is taken.
            old = {each.factor: each for r in reversed(undone) for each in read_replaced(history, monitor, r)}
            counts = {name: {(0, segment): n for segment, n in each.counts.items()} for name, each in old.items()}
            versions = {name: baselines[name][each.version - 1] for name, each in old.items()}
            record = records[period]
            store_counts(monitor, history, versions, [period], Counted([undone[0].rows], counts), now)
            forget_approvals(history, monitor.name, period)
            was_judged = record.alert_state is not None
            write_periods(history, monitor, [replace(record, row_count=undone[0].rows)], notify=was_judged)
            mark_verdicts_outdated(history, monitor)
            restored.append(undone[0])
    if not restored:
        raise InputError(f"No such count is kept for {start} to {end}. `psi-monitor restore` alone lists them.")
    return restored
