"""What people do about incidents. Who did what, and when, is kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from alerts import delivery, judging
from alerts.incidents import Incident
from alerts.ledger import load_incidents, save_incidents
from alerts.settings import matches
from psi_core.errors import InputError
from psi_core.history import alerting
from psi_core.history.database import History


@dataclass(frozen=True)
class Actor:
    history: History
    author: str
    now: datetime

    def acknowledge(self, targets: Sequence[str], monitor: str | None, note: str) -> list[Incident]:
        """Stops reminders until the incident escalates or moves again."""
        return self._change(targets, monitor, "acknowledged", note, lambda _: {"acknowledged": True})

    def accept(self, targets: Sequence[str], monitor: str | None, until: date, note: str) -> list[Incident]:
        """The latest distribution becomes the one that further moves are measured against."""

        def accepted(incident: Incident) -> dict[str, Any]:
            return {"accepted_until": until, "notified": incident.latest, "untold": None}

        return self._change(targets, monitor, "accepted", f"until {until}: {note}", accepted)

    def _change(
        self,
        targets: Sequence[str],
        monitor: str | None,
        action: str,
        note: str,
        fields: Callable[[Incident], dict[str, Any]],
    ) -> list[Incident]:
        with self.history.lock(judging.LOCK), self.history.transaction():
            open_now = [incident for incident in load_incidents(self.history, monitor) if incident.status == "open"]
            chosen: dict[int, Incident] = {}
            for target in targets:
                found = [i for i in open_now if target == str(i.id) or matches(i.subject.factor or i.kind, target)]
                if not found:
                    raise InputError(f"No open incident matches '{target}'. See `psi-monitor alerts list`.")
                chosen |= {incident.id: incident.changed(**fields(incident)) for incident in found}
            save_incidents(self.history, chosen.values())
            for number in chosen:
                self._log(number, action, note)
        return list(chosen.values())

    def silence(self, factors: Sequence[str], monitor: str | None, until: datetime, reason: str) -> None:
        """Incidents are still tracked. What is open when the silence ends is told then."""
        with self.history.transaction():
            for factor in factors or (None,):
                values = {"monitor": monitor, "factor": factor, "ends_at": until, "reason": reason}
                alerting.add_silence(self.history, **values, author=self.author)
                self._log(
                    None, "silenced", f"{monitor or '*'} {factor or '*'} until {until:%Y-%m-%d %H:%M %Z}: {reason}"
                )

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
