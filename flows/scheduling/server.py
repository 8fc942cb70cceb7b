"""Finds the user's Prefect server, or starts one on loopback."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from prefect import settings
from prefect.client.orchestration import get_client
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker

from flows.prefect_settings import quiet_console
from flows.scheduling import access
from flows.scheduling.launching import SECONDS_TO_STOP, ServerProcess, abandon_early_start, temporary_process
from psi_core.errors import InputError, PsiError
from psi_core.redaction import describe, protect


class NoServerError(PsiError):
    """Prefect itself failed, so the flow could not say so."""


def configured_url() -> str | None:
    return settings.get_current_settings().api.url


def ui_url() -> str | None:
    return settings.get_current_settings().ui_url


@contextmanager
def prefect_server(port: int | None = None) -> Iterator[None]:
    """Prefect's calls in this block go to the configured server.

    With none configured they go to a full one on `port`, or else to a temporary one with no scheduler and no UI.
    """
    quiet_console()
    access.exempt_loopback_from_proxies()
    with _prefect_errors(), ExitStack() as stack:
        if url := configured_url():
            abandon_early_start()
            # It may be the one that `serve` started.
            is_local = urlsplit(url).hostname in access.LOOPBACK
            if is_local and (password := access.chosen_password() or access.stored_password()):
                stack.enter_context(
                    settings.temporary_settings(set_defaults={settings.PREFECT_API_AUTH_STRING: password})
                )
            _check_reachable(url)
        else:
            url = _temporary_server() if port is None else stack.enter_context(_full_server(port))
            ours: dict[Any, str] = {
                settings.PREFECT_API_URL: f"{url}/api",
                settings.PREFECT_UI_URL: url,
                settings.PREFECT_API_AUTH_STRING: access.server_password(),
            }
            stack.enter_context(settings.temporary_settings(ours))
            # Logs and task states are sent in the background, and must arrive before the server stops.
            stack.callback(APILogWorker.drain_all, timeout=SECONDS_TO_STOP)
            stack.callback(EventsWorker.drain_all, timeout=SECONDS_TO_STOP)
        yield


@contextmanager
def _prefect_errors() -> Iterator[None]:
    try:
        yield
    except PsiError:
        raise
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        raise NoServerError(
            f"Prefect failed: {describe(cause).rstrip('.')}. Check its server, and your Prefect settings."
        ) from error


def _check_reachable(url: str) -> None:
    protect(urlsplit(url).password or "")
    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise NoServerError(
                f"Prefect's server at {url} does not answer: {describe(error)}. "
                "Start it, or correct PREFECT_API_URL in the environment or in your Prefect profile."
            )


@cache
def _temporary_server() -> str:
    """One for the whole process, because it takes seconds to start."""
    ephemeral = settings.get_current_settings().server.ephemeral
    if "enabled" in ephemeral.model_fields_set and not ephemeral.enabled:
        raise InputError("Your Prefect settings forbid a temporary server. Set PREFECT_API_URL, or use --direct.")
    try:
        return _serving(temporary_process(), "use --direct")
    except BaseException:
        # A later call gets a fresh one.
        temporary_process().stop()
        temporary_process.cache_clear()
        raise


@contextmanager
def _full_server(port: int) -> Iterator[str]:
    process = ServerProcess(port, "full")
    try:
        yield _serving(process, "choose another --port")
    finally:
        process.stop()


def _serving(process: ServerProcess, fix: str) -> str:
    answer = process.serve(access.server_password())
    if not answer.startswith("http://"):
        raise NoServerError(
            f"Prefect's server did not start: {answer or 'see why with --debug'}. "
            f"Set PREFECT_API_URL to use one that is running, or {fix}."
        )
    return answer
