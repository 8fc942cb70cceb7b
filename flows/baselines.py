"""A change of baseline as a list of steps: make the versions, store them, close the incidents that they outdate."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from alerts.outbox.delivery import deliver
from alerts.raising import raise_alerts
from flows.config import Config
from psi_core.baselines import refit
from psi_core.baselines.create import Baselines, Change
from psi_core.baselines.samples import remembered_source
from psi_core.config.project import Monitor
from psi_core.failures import Failure, failure_lines
from psi_core.history.database import History, open_history
from psi_core.history.owners import read_owner
from psi_core.logs import get_logger
from psi_core.runs.identity import claim
from psi_core.runs.monitor_run import MonitorRun
from psi_core.scorecards import ImportedFactor
from psi_core.warehouse.source import Source
from psi_core.wording import Text

log = get_logger(__name__)
_NAMED_IN_A_LINE = 10


@dataclass(frozen=True)
class BaselineSummary:
    """What a refit or an import came to. It holds no secret."""

    monitor: str
    versions: dict[str, int]
    """The version that each factor is now on."""
    left_out: dict[str, Text]
    failures: list[Failure]

    @property
    def problems(self) -> list[str]:
        return [f"{self.monitor}: {line}" for line in failure_lines(self.failures)]


def fit_baselines(config: Config, name: str | None, factors: Sequence[str], change: Change) -> BaselineSummary:
    def fit(monitor: Monitor, history: History, source: Source) -> Baselines:
        made = refit.refit(monitor, history, source, factors, change)
        refit.store(history, made)
        return made

    return _change(config, name, change, fit)


def import_baselines(
    config: Config, name: str | None, card: Mapping[str, ImportedFactor], model: str | None, change: Change
) -> BaselineSummary:
    name = name or next((m.monitor for m in config.models if m.name == model), None)
    return _change(config, name, change, partial(refit.import_scorecard, card=card, model=model, change=change))


def _change(
    config: Config, name: str | None, change: Change, make: Callable[[Monitor, History, Source], Baselines]
) -> BaselineSummary:
    monitor = config.one(name)
    with open_history(config) as history:
        with history.monitor_lock(monitor.name), remembered_source(monitor, history) as source:
            # A config that has changed its own source may refit. Another config may not take the monitor that way.
            if read_owner(history, monitor.name).config_file != monitor.config_file:
                claim(monitor, history)
            made = make(monitor, history, source)
        numbers = {factor: versions[-1].version for factor, versions in made.versions.items()}
        for number in sorted(set(numbers.values())):
            factors = [factor for factor, its_number in numbers.items() if its_number == number]
            log.info("%s: baseline version %d for %s.", monitor.name, number, _some_of(factors))
        for factor, why in made.left_out.items():
            log.warning("%s: left out %s (%s).", monitor.name, factor, why)
        if change.effective_from and change.effective_from <= monitor.calendar.latest_due(change.now):
            log.info("Stored periods keep their results. `psi-monitor backfill` counts them on the new version.")
        raise_alerts(config, history, [MonitorRun(monitor.name)], change.now)
        return BaselineSummary(monitor.name, numbers, made.left_out, made.failures + deliver(config, history))


def _some_of(factors: Sequence[str]) -> str:
    more = len(factors) - _NAMED_IN_A_LINE
    return ", ".join(factors[:_NAMED_IN_A_LINE]) + (f" and {more:,} more" if more > 0 else "")
