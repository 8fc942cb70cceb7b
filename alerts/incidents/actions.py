"""What people do about incidents. Who did what, and when, is kept."""

import glob
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import get_args

from alerts.incidents.incident import Incident, load_incidents, save_incidents
from psi_core.config.project import Monitor
from psi_core.config.values import matches
from psi_core.errors import InputError, did_you_mean
from psi_core.history import alerting
from psi_core.history.alerting import INCIDENTS_LOCK, Terms
from psi_core.history.baselines import read_baselines
from psi_core.history.database import History
from psi_core.history.incidents import LEVEL_KINDS, IncidentSummary, Kind, read_incidents
from psi_core.wording import phrase

_NO_LENGTH = "A silence must last longer than that. Write it like 12h or 7d."


def has_level(incident: Incident) -> bool:
    """Whether it can be accepted. An accepted outage would hide every further one until the review."""
    return incident.subject.topic in LEVEL_KINDS


def _named(open_now: Sequence[Incident], target: str) -> list[Incident]:
    """By number, or else by a pattern of factors or by kind."""
    numbered = [i for i in open_now if target == str(i.id)]
    # A notice about several factors gives one number, which stands for them all.
    causes = {(i.monitor, i.lifecycle.cause) for i in numbered if i.lifecycle.cause}
    found = [i for i in open_now if (i.monitor, i.lifecycle.cause) in causes] or numbered
    found = found or [i for i in open_now if matches(i.subject.factor or i.lifecycle.kind, target)]
    found = found or [i for i in open_now if i.shown_kind == target]
    if not found:
        raise InputError(phrase("console.error.not_open", target=target))
    return found


@dataclass(frozen=True)
class Actor:
    history: History
    monitors: Sequence[Monitor]
    """Those that may be acted on."""
    author: str
    now: datetime
    others: Set[str] = frozenset()
    """The monitors of other configs that share the history."""

    def acknowledge(self, targets: Sequence[str], note: str) -> list[IncidentSummary]:
        """Stops reminders until the incident escalates or moves again."""
        terms = Terms(remark=note)
        return self._change(targets, "acknowledged", terms, lambda incident: incident.with_handling(acknowledged=True))

    def accept(self, targets: Sequence[str], until: date, note: str) -> list[IncidentSummary]:
        """The latest distribution becomes the one that further moves are measured against."""
        if until <= self.monitors[0].calendar.today(self.now):
            raise InputError(phrase("console.error.past_review", until=until))

        def accepted(incident: Incident) -> Incident:
            life = incident.lifecycle
            incident = incident.with_notified(counts=life.counts, period=life.through, psi=life.psi, waiting=None)
            return incident.with_lifecycle(
                reference=life.counts, reference_period=life.through, reference_seen=None, usual_rows=None
            ).with_handling(accepted_until=until)

        return self._change(targets, "accepted", Terms(until=str(until), remark=note), accepted, levels_only=True)

    def _change(
        self,
        targets: Sequence[str],
        action: str,
        terms: Terms,
        change: Callable[[Incident], Incident],
        *,
        levels_only: bool = False,
    ) -> list[IncidentSummary]:
        if not targets:
            raise InputError("Name incidents by number or by factor, or '*' for all.")
        with self.history.lock(INCIDENTS_LOCK), self.history.transaction():
            open_now = self._open_incidents()
            chosen: dict[int, Incident] = {}
            for target in targets:
                found = _named(open_now, target)
                if levels_only:
                    found = list(filter(has_level, found))
                if not found:
                    raise InputError(f"'{target}' is a failure, which has no level to accept. Use `ack` or `silence`.")
                chosen |= {incident.id: change(incident) for incident in found}
            save_incidents(self.history, chosen.values())
            for number in chosen:
                self._log_on(number, action, terms)
        return [i for m in self.monitors for i in read_incidents(self.history, m, self.now) if i.id in chosen]

    def silence(
        self,
        factors: Sequence[str],
        monitor: str | None,
        duration: timedelta,
        reason: str,
        *,
        start: date | None = None,
        kind: str | None = None,
    ) -> datetime:
        """Gives its end. Incidents are still tracked, and what is open then is notified."""
        if not duration:
            raise InputError(_NO_LENGTH)
        if kind not in (None, *get_args(Kind)):
            raise InputError(f"No kind of incident '{kind}'. Use one of {', '.join(get_args(Kind))}.")
        begins = self.monitors[0].calendar.midnight(start).astimezone(self.now.tzinfo) if start else self.now
        if begins + duration <= self.now:
            raise InputError(f"A silence of that length from {start} would be over already.")
        known = {name for m in self.monitors for name in (*m.named_factors, *read_baselines(self.history, m.name))}
        for factor in factors:
            if known and not any(matches(name, factor) for name in known):
                raise InputError(f"No factor matches '{factor}'.{did_you_mean(factor, known)}")
        until = begins + duration
        with self.history.transaction():
            for pattern in factors or (None,):
                alerting.add_silence(
                    self.history,
                    monitors=self._names,
                    monitor=monitor,
                    factor=pattern,
                    kind=kind,
                    starts_at=begins if start else None,
                    ends_at=until,
                    reason=reason,
                    author=self.author,
                )
                about = " ".join(filter(None, [pattern or "*", kind]))
                note = f"{monitor or '*'} {about} from {begins:%F %R} until {until:%F %R %Z}: {reason}"
                terms = Terms(monitor=monitor or "", about=about, until=f"{until:%F %R}", remark=reason)
                self._log(None, "silenced", note, terms)
        return until

    def silence_incident(self, number: int, duration: timedelta, reason: str) -> datetime:
        """Silences its factor and those that share its cause or, if it has no factor, its kind."""
        until = self.now + duration
        if not duration:
            raise InputError(_NO_LENGTH)
        with self.history.transaction():
            for incident in _named(self._open_incidents(), str(number)):
                factor = incident.subject.factor
                alerting.add_silence(
                    self.history,
                    monitors=self._names,
                    monitor=glob.escape(incident.monitor),
                    factor=glob.escape(factor) if factor else None,
                    kind=None if factor else incident.shown_kind,
                    ends_at=until,
                    reason=reason,
                    author=self.author,
                )
                self._log_on(incident.id, "silenced", Terms(until=f"{until:%F %R}", remark=reason))
        return until

    def unsilence(self, silence: int) -> None:
        with self.history.transaction():
            active = alerting.active_silences(self.history, self.now)
            if silence not in [each.id for each in active if any(map(each.covers, self._names))]:
                raise InputError(phrase("console.error.no_silence", number=silence))
            alerting.end_silence(self.history, silence, self.now)
            self._log(None, "unsilenced", f"silence {silence}", Terms())

    def discard(self, channel: str) -> int:
        """Gives up a channel's unsent messages, and says how many there were."""
        with self.history.lock(alerting.OUTBOX_LOCK), self.history.transaction():
            unsent = [m for m in alerting.unsent_messages(self.history, self.others) if m.channel == channel]
            for message in unsent:
                alerting.update_message(self.history, message.id, status="discarded")
            self._log(None, "discarded", f"{len(unsent)} unsent messages to {channel}", Terms())
        return len(unsent)

    def _open_incidents(self) -> list[Incident]:
        return [i for m in self.monitors for i in load_incidents(self.history, m.name) if i.is_open]

    @property
    def _names(self) -> list[str]:
        return [monitor.name for monitor in self.monitors]

    def _log_on(self, incident: int, action: str, terms: Terms) -> None:
        self._log(incident, action, f"until {terms.until}: {terms.remark}" if terms.until else terms.remark, terms)

    def _log(self, incident: int | None, action: str, note: str, terms: Terms) -> None:
        alerting.log_action(
            self.history,
            incident,
            action,
            author=self.author,
            note=note,
            terms=terms,
            now=self.now,
            monitors=self._names,
        )
