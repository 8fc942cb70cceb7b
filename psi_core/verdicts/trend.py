"""The early warning: whether a PSI that is still under its threshold has been climbing toward it."""

from psi_core.history.series import read_series
from psi_core.stats.measures import Measures
from psi_core.stats.onset import find_onset
from psi_core.stats.segments import TOTAL
from psi_core.verdicts.judge import Judge, Judged
from psi_core.verdicts.usual import ORDINARY_WIDTH

_LOOKBACK = 90


def is_climbing(judge: Judge, judgement: Judged) -> bool:
    result, rule = judgement.result, judgement.rule
    if not result.comparison.against_baseline or result.p_value >= rule.p_value:
        return False
    (context,) = judge.contexts_of([result])
    if context and (usual := context.usual) and not usual.is_steady:
        # A restless factor must have been out of its usual range for the whole of a lasting change's span.
        recent = context.past.recent(result.period, context.past.spans.lasting)
        if not recent:
            return False
        excess = usual.about(result.baseline).excess_of(recent.total, None, ORDINARY_WIDTH)
        if excess.psi[0] <= rule.threshold / 4:
            return False
    start = judge.monitor.calendar.shift(result.period, -_LOOKBACK)
    (series,) = read_series(judge.history, [result.version], TOTAL, start, result.period).values()
    onset = find_onset(result.baseline.bins, series.bins)
    if not (onset and onset.climbing):
        return False
    # A factor on its way down from an incident is not climbing toward one.
    since_onset = Measures(result.baseline.bins, series.bins[onset.position :], result.epsilon)
    return bool(since_onset.psi.max() <= rule.threshold)
