"""Storage for alerting: incidents, who did what, silences and the outbox. What they mean is not decided here."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from psi_core.history.database import History
from psi_core.history.tables import alert_log, incidents, marks, outbox, silences


def read_incidents(history: History, monitor: str | None = None, closed_since: date | None = None) -> Sequence[Any]:
    """Rows of the incidents that are not closed, and of those closed in or after that period."""
    wanted: list[sa.ColumnElement[bool]] = [incidents.c.status.in_(["pending", "open"])]
    if closed_since:
        wanted.append((incidents.c.status == "closed") & (incidents.c.last_period >= closed_since))
    query = incidents.select().where(sa.or_(*wanted), incidents.c.monitor == monitor if monitor else sa.true())
    return history.read(query.order_by(incidents.c.id))


def last_incident_id(history: History) -> int:
    return int(history.read(sa.select(sa.func.max(incidents.c.id)))[0][0] or 0)


def write_incident(history: History, **values: Any) -> None:
    history.put(incidents, **values)


def log_action(history: History, incident: int | None, action: str, author: str, note: str, now: datetime) -> None:
    history.write(alert_log.insert().values(incident=incident, action=action, author=author, note=note, logged_at=now))


def read_log(history: History) -> Sequence[Any]:
    return history.read(alert_log.select().order_by(alert_log.c.id))


class Silence(NamedTuple):
    id: int
    monitor: str | None
    factor: str | None
    ends_at: datetime
    reason: str
    author: str


def add_silence(history: History, **values: Any) -> None:
    history.write(silences.insert().values(values))


def end_silence(history: History, silence: int, now: datetime) -> None:
    history.write(silences.update().where(silences.c.id == silence).values(ends_at=now))


def active_silences(history: History, now: datetime) -> list[Silence]:
    query = silences.select().where(silences.c.ends_at > now).order_by(silences.c.id)
    return [Silence(*row) for row in history.read(query)]


def enqueue(history: History, channel: str, digest: Mapping[str, Any], now: datetime) -> None:
    history.write(outbox.insert().values(channel=channel, digest=digest, status="unsent", created_at=now, attempts=0))


def unsent_messages(history: History) -> Sequence[Any]:
    return history.read(outbox.select().where(outbox.c.status == "unsent").order_by(outbox.c.id))


def update_message(history: History, message: int, **values: Any) -> None:
    history.write(outbox.update().where(outbox.c.id == message).values(values))


def read_mark(history: History, name: str) -> Any:
    return next((row.value for row in history.read(marks.select().where(marks.c.name == name))), None)


def write_mark(history: History, name: str, value: Any) -> None:
    history.put(marks, name=name, value=value)
