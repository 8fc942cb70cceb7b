"""Days, weeks and months. A period is named by its first day."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from psi_core.errors import InputError
from psi_core.limits import MAX_PERIODS
from psi_core.wording import phrase

PeriodLength = Literal["day", "week", "month"]
# From the first day up to, but not including, the second.
Days = tuple[date, date]
DAY = timedelta(days=1)

_DAY_TEXT = re.compile(r"(\d{4})(?:[-/.年](\d\d?)[-/.月](\d\d?)日?|(\d\d)(\d\d))")
_YEARS = range(1900, 3000)


def parse_day(value: object) -> date:
    match = _DAY_TEXT.fullmatch(str(value.date() if isinstance(value, datetime) else value).strip())
    try:
        if match and int(match[1]) in _YEARS:
            return date(*(int(part) for part in match.groups() if part))
    except ValueError:
        pass
    raise InputError(f"'{value}' is not a date. Write it like 2026-01-31.")


def month_start(day: date, months_later: int = 0) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months_later, 12)
    return date(year, month + 1, 1)


def quarter_start(day: date) -> date:
    return month_start(day, -((day.month - 1) % 3))


@dataclass(frozen=True)
class Calendar:
    length: PeriodLength
    zone: ZoneInfo

    def period_of(self, day: date) -> date:
        if self.length == "month":
            return day.replace(day=1)
        return day - day.weekday() * DAY if self.length == "week" else day

    def shift(self, period: date, periods: int) -> date:
        if self.length == "month":
            return month_start(period, periods)
        return period + periods * (7 if self.length == "week" else 1) * DAY

    def days(self, period: date) -> Days:
        return period, self.shift(period, 1)

    def last_day(self, period: date) -> date:
        return self.shift(period, 1) - DAY

    def between(self, start: date, end: date) -> list[date]:
        """Every period that holds a day from `start` to `end`, both included."""
        periods: list[date] = []
        period = self.period_of(start)
        while period <= end:
            if len(periods) == MAX_PERIODS:
                raise InputError(phrase("error.too_many_periods", start=start, end=end, limit=MAX_PERIODS))
            periods.append(period)
            period = self.shift(period, 1)
        return periods

    def today(self, now: datetime) -> date:
        return now.astimezone(self.zone).date()

    def midnight(self, day: date) -> datetime:
        """The instant at which a day begins, in UTC."""
        return datetime.combine(day, time(), self.zone).astimezone(UTC)

    def latest_due(self, now: datetime, lag: timedelta = timedelta()) -> date:
        """The last period that has ended and whose lag has passed."""
        return self.shift(self.period_of(self.today(now.astimezone(UTC) - lag)), -1)
