"""What a cohort's outcomes mean. Pure. Each check fires only when the change is both material and beyond noise."""

from collections.abc import Iterator, Sequence
from math import asin, hypot, sin, sqrt
from statistics import NormalDist
from typing import Any, Literal, NamedTuple

import numpy as np

from psi_core.config.project import Monitor
from psi_core.grouping import group_by
from psi_core.outcomes.figures import CohortResult
from psi_core.stats.measures import Measures
from psi_core.stats.performance import OutcomeCounts, Ranking
from psi_core.stats.segments import TOTAL
from psi_core.stats.severity import Severity
from psi_core.wording import Phrase, phrase

OutcomeCheck = Literal["ranking", "bad_rate", "separation"]
Problem = Literal["ranking_decayed", "bad_rate_high", "bad_rate_low", "iv_collapsed", "bins_reversed"]
OutcomeVerdict = (
    Literal["unripe", "no_baseline", "waiting_for_outcomes", "too_few_bads", "not_checked", "holds"] | Problem
)

# The chance of a false alarm in one cohort. Several scores or factors divide their check's chance between them.
_CHANCE: dict[OutcomeCheck, float] = {"ranking": 0.003, "bad_rate": 0.002, "separation": 0.001}
_AUC_FALL, _SEVERE_AUC_FALL = 0.03, 0.06
_RATE_RATIO, _SEVERE_RATE_RATIO = 1.25, 1.5
_IV_KEPT = 0.5
# A factor is important with this IV, or with the lesser one and this share of a model's importance.
_STRONG_IV, _LEAST_IV, _HEAVY = 0.1, 0.02, 0.05
_MIN_OUTCOMES = 20
# Against the baseline's share of rows that have an outcome.
_LEAST_KNOWN = 0.5


class CheckResult(NamedTuple):
    """One check's view of one cohort."""

    check: OutcomeCheck
    before: float
    now: float
    problem: Problem | None = None
    severity: Severity = "stable"
    is_calm: bool = True
    """Less than halfway to a problem. Only this ends an incident."""


class OutcomeJudgement(NamedTuple):
    result: CohortResult
    verdict: OutcomeVerdict
    check_results: Sequence[CheckResult] = ()

    @property
    def has_problem(self) -> bool:
        return any(checked.problem for checked in self.check_results)

    @property
    def sentences(self) -> list[Phrase]:
        """Its problems first. A factor that nothing checks still has its IV."""
        said = [self.in_words(checked) for checked in sorted(self.check_results, key=lambda r: not r.problem)]
        return said or [self.in_words(CheckResult("separation", 0, 0))]

    def to_row(self) -> dict[str, Any]:
        return self.result.to_row() | {"verdict": self.verdict}

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict() | {"verdict": self.verdict}

    def in_words(self, checked: CheckResult) -> Phrase:
        result, before = self.result, self.result.baseline
        assert before
        values = {"outcome": result.outcome.name, "cohort": result.cohort, "factor": result.factor}
        if checked.check == "ranking" and before.ranking and (ranking := result.counts.ranking):
            ks = {"ks_before": before.ranking.ks, "ks_now": ranking.ks}
            return phrase("outcome.ranking", before=checked.before, now=checked.now, **ks, **values)
        if checked.check == "bad_rate" and result.split:
            drift, rest = (100 * part for part in result.split)
            rates = {"now": checked.now, "expected": checked.before, "before": before.bad_rate}
            return phrase("outcome.bad_rate", drift=drift, rest=rest, **rates, **values)
        key = "outcome.reversed" if checked.problem == "bins_reversed" else "outcome.iv"
        return phrase(key, before=result.baseline_iv, now=result.iv, **values)


def _z(check: OutcomeCheck, tests: int) -> float:
    return -NormalDist().inv_cdf(_CHANCE[check] / tests)


def check_ranking(before: Ranking, now: Ranking, scores: int, by_mix: float) -> CheckResult:
    """`by_mix` is the fall that the change of applicants explains, as when a cut-off is raised."""
    # With few bads, a cohort's own error is too uncertain to stand alone.
    sizes = (1 / now.goods + 1 / now.bads) / (1 / before.goods + 1 / before.bads)
    error = hypot(before.auc_error, max(now.auc_error, before.auc_error * sqrt(sizes)))
    # A score that ranks the other way round decays as its AUC rises to one half.
    direction = -1 if before.is_backwards else 1
    fall = direction * (before.auc - now.auc) - max(by_mix, 0)
    if fall >= max(_AUC_FALL, _z("ranking", scores) * error):
        severity: Severity = "severe" if fall >= _SEVERE_AUC_FALL else "moderate"
        return CheckResult("ranking", before.auc, now.auc, "ranking_decayed", severity, is_calm=False)
    return CheckResult("ranking", before.auc, now.auc, is_calm=fall < _AUC_FALL / 2)


def expected_range(baseline: OutcomeCounts, cohort: OutcomeCounts, groups: int = 1) -> tuple[float, float]:
    """Where the bad rate of the cohort's known rows should lie, given the bins that they are in."""
    expected = baseline.expected_bad_rate(cohort.known_by_bin)
    # The baseline's rates are uncertain too, the more so where the cohort has moved into its thin bins.
    shares = cohort.known_by_bin / cohort.known
    variance = 1 / cohort.known + float((shares**2 / np.maximum(baseline.known_by_bin, _MIN_OUTCOMES)).sum())
    # On the arcsine scale a share's error does not depend on the share, even with few bads.
    centre, noise = asin(sqrt(expected)), _z("bad_rate", 2 * groups) * sqrt(variance) / 2
    low, high = sin(max(centre - noise, 0)) ** 2, sin(min(centre + noise, np.pi / 2)) ** 2
    return min(low, expected / _RATE_RATIO), max(high, expected * _RATE_RATIO)


def check_bad_rate(baseline: OutcomeCounts, cohort: OutcomeCounts, groups: int = 1) -> CheckResult:
    expected, actual = baseline.expected_bad_rate(cohort.known_by_bin), sum(cohort.bads) / cohort.known
    low, high = expected_range(baseline, cohort, groups)
    if actual > high:
        severity: Severity = "severe" if actual >= expected * _SEVERE_RATE_RATIO else "moderate"
        return CheckResult("bad_rate", expected, actual, "bad_rate_high", severity, is_calm=False)
    if actual < low:
        return CheckResult("bad_rate", expected, actual, "bad_rate_low", "slight", is_calm=False)
    return CheckResult("bad_rate", expected, actual, is_calm=(low + expected) / 2 <= actual <= (high + expected) / 2)


def true_iv(counts: OutcomeCounts) -> float:
    """Less what sampling alone adds to it."""
    noise = (np.count_nonzero(counts.known_by_bin) - 1) * (1 / sum(counts.goods) + 1 / sum(counts.bads))
    return float(Measures(counts.goods, counts.bads).psi - noise)


def check_separation(baseline: OutcomeCounts, cohort: OutcomeCounts, factors: int = 1) -> CheckResult:
    """Scores the cohort with the baseline's WOE. The gap between bads and goods is then the IV, if nothing changed."""
    woe = Measures(baseline.goods, baseline.bads).log_ratios
    (_, error_before), (gap, error_now) = _gap(woe, baseline), _gap(woe, cohort)
    before = true_iv(baseline)
    if gap > _IV_KEPT * before or before - gap < _z("separation", factors) * hypot(error_before, error_now):
        return CheckResult("separation", before, gap, is_calm=gap >= (1 + _IV_KEPT) / 2 * before)
    # It still separates, but not as it did.
    is_reversed = gap < -2 * error_now or true_iv(cohort) > _IV_KEPT * before + 2 * error_now
    problem: Problem = "bins_reversed" if is_reversed else "iv_collapsed"
    return CheckResult("separation", before, gap, problem, "moderate", is_calm=False)


def _gap(woe: np.ndarray, counts: OutcomeCounts) -> tuple[float, float]:
    """The bads' mean WOE less the goods', and its standard error."""
    sides = counts.bads, counts.goods
    means = [float(np.average(woe, weights=side)) for side in sides]
    spreads = [float(np.average((woe - mean) ** 2, weights=side)) for mean, side in zip(means, sides, strict=True)]
    return means[0] - means[1], sqrt(max(spreads) * sum(1 / sum(side) for side in sides))


def judge_cohorts(monitor: Monitor, results: Sequence[CohortResult]) -> list[OutcomeJudgement]:
    """Only totals are checked. `results` must hold every factor of the cohorts that they are of."""
    checkable = [result for result in results if result.segment == TOTAL and not _unjudged(result)]
    cohorts = group_by(checkable, lambda result: (result.outcome.name, result.cohort))
    check_results: dict[int, list[CheckResult]] = {}
    for cohort in cohorts.values():
        for result, checked in _check_cohort(monitor, cohort):
            check_results.setdefault(id(result), []).append(checked)
    return [_judgement(result, check_results.get(id(result), [])) for result in results]


def latest_of(judgements: Sequence[OutcomeJudgement]) -> list[OutcomeJudgement]:
    """Of one factor: for each outcome, the latest cohort that can be held against the baseline."""
    usable = [
        j for j in judgements if j.result.segment == TOTAL and not _unjudged(j.result) and j.result.counts.has_both
    ]
    return list({j.result.outcome.name: j for j in usable}.values())


def _judgement(result: CohortResult, check_results: list[CheckResult]) -> OutcomeJudgement:
    problem = next((checked.problem for checked in check_results if checked.problem), None)
    unchecked: OutcomeVerdict = "not_checked" if _has_enough(result.counts) else "too_few_bads"
    verdict = _unjudged(result) or problem or ("holds" if check_results else unchecked)
    return OutcomeJudgement(result, verdict, check_results)


def _unjudged(result: CohortResult) -> OutcomeVerdict | None:
    counts, baseline = result.counts, result.baseline
    if not result.mature:
        return "unripe"
    if baseline is None or not _has_enough(baseline):
        return "no_baseline"
    # Labels that are late are seldom a fair sample: the bads, or the goods, come first.
    is_thin = counts.known / counts.rows < _LEAST_KNOWN * baseline.known / baseline.rows
    return "waiting_for_outcomes" if not counts.known or (is_thin and not result.settled) else None


def _has_enough(counts: OutcomeCounts) -> bool:
    return min(sum(counts.goods), sum(counts.bads)) >= _MIN_OUTCOMES


def _check_cohort(monitor: Monitor, results: Sequence[CohortResult]) -> Iterator[tuple[CohortResult, CheckResult]]:
    baselines = {result.factor: result.baseline for result in results if result.baseline}
    ivs = {factor: true_iv(baseline) for factor, baseline in baselines.items()}
    enough = [result for result in results if _has_enough(result.counts)]

    scores = [result for result in enough if baselines[result.factor].ranking and result.counts.ranking]
    for result in scores:
        baseline = baselines[result.factor]
        before, now = baseline.ranking, result.counts.ranking
        if before and now and min(before.bads, now.bads) >= _MIN_OUTCOMES:
            by_mix = baseline.expected_auc(baseline.known_by_bin) - baseline.expected_auc(result.counts.known_by_bin)
            yield result, check_ranking(before, now, len(scores), by_mix)

    # The same rows have one bad rate. It is held against their strongest score or, without one, their strongest factor.
    by_strength = sorted(results, key=lambda result: (result.model is not None, ivs[result.factor]))
    strongest = {monitor.scope_of(result.factor).where: result for result in by_strength}
    for result in strongest.values():
        yield result, check_bad_rate(baselines[result.factor], result.counts, len(strongest))

    important = [
        result
        for result in enough
        if not result.counts.ranking
        and ivs[result.factor] >= (_LEAST_IV if monitor.weight(result.factor) >= _HEAVY else _STRONG_IV)
    ]
    for result in important:
        yield result, check_separation(baselines[result.factor], result.counts, len(important))
