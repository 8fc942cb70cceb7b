"""Puts observations into notices, and notices into reading order."""

from collections.abc import Hashable, Iterable

from alerts.incidents.incident import Incident
from alerts.incidents.observations import Observation
from alerts.message import Approval, BinMove, Event, Finding, Notice, Rates
from psi_core.config.own_factors import OWNED
from psi_core.config.project import Monitor
from psi_core.explain.usual import usual_range
from psi_core.grouping import group_by
from psi_core.history.incidents import SharedCause
from psi_core.redaction import without_cells
from psi_core.stats.result import BinResult
from psi_core.stats.severity import level
from psi_core.verdicts.grouping import group_by_cause
from psi_core.verdicts.recovery import Move, difference
from psi_core.wording import phrase

_LEAST_PART_OF_MOVE = 0.05


def notice_of(monitor: Monitor, incident: Incident, seen: Observation, event: Event) -> Notice:
    factor, life = incident.subject.factor, incident.lifecycle
    models = list(monitor.models) if life.kind == "outcome_failed" else monitor.models_of(factor)
    notice = Notice(
        incident=incident.id,
        event=event,
        kind=life.kind,
        severity=life.severity,
        monitor=monitor.name,
        period=seen.period,
        since=life.since,
        factor=factor or None,
        title=monitor.config.factor(factor).title,
        segment=incident.subject.segment.to_dict(),
        rows=seen.rows,
        usual_rows=seen.usual_rows,
        error=seen.error and without_cells(seen.error),
        note=seen.note or (phrase("guard.note.late") if life.lag and incident.is_open else None),
        models=tuple(model.name for model in models),
        owners=tuple(dict.fromkeys(model.owner for model in models if model.owner)),
        cause=life.cause,
        is_score=monitor.is_score(factor),
        weight=monitor.weight(factor),
        outcome=incident.subject.outcome or None,
        problem=seen.problem,
        evidence=seen.evidence,
        is_segment_column=life.kind == "factor_failed" and factor in monitor.config.segments,
    )
    if seen.judgement is None:
        return notice
    result, follows_up = seen.judgement.result, event in ("escalated", "moved")
    last_seen = incident.notified.counts
    move = difference(last_seen, seen.judgement) if follows_up and last_seen else Move([], [])
    approvals, approval, decisions = result.approvals, None, None
    if approvals.cutoff is not None and (rates := approvals.pass_rates):
        approval = Approval(cutoff=approvals.cutoff, baseline_rate=rates[0], current_rate=rates[1])
    if rates := approvals.approval_rates:
        decisions = Rates(baseline_rate=rates[0], current_rate=rates[1])
    return notice.model_copy(
        update={
            "verdict": seen.judgement.verdict,
            "comparison": str(result.comparison),
            "psi": result.psi,
            "previous_psi": incident.notified.psi if follows_up else None,
            "threshold": seen.judgement.rule.threshold,
            "bins": tuple(_bin_move(b) for b in result.bin_results if b.baseline_count or b.current_count),
            "moves": tuple(_bin_move(b) for b in move.bins if b.rank == 1 or b.share >= _LEAST_PART_OF_MOVE),
            "jumps": tuple(Finding(**fault._asdict()) for fault in move.jumps),
            "findings": tuple(Finding(**fault._asdict()) for fault in seen.judgement.faults),
            "new_values": dict(result.current.others),
            "approval": approval,
            "decisions": decisions,
            "usual": usual_range(seen.judgement),
            "surge": seen.judgement.surge,
        }
    )


def _bin_move(b: BinResult) -> BinMove:
    return BinMove(
        label=b.masked.label,
        kind=b.masked.kind,
        baseline_share=b.baseline_share,
        current_share=b.current_share,
        drift_share=b.share,
        rank=b.rank,
    )


def worst_first(notices: Iterable[Notice]) -> list[Notice]:
    """By severity and importance. Those whose harm is known then change places, the most harmful first."""

    def concern(n: Notice) -> tuple[float, ...]:
        return n.has_ended, -level(n.severity), not n.problem, not n.is_score, -n.weight, not n.models, -(n.psi or 0)

    ordered = sorted(notices, key=concern)
    harms = {i: n.expected.harm for i, n in enumerate(ordered) if n.expected and not n.has_ended}
    places = dict(zip(harms, sorted(harms, key=lambda i: -harms[i]), strict=True))
    return [ordered[places.get(i, i)] for i in range(len(ordered))]


def grouped(notices: Iterable[Notice]) -> list[Notice]:
    """Worst first, with one notice for the factors that share a cause."""
    groups = group_by_cause(worst_first(_without_repeats(notices)), _cause_and_place)
    return [group[0] if len(group) == 1 else _as_one(group) for group in groups]


def _without_repeats(notices: Iterable[Notice]) -> list[Notice]:
    """An input that several models monitor apart is reported once, if the same happens to it for all of them."""

    def happening(n: Notice) -> Hashable:
        column = (n.factor or "").rpartition(OWNED)[2] if n.factor and not n.is_score else n.incident
        return n.monitor, column, n.kind, n.outcome, n.event, n.period, str(n.segment)

    def as_one(group: list[Notice]) -> Notice:
        worst = max(group, key=lambda n: (level(n.severity), OWNED not in (n.factor or "")))
        return worst.model_copy(update=_models_and_owners(group))

    return list(map(as_one, group_by(notices, happening).values()))


def _models_and_owners(group: list[Notice]) -> dict[str, tuple[str, ...]]:
    return {
        "models": tuple(dict.fromkeys(model for notice in group for model in notice.models)),
        "owners": tuple(dict.fromkeys(owner for notice in group for owner in notice.owners)),
    }


def _cause_and_place(notice: Notice) -> tuple[SharedCause | None, Hashable]:
    event = notice.event if notice.has_ended or notice.event == "review" else None
    return notice.cause, (notice.monitor, str(notice.segment), event)


def _as_one(group: list[Notice]) -> Notice:
    first, cause = group[0], group[0].cause
    assert cause
    shown = [finding for finding in first.findings if cause.kind != "feed" or finding.check == cause.name]
    return first.model_copy(
        update={
            "kind": "feed" if first.findings else first.kind,
            "title": None,
            # The lowest number, so that every notice of the group, and the report, gives the same one.
            "incident": min(notice.incident for notice in group),
            "factors": tuple(notice.factor for notice in group),
            "findings": tuple(shown),
            "jumps": tuple(jump for jump in first.jumps if cause.kind != "feed" or jump.check == cause.name),
            **_models_and_owners(group),
            "approval": next((notice.approval for notice in group if notice.approval), None),
            "decisions": next((notice.decisions for notice in group if notice.decisions), None),
            "bins": (),
            "moves": (),
            "new_values": {},
            **dict.fromkeys(("psi", "previous_psi", "why", "usual", "surge")),
        }
    )
