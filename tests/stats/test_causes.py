import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from psi_core import psi_from_counts
from psi_core.stats.causes import mix_and_within, score_impact
from tests.support.shapes import shifted

SIDES = st.dictionaries(
    st.sampled_from("abcd"), st.lists(st.integers(0, 3) | st.integers(0, 999), min_size=4, max_size=4)
)
FILLED_SIDES = SIDES.filter(lambda side: any(map(any, side.values())))


def sample(random, rows, weights, shifts):
    return dict(enumerate(random.multinomial(random.multinomial(rows, weights), shifted(shifts)).tolist()))


def mix_share(parts):
    return sum(part.mix for part in parts) / sum(part.mix + part.within for part in parts)


@given(FILLED_SIDES, FILLED_SIDES, st.sampled_from([None, 1e-6, 1e-2]))
def test_parts_sum_to_the_psi(before, now, epsilon):
    whole = psi_from_counts(*(np.sum(list(side.values()), axis=0) for side in (before, now)), epsilon)
    assert sum(p.mix + p.within for p in mix_and_within(before, now, epsilon)) == pytest.approx(whole.psi, abs=1e-9)


def test_a_pure_mix_shift_is_at_least_nine_tenths_mix():
    random = np.random.default_rng(0)
    for _ in range(100):
        before = sample(random, 100_000, [0.6, 0.35, 0.05], [0, 0.2, -1.5])
        parts = mix_and_within(before, sample(random, 20_000, [0.4, 0.25, 0.35], [0, 0.2, -1.5]))
        assert 0.9 <= mix_share(parts) <= 1.1
        assert (parts[0].segment, parts[0].current_share) == (2, pytest.approx(0.35, abs=0.02))


def test_a_pure_within_shift_is_at_least_nine_tenths_within():
    random = np.random.default_rng(0)
    for _ in range(100):
        before = sample(random, 100_000, [0.5, 0.3, 0.2], [0, 0.2, -1])
        parts = mix_and_within(before, sample(random, 5000, [0.5, 0.3, 0.2], [0.9, 0.2, -1]))
        assert abs(mix_share(parts)) <= 0.1
        assert parts[0].segment == 0


def test_a_segment_on_one_side_only_is_all_mix():
    parts = mix_and_within({"app": [50, 50], "gone": [5, 20]}, {"app": [50, 50], "new": [90, 10], "gone": [0, 0]})
    assert {part.segment: part.within for part in parts} == {"app": 0, "gone": 0, "new": 0}
    assert parts[0].segment == "new"


def test_score_impact_is_the_signed_shift_of_the_mean_score():
    assert score_impact([50, 50], [140, 60], [10, 40]) == pytest.approx(-6)
