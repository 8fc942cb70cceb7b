"""An explanation in a few plain sentences, the most telling first."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from psi_core.explain.explanation import Cause, Episode, Explanation
from psi_core.explain.usual import usual_range
from psi_core.stats.causes import SegmentPart
from psi_core.stats.labels import RARE_VALUE
from psi_core.stats.result import BinResult, Result
from psi_core.stats.segments import POOLED_SEGMENT, Segment
from psi_core.stats.severity import AlertRule
from psi_core.verdicts.judge import Judged
from psi_core.windows.sums import WindowResult, reference_segments
from psi_core.wording import Phrase, phrase

# Parts of opposite sign offset each other; below this share of the PSI that is only noise.
_OFFSETTING = 0.1
_MUCH = 0.3
_ONE_SEGMENT = 0.75
_DRIVERS_NAMED = 5
_SEGMENTS_NAMED = 3
_LEAST_POINTS = 0.05


def sentences(e: Explanation) -> list[Phrase]:
    # Where the total does not alert, a segment's incident is the news.
    hidden = list(_segment_incidents(e))
    early, late = ([], hidden) if e.deciding.alerts else (hidden, [])
    story = [*_causes(e), *_onset_and_spread(e), *_details(e), *_outcomes(e), *_coverage(e), *_incident_and_baseline(e)]
    return [*_verdicts(e), *early, *story, *late]


def why(e: Explanation) -> Phrase | None:
    """The strongest known cause, or none. When it began is no cause."""
    return next(_causes(e), None)


def _has_shifted(result: Result, rule: AlertRule) -> bool:
    return rule.thresholds.severity(result.psi) != "stable" and result.p_value < rule.p_value


def _verdicts(e: Explanation) -> Iterator[Phrase]:
    if e.deciding.verdict == "drift" and e.deciding.result.comparison != e.result.comparison:
        yield _verdict(e.deciding)
    # The sentences that follow say all there is to say of a total's drift from the baseline.
    is_plain = not (e.result.segment.column or (isinstance(e.result, WindowResult) and e.result.against))
    if e.judgement.verdict != "drift" or not is_plain:
        yield _verdict(e.judgement)
    if surge := e.judgement.surge:
        yield phrase("term.sentence", text=surge.in_words)


def _verdict(judgement: Judged) -> Phrase:
    result, context = judgement.result, judgement.context
    is_holiday = judgement.verdict == "within_usual_variation" and context and context.is_holiday
    against = result.against if isinstance(result, WindowResult) else None
    factor = phrase("explain.in_segment", factor=result.factor, segment=_named(result.segment))
    return phrase(
        "explain.verdict.on_a_holiday" if is_holiday else f"explain.verdict.{judgement.verdict}",
        factor=factor if result.segment.column else result.factor,
        psi=result.psi,
        threshold=judgement.rule.threshold,
        rows=phrase("term.count.row", count=result.rows),
        comparison=phrase("explain.against", window=str(against.window)) if against else result.comparison.in_words,
        findings=[fault.in_words for fault in judgement.faults],
    )


def _named(segment: Segment) -> Phrase:
    return phrase("explain.segment", column=segment.column, value=segment.key)


def _segment_incidents(e: Explanation) -> Iterator[Phrase]:
    for incident in e.segment_incidents[:_SEGMENTS_NAMED]:
        yield phrase("explain.segment_incident", segment=_named(incident.segment), incident=incident.in_words)
    if rest := e.segment_incidents[_SEGMENTS_NAMED:]:
        yield phrase("explain.more_segment_incidents", count=len(rest))


def _coverage(e: Explanation) -> Iterator[Phrase]:
    if not isinstance(e.result, WindowResult):
        return
    for side in (e.result.against, e.result.coverage):
        if side and side.expected > 1 and (side.days != side.window or not side.is_whole):
            days = phrase("term.range", start=side.days.first, end=side.days.last)
            yield phrase("explain.coverage", window=str(side.window), periods=side.in_words, days=days)
    for other in e.other_versions:
        days = phrase("term.range", start=other.coverage.days.first, end=other.coverage.days.last)
        yield phrase("explain.other_version", days=days, version=other.version.version, psi=other.psi)


def _drift_or_change(e: Explanation) -> Phrase:
    """Only a drift is called one."""
    return phrase("explain.drift" if e.judgement.verdict == "drift" else "explain.change")


def _causes(e: Explanation) -> Iterator[Phrase]:
    if not _has_shifted(e.result, e.judgement.rule):
        return
    drivers = [
        phrase("explain.driver", factor=factor, points=points)
        for factor, points in e.drivers[:_DRIVERS_NAMED]
        if abs(points) >= _LEAST_POINTS
    ]
    if drivers:
        yield phrase("explain.drivers", drivers=drivers)
    shifted = [(result, weight) for result, weight in e.inputs if _has_shifted(result, e.judgement.rule)]
    if shifted:
        inputs = [phrase("outcome.input", factor=r.factor, weight=weight, psi=r.psi) for r, weight in shifted]
        yield phrase("outcome.inputs", inputs=inputs[:_DRIVERS_NAMED])
    candidates = [candidate for cause in e.causes for candidate in _segment_causes(e, cause)]
    if candidates:
        yield max(candidates, key=lambda candidate: candidate.share).sentence


def _onset_and_spread(e: Explanation) -> Iterator[Phrase]:
    if e.drift.shape and e.judgement.verdict != "within_usual_variation":
        yield phrase(f"explain.onset.{e.drift.shape.shape}", what=_drift_or_change(e), onset=e.drift.onset)
    if e.judgement.verdict == "drift" and e.causes and not any(any(_segment_causes(e, cause)) for cause in e.causes):
        cause, names = e.causes[0], {"factor": e.result.factor, "column": e.causes[0].column}
        if _offsets(cause, e.result.psi):
            yield phrase("explain.offset", mix=cause.mix, within=cause.within, **names)
        else:
            yield phrase("explain.within_all", share=min(max(cause.mix / e.result.psi, 0), 1), **names)


def _details(e: Explanation) -> Iterator[Phrase]:
    result, top_bins = e.result, e.result.top_bins(1)
    if top_bins and (_has_shifted(result, e.judgement.rule) or e.drift.onset):
        top = top_bins[0]
        yield phrase("explain.bin", label=_label(top), share=top.share, change=top.change, what=_drift_or_change(e))
    if usual := usual_range(e.judgement):
        yield phrase("term.sentence", text=usual.in_words)
    if result.current.others:
        values = [
            phrase("term.aside", text=value, aside=phrase("term.count.row", count=rows))
            for value, rows in result.current.others.items()
        ]
        yield phrase("explain.new_values", values=values)
    for model, points in e.impacts.items():
        yield phrase("explain.impact", model=model, points=points)
    if rates := result.approvals.pass_rates:
        yield phrase("explain.approval", cutoff=result.approvals.cutoff, before=rates[0], now=rates[1])
        yield from result.cutoff_notes if isinstance(result, WindowResult) else ()
    if rates := result.approvals.approval_rates:
        yield phrase("outcome.approved", before=rates[0], now=rates[1])
    if e.drift.earlier:
        yield _earlier(e.drift.earlier)


def _outcomes(e: Explanation) -> Iterator[Phrase]:
    if _has_shifted(e.result, e.judgement.rule):
        yield from (phrase("term.sentence", text=estimate.in_words) for estimate in e.estimates)
    for judgement in e.outcomes:
        if judgement.has_problem:
            yield phrase("outcome.problem", problem=phrase(f"outcome.verdict.{judgement.verdict}"))
        yield from judgement.sentences


def _incident_and_baseline(e: Explanation) -> Iterator[Phrase]:
    if e.incident:
        yield e.incident.in_words
    if e.replaced_by:
        yield phrase("explain.replaced", version=e.result.version.version, newest=e.replaced_by)


def _label(b: BinResult) -> Phrase:
    return phrase("term.bin.label", label=phrase("term.label", label=b.masked.label))


def _earlier(episode: Episode) -> Phrase:
    """Where the rows went after the peak, which is how a recoded value shows."""
    since = replace(episode.result, baseline=episode.result.current, current=episode.latest)
    lost, *_, won = sorted(since.bin_results, key=lambda b: b.current_share - b.baseline_share)
    moves = phrase(
        "explain.moves",
        lost=_label(lost),
        lost_then=lost.baseline_share,
        lost_now=lost.current_share,
        won=_label(won),
        won_then=won.baseline_share,
        won_now=won.current_share,
    )
    key = "explain.earlier" if episode.is_over else "explain.eased"
    return phrase(key, first=episode.first, last=episode.last, psi=episode.result.psi, moves=moves)


class _SegmentCause(NamedTuple):
    share: float
    """Of the drift."""
    sentence: Phrase


def _offsets(cause: Cause, psi: float) -> bool:
    return min(cause.mix, cause.within) < -_OFFSETTING * psi


def _segment_causes(e: Explanation, cause: Cause) -> Iterator[_SegmentCause]:
    """The ways in which one segment of this column explains much of the drift."""
    psi, names = e.result.psi, {"factor": e.result.factor, "column": cause.column}

    def name(part: SegmentPart[str]) -> Phrase:
        return _named(Segment(cause.column, part.segment if e.may_name(part) else RARE_VALUE))

    if _offsets(cause, psi):
        return
    part = max(cause.parts, key=lambda part: part.mix)
    if cause.mix >= _MUCH * psi:
        known, share = reference_segments(e.result)[cause.column], min(part.mix, cause.mix, psi) / psi
        shifted = any(_has_shifted(r, e.judgement.rule) for key, r in cause.results.items() if key in known)
        # Segments that each stay under the threshold can together make much of the drift.
        steady = not shifted and cause.within < _MUCH * psi
        # A value that had no name of its own may have been among the pooled ones.
        grew = "explain.mix_emerged" if POOLED_SEGMENT in known and part.segment not in known else "explain.mix_grew"
        sentence = phrase(
            grew if part.current_share > part.baseline_share else "explain.mix_shrank",
            share=share,
            segment=name(part),
            before=part.baseline_share,
            now=part.current_share,
            rest=phrase("explain.steady", **names) if steady else "",
            **names,
        )
        yield _SegmentCause(cause.mix / psi, sentence)
    part = max(cause.parts, key=lambda part: part.within)
    # A large segment holds much of any drift, so only what it holds beyond its share of the rows counts.
    concentration = part.within / cause.within - part.current_share if cause.within > 0 else 0
    if part.within >= max(_ONE_SEGMENT * cause.within, _MUCH * psi) and concentration > 0.1:
        sentence = phrase("explain.within_one", share=min(part.within / psi, 1), segment=name(part), **names)
        yield _SegmentCause(part.within / psi * concentration / (1 - part.current_share), sentence)
