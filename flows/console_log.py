"""Prints our log to stderr, plain or as JSON. Only a command or a worker's process sets this up."""

import logging
import os
import sys

from psi_core.logs import ROOT_LOGGER, get_logger

log = get_logger(__name__)
LOG_FORMAT_VARIABLE = "PSI_LOG_FORMAT"


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time, because a progress bar replaces it.
        print(self.format(record), file=sys.stderr, flush=True)


class _Plain(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.capitalize()}: " if record.levelno >= logging.WARNING else ""
        return prefix + super().format(record)


def log_to_console(log_format: str, *, debug: bool, show_sql: bool) -> None:
    handler = _ToStderr()
    handler.set_name(log_format)
    handler.setFormatter(_json_formatter() if log_format == "json" else _Plain())
    logger = logging.getLogger(ROOT_LOGGER)
    logger.handlers = [handler]
    logger.propagate = False
    logger.setLevel(logging.DEBUG if debug else logging.INFO)
    logger.getChild("sql").setLevel(logging.DEBUG if show_sql else logging.INFO)
    sys.unraisablehook = _log_unraisable


def _log_unraisable(raised: sys.UnraisableHookArgs) -> None:
    """Such as a stop signal that arrives while Python exits. Its traceback would break a log of JSON lines."""
    log.debug("%s", raised.err_msg or "Exception ignored", exc_info=raised.exc_value)


def _json_formatter() -> logging.Formatter:
    from pythonjsonlogger.json import JsonFormatter

    names = {"levelname": "level", "name": "logger"}
    return JsonFormatter(
        "%(levelname)s %(name)s %(message)s",
        rename_fields=names,
        timestamp=True,
        json_ensure_ascii=False,
    )


def pass_on_log_format() -> None:
    """Served flow runs are child processes, whose lines join this one's."""
    as_json = any(handler.name == "json" for handler in logging.getLogger(ROOT_LOGGER).handlers)
    os.environ[LOG_FORMAT_VARIABLE] = "json" if as_json else "plain"


def has_console() -> bool:
    return any(isinstance(handler, _ToStderr) for handler in logging.getLogger(ROOT_LOGGER).handlers)


def debugging() -> bool:
    return logging.getLogger(ROOT_LOGGER).isEnabledFor(logging.DEBUG)
