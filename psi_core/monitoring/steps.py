"""One monitor's part of a run or a backfill: freeze its baselines, then count and score its periods."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from itertools import groupby
from typing import Protocol, TypeVar

from psi_core.config.project import Monitor
from psi_core.errors import InputError, WarehouseError
from psi_core.history.baselines import BaselineVersion
from psi_core.history.database import History
from psi_core.history.periods import PeriodRecord, read_monitor, read_periods, update_monitor, write_periods
from psi_core.history.runs import finish_run, start_run
from psi_core.monitoring.freezing import Frozen, ensure_baselines
from psi_core.monitoring.planning import Plan, Request, plan_periods
from psi_core.monitoring.readiness import await_ready
from psi_core.monitoring.samples import open_source
from psi_core.monitoring.scoring import store_counts
from psi_core.monitoring.staleness import PERIODS_A_QUERY, stale_periods
from psi_core.monitoring.versions import digest, version_for
from psi_core.redaction import describe_unforeseen
from psi_core.warehouse.counting import Wanted, count
from psi_core.warehouse.source import Source

T = TypeVar("T")
log = logging.getLogger(__name__)
# A backfill commits after each query's periods, which are fewer where they would give more results than this.
_RESULTS_A_COMMIT = 30_000


class Watcher(Protocol):
    """Whoever runs the steps: Prefect makes each a task, and the terminal draws the progress."""

    def step(self, name: str, work: Callable[[], T]) -> T: ...

    def progress(self, monitor: str, done: int, total: int) -> None: ...


@dataclass
class Outcome:
    monitor: Monitor
    periods: list[date] = field(default_factory=list)
    """Those asked for or due, and recent ones that were counted again."""
    no_data: list[date] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    """By factor."""
    error: str | None = None
    """What stopped the whole monitor."""
    bad_input: bool = False

    @property
    def problems(self) -> list[str]:
        by_cause: dict[str, list[str]] = {}
        for factor, cause in self.failures.items():
            by_cause.setdefault(cause, []).append(factor)
        lines = [f"{', '.join(names[:8])}{', …' * (len(names) > 8)}: {cause}" for cause, names in by_cause.items()]
        return [f"{self.monitor.name}: {line}" for line in [*filter(None, [self.error]), *lines]]


def run_monitor(monitor: Monitor, history: History, request: Request, now: datetime, watcher: Watcher) -> Outcome:
    """Does all that it can, and reports failures in the outcome so that other monitors go on."""
    outcome = Outcome(monitor)
    with history.monitor_lock(monitor.name):
        began = time.monotonic()
        run = start_run(history, monitor.name, request.kind, digest(monitor.config.model_dump_json()), now)
        statements: list[str] = []
        try:
            plan = _plan(monitor, history, request, now)
            outcome.periods = list(plan.periods)
            with open_source(monitor) as source:
                statements, ready = source.statements, monitor.config.ready
                late = await_ready(source, ready, plan.periods) if ready and request.kind == "run" else []
                if due := [period for period in plan.periods if period not in late]:
                    frozen = watcher.step(
                        f"baseline {monitor.name}", lambda: ensure_baselines(monitor, history, source, now)
                    )
                    job = _Counting(monitor, history, source, frozen, request, now, outcome)
                    watcher.step(f"count {monitor.name}", lambda: job.run(replace(plan, periods=due), watcher))
                if ready and late:
                    raise WarehouseError(
                        f"The data for {late[0]} was still not ready after {ready.wait}. The next run catches up."
                    )
        except Exception as error:
            log.debug("%s failed", monitor.name, exc_info=True)
            outcome.error = describe_unforeseen(error)
            outcome.bad_input = isinstance(error, InputError)
        finished = now + timedelta(seconds=time.monotonic() - began)
        finish_run(history, run, "\n".join(outcome.problems) or None, statements, finished)
    return outcome


def _plan(monitor: Monitor, history: History, request: Request, now: datetime) -> Plan:
    state, config = read_monitor(history, monitor.name), monitor.config
    since = monitor.calendar.shift(monitor.calendar.latest_due(now, config.lag), -config.catch_up - config.recheck)
    plan = plan_periods(monitor, request, state, read_periods(history, monitor, since), now)
    if request.kind == "run" and state.first_period is None:
        # Before any work, so that even a first run that dies is caught up.
        update_monitor(history, monitor.name, first_period=plan.periods[0])
    elif not request.start and (last := state.alert_cursor):
        missed, resumed = monitor.calendar.shift(last, 1), plan.periods[0]
        if missed < resumed and not read_periods(history, monitor, missed, missed):
            message = "%s: periods from %s until before %s are past `catch_up`. Fill them with `psi-monitor backfill`."
            log.warning(message, monitor.name, missed, resumed)
    return plan


@dataclass(frozen=True)
class _Counting:
    monitor: Monitor
    history: History
    source: Source
    frozen: Frozen
    request: Request
    now: datetime
    outcome: Outcome

    def run(self, plan: Plan, watcher: Watcher) -> None:
        monitor, outcome = self.monitor, self.outcome
        outcome.failures |= self.frozen.failures
        every = sorted([*plan.periods, *plan.rechecked])
        stored = read_periods(self.history, monitor, every[0], every[-1])
        known = {period: stored[period] for period in every if period in stored}
        stale = stale_periods(self.source, self.request, plan, known, self._plan_hash)
        wanted = [period for period in every if period not in stored or period in stale]
        # A period that a backfill counted is not counted again, but alerting has yet to see it.
        unjudged = [stored[p] for p in plan.periods if p not in wanted and not (stored[p].verdict or stored[p].pending)]
        if self.request.notify:
            write_periods(self.history, monitor, unjudged, notify=True)
        done = 0
        watcher.progress(monitor.name, done, len(wanted))
        for periods in self._chunks(wanted):
            stored |= self._count(periods, stored)
            done += len(periods)
            watcher.progress(monitor.name, done, len(wanted))
            log.info("%s: counted up to %s (%d of %d).", monitor.name, periods[-1], done, len(wanted))
        outcome.periods = sorted({*outcome.periods, *wanted})
        outcome.no_data = [period for period in sorted({*plan.periods, *wanted}) if not stored[period].row_count]

    def _versions(self, period: date) -> dict[str, BaselineVersion]:
        return {name: version_for(versions, period) for name, versions in self.frozen.versions.items()}

    def _plan_hash(self, period: date) -> str:
        config = self.monitor.config
        factors = sorted(
            (name, v.version, str(config.thresholds_for(name))) for name, v in self._versions(period).items()
        )
        return digest(factors, config.segments, config.all_comparisons, config.epsilon, sorted(self.frozen.failures))

    def _chunks(self, periods: Sequence[date]) -> Iterator[list[date]]:
        """Runs of periods that share their baseline versions."""
        newest = [versions[-1] for versions in self.frozen.versions.values()]
        results = sum(1 + sum(map(len, v.segments.values())) for v in newest)
        size = max(1, min(PERIODS_A_QUERY, _RESULTS_A_COMMIT // max(results, 1)))
        changes = {v.effective_from for versions in self.frozen.versions.values() for v in versions if v.effective_from}
        for _, group in groupby(periods, key=lambda period: sum(change <= period for change in changes)):
            alike = list(group)
            yield from (alike[start : start + size] for start in range(0, len(alike), size))

    def _count(self, periods: list[date], stored: dict[date, PeriodRecord]) -> dict[date, PeriodRecord]:
        monitor, config, versions = self.monitor, self.monitor.config, self._versions(periods[0])
        wanted = {name: Wanted(config.column(name), v.binning, v.counts) for name, v in versions.items()}
        segments = {
            column: {key: n.rows for v in versions.values() for key, n in v.segments.get(column, {}).items()}
            for column in config.segments
        }
        counted = count(self.source, list(map(monitor.calendar.days, periods)), wanted, segments)
        self.outcome.failures |= counted.failures
        plan, failures = self._plan_hash(periods[0]), self.frozen.failures | counted.failures
        records = {}
        for period, rows in zip(periods, counted.rows, strict=True):
            if not rows and period in stored and stored[period].row_count:
                log.warning("%s: the source no longer has rows for %s; its results are kept.", monitor.name, period)
                records[period] = stored[period]
            else:
                records[period] = PeriodRecord(period, rows, plan, failures, self.now)
        with self.history.transaction():
            store_counts(monitor, self.history, versions, periods, counted)
            write_periods(self.history, monitor, records.values(), notify=self.request.notify)
            if not self.request.notify:
                # Alerting was waiting for these rows, so the next run must see them even if a backfill brought them.
                waiting = [
                    stored[period] for period in periods if period in stored and stored[period].verdict == "waiting"
                ]
                arrived = [now for was in waiting if (now := records[was.period_start]).row_count != was.row_count]
                write_periods(self.history, monitor, arrived, notify=True)
        return records
