"""Shows a monitor's pending periods to its incidents, and looks through recent periods for unreported breaches."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date

from alerts.incidents.incident import Incident
from alerts.incidents.late import report_late
from alerts.incidents.observations import Observation, observe_period
from alerts.incidents.tracker import Tracker
from psi_core.config.project import Monitor
from psi_core.history.database import History
from psi_core.history.incidents import Subject
from psi_core.history.periods import (
    AlertState,
    PeriodRecord,
    mark_judged,
    read_periods,
    read_row_counts,
    update_monitor,
)
from psi_core.history.replaced import read_replacements
from psi_core.runs.rejudging import first_outdated, first_rechecked, mark_verdicts_current
from psi_core.stats.severity import level
from psi_core.verdicts.judge import Judge


def follow_periods(
    tracker: Tracker, history: History, *, first: date, cursor: date | None, known: Sequence[Incident]
) -> None:
    """`cursor` is the latest period that alerting has judged, and `known` are the incidents as the run found them."""
    if records := read_periods(history, tracker.monitor, first):
        _Follower(tracker, Judge(tracker.monitor, history, first), records, cursor, known).follow()


class _Follower:
    def __init__(
        self,
        tracker: Tracker,
        judge: Judge,
        records: Mapping[date, PeriodRecord],
        cursor: date | None,
        known: Sequence[Incident],
    ) -> None:
        self._tracker, self._judge, self._records, self._cursor, self._known = tracker, judge, records, cursor, known
        self._monitor, self._history, self._calendar = judge.monitor, judge.history, judge.monitor.calendar
        self._may_open_from = _first_that_may_open(self._monitor, list(records.values()), cursor)
        self._rechecked_from = first_rechecked(self._monitor, cursor)
        self._newest = max([cursor or date.min, *(period for period, record in records.items() if record.pending)])
        self._breaching_periods: defaultdict[Subject, set[date]] = defaultdict(set)
        self._late_breaches: defaultdict[Subject, list[Observation]] = defaultdict(list)

    def follow(self) -> None:
        judged_again_from = self._first_to_judge_again()
        for period, record in self._records.items():
            if record.pending or (record.alert_state and period >= judged_again_from):
                self._follow_period(record)
            else:
                for subject in record.breaches:
                    self._breaching_periods[subject].add(period)
        self._report_late_breaches()
        update_monitor(self._history, self._monitor.name, alert_cursor=self._newest)
        mark_verdicts_current(self._history, self._monitor)

    def _first_to_judge_again(self) -> date:
        """Judging is the costly part, so periods whose verdicts cannot have changed are passed over."""
        first = first_outdated(self._history, self._monitor, self._cursor)
        if lag := max(map(_lag_of, self._known), default=0):
            first = min(first, self._calendar.shift(self._newest, -lag))
        return max(first, min(self._rechecked_from, self._may_open_from))

    def _follow_period(self, record: PeriodRecord) -> None:
        observations = list(observe_period(self._judge, record, self._tracker.latest))
        for seen in observations:
            is_new_breach = seen.signal == "breach" and not _was_heard(seen, record, self._known)
            is_observed = self._may_change_its_incident(seen, record, is_new_breach=is_new_breach)
            if is_observed:
                self._tracker.observe(seen)
            if seen.signal == "breach":
                self._breaching_periods[seen.subject].add(record.period_start)
            is_in_incident = is_observed and _is_latest_of_its_incident(self._tracker, seen)
            # A failure is not late news: the latest period has it too, or it is mended.
            if is_new_breach and not is_in_incident and seen.subject.topic != "factor_failed":
                self._late_breaches[seen.subject].append(seen)
        _mark_judged(self._judge, record, observations)

    def _may_change_its_incident(self, seen: Observation, record: PeriodRecord, *, is_new_breach: bool) -> bool:
        period = record.period_start
        # The periods after one whose rows came late are followed again, in order.
        is_in_turn = bool(record.pending or (self._cursor and self._may_open_from < period <= self._cursor))
        if seen.signal in ("breach", "climbing"):
            return period >= self._may_open_from and (is_in_turn or is_new_breach)
        if lag := _lag_of(self._tracker.latest.get(seen.subject)):
            # A younger period may look calm only because its late rows have yet to come.
            return period <= self._calendar.shift(self._newest, -lag)
        return is_in_turn

    def _report_late_breaches(self) -> None:
        if not self._late_breaches:
            return
        rows_come_late = _rows_come_late(self._monitor, self._history, self._rechecked_from)
        for subject, breaches in self._late_breaches.items():
            last = breaches[-1].period
            was_just_recounted = self._records[last].pending and last >= self._rechecked_from
            is_in_late_rows = rows_come_late and was_just_recounted and subject.topic == "drift"
            lag = len(self._calendar.between(last, self._newest)) - 1 if is_in_late_rows else 0
            report_late(self._tracker, breaches, lag=lag, has_lasted=self._has_lasted(subject, breaches))

    def _has_lasted(self, subject: Subject, breaches: Sequence[Observation]) -> bool:
        """Whether any of these is among as many breaching periods in a row as it takes to open an incident."""
        needed = self._monitor.config.alerts.after if subject.topic == "drift" else 1
        breaching = self._breaching_periods[subject]
        streaks = ({self._calendar.shift(end, -back) for back in range(needed)} for end in breaching)
        return any(streak <= breaching and any(seen.period in streak for seen in breaches) for streak in streaks)


def _was_heard(seen: Observation, record: PeriodRecord, known: Sequence[Incident]) -> bool:
    """Version 0.1.0 did not record a period's breaches, so for its periods the incidents' dates must tell."""
    if record.heard is not None or not record.alert_state:
        return record.has_heard(seen.subject, seen.severity)
    return any(i.subject == seen.subject and i.lifecycle.since <= seen.period <= i.lifecycle.through for i in known)


def _is_latest_of_its_incident(tracker: Tracker, seen: Observation) -> bool:
    incident = tracker.latest.get(seen.subject)
    return bool(incident and incident.lifecycle.status != "closed" and incident.lifecycle.through == seen.period)


def _lag_of(incident: Incident | None) -> int:
    return incident.lifecycle.lag if incident and incident.lifecycle.status != "closed" else 0


def _mark_judged(judge: Judge, record: PeriodRecord, observations: Sequence[Observation]) -> None:
    # A breach that a recount took back is forgotten, so that it is news if it returns.
    heard = {} if record.pending else dict(record.heard or {})
    breaches = record.breaches
    for seen in observations:
        if seen.signal == "breach":
            heard[seen.subject] = max(seen.severity, breaches.get(seen.subject, "stable"), key=level)
        elif seen.signal == "covered":
            heard.setdefault(seen.subject, "covered")
    state: AlertState = "calm"
    if not record.row_count or judge.is_waiting(record.period_start):
        state = "waiting"
    elif any(seen.judgement and seen.signal == "breach" for seen in observations):
        state = "alerted"
    if record.pending or (state, heard) != (record.alert_state, record.heard):
        mark_judged(judge.history, judge.monitor, record, state, heard)


def _rows_come_late(monitor: Monitor, history: History, since: date) -> bool:
    """Whether several recent periods have grown since they were first counted."""
    rows = read_row_counts(history, monitor, since)
    grown = {r.period for r in read_replacements(history, monitor) if r.rows < rows.get(r.period, 0)}
    return len(grown) > 1


def _first_that_may_open(monitor: Monitor, records: Sequence[PeriodRecord], cursor: date | None) -> date:
    """An earlier period may correct an incident, or be reported as found late."""
    if cursor is None:
        return date.min
    pending = [record for record in records if record.pending]
    recent = monitor.calendar.shift(cursor, -monitor.config.recheck)
    # Rows that came late were never judged, so the periods are followed again from there.
    late = [r.period_start for r in pending if r.alert_state == "waiting" and r.period_start >= recent]
    # Periods that had nothing to judge do not make those before them old.
    settled = max((r.period_start for r in records if r.alert_state in ("calm", "alerted")), default=date.min)
    return min([cursor, *late, *(r.period_start for r in pending if r.period_start >= settled)])
