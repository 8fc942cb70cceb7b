"""Follows the incidents of outcomes, whose periods are mature cohorts."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import takewhile
from typing import TYPE_CHECKING

from alerts.incidents.lifecycle import close
from alerts.incidents.observations import Observation, Signal
from alerts.incidents.tracker import Tracker
from psi_core.grouping import group_by
from psi_core.history.database import History
from psi_core.history.incidents import Subject
from psi_core.outcomes.figures import read_outcomes
from psi_core.verdicts.outcomes import CheckResult, OutcomeJudgement, judge_cohorts

if TYPE_CHECKING:
    from psi_core.runs.monitor_run import MonitorRun


def follow_outcomes(tracker: Tracker, history: History, run: MonitorRun) -> None:
    monitor = tracker.monitor
    names = [outcome.name for outcome in monitor.config.outcomes]
    for subject, incident in list(tracker.latest.items()):
        if subject.outcome and subject.outcome not in names and incident.lifecycle.status != "closed":
            tracker.record(*close(incident, "retired"))
    if not run.periods or run.error:
        return
    failed = {failure.name: failure.reason for failure in run.failures if failure.scope == "outcome"}
    judgements = judge_cohorts(monitor, read_outcomes(history, monitor, segments=False))
    for name in names:
        subject = Subject("outcome_failed", outcome=name)
        before = tracker.latest.get(subject)
        period = max(run.periods[-1], before.lifecycle.through if before else date.min)
        signal: Signal = "breach" if name in failed else "calm"
        tracker.observe(
            Observation(subject=subject, period=period, signal=signal, severity="moderate", error=failed.get(name))
        )
        follow_cohorts(tracker, [j for j in judgements if j.result.outcome.name == name])


def follow_cohorts(tracker: Tracker, judgements: Sequence[OutcomeJudgement]) -> None:
    """The judgements are all of one outcome."""
    observations = [_observation(j, checked) for j in judgements for checked in j.check_results]
    series = group_by(observations, lambda seen: seen.subject)
    if not series:
        return
    latest, outcome = max(cohorts[-1].period for cohorts in series.values()), judgements[0].result.outcome.name
    for subject, cohorts in series.items():
        incident = tracker.latest.get(subject)
        if incident and incident.is_open:
            life = incident.lifecycle
            # A cohort that no longer has its problem was corrected, however near the limit it stays.
            news = [
                replace(seen, signal="calm") if seen.signal == "unclear" and seen.period in life.breaches else seen
                for seen in cohorts
                if seen.period >= life.since
            ]
        elif cohorts[-1].period == latest:
            # Only a problem that the latest cohort still has opens an incident, which dates from where it began.
            news = list(takewhile(lambda seen: seen.signal == "breach", reversed(cohorts)))[::-1]
        else:
            continue
        for seen in news:
            tracker.observe(seen)
    # Such as a factor that its new baseline shows to be unimportant.
    for subject, incident in list(tracker.latest.items()):
        is_of_a_check = subject.outcome == outcome and subject.topic != "outcome_failed"
        if is_of_a_check and incident.is_open and subject not in series:
            tracker.record(*close(incident, "retired"))


def _signal(checked: CheckResult) -> Signal:
    if checked.problem:
        return "breach"
    return "calm" if checked.is_calm else "unclear"


def _observation(judgement: OutcomeJudgement, checked: CheckResult) -> Observation:
    result = judgement.result
    # Without a score, the bad rate is the monitor's, whichever factor it was held against.
    factor = "" if checked.check == "bad_rate" and not result.model else result.factor
    return Observation(
        subject=Subject(checked.check, factor, outcome=result.outcome.name),
        period=result.cohort,
        signal=_signal(checked),
        severity=checked.severity,
        rows=result.counts.known,
        version=result.version.version,
        problem=checked.problem,
        evidence=judgement.in_words(checked),
    )
