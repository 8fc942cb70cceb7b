"""A monitor's incidents as readings arrive, and the net news in them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date
from itertools import count

from alerts.incidents import Incident, Reading, Subject, decide, move_since
from alerts.message import Event, Notice
from alerts.notices import notice_of, restated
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

    def take(self, reading: Reading) -> None:
        before = self.latest.get(reading.subject)
        after, event = decide(before, reading, today=self.today, after=self.monitor.config.alerts.after)
        if after is None or after == before:
            return
        if not after.id:
            after = after.changed(id=next(self.ids), monitor=self.monitor.name)
        if event == after.untold == "moved" and not move_since(after.told_counts, reading):
            # It went and came back before anyone was told.
            after, event = after.changed(untold=None, notified=after.told_counts), None
        current = after.status == "open" and reading.period == after.through
        if event or (current and (reading.verdict == "breach" or after.kind == "trend")):
            after = after.changed(notice=self._notice(after, reading, _net(after, event) or "ongoing"))
            if reading.result:
                self.results[after.id] = reading.result
        self.record(after, event)
        if after.ending == "rebaselined":
            self.take(reading)

    def _notice(self, incident: Incident, reading: Reading, event: Event) -> Notice:
        if incident.notice and event == "passed":
            return incident.notice
        notice = notice_of(self.monitor, incident, reading, event)
        if incident.notice and incident.status == "closed":
            # What had fired tells which endings belong together.
            return notice.model_copy(update={"findings": incident.notice.findings})
        return notice

    def record(self, incident: Incident, event: Event | None) -> None:
        incident = incident.changed(untold=_net(incident, event))
        self.latest[incident.subject] = self.changed[incident.id] = incident

    def tell(self, held: Callable[[Incident], bool] = lambda _: False) -> list[tuple[Notice, bool]]:
        """Hands over the untold news, each with whether it is held. An open incident keeps held news for later."""
        news = []
        for incident in list(self.changed.values()):
            event, is_held = incident.untold, held(incident)
            if not (event and incident.notice) or (is_held and incident.status == "open"):
                continue
            self.changed[incident.id] = incident.changed(untold=None)
            if incident.status == "open":
                told = {"told_on": self.today, "told_counts": incident.notified, "told_psi": incident.notice.psi}
                self.changed[incident.id] = incident.changed(untold=None, **told)
            # The end of what nobody heard of is no news, unless it says what was missed.
            if incident.status == "open" or incident.told_on or event == "passed":
                notice = incident.notice
                news.append((notice if notice.event == event else restated(notice, event), is_held))
        self.latest |= {subject: self.changed.get(i.id, i) for subject, i in self.latest.items()}
        return news


def _net(incident: Incident, event: Event | None) -> Event | None:
    """Several periods judged in one run give one notice, about where they ended."""
    if event is None or incident.untold is None:
        return event or incident.untold
    if incident.status == "closed":
        return "passed" if incident.untold == "opened" and event == "resolved" else event
    return incident.untold if incident.untold in ("opened", "escalated") else event
