"""A run or a backfill as a list of steps. Prefect and --direct both call this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar

from alerts.delivery import deliver
from alerts.judging import raise_alerts
from alerts.lifeline import beat, tell_without_outbox
from alerts.message import Notice
from alerts.settings import Config
from psi_core.config.project import Monitor
from psi_core.errors import HistoryError, PsiError
from psi_core.history.database import History
from psi_core.history.results import Selection, StoredResult, read_results
from psi_core.monitoring.planning import Request
from psi_core.monitoring.steps import Outcome, Watcher, run_monitor
from psi_core.redaction import describe
from psi_core.stats.result import measure_together

T = TypeVar("T")


class Direct:
    """Runs each step as a plain call, and shows nothing."""

    def step(self, name: str, work: Callable[[], T]) -> T:
        return work()

    def progress(self, monitor: str, done: int, total: int) -> None:
        pass


@dataclass
class Summary:
    outcomes: list[Outcome] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    other_problems: list[str] = field(default_factory=list)

    @property
    def problems(self) -> list[str]:
        return [problem for outcome in self.outcomes for problem in outcome.problems] + self.other_problems

    @property
    def only_bad_input(self) -> bool:
        return bool(self.outcomes) and all(outcome.bad_input for outcome in self.outcomes)


def execute(
    config: Config, request: Request, now: datetime, names: Sequence[str] = (), watcher: Watcher | None = None
) -> Summary:
    """Finishes all the work it can. What failed is in the summary."""
    watcher, summary = watcher or Direct(), Summary()
    monitors = [monitor for name in dict.fromkeys(names) for monitor in config.select(name)] or config.select()
    try:
        with History(config.history.get_secret_value()) as history:
            for monitor in monitors:
                summary.outcomes.append(run_monitor(monitor, history, request, now, watcher))
            if request.notify:
                _alert(config, history, summary, now, watcher)
    except HistoryError as error:
        summary.other_problems.append(describe(error))
        if request.notify:
            summary.other_problems += tell_without_outbox(config, monitors, describe(error), now)
    if request.kind == "run" and not summary.problems:
        summary.other_problems += beat(config)
    return summary


def _alert(config: Config, history: History, summary: Summary, now: datetime, watcher: Watcher) -> None:
    summary.notices = watcher.step("judge", lambda: raise_alerts(config, history, summary.outcomes, now))
    # Before delivery, because alerts link to it. They go out without it too.
    if config.report:
        try:
            watcher.step("report", lambda: publish_report(config, history, now))
        except Exception as error:
            summary.other_problems.append(f"report: {describe(error)}")
    try:
        watcher.step("deliver", lambda: _deliver_or_fail(config, history))
    except HistoryError:
        raise
    except PsiError as error:
        summary.other_problems += str(error).splitlines()


def publish_report(config: Config, history: History, now: datetime) -> None:
    from psi_core.report import write_report

    assert config.report
    config.report.folder.mkdir(parents=True, exist_ok=True)
    write_report(config, history, config.report.folder / "index.html", now=now)


def _deliver_or_fail(config: Config, history: History) -> None:
    if problems := deliver(config, history):
        raise PsiError("\n".join(problems))


def stored_results(config: Config, summary: Summary, *, totals_only: bool = False) -> list[StoredResult]:
    """What the history now holds for the periods and factors that the run answered for."""

    def of(history: History, monitor: Monitor, outcome: Outcome) -> list[StoredResult]:
        periods = set(outcome.periods)
        comparisons = ["baseline"] if totals_only else None
        selection = Selection(
            monitor.name, monitor.calendar.length, min(periods), max(periods), None, comparisons, not totals_only
        )
        return [
            result
            for result in read_results(history, selection)
            if result.period in periods and monitor.watches(result.factor) and result.factor not in outcome.failures
        ]

    done = [outcome for outcome in summary.outcomes if outcome.periods and not outcome.error]
    if not done:
        return []
    with History(config.history.get_secret_value()) as history:
        results = [result for outcome in done for result in of(history, outcome.monitor, outcome)]
    measure_together(results)
    return results
