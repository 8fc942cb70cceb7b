"""A config as three Prefect deployments. They hold its path, monitor names and schedules, and nothing else of it."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from cronsim import CronSim
from prefect import Flow
from prefect.client.orchestration import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.schedules import Cron, Schedule
from prefect.server.schemas.schedules import CronSchedule
from prefect.types.entrypoint import EntrypointType
from prefect.utilities.asyncutils import run_coro_as_sync
from prefect.workers.process import ProcessWorker

from flows import prefect_flows
from flows.scheduling.server import configured_url, prefect_server
from psi_core.config.project import ProjectConfig
from psi_core.errors import InputError
from psi_core.logs import get_logger

log = get_logger(__name__)
_NOT_IN_NAMES = "/%&><"
_RUNS_COMPARED, _A_START = 100, datetime(2026, 1, 1, second=30, tzinfo=UTC)


def monitors_by_schedule(project: ProjectConfig) -> dict[str, list[str]]:
    """Monitors that share a schedule share a flow run, and so a digest."""
    groups: dict[str, list[str]] = {}
    for monitor in project.monitors:
        groups.setdefault(" ".join(monitor.schedule.split()), []).append(monitor.name)
    return groups


def runs_at_once(project: ProjectConfig) -> int:
    """So that no schedule waits for another, nor for a backfill."""
    return len(monitors_by_schedule(project)) + 1


def check_name(name: str, option: str) -> None:
    if not name.strip() or set(name) & set(_NOT_IN_NAMES):
        raise InputError(f"Prefect refuses the name '{name}'. Give {option} one without any of {_NOT_IN_NAMES}.")


def deployments_of(project: ProjectConfig, path: Path, name: str) -> list[RunnerDeployment]:
    """They belong to no work pool yet."""
    check_name(name, "--name")

    def of(flow: Flow[..., Any], schedules: list[Schedule] | None = None) -> RunnerDeployment:
        deployment = RunnerDeployment.from_flow(
            flow,
            name,
            schedules=schedules,
            parameters={"config": str(path.absolute())},
            tags=["psi-monitor"],
            version=version("psi-monitor"),
            # Otherwise Prefect stores the git remote of the working directory, which may hold a token.
            version_type="prefect:simple",  # type: ignore[arg-type]  # The enum is private.
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        # Set, not left out, so that `serve` takes a deployment back from a pool.
        deployment.work_pool_name = None
        return deployment

    groups = monitors_by_schedule(project).items()
    schedules = [_schedule(cron, monitors, project.timezone) for cron, monitors in groups]
    return [of(prefect_flows.daily, schedules), of(prefect_flows.backfill), of(prefect_flows.baseline)]


def _schedule(cron: str, monitors: list[str], zone: str) -> Schedule:
    """Worded so that Prefect keeps it as cron does, which is how `status` reads it."""
    minute, hour, day, month, weekday = cron.split()
    # Prefect writes the last Friday as L5.
    theirs = " ".join([minute, hour, day, month, re.sub(r"(?i)(\d)L", r"L\1", weekday)])
    # In cron, a day field that starts with * narrows the other one instead of adding to it.
    day_or = not (day.startswith("*") or weekday.startswith("*"))
    with suppress(ValueError):
        kept = run_coro_as_sync(
            CronSchedule(cron=theirs, timezone="UTC", day_or=day_or).get_dates(_RUNS_COMPARED, _A_START)
        )
        if kept == list(islice(CronSim(cron, _A_START), _RUNS_COMPARED)):
            return Cron(theirs, timezone=zone, day_or=day_or, parameters={"monitors": monitors})
    raise InputError(f"{monitors[0]}: Prefect cannot keep the schedule '{cron}' as cron does. Try '17 8 * * *'.")


def refuse_to_replace_others(deployments: Sequence[RunnerDeployment]) -> None:
    """Most configs are called psi.yaml, and one team's must not silently end another's schedules."""
    with get_client(sync_client=True) as client:
        for deployment in deployments:
            try:
                other = client.read_deployment_by_name(deployment.full_name).parameters.get("config")
            except ObjectNotFound:
                continue
            if other != deployment.parameters["config"]:
                raise InputError(
                    f"The deployment {deployment.full_name} runs another config, {other}. "
                    "Choose another --name or, if the config has moved, add --replace."
                )


def log_schedules(project: ProjectConfig) -> None:
    for cron, monitors in monitors_by_schedule(project).items():
        log.info("'%s' in %s: %s", cron, project.timezone, ", ".join(monitors))


def deploy(project: ProjectConfig, path: Path, *, name: str, pool: str, replace: bool) -> list[str]:
    check_name(pool, "--pool")
    wanted = deployments_of(project, path, name)
    if not configured_url():
        raise InputError("No Prefect server is configured. Set PREFECT_API_URL, or use `serve`, which starts one.")
    with prefect_server():
        if not replace:
            refuse_to_replace_others(wanted)
        _register(wanted, pool)
    log_schedules(project)
    return [deployment.full_name for deployment in wanted]


def _register(deployments: Sequence[RunnerDeployment], pool: str) -> None:
    """Creates a process pool of that name if there is none."""
    # A worker hands its own environment to each run, so secrets need no place here.
    variables: dict[str, Any] = {"env": {"DO_NOT_TRACK": os.environ.get("DO_NOT_TRACK", "1")}}
    with get_client(sync_client=True) as client:
        try:
            kind = client.read_work_pool(pool).type
        except ObjectNotFound:
            template = ProcessWorker.get_default_base_job_template()
            kind = client.create_work_pool(WorkPoolCreate(name=pool, type="process", base_job_template=template)).type
    if kind == "process":
        # An empty temporary folder, whatever the pool's default: a `flows` package in that would hide ours.
        variables["working_dir"] = None
    for deployment in deployments:
        deployment.model_copy(update={"work_pool_name": pool, "job_variables": variables}).apply()
