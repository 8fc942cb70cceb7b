"""What the console knows of a project. What is slow to work out is kept until the config or the history changes."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from datetime import datetime
from threading import Lock

from psi_core.config.loading import load_for_reading
from psi_core.config.project import Monitor, ProjectConfig
from psi_core.history.database import History, open_history
from psi_core.history.listings import revision
from psi_core.history.periods import read_periods
from psi_core.report.overview import Overview, read_overview
from psi_core.report.scope import DEFAULT_PERIODS, Scope
from psi_core.wording import phrase
from psi_monitor.project import Project
from psi_monitor.ui.errors import NotFoundError


@dataclass
class _Known:
    file_state: Hashable
    config: ProjectConfig
    monitors: dict[str, Monitor]
    overviews: dict[str, tuple[Hashable, Overview | None]] = field(default_factory=dict)
    """By monitor, with the history's revision that each was read at."""


class Site:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._known: _Known | None = None
        self._judging = Lock()

    def _current(self) -> _Known:
        path = self.project.path
        state = path.is_file() and path.read_bytes()
        if self._known is None or self._known.file_state != state:
            config = load_for_reading(path)
            self._known = _Known(state, config, {monitor.name: monitor for monitor in config.select()})
        return self._known

    @property
    def config(self) -> ProjectConfig:
        return self._current().config

    @property
    def monitors(self) -> dict[str, Monitor]:
        return self._current().monitors

    @property
    def now(self) -> datetime:
        return self.project.now()

    def monitor(self, name: str) -> Monitor:
        if name not in self.monitors:
            raise NotFoundError(phrase("console.error.no_monitor", name=name))
        return self.monitors[name]

    def opened(self) -> History:
        return open_history(self.config, create=False)

    def overviews(self, history: History, name: str | None = None) -> list[Overview]:
        """Of that monitor or of all, but for those that have counted nothing. Incidents are always read afresh."""
        known = self._current()
        monitors = [self.monitor(name)] if name else known.monitors.values()
        judged = [self._judged(known, history, monitor) for monitor in monitors]
        return [overview.with_incidents(history, self.now) for overview in judged if overview]

    def _judged(self, known: _Known, history: History, monitor: Monitor) -> Overview | None:
        with self._judging:
            present = revision(history, monitor.name)
            if monitor.name not in known.overviews or known.overviews[monitor.name][0] != present:
                records = dict(list(read_periods(history, monitor).items())[-DEFAULT_PERIODS:])
                overview = read_overview(Scope(monitor, None, records, None), history, self.now) if records else None
                known.overviews[monitor.name] = present, overview
            return known.overviews[monitor.name][1]
