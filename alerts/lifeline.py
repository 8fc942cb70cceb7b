"""So that silence never means a broken job: the heartbeat, and word of a history that cannot be used."""

from datetime import datetime

from alerts.channels import DeliveryError
from alerts.digests import digest_for
from alerts.message import Notice
from alerts.rendering import Templates
from alerts.settings import Config
from psi_core.config.project import Monitor
from psi_core.redaction import describe

_HEARTBEAT_SECONDS = 15


def beat(config: Config) -> list[str]:
    """Returns what went wrong."""
    if config.heartbeat is None:
        return []
    from alerts.channels.posting import call

    try:
        status, _, _ = call("GET", config.heartbeat.get_secret_value(), b"", {}, _HEARTBEAT_SECONDS)
    except DeliveryError as error:
        return [f"heartbeat: {describe(error)}"]
    return [] if 200 <= status < 300 else [f"heartbeat: The answer was HTTP {status}."]


def tell_without_outbox(config: Config, monitors: list[Monitor], error: str, now: datetime) -> list[str]:
    """One attempt on each channel, since nothing can be recorded. Returns what went wrong."""
    notices = [
        Notice(
            incident=0,
            event="opened",
            kind="run_failed",
            severity="severe",
            monitor=m.name,
            period=due,
            since=due,
            error=error,
        )
        for m in monitors
        for due in [m.calendar.latest_due(now, m.config.lag)]
    ]
    problems = []
    for name, channel in config.channels.items():
        # Nothing would ever resolve it in a service that tracks state.
        if not channel.tracks_state and (routed := config.routed(name, notices)):
            try:
                channel.send(digest_for(config, name, "alert", routed, now), Templates(config.templates), now=now)
            except DeliveryError as failure:
                problems.append(f"channel {name}: {describe(failure)}")
    return problems
