"""The one function that says what a result means. It is pure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Literal

from psi_core.stats.bins import Counts
from psi_core.stats.comparisons import BASELINE
from psi_core.stats.result import Result
from psi_core.stats.severity import AlertRule, Severity, level
from psi_core.stats.timeline import tallies
from psi_core.verdicts import changes
from psi_core.verdicts.changes import Departure, Lasting
from psi_core.verdicts.feed import Fault, feed_faults
from psi_core.verdicts.hidden import Surge, at_best, find_surge
from psi_core.verdicts.past import Context
from psi_core.verdicts.usual import SPIKE_WIDTH, Usual

Verdict = Literal[
    "waiting_for_rows",  # the period looks half-loaded, and the missing rows could explain what it shows
    "too_few_rows",
    "feed_fault",
    "stable",
    "within_sampling_noise",
    "within_usual_variation",
    "below_threshold",  # a real shift, of a severity that does not alert
    "alerts_off",  # it would be drift, but this comparison, segment or factor is not set to alert
    "drift",
]


@dataclass(frozen=True)
class Criteria:
    """What one result is held to."""

    rule: AlertRule
    psi_alerts: bool = True
    feed_checks: bool = True


@dataclass(frozen=True, slots=True)
class Judgement[R: Result]:
    result: R
    criteria: Criteria
    verdict: Verdict
    drifts: bool = False
    """Whether it alerts on its PSI, whatever the feed checks say."""
    faults: tuple[Fault, ...] = ()
    surge: Surge | None = None
    context: Context | None = None
    """Where usual variation is known, and was asked about."""
    is_spike: bool = False
    lasting: Lasting | None = None
    pool: Pool[R] | None = None
    """For a period with too few rows: how it is judged together with the thin ones before it."""

    @property
    def rule(self) -> AlertRule:
        return self.criteria.rule

    @property
    def alerts(self) -> bool:
        return self.verdict in ("drift", "feed_fault")

    @property
    def is_judged(self) -> bool:
        return self.verdict not in ("waiting_for_rows", "too_few_rows")

    @property
    def checks(self) -> tuple[str, ...]:
        """The names of the feed checks that fire."""
        return tuple(dict.fromkeys(fault.check for fault in self.faults))

    @property
    def severity(self) -> Severity:
        """By today's thresholds, and with a surging value apart. The result keeps the one that it was stored with."""
        return self.rule.thresholds.severity(self.surge.psi if self.surge else self.result.psi)

    @property
    def alert_severity(self) -> Severity:
        """What an alert carries. A lasting change has its level's severity, and a feed fault at least moderate."""
        severity = self.severity if self.drifts else "stable"
        if self.lasting and self.lasting.change.shifted and not self._is_off_its_level(self.lasting):
            severity = min(severity, self.rule.thresholds.severity(self.lasting.level.psi), key=level)
        return max(severity, "moderate", key=level) if self.faults else severity

    @property
    def is_subtle(self) -> bool:
        """Whether it is a lasting change whose level could hide in the variation of single periods."""
        usual = self.context and self.context.usual
        if not (self.lasting and self.context and usual) or self.context.is_holiday:
            return False
        stands_out = changes.spike(self.lasting.level, self.context, self.lasting.change, usual.over_whole_weeks())
        return not (self.is_spike and stands_out)

    @property
    def shows_in_total(self) -> bool:
        """For a segment: the total has moved about as far in this period, so the break is not the segment's own."""
        whole = self.context and self.context.past.whole
        if not (self.context and whole and self.context.period in whole.periods):
            return False
        psi = whole.psi_of(tallies([whole.periods[self.context.period]]))[0]
        return bool(psi > max(whole.rule.threshold, self.result.psi / 3))

    def _is_off_its_level(self, lasting: Lasting) -> bool:
        usual = self.context and self.context.usual
        if not (self.context and usual):
            return False
        if self.context.is_holiday:
            return self.is_spike
        about = usual.about(lasting.level.current)
        excess = about.excess_of(self.result.current, self.context.period, SPIKE_WIDTH / 2)
        return usual.is_steady or bool(excess.is_beyond_noise(self.rule.p_value)[0])

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict() | {"verdict": self.verdict, "checks": list(self.checks)}


@dataclass(frozen=True)
class Pool[R: Result]:
    start: date
    judgement: Judgement[R]


def judge_pooled[T: Result](thin: Judgement[T], start: date, counts: Counts) -> Judgement[T]:
    """The period takes the verdict of its pool if that alerts. A pool that does not is too little to clear it."""
    pooled = judge(replace(thin.result, current=counts), thin.criteria)
    return replace(pooled if pooled.alerts else thin, result=thin.result, pool=Pool(start, pooled))


def judge[T: Result](
    result: T, criteria: Criteria, *, usual_rows: int | None = None, context: Context | None = None
) -> Judgement[T]:
    """`usual_rows` is for a period that looks half-loaded. Without a `context`, only sampling noise is allowed for."""
    rule = criteria.rule
    if usual_rows and not judge(at_best(result, usual_rows), criteria).alerts:
        return Judgement(result, criteria, "waiting_for_rows")
    if result.rows < rule.min_rows:
        return Judgement(result, criteria, "too_few_rows")
    faults = feed_faults(result.binning, result.baseline, result.current, rule.p_value) if criteria.feed_checks else []
    severity = rule.thresholds.severity(result.psi)
    breach = Departure(criteria.psi_alerts and rule.is_met(severity, result.p_value, result.rows), faults)
    surge = _surge(result, criteria, context)
    if not (breach or surge):
        return Judgement(result, criteria, _short_of_a_breach(severity, result.p_value, rule))
    if not (context and (usual := context.usual)):
        is_return = context and not context.comparison.against_baseline and changes.is_only_a_return(result, context)
        return _judgement(result, criteria, Departure() if is_return else breach, surge)
    spike, lasting = _beyond_usual(result, breach, context, usual)
    kept = Departure(
        shifted=spike.shifted or bool(breach.shifted and lasting and lasting.change.shifted),
        faults=[f for f in faults if f in spike.faults or (lasting and f.check in lasting.checks)],
    )
    judgement = _judgement(result, criteria, kept, surge)
    return replace(judgement, context=context, is_spike=bool(spike or surge), lasting=lasting if kept else None)


def _short_of_a_breach(severity: Severity, p_value: float, rule: AlertRule) -> Verdict:
    if severity == "stable":
        return "stable"
    if p_value >= rule.p_value:
        return "within_sampling_noise"
    return "below_threshold" if level(severity) < level(rule.severity) else "alerts_off"


def _judgement[T: Result](result: T, criteria: Criteria, change: Departure, surge: Surge | None) -> Judgement[T]:
    drifts = change.shifted or surge is not None
    verdict: Verdict = "drift" if drifts else "within_usual_variation"
    if change.faults:
        verdict = "feed_fault"
    return Judgement(result, criteria, verdict, drifts=drifts, faults=tuple(change.faults), surge=surge)


def _surge(result: Result, criteria: Criteria, context: Context | None) -> Surge | None:
    surge = find_surge(result) if criteria.psi_alerts else None
    rule = criteria.rule
    if not (surge and rule.is_met(rule.thresholds.severity(surge.psi), surge.p_value, result.rows)):
        return None
    # What the value adds must itself matter, and it must be well above any such value's share on a baseline day.
    usual_top = context.past.top_other_share if context else 0
    matters = surge.psi - result.psi > rule.threshold / 2
    return surge if matters and surge.current_share > 2 * usual_top else None


def _beyond_usual(
    result: Result, breach: Departure, context: Context, usual: Usual
) -> tuple[Departure, Lasting | None]:
    past, period, comparison = context
    if comparison == BASELINE:
        return changes.spike(result, context, breach, usual), changes.lasting(result, context)
    if comparison.against_baseline:
        # A window of a week or more that is past the threshold has lasted.
        has_lasted = comparison.periods >= past.spans.lasting and not past.is_holiday(period)
        return breach if has_lasted else changes.spike(result, context, breach, usual.over_whole_weeks()), None
    if changes.is_only_a_return(result, context):
        return Departure(), None
    earlier = None if comparison.kind == "trailing" else past.calendar.shift(period, -comparison.reach)
    return changes.step(result, context, breach, usual, earlier=earlier), None


def deciding[R: Result](judgements: Sequence[Judgement[R]]) -> Judgement[R]:
    """Of a factor's comparisons in one period, the one that its incident follows, with any feed check that fires."""
    worst = max(judgements, key=lambda j: (j.drifts, j.criteria.psi_alerts, j.is_judged, j.result.psi))
    faulty = next((j for j in judgements if j.faults), None)
    if faulty is None or worst.faults:
        return worst
    return replace(worst, verdict="feed_fault", faults=faulty.faults) if worst.drifts else faulty
