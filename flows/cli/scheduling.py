"""The commands that put a config on its schedules: serve and deploy."""

import logging
import os
import shlex
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from flows.cli.options import DEFAULT_CONFIG, ConfigFile, load_config
from psi_core.errors import InputError

if TYPE_CHECKING:
    from psi_core.config.project import Project

log = logging.getLogger(__name__)
RUNS_AT_ONCE = 2

Name = Annotated[str | None, Parameter(help="The deployments' name; by default, the config file's, such as psi.")]
Replace = Annotated[bool, Parameter(help="Take over deployments of this name that run another config file.")]


def serve(
    *,
    config: ConfigFile = DEFAULT_CONFIG,
    port: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))] = 4200,
    limit: Annotated[int, Parameter(validator=validators.Number(gte=1))] = RUNS_AT_ONCE,
    name: Name = None,
    replace: Replace = False,
) -> None:
    """Run each monitor on its schedule, until stopped.

    Parameters
    ----------
    port
        Where Prefect's server and UI listen on 127.0.0.1, when no server is configured. 0 takes any free port.
    limit
        How many flow runs may be under way at once.
    """
    project = load_config(config)
    from flows.cli.prefect_calls import prefect_errors
    from flows.scheduling import deployments, serving
    from flows.scheduling.server import prefect_server, ui_url

    def announce() -> None:
        _tell_schedules(project)
        log.info("Serving, with Prefect's UI at %s", ui_url())

    _pass_on_log_format()
    served = deployments.deployments_of(project, config, name or config.stem)
    with prefect_errors(), prefect_server(port):
        if not replace:
            deployments.refuse_to_replace_others(served)
        serving.serve(served, limit, announce)


def deploy(
    *, config: ConfigFile = DEFAULT_CONFIG, pool: str = "psi-monitor", name: Name = None, replace: Replace = False
) -> None:
    """Register the schedules, and the backfill and baseline flows, with a Prefect work pool.

    Parameters
    ----------
    pool
        The work pool. A process pool is created if there is none of this name.
    """
    from psi_core.config.loading import load_for_reading

    # The secrets are the worker's business.
    project = load_for_reading(config)
    from flows.cli.prefect_calls import prefect_errors
    from flows.scheduling import deployments
    from flows.scheduling.server import configured_url, prefect_server

    deployments.check_name(pool, "--pool")
    wanted = deployments.deployments_of(project, config, name or config.stem)
    if not configured_url():
        raise InputError("No Prefect server is configured. Set PREFECT_API_URL, or use `serve`, which starts one.")
    with prefect_errors(), prefect_server():
        if not replace:
            deployments.refuse_to_replace_others(wanted)
        deployments.register(wanted, pool)
    _tell_schedules(project)
    log.info(
        "Deployed %s. Where %s and its environment variables are at hand, start a worker:\n"
        "  DO_NOT_TRACK=1 prefect worker start --pool %s --limit %d",
        *(", ".join(each.full_name for each in wanted), config.absolute(), shlex.quote(pool), RUNS_AT_ONCE),
    )


def _tell_schedules(project: "Project") -> None:
    from flows.scheduling.deployments import monitors_by_schedule

    for cron, monitors in monitors_by_schedule(project).items():
        log.info("'%s' in %s: %s", cron, project.timezone, ", ".join(monitors))


def _pass_on_log_format() -> None:
    """Flow runs are child processes, whose lines join this one's."""
    from pythonjsonlogger.json import JsonFormatter

    as_json = any(isinstance(handler.formatter, JsonFormatter) for handler in logging.getLogger("flows").handlers)
    os.environ["PSI_LOG_FORMAT"] = "json" if as_json else "plain"
