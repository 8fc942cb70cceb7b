"""Values as people type them: days, durations, time zones and database URLs."""

import re
from contextlib import suppress
from datetime import date, timedelta
from fnmatch import fnmatchcase
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
)

from psi_core.config.periods import parse_day
from psi_core.config.strict import config_folder
from psi_core.errors import InputError, did_you_mean
from psi_core.limits import MAX_NAME_LENGTH
from psi_core.redaction import protect

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DURATION = r"^(\d{1,8}(?:\.\d+)?) *([smhdw]?)$"
FILE_URL = re.compile(r"((?:sqlite|duckdb)[\w+]*:///)(.+)")
_URL_PASSWORD = re.compile(r"://[^:/]*:(.*)@")
_URL_SETTING = re.compile(r"[?&;]([^=&;]+)=([^&;]*)")
SECRET_NAME = re.compile(r"pass|pwd|secret|token|key|credential", re.IGNORECASE)


def parse_duration(value: Any) -> timedelta:
    """Like 30s or 7d, a number of seconds, or what pydantic reads, such as ISO 8601."""
    if match := re.match(_DURATION, str(value).strip()):
        return timedelta(**{_UNITS[match[2] or "s"]: float(match[1])})
    with suppress(ValidationError):
        duration = TypeAdapter(timedelta).validate_python(value)
        if duration >= timedelta() and not isinstance(value, bool):
            return duration
    raise InputError(f"'{value}' is not a duration. Write it with a unit, like 30s, 10m, 2h or 7d.")


def matches(name: str, pattern: str | None) -> bool:
    """A pattern may hold * as a wildcard. None matches every name."""
    return pattern is None or name == pattern or fnmatchcase(name, pattern)


def require_unit(value: Any) -> Any:
    """For waits of hours or days, where a small bare number is hardly meant as seconds."""
    if re.fullmatch(r"[1-9]\d?", str(value).strip()):
        raise InputError(f"'{value}' is not a duration as it stands. Write it with a unit, like {value}h or {value}d.")
    return value


def between(shortest: timedelta, longest: timedelta) -> AfterValidator:
    def check(duration: timedelta) -> timedelta:
        if not shortest <= duration <= longest:
            raise ValueError(f"must be between {duration_text(shortest)} and {duration_text(longest)}.")
        return duration

    return AfterValidator(check)


def duration_text(duration: timedelta) -> str:
    """In the largest unit that divides it, up to days."""
    for unit in "dhm":
        size = timedelta(**{_UNITS[unit]: 1})
        if duration and not duration % size:
            return f"{duration // size}{unit}"
    return f"{duration.total_seconds():g}s"


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except KeyError, ValueError, OSError:
        hint = did_you_mean(name, available_timezones()) or " Use a name like Asia/Shanghai."
        raise ValueError(f"unknown time zone '{name}'.{hint}") from None
    return name


def _database_url(secret: SecretStr, info: ValidationInfo) -> SecretStr:
    url = secret.get_secret_value().strip()
    if password := _URL_PASSWORD.search(url):
        # With an unescaped @ in it, drivers take the tail for a host name and quote that.
        for part in (password[1], *password[1].split("@")):
            protect(part)
    for name, value in _URL_SETTING.findall(url):
        if SECRET_NAME.search(name):
            protect(value)
    if file := FILE_URL.fullmatch(url):
        url = f"{file[1]}{config_folder(info) / file[2]}"
    return SecretStr(url)


Day = Annotated[date, BeforeValidator(parse_day)]
Duration = Annotated[timedelta, BeforeValidator(parse_duration), WithJsonSchema({"type": ["string", "number"]})]
Zone = Annotated[str, AfterValidator(_known_zone)]
DatabaseUrl = Annotated[SecretStr, AfterValidator(_database_url)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)]
