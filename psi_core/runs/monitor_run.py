"""One monitor's part of a run or a backfill: plan its periods, fit missing baselines, then count."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta

from psi_core.baselines.create import ensure_baselines
from psi_core.baselines.periods import ensure_baseline_periods
from psi_core.baselines.samples import remembered_source
from psi_core.config.project import Monitor
from psi_core.config.values import duration_text
from psi_core.errors import InputError, PsiError, WarehouseError
from psi_core.failures import Failure, failure_lines
from psi_core.hashing import short_hash
from psi_core.history.database import History
from psi_core.history.owners import is_refused
from psi_core.history.periods import read_monitor, read_periods, update_monitor, write_periods
from psi_core.history.results import Selection
from psi_core.history.runs import finish_run, start_run
from psi_core.logs import get_logger
from psi_core.outcomes.cohorts import count_outcomes
from psi_core.redaction import reason_of
from psi_core.runs.counting import PeriodCounter
from psi_core.runs.identity import claim
from psi_core.runs.planning import Plan, Request, plan_periods
from psi_core.runs.privacy import set_personal_aside
from psi_core.runs.readiness import late_periods
from psi_core.runs.undated import require_dated_rows
from psi_core.runs.verifying import updated_in_place
from psi_core.verdicts.judge import Judge, Judged
from psi_core.warehouse.source import Source
from psi_core.wording import Text, phrase

log = get_logger(__name__)


@dataclass
class MonitorRun:
    """What one monitor's part of a run came to. It holds no secret."""

    monitor: str
    periods: list[date] = field(default_factory=list)
    """Those asked for or due, and earlier ones that were counted again and came out differently."""
    no_data: list[date] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    bad_input: bool = False
    is_recorded: bool = True
    """False if its failure can be no incident, because the monitor of that name in the history is another config's."""

    def stop(self, error: BaseException) -> None:
        self.failures.insert(0, Failure("monitor", "", reason_of(error)))
        self.bad_input = isinstance(error, InputError)

    @property
    def error(self) -> Text | None:
        """What stopped the whole monitor."""
        return next((failure.reason for failure in self.failures if failure.scope == "monitor"), None)

    @property
    def problems(self) -> list[str]:
        return [f"{self.monitor}: {line}" for line in failure_lines(self.failures)]

    def read_results(self, monitor: Monitor, history: History, *, totals: bool) -> list[Judged]:
        """What the history now holds for the periods and factors that the run answered for."""
        first, last, periods = self.periods[0], self.periods[-1], set(self.periods)
        selection = Selection.totals(monitor, first, last) if totals else Selection.of(monitor, start=first, end=last)
        failed = {failure.name for failure in self.failures if failure.scope == "factor"}
        return [
            j
            for j in Judge(monitor, history, first).read(selection)
            if j.result.period in periods and monitor.watches(j.result.factor) and j.result.factor not in failed
        ]


def run_monitor(monitor: Monitor, history: History, request: Request, now: datetime) -> MonitorRun:
    """Does all that it can, and returns its failures so that other monitors go on."""
    run = MonitorRun(monitor.name)
    with history.monitor_lock(monitor.name):
        began, refusal = time.monotonic(), None
        try:
            claim(monitor, history)
        except PsiError as error:
            refusal = error
        if refusal and is_refused(history, monitor):
            run.stop(refusal)
            run.is_recorded = False
            return run
        number = start_run(history, monitor.name, request.kind, short_hash(monitor.config.model_dump_json()), now)
        statements: list[str] = []
        try:
            plan = _plan(monitor, history, request, now)
            run.periods = list(plan.periods)
            if refusal:
                raise refusal
            with remembered_source(monitor, history) as source:
                statements = source.statements
                _count(monitor, history, source, request=request, plan=plan, run=run, now=now)
        except Exception as error:
            log.debug("%s failed", monitor.name, exc_info=True)
            run.stop(error)
        run.failures = list(dict.fromkeys(run.failures))
        finish_run(history, number, run.failures, statements, now + timedelta(seconds=time.monotonic() - began))
    return run


def _count(
    monitor: Monitor, history: History, source: Source, *, request: Request, plan: Plan, run: MonitorRun, now: datetime
) -> None:
    ready = monitor.config.ready
    late = late_periods(source, ready, plan.periods) if ready and request.kind == "run" else []
    if due := [period for period in plan.periods if period not in late]:
        baselines = ensure_baselines(monitor, history, source, now)
        set_personal_aside(baselines)
        run.failures += baselines.failures
        ensure_baseline_periods(monitor, history, source, baselines.versions, now)
        counter = PeriodCounter(
            monitor=monitor, history=history, source=source, baselines=baselines, request=request, now=now
        )
        plan, is_scheduled = replace(plan, periods=due), request == Request("run")
        if is_scheduled:
            plan = replace(plan, updated=updated_in_place(monitor, history, source, baselines.versions, plan))
        rows = counter.count(plan, run.failures)
        if request.notify:
            _record_failures(monitor, history, due[-1], baselines.failures)
        run.periods = sorted({*run.periods, *rows})
        run.no_data = [period for period in rows if not rows[period]]
        asked = due if request.start else []
        run.failures += count_outcomes(
            monitor, history, source, baselines.versions, asked=asked, recounted=rows, force=request.force, now=now
        )
        if is_scheduled:
            require_dated_rows(monitor, history, source, due, sum(rows[period] for period in due))
    if ready and late:
        raise WarehouseError(phrase("error.not_ready", period=late[0], wait=duration_text(ready.wait)))


def _record_failures(monitor: Monitor, history: History, period: date, failures: Sequence[Failure]) -> None:
    """A period that has lost its rows is not counted again, but its record must still say what fails now."""
    record = read_periods(history, monitor, period, period)[period]
    if new := [failure for failure in failures if failure.name not in {known.name for known in record.failures}]:
        write_periods(history, monitor, [replace(record, failures=[*record.failures, *new])], notify=True)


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
