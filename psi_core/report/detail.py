"""What the page needs to draw one factor, packed small and unpacked only when the factor is opened."""

import base64
import json
import zlib
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np

from psi_core.explain import Explanation
from psi_core.history.incidents import IncidentSummary
from psi_core.report.scope import Scope
from psi_core.report.series import Stretch, state_of
from psi_core.stats.segments import Segment
from psi_core.verdicts.judge import Judged
from psi_core.windows.sums import WindowResult, reference_segments
from psi_core.wording import Language, shown_label, worded


def compressed(detail: Mapping[str, Any]) -> str:
    return _deflated(json.dumps(detail, separators=(",", ":"), allow_nan=False).encode())


def _deflated(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data)).decode()


def _planes(numbers: np.ndarray) -> str:
    """Every number's lowest byte, then every second byte, and so on: half the size of digits, once deflated."""
    return _deflated(numbers.astype("<u8").ravel().view(np.uint8).reshape(-1, 8).T.tobytes().rstrip(b"\0"))


def series_data(
    scope: Scope, factor: str, series: Sequence[Stretch], incidents: Sequence[IncidentSummary], language: Language
) -> dict[str, Any]:
    """A factor's results, the columns that its incidents span, and why it failed where it did."""
    columns = list(scope.columns)
    spans = [
        {
            "first": max(bisect_right(columns, scope.column_of(i.since)) - 1, 0),
            "last": bisect_right(columns, scope.column_of(i.through) if i.status == "closed" else date.max) - 1,
        }
        for i in incidents
        if i.status != "pending" and i.since <= scope.end
    ]
    return {
        "stretches": [_stretch_data(scope, stretch, language) for stretch in series],
        "incidents": [span for span in spans if span["last"] >= 0],
        "failures": {
            columns.index(scope.column_of(period)): worded(record.failed_factors[factor], language)
            for period, record in scope.records.items()
            if factor in record.failed_factors
        },
    }


def _stretch_data(scope: Scope, stretch: Stretch, language: Language) -> dict[str, Any]:
    """Lists run over periods; `counts` and `drift` hold one for each bin that ever has rows."""
    last, measures, results = stretch.last, stretch.measures, [entry.result for entry in stretch.entries]
    used = np.flatnonzero(stretch.counts.sum(axis=0) + last.baseline.bins)
    bins = [last.binning.bins[i] for i in used]
    approvals = [result.approvals for result in results]
    notes = [note for result in results if isinstance(result, WindowResult) for note in result.cutoff_notes]
    is_scored = any(a.passed.whole for a in approvals)
    position = {column: i for i, column in enumerate(scope.columns)}
    return {
        "version": last.version.version,
        "thresholds": vars(stretch.rule.thresholds),
        "labels": [shown_label(b.label, language) for b in bins],
        "kinds": [b.kind for b in bins],
        "baseline": [last.baseline.bins[i] for i in used],
        "baselineMissing": last.baseline.missing,
        "columns": [position[result.period] for result in results],
        "days": [f"{e.periods[0]} – {scope.last_day(e.periods[-1])}" for e in stretch.entries if scope.rollup],
        "psi": measures.psi.round(5).tolist(),
        "floor": measures.noise_floor(stretch.rule.p_value).round(4).tolist(),
        "states": stretch.states,
        "counts": _planes(stretch.counts.T[used]),
        "drift": _planes(np.rint(measures.drift_shares.T[used] * 100)),
        "missing": [result.current.missing for result in results],
        "passRates": [a.passed.rate for a in approvals] if is_scored else [],
        "baselinePassRates": [a.baseline_passed.rate for a in approvals] if is_scored else [],
        "cutoffNotes": [note.in_language(language) for note in notes],
    }


def segment_data(explanation: Explanation, own: Mapping[Segment, Judged], language: Language) -> list[dict[str, Any]]:
    """One period's segments, each against its own baseline, and with its part in the whole PSI."""
    whole = explanation.result
    parts = {Segment(cause.column, part.segment): part for cause in explanation.causes for part in cause.parts}
    lines: list[dict[str, Any]] = []
    for segment in sorted({*own, *parts}):
        entry, part = own.get(segment), parts.get(segment)
        baseline = reference_segments(whole).get(segment.column)
        before = baseline[segment.key].rows if baseline and segment.key in baseline else 0
        lines.append(
            {
                "column": segment.column,
                "key": segment.key,
                "value": shown_label(segment.key, language),
                "before": before / whole.baseline.rows if baseline else None,
                "now": entry.result.rows / whole.rows if entry else 0,
                "psi": entry and round(entry.result.psi, 5),
                "state": state_of(entry) if entry else "no_data",
                "mix": part and round(part.mix, 5),
                "within": part and round(part.within, 5),
            }
        )
    return sorted(lines, key=lambda line: (line["column"], -line["now"]))


def time_axis(scope: Scope) -> dict[str, Any]:
    """The columns' labels and rows, and a few ticks. Rows are None where nothing was counted."""
    columns = list(scope.columns)
    labels = list(map(scope.label, columns))
    months = [i for i in range(1, len(columns)) if columns[i].month != columns[i - 1].month]
    by_month = scope.length in ("day", "week") and len(months) >= 5
    marks = months if by_month else list(range(len(columns)))
    counted, kind_of = list(map(scope.counted, columns)), scope.monitor.days_off.kind_of
    return {
        "labels": labels,
        "latest": columns.index(scope.latest_column),
        "daysOff": [i for i, day in enumerate(columns) if scope.length == "day" and kind_of(day) == "holiday"],
        "rows": [sum(record.row_count for record in records) if records else None for records in counted],
        "ticks": [(i, labels[i][:7] if by_month else labels[i]) for i in marks],
    }
