"""What is known of each period and each monitor, apart from results."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import Any, Literal

import sqlalchemy as sa

from psi_core.config.project import Monitor
from psi_core.failures import Failure
from psi_core.history import tables
from psi_core.history.database import History
from psi_core.history.incidents import Subject
from psi_core.stats.segments import Segment
from psi_core.stats.severity import Severity, level
from psi_core.wording import Text, phrases

AlertState = Literal["calm", "alerted", "waiting"]
# Each breach with the worst severity at which it was dealt with, or as covered by another breach of its factor.
Heard = Mapping[Subject, Severity | Literal["covered"]]


@dataclass(frozen=True)
class PeriodRecord:
    period_start: date
    row_count: int
    plan: str
    """A hash of the baselines and settings that it was counted with."""
    failures: Sequence[Failure]
    counted_at: datetime
    pending: int = 0
    """Above zero while alerting has yet to judge it. Each recount raises it."""
    alert_state: AlertState | None = None
    """What alerting made of it. `waiting`: it had no rows, or too few, so its factors have not been judged."""
    heard: Heard | None = None
    """The breaches that alerting has dealt with. None until it has recorded them, which 0.1.0 did not."""

    @cached_property
    def failed_factors(self) -> dict[str, Text]:
        """With the reason of each."""
        return {failure.name: failure.reason for failure in self.failures if failure.scope == "factor"}

    @property
    def breaches(self) -> dict[Subject, Severity]:
        """Those that alerting followed in their own right."""
        return {subject: how for subject, how in (self.heard or {}).items() if how != "covered"}

    def has_heard(self, subject: Subject, severity: Severity) -> bool:
        return level(self.breaches.get(subject, "stable")) >= level(severity)


def _of(monitor: Monitor) -> list[sa.ColumnElement[bool]]:
    return [tables.periods.c.monitor == monitor.name, tables.periods.c.period_length == monitor.calendar.length]


def read_periods(
    history: History, monitor: Monitor, start: date | None = None, end: date | None = None
) -> dict[date, PeriodRecord]:
    c = tables.periods.c
    query = sa.select(c.period_start, c.row_count, c.plan, c.failures, c.counted_at, c.pending, c.alert_state, c.heard)
    query = query.where(*_of(monitor), c.period_start.between(start or date.min, end or date.max))
    return {row.period_start: _record(row) for row in history.read(query.order_by(c.period_start))}


def _record(row: sa.Row[Any]) -> PeriodRecord:
    heard = None
    if row.heard is not None:
        heard = {Subject(topic, factor, Segment(*segment)): severity for topic, factor, segment, severity in row.heard}
    stored = row._asdict()
    stored.update(failures=list(map(Failure.from_json, row.failures)), heard=heard)
    return PeriodRecord(**stored)


def read_row_counts(history: History, monitor: Monitor, start: date | None = None) -> dict[date, int]:
    c = tables.periods.c
    query = sa.select(c.period_start, c.row_count).where(*_of(monitor), c.period_start >= (start or date.min))
    return {row.period_start: row.row_count for row in history.read(query)}


def first_pending(history: History, monitor: Monitor) -> date | None:
    c = tables.periods.c
    first: date | None = history.read(sa.select(sa.func.min(c.period_start)).where(*_of(monitor), c.pending > 0))[0][0]
    return first


def write_periods(history: History, monitor: Monitor, records: Iterable[PeriodRecord], *, notify: bool) -> None:
    """Alerting's own columns are kept, since another process may be judging these periods."""
    table, c = tables.periods, tables.periods.c
    rows = {
        record.period_start: {k: getattr(record, k) for k in ("row_count", "plan", "counted_at")}
        | {"failures": [failure.to_json() for failure in record.failures]}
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


def mark_judged(
    history: History,
    monitor: Monitor,
    record: PeriodRecord,
    state: AlertState | None,
    heard: Heard,
) -> None:
    listed = [[subject.topic, subject.factor, subject.segment, severity] for subject, severity in heard.items()]
    c = tables.periods.c
    update = tables.periods.update().where(*_of(monitor), c.period_start == record.period_start)
    history.write(update.values(pending=c.pending - record.pending, alert_state=state, heard=listed))


@dataclass(frozen=True)
class MonitorRecord:
    left_out: Mapping[str, Text] = field(default_factory=dict)
    first_period: date | None = None
    alert_cursor: date | None = None


def read_monitor(history: History, name: str) -> MonitorRecord:
    row = history.read_one(tables.monitors.select().where(tables.monitors.c.monitor == name))
    if row is None:
        return MonitorRecord()
    left_out = {column: phrases.from_json(reason) for column, reason in (row.left_out or {}).items()}
    return MonitorRecord(left_out, row.first_period, row.alert_cursor)


def write_left_out(history: History, name: str, left_out: Mapping[str, Text]) -> None:
    update_monitor(history, name, left_out={column: phrases.to_json(reason) for column, reason in left_out.items()})


def update_monitor(history: History, name: str, **values: Any) -> None:
    history.put(tables.monitors, monitor=name, **values)
