"""The questions that `Project` asks of the history."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime

from psi_core.baselines.points import points_by_model
from psi_core.config.project import Monitor
from psi_core.errors import InputError, did_you_mean
from psi_core.explain import Explanation, explain, explain_window
from psi_core.explain.cohorts import latest_cohorts
from psi_core.history.baselines import read_baselines
from psi_core.history.database import History
from psi_core.history.incidents import read_incidents
from psi_core.history.periods import PeriodRecord, read_periods
from psi_core.history.results import Selection, latest_period
from psi_core.outcomes.figures import read_outcomes
from psi_core.stats.comparisons import BASELINE
from psi_core.stats.segments import TOTAL, Segment
from psi_core.verdicts.judge import Judge
from psi_core.verdicts.outcomes import OutcomeJudgement, judge_cohorts
from psi_core.windows.reading import JudgedWindow, compare, judge_windows
from psi_core.windows.window import Window, parse_window
from psi_core.wording import Phrase, Text, phrase
from psi_monitor.results import BaselineDetail, Diff, Entry


def require_factors(history: History, monitors: Sequence[Monitor], factors: Collection[str]) -> None:
    found = {name for monitor in monitors for name in read_baselines(history, monitor.name, factors)}
    if unknown := [name for name in factors if name not in found]:
        known = [name for monitor in monitors for name in read_baselines(history, monitor.name)]
        raise InputError(f"The history has no factor '{unknown[0]}'.{did_you_mean(unknown[0], known)}")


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
    found = [(monitor, last) for monitor in monitors if (last := latest_period(history, monitor.name, factor))]
    if not found:
        known = {name for monitor in monitors for name in read_baselines(history, monitor.name)}
        error = phrase("explain.error.no_results", factor=factor)
        if failure := next(filter(None, (_latest_failure(history, monitor, factor) for monitor in monitors)), None):
            raise InputError(phrase("explain.error.because", error=error, reason=failure[1]))
        raise InputError(f"{error}{did_you_mean(factor, known - {factor})}")
    if len(found) > 1:
        names = ", ".join(monitor.name for monitor, _ in found)
        raise InputError(f"Several monitors have {factor}. Choose with --monitor: {names}.")
    ((monitor, last),) = found
    if not window:
        # An older result must not pass for the present state of a factor that now fails.
        failure = _latest_failure(history, monitor, factor) if monitor.watches(factor) else None
        period = max(last, failure[0]) if failure else last
        window = Window.of_period(monitor.calendar, period)
    periods = window.periods(monitor.calendar)
    try:
        if len(periods) == 1 and not against and segment == TOTAL:
            return _explain_period(history, monitor, factor, periods[0], last, now)
        return explain_window(monitor, history, factor, window, against=against, segment=segment, now=now)
    except InputError as error:
        records = read_periods(history, monitor)
        reasons = (_why_none(monitor, factor, each, records) for each in (window, against) if each)
        if reason := next(filter(None, reasons), None):
            raise InputError(phrase("explain.error.because", error=error.reason, reason=reason)) from None
        raise


def _latest_failure(history: History, monitor: Monitor, factor: str) -> tuple[date, Text] | None:
    """The latest period that has rows, if the factor failed in it, and why."""
    filled = [record for record in read_periods(history, monitor).values() if record.row_count]
    reason = _failure_in(filled[-1], factor) if filled else None
    return (filled[-1].period_start, reason) if reason else None


def _failure_in(record: PeriodRecord, factor: str) -> Text | None:
    return next((f.reason for f in record.failures if (f.scope, f.name) == ("factor", factor)), None)


def _why_none(monitor: Monitor, factor: str, window: Window, records: Mapping[date, PeriodRecord]) -> Text | None:
    """For a window in which nothing was counted, there were no rows, or the factor failed throughout."""
    periods = window.periods(monitor.calendar)
    name = periods[0] if len(periods) == 1 else str(window)
    counted = [records[period] for period in periods if period in records]
    if not counted:
        return phrase("report.why_uncounted", period=name)
    failures = [_failure_in(record, factor) for record in counted if record.row_count]
    if not failures:
        return phrase("report.why_no_data", period=name) if len(counted) == len(periods) else None
    return failures[-1] if all(failures) else None


def _explain_period(
    history: History, monitor: Monitor, factor: str, period: date, latest: date, now: datetime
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


def reference_window(name: object) -> Window | None:
    """None stands for the baseline."""
    return None if name is None or name == str(BASELINE) else parse_window(name)


def segment_named(monitors: Sequence[Monitor], name: Segment | str | None) -> Segment:
    """A column and a value, or a segment as it is printed: `channel=app`."""
    if not name or isinstance(name, tuple):
        return Segment(*name) if name else TOTAL
    columns = [column for monitor in monitors for column in monitor.config.segments if name.startswith(f"{column}=")]
    if not columns:
        raise InputError(phrase("explain.error.no_segment", text=name))
    column = max(columns, key=len)
    return Segment(column, name.removeprefix(f"{column}="))


def diff(
    history: History,
    monitors: Sequence[Monitor],
    window: Window,
    against: Window | None,
    *,
    factors: Collection[str],
    segment: Segment,
) -> Diff:
    require_factors(history, monitors, factors)
    judgements: list[JudgedWindow] = []
    left_out: list[Phrase] = []
    for monitor in monitors:
        compared = compare(history, monitor, window, against, factors=factors, segment=segment)
        judgements += judge_windows(Judge(monitor, history, window.periods(monitor.calendar)[0]), compared.sums)
        left_out += compared.left_out.values()
    if not judgements:
        subject = phrase("term.aside", text=str(window), aside=str(segment)) if segment.column else str(window)
        raise InputError(left_out[0] if left_out else phrase("explain.error.nothing", window=subject))
    return Diff(sorted(map(Entry, judgements), key=lambda entry: -entry.result.psi), left_out)


def outcomes(
    history: History,
    monitors: Sequence[Monitor],
    name: str | None,
    days: tuple[date | None, date | None],
    *,
    segments: bool,
) -> list[OutcomeJudgement]:
    """Of the cohorts that hold any of the days from the first to the last."""
    names = [outcome.name for monitor in monitors for outcome in monitor.config.outcomes]
    if name and name not in names:
        raise InputError(f"The config has no outcome '{name}'.{did_you_mean(name, names)}")
    first, last = days[0] or date.min, days[1] or date.max
    return [
        j
        for monitor in monitors
        for j in judge_cohorts(monitor, read_outcomes(history, monitor, segments=segments))
        if name in (None, j.result.outcome.name)
        and j.result.cohort <= last
        and first <= j.result.outcome.last_day_of_cohort(j.result.cohort)
    ]


def baseline_detail(history: History, monitor: Monitor, factor: str, number: int | None) -> BaselineDetail:
    stored = read_baselines(history, monitor.name, [factor])
    if factor not in stored:
        known = read_baselines(history, monitor.name)
        raise InputError(f"{monitor.name} has no baseline for '{factor}'.{did_you_mean(factor, known)}")
    versions = stored[factor]
    if number is None or number == len(versions):
        return BaselineDetail(versions[-1], points_by_model(monitor, versions[-1]))
    if not 1 <= number <= len(versions):
        raise InputError(f"{factor} has versions 1 to {len(versions)}.")
    return BaselineDetail(versions[number - 1], dict(versions[number - 1].points))
