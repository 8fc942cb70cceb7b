"""One incident: what its notice says, what can be done about it, and what has been."""

from datetime import timedelta
from typing import Any, NamedTuple

from alerts.incidents.actions import has_level
from alerts.incidents.incident import Incident
from alerts.message import Digest
from alerts.rendering.templates import plain_message
from psi_core.config.periods import DAY
from psi_core.history.alerting import LogEntry, Terms, log_of
from psi_core.history.database import History
from psi_core.history.incidents import read_documents, read_incidents
from psi_core.history.listings import incident_place
from psi_core.history.results import latest_period
from psi_core.report.charts import Series, share_chart
from psi_core.wording import Language, Text, phrase, say, shown_label
from psi_monitor.ui.errors import NotFoundError
from psi_monitor.ui.pages import silences
from psi_monitor.ui.site import Site

_USUAL_REVIEW = timedelta(days=30)


class Step(NamedTuple):
    entry: LogEntry
    detail: Text


def incident_page(site: Site, history: History, number: int, language: Language) -> dict[str, Any]:
    place = incident_place(history, [*site.monitors, *site.broken], number)
    if place is None:
        raise NotFoundError(phrase("console.error.no_incident", number=number))
    monitor, now = site.monitor(place.monitor), site.now
    documents = read_documents(history, place.monitor, place.last_period, place.factor)
    (record,) = (Incident.model_validate(document) for document in documents if document["id"] == number)
    others = {each.id: each for each in read_incidents(history, monitor, now, closed_since=place.last_period)}
    incident, notice = others.pop(number), record.notified.notice
    message = chart = None
    if notice:
        if incident.ending and not notice.has_ended:
            notice = notice.restated(incident.ending)
        digest = Digest(id="", kind="alert", created_at=now, language=language, notices=(notice.worded(language),))
        message = plain_message(digest)
        if bins := message.entries[0].chart:
            before = say(
                "alert.caption.baseline" if notice.comparison == "baseline" else "alert.caption.earlier", language
            )
            series = [
                Series(before, [b.baseline_share for b in bins], "before"),
                Series(str(notice.period), [b.current_share for b in bins], "blue"),
            ]
            chart = share_chart([shown_label(b.label, language) for b in bins], series)
    timeline = [Step(entry, _in_words(entry.terms)) for entry in log_of(history, number)]
    return {
        "monitor": monitor,
        "incident": incident,
        "group": [i for i in others.values() if i.cause and (i.cause, i.status) == (incident.cause, incident.status)],
        "message": message,
        "chart": chart,
        "can_accept": has_level(record),
        "has_results": bool(place.factor and latest_period(history, place.monitor, place.factor)),
        "tomorrow": monitor.calendar.today(now) + DAY,
        "review": monitor.calendar.today(now) + _USUAL_REVIEW,
        "silences": [group for group in silences(site, history) if any(record.is_under(each, now) for each in group)],
        "timeline": timeline,
        "is_unnotified": not record.notified.on and not any(step.entry.action == "passed" for step in timeline),
    }


def _in_words(terms: Terms) -> Text:
    if terms.period:
        return phrase("console.log.unsent" if terms.held else "console.log.period", period=terms.period)
    if not terms.until:
        return terms.remark
    until = phrase("console.log.until", until=terms.until)
    return phrase("term.labelled", name=until, text=terms.remark) if terms.remark else until
