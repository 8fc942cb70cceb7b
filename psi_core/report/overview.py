"""Where a monitor stands: what needs attention, the models affected, its incidents and its baselines."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

from psi_core.config.models import ModelConfig
from psi_core.config.project import Monitor
from psi_core.explain.shared_causes import shared_causes
from psi_core.failures import Failure
from psi_core.history.baselines import BaselineVersion, made_together, read_baselines
from psi_core.history.database import History
from psi_core.history.incidents import IncidentSummary, SharedCause, read_incidents
from psi_core.history.periods import read_monitor
from psi_core.report.factors import Factor, FactorReader
from psi_core.report.outcomes import OutcomeTables, cohorts_in, outcome_tables
from psi_core.report.scope import Scope
from psi_core.stats.approvals import Approvals
from psi_core.verdicts.grouping import group_by_cause
from psi_core.verdicts.judge import Judge
from psi_core.verdicts.outcomes import OutcomeJudgement
from psi_core.wording import Language, Text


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
        """A drift that has been accepted still affects the model."""
        return any(f.needs_attention or f.is_handled or f.failing for f in [*self.factors, self.score] if f)

    @property
    def approvals(self) -> Approvals:
        return self.score.result.approvals if self.score and self.score.result else Approvals()

    @property
    def impacts(self) -> list[tuple[Factor, float]]:
        found = [(f, f.explanation.impacts.get(self.config.name)) for f in self.factors if f.explanation]
        return sorted(((f, points) for f, points in found if points is not None), key=lambda pair: -abs(pair[1]))


@dataclass(frozen=True)
class Problem:
    factors: Sequence[Factor]
    cause: SharedCause | None = None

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
    outcome_tables: Sequence[OutcomeTables]
    incidents: Sequence[IncidentSummary]
    baselines: Sequence[Sequence[BaselineVersion]]
    """The versions that were made together, in groups."""
    left_out: Mapping[str, Text]
    is_waiting: bool
    """Whether the latest period looks half-loaded."""

    @cached_property
    def problems(self) -> list[Problem]:
        return _problems(self.scope.monitor, [factor for factor in self.factors if factor.needs_attention])

    @cached_property
    def handled(self) -> list[Problem]:
        return _problems(self.scope.monitor, [factor for factor in self.factors if factor.is_handled])

    @property
    def other_incidents(self) -> list[IncidentSummary]:
        """The open ones that belong to no factor's row: of the whole monitor, a segment column or an outcome."""
        names = {factor.name for factor in self.factors}
        return [
            incident
            for incident in self.incidents
            if incident.status == "open" and (incident.outcome or incident.factor not in names)
        ]

    @property
    def failing(self) -> list[OutcomeJudgement]:
        """The latest outcomes that show a problem, whether or not alerting has seen them."""
        return [judgement for factor in self.factors for judgement in factor.failing]

    @property
    def segment_failures(self) -> list[Failure]:
        return [failure for failure in self.scope.latest.failures if failure.scope == "segment"]

    @property
    def epsilons(self) -> list[float | None]:
        """The empty-bin rules that the results were scored by."""
        return [epsilon for factor in self.factors for epsilon in factor.epsilons]

    @cached_property
    def models(self) -> list[Model]:
        by_name = {factor.name: factor for factor in self.factors}
        return [
            Model(model, by_name.get(model.score), [f for f in self.factors if f.name in inputs])
            for model in self.scope.monitor.models
            for inputs in [self.scope.monitor.inputs_of(model)]
        ]


def _problems(monitor: Monitor, factors: Sequence[Factor]) -> list[Problem]:
    """Those that failed alike, or share a cause, are one problem."""
    failed: dict[Text, list[Factor]] = {}
    for factor in factors:
        if factor.failure:
            failed.setdefault(factor.failure, []).append(factor)
    counted = [factor for factor in factors if not factor.failure]
    # An incident has its cause already. Without one, as after a backfill, it is worked out as alerting would.
    unseen = [f.explanation for f in counted if f.explanation and not f.incidents]
    causes: dict[str, SharedCause | None] = {}
    causes |= shared_causes(monitor, unseen, began={f.name: f.since or date.min for f in counted})
    causes |= {factor.name: factor.incidents[0].cause for factor in counted if factor.incidents}
    groups = group_by_cause(counted, lambda f: (causes.get(f.name), tuple(i.state for i in f.incidents)))
    return [*map(Problem, failed.values()), *(Problem(group, causes.get(group[0].name)) for group in groups)]


def read_overview(scope: Scope, history: History, language: Language, now: datetime) -> Overview:
    monitor, judge = scope.monitor, Judge(scope.monitor, history, scope.start)
    versions = read_baselines(history, monitor.name)
    # A run that failed counted nothing, so its incident may begin after the last period shown.
    incidents = [
        incident
        for incident in read_incidents(history, monitor, now, closed_since=scope.start)
        if incident.since <= (scope.until or date.max)
    ]
    failed = {f.name for record in scope.records.values() for f in record.failures if f.scope == "factor"}
    cohorts, by_factor = cohorts_in(scope, history), defaultdict(list)
    for judgement in cohorts:
        by_factor[judgement.result.factor].append(judgement)
    reader = FactorReader(
        scope=scope, judge=judge, language=language, incidents=incidents, versions=versions, cohorts=by_factor
    )
    factors = sorted(reader.read(sorted({*versions, *failed})), key=lambda factor: factor.concern, reverse=True)
    shown = [incident for incident in incidents if incident.status != "pending"]
    return Overview(
        scope=scope,
        factors=factors,
        outcome_tables=outcome_tables(cohorts),
        incidents=sorted(shown, key=lambda i: (i.status == "open", i.through, i.id), reverse=True),
        baselines=made_together(v for factor in factors for v in versions.get(factor.name, ())),
        left_out=read_monitor(history, monitor.name).left_out,
        is_waiting=judge.is_waiting(scope.latest.period_start),
    )
