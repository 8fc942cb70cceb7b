"""Tries an outcome's labels, for `check`."""

from datetime import datetime

from psi_core.config.outcomes import OutcomeConfig
from psi_core.config.periods import DAY
from psi_core.config.project import Monitor
from psi_core.outcomes.labels import Labelled, decisions_of, open_labels, without_refused
from psi_core.warehouse.source import Source
from psi_core.warehouse.tallies import volumes


def describe_labels(monitor: Monitor, source: Source, outcome: OutcomeConfig, now: datetime) -> str:
    """The goods and bads of the baseline's window or, without one, of the latest mature cohort."""
    baseline = monitor.config.baseline
    if baseline and baseline.start and baseline.end and not baseline.source:
        days = baseline.start, baseline.end + DAY
    else:
        unripe, _ = outcome.cohort_of(monitor.calendar.today(now) - outcome.matures)
        days = outcome.cohort_of(unripe - DAY)
    with open_labels(source, outcome) as labels:
        rows = Labelled(source, without_refused(source, labels, decisions_of(monitor)), [days])
        unknown, goods, bads = volumes(rows, rows.spans)
    hint = "" if goods and bads else " Check its `good` and `bad`."
    found = f"{bads:,} bad, {goods:,} good and {unknown:,} not known"
    return f"from {days[0]} to {days[1] - DAY}, {outcome.name} has {found}.{hint}"
