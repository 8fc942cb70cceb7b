"""Sorts the monitors of a config that has errors into those that are healthy and those that are broken."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from psi_core.config.loading import load_for_reading, read_settings, validate_for_reading
from psi_core.config.project import ProjectConfig
from psi_core.errors import InputError

Settings = dict[str, Any]


class HealthyPart(NamedTuple):
    config: ProjectConfig
    """Without the broken monitors and their models."""
    broken: list[str]
    error: InputError | None


def load_healthy_part(path: Path) -> HealthyPart:
    """Like `load_for_reading`, but it raises only if the errors leave no monitor."""
    try:
        return HealthyPart(load_for_reading(path), broken=[], error=None)
    except InputError as raised:
        error = raised
    settings = read_settings(path)

    def valid(monitors_and_models: Settings) -> ProjectConfig | None:
        try:
            return validate_for_reading(path, settings | monitors_and_models)
        except InputError:
            return None

    config = valid(healthy_monitors(settings, valid))
    if config is None:
        raise error
    return HealthyPart(config, broken_monitors(settings, config), error)


def healthy_monitors(settings: Settings, valid: Callable[[Settings], ProjectConfig | None]) -> Settings:
    """The `monitors` and `models` that are left when each monitor is validated alone with its models."""
    monitors, names = entries(settings, "monitors"), _monitor_names(settings)

    def with_their_models(chosen: list[Settings]) -> Settings:
        wanted = [monitor.get("name") for monitor in chosen]
        if len(monitors) == 1:
            # A model need not name the only monitor.
            wanted.append(None)
        models = [model for model in entries(settings, "models") if model.get("monitor") in wanted]
        return {"monitors": chosen, "models": models}

    uniquely_named = [monitor for monitor, name in zip(monitors, names, strict=True) if names.count(name) == 1]
    return with_their_models([monitor for monitor in uniquely_named if valid(with_their_models([monitor]))])


def broken_monitors(settings: Settings, healthy: ProjectConfig) -> list[str]:
    kept = {monitor.name for monitor in healthy.monitors}
    return [name for name in dict.fromkeys(_monitor_names(settings)) if name not in kept]


def _monitor_names(settings: Settings) -> list[str]:
    return [str(monitor.get("name", f"monitors[{i}]")) for i, monitor in enumerate(entries(settings, "monitors"))]


def entries(settings: Settings, key: str) -> list[Settings]:
    """The items under a key that should hold a list of settings, without those of another shape."""
    items = settings.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
