"""Which periods of a monitor are shown, and the months or quarters that they roll up to."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal, get_args

from psi_core.config.project import Monitor, ProjectConfig
from psi_core.errors import InputError, require_in_order
from psi_core.grouping import group_by
from psi_core.history.database import History
from psi_core.history.periods import PeriodRecord, read_periods
from psi_core.windows.window import Window, middle_of
from psi_core.wording import LANGUAGES, Language

Rollup = Literal["month", "quarter"]
DEFAULT_PERIODS = 366


@dataclass(frozen=True)
class Scope:
    monitor: Monitor
    rollup: Rollup | None
    records: Mapping[date, PeriodRecord]
    """The periods that were counted, in order. Never empty."""
    until: date | None
    """The end that was asked for. None: up to the present."""

    @property
    def start(self) -> date:
        return min(self.records)

    @property
    def end(self) -> date:
        return max(self.records)

    @property
    def length(self) -> str:
        return self.rollup or self.monitor.calendar.length

    def column_of(self, period: date) -> date:
        """The first day of the month or quarter that a period rolls up to. Without a roll-up, the period."""
        return _rolled_up(self.monitor, period, self.rollup) if self.rollup else period

    @cached_property
    def columns(self) -> dict[date, list[date]]:
        """Each column of the time axis with its periods, counted or not."""
        return group_by(self.monitor.calendar.between(self.start, self.end), self.column_of)

    def counted(self, column: date) -> list[PeriodRecord]:
        return [self.records[period] for period in self.columns[column] if period in self.records]

    @cached_property
    def latest(self) -> PeriodRecord:
        """The last period that has rows, or else the last."""
        return max(self.records.values(), key=lambda record: (record.row_count > 0, record.period_start))

    @property
    def latest_column(self) -> date:
        return self.column_of(self.latest.period_start)

    @property
    def empty_since(self) -> date | None:
        """The first of the periods without rows that the range ends with."""
        since = self.latest.period_start if self.latest.row_count else date.min
        return next((period for period in self.records if period > since), None)

    def window_of(self, column: date) -> Window:
        """The month or quarter that a rolled-up column stands for."""
        return _window(column, self.rollup)

    def periods_in(self, column: date) -> int:
        """How many periods make the column whole, in the range or not."""
        return len(self.window_of(column).periods(self.monitor.calendar)) if self.rollup else 1

    def label(self, column: date) -> str:
        if self.length == "quarter":
            return f"{column.year}-Q{(column.month + 2) // 3}"
        return f"{column:%Y-%m}" if self.length == "month" else column.isoformat()

    def last_day(self, period: date) -> date:
        return self.monitor.calendar.last_day(period)


def _window(day: date, rollup: Rollup | None) -> Window:
    return Window.quarter_of(day) if rollup == "quarter" else Window.month_of(day)


def _rolled_up(monitor: Monitor, period: date, rollup: Rollup) -> date:
    return _window(middle_of(monitor.calendar, period), rollup).first


def known_language(language: Language) -> Language:
    if language not in LANGUAGES:
        raise InputError(f"No report in '{language}'. Use {' or '.join(LANGUAGES)}.")
    return language


def read_scopes(
    project: ProjectConfig,
    history: History,
    name: str | None,
    *,
    start: date | None,
    end: date | None,
    rollup: Rollup | None,
) -> list[Scope]:
    """One for each monitor that has counted a period in the range."""
    require_in_order(start, end)
    if rollup not in (None, *get_args(Rollup)):
        raise InputError(f"Periods can be rolled up by {' or '.join(get_args(Rollup))}, not by '{rollup}'.")
    stored = [(monitor, read_periods(history, monitor)) for monitor in project.select(name)]
    scopes = []
    for monitor, records in stored:
        if periods := _chosen(monitor, list(records), start, end, rollup):
            scopes.append(Scope(monitor, rollup, {period: records[period] for period in periods}, until=end))
    if scopes:
        return scopes
    if held := [period for _, records in stored for period in records]:
        raise InputError(f"The history has no period in that range. It runs from {min(held)} to {max(held)}.")
    of = f" of {name}" if name else ""
    raise InputError(f"The history{of} is empty. Run `psi-monitor run` or `psi-monitor backfill` first.")


def _chosen(
    monitor: Monitor, periods: list[date], start: date | None, end: date | None, rollup: Rollup | None
) -> list[date]:
    calendar, first, last = monitor.calendar, start or date.min, end or date.max
    if rollup and calendar.length == "week":
        periods = [period for period in periods if first <= middle_of(calendar, period) <= last]
    else:
        periods = [period for period in periods if calendar.period_of(first) <= period <= last]
    if start or not periods:
        return periods
    first = calendar.shift(periods[-1], 1 - DEFAULT_PERIODS)
    if rollup:
        # The default range never cuts its first month or quarter short.
        return [p for p in periods if _rolled_up(monitor, p, rollup) >= _rolled_up(monitor, first, rollup)]
    return [period for period in periods if period >= first]
