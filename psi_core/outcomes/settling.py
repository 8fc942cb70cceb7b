"""What to store when a cohort is counted again, and when to stop counting it. Pure."""

from dataclasses import replace
from datetime import date

from psi_core.config.periods import DAY
from psi_core.history.outcomes import CohortRecord
from psi_core.limits import KEPT_SHARE
from psi_core.stats.performance import OutcomeCounts
from psi_core.stats.segments import TOTAL

_WATCHED_AFTER_MATURITY = 31 * DAY
_STILL_FOR = 14 * DAY
_LABELS_AWAITED = 366 * DAY


def to_store(
    before: CohortRecord | None, now: CohortRecord, ripe_on: date, today: date, *, is_whole: bool = False
) -> CohortRecord:
    """A cohort settles once it has been mature for a month, has outcomes, and has stopped changing."""
    if before is None or (before.plan != now.plan and not has_lost_rows(before, now, is_whole=is_whole)):
        return now
    if has_lost_rows(before, now, is_whole=is_whole):
        # The outcomes of the rows that are gone will never be final, so what was unripe stays so.
        return replace(before, plan=now.plan, settled=today >= ripe_on + _WATCHED_AFTER_MATURITY)
    if tallies(before.counts.get(TOTAL)) != tallies(now.counts.get(TOTAL)):
        return replace(now, changed_on=today)
    total = now.counts.get(TOTAL)
    wait = _LABELS_AWAITED if total and not total.has_both else _WATCHED_AFTER_MATURITY
    is_still = before.changed_on is None or today >= before.changed_on + _STILL_FOR
    return replace(now, changed_on=before.changed_on, settled=is_still and today >= ripe_on + wait)


def moves_on(record: CohortRecord, ripe_on: date, today: date) -> bool:
    """Whether it matures or settles today, if its counts are still the same."""
    after = to_store(record, replace(record, mature=today >= ripe_on), ripe_on, today)
    return (after.mature, after.settled) != (record.mature, record.settled)


def has_lost_rows(before: CohortRecord, now: CohortRecord, *, is_whole: bool) -> bool:
    """As when the warehouse has purged old days, or the labels of a mature cohort.

    A cohort `is_whole` if it has all the rows of its stored periods. Any that went were then taken out as a correction.
    """
    then, total = before.counts.get(TOTAL), now.counts.get(TOTAL)
    if then is None or total is None:
        return then is not None
    if is_whole and total.rows < then.rows:
        return total.known / total.rows < KEPT_SHARE * then.known / then.rows
    has_lost_labels = before.mature and now.mature and total.known < KEPT_SHARE * then.known
    if before.plan != now.plan:
        # New settings may leave out many goods on purpose, such as the refused. A purge takes the bads too.
        has_lost_labels = has_lost_labels and sum(total.bads) < KEPT_SHARE * sum(then.bads)
    return total.known < then.known and (total.rows < then.rows or has_lost_labels)


def tallies(counts: OutcomeCounts | None) -> object:
    """Not the sums of doubles, whose last digits depend on the order of the rows."""
    return counts and (counts.unknown, counts.goods, counts.bads)
