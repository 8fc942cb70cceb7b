"""Reads a window's counts from the history, and has their sums judged."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import batched
from typing import Any, NamedTuple

from psi_core.config.project import Monitor
from psi_core.grouping import group_by
from psi_core.history.baselines import read_baselines
from psi_core.history.database import History
from psi_core.history.results import Selection, StoredResult, read_results
from psi_core.stats.segments import TOTAL, Segment
from psi_core.verdicts.judge import Judge
from psi_core.verdicts.verdict import Criteria, Judgement, judge
from psi_core.windows.sums import WindowResult, against_baseline, against_window, of_segment
from psi_core.windows.window import Window
from psi_core.wording import Phrase, phrase

JudgedWindow = Judgement[WindowResult]
# Periods are summed some factors at a time, so that memory does not grow with the number of factors.
_FACTORS_A_READ = 50


class Compared(NamedTuple):
    sums: list[WindowResult]
    left_out: dict[str, Phrase]
    """The factors that have counts in a window but cannot be compared, with the reason."""


def read_window(
    history: History, monitor: Monitor, window: Window, factors: Collection[str], *, segments: bool = False
) -> list[StoredResult]:
    """Its periods' results against the baseline, on every version that they were counted on."""
    periods = window.periods(monitor.calendar)
    totals = Selection.totals(monitor, periods[0], periods[-1], factors)
    return read_results(history, replace(totals, segments=segments, all_versions=True))


def some_at_a_time(factors: Collection[str]) -> list[list[str]]:
    return list(map(list, batched(factors, _FACTORS_A_READ)))


def compare(
    history: History,
    monitor: Monitor,
    window: Window,
    against: Window | None = None,
    *,
    factors: Collection[str] | None = None,
    segment: Segment = TOTAL,
) -> Compared:
    """Against the baseline, a factor has a sum for each version in the window, the latest last."""
    compared = Compared([], {})
    for names in some_at_a_time(factors or read_baselines(history, monitor.name)):
        later = read_window(history, monitor, window, names, segments=segment != TOTAL)
        if against is None:
            compared.sums.extend(of_segment(against_baseline(later, window, monitor.calendar), segment))
            continue
        earlier = read_window(history, monitor, against, names, segments=segment != TOTAL)
        before, now = by_factor(earlier), by_factor(later)
        for name in {**before, **now}:
            sides = before.get(name, []), now.get(name, [])
            sums = of_segment(against_window(*sides, (against, window), monitor.calendar), segment)
            compared.sums.extend(sums)
            if not sums:
                compared.left_out[name] = why_not(name, segment, sides, (against, window))
    return compared


def by_factor(results: Sequence[StoredResult]) -> dict[str, list[StoredResult]]:
    return group_by(results, lambda result: result.factor)


def why_not(
    factor: str, segment: Segment, sides: Sequence[Sequence[StoredResult]], windows: Sequence[Window]
) -> Phrase:
    """Why the windows' results give no comparison."""
    for results, window in zip(sides, windows, strict=True):
        if not any(result.segment == segment for result in results):
            subject = phrase("term.aside", text=factor, aside=str(segment)) if segment.column else factor
            return phrase("explain.error.no_counts", factor=subject, window=str(window))
    is_same = {result.period for result in sides[0]} == {result.period for result in sides[-1]}
    key = "explain.error.same_periods" if is_same else "explain.error.other_bins"
    return phrase(key, factor=factor, before=str(windows[0]), now=str(windows[-1]))


def judge_windows(judging: Judge, sums: Sequence[WindowResult]) -> list[JudgedWindow]:
    """A window of one period has that period's verdict. Usual variation says nothing of longer ones, or of two."""
    monitor, checks = judging.monitor, judging.monitor.config.alerts.feed_checks
    found: dict[int, Judgement[Any]] = {
        i: judge(r, Criteria(monitor.rule(r.factor), feed_checks=checks)) for i, r in enumerate(sums) if r.against
    }
    single = [i for i, r in enumerate(sums) if i not in found and len(r.coverage.periods) == 1 and r.coverage.is_whole]
    found.update(
        zip(single, judging.judge([replace(sums[i], period=sums[i].coverage.periods[0]) for i in single]), strict=True)
    )
    several = [i for i in range(len(sums)) if i not in found]
    found.update(zip(several, judging.judge([sums[i] for i in several], summed=True), strict=True))
    return [found[i] if found[i].result is r else replace(found[i], result=r) for i, r in enumerate(sums)]
