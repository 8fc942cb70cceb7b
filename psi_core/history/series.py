"""Counts over time, which usual variation is learned from: the baseline window's own periods, and stored ones."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import batched, groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa
from pydantic_core import from_json

from psi_core.grouping import group_by
from psi_core.history.baselines import BaselineVersion
from psi_core.history.database import History
from psi_core.history.tables import baseline_periods, results
from psi_core.limits import MAX_NAMES_IN_SQL
from psi_core.stats.bins import Counts
from psi_core.stats.comparisons import BASELINE
from psi_core.stats.segments import Segment
from psi_core.stats.timeline import Timeline

# A factor, and the number of its baseline version.
VersionKey = tuple[str, int]
# The row that holds the window's row counts, which belong to no factor.
_WHOLE = {"factor": "", "version": 0}


def _by_version_number(versions: Sequence[BaselineVersion]) -> Iterator[tuple[BaselineVersion, Sequence[str]]]:
    """The first version and the factors of batches that share a version number. All are of one monitor."""
    for group in group_by(versions, lambda version: (version.version, version.period_length)).values():
        for factors in batched([version.factor for version in group], MAX_NAMES_IN_SQL):
            yield group[0], factors


def versions_with_periods(history: History, monitor: str) -> set[tuple[str, int]]:
    c = baseline_periods.c
    return {
        (row.factor, row.version) for row in history.read(sa.select(c.factor, c.version).where(c.monitor == monitor))
    }


def write_baseline_periods(history: History, counted: Sequence[tuple[BaselineVersion, Mapping[date, Counts]]]) -> None:
    rows = [
        {
            "monitor": version.monitor,
            "factor": version.factor,
            "version": version.version,
            "periods": {period.isoformat(): counts.to_list() for period, counts in series.items()},
        }
        for version, series in counted
    ]
    history.write(baseline_periods.insert(), rows)


class BaselinePeriods(NamedTuple):
    timeline: Timeline
    top_other_share: float = 0
    """The most that one value of the other bin took of a period."""


def read_baseline_periods(history: History, versions: Sequence[BaselineVersion]) -> dict[VersionKey, BaselinePeriods]:
    """Those that have any."""
    c, found = baseline_periods.c, {}
    for first, factors in _by_version_number(versions):
        query = baseline_periods.select().where(c.monitor == first.monitor, c.version == first.version)
        for row in history.read(query.where(c.factor.in_(factors))):
            if row.periods:
                bins, missing, below, above, _, others = zip(*row.periods.values(), strict=True)
                timeline = _timeline(map(date.fromisoformat, row.periods), bins, missing, below, above)
                tops = [max(values.values()) / sum(n) for values, n in zip(others, bins, strict=True) if values]
                found[row.factor, row.version] = BaselinePeriods(timeline, max(tops, default=0))
    return found


def _timeline(periods: Iterable[date], bins: Sequence[list[int]], *across: Sequence[int]) -> Timeline:
    return Timeline(tuple(periods), np.concatenate([bins, np.transpose(across)], axis=1, dtype=float))


def write_baseline_rows(history: History, monitor: str, length: str, rows: Mapping[date, int]) -> None:
    periods = {length: {period.isoformat(): count for period, count in rows.items()}}
    history.put(baseline_periods, monitor=monitor, periods=periods, **_WHOLE)


def read_baseline_rows(history: History, monitor: str, length: str) -> dict[date, int]:
    row = history.read_one(baseline_periods.select().filter_by(monitor=monitor, **_WHOLE))
    periods = {} if row is None else row.periods.get(length, {})
    return {date.fromisoformat(period): count for period, count in periods.items()}


def _of(first: BaselineVersion, factors: Sequence[str], segment: Segment) -> list[sa.ColumnElement[bool]]:
    c = results.c
    return [
        c.monitor == first.monitor,
        c.factor.in_(factors),
        c.segment_column == segment.column,
        c.segment_value == segment.key,
        c.comparison == str(BASELINE),
        c.period_length == first.period_length,
        c.baseline_version == first.version,
    ]


def read_series(
    history: History, versions: Sequence[BaselineVersion], segment: Segment, start: date, end: date
) -> dict[VersionKey, Timeline]:
    """In order of period. Those that have none are absent."""
    c, found = results.c, {}
    query = sa.select(c.factor, c.period_start, c.current_counts, c.missing_count, c.below_range, c.above_range)
    for first, factors in _by_version_number(versions):
        rows = history.read(query.where(*_of(first, factors, segment), c.period_start.between(start, end)))
        for factor, own in groupby(sorted(map(tuple, rows)), key=itemgetter(0)):
            _, periods, texts, *across = zip(*own, strict=True)
            found[factor, first.version] = _timeline(periods, from_json(f"[{','.join(texts)}]"), *across)
    return found


def first_counted(history: History, version: BaselineVersion) -> date | None:
    query = sa.select(results.c.period_start).where(*_of(version, [version.factor], Segment()))
    row = history.read_one(query.order_by(results.c.period_start).limit(1))
    return None if row is None else row.period_start
