"""The columns of the export."""

import json
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from psi_core.report.scope import Scope
from psi_core.report.series import Stretch
from psi_core.stats.bins import Bin


class KeyLine(NamedTuple):
    monitor: str
    factor: str
    baseline_version: int
    period: date
    segment_column: str
    segment_value: str


class ResultLine(NamedTuple):
    period_length: str
    first_day: date
    last_day: date
    periods_summed: int
    psi: float
    severity: str
    p_value: float
    noise_floor: float
    within_noise: bool
    rows: int
    baseline_rows: int
    missing_rate: float
    empty_bin_rule: str
    epsilon: float | None
    slight_above: float
    moderate_above: float
    severe_above: float
    verdict: str


class BinLine(NamedTuple):
    bin: int
    label: str
    kind: str
    lower: float | None
    lower_included: bool | None
    upper: float | None
    upper_included: bool | None
    values: str
    categories: str
    takes_missing: bool
    takes_rest: bool


class CountLine(NamedTuple):
    baseline_count: int
    current_count: int
    contribution: float


class ExportLines(NamedTuple):
    key: KeyLine
    result: ResultLine
    bins: Sequence[BinLine]
    counts: Sequence[CountLine]


def export_lines(scope: Scope, stretch: Stretch) -> Iterator[ExportLines]:
    measures, last = stretch.measures, stretch.last
    bins = [_bin_line(number, b) for number, b in enumerate(last.binning.bins, 1)]
    floors = measures.noise_floor(stretch.rule.p_value).tolist()
    for entry, floor, terms in zip(stretch.entries, floors, measures.contributions.tolist(), strict=True):
        r, periods = entry.result, entry.periods
        result = ResultLine(
            period_length=scope.length,
            first_day=periods[0],
            last_day=scope.last_day(periods[-1]),
            periods_summed=len(periods),
            psi=r.psi,
            severity=r.severity,
            p_value=r.p_value,
            noise_floor=floor,
            within_noise=stretch.rule.is_noise(r.severity, r.p_value, r.rows),
            rows=r.rows,
            baseline_rows=r.baseline.rows,
            missing_rate=r.missing_rate,
            empty_bin_rule="half_row" if r.epsilon is None else "epsilon",
            epsilon=r.epsilon,
            slight_above=r.thresholds.slight,
            moderate_above=r.thresholds.moderate,
            severe_above=r.thresholds.severe,
            verdict=entry.judgement.verdict,
        )
        key = KeyLine(r.version.monitor, r.factor, r.version.version, r.period, *r.segment)
        yield ExportLines(key, result, bins, list(map(CountLine, r.baseline.bins, r.current.bins, terms, strict=True)))


def _bin_line(number: int, b: Bin) -> BinLine:
    lower, upper = b.span or (None, None)
    values, categories = (json.dumps(found, ensure_ascii=False) if found else "" for found in (b.values, b.categories))
    return BinLine(
        bin=number,
        label=b.label,
        kind=b.kind,
        lower=lower.value if lower else None,
        lower_included=not lower.after if lower else None,
        upper=upper.value if upper else None,
        upper_included=upper.after if upper else None,
        values=values,
        categories=categories,
        takes_missing=b.missing,
        takes_rest=b.rest,
    )
