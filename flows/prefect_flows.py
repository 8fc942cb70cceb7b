"""The Prefect flows. Their parameters are paths, names, dates and flags, because Prefect stores them."""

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

from alerts.rendering.escaping import full_width
from alerts.settings import Config
from flows.baselines import fit_baselines
from flows.pipeline import Direct, Summary, execute, stored_results
from psi_core.config.loading import load
from psi_core.errors import PsiError
from psi_core.monitoring.freezing import Change
from psi_core.monitoring.planning import Request
from psi_core.monitoring.steps import Watcher
from psi_core.redaction import describe

T = TypeVar("T")
_ARTIFACT_ROWS = 200


@dataclass
class Caller:
    """A caller in this process, which draws the progress and wants the summary even of a failed flow."""

    watcher: Watcher = field(default_factory=Direct)
    summary: Summary | None = None


_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


@contextmanager
def called_by(caller: Caller) -> Iterator[None]:
    token = _caller.set(caller)
    try:
        yield
    finally:
        _caller.reset(token)


def _redacted(work: Callable[[], T]) -> T:
    """Prefect stores an exception with all that is chained to it."""
    try:
        return work()
    except Exception as error:
        failure = (type(error) if isinstance(error, PsiError) else PsiError)(describe(error))
    raise failure


@dataclass(frozen=True)
class _Tasks:
    caller: Caller

    def step(self, name: str, work: Callable[[], T]) -> T:
        @task(
            name=name.partition(" ")[0],
            task_run_name=name.replace("{", "{{").replace("}", "}}"),
            cache_policy=NO_CACHE,
            persist_result=False,
        )
        def run() -> T:
            return _redacted(work)

        return run()

    def progress(self, monitor: str, done: int, total: int) -> None:
        self.caller.watcher.progress(monitor, done, total)


def _execute(path: str, request: Request, monitors: Sequence[str] | None) -> None:
    caller = _caller.get() or Caller()
    config = load(Path(path), Config)
    summary = caller.summary = execute(config, request, datetime.now(UTC), monitors or (), _Tasks(caller))
    worst = sorted(stored_results(config, summary, totals_only=True), key=lambda result: -result.psi)
    table = [
        {
            "monitor": full_width(result.version.monitor),
            "period": str(result.period),
            "factor": full_width(result.factor),
            "psi": round(result.psi, 4),
            "severity": result.severity,
            "p_value": float(f"{result.p_value:.2g}"),
            "rows": result.rows,
        }
        for result in worst[:_ARTIFACT_ROWS]
    ]
    if table:
        create_table_artifact(table, "psi-results", f"The worst {len(table)} of {len(worst):,} results")
    if summary.problems:
        raise PsiError("\n".join(summary.problems))


@flow(name="psi-daily", persist_result=False)
def daily(config: str, monitors: list[str] | None = None, day: date | None = None) -> None:
    """Score the periods that are due, or the one that holds `day`, and alert."""
    _redacted(lambda: _execute(config, Request("run", day, day, force=day is not None), monitors))


@flow(name="psi-backfill", persist_result=False)
def backfill(
    config: str, start: date, end: date, monitors: list[str] | None = None, force: bool = False, notify: bool = False
) -> None:
    """Score every period from `start` to `end`. It alerts only with `notify`."""
    _redacted(lambda: _execute(config, Request("backfill", start, end, notify, force), monitors))


@flow(name="psi-baseline", persist_result=False)
def baseline(
    config: str,
    reason: str,
    monitor: str | None = None,
    factors: list[str] | None = None,
    effective: date | None = None,
    author: str = "prefect",
) -> None:
    """Fit a new baseline version."""

    def fit() -> None:
        change = Change(datetime.now(UTC), reason, author, effective)
        if problems := fit_baselines(load(Path(config), Config), monitor, factors or (), change):
            raise PsiError("\n".join(problems))

    _Tasks(Caller()).step("baseline", fit)
