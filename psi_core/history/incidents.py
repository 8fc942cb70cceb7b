"""Incidents as they are stored, and as every reader shows them. The `alerts` package decides how they change."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict

from psi_core.config.project import Monitor
from psi_core.history.alerting import Silence, active_silences
from psi_core.history.database import History
from psi_core.history.tables import incidents
from psi_core.stats.bins import Counts
from psi_core.stats.segments import TOTAL, Segment
from psi_core.stats.severity import Severity
from psi_core.wording import Phrase, phrase

Kind = Literal[
    "drift",  # PSI or a feed check fired
    "feed",  # only of a notice: several factors went missing together
    "trend",  # early warning: PSI is climbing toward the threshold
    "no_data",
    "volume",
    "factor_failed",
    "run_failed",
    "ranking",  # a score tells goods from bads less well
    "bad_rate",
    "separation",  # an important factor's IV collapsed, or its bins reversed
    "outcome_failed",
]
OUTCOME_KINDS: tuple[Kind, ...] = ("ranking", "bad_rate", "separation", "outcome_failed")
# These are about a level that the data has reached, which can be accepted, or corrected upstream.
LEVEL_KINDS: tuple[Kind, ...] = ("drift", "volume", "ranking", "bad_rate", "separation")
Ending = Literal[
    "resolved",
    "corrected",  # counted again after upstream repaired the data, and nothing is wrong
    "passed",  # only of a notice: it began and ended among periods that one run caught up
    "rebaselined",
    "retired",  # the config no longer watches it
]
# Why an incident's latest news has gone to nobody.
Held = Literal[
    "silenced",
    "no_channel",
    "no_route",
    "below_route",  # routes take it, but only from a higher severity
]
Status = Literal["pending", "open", "closed"]
State = Literal["pending", "open", "acknowledged", "accepted", "silenced"] | Ending


class Stored(BaseModel):
    """Stored as JSON, so a new field needs a default and a renamed one a migration."""

    model_config = ConfigDict(frozen=True, defer_build=True)


@dataclass(frozen=True)
class Subject:
    """What an incident is about. A factor's PSI, feed checks and early warning share the topic `drift`."""

    topic: Kind
    factor: str = ""
    segment: Segment = TOTAL
    outcome: str = ""


@dataclass(frozen=True, kw_only=True)
class SharedCause:
    """What several incidents may have in common. Those with equal causes are notified and handled as one."""

    kind: Literal["feed", "group", "mix"]
    name: str
    """The feed check, the factors' group, or the segment column."""
    value: str = ""
    """For a change of mix: the segment that grew, and its share of rows before and then."""
    before: float | None = field(default=None, compare=False)
    now: float | None = field(default=None, compare=False)
    began: date


class Lifecycle(Stored):
    """What the periods have shown."""

    status: Status = "pending"
    kind: Kind
    severity: Severity = "stable"
    """The worst that has been notified."""
    since: date
    through: date
    """The latest period judged. The next four fields are of that period."""
    verdict: str | None = None
    checks: tuple[str, ...] = ()
    """The feed checks that fired in its latest breach, so that a feed fault is still one while it recovers."""
    psi: float | None = None
    counts: Counts | None = None
    reference: Counts | None = None
    """The counts at its last event, which a further move is measured against."""
    reference_period: date | None = None
    reference_seen: date | None = None
    """The latest period that looked like `reference`."""
    level: Counts | None = None
    """Once the change has lasted, its periods taken together."""
    peak: float = 0.0
    """The highest PSI of its breaches."""
    is_subtle: bool = False
    """Whether it has hidden in the variation of single periods, and shown only by lasting."""
    lag: int = 0
    """It shows only in rows that come this many periods late, so younger periods cannot end it."""
    usual_rows: int | None = None
    """For a fall in volume: what was usual before it."""
    held: Held | None = None
    came_back: bool = False
    """Whether it began soon after the last one ended."""
    cause: SharedCause | None = None
    breaches: tuple[date, ...] = ()
    streak: tuple[date, ...] = ()
    """The latest breaches in a row, for `after`."""
    calm: tuple[date, ...] = ()
    version: int = 0
    ending: Ending | None = None


class Handling(Stored):
    """What people did."""

    acknowledged: bool = False
    accepted_until: date | None = None


class IncidentRecord(Stored):
    id: int = 0
    monitor: str = ""
    subject: Subject
    lifecycle: Lifecycle
    handling: Handling = Handling()

    @property
    def shown_kind(self) -> Kind:
        return "feed" if self.lifecycle.checks else self.lifecycle.kind

    def is_under(self, silence: Silence, now: datetime) -> bool:
        return silence.applies_to(self.monitor, self.subject.factor, self.shown_kind, now)


@dataclass(frozen=True, kw_only=True)
class IncidentSummary:
    """An incident as it stands now."""

    id: int
    monitor: str
    factor: str | None
    segment: Segment
    outcome: str | None
    kind: Kind
    status: Status
    state: State
    """The status in more detail: what people did about an open incident, or how a closed one ended."""
    severity: Severity
    since: date
    through: date
    verdict: str | None
    checks: tuple[str, ...]
    psi: float | None
    ending: Ending | None
    cause: SharedCause | None
    held: Held | None
    acknowledged: bool
    accepted_until: date | None
    silenced_until: datetime | None

    @property
    def is_handled(self) -> bool:
        return self.state in ("acknowledged", "accepted", "silenced")

    @property
    def kind_in_words(self) -> Phrase:
        kind = phrase("term.kind.feed_fault" if self.checks else f"term.kind.{self.kind}")
        return phrase("term.aside", text=kind, aside=self.outcome) if self.outcome else kind

    @property
    def state_in_words(self) -> Phrase:
        state = phrase(f"term.state.{self.state}")
        if self.state == "accepted":
            return phrase("term.state_until", state=state, until=self.accepted_until)
        if self.state == "open" and self.held in ("no_route", "below_route"):
            return phrase("guard.state.unrouted")
        if self.state == "silenced":
            return phrase("term.state_until", state=state, until=f"{self.silenced_until:%Y-%m-%d %H:%M}")
        return state

    @property
    def in_words(self) -> Phrase:
        kind, state = self.kind_in_words, self.state_in_words
        return phrase("term.incident", number=self.id, kind=kind, since=self.since, state=state)

    def covers(self, period: date) -> bool:
        return self.since <= period and (self.status != "closed" or period <= self.through)

    def to_dict(self) -> dict[str, Any]:
        plain = {name: value.isoformat() if isinstance(value, date) else value for name, value in vars(self).items()}
        cause = self.cause and vars(self.cause) | {"began": self.cause.began.isoformat()}
        return plain | {"segment": self.segment.to_dict(), "checks": list(self.checks), "cause": cause}


def incident_of(incidents: Iterable[IncidentSummary], segment: Segment, period: date) -> IncidentSummary | None:
    """Among a factor's incidents, in order, the one that its result in this segment and period belongs to."""
    about_results = [i for i in incidents if i.kind in ("drift", "trend") and i.segment == segment]
    return next((i for i in reversed(about_results) if i.covers(period)), None)


def read_incidents(
    history: History, monitor: Monitor, now: datetime, *, closed_since: date | None = None, factor: str | None = None
) -> list[IncidentSummary]:
    """Those that are not closed, and those closed in or after that period."""
    silences, today = active_silences(history, now), monitor.calendar.today(now)
    found = []
    for document in read_documents(history, monitor.name, closed_since, factor):
        record = IncidentRecord.model_validate(document)
        life = record.lifecycle
        ends = [s.ends_at for s in silences if record.is_under(s, now)]
        silenced_until = max(ends).astimezone(monitor.calendar.zone) if ends else None
        found.append(
            IncidentSummary(
                id=record.id,
                monitor=record.monitor,
                factor=record.subject.factor or None,
                segment=record.subject.segment,
                outcome=record.subject.outcome or None,
                state=_state(record, today, is_silenced=bool(ends)),
                silenced_until=silenced_until,
                kind=life.kind,
                status=life.status,
                severity=life.severity,
                since=life.since,
                through=life.through,
                verdict=life.verdict,
                checks=life.checks,
                psi=life.psi,
                ending=life.ending,
                cause=life.cause,
                held=life.held,
                acknowledged=record.handling.acknowledged,
                accepted_until=record.handling.accepted_until,
            )
        )
    return found


def _state(record: IncidentRecord, today: date, *, is_silenced: bool) -> State:
    if record.lifecycle.ending:
        return record.lifecycle.ending
    if record.lifecycle.status == "pending":
        return "pending"
    if record.handling.accepted_until and today < record.handling.accepted_until:
        return "accepted"
    if record.handling.acknowledged:
        return "acknowledged"
    return "silenced" if is_silenced else "open"


def read_documents(
    history: History, monitor: str, closed_since: date | None = None, factor: str | None = None
) -> list[dict[str, Any]]:
    wanted: sa.ColumnElement[bool] = incidents.c.status.in_(["pending", "open"])
    if closed_since:
        wanted |= (incidents.c.status == "closed") & (incidents.c.last_period >= closed_since)
    query = sa.select(incidents.c.state).where(wanted, incidents.c.monitor == monitor)
    if factor:
        query = query.where(incidents.c.factor == factor)
    return [row.state for row in history.read(query.order_by(incidents.c.id))]


def last_incident_id(history: History) -> int:
    return int(history.read(sa.select(sa.func.max(incidents.c.id)))[0][0] or 0)


def write_incident(history: History, record: IncidentRecord, *, dropped: bool = False) -> None:
    """`dropped`: it ended before it had lasted long enough to open, so it is no incident to a reader."""
    life = record.lifecycle
    history.put(
        incidents,
        id=record.id,
        monitor=record.monitor,
        factor=record.subject.factor,
        segment_column=record.subject.segment.column,
        segment_value=record.subject.segment.key,
        kind=life.kind,
        status="dropped" if dropped else life.status,
        severity=life.severity,
        first_period=life.since,
        last_period=life.through,
        state=record.model_dump(mode="json"),
    )
