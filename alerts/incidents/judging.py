"""Brings a monitor's incidents up to date with the periods that alerting has not yet seen."""

from collections.abc import Iterator, Sequence
from datetime import date

from alerts.incidents.incident import Incident, load_incidents
from alerts.incidents.late import report_late
from alerts.incidents.lifecycle import SOON, close
from alerts.incidents.observations import Observation, Signal, observe_period
from alerts.incidents.outcomes import follow_outcomes
from alerts.incidents.tracker import Tracker
from psi_core.baselines.fingerprints import version_after
from psi_core.config.project import Monitor
from psi_core.history.baselines import read_baselines
from psi_core.history.database import History
from psi_core.history.incidents import Subject
from psi_core.history.periods import (
    AlertState,
    PeriodRecord,
    first_pending,
    mark_judged,
    read_monitor,
    read_periods,
    read_row_counts,
    update_monitor,
)
from psi_core.history.replaced import read_replacements
from psi_core.runs.accounts import first_rechecked, first_unsettled, settle
from psi_core.runs.monitor_run import MonitorRun
from psi_core.stats.segments import TOTAL
from psi_core.stats.severity import level
from psi_core.verdicts.judge import Judge


def update_incidents(monitor: Monitor, history: History, run: MonitorRun, today: date, ids: Iterator[int]) -> Tracker:
    """Nothing is stored of the incidents yet, but the periods are marked as judged."""
    cursor = read_monitor(history, monitor.name).alert_cursor
    first = min(first_pending(history, monitor) or date.max, first_rechecked(monitor, cursor))
    known = load_incidents(history, monitor.name, closed_since=first - SOON)
    # One that was found late has a higher number than those that came after it.
    known.sort(key=lambda incident: (incident.lifecycle.status != "closed", incident.lifecycle.through))
    tracker = Tracker(monitor, today, ids, latest={incident.subject: incident for incident in known})
    _close_outdated(tracker, history, cursor)
    if cursor is None:
        _start_afresh(tracker)
    _follow_periods(tracker, history, first, cursor, known)
    if run.periods:
        subject = Subject("run_failed")
        period = max([run.periods[-1], *(i.lifecycle.through for i in known if i.subject == subject)])
        signal: Signal = "breach" if run.error else "calm"
        tracker.observe(Observation(subject=subject, period=period, signal=signal, severity="severe", error=run.error))
    follow_outcomes(tracker, history, run)
    for incident in list(tracker.latest.values()):
        review = incident.handling.accepted_until
        if incident.is_open and review and review <= today:
            tracker.record(incident.with_handling(accepted_until=None, acknowledged=False), "review")
        elif incident.notified.waiting:
            tracker.record(incident, None)
    return tracker


def _follow_periods(
    tracker: Tracker, history: History, first: date, cursor: date | None, known: Sequence[Incident]
) -> None:
    """Judges the pending periods, and looks through the recent ones for breaches that have not been heard."""
    monitor, calendar = tracker.monitor, tracker.monitor.calendar
    records = read_periods(history, monitor, first)
    if not records:
        return
    judge, start = Judge(monitor, history, first), _first_that_may_open(monitor, list(records.values()), cursor)
    recent, newest = (
        first_rechecked(monitor, cursor),
        max([cursor or date.min, *(p for p, r in records.items() if r.pending)]),
    )
    # Judging is the costly part, so periods whose verdicts cannot have changed are passed over.
    lag = max(map(_lag_of, known), default=0)
    unsettled = min(first_unsettled(history, monitor, cursor), calendar.shift(newest, -lag) if lag else date.max)
    late: dict[Subject, list[Observation]] = {}
    breached: dict[Subject, set[date]] = {}
    for period, record in records.items():
        if not (record.pending or (record.alert_state and period >= max(unsettled, min(recent, start)))):
            for subject in record.breaches:
                breached.setdefault(subject, set()).add(period)
            continue
        is_followed = bool(record.pending or (cursor and start < period <= cursor))
        observations = list(observe_period(judge, record, tracker.latest))
        for seen in observations:
            is_new = seen.signal == "breach" and not _was_heard(seen, record, known)
            lag = _lag_of(tracker.latest.get(seen.subject))
            if seen.signal in ("breach", "climbing"):
                is_observed = period >= start and (is_followed or is_new)
            else:
                is_observed = period <= calendar.shift(newest, -lag) if lag else is_followed
            if is_observed:
                tracker.observe(seen)
            if seen.signal == "breach":
                breached.setdefault(seen.subject, set()).add(period)
            # A failure is not late news: the latest period has it too, or it is mended.
            if is_new and seen.subject.topic != "factor_failed" and not (is_observed and _was_taken(tracker, seen)):
                late.setdefault(seen.subject, []).append(seen)
        _mark(judge, record, observations)
    is_always_late = bool(late) and _rows_come_late(monitor, history, recent)
    for subject, breaches in late.items():
        last, after = breaches[-1].period, monitor.config.alerts.after if subject.topic == "drift" else 1
        has_grown = is_always_late and subject.topic == "drift" and records[last].pending and last >= recent
        streaks = [{calendar.shift(end, -back) for back in range(after)} for end in breached[subject]]
        has_lasted = any(s <= breached[subject] and any(seen.period in s for seen in breaches) for s in streaks)
        lag = len(calendar.between(last, newest)) - 1 if has_grown else 0
        report_late(tracker, breaches, lag=lag, has_lasted=has_lasted)
    update_monitor(history, monitor.name, alert_cursor=newest)
    settle(history, monitor)


def _was_heard(seen: Observation, record: PeriodRecord, known: Sequence[Incident]) -> bool:
    if record.heard is not None or not record.alert_state:
        return record.has_heard(seen.subject, seen.severity)
    return any(i.subject == seen.subject and i.lifecycle.since <= seen.period <= i.lifecycle.through for i in known)


def _was_taken(tracker: Tracker, seen: Observation) -> bool:
    incident = tracker.latest.get(seen.subject)
    return bool(incident and incident.lifecycle.status != "closed" and incident.lifecycle.through == seen.period)


def _lag_of(incident: Incident | None) -> int:
    return incident.lifecycle.lag if incident and incident.lifecycle.status != "closed" else 0


def _mark(judge: Judge, record: PeriodRecord, observations: Sequence[Observation]) -> None:
    # A breach that a recount took back is forgotten, so that it is news if it returns.
    heard, breaches = {} if record.pending else dict(record.heard or {}), record.breaches
    for seen in observations:
        if seen.signal == "breach":
            heard[seen.subject] = max(seen.severity, breaches.get(seen.subject, "stable"), key=level)
        elif seen.signal == "covered":
            heard.setdefault(seen.subject, "covered")
    state: AlertState = (
        "alerted" if any(seen.judgement and seen.signal == "breach" for seen in observations) else "calm"
    )
    if not record.row_count or judge.is_waiting(record.period_start):
        state = "waiting"
    if record.pending or (state, heard) != (record.alert_state, record.heard):
        mark_judged(judge.history, judge.monitor, record, state, heard)


def _rows_come_late(monitor: Monitor, history: History, since: date) -> bool:
    """Whether several recent periods have grown since they were first counted."""
    rows = read_row_counts(history, monitor, since)
    grown = {r.period for r in read_replacements(history, monitor) if r.rows < rows.get(r.period, 0)}
    return len(grown) > 1


def _first_that_may_open(monitor: Monitor, records: Sequence[PeriodRecord], cursor: date | None) -> date:
    """An earlier period may correct an incident, or be reported as found late."""
    if cursor is None:
        return date.min
    pending = [record for record in records if record.pending]
    recent = monitor.calendar.shift(cursor, -monitor.config.recheck)
    # Rows that came late were never judged, so the periods are followed again from there.
    late = [r.period_start for r in pending if r.alert_state == "waiting" and r.period_start >= recent]
    # Periods that had nothing to judge do not make those before them old.
    settled = max((r.period_start for r in records if r.alert_state in ("calm", "alerted")), default=date.min)
    return min([cursor, *late, *(r.period_start for r in pending if r.period_start >= settled)])


def _close_outdated(tracker: Tracker, history: History, cursor: date | None) -> None:
    """End the incidents of factors that have a new baseline, or that the config no longer watches."""
    monitor = tracker.monitor
    live = [i for i in tracker.latest.values() if i.lifecycle.status != "closed" and i.subject.factor]
    versions = read_baselines(history, monitor.name, {incident.subject.factor for incident in live})
    for incident in live:
        subject, life = incident.subject, incident.lifecycle
        if not _is_watched(monitor, subject):
            tracker.record(*close(incident, "retired"))
        elif subject.topic == "drift":
            coming = version_after(monitor, versions[subject.factor], cursor or life.through)
            if coming.version > life.version:
                tracker.record(*close(incident, "rebaselined"))


def _start_afresh(tracker: Tracker) -> None:
    """Any incident that is older than the first judged period is of periods of another length."""
    for subject, incident in list(tracker.latest.items()):
        if subject.topic != "run_failed" and not subject.outcome:
            if incident.lifecycle.status != "closed":
                tracker.record(*close(incident, "rebaselined"))
            del tracker.latest[subject]


def _is_watched(monitor: Monitor, subject: Subject) -> bool:
    config = monitor.config
    decisions = [model.decision.column for model in monitor.models if model.decision]
    if subject.topic == "factor_failed" and subject.factor in (*config.segments, *decisions):
        return True
    segment_alerts = subject.segment == TOTAL or (config.alerts.segments and subject.segment.column in config.segments)
    return monitor.watches(subject.factor) and segment_alerts
