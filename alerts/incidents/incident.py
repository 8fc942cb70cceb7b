"""An incident in full: its lifecycle and handling, which every reader sees, and what has been notified."""

from collections.abc import Iterable
from datetime import date
from typing import Any, Self

from alerts.message import Event, Notice
from psi_core.history.database import History
from psi_core.history.incidents import IncidentRecord, Stored, read_documents, write_incident
from psi_core.stats.bins import Counts


class Notified(Stored):
    notice: Notice | None = None
    """How it stands at present, for the next notice or reminder."""
    on: date | None = None
    """The day of the last notice. The next three fields are what readers saw in it."""
    counts: Counts | None = None
    period: date | None = None
    psi: float | None = None
    waiting: Event | None = None
    """An event that has yet to be notified: a silence, or the lack of a channel, may hold it back."""


class Incident(IncidentRecord):
    notified: Notified = Notified()

    @property
    def is_open(self) -> bool:
        return self.lifecycle.status == "open"

    def with_lifecycle(self, **fields: Any) -> Self:
        return self.model_copy(update={"lifecycle": self.lifecycle.model_copy(update=fields)})

    def with_notified(self, **fields: Any) -> Self:
        return self.model_copy(update={"notified": self.notified.model_copy(update=fields)})

    def with_handling(self, **fields: Any) -> Self:
        return self.model_copy(update={"handling": self.handling.model_copy(update=fields)})


def load_incidents(history: History, monitor: str, closed_since: date | None = None) -> list[Incident]:
    return list(map(Incident.model_validate, read_documents(history, monitor, closed_since)))


def save_incidents(history: History, incidents: Iterable[Incident]) -> None:
    for incident in incidents:
        never_opened = incident.lifecycle.status == "closed" and incident.notified.notice is None
        write_incident(history, incident, dropped=never_opened)
