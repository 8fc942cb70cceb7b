"""Which stored periods are worth counting again, and which must be kept because their rows have expired."""

from collections.abc import Callable, Mapping
from datetime import date
from functools import partial
from statistics import median

from psi_core.config.periods import DAY
from psi_core.history.periods import PeriodRecord
from psi_core.limits import KEPT_SHARE
from psi_core.logs import get_logger
from psi_core.runs.planning import Plan, Request
from psi_core.warehouse.source import Source
from psi_core.warehouse.tallies import volumes

log = get_logger(__name__)
PERIODS_A_QUERY = 122
# Long enough that a weekend or a national holiday is not taken for the end of the source's retention.
_QUIET_DAYS = 31 * DAY
_NEIGHBOURS = 14


def periods_to_recount(
    source: Source,
    request: Request,
    plan: Plan,
    stored: Mapping[date, PeriodRecord],
    settings_of: Callable[[date], str],
    row_counts: Mapping[date, int],
) -> set[date]:
    """`settings_of` gives the hash of what a period would be counted with now. `row_counts` are all stored ones."""
    if request.force and request.kind == "run":
        return set(stored)
    periods = list(stored)
    rows: dict[date, int] = {}
    for start in range(0, len(periods), PERIODS_A_QUERY):
        part = periods[start : start + PERIODS_A_QUERY]
        counted = source.retrying(partial(volumes, source, list(map(source.calendar.days, part))))
        rows.update(zip(part, counted, strict=True))
    shrunk = [period for period, record in stored.items() if rows[period] < record.row_count]
    expired = [
        period
        for period in shrunk
        if has_lost_rows(period, rows[period], row_counts, force=request.force)
        or _is_oldest(source, period, request.force)
    ]
    if expired:
        log.warning(
            "The source has lost rows of %s, so the stored results are kept. `run --date` counts what is left.",
            expired[0] if len(expired) == 1 else f"{len(expired)} periods from {expired[0]} to {expired[-1]}",
        )
    return {
        period
        for period, record in stored.items()
        if request.force
        or rows[period] != record.row_count
        or record.failures
        or period in plan.updated
        # Upstream may have repaired it in place.
        or (request.kind == "run" and record.alert_state == "alerted")
        or (period not in plan.rechecked and record.plan != settings_of(period))
    } - set(expired)


def has_lost_rows(period: date, rows: int, stored: Mapping[date, int], *, force: bool) -> bool:
    """Whether so few rows are left that the stored counts are the better ones. With `force`, only if none is left."""
    before = stored.get(period, 0)
    if rows >= KEPT_SHARE * before:
        return False
    if force or not rows:
        return not rows
    nearest = sorted((p for p in stored if p != period and stored[p]), key=lambda p: abs(p - period))[:_NEIGHBOURS]
    if not nearest:
        return 2 * rows != before
    # A period that was loaded twice shrinks to the size of those around it when it is repaired.
    usual = median(stored[p] for p in nearest)
    was_doubled = 2 * rows == before and before > usual
    return not (was_doubled or (before >= 1.5 * usual and rows >= KEPT_SHARE * usual))


def _is_oldest(source: Source, period: date, force: bool) -> bool:
    """Retention takes the oldest rows first. Against --force, it must have taken the period's whole first day."""
    before = (period - _QUIET_DAYS, period + DAY if force else period)
    return not source.retrying(partial(volumes, source, [before]))[0]
