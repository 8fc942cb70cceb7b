"""Bounds a whole network exchange.

A socket's timeout bounds each read only, and a name lookup not at all. So the exchange runs in a
thread, and its connection is cut when the time is up.
"""

import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from alerts.channels.base import DeliveryError, quoted

T = TypeVar("T")
Watch = Callable[[socket.socket], None]

THREAD_NAME = "psi-monitor-delivery"


def within(seconds: float, exchange: Callable[[Watch], T]) -> T:
    """Run `exchange`, which hands each of its sockets to the function that it is given.

    Any failure comes out as a new `DeliveryError`: the libraries' own hold URLs and passwords.
    """
    sockets: set[socket.socket] = set()
    expired = threading.Event()
    results: list[T] = []
    failures: list[DeliveryError] = []

    def watch(connection: socket.socket) -> None:
        sockets.add(connection)
        if expired.is_set():
            raise TimeoutError

    def run() -> None:
        try:
            results.append(exchange(watch))
        except Exception as error:
            failures.append(_failure(error, seconds))

    thread = threading.Thread(target=run, name=THREAD_NAME, daemon=True)
    thread.start()
    thread.join(seconds)
    if not thread.is_alive():
        if failures:
            raise failures[0]
        return results[0]
    expired.set()
    for connection in sockets.copy():
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
    raise _failure(TimeoutError(), seconds)


def _failure(error: BaseException, seconds: float) -> DeliveryError:
    if isinstance(error, DeliveryError):
        return DeliveryError(str(error), retryable=error.retryable, remaining=error.remaining)
    while cause := error.__cause__ or error.__context__:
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
