"""Runs deployments from this process, each flow run in a child process."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import chdir, redirect_stdout
from pathlib import Path

from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.settings import PREFECT_HOME, get_current_settings, temporary_settings

from flows.console_log import debugging, pass_on_log_format
from flows.scheduling.access import chosen_password, password_file
from flows.scheduling.deployments import deployments_of, log_schedules, refuse_to_replace_others, runs_at_once
from flows.scheduling.server import configured_url, prefect_server, ui_url
from psi_core.config.project import ProjectConfig
from psi_core.logs import get_logger

log = get_logger(__name__)


class _ToOurLog(logging.Handler):
    """Prefect's console is silenced, but its word that a flow run's process died belongs in the service's log."""

    def emit(self, record: logging.LogRecord) -> None:
        log.log(record.levelno, "Prefect: %s", record.getMessage())


def serve(project: ProjectConfig, path: Path, *, name: str, port: int, limit: int | None, replace: bool) -> None:
    """Returns after Ctrl-C or SIGTERM, once the flow runs under way have been stopped."""
    pass_on_log_format()
    deployments = deployments_of(project, path, name)
    is_generated = not (configured_url() or chosen_password())
    with prefect_server(port):
        if is_generated:
            log.info("The server's user:password is in %s.", password_file())
        if not replace:
            refuse_to_replace_others(deployments)
        _run(project, deployments, limit or runs_at_once(project))


def _run(project: ProjectConfig, deployments: Sequence[RunnerDeployment], limit: int) -> None:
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
            logging.getLogger("prefect").addHandler(_ToOurLog(logging.WARNING))
        log_schedules(project)
        log.info("Serving, with Prefect's UI at %s", ui_url())
        # The runner prints tracebacks there when it gives up on a server that has gone.
        with Path(os.devnull).open("w") as nowhere, redirect_stdout(sys.stderr if debugging() else nowhere):
            asyncio.run(runner.start())
