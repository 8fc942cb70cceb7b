"""A run's work on outcomes: which cohorts to count, and storing them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import batched, groupby

from psi_core.baselines.fingerprints import version_for
from psi_core.baselines.samples import baseline_sample
from psi_core.config.outcomes import OutcomeConfig
from psi_core.config.periods import DAY, Days
from psi_core.config.project import Monitor
from psi_core.errors import InputError, PsiError
from psi_core.failures import Failure
from psi_core.files import column_key
from psi_core.hashing import short_hash
from psi_core.history.baselines import BaselineVersion, Versions
from psi_core.history.database import History
from psi_core.history.outcomes import BASELINE_COHORT, CohortRecord, read_cohorts, settled_cohorts, write_cohorts
from psi_core.history.periods import read_row_counts
from psi_core.logs import get_logger
from psi_core.outcomes.counting import CountedCohorts, count_cohorts, count_rows
from psi_core.outcomes.labels import Labelled, Labels, decisions_of, open_labels, own_labels, without_refused
from psi_core.outcomes.rechecking import changed_cohorts
from psi_core.outcomes.settling import has_lost_rows, moves_on, to_store
from psi_core.stats.segments import TOTAL
from psi_core.warehouse.narrowing import narrowed
from psi_core.warehouse.source import Source

log = get_logger(__name__)
_COHORTS_A_QUERY = 24


def count_outcomes(
    monitor: Monitor,
    history: History,
    source: Source,
    versions: Versions,
    *,
    asked: Collection[date],
    recounted: Collection[date],
    force: bool,
    now: datetime,
) -> list[Failure]:
    """Watches the cohorts of stored periods until they settle, and counts those of the `asked` periods in any case.

    `recounted` are the periods that have new counts.
    """
    failures = []
    for outcome in monitor.config.outcomes:
        try:
            with open_labels(source, outcome) as labels:
                counter = _Counter(monitor, history, source, outcome, labels, force, now)
                counter.count_baseline(versions, again=bool(asked))
                counter.count_cohorts(versions, asked, recounted)
        except PsiError as error:
            failures.append(Failure("outcome", outcome.name, error.reason))
    return failures


@dataclass(frozen=True)
class _Counter:
    monitor: Monitor
    history: History
    source: Source
    outcome: OutcomeConfig
    labels: Labels
    force: bool
    now: datetime

    def count_baseline(self, versions: Versions, *, again: bool) -> None:
        settled = set() if again else settled_cohorts(self.history, self.monitor.name, self.outcome)
        due = {name: v[-1] for name, v in versions.items() if (BASELINE_COHORT, name, self._plan(v[-1])) not in settled}
        for scoped, names in self.monitor.by_baseline(due):
            baseline, chosen = scoped.config.baseline, {name: due[name] for name in names}
            if baseline is None:
                continue
            last_days = {BASELINE_COHORT: baseline.end or BASELINE_COHORT}
            resting = {} if again else self._resting(last_days, chosen)
            try:
                with baseline_sample(scoped, self.source, self.now) as sample:
                    rows = Labelled(sample.source, self._of(sample.source), sample.spans)
                    if resting and not changed_cohorts(self.monitor, rows, [*chosen.values()], [*resting.values()]):
                        continue
                    counted = count_rows(self.monitor, rows, list(chosen.values()))
            except InputError as error:
                # The cohorts' own figures need no baseline.
                log.warning("%s: the baseline's %s was not counted. %s", self.monitor.name, self.outcome.name, error)
                counted = {name: {} for name in names}
            self._store(last_days, chosen, counted)
            self._warn_of_backward_scores(counted)

    def _warn_of_backward_scores(self, counted: CountedCohorts) -> None:
        for score, slices in counted.items():
            total = slices.get((0, TOTAL))
            if total and total.ranking and total.ranking.is_backwards:
                message = "%s: %s ranks %s backwards in the baseline (AUC %.3f). Check its model's `approve`."
                log.warning(message, self.monitor.name, score, self.outcome.name, total.ranking.auc)

    def _of(self, sample: Source) -> Labels:
        """A modelling sample holds its own labels, and often no decisions, because all of its rows were approved."""
        columns, labels = set(map(column_key, sample.open())), self.labels
        decisions = decisions_of(self.monitor)
        if sample.engine is not self.source.engine:
            decisions = [decision for decision in decisions if column_key(decision.column) in columns]
            can_join = self.outcome.source and sample.config.url == self.source.config.url
            if not can_join or column_key(self.outcome.column) in columns:
                labels = own_labels(sample, self.outcome)
        return without_refused(sample, labels, decisions)

    def count_cohorts(self, versions: Versions, asked: Collection[date], recounted: Collection[date]) -> None:
        """A factor that fails here has failed in its periods too, and is reported there."""
        calendar = self.monitor.calendar
        settled = settled_cohorts(self.history, self.monitor.name, self.outcome)
        row_counts = read_row_counts(self.history, self.monitor)
        stored = [period for period, rows in row_counts.items() if rows]
        labels = without_refused(self.source, self.labels, decisions_of(self.monitor))
        wanted, touched = self._cohorts_of(asked), self._cohorts_of([*asked, *recounted])

        def in_effect(cohort: Days) -> dict[str, BaselineVersion]:
            return {name: version_for(each, calendar.period_of(cohort[1] - DAY)) for name, each in versions.items()}

        due = [
            cohort
            for cohort in sorted(self._cohorts_of(stored))
            if cohort in wanted
            or any((cohort[0], name, self._plan(v)) not in settled for name, v in in_effect(cohort).items())
        ]
        for _, group in groupby(due, key=lambda cohort: [v.version for v in in_effect(cohort).values()]):
            for batch in batched(group, _COHORTS_A_QUERY):
                chosen = in_effect(batch[0])
                same = self._unchanged([cohort for cohort in batch if cohort not in touched], chosen, labels)
                if some := [cohort for cohort in batch if cohort not in same]:
                    counted = count_cohorts(self.monitor, self.source, labels, self._spans(some), chosen)
                    self._store(_last_days(some), chosen, counted, self._whole(some, counted, row_counts))

    def _whole(self, cohorts: Sequence[Days], counted: CountedCohorts, row_counts: Mapping[date, int]) -> set[date]:
        """Those whose periods are all stored, and have as many rows together as were just counted."""
        whole = set()
        for position, (first, after) in enumerate(self._spans(cohorts)):
            periods = self.monitor.calendar.between(first, after - DAY)
            found = {slices[position, TOTAL].rows for slices in counted.values() if (position, TOTAL) in slices}
            stored = [row_counts[period] for period in periods if period in row_counts]
            # Periods that were first counted after a purge are stored as empty, and a purge begins with the first.
            if stored and stored[0] and len(stored) == len(periods) and sum(stored) in found:
                whole.add(first)
        return whole

    def _spans(self, cohorts: Sequence[Days]) -> list[Days]:
        """Without the periods that are not due yet."""
        calendar = self.monitor.calendar
        end = calendar.shift(calendar.latest_due(self.now), 1)
        return [(first, min(after, end)) for first, after in cohorts]

    def _unchanged(self, cohorts: Sequence[Days], versions: Mapping[str, BaselineVersion], labels: Labels) -> set[Days]:
        resting = self._resting(_last_days(cohorts), versions)
        same = [cohort for cohort in cohorts if cohort[0] in resting]
        for where, names in self.monitor.by_rows(versions).items():
            if same:
                rows = Labelled(narrowed(self.source, where), labels, self._spans(same))
                stored = [resting[first] for first, _ in same]
                changed = changed_cohorts(self.monitor, rows, [versions[name] for name in names], stored)
                same = [cohort for position, cohort in enumerate(same) if position not in changed]
        return set(same)

    def _resting(
        self, last_days: Mapping[date, date], versions: Mapping[str, BaselineVersion]
    ) -> dict[date, dict[str, CohortRecord]]:
        """The records, by factor, of the cohorts that need counting only if their rows or labels have changed."""
        if self.force:
            return {}
        today, plans = self.monitor.calendar.today(self.now), {name: self._plan(v) for name, v in versions.items()}
        found: dict[date, dict[str, CohortRecord]] = {cohort: {} for cohort in last_days}
        for record in read_cohorts(self.history, self.monitor.name, self.outcome, cohorts=last_days, segments=False):
            ripe_on = self.outcome.ripe_on(last_days[record.cohort])
            if record.plan == plans.get(record.factor) and not moves_on(record, ripe_on, today):
                found[record.cohort][record.factor] = record
        return {cohort: records for cohort, records in found.items() if len(records) == len(versions)}

    def _cohorts_of(self, periods: Collection[date]) -> set[Days]:
        days = map(self.monitor.calendar.days, periods)
        return {self.outcome.cohort_of(start + n * DAY) for start, end in days for n in range((end - start).days)}

    def _plan(self, version: BaselineVersion) -> str:
        model = self.monitor.model_scored_by(version.factor)
        outcome = self.outcome.column, self.outcome.bad, self.outcome.good, self.outcome.matures.days
        score = model and (model.higher_is_safer, model.probability)
        labels = self.outcome.source and self.outcome.source.model_dump()
        decisions = [decision.model_dump() for decision in decisions_of(self.monitor)]
        return short_hash(version.version, outcome, labels, score, self.monitor.config.segments, *decisions)

    def _store(
        self,
        last_days: Mapping[date, date],
        versions: Mapping[str, BaselineVersion],
        counted: CountedCohorts,
        whole: Collection[date] = (),
    ) -> None:
        """`last_days` holds the cohorts in the order in which they were counted."""
        name, today = self.monitor.name, self.monitor.calendar.today(self.now)
        stored = {(r.cohort, r.factor): r for r in read_cohorts(self.history, name, self.outcome, cohorts=last_days)}
        records, shrunk = [], set()
        for position, (cohort, last_day) in enumerate(last_days.items()):
            ripe_on = self.outcome.ripe_on(last_day)
            for factor, slices in counted.items():
                version = versions[factor]
                fresh = CohortRecord(
                    cohort=cohort,
                    factor=factor,
                    version=version.version,
                    plan=self._plan(version),
                    mature=today >= ripe_on,
                    counts={segment: n for (at, segment), n in slices.items() if at == position},
                )
                before = None if self.force and fresh.counts else stored.get((cohort, factor))
                if before and cohort == BASELINE_COHORT and before.version != version.version:
                    before = None
                if before and has_lost_rows(before, fresh, is_whole=cohort in whole):
                    shrunk.add(cohort)
                records.append(to_store(before, fresh, ripe_on, today, is_whole=cohort in whole))
        if shrunk - {BASELINE_COHORT}:
            message = (
                "%s: the source has lost rows or labels of the cohort of %s, so its %s is kept. "
                "`backfill --force` replaces it."
            )
            log.warning(message, name, max(shrunk), self.outcome.name)
        write_cohorts(self.history, name, self.outcome, records)


def _last_days(cohorts: Sequence[Days]) -> dict[date, date]:
    return {first: after - DAY for first, after in cohorts}
