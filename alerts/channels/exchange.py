"""One exchange with a receiver, under one time limit: a socket's own bounds each read only, and no name lookup."""

import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from alerts.channels.base import DeliveryError, quoted
from psi_core.deadline import within
from psi_core.errors import PsiError

Watch = Callable[[socket.socket], None]


def run_exchange[T](limit: timedelta, exchange: Callable[[Watch], T]) -> T:
    """Run `exchange`, which hands each of its sockets to the function that it is given.

    Any failure comes out as a new `DeliveryError`: the libraries' own hold URLs and passwords.
    """
    sockets: set[socket.socket] = set()
    expired = threading.Event()

    def watch(connection: socket.socket) -> None:
        sockets.add(connection)
        if expired.is_set():
            raise TimeoutError

    def cut_connections() -> None:
        expired.set()
        for connection in sockets.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    try:
        return within(limit, lambda: exchange(watch), cut_connections, cancel_attempts=1)
    except Exception as error:
        failure = _failure(error, limit.total_seconds())
    raise failure


def _failure(error: BaseException, seconds: float) -> DeliveryError:
    if isinstance(error, DeliveryError):
        return DeliveryError(error.reason, retryable=error.retryable, remaining=error.remaining)
    # One of our own errors is what the message was about, not why it failed.
    while (cause := error.__cause__ or error.__context__) and not isinstance(cause, PsiError):
        error = cause
    if isinstance(error, TimeoutError):
        return DeliveryError(f"No complete reply within {seconds:g} seconds.", retryable=True)
    if isinstance(error, ssl.SSLCertVerificationError):
        return DeliveryError(
            f"The server's certificate is not trusted: {error.verify_message}. For a private "
            "authority, set ca_file (email) or the REQUESTS_CA_BUNDLE variable (other channels)."
        )
    reason = error.strerror if isinstance(error, OSError) else None
    return DeliveryError(f"The connection failed: {quoted(reason or type(error).__name__)}.", retryable=True)
