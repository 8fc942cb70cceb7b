"""Learning what is usual must cost steady factors none of the guarantees for independent rows."""

from datetime import date, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr, ndtri

from psi_core.config.days_off import DaysOff
from psi_core.config.periods import Calendar
from psi_core.stats.bins import Bin, Binning, Counts, total
from psi_core.stats.result import Result
from psi_core.stats.severity import AlertRule
from psi_core.stats.timeline import Timeline
from psi_core.verdicts.hidden import at_best
from psi_core.verdicts.past import Context, Past
from psi_core.verdicts.verdict import Criteria, judge

BINNING = Binning("numeric", (*(Bin(str(n), "range") for n in range(10)), Bin("(missing)", "missing", missing=True)))
DAYS = [date(2026, 1, 5) + timedelta(days=n) for n in range(57)]


def draw(random, rows, shift=0.0, missing=0.0):
    shares = np.diff(ndtr(ndtri(np.linspace(0, 1, 11)) - shift)) * (1 - missing)
    bins = random.multinomial(rows, [*shares, missing]).tolist()
    return Counts(tuple(bins), missing=bins[-1])


def alert_rates(rows, today, missing=0.0):
    """With usual variation and without, over 60 baselines of 56 independent days and 10 periods each."""
    random, alerts = np.random.default_rng(rows), []
    for _ in range(60):
        periods = {day: draw(random, rows, missing=missing) for day in DAYS[:-1]}
        baseline = total(periods.values())
        past = Past(
            binning=BINNING,
            baseline=baseline,
            epsilon=None,
            rule=AlertRule(),
            calendar=Calendar("day", ZoneInfo("UTC")),
            days_off=DaysOff(),
            baseline_periods=Timeline.of(periods, 11),
            first_periods=Timeline.of({}, 11),
            periods=Timeline.of({}, 11),
        )
        for _ in range(10):
            result = Result("x", BINNING, baseline, draw(random, rows, **today))
            alerts.append(
                [judge(result, Criteria(AlertRule()), context=s).alerts for s in (Context(past, DAYS[-1]), None)]
            )
    return np.mean(alerts, axis=0)


@pytest.mark.parametrize(
    ("rows", "today", "missing", "least"),
    [(200, {"shift": 0.51}, 0, 0.94), (500, {"shift": 0.51}, 0, 1), (1000, {"missing": 0.2}, 0.1, 1)],
)
def test_a_steady_factor_keeps_its_power(rows, today, missing, least):
    learned, plain = alert_rates(rows, today, missing)
    assert learned >= max(least, plain - 0.015)


@given(st.lists(st.tuples(st.integers(0, 500), st.integers(0, 500)), min_size=2, max_size=8), st.integers(1, 5000))
def test_missing_rows_only_add_and_bring_a_period_nearer_its_reference(pairs, missing_rows):
    before, now = (Counts((first + 1, *rest)) for first, *rest in zip(*pairs, strict=True))
    result = Result("x", BINNING, before, now)
    filled = at_best(result, now.rows + missing_rows)
    assert all(a >= b for a, b in zip(filled.current.bins, now.bins, strict=True))
    assert filled.rows == pytest.approx(now.rows + missing_rows, abs=len(pairs))
    assert filled.js_distance <= result.js_distance + 0.1
