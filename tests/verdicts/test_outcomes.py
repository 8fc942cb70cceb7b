"""Seeded simulations of a model and its five inputs, with a new baseline for each cohort."""

from datetime import date
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import ndtr, ndtri

from psi_core.config.project import ProjectConfig
from psi_core.outcomes.figures import CohortResult
from psi_core.outcomes.ranking import ranking_from
from psi_core.stats.performance import OutcomeCounts
from psi_core.stats.segments import TOTAL
from psi_core.verdicts.outcomes import judge_cohorts

MONITOR = ProjectConfig.model_validate(
    {
        "monitors": [{"name": "m", "source": {"file": "x"}, "date_column": "dt"}],
        "models": [{"name": "card", "score": "score"}],
    }
).one()
HOLDS = {"score": 0.74, "a": 0.66, "b": 0.63, "c": 0.62, "d": 0.6, "e": 0.6}
CELLS = ndtri(np.linspace(0, 1, 201))


def draw(rng, bads, aucs, rate=0.04, shift=0.0):
    """Goods are standard normal, and bads lie as far below as the AUC says. A `shift` moves who applies."""
    rows, counts = round(bads / 0.04), {}
    for name, auc in aucs.items():
        shares = np.diff([ndtr(CELLS), ndtr(CELLS + 2**0.5 * ndtri(auc))]) * [[1 - rate], [rate]]
        shares *= np.exp(-shift * np.linspace(-1, 1, 200))
        g, b = rng.multinomial(rows, shares.ravel() / shares.sum()).reshape(2, -1)
        ranking = None
        if name == "score":
            below_g, below_b = g.cumsum() - g / 2, b.cumsum() - b / 2
            gap = np.abs(g.cumsum() * b.sum() - b.cumsum() * g.sum()).max()
            ranking = ranking_from(
                g.sum(), b.sum(), g @ below_b, g @ below_b**2, b @ below_g**2, gap, higher_is_safer=True
            )
        counts[name] = OutcomeCounts((0,) * 10, *(tuple(n.reshape(10, -1).sum(axis=1)) for n in (g, b)), ranking)
    return counts


def problems(bads, aucs=HOLDS, *, cohorts, baseline_bads=1000, **change):
    """For each cohort, what it would raise."""
    rng, found = np.random.default_rng(bads), []
    for _ in range(cohorts):
        baseline, cohort = draw(rng, baseline_bads, HOLDS), draw(rng, bads, aucs, **change)
        results = [
            CohortResult(
                outcome=SimpleNamespace(name="fpd"),
                cohort=date(2026, 1, 1),
                version=SimpleNamespace(factor=name),
                segment=TOTAL,
                model=MONITOR.model_scored_by(name),
                mature=True,
                settled=True,
                counts=cohort[name],
                baseline=baseline[name],
            )
            for name in aucs
        ]
        found.append({r.problem for j in judge_cohorts(MONITOR, results) for r in j.check_results if r.problem})
    return found


def share(found, problem):
    return np.mean([problem in raised for raised in found])


@pytest.mark.parametrize(("bads", "baseline_bads"), [(30, 1000), (300, 1000), (3000, 1000), (30, 60), (300, 100)])
def test_a_model_that_holds_raises_an_incident_in_at_most_one_cohort_in_a_hundred(bads, baseline_bads):
    assert np.mean(list(map(bool, problems(bads, cohorts=1000, baseline_bads=baseline_bads)))) <= 0.01


@pytest.mark.parametrize("baseline_bads", [500, 3000])
def test_a_fall_of_eight_points_of_auc_is_caught_with_500_bads(baseline_bads):
    found = problems(500, {"score": 0.66}, cohorts=1000, baseline_bads=baseline_bads)
    assert share(found, "ranking_decayed") >= 0.95


def test_a_fall_that_is_certain_but_small_is_not_raised():
    assert not any(problems(100_000, HOLDS | {"score": 0.725}, rate=0.045, cohorts=20, baseline_bads=100_000))


@pytest.mark.parametrize(("rate", "problem"), [(0.08, "bad_rate_high"), (0.02, "bad_rate_low")])
def test_a_bad_rate_that_doubles_or_halves_is_caught(rate, problem):
    assert share(problems(300, rate=rate, cohorts=100), problem) >= 0.95


def test_a_rise_that_the_applicants_explain_is_not_the_models_failure():
    found = problems(1000, shift=1.0, cohorts=200)
    assert np.mean(list(map(bool, found))) <= 0.02


@pytest.mark.parametrize(("auc", "problem"), [(0.5, "iv_collapsed"), (0.38, "bins_reversed")])
def test_an_input_that_stops_separating_or_turns_round_is_caught(auc, problem):
    assert share(problems(500, HOLDS | {"a": auc}, cohorts=100), problem) >= 0.9


def test_the_intervals_cover_the_true_figures():
    rng = np.random.default_rng(1)
    rankings = [draw(rng, 300, {"score": 0.74})["score"].ranking for _ in range(1000)]
    ks = 2 * ndtr(ndtri(0.74) / 2**0.5) - 1
    assert 0.93 <= np.mean([r.auc_interval[0] <= 0.74 <= r.auc_interval[1] for r in rankings]) <= 0.97
    assert 0.93 <= np.mean([r.ks_interval[0] <= ks <= r.ks_interval[1] for r in rankings]) <= 0.99
