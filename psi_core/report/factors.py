"""Where each factor stands, and for the report, its state over time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from string import ascii_lowercase
from typing import Any, NamedTuple

from psi_core.explain import Explanation, explain, sentences
from psi_core.history.baselines import Versions
from psi_core.history.incidents import IncidentSummary
from psi_core.history.results import StoredResult
from psi_core.report.detail import compressed, segment_data, series_data
from psi_core.report.scope import Scope
from psi_core.report.series import STATES, ColumnResult, State, read_judged_series, state_of, stretches
from psi_core.stats.segments import TOTAL, Segment
from psi_core.verdicts.judge import Judge
from psi_core.verdicts.outcomes import OutcomeJudgement
from psi_core.wording import Language, Text

STATE_LETTERS = dict(zip(STATES, ascii_lowercase, strict=False))
_DOUBTFUL: tuple[State, ...] = ("waiting_for_rows", "too_few_rows", "within_sampling_noise")
BySegment = Mapping[Segment, Sequence[ColumnResult]]


@dataclass(frozen=True, kw_only=True)
class Row:
    """A factor's row of the heat map."""

    strip: str
    """The state in each column, one letter each."""
    figures: Sequence[tuple[State, float | None]]
    """Where the columns are months or quarters, the state and the PSI of each."""
    peak: float | None
    epsilons: Sequence[float | None]
    detail: str


@dataclass(frozen=True, kw_only=True)
class Factor:
    name: str
    state: State
    explanation: Explanation | None
    """Of the latest column that has rows."""
    latest: ColumnResult | None
    """The latest period that has rows, also where the columns are months or quarters."""
    failure: Text | None
    failed_since: date | None
    incidents: Sequence[IncidentSummary] = ()
    """Those that are open."""

    @property
    def result(self) -> StoredResult | None:
        return self.explanation.result if self.explanation else None

    @property
    def needs_attention(self) -> bool:
        """An open incident that nobody has handled, or trouble that alerting has not seen, as after a backfill."""
        if self.incidents:
            return not self.is_handled
        if self.failure:
            return True
        if not (self.latest and self.latest.deciding.alerts and self.explanation) or self.explanation.replaced_by:
            return False
        incident = self.explanation.incident
        return incident is None or incident.state != "pending"

    @property
    def failing(self) -> list[OutcomeJudgement]:
        return [j for j in self.explanation.outcomes if j.has_problem] if self.explanation else []

    @property
    def is_handled(self) -> bool:
        return bool(self.incidents) and all(incident.is_handled for incident in self.incidents)

    @property
    def concern(self) -> tuple[bool, int, float]:
        return self.needs_attention, STATES.index(self.state), self.result.psi if self.result else 0.0

    @property
    def since(self) -> date | None:
        """When it began to fail; else when its open incident began or, without one, its drift."""
        if own := [i.since for i in self.incidents if (i.kind == "factor_failed") == bool(self.failure)]:
            return min(own)
        drift = self.explanation and self.explanation.drift
        return drift.onset if drift and drift.shape and drift.shape.shape != "standing" else self.failed_since


class _Gap(NamedTuple):
    """What one column shows for the factors that have no result in it."""

    state: State
    failures: dict[str, Text]
    """By factor, for those that failed."""


@dataclass(frozen=True, kw_only=True)
class FactorReader:
    scope: Scope
    judge: Judge
    incidents: Mapping[str | None, Sequence[IncidentSummary]]
    """By factor, without those of outcomes."""
    versions: Versions
    cohorts: Mapping[str, Sequence[OutcomeJudgement]]

    @property
    def _names(self) -> list[str]:
        return sorted({*self.versions, *(name for gap in self._gaps.values() for name in gap.failures)})

    def _latest(self, names: Sequence[str], *, segments: bool) -> Iterator[tuple[str, BySegment]]:
        periods = self.scope.columns[self.scope.latest_column]
        return read_judged_series(self.scope, self.judge, names, periods, segments=segments)

    def standing(self) -> list[Factor]:
        """From the latest column alone. Segments and the past are read only for the factors that alert."""
        totals = dict(self._latest(self._names, segments=False))
        alerting = [name for name, now in totals.items() if now and now[TOTAL][-1].deciding.alerts]
        fuller = dict(self._latest(alerting, segments=True))
        return [
            self._factor(name, self._shown(now), now, look_back=name in fuller)
            for name, now in (totals | fuller).items()
            if now or self.scope.monitor.watches(name)
        ]

    def over_time(self, language: Language) -> Iterator[tuple[Factor, Row]]:
        scope, names = self.scope, self._names
        totals = read_judged_series(scope, self.judge, names, [scope.start, scope.end], segments=False)
        for (name, series), (_, now) in zip(totals, self._latest(names, segments=True), strict=True):
            if series or scope.monitor.watches(name):
                yield self._with_row(name, series.get(TOTAL, []), now, language)

    def _shown(self, now: BySegment) -> dict[Segment, ColumnResult]:
        """The latest column's total, and its segments on the same baseline version."""
        shown = {key: stretches(self.scope, self.judge, entries)[-1].entries[-1] for key, entries in now.items()}
        return {key: e for key, e in shown.items() if e.result.version.version == shown[TOTAL].result.version.version}

    def _factor(self, name: str, shown: Mapping[Segment, ColumnResult], now: BySegment, *, look_back: bool) -> Factor:
        scope, whole = self.scope, shown.get(TOTAL)
        gap = self._gaps[scope.latest_column]
        failure = gap.failures.get(name) if name in self._failing else None
        state = state_of(whole.deciding) if whole else gap.state
        explanation = None
        if whole and not failure:
            explanation = explain(
                scope.monitor,
                self.judge.history,
                whole.judgement,
                deciding=whole.deciding,
                incidents=self.incidents.get(name, ()),
                versions=self.versions[name],
                cohorts=self.cohorts.get(name, ()),
                segments=[entry.result for key, entry in shown.items() if key != TOTAL],
                last_period=whole.periods[-1] if scope.rollup else None,
                look_back=look_back and not scope.rollup,
            )
        return Factor(
            name=name,
            state="failed" if failure else state,
            explanation=explanation,
            latest=now[TOTAL][-1] if explanation else None,
            failure=failure,
            failed_since=self._failing.get(name),
        )

    def _with_row(
        self, name: str, entries: Sequence[ColumnResult], now: BySegment, language: Language
    ) -> tuple[Factor, Row]:
        series, shown = stretches(self.scope, self.judge, entries), self._shown(now)
        cells: dict[date, tuple[State, float | None]] = {
            column: ("failed" if name in gap.failures else gap.state, None) for column, gap in self._gaps.items()
        }
        for stretch in series:
            for entry, state in zip(stretch.entries, stretch.states, strict=True):
                cells[entry.result.period] = state, entry.result.psi
        # No onset is sought for a factor that was stable throughout.
        eventful = any(state != "stable" for stretch in series for state in stretch.states)
        factor = self._factor(name, shown, now, look_back=eventful)
        detail: dict[str, Any] = series_data(self.scope, name, series, self.incidents.get(name, ()), language)
        if factor.explanation:
            own = {key: entry.deciding for key, entry in shown.items() if key != TOTAL}
            detail["sentences"] = [sentence.in_language(language) for sentence in sentences(factor.explanation)]
            detail["segments"] = segment_data(factor.explanation, own, language)
        trusted = [e.result.psi for s in series for e in s.entries if e.judgement.verdict not in _DOUBTFUL]
        return factor, Row(
            strip="".join(STATE_LETTERS[state] for state, _ in cells.values()),
            figures=list(cells.values()) if self.scope.length in ("month", "quarter") else [],
            peak=max(trusted, default=None),
            epsilons=[stretch.last.epsilon for stretch in series],
            detail=compressed(detail),
        )

    @cached_property
    def _failing(self) -> dict[str, date]:
        """The factors that failed in the latest period, with the first period of that run of failures."""
        since: dict[str, date] = {}
        for record in self.scope.records.values():
            if record.row_count:
                since = {name: since.get(name, record.period_start) for name in record.failed_factors}
        return since

    @cached_property
    def _gaps(self) -> dict[date, _Gap]:
        """By column."""
        gaps: dict[date, _Gap] = {}
        for column in self.scope.columns:
            records = self.scope.counted(column)
            filled = [record for record in records if record.row_count]
            failed = {name: reason for record in filled for name, reason in record.failed_factors.items()}
            gaps[column] = _Gap("no_data" if records and not filled else "uncounted", failed)
        return gaps
