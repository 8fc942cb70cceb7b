from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from psi_core.config.periods import DAY, Calendar, parse_day
from psi_core.errors import InputError

# Sao Paulo's clocks have changed at midnight, and Lord Howe's change by half an hour.
ZONES = st.sampled_from(["UTC", "Asia/Shanghai", "America/New_York", "America/Sao_Paulo", "Australia/Lord_Howe"])
CALENDARS = st.builds(Calendar, st.sampled_from(["day", "week", "month"]), ZONES.map(ZoneInfo))
DAYS = st.dates(date(2000, 1, 1), date(2040, 1, 1))
INSTANTS = st.datetimes(datetime(2000, 1, 1), datetime(2040, 1, 1), timezones=st.just(UTC))


@given(CALENDARS, DAYS, st.integers(-500, 500))
def test_periods_and_shifts_agree_with_pandas(calendar, day, steps):
    expected = pd.Period(day, calendar.length[0].upper()) + steps
    period = calendar.shift(calendar.period_of(day), steps)
    assert calendar.days(period) == (expected.start_time.date(), expected.end_time.date() + DAY)


@given(CALENDARS, DAYS, st.integers(0, 400))
def test_a_range_is_covered_without_gap_or_excess(calendar, start, length):
    end = start + length * DAY
    spans = [calendar.days(period) for period in calendar.between(start, end)]
    assert spans[0][0] <= start < spans[0][1]
    assert spans[-1][0] <= end < spans[-1][1]
    assert all(earlier[1] == later[0] for earlier, later in pairwise(spans))


@given(CALENDARS, INSTANTS, st.timedeltas(timedelta(), timedelta(days=40)))
def test_the_latest_due_period_has_ended_and_the_next_has_not(calendar, now, lag):
    due = calendar.latest_due(now, lag)
    assert calendar.midnight(calendar.shift(due, 1)) + lag <= now < calendar.midnight(calendar.shift(due, 2)) + lag


def test_a_day_is_due_at_local_midnight_plus_the_lag():
    calendar, lag = Calendar("day", ZoneInfo("Asia/Shanghai")), timedelta(hours=2)
    now = datetime(2026, 4, 1, 18, tzinfo=UTC)
    assert calendar.latest_due(now, lag) == date(2026, 4, 1)
    assert calendar.latest_due(now - timedelta(seconds=1), lag) == date(2026, 3, 31)


def test_a_day_whose_midnight_is_skipped_begins_when_the_clocks_change():
    calendar = Calendar("day", ZoneInfo("America/Sao_Paulo"))
    assert calendar.midnight(date(2018, 11, 4)) == datetime(2018, 11, 4, 3, tzinfo=UTC)


def test_a_range_past_the_limit_is_refused():
    calendar, start = Calendar("day", ZoneInfo("UTC")), date(2000, 1, 1)
    assert len(calendar.between(start, start + 3699 * DAY)) == 3700
    with pytest.raises(InputError, match="more than 3,700 periods"):
        calendar.between(start, start + 3700 * DAY)


@pytest.mark.parametrize("value", ["2026-01-05", "2026/1/5", "2026.1.5", "2026年1月5日", 20260105, date(2026, 1, 5)])
def test_a_day_may_be_spelled_in_any_year_first_way(value):
    assert parse_day(value) == date(2026, 1, 5)


@pytest.mark.parametrize("value", ["01/05/2026", "2026-13-01", "2026-01", "0026-01-05", "", None])
def test_an_ambiguous_or_impossible_day_is_refused(value):
    with pytest.raises(InputError, match="like 2026-01-31"):
        parse_day(value)
