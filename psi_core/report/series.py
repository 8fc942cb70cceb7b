"""Reads and judges results against the baseline, and rolls them up by summing counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import batched, groupby
from typing import Literal, NamedTuple, get_args

import numpy as np

from psi_core.grouping import group_by
from psi_core.history.results import Selection, StoredResult, read_results
from psi_core.report.scope import Scope
from psi_core.stats.comparisons import BASELINE
from psi_core.stats.measures import Measures
from psi_core.stats.segments import Segment
from psi_core.stats.severity import AlertRule, level
from psi_core.verdicts.judge import Judge, Judged
from psi_core.verdicts.verdict import deciding
from psi_core.windows.reading import judge_windows
from psi_core.windows.sums import by_version, once_each

# What a cell of the heat map shows, in rising order of concern: a gap, a verdict, or the severity of a real shift.
State = Literal[
    "uncounted",
    "no_data",
    "waiting_for_rows",
    "stable",
    "too_few_rows",
    "within_sampling_noise",
    "within_usual_variation",
    "alerts_off",
    "slight",
    "feed_fault",
    "moderate",
    "severe",
    "failed",
]
STATES: tuple[State, ...] = get_args(State)
_FACTORS_A_SCAN = 20


def state_of(judgement: Judged) -> State:
    if judgement.verdict == "drift" or judgement.verdict == "below_threshold":
        return judgement.severity
    if judgement.drifts and level(judgement.severity) >= level("moderate"):
        return judgement.severity
    return judgement.verdict


class ColumnResult(NamedTuple):
    """The periods of one column that share a baseline version, taken together."""

    judgement: Judged
    deciding: Judged
    """The same, unless another comparison is the one that alerts."""
    periods: list[date]

    @property
    def result(self) -> StoredResult:
        return self.judgement.result


@dataclass(frozen=True)
class Stretch:
    """Consecutive entries of one factor and segment with the same baseline and empty-bin rule."""

    entries: Sequence[ColumnResult]

    @property
    def last(self) -> StoredResult:
        return self.entries[-1].result

    @property
    def rule(self) -> AlertRule:
        return self.entries[-1].judgement.rule

    @cached_property
    def counts(self) -> np.ndarray:
        return np.array([entry.result.current.bins for entry in self.entries])

    @cached_property
    def measures(self) -> Measures:
        return Measures(self.last.baseline.bins, self.counts, self.last.epsilon)

    @cached_property
    def states(self) -> list[State]:
        return [state_of(entry.deciding) for entry in self.entries]


def read_judged_series(
    scope: Scope, judge: Judge, factors: Sequence[str], periods: Sequence[date], *, segments: bool
) -> Iterator[tuple[str, dict[Segment, list[ColumnResult]]]]:
    """Each of these factors in turn, with an entry for each period from the first of those given to the last."""
    if segments:
        # Segments take a scan of the periods, so factors share it.
        at_a_time = _FACTORS_A_SCAN
    elif len(periods) > 1:
        # One factor's totals come straight from an index.
        at_a_time = 1
    else:
        at_a_time = max(len(factors), 1)
    whole = Selection.of(scope.monitor, start=periods[0], end=periods[-1], comparisons=judge.comparisons)
    for names in batched(factors, at_a_time):
        found: dict[str, dict[Segment, list[ColumnResult]]] = {name: {} for name in names}
        selection = replace(whole, factors=names, segments=segments, all_versions=bool(scope.rollup))
        results = read_results(judge.history, selection)
        judgements = judge.judge(once_each(results, scope.column_of) if scope.rollup else results)
        for entry in entries_of(judgements):
            found[entry.result.factor].setdefault(entry.result.segment, []).append(entry)
        yield from found.items()


def entries_of(judgements: Sequence[Judged]) -> list[ColumnResult]:
    """One for each period, factor and segment, whose comparisons come together."""
    groups = groupby(judgements, key=lambda j: (j.result.period, j.result.factor, j.result.segment))
    return [_entry(list(alike)) for _, alike in groups]


def _entry(judgements: list[Judged]) -> ColumnResult:
    own = next(judgement for judgement in judgements if judgement.result.comparison == BASELINE)
    other = deciding(judgements) if len(judgements) > 1 else own
    return ColumnResult(own, other if other is not own and other.alerts else own, [own.result.period])


def stretches(scope: Scope, judge: Judge, entries: Sequence[ColumnResult]) -> list[Stretch]:
    """The entries of one factor and segment, rolled up if the scope asks for that."""
    if scope.rollup:
        entries = _rolled_up(scope, judge, entries)
    return [
        Stretch(list(run)) for _, run in groupby(entries, key=lambda e: (e.result.version.version, e.result.epsilon))
    ]


def _rolled_up(scope: Scope, judge: Judge, entries: Sequence[ColumnResult]) -> list[ColumnResult]:
    columns = group_by((entry.result for entry in entries), lambda result: scope.column_of(result.period))
    calendar = scope.monitor.calendar
    sums = [r for column, parts in columns.items() for r in by_version(parts, scope.window_of(column), calendar)]
    return [ColumnResult(j, j, list(j.result.coverage.periods)) for j in judge_windows(judge, sums)]
