import re
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import psi_core
from psi_core.errors import InputError
from psi_core.report.factors import STATE_LETTERS
from psi_core.wording.formats import percent, signed

slow = pytest.mark.slow
FIRST_DAY = date(2026, 2, 1)


@pytest.fixture(scope="module")
def report(loans, tmp_path_factory):
    return loans.report(tmp_path_factory.mktemp("page") / "report.html", monitor="loans")


def row_of(page, factor):
    return page.locator(f'.factor[data-name="{factor}"]').first


def opened(page, factor):
    row = row_of(page, factor)
    row.locator(".name").click()
    row.locator(".shares .plot").first.wait_for()
    return row


def state_on(page, factor, day):
    letter = row_of(page, factor).get_attribute("data-strip")[(day - FIRST_DAY).days]
    return next(state for state in STATE_LETTERS if STATE_LETTERS[state] == letter)


def names(page):
    return page.locator(".factor:visible .name").all_inner_texts()


def test_an_empty_history_says_what_to_run(new_site, tmp_path):
    with pytest.raises(InputError, match=r"history is empty.*backfill"):
        new_site().report(tmp_path / "report.html")
    assert not (tmp_path / "report.html").exists()


def test_a_report_is_as_readable_as_any_other_new_file(report):
    (other := report.with_name("other")).touch()
    assert report.stat().st_mode == other.stat().st_mode


@slow
def test_first_screen_leads_with_the_model_and_then_the_problems(visit, report, rows):
    page = visit(report)
    expect(page.locator("h1")).to_have_text("4 of 6 factors need attention 1 model is affected")
    before, now = rows[rows.dt < FIRST_DAY], rows[rows.dt == date(2026, 3, 20)]
    approval = [(side.score >= 600).mean() for side in (before, now)]
    expect(page.locator(".model .approval")).to_contain_text(" → ".join(map(percent, approval)))
    shift = -30 * ((now.age < 30).mean() - (before.age < 30).mean())
    expect(page.locator(".impacts th")).to_have_text(["age", "income"])
    expect(page.locator(".impacts .number").first).to_have_text(f"−{-shift:.1f}")
    expect(page.locator(".problem .who")).to_have_text(["dropped", "age", "score", "bureau"])
    expect(page.locator(".problem .badge")).to_have_text(["Failed", "Severe", "Moderate", "Feed fault"])
    expect(page.locator(".problem .since").nth(1)).to_have_text("2026-03-01")
    expect(page.locator(".problem .why").last).to_contain_text("fails a feed check")
    expect(page.locator(".problem").last).to_be_in_viewport()
    expect(page.locator(".incidents .status")).to_have_text(["Open", "Resolved"])


@slow
def test_heat_map_tells_noise_gaps_and_failures_from_drift(visit, report, rows):
    page = visit(report)
    thin = rows.bureau[rows.dt == date(2026, 2, 12)]
    assert psi_core.psi(rows.bureau[rows.dt < FIRST_DAY], thin).psi > 0.1
    days = {(2, 9): "stable", (2, 10): "no_data", (2, 12): "waiting_for_rows", (2, 15): "uncounted"}
    assert {day: state_on(page, "bureau", date(2026, *day)) for day in days} == days
    assert [state_on(page, "age", day) for day in (date(2026, 2, 28), date(2026, 3, 1))] == ["stable", "severe"]
    assert [state_on(page, "dropped", date(2026, 3, day)) for day in (18, 19)] == ["stable", "failed"]
    assert float(row_of(page, "bureau").get_attribute("data-peak")) < 0.1
    pixel = "canvas => [...canvas.getContext('2d').getImageData(canvas.width - 1, 0, 1, 1).data]"
    assert row_of(page, "age").locator(".strip").evaluate(pixel) == [0xA1, 0x1D, 0x2B, 255]


@slow
def test_search_and_sort(visit, report):
    page = visit(report)
    page.get_by_role("searchbox").fill(" BUR")
    assert names(page) == ["bureau"]
    page.get_by_role("searchbox").fill("card")
    assert names(page) == ["age", "score", "income"]
    page.get_by_role("button", name="Factor").click()
    assert names(page) == ["age", "income", "score"]
    page.get_by_role("button", name="PSI").click()
    page.get_by_role("button", name="PSI").click()
    assert names(page) == ["income", "score", "age"]
    page.get_by_role("searchbox").fill("nothing")
    expect(page.get_by_text("No factor matches.")).to_be_visible()
    page.locator(".impacts").get_by_text("age").click()
    expect(row_of(page, "age").locator(".trend")).to_be_visible()


@slow
def test_drill_down_is_drawn_on_demand_for_the_chosen_period(visit, report, rows):
    page = visit(report)
    assert page.locator(".detail").count() == 0
    strip = row_of(page, "age").locator(".strip")
    march_5 = {"x": strip.bounding_box()["width"] * 32.5 / 48, "y": 8}
    result = psi_core.psi(rows.age[rows.dt < FIRST_DAY], rows.age[rows.dt == date(2026, 3, 5)], edges=[30])
    strip.hover(position=march_5)
    expect(page.locator("#tip")).to_have_text(f"2026-03-05 · Severe · PSI {result.psi:.3f}")
    strip.click(position=march_5)
    expect(page.locator(".summary")).to_contain_text(f"PSI {result.psi:.3f} · 2,000 rows")
    top = result.top_bins()[0]
    shares = [percent(top.baseline_share), percent(top.current_share)]
    cells = page.locator(".ranked tbody tr").first.locator("td").all_inner_texts()
    assert [*cells[:3], cells[4]] == [top.label, *shares, f"{top.share:.0%}"]
    expect(page.locator(".detail .chart")).to_have_count(3)
    page.get_by_label("Period").select_option(label="2026-02-09")
    expect(page.locator(".summary .badge")).to_have_text("Stable")
    point = page.locator(".trend circle").last
    point.scroll_into_view_if_needed()
    point.click(force=True)
    expect(page.locator(".detail option:checked")).to_have_text("2026-03-20")
    expect(page.locator(".segments .badge")).to_have_text(["Stable", "Stable"])


@slow
def test_names_from_data_stay_text_in_the_page_and_its_charts(visit, report, rows):
    markup, values = rows.columns[-1], set(rows.iloc[:, -1])
    page = visit(report)
    row = opened(page, markup)
    expect(row.locator(".name")).to_have_text(markup)
    assert set(row.locator(".comparison .bin-label").all_text_contents()) == values
    assert set(row.locator(".shares .legend span").all_text_contents()) == values
    assert set(row.locator(".ranked td.text").all_inner_texts()) == values
    row.locator(".shares .plot").hover()
    expect(page.locator("#tip")).to_contain_text("<b>bold</b>")
    expect(row.locator(".segments")).to_contain_text(f"channel = {markup}")
    expect(page.locator(".baselines")).to_contain_text(markup)
    expect(page.locator(".problem .why").nth(1)).to_contain_text(f"channel={markup} growing")
    assert page.locator("img, svg a").count() == 0


@slow
def test_a_rolled_up_month_shows_each_baseline_version_by_itself(visit, loans, tmp_path):
    page = visit(loans.report(tmp_path / "report.html", rollup="month"), fragment="#loans/income")
    expect(page.locator(".monitor")).to_have_count(2)
    expect(page.locator(".standing").first).to_contain_text("2026-03 · 40,000 rows · 20 of its 31 periods")
    parts = [re.compile("18,000 rows.*2026-03-01 – 2026-03-09"), re.compile("22,000 rows.*2026-03-10 – 2026-03-20")]
    expect(page.locator(".summary")).to_have_text(parts)
    expect(page.locator(".trend")).to_contain_text("v2")
    expect(page.locator("#method")).to_contain_text("epsilon is 0.0001")
    expect(page.locator(".problem .why").nth(1)).to_contain_text("of age's drift comes from channel=")


@slow
@pytest.mark.parametrize(
    ("options", "headline", "notices"),
    [
        ({"end": date(2026, 2, 9)}, "Nothing needed attention", []),
        ({"end": date(2026, 2, 12)}, "The monitoring itself", ["rows"]),
        ({"end": date(2026, 2, 10)}, "The monitoring itself", ["No rows since 2026-02-10"]),
        ({"start": date(2026, 2, 10), "end": date(2026, 2, 10)}, "The monitoring itself", ["No rows since"]),
        ({"now": datetime(2026, 4, 1, tzinfo=UTC)}, "4 of 6", ["after 2026-03-20, though periods up to 2026-03-31"]),
        ({"monitor": None, "start": date(2026, 3, 19)}, "4 of 6", ["weekly No period has been counted"]),
    ],
)
def test_missing_data_is_never_an_all_clear_and_noise_is_no_alarm(visit, loans, tmp_path, options, headline, notices):
    page = visit(loans.report(tmp_path / "report.html", **{"monitor": "loans"} | options))
    expect(page.locator("h1")).to_contain_text(headline)
    expect(page.locator("#attention .notice")).to_have_count(len(notices))
    expect(page.locator("#attention .notice")).to_contain_text(notices)
    row_of(page, "age").locator(".name").click()
    expect(page.locator(".detail")).to_be_visible()


@slow
@pytest.mark.parametrize(("language", "headline"), [("zh", "6 个因子中有 4 个需要关注"), ("en", "4 of 6 factors")])
def test_the_page_fits_a_phone(visit, loans, tmp_path, language, headline):
    page = visit(loans.report(tmp_path / "report.html", monitor="loans", language=language), width=360)
    expect(page.locator("h1")).to_contain_text(headline)
    opened(page, "score")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@slow
def test_factors_that_go_missing_together_are_one_problem(visit, new_site, tmp_path):
    rng, day = np.random.default_rng(2), np.repeat([1, 2, 3], 1000)
    frame = pd.DataFrame(rng.normal(size=(3000, 3)), columns=["a", "b", "收入 100%"])
    frame.loc[(day == 3) & (rng.random(3000) < 0.5), ["a", "b"]] = np.nan
    frame.loc[day == 3, "收入 100%"] += 2
    frame.assign(dt=20260100 + day).to_parquet(tmp_path / "rows.parquet")
    site = new_site(baseline={"start": "2026-01-01", "end": "2026-01-01"})
    site.backfill("2026-01-02", "2026-01-03")
    page = visit(site.report(tmp_path / "report.html", end=date(2026, 1, 3)))
    expect(page.locator(".problem .why")).to_have_count(2)
    expect(page.locator(".problem", has_text="2 factors broke together").locator("a")).to_have_count(2)
    page.get_by_role("link", name="收入 100%").click()
    expect(page.locator(".story")).to_have_text(
        re.compile(r"^收入 100% fails a feed check.* Above the baseline's maximum")
    )


@slow
def test_the_script_writes_numbers_as_the_text_does(visit, report):
    page, shares = visit(report), [0, 0.0003, 0.0049, 0.05, 0.0994, 0.1, 0.4271, 0.9012, 0.9997, 1]
    assert page.evaluate("shares => shares.map(percent)", shares) == list(map(percent, shares))
    changes = [-5.24, -0.01, 0, 3.26]
    assert page.evaluate("changes => changes.map((n) => signed(n, 1))", changes) == list(map(signed, changes))
