"""Whether a factor that alerted is clearly back, and whether one that is still alerting has moved again. Pure."""

from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np

from psi_core.stats.bins import Counts
from psi_core.stats.comparisons import BASELINE
from psi_core.stats.result import BinResult, Result
from psi_core.verdicts import changes
from psi_core.verdicts.changes import Departure
from psi_core.verdicts.feed import Fault, feed_faults
from psi_core.verdicts.past import MEMORY, Context
from psi_core.verdicts.usual import ORDINARY_WIDTH
from psi_core.verdicts.verdict import Judgement

# Clear of the threshold is under this part of it, or under the second part and a third of the worst PSI.
_CLEAR, _CLEAR_AFTER_A_PEAK = 0.5, 0.8
_FALL_FROM_PEAK = 3
# A feed check has clearly stopped when it would not fire on jumps of this part of the size either.
_FEED_MARGIN = 0.5


def is_clearly_back(
    judgement: Judgement[Result], context: Context | None, *, last_breach: date, peak: float, is_subtle: bool
) -> bool:
    """`is_subtle`: the change hid in the variation of single periods, so its end would too."""
    result, rule = judgement.result, judgement.rule
    usual = context and context.comparison.against_baseline and context.usual
    if context and not context.comparison.against_baseline and judgement.verdict == "within_usual_variation":
        return True
    if context and usual and is_subtle:
        return _has_stayed_back(judgement, context)
    psi, nearly = result.psi, Departure(faults=_near_faults(judgement, result))
    if context and usual and not usual.is_steady:
        excess = usual.about(result.baseline).excess_of(result.current, context.period, ORDINARY_WIDTH)
        # An estimate, so it has to be under half the limit.
        psi = min(psi, 2 * float(excess.psi[0]))
        nearly = changes.spike(result, context, nearly, usual)
    limit = max(_CLEAR * rule.threshold, min(_CLEAR_AFTER_A_PEAK * rule.threshold, peak / _FALL_FROM_PEAK))
    if context and context.comparison == BASELINE and psi > limit:
        psi = _psi_with_enough_rows(result, context, last_breach, limit)
    return not nearly and (psi <= limit or not judgement.criteria.psi_alerts)


def _psi_with_enough_rows(result: Result, context: Context, last_breach: date, limit: float) -> float:
    """Where sampling alone gives a period half the limit, it is taken with those before it, back to the last breach."""
    needed = (np.count_nonzero(result.baseline.bins) - 1) / (limit / 2)
    for count in range(1, MEMORY):
        recent = context.past.recent(context.period, count)
        if not recent or recent.periods[0] <= last_breach:
            break
        if recent.rows.sum() >= needed:
            return replace(result, current=recent.total).psi
    return result.psi


def _has_stayed_back(judgement: Judgement[Result], context: Context) -> bool:
    """Each of the last two spans must be back by itself, since swings to either side would cancel."""
    span = context.past.spans.lasting
    recent = context.past.recent(context.period, 2 * span)
    if not recent:
        return False
    levels = [replace(judgement.result, current=recent.part(start, start + span).total) for start in (0, span)]
    limit = _CLEAR * judgement.rule.threshold
    return all(level.psi <= limit and not _near_faults(judgement, level) for level in levels)


def _near_faults(judgement: Judgement[Result], result: Result) -> list[Fault]:
    if not judgement.criteria.feed_checks:
        return []
    return feed_faults(result.binning, result.baseline, result.current, judgement.rule.p_value, _FEED_MARGIN)


class Reference(NamedTuple):
    """Counts that a further move is measured against."""

    counts: Counts
    period: date | None = None
    """None for several periods taken together, or where the period is not known."""


class Move(NamedTuple):
    bins: list[BinResult]
    """By their part in the move; none if only feed checks show it."""
    jumps: list[Fault]


def move_since(earlier: Reference, judgement: Judgement[Result]) -> Move | None:
    """The test that opens an incident, with earlier counts in the baseline's place."""
    since, context = replace(judgement.result, baseline=earlier.counts), judgement.context
    change = _change(since, judgement)
    if change and context and (usual := context.usual):
        change = changes.step(since, context, change, usual, earlier=earlier.period)
    return _as_move(since, change)


def is_a_fresh_spike(judgement: Judgement[Result], last_seen: date | None) -> bool:
    """Whether a spike comes over a span after the last one like it, and stands out from the span before it."""
    if judgement.context is None or last_seen is None:
        return False
    past, period, _ = judgement.context
    if last_seen >= past.calendar.shift(period, -past.spans.lasting):
        return False
    recent = past.recent(past.calendar.shift(period, -1), past.spans.lasting)
    return not recent or move_since(Reference(recent.total), judgement) is not None


def difference(earlier: Counts, judgement: Judgement[Result]) -> Move:
    """What to say has changed since a notice, once a move is known."""
    since = replace(judgement.result, baseline=earlier)
    return _as_move(since, _change(since, judgement)) or Move([], [])


def lasting_move_since(earlier: Reference, judgement: Judgement[Result]) -> Counts | None:
    """The new level, after a move that has lasted."""
    context = judgement.context
    if context is None or context.is_holiday:
        return None
    found = changes.lasting(replace(judgement.result, baseline=earlier.counts), context)
    if not (found and (usual := context.usual)):
        return None
    change = changes.step(found.level, context, _change(found.level, judgement), usual.of_levels(), earlier=None)
    return found.level.current if change else None


def _change(since: Result, judgement: Judgement[Result]) -> Departure:
    rule = judgement.rule
    # Both sides are small samples, so sampling alone gives a factor with many bins much of the threshold.
    shifted = rule.is_met(rule.thresholds.severity(since.psi - since.sampling_psi), since.p_value, since.rows)
    faults = feed_faults(since.binning, since.baseline, since.current, rule.p_value) if judgement.faults else []
    return Departure(shifted, [fault for fault in faults if fault.check in judgement.checks])


def _as_move(since: Result, change: Departure) -> Move | None:
    return Move(since.top_bins() if change.shifted else [], list(change.faults)) if change else None
