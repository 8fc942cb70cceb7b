"""What the console knows of a project. What is slow to work out is kept until the config or the history changes."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from threading import Event, Lock
from typing import NamedTuple, Protocol

from psi_core.config.healthy import HealthyPart, load_healthy_part
from psi_core.config.project import Monitor, ProjectConfig
from psi_core.errors import InputError
from psi_core.history.database import History, open_history
from psi_core.history.listings import revision
from psi_core.history.periods import read_periods
from psi_core.redaction import describe
from psi_core.report.overview import Overview, read_overview
from psi_core.report.scope import DEFAULT_PERIODS, Scope
from psi_core.wording import Phrase, phrase
from psi_monitor.ui.errors import NotFoundError

# Up to about this many factors are judged quickly enough for a page to wait.
_QUICK_FACTORS = 50


class Project(Protocol):
    """What the console asks of `psi_monitor.Project`, which starts it and so cannot be imported here."""

    path: Path
    now: Callable[[], datetime]

    def acknowledge(self, *targets: int, note: str, by: str) -> object: ...
    def accept(self, *targets: int, until: str, note: str, by: str) -> object: ...
    def silence(self, *, incident: int, duration: str, reason: str, by: str) -> object: ...
    def unsilence(self, *silences: int, by: str) -> object: ...


class _ReadConfig(NamedTuple):
    file_state: Hashable
    healthy: HealthyPart
    monitors: dict[str, Monitor]


class _KeptOverview(NamedTuple):
    read_at: Hashable
    """The config's text and the history's revision."""
    overview: Overview | None


class Site:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.is_behind = Event()
        """Set when a page has had to show an outdated overview."""
        self._known: _ReadConfig | None = None
        self._kept: dict[str, _KeptOverview] = {}
        self._judging = Lock()

    def _current(self) -> _ReadConfig:
        path = self.project.path
        state = path.is_file() and path.read_bytes()
        if self._known is None or self._known.file_state != state:
            healthy = load_healthy_part(path)
            self._known = _ReadConfig(state, healthy, {monitor.name: monitor for monitor in healthy.config.select()})
        return self._known

    @property
    def config(self) -> ProjectConfig:
        """Without the broken monitors."""
        return self._current().healthy.config

    @property
    def broken(self) -> list[str]:
        """The monitors whose settings have an error."""
        return self._current().healthy.broken

    @property
    def config_error(self) -> Phrase | None:
        error = self._current().healthy.error
        return phrase("guard.bad_config", problems=describe(error)) if error else None

    @property
    def monitors(self) -> dict[str, Monitor]:
        return self._current().monitors

    @property
    def now(self) -> datetime:
        return self.project.now()

    def monitor(self, name: str) -> Monitor:
        if self.config_error and name in self.broken:
            raise InputError(self.config_error)
        if name not in self.monitors:
            raise NotFoundError(phrase("console.error.no_monitor", name=name))
        return self.monitors[name]

    def opened(self) -> History:
        return open_history(self.config, create=False)

    def overviews(self, history: History, name: str | None = None, *, wait: bool = False) -> list[Overview]:
        """Of that monitor or of all, but for those that have counted nothing. Incidents are always read afresh.

        Where judging anew would be slow, they are the last ones, marked as outdated, unless the caller will `wait`.
        """
        known = self._current()
        monitors = [self.monitor(name)] if name else known.monitors.values()
        factors = sum(len(kept.overview.factors) for kept in list(self._kept.values()) if kept.overview)
        found = [self._overview(known, history, monitor, wait or factors <= _QUICK_FACTORS) for monitor in monitors]
        return [overview.with_incidents(history, self.now) for overview in found if overview]

    def _overview(self, known: _ReadConfig, history: History, monitor: Monitor, wait: bool) -> Overview | None:
        present, kept = (known.file_state, revision(history, monitor.name)), self._kept.get(monitor.name)
        if kept and kept.read_at == present:
            return kept.overview
        # The last overview cannot stand in if it has other models than the pages now link to.
        if not wait and kept and kept.overview and _model_names(kept.overview.scope.monitor) == _model_names(monitor):
            self.is_behind.set()
            return replace(kept.overview, is_outdated=True)
        with self._judging:
            return self._judged(history, monitor, present)

    def _judged(self, history: History, monitor: Monitor, present: Hashable) -> Overview | None:
        kept = self._kept.get(monitor.name)
        if kept and kept.read_at == present:
            return kept.overview
        try:
            records = dict(list(read_periods(history, monitor).items())[-DEFAULT_PERIODS:])
            overview = read_overview(Scope(monitor, None, records, None), history, self.now) if records else None
        except Exception:
            # The next page then meets the error and shows it.
            self._kept.pop(monitor.name, None)
            raise
        self._kept[monitor.name] = _KeptOverview(present, overview)
        return overview


def _model_names(monitor: Monitor) -> set[str]:
    return {model.name for model in monitor.models}
