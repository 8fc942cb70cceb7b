"""Checks the names in a request to `Project`, and reads windows, outcomes and baselines for it."""

from collections.abc import Collection, Sequence
from datetime import date

from psi_core.baselines.points import points_by_model
from psi_core.config.project import Monitor
from psi_core.errors import InputError, did_you_mean
from psi_core.history.baselines import read_baselines
from psi_core.history.database import History
from psi_core.outcomes.figures import read_outcomes
from psi_core.stats.comparisons import BASELINE
from psi_core.stats.segments import TOTAL, Segment
from psi_core.verdicts.judge import Judge
from psi_core.verdicts.outcomes import OutcomeJudgement, judge_cohorts
from psi_core.windows.reading import JudgedWindow, compare, judge_windows
from psi_core.windows.window import Window, parse_window
from psi_core.wording import Phrase, phrase
from psi_monitor.results import BaselineDetail, Diff, Entry


def require_factors(history: History, monitors: Sequence[Monitor], factors: Collection[str]) -> None:
    found = {name for monitor in monitors for name in read_baselines(history, monitor.name, factors)}
    if unknown := [name for name in factors if name not in found]:
        known = [name for monitor in monitors for name in read_baselines(history, monitor.name)]
        raise InputError(f"The history has no factor '{unknown[0]}'.{did_you_mean(unknown[0], known)}")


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
    *,
    start: date | None,
    end: date | None,
    segments: bool,
) -> list[OutcomeJudgement]:
    """Of the cohorts that hold any of the days from `start` to `end`."""
    names = [outcome.name for monitor in monitors for outcome in monitor.config.outcomes]
    if name and name not in names:
        raise InputError(f"The config has no outcome '{name}'.{did_you_mean(name, names)}")
    first, last = start or date.min, end or date.max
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
