"""Incidents, silences, the outbox and the log, as tables or JSON."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from alerts.incidents import Incident
from alerts.ledger import load_incidents
from flows.cli import output
from psi_core.config.project import Monitor
from psi_core.history import alerting
from psi_core.history.database import History

_FIELDS = {"id", "monitor", "status", "kind", "severity", "since", "through", "ending", "acknowledged"}


def print_list(monitors: Sequence[Monitor], history: History, now: datetime, *, closed: bool, json: bool) -> None:
    incidents = [i for m in monitors for i in load_incidents(history, m.name, date.min if closed else None)]
    listed = {None, *(incident.id for incident in incidents)}
    log = [entry for entry in alerting.read_log(history) if entry.incident in listed] if closed or json else []
    if json:
        output.print_json([_as_json(i, [entry for entry in log if entry.incident == i.id]) for i in incidents])
        return

    def local(moment: datetime) -> str:
        return f"{moment.astimezone(monitors[0].calendar.zone):%F %R %Z}"

    if incidents:
        print_incidents(incidents)
    else:
        output.say("No incidents." if closed else "No open incidents.")
    names = {None, *(monitor.name for monitor in monitors)}
    if silences := [s for s in alerting.active_silences(history, now) if s.monitor in names]:
        rows = [[s.id, s.monitor or "*", s.factor or "*", local(s.ends_at), s.reason, s.author] for s in silences]
        output.table("Silences", [">id", "monitor", "factor", "ends", "reason", "by"], rows)
    unsent = defaultdict(list)
    for message in alerting.unsent_messages(history):
        unsent[message.channel].append(message)
    if unsent:
        rows = [[name, len(queue), local(queue[0].created_at), queue[0].error] for name, queue in unsent.items()]
        output.table("Unsent messages", ["channel", ">count", "oldest", "error"], rows)
    if log:
        rows = [[entry.incident, local(entry.logged_at), entry.author, entry.action, entry.note] for entry in log]
        output.table("Log", [">incident", "at", "by", "action", "note"], rows)


def print_incidents(incidents: Sequence[Incident]) -> None:
    rows = [
        [
            i.id,
            i.monitor,
            f"{i.subject.factor} {i.subject.segment}".strip(),
            i.kind.replace("_", " "),
            "" if i.status == "pending" else output.severity(i.severity),
            f"{i.notice.psi:.4f}" if i.notice and i.notice.psi is not None else "",
            i.since,
            _state(i),
        ]
        for i in incidents
    ]
    output.table(None, [">id", "monitor", "factor", "kind", "severity", ">PSI", "since", "state"], rows)


def _state(incident: Incident) -> str:
    if incident.ending:
        return incident.ending
    if incident.accepted_until:
        return f"accepted until {incident.accepted_until}"
    return "acknowledged" if incident.acknowledged else incident.status


def _as_json(incident: Incident, log: Sequence[Any]) -> dict[str, Any]:
    return incident.model_dump(mode="json", include={*_FIELDS, "accepted_until"}) | {
        "factor": incident.subject.factor or None,
        "segment": incident.subject.segment.to_dict(),
        "psi": incident.notice and incident.notice.psi,
        "log": [{"at": e.logged_at.isoformat(), "by": e.author, "action": e.action, "note": e.note} for e in log],
    }
