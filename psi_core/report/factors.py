"""Each factor's state over time, and what stands behind its latest result."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, Literal, get_args

from psi_core.explain import Explanation, explain, score_impacts, sentences
from psi_core.explain.explanation import segment_causes
from psi_core.history.database import History
from psi_core.history.results import StoredResult
from psi_core.report.detail import pack, segment_data, stretch_data
from psi_core.report.scope import Scope
from psi_core.report.series import Stretch, read_series
from psi_core.report.words import words
from psi_core.stats.checks import Fault, feed_faults
from psi_core.stats.labels import percent
from psi_core.stats.segments import TOTAL, Segment

# In rising order of concern. The heat map holds a state as its position here.
State = Literal["uncounted", "no_data", "stable", "noise", "slight", "moderate", "severe", "failed"]
STATES: tuple[State, ...] = get_args(State)
_CODES = {state: str(i) for i, state in enumerate(STATES)}


@dataclass(frozen=True)
class Latest:
    """A factor in the latest column that has rows."""

    explanation: Explanation
    faults: Sequence[Fault]
    sentences: Sequence[str]
    alerts: bool


@dataclass(frozen=True)
class Factor:
    name: str
    state: State
    latest: Latest | None
    failure: str | None
    incidents: Sequence[Any]
    """Those that are open."""
    strip: str
    """The state in each column, one digit each."""
    peak: float | None
    """The highest PSI that is not put down to noise."""
    epsilons: Sequence[float | None]
    detail: str

    @property
    def result(self) -> StoredResult | None:
        return self.latest.explanation.result if self.latest else None

    @property
    def needs_attention(self) -> bool:
        return bool(self.failure or self.incidents or (self.latest and self.latest.alerts))

    @property
    def concern(self) -> tuple[bool, int, float]:
        return self.needs_attention, STATES.index(self.state), self.result.psi if self.result else 0.0

    @property
    def since(self) -> date | None:
        """When the drift began or, failing that, its first open incident."""
        explanation = self.latest and self.latest.explanation
        if explanation and explanation.onset_shape and explanation.onset_shape.shape != "standing":
            return explanation.onset
        return min((row.first_period for row in self.incidents), default=None)


@dataclass(frozen=True)
class FactorReader:
    scope: Scope
    history: History
    language: str
    open_incidents: Sequence[Any]

    def read(self, names: Sequence[str]) -> Iterator[Factor]:
        scope = self.scope
        totals = read_series(scope, self.history, names, [scope.start, scope.end], segments=False)
        latest = read_series(scope, self.history, names, scope.columns[scope.latest_column], segments=True)
        for (name, series), (_, now) in zip(totals, latest, strict=True):
            if series or scope.monitor.watches(name):
                yield self._factor(name, series.get(TOTAL, []), {key: found[-1] for key, found in now.items()})

    def _factor(self, name: str, series: Sequence[Stretch], now: Mapping[Segment, Stretch]) -> Factor:
        scope = self.scope
        states = {column: "failed" if name in failed else state for column, (state, failed) in self._gaps.items()}
        for stretch in series:
            states.update(zip((entry.result.period for entry in stretch.entries), stretch.readings, strict=True))
        scores = [pair for s in series for pair in zip(s.measures.psi.tolist(), s.readings, strict=True)]
        detail: dict[str, Any] = {"stretches": [stretch_data(scope, stretch, self.language) for stretch in series]}
        failure, latest = scope.latest.failures.get(name), None
        if TOTAL in now and not failure:
            version = now[TOTAL].last.version.version
            own = {key: s for key, s in now.items() if key != TOTAL and s.last.version.version == version}
            latest = self._latest(now[TOTAL], own, eventful=any(reading != "stable" for _, reading in scores))
            detail |= {"sentences": latest.sentences, "segments": segment_data(latest.explanation, own, self.language)}
        return Factor(
            name=name,
            state="failed" if failure else states[scope.latest_column],
            latest=latest,
            failure=failure,
            incidents=[row for row in self.open_incidents if row.factor == name],
            strip="".join(_CODES[state] for state in states.values()),
            peak=max((psi for psi, reading in scores if reading != "noise"), default=None),
            epsilons=[stretch.last.epsilon for stretch in series],
            detail=pack(detail),
        )

    @cached_property
    def _gaps(self) -> dict[date, tuple[State, set[str]]]:
        """For each column, the state of a factor that has no result there, and the factors that failed."""
        counted = {column: self.scope.counted(column) for column in self.scope.columns}
        return {
            column: (
                "no_data" if records and not any(record.row_count for record in records) else "uncounted",
                {name for record in records if record.row_count for name in record.failures},
            )
            for column, records in counted.items()
        }

    def _latest(self, whole: Stretch, own: Mapping[Segment, Stretch], *, eventful: bool) -> Latest:
        monitor, result, rule = self.scope.monitor, whole.last, whole.rule
        checked = monitor.config.alerts.feed_checks and result.rows >= rule.min_rows
        faults = feed_faults(result.binning, result.baseline, result.current, rule.p_value) if checked else []
        if (eventful or faults) and not self.scope.rollup:
            explanation = explain(monitor, self.history, result)
        else:
            # No onset is sought for a sum of periods, nor for a factor that was stable throughout.
            causes = segment_causes(monitor, result, [stretch.last for stretch in own.values()])
            explanation = Explanation(result, rule, causes=causes, impacts=score_impacts(monitor, result))
        said = sentences(explanation, self.language)
        # Beside a drift that alerts by itself, a few rows out of range are a footnote.
        drifts = rule.is_met(result.severity, result.p_value, result.rows)
        after = [fault for fault in faults if drifts and fault.check in ("below_range", "above_range")]
        before = [fault for fault in faults if fault not in after]
        said = [*map(self._fault_sentence, before), *said, *map(self._fault_sentence, after)]
        return Latest(explanation, faults, said, alerts=drifts or bool(faults))

    def _fault_sentence(self, fault: Fault) -> str:
        shares = {"before": percent(fault.baseline_share), "now": percent(fault.current_share)}
        return words(self.language)[f"fault_{fault.check}"].format(label=fault.label.removeprefix("="), **shares)
