"""An incident's life, decided by one pure function."""

from datetime import date, timedelta

from alerts.incidents.incident import Incident
from alerts.incidents.observations import Observation
from alerts.message import Event
from psi_core.history.incidents import LEVEL_KINDS, Ending, Kind, Lifecycle
from psi_core.stats.severity import Severity, level
from psi_core.verdicts.judge import Judged
from psi_core.verdicts.recovery import Reference, difference, is_a_fresh_spike, lasting_move_since, move_since

_CALM_PERIODS = 2
# One that is back within a week of its end may come every week, so it has to stay away for longer than that.
SOON = timedelta(days=7)
_CALM_DAYS_AFTER_COMING_BACK = 8
_BREACHES_KEPT = 400


def decide(
    incident: Incident | None, seen: Observation, *, today: date, after: int = 1
) -> tuple[Incident | None, Event | None]:
    """The subject's latest incident after this observation, and the event in it.

    Periods are kept as sets, not counted, so judging the same period again changes nothing.
    """
    version = seen.judgement.result.version.version if seen.judgement else seen.version
    if incident and _is_outdated(incident.lifecycle, seen, version):
        return incident, None
    if incident is None or incident.lifecycle.status == "closed":
        if not _may_open(incident.lifecycle if incident else None, seen, version):
            return incident, None
        life = Lifecycle(
            kind=seen.subject.topic,
            since=seen.period,
            through=seen.period,
            version=version,
            came_back=incident is not None and _came_back(incident, seen),
        )
        incident = Incident(subject=seen.subject, lifecycle=life)
    if version > incident.lifecycle.version:
        return close(incident, "rebaselined")
    if seen.period >= incident.lifecycle.through:
        incident = _brought_up_to_date(incident, seen)
    if seen.signal == "breach" or (seen.signal == "climbing" and incident.lifecycle.status == "pending"):
        return _breached(incident, seen, after)
    return _not_breached(incident, seen, today)


def close(incident: Incident, ending: Ending) -> tuple[Incident, Event | None]:
    return incident.with_lifecycle(status="closed", ending=ending), ending if incident.is_open else None


def _is_outdated(life: Lifecycle, seen: Observation, version: int) -> bool:
    """An old period is heard only to take back a breach that its new counts no longer show."""
    if life.status == "closed" and version > life.version:
        return False
    repairs = life.status != "closed" and seen.period in life.breaches and seen.signal == "calm"
    return version < life.version or (seen.period < life.through and not repairs)


def _may_open(closed: Lifecycle | None, seen: Observation, version: int) -> bool:
    if closed and version == closed.version:
        just_resolved = seen.signal == "climbing" and seen.period == closed.through
        if just_resolved or closed.ending == "rebaselined":
            return False
    return seen.signal in ("breach", "climbing")


def _came_back(closed: Incident, seen: Observation) -> bool:
    life = closed.lifecycle
    return life.ending == "resolved" and life.severity != "stable" and seen.period - life.through < SOON


def _brought_up_to_date(incident: Incident, seen: Observation) -> Incident:
    judgement = seen.judgement
    if judgement is None:
        return incident.with_lifecycle(through=seen.period)
    return incident.with_lifecycle(
        through=seen.period,
        verdict=judgement.verdict,
        checks=judgement.checks if judgement.alerts else incident.lifecycle.checks,
        psi=judgement.result.psi,
        counts=judgement.result.current,
    )


def _breached(incident: Incident, seen: Observation, after: int) -> tuple[Incident, Event | None]:
    kind: Kind = "trend" if seen.signal == "climbing" else seen.subject.topic
    incident = _with_breach(incident, seen, kind, after)
    life, judgement = incident.lifecycle, seen.judgement
    is_pending = life.status == "pending"
    if kind == "drift" and len(life.streak) < after and (is_pending or life.kind == "trend"):
        return incident, None
    if not is_pending and life.kind == kind:
        return _breached_again(incident, seen)

    if is_pending and judgement and judgement.lasting:
        incident = incident.with_lifecycle(since=min(life.since, judgement.lasting.since))
    incident = _with_lasting_level(_measured_from_now(incident, seen.period), judgement)
    return _with_event(incident, kind, seen.severity), "opened" if is_pending else "escalated"


def _with_breach(incident: Incident, seen: Observation, kind: Kind, after: int) -> Incident:
    life, judgement = incident.lifecycle, seen.judgement
    breaches = tuple(sorted({*life.breaches, seen.period}))[-_BREACHES_KEPT:]
    streak = tuple(sorted({*life.streak, seen.period}))[-after:] if kind == "drift" else ()
    incident = incident.with_lifecycle(breaches=breaches, streak=streak, calm=())
    if kind == "volume" and (seen.rows or 0) < (seen.usual_rows or 0) and not incident.handling.accepted_until:
        incident = incident.with_lifecycle(usual_rows=max(life.usual_rows or 0, seen.usual_rows or 0))
    if judgement:
        is_subtle = life.is_subtle or judgement.is_subtle
        incident = incident.with_lifecycle(peak=max(life.peak, judgement.result.psi), is_subtle=is_subtle)
    return incident


def _breached_again(incident: Incident, seen: Observation) -> tuple[Incident, Event | None]:
    """A further breach of an open incident is news only if it is worse, or if the factor has moved."""
    life, judgement, severity, has_moved = incident.lifecycle, seen.judgement, seen.severity, False
    if judgement:
        incident, has_moved = _look_for_move(incident, judgement)
        if has_moved and judgement.drifts:
            severity = max(severity, judgement.severity, key=level)
    is_worse = level(severity) > level(life.severity)
    if has_moved:
        return _with_event(incident, life.kind, severity), "escalated" if is_worse else "moved"

    # A distribution that was accepted may cross a threshold without having moved.
    if not is_worse or (judgement and incident.handling.accepted_until):
        return incident, None
    incident = _measured_from_now(incident, seen.period).with_lifecycle(level=None)
    return _with_event(incident, life.kind, severity), "escalated"


def _with_event(incident: Incident, kind: Kind, severity: Severity) -> Incident:
    worst = max(incident.lifecycle.severity, severity, key=level)
    incident = incident.with_lifecycle(status="open", kind=kind, severity=worst)
    return incident.with_handling(acknowledged=False, accepted_until=None)


def _with_lasting_level(incident: Incident, judgement: Judged | None) -> Incident:
    """Once a change has lasted, its level says more than the one period that was notified."""
    if judgement and judgement.lasting and not incident.lifecycle.level:
        return incident.with_lifecycle(level=judgement.lasting.level.current)
    return incident


def _look_for_move(incident: Incident, judgement: Judged) -> tuple[Incident, bool]:
    """The incident with its references brought up to date, and whether the factor has moved away from them."""
    life = incident.lifecycle
    # A period that is judged again cannot have moved away from itself.
    if life.reference is None or (life.reference_period, life.reference) == (judgement.result.period, life.counts):
        return incident, False
    period, has_usual = judgement.result.period, judgement.context is not None
    notified = Reference(life.reference, life.reference_period)
    lasting_level = Reference(life.level) if life.level else None
    is_off_level = lasting_level is None or move_since(lasting_level, judgement) is not None
    if is_off_level and (judgement.is_spike or not has_usual):
        if is_a_fresh_spike(judgement, life.reference_seen) or move_since(notified, judgement):
            return _measured_from_now(incident, period), True
        incident = incident.with_lifecycle(reference_seen=period)
    if lasting_level and (new_level := lasting_move_since(lasting_level, judgement)):
        # A spike that was notified, and has stayed, is not notified again as the new level.
        was_notified = life.reference_period is not None and lasting_move_since(notified, judgement) is None
        # A notice says how its period differs from the last one notified, so it waits for a period that does.
        if was_notified or any(difference(incident.notified.counts or life.reference, judgement)):
            incident = incident.with_lifecycle(level=new_level, reference=new_level, reference_period=None)
            return incident, not was_notified
    return _with_lasting_level(incident, judgement), False


def _measured_from_now(incident: Incident, period: date) -> Incident:
    return incident.with_lifecycle(reference=incident.lifecycle.counts, reference_period=period, reference_seen=period)


def _calm_periods_needed(incident: Incident) -> int:
    if incident.subject.topic != "drift":
        return 1
    return _CALM_DAYS_AFTER_COMING_BACK if incident.lifecycle.came_back else _CALM_PERIODS


def _not_breached(incident: Incident, seen: Observation, today: date) -> tuple[Incident, Event | None]:
    life, topic = incident.lifecycle, incident.subject.topic
    streak = tuple(period for period in life.streak if period > seen.period)
    incident = incident.with_lifecycle(streak=streak)
    if life.status == "pending":
        if not streak:
            return close(incident, "resolved")
        return incident.with_lifecycle(breaches=streak, since=streak[0]), None
    if seen.signal != "calm":
        return incident.with_lifecycle(calm=()), None
    breaches = tuple(period for period in life.breaches if period != seen.period)
    if not breaches:
        return close(incident, "corrected" if topic in LEVEL_KINDS else "resolved")
    calm = tuple(sorted(period for period in {*life.calm, seen.period} if period > breaches[-1]))
    needed = _calm_periods_needed(incident)
    since = breaches[0] if seen.period == life.since else life.since
    incident = incident.with_lifecycle(breaches=breaches, calm=calm[-needed:], since=since)
    # Until its review, an accepted level may come and go without a notice.
    review = incident.handling.accepted_until
    if len(calm) >= needed and not (review and today < review):
        return close(incident, "resolved")
    return incident, None
