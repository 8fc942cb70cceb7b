"""A range of days as people name it, and the periods that belong to it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Self

from psi_core.config.periods import DAY, Calendar, month_start, parse_day, quarter_start
from psi_core.errors import InputError
from psi_core.wording import phrase

_MONTH = re.compile(r"(\d{4})(?:[-/.年](\d\d?)月?|(\d\d))")
_QUARTER = re.compile(r"(\d{4})-?Q([1-4])", re.IGNORECASE)
_TO_THE_MIDDLE = {"day": 0 * DAY, "week": 3 * DAY, "month": 14 * DAY}


def middle_of(calendar: Calendar, period: date) -> date:
    """A period's counts cannot be split, so a week goes where its Thursday does, and a month where its 15th does."""
    return period + _TO_THE_MIDDLE[calendar.length]


@dataclass(frozen=True, order=True)
class Window:
    """From the first day to the last, both included."""

    first: date
    last: date

    @classmethod
    def of_period(cls, calendar: Calendar, period: date) -> Self:
        return cls(period, calendar.last_day(period))

    @classmethod
    def month_of(cls, day: date) -> Self:
        return cls(month_start(day), month_start(day, 1) - DAY)

    @classmethod
    def quarter_of(cls, day: date) -> Self:
        first = quarter_start(day)
        return cls(first, month_start(first, 3) - DAY)

    def __str__(self) -> str:
        if self.first == self.last:
            return self.first.isoformat()
        if self == self.month_of(self.first):
            return f"{self.first:%Y-%m}"
        if self == self.quarter_of(self.first):
            return f"{self.first.year}Q{(self.first.month + 2) // 3}"
        return f"{self.first}..{self.last}"

    @property
    def before(self) -> Window:
        """As many months as it has, or else as many days, that end where it begins."""
        if self.first.day == 1 and (self.last + DAY).day == 1:
            months = 12 * (self.last.year - self.first.year) + self.last.month - self.first.month + 1
            return Window(month_start(self.first, -months), self.first - DAY)
        return Window(self.first - (self.last - self.first) - DAY, self.first - DAY)

    def periods(self, calendar: Calendar) -> Sequence[date]:
        """Those whose middle it holds. A window too short to hold any has those that it touches."""
        return _periods(self, calendar)

    def first_and_last(self, calendar: Calendar) -> tuple[date, date]:
        periods = self.periods(calendar)
        return periods[0], periods[-1]


@lru_cache
def _periods(window: Window, calendar: Calendar) -> tuple[date, ...]:
    touched = tuple(calendar.between(window.first, window.last))
    return tuple(period for period in touched if window.first <= middle_of(calendar, period) <= window.last) or touched


def parse_window(value: object) -> Window:
    """`2026-06-03`, `2026-06`, `2026Q2`, or two of those with `..` between them."""
    if isinstance(value, Window):
        return value
    if isinstance(value, date):
        return Window(parse_day(value), parse_day(value))
    start, dots, end = str(value).partition("..")
    try:
        window = Window(_single(start.strip()).first, _single((end if dots else start).strip()).last)
    except InputError:
        raise InputError(phrase("explain.error.no_window", text=str(value))) from None
    if window.last < window.first:
        raise InputError(phrase("explain.error.backwards", text=str(value)))
    return window


def _single(text: str) -> Window:
    if quarter := _QUARTER.fullmatch(text):
        return Window.quarter_of(parse_day(f"{quarter[1]}-{3 * int(quarter[2])}-1"))
    if month := _MONTH.fullmatch(text):
        return Window.month_of(parse_day(f"{month[1]}-{month[2] or month[3]}-1"))
    return Window(parse_day(text), parse_day(text))
