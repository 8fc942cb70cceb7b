"""Closes the incidents of a monitor that has left the config."""

from datetime import datetime

from alerts.incidents.incident import load_incidents, save_incidents
from alerts.incidents.lifecycle import close
from alerts.outbox.digests import digest_for
from alerts.settings import AlertConfig
from psi_core.errors import InputError
from psi_core.history.alerting import INCIDENTS_LOCK, Terms, enqueue, log_action
from psi_core.history.database import History
from psi_core.history.owners import departed_monitors
from psi_core.history.periods import update_monitor


def retire_monitor(config: AlertConfig, history: History, monitor: str, author: str, now: datetime) -> int:
    with history.lock(INCIDENTS_LOCK), history.transaction():
        if monitor not in departed_monitors(history, config):
            raise InputError(f"'{monitor}' is no monitor that has left this config with open incidents.")
        update_monitor(history, monitor, config_file=config.file)
        closed = [close(i, "retired")[0].with_notified(waiting=None) for i in load_incidents(history, monitor)]
        save_incidents(history, closed)
        for incident in closed:
            note = "its monitor left the config"
            log_action(history, incident.id, "retired", author=author, note=note, terms=Terms(), now=now)
        # Only a service that tracks state needs telling: there the alerts would go on firing.
        endings = [i.notified.notice.restated("retired") for i in closed if i.notified.notice and i.notified.on]
        for name, channel in config.channels.items():
            if channel.tracks_state and endings:
                enqueue(history, name, digest_for(config, name, "alert", endings, now).model_dump(mode="json"), now)
    return len(closed)
