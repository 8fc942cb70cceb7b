"""Counts the periods of a plan that are missing or out of date, and commits them some at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import batched, groupby
from typing import NamedTuple

from psi_core.baselines.counting import baseline_segments, count_periods
from psi_core.baselines.create import Baselines
from psi_core.baselines.fingerprints import version_for
from psi_core.config.project import Monitor
from psi_core.failures import Failure
from psi_core.hashing import short_hash
from psi_core.history.baselines import BaselineVersion
from psi_core.history.database import History
from psi_core.history.periods import (
    PeriodRecord,
    mark_judged,
    read_monitor,
    read_periods,
    read_row_counts,
    write_periods,
)
from psi_core.history.replaced import forget_expired
from psi_core.logs import get_logger
from psi_core.runs.approvals import binning_in, store_approvals
from psi_core.runs.planning import Plan, Request
from psi_core.runs.recounting import PERIODS_A_QUERY, has_lost_rows, periods_to_recount
from psi_core.runs.rejudging import first_rechecked, mark_verdicts_outdated
from psi_core.runs.storing import store_counts
from psi_core.warehouse.counting import Wanted
from psi_core.warehouse.source import Source

log = get_logger(__name__)
# A backfill commits after each query's periods, which are fewer where they would give more results than this.
_RESULTS_A_COMMIT = 100_000


class Progress(NamedTuple):
    """Attached to a log record as `progress`, for whoever draws a bar."""

    monitor: str
    done: int
    total: int


@dataclass(frozen=True, kw_only=True)
class PeriodCounter:
    monitor: Monitor
    history: History
    source: Source
    baselines: Baselines
    request: Request
    now: datetime

    def count(self, plan: Plan, failures: list[Failure]) -> dict[date, int]:
        """The rows of each period that was due, or has new counts. What fails is added to `failures`."""
        every = sorted([*plan.periods, *plan.rechecked])
        stored = read_periods(self.history, self.monitor, every[0], every[-1])
        known = {period: stored[period] for period in every if period in stored}
        row_counts = read_row_counts(self.history, self.monitor)
        outdated = periods_to_recount(
            self.source, self.request, plan, stored=known, settings_of=self._settings_hash, row_counts=row_counts
        )
        forget_expired(self.history, self.monitor, self.now)
        wanted = [period for period in every if period not in stored or period in outdated]
        if self.request.notify:
            # A period that a backfill counted is not counted again, but alerting has yet to see it.
            kept = [stored[period] for period in plan.periods if period not in wanted]
            unseen = [record for record in kept if not (record.alert_state or record.pending)]
            write_periods(self.history, self.monitor, unseen, notify=True)
        done, changed = 0, set[date]()
        for periods in self._chunks(wanted):
            changed |= self._count(periods, stored, row_counts, failures)
            done += len(periods)
            progress = Progress(self.monitor.name, done, len(wanted))
            message = f"{progress.monitor}: counted up to {periods[-1]} ({done} of {progress.total})."
            log.info("%s", message, extra={"progress": progress})
        return {period: stored[period].row_count for period in sorted({*plan.periods, *changed})}

    def _versions(self, period: date) -> dict[str, BaselineVersion]:
        return {name: version_for(versions, period) for name, versions in self.baselines.versions.items()}

    def _settings_hash(self, period: date) -> str:
        config = self.monitor.config
        factors = [(name, v.version, str(config.thresholds_for(name))) for name, v in self._versions(period).items()]
        comparisons = list(map(str, config.all_comparisons))
        failed = sorted(failure.name for failure in self.baselines.failures)
        return short_hash(sorted(factors), config.segments, comparisons, config.epsilon, failed, *self._rules(period))

    def _rules(self, period: date) -> list[str]:
        """The cut-offs and decisions in force."""
        scores = [model.score for model in self.monitor.models if model.cutoff is not None or model.decision]
        return [repr((self.monitor.cutoff(score, period), self.monitor.decision(score))) for score in scores]

    def _chunks(self, periods: Sequence[date]) -> Iterator[list[date]]:
        """Runs of periods that share their baseline versions and cut-offs."""
        all_versions = self.baselines.versions.values()
        results = sum(1 + sum(map(len, versions[-1].segments.values())) for versions in all_versions)
        size = max(1, min(PERIODS_A_QUERY, _RESULTS_A_COMMIT // max(results, 1)))
        changes = {v.effective_from for versions in all_versions for v in versions if v.effective_from}
        for _, alike in groupby(periods, key=lambda p: (sum(change <= p for change in changes), self._rules(p))):
            yield from map(list, batched(alike, size))

    def _count(
        self,
        periods: list[date],
        stored: dict[date, PeriodRecord],
        row_counts: Mapping[date, int],
        failures: list[Failure],
    ) -> set[date]:
        """Brings `stored` up to date, and gives the periods whose counts are new."""
        monitor, config, versions = self.monitor, self.monitor.config, self._versions(periods[0])
        wanted = {
            name: Wanted(config.column(name), binning_in(monitor, v, periods[0]), v.counts)
            for name, v in versions.items()
        }
        segments = baseline_segments(monitor, list(versions.values()))
        counted = count_periods(monitor, self.source, periods, wanted, segments)
        counted.failures += store_approvals(
            monitor, self.history, self.source, versions, periods=periods, counted=counted, now=self.now
        )
        failures += counted.failures
        settings, failed = self._settings_hash(periods[0]), self.baselines.failures + counted.failures
        records = {}
        for position, (period, rows) in enumerate(zip(periods, counted.rows, strict=True)):
            if has_lost_rows(period, rows, row_counts, force=self.request.force):
                log.warning("%s: the source no longer has the rows of %s; its results are kept.", monitor.name, period)
                records[period], counted.rows[position] = stored[period], 0
            else:
                records[period] = PeriodRecord(period, rows, plan=settings, failures=failed, counted_at=self.now)
        with self.history.transaction():
            changed = store_counts(monitor, self.history, versions, periods, counted, self.now)
            write_periods(self.history, monitor, records.values(), notify=self.request.notify)
            if not self.request.notify:
                if changed:
                    mark_verdicts_outdated(self.history, monitor)
                judged = [period for period in changed if period in stored and stored[period].alert_state]
                self._hand_over([records[period] for period in judged], stored)
        stored |= records
        return changed

    def _hand_over(self, records: Sequence[PeriodRecord], before: Mapping[date, PeriodRecord]) -> None:
        """Of the judged periods that a quiet backfill changed, the next run judges the recent and the awaited ones."""
        recent = first_rechecked(self.monitor, read_monitor(self.history, self.monitor.name).alert_cursor)
        for record in records:
            known = before[record.period_start]
            if record.period_start >= recent or known.alert_state == "waiting":
                write_periods(self.history, self.monitor, [record], notify=True)
            elif not known.pending:
                mark_judged(self.history, self.monitor, known, None, known.heard or {})
