"""Copies our log lines to the flow run's log on Prefect's server, with secrets taken out."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context

from prefect.logging.handlers import APILogHandler
from prefect.settings import get_current_settings

from flows.cli.logs import OUR_LOGGERS, set_up_logging
from psi_core.redaction import redact


class _ToFlowRun(APILogHandler):
    def __init__(self) -> None:
        super().__init__()
        # Alerts are delivered in threads, which know neither the flow run nor its server.
        self._context = copy_context()

    def emit(self, record: logging.LogRecord) -> None:
        self._context.copy().run(super().emit, record)

    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


@contextmanager
def logs_to_flow_run() -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in OUR_LOGGERS]
    if not any(logger.handlers for logger in loggers):
        # A worker started this process. Left alone, our lines would reach Prefect's console unredacted.
        debug = get_current_settings().logging.level == "DEBUG"
        set_up_logging(os.environ.get("PSI_LOG_FORMAT", "plain"), debug=debug, show_sql=False)
    handler = _ToFlowRun()
    for logger in loggers:
        logger.addHandler(handler)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
