"""The alerting step: judge what the history has not yet been alerted on, and queue what is to be said."""

from collections.abc import Sequence
from datetime import date, datetime
from itertools import count

from alerts.digests import News, queue_digests
from alerts.incidents import Incident, Reading, Subject, close
from alerts.ledger import Ledger, load_incidents, save_incidents
from alerts.message import MonitorState, Notice
from alerts.readings import period_readings
from alerts.settings import Config, matches
from alerts.volume import LOOKBACK
from psi_core.config.project import Monitor
from psi_core.explain import explain, sentences
from psi_core.history import alerting
from psi_core.history.baselines import read_baselines
from psi_core.history.database import History
from psi_core.history.periods import (
    PeriodRecord,
    first_pending,
    mark_judged,
    read_monitor,
    read_periods,
    update_monitor,
)
from psi_core.history.results import BASELINE, Selection
from psi_core.monitoring.steps import Outcome
from psi_core.monitoring.versions import version_for
from psi_core.stats.segments import TOTAL

LOCK = "alerts"
_AUTHOR = "psi-monitor"
# No channel shows more than about this many notices.
_EXPLAINED = 40


def raise_alerts(config: Config, history: History, outcomes: Sequence[Outcome], now: datetime) -> list[Notice]:
    """Cursor, incidents and outbox commit together, so a crash before then only delays the alerts."""
    today = config.select()[0].calendar.today(now)
    with history.lock(LOCK), history.transaction():
        ids = count(alerting.last_incident_id(history) + 1)
        silences, news = alerting.active_silences(history, now), News()
        for outcome in outcomes:
            ledger = _judge(outcome, history, today, ids)
            # With no channel yet, what is open is kept for the first one.
            for notice, held in ledger.tell(lambda i: is_silenced(i, silences) or not config.channels):
                (news.silenced_endings if held else news.notices).append(notice)
                alerting.log_action(history, notice.incident, notice.event, _AUTHOR, f"period {notice.period}", now)
            save_incidents(history, ledger.changed.values())
            _explain(ledger, history, news)
        # Another config may share this history, and its incidents are not ours to tell.
        ours = [i for m in config.monitors for i in load_incidents(history, m.name) if i.status == "open"]
        news.open = [incident for incident in ours if not is_silenced(incident, silences)]
        if config.all_clear:
            news.monitors = [_state(o, history, ours) for o in outcomes if o.periods and not o.error]
        queue_digests(config, history, news, now, today)
    return news.notices


def is_silenced(incident: Incident, silences: Sequence[alerting.Silence]) -> bool:
    return any(matches(incident.monitor, s.monitor) and matches(incident.subject.factor, s.factor) for s in silences)


def _judge(outcome: Outcome, history: History, today: date, ids: "count[int]") -> Ledger:
    monitor = outcome.monitor
    cursor = read_monitor(history, monitor.name).alert_cursor
    first = first_pending(history, monitor)
    start = monitor.calendar.shift(first, -LOOKBACK - 7) if first else None
    records = read_periods(history, monitor, start) if first else {}
    known = load_incidents(history, monitor.name, closed_since=first)
    ledger = Ledger(monitor, today, ids, {incident.subject: incident for incident in known})
    _close_outdated(ledger, history, cursor)

    rows = {period: record.row_count for period, record in records.items()}
    for record, may_open in _to_judge(monitor, list(records.values()), cursor):
        readings, waiting = period_readings(monitor, history, record, rows, ledger.latest)
        for reading in readings:
            if may_open or reading.verdict not in ("breach", "climbing"):
                ledger.take(reading)
        alerted = any(reading.verdict == "breach" and reading.result for reading in readings)
        mark_judged(history, monitor, record, "waiting" if waiting else "alerted" if alerted else "calm")
        cursor = max(cursor or date.min, record.period_start)
    update_monitor(history, monitor.name, alert_cursor=cursor)

    if outcome.periods:
        subject = Subject("run_failed")
        period = max([outcome.periods[-1], *(i.through for i in known if i.subject == subject)])
        ledger.take(Reading(subject, period, "breach" if outcome.error else "calm", "severe", error=outcome.error))
    for incident in list(ledger.latest.values()):
        if incident.status == "open" and incident.accepted_until and incident.accepted_until <= today:
            ledger.record(incident.changed(accepted_until=None, acknowledged=False), "review")
        elif incident.untold:
            ledger.record(incident, None)
    return ledger


def _state(outcome: Outcome, history: History, open_incidents: Sequence[Incident]) -> MonitorState:
    monitor, period = outcome.monitor, outcome.periods[-1]
    totals = Selection(monitor.name, monitor.calendar.length, period, period, None, [BASELINE], False).read(history)
    return MonitorState(
        monitor=monitor.name,
        period=period,
        rows=read_periods(history, monitor, period, period)[period].row_count,
        factors=sum(monitor.watches(row.factor) for row in totals),
        open_incidents=sum(incident.monitor == monitor.name for incident in open_incidents),
    )


def _to_judge(monitor: Monitor, records: list[PeriodRecord], cursor: date | None) -> list[tuple[PeriodRecord, bool]]:
    """Periods in order, each with whether it may open an incident. One behind the cursor may only correct one."""
    if cursor is None:
        return [(record, True) for record in records if record.pending]
    recent = monitor.calendar.shift(cursor, -monitor.config.recheck)
    # Rows that came late were never judged, so the story is followed again from there.
    late = [r.period_start for r in records if r.pending and r.verdict == "waiting" and r.period_start >= recent]
    # Periods that had nothing to judge do not make those before them old.
    settled = max((r.period_start for r in records if r.verdict in ("calm", "alerted")), default=date.min)
    start = min([cursor, *late, *(r.period_start for r in records if r.pending and r.period_start >= settled)])
    return [
        (record, record.period_start >= start)
        for record in records
        if record.pending or (start < record.period_start <= cursor and record.verdict)
    ]


def _close_outdated(ledger: Ledger, history: History, cursor: date | None) -> None:
    """End the incidents of factors that have a new baseline, or that the config no longer watches."""
    monitor, config = ledger.monitor, ledger.monitor.config
    live = [incident for incident in ledger.latest.values() if incident.status != "closed" and incident.subject.factor]
    versions = read_baselines(history, monitor.name, {incident.subject.factor for incident in live})
    for incident in live:
        topic, factor, segment = incident.subject
        coming = monitor.calendar.shift(monitor.calendar.period_of(cursor or incident.through), 1)
        alerts_on_it = segment == TOTAL or (config.alerts.segments and segment.column in config.segments)
        if not (monitor.watches(factor) and alerts_on_it):
            ledger.record(*close(incident, "retired"))
        elif topic == "drift" and version_for(versions[factor], coming).version > incident.version:
            ledger.record(*close(incident, "rebaselined"))


def _explain(ledger: Ledger, history: History, news: News) -> None:
    told = {notice.incident for notice in news.notices if notice.event in ("opened", "escalated")}
    results = [
        (i, r) for i, r in ledger.results.items() if i in told and (r.segment, r.comparison) == (TOTAL, BASELINE)
    ]
    for incident, result in sorted(results, key=lambda pair: -pair[1].psi)[:_EXPLAINED]:
        explanation = explain(ledger.monitor, history, result)
        # With no earlier period, segment or points to go on, its first sentence would only repeat the notice.
        shape = explanation.onset_shape
        adds = (
            explanation.causes
            or explanation.drivers
            or (shape and (shape.position or explanation.onset != result.period))
        )
        if adds and result.severity != "stable":
            news.why[incident] = {language: sentences(explanation, language)[0] for language in ("en", "zh")}
