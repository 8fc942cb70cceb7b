import numpy as np
import pandas as pd
import pytest

from psi_core.stats.onset import Onset, find_onset
from tests.support.shapes import shifted

traffic = pytest.mark.parametrize("rows", [200, 1000, 20_000])


def onset_of(random, shifts, rows):
    return find_onset(random.multinomial(50_000, shifted(0)), random.multinomial(rows, shifted(shifts)))


def rate(shifts, rows, is_right):
    random = np.random.default_rng(rows)
    return np.mean([bool(is_right(onset_of(random, shifts, rows))) for _ in range(60)])


def step_at(position):
    return lambda onset: onset and onset.shape == "step" and abs(onset.position - position) <= 1


@traffic
@pytest.mark.parametrize("size", [0.35, -0.5, 1.0])
@pytest.mark.parametrize("wobble", [0, 0.04])
def test_a_step_is_dated_to_one_period(rows, size, wobble):
    random = np.random.default_rng(rows)
    right = []
    for length in random.integers(8, 90, 100):
        at = random.integers(1, length)
        shifts = size * (np.arange(length) >= at) + random.normal(0, wobble, length)
        right.append(bool(step_at(at)(onset_of(random, shifts, random.integers(rows * 0.7, rows * 1.3, length)))))
    assert np.mean(right) >= 0.95


@traffic
@pytest.mark.parametrize(
    ("shifts", "position"),
    [
        pytest.param([0] * 20 + [0.5] * 10 + [0] * 10 + [0.5] * 8, 40, id="after an episode that ended"),
        pytest.param([0] * 20 + [0.3] * 30 + [0] * 8 + [0.6] * 8, 58, id="after a weaker one"),
        pytest.param([0] * 20 + [0.5] * 15 + [1.2] * 10, 20, id="then a second step"),
        pytest.param([0] * 20 + [1.2] * 10 + [0.5] * 15, 20, id="then partly mended"),
        pytest.param([0] * 20 + [0.5] * 15 + [2], 20, id="then a spike"),
        pytest.param([0] * 20 + [0.5] + [1] * 3, 20, id="in the middle of a period"),
    ],
)
def test_the_onset_is_the_start_of_the_present_episode(rows, shifts, position):
    assert rate(shifts, rows, step_at(position)) >= 0.95


@traffic
def test_a_climb_is_told_from_a_step(rows):
    shifts = [0] * 30 + list(np.linspace(0, 0.6, 40))
    assert rate(shifts, rows, lambda o: o.shape == "gradual" and abs(o.position - 31) <= 6) >= 0.95


@pytest.mark.parametrize(("level_periods", "climbing"), [(0, True), (30, False)])
def test_a_climb_that_has_levelled_off_is_no_longer_climbing(level_periods, climbing):
    shifts = [0] * 30 + list(np.linspace(0, 0.6, 20)) + [0.6] * level_periods
    assert rate(shifts, 1000, lambda o: (o.shape, o.climbing) == ("gradual", climbing)) >= 0.95


@traffic
@pytest.mark.parametrize("shifts", [[0], [0] * 90, [0] * 20 + [0.5] * 10 + [0] * 10], ids=["one", "calm", "ended"])
def test_there_is_no_onset_without_a_present_change(rows, shifts):
    assert rate(shifts, rows, lambda onset: onset is None) >= 0.98


@traffic
@pytest.mark.parametrize("periods", [1, 30])
def test_drift_from_the_first_period_is_standing(rows, periods):
    assert rate([0.6] * periods, rows, lambda onset: onset == Onset(0, "standing")) >= 0.95


def test_periods_without_rows_are_passed_over():
    assert find_onset([500, 500], [[500, 500], [0, 0], [500, 500], [900, 100], [0, 0]]) == Onset(3, "step")
    assert find_onset([500, 500], [[0, 0]]) is None
    assert find_onset([500, 500], []) is None


def test_sixty_month_loans_began_in_may_2010_seen_from_any_later_month(real_data):
    loans = pd.read_csv(real_data / "lendingclub.csv.gz", usecols=["issue_d", "term"])
    months = pd.crosstab(loans.issue_d, loans.term)
    baseline, may = months.loc["2009":"2010"].sum().tolist(), months.index.get_loc("2010-05-01")
    found = [find_onset(baseline, months[: last + 1].to_numpy().tolist()) for last in range(may - 1, len(months))]
    assert found == [None] + [Onset(may, "step")] * 20
