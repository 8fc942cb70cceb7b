"""Explains a factor in any window, in total or in one segment, against the baseline or another window."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from psi_core.config.project import Monitor
from psi_core.errors import InputError
from psi_core.explain.cohorts import latest_cohorts
from psi_core.explain.explanation import Drift, Explanation, explain, find_drift
from psi_core.history.baselines import read_baselines
from psi_core.history.database import History
from psi_core.history.incidents import read_incidents
from psi_core.history.results import StoredResult
from psi_core.stats.segments import TOTAL, Segment
from psi_core.verdicts.judge import Judge
from psi_core.windows.reading import compare, judge_windows, read_window, why_not
from psi_core.windows.sums import WindowResult, against_baseline, against_window, of_segment
from psi_core.windows.window import Window


def explain_window(
    monitor: Monitor,
    history: History,
    factor: str,
    window: Window,
    *,
    against: Window | None = None,
    segment: Segment = TOTAL,
    now: datetime,
) -> Explanation:
    """Where a refit splits the window, the part that ends last is explained."""
    calendar, windows = monitor.calendar, [against, window] if against else [window]
    sides = [read_window(history, monitor, each, [factor], segments=True) for each in windows]
    if against:
        sums = against_window(sides[0], sides[1], (against, window), calendar)
    else:
        sums = against_baseline(sides[0], window, calendar)
    own = of_segment(sums, segment)
    if not own:
        raise InputError(why_not(factor, segment, sides, windows))
    result, last = own[-1], own[-1].coverage.periods[-1]
    judging = Judge(monitor, history, last)
    (judgement,) = judge_windows(judging, [result])
    segments = [r for r in sums if segment == TOTAL and r.version.version == result.version.version]
    cohorts = latest_cohorts(monitor, history, factor, last) if segment == TOTAL else []
    explanation = explain(
        monitor,
        history,
        judgement,
        incidents=read_incidents(history, monitor, now, closed_since=result.coverage.periods[0], factor=factor),
        versions=read_baselines(history, monitor.name, [factor])[factor],
        segments=segments,
        last_period=last,
        look_back=False,
        cohorts=cohorts,
        inputs=_inputs(monitor, history, result),
    )
    if against:
        return explanation
    return replace(explanation, drift=_drift(judging, result, sides[0]), other_versions=own[:-1])


def _inputs(monitor: Monitor, history: History, result: WindowResult) -> list[StoredResult]:
    """For a model's score: its inputs in the same window."""
    model = monitor.model_scored_by(result.factor)
    if model is None:
        return []
    window, against = result.coverage.window, result.against.window if result.against else None
    compared = compare(history, monitor, window, against, factors=monitor.inputs_of(model), segment=result.segment)
    return list({r.factor: r for r in compared.sums}.values())


def _drift(judging: Judge, result: WindowResult, periods: Sequence[StoredResult]) -> Drift:
    """As it stood in the window's last period."""
    key = result.coverage.periods[-1], result.segment, result.version.version
    last = [r for r in periods if (r.period, r.segment, r.version.version) == key]
    return find_drift(judging.monitor, judging.history, judging.judge(last)[0])
