from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest
from playwright.sync_api import expect

import psi_core
from psi_core.history.baselines import BaselineVersion, add_baselines
from psi_core.history.periods import PeriodRecord, write_periods
from psi_core.history.scored import Pair, insert_results, scored_rows
from psi_core.report.scope import read_scopes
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
            pairs = [
                Pair(period, TOTAL, BASELINE, version.counts, Counts(tuple(bins), bins[missing]))
                for period, bins in zip(periods, drawn.tolist(), strict=True)
            ]
            add_baselines(history, [version])
            insert_results(history, scored_rows(version, pairs, Thresholds(), None))
        write_periods(history, site.project.one(), [PeriodRecord(p, ROWS, "", [], NOW) for p in periods], notify=False)


def test_the_default_range_is_366_periods_widened_to_a_whole_quarter(new_site):
    fill(site := new_site(), 1, 500)
    with site.history() as history:
        starts = [
            read_scopes(site.project, history, None, start=None, end=None, rollup=by)[0].start
            for by in (None, "quarter")
        ]
    assert starts == [date(2024, 12, 31), date(2024, 10, 1)]


@pytest.mark.slow
def test_500_factors_over_365_days_stay_small_and_usable(new_site, visit, tmp_path):
    fill(site := new_site(), 500, 365)
    path = site.report(tmp_path / "report.html", now=NOW)
    assert path.stat().st_size < 10_000_000
    page = visit(path)
    expect(page.locator("h1")).to_have_text("50 of 500 factors need attention")
    expect(page.locator("#attention")).to_contain_text("40 more")
    expect(page.locator(".factor:visible")).to_have_count(40)
    page.emulate_media(media="print")
    expect(page.locator(".factor:visible")).to_have_count(500)
    page.emulate_media(media="screen")
    page.get_by_role("button", name="Show all 500").click()
    page.get_by_role("button", name="Factor").click()
    assert page.locator(".factor:visible .name").all_inner_texts() == [f"factor_{i}" for i in range(500)]
    page.get_by_role("searchbox").fill("_490")
    page.locator(".factor:visible .name").click()
    expect(page.locator(".story")).to_contain_text("2025-07-02")
    assert page.locator(".trend path.line").get_attribute("d").count("L") == 364
