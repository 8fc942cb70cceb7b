"""A factor's usual variation: what its ordinary periods look like, and how much they differ beyond sampling. Pure.

Each share is taken as the angle 2·asin(√share), whose sampling variance is 1 / rows whatever the share.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from math import sqrt
from typing import NamedTuple, Self

import numpy as np

from psi_core.config.days_off import DaysOff, day_of_month
from psi_core.stats.bins import Counts
from psi_core.stats.measures import Floats
from psi_core.stats.timeline import MISSING, Timeline, tallies

# In spreads: how far a period may lie from its kind of day before it is a spike, and how far an ordinary one does.
SPIKE_WIDTH, ORDINARY_WIDTH = 4.0, 1.0
# An odd period counts as if it lay this many spreads out, so that one storm does not blind the rest.
_CLIP = 3.0
# In standard errors: what an effect or a spread must reach before it is believed, and a bin that stands out alone.
_BELIEVED, _STANDS_OUT = 3.0, 5.0
_MAD_TO_DEVIATION = 1.4826


class CalendarFacts(NamedTuple):
    """What the calendar says of each of some periods."""

    weekday: Floats
    of_month: Floats
    is_ordinary: Floats
    is_holiday: Floats


@lru_cache(maxsize=4096)
def calendar_facts(periods: tuple[date, ...], days_off: DaysOff | None) -> CalendarFacts:
    """Without `days_off` they are weeks or months, which are all of one kind. Most factors ask about the same ones."""
    kinds = np.array([days_off.kind_of(period) if days_off else "ordinary" for period in periods], str)
    return CalendarFacts(
        weekday=np.array([period.weekday() if days_off else 0 for period in periods], int),
        of_month=np.array(list(map(day_of_month, periods)), int),
        is_ordinary=kinds == "ordinary",
        is_holiday=kinds == "holiday",
    )


def angles(table: Floats) -> tuple[Floats, Floats]:
    """Of lines of tallies, with each line's rows."""
    rows = table[..., :MISSING].sum(axis=-1, keepdims=True)
    return 2 * np.arcsin(np.sqrt(table / rows)), rows


def _within(values: Floats, low: Floats | float, high: Floats | float) -> Floats:
    """On tables this small, `np.clip` takes three times as long."""
    return np.asarray(np.minimum(np.maximum(values, low), high))


def share_of(angle: Floats) -> Floats:
    return np.asarray(np.sin(_within(angle, 0, np.pi) / 2) ** 2)


class Excess(NamedTuple):
    """How far each share lies outside its usual range, signed. Zero inside it."""

    angles: Floats
    shares: Floats
    rows: Floats

    @property
    def psi(self) -> Floats:
        """About the PSI between the period and the nearest usual one."""
        return np.asarray((self.angles**2 * (1 - self.shares))[..., :MISSING].sum(axis=-1))

    def is_beyond_noise(self, p_value: float) -> Floats:
        """The χ² test of sampling noise, on what is left after the usual range. One bin alone can also meet it."""
        from scipy.special import chdtrc

        filled = np.count_nonzero(self.shares[..., :MISSING], axis=-1)
        together = chdtrc(np.maximum(filled - 1, 1), self.psi * self.rows[..., 0]) < p_value
        return np.asarray(together | (np.abs(self.errors[..., :MISSING]).max(axis=-1) > _STANDS_OUT))

    @property
    def errors(self) -> Floats:
        """In standard errors of sampling."""
        return np.asarray(self.angles * np.sqrt(self.rows))


@dataclass(frozen=True, eq=False)
class Usual:
    days_off: DaysOff | None
    """None for weeks and months, which have no kinds of day."""
    level: Floats
    weekdays: Floats
    """Each weekday's departure from the level."""
    month_days: Mapping[int, Floats]
    """A further departure on some days of the month, such as paydays."""
    spread: Floats
    """The standard deviation between ordinary periods, without what sampling explains."""

    @property
    def is_steady(self) -> bool:
        """Whether sampling explains all its variation."""
        return not (self.spread.any() or self.weekdays.any() or self.month_days)

    def about(self, counts: Counts) -> Self:
        """The same variation around another level."""
        return replace(self, level=angles(tallies([counts])[0])[0])

    def over_whole_weeks(self) -> Self:
        """For several days taken together, which may be of any kinds."""
        return replace(self, days_off=None, spread=self.spread + np.abs(self.weekdays).max(axis=0) / SPIKE_WIDTH)

    def of_levels(self) -> Self:
        """For one week against another. A level has moved once it is an ordinary period's spread away."""
        return replace(self, days_off=None, spread=self.spread * ORDINARY_WIDTH / SPIKE_WIDTH)

    def effects(self, periods: tuple[date, ...]) -> tuple[Floats, Floats]:
        """For each period, the lowest and highest departure that the calendar explains."""
        if self.days_off is None:
            return np.zeros((len(periods), len(self.level))), np.zeros((len(periods), len(self.level)))
        days = calendar_facts(periods, self.days_off)
        low, high = self.weekdays[days.weekday], self.weekdays[days.weekday]
        if not days.is_ordinary.all():
            low[~days.is_ordinary], high[~days.is_ordinary] = self.weekdays.min(axis=0), self.weekdays.max(axis=0)
        for number, further in self.month_days.items():
            low[days.of_month == number] += np.minimum(further, 0)
            high[days.of_month == number] += np.maximum(further, 0)
        return low, high

    def effects_in(self, period: date | None) -> tuple[Floats, Floats]:
        """None stands for whole weeks, in which the calendar explains nothing."""
        if period is None:
            return np.zeros_like(self.level), np.zeros_like(self.level)
        low, high = self.effects((period,))
        return low[0], high[0]

    def excess(self, timeline: Timeline, width: float) -> Excess:
        return self._excess(timeline.table, self.effects(timeline.periods), width)

    def excess_of(self, counts: Counts, period: date | None, width: float) -> Excess:
        return self._excess(tallies([counts]), self.effects_in(period), width)

    def _excess(self, table: Floats, effects: tuple[Floats, Floats], width: float) -> Excess:
        (seen, rows), (low, high) = angles(table), effects
        return beyond(seen, self.level + low - width * self.spread, self.level + high + width * self.spread, rows)

    def range_of(self, column: int, period: date, rows: int) -> tuple[float, float]:
        """The shares between which about 95% of such periods lie."""
        low, high = self.effects_in(period)
        margin = 2 * np.sqrt(self.spread[column] ** 2 + 1 / rows)
        ends = share_of(self.level[column] + np.array([low[column] - margin, high[column] + margin]))
        return float(ends[0]), float(ends[1])


def beyond(seen: Floats, low: Floats, high: Floats, rows: Floats) -> Excess:
    nearest = _within(seen, low, high)
    return Excess(seen - nearest, share_of((seen + nearest) / 2), rows)


def learn(timeline: Timeline, days_off: DaysOff | None) -> Usual:
    """From ordinary periods. A few odd ones among them change little."""
    seen, rows = angles(timeline.table)
    sampling = 1 / rows
    week = _by_weekday(timeline.periods, days_off)

    medians = _weekday_medians(seen, week)[week.weekday]
    scatter = _MAD_TO_DEVIATION * _typical_distance(seen - medians, fitted=week.kinds)
    reach = _CLIP * np.sqrt(np.maximum(scatter**2, sampling))
    clipped = _within(seen, medians - reach, medians + reach)

    level = _weighted_mean(clipped, rows)
    means = np.where(week.days > 0, week.averaging @ clipped, level)
    freedom = max(len(timeline) - week.kinds, 1)
    variance = ((clipped - means[week.weekday]) ** 2).sum(axis=0) / freedom
    by_sampling = sampling.sum() / len(timeline)
    is_restless = variance > by_sampling * (1 + _BELIEVED * sqrt(2 / freedom))
    between = np.where(is_restless, variance - by_sampling, 0)

    # A weekday's effect is believed for all bins or none, on the evidence of its clearest.
    error = np.sqrt((between + week.averaging @ sampling) / np.maximum(week.days, 1))
    believed = (np.abs(means - level) > (_BELIEVED + 0.5) * error).any(axis=1)
    weekdays = np.zeros_like(means)
    if believed.any():
        others = ~believed[week.weekday]
        common = _weighted_mean(clipped[others], rows[others]) if others.any() else level
        weekdays = np.where(believed[:, None], means, common) - level
    month_days = {}
    if days_off:
        month_days = _month_days(week, seen - level - weekdays[week.weekday], np.sqrt(between + sampling))
    return Usual(days_off, level, weekdays, month_days, np.sqrt(between))


class _ByWeekday(NamedTuple):
    """How some periods fall on the week and the month, in the shapes that a fit needs."""

    weekday: Floats
    turn: Floats
    """For each period, how many of its weekday come before it."""
    days: Floats
    """For each weekday, its number of periods."""
    kinds: int
    """The weekdays that occur."""
    averaging: Floats
    """Multiplying a table by this gives each weekday's mean."""
    on_day_of_month: Floats
    """Whether each day of the month is each period's."""


@lru_cache(maxsize=1024)
def _by_weekday(periods: tuple[date, ...], days_off: DaysOff | None) -> _ByWeekday:
    calendar = calendar_facts(periods, days_off)
    is_on = np.arange(7)[:, None] == calendar.weekday
    days = is_on.sum(axis=1, keepdims=True)
    return _ByWeekday(
        weekday=calendar.weekday,
        turn=(is_on.cumsum(axis=1) * is_on).sum(axis=0) - 1,
        days=days,
        kinds=int(np.count_nonzero(days)),
        averaging=is_on / np.maximum(days, 1),
        on_day_of_month=np.arange(32)[:, None] == calendar.of_month,
    )


def _weighted_mean(table: Floats, rows: Floats) -> Floats:
    return np.asarray(rows[:, 0] @ table / rows.sum())


def _weekday_medians(seen: Floats, week: _ByWeekday) -> Floats:
    """Sorted all at once, because `np.median` costs more than the rest of a fit."""
    days, weekdays = week.days[:, 0], np.arange(7)
    table = np.full((7, days.max(), seen.shape[1]), np.inf)
    table[week.weekday, week.turn] = seen
    table.sort(axis=1)
    return np.asarray((table[weekdays, (days - 1) // 2] + table[weekdays, days // 2 % table.shape[1]]) / 2)


def _typical_distance(residuals: Floats, fitted: int) -> Floats:
    """Their median size. Each median that was fitted has made one of them small."""
    return np.asarray(np.sort(np.abs(residuals), axis=0)[min((len(residuals) + fitted) // 2, len(residuals) - 1)])


def _month_days(week: _ByWeekday, departures: Floats, deviations: Floats) -> dict[int, Floats]:
    """Days of the month that stand out, and did so in the same direction each time that they were seen."""
    is_on, errors = week.on_day_of_month, departures / deviations
    together = np.abs(is_on @ errors).max(axis=1) / np.sqrt(np.maximum(is_on.sum(axis=1), 1))
    found = {}
    for number in np.flatnonzero(together > _BELIEVED + 1).tolist():
        own = errors[is_on[number]]
        # One storm is no pattern: each of the days must show a good part of what they show on average.
        if (own @ own.mean(axis=0) > own.mean(axis=0) @ own.mean(axis=0) / 2).all():
            found[number] = departures[is_on[number]].mean(axis=0)
    return found
