"""Brings a monitor's incidents up to date with the periods that alerting has not yet seen."""

from collections.abc import Iterator
from datetime import date

from alerts.incidents.incident import load_incidents
from alerts.incidents.lifecycle import SOON, close
from alerts.incidents.observations import Observation, Signal
from alerts.incidents.outcomes import follow_outcomes
from alerts.incidents.periods import follow_periods
from alerts.incidents.tracker import Tracker
from psi_core.baselines.fingerprints import version_after
from psi_core.config.project import Monitor
from psi_core.history.baselines import read_baselines
from psi_core.history.database import History
from psi_core.history.incidents import Subject
from psi_core.history.periods import (
    first_pending,
    read_monitor,
)
from psi_core.runs.monitor_run import MonitorRun
from psi_core.runs.rejudging import first_rechecked
from psi_core.stats.segments import TOTAL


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
    follow_periods(tracker, history, first=first, cursor=cursor, known=known)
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
