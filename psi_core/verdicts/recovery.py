"""Whether a factor that alerted is clearly back, and whether one that is still alerting has moved again. Pure."""

from dataclasses import replace
from datetime import date
from typing import NamedTuple, TypeVar

import numpy as np

from psi_core.stats.bins import Counts
from psi_core.stats.comparisons import BASELINE
from psi_core.stats.result import BinResult, Result
from psi_core.verdicts import changes
from psi_core.verdicts.changes import Change
from psi_core.verdicts.feed import Fault, feed_faults
from psi_core.verdicts.past import MEMORY
from psi_core.verdicts.usual import ORDINARY_WIDTH
from psi_core.verdicts.verdict import Judgement, Setting

R = TypeVar("R", bound=Result)
# Clear of the threshold is under this part of it, or under the second part and a third of the worst PSI.
_CLEAR, _CLEAR_AFTER_A_PEAK = 0.5, 0.8
_FALL_FROM_PEAK = 3
# A feed check has clearly stopped when it would not fire on jumps of this part of the size either.
_FEED_MARGIN = 0.5


def is_clearly_back(
    judgement: Judgement[Result], setting: Setting | None, *, last_breach: date, peak: float, is_subtle: bool
) -> bool:
    """`is_subtle`: the change hid in the variation of single periods, so its end would too."""
    result, rule = judgement.result, judgement.rule
    usual = setting and setting.comparison.against_baseline and setting.usual
    if setting and not setting.comparison.against_baseline and judgement.verdict == "within_usual_variation":
        return True
    if setting and usual and is_subtle:
        return _has_stayed_back(judgement, setting)
    psi, nearly = result.psi, Change(faults=_near_faults(judgement, result))
    if setting and usual and not usual.is_steady:
        excess = usual.about(result.baseline).excess_of(result.current, setting.period, ORDINARY_WIDTH)
        # An estimate, so it has to be under half the limit.
        psi = min(psi, 2 * float(excess.psi[0]))
        nearly = changes.spike(result, setting.period, nearly, setting.past, usual)
    limit = max(_CLEAR * rule.threshold, min(_CLEAR_AFTER_A_PEAK * rule.threshold, peak / _FALL_FROM_PEAK))
    if setting and setting.comparison == BASELINE and psi > limit:
        psi = _psi_with_enough_rows(result, setting, last_breach, limit)
    return not nearly and (psi <= limit or not judgement.criteria.psi_alerts)


def _psi_with_enough_rows(result: Result, setting: Setting, last_breach: date, limit: float) -> float:
    """Where sampling alone gives a period half the limit, it is taken with those before it, back to the last breach."""
    needed = (np.count_nonzero(result.baseline.bins) - 1) / (limit / 2)
    for count in range(1, MEMORY):
        recent = setting.past.recent(setting.period, count)
        if not recent or recent.periods[0] <= last_breach:
            break
        if recent.rows.sum() >= needed:
            return replace(result, current=recent.total).psi
    return result.psi


def _has_stayed_back(judgement: Judgement[Result], setting: Setting) -> bool:
    """Each of the last two spans must be back by itself, since swings to either side would cancel."""
    span = setting.past.spans.lasting
    recent = setting.past.recent(setting.period, 2 * span)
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
    since, setting = replace(judgement.result, baseline=earlier.counts), judgement.setting
    change = _change(since, judgement)
    if change and setting and (usual := setting.usual):
        change = changes.step(since, setting.period, earlier.period, change, setting.past, usual)
    return _as_move(since, change)


def is_a_fresh_spike(judgement: Judgement[Result], last_seen: date | None) -> bool:
    """Whether a spike comes over a span after the last one like it, and stands out from the span before it."""
    if judgement.setting is None or last_seen is None:
        return False
    past, period, _ = judgement.setting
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
    setting = judgement.setting
    if setting is None or setting.is_holiday:
        return None
    found = changes.lasting(replace(judgement.result, baseline=earlier.counts), setting.period, setting.past)
    if not (found and (usual := setting.usual)):
        return None
    change = changes.step(
        found.level, setting.period, None, _change(found.level, judgement), setting.past, usual.of_levels()
    )
    return found.level.current if change else None


def _change(since: Result, judgement: Judgement[Result]) -> Change:
    rule = judgement.rule
    # Both sides are small samples, so sampling alone gives a factor with many bins much of the threshold.
    shifted = rule.is_met(rule.thresholds.severity(since.psi - since.sampling_psi), since.p_value, since.rows)
    faults = feed_faults(since.binning, since.baseline, since.current, rule.p_value) if judgement.faults else []
    return Change(shifted, [fault for fault in faults if fault.check in judgement.checks])


def _as_move(since: Result, change: Change) -> Move | None:
    return Move(since.top_bins() if change.shifted else [], list(change.faults)) if change else None
