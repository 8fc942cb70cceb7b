"""Whether a monitor's job is doing its work. Drift is not a fault of the job."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from cronsim import CronSim

from psi_core.config.project import Monitor
from psi_core.history.database import History
from psi_core.history.incidents import IncidentSummary, read_incidents
from psi_core.history.owners import is_refused
from psi_core.history.periods import read_monitor, read_periods
from psi_core.history.runs import last_run
from psi_core.limits import MAX_PERIODS
from psi_core.runs.accounts import first_unreported
from psi_core.verdicts.pooling import POOLED_PERIODS
from psi_core.wording import Phrase, phrase

# How long a scheduled run may take before its period counts as a gap.
_GRACE = timedelta(hours=1)


@dataclass(frozen=True)
class Health:
    monitor: str
    last_good_run: datetime | None
    latest_period: date | None
    gaps: list[date]
    """Periods since the first run that should have been counted by now, and were not."""
    incidents: list[IncidentSummary]
    """Those that are open, whatever people did about them."""
    has_run: bool
    reason: Phrase | None
    """Why the job needs care."""

    @property
    def problem(self) -> str | None:
        return str(self.reason) if self.reason else None

    def to_row(self) -> dict[str, Any]:
        return {
            "monitor": self.monitor,
            "last_good_run": self.last_good_run and self.last_good_run.isoformat(" ", "minutes"),
            "latest_period": self.latest_period and str(self.latest_period),
            "gaps": list(map(str, self.gaps)),
            "open_incidents": len(self.incidents),
            "problem": self.problem,
        }

    def to_dict(self) -> dict[str, Any]:
        return self.to_row() | {"incidents": [incident.to_dict() for incident in self.incidents]}


def health(monitor: Monitor, history: History, now: datetime) -> Health:
    calendar, config = monitor.calendar, monitor.config
    grace = _GRACE + (config.ready.wait if config.ready else timedelta())
    scheduled = next(CronSim(config.schedule, (now - grace).astimezone(calendar.zone), reverse=True), now)
    expected = calendar.latest_due(scheduled, config.lag)
    state = read_monitor(history, monitor.name)
    first = state.first_period
    stored = read_periods(history, monitor, first and calendar.period_of(first))
    due = calendar.between(max(first, calendar.shift(expected, 1 - MAX_PERIODS)), expected) if first else []
    gaps = [period for period in due if period not in stored]
    unjudged = [
        period for period in due if period in stored and stored[period].pending and not stored[period].alert_state
    ]
    last, good = last_run(history, monitor.name), last_run(history, monitor.name, only_good=True)
    incidents = [incident for incident in read_incidents(history, monitor, now) if incident.status == "open"]
    unrouted = [str(i.id) for i in incidents if i.held == "no_route" and not i.is_handled]
    latest_rows = [record.row_count for record in stored.values()][-POOLED_PERIODS:]
    problem = None
    if is_refused(history, monitor):
        problem = phrase("console.health.refused")
    elif last is None:
        problem = phrase("console.health.never")
    elif last.outcome == "failed":
        problem = phrase("console.health.failed", error=last.reasons)
    elif gaps:
        problem = phrase("console.health.gaps", first=gaps[0], last=gaps[-1])
    elif unjudged:
        problem = phrase("console.health.unjudged", period=unjudged[0])
    elif unrouted:
        problem = phrase("console.health.unrouted", numbers=unrouted)
    elif len(latest_rows) == POOLED_PERIODS and sum(latest_rows) < config.alerts.min_rows:
        problem = phrase("console.health.thin", count=POOLED_PERIODS)
    elif breach := first_unreported(monitor, history, stored, state.alert_cursor):
        problem = phrase("console.health.unreported", factor=breach.result.factor, period=breach.result.period)
    finished = good and good.finished_at
    return Health(
        monitor=monitor.name,
        last_good_run=finished.astimezone(calendar.zone) if finished else None,
        latest_period=max(stored, default=None),
        gaps=gaps,
        incidents=incidents,
        has_run=last is not None,
        reason=problem,
    )
