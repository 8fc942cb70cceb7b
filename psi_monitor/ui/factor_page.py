"""One factor in one day or window: its explanation, and the periods around it."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from psi_core.config.periods import DAY
from psi_core.config.project import Monitor
from psi_core.errors import InputError
from psi_core.explain import Explanation
from psi_core.history.baselines import read_baselines
from psi_core.history.database import History
from psi_core.history.incidents import IncidentSummary, read_incidents
from psi_core.history.periods import PeriodRecord, read_periods
from psi_core.history.results import Selection, latest_period, read_results
from psi_core.report.detail import pack, segment_data, series_data, time_axis
from psi_core.report.scope import DEFAULT_PERIODS, Scope
from psi_core.report.series import Stretch, entries_of, state_of, stretches
from psi_core.stats.segments import TOTAL, Segment
from psi_core.verdicts.judge import Judge
from psi_core.windows.reading import judge_windows
from psi_core.windows.sums import WindowResult
from psi_core.windows.window import Window, middle_of, parse_window
from psi_core.wording import Language, phrase, say, shown_label
from psi_monitor import reading
from psi_monitor.ui.addresses import Addresses
from psi_monitor.ui.errors import NotFoundError
from psi_monitor.ui.site import Site

# The charts show at least this many periods, some of them after those that are explained.
_PERIODS_SHOWN, _PERIODS_AFTER = 91, 21


@dataclass(frozen=True)
class Choice:
    """As typed. Empty means the latest period, the baseline, and the total."""

    date: str = ""
    against: str = ""
    segment: str = ""


def factor_page(
    site: Site, history: History, monitor: Monitor, factor: str, choice: Choice, links: Addresses, language: Language
) -> dict[str, Any]:
    records = read_periods(history, monitor)
    versions = read_baselines(history, monitor.name, [factor]).get(factor)
    if not records or not (versions or factor in monitor.named_factors):
        raise NotFoundError(phrase("console.error.no_factor", name=factor))
    filled = [period for period, record in records.items() if record.row_count]
    latest = max(filled or records) if monitor.watches(factor) else latest_period(history, monitor.name, factor)
    window, segment = _whole(monitor, latest or max(records)), TOTAL
    explanation, trouble = None, None
    try:
        window = parse_window(choice.date) if choice.date else window
        segment, against = reading.segment_named([monitor], choice.segment), choice.against or None
        explanation = reading.explain_factor(
            history, [monitor], factor, window, against=reading.reference_window(against), segment=segment, now=site.now
        )
    except InputError as error:
        trouble = error.reason
    periods = window.periods(monitor.calendar)
    scope = _around(monitor, records, periods[0], periods[-1])
    incidents = read_incidents(history, monitor, site.now, closed_since=scope.start, factor=factor)
    own = [incident for incident in incidents if incident.segment == segment and not incident.outcome]
    drawn = _drawn(Judge(monitor, history, scope.start), scope, factor, segment, own, explanation, links, language)
    columns = list(scope.columns)
    drawn["focus"] |= {
        "first": max(bisect_right(columns, periods[0]) - 1, 0),
        "last": bisect_right(columns, periods[-1]) - 1,
    }
    is_one_period = len(periods) == 1
    # A week belongs to the month of its Thursday.
    last_day = middle_of(monitor.calendar, min(periods[-1], max(records)))
    known = versions[-1].segments if versions else {}
    return {
        "monitor": monitor,
        "factor": factor,
        "choice": choice,
        "window": _whole(monitor, periods[0]) if is_one_period else window,
        "explanation": explanation,
        "state": explanation and state_of(explanation.deciding),
        "trouble": trouble,
        "incidents": [incident for incident in reversed(incidents) if incident.status != "pending"],
        "segments": list(dict.fromkeys([*(Segment(c, k) for c, keys in known.items() for k in keys), segment])),
        "earlier": periods[0] > min(records)
        and (monitor.calendar.shift(periods[0], -1) if is_one_period else window.before),
        "later": is_one_period and periods[0] < max(records) and monitor.calendar.shift(periods[0], 1),
        "month": Window.month_of(last_day),
        "quarter": Window.quarter_of(last_day),
        "has_results": bool(versions),
        "drawn": drawn,
    }


def _whole(monitor: Monitor, period: date) -> Window:
    return Window(period, monitor.calendar.shift(period, 1) - DAY)


def _around(monitor: Monitor, records: dict[date, PeriodRecord], first: date, last: date) -> Scope:
    periods = list(records)
    end = min(len(periods), max(bisect_right(periods, last) + _PERIODS_AFTER, _PERIODS_SHOWN))
    start = max(0, end - DEFAULT_PERIODS, min(end - _PERIODS_SHOWN, bisect_right(periods, first) - 1))
    return Scope(monitor, None, {period: records[period] for period in periods[start:end]}, None)


def _drawn(
    judge: Judge,
    scope: Scope,
    factor: str,
    segment: Segment,
    incidents: Sequence[IncidentSummary],
    explanation: Explanation | None,
    links: Addresses,
    language: Language,
) -> dict[str, Any]:
    """What ui.js hands to the report's `factorFigures`."""
    chosen = {"factors": [factor], "comparisons": judge.comparisons, "segments": segment != TOTAL}
    stored = read_results(judge.history, Selection.of(scope.monitor, start=scope.start, end=scope.end, **chosen))
    series = stretches(scope, judge, entries_of(judge.judge([r for r in stored if r.segment == segment])))
    detail = series_data(scope, factor, series, incidents, language)
    if explanation:
        detail["usual"] = _usual(judge, scope, series, explanation, language)
    return {
        "axis": time_axis(scope),
        "detail": pack(detail),
        "focus": _focus(judge, explanation, links, language) if explanation else {},
        "address": links.factor(scope.monitor.name, factor, segment=str(segment) if segment.column else None),
    }


def _focus(judge: Judge, explanation: Explanation, links: Addresses, language: Language) -> dict[str, Any]:
    result = explanation.result
    parts: list[Any] = [part for cause in explanation.causes for part in cause.results.values()]
    judged = judge_windows(judge, parts) if isinstance(result, WindowResult) else judge.judge(parts)
    segments = segment_data(explanation, {j.result.segment: j for j in judged}, language)
    names = [say("report.baseline", language), str(result.period)]
    if isinstance(result, WindowResult):
        names = [str(result.against.window) if result.against else names[0], str(result.coverage.window)]
    bins = [
        {
            "label": shown_label(b.label, language),
            "before": b.baseline_share,
            "now": b.current_share,
            "drift": round(100 * b.share),
        }
        for b in result.bin_results
        if b.baseline_count or b.current_count
    ]
    place = {**links.query, "monitor": judge.monitor.name, "name": result.factor}
    for line in segments:
        line["address"] = links.to("factor", **place | {"segment": str(Segment(line["column"], line["key"]))})
    return {"names": names, "bins": bins, "segments": segments}


def _usual(
    judge: Judge, scope: Scope, series: Sequence[Stretch], explanation: Explanation, language: Language
) -> dict[str, Any] | None:
    """The share of the bin that moved most, and the range that it keeps to in ordinary periods."""
    result = explanation.result
    results = [e.result for s in series for e in s.entries if e.result.version.version == result.version.version]
    top = int(result.measures.drift_shares.argmax())
    found: dict[date, tuple[float, ...]] = {}
    for each, setting in zip(results, judge.settings_of(results), strict=True):
        if setting and setting.usual:
            found[each.period] = (
                each.current.bins[top] / each.rows,
                *setting.usual.range_of(top, each.period, each.rows),
            )
    if not found:
        return None
    lines = {
        name: [round(found[column][i], 4) if column in found else None for column in scope.columns]
        for i, name in enumerate(("shares", "lows", "highs"))
    }
    return {"label": shown_label(result.binning.bins[top].label, language), **lines}
