"""A factor's periods on one baseline version, and which of them may teach what is usual. Pure.

The baseline window's own periods are the yardstick. A later period teaches only if it was ordinary by that
yardstick, so a fault cannot make itself usual, however long it lasts or however slowly it comes.

The anchor is the periods that the yardstick is learned from: the baseline's own, or stored ones that stand in for them.
"""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import NamedTuple

import numpy as np

from psi_core.config.days_off import DaysOff
from psi_core.config.periods import DAY, Calendar
from psi_core.stats.bins import Binning, Counts
from psi_core.stats.comparisons import BASELINE, ComparedWith
from psi_core.stats.measures import Floats, Measures
from psi_core.stats.severity import AlertRule
from psi_core.stats.timeline import ABOVE, BELOW, MISSING, Timeline
from psi_core.verdicts.feed import feed_faults
from psi_core.verdicts.usual import SPIKE_WIDTH, Usual, calendar_facts, learn

# Usual variation is learned from this many recent periods, beside the baseline's.
MEMORY = 56
# Without enough periods in the baseline, the first of these many stored ones stand in for them.
FIRST_PERIODS = 42
_DAYS_FROM_HISTORY, _MOST_STAND_INS = 21, 28
_LONGEST_CALENDAR_RUN = 2
_RISE = 3.0


class Spans(NamedTuple):
    enough: int
    """The periods that it takes to learn from."""
    lasting: int
    """The periods that a change must last, to be reported however restless the factor is."""


SPANS = {"day": Spans(enough=14, lasting=7), "week": Spans(8, 3), "month": Spans(6, 2)}


@dataclass(frozen=True, kw_only=True, eq=False)
class Past:
    binning: Binning
    baseline: Counts
    epsilon: float | None
    rule: AlertRule
    calendar: Calendar
    days_off: DaysOff
    baseline_periods: Timeline
    first_periods: Timeline
    periods: Timeline
    """In order, without those that have too few rows or look half-loaded."""
    top_other_share: float = 0
    """The most that one value of the other bin took of one of the baseline's periods."""
    whole: Past | None = None
    """For a segment, the total. Its variation stands in until the segment's own is known."""
    _learned: dict[date, Usual | None] = field(default_factory=dict)

    @property
    def spans(self) -> Spans:
        return SPANS[self.calendar.length]

    def is_holiday(self, period: date) -> bool:
        return self.calendar.length == "day" and self.days_off.kind_of(period) == "holiday"

    @property
    def _kinds_of_day(self) -> DaysOff | None:
        return self.days_off if self.calendar.length == "day" else None

    @cached_property
    def _working(self) -> Timeline:
        return self.periods.where(~calendar_facts(self.periods.periods, self._kinds_of_day).is_holiday)

    def recent(self, period: date, count: int) -> Timeline | None:
        """The last periods up to and including this one, holidays left out. None unless there are that many."""
        end = bisect_right(self._working.periods, period)
        is_whole = end >= count and self._working.periods[end - count] >= self.calendar.shift(period, -MEMORY)
        return self._working.part(end - count, end) if is_whole else None

    def psi_of(self, table: Floats) -> Floats:
        return Measures(self.baseline.bins, table[..., :MISSING], self.epsilon).psi

    def usual(self, period: date) -> Usual | None:
        """None while there are too few periods to learn from. Days are learned once a week, on Monday."""
        before = period - period.weekday() * DAY if self.calendar.length == "day" else period
        if before not in self._learned:
            self._learned[before] = self._learn_before(before)
        if self._learned[before] is None and self.whole and (of_whole := self.whole.usual(period)):
            return of_whole.about(self.baseline)
        return self._learned[before]

    def _learn_before(self, before: date) -> Usual | None:
        working, start = self._working, self.calendar.shift(before, -MEMORY)
        recent = working.part(bisect_left(working.periods, start), bisect_left(working.periods, before))
        first = self.first_periods.part(0, bisect_left(self.first_periods.periods, before))
        anchor = self._own_anchor or self._stand_in_anchor(first) or self._stand_in_anchor(recent)
        if not anchor:
            return None
        yardstick = self._own_yardstick or learn(anchor, self._kinds_of_day)
        later = self._fit_to_learn_from(recent.without(anchor))
        return learn(anchor.plus(self._ordinary(later, yardstick)), self._kinds_of_day) if later else yardstick

    def _fit_to_learn_from(self, periods: Timeline) -> Timeline:
        """Without holidays, make-up workdays and periods that have too few rows."""
        is_ordinary = calendar_facts(periods.periods, self._kinds_of_day).is_ordinary
        return periods.where(is_ordinary & (periods.rows >= self.rule.min_rows))

    @cached_property
    def _own_anchor(self) -> Timeline | None:
        periods = self._fit_to_learn_from(self.baseline_periods)
        return periods if len(periods) >= self.spans.enough else None

    @cached_property
    def _own_yardstick(self) -> Usual | None:
        return learn(self._own_anchor, self._kinds_of_day) if self._own_anchor else None

    def _stand_in_anchor(self, stored: Timeline) -> Timeline | None:
        """Stored periods, without the breaches that went on for longer than a weekend does."""
        stored, own = self._fit_to_learn_from(stored), self._fit_to_learn_from(self.baseline_periods)
        if not stored:
            return None
        longest = _LONGEST_CALENDAR_RUN if self.calendar.length == "day" else 0
        kept, run = [], []
        for period, psi in zip(stored, self.psi_of(stored.table), strict=True):
            if psi > self.rule.threshold or feed_faults(self.binning, self.baseline, stored[period], self.rule.p_value):
                run.append(period)
                continue
            kept.append(period)
            if len(run) <= longest:
                kept += run
            run = []
            if len({*own, *kept}) >= _MOST_STAND_INS:
                break
        if len(run) <= longest:
            kept += run
        anchor = own.plus(stored.where(np.array([period in kept for period in stored])))
        # These are less trusted than the baseline's: with three of each weekday, a single fault is outvoted.
        enough = _DAYS_FROM_HISTORY if self.calendar.length == "day" else self.spans.enough
        return anchor if len(anchor) >= enough else None

    def _ordinary(self, periods: Timeline, yardstick: Usual) -> Timeline:
        """Without those that show a drift or a broken feed."""
        # A period is part of a lasting change if those around it, taken together, are past the threshold.
        places = np.arange(len(periods))
        around = np.abs(places[:, None] - places) <= self.spans.lasting // 2
        psi, psi_around = self.psi_of(np.array([periods.table, around @ periods.table]))
        excess = yardstick.excess(periods, SPIKE_WIDTH)
        is_spike, is_lasting = excess.is_beyond_noise(self.rule.p_value), psi_around > self.rule.threshold
        is_drift = (psi > self.rule.threshold / 2) & (is_spike | is_lasting)
        watched = [*self.binning.placeholders_at, MISSING, BELOW, ABOVE]
        is_broken = (excess.errors[:, watched] > _RISE).any(axis=1)
        return periods.where(~(is_drift | is_broken))


class Context(NamedTuple):
    """Where a result stands in its factor's past."""

    past: Past
    period: date
    comparison: ComparedWith = BASELINE

    @property
    def usual(self) -> Usual | None:
        return self.past.usual(self.period)

    @property
    def is_holiday(self) -> bool:
        return self.past.is_holiday(self.period)
