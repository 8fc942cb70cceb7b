"""Reads and writes psi_outcomes: a factor's goods and bads in each cohort, and in its baseline."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

import sqlalchemy as sa

from psi_core.config.outcomes import OutcomeConfig
from psi_core.history.database import History
from psi_core.history.tables import outcomes as table
from psi_core.limits import MAX_NAMES_IN_SQL
from psi_core.stats.performance import OutcomeCounts
from psi_core.stats.segments import TOTAL, Segment

# The baseline's rows are stored as a cohort that starts on this day.
BASELINE_COHORT = date(1900, 1, 1)


@dataclass(frozen=True, kw_only=True)
class CohortRecord:
    cohort: date
    factor: str
    version: int
    plan: str
    """A hash of the settings that it was counted with."""
    mature: bool
    settled: bool = False
    """Runs no longer count it."""
    changed_on: date | None = None
    """When counting it again last gave other counts."""
    counts: Mapping[Segment, OutcomeCounts]
    """Empty where the factor has no rows in the cohort."""


def _of(monitor: str, outcome: OutcomeConfig) -> list[sa.ColumnElement[bool]]:
    return [table.c.monitor == monitor, table.c.outcome == outcome.name, table.c.cohort_length == outcome.cohort]


def read_cohorts(
    history: History,
    monitor: str,
    outcome: OutcomeConfig,
    *,
    cohorts: Collection[date] | None = None,
    factors: Collection[str] | None = None,
    segments: bool = True,
) -> list[CohortRecord]:
    """In order of cohort and factor."""
    columns = [column for column in table.c if segments or column.name != "segments"]
    query = sa.select(*columns).where(*_of(monitor, outcome))
    if cohorts is not None:
        query = query.where(table.c.cohort_start.in_(cohorts))
    if factors is not None and len(factors) <= MAX_NAMES_IN_SQL:
        query = query.where(table.c.factor.in_(factors))
    records = [
        CohortRecord(
            cohort=row.cohort_start,
            factor=row.factor,
            version=row.baseline_version,
            plan=row.plan,
            mature=row.mature,
            settled=row.settled,
            changed_on=row.changed_on,
            counts=_counts(row.counts, row.segments if segments else {}),
        )
        for row in history.read(query)
        if factors is None or row.factor in factors
    ]
    return sorted(records, key=lambda record: (record.cohort, record.factor, record.version))


def _counts(total: list[Any] | None, segments: Mapping[str, Mapping[str, list[Any]]]) -> dict[Segment, OutcomeCounts]:
    counts = {TOTAL: OutcomeCounts.from_list(total)} if total else {}
    for column, keys in segments.items():
        counts |= {Segment(column, key): OutcomeCounts.from_list(stored) for key, stored in keys.items()}
    return counts


def settled_cohorts(history: History, monitor: str, outcome: OutcomeConfig) -> set[tuple[date, str, str]]:
    """The cohort, factor and plan of each."""
    query = sa.select(table.c.cohort_start, table.c.factor, table.c.plan).where(*_of(monitor, outcome), table.c.settled)
    return set(map(tuple, history.read(query)))


def write_cohorts(history: History, monitor: str, outcome: OutcomeConfig, records: Iterable[CohortRecord]) -> None:
    """Each replaces what is stored for its cohort, factor and baseline version."""
    rows = []
    for record in records:
        total = record.counts.get(TOTAL)
        rows.append(
            {
                "monitor": monitor,
                "outcome": outcome.name,
                "cohort_length": outcome.cohort,
                "cohort_start": record.cohort,
                "factor": record.factor,
                "baseline_version": record.version,
                "plan": record.plan,
                "mature": record.mature,
                "settled": record.settled,
                "changed_on": record.changed_on,
                "counts": total and total.to_list(),
                "segments": {
                    column: {s.key: n.to_list() for s, n in record.counts.items() if s.column == column}
                    for column in {segment.column for segment in record.counts if segment != TOTAL}
                },
            }
        )
    with history.transaction():
        history.write(
            table.delete().where(*(column == sa.bindparam(column.name) for column in table.primary_key)), rows
        )
        history.write(table.insert(), rows)
