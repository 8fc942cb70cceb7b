"""Which config each stored monitor belongs to, where several share a history."""

from typing import NamedTuple

import sqlalchemy as sa

from psi_core.config.project import Monitor, ProjectConfig
from psi_core.errors import InputError
from psi_core.history.database import History
from psi_core.history.periods import update_monitor
from psi_core.history.tables import incidents, monitors


class Owner(NamedTuple):
    """All is None for a monitor that has not run since these were first recorded."""

    source: str | None = None
    config_file: str | None = None
    refused_files: list[str] | None = None


def read_owners(history: History) -> dict[str, Owner]:
    query = sa.select(monitors.c.monitor, *(monitors.c[name] for name in Owner._fields))
    return {name: Owner(*values) for name, *values in history.read(query)}


def read_owner(history: History, monitor: str) -> Owner:
    return read_owners(history).get(monitor, Owner())


def take_monitor(history: History, monitor: Monitor, source: str | None) -> None:
    before = read_owner(history, monitor.name)
    refused = [file for file in before.refused_files or () if file != monitor.config_file]
    if (owner := Owner(source, monitor.config_file, refused)) != before:
        update_monitor(history, monitor.name, **owner._asdict())


def refuse_monitor(history: History, monitor: str, config_file: str) -> None:
    refused = read_owner(history, monitor).refused_files or []
    update_monitor(history, monitor, refused_files=sorted({*refused, config_file}))


def is_refused(history: History, monitor: Monitor) -> bool:
    return monitor.config_file in (read_owner(history, monitor.name).refused_files or ())


def require_own(history: History, monitor: Monitor) -> None:
    if is_refused(history, monitor):
        raise InputError(f"The monitor {monitor.name} belongs to another config.")


def monitors_of_others(history: History, config: ProjectConfig) -> set[str]:
    """A monitor is a config's own if that names it, unless on other data, or was the last to run it."""
    named = {monitor.name for monitor in config.monitors}
    return {
        name
        for name, owner in read_owners(history).items()
        if config.file in (owner.refused_files or ()) or not (name in named or owner.config_file == config.file)
    }


def departed_monitors(history: History, config: ProjectConfig) -> dict[str, int]:
    """How many incidents are still open of each monitor that has left the config, or that no config has claimed."""
    named, owners = {monitor.name for monitor in config.monitors}, read_owners(history)
    query = sa.select(incidents.c.monitor, sa.func.count()).where(incidents.c.status == "open")
    return {
        name: count
        for name, count in history.read(query.group_by(incidents.c.monitor))
        if name not in named and owners.get(name, Owner()).config_file in (None, config.file)
    }
