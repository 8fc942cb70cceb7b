"""What is known of each period and each monitor, apart from results."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal

import sqlalchemy as sa

from psi_core.config.project import Monitor
from psi_core.history import tables
from psi_core.history.database import History
from psi_core.redaction import redact

Verdict = Literal["calm", "alerted", "waiting"]


@dataclass(frozen=True)
class PeriodRecord:
    period_start: date
    row_count: int
    plan: str
    """A hash of the baselines and settings that it was counted with."""
    failures: Mapping[str, str]
    counted_at: datetime
    pending: int = 0
    """Above zero while alerting has yet to judge it. Each recount raises it."""
    verdict: Verdict | None = None
    """`waiting`: it had no rows, or too few for the day, so its factors have not been judged."""


def _of(monitor: Monitor) -> list[sa.ColumnElement[bool]]:
    return [tables.periods.c.monitor == monitor.name, tables.periods.c.period_length == monitor.calendar.length]


def read_periods(
    history: History, monitor: Monitor, start: date | None = None, end: date | None = None
) -> dict[date, PeriodRecord]:
    c = tables.periods.c
    query = sa.select(c.period_start, c.row_count, c.plan, c.failures, c.counted_at, c.pending, c.verdict)
    query = query.where(*_of(monitor), c.period_start.between(start or date.min, end or date.max))
    return {row.period_start: PeriodRecord(*row) for row in history.read(query.order_by(c.period_start))}


def first_pending(history: History, monitor: Monitor) -> date | None:
    c = tables.periods.c
    first: date | None = history.read(sa.select(sa.func.min(c.period_start)).where(*_of(monitor), c.pending > 0))[0][0]
    return first


def write_periods(history: History, monitor: Monitor, records: Iterable[PeriodRecord], *, notify: bool) -> None:
    """Alerting's own columns are kept, since another process may be judging these periods."""
    table, c = tables.periods, tables.periods.c
    rows = {
        record.period_start: {k: getattr(record, k) for k in ("row_count", "plan", "counted_at")}
        | {"failures": {factor: redact(cause) for factor, cause in record.failures.items()}}
        for record in records
    }
    if not rows:
        return
    with history.transaction():
        known = read_periods(history, monitor, min(rows), max(rows))
        update = table.update().where(*_of(monitor), c.period_start == sa.bindparam("period"))
        changed = [row | {"period": period} for period, row in rows.items() if period in known]
        history.write(update.values(pending=c.pending + int(notify)), changed)
        new = {"monitor": monitor.name, "period_length": monitor.calendar.length, "pending": int(notify)}
        history.write(table.insert(), [row | new | {"period_start": p} for p, row in rows.items() if p not in known])


def mark_judged(history: History, monitor: Monitor, record: PeriodRecord, verdict: Verdict) -> None:
    c = tables.periods.c
    update = tables.periods.update().where(*_of(monitor), c.period_start == record.period_start)
    history.write(update.values(pending=c.pending - record.pending, verdict=verdict))


@dataclass(frozen=True)
class MonitorRecord:
    left_out: Mapping[str, str] = field(default_factory=dict)
    first_period: date | None = None
    alert_cursor: date | None = None


def read_monitor(history: History, name: str) -> MonitorRecord:
    for row in history.read(tables.monitors.select().where(tables.monitors.c.monitor == name)):
        return MonitorRecord(row.left_out or {}, row.first_period, row.alert_cursor)
    return MonitorRecord()


def update_monitor(history: History, name: str, **values: Any) -> None:
    history.put(tables.monitors, monitor=name, **values)
