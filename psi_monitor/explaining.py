"""Finds the monitor and the window that a request to explain a factor means, or says why it has no result."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime

from psi_core.config.project import Monitor
from psi_core.errors import InputError, did_you_mean
from psi_core.explain import Explanation, explain, explain_window
from psi_core.explain.cohorts import latest_cohorts
from psi_core.history.baselines import read_baselines
from psi_core.history.database import History
from psi_core.history.incidents import read_incidents
from psi_core.history.periods import PeriodRecord, read_periods
from psi_core.history.results import Selection, latest_period
from psi_core.stats.comparisons import BASELINE
from psi_core.stats.segments import TOTAL, Segment
from psi_core.verdicts.judge import Judge
from psi_core.windows.window import Window
from psi_core.wording import Text, phrase


def explain_factor(
    history: History,
    monitors: Sequence[Monitor],
    factor: str,
    window: Window | None,
    *,
    against: Window | None,
    segment: Segment,
    now: datetime,
) -> Explanation:
    latest = {monitor.name: latest_period(history, monitor.name, factor) for monitor in monitors}
    having = [monitor for monitor in monitors if latest[monitor.name]]
    if not having:
        raise _no_results(history, monitors, factor)
    if len(having) > 1:
        names = ", ".join(monitor.name for monitor in having)
        raise InputError(f"Several monitors have {factor}. Choose with --monitor: {names}.")
    (monitor,) = having
    last = latest[monitor.name]
    assert last
    if not window:
        # An older result must not pass for the present state of a factor that now fails.
        period, filled = last, _latest_with_rows(history, monitor)
        if filled and factor in filled.failed_factors and monitor.watches(factor):
            period = max(last, filled.period_start)
        window = Window.of_period(monitor.calendar, period)
    periods = window.periods(monitor.calendar)
    try:
        if len(periods) == 1 and not against and segment == TOTAL:
            return _explain_period(history, monitor, factor, periods[0], latest=last, now=now)
        return explain_window(monitor, history, factor, window, against=against, segment=segment, now=now)
    except InputError as error:
        records = read_periods(history, monitor)
        reasons = (_why_none(monitor, factor, each, records) for each in (window, against) if each)
        if reason := next(filter(None, reasons), None):
            raise InputError(phrase("explain.error.because", error=error.reason, reason=reason)) from None
        raise


def _no_results(history: History, monitors: Sequence[Monitor], factor: str) -> InputError:
    error = phrase("explain.error.no_results", factor=factor)
    for monitor in monitors:
        filled = _latest_with_rows(history, monitor)
        if filled and factor in filled.failed_factors:
            return InputError(phrase("explain.error.because", error=error, reason=filled.failed_factors[factor]))
    known = {name for monitor in monitors for name in read_baselines(history, monitor.name)}
    return InputError(f"{error}{did_you_mean(factor, known - {factor})}")


def _latest_with_rows(history: History, monitor: Monitor) -> PeriodRecord | None:
    return next((record for record in reversed(read_periods(history, monitor).values()) if record.row_count), None)


def _why_none(monitor: Monitor, factor: str, window: Window, records: Mapping[date, PeriodRecord]) -> Text | None:
    """For a window in which nothing was counted, there were no rows, or the factor failed throughout."""
    periods = window.periods(monitor.calendar)
    name = periods[0] if len(periods) == 1 else str(window)
    counted = [records[period] for period in periods if period in records]
    if not counted:
        return phrase("report.why_uncounted", period=name)
    failures = [record.failed_factors.get(factor) for record in counted if record.row_count]
    if not failures:
        return phrase("report.why_no_data", period=name) if len(counted) == len(periods) else None
    return failures[-1] if all(failures) else None


def _explain_period(
    history: History, monitor: Monitor, factor: str, period: date, *, latest: date, now: datetime
) -> Explanation:
    judge = Judge(monitor, history, period)
    selection = Selection(monitor.name, start=period, end=period, factors=[factor], comparisons=[BASELINE])
    judgements = judge.read(selection)
    if not judgements:
        raise InputError(phrase("explain.error.no_period", factor=factor, period=period, latest=latest))
    newest = max(judgement.result.version.version for judgement in judgements)
    judgements = [judgement for judgement in judgements if judgement.result.version.version == newest]
    others = judge.deciding_in(period, [factor]) if judge.comparisons != [BASELINE] else []
    return explain(
        monitor,
        history,
        next(j for j in judgements if j.result.segment == TOTAL),
        deciding=next((j for j in others if j.result.segment == TOTAL and j.alerts), None),
        incidents=read_incidents(history, monitor, now, closed_since=period, factor=factor),
        versions=read_baselines(history, monitor.name, [factor])[factor],
        cohorts=latest_cohorts(monitor, history, factor, period),
        segments=[judgement.result for judgement in judgements],
    )
