import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import brentq
from scipy.spatial.distance import jensenshannon

from psi_core import psi_from_counts
from psi_core.stats.measures import Measures
from psi_core.stats.severity import AlertRule, Thresholds
from tests.support.shapes import shifted

SHAPES = {
    "deciles": [1] * 10,
    "rare missing and sentinels": [99] * 10 + [5, 3, 2],
    "30 skewed categories": np.arange(1, 31) ** -1.5,
    "50 even categories": [1] * 50,
    "flag": [99, 1],
    "mostly zero": [171] + [1] * 9,
}


def two_sides(least):
    pairs = st.lists(st.tuples(*[st.integers(least, 10**6) | st.just(least)] * 2), min_size=1, max_size=15)
    return pairs.map(np.transpose).filter(lambda sides: sides.sum(axis=1).all())


def alert_rate(baseline_shares, current_shares, rows, periods):
    random = np.random.default_rng(rows)
    baselines = random.multinomial(100_000, baseline_shares, periods)
    measures = Measures(baselines, random.multinomial(rows, current_shares, periods))
    severities = map(Thresholds().severity, measures.psi.tolist())
    rule = AlertRule()
    return np.mean([rule.is_met(s, p, rows) for s, p in zip(severities, measures.p_value.tolist(), strict=True)])


@given(two_sides(0), st.sampled_from([None, 1e-6, 1e-2]))
def test_psi_is_finite_symmetric_and_the_sum_of_its_parts(sides, epsilon):
    result = psi_from_counts(*sides, epsilon)
    assert 0 <= result.psi < np.inf
    assert result.psi == pytest.approx(psi_from_counts(*sides[::-1], epsilon).psi)
    assert result.bins.contribution.min() >= 0
    assert result.bins.contribution.sum() == pytest.approx(result.psi)
    assert result.bins.share.sum() == pytest.approx(1 if result.psi else 0)
    assert result.bins.sort_values("rank").contribution.is_monotonic_decreasing
    assert 0 <= result.p_value <= 1


@given(two_sides(1))
def test_divergences_agree_with_scipy(sides):
    before, now = sides
    result = psi_from_counts(before, now)
    assert result.kl_current_baseline == pytest.approx(stats.entropy(now, before), abs=1e-12)
    assert result.kl_baseline_current == pytest.approx(stats.entropy(before, now), abs=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_distances_and_p_value_agree_with_scipy(seed):
    random = np.random.default_rng(seed)
    before, now = np.append(random.integers(1, 40, 5), [0, 0]), np.append(random.integers(0, 40, 5), [3, 0])
    result = psi_from_counts(before, now)
    assert result.js_distance == pytest.approx(jensenshannon(before, now, base=2))
    assert result.ks == pytest.approx(stats.ks_2samp(np.repeat(range(7), before), np.repeat(range(7), now)).statistic)
    assert result.p_value == pytest.approx(stats.chi2.sf(result.psi / (1 / before.sum() + 1 / now.sum()), 5), abs=0)


def test_a_single_filled_bin_has_a_p_value_of_one():
    assert psi_from_counts([10, 0], [500, 0]).p_value == 1


def test_a_rare_bin_that_a_small_sample_misses_adds_nothing():
    assert psi_from_counts([9999, 1], [100, 0]).bins.contribution[1] == 0


@pytest.mark.parametrize(
    ("value", "severity"),
    [(0.05, "stable"), (0.0501, "slight"), (0.1, "slight"), (0.1001, "moderate"), (0.25, "moderate"), (1, "severe")],
)
def test_a_threshold_belongs_to_the_milder_severity(value, severity):
    assert Thresholds().severity(value) == severity


def test_an_alert_needs_size_significance_and_rows():
    cases = [("moderate", 9e-5, 50), ("slight", 0, 50), ("severe", 1e-4, 50), ("severe", 0, 49)]
    assert [AlertRule().is_met(*case) for case in cases] == [True, False, False, False]


@pytest.mark.parametrize("rows", [50, 100, 200, 500, 5000])
@pytest.mark.parametrize("shape", SHAPES)
def test_no_drift_alerts_in_at_most_two_periods_of_a_thousand(shape, rows):
    shares = np.divide(SHAPES[shape], sum(SHAPES[shape]))
    assert alert_rate(shares, shares, rows, 20_000) <= 0.002


def test_a_true_psi_of_a_quarter_is_caught_at_200_rows():
    shift = brentq(lambda sigmas: Measures(shifted(0), shifted(sigmas)).psi - 0.25, 0, 1)
    assert alert_rate(shifted(0), shifted(shift), 200, 10_000) >= 0.95
