"""The figures that Prometheus scrapes."""

from collections import Counter

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from psi_core.history.alerting import unsent_messages
from psi_core.history.database import History
from psi_core.history.owners import monitors_of_others
from psi_core.runs.health import health
from psi_monitor.ui.site import Site

_OPEN_STATES = ("open", "acknowledged", "accepted", "silenced")


def metrics(site: Site, history: History) -> bytes:
    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(name, meaning, labels, namespace="psi_monitor", registry=registry)

    psi = gauge("psi", "PSI against the baseline in the latest period that has rows.", "monitor", "factor")
    troubled = gauge("factors_needing_attention", "Factors whose trouble nobody has handled.", "monitor")
    incidents = gauge("open_incidents", "Open incidents, by what people did about them.", "monitor", "state")
    last_run = gauge("last_good_run_timestamp_seconds", "When the last good run ended, or 0.", "monitor")
    latest = gauge("latest_period_timestamp_seconds", "When the latest counted period began, or 0.", "monitor")
    healthy = gauge("healthy", "1 if the monitor's job is doing its work. Drift does not count.", "monitor")
    unsent = gauge("unsent_messages", "Messages that wait in the outbox.")

    for overview in site.overviews(history, wait=True):
        name = overview.scope.monitor.name
        troubled.labels(name).set(sum(factor.needs_attention for factor in overview.factors))
        for factor in overview.factors:
            if factor.result:
                psi.labels(name, factor.name).set(factor.result.psi)
    for name, monitor in site.monitors.items():
        job = health(monitor, history, site.now)
        states: Counter[str] = Counter(incident.state for incident in job.incidents)
        for state in _OPEN_STATES:
            incidents.labels(name, state).set(states[state])
        last_run.labels(name).set(job.last_good_run.timestamp() if job.last_good_run else 0)
        latest.labels(name).set(monitor.calendar.midnight(job.latest_period).timestamp() if job.latest_period else 0)
        healthy.labels(name).set(job.problem is None)
    for name in site.broken:
        healthy.labels(name).set(0)
    unsent.set(len(unsent_messages(history, monitors_of_others(history, site.config))))
    return generate_latest(registry)
