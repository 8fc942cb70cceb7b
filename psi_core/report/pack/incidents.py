"""Incidents as they stood at a window's end, and what people had done about them by then."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from psi_core.config.periods import DAY
from psi_core.config.project import Monitor
from psi_core.grouping import group_by
from psi_core.history.alerting import LogEntry, Terms
from psi_core.history.database import History
from psi_core.history.incidents import IncidentRecord, State, Subject, read_documents
from psi_core.history.results import Selection, read_results
from psi_core.verdicts.judge import Judge, Judged
from psi_core.windows.window import Window

_BY_PEOPLE = ("acknowledged", "accepted", "silenced", "unsilenced")
# News takes an acknowledgement or an acceptance back.
_NEWS = ("escalated", "moved")


@dataclass(frozen=True, kw_only=True)
class PastIncident:
    id: int
    subject: Subject
    kind: str
    """A key of `term.kind`."""
    since: date
    ended: date | None
    state: State
    accepted_until: date | None
    peak: Judged | None
    """Of a drift or a feed fault: its breach with the highest PSI."""


class Action(NamedTuple):
    """One thing that one person did, to any number of incidents."""

    at: datetime
    author: str
    action: str
    terms: Terms
    incidents: list[int]


def read_past_incidents(
    history: History, monitor: Monitor, window: Window, log: Sequence[LogEntry], versions: Mapping[str, int]
) -> list[PastIncident]:
    """Those that were open at any time in the window. The log and each factor's version are as at its end."""
    logs = group_by(log, lambda entry: entry.incident)
    records = map(IncidentRecord.model_validate, read_documents(history, monitor.name, closed_since=date.min))
    first, last = window.first_and_last(monitor.calendar)
    judging, found = Judge(monitor, history), []
    for record in records:
        life, own = record.lifecycle, logs.get(record.id, [])
        has_opened = own or _seen_on(monitor, record, _opening(monitor, record)) <= last
        ended = _ended(monitor, record, last)
        # After a later refit, the window's last days are judged again on the new version.
        is_later = life.version > versions.get(record.subject.factor, life.version)
        if life.status == "pending" or is_later or not has_opened or (ended and ended < first):
            continue
        breaches = _breaches(judging, record, min(life.through, last)) if record.subject.topic == "drift" else []
        state, until = _handling(own, window.last)
        found.append(
            PastIncident(
                id=record.id,
                subject=record.subject,
                kind=_kind(record, breaches, went_on=life.through > last),
                since=life.since,
                ended=ended,
                state=life.ending if ended and life.ending else state,
                accepted_until=None if ended else until,
                peak=max(breaches, key=lambda judgement: judgement.result.psi, default=None),
            )
        )
    return found


def _opening(monitor: Monitor, record: IncidentRecord) -> date:
    """A lasting change dates from before the period that showed it."""
    needed = monitor.config.alerts.after if record.lifecycle.kind == "drift" else 1
    return max(record.lifecycle.breaches[:needed], default=record.lifecycle.since)


def _seen_on(monitor: Monitor, record: IncidentRecord, period: date) -> date:
    """The period in which it could be known. That of an outcome's incident is a cohort, which must mature first."""
    outcome = next((each for each in monitor.config.outcomes if each.name == record.subject.outcome), None)
    if outcome is None or record.subject.topic == "outcome_failed":
        return period
    return monitor.calendar.period_of(outcome.ripe_on(outcome.last_day_of_cohort(period)) - DAY)


def _ended(monitor: Monitor, record: IncidentRecord, last: date) -> date | None:
    life = record.lifecycle
    ended = _seen_on(monitor, record, life.through)
    if life.ending in ("rebaselined", "retired"):
        # These close it after the last period that was judged for it.
        ended = monitor.calendar.shift(ended, 1)
    return ended if life.ending and ended <= last else None


def _breaches(judging: Judge, record: IncidentRecord, last: date) -> list[Judged]:
    subject = record.subject
    selection = Selection.of(
        judging.monitor,
        start=record.lifecycle.since,
        end=last,
        factors=[subject.factor],
        comparisons=judging.comparisons,
        segments=bool(subject.segment.column),
        all_versions=True,
    )
    own = [
        result
        for result in read_results(judging.history, selection)
        if result.segment == subject.segment and result.version.version == record.lifecycle.version
    ]
    return [judgement for judgement in judging.judge(own) if judgement.alerts]


def _kind(record: IncidentRecord, breaches: Sequence[Judged], *, went_on: bool) -> str:
    """An early warning may since have become a drift, and a drift a feed fault."""
    if breaches:
        return breaches[-1].verdict
    return "trend" if record.subject.topic == "drift" and went_on else record.lifecycle.kind


def _handling(log: Sequence[LogEntry], today: date) -> tuple[State, date | None]:
    is_acknowledged, until = False, None
    for entry in log:
        if entry.action in _NEWS:
            is_acknowledged, until = False, None
        if entry.action == "acknowledged":
            is_acknowledged = True
        if entry.action == "accepted" and (review := entry.terms.until):
            until = date.fromisoformat(review)
    if until and today < until:
        return "accepted", until
    return "acknowledged" if is_acknowledged else "open", None


def actions_in(
    log: Sequence[LogEntry], monitors: Sequence[Monitor], incidents: Collection[int], window: Window
) -> list[Action]:
    """All that was done to these incidents, and the monitors' silences that were set or lifted in the window."""
    calendar = monitors[0].calendar
    actions: dict[object, Action] = {}
    ours = ("", *(monitor.name for monitor in monitors))
    for entry in log:
        is_silence = not entry.incident and entry.terms.monitor in ours
        is_wanted = entry.incident in incidents or (is_silence and calendar.today(entry.logged_at) >= window.first)
        if is_wanted and entry.action in _BY_PEOPLE:
            done = entry.logged_at.astimezone(calendar.zone), entry.author, entry.action, entry.terms
            action = actions.setdefault(done, Action(*done, incidents=[]))
            if entry.incident:
                action.incidents.append(entry.incident)
    return list(actions.values())
