from itertools import pairwise

import pytest
from playwright.sync_api import expect

from psi_core.report.charts import Guide, Series, share_chart, time_chart
from psi_core.report.templating import environment

pytestmark = pytest.mark.slow
PAGE = """{% extends "base.html.j2" %}{% import "parts.html.j2" as parts %}
{% block main %}{% for title, chart in charts.items() %}{{ parts.chart(title, chart) }}{% endfor %}{% endblock %}"""
MONTHS = [f"2026-{month:02}" for month in range(1, 13)]


@pytest.fixture
def page(tmp_path):
    psi = [0.1, 0.2, None, 0.4, *[0.0] * 8]
    provinces = [f"新疆维吾尔自治区克孜勒苏柯尔克孜自治州 <b>{i}</b>" for i in range(31)]
    charts = {
        "PSI": time_chart(MONTHS, [Series("age", psi)], guides=[Guide("Severe", 0.25, "severe")]),
        "Shares": share_chart(provinces, [Series("June", [0.4, *[0.02] * 30])]),
    }
    (path := tmp_path / "page.html").write_text(environment("zh").from_string(PAGE).render(charts=charts), "utf-8")
    return path


def test_values_are_drawn_to_scale_and_gaps_stay_gaps(visit, page):
    page = visit(page)
    assert page.locator(".level-line").all_inner_texts() == ["0", "0.1", "0.2", "0.3", "0.4"]
    assert page.locator("path.line").get_attribute("d").startswith("M0.5 75h0L1.5 50h0M3.5 0h0L4.5 100")
    assert page.locator("path.dashed").get_attribute("d").startswith("M0 37.5H1H2")
    expect(page.locator(".legend").first).to_have_text("ageSevere 0.25")
    first, second = (page.locator(".bin-bars i").nth(i).bounding_box()["width"] for i in (0, 1))
    assert first / second == pytest.approx(20, rel=0.01)


@pytest.mark.parametrize("width", [390, 700, 1280])
def test_labels_never_overprint(visit, page, width):
    page = visit(page, width=width)
    ticks = [tick.bounding_box() for tick in page.locator(".ticks span:visible").all()]
    labels = [label.bounding_box() for label in page.locator(".bin-label").all()]
    assert len(ticks) >= 3
    assert all(a["x"] + a["width"] <= b["x"] for a, b in pairwise(ticks))
    assert all(a["y"] + a["height"] <= b["y"] for a, b in pairwise(labels))
    assert page.evaluate("document.documentElement.scrollWidth") == width
    expect(page.locator(".bin-label").last).to_contain_text("<b>30</b>")
