"""Storage for alerting: who did what, silences and the outbox. What they mean is not decided here."""

import re
from collections.abc import Mapping, Sequence, Set
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from psi_core.config.values import matches
from psi_core.history.database import History
from psi_core.history.tables import alert_log, incidents, marks, outbox, silences

# Held by whoever changes incidents.
INCIDENTS_LOCK = "alerts"
# Held by whoever sends or discards messages.
OUTBOX_LOCK = "outbox"


class Terms(NamedTuple):
    """What a line of the log says, for readers in any language. Each is empty where it does not apply."""

    period: str = ""
    """Of a notice."""
    held: str = ""
    """Why a notice was not sent."""
    monitor: str = ""
    """Of a silence, unless it is of all monitors."""
    about: str = ""
    """Of a silence: its pattern of factors, and its kind if it has one."""
    until: str = ""
    """An acceptance's review date, or a silence's end in the config's time zone."""
    remark: str = ""
    """The person's own words."""


class LogEntry(NamedTuple):
    id: int
    incident: int | None
    logged_at: datetime
    author: str
    action: str
    note: str
    terms: Terms

    def to_row(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name != "terms"}


def log_action(
    history: History,
    incident: int | None,
    action: str,
    *,
    author: str,
    note: str,
    terms: Terms,
    now: datetime,
    monitors: Sequence[str] | None = None,
) -> None:
    """`monitors` say whose line it is, where no incident does."""
    line: dict[str, Any] = {"incident": incident, "action": action, "author": author, "note": note, "logged_at": now}
    line["terms"] = {name: text for name, text in terms._asdict().items() if text}
    history.write(alert_log.insert().values(line if incident else line | {"monitors": monitors}))


def read_log(history: History, others: Set[str]) -> list[LogEntry]:
    """Without the lines about `others`, the monitors of other configs."""
    c = alert_log.c
    query = sa.select(c.monitors, incidents.c.monitor, *(c[name] for name in LogEntry._fields)).order_by(c.id)
    rows = history.read(query.join_from(alert_log, incidents, c.incident == incidents.c.id, isouter=True))
    return [_entry(*line) for monitors, monitor, *line in rows if not set(monitors or [monitor]) <= others]


def log_of(history: History, incident: int) -> list[LogEntry]:
    query = sa.select(*(alert_log.c[name] for name in LogEntry._fields)).where(alert_log.c.incident == incident)
    return [_entry(*line) for line in history.read(query.order_by(alert_log.c.id))]


def _entry(*columns: Any) -> LogEntry:
    return LogEntry._make([*columns[:-1], Terms(**columns[-1])])


class Silence(NamedTuple):
    id: int
    monitor: str | None
    factor: str | None
    ends_at: datetime
    reason: str
    author: str
    starts_at: datetime | None
    kind: str | None
    monitors: list[str] | None
    """Those of the config that set it."""

    @property
    def monitor_name(self) -> str | None:
        return self.monitor and _unescaped(self.monitor)

    @property
    def factor_name(self) -> str | None:
        return self.factor and _unescaped(self.factor)

    def covers(self, monitor: str) -> bool:
        return matches(monitor, self.monitor) and (self.monitors is None or monitor in self.monitors)

    def applies_to(self, monitor: str, factor: str, kind: str, now: datetime) -> bool:
        is_wanted = self.covers(monitor) and matches(factor, self.factor)
        return is_wanted and self.kind in (None, kind) and (self.starts_at or now) <= now


def _unescaped(pattern: str) -> str:
    """For people to read: the silence of an incident holds its names after `glob.escape`."""
    return re.sub(r"\[([*?[])\]", r"\1", pattern)


def add_silence(history: History, **values: Any) -> None:
    history.write(silences.insert().values(values))


def end_silence(history: History, silence: int, now: datetime) -> None:
    history.write(silences.update().where(silences.c.id == silence).values(ends_at=now))


def active_silences(history: History, now: datetime) -> list[Silence]:
    """Those that have not ended, the ones set ahead included."""
    query = silences.select().where(silences.c.ends_at > now).order_by(silences.c.id)
    return [Silence(**row._asdict()) for row in history.read(query)]


def enqueue(history: History, channel: str, digest: Mapping[str, Any], now: datetime) -> None:
    history.write(outbox.insert().values(channel=channel, digest=digest, status="unsent", created_at=now, attempts=0))


class QueuedMessage(NamedTuple):
    id: int
    channel: str
    digest: dict[str, Any]
    created_at: datetime
    attempts: int
    error: str | None
    remaining: list[str] | None
    """The recipients who are still owed it, or None if all are."""

    @property
    def monitors(self) -> set[str]:
        return {part["monitor"] for key in ("notices", "monitors") for part in self.digest.get(key, ())}


def unsent_messages(history: History, others: Set[str]) -> list[QueuedMessage]:
    """Without those about `others`, the monitors of other configs."""
    query = sa.select(*(outbox.c[name] for name in QueuedMessage._fields)).where(outbox.c.status == "unsent")
    messages = map(QueuedMessage._make, history.read(query.order_by(outbox.c.id)))
    return [message for message in messages if not (message.monitors and message.monitors <= others)]


def update_message(history: History, message: int, **values: Any) -> None:
    history.write(outbox.update().where(outbox.c.id == message).values(values))


def read_mark(history: History, name: str) -> Any:
    row = history.read_one(marks.select().where(marks.c.name == name))
    return None if row is None else row.value


def write_mark(history: History, name: str, value: Any) -> None:
    history.put(marks, name=name, value=value)
