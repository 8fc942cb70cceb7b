"""A time limit for drivers that have none of their own."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from datetime import timedelta
from typing import TypeVar

T = TypeVar("T")
_CANCEL_ATTEMPTS = 20
_SECONDS_BETWEEN_ATTEMPTS = 0.5


class DeadlineError(Exception):
    """The query passed its limit and was cancelled."""


def within(limit: timedelta, work: Callable[[], T], cancel: Callable[[], object]) -> T:
    """The result of the work. It is cancelled at the limit or on Ctrl-C, and abandoned if it will not end."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    # An executor's thread would keep the process from exiting.
    worker = threading.Thread(target=run, name="psi-query", daemon=True)
    worker.start()
    try:
        worker.join(limit.total_seconds())
        if outcome.done():
            return outcome.result()
        raise DeadlineError
    finally:
        # Repeated, because a query that is still being planned misses the first request.
        for _ in range(_CANCEL_ATTEMPTS):
            if outcome.done():
                break
            with suppress(Exception):
                cancel()
            worker.join(_SECONDS_BETWEEN_ATTEMPTS)
