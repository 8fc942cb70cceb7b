"""Gathers what the history knows about one result: when it began, which segments, and what it does to scores."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np

from psi_core.config.project import Monitor
from psi_core.errors import InputError, did_you_mean
from psi_core.history.baselines import UNNAMED_MODEL, BaselineVersion
from psi_core.history.database import History
from psi_core.history.results import BASELINE, Selection, StoredResult, read_results, read_totals
from psi_core.limits import MAX_WINDOW
from psi_core.stats.bins import Counts
from psi_core.stats.causes import SegmentPart, mix_and_within, score_impact
from psi_core.stats.measures import Measures
from psi_core.stats.onset import Onset, find_onset
from psi_core.stats.result import Result
from psi_core.stats.segments import TOTAL, Segment
from psi_core.stats.severity import AlertRule

log = logging.getLogger(__name__)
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

    def to_dict(self) -> dict[str, Any]:
        segments = [
            {
                **vars(part),
                "segment": Segment(self.column, part.segment).to_dict(),
                "psi": self.results[part.segment].psi if part.segment in self.results else None,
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


@dataclass(frozen=True)
class Explanation:
    result: StoredResult
    rule: AlertRule
    onset: date | None = None
    onset_shape: Onset | None = None
    causes: list[Cause] = field(default_factory=list)
    impacts: Mapping[str, float] = field(default_factory=dict)
    """By model: how far this factor's drift moves the mean score."""
    drivers: Sequence[tuple[str, float]] = ()
    """For a model's score: its factors by their shift of the mean score, largest first."""
    earlier: Episode | None = None

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict() | {
            "onset": self.onset and self.onset.isoformat(),
            "onset_shape": self.onset_shape and self.onset_shape.shape,
            "score_impact": max(self.impacts.values(), key=abs, default=None),
            "score_impacts": dict(self.impacts),
            "score_drivers": [{"factor": factor, "score_impact": impact} for factor, impact in self.drivers],
            "causes": {cause.column: cause.to_dict() for cause in self.causes},
        }


def explain(monitor: Monitor, history: History, result: StoredResult) -> Explanation:
    """`result` is a period's total against the baseline."""
    version, period, rule = result.version, result.period, monitor.rule(result.factor)

    def read(factors: list[str] | None, *, segments: bool) -> list[StoredResult]:
        selection = Selection(monitor.name, version.period_length, period, period, factors, [BASELINE], segments)
        return read_results(history, selection)

    series = read_totals(history, [version], monitor.calendar.shift(period, -MAX_WINDOW), period)[result.factor]
    onset = find_onset(result.baseline.bins, [counts.bins for counts in series.values()])
    began, episode = list(series)[onset.position] if onset else None, _last_episode(result, series, rule)
    if began and episode and began <= episode.last < period and result.severity == "stable":
        # What little is left is not the drift that began then.
        began = onset = None
    if episode and (began or episode.last == period) and episode.result.psi < _EASED * result.psi:
        episode = None
    model = next((model for model in monitor.models if model.score == result.factor), None)
    factors = read(model.factors or None, segments=False) if model else []
    drivers = [(r.factor, by[model.name]) for r in factors if model and model.name in (by := score_impacts(monitor, r))]
    return Explanation(
        result,
        rule,
        onset=began,
        onset_shape=onset,
        causes=segment_causes(monitor, result, read([result.factor], segments=True)),
        impacts=score_impacts(monitor, result),
        drivers=sorted(drivers, key=lambda driver: -abs(driver[1])),
        earlier=episode,
    )


def segment_causes(monitor: Monitor, total: StoredResult, results: Sequence[StoredResult]) -> list[Cause]:
    causes = []
    for column, baseline in total.version.segments.items():
        own = {r.segment.key: r for r in results if r.segment != TOTAL and r.segment.column == column}
        if baseline and own and column != monitor.config.column(total.factor):
            before, now = {key: n.bins for key, n in baseline.items()}, {key: r.current.bins for key, r in own.items()}
            causes.append(Cause(column, mix_and_within(before, now, total.epsilon), own))
    return sorted(causes, key=lambda cause: -cause.mix)


def _last_episode(result: StoredResult, series: Mapping[date, Counts], rule: AlertRule) -> Episode | None:
    measures = Measures(result.baseline.bins, np.array([counts.bins for counts in series.values()]), result.epsilon)
    periods = list(series)
    scores = zip(measures.psi.tolist(), measures.p_value.tolist(), series.values(), strict=True)
    alerting = [i for i, (psi, p, n) in enumerate(scores) if rule.is_met(result.thresholds.severity(psi), p, n.rows)]
    if not alerting:
        return None
    first = last = alerting[-1]
    while first - 1 in alerting:
        first -= 1
    worst = periods[max(range(first, last + 1), key=lambda i: measures.psi[i])]
    peak = Result(result.factor, result.binning, result.baseline, series[worst], result.epsilon, result.thresholds)
    return Episode(periods[first], periods[last], peak)


def points_by_model(monitor: Monitor, version: BaselineVersion) -> dict[str, list[float]]:
    """Imported points, overridden by those in the config. A bin that the config leaves out scores 0."""
    points, labels = dict(version.points), [b.label for b in version.binning.bins]
    if len(monitor.models) == 1 and UNNAMED_MODEL in points:
        points = {monitor.models[0].name: points.pop(UNNAMED_MODEL)} | points
    for model in monitor.models:
        if given := model.points.get(version.factor):
            typed = {_as_typed(label): label for label in labels}
            by_label = {
                label if label in labels else typed.get(_as_typed(label), label): n for label, n in given.items()
            }
            for label in by_label.keys() - set(labels):
                raise InputError(
                    f"Model {model.name} has points for '{label}', which is no bin of {version.factor}."
                    f"{did_you_mean(label, labels)} Its bins: {', '.join(labels)}."
                )
            points[model.name] = [by_label.get(label, 0.0) for label in labels]
    return points


def _as_typed(label: str) -> str:
    """A label as a plain keyboard writes it."""
    return label.translate({ord("–"): "-", ord("−"): "-", ord("≥"): ">=", ord("≤"): "<=", ord(" "): None})


def score_impacts(monitor: Monitor, result: StoredResult) -> dict[str, float]:
    """By model. The config's points may be for another version's bins, which must not hide the result."""
    try:
        by_model = points_by_model(monitor, result.version)
    except InputError as error:
        log.warning("No score impact on baseline version %d. %s", result.version.version, error)
        return {}
    return {model: score_impact(result.baseline.bins, result.current.bins, p) for model, p in by_model.items()}
