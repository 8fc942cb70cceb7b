"""The Prefect flows. Their parameters are paths, names, dates and flags, because Prefect stores them.

Each returns a summary that holds no secret. If a step failed, it finishes the others and then raises
`StepsFailedError`, whose `output` is that summary.
"""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from pathlib import Path

from prefect import flow
from prefect.context import FlowRunContext

from flows import tasks
from flows.baselines import BaselineSummary
from flows.pipeline import RunSummary
from flows.prefect_settings import apply_defaults
from flows.salvage import salvage
from flows.scheduling import backlog
from flows.scheduling.run_logs import logs_to_flow_run
from flows.starting import execute_file
from psi_core.baselines.create import Change
from psi_core.history.database import open_history
from psi_core.runs.planning import Request

# Under a worker, the command line has not done this.
apply_defaults()


@flow(name="psi-daily", persist_result=False)
def daily(config: str, monitors: list[str] | None = None, day: date | None = None) -> RunSummary:
    """Score the periods that are due, and alert.

    Args:
        config: The config file's absolute path, on the machine that runs the flow.
        monitors: By default, all.
        day: Score only the period that holds this day.
    """
    with logs_to_flow_run():
        return tasks.redacting(_run, Path(config), Request.for_run(day), monitors or ())


@flow(name="psi-backfill", persist_result=False)
def backfill(
    config: str, start: date, end: date, monitors: list[str] | None = None, force: bool = False, notify: bool = False
) -> RunSummary:
    """Score every period in a range.

    Args:
        config: The config file's absolute path, on the machine that runs the flow.
        start: The first day.
        end: The last day, included.
        monitors: By default, all.
        force: Count again what is already stored.
        notify: Update incidents and send one digest about where the range ends.
    """
    request = Request("backfill", start, end, notify=notify, force=force)
    with logs_to_flow_run():
        return tasks.redacting(_run, Path(config), request, monitors or ())


@flow(name="psi-baseline", persist_result=False)
def baseline(
    config: str,
    reason: str,
    monitor: str | None = None,
    factors: list[str] | None = None,
    effective: date | None = None,
    author: str = "prefect",
) -> BaselineSummary:
    """Fit a new baseline version.

    Args:
        config: The config file's absolute path, on the machine that runs the flow.
        reason: Why; it is kept with the version.
        monitor: May be left out when there is one.
        factors: By default, those whose settings changed or, if none did, all.
        effective: The first period to use it.
        author: Who is doing this.
    """
    with logs_to_flow_run():
        change = Change(datetime.now(UTC), reason, author, effective)
        return tasks.fit_baseline(Path(config), monitor, factors or (), change)


def _run(path: Path, request: Request, monitors: Sequence[str]) -> RunSummary:
    found, now = salvage(path), datetime.now(UTC)
    config = found.config
    context = FlowRunContext.get()
    if request.kind == "run" and context and context.flow_run and context.flow_run.auto_scheduled:
        backlog.cancel_repeats(context.flow_run, now)
        if config.monitors and monitors and not (monitors := backlog.still_configured(found, monitors)):
            return RunSummary()
    summary = execute_file(found, request, now, monitors, tasks.AS_TASKS)
    if summary.counted:
        with open_history(config) as history:
            results = [run.read_results(config.one(run.monitor), history, totals=True) for run in summary.counted]
        tasks.publish_results([judgement for judgements in results for judgement in judgements])
    return tasks.failing_on(summary.problems, summary)
