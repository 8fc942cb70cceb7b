"""The commands that put a config on its schedules: serve and deploy. And the console."""

import shlex
from typing import Annotated

from cyclopts import Parameter, validators

from psi_core.logs import get_logger
from psi_monitor.cli.options import (
    DEFAULT_CONFIG,
    ConfigFile,
    project,
)

log = get_logger(__name__)

Port = Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))]
Name = Annotated[str | None, Parameter(help="The deployments' name; by default, the config file's, such as psi.")]
Replace = Annotated[bool, Parameter(help="Take over deployments of this name that run another config file.")]


def serve(
    *,
    config: ConfigFile = DEFAULT_CONFIG,
    port: Port = 4200,
    limit: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    name: Name = None,
    replace: Replace = False,
) -> None:
    """Run each monitor on its schedule, until stopped. If the config has `ui`, serve the console too.

    Parameters
    ----------
    port
        Where Prefect's server and UI listen on 127.0.0.1, when no server is configured. 0 takes any free port.
    limit
        How many flow runs may be under way at once; by default, one more than there are schedules.
    """
    project(config).serve(port=port, limit=limit, name=name, replace=replace)


def ui(*, config: ConfigFile = DEFAULT_CONFIG, host: str | None = None, port: Port | None = None) -> None:
    """Serve the console, until stopped. It reads only the history.

    Parameters
    ----------
    host
        The address to listen on. By default the config's ui.host, or else 127.0.0.1.
    port
        By default the config's ui.port, or else 8200. 0 takes any free port.
    """
    from psi_monitor.ui.server import run_console

    run_console(project(config), host=host, port=port)


def deploy(
    *, config: ConfigFile = DEFAULT_CONFIG, pool: str = "psi-monitor", name: Name = None, replace: Replace = False
) -> None:
    """Register the schedules, and the backfill and baseline flows, with a Prefect work pool.

    Parameters
    ----------
    pool
        The work pool. A process pool is created if there is none of this name.
    """
    deployed = project(config).deploy(pool=pool, name=name, replace=replace)
    log.info(
        f"Deployed {', '.join(deployed)}. Where {config.absolute()} and its environment variables are at hand, "
        "start a worker, with a limit of one more than the number of schedules:\n"
        f"  DO_NOT_TRACK=1 prefect worker start --pool {shlex.quote(pool)} --limit 2"
    )
