"""Starts a run, a backfill or the scheduler from a config file, which may have errors."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NoReturn, get_args

from alerts.outbox.stopped import tell_of_stops, told_of
from flows.config import Config
from flows.pipeline import RunSummary, Steps, execute
from flows.salvage import Salvage, salvage
from psi_core.config.loading import load_for_reading
from psi_core.config.periods import PeriodLength
from psi_core.errors import PsiError
from psi_core.failures import Failure, failure_lines
from psi_core.history.database import open_history
from psi_core.history.runs import record_unstarted
from psi_core.logs import get_logger
from psi_core.redaction import describe
from psi_core.runs.planning import Request, requested_periods
from psi_core.wording import phrase

log = get_logger(__name__)


def start_run(
    path: Path, request: Request, names: Sequence[str], now: datetime, *, direct: bool
) -> tuple[Config, RunSummary]:
    """Gives the part of the config that could run, and what came of it."""
    salvaged = salvage(path)
    _require_a_healthy_monitor(salvaged, names, request, now)
    # Bad usage is refused before Prefect spends seconds on starting.
    monitors = [salvaged.config.one(name) for name in names] or salvaged.config.select()
    shortest = min(monitors, key=lambda monitor: get_args(PeriodLength).index(monitor.calendar.length))
    requested_periods(shortest, request, now)
    if direct:
        return salvaged.config, execute_file(salvaged, request, now, names, Steps())

    from flows.scheduling.calling import call_run
    from flows.scheduling.server import NoServerError

    try:
        return salvaged.config, call_run(path, request, list(names))
    except NoServerError as error:
        _give_up(salvaged, names, error, request, now)


def whole_config(path: Path, now: datetime) -> Config:
    """A scheduler does not start on a config with errors, and tells the channels that can still be read."""
    salvaged = salvage(path)
    if salvaged.error:
        _give_up(salvaged, (), salvaged.error, Request("run"), now)
    return salvaged.config


def execute_file(salvaged: Salvage, request: Request, now: datetime, names: Sequence[str], step: Steps) -> RunSummary:
    """Runs the monitors that a config's errors leave, and tells of the errors. Raises if they leave none."""
    _require_a_healthy_monitor(salvaged, names, request, now)
    faults = salvaged.faults(names)
    if salvaged.error and not faults:
        log.warning("%s", salvaged.error)
    if request.notify and not salvaged.error:
        # Such as the file itself, or a monitor whose name was at fault.
        gone = told_of(salvaged.config) - {monitor.name for monitor in salvaged.config.monitors}
        _warn_of(tell_of_stops(salvaged.config, {}, now, mended=gone))
    return execute(salvaged.config, request, now, salvaged.healthy(names), step=step, faults=faults)


def _warn_of(failures: Sequence[Failure]) -> None:
    for line in failure_lines(failures):
        log.warning("%s", line)


def _require_a_healthy_monitor(salvaged: Salvage, names: Sequence[str], request: Request, now: datetime) -> None:
    if salvaged.error and not (salvaged.config.monitors and salvaged.healthy(names)):
        _give_up(salvaged, names, salvaged.error, request, now)


def _give_up(salvaged: Salvage, names: Sequence[str], error: PsiError, request: Request, now: datetime) -> NoReturn:
    """A run that cannot start still tells someone."""
    if request.notify:
        reason = phrase("guard.no_server", problem=describe(error))
        errors = salvaged.faults(names) if error is salvaged.error else dict.fromkeys(salvaged.healthy(names), reason)
        _warn_of(tell_of_stops(salvaged.config, errors, now))
        # So that `status` fails, which reads the config in this way and without its variables.
        with suppress(PsiError):
            config = load_for_reading(Path(salvaged.config.file))
            with open_history(config, create=False) as history:
                record_unstarted(history, config.file, errors, request.kind, now)
    raise error
