"""What people do about incidents. Who did what, and when, is kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from alerts import delivery, judging
from alerts.incidents import Incident
from alerts.ledger import load_incidents, save_incidents
from alerts.settings import matches
from psi_core.config.project import Monitor
from psi_core.errors import InputError, did_you_mean
from psi_core.history import alerting
from psi_core.history.baselines import read_baselines
from psi_core.history.database import History


@dataclass(frozen=True)
class Actor:
    history: History
    monitors: Sequence[Monitor]
    """Those that may be acted on."""
    author: str
    now: datetime

    def acknowledge(self, targets: Sequence[str], note: str) -> list[Incident]:
        """Stops reminders until the incident escalates or moves again."""
        return self._change(targets, "acknowledged", note, lambda incident: incident.changed(acknowledged=True))

    def accept(self, targets: Sequence[str], until: date, note: str) -> list[Incident]:
        """The latest distribution becomes the one that further moves are measured against."""
        if until <= self.monitors[0].calendar.today(self.now):
            raise InputError(f"The review date {until} must be in the future.")

        def accepted(i: Incident) -> Incident:
            told = {"told_counts": i.latest, "told_psi": i.notice and i.notice.psi}
            return i.changed(accepted_until=until, notified=i.latest, untold=None, **told)

        return self._change(targets, "accepted", f"until {until}: {note}", accepted, levels_only=True)

    def _change(
        self,
        targets: Sequence[str],
        action: str,
        note: str,
        change: Callable[[Incident], Incident],
        *,
        levels_only: bool = False,
    ) -> list[Incident]:
        if not targets:
            raise InputError("Name incidents by number or by factor, or '*' for all.")
        with self.history.lock(judging.LOCK), self.history.transaction():
            open_now = [i for m in self.monitors for i in load_incidents(self.history, m.name) if i.status == "open"]
            chosen: dict[int, Incident] = {}
            for target in targets:
                found = [i for i in open_now if target == str(i.id) or matches(i.subject.factor or i.kind, target)]
                if not found:
                    raise InputError(f"No open incident matches '{target}'. See `psi-monitor alerts list`.")
                # An accepted outage would hide every further one until the review.
                if levels_only and not (found := [i for i in found if i.subject.topic == "drift"]):
                    raise InputError(f"'{target}' is no drift, so it has no level to accept. Use `ack` or `silence`.")
                chosen |= {incident.id: change(incident) for incident in found}
            save_incidents(self.history, chosen.values())
            for number in chosen:
                self._log(number, action, note)
        return list(chosen.values())

    def silence(self, factors: Sequence[str], monitor: str | None, duration: timedelta, reason: str) -> datetime:
        """Gives its end. Incidents are still tracked, and what is open then is told."""
        if not duration:
            raise InputError("A silence must last longer than that. Write it like 12h or 7d.")
        known = {name for m in self.monitors for name in (*m.named_factors, *read_baselines(self.history, m.name))}
        for factor in factors:
            if known and not any(matches(name, factor) for name in known):
                raise InputError(f"No factor matches '{factor}'.{did_you_mean(factor, known)}")
        until = self.now + duration
        with self.history.transaction():
            for pattern in factors or (None,):
                values = {"monitor": monitor, "factor": pattern, "ends_at": until, "reason": reason}
                alerting.add_silence(self.history, **values, author=self.author)
                self._log(None, "silenced", f"{monitor or '*'} {pattern or '*'} until {until:%F %R %Z}: {reason}")
        return until

    def unsilence(self, silence: int) -> None:
        with self.history.transaction():
            if silence not in [active.id for active in alerting.active_silences(self.history, self.now)]:
                raise InputError(f"There is no active silence {silence}. See `psi-monitor alerts list`.")
            alerting.end_silence(self.history, silence, self.now)
            self._log(None, "unsilenced", f"silence {silence}")

    def discard(self, channel: str) -> int:
        """Gives up a channel's unsent messages, and says how many there were."""
        with self.history.lock(delivery.LOCK), self.history.transaction():
            unsent = [message for message in alerting.unsent_messages(self.history) if message.channel == channel]
            for message in unsent:
                alerting.update_message(self.history, message.id, status="discarded")
            self._log(None, "discarded", f"{len(unsent)} unsent messages to {channel}")
        return len(unsent)

    def _log(self, incident: int | None, action: str, note: str) -> None:
        alerting.log_action(self.history, incident, action, self.author, note, self.now)
