"""A run or a backfill as a list of steps. Prefect and --direct both call this."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from alerts.message import Notice
from alerts.outbox.heartbeat import send_heartbeat
from alerts.outbox.stopped import tell_of_stops
from alerts.raising import Raised
from flows import steps
from flows.config import Config
from flows.steps import Job
from flows.turns import Turn, Turns
from psi_core.config.project import Monitor
from psi_core.errors import HistoryError
from psi_core.failures import Failure, failure_lines
from psi_core.history.database import History, open_history
from psi_core.history.runs import record_unstarted, usual_duration
from psi_core.redaction import reason_of
from psi_core.runs.monitor_run import MonitorRun
from psi_core.runs.planning import Request
from psi_core.runs.readiness import pause_for
from psi_core.wording import Text

_GRACE = timedelta(seconds=10)
_TOO_SLOW_TO_AWAIT = timedelta(minutes=2)


@dataclass(frozen=True)
class Steps:
    """The plain functions, unless Prefect puts its tasks in their place."""

    count: Callable[[Job, str, Request], MonitorRun] = steps.count
    judge: Callable[[Job, Sequence[MonitorRun]], Raised] = steps.judge
    report: Callable[[Job], list[Failure]] = steps.report
    deliver: Callable[[Job], list[Failure]] = steps.deliver


@dataclass
class RunSummary:
    """What a run or a backfill came to. It holds no secret."""

    monitors: list[MonitorRun] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    """Of the config, the history, routes, the report, the channels and the heartbeat. Each monitor lists its own."""

    @property
    def problems(self) -> list[str]:
        """Every failure, in English."""
        return [problem for run in self.monitors for problem in run.problems] + failure_lines(self.failures)

    @property
    def counted(self) -> list[MonitorRun]:
        """The monitors that have results to show."""
        return [run for run in self.monitors if run.periods and not run.error]

    @property
    def only_bad_input(self) -> bool:
        has_bad_config = any(failure.scope == "config" for failure in self.failures)
        return has_bad_config or (bool(self.monitors) and all(run.bad_input for run in self.monitors))


def execute(
    config: Config,
    request: Request,
    now: datetime,
    names: Sequence[str] = (),
    *,
    step: Steps = Steps(),
    faults: Mapping[str, Text] = {},
) -> RunSummary:
    """Finishes all the work it can. What failed is in the summary, with the config's own `faults`."""
    monitors = [config.one(name) for name in dict.fromkeys(names)] or config.select()
    summary = RunSummary(failures=[Failure("config", "", reason) for reason in faults.values()])
    if request.notify:
        summary.failures += tell_of_stops(config, faults, now)
    try:
        with open_history(config) as history:
            _count_and_alert(Job(config, history, now), monitors, request, step, summary)
            record_unstarted(history, config.file, faults, request.kind, now)
    except HistoryError as error:
        summary.failures.append(Failure("history", "", error.reason))
        if request.notify:
            summary.failures += tell_of_stops(config, {m.name: reason_of(error) for m in monitors}, now)
    if request.kind == "run" and not summary.problems:
        summary.failures += send_heartbeat(config)
    return summary


def _count_and_alert(job: Job, monitors: Sequence[Monitor], request: Request, step: Steps, summary: RunSummary) -> None:
    began, names = time.monotonic(), [monitor.name for monitor in monitors]

    def count(name: str) -> MonitorRun | timedelta:
        waited = timedelta(seconds=time.monotonic() - began)
        if pause := pause_for(job.config.one(name), request, job.now, waited):
            return pause
        run = step.count(job, name, request)
        summary.monitors.append(run)
        return run

    def alert(runs: Sequence[MonitorRun]) -> None:
        if request.notify:
            _alert(job, runs, step, summary)

    turns = [Turn(m.name, _server(m), _patience(job.history, m, request)) for m in monitors]
    Turns(turns, count, alert).take()
    summary.monitors.sort(key=lambda run: names.index(run.monitor))


def _server(monitor: Monitor) -> str:
    """Empty for what this process reads itself, such as files."""
    url = monitor.config.source.url
    return url.get_secret_value().partition("://")[2].rpartition("@")[2].partition("/")[0] if url else ""


def _patience(history: History, monitor: Monitor, request: Request) -> float:
    """How many seconds the other monitors wait for this one, to share a digest with it."""
    if request.kind == "backfill":
        return math.inf
    usual = usual_duration(history, monitor.name)
    return (_GRACE + 2 * usual if usual <= _TOO_SLOW_TO_AWAIT else _GRACE).total_seconds()


def _alert(job: Job, runs: Sequence[MonitorRun], step: Steps, summary: RunSummary) -> None:
    raised = step.judge(job, [run for run in runs if run.is_recorded])
    summary.notices += raised.notices
    summary.failures += raised.failures
    # Before delivery, because alerts link to it.
    if job.config.report:
        summary.failures += step.report(job)
    summary.failures += step.deliver(job)
    errors = {run.monitor: run.error for run in runs if run.error and not run.is_recorded}
    errors |= {failure.name: failure.reason for failure in raised.failures if failure.scope == "monitor"}
    mended = [run.monitor for run in runs if run.monitor not in errors]
    summary.failures += tell_of_stops(job.config, errors, job.now, mended)
