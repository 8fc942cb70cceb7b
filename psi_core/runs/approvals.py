"""Stores each score's pass rate at the cut-off in force, and its model's real approval rate."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime

from psi_core.baselines.samples import baseline_sample
from psi_core.config.models import DecisionConfig
from psi_core.config.project import Monitor
from psi_core.errors import InputError
from psi_core.failures import Failure
from psi_core.hashing import short_hash
from psi_core.history.approvals import any_approvals, write_approvals
from psi_core.history.baselines import BaselineVersion
from psi_core.history.database import History
from psi_core.logs import get_logger
from psi_core.stats.approvals import Approvals, Share, passing
from psi_core.stats.bins import Bin, Binning, Counts
from psi_core.stats.fitting import MISSING_BIN, OTHER_BIN
from psi_core.stats.segments import TOTAL
from psi_core.warehouse.counting import Counted, Wanted, count
from psi_core.warehouse.narrowing import narrowed
from psi_core.warehouse.source import Source

log = get_logger(__name__)
_SCORE, _DECISION = "score", "decision"
# With fewer of its rows left than this, the baseline is no longer the baseline.
_LEAST_LEFT = 0.9


def binning_in(monitor: Monitor, version: BaselineVersion, period: date) -> Binning:
    """The version's bins, with the cut-off that is in force in that period."""
    if not monitor.is_score(version.factor):
        return version.binning
    return replace(version.binning, cutoff=monitor.cutoff(version.factor, period))


def store_approvals(
    monitor: Monitor,
    history: History,
    source: Source,
    versions: Mapping[str, BaselineVersion],
    *,
    periods: Sequence[date],
    counted: Counted,
    now: datetime,
) -> list[Failure]:
    """The periods share their cut-offs, and `counted` was counted at them."""
    failures = []
    for score in filter(monitor.is_score, counted.counts):
        version, decision, scope = versions[score], monitor.decision(score), monitor.scope_of(score)
        binning = binning_in(monitor, version, periods[0])
        plan = short_hash(binning.cutoff, repr(decision))
        before = any_approvals(history, version, plan) or _of_baseline(scope, source, version, binning, now)
        approved, failed = count_decisions(monitor, source, score, periods)
        failures += failed
        found = {
            periods[position]: before._replace(
                passed=passing(binning, counts) if before.cutoff is not None else Share(),
                approved=approved[periods[position]],
            )
            for (position, segment), counts in counted.counts[score].items()
            if segment == TOTAL
        }
        # Without its decisions, the baseline is tried again next time.
        write_approvals(history, version, "" if failed else plan, found)
    return failures


def count_decisions(
    monitor: Monitor, source: Source, score: str, periods: Sequence[date]
) -> tuple[dict[date, Share], list[Failure]]:
    """Each period's approved rows among those with a decision, which is none if the score's model names no column."""
    if not (decision := monitor.decision(score)):
        return dict.fromkeys(periods, Share()), []
    spans = list(map(monitor.calendar.days, periods))
    decided = count(narrowed(source, monitor.scope_of(score).where), spans, {_DECISION: _decisions(decision)})
    slices = decided.counts.get(_DECISION, {})
    approved = {period: _approved(slices.get((position, TOTAL))) for position, period in enumerate(periods)}
    return approved, [Failure("factor", decision.column, failure.reason) for failure in decided.failures]


def _decisions(decision: DecisionConfig) -> Wanted:
    approved = Bin("", "group", categories=tuple(dict.fromkeys(decision.approved)))
    return Wanted(decision.column, Binning("categorical", (approved, OTHER_BIN, MISSING_BIN)))


def _approved(decisions: Counts | None) -> Share:
    return Share(decisions.bins[0], decisions.rows - decisions.missing) if decisions else Share()


def _of_baseline(
    scope: Monitor, source: Source, version: BaselineVersion, binning: Binning, now: datetime
) -> Approvals:
    """The baseline's rows are counted again only for what its stored counts cannot say."""
    wanted: dict[str, Wanted] = {}
    cutoff = binning.cutoff if binning.kind == "numeric" else None
    if cutoff and cutoff != version.binning.cutoff:
        wanted[_SCORE] = Wanted(scope.config.column(version.factor), binning)
    if decision := scope.decision(version.factor):
        wanted[_DECISION] = _decisions(decision)
    totals = {} if _SCORE in wanted else {_SCORE: version.counts}
    if wanted:
        try:
            with baseline_sample(scope, source, now) as sample:
                if sample.rows >= _LEAST_LEFT * version.counts.rows:
                    counted = count(sample.source, sample.spans, wanted)
                    totals |= {name: slices[0, TOTAL] for name, slices in counted.counts.items()}
        except InputError as error:
            log.warning("%s: no baseline for the pass rate of %s. %s", scope.name, version.factor, error)
    return Approvals(
        cutoff=cutoff.value if cutoff else None,
        baseline_passed=passing(binning, totals[_SCORE]) if cutoff and _SCORE in totals else Share(),
        baseline_approved=_approved(totals.get(_DECISION)),
    )
