"""Turns a stored period's verdicts into observations: one for each subject that the period says something about."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from datetime import date
from typing import Literal

from alerts.incidents.incident import Incident
from psi_core.history.incidents import Lifecycle, Subject
from psi_core.history.periods import PeriodRecord
from psi_core.stats.segments import TOTAL
from psi_core.stats.severity import Severity, Thresholds
from psi_core.verdicts import volume as volume_checks
from psi_core.verdicts.judge import Judge, Judged
from psi_core.verdicts.outcomes import Problem
from psi_core.verdicts.past import Context
from psi_core.verdicts.recovery import is_clearly_back
from psi_core.verdicts.trend import is_climbing
from psi_core.wording import Text, phrase

_PERIODS_NAMED = 7
Incidents = Mapping[Subject, Incident]
# Which way an observation pushes its incident.
Signal = Literal[
    "breach",
    "covered",  # a segment's breach that another breach of its factor shows already
    "climbing",  # an early warning
    "unclear",  # it does not alert, but is not clearly back either
    "calm",
]


@dataclass(frozen=True, kw_only=True)
class Observation:
    """What one period says of a subject. A period with too little data gives none."""

    subject: Subject
    period: date
    signal: Signal
    severity: Severity = "stable"
    judgement: Judged | None = None
    rows: int | None = None
    usual_rows: int | None = None
    error: Text | None = None
    note: Text | None = None
    version: int = 0
    """The baseline version, where there is no judgement to give it."""
    problem: Problem | None = None
    evidence: Text | None = None
    """With `problem`, what a cohort's outcomes show."""


def observe_period(judge: Judge, record: PeriodRecord, incidents: Incidents) -> Iterator[Observation]:
    policy, period = judge.monitor.config.alerts, record.period_start
    volume = judge.volumes.judge(period)

    def observe(subject: Subject, *, wrong: bool, error: Text | None = None) -> Observation:
        return Observation(
            subject=subject,
            period=period,
            signal="breach" if wrong else "calm",
            severity="severe" if subject.topic == "no_data" else "moderate",
            rows=record.row_count,
            usual_rows=volume.usual,
            error=error,
        )

    # A column that is both a factor and a segment column has one incident.
    failed = {failure.name: failure.reason for failure in record.failures}
    for name, reason in failed.items():
        yield observe(Subject("factor_failed", name), wrong=True, error=reason)
    if not record.row_count:
        if policy.no_data and volume.level == "none":
            yield observe(Subject("no_data"), wrong=True)
        return
    yield replace(observe(Subject("no_data"), wrong=False), note=_still_empty(judge, incidents.get(Subject("no_data"))))
    for subject in list(incidents):
        if subject.topic == "factor_failed" and subject.factor not in failed:
            yield observe(subject, wrong=False)
    seen = observe(Subject("volume"), wrong=policy.volume and volume.level != "usual")
    yield _with_collapse(seen, incidents.get(seen.subject)) if policy.volume else seen
    yield from _observe_factors(judge, period, incidents)


def _still_empty(judge: Judge, incident: Incident | None) -> Text | None:
    empty = [p for p in incident.lifecycle.breaches if judge.volumes.rows.get(p) == 0] if incident else []
    return phrase("guard.note.still_empty", periods=some_periods(empty)) if empty else None


def some_periods(periods: Sequence[date]) -> list[str]:
    names = list(map(str, periods))
    return names if len(names) <= _PERIODS_NAMED else [*names[: _PERIODS_NAMED - 1], "…", names[-1]]


def _with_collapse(seen: Observation, incident: Incident | None) -> Observation:
    """Low volume that lasts comes to look usual, so its end is measured against what was usual before it."""
    rows, life = seen.rows or 0, incident.lifecycle if incident and incident.is_open else None
    if seen.signal == "breach":
        return replace(seen, severity="severe") if rows < volume_checks.COLLAPSED * (seen.usual_rows or 0) else seen
    if life and life.usual_rows and len(life.breaches) > 1 and seen.period not in life.breaches:
        is_back = rows >= volume_checks.LOW * life.usual_rows
        return seen if is_back else replace(seen, signal="unclear")
    return seen


def _observe_factors(judge: Judge, period: date, incidents: Incidents) -> Iterator[Observation]:
    own = {Subject("drift", j.result.factor, j.result.segment): j for j in judge.deciding_in(period)}
    judgements = {subject: j.pool.judgement if j.pool else j for subject, j in own.items()}
    live = {s: i.lifecycle for s, i in incidents.items() if s in judgements and i.lifecycle.status != "closed"}
    contexts = dict(zip(live, judge.contexts_of([judgements[subject].result for subject in live]), strict=True))
    hidden_only = judge.monitor.config.alerts.segments == "severe"
    for subject, judgement in judgements.items():
        if not _says_something(judge, judgement):
            continue
        life, severity = live.get(subject), judgement.alert_severity
        if judgement.alerts:
            is_followed = life and life.since <= period
            may_be_covered = hidden_only and not is_followed and subject.segment != TOTAL
            signal: Signal = "covered" if may_be_covered and _is_covered(subject, judgements) else "breach"
        elif not (life and life.status == "open") and _warns(judge, judgement):
            signal, severity = "climbing", "slight"
        elif life:
            signal = "calm" if _is_over(life, judgement, contexts[subject]) else "unclear"
        else:
            continue
        rows, pool = judgement.result.rows, own[subject].pool
        note = phrase("guard.note.pooled", start=pool.start, end=period) if pool else None
        yield Observation(
            subject=subject, period=period, signal=signal, severity=severity, judgement=judgement, rows=rows, note=note
        )


def _says_something(judge: Judge, judgement: Judged) -> bool:
    only_feed_checks = judgement.criteria.feed_checks and not judge.monitor.config.alerts.comparisons
    return judgement.is_judged and (judgement.alerts or judgement.criteria.psi_alerts or only_feed_checks)


def _is_covered(subject: Subject, judgements: Mapping[Subject, Judged]) -> bool:
    """Whether a break in a segment shows already: in the factor's total, or in a segment that holds more of it."""
    whole, psi = Subject("drift", subject.factor), judgements[subject].result.psi
    if judgements[whole].alerts or judgements[subject].shows_in_total:
        return True
    return any(
        other.factor == subject.factor
        and other.segment.column not in ("", subject.segment.column)
        and j.result.psi > psi
        for other, j in judgements.items()
        if j.alerts
    )


def _warns(judge: Judge, judgement: Judged) -> bool:
    result, threshold = judgement.result, judgement.rule.threshold
    is_near = judgement.criteria.psi_alerts and result.segment == TOTAL and threshold / 2 < result.psi <= threshold
    return judge.monitor.config.alerts.early_warning and is_near and is_climbing(judge, judgement)


def _is_over(life: Lifecycle, judgement: Judged, context: Context | None) -> bool:
    if life.kind == "trend":
        # Its own threshold is half the factor's.
        rule = judgement.rule
        halved = Thresholds(*(start / 2 for start in astuple(rule.thresholds)))
        judgement = replace(judgement, criteria=replace(judgement.criteria, rule=replace(rule, thresholds=halved)))
    last_breach = max(life.breaches, default=life.since)
    return is_clearly_back(judgement, context, last_breach=last_breach, peak=life.peak, is_subtle=life.is_subtle)
