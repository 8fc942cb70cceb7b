"""What became of each result that calls for an alert."""

from collections.abc import Mapping
from datetime import date
from importlib.metadata import version
from typing import Literal

from psi_core.config.project import Monitor
from psi_core.hashing import short_hash
from psi_core.history.alerting import read_mark, write_mark
from psi_core.history.database import History
from psi_core.history.incidents import Held, IncidentSummary, Subject
from psi_core.history.periods import PeriodRecord, first_pending
from psi_core.verdicts.judge import Judge, Judged

Account = (
    Literal[
        "notified",  # by its own notice, or by an earlier one of its incident
        "accepted",
        "too_brief",  # it has not lasted for `after` periods
        "covered",  # a segment's breach that shows in its factor's total, or in another segment's alert
        "backfilled",  # without --notify
        "earlier_settings",  # it did not alert when it was judged, and is too old to be judged again
        "unreported",  # the next run must report it
    ]
    | Held
)


def first_rechecked(monitor: Monitor, cursor: date | None) -> date:
    """From this period on, breaches that alerting has not heard of are reported."""
    return monitor.calendar.shift(cursor, -monitor.config.recheck) if cursor else date.max


def account_for(
    judgement: Judged, record: PeriodRecord | None, incident: IncidentSummary | None, rechecked_from: date
) -> Account | None:
    if not judgement.alerts:
        return None
    result = judgement.result
    if record is None:
        return "earlier_settings"
    heard = (record.heard or {}).get(Subject("drift", result.factor, result.segment))
    if heard == "covered":
        return "covered"
    incident = incident if incident and incident.kind != "trend" else None
    if heard or (record.heard is None and record.alert_state and incident):
        if incident is None or incident.status == "pending":
            return "too_brief"
        return "accepted" if incident.state == "accepted" else incident.held or "notified"
    if not (record.alert_state or record.pending):
        return "backfilled"
    return "unreported" if record.pending or result.period >= rechecked_from else "earlier_settings"


def first_outdated(history: History, monitor: Monitor, cursor: date | None) -> date:
    """Verdicts before this period are as they were when alerting last looked. They depend only on the past."""
    has_changed = read_mark(history, _mark_name(monitor)) != _settings_hash(monitor)
    return min(
        first_pending(history, monitor) or date.max, first_rechecked(monitor, cursor) if has_changed else date.max
    )


def mark_verdicts_current(history: History, monitor: Monitor) -> None:
    """Alerting has looked at the stored counts with these settings."""
    write_mark(history, _mark_name(monitor), _settings_hash(monitor))


def mark_verdicts_outdated(history: History, monitor: Monitor) -> None:
    """Counts have changed that later verdicts may depend on."""
    write_mark(history, _mark_name(monitor), "")


def _mark_name(monitor: Monitor) -> str:
    return f"judged with {short_hash(monitor.name)}"


def _settings_hash(monitor: Monitor) -> str:
    """Without what an analyst's copy of the config may lack the variables for."""
    own = monitor.config.model_dump(mode="json", exclude={"source", "baseline", "ready", "outcomes"})
    days_off = monitor.days_off
    calendar = days_off.country, sorted(days_off.own_days_off), sorted(days_off.own_workdays)
    return short_hash(own, [(model.score, model.factors) for model in monitor.models], calendar, version("psi-monitor"))


def first_unreported(
    monitor: Monitor, history: History, records: Mapping[date, PeriodRecord], cursor: date | None
) -> Judged | None:
    """A breach of a recent or a recounted period that alerting has not heard of."""
    first = first_outdated(history, monitor, cursor)
    judged = [r for period, r in records.items() if period >= first and r.heard is not None and r.alert_state]
    if not judged:
        return None
    judge, recent = Judge(monitor, history, first), first_rechecked(monitor, cursor)
    for record in judged:
        for judgement in judge.deciding_in(record.period_start):
            if account_for(judgement, record, None, recent) == "unreported":
                return judgement
    return None
