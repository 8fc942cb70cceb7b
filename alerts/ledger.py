"""A monitor's incidents as readings arrive, and the net news in them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from itertools import count

from alerts.incidents import Incident, Reading, Subject, decide
from alerts.message import Event
from alerts.notices import notice_of
from psi_core.config.project import Monitor
from psi_core.history.alerting import read_incidents, write_incident
from psi_core.history.database import History
from psi_core.history.results import StoredResult


def load_incidents(history: History, monitor: str | None = None, closed_since: date | None = None) -> list[Incident]:
    return [Incident.model_validate(row.state) for row in read_incidents(history, monitor, closed_since)]


def save_incidents(history: History, incidents: Iterable[Incident]) -> None:
    for incident in incidents:
        write_incident(
            history,
            id=incident.id,
            monitor=incident.monitor,
            factor=incident.subject.factor,
            segment_column=incident.subject.segment.column,
            segment_value=incident.subject.segment.key,
            kind=incident.kind,
            # One that ended before it had lasted long enough to open is no incident to a reader.
            status="dropped" if incident.status == "closed" and incident.notice is None else incident.status,
            severity=incident.severity,
            first_period=incident.since,
            last_period=incident.through,
            state=incident.model_dump(mode="json"),
        )


@dataclass
class Ledger:
    monitor: Monitor
    today: date
    ids: "count[int]"
    latest: dict[Subject, Incident]
    changed: dict[int, Incident] = field(default_factory=dict)
    results: dict[int, StoredResult] = field(default_factory=dict)
    """By incident, the result behind its news."""

    def take(self, reading: Reading) -> Event | None:
        before = self.latest.get(reading.subject)
        after, event = decide(before, reading, today=self.today, after=self.monitor.config.alerts.after)
        if after is None or after == before:
            return None
        if not after.id:
            after = after.changed(id=next(self.ids), monitor=self.monitor.name)
        current = after.status == "open" and reading.period == after.through
        if event or (current and (reading.verdict == "breach" or after.kind == "trend")):
            notice = notice_of(self.monitor, after, reading, _net(after, event) or "ongoing")
            if after.status == "closed" and after.notice:
                # What had fired tells which endings belong together, and what it was that passed.
                passed = notice.event == "passed"
                notice = after.notice if passed else notice.model_copy(update={"findings": after.notice.findings})
            after = after.changed(notice=notice)
            if reading.result:
                self.results[after.id] = reading.result
        self.record(after, event)
        return self.take(reading) if after.ending == "rebaselined" else event

    def record(self, incident: Incident, event: Event | None) -> None:
        incident = incident.changed(untold=_net(incident, event))
        self.latest[incident.subject] = self.changed[incident.id] = incident


def _net(incident: Incident, event: Event | None) -> Event | None:
    """Several periods judged in one run give one notice, about where they ended."""
    if event is None or incident.untold is None:
        return event or incident.untold
    if incident.status == "closed":
        return "passed" if incident.untold == "opened" and event == "resolved" else event
    return incident.untold if incident.untold in ("opened", "escalated") else event
