"""One factor's figures in one cohort, worked out from stored counts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, NamedTuple

from psi_core.config.models import ModelConfig
from psi_core.config.outcomes import OutcomeConfig
from psi_core.config.periods import DAY
from psi_core.config.project import Monitor
from psi_core.history.baselines import BaselineVersion, read_baselines
from psi_core.history.database import History
from psi_core.history.outcomes import BASELINE_COHORT, CohortRecord, read_cohorts
from psi_core.stats.performance import MIN_KNOWN, OutcomeCounts
from psi_core.stats.segments import TOTAL, Segment


class OutcomeBin(NamedTuple):
    label: str
    rows: int
    known: int
    bads: int
    bad_rate: float | None
    baseline_bad_rate: float | None
    predicted: float | None
    inversion: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class CohortResult:
    outcome: OutcomeConfig
    cohort: date
    version: BaselineVersion
    segment: Segment
    model: ModelConfig | None
    """The model whose score this is."""
    mature: bool
    settled: bool
    counts: OutcomeCounts
    baseline: OutcomeCounts | None
    """None until the baseline is mature and has both goods and bads."""
    epsilon: float | None = None

    @property
    def factor(self) -> str:
        return self.version.factor

    @property
    def iv(self) -> float | None:
        return self.counts.iv(self.epsilon)

    @property
    def baseline_iv(self) -> float | None:
        return self.baseline.iv(self.epsilon) if self.baseline else None

    @property
    def expected_bad_rate(self) -> float | None:
        """Of all the cohort's rows. It needs none of their outcomes."""
        return self.baseline.expected_bad_rate(self.counts.rows_by_bin) if self.baseline else None

    @property
    def expected_among_known(self) -> float | None:
        """Of the rows that the actual bad rate is of, which leaves out refused applicants."""
        return (
            self.baseline.expected_bad_rate(self.counts.known_by_bin) if self.baseline and self.counts.known else None
        )

    @property
    def split(self) -> tuple[float, float] | None:
        """The change in bad rate that the applicants' drift explains, and the rest."""
        before, expected, actual = (
            self.baseline.bad_rate if self.baseline else None,
            self.expected_among_known,
            self.counts.bad_rate,
        )
        if before is None or expected is None or actual is None or not self.mature:
            return None
        return expected - before, actual - expected

    @property
    def bins(self) -> list[OutcomeBin]:
        """Those that hold rows."""
        counts, bins = self.counts, self.version.binning.bins
        bands = [i for i, b in enumerate(bins) if b.span]
        inversions = counts.inversions(bands[::-1] if self.model.higher_is_safer else bands) if self.model else []
        rows, known = counts.rows_by_bin.tolist(), counts.known_by_bin.tolist()
        return [
            OutcomeBin(
                label=b.label,
                rows=rows[i],
                known=known[i],
                bads=counts.bads[i],
                bad_rate=_bad_rate(counts, i),
                baseline_bad_rate=_bad_rate(self.baseline, i) if self.baseline else None,
                predicted=counts.predicted[i] if counts.predicted else None,
                inversion=i in inversions,
            )
            for i, b in enumerate(bins)
            if rows[i]
        ]

    def to_row(self) -> dict[str, Any]:
        counts, ranking, before = self.counts, self.counts.ranking, self.baseline
        explained, unexplained = self.split or (None, None)
        predicted, among_scored = counts.predicted_and_actual() or (None, None)
        return {
            "monitor": self.version.monitor,
            "outcome": self.outcome.name,
            "cohort": self.cohort.isoformat(),
            "factor": self.factor,
            "model": self.model and self.model.name,
            "segment": str(self.segment),
            "mature": self.mature,
            "settled": self.settled,
            "baseline_version": self.version.version,
            "rows": counts.rows,
            "known": counts.known,
            "bads": sum(counts.bads),
            "bad_rate": counts.bad_rate,
            "baseline_bad_rate": before and before.bad_rate,
            "expected_bad_rate": self.expected_bad_rate,
            "explained_by_drift": explained,
            "unexplained": unexplained,
            "iv": self.iv,
            "baseline_iv": self.baseline_iv,
            "auc": ranking and ranking.auc,
            "auc_low": ranking and ranking.auc_interval[0],
            "auc_high": ranking and ranking.auc_interval[1],
            "baseline_auc": before and before.ranking and before.ranking.auc,
            "gini": ranking and ranking.gini,
            "gini_low": ranking and 2 * ranking.auc_interval[0] - 1,
            "gini_high": ranking and 2 * ranking.auc_interval[1] - 1,
            "ks": ranking and ranking.ks,
            "ks_low": ranking and ranking.ks_interval[0],
            "ks_high": ranking and ranking.ks_interval[1],
            "baseline_ks": before and before.ranking and before.ranking.ks,
            "predicted_bad_rate": predicted,
            "scored_bad_rate": among_scored,
        }

    def to_dict(self) -> dict[str, Any]:
        return self.to_row() | {"segment": self.segment.to_dict(), "bins": [b._asdict() for b in self.bins]}


def _bad_rate(counts: OutcomeCounts, index: int) -> float | None:
    known = counts.goods[index] + counts.bads[index]
    return counts.bads[index] / known if known else None


def read_outcomes(
    history: History,
    monitor: Monitor,
    *,
    factors: Collection[str] | None = None,
    cohorts: Collection[date] | None = None,
    segments: bool = True,
    up_to: Mapping[str, int] | None = None,
) -> list[CohortResult]:
    """In order of outcome, cohort and factor, each on the newest baseline version that it was counted on.

    `up_to` gives each factor's last version that may be used.
    """
    if not monitor.config.outcomes:
        return []
    versions, results = read_baselines(history, monitor.name, factors), []
    wanted = None if cohorts is None else [BASELINE_COHORT, *cohorts]
    for outcome in monitor.config.outcomes:
        records = read_cohorts(history, monitor.name, outcome, cohorts=wanted, factors=factors, segments=segments)
        if up_to is not None:
            records = [record for record in records if record.version <= up_to.get(record.factor, 0)]
        baselines = {(r.factor, r.version): r for r in records if r.cohort == BASELINE_COHORT}
        newest = {(r.cohort, r.factor): r for r in records if r.cohort != BASELINE_COHORT and r.counts}
        results += [
            CohortResult(
                outcome=outcome,
                cohort=record.cohort,
                version=versions[record.factor][record.version - 1],
                segment=segment,
                model=monitor.model_scored_by(record.factor),
                mature=record.mature,
                settled=record.settled,
                counts=counts,
                baseline=reference(baselines.get((record.factor, record.version)), segment),
                epsilon=monitor.config.epsilon,
            )
            for record in newest.values()
            if monitor.watches(record.factor)
            and _has_begun(monitor, record, versions[record.factor][record.version - 1])
            for segment, counts in sorted(record.counts.items())
        ]
    return results


def _has_begun(monitor: Monitor, record: CohortRecord, version: BaselineVersion) -> bool:
    """Before a model's own baseline, a column that is still empty has not lost its power. It was not there yet."""
    model = monitor.own_model_of(record.factor)
    launch = model and model.baseline and model.baseline.start
    if not (launch and record.cohort < launch):
        return True
    return any(
        rows and not b.missing for b, rows in zip(version.binning.bins, record.counts[TOTAL].rows_by_bin, strict=True)
    )


def read_outcomes_as_of(
    history: History, monitor: Monitor, day: date, versions: Mapping[str, int]
) -> list[CohortResult]:
    """The cohorts that had ended by that day, on the versions of the time. Only those ripe by then have outcomes."""
    found, tomorrow = [], day + DAY
    for result in read_outcomes(history, monitor, segments=False, up_to=versions):
        outcome, window = result.outcome, monitor.scope_of(result.factor).config.baseline
        last_day = outcome.cohort_of(result.cohort)[1] - DAY
        if last_day > day:
            continue
        baseline = None if window and window.end and outcome.ripe_on(window.end) > tomorrow else result.baseline
        if result.mature and outcome.ripe_on(last_day) <= tomorrow:
            found.append(replace(result, baseline=baseline))
        else:
            rows, none = tuple(map(int, result.counts.rows_by_bin)), (0,) * len(result.counts.bads)
            found.append(replace(result, baseline=baseline, mature=False, counts=OutcomeCounts(rows, none, none)))
    return found


def reference(baseline: CohortRecord | None, segment: Segment) -> OutcomeCounts | None:
    """A segment's own baseline, or the whole where it has too few outcomes."""
    counts: Mapping[Segment, OutcomeCounts] = baseline.counts if baseline and baseline.mature else {}
    own, total = counts.get(segment), counts.get(TOTAL)
    if own and own.known >= MIN_KNOWN and own.has_both:
        return own
    return total if total and total.has_both else None
