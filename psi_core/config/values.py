"""Values as people type them: days, durations, time zones and database URLs."""

import re
from datetime import date, timedelta
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationInfo, WithJsonSchema

from psi_core.config.periods import parse_day
from psi_core.config.strict import config_folder
from psi_core.errors import InputError, did_you_mean
from psi_core.limits import MAX_NAME_LENGTH
from psi_core.redaction import protect

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DURATION = r"^(\d{1,5}(?:\.\d+)?) *([smhdw])$"
FILE_URL = re.compile(r"((?:sqlite|duckdb)[\w+]*:///)(.+)")
_URL_PASSWORD = re.compile(r"://[^:/]*:(.*)@")
_URL_SETTING = re.compile(r"[?&;]([^=&;]+)=([^&;]*)")
SECRET_NAME = re.compile(r"pass|pwd|secret|token|key|credential", re.IGNORECASE)


def parse_duration(value: Any) -> timedelta:
    if isinstance(value, timedelta):
        return value
    match = re.match(_DURATION, "0s" if value == 0 else str(value).strip())
    if not match:
        raise InputError(f"'{value}' is not a duration. Write it with a unit, like 30s, 10m, 2h or 7d.")
    return timedelta(**{_UNITS[match[2]]: float(match[1])})


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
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
Duration = Annotated[
    timedelta, BeforeValidator(parse_duration), WithJsonSchema({"type": "string", "pattern": _DURATION})
]
Zone = Annotated[str, AfterValidator(_known_zone)]
DatabaseUrl = Annotated[SecretStr, AfterValidator(_database_url)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)]
