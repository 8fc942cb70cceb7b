"""Narrow questions for lists and single pages, which must not read a whole table."""

from collections.abc import Collection, Hashable
from datetime import date, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from psi_core.history import tables
from psi_core.history.database import History
from psi_core.history.runs import RunRecord


class RunEntry(NamedTuple):
    monitor: str
    kind: str
    started_at: datetime
    end: RunRecord


def recent_runs(history: History, monitors: Collection[str], skip: int, most: int) -> list[RunEntry]:
    """The latest first."""
    c = tables.runs.c
    query = sa.select(c.monitor, c.kind, c.started_at, *(c[name] for name in RunRecord._fields))
    rows = history.read(query.where(c.monitor.in_(monitors)).order_by(c.id.desc()).offset(skip).limit(most))
    return [RunEntry(monitor, kind, started_at, RunRecord(*end)) for monitor, kind, started_at, *end in rows]


class IncidentPlace(NamedTuple):
    id: int
    monitor: str
    factor: str
    last_period: date


def _places(monitors: Collection[str]) -> sa.Select[int, str, str, date]:
    c = tables.incidents.c
    query = sa.select(c.id, c.monitor, c.factor, c.last_period)
    return query.where(c.monitor.in_(monitors), c.status.in_(["open", "closed"]))


def incident_places(history: History, monitors: Collection[str], skip: int, most: int) -> list[IncidentPlace]:
    """The open ones first, then by how lately they ended."""
    c = tables.incidents.c
    query = _places(monitors).order_by(c.status.desc(), c.last_period.desc(), c.id.desc())
    return list(map(IncidentPlace._make, history.read(query.offset(skip).limit(most))))


def incident_place(history: History, monitors: Collection[str], number: int) -> IncidentPlace | None:
    row = history.read_one(_places(monitors).where(tables.incidents.c.id == number))
    return None if row is None else IncidentPlace._make(row)


def revision(history: History, monitor: str) -> Hashable:
    """Changes whenever the monitor's results may have. What people do about incidents leaves it alone."""
    runs, periods, count, total = tables.runs.c, tables.periods.c, sa.func.count(), sa.func.sum
    summaries: dict[sa.Table, list[Any]] = {
        tables.runs: [count, sa.func.count(runs.finished_at)],
        tables.periods: [count, sa.func.max(periods.counted_at), total(periods.row_count), total(periods.pending)],
        tables.baselines: [count, sa.func.max(tables.baselines.c.created_at)],
        tables.replaced: [sa.func.max(tables.replaced.c.replaced_at)],
        tables.incidents: [count],
    }
    return tuple(
        tuple(history.read(sa.select(*columns).where(table.c.monitor == monitor))[0])
        for table, columns in summaries.items()
    )
