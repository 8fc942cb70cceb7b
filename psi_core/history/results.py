"""Reads psi_history. The row that compares with the baseline is also the store of a period's counts."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from datetime import date
from functools import lru_cache
from itertools import batched
from operator import attrgetter
from typing import Any, NamedTuple, Self

import sqlalchemy as sa
from pydantic_core import from_json

from psi_core.config.project import Monitor
from psi_core.history.approvals import read_approvals
from psi_core.history.baselines import BaselineVersion, Versions, read_baselines
from psi_core.history.database import History
from psi_core.history.scored import HALF_ROW
from psi_core.history.tables import result_periods, result_series
from psi_core.history.tables import results as table
from psi_core.limits import MAX_NAMES_IN_SQL
from psi_core.stats.approvals import Approvals, passing
from psi_core.stats.bins import Counts
from psi_core.stats.comparisons import BASELINE, ComparedWith, parse_comparison
from psi_core.stats.result import Result
from psi_core.stats.segments import TOTAL, Segment
from psi_core.stats.severity import Thresholds


@dataclass(frozen=True, repr=False, kw_only=True)
class StoredResult(Result):
    factor: str
    version: BaselineVersion
    period: date
    segment: Segment = TOTAL
    comparison: ComparedWith = BASELINE
    period_approvals: Approvals | None = None
    """For a score: those of the whole period."""

    @property
    def approvals(self) -> Approvals:
        stored, cutoff = self.period_approvals, self.binning.cutoff
        if stored and self.segment == TOTAL:
            return stored
        # A segment's baseline, like a period from an older release, was counted only at the baseline's own cut-off.
        if cutoff is None or (stored and stored.cutoff != cutoff.value):
            return Approvals()
        before = self.version.reference(self.segment)
        return Approvals(cutoff.value, passing(self.binning, self.current), passing(self.binning, before))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "monitor": self.version.monitor,
            "period": self.period.isoformat(),
            "period_length": self.version.period_length,
            "segment": self.segment.to_dict(),
            "comparison": str(self.comparison),
            "baseline_version": self.version.version,
            "approvals": approvals.to_dict() if (approvals := self.approvals) != Approvals() else None,
        }


class ResultRow(NamedTuple):
    """The columns of psi_history that a result is rebuilt from. Rows sort by period, factor and segment."""

    period_start: date
    factor: str
    period_length: str
    segment_column: str
    segment_value: str
    comparison: str
    baseline_version: int
    current_counts: str
    missing_count: int
    below_range: int
    above_range: int
    approved_count: int
    other_values: str | None
    baseline_counts: str
    empty_bin_rule: str
    thresholds: str

    @property
    def counts(self) -> Counts:
        others = json.loads(self.other_values) if self.other_values else {}
        tallies = self.missing_count, self.below_range, self.above_range, self.approved_count
        return Counts(tuple(from_json(self.current_counts)), *tallies, others)


@dataclass(frozen=True)
class Selection:
    """Which rows of one monitor to read. None means any."""

    monitor: str
    _: KW_ONLY
    period_length: str | None = None
    start: date | None = None
    end: date | None = None
    factors: Collection[str] | None = None
    comparisons: Collection[ComparedWith] | None = None
    segments: bool = True
    all_versions: bool = False
    """Otherwise each period's newest."""

    @classmethod
    def of(cls, monitor: Monitor, **choices: Any) -> Self:
        """Among the periods of the length that the monitor has now."""
        return cls(monitor.name, period_length=monitor.calendar.length, **choices)

    @classmethod
    def totals(cls, monitor: Monitor, start: date, end: date, factors: Collection[str] | None = None) -> Self:
        """Whole periods against the baseline."""
        return cls.of(monitor, start=start, end=end, factors=factors, comparisons=[BASELINE], segments=False)

    def read(self, history: History) -> list[ResultRow]:
        query = sa.select(*(table.c[name] for name in ResultRow._fields)).where(*self._conditions())
        # Sorted here, because the databases order text differently.
        rows = sorted(map(ResultRow._make, history.read(query)))
        if not self.all_versions:
            rows = _on_newest_versions(rows)
        if self.factors is not None and len(self.factors) > MAX_NAMES_IN_SQL:
            factors = set(self.factors)
            rows = [row for row in rows if row.factor in factors]
        if self.comparisons and BASELINE not in self.comparisons:
            rows = [row for row in rows if row.comparison != str(BASELINE)]
        return rows

    def in_parts(self, history: History, size: int) -> list[Self]:
        """Consecutive ranges of periods. Each holds at most about this many results, or else one period."""
        periods, series = result_periods.c, result_series.c
        in_range = periods.period_start.between(self.start or date.min, self.end or date.max)
        query = sa.select(periods.period_start).where(periods.monitor == self.monitor, in_range)
        starts = sorted({row.period_start for row in history.read(query)})
        sizes = sa.select(series.factor, sa.func.count()).where(series.monitor == self.monitor).group_by(series.factor)
        by_factor = history.read(sizes if self.segments else sizes.where(series.segment_column == ""))
        in_a_period = sum(number for factor, number in by_factor if self.factors is None or factor in self.factors)
        parts = batched(starts, max(size // max(in_a_period, 1), 1))
        return [replace(self, start=part[0], end=part[-1]) for part in parts]

    def _conditions(self) -> Iterator[sa.ColumnElement[bool]]:
        yield table.c.monitor == self.monitor
        if self.period_length:
            yield table.c.period_length == self.period_length
        if self.start:
            yield table.c.period_start >= self.start
        if self.end:
            yield table.c.period_start <= self.end
        if self.comparisons:
            # Only the rows against the baseline tell for certain which version is a period's newest.
            yield table.c.comparison.in_(set(map(str, [BASELINE, *self.comparisons])))
        if not self.segments:
            yield table.c.segment_column == ""
        if self.factors is not None and len(self.factors) <= MAX_NAMES_IN_SQL:
            yield table.c.factor.in_(self.factors)


def _on_newest_versions(rows: list[ResultRow]) -> list[ResultRow]:
    key = attrgetter("period_start", "factor", "period_length")
    refitted = sorted((row for row in rows if row.baseline_version > 1), key=attrgetter("baseline_version"))
    newest = {key(row): row.baseline_version for row in refitted}
    return [row for row in rows if row.baseline_version >= newest.get(key(row), 1)] if newest else rows


def read_totals(
    history: History, versions: Sequence[BaselineVersion], start: date, end: date
) -> dict[str, dict[date, Counts]]:
    """The stored counts on these versions' bins, by factor and period. All are of one monitor."""
    if not versions:
        return {}
    numbers = {v.factor: v.version for v in versions}
    selection = Selection(
        versions[0].monitor,
        period_length=versions[0].period_length,
        start=start,
        end=end,
        factors=numbers,
        comparisons=[BASELINE],
        segments=False,
        all_versions=True,
    )
    totals: dict[str, dict[date, Counts]] = {factor: {} for factor in numbers}
    for row in selection.read(history):
        if row.baseline_version == numbers[row.factor]:
            totals[row.factor][row.period_start] = row.counts
    return totals


def read_results(history: History, selection: Selection, baselines: Versions | None = None) -> list[StoredResult]:
    """A caller that reads many selections of a monitor can pass `baselines`, which is filled as they are needed."""
    rows = selection.read(history)
    baselines = {} if baselines is None else baselines
    if unread := {row.factor for row in rows if row.baseline_version > len(baselines.get(row.factor, ()))}:
        baselines |= read_baselines(history, selection.monitor, unread)
    approvals = read_approvals(history, selection.monitor, rows[0].period_start, rows[-1].period_start) if rows else {}
    return [
        _result(
            row,
            baselines[row.factor][row.baseline_version - 1],
            approvals.get((row.factor, row.baseline_version, row.period_start)),
        )
        for row in rows
    ]


def _result(row: ResultRow, version: BaselineVersion, approvals: Approvals | None) -> StoredResult:
    segment, comparison = Segment(row.segment_column, row.segment_value), parse_comparison(row.comparison)
    if comparison.against_baseline:
        reference = version.reference(segment)
    else:
        reference = Counts(tuple(json.loads(row.baseline_counts)))
    epsilon, thresholds = _rules(row.empty_bin_rule, row.thresholds)
    return StoredResult(
        binning=version.binning,
        baseline=reference,
        current=row.counts,
        epsilon=epsilon,
        thresholds=thresholds,
        factor=row.factor,
        version=version,
        period=row.period_start,
        segment=segment,
        comparison=comparison,
        period_approvals=approvals,
    )


@lru_cache
def _rules(empty_bin_rule: str, thresholds: str) -> tuple[float | None, Thresholds]:
    epsilon = None if empty_bin_rule == HALF_ROW else float(empty_bin_rule.partition("=")[2])
    return epsilon, Thresholds(*json.loads(thresholds))


def latest_period(history: History, monitor: str, factor: str | None = None) -> date | None:
    tests = [table.c.monitor == monitor]
    if factor:
        tests += [table.c.factor == factor, table.c.segment_column == ""]
    latest: date | None = history.read(sa.select(sa.func.max(table.c.period_start)).where(*tests))[0][0]
    return latest
