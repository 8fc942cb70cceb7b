"""Counts a monitor's factors, each on its own model's rows."""

from collections.abc import Mapping, Sequence
from datetime import date

from psi_core.config.project import Monitor
from psi_core.errors import TimedOutError, UnavailableError, WarehouseError
from psi_core.failures import factor_failures
from psi_core.history.baselines import BaselineVersion
from psi_core.stats.segments import TOTAL
from psi_core.warehouse.counting import Counted, Wanted, count
from psi_core.warehouse.narrowing import narrowed
from psi_core.warehouse.source import Source


def count_periods(
    monitor: Monitor,
    source: Source,
    periods: Sequence[date],
    wanted: Mapping[str, Wanted],
    segments: Mapping[str, Mapping[str, int]] | None = None,
) -> Counted:
    """Its `rows` are the whole monitor's."""
    spans, groups = list(map(monitor.calendar.days, periods)), monitor.by_rows(wanted)
    counted = count(source, spans, {name: wanted[name] for name in groups.pop(None, [])}, segments)
    for where, names in groups.items():
        try:
            own = count(narrowed(source, where), spans, {name: wanted[name] for name in names}, segments)
        except UnavailableError, TimedOutError:
            raise
        except WarehouseError as error:
            # One model's condition must not stop the others.
            counted.failures += factor_failures(dict.fromkeys(names, error.reason))
            continue
        counted.counts |= {name: {} for name in names} | own.counts
        counted.failures += own.failures
        for failure in own.failures:
            counted.counts.pop(failure.name, None)
    _drop_before_launch(monitor, periods, counted)
    return counted


def _drop_before_launch(monitor: Monitor, periods: Sequence[date], counted: Counted) -> None:
    """Before a model's own baseline, a column that is still empty has not begun. It has not gone missing."""
    for name, slices in counted.counts.items():
        model = monitor.own_model_of(name)
        if start := model and model.baseline and model.baseline.start:
            empty = {at for (at, segment), n in slices.items() if segment == TOTAL and n.missing == n.rows}
            counted.counts[name] = {
                key: n for key, n in slices.items() if key[0] not in empty or periods[key[0]] >= start
            }


def baseline_segments(monitor: Monitor, versions: Sequence[BaselineVersion]) -> dict[str, dict[str, int]]:
    """The baseline's rows by segment column and key."""
    return {
        column: {key: n.rows for v in versions for key, n in v.segments.get(column, {}).items()}
        for column in monitor.config.segments
    }
