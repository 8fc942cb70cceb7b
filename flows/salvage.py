"""What can still run of a config that has errors, and whom it can still tell."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from alerts.channels.base import BaseChannel
from alerts.channels.unreadable import Unreadable, UnreadableAlertmanager
from alerts.settings import Route
from flows.config import Config, load_config
from psi_core.config.healthy import broken_monitors, entries, healthy_monitors
from psi_core.config.loading import ConfigError, expanded, read_intact_settings, read_settings, validate
from psi_core.errors import InputError
from psi_core.redaction import describe
from psi_core.wording import Text, phrase

_PARTS = ("monitors", "models", "channels", "routes")
# A run can do without these. An error in any other top-level key could count the wrong days into the wrong history.
_DISPENSABLE = ("language", "templates", "heartbeat", "all_clear", "report", "ui")
# A config must have a monitor, so this one stands in while its other parts are validated.
_ANY_MONITOR = {"name": "-", "source": {"file": "-"}, "date_column": "-"}


@dataclass(frozen=True)
class Salvage:
    config: Config
    """Without the monitors that cannot run, so perhaps with none."""
    error: InputError | None = None
    broken: list[str] = field(default_factory=list)
    """The monitors that cannot run."""
    has_other_faults: bool = False
    """Whether anything is wrong outside those monitors and their models."""

    def healthy(self, names: Sequence[str]) -> list[str]:
        """Of these monitors, or of all."""
        return [name for name in names or [m.name for m in self.config.monitors] if name not in self.broken]

    def faults(self, names: Sequence[str]) -> dict[str, Text]:
        """What a run of these monitors, or of all, must report. The rest of the config goes by the file's name."""
        if not self.error:
            return {}
        subjects = [name for name in self.broken if name in names or not names]
        if self.has_other_faults and not subjects:
            subjects = [Path(self.config.file).name]
        return dict.fromkeys(subjects, phrase("guard.bad_config", problems=describe(self.error)))


def salvage(path: Path) -> Salvage:
    try:
        return Salvage(load_config(path))
    except InputError as raised:
        error = raised
    try:
        settings, is_whole = read_settings(path), True
    except InputError:
        settings, is_whole = read_intact_settings(path), False

    def valid(**parts: Any) -> Config | None:
        try:
            return validate(path, Config, {"monitors": [_ANY_MONITOR]} | parts)
        except InputError:
            return None

    core = {key: value for key, value in settings.items() if key not in _PARTS + _DISPENSABLE}
    extras = {key: settings[key] for key in _DISPENSABLE if key in settings and valid(**{key: settings[key]})}
    healthy = healthy_monitors(settings, lambda alone: valid(**core, **alone))
    # A file that is not valid YAML runs nothing.
    config = valid(**core, **extras, **healthy) if is_whole else None
    if config is None:
        config = validate(path, Config, extras | {"monitors": [_ANY_MONITOR]}).model_copy(update={"monitors": []})

    channels: dict[str, BaseChannel] = {}
    if isinstance(settings.get("channels"), dict):
        for name, channel in settings["channels"].items():
            alone = valid(channels={name: channel})
            channels[name] = alone.channels[name] if alone else _stand_in(channel)
    routes = [route for route in map(_route, entries(settings, "routes")) if route]
    config = config.model_copy(update={"channels": channels, "routes": routes})

    broken = broken_monitors(settings, config)
    places = error.places if isinstance(error, ConfigError) else [()]
    is_confined = bool(broken) and all(len(place) > 1 and place[0] in ("monitors", "models") for place in places)
    return Salvage(config, error, broken, has_other_faults=not is_confined)


def _stand_in(channel: Any) -> BaseChannel:
    is_alertmanager = isinstance(channel, dict) and channel.get("type") == "alertmanager"
    return UnreadableAlertmanager() if is_alertmanager else Unreadable()


def _route(settings: dict[str, Any]) -> Route | None:
    try:
        return Route.model_validate(expanded(settings))
    except ValidationError:
        return None
