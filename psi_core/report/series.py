"""Reads results against the baseline, rolls them up by summing counts, and scores them many at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from psi_core.history.database import History
from psi_core.history.results import BASELINE, Selection, StoredResult, read_results
from psi_core.report.scope import Scope
from psi_core.stats.bins import total
from psi_core.stats.measures import Measures
from psi_core.stats.segments import Segment
from psi_core.stats.severity import AlertRule, Severity

Reading = Severity | Literal["noise"]
_FACTORS_A_SCAN = 20


class Entry(NamedTuple):
    """The periods of one column that share a baseline version, taken together."""

    result: StoredResult
    periods: list[date]


@dataclass(frozen=True)
class Stretch:
    """Consecutive entries of one factor and segment with the same baseline, thresholds and empty-bin rule."""

    entries: Sequence[Entry]
    rule: AlertRule

    @property
    def last(self) -> StoredResult:
        return self.entries[-1].result

    @cached_property
    def counts(self) -> np.ndarray:
        return np.array([entry.result.current.bins for entry in self.entries])

    @cached_property
    def measures(self) -> Measures:
        return Measures(self.last.baseline.bins, self.counts, self.last.epsilon)

    @cached_property
    def readings(self) -> list[Reading]:
        """Each entry's severity, unless too few rows stand behind it."""
        severities = map(self.last.thresholds.severity, self.measures.psi.tolist())
        scores = zip(severities, self.measures.p_value.tolist(), self.counts.sum(axis=1).tolist(), strict=True)
        return ["noise" if self.rule.is_noise(level, p, rows) else level for level, p, rows in scores]


def read_series(
    scope: Scope, history: History, factors: Sequence[str], periods: Sequence[date], *, segments: bool
) -> Iterator[tuple[str, dict[Segment, list[Stretch]]]]:
    """Each of these factors in turn, with its results from the first of the periods to the last."""
    monitor = scope.monitor
    # One factor's totals come straight from an index. Segments take a scan of the periods, so factors share it.
    step = _FACTORS_A_SCAN if segments else 1
    for start in range(0, len(factors), step):
        names = factors[start : start + step]
        found: dict[str, dict[Segment, list[StoredResult]]] = {name: {} for name in names}
        selection = Selection(
            monitor.name, monitor.calendar.length, periods[0], periods[-1], names, [BASELINE], segments
        )
        for result in read_results(history, selection):
            found[result.factor].setdefault(result.segment, []).append(result)
        for name, by_segment in found.items():
            rule = monitor.rule(name)
            yield name, {key: _stretches(_entries(scope, by_segment[key]), rule) for key in sorted(by_segment)}


def _entries(scope: Scope, results: Sequence[StoredResult]) -> list[Entry]:
    if not scope.rollup:
        return [Entry(result, [result.period]) for result in results]
    groups: dict[tuple[date, int], list[StoredResult]] = {}
    for result in results:
        groups.setdefault((scope.column_of(result.period), result.version.version), []).append(result)
    entries = [
        Entry(replace(parts[-1], period=column, current=total(r.current for r in parts)), [r.period for r in parts])
        for (column, _), parts in groups.items()
    ]
    return sorted(entries, key=lambda entry: entry.periods[-1])


def _stretches(entries: Sequence[Entry], rule: AlertRule) -> list[Stretch]:
    runs = groupby(entries, key=lambda e: (e.result.version.version, e.result.epsilon, e.result.thresholds))
    return [Stretch(list(run), rule) for _, run in runs]
