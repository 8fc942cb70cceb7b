"""Prefect's server on loopback, as a child process that ends when its parent closes stdin, or dies.

Prefect's own temporary server will not do: it guesses a port, so that one run can end up on another's
server; two of them race to migrate a new database; and it outlives a parent that is killed.

Arguments: the port (0 for any), then `full` or `temporary`. Its password comes on stdin, as a line of JSON.
It prints one line: its URL, or what went wrong.
"""

import gc
import json
import os
import socket
import sys
import threading

import uvicorn
from filelock import FileLock
from prefect import settings
from prefect.context import refresh_global_settings_context

from psi_core.redaction import describe

_SECONDS_TO_FINISH_REQUESTS = 3


class _Server(uvicorn.Server):
    url = ""

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        with FileLock(settings.get_current_settings().home / "psi-monitor-start.lock"):
            await super().startup(sockets)
        if self.started:
            print(self.url, file=sys.__stdout__, flush=True)

    def stop_with_parent(self) -> None:
        os.read(sys.stdin.fileno(), 1)
        self.should_exit = True


def fill_in_settings(url: str) -> None:
    """Only what the user has set nowhere: not in the environment, a profile or a prefect.toml."""
    current = settings.get_current_settings()
    chosen = current.to_environment_variables(exclude_unset=True)
    defaults = {
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        # Relative, so that the UI also works through an SSH tunnel.
        "PREFECT_SERVER_UI_API_URL": "/api",
        # Prefect would unpack the UI among the installed packages, which a service may not write to.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(current.home / "ui"),
        # Prefect would let any web page that is open on this machine call the API.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": url,
    }
    os.environ.update({name: value for name, value in defaults.items() if name not in chosen})
    refresh_global_settings_context()


def _serve(port: int, *, temporary: bool) -> None:
    listener = socket.create_server(("127.0.0.1", port))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    fill_in_settings(url)
    # What is loaded here lives as long as the process, so looking for garbage in it only costs time.
    gc.disable()
    from prefect.server.api.server import create_app

    # The imports take seconds, and the parent makes its own meanwhile. If it has gone, this fails.
    os.environ["PREFECT_SERVER_API_AUTH_STRING"] = json.loads(sys.stdin.readline())
    refresh_global_settings_context()
    app = create_app(ephemeral=temporary, final=True)
    gc.freeze()
    gc.enable()
    server = _Server(
        uvicorn.Config(app, log_level="warning", lifespan="on", timeout_graceful_shutdown=_SECONDS_TO_FINISH_REQUESTS)
    )
    server.url = url
    threading.Thread(target=server.stop_with_parent, daemon=True).start()
    server.run([listener])


if __name__ == "__main__":
    # Only the one line goes to the parent.
    sys.stdout = sys.stderr
    try:
        _serve(int(sys.argv[1]), temporary=sys.argv[2] == "temporary")
    except Exception as error:
        print(describe(error), file=sys.__stdout__, flush=True)
        sys.exit(1)
    # The server has shut down, and the parent would wait most of a second more for Python to free Prefect's modules.
    os._exit(0)
