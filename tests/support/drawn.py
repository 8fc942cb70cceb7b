"""A large history, written straight from drawn counts."""

from datetime import UTC, datetime, timedelta

import numpy as np

import psi_core
from psi_core.history.baselines import BaselineVersion, add_baselines
from psi_core.history.periods import PeriodRecord, write_periods
from psi_core.history.scored import Pairs, insert_results, score
from psi_core.stats.bins import Counts
from psi_core.stats.comparisons import BASELINE
from psi_core.stats.segments import TOTAL
from psi_core.stats.severity import Thresholds

NOW = datetime(2026, 1, 1, 9, tzinfo=UTC)
ROWS = 100_000


def fill(site, factors, days):
    """Stores drawn counts on ten bins and a missing one. Every tenth factor drifts from halfway."""
    rng = np.random.default_rng(1)
    fitted = psi_core.psi(np.where(rng.random(ROWS) < 0.05, np.nan, rng.normal(size=ROWS)), [0.0])
    shares = np.array(fitted.baseline.bins) / ROWS
    missing = next(i for i, b in enumerate(fitted.binning.bins) if b.missing)
    drifted = shares * np.r_[np.linspace(0.3, 1.7, 10), np.ones(len(shares) - 10)]
    periods = [NOW.date() - timedelta(days - i) for i in range(days)]
    made = {"fingerprint": "", "period_length": "day", "timezone": "UTC", "effective_from": None, "origin": "fitted"}
    made |= {"sample": "drawn", "reason": "first run", "author": "test", "created_at": NOW}
    with site.history() as history, history.transaction():
        for i in range(factors):
            version = BaselineVersion(
                monitor="m", factor=f"factor_{i}", version=1, binning=fitted.binning, counts=fitted.baseline, **made
            )
            drawn = rng.multinomial(ROWS, shares, days)
            if i % 10 == 0:
                drawn[days // 2 :] = rng.multinomial(ROWS, drifted / drifted.sum(), days - days // 2)
            currents = [Counts(tuple(bins), bins[missing]) for bins in drawn.tolist()]
            pairs = Pairs(version, BASELINE, periods, [TOTAL] * days, [version.counts] * days, currents)
            add_baselines(history, [version])
            insert_results(history, [score(pairs, Thresholds(), None)])
        write_periods(history, site.project.one(), [PeriodRecord(p, ROWS, "", [], NOW) for p in periods], notify=False)
