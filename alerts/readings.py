"""Turns a stored period into readings: one for each subject that it says something about."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date

from alerts.incidents import Incident, Reading, Subject, Verdict
from alerts.volume import judge_volume
from psi_core.config.project import Monitor
from psi_core.history.database import History
from psi_core.history.periods import PeriodRecord
from psi_core.history.results import BASELINE, Selection, StoredResult, against_baseline, read_results, read_totals
from psi_core.limits import MIN_NAMED_ROWS
from psi_core.stats.checks import feed_faults
from psi_core.stats.measures import Measures
from psi_core.stats.onset import find_onset
from psi_core.stats.result import measure_together
from psi_core.stats.segments import TOTAL
from psi_core.stats.severity import AlertRule, Severity, level

Incidents = Mapping[Subject, Incident]
# Low volume that lasts is no half-loaded period, and must not hide drift for weeks.
_PERIODS_HELD = 3
_TREND_LOOKBACK = 90


def period_readings(
    monitor: Monitor, history: History, record: PeriodRecord, rows: Mapping[date, int], incidents: Incidents
) -> tuple[list[Reading], bool]:
    """The readings, and whether the period's factors wait for more of its rows."""
    policy, period = monitor.config.alerts, record.period_start
    volume = judge_volume(monitor.calendar, period, rows)

    def reading(subject: Subject, wrong: bool, severity: Severity = "moderate", error: str | None = None) -> Reading:
        verdict: Verdict = "breach" if wrong else "calm"
        return Reading(subject, period, verdict, severity, rows=record.row_count, usual_rows=volume.usual, error=error)

    empty = policy.no_data and volume.verdict == "none"
    readings = [reading(Subject("factor_failed", name), True, error=error) for name, error in record.failures.items()]
    if not record.row_count:
        return readings + [reading(Subject("no_data"), True, "severe")] * empty, True
    readings.append(reading(Subject("no_data"), False))
    readings += [reading(s, False) for s in incidents if s.topic == "factor_failed" and s.factor not in record.failures]
    readings.append(reading(Subject("volume"), policy.volume and volume.verdict != "usual"))
    earlier = [monitor.calendar.shift(period, -back) for back in range(1, _PERIODS_HELD + 1)]
    lasting = all(p in rows and judge_volume(monitor.calendar, p, rows).verdict == "low" for p in earlier)
    if policy.volume and volume.verdict == "low" and not lasting:
        return readings, True
    return readings + list(_factor_readings(monitor, history, period, incidents)), False


def _factor_readings(monitor: Monitor, history: History, period: date, incidents: Incidents) -> Iterator[Reading]:
    policy = monitor.config.alerts
    comparisons = list(dict.fromkeys([BASELINE, *policy.comparisons]))
    selection = Selection(monitor.name, monitor.calendar.length, period, period, None, comparisons, policy.segments)
    by_subject: dict[Subject, list[StoredResult]] = {}
    for result in read_results(history, selection):
        if monitor.watches(result.factor) and _has_own_baseline(monitor, result):
            judged = replace(result, thresholds=monitor.config.thresholds_for(result.factor))
            by_subject.setdefault(Subject("drift", result.factor, result.segment), []).append(judged)
    measure_together(result for results in by_subject.values() for result in results)
    for subject, results in by_subject.items():
        reading = _factor_reading(monitor, subject, results)
        if reading is None:
            continue
        known = subject in incidents and incidents[subject].status == "open"
        watched = policy.early_warning and not known and subject.segment == TOTAL and reading.verdict == "elevated"
        if watched and _is_climbing(monitor, history, reading):
            reading = replace(reading, verdict="climbing", severity="slight")
        yield reading


def _has_own_baseline(monitor: Monitor, result: StoredResult) -> bool:
    """A new segment differs from the whole without having moved, and a segment column cannot move within itself."""
    column, key = result.segment
    own = result.version.segments.get(column, {}).get(key)
    return not column or bool(own and own.rows >= MIN_NAMED_ROWS and column != monitor.config.column(result.factor))


def _factor_reading(monitor: Monitor, subject: Subject, results: list[StoredResult]) -> Reading | None:
    policy, rule = monitor.config.alerts, monitor.rule(subject.factor)
    usable = [result for result in results if result.rows >= rule.min_rows]
    alerting = [result for result in usable if result.comparison in policy.comparisons or subject.segment != TOTAL]
    if not alerting:
        return None
    worst = max(alerting, key=lambda r: (rule.is_met(r.severity, r.p_value, r.rows), r.psi))
    checked = [result for result in usable if against_baseline(result.comparison) and policy.feed_checks]
    faults = next(filter(None, (feed_faults(r.binning, r.baseline, r.current, rule.p_value) for r in checked)), [])
    breached = rule.is_met(worst.severity, worst.p_value, worst.rows)
    severity = worst.severity if breached else "stable"
    if faults:
        severity = max(severity, "moderate", key=level)
    verdict = "breach" if breached or faults else _short_of_breach(worst, rule)
    return Reading(subject, worst.period, verdict, severity, worst, rule, tuple(faults), worst.rows)


def _short_of_breach(result: StoredResult, rule: AlertRule) -> Verdict:
    threshold = result.thresholds.start_of(rule.severity)
    return "unclear" if result.psi > threshold else "elevated" if result.psi > threshold / 2 else "calm"


def _is_climbing(monitor: Monitor, history: History, reading: Reading) -> bool:
    result, rule = reading.result, reading.rule
    if not (result and rule and against_baseline(result.comparison) and result.p_value < rule.p_value):
        return False
    start = monitor.calendar.shift(reading.period, -_TREND_LOOKBACK)
    series = [n.bins for n in read_totals(history, [result.version], start, reading.period)[result.factor].values()]
    onset = find_onset(result.baseline.bins, series)
    if not (onset and onset.climbing):
        return False
    # A factor on its way down from an incident is not climbing toward one.
    since_onset = Measures(result.baseline.bins, series[onset.position :], result.epsilon)
    return bool(since_onset.psi.max() <= result.thresholds.start_of(rule.severity))
