"""Lists stored results with their verdicts and incidents, in memory that does not grow with the history."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime

from psi_core.config.project import Monitor
from psi_core.grouping import group_by
from psi_core.history.baselines import Versions
from psi_core.history.database import History
from psi_core.history.incidents import incident_of, read_incidents
from psi_core.history.periods import read_monitor, read_periods
from psi_core.history.results import Selection, read_results
from psi_core.runs.accounts import account_for
from psi_core.runs.rejudging import first_rechecked
from psi_core.stats.severity import Severity, level
from psi_core.verdicts.judge import Judge, Judged
from psi_monitor.results import Entry, StoredEntry

_RESULTS_AT_A_TIME = 20_000


def judged(history: History, monitor: Monitor, selection: Selection, lowest: Severity) -> Iterator[Judged]:
    """In order of period, some periods at a time."""
    baselines: Versions = {}
    for part in selection.in_parts(history, _RESULTS_AT_A_TIME):
        judgements = Judge(monitor, history, part.start, part.end).judge(read_results(history, part, baselines))
        yield from (j for j in judgements if lowest == "stable" or level(j.result.severity) >= level(lowest))


def with_incidents(
    history: History, monitor: Monitor, judgements: Iterable[Judged], now: datetime
) -> Iterator[StoredEntry]:
    by_factor = group_by(read_incidents(history, monitor, now, closed_since=date.min), lambda i: i.factor)
    records = read_periods(history, monitor)
    rechecked_from = first_rechecked(monitor, read_monitor(history, monitor.name).alert_cursor)
    for judgement in judgements:
        result = judgement.result
        own = incident_of(by_factor.get(result.factor, ()), result.segment, result.period)
        record = records.get(result.period) if result.version.period_length == monitor.calendar.length else None
        yield Entry(judgement, own, account_for(judgement, record, own, rechecked_from))
