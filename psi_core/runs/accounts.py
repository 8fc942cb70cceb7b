"""What became of each result that calls for an alert."""

from collections.abc import Mapping
from datetime import date
from typing import Literal

from psi_core.config.project import Monitor
from psi_core.history.database import History
from psi_core.history.incidents import Held, IncidentSummary, Subject
from psi_core.history.periods import PeriodRecord
from psi_core.runs.rejudging import first_outdated, first_rechecked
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
