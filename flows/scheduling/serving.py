"""Runs deployments from this process, each flow run in a child process."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import chdir, redirect_stdout
from pathlib import Path

from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.settings import PREFECT_HOME, get_current_settings, temporary_settings

from flows.prefect_settings import debugging

log = logging.getLogger(__name__)


class _Retold(logging.Handler):
    """Prefect's console is silenced, but its word that a flow run's process died belongs in the service's log."""

    def emit(self, record: logging.LogRecord) -> None:
        log.log(record.levelno, "Prefect: %s", record.getMessage())


def serve(deployments: Sequence[RunnerDeployment], limit: int, on_ready: Callable[[], None]) -> None:
    """Returns after Ctrl-C or SIGTERM, once the flow runs under way have been stopped."""
    home = get_current_settings().home.absolute()
    # Prefect imports a flow from the working directory first, where the user may have a `flows` package.
    # It is not a temporary folder, because the system clears those while a service still runs.
    empty = home / "psi-monitor-empty"
    empty.mkdir(parents=True, exist_ok=True)
    with temporary_settings({PREFECT_HOME: home}), chdir(empty):
        # The limit is this process's own. A limit kept by the server can stay taken after a power cut.
        # Schedules are not paused on exit, so that the run missed meanwhile starts with the next `serve`.
        runner = Runner(name="psi-monitor", limit=limit, pause_on_shutdown=False)
        for deployment in deployments:
            runner.add_deployment(deployment)
        signal.signal(signal.SIGINT, runner.handle_sigterm)
        signal.signal(signal.SIGTERM, runner.handle_sigterm)
        if not debugging():
            logging.getLogger("prefect").addHandler(_Retold(logging.WARNING))
        on_ready()
        # The runner prints tracebacks there when it gives up on a server that has gone.
        with Path(os.devnull).open("w") as nowhere, redirect_stdout(sys.stderr if debugging() else nowhere):
            asyncio.run(runner.start())
