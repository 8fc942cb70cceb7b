"""Puts readings into notices, and notices into reading order."""

import re
from collections.abc import Iterable

from alerts.incidents import Incident, Move, Reading, move_since
from alerts.message import Approval, BinMove, Event, Finding, Notice
from alerts.rendering.advice import has_ended
from psi_core.config.project import Monitor
from psi_core.explain.sentences import RARE_VALUE, masked
from psi_core.limits import MIN_NAMED_ROWS
from psi_core.stats.checks import Fault
from psi_core.stats.result import BinResult
from psi_core.stats.severity import level

# A database's own error may quote the cell that it choked on.
_QUOTED_CELL = re.compile(r"""((?::|string|value|text|such as|like) )(['"]).*?\2""")
_LEAST_PART_OF_MOVE = 0.05


def notice_of(monitor: Monitor, incident: Incident, reading: Reading, event: Event) -> Notice:
    factor, result = incident.subject.factor, reading.result
    models = monitor.models_of(factor)
    notice = Notice(
        incident=incident.id,
        event=event,
        kind=incident.kind,
        severity=incident.severity,
        monitor=monitor.name,
        period=reading.period,
        since=incident.since,
        factor=factor or None,
        segment=incident.subject.segment.to_dict(),
        rows=reading.rows,
        usual_rows=reading.usual_rows,
        error=reading.error and _QUOTED_CELL.sub(r"\1\2…\2", reading.error),
        models=tuple(model.name for model in models),
        owners=tuple(dict.fromkeys(model.owner for model in models if model.owner)),
        is_score=monitor.is_score(factor),
    )
    if not (result and reading.rule):
        return notice
    follows_up = event in ("escalated", "moved")
    move = (move_since(incident.told_counts, reading) if follows_up else None) or Move([], [])
    cutoff, before, now = result.binning.cutoff, result.version.reference(result.segment), result.current
    rare_flag = any(
        f.check == "flag" and round(f.baseline_share * before.rows) < MIN_NAMED_ROWS for f in reading.faults
    )
    return notice.model_copy(
        update={
            "comparison": result.comparison,
            "psi": result.psi,
            "previous_psi": incident.told_psi if follows_up else None,
            "threshold": result.thresholds.start_of(reading.rule.severity),
            "bins": tuple(_bin_move(b) for b in result.bin_results if b.baseline_count or b.current_count),
            "moves": tuple(_bin_move(b) for b in move.bins if b.rank == 1 or b.share >= _LEAST_PART_OF_MOVE),
            "jumps": tuple(_finding(fault, rare_flag) for fault in move.jumps),
            "findings": tuple(_finding(fault, rare_flag) for fault in reading.faults),
            "new_values": dict(now.others),
            "approval": cutoff
            and Approval(
                cutoff=cutoff.value, baseline_rate=before.approved / before.rows, current_rate=now.approved / now.rows
            ),
        }
    )


def _bin_move(b: BinResult) -> BinMove:
    label, kind = masked(b)
    shares = {"baseline_share": b.baseline_share, "current_share": b.current_share, "drift_share": b.share}
    return BinMove(label=label, kind=kind, rank=b.rank, **shares)


def _finding(fault: Fault, rare_flag: bool) -> Finding:
    return Finding(**fault._asdict() | ({"label": RARE_VALUE} if rare_flag and fault.check == "flag" else {}))


def restated(notice: Notice, event: Event) -> Notice:
    """A stored notice told again, without what was new in it the first time."""
    return notice.model_copy(update={"event": event, "previous_psi": None, "moves": (), "jumps": ()})


def worst_first(notices: Iterable[Notice]) -> list[Notice]:
    return sorted(
        notices, key=lambda n: (has_ended(n), -level(n.severity), not n.is_score, not n.models, -(n.psi or 0))
    )


def group_feed_faults(notices: Iterable[Notice]) -> list[Notice]:
    """Factors that went missing together become one notice, in the place of the first."""
    groups: dict[object, list[Notice]] = {}
    for notice in notices:
        # One that was missing before, and has now moved in another way, is news of its own.
        news = notice.jumps if notice.moves or notice.jumps else notice.findings
        went_missing = any(finding.check == "missing" for finding in news)
        began = notice.period if notice.event in ("escalated", "moved") else notice.since
        together = (notice.monitor, str(notice.segment), began, has_ended(notice) and notice.event)
        groups.setdefault(together if went_missing else len(groups), []).append(notice)
    return [group[0] if len(group) == 1 else _feed_fault(group) for group in groups.values()]


def _feed_fault(group: list[Notice]) -> Notice:
    return group[0].model_copy(
        update={
            "kind": "feed",
            "factors": tuple(notice.factor for notice in group),
            "findings": tuple(finding for finding in group[0].findings if finding.check == "missing"),
            "models": tuple(dict.fromkeys(model for notice in group for model in notice.models)),
            "owners": tuple(dict.fromkeys(owner for notice in group for owner in notice.owners)),
            "jumps": tuple(finding for finding in group[0].jumps if finding.check == "missing"),
            "bins": (),
            "moves": (),
            "psi": None,
            "previous_psi": None,
            "new_values": {},
            "why": None,
        }
    )
