"""Switches that Prefect reads from the environment, in this process and in its children. The user's own values win."""

import logging
import os


def apply_defaults() -> None:
    """Call it before Prefect is imported, because the import itself reports usage."""
    os.environ.setdefault("DO_NOT_TRACK", "1")


def debugging() -> bool:
    return logging.getLogger("flows").isEnabledFor(logging.DEBUG)


def quiet_console() -> None:
    """Prefect's server still gets its logs. On the console they would be chatter and tracebacks."""
    from prefect.logging.configuration import setup_logging

    if not debugging():
        for handler in ("CONSOLE", "DEBUG"):
            os.environ.setdefault(f"PREFECT_LOGGING_HANDLERS_{handler}_LEVEL", "CRITICAL")
    setup_logging()
