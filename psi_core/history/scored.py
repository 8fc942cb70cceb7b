"""Scores pairs of counts, and writes them to the three tables behind the view psi_history."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import astuple
from datetime import date
from itertools import batched, chain, product
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa
from pydantic_core import to_json

from psi_core.history.baselines import BaselineVersion
from psi_core.history.database import History
from psi_core.history.tables import result_periods, result_series, result_values
from psi_core.limits import MAX_NAMES_IN_SQL
from psi_core.stats.bins import Counts
from psi_core.stats.comparisons import BASELINE, ComparedWith
from psi_core.stats.measures import Floats, Measures
from psi_core.stats.segments import Segment
from psi_core.stats.severity import Thresholds

HALF_ROW = "half_row"


class Pairs(NamedTuple):
    """A factor's counts to score in one comparison. Column by column, since a backfill has very many."""

    version: BaselineVersion
    comparison: ComparedWith
    periods: Sequence[date]
    segments: Sequence[Segment]
    references: Sequence[Counts]
    currents: Sequence[Counts]


class SeriesKey(NamedTuple):
    """What a factor's results in one segment and comparison have in common from period to period."""

    monitor: str
    period_length: str
    factor: str
    segment_column: str
    segment_value: str
    comparison: str
    baseline_version: int
    empty_bin_rule: str
    thresholds: str
    baseline_counts: str
    """Empty in other comparisons than that with the baseline, where each value has its own reference."""


class Scored(NamedTuple):
    periods: Sequence[date]
    series: Sequence[SeriesKey]
    columns: Sequence[Sequence[Any]]
    """Those of psi_result_values after its key."""


def score(pairs: Pairs, thresholds: Thresholds, epsilon: float | None) -> Scored:
    version, is_with_baseline = pairs.version, pairs.comparison == BASELINE
    rule, limits = HALF_ROW if epsilon is None else f"epsilon={epsilon!r}", json.dumps(astuple(thresholds))
    segments = list(set(pairs.segments))
    baselines = _as_texts([version.reference(segment).bins for segment in segments])
    series = {
        segment: SeriesKey(
            monitor=version.monitor,
            period_length=version.period_length,
            factor=version.factor,
            segment_column=segment.column,
            segment_value=segment.key,
            comparison=str(pairs.comparison),
            baseline_version=version.version,
            empty_bin_rule=rule,
            thresholds=limits,
            baseline_counts=baseline if is_with_baseline else "",
        )
        for segment, baseline in zip(segments, baselines, strict=True)
    }
    bins, missing, below, above, approved, others = zip(*pairs.currents, strict=True)
    references = [reference.bins for reference in pairs.references]
    measures = Measures(_as_array(references), _as_array(bins), epsilon)
    labels, shares = [b.label.replace("\0", "") for b in version.binning.bins], measures.drift_shares
    psis, tops = measures.psi.tolist(), shares.argmax(axis=1).tolist()
    columns = (
        psis,
        list(map(thresholds.level_of, psis)),
        measures.p_value.tolist(),
        list(map(sum, bins)),
        [labels[top] if psi else None for top, psi in zip(tops, psis, strict=True)],
        shares.max(axis=1).tolist(),
        [None] * len(bins) if is_with_baseline else _as_texts(references),
        _as_texts(bins),
        missing,
        below,
        above,
        approved,
        [json.dumps(dict(values), ensure_ascii=False) if values else None for values in others],
    )
    return Scored(pairs.periods, [series[segment] for segment in pairs.segments], columns)


def _as_array(lines: Sequence[tuple[int, ...]]) -> Floats:
    return np.fromiter(chain.from_iterable(lines), float).reshape(len(lines), -1)


def _as_texts(lines: Sequence[tuple[int, ...]]) -> list[str]:
    """Each as a JSON list. They are written in one call, and then parted."""
    return to_json(lines).decode()[1:-1].replace("],", "] ").split()


def insert_results(history: History, parts: Sequence[Scored]) -> None:
    """All are of one monitor and one period length."""
    if not parts:
        return
    monitor, length = parts[0].series[0].monitor, parts[0].series[0].period_length
    with history.transaction():
        periods = _period_ids(history, monitor, length)
        if new_periods := sorted(set().union(*(part.periods for part in parts)) - periods.keys()):
            shared = {"monitor": monitor, "period_length": length}
            history.write(result_periods.insert(), [shared | {"period_start": period} for period in new_periods])
            periods = _period_ids(history, monitor, length)
        series = _series_ids(history, monitor)
        if new_series := sorted(set().union(*(part.series for part in parts)) - series.keys()):
            history.write(result_series.insert(), [key._asdict() for key in new_series])
            series = _series_ids(history, monitor)
        rows: list[tuple[Any, ...]] = []
        for part in parts:
            rows += zip(map(periods.get, part.periods), map(series.get, part.series), *part.columns, strict=True)
        # In the order of the key, which leaves the database's pages full.
        history.insert(result_values, sorted(rows))


def _period_ids(history: History, monitor: str, length: str) -> dict[date, int]:
    query = sa.select(result_periods.c.period_start, result_periods.c.id)
    return dict(map(tuple, history.read(query.filter_by(monitor=monitor, period_length=length))))


def _series_ids(history: History, monitor: str) -> dict[tuple[Any, ...], int]:
    """By `SeriesKey`."""
    return {row[1:]: row[0] for row in history.read(result_series.select().filter_by(monitor=monitor))}


def delete_results(
    history: History, versions: Sequence[BaselineVersion], periods: Collection[date], *, counts_too: bool
) -> None:
    """Without `counts_too`, only the comparisons that are derived from the counts. All are of one monitor."""
    wanted = {(version.factor, version.version) for version in versions}

    def is_wanted(series: SeriesKey) -> bool:
        is_derived = series.comparison != str(BASELINE)
        return (series.factor, series.baseline_version) in wanted and (counts_too or is_derived)

    for monitor, length in {(version.monitor, version.period_length) for version in versions}:
        stored = _period_ids(history, monitor, length)
        _delete_values(history, monitor, [stored[period] for period in periods if period in stored], is_wanted)


def delete_series(
    history: History, monitor: str, is_wanted: Callable[[SeriesKey], bool], before: date = date.max
) -> int:
    """Deletes their results before a day, and gives the number. A series or a period that is left empty goes too."""
    periods, series, values = result_periods.c, result_series.c, result_values.c
    theirs = sa.select(periods.id).where(periods.monitor == monitor)
    with history.transaction():
        earlier = [row.id for row in history.read(theirs.where(periods.period_start < before))]
        deleted = _delete_values(history, monitor, earlier, is_wanted)
        in_use = sa.select(values.series_id).where(values.period_id.in_(theirs)).distinct()
        unused = set(_series_ids(history, monitor).values()) - {row.series_id for row in history.read(in_use)}
        for batch in batched(sorted(unused), MAX_NAMES_IN_SQL):
            history.write(result_series.delete().where(series.id.in_(batch)))
        has_values = sa.exists().where(values.period_id == periods.id)
        history.write(result_periods.delete().where(periods.monitor == monitor, ~has_values))
    return deleted


def _delete_values(history: History, monitor: str, periods: list[int], is_wanted: Callable[[SeriesKey], bool]) -> int:
    """By listed ids, since MariaDB would scan the whole table for a DELETE with a subquery."""
    if not periods:
        return 0
    series = sorted(number for key, number in _series_ids(history, monitor).items() if is_wanted(SeriesKey(*key)))
    c, deleted = result_values.c, 0
    with history.transaction() as connection:
        for some_periods, some_series in product(batched(periods, MAX_NAMES_IN_SQL), batched(series, MAX_NAMES_IN_SQL)):
            delete = result_values.delete().where(c.period_id.in_(some_periods), c.series_id.in_(some_series))
            deleted += connection.execute(delete).rowcount
    return deleted
