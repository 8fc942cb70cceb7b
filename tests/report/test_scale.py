from datetime import date

import pytest
from playwright.sync_api import expect

from psi_core.report.scope import read_scopes
from tests.support.drawn import NOW, fill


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
