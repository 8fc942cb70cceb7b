"""Messages that go round the outbox: a test and a preview."""

from datetime import datetime

from alerts.channels import DeliveryError
from alerts.incidents.incident import load_incidents
from alerts.message import Digest
from alerts.outbox.digests import digest_for
from alerts.rendering import Templates
from alerts.rendering.samples import sample_digest
from alerts.settings import AlertConfig
from psi_core.failures import Failure
from psi_core.history.database import History


def send_test(config: AlertConfig, channel: str, now: datetime) -> list[Failure]:
    sample = sample_digest(config.language_of(channel), now)
    return send_once(config, channel, config.channels[channel].with_mentions(sample), now)


def preview(config: AlertConfig, history: History, channel: str, now: datetime) -> str:
    """The open incidents that are routed to the channel, or else a sample."""
    incidents = [incident for monitor in config.monitors for incident in load_incidents(history, monitor.name)]
    notices = [incident.notified.notice for incident in incidents if incident.notified.notice]
    if routed := config.routed(channel, notices):
        digest = digest_for(config, channel, "alert", routed, now)
    else:
        digest = sample_digest(config.language_of(channel), now)
    return config.channels[channel].preview(digest, Templates(config.templates))


def send_once(config: AlertConfig, channel: str, digest: Digest, now: datetime) -> list[Failure]:
    try:
        config.channels[channel].send(digest, Templates(config.templates), now=now)
    except DeliveryError as error:
        return [Failure("channel", channel, error.reason)]
    return []
