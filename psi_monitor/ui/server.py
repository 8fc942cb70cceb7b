"""Listens for the console's requests, by itself or beside `serve`."""

import os
import re
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

import uvicorn

from psi_core.config.console import UiConfig
from psi_core.errors import InputError, PsiError
from psi_core.logs import get_logger
from psi_core.passwords import kept_password
from psi_monitor.ui.app import create_app
from psi_monitor.ui.site import Project, Site

log = get_logger(__name__)
_REFRESH_SECONDS = 15
_SHUTDOWN_SECONDS = 5


def run_console(project: Project, *, host: str | None = None, port: int | None = None) -> None:
    """Until Ctrl-C or SIGTERM."""
    with listening(project, host=host, port=port):
        try:
            Event().wait()
        except KeyboardInterrupt:
            log.info("The console has stopped.")


@contextmanager
def listening(project: Project, *, host: str | None = None, port: int | None = None) -> Iterator[str]:
    """Serves from a thread, and yields the address."""
    site, stopped = Site(project), Event()
    ui = site.config.ui or UiConfig()
    host, port = host or ui.host, ui.port if port is None else port
    with _bound(host, port) as listener:
        # Otherwise each page's body waits 40 ms behind its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        app = create_app(site, _password(ui))
        options = uvicorn.Config(
            app, log_config=None, access_log=False, server_header=False, timeout_graceful_shutdown=_SHUTDOWN_SECONDS
        )
        server = uvicorn.Server(options)
        serving = Thread(target=server.run, args=([listener],), daemon=True)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        # Before the address is given out, so that the first reader does not wait for it.
        _refresh(site)
        serving.start()
        Thread(target=_keep_fresh, args=(site, stopped), daemon=True).start()
        log.info("The console is at %s", address)
        try:
            yield address
        finally:
            stopped.set()
            site.is_behind.set()
            server.should_exit = True
            serving.join()


def _bound(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise PsiError(
            f"The console cannot listen on {host}, port {port}: {error.strerror}. Set another `ui.host` or `ui.port`."
        ) from None


def _password(ui: UiConfig) -> str:
    chosen = ui.password.get_secret_value() if ui.password else ""
    if unset := re.search(r"\$\{(\w+)\}", chosen):
        raise InputError(f"ui.password: the environment variable {unset[1]} is not set.")
    password = chosen or os.environ.get("PSI_UI_PASSWORD")
    if not password:
        # Beside the password that `serve` generates for Prefect, which is a folder that a service can write.
        file = Path(os.environ.get("PREFECT_HOME") or "~/.prefect").expanduser() / "psi-monitor-ui-password"
        password = kept_password(file)
        log.info("The console's password is in %s", file)
        if sys.stdout.isatty():
            print(f"Password: {password}")
    return password


def _keep_fresh(site: Site, stopped: Event) -> None:
    """Judges new results before anyone asks for them, or at once if someone has."""
    while True:
        site.is_behind.wait(_REFRESH_SECONDS)
        site.is_behind.clear()
        if stopped.is_set():
            return
        _refresh(site)


def _refresh(site: Site) -> None:
    try:
        with site.opened() as history:
            site.overviews(history, wait=True)
    except Exception:
        log.debug("The history cannot be read; the pages will say why", exc_info=True)
