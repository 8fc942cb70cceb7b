"""Logs go to stderr, plain or as JSON, with secrets taken out."""

import logging
import sys

from psi_core.redaction import redact

OUR_LOGGERS = ("psi_core", "alerts", "flows", "psi_sql")


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time, because a progress bar replaces it.
        print(redact(self.format(record)), file=sys.stderr, flush=True)


class _Plain(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.capitalize()}: " if record.levelno >= logging.WARNING else ""
        return prefix + super().format(record)


def set_up_logging(log_format: str, *, debug: bool, show_sql: bool) -> logging.Logger:
    handler = _Handler()
    handler.setFormatter(_Plain())
    if log_format == "json":
        from pythonjsonlogger.json import JsonFormatter

        fields = {"levelname": "level", "name": "logger"}
        handler.setFormatter(
            JsonFormatter(
                "%(levelname)s %(name)s %(message)s", rename_fields=fields, timestamp=True, json_ensure_ascii=False
            )
        )
    for name in OUR_LOGGERS:
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.DEBUG if (show_sql if name == "psi_sql" else debug) else logging.INFO)
    return logging.getLogger("flows")


def exit_status(problems: list[str]) -> int:
    """Logs the problems, and gives the status that they call for."""
    for problem in problems:
        logging.getLogger(__name__).error("%s", problem)
    return 1 if problems else 0
