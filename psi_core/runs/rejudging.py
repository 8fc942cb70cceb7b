"""Which periods alerting must judge again, because their counts or the monitor's settings have changed."""

from datetime import date
from importlib.metadata import version

from psi_core.config.project import Monitor
from psi_core.hashing import short_hash
from psi_core.history.alerting import read_mark, write_mark
from psi_core.history.database import History
from psi_core.history.periods import first_pending


def first_rechecked(monitor: Monitor, cursor: date | None) -> date:
    """From this period on, breaches that alerting has not heard of are reported."""
    return monitor.calendar.shift(cursor, -monitor.config.recheck) if cursor else date.max


def first_outdated(history: History, monitor: Monitor, cursor: date | None) -> date:
    """Verdicts before this period are as they were when alerting last looked. They depend only on the past."""
    has_changed = read_mark(history, _mark_name(monitor)) != _settings_hash(monitor)
    return min(
        first_pending(history, monitor) or date.max, first_rechecked(monitor, cursor) if has_changed else date.max
    )


def mark_verdicts_current(history: History, monitor: Monitor) -> None:
    """Alerting has looked at the stored counts with these settings."""
    write_mark(history, _mark_name(monitor), _settings_hash(monitor))


def mark_verdicts_outdated(history: History, monitor: Monitor) -> None:
    """Counts have changed that later verdicts may depend on."""
    write_mark(history, _mark_name(monitor), "")


def _mark_name(monitor: Monitor) -> str:
    return f"judged with {short_hash(monitor.name)}"


def _settings_hash(monitor: Monitor) -> str:
    """Without what an analyst's copy of the config may lack the variables for."""
    own = monitor.config.model_dump(mode="json", exclude={"source", "baseline", "ready", "outcomes"})
    days_off = monitor.days_off
    calendar = days_off.country, sorted(days_off.own_days_off), sorted(days_off.own_workdays)
    return short_hash(own, [(model.score, model.factors) for model in monitor.models], calendar, version("psi-monitor"))
