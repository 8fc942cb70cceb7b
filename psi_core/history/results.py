"""Reads and writes psi_history. The row that compares with the baseline is also the store of a period's counts."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from psi_core.history.baselines import MAX_NAMES_IN_SQL, BaselineVersion, read_baselines
from psi_core.history.database import History
from psi_core.history.tables import results as table
from psi_core.stats.bins import Counts
from psi_core.stats.measures import Measures
from psi_core.stats.result import Result
from psi_core.stats.segments import TOTAL, Segment
from psi_core.stats.severity import Thresholds

BASELINE = "baseline"
_HALF_ROW = "half_row"
_COUNTS = [table.c[n] for n in ("current_counts", "missing_count", "below_range", "above_range", "approved_count")]
_COUNTS.append(table.c.other_values)


@dataclass(frozen=True, repr=False, kw_only=True)
class StoredResult(Result):
    factor: str
    version: BaselineVersion
    period: date
    segment: Segment = TOTAL
    comparison: str = BASELINE

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "monitor": self.version.monitor,
            "period": self.period.isoformat(),
            "period_length": self.version.period_length,
            "segment": self.segment.to_dict(),
            "comparison": self.comparison,
            "baseline_version": self.version.version,
        }


def against_baseline(comparison: str) -> bool:
    return comparison == BASELINE or comparison.startswith("window_")


class Pair(NamedTuple):
    """Two sets of counts to score."""

    period: date
    segment: Segment
    comparison: str
    reference: Counts
    current: Counts


def scored_rows(
    version: BaselineVersion, pairs: Sequence[Pair], thresholds: Thresholds, epsilon: float | None
) -> list[dict[str, Any]]:
    if not pairs:
        return []
    measures = Measures(np.array([p.reference.bins for p in pairs]), np.array([p.current.bins for p in pairs]), epsilon)
    labels = [b.label.replace("\0", "") for b in version.binning.bins]
    shared = {
        "monitor": version.monitor,
        "period_length": version.period_length,
        "factor": version.factor,
        "baseline_version": version.version,
        "empty_bin_rule": _HALF_ROW if epsilon is None else f"epsilon={epsilon!r}",
        "thresholds": json.dumps(astuple(thresholds)),
    }
    shares = measures.drift_shares
    scores = (measures.psi, measures.p_value, shares.argmax(axis=1), shares.max(axis=1))
    return [
        {
            **shared,
            "period_start": period,
            "segment_column": segment.column,
            "segment_value": segment.key,
            "comparison": comparison,
            "psi": psi,
            "severity": thresholds.severity(psi),
            "p_value": p_value,
            "row_count": (rows := current.rows),
            "missing_rate": current.missing / rows,
            "top_bin": labels[top] if psi else None,
            "top_bin_share": top_share,
            "baseline_counts": str(list(reference.bins)),
            "current_counts": str(list(current.bins)),
            "missing_count": current.missing,
            "below_range": current.below,
            "above_range": current.above,
            "approved_count": current.approved,
            "other_values": json.dumps(dict(current.others), ensure_ascii=False) if current.others else None,
        }
        for (period, segment, comparison, reference, current), psi, p_value, top, top_share in zip(
            pairs, *(values.tolist() for values in scores), strict=True
        )
    ]


def delete_results(
    history: History, versions: Collection[BaselineVersion], periods: Collection[date], *, counts_too: bool
) -> None:
    """Without `counts_too`, only the comparisons that are derived from the counts."""
    c = table.c
    groups: dict[tuple[str, str, int], list[str]] = {}
    for v in versions:
        groups.setdefault((v.monitor, v.period_length, v.version), []).append(v.factor)
    for (monitor, length, number), factors in groups.items():
        delete = table.delete().where(c.monitor == monitor, c.period_length == length, c.baseline_version == number)
        delete = delete.where(c.period_start.in_(periods), sa.true() if counts_too else c.comparison != BASELINE)
        for start in range(0, len(factors), MAX_NAMES_IN_SQL):
            history.write(delete.where(c.factor.in_(factors[start : start + MAX_NAMES_IN_SQL])))


def insert_results(history: History, rows: Sequence[Mapping[str, Any]]) -> None:
    history.write(table.insert(), rows)


@dataclass(frozen=True)
class Selection:
    """Which rows of one monitor to read. None means any."""

    monitor: str
    period_length: str | None = None
    start: date | None = None
    end: date | None = None
    factors: Collection[str] | None = None
    comparisons: Collection[str] | None = None
    segments: bool = True
    all_versions: bool = False
    """Otherwise each period's newest."""

    def read(self, history: History, *columns: sa.Column[Any]) -> list[Any]:
        """Rows in order of period, with their key and these columns."""
        c = table.c
        tests = [c.monitor == self.monitor]
        tests += [c.period_length == self.period_length] if self.period_length else []
        tests += [c.period_start >= self.start] if self.start else []
        tests += [c.period_start <= self.end] if self.end else []
        # Only the rows against the baseline tell for certain which version is a period's newest.
        tests += [c.comparison.in_({BASELINE, *self.comparisons})] if self.comparisons else []
        tests += [] if self.segments else [c.segment_column == ""]
        if self.factors is not None and len(self.factors) <= MAX_NAMES_IN_SQL:
            tests.append(c.factor.in_(self.factors))
        # Sorted here: an ORDER BY leads SQLite to scan the primary key instead of the factor's index.
        key = (c.period_start, c.factor, c.period_length, c.segment_column, c.segment_value, c.comparison)
        rows = sorted(history.read(sa.select(*key, c.baseline_version, *columns).where(*tests)), key=lambda r: r[:7])
        if not self.all_versions:
            newest = {row[:3]: row[6] for row in sorted((row for row in rows if row[6] > 1), key=lambda row: row[6])}
            rows = [row for row in rows if row[6] >= newest.get(row[:3], 1)] if newest else rows
        if self.factors is not None and len(self.factors) > MAX_NAMES_IN_SQL:
            wanted = set(self.factors)
            rows = [row for row in rows if row.factor in wanted]
        return [row for row in rows if row.comparison in self.comparisons] if self.comparisons else rows


def _counts(row: Any) -> Counts:
    bins, missing, below, above, approved, others = row[7:13]
    return Counts(tuple(json.loads(bins)), missing, below, above, approved, json.loads(others) if others else {})


def read_totals(
    history: History, versions: Iterable[BaselineVersion], start: date, end: date
) -> dict[str, dict[date, Counts]]:
    """The stored counts on these versions' bins, by factor and period. All are of one monitor."""
    by_factor = {v.factor: v for v in versions}
    totals: dict[str, dict[date, Counts]] = {factor: {} for factor in by_factor}
    for v in list(by_factor.values())[:1]:
        selection = Selection(v.monitor, v.period_length, start, end, by_factor, [BASELINE], False, True)
        for row in selection.read(history, *_COUNTS):
            if row.baseline_version == by_factor[row.factor].version:
                totals[row.factor][row.period_start] = _counts(row)
    return totals


def read_results(history: History, selection: Selection) -> list[StoredResult]:
    rows = selection.read(history, *_COUNTS, table.c.baseline_counts, table.c.empty_bin_rule, table.c.thresholds)
    baselines = read_baselines(history, selection.monitor, {row.factor for row in rows})
    found = []
    for row in rows:
        period, factor, _, column, key, comparison, number = row[:7]
        version, segment = baselines[factor][number - 1], Segment(column, key)
        reference = version.reference(segment) if against_baseline(comparison) else Counts(tuple(json.loads(row[13])))
        epsilon, thresholds = _rules(*row[14:])
        found.append(
            StoredResult(
                binning=version.binning,
                baseline=reference,
                current=_counts(row),
                epsilon=epsilon,
                thresholds=thresholds,
                factor=factor,
                version=version,
                period=period,
                segment=segment,
                comparison=comparison,
            )
        )
    return found


@lru_cache
def _rules(empty_bin_rule: str, thresholds: str) -> tuple[float | None, Thresholds]:
    epsilon = None if empty_bin_rule == _HALF_ROW else float(empty_bin_rule.partition("=")[2])
    return epsilon, Thresholds(*json.loads(thresholds))


def latest_period(history: History, monitor: str, factor: str | None = None) -> date | None:
    tests = [table.c.monitor == monitor, *([table.c.factor == factor, table.c.segment_column == ""] if factor else [])]
    latest: date | None = history.read(sa.select(sa.func.max(table.c.period_start)).where(*tests))[0][0]
    return latest
