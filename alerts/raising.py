"""The alerting step of a run: update the incidents, and queue what each channel is to be sent."""

from collections.abc import Sequence
from datetime import datetime
from itertools import count
from typing import NamedTuple

from sqlalchemy.exc import DBAPIError

from alerts.incidents.causes import with_causes
from alerts.incidents.incident import Incident, load_incidents, save_incidents
from alerts.incidents.judging import update_incidents
from alerts.message import MonitorState, Notice
from alerts.outbox.digests import News, queue_digests
from alerts.settings import AlertConfig
from psi_core.config.project import Monitor
from psi_core.errors import HistoryError
from psi_core.failures import Failure
from psi_core.history.alerting import INCIDENTS_LOCK, Terms, active_silences, log_action
from psi_core.history.database import History
from psi_core.history.incidents import Handling, Held, last_incident_id
from psi_core.history.owners import monitors_of_others
from psi_core.history.periods import read_row_counts
from psi_core.history.results import Selection
from psi_core.logs import get_logger
from psi_core.redaction import reason_of
from psi_core.runs.monitor_run import MonitorRun
from psi_core.verdicts.judge import Judge
from psi_core.wording import phrase

log = get_logger(__name__)
_AUTHOR = "psi-monitor"
_SUBJECTS_NAMED = 8


class Raised(NamedTuple):
    notices: list[Notice]
    failures: list[Failure]


def raise_alerts(config: AlertConfig, history: History, runs: Sequence[MonitorRun], now: datetime) -> Raised:
    """Cursor, incidents and outbox commit together, so a crash before then only delays the alerts."""
    today = config.select()[0].calendar.today(now)
    with history.lock(INCIDENTS_LOCK), history.transaction():
        ids, silences, news = count(last_incident_id(history) + 1), active_silences(history, now), News()

        def is_silenced(incident: Incident) -> bool:
            return any(incident.is_under(silence, now) for silence in silences)

        def held_by(incident: Incident) -> Held | None:
            if is_silenced(incident):
                return "silenced"
            notice = incident.notified.notice
            return config.why_unrouted(notice) if notice else None

        failures = []
        for run in runs:
            try:
                with history.savepoint():
                    tracker = update_incidents(config.one(run.monitor), history, run, today, ids)
                    notices = with_causes(tracker, history, tracker.take_notices(held_by))
                    save_incidents(history, tracker.changed.values())
            except HistoryError, DBAPIError:
                raise
            except Exception as error:
                log.debug("Judging %s failed", run.monitor, exc_info=True)
                failures.append(Failure("monitor", run.monitor, phrase("guard.not_judged", problem=reason_of(error))))
                continue
            for notice in notices:
                held = tracker.changed[notice.incident].lifecycle.held
                (news.silenced_endings if held else news.notices).append(notice)
                note = f"period {notice.period}" + (f"; not sent: {held}" if held else "")
                terms = Terms(period=str(notice.period), held=held or "")
                log_action(history, notice.incident, notice.event, author=_AUTHOR, note=note, terms=terms, now=now)
            if unrouted := [i for i in tracker.changed.values() if _lacks_a_route(i)]:
                subjects = [f"{run.monitor} {i.subject.factor or i.lifecycle.kind}" for i in unrouted]
                failures.append(Failure("route", "", phrase("guard.unrouted", names=subjects[:_SUBJECTS_NAMED])))
        # Another config may share this history, and its incidents are not ours to notify.
        others = monitors_of_others(history, config)
        names = [monitor.name for monitor in config.monitors if monitor.name not in others]
        ours = [i for name in names for i in load_incidents(history, name) if i.is_open]
        news.open = [incident for incident in ours if not is_silenced(incident)]
        if config.all_clear:
            unjudged = {failure.name for failure in failures}
            good = [run for run in runs if run.periods and not run.error and run.monitor not in unjudged]
            states = [_state(config.one(run.monitor), history, run, ours) for run in good]
            # Rows that could not be judged are not all clear.
            news.monitors = [state for state in states if state.factors or not state.rows]
        queue_digests(config, history, news, now, today)
    return Raised(news.notices, failures)


def _lacks_a_route(incident: Incident) -> bool:
    return incident.lifecycle.held == "no_route" and incident.handling == Handling()


def _state(monitor: Monitor, history: History, run: MonitorRun, open_incidents: Sequence[Incident]) -> MonitorState:
    period = run.periods[-1]
    judgements = Judge(monitor, history, period).read(Selection.totals(monitor, period, period))
    return MonitorState(
        monitor=monitor.name,
        period=period,
        rows=read_row_counts(history, monitor, period)[period],
        factors=sum(monitor.watches(j.result.factor) and (j.is_judged or bool(j.pool)) for j in judgements),
        open_incidents=sum(incident.monitor == monitor.name for incident in open_incidents),
    )
