"""Whether a period's departure from some reference is a spike, a lasting change, or usual variation. Pure."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np

from psi_core.stats.measures import Measures
from psi_core.stats.result import Result
from psi_core.stats.timeline import ABOVE, BELOW, MISSING, Timeline, tallies
from psi_core.verdicts.feed import Fault, feed_faults
from psi_core.verdicts.past import Context
from psi_core.verdicts.usual import SPIKE_WIDTH, Excess, Usual, angles, beyond

# No calendar explains a PSI of this many times the severe threshold.
_BEYOND_ANY_HOLIDAY = 4
_SEVERE_RUN = 3
_FAULT_ERRORS = 3.0


class Departure(NamedTuple):
    """What is left of a breach once usual variation is allowed for."""

    shifted: bool = False
    faults: Sequence[Fault] = ()

    def __bool__(self) -> bool:
        return self.shifted or bool(self.faults)


class Lasting(NamedTuple):
    since: date
    level: Result
    """The last periods taken together."""
    change: Departure

    @property
    def checks(self) -> list[str]:
        return [fault.check for fault in self.change.faults]


def spike(result: Result, context: Context, breach: Departure, usual: Usual) -> Departure:
    """The part of a breach against the baseline that is unlike the factor's ordinary periods."""
    if usual.is_steady and not context.is_holiday:
        return breach
    # One period of a restless factor is no clear spike if it is past the threshold only by what sampling adds.
    if result.psi - result.sampling_psi <= context.past.rule.threshold:
        breach = breach._replace(shifted=False)
    return _unusual(result, context, breach, usual.excess_of(result.current, context.period, SPIKE_WIDTH))


def step(result: Result, context: Context, breach: Departure, usual: Usual, *, earlier: date | None) -> Departure:
    """Like `spike`, against the `earlier` period, whose counts are `result.baseline`. None stands for several."""
    (now, before), (rows, rows_before) = angles(tallies([result.current, result.baseline]))
    (low, high), (low_before, high_before) = usual.effects_in(context.period), usual.effects_in(earlier)
    # A bin that was empty in ordinary periods has shown no spread of its own.
    spread = np.where(usual.level > 0, usual.spread, usual.spread[:MISSING].max())
    sampled = 1 / (1 / rows + 1 / rows_before)

    def outside(width: float) -> Excess:
        lowest, highest = before + low - high_before - width * spread, before + high - low_before + width * spread
        return beyond(now[None], lowest, highest, sampled[None])

    excess = outside(SPIKE_WIDTH * (np.sqrt(2) if earlier else 1))
    # After a drift, a weekend may differ from a weekday in other ways than it used to.
    calendar_psi = float((((low + high - low_before - high_before) / 2)[:MISSING] ** 2).sum())
    if excess.psi[0] <= 2 * calendar_psi:
        breach = breach._replace(shifted=False)
    # A feed that is broken already needs less to count as worse.
    faults = _unusual(result, context, breach, outside(SPIKE_WIDTH / 2)).faults
    return _unusual(result, context, breach, excess)._replace(faults=faults)


def _unusual(result: Result, context: Context, breach: Departure, excess: Excess) -> Departure:
    rule = context.past.rule
    if context.is_holiday:
        shifted = excess.psi[0] > _BEYOND_ANY_HOLIDAY * rule.thresholds.severe
    else:
        shifted = excess.is_beyond_noise(rule.p_value)[0]
    faults = [f for f in breach.faults if excess.errors[0, column_of(f, result)] > _FAULT_ERRORS]
    return Departure(breach.shifted and bool(shifted), faults)


def column_of(fault: Fault, result: Result) -> int:
    """The tally that rises in this fault. For a flag that stops, it is the resting value's."""
    if fault.check == "flag":
        return result.baseline.bins.index(max(result.baseline.bins))
    if fault.check in ("sentinel", "invalid"):
        return next(i for i in result.binning.placeholders_at if result.binning.bins[i].label == fault.label)
    return {"missing": MISSING, "below_range": BELOW, "above_range": ABOVE}[fault.check]


def lasting(result: Result, context: Context) -> Lasting | None:
    """A change from `result.baseline` that has stayed past the threshold, or a feed check that has kept firing.

    A holiday does not count toward one, but one that had lasted until the holiday goes on through it.
    """
    rule, span = context.past.rule, context.past.spans.lasting
    # A week in which one day may fall short, or three days in a row that are all severe.
    for count, needed, threshold in (
        (span, span - span // 7, rule.threshold),
        (_SEVERE_RUN, _SEVERE_RUN, max(rule.threshold, rule.thresholds.severe)),
    ):
        recent = context.past.recent(context.period, count)
        if not recent:
            continue
        level = replace(result, current=recent.total)
        singly = Measures(result.baseline.bins, recent.bins, result.epsilon).psi
        past_it = [earlier for earlier, psi in zip(recent, singly, strict=True) if psi > threshold]
        shifted = len(past_it) >= needed and level.psi > threshold and level.p_value < rule.p_value
        faults = _lasting_faults(level, recent, needed, rule.p_value) if count == span else []
        if shifted or faults:
            return Lasting(past_it[0] if shifted else next(iter(recent)), level, Departure(shifted, faults))
    return None


def _lasting_faults(level: Result, recent: Timeline, needed: int, p_value: float) -> list[Fault]:
    together = feed_faults(level.binning, level.baseline, level.current, p_value)
    if not together:
        return []
    singly = [f.check for n in recent.values() for f in feed_faults(level.binning, level.baseline, n, p_value)]
    return [fault for fault in together if singly.count(fault.check) >= needed]


def is_only_a_return(result: Result, context: Context) -> bool:
    """Whether a period differs from earlier ones only because one of those was odd, as after an outage."""
    past, period, comparison = context
    if comparison.kind == "trailing":
        steps = range(1, comparison.periods + 1)
    else:
        steps = range(2 * comparison.reach, 2 * comparison.reach + 1)
    known = past.baseline_periods.plus(past.periods)
    periods = [past.calendar.shift(period, -back) for back in steps]
    earlier = [known[each] for each in periods if each in known]
    psi = Measures([n.bins for n in earlier or [past.baseline]], result.current.bins, result.epsilon).psi
    return bool(np.median(psi) <= past.rule.threshold)
