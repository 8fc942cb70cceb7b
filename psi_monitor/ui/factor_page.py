"""One factor in one day or window: its explanation, and the periods around it."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import date
from typing import Any

from psi_core.config.project import Monitor
from psi_core.errors import InputError
from psi_core.history.baselines import read_baselines
from psi_core.history.database import History
from psi_core.history.incidents import read_incidents
from psi_core.history.periods import PeriodRecord, read_periods
from psi_core.history.results import latest_period
from psi_core.report.scope import DEFAULT_PERIODS, Scope
from psi_core.report.series import state_of
from psi_core.stats.segments import TOTAL, Segment
from psi_core.verdicts.judge import Judge
from psi_core.windows.window import Window, middle_of, parse_window
from psi_core.wording import phrase
from psi_monitor import reading
from psi_monitor.explaining import explain_factor
from psi_monitor.ui.errors import NotFoundError
from psi_monitor.ui.factor_charts import FactorCharts
from psi_monitor.ui.visit import Visit

# The charts show at least this many periods, some of them after those that are explained.
_PERIODS_SHOWN, _PERIODS_AFTER = 91, 21


@dataclass(frozen=True)
class Choice:
    """As typed. Empty means the latest period, the baseline, and the total."""

    date: str = ""
    against: str = ""
    segment: str = ""


def factor_page(visit: Visit, history: History, monitor: Monitor, factor: str, choice: Choice) -> dict[str, Any]:
    records = read_periods(history, monitor)
    versions = read_baselines(history, monitor.name, [factor]).get(factor)
    if not records or not (versions or factor in monitor.named_factors):
        raise NotFoundError(phrase("console.error.no_factor", name=factor))
    filled = [period for period, record in records.items() if record.row_count]
    latest = max(filled or records) if monitor.watches(factor) else latest_period(history, monitor.name, factor)
    window, segment = Window.of_period(monitor.calendar, latest or max(records)), TOTAL
    explanation, trouble = None, None
    try:
        window = parse_window(choice.date) if choice.date else window
        segment = reading.segment_named([monitor], choice.segment)
        against = reading.reference_window(choice.against or None)
        explanation = explain_factor(
            history, [monitor], factor, window, against=against, segment=segment, now=visit.site.now
        )
    except InputError as error:
        trouble = error.reason
    periods = window.periods(monitor.calendar)
    scope = _periods_around(monitor, records, periods[0], periods[-1])
    incidents = read_incidents(history, monitor, visit.site.now, closed_since=scope.start, factor=factor)
    own = [incident for incident in incidents if incident.segment == segment and not incident.outcome]
    charts = FactorCharts(Judge(monitor, history, scope.start), scope, visit.links, visit.language)
    drawn = charts.chart_data(factor, segment, own, explanation)
    columns = list(scope.columns)
    drawn["focus"] |= {
        "first": max(bisect_right(columns, periods[0]) - 1, 0),
        "last": bisect_right(columns, periods[-1]) - 1,
    }
    is_one_period = len(periods) == 1
    earlier = monitor.calendar.shift(periods[0], -1) if is_one_period else window.before
    # A week belongs to the month of its Thursday.
    last_day = middle_of(monitor.calendar, min(periods[-1], max(records)))
    known = versions[-1].segments if versions else {}
    return {
        "monitor": monitor,
        "factor": factor,
        "choice": choice,
        "window": Window.of_period(monitor.calendar, periods[0]) if is_one_period else window,
        "explanation": explanation,
        "state": explanation and state_of(explanation.deciding),
        "trouble": trouble,
        "incidents": [incident for incident in reversed(incidents) if incident.status != "pending"],
        "segments": list(dict.fromkeys([*(Segment(c, k) for c, keys in known.items() for k in keys), segment])),
        "earlier": earlier if periods[0] > min(records) else None,
        "later": monitor.calendar.shift(periods[0], 1) if is_one_period and periods[0] < max(records) else None,
        "month": Window.month_of(last_day),
        "quarter": Window.quarter_of(last_day),
        "has_results": bool(versions),
        "drawn": drawn,
    }


def _periods_around(monitor: Monitor, records: dict[date, PeriodRecord], first: date, last: date) -> Scope:
    periods = list(records)
    end = min(len(periods), max(bisect_right(periods, last) + _PERIODS_AFTER, _PERIODS_SHOWN))
    start = max(0, end - DEFAULT_PERIODS, min(end - _PERIODS_SHOWN, bisect_right(periods, first) - 1))
    return Scope(monitor, None, {period: records[period] for period in periods[start:end]}, None)
