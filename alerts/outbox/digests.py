"""Makes each channel's messages for a run: one digest, and now and then a reminder or an all-clear."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from alerts.incidents.incident import Incident
from alerts.incidents.notices import grouped, worst_first
from alerts.message import Digest, DigestKind, MonitorState, Notice
from alerts.settings import AlertConfig
from psi_core.hashing import short_hash
from psi_core.history import alerting
from psi_core.history.database import History
from psi_core.history.incidents import Handling

REMINDER_GAP = timedelta(days=7)


@dataclass
class News:
    notices: list[Notice] = field(default_factory=list)
    silenced_endings: list[Notice] = field(default_factory=list)
    """Only for channels that track state, where the alert would go on firing."""
    open: list[Incident] = field(default_factory=list)
    monitors: list[MonitorState] = field(default_factory=list)
    """For the all-clear, if one is wanted."""


def queue_digests(config: AlertConfig, history: History, news: News, now: datetime, today: date) -> None:
    unhandled = [i for i in news.open if i.notified.on and i.handling == Handling()]
    overdue = any(i.notified.on and i.notified.on <= today - REMINDER_GAP for i in unhandled)
    everyone = [monitor.name for monitor in config.monitors]
    remind = overdue and _claim_if_due(history, f"reminder {short_hash(everyone)}", today, REMINDER_GAP)
    mark = f"all clear {short_hash(sorted(state.monitor for state in news.monitors))}"
    all_clear = bool(news.monitors) and _claim_if_due(history, mark, today, timedelta(days=1))
    for name in config.channels:
        for digest in _digests(config, name, news, now, remind_of=unhandled if remind else [], all_clear=all_clear):
            alerting.enqueue(history, name, digest.model_dump(mode="json"), now)


def _claim_if_due(history: History, mark: str, today: date, gap: timedelta) -> bool:
    """False if the mark is from less than `gap` ago. Otherwise it is set to today."""
    last = alerting.read_mark(history, mark)
    if last and date.fromisoformat(last) > today - gap:
        return False
    alerting.write_mark(history, mark, today.isoformat())
    return True


def ongoing(incidents: Sequence[Incident]) -> list[Notice]:
    return [i.notified.notice.restated("ongoing") for i in incidents if i.notified.notice]


def _digests(
    config: AlertConfig, name: str, news: News, now: datetime, *, remind_of: list[Incident], all_clear: bool
) -> Iterator[Digest]:
    fresh = config.routed(name, news.notices)
    if config.channels[name].tracks_state:
        fresh += config.routed(name, news.silenced_endings)
        notified = {notice.incident for notice in fresh}
        still = config.routed(name, ongoing([incident for incident in news.open if incident.id not in notified]))
        if fresh or still:
            yield digest_for(config, name, "alert" if fresh else "refresh", fresh + still, now)
        return
    if fresh:
        yield digest_for(config, name, "alert", fresh, now)
    if reminders := config.routed(name, ongoing(remind_of)):
        yield digest_for(config, name, "reminder", reminders, now)
    states = tuple(state for state in news.monitors if config.follows(name, state.monitor))
    if all_clear and states and not (fresh or reminders):
        yield digest_for(config, name, "all_clear", [], now).model_copy(update={"monitors": states})


def digest_for(config: AlertConfig, name: str, kind: DigestKind, notices: Sequence[Notice], now: datetime) -> Digest:
    channel, language = config.channels[name], config.language_of(name)
    notices = [notice.worded(language) for notice in notices]
    ordered = worst_first(notices) if channel.tracks_state else grouped(notices)
    digest = Digest(
        id=f"msg_{uuid.uuid4().hex}",
        kind=kind,
        created_at=now,
        language=language,
        notices=tuple(n.linked(config.ui, language) for n in ordered),
        report_url=config.report and config.report.url_of(config.report_file(language)),
    )
    return channel.with_mentions(digest)
