"""Counts the baseline window period by period, so that usual variation is known from the first run."""

from collections.abc import Sequence
from datetime import date, datetime

from psi_core.baselines.fingerprints import mismatch
from psi_core.baselines.samples import baseline_sample
from psi_core.config.periods import DAY
from psi_core.config.project import Monitor
from psi_core.errors import InputError, WarehouseError
from psi_core.history.baselines import BaselineVersion, Versions
from psi_core.history.database import History
from psi_core.history.series import versions_with_periods, write_baseline_periods, write_baseline_rows
from psi_core.logs import get_logger
from psi_core.stats.bins import Counts
from psi_core.warehouse.counting import Counted, Wanted, count
from psi_core.warehouse.source import Source

log = get_logger(__name__)
_MOST_PERIODS = 91
# With more of the window's rows changed or gone than this, its periods are no longer the baseline's.
_CHANGED_ROWS = 0.02


def ensure_baseline_periods(
    monitor: Monitor, history: History, source: Source, stored: Versions, now: datetime
) -> None:
    """Once for each version. Where the rows cannot give them, it learns from stored periods instead."""
    for scope, names in monitor.by_baseline(stored):
        _ensure_in_scope(scope, history, source, {name: stored[name] for name in names}, now)


def _ensure_in_scope(monitor: Monitor, history: History, source: Source, stored: Versions, now: datetime) -> None:
    periods = _whole_periods(monitor)
    if not periods:
        return
    done = versions_with_periods(history, monitor.name)
    newest = [versions[-1] for versions in stored.values() if versions[-1].origin != "imported counts"]
    lacking = [v for v in newest if (v.factor, v.version) not in done and not mismatch(monitor, v)]
    if not lacking:
        return
    try:
        counted = _count(monitor, source, lacking, periods, now)
    except InputError:
        counted = Counted([])
    except WarehouseError as error:
        log.warning("%s: the baseline's periods were not counted. The next run tries again. %s", monitor.name, error)
        return

    def series(version: BaselineVersion) -> dict[date, Counts]:
        return {periods[position]: n for (position, _), n in counted.counts.get(version.factor, {}).items()}

    with history.transaction():
        write_baseline_periods(history, [(version, dict(sorted(series(version).items()))) for version in lacking])
        # A modelling sample has its own volume, and so has a model with its own rows or baseline.
        is_whole = not monitor.own_model_of(lacking[0].factor)
        if counted.rows and is_whole and monitor.config.baseline and not monitor.config.baseline.source:
            rows = dict(zip(periods, counted.rows, strict=True))
            write_baseline_rows(history, monitor.name, monitor.calendar.length, rows)


def _whole_periods(monitor: Monitor) -> list[date]:
    baseline, calendar = monitor.config.baseline, monitor.calendar
    if not (baseline and baseline.start and baseline.end):
        return []
    last = calendar.shift(calendar.period_of(baseline.end + DAY), -1)
    periods = calendar.between(calendar.shift(last, 1 - _MOST_PERIODS), last)
    return [period for period in periods if period >= baseline.start]


def _count(
    monitor: Monitor, source: Source, versions: Sequence[BaselineVersion], periods: list[date], now: datetime
) -> Counted:
    with baseline_sample(monitor, source, now) as sample:
        wanted = {
            v.factor: Wanted(monitor.config.column(v.factor), v.binning, v.counts)
            for v in versions
            if abs(sample.rows - v.counts.rows) <= _CHANGED_ROWS * v.counts.rows
        }
        return count(sample.source, list(map(monitor.calendar.days, periods)), wanted) if wanted else Counted([])
