"""An incident's life, decided by one pure function."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from alerts.message import Event, Kind, Notice
from psi_core.history.results import StoredResult
from psi_core.stats.bins import Counts
from psi_core.stats.checks import Fault, feed_faults
from psi_core.stats.result import BinResult
from psi_core.stats.segments import TOTAL, Segment
from psi_core.stats.severity import AlertRule, Severity, level

Verdict = Literal[
    "breach",
    "climbing",  # an early warning
    "unclear",  # PSI is past the threshold, but within noise
    "elevated",  # below the threshold, and over half of it
    "calm",
]
_CALM_PERIODS = 2
_BREACHES_KEPT = 400


class Subject(NamedTuple):
    """What an incident is about. A factor's PSI, feed checks and early warning share the topic `drift`."""

    topic: Kind
    factor: str = ""
    segment: Segment = TOTAL


@dataclass(frozen=True)
class Reading:
    """What one period says of a subject. A period with too little data gives none."""

    subject: Subject
    period: date
    verdict: Verdict
    severity: Severity = "stable"
    result: StoredResult | None = None
    rule: AlertRule | None = None
    faults: tuple[Fault, ...] = ()
    rows: int | None = None
    usual_rows: int | None = None
    error: str | None = None


class Incident(BaseModel):
    """Stored as JSON, so a new field needs a default."""

    model_config = ConfigDict(frozen=True)

    id: int = 0
    monitor: str = ""
    subject: Subject
    status: Literal["pending", "open", "closed"] = "pending"
    kind: Kind
    severity: Severity = "stable"
    """The worst that has been told."""
    since: date
    through: date
    """The latest period judged."""
    breaches: tuple[date, ...] = ()
    streak: tuple[date, ...] = ()
    """The latest breaches in a row, for `after`."""
    calm: tuple[date, ...] = ()
    version: int = 0
    notified: list[Any] | None = None
    """The counts at its last news, which a further move is measured against."""
    latest: list[Any] | None = None
    ending: Event | None = None
    notice: Notice | None = None
    """Its present state in words, for reminders."""
    told_counts: list[Any] | None = None
    """With `told_psi`, what readers last saw. It lags `notified` while news is untold."""
    told_psi: float | None = None
    told_on: date | None = None
    untold: Event | None = None
    """News that a silence, or the lack of a channel, has held back."""
    acknowledged: bool = False
    accepted_until: date | None = None

    def changed(self, **fields: Any) -> "Incident":
        return self.model_copy(update=fields)


def decide(
    incident: Incident | None, reading: Reading, *, today: date, after: int = 1
) -> tuple[Incident | None, Event | None]:
    """The subject's latest incident after this reading, and the news in it.

    Periods are kept as sets, not counted, so judging the same period again changes nothing.
    """
    version = reading.result.version.version if reading.result else 0
    if incident and (
        version < incident.version or (reading.period < incident.through and not _repairs(incident, reading))
    ):
        return incident, None
    if incident is None or incident.status == "closed":
        if not _may_open(incident, reading, version):
            return incident, None
        incident = Incident(
            subject=reading.subject,
            kind=reading.subject.topic,
            since=reading.period,
            through=reading.period,
            version=version,
        )
    if version > incident.version:
        return close(incident, "rebaselined")
    incident = incident.changed(through=max(incident.through, reading.period))
    if reading.result and reading.period == incident.through:
        incident = incident.changed(latest=reading.result.current.to_list())
    if reading.verdict == "breach" or (reading.verdict == "climbing" and incident.status == "pending"):
        return _breached(incident, reading, after)
    return _eased(incident, reading, today)


def close(incident: Incident, ending: Event) -> tuple[Incident, Event | None]:
    return incident.changed(status="closed", ending=ending), ending if incident.status == "open" else None


def _may_open(closed: Incident | None, reading: Reading, version: int) -> bool:
    if closed and version == closed.version:
        just_resolved = reading.verdict == "climbing" and reading.period == closed.through
        if just_resolved or closed.ending == "rebaselined":
            return False
    return reading.verdict in ("breach", "climbing")


def _repairs(incident: Incident, reading: Reading) -> bool:
    """An old period is heard only to take back a breach that its new counts no longer show."""
    return incident.status != "closed" and reading.period in incident.breaches and _is_calm(incident, reading)


def _is_calm(incident: Incident, reading: Reading) -> bool:
    return reading.verdict == "calm" or (incident.kind != "trend" and reading.verdict in ("elevated", "climbing"))


def _breached(incident: Incident, reading: Reading, after: int) -> tuple[Incident, Event | None]:
    kind: Kind = "trend" if reading.verdict == "climbing" else reading.subject.topic
    breaches = tuple(sorted({*incident.breaches, reading.period}))[-_BREACHES_KEPT:]
    streak = tuple(sorted({*incident.streak, reading.period}))[-after:] if kind == "drift" else ()
    incident = incident.changed(breaches=breaches, streak=streak, calm=())
    if kind == "drift" and len(streak) < after and (incident.status == "pending" or incident.kind == "trend"):
        return incident, None
    event: Event | None = None
    if incident.status == "pending":
        event = "opened"
    elif incident.kind != kind or (level(reading.severity) > level(incident.severity) and not incident.accepted_until):
        event = "escalated"
    elif move_since(incident.notified, reading):
        event = "escalated" if level(reading.severity) > level(incident.severity) else "moved"
    if event is None:
        return incident, None
    return incident.changed(
        status="open",
        kind=kind,
        severity=max(incident.severity, reading.severity, key=level),
        notified=incident.latest,
        acknowledged=False,
        accepted_until=None,
    ), event


class Move(NamedTuple):
    bins: list[BinResult]
    """By their part in the move; none if only feed checks tell of it."""
    jumps: list[Fault]


def move_since(counts: list[Any] | None, reading: Reading) -> Move | None:
    """The test that opens an incident, with earlier counts in the baseline's place."""
    if not (reading.result and reading.rule and counts):
        return None
    since, rule = replace(reading.result, baseline=Counts.from_list(counts)), reading.rule
    # Both sides are single periods, so sampling alone gives a factor with many bins much of the threshold.
    filled = sum(map(any, zip(since.baseline.bins, since.current.bins, strict=True)))
    noise = (filled - 1) * (1 / since.baseline.rows + 1 / since.rows)
    shifted = rule.is_met(since.thresholds.severity(since.psi - noise), since.p_value, since.rows)
    firing = {fault.check for fault in reading.faults}
    jumps = [f for f in feed_faults(since.binning, since.baseline, since.current, rule.p_value) if f.check in firing]
    return Move(since.top_bins() if shifted else [], jumps) if shifted or jumps else None


def _eased(incident: Incident, reading: Reading, today: date) -> tuple[Incident, Event | None]:
    is_drift = incident.subject.topic == "drift"
    streak = tuple(period for period in incident.streak if period > reading.period)
    incident = incident.changed(streak=streak)
    if incident.status == "pending":
        return (incident.changed(breaches=streak, since=streak[0]), None) if streak else close(incident, "resolved")
    if not _is_calm(incident, reading):
        return incident.changed(calm=()), None
    breaches = tuple(period for period in incident.breaches if period != reading.period)
    if not breaches:
        return close(incident, "corrected" if incident.subject.topic in ("drift", "volume") else "resolved")
    calm = tuple(sorted(period for period in {*incident.calm, reading.period} if period > breaches[-1]))
    since = breaches[0] if reading.period == incident.since else incident.since
    incident = incident.changed(breaches=breaches, calm=calm[-_CALM_PERIODS:], since=since)
    # Until its review, an accepted level may come and go without a word.
    accepted = incident.accepted_until is not None and today < incident.accepted_until
    if len(calm) >= (_CALM_PERIODS if is_drift else 1) and not accepted:
        return close(incident, "resolved")
    return incident, None
