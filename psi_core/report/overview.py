"""Where a monitor stands: each factor's state, the models affected, and the incidents."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

from psi_core.config.project import ModelConfig
from psi_core.explain import Explanation, explain, score_impacts, sentences
from psi_core.explain.explanation import _causes
from psi_core.history.alerting import read_incidents
from psi_core.history.baselines import BaselineVersion, read_baselines
from psi_core.history.database import History
from psi_core.history.periods import read_monitor
from psi_core.history.results import StoredResult
from psi_core.report.detail import pack, segment_data, stretch_data
from psi_core.report.scope import Scope
from psi_core.report.series import Stretch, read_series
from psi_core.stats.segments import TOTAL, Segment

# In rising order of concern. The heat map holds a state as its position here.
State = Literal["uncounted", "no_data", "stable", "noise", "slight", "moderate", "severe", "failed"]
STATES: tuple[State, ...] = get_args(State)
_CODES = {state: str(i) for i, state in enumerate(STATES)}


@dataclass(frozen=True)
class Factor:
    name: str
    state: State
    strip: str
    """The state in each column, one digit each."""
    alerting: bool
    incidents: Sequence[Any]
    """Those that are open."""
    failure: str | None
    explanation: Explanation | None
    """Of the latest column that has rows, if the factor was counted in it."""
    sentences: Sequence[str]
    peak: float | None
    """The highest PSI that is not put down to noise."""
    epsilons: Sequence[float | None]
    detail: str

    @property
    def result(self) -> StoredResult | None:
        return self.explanation.result if self.explanation else None

    @property
    def needs_attention(self) -> bool:
        return bool(self.alerting or self.incidents or self.failure)

    @property
    def concern(self) -> tuple[bool, int, float]:
        return self.needs_attention, STATES.index(self.state), self.result.psi if self.result else 0.0


@dataclass(frozen=True)
class Model:
    config: ModelConfig
    score: Factor | None
    factors: Sequence[Factor]

    @property
    def troubled(self) -> list[Factor]:
        return [factor for factor in self.factors if factor.needs_attention]

    @property
    def affected(self) -> bool:
        return bool(self.troubled or (self.score and self.score.needs_attention))

    @property
    def approval(self) -> tuple[float, float] | None:
        """In the baseline and now."""
        result = self.score and self.score.result
        if not (result and result.binning.cutoff):
            return None
        return result.baseline.approved / result.baseline.rows, result.current.approved / result.rows

    @property
    def impacts(self) -> list[tuple[Factor, float]]:
        name = self.config.name
        found = [
            (f, f.explanation.impacts[name]) for f in self.factors if f.explanation and name in f.explanation.impacts
        ]
        return sorted(found, key=lambda impact: -abs(impact[1]))


@dataclass(frozen=True)
class Overview:
    scope: Scope
    factors: Sequence[Factor]
    """Those of most concern first."""
    incidents: Sequence[Any]
    baselines: Sequence[Sequence[BaselineVersion]]
    """The versions that were made together, in groups."""
    left_out: Mapping[str, str]

    @property
    def epsilons(self) -> list[float | None]:
        """The empty-bin rules that the results were scored by."""
        return [epsilon for factor in self.factors for epsilon in factor.epsilons]

    @cached_property
    def models(self) -> list[Model]:
        by_name = {factor.name: factor for factor in self.factors}
        return [
            Model(model, by_name.get(model.score), [f for f in self.factors if f.name in model.factors])
            for model in self.scope.monitor.models
        ]


def read_overview(scope: Scope, history: History, language: str) -> Overview:
    name = scope.monitor.name
    baselines = read_baselines(history, name)
    incidents = [
        row
        for row in read_incidents(history, name, scope.start)
        if row.first_period <= scope.end and row.status != "pending"
    ]
    failed = {factor for record in scope.records.values() for factor in record.failures}
    reader = _Reader(scope, history, language, [row for row in incidents if row.status == "open"])
    factors = sorted(reader.factors(sorted({*baselines, *failed})), key=lambda factor: factor.concern, reverse=True)
    made: dict[tuple[Any, ...], list[BaselineVersion]] = {}
    for v in (v for factor in factors for v in baselines.get(factor.name, ())):
        made.setdefault((v.created_at, v.version, v.origin, v.sample, v.reason), []).append(v)
    incidents.sort(key=lambda row: (row.status == "open", row.last_period, row.id), reverse=True)
    return Overview(
        scope, factors, incidents, [made[key] for key in sorted(made)], read_monitor(history, name).left_out
    )


@dataclass(frozen=True)
class _Reader:
    scope: Scope
    history: History
    language: str
    open_incidents: Sequence[Any]

    def factors(self, names: Sequence[str]) -> Iterator[Factor]:
        scope = self.scope
        latest = scope.columns[scope.latest_column]
        totals = read_series(scope, self.history, names, [scope.start, scope.end], segments=False)
        segments = read_series(scope, self.history, names, latest, segments=True)
        for (name, series), (_, now) in zip(totals, segments, strict=True):
            if series or scope.monitor.watches(name):
                yield self._factor(name, series.get(TOTAL, []), {key: found[-1] for key, found in now.items()})

    def _factor(self, name: str, series: Sequence[Stretch], now: Mapping[Segment, Stretch]) -> Factor:
        scope, whole = self.scope, now.get(TOTAL)
        states = {column: self._gap(name, column) for column in scope.columns}
        peaks = []
        for stretch in series:
            states |= zip((entry.result.period for entry in stretch.entries), stretch.readings, strict=True)
            peaks += [
                psi for psi, r in zip(stretch.measures.psi.tolist(), stretch.readings, strict=True) if r != "noise"
            ]
        detail: dict[str, Any] = {"stretches": [stretch_data(scope, stretch, self.language) for stretch in series]}
        explanation, said, alerting = None, [], False
        if whole:
            result = whole.last
            own = {
                key: s for key, s in now.items() if key != TOTAL and s.last.version.version == result.version.version
            }
            explanation = self._explain(whole, own, eventful=any(r != "stable" for s in series for r in s.readings))
            said = sentences(explanation, self.language)
            detail |= {"sentences": said, "segments": segment_data(explanation, own, self.language)}
            alerting = whole.rule.is_met(result.severity, result.p_value, result.rows)
        failure = scope.latest.failures.get(name)
        state = "failed" if failure else states[scope.latest_column]
        strip = "".join(_CODES[state] for state in states.values())
        incidents = [row for row in self.open_incidents if row.factor == name]
        peak, epsilons = max(peaks, default=None), [stretch.last.epsilon for stretch in series]
        return Factor(name, state, strip, alerting, incidents, failure, explanation, said, peak, epsilons, pack(detail))

    @cached_property
    def _gaps(self) -> dict[Any, tuple[State, set[str]]]:
        """For each column, the state of a factor that has no result there, and the factors that failed."""
        counted = {column: self.scope.counted(column) for column in self.scope.columns}
        return {
            column: (
                "no_data" if records and not any(record.row_count for record in records) else "uncounted",
                {name for record in records if record.row_count for name in record.failures},
            )
            for column, records in counted.items()
        }

    def _gap(self, name: str, column: Any) -> State:
        state, failed = self._gaps[column]
        return "failed" if name in failed else state

    def _explain(self, whole: Stretch, own: Mapping[Segment, Stretch], *, eventful: bool) -> Explanation:
        monitor, result = self.scope.monitor, whole.last
        if eventful and not self.scope.rollup:
            return explain(monitor, self.history, result)
        # No onset is sought for a sum of periods, nor for a factor that was stable throughout.
        causes = _causes(monitor, result, [stretch.last for stretch in own.values()])
        return Explanation(result, whole.rule, causes=causes, impacts=score_impacts(monitor, result))
