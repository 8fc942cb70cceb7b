"""How our commands get into a Prefect server on this machine: with its password, and not through a proxy."""

import os
from pathlib import Path

from prefect.settings import get_current_settings

from psi_core.passwords import kept_password
from psi_core.redaction import protect

LOOPBACK = ("127.0.0.1", "localhost")


def password_file() -> Path:
    return get_current_settings().home / "psi-monitor-password"


def chosen_password() -> str | None:
    """The user's own `user:password`, from the environment or a Prefect profile."""
    current = get_current_settings()
    chosen = current.server.api.auth_string or current.api.auth_string
    return _protected(chosen.get_secret_value()) if chosen else None


def stored_password() -> str | None:
    file = password_file()
    return _protected(file.read_text().strip()) or None if file.exists() else None


def server_password() -> str:
    """For a server that we start. One is generated if the user has set none."""
    return chosen_password() or _protected(kept_password(password_file(), prefix="admin:"))


def _protected(login: str) -> str:
    protect(login.partition(":")[2])
    return login


def exempt_loopback_from_proxies() -> None:
    """Through the environment, because Prefect's clients, and the processes of flow runs, read it there."""
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    if exempt != "*":
        hosts = ",".join(dict.fromkeys(filter(None, [*exempt.split(","), *LOOPBACK])))
        os.environ.update(no_proxy=hosts, NO_PROXY=hosts)
