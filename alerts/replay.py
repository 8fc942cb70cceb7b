"""What a policy would have sent, from stored counts. Nothing is stored or sent."""

from collections.abc import Mapping
from datetime import date
from itertools import count
from typing import Any

from pydantic import ValidationError

from alerts.ledger import Ledger
from alerts.message import Notice
from alerts.notices import group_feed_faults, worst_first
from alerts.readings import period_readings
from psi_core.config.monitor import MonitorConfig
from psi_core.config.project import Monitor
from psi_core.errors import InputError
from psi_core.history.database import History
from psi_core.history.periods import read_periods


def replay(monitor: Monitor, history: History, start: date | None, end: date | None) -> list[Notice]:
    """In order of period, as if each had been a run of its own."""
    if start and end and start > end:
        raise InputError(f"The start {start} is after the end {end}.")
    records = read_periods(history, monitor, end=end)
    rows = {period: record.row_count for period, record in records.items()}
    ledger = Ledger(monitor, date.min, count(1), {})
    notices = []
    for period, record in records.items():
        if start and period < monitor.calendar.period_of(start):
            continue
        for reading in period_readings(monitor, history, record, rows, ledger.latest)[0]:
            ledger.take(reading)
        notices += group_feed_faults(worst_first(notice for notice, _ in ledger.tell()))
        ledger.changed.clear()
    return notices


def with_settings(config: MonitorConfig, thresholds: Mapping[str, Any], policy: Mapping[str, Any]) -> MonitorConfig:
    """The monitor's settings, with those that are not None put in their place."""
    changes = {}
    try:
        for key, values in (("thresholds", thresholds), ("alerts", policy)):
            own = getattr(config, key)
            changes[key] = own.model_validate(own.model_dump() | {k: v for k, v in values.items() if v is not None})
        tried = config.model_copy(update=changes)
        for factor in ["", *(config.factors or ())]:
            tried.thresholds_for(factor)
    except ValidationError as error:
        raise InputError(" ".join(f"{e['loc'][0]}: {e['msg']}." for e in error.errors())) from None
    except ValueError as error:
        raise InputError(str(error)) from None
    return tried
