"""The Prefect flows. Their parameters are paths, names, dates and flags, because Prefect stores them."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TypeVar

from prefect import flow, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext

from alerts.rendering.escaping import full_width
from alerts.rendering.inert import inert
from alerts.settings import Config
from flows.baselines import fit_baselines
from flows.pipeline import Direct, Summary, execute, stored_results
from flows.prefect_settings import apply_defaults
from flows.scheduling import backlog
from flows.scheduling.run_logs import logs_to_flow_run
from psi_core.config.loading import load
from psi_core.errors import PsiError
from psi_core.history.results import StoredResult
from psi_core.limits import MAX_NAME_LENGTH
from psi_core.monitoring.freezing import Change
from psi_core.monitoring.planning import Request
from psi_core.monitoring.steps import Watcher
from psi_core.redaction import describe_unforeseen

T = TypeVar("T")
log = logging.getLogger(__name__)
_ARTIFACT_ROWS = 200

# Under a worker, the command line has not done this.
apply_defaults()


class StepsFailedError(PsiError):
    """A flow did all that it could, and some of it failed."""


@dataclass
class Caller:
    """A caller in this process, which draws the progress and wants to know more than Prefect is told."""

    watcher: Watcher = field(default_factory=Direct)
    summary: Summary | None = None
    error: Exception | None = None

    def shield(self, work: Callable[[], T]) -> T:
        """Prefect stores an exception with all that is chained to it, so it gets a redacted copy."""
        try:
            return work()
        except Exception as error:
            self.error = error
        raise PsiError(describe_unforeseen(self.error)) from None


_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


@contextmanager
def called_by(caller: Caller) -> Iterator[None]:
    token = _caller.set(caller)
    try:
        yield
    finally:
        _caller.reset(token)


@dataclass(frozen=True)
class _Tasks:
    """Makes each step a task. No task retries, because the steps own their retries."""

    watcher: Watcher

    def step(self, name: str, work: Callable[[], T]) -> T:
        caller, values = Caller(), list[T]()

        @task(
            name=name.partition(" ")[0],
            task_run_name=name.replace("{", "{{").replace("}", "}}"),
            cache_policy=NO_CACHE,
            persist_result=False,
            retries=0,
        )
        def run() -> None:
            # Not returned, because Prefect would walk through all of it in search of futures.
            values.append(caller.shield(lambda: self.watcher.step(name, work)))

        state = run(return_state=True)
        if caller.error:
            raise caller.error
        state.result()
        return values[0]

    def progress(self, monitor: str, done: int, total: int) -> None:
        self.watcher.progress(monitor, done, total)


def _as_flow(work: Callable[[Caller], None]) -> None:
    in_process = _caller.get()
    caller = in_process or Caller()
    with logs_to_flow_run():
        try:
            caller.shield(lambda: work(caller))
        except PsiError as error:
            if not in_process:
                log.error("%s", error)
            raise


def _fail_on(problems: Sequence[str]) -> None:
    if problems:
        raise StepsFailedError("\n".join(problems))


def _execute(caller: Caller, path: str, request: Request, monitors: Sequence[str]) -> None:
    config, now = load(Path(path), Config), datetime.now(UTC)
    context = FlowRunContext.get()
    if request.kind == "run" and context and context.flow_run and context.flow_run.auto_scheduled:
        backlog.cancel_repeats(context.flow_run, now)
        if monitors and not (monitors := backlog.still_configured(config, monitors)):
            return
    summary = caller.summary = execute(config, request, now, monitors, _Tasks(caller.watcher))
    _publish(stored_results(config, summary, totals_only=True))
    _fail_on(summary.problems)


def _publish(results: list[StoredResult]) -> None:
    def name(text: str) -> str:
        # Prefect's UI reads each cell as Markdown.
        return full_width(inert(text, MAX_NAME_LENGTH))

    table = [
        {
            "monitor": name(result.version.monitor),
            "period": str(result.period),
            "factor": name(result.factor),
            "psi": round(result.psi, 4),
            "severity": result.severity,
            "p_value": float(f"{result.p_value:.2g}"),
            "rows": result.rows,
        }
        for result in sorted(results, key=lambda result: -result.psi)[:_ARTIFACT_ROWS]
    ]
    if table:
        create_table_artifact(table, "psi-results", f"The worst {len(table)} of {len(results):,} results")


@flow(name="psi-daily", persist_result=False)
def daily(config: str, monitors: list[str] | None = None, day: date | None = None) -> None:
    """Score the periods that are due, and alert.

    Args:
        config: The config file's absolute path, on the machine that runs the flow.
        monitors: By default, all.
        day: Score only the period that holds this day.
    """
    request = Request("run", day, day, force=day is not None)
    _as_flow(lambda caller: _execute(caller, config, request, monitors or ()))


@flow(name="psi-backfill", persist_result=False)
def backfill(
    config: str, start: date, end: date, monitors: list[str] | None = None, force: bool = False, notify: bool = False
) -> None:
    """Score every period in a range.

    Args:
        config: The config file's absolute path, on the machine that runs the flow.
        start: The first day.
        end: The last day, included.
        monitors: By default, all.
        force: Count again what is already stored.
        notify: Update incidents and send one digest about where the range ends.
    """
    _as_flow(lambda caller: _execute(caller, config, Request("backfill", start, end, notify, force), monitors or ()))


@flow(name="psi-baseline", persist_result=False)
def baseline(
    config: str,
    reason: str,
    monitor: str | None = None,
    factors: list[str] | None = None,
    effective: date | None = None,
    author: str = "prefect",
) -> None:
    """Fit a new baseline version.

    Args:
        config: The config file's absolute path, on the machine that runs the flow.
        reason: Why; it is kept with the version.
        monitor: May be left out when there is one.
        factors: By default, those whose settings changed or, if none did, all.
        effective: The first period to use it.
        author: Who is doing this.
    """

    def fit() -> None:
        change = Change(datetime.now(UTC), reason, author, effective)
        _fail_on(fit_baselines(load(Path(config), Config), monitor, factors or (), change))

    _as_flow(lambda caller: _Tasks(caller.watcher).step("baseline", fit))
