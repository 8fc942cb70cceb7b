"""The steps as Prefect tasks. There is one for each step of a monitor, never for a factor or a day."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from prefect import task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE

from alerts.raising import Raised
from alerts.rendering.escaping import full_width
from alerts.rendering.sanitize import sanitize
from flows import steps
from flows.baselines import BaselineSummary, fit_baselines
from flows.config import load_config
from flows.pipeline import Steps
from flows.steps import Job
from psi_core.baselines.create import Change
from psi_core.errors import HistoryError, InputError, PsiError
from psi_core.failures import Failure, failure_lines
from psi_core.limits import MAX_NAME_LENGTH
from psi_core.logs import get_logger
from psi_core.redaction import reason_of
from psi_core.runs.monitor_run import MonitorRun
from psi_core.runs.planning import Request
from psi_core.verdicts.judge import Judged

log = get_logger(__name__)
_ARTIFACT_ROWS = 200


class StepsFailedError(PsiError):
    """A task or a flow did all that it could, and some of it failed. `output` is what it would have returned."""

    output: Any = None


def failing_on[T](problems: Sequence[str], output: T) -> T:
    if problems:
        error = StepsFailedError("\n".join(problems))
        error.output = output
        raise error
    return output


def output_of(work: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """What a task or a flow gave, also where Prefect shows it as failed."""
    try:
        return work(*args, **kwargs)
    except StepsFailedError as error:
        return error.output


def redacting[**P, T](work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Prefect stores an exception with all that is chained to it, so it gets a redacted copy."""
    try:
        return work(*args, **kwargs)
    except StepsFailedError:
        raise
    except Exception as error:
        log.debug("A step failed", exc_info=True)
        kind = next((kind for kind in (InputError, HistoryError) if isinstance(error, kind)), PsiError)
        copy = kind(reason_of(error))
    raise copy


@task(name="count", task_run_name="count {monitor}", cache_policy=NO_CACHE, persist_result=False, retries=0)
def count(job: Job, monitor: str, request: Request) -> MonitorRun:
    """Fit missing baselines, then count and store one monitor's periods."""
    run = redacting(steps.count, job, monitor, request)
    return failing_on(run.problems, run)


@task(name="judge", task_run_name="judge", cache_policy=NO_CACHE, persist_result=False, retries=0)
def judge(job: Job, runs: Sequence[MonitorRun]) -> Raised:
    """Update the incidents, and queue each channel's messages."""
    return redacting(steps.judge, job, runs)


@task(name="report", task_run_name="report", cache_policy=NO_CACHE, persist_result=False, retries=0)
def report(job: Job) -> list[Failure]:
    """Write the report to its folder."""
    failures = redacting(steps.report, job)
    return failing_on(failure_lines(failures), failures)


@task(name="deliver", task_run_name="deliver", cache_policy=NO_CACHE, persist_result=False, retries=0)
def deliver(job: Job) -> list[Failure]:
    """Send what waits in the outbox."""
    failures = redacting(steps.deliver, job)
    return failing_on(failure_lines(failures), failures)


@task(name="baseline", task_run_name="baseline", cache_policy=NO_CACHE, persist_result=False, retries=0)
def fit_baseline(config: Path, monitor: str | None, factors: Sequence[str], change: Change) -> BaselineSummary:
    """Fit and store new versions, and close the incidents of the old ones."""
    summary = redacting(lambda: fit_baselines(load_config(config), monitor, factors, change))
    return failing_on(summary.problems, summary)


AS_TASKS = Steps(
    count=partial(output_of, count),
    judge=judge,
    report=partial(output_of, report),
    deliver=partial(output_of, deliver),
)


def publish_results(judgements: Sequence[Judged]) -> None:
    def name(text: str) -> str:
        # Prefect's UI reads each cell as Markdown.
        return full_width(sanitize(text, MAX_NAME_LENGTH))

    table = [
        {
            "monitor": name(j.result.version.monitor),
            "period": str(j.result.period),
            "factor": name(j.result.factor),
            "psi": round(j.result.psi, 4),
            "severity": j.result.severity,
            "verdict": j.verdict,
            "p_value": float(f"{j.result.p_value:.2g}"),
            "rows": j.result.rows,
        }
        for j in sorted(judgements, key=lambda j: -j.result.psi)[:_ARTIFACT_ROWS]
    ]
    if table:
        create_table_artifact(table, "psi-results", f"The worst {len(table)} of {len(judgements):,} results")
