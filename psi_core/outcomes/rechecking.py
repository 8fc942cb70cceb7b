"""Tells cheaply which stored cohorts still have the same rows and labels, so that they need not be counted in full."""

from collections.abc import Mapping, Sequence

from psi_core.config.project import Monitor
from psi_core.history.baselines import BaselineVersion
from psi_core.history.outcomes import CohortRecord
from psi_core.outcomes.counting import by_outcome
from psi_core.outcomes.labels import Labelled
from psi_core.outcomes.settling import tallies
from psi_core.stats.segments import TOTAL
from psi_core.warehouse.counting import Wanted, count

# Totals would miss two rows that swap their labels. That shows unless they share their bin in each of these factors.
_WITNESSES = 3


def changed_cohorts(
    monitor: Monitor, rows: Labelled, versions: Sequence[BaselineVersion], stored: Sequence[Mapping[str, CohortRecord]]
) -> set[int]:
    """Their positions. `stored` has each cohort's records by factor."""
    most_even = sorted(versions, key=lambda v: max(v.counts.bins) / max(v.counts.rows, 1))[:_WITNESSES]
    wanted = {v.factor: Wanted(monitor.config.column(v.factor), v.binning) for v in most_even}
    counted = count(rows, rows.spans, wanted)
    found = {name: by_outcome(counted.counts.get(name, {}), {}) for name in wanted}
    return {
        position
        for position, records in enumerate(stored)
        for name in wanted
        if tallies(found[name].get((position, TOTAL))) != tallies(records[name].counts.get(TOTAL))
    }
