"""Asks the user's own query whether a period's data has landed."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from itertools import takewhile

from psi_core.baselines.samples import open_source
from psi_core.config.monitor import Readiness
from psi_core.config.periods import DAY
from psi_core.config.project import Monitor
from psi_core.config.values import duration_text
from psi_core.logs import get_logger
from psi_core.runs.planning import Request, requested_periods
from psi_core.warehouse.source import Source

log = get_logger(__name__)


def is_ready(source: Source, ready: Readiness, period: date) -> bool:
    start, after = source.calendar.days(period)
    sql = ready.query
    for name, day in (("start", start), ("end", after - DAY)):
        sql = sql.replace(f"{{{name}}}", f"{day}").replace(f"{{{name}_nodash}}", f"{day:%Y%m%d}")
    rows = source.retrying(lambda: source.query(sql))
    return bool(rows and rows[0][0])


def late_periods(source: Source, ready: Readiness, periods: Sequence[date]) -> list[date]:
    """Those at the end that are not ready."""
    return sorted(takewhile(lambda period: not is_ready(source, ready, period), reversed(periods)))


def pause_for(monitor: Monitor, request: Request, now: datetime, waited: timedelta) -> timedelta | None:
    """How long to wait before asking again. None once its data has landed, or its wait is over."""
    ready = monitor.config.ready
    if request.kind != "run" or not ready or waited + ready.every > ready.wait:
        return None
    try:
        periods = requested_periods(monitor, request, now) or [monitor.calendar.latest_due(now, monitor.config.lag)]
        with open_source(monitor) as source:
            if is_ready(source, ready, periods[-1]):
                return None
    except Exception:
        # Its run asks again, and reports what is wrong.
        return None
    log.info("The data of %s is not ready. Asking again in %s.", monitor.name, duration_text(ready.every))
    return ready.every
