"""A time limit for work that has none of its own: a query, or a whole network exchange."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from datetime import timedelta

THREAD_NAME = "psi-monitor-deadline"
_SECONDS_BETWEEN_ATTEMPTS = 0.5


class DeadlineError(TimeoutError):
    """The work passed its limit and was cancelled."""


def within[T](limit: timedelta, work: Callable[[], T], cancel: Callable[[], object], *, cancel_attempts: int = 20) -> T:
    """The result of the work. It is cancelled at the limit or on Ctrl-C, and abandoned if it will not end."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    # An executor's thread would keep the process from exiting.
    threading.Thread(target=run, name=THREAD_NAME, daemon=True).start()
    try:
        # Not by joining the thread: once Ctrl-C has interrupted a join, later ones no longer wait.
        wait([outcome], limit.total_seconds())
        if outcome.done():
            return outcome.result()
        raise DeadlineError
    finally:
        # Repeated, because a query that is still being planned misses the first request.
        for _ in range(cancel_attempts):
            if outcome.done():
                break
            with suppress(Exception):
                cancel()
            wait([outcome], _SECONDS_BETWEEN_ATTEMPTS)
