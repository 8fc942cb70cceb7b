"""Counts stored periods again without storing them, to see whether the source still gives the same counts."""

from collections.abc import Sequence
from datetime import date
from itertools import groupby

from psi_core.baselines.counting import baseline_segments, count_periods
from psi_core.baselines.fingerprints import version_for
from psi_core.config.project import Monitor
from psi_core.history.approvals import read_approvals
from psi_core.history.baselines import BaselineVersion, Versions
from psi_core.history.database import History
from psi_core.history.periods import PeriodRecord, read_periods
from psi_core.history.results import Selection, read_results, read_totals
from psi_core.runs.approvals import count_decisions
from psi_core.runs.planning import Plan
from psi_core.stats.comparisons import BASELINE
from psi_core.stats.segments import TOTAL
from psi_core.warehouse.counting import Wanted
from psi_core.warehouse.source import Source

# Rows times factors. The slowest engines count this many in about a second.
_CHEAP_VALUES = 2_000_000


def updated_in_place(
    monitor: Monitor, history: History, source: Source, baselines: Versions, plan: Plan
) -> frozenset[date]:
    """The recent periods whose values have changed. It asks about no more of them than is cheap, or is due."""
    every = sorted([*plan.periods, *plan.rechecked])
    records = read_periods(history, monitor, every[0], every[-1])
    # Those that alerted or failed are counted again anyway.
    quiet = [
        r for p in every if (r := records.get(p)) and r.row_count and r.alert_state != "alerted" and not r.failures
    ]
    latest = records.get(plan.periods[-1])
    # A backfill may have stored it, but verifies nothing.
    has_moved_on = latest is None or latest.alert_state is None
    last_chance = monitor.calendar.shift(plan.periods[-1], -monitor.config.recheck) if has_moved_on else date.min
    changed: set[date] = set()
    for versions, group in groupby(
        _worth_asking(quiet, last_chance, len(baselines)),
        key=lambda period: [version_for(each, period) for each in baselines.values()],
    ):
        periods = list(group)
        changed |= count_again(monitor, history, source, versions, periods)[1]
        changed |= _in_other_segments(monitor, history, source, versions, periods)
        changed |= _with_other_decisions(monitor, history, source, versions, periods)
    return frozenset(changed)


def _worth_asking(records: Sequence[PeriodRecord], last_chance: date, factors: int) -> list[date]:
    """Those that no later run will look at, and then the newest for as long as all of them stay cheap."""
    chosen = [record for record in records if record.period_start <= last_chance]
    for record in reversed(records[len(chosen) :]):
        if factors * sum(each.row_count for each in [*chosen, record]) > _CHEAP_VALUES:
            break
        chosen.append(record)
    return sorted(record.period_start for record in chosen)


def count_again(
    monitor: Monitor, history: History, source: Source, versions: Sequence[BaselineVersion], periods: Sequence[date]
) -> tuple[dict[date, int], set[date]]:
    """Each period's rows now, and the periods in which some factor's total is not the stored one."""
    stored = read_totals(history, versions, periods[0], periods[-1])
    wanted = {v.factor: Wanted(monitor.config.column(v.factor), v.binning) for v in versions if stored[v.factor]}
    counted = count_periods(monitor, source, periods, wanted)
    unlike = {
        period
        for factor, slices in counted.counts.items()
        for position, period in enumerate(periods)
        if period in stored[factor]
        and (position, TOTAL) in slices
        and slices[position, TOTAL].bins != stored[factor][period].bins
    }
    return dict(zip(periods, counted.rows, strict=True)), unlike


def _in_other_segments(
    monitor: Monitor, history: History, source: Source, versions: Sequence[BaselineVersion], periods: Sequence[date]
) -> set[date]:
    """The periods whose rows have moved between segments. One factor is enough to show that."""
    if not (monitor.config.segments and versions):
        return set()
    one = next((v for v in versions if not monitor.own_model_of(v.factor)), versions[0])
    wanted = {one.factor: Wanted(monitor.config.column(one.factor), one.binning, one.counts)}
    counted = count_periods(monitor, source, periods, wanted, baseline_segments(monitor, versions))
    now = {(periods[at], segment): n.bins for (at, segment), n in counted.counts.get(one.factor, {}).items()}
    columns = {(period, segment.column) for period, segment in now}
    selection = Selection.of(monitor, start=periods[0], end=periods[-1], factors=[one.factor], comparisons=[BASELINE])
    return {
        result.period
        for result in read_results(history, selection)
        if result.version.version == one.version
        and (result.period, result.segment.column) in columns
        and now.get((result.period, result.segment)) != result.current.bins
    }


def _with_other_decisions(
    monitor: Monitor, history: History, source: Source, versions: Sequence[BaselineVersion], periods: Sequence[date]
) -> set[date]:
    changed: set[date] = set()
    for score in (v for v in versions if monitor.is_score(v.factor) and monitor.decision(v.factor)):
        stored = read_approvals(history, monitor.name, periods[0], periods[-1])
        approved, failures = count_decisions(monitor, source, score.factor, periods)
        before = {p: stored[key].approved for p in periods if (key := (score.factor, score.version, p)) in stored}
        changed |= {period for period in before if before[period] != approved[period] and not failures}
    return changed
