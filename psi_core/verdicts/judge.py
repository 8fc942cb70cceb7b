"""Gathers what `judge` needs from a monitor's config and history, so that every reader asks it the same question."""

import gc
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import cache

import numpy as np

from psi_core.config.project import Monitor
from psi_core.grouping import group_by
from psi_core.history.baselines import BaselineVersion, Versions
from psi_core.history.database import History
from psi_core.history.periods import read_row_counts
from psi_core.history.results import Selection, StoredResult, read_results, read_totals
from psi_core.history.series import (
    BaselinePeriods,
    VersionKey,
    first_counted,
    read_baseline_periods,
    read_baseline_rows,
    read_series,
)
from psi_core.limits import MIN_NAMED_ROWS
from psi_core.stats.comparisons import BASELINE, ComparedWith
from psi_core.stats.result import score_together
from psi_core.stats.segments import TOTAL, Segment
from psi_core.stats.severity import AlertRule
from psi_core.stats.timeline import Timeline
from psi_core.verdicts import volume
from psi_core.verdicts.past import FIRST_PERIODS, MEMORY, Context, Past
from psi_core.verdicts.pooling import POOLED_PERIODS, pool_until
from psi_core.verdicts.verdict import Criteria, Judgement, deciding, judge, judge_pooled

Judged = Judgement[StoredResult]
_PastKey = tuple[str, int, Segment]


@contextmanager
def _without_collection() -> Iterator[None]:
    """The pasts of many factors are very many small tuples, and the garbage collector would scan them repeatedly."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def periods_looked_back(monitor: Monitor) -> int:
    """How many earlier periods a verdict can depend on. Learning starts from the Monday before."""
    return max([MEMORY + 6, *(2 * comparison.reach for comparison in monitor.config.alerts.comparisons)])


class Judge:
    def __init__(self, monitor: Monitor, history: History, start: date | None = None, end: date | None = None) -> None:
        """`start` and `end` are the first and the last period that will be judged, where those are known."""
        self.monitor, self.history, self._end = monitor, history, end or date.max
        calendar = monitor.calendar
        self._start = calendar.shift(start, -periods_looked_back(monitor)) if start else date.min
        rows = read_row_counts(history, monitor, start and calendar.shift(self._start, -volume.LOOKBACK))
        baseline_rows = read_baseline_rows(history, monitor.name, calendar.length)
        self.volumes = volume.Volumes(calendar, rows, baseline_rows, monitor.days_off)
        self._baselines: Versions = {}
        self._pasts: dict[_PastKey, Past] = {}
        self._total_criteria = cache(self._criteria_for_total)
        self._segment_criteria = cache(self._criteria_for_segment)
        self._usual_rows = cache(self._usual_rows_if_half_loaded)

    @property
    def comparisons(self) -> list[ComparedWith]:
        """Those that can alert: the monitor's own, and the baseline for the feed checks."""
        return list(dict.fromkeys([BASELINE, *self.monitor.config.alerts.comparisons]))

    def is_waiting(self, period: date) -> bool:
        return self._usual_rows(period) is not None

    def _usual_rows_if_half_loaded(self, period: date) -> int | None:
        checked = self.monitor.config.alerts.volume and period in self.volumes.rows
        return self.volumes.judge(period).usual if checked and self.volumes.looks_half_loaded(period) else None

    @_without_collection()
    def judge(self, results: Sequence[StoredResult], *, summed: bool = False) -> list[Judged]:
        """`summed`: each result is the sum of several periods, which neither waits for rows nor has a past."""
        score_together(results)

        def is_a_period(result: StoredResult) -> bool:
            return not summed and result.version.period_length == self.monitor.calendar.length

        def one(result: StoredResult, context: Context | None = None) -> Judged:
            usual_rows = self._usual_rows(result.period) if is_a_period(result) else None
            if usual_rows and result.segment != TOTAL:
                usual_rows = result.rows + usual_rows - self.volumes.rows[result.period]
            return judge(result, self._criteria(result), usual_rows=usual_rows, context=context)

        # The past can only take an alert back, so it is read for those alone.
        judgements = list(map(one, results))
        alerting = [i for i, j in enumerate(judgements) if j.alerts and is_a_period(j.result)]
        for i, context in zip(alerting, self.contexts_of([results[i] for i in alerting]), strict=True):
            judgements[i] = one(results[i], context)
        thin = [i for i, j in enumerate(judgements) if j.verdict == "too_few_rows" and is_a_period(j.result)]
        thin = [i for i in thin if results[i].segment == TOTAL and results[i].comparison == BASELINE]
        for i, pooled in zip(thin, self._pooled([judgements[i] for i in thin]), strict=True):
            judgements[i] = pooled
        return judgements

    def _pooled(self, thin: Sequence[Judged]) -> list[Judged]:
        calendar, stored = self.monitor.calendar, {}
        for number, alike in group_by((j.result for j in thin), lambda result: result.version.version).items():
            versions, periods = {r.factor: r.version for r in alike}, [r.period for r in alike]
            start = calendar.shift(min(periods), -POOLED_PERIODS)
            stored[number] = read_totals(self.history, list(versions.values()), start, max(periods))
        pools = [
            pool_until(j.result.period, stored[j.result.version.version][j.result.factor], calendar, j.rule.min_rows)
            for j in thin
        ]
        return [judge_pooled(j, *pool) if pool else j for j, pool in zip(thin, pools, strict=True)]

    def read(self, selection: Selection) -> list[Judged]:
        return self.judge(read_results(self.history, selection, self._baselines))

    def deciding_in(self, period: date, factors: Collection[str] | None = None) -> list[Judged]:
        """For each factor and each segment that can alert, the judgement that its incident follows."""
        config = self.monitor.config
        selection = Selection.of(
            self.monitor,
            start=period,
            end=period,
            factors=factors,
            comparisons=self.comparisons,
            segments=bool(config.segments and config.alerts.segments),
        )
        by_subject: dict[tuple[str, Segment], list[Judged]] = {}
        for judgement in self.read(selection):
            by_subject.setdefault((judgement.result.factor, judgement.result.segment), []).append(judgement)
        return [alike[0] if len(alike) == 1 else deciding(alike) for alike in by_subject.values()]

    def contexts_of(self, results: Sequence[StoredResult]) -> list[Context | None]:
        """None for each if the monitor does without usual variation."""
        if not self.monitor.config.alerts.usual_variation:
            return [None for _ in results]
        unread: dict[Segment, dict[_PastKey, StoredResult]] = {TOTAL: {}}
        for result in results:
            for segment in {TOTAL, result.segment}:
                if (key := (result.factor, result.version.version, segment)) not in self._pasts:
                    unread.setdefault(segment, {})[key] = result
        for segment, wanted in unread.items():
            self._read_pasts(segment, list(wanted.values()))
        return [Context(self._pasts[r.factor, r.version.version, r.segment], r.period, r.comparison) for r in results]

    def _read_pasts(self, segment: Segment, results: Sequence[StoredResult]) -> None:
        versions = [result.version for result in results]
        stored = read_series(self.history, versions, segment, self._start, self._end)
        own = read_baseline_periods(self.history, versions) if segment == TOTAL else {}
        well_known = {key for key, periods in own.items() if len(periods.timeline) >= MEMORY // 2}
        first = self._first_periods(segment, [v for v in versions if (v.factor, v.version) not in well_known])
        is_loaded = cache(lambda periods: np.array([not self.is_waiting(period) for period in periods], bool))
        for result in results:
            key, rule = (result.factor, result.version.version), self._rule_in(result.factor, segment)
            empty = Timeline.of({}, len(result.binning.bins))
            periods, baseline = stored.get(key, empty), own.get(key, BaselinePeriods(empty))
            self._pasts[*key, segment] = Past(
                binning=result.binning,
                baseline=result.version.reference(segment),
                epsilon=result.epsilon,
                rule=rule,
                calendar=self.monitor.calendar,
                days_off=self.monitor.days_off,
                baseline_periods=baseline.timeline,
                first_periods=first.get(key, empty),
                periods=periods.where(is_loaded(periods.periods) & (periods.rows >= rule.min_rows)),
                top_other_share=baseline.top_other_share,
                whole=None if segment == TOTAL else self._pasts[*key, TOTAL],
            )

    def _first_periods(self, segment: Segment, versions: Sequence[BaselineVersion]) -> dict[VersionKey, Timeline]:
        by_start = group_by(versions, lambda version: first_counted(self.history, version))
        found: dict[VersionKey, Timeline] = {}
        for start, alike in by_start.items():
            if start:
                end = self.monitor.calendar.shift(start, FIRST_PERIODS - 1)
                found |= read_series(self.history, alike, segment, start, end)
        return found

    def _criteria(self, result: StoredResult) -> Criteria:
        if result.segment == TOTAL:
            return self._total_criteria(result.factor, result.comparison)
        # A new segment differs from the whole without having moved.
        column, key = result.segment
        own = result.version.segments.get(column, {}).get(key)
        return self._segment_criteria(result.factor, column, bool(own and own.rows >= MIN_NAMED_ROWS))

    def _criteria_for_segment(self, factor: str, column: str, has_own_baseline: bool) -> Criteria:
        total, wanted = self._total_criteria(factor, BASELINE), self.monitor.config.alerts.segments
        rule = total.rule
        if wanted == "severe":
            # A monitor has many times more segments than factors, and each is a chance for a false alarm.
            rule = replace(rule, severity="severe", p_value=rule.p_value**2)
        # A segment column cannot move within itself.
        if not has_own_baseline or column == self.monitor.config.column(factor):
            return Criteria(rule, psi_alerts=False, feed_checks=False)
        if wanted == "severe":
            return Criteria(rule, psi_alerts=total.psi_alerts, feed_checks=False)
        alerts = wanted and self.monitor.watches(factor)
        return Criteria(rule, psi_alerts=alerts, feed_checks=alerts and total.feed_checks)

    def _rule_in(self, factor: str, segment: Segment) -> AlertRule:
        if segment == TOTAL:
            return self._total_criteria(factor, BASELINE).rule
        return self._segment_criteria(factor, segment.column, True).rule

    def _criteria_for_total(self, factor: str, comparison: ComparedWith) -> Criteria:
        policy, watched = self.monitor.config.alerts, self.monitor.watches(factor)
        checked = policy.feed_checks and comparison.against_baseline and comparison in self.comparisons
        return Criteria(
            self.monitor.rule(factor),
            psi_alerts=watched and comparison in policy.comparisons,
            feed_checks=watched and checked,
        )
