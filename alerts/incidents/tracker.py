"""Follows a monitor's incidents through some periods, and gives one notice for each about where it ended."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date

from alerts.incidents.incident import Incident
from alerts.incidents.lifecycle import decide
from alerts.incidents.notices import notice_of
from alerts.incidents.observations import Observation
from alerts.message import Event, Notice
from psi_core.config.project import Monitor
from psi_core.history.incidents import Held, SharedCause, Subject
from psi_core.verdicts.judge import Judged
from psi_core.verdicts.recovery import Reference, move_since


@dataclass
class Tracker:
    monitor: Monitor
    today: date
    new_ids: Iterator[int]
    latest: dict[Subject, Incident] = field(default_factory=dict)
    changed: dict[int, Incident] = field(default_factory=dict)
    judgements: dict[int, Judged] = field(default_factory=dict)
    """By incident, the one behind its notice."""

    def observe(self, seen: Observation) -> None:
        before = self.latest.get(seen.subject)
        incident, event = decide(before, seen, today=self.today, after=self.monitor.config.alerts.after)
        if incident is None or incident == before:
            return
        if not incident.id:
            incident = incident.model_copy(update={"id": next(self.new_ids), "monitor": self.monitor.name})
        if event == incident.notified.waiting == "moved" and _is_as_last_notified(incident, seen):
            # It went and came back before anyone was notified.
            last = incident.notified
            incident = incident.with_notified(waiting=None).with_lifecycle(
                reference=last.counts, reference_period=last.period
            )
            event = None
        is_current = incident.is_open and seen.period == incident.lifecycle.through
        if event or (is_current and (seen.signal == "breach" or incident.lifecycle.kind == "trend")):
            incident = incident.with_notified(
                notice=self._notice(incident, seen, _combined_event(incident, event) or "ongoing")
            )
            if seen.judgement and incident.is_open:
                self.judgements[incident.id] = seen.judgement
        self.record(incident, event)
        if incident.lifecycle.ending == "rebaselined":
            self.observe(seen)

    def _notice(self, incident: Incident, seen: Observation, event: Event) -> Notice:
        earlier = incident.notified.notice
        if earlier and event == "passed":
            return earlier.model_copy(update={"note": seen.note}) if seen.subject.topic == "no_data" else earlier
        notice = notice_of(self.monitor, incident, seen, event)
        if earlier and not incident.is_open:
            # What had fired shows which endings belong together.
            return notice.model_copy(update={"findings": earlier.findings})
        return notice

    def record(self, incident: Incident, event: Event | None) -> None:
        incident = incident.with_notified(waiting=_combined_event(incident, event))
        self.latest[incident.subject] = self.changed[incident.id] = incident

    def set_cause(self, number: int, cause: SharedCause | None) -> None:
        incident = self.changed[number].with_lifecycle(cause=cause)
        if notice := incident.notified.notice:
            incident = incident.with_notified(notice=notice.model_copy(update={"cause": cause}))
        self.changed[number] = incident
        if incident.subject in self.latest and self.latest[incident.subject].id == number:
            self.latest[incident.subject] = incident

    def take_notices(self, held_by: Callable[[Incident], Held | None] = lambda _: None) -> list[Notice]:
        """Marks the waiting events as notified. An open incident that is held keeps its event for later."""
        notices = []
        for incident in list(self.changed.values()):
            notice, event = incident.notified.notice, incident.notified.waiting
            if not (event and notice):
                continue
            # The end of what nobody heard of is not sent, unless it says what was missed.
            is_news = incident.is_open or incident.notified.on or event == "passed"
            if is_news:
                incident = self.changed[incident.id] = incident.with_lifecycle(held=held_by(incident))
            if incident.is_open and incident.lifecycle.held:
                continue
            incident = incident.with_notified(waiting=None)
            if incident.is_open:
                life = incident.lifecycle
                incident = incident.with_notified(
                    on=self.today, counts=life.reference, period=life.reference_period, psi=notice.psi
                )
            self.changed[incident.id] = incident
            if is_news:
                notices.append(notice if notice.event == event else notice.restated(event))
        self.latest |= {subject: self.changed.get(i.id, i) for subject, i in self.latest.items()}
        return notices


def _is_as_last_notified(incident: Incident, seen: Observation) -> bool:
    last = incident.notified
    return not (last.counts and seen.judgement and move_since(Reference(last.counts, last.period), seen.judgement))


def _combined_event(incident: Incident, event: Event | None) -> Event | None:
    """Several periods judged in one run give one event."""
    waiting = incident.notified.waiting
    if event is None or waiting is None:
        return event or waiting
    if incident.lifecycle.status == "closed":
        return "passed" if waiting == "opened" and event in ("resolved", "rebaselined") else event
    return waiting if waiting in ("opened", "escalated") else event
