"""Gives new notices their reason, and their incidents the cause that they share with others."""

from collections.abc import Sequence
from datetime import date

from alerts.incidents.tracker import Tracker
from alerts.message import Notice
from psi_core.config.project import Monitor
from psi_core.explain import Explanation, explain, why
from psi_core.explain.shared_causes import feed_cause, shared_causes
from psi_core.grouping import group_by
from psi_core.history.database import History
from psi_core.history.results import Selection, StoredResult, read_results
from psi_core.outcomes.estimates import estimates
from psi_core.stats.comparisons import BASELINE
from psi_core.stats.segments import TOTAL
from psi_core.verdicts.judge import Judged


def with_causes(tracker: Tracker, history: History, notices: Sequence[Notice]) -> list[Notice]:
    # An incident whose notice is held back is still shown, and handled, with those that share its cause.
    unsent = [incident.notified for incident in tracker.changed.values() if incident.is_open]
    held = [each.notice.restated(each.waiting) for each in unsent if each.notice and each.waiting]
    new = {n.incident: n for n in (*notices, *held) if n.event in ("opened", "escalated", "moved", "passed")}
    judged = {number: tracker.judgements[number] for number in new if number in tracker.judgements}
    totals = {n: j for n, j in judged.items() if j.result.segment == TOTAL and j.result.comparison == BASELINE}
    explanations = dict(zip(totals, _explained(tracker.monitor, history, list(totals.values())), strict=True))
    began = {number: n.since if n.event in ("opened", "passed") else n.period for number, n in new.items()}
    # In a run that catches up, one factor may have several incidents.
    causes = {}
    for period in {j.result.period for j in judged.values()}:
        alike = {number: e for number, e in explanations.items() if e.result.period == period}
        by_factor = {e.result.factor: began[number] for number, e in alike.items()}
        causes[period] = shared_causes(tracker.monitor, alike.values(), by_factor)
    for number, judgement in judged.items():
        factor = judgement.result.factor
        if number in explanations:
            cause = causes[judgement.result.period].get(factor)
        else:
            cause = feed_cause(tracker.monitor, factor, judgement.checks, began[number])
        # What had fired before is no cause of a move of another kind.
        if cause and cause.kind == "feed" and new[number].moves and not new[number].jumps:
            cause = None
        tracker.set_cause(number, cause)
    # A broken feed changes the values, not the applicants, so it has no expected bad rate.
    expected = {
        number: next(iter(estimates(tracker.monitor, history, j.result)), None)
        for number, j in judged.items()
        if not j.faults
    }
    return [
        notice.model_copy(
            update={
                "cause": tracker.changed[notice.incident].lifecycle.cause,
                "expected": expected.get(notice.incident),
                "why": why(explanations[notice.incident]) if notice.incident in explanations else None,
            }
        )
        for notice in notices
    ]


def _explained(monitor: Monitor, history: History, judgements: Sequence[Judged]) -> list[Explanation]:
    segments: dict[tuple[date, str], list[StoredResult]] = {}
    if monitor.config.segments:
        for period, own in group_by(judgements, lambda j: j.result.period).items():
            factors = [j.result.factor for j in own]
            selection = Selection.of(monitor, start=period, end=period, factors=factors, comparisons=[BASELINE])
            segments |= group_by(read_results(history, selection), lambda result: (result.period, result.factor))
    return [
        explain(monitor, history, j, segments=segments.get((j.result.period, j.result.factor), []), look_back=False)
        for j in judgements
    ]
