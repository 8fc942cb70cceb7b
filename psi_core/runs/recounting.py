"""Which stored periods are worth counting again, and which must be kept because their rows have expired."""

from collections.abc import Callable, Mapping
from datetime import date
from functools import partial
from itertools import batched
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
    *,
    stored: Mapping[date, PeriodRecord],
    settings_of: Callable[[date], str],
    row_counts: Mapping[date, int],
) -> set[date]:
    """`settings_of` gives the hash of what a period would be counted with now. `row_counts` are all stored ones."""
    if request.force and request.kind == "run":
        return set(stored)
    # The period before the first is asked about too, since retention would have taken its rows first.
    periods = [*_earlier(min(stored), row_counts)[:1], *stored] if stored else []
    rows: dict[date, int] = {}
    for part in batched(periods, PERIODS_A_QUERY):
        counted = source.retrying(partial(volumes, source, list(map(source.calendar.days, part))))
        rows.update(zip(part, counted, strict=True))
    expired = [period for period in _expired(source, rows, row_counts, force=request.force) if period in stored]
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


def _expired(source: Source, rows: Mapping[date, int], stored: Mapping[date, int], *, force: bool) -> list[date]:
    """Of the periods that have these `rows` now, oldest first, those whose rows the source has been deleting."""
    expired: list[date] = []
    for period in rows:
        if rows[period] >= stored.get(period, 0):
            continue
        # What is left of a purged period, with some late rows, can look like a repaired load.
        follows_a_loss = not force and expired and expired[-1:] == _earlier(period, stored)[:1]
        if (
            follows_a_loss
            or has_lost_rows(period, rows[period], stored, force=force)
            or _is_oldest(source, period, force)
        ):
            expired.append(period)
    return expired


def has_lost_rows(period: date, rows: int, stored: Mapping[date, int], *, force: bool) -> bool:
    """Whether so few rows are left that the stored counts are the better ones. With `force`, only if none is left."""
    if rows >= KEPT_SHARE * stored.get(period, 0):
        return False
    if force or not rows:
        return not rows
    return not _is_repaired_load(period, rows, stored)


def _is_repaired_load(period: date, rows: int, stored: Mapping[date, int]) -> bool:
    """A period that was loaded twice shrinks to the size of those around it when it is repaired."""
    before = stored[period]
    nearest = sorted((p for p in stored if p != period and stored[p]), key=lambda p: abs(p - period))[:_NEIGHBOURS]
    around = median(stored[p] for p in nearest) if nearest else 0
    if 2 * rows == before and before > around:
        return True
    # Thin periods that came after it do not make it a large one.
    earlier = [stored[p] for p in _earlier(period, stored)[:_NEIGHBOURS]]
    return bool(earlier) and before >= 1.5 * max(around, median(earlier)) and rows >= KEPT_SHARE * around


def _earlier(period: date, stored: Mapping[date, int]) -> list[date]:
    """The stored periods before it that had rows, the nearest first."""
    return sorted((p for p in stored if p < period and stored[p]), reverse=True)


def _is_oldest(source: Source, period: date, force: bool) -> bool:
    """Retention takes the oldest rows first. Against --force, it must have taken the period's whole first day."""
    before = (period - _QUIET_DAYS, period + DAY if force else period)
    return not source.retrying(partial(volumes, source, [before]))[0]
