"""The report as people use it: printed, on a phone, by keyboard, with Back, and for many monitors."""

import re
import shutil
import subprocess
from datetime import date
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import psi_core
from tests.report.conftest import make_site
from tests.report.test_page import FIRST_DAY, row_of
from tests.support.absent import absent
from tests.support.drawn import NOW, fill

slow = pytest.mark.slow
PROVINCES = [
    f"{name}{kind}" for name in "甲乙丙丁戊己庚辛" for kind in ("省", "市", "维吾尔自治区", "壮族苗族自治州及周边地区")
][:31]


@pytest.fixture(scope="module")
def report(loans, tmp_path_factory):
    return loans.report(tmp_path_factory.mktemp("reading") / "report.html", monitor="loans")


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Twenty monitors. In the last, six factors go missing at once."""
    folder, rng, day = tmp_path_factory.mktemp("crowded"), np.random.default_rng(3), np.repeat([1, 2, 3], 1500)
    frame = pd.DataFrame(rng.normal(size=(len(day), 7)), columns=["age", *(f"bureau_{i}" for i in range(6))])
    frame.iloc[(day == 3) & (rng.random(len(day)) < 0.5), 1:] = np.nan
    frame.assign(dt=20260100 + day, 省份=rng.choice(PROVINCES, len(day))).to_parquet(folder / "rows.parquet")
    common = {"source": {"file": "rows.parquet"}, "date_column": "dt"}
    common["baseline"] = {"start": "2026-01-01", "end": "2026-01-01"}
    monitors = [{"name": f"m{i}", "factors": ["age"], **common} for i in range(19)]
    last = {"name": "m19", "factors": [*frame.columns, "省份"], "segments": ["省份"], **common}
    site = make_site(folder, monitors=[*monitors, last])
    for monitor in site.project.monitors:
        site.backfill("2026-01-02", "2026-01-03", monitor.name)
    return site.report(folder / "report.html", end=date(2026, 1, 3))


def click_day(page, factor, day):
    strip = row_of(page, factor).locator(".strip")
    strip.click(position={"x": strip.bounding_box()["width"] * ((day - FIRST_DAY).days + 0.5) / 48, "y": 8})


@slow
def test_a_roll_up_gives_each_months_psi(visit, loans, rows, tmp_path):
    page = visit(loans.report(tmp_path / "report.html", monitor="loans", rollup="month"))
    march = psi_core.psi(rows.age[rows.dt < FIRST_DAY], rows.age[rows.dt >= date(2026, 3, 1)], edges=[30])
    expect(page.locator(".head .figured span")).to_have_text(["2026-02", "2026-03"])
    expect(row_of(page, "age").locator(".figured span").last).to_have_text(f"{march.psi:.3f}")
    row_of(page, "age").locator(".figured span").first.click()
    expect(page.locator(".detail option:checked")).to_have_text("2026-02")


@slow
def test_sixty_factors_by_thirteen_months_print_as_a_document(visit, new_site, tmp_path):
    pdftotext = shutil.which("pdftotext") or absent("poppler-utils is not installed")
    fill(site := new_site(), 60, 395)
    report = site.report(tmp_path / "report.html", now=NOW, start=date(2024, 12, 1), rollup="month")
    page = visit(report, fragment="#m/factor_10")
    page.wait_for_selector(".detail")
    page.pdf(path=tmp_path / "report.pdf", prefer_css_page_size=True)
    printed = subprocess.run([pdftotext, "-bbox", tmp_path / "report.pdf", "-"], capture_output=True, text=True).stdout
    found = r'yMin="(.*?)" xMax=".*?" yMax="(.*?)">(.*?)<'
    sheets = [re.findall(found, sheet) for sheet in printed.split("<page ")[1:]]
    texts = [" ".join(word for *_, word in sheet) for sheet in sheets]
    months = {"2024-12", *(f"2025-{month:02}" for month in range(1, 13))}
    with_rows = [text for text in texts if len(re.findall(r"\b0\.\d{3}\b", text)) > 60]
    assert len(with_rows) >= 2
    assert all({*months, "Factor", "Peak"} <= set(text.split()) for text in with_rows)
    assert len({top for top, _, word in sheets[texts.index(with_rows[-1])] if word in months}) == 1
    assert all(f"factor_{i}" in " ".join(texts).split() for i in range(60))
    assert all("factor_10" in text for text in texts if "PSI trend" in text or "Missing rate" in text)
    # A word's box is a little taller than its type.
    assert min(float(low) - float(top) for sheet in sheets for top, low, word in sheet if word[0].isalnum()) >= 8


@slow
def test_the_address_and_back_follow_the_view(visit, report):
    page = visit(report)
    page.locator(".problem").get_by_role("link", name="age", exact=True).click()
    expect(page).to_have_url(re.compile("#loans/age$"))
    expect(row_of(page, "age").locator(".story")).to_be_in_viewport()
    row_of(page, "income").locator(".name").click()
    page.locator(".factor[data-name=income] select").select_option(label="2026-02-09")
    expect(page).to_have_url(re.compile(r"#loans/income\?2026-02-09$"))
    copy = visit(report, fragment="#" + page.url.partition("#")[2])
    expect(copy.locator(".factor[open] option:checked")).to_have_text(["2026-02-09"])
    for still_open in (["age", "income"], ["age"], []):
        page.go_back()
        expect(page.locator(".factor[open] .name")).to_have_text(still_open)
    expect(page.locator("h1")).to_be_in_viewport()
    assert page.url == report.as_uri()


@slow
def test_all_of_a_view_is_about_one_day(visit, report):
    page = visit(report)
    click_day(page, "age", date(2026, 2, 9))
    expect(page.locator(".summary .badge")).to_have_text("Stable")
    expect(page.locator(".story, .segments")).to_have_count(0)
    page.locator(".problem").get_by_role("link", name="age", exact=True).click()
    expect(page.locator(".summary .badge")).to_have_text("Severe")
    expect(page.locator(".story")).to_contain_text("age's drift")


@slow
def test_a_cell_without_figures_says_why(visit, report):
    page = visit(report)
    reasons = {(2, 10): "had no rows for 2026-02-10", (2, 15): "No run or backfill", (3, 19): "no column 'dropped'"}
    for day, why in reasons.items():
        click_day(page, "dropped", date(2026, *day))
        expect(page.locator(".story")).to_contain_text(why)
        expect(page.locator(".summary, .ranked, .comparison")).to_have_count(0)
    expect(page.locator(".problem .since").first).to_have_text("2026-03-19")


def test_a_report_of_the_past_names_its_period_and_what_is_open_today(loans, tmp_path):
    page = loans.report(tmp_path / "report.html", monitor="loans", end=date(2026, 2, 9)).read_text("utf-8")
    headline = " ".join(re.sub("<.*?>", " ", re.search(r"(?s)<h1>(.*?)</h1>", page)[1]).split())
    assert headline == "As of 2026-02-09 Nothing needed attention 1 later incident is open today"


@slow
def test_twenty_monitors_begin_with_an_overview_and_all_can_be_reached(visit, crowded):
    page = visit(crowded)
    assert page.evaluate("document.documentElement.scrollHeight") < 2500
    expect(page.locator("#monitors .lead").first).to_have_text("m19")
    page.locator(".who").get_by_text("2 more").click()
    expect(page.locator(".who a:visible")).to_have_count(6)
    page.locator(".who a").last.click()
    expect(page.locator(".story")).to_contain_text("fails a feed check")
    page.locator("#monitors").get_by_role("link", name="m7").click()
    expect(page.locator(".monitor[data-address='#m7/'] .factor")).to_be_in_viewport()


@slow
def test_thirty_one_provinces_can_be_read_on_a_phone(visit, crowded):
    page = visit(crowded, width=390, fragment="#m19/省份")
    expect(page.locator(".comparison .bin-label")).to_have_count(31)
    labels = [label.bounding_box() for label in page.locator(".comparison .bin-label").all()]
    assert all(a["y"] + a["height"] <= b["y"] for a, b in pairwise(labels))
    colours = page.locator(".shares path").evaluate_all("paths => paths.map((path) => getComputedStyle(path).fill)")
    assert len(set(colours)) == len(colours) == 10
    plot, legend = (page.locator(f".shares .{part}").bounding_box() for part in ("plot", "legend"))
    assert plot["y"] + plot["height"] <= legend["y"]
    assert page.locator(".problem .since").last.evaluate("e => getComputedStyle(e, '::before').content") == '"Since "'
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@slow
def test_the_focus_never_hides_under_the_sticky_heading(visit, new_site, tmp_path):
    fill(site := new_site(), 40, 3)
    page = visit(site.report(tmp_path / "report.html", now=NOW))
    page.set_viewport_size({"width": 1280, "height": 400})
    page.locator(".factor summary").last.focus()
    for _ in range(39):
        page.keyboard.press("Shift+Tab")
        heading = page.locator(".head").bounding_box()
        assert page.locator(":focus").bounding_box()["y"] >= heading["y"] + heading["height"] - 1
