"""A model's status in a window, and the findings behind it. It goes by the verdicts of its results."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from psi_core.report.pack.figures import ChapterSubject, FactorFigures
from psi_core.report.series import STATES, State, state_of
from psi_core.verdicts.outcomes import OutcomeJudgement, latest_of
from psi_core.windows.reading import JudgedWindow
from psi_core.wording import Phrase, Text, phrase

# In rising order of concern.
Status = Literal["stable", "watch", "unknown", "action"]
_NAMED = 3
_LEAST_POINTS = 0.5
_LEAST_RATE = 0.01


class Finding(NamedTuple):
    status: Status
    text: Phrase


def state_in_pack(judgement: JudgedWindow) -> State:
    """A real shift has its severity here, whether or not it is set to alert."""
    return judgement.severity if judgement.verdict == "alerts_off" else state_of(judgement)


def worst_part(factor: FactorFigures) -> JudgedWindow | None:
    """A refit late in the window does not hide the drift before it."""
    return max(factor.now.parts, key=lambda j: (STATES.index(state_in_pack(j)), j.result.psi), default=None)


def status_of(found: Sequence[Finding]) -> Status:
    return max((finding.status for finding in found), key=get_args(Status).index, default="stable")


def findings(subject: ChapterSubject) -> list[Finding]:
    """The gravest first."""
    checks = _score, _outcomes, _factors, _gaps, _incidents, _costs
    found = [finding for check in checks for finding in check(subject)]
    return sorted(found, key=lambda finding: -get_args(Status).index(finding.status))


def latest_cohorts(subject: ChapterSubject, factor: str) -> list[OutcomeJudgement]:
    return latest_of([judgement for judgement in subject.figures.cohorts if judgement.result.factor == factor])


def _some(names: Sequence[Text]) -> Text | Sequence[Text]:
    if len(names) <= _NAMED:
        return names
    return phrase("term.and_more", names=names[:_NAMED], rest=len(names) - _NAMED, total=len(names))


def _score(subject: ChapterSubject) -> Iterator[Finding]:
    if subject.model is None:
        return
    judgement = subject.score and worst_part(subject.score)
    if not (judgement and judgement.is_judged):
        yield Finding("unknown", phrase("pack.finding.no_score"))
        return
    state, psi = state_in_pack(judgement), judgement.result.psi
    if state in ("slight", "moderate", "severe"):
        text = phrase("pack.finding.score_shifted", psi=psi, severity=phrase(f"term.severity.{state}"))
        yield Finding("action" if state == "severe" else "watch", text)
    elif not judgement.faults:
        yield Finding(
            "stable", phrase("pack.finding.score", psi=psi, verdict=phrase(f"term.verdict.{judgement.verdict}"))
        )
    if judgement.faults:
        faults = [fault.in_words for fault in judgement.faults]
        yield Finding("action", phrase("pack.finding.score_faulty", findings=faults))


def _outcomes(subject: ChapterSubject) -> Iterator[Finding]:
    weakened: dict[Text, None] = {}
    for factor in filter(None, [subject.score, *subject.factors]):
        for judgement in latest_cohorts(subject, factor.name):
            for checked in judgement.check_results:
                if checked.check == "separation" and checked.problem:
                    weakened[subject.figures.monitor.config.shown(factor.name)] = None
                elif checked.problem:
                    problem = phrase(f"pack.finding.{checked.problem}")
                    text = phrase("pack.finding.outcome", problem=problem, evidence=judgement.in_words(checked))
                    yield Finding("watch" if checked.problem == "bad_rate_low" else "action", text)
    if weakened:
        yield Finding("watch", phrase("pack.finding.weakened", factors=_some(list(weakened))))


def _factors(subject: ChapterSubject) -> Iterator[Finding]:
    shown = subject.figures.monitor.config.shown
    counted = sorted(filter(None, map(worst_part, subject.factors)), key=lambda j: -j.result.psi)
    shifted = [j for j in counted if state_in_pack(j) in ("moderate", "severe")]
    among = phrase("term.count.factor", count=len(subject.factors))
    if shifted:
        names = [phrase("pack.finding.factor", factor=shown(j.result.factor), psi=j.result.psi) for j in shifted]
        # Without a score, nothing else says what a severe shift costs.
        is_grave = subject.model is None and any(j.severity == "severe" for j in shifted)
        text = phrase("pack.finding.shifted", count=len(shifted), of=among, factors=_some(names))
        yield Finding("action" if is_grave else "watch", text)
    if faulty := [shown(j.result.factor) for j in counted if j.faults]:
        yield Finding("watch", phrase("pack.finding.faulty", factors=_some(faulty)))
    if not any(j.is_judged for j in counted):
        if subject.model is None or subject.factors:
            yield Finding("watch" if subject.model else "unknown", phrase("pack.finding.no_factors"))
    elif not (shifted or faulty):
        yield Finding("stable", phrase("pack.finding.none_shifted"))


def _gaps(subject: ChapterSubject) -> Iterator[Finding]:
    figures, length = subject.figures, subject.figures.monitor.calendar.length
    if figures.uncounted:
        periods = phrase(f"explain.count.{length}", count=len(figures.uncounted))
        yield Finding("watch", phrase("pack.finding.uncounted", periods=periods))
    if failed := sorted(figures.failed & subject.names):
        names = list(map(figures.monitor.config.shown, failed))
        yield Finding("watch", phrase("pack.finding.failed", factors=_some(names)))


def _incidents(subject: ChapterSubject) -> Iterator[Finding]:
    if still_open := [incident for incident in subject.incidents if not incident.ended]:
        unhandled = sum(incident.state == "open" for incident in still_open)
        shown, name = subject.figures.monitor.config.shown, subject.figures.monitor.name
        about = list(dict.fromkeys(shown(i.subject.factor) if i.subject.factor else name for i in still_open))
        handling = phrase("pack.finding.unhandled", count=unhandled) if unhandled else phrase("pack.finding.handled")
        text = phrase("pack.finding.incidents", count=len(still_open), about=_some(about), handling=handling)
        yield Finding("watch", text)


def _costs(subject: ChapterSubject) -> Iterator[Finding]:
    """What the shifts do to the score. They raise no status of their own."""
    shown = subject.figures.monitor.config.shown
    impacts = [(factor.name, subject.impact(factor.now.latest) or 0) for factor in subject.factors]
    largest = sorted((pair for pair in impacts if abs(pair[1]) >= _LEAST_POINTS), key=lambda pair: -abs(pair[1]))
    if largest:
        drivers = [phrase("explain.driver", factor=shown(name), points=points) for name, points in largest[:_NAMED]]
        yield Finding("stable", phrase("explain.drivers", drivers=drivers))
    if latest := subject.score and subject.score.now.latest:
        approvals = latest.result.approvals
        if (rates := approvals.pass_rates) and abs(rates[1] - rates[0]) >= _LEAST_RATE:
            text = phrase("explain.approval", cutoff=approvals.cutoff, before=rates[0], now=rates[1])
            for note in latest.result.cutoff_notes:
                text = phrase("pack.finding.noted", text=text, note=note)
            yield Finding("stable", text)
        if (rates := approvals.approval_rates) and abs(rates[1] - rates[0]) >= _LEAST_RATE:
            yield Finding("stable", phrase("outcome.approved", before=rates[0], now=rates[1]))
