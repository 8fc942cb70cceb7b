"""What a message says and in what order, as plain sentences that any channel can mark up."""

from dataclasses import dataclass
from typing import Any

from alerts.message import BinMove, Digest, Notice
from alerts.rendering.advice import action_for
from psi_core.stats.severity import level

_RANKED_BINS = 3
_FINDINGS = 4
_CHART_BINS = 12
# A smaller part of the drift would be shown as 0%.
_LEAST_DRIFT_SHARE = 0.005


@dataclass(frozen=True)
class Entry:
    notice: Notice
    tone: str
    subject: str
    status: str
    summary: str
    points: list[str]
    notes: list[str]
    reference: str
    chart: list[BinMove]


@dataclass(frozen=True)
class Message:
    title: str
    headline: str
    scope: str
    tone: str
    lead: list[str]
    entries: list[Entry]
    states: list[str]
    more: str
    actions: list[str]
    warning: str


def outline(whole: Digest, shown: Digest, words: Any, template_error: str) -> Message:
    """The title and the lead speak for the `whole` digest; only what is `shown` is given in full."""
    open_ = [notice for notice in whole.notices if not notice.has_ended]
    worst = max(open_, key=lambda notice: level(notice.severity), default=None)
    monitors = list(dict.fromkeys([n.monitor for n in whole.notices] + [m.monitor for m in whole.monitors]))
    periods = sorted({n.period for n in whole.notices} | {m.period for m in whole.monitors})
    models = list(dict.fromkeys(model for notice in open_ for model in notice.models))
    entries = [_entry(n, words, placed=len(monitors) > 1 or len(periods) > 1) for n in shown.notices]

    headline = words.headline(whole.kind, open_, len(whole.notices) - len(open_), worst)
    # Nobody has heard of these yet, so they must not read as the routine end of an incident.
    passed = [notice for notice in whole.notices if notice.event == "passed"]
    if passed and not open_ and whole.kind == "alert":
        headline = words.passed_headline(max(passed, key=lambda notice: level(notice.severity)), len(passed))
    scope = words.scope(monitors, periods) if monitors else ""
    lead = [words.test_note()] if whole.kind == "test" else []
    if models:
        lead.append(words.models(models))
    hidden = whole.notices[len(shown.notices) :]
    severe = sum(notice.severity == "severe" and not notice.has_ended for notice in hidden)
    more = [words.more(len(hidden), severe)] if hidden else []
    if hidden_monitors := len(whole.monitors) - len(shown.monitors):
        more.append(words.more_monitors(hidden_monitors))
    actions = _actions(entries, words)
    if whole.kind == "reminder":
        actions.append(words.reminder_note())
    return Message(
        title=f"{headline} · {scope}" if scope else headline,
        headline=headline,
        scope=scope,
        tone=_tone(worst) if worst else "good",
        lead=lead,
        entries=entries,
        states=[words.state(state) for state in shown.monitors],
        more=" ".join(more),
        actions=actions,
        warning=words.template_error(template_error) if template_error else "",
    )


def _tone(notice: Notice) -> str:
    if notice.has_ended:
        return "good"
    return notice.severity if notice.severity in ("severe", "moderate") else "slight"


def _entry(notice: Notice, words: Any, *, placed: bool) -> Entry:
    over = notice.has_ended and notice.event != "passed"
    ranked = [] if over else sorted(notice.bins, key=lambda move: move.rank)
    points: list[str] = []
    notes: list[str] = []
    if notice.evidence and notice.event not in ("rebaselined", "retired"):
        points.append(str(notice.evidence))
    if not over:
        if notice.factors:
            points.append(words.factors(notice.factors))
        if notice.surge:
            points.append(words.surge(notice.surge))
        changes = [*map(words.finding, notice.jumps), *map(words.move, notice.moves)]
        if changes:
            points.append(words.since_notice(changes))
        points += [words.finding(finding) for finding in notice.findings[:_FINDINGS]]
        if notice.new_values:
            named = words.rare_values if notice.values_may_be_rare else words.new_values
            points.append(named(sorted(notice.new_values.items(), key=lambda pair: -pair[1])))
        # How it differs from the baseline was in an earlier notice, so one bin recalls it.
        top = ranked[: 1 if changes or notice.event == "ongoing" else _RANKED_BINS]
        points += [words.bin(notice, move) for move in top if move.drift_share >= _LEAST_DRIFT_SHARE]
        if notice.usual and notice.event != "ongoing":
            points.append(words.usual(notice.usual))
        if notice.expected:
            points.append(words.expected(notice.expected))
        if notice.approval:
            points.append(words.approval(notice.approval))
        if notice.decisions:
            points.append(words.decisions(notice.decisions))
        if notice.why:
            notes.append(words.why(notice.why))
        if notice.error:
            notes.append(words.error(notice.error))
    if notice.note:
        notes.append(words.note(notice.note))
    charted = [move for move in ranked if move.baseline_share or move.current_share][:_CHART_BINS]
    return Entry(
        notice=notice,
        tone=_tone(notice),
        subject=words.subject(notice),
        status=words.status(notice),
        summary=words.ending(notice) if notice.has_ended else words.summary(notice),
        points=points,
        notes=notes,
        reference=words.reference(notice, placed),
        chart=[move for move in notice.bins if move in charted],
    )


def _actions(entries: list[Entry], words: Any) -> list[str]:
    """Each action once, with whom it is for unless that is everyone."""
    subjects: dict[str, list[str]] = {}
    for entry in entries:
        if action := action_for(entry.notice):
            subjects.setdefault(action, []).append(entry.subject)
    return [
        words.action(action)
        if len(names) == len(entries)
        else words.action_for(list(dict.fromkeys(names)), words.action(action))
        for action, names in subjects.items()
    ]
