"""Scores fresh counts and stores them, with every comparison that depends on them."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime

from psi_core.config.project import Monitor
from psi_core.history.baselines import BaselineVersion
from psi_core.history.database import History
from psi_core.history.periods import read_row_counts
from psi_core.history.replaced import FactorCounts, keep_replaced
from psi_core.history.results import Selection, read_totals
from psi_core.history.scored import Pairs, delete_results, insert_results, score
from psi_core.stats.bins import Counts
from psi_core.stats.comparisons import BASELINE
from psi_core.stats.segments import TOTAL, Segment
from psi_core.warehouse.counting import Counted


def store_counts(
    monitor: Monitor,
    history: History,
    versions: Mapping[str, BaselineVersion],
    periods: Sequence[date],
    counted: Counted,
    now: datetime,
) -> set[date]:
    """Replaces only the factors that were counted, and only in periods that have rows. Gives those that changed."""
    filled = [period for period, rows in zip(periods, counted.rows, strict=True) if rows]
    if not filled:
        return set()
    done = [versions[name] for name in counted.counts]
    pairs = [_with_baseline(version, periods, counted) for version in done]
    with history.transaction():
        changed = _keep_what_changes(monitor, history, done, filled, pairs, now)
        delete_results(history, done, filled, counts_too=True)
        _insert(monitor, history, pairs)
        _rescore_dependants(monitor, history, done, filled)
    return changed


def _with_baseline(version: BaselineVersion, periods: Sequence[date], counted: Counted) -> Pairs:
    counts = counted.counts[version.factor]
    slices = [key for key in counts if counted.rows[key[0]]]
    segments = [segment for _, segment in slices]
    references = {segment: version.reference(segment) for segment in set(segments)}
    return Pairs(
        version,
        BASELINE,
        periods=[periods[position] for position, _ in slices],
        segments=segments,
        references=[references[segment] for segment in segments],
        currents=[counts[key] for key in slices],
    )


def _keep_what_changes(
    monitor: Monitor,
    history: History,
    versions: Sequence[BaselineVersion],
    periods: Sequence[date],
    pairs: Sequence[Pairs],
    now: datetime,
) -> set[date]:
    """Keeps the counts that are about to be replaced by others, and gives the periods that have anything new."""
    rows, numbers = read_row_counts(history, monitor, periods[0]), {v.factor: v.version for v in versions}
    changed: dict[date, list[FactorCounts]] = {}
    recounted = [period for period in periods if rows.get(period)]
    if not recounted:
        return set(periods)
    unchanged = set()
    fresh = {
        p.version.factor: dict(zip(zip(p.periods, p.segments, strict=True), p.currents, strict=True)) for p in pairs
    }
    for period in recounted:
        old: dict[str, dict[Segment, Counts]] = {}
        selection = Selection.of(monitor, start=period, end=period, comparisons=[BASELINE], all_versions=True)
        for row in selection.read(history):
            if row.baseline_version == numbers.get(row.factor):
                old.setdefault(row.factor, {})[Segment(row.segment_column, row.segment_value)] = row.counts
        changed[period] = [
            FactorCounts(name, numbers[name], counts)
            for name, counts in old.items()
            if any(each != fresh.get(name, {}).get((period, segment)) for segment, each in counts.items())
        ]
        if old.keys() == numbers.keys() and not changed[period]:
            unchanged.add(period)
    keep_replaced(history, monitor, changed, rows, now)
    return set(periods) - unchanged


def _insert(monitor: Monitor, history: History, pairs: Sequence[Pairs]) -> None:
    config = monitor.config
    insert_results(
        history, [score(p, config.thresholds_for(p.version.factor), config.epsilon) for p in pairs if p.periods]
    )


def _rescore_dependants(
    monitor: Monitor, history: History, versions: Sequence[BaselineVersion], changed: Sequence[date]
) -> None:
    comparisons = [comparison for comparison in monitor.config.all_comparisons if comparison != BASELINE]
    if not comparisons:
        return
    shift, furthest = monitor.calendar.shift, max(comparison.reach for comparison in comparisons)
    affected = sorted({shift(period, ahead) for period in changed for ahead in range(furthest + 1)})
    before = {period: [shift(period, -back) for back in range(furthest + 1)] for period in affected}
    totals = read_totals(history, versions, shift(affected[0], -furthest), affected[-1])
    pairs = []
    for version in versions:
        stored = totals[version.factor]
        recent = {period: list(map(stored.get, before[period])) for period in stored.keys() & before.keys()}
        for comparison in comparisons:
            if sides := {p: both for p in recent if (both := comparison.sides(version.counts, recent[p]))}:
                references, currents = zip(*sides.values(), strict=True)
                pairs.append(Pairs(version, comparison, list(sides), [TOTAL] * len(sides), references, currents))
    delete_results(history, versions, affected, counts_too=False)
    _insert(monitor, history, pairs)
