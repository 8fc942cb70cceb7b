"""A change of baseline as a list of steps: make the versions, store them, close what they outdate."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from alerts.delivery import deliver
from alerts.judging import raise_alerts
from alerts.settings import Config
from psi_core.config.project import Monitor
from psi_core.files import FileOptions
from psi_core.history.database import History
from psi_core.monitoring import refitting
from psi_core.monitoring.freezing import Change, Frozen
from psi_core.monitoring.samples import open_source
from psi_core.monitoring.steps import Outcome
from psi_core.scorecards import read_scorecard
from psi_core.warehouse.source import Source

log = logging.getLogger(__name__)


def fit_baselines(config: Config, name: str | None, factors: Sequence[str], change: Change) -> list[str]:
    """Returns what went wrong."""

    def fit(monitor: Monitor, history: History, source: Source) -> Frozen:
        made = refitting.refit(monitor, history, source, factors, change)
        refitting.store(history, made)
        return made

    return _change(config, name, change, fit)


def import_baselines(
    config: Config, name: str | None, files: Sequence[Path], options: FileOptions, model: str | None, change: Change
) -> list[str]:
    card = read_scorecard(files, options)
    name = name or next((m.monitor for m in config.models if m.name == model), None)
    return _change(config, name, change, partial(refitting.import_scorecard, card=card, model=model, change=change))


def _change(
    config: Config, name: str | None, change: Change, make: Callable[[Monitor, History, Source], Frozen]
) -> list[str]:
    monitor = config.one(name)
    with History(config.history.get_secret_value()) as history:
        with history.monitor_lock(monitor.name), open_source(monitor) as source:
            made = make(monitor, history, source)
        for factor, versions in made.versions.items():
            log.info("%s: %s is on baseline version %d.", monitor.name, factor, versions[-1].version)
        for factor, why in made.left_out.items():
            log.warning("%s: left out %s (%s).", monitor.name, factor, why)
        if change.effective_from and change.effective_from <= monitor.calendar.latest_due(change.now):
            log.info("Stored periods keep their results. `psi-monitor backfill` counts them on the new version.")
        outcome = Outcome(monitor, failures=made.failures)
        raise_alerts(config, history, [outcome], change.now)
        return outcome.problems + deliver(config, history)
