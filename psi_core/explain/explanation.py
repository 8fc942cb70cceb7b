"""Gathers what the history knows about one result: when it began, which segments, and what it does to scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from psi_core.baselines.fingerprints import version_after
from psi_core.baselines.points import bins_without_points, points_by_model
from psi_core.config.models import ModelConfig
from psi_core.config.project import Monitor
from psi_core.errors import InputError
from psi_core.history.baselines import BaselineVersion
from psi_core.history.database import History
from psi_core.history.incidents import IncidentSummary, incident_of
from psi_core.history.results import Selection, StoredResult, read_results
from psi_core.history.series import read_series
from psi_core.limits import MAX_WINDOW, MIN_NAMED_ROWS
from psi_core.logs import get_logger
from psi_core.outcomes.estimates import Estimate, estimates
from psi_core.stats.bins import Counts
from psi_core.stats.causes import SegmentPart, mix_and_within, score_impact
from psi_core.stats.comparisons import BASELINE
from psi_core.stats.measures import Measures
from psi_core.stats.onset import Onset, find_onset
from psi_core.stats.result import Result
from psi_core.stats.segments import TOTAL, Segment
from psi_core.stats.severity import AlertRule
from psi_core.stats.timeline import Timeline
from psi_core.verdicts.judge import Judged
from psi_core.verdicts.outcomes import OutcomeJudgement, latest_of
from psi_core.windows.sums import WindowResult, reference_segments

log = get_logger(__name__)
# Beyond this share of rows, a score impact would be a guess.
_MOST_MOVED_WITHOUT_POINTS = 0.01
# A drift that was this many times larger is a story of its own.
_EASED = 4


@dataclass(frozen=True)
class Cause:
    """One segment column's account of the PSI."""

    column: str
    parts: list[SegmentPart[str]]
    results: Mapping[str, StoredResult]
    """Each segment against its own baseline."""

    @property
    def mix(self) -> float:
        return sum(part.mix for part in self.parts)

    @property
    def within(self) -> float:
        return sum(part.within for part in self.parts)

    def psi_of(self, segment: str) -> float | None:
        return self.results[segment].psi if segment in self.results else None

    def to_dict(self) -> dict[str, Any]:
        segments = [
            {
                **vars(part),
                "segment": Segment(self.column, part.segment).to_dict(),
                "psi": self.psi_of(part.segment),
            }
            for part in self.parts
        ]
        return {"mix": self.mix, "within": self.within, "segments": segments}


@dataclass(frozen=True)
class Episode:
    """An earlier drift that has ended, or has eased to a fraction of its peak."""

    first: date
    last: date
    result: Result
    """At its peak."""
    latest: Counts
    """Of the period that is explained, or of a window's last."""
    is_over: bool


@dataclass(frozen=True)
class Drift:
    """When the present drift began, and the one before it."""

    onset: date | None = None
    shape: Onset | None = None
    earlier: Episode | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Explanation:
    judgement: Judged
    """Of the period's total against the baseline."""
    deciding: Judged
    """The same, unless another comparison is the one that alerts."""
    incident: IncidentSummary | None
    segment_incidents: Sequence[IncidentSummary] = ()
    """For a total: those of single segments, which it may hide."""
    other_versions: Sequence[WindowResult] = ()
    """For a window that holds a refit: its earlier parts."""
    replaced_by: int | None
    """The baseline version that the next period is counted on, if that is a newer one."""
    drift: Drift
    causes: list[Cause]
    impacts: Mapping[str, float]
    """By model: how far this factor's drift moves the mean score."""
    drivers: Sequence[tuple[str, float]]
    """For a model's score: its factors by their shift of the mean score, largest first."""
    inputs: Sequence[tuple[StoredResult, float]]
    """For a model's score: its inputs that have an importance, the heaviest first."""
    estimates: Sequence[Estimate]
    outcomes: Sequence[OutcomeJudgement]
    """For each outcome, the latest cohort that can be judged."""

    @property
    def result(self) -> StoredResult:
        return self.judgement.result

    def may_name(self, part: SegmentPart[str]) -> bool:
        """A segment of very few rows could identify a person."""
        rows = max(part.baseline_share * self.result.baseline.rows, part.current_share * self.result.rows)
        return round(rows) >= MIN_NAMED_ROWS

    def to_dict(self) -> dict[str, Any]:
        deciding = self.deciding.to_dict()
        return self.judgement.to_dict() | {
            "incident": self.incident and self.incident.to_dict(),
            "segment_incidents": [incident.to_dict() for incident in self.segment_incidents],
            "other_versions": [result.to_dict() for result in self.other_versions],
            "deciding": {key: deciding[key] for key in ("comparison", "psi", "verdict")},
            "onset": self.drift.onset and self.drift.onset.isoformat(),
            "onset_shape": self.drift.shape and self.drift.shape.shape,
            "score_impact": max(self.impacts.values(), key=abs, default=None),
            "score_impacts": dict(self.impacts),
            "score_drivers": [{"factor": factor, "score_impact": impact} for factor, impact in self.drivers],
            "inputs": [{"factor": r.factor, "weight": weight, "psi": r.psi} for r, weight in self.inputs],
            "expected": [vars(estimate) for estimate in self.estimates],
            "outcomes": [judgement.to_dict() for judgement in self.outcomes],
            "causes": {cause.column: cause.to_dict() for cause in self.causes},
        }


def explain(
    monitor: Monitor,
    history: History,
    judgement: Judged,
    *,
    deciding: Judged | None = None,
    incidents: Sequence[IncidentSummary] = (),
    versions: Sequence[BaselineVersion] = (),
    segments: Sequence[StoredResult],
    last_period: date | None = None,
    look_back: bool = True,
    cohorts: Sequence[OutcomeJudgement] = (),
    inputs: Sequence[StoredResult] | None = None,
) -> Explanation:
    """`incidents` and `versions` are its factor's.

    `segments` are its results by segment. Without `look_back`, no other period is read.
    `cohorts` are the monitor's outcomes. `last_period` is for a result that sums several, which is given its
    model's `inputs` over the same periods.
    """
    result = judgement.result
    period = last_period or result.period
    coming = version_after(monitor, versions or [result.version], period).version
    model = monitor.model_scored_by(result.factor)
    if model and inputs is None and not last_period:
        inputs = read_results(history, replace(_same_period(result), factors=monitor.inputs_of(model) or None))
    periods = result.coverage.periods if isinstance(result, WindowResult) else [period]
    by_segment = {
        each: _incident_in(incidents, each, periods) for each in {result.segment, *(i.segment for i in incidents)}
    }
    hidden = [i for each, i in sorted(by_segment.items()) if i and each != TOTAL and i.status != "pending"]
    return Explanation(
        judgement=judgement,
        deciding=deciding or judgement,
        incident=by_segment[result.segment],
        segment_incidents=hidden if result.segment == TOTAL else (),
        replaced_by=coming if coming > result.version.version else None,
        drift=find_drift(monitor, history, judgement) if look_back else Drift(),
        causes=_causes(monitor, result, segments),
        impacts=score_impacts(monitor, result),
        drivers=_drivers(monitor, model, inputs or []) if model else [],
        inputs=_weighted(model, inputs or []) if model else [],
        estimates=[] if judgement.faults else estimates(monitor, history, result),
        outcomes=latest_of([j for j in cohorts if j.result.factor == result.factor and j.result.cohort <= period]),
    )


def _incident_in(
    incidents: Sequence[IncidentSummary], segment: Segment, periods: Sequence[date]
) -> IncidentSummary | None:
    """The latest that covers any of the periods."""
    return next(filter(None, (incident_of(incidents, segment, period) for period in reversed(periods))), None)


def _same_period(result: StoredResult) -> Selection:
    return Selection(
        result.version.monitor,
        period_length=result.version.period_length,
        start=result.period,
        end=result.period,
        comparisons=[BASELINE],
        segments=False,
    )


def find_drift(monitor: Monitor, history: History, judgement: Judged) -> Drift:
    result = judgement.result
    start = monitor.calendar.shift(result.period, -MAX_WINDOW)
    (series,) = read_series(history, [result.version], result.segment, start, result.period).values()
    shape = find_onset(result.baseline.bins, series.bins)
    onset = series.periods[shape.position] if shape else None
    episode = _last_episode(result, series, judgement.rule)
    if episode is None:
        return Drift(onset, shape)
    if onset and onset <= episode.last < result.period and judgement.verdict == "stable":
        # What little is left is not the drift that began then.
        return Drift(earlier=episode)
    is_present_drift = onset or episode.last == result.period
    if is_present_drift and episode.result.psi < _EASED * result.psi:
        return Drift(onset, shape)
    return Drift(onset, shape, episode)


def _weighted(model: ModelConfig, inputs: Sequence[StoredResult]) -> list[tuple[StoredResult, float]]:
    weighted = [(result, model.weight(result.factor)) for result in inputs if model.weight(result.factor)]
    return sorted(weighted, key=lambda pair: -pair[1])


def _drivers(monitor: Monitor, model: ModelConfig, factors: Sequence[StoredResult]) -> list[tuple[str, float]]:
    impacts = {r.factor: score_impacts(monitor, r) for r in factors}
    drivers = [(factor, by_model[model.name]) for factor, by_model in impacts.items() if model.name in by_model]
    return sorted(drivers, key=lambda driver: -abs(driver[1]))


def _causes(monitor: Monitor, total: StoredResult, segments: Sequence[StoredResult]) -> list[Cause]:
    causes = []
    for column, baseline in reference_segments(total).items():
        own = {result.segment.key: result for result in segments if result.segment.column == column}
        # A column that was counted in only some of a window's periods cannot account for its PSI.
        is_whole = sum(result.rows for result in own.values()) == total.rows
        is_whole &= sum(counts.rows for counts in baseline.values()) == total.baseline.rows
        if is_whole and column != monitor.config.column(total.factor):
            before = {key: counts.bins for key, counts in baseline.items()}
            now = {key: result.current.bins for key, result in own.items()}
            causes.append(Cause(column, mix_and_within(before, now, total.epsilon), own))
    return sorted(causes, key=lambda cause: -cause.mix)


def _last_episode(result: StoredResult, series: Timeline, rule: AlertRule) -> Episode | None:
    measures = Measures(result.baseline.bins, series.bins, result.epsilon)
    periods = series.periods
    scores = zip(measures.psi.tolist(), measures.p_value.tolist(), series.rows.tolist(), strict=True)
    alerting = [i for i, (psi, p, rows) in enumerate(scores) if rule.is_met(rule.thresholds.severity(psi), p, rows)]
    if not alerting:
        return None
    first = last = alerting.pop()
    while alerting and alerting[-1] == first - 1:
        first = alerting.pop()
    worst = periods[max(range(first, last + 1), key=lambda i: measures.psi[i])]
    peak = Result(
        result.factor,
        result.binning,
        result.baseline,
        series[worst],
        epsilon=result.epsilon,
        thresholds=result.thresholds,
    )
    return Episode(periods[first], periods[last], peak, result.current, is_over=periods[last] != result.period)


def score_impacts(monitor: Monitor, result: StoredResult) -> dict[str, float]:
    """By model. The config's points may be for another version's bins, which must not hide the result."""
    try:
        by_model = points_by_model(monitor, result.version)
    except InputError as error:
        log.warning("No score impact on baseline version %d. %s", result.version.version, error)
        return {}
    before, now = result.baseline, result.current
    moves = [abs(b / max(before.rows, 1) - n / max(now.rows, 1)) for b, n in zip(before.bins, now.bins, strict=True)]
    left_out = bins_without_points(monitor, result.version)
    return {
        model: score_impact(before.bins, now.bins, points)
        for model, points in by_model.items()
        if sum(moves[at] for at in left_out.get(model, ())) <= _MOST_MOVED_WITHOUT_POINTS
    }
