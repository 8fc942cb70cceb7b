"""Where a monitor stands: what needs attention, the models affected, its incidents and its baselines."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from typing import Self

from psi_core.config.models import ModelConfig
from psi_core.explain.shared_causes import shared_causes
from psi_core.failures import Failure
from psi_core.grouping import group_by
from psi_core.history.baselines import BaselineVersion, made_together, read_baselines
from psi_core.history.database import History
from psi_core.history.incidents import IncidentSummary, SharedCause, read_incidents
from psi_core.history.periods import read_monitor
from psi_core.report.factors import Factor, FactorReader, Row
from psi_core.report.facts import read_facts
from psi_core.report.outcomes import OutcomeTables, cohorts_in, outcome_tables
from psi_core.report.scope import Scope
from psi_core.report.series import STATES, State
from psi_core.stats.approvals import Approvals
from psi_core.verdicts.grouping import group_by_cause
from psi_core.verdicts.judge import Judge
from psi_core.verdicts.outcomes import OutcomeJudgement
from psi_core.windows.sums import WindowResult
from psi_core.wording import Language, Phrase, Text


@dataclass(frozen=True)
class Model:
    config: ModelConfig
    score: Factor | None
    factors: Sequence[Factor]

    @property
    def psi(self) -> float | None:
        return self.score.result.psi if self.score and self.score.result else None

    @cached_property
    def troubled(self) -> list[Factor]:
        return [factor for factor in self.factors if factor.needs_attention]

    @cached_property
    def affected(self) -> bool:
        """A drift that has been accepted still affects the model."""
        return any(f.needs_attention or f.is_handled or f.failing for f in [*self.factors, self.score] if f)

    @property
    def approvals(self) -> Approvals:
        return self.score.result.approvals if self.score and self.score.result else Approvals()

    @property
    def cutoff_notes(self) -> list[Phrase]:
        result = self.score and self.score.result
        return result.cutoff_notes if isinstance(result, WindowResult) else []

    @property
    def impacts(self) -> list[tuple[Factor, float]]:
        found = [(f, f.explanation.impacts.get(self.config.name)) for f in self.factors if f.explanation]
        return sorted(((f, points) for f, points in found if points is not None), key=lambda pair: -abs(pair[1]))


@dataclass(frozen=True)
class Problem:
    overview: Overview
    factors: Sequence[Factor]
    cause: SharedCause | None = None

    @property
    def concern(self) -> tuple[bool, int, float]:
        return self.factors[0].concern

    @property
    def incidents(self) -> Sequence[IncidentSummary]:
        """Those of the factor with the lowest incident number, which is the one that the group's notice gives."""
        having = [factor.incidents for factor in self.factors if factor.incidents]
        return min(having, key=lambda incidents: incidents[0].id, default=())


@dataclass(frozen=True, kw_only=True)
class Overview:
    scope: Scope
    factors: Sequence[Factor]
    """Those of most concern first."""
    rows: Mapping[str, Row]
    """The heat map's, by factor. Empty where only the latest period was read."""
    outcome_tables: Sequence[OutcomeTables]
    baselines: Sequence[Sequence[BaselineVersion]]
    """The versions that were made together, in groups."""
    left_out: Mapping[str, Text]
    is_waiting: bool
    """Whether the latest period looks half-loaded."""
    incidents: Sequence[IncidentSummary] = ()
    facts: Mapping[int, Text] = field(default_factory=dict)
    later_incidents: int = 0
    """How many began after the range's end, and are open."""
    is_outdated: bool = False
    """Whether the history or the config has changed since it was read."""

    def with_incidents(self, history: History, now: datetime) -> Self:
        """As they stand now: people change them more often than runs change the rest. Closed ones go with `rows`."""
        scope = self.scope
        found = read_incidents(history, scope.monitor, now, closed_since=scope.start if self.rows else None)
        # A run that failed counted nothing, so its incident may begin after the last period shown.
        shown = [i for i in found if i.status != "pending" and i.since <= (scope.until or date.max)]
        open_now = _by_factor(incident for incident in shown if incident.status == "open")
        factors = [replace(f, incidents=open_now[f.name]) if f.name in open_now else f for f in self.factors]
        return replace(
            self,
            factors=sorted(factors, key=lambda factor: factor.concern, reverse=True),
            incidents=sorted(shown, key=lambda i: (i.status == "open", i.through, i.id), reverse=True),
            facts=read_facts(history, scope.monitor.name),
            later_incidents=sum(i.status == "open" and i.since > (scope.until or date.max) for i in found),
        )

    @cached_property
    def concern(self) -> int:
        """How many factors and other incidents need attention."""
        return sum(f.needs_attention for f in self.factors) + sum(not i.is_handled for i in self.other_incidents)

    @property
    def tally(self) -> list[tuple[State, int]]:
        counts = Counter(factor.state for factor in self.factors)
        return [(state, counts[state]) for state in reversed(STATES) if counts[state]]

    @cached_property
    def problems(self) -> list[Problem]:
        return _problems(self, [factor for factor in self.factors if factor.needs_attention])

    @cached_property
    def handled(self) -> list[Problem]:
        return _problems(self, [factor for factor in self.factors if factor.is_handled])

    @cached_property
    def other_incidents(self) -> list[IncidentSummary]:
        """The open ones that belong to no factor's row: of the whole monitor, a segment column or an outcome."""
        names = {factor.name for factor in self.factors}
        return [
            incident
            for incident in self.incidents
            if incident.status == "open" and (incident.outcome or incident.factor not in names)
        ]

    @cached_property
    def failing(self) -> list[OutcomeJudgement]:
        """The latest outcomes that show a problem, whether or not alerting has seen them."""
        return [judgement for factor in self.factors for judgement in factor.failing]

    @property
    def segment_failures(self) -> list[Failure]:
        return [failure for failure in self.scope.latest.failures if failure.scope == "segment"]

    @property
    def epsilons(self) -> list[float | None]:
        """The empty-bin rules that the results were scored by."""
        return [epsilon for row in self.rows.values() for epsilon in row.epsilons]

    @cached_property
    def models(self) -> list[Model]:
        by_name = {factor.name: factor for factor in self.factors}
        monitor, models = self.scope.monitor, []
        for model in monitor.models:
            inputs = set(monitor.inputs_of(model))
            models.append(Model(model, by_name.get(model.score), [f for f in self.factors if f.name in inputs]))
        return models


def _problems(overview: Overview, factors: Sequence[Factor]) -> list[Problem]:
    """Those that failed alike, or share a cause, are one problem."""
    failed = group_by((factor for factor in factors if factor.failure), lambda factor: factor.failure)
    counted = [factor for factor in factors if not factor.failure]
    # An incident has its cause already. Without one, as after a backfill, it is worked out as alerting would.
    unseen = [f.explanation for f in counted if f.explanation and not f.incidents]
    causes: dict[str, SharedCause | None] = {}
    causes |= shared_causes(overview.scope.monitor, unseen, began={f.name: f.since or date.min for f in counted})
    causes |= {factor.name: factor.incidents[0].cause for factor in counted if factor.incidents}
    groups = group_by_cause(counted, lambda f: (causes.get(f.name), tuple(i.state for i in f.incidents)))
    return [Problem(overview, group, causes.get(group[0].name)) for group in [*failed.values(), *groups]]


def _by_factor(incidents: Iterable[IncidentSummary]) -> dict[str | None, list[IncidentSummary]]:
    return group_by((incident for incident in incidents if not incident.outcome), lambda incident: incident.factor)


def read_overview(scope: Scope, history: History, now: datetime, *, rows_in: Language | None = None) -> Overview:
    """With the heat map's rows in a language, or else from the latest period alone, which is much quicker."""
    monitor = scope.monitor
    judge = Judge(monitor, history, scope.start if rows_in else scope.latest.period_start)
    versions, cohorts = read_baselines(history, monitor.name), cohorts_in(scope, history)
    by_factor = group_by(cohorts, lambda judgement: judgement.result.factor)
    incidents = _by_factor(read_incidents(history, monitor, now, closed_since=scope.start))
    reader = FactorReader(scope=scope, judge=judge, incidents=incidents, versions=versions, cohorts=by_factor)
    over_time = list(reader.over_time(rows_in)) if rows_in else []
    factors = [factor for factor, _ in over_time] if rows_in else reader.standing()
    return Overview(
        scope=scope,
        factors=factors,
        rows={factor.name: row for factor, row in over_time},
        outcome_tables=outcome_tables(cohorts),
        baselines=made_together(v for factor in factors for v in versions.get(factor.name, ())),
        left_out=read_monitor(history, monitor.name).left_out,
        is_waiting=judge.is_waiting(scope.latest.period_start),
    )
