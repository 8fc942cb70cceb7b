"""Windows' figures, against the same figures worked out from the raw rows."""

import csv
from datetime import date
from zoneinfo import ZoneInfo

import numpy as np
import openpyxl
import pytest

from psi_core.config.periods import Calendar
from psi_core.errors import InputError
from psi_core.windows.window import Window, parse_window
from psi_monitor import Project
from tests.support.installation import Installation, day
from tests.support.services import FakeWebhook

AGES = [30, 40, 50]
BASELINE, FEBRUARY, MARCH = ("2026-01-01", "2026-01-10"), ("2026-02-01", "2026-02-28"), ("2026-03-01", "2026-03-31")


def raw_psi(site, before, now, edges=AGES, column="age", where="1"):
    shares = []
    for first, last in (before, now):
        rows = site.sql(f"SELECT {column} FROM loans WHERE dt BETWEEN '{first}' AND '{last}' AND {where}")
        shares.append(np.histogram(np.ravel(rows), [-np.inf, *edges, np.inf])[0] / len(rows))
    return pytest.approx(float(((shares[1] - shares[0]) * np.log(shares[1] / shares[0])).sum()))


def diff(site, *arguments, factor="age"):
    ran = site.cli("diff", *arguments, "--factor", factor, "--json")
    assert ran.status == 0, ran.err
    return ran.json


def monthly_export(site, factor):
    assert site.cli("export", "--rollup", "month", "--out", site.folder / "months.csv").status == 0
    lines = csv.DictReader((site.folder / "months.csv").read_text("utf-8-sig").splitlines())
    return {(r["period"][:7], int(r["baseline_version"])): float(r["psi"]) for r in lines if r["factor"] == factor}


@pytest.fixture(scope="module")
def quarter(tmp_path_factory):
    """10 February has no rows. In March the app's applicants are older, and a new channel brings young ones."""
    with FakeWebhook() as hook:
        site = Installation(tmp_path_factory.mktemp("quarter"), hook)
        site.monitor["segments"] = ["channel"]
        site.settings["models"] = [{"name": "m", "score": "income", "cutoff": 8000, "factors": ["age"]}]
        site.settings["models"][0]["points"] = {"age": {"<30": -20, "30-40": 0, "40-50": 0, ">=50": 10}}
        site.load(*range(10, 40), *range(41, 59))
        site.load(*range(59, 90), channels=("app", "app", "app", "branch", "agent"))
        site.sql("UPDATE loans SET age = age + 12 WHERE channel = 'app' AND dt >= '2026-03-01'")
        site.sql("UPDATE loans SET age = age - 3 WHERE channel = 'agent'")
        site.backfill(10, 89)
        yield site


@pytest.mark.parametrize(
    ("text", "first", "last", "name", "before"),
    [
        ("2026-06-03", "2026-06-03", "2026-06-03", "2026-06-03", "2026-06-02"),
        ("2024-02", "2024-02-01", "2024-02-29", "2024-02", "2024-01"),
        ("2026年1月", "2026-01-01", "2026-01-31", "2026-01", "2025-12"),
        ("202606", "2026-06-01", "2026-06-30", "2026-06", "2026-05"),
        ("2026-q1", "2026-01-01", "2026-03-31", "2026Q1", "2025Q4"),
        ("2026-04..2026-06", "2026-04-01", "2026-06-30", "2026Q2", "2026Q1"),
        ("2026-06-08 .. 2026/6/14", "2026-06-08", "2026-06-14", "2026-06-08..2026-06-14", "2026-06-01..2026-06-07"),
    ],
)
def test_windows_are_read_and_named(text, first, last, name, before):
    window = parse_window(text)
    assert (str(window.first), str(window.last), str(window), str(window.before)) == (first, last, name, before)


@pytest.mark.parametrize(
    "text", ["", "June", "2026-13", "2026Q5", "2026-06..", "2026-06..2026-05", "0000-01", "a..b..c"]
)
def test_other_text_is_refused(text):
    with pytest.raises(InputError, match="window"):
        parse_window(text)


@pytest.mark.parametrize("length", ["day", "week", "month"])
def test_the_months_share_out_the_periods(length):
    calendar = Calendar(length, ZoneInfo("UTC"))
    months = [period for month in range(1, 13) for period in Window.month_of(date(2026, month, 1)).periods(calendar)]
    assert months == list(parse_window("2026-01..2026-12").periods(calendar)) == sorted(set(months))


def test_figures_are_those_of_the_raw_rows(quarter):
    assert diff(quarter, "2026-02", "2026-03")[0]["psi"] == raw_psi(quarter, FEBRUARY, MARCH)
    assert diff(quarter, "baseline", "2026-03")[0]["psi"] == raw_psi(quarter, BASELINE, MARCH)
    assert diff(quarter, "baseline", "2026Q1")[0]["psi"] == raw_psi(quarter, BASELINE, ("2026-01-11", "2026-03-31"))
    days = ("2026-02-02", "2026-02-02"), ("2026-02-25", "2026-03-04")
    assert diff(quarter, "2026-02-02", "2026-02-25..2026-03-04")[0]["psi"] == raw_psi(quarter, *days)
    for reference, rows in (("baseline", BASELINE), ("2026-02", FEBRUARY)):
        (result,) = diff(quarter, reference, "2026-03", "--segment", "channel=app")
        assert result["psi"] == raw_psi(quarter, rows, MARCH, where="channel = 'app'")


def test_a_window_says_how_much_of_it_was_counted(quarter):
    (result,) = diff(quarter, "2026-02", "2026-03")
    assert (result["comparison"], result["verdict"], result["rows"]) == ("2026-02", "drift", 31 * 300)
    assert (result["against"]["periods_summed"], result["against"]["periods"]) == (27, 28)
    assert "31 days against 27 of 28 days" in quarter.cli("diff", "2026-02", "2026-03").out
    assert "are of 27 of 28 days" in quarter.cli("explain", "age", "--date", "2026-02").out


def test_every_reader_has_the_same_figure_for_a_month(quarter):
    (result,) = diff(quarter, "baseline", "2026-03")
    explained = quarter.cli("explain", "age", "--date", "2026-03", "--json").json
    assert result["psi"] == explained["psi"] == monthly_export(quarter, "age")["2026-03", 1]
    assert (explained["verdict"], explained["onset"]) == ("drift", "2026-03-01")


def test_one_period_has_its_own_verdict(quarter):
    stored = quarter.results("--start", "2026-03-05", "--end", "2026-03-05", "--totals")
    compared = Project(quarter.path).diff("baseline", date(2026, 3, 5))
    assert {(e.result.factor, e.result.psi, e.verdict) for e in compared} == {
        (r["factor"], r["psi"], r["verdict"]) for r in stored
    }
    assert compared.to_frame()["factor"][0] == "age"


def test_two_windows_are_explained_by_their_own_segments_scores_and_pass_rates(quarter):
    project = Project(quarter.path)
    explained = project.explain("age", "2026-03", against="2026-02")
    cause = explained.to_dict()["causes"]["channel"]
    assert cause["mix"] + cause["within"] == raw_psi(quarter, FEBRUARY, MARCH)
    assert {part["segment"]["channel"]: part["baseline_share"] for part in cause["segments"]}["agent"] == 0
    assert "against 2026-02" in explained.sentences[0]
    points = "avg(CASE WHEN age < 30 THEN -20 WHEN age >= 50 THEN 10 ELSE 0 END)"
    before, now = (
        quarter.sql(f"SELECT {points}, avg(income >= 8000) FROM loans WHERE dt LIKE '{month}%'")[0]
        for month in ("2026-02", "2026-03")
    )
    score = project.explain("income", "2026-03", against="2026-02").to_dict()
    assert score["score_drivers"] == [{"factor": "age", "score_impact": pytest.approx(now[0] - before[0])}]
    rates = score["approvals"]["baseline_pass_rate"], score["approvals"]["pass_rate"]
    assert rates == pytest.approx((before[1], now[1]))


def test_a_segment_may_be_a_pair(quarter):
    (entry,) = Project(quarter.path).diff("2026-02", "2026-03", factor="age", segment=("channel", "app"))
    assert entry.result.psi == raw_psi(quarter, FEBRUARY, MARCH, where="channel = 'app'")


def test_a_segment_is_explained_by_itself(quarter):
    explained = Project(quarter.path).explain("age", "2026-03-20", segment="channel=app")
    assert explained.result.psi == raw_psi(quarter, BASELINE, ["2026-03-20"] * 2, where="channel = 'app'")
    assert explained.sentences[0].startswith("age in channel=app drifts")
    assert explained.to_dict()["onset"] == "2026-03-01"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["diff", "2025-12", "2026-03"], "has no result for 2025-12"),
        (["diff", "baseline", "2026-04"], "no result for 2026-04"),
        (["diff", "2026-02", "2026-03", "--segment", "channel=agent"], "(channel=agent) has no result for 2026-02"),
        (["diff", "2026-02", "2026-03", "--segment", "region=north"], "is not a segment"),
        (["diff", "2026-02", "2026-03", "--factor", "aeg"], "Did you mean"),
        (["explain", "age", "--date", "2026Q3"], "age has no result for 2026Q3"),
        (["explain", "age", "--against", "May"], "not a date or a window"),
    ],
)
def test_what_cannot_be_compared_is_said(quarter, arguments, said):
    ran = quarter.cli(*arguments)
    assert ran.status == 2
    assert said in ran.err


def test_a_backfill_ends_with_a_line_for_each_factor(quarter):
    out = quarter.cli("backfill", "--start", "2026-02-11", "--end", "2026-03-31", "--direct").out
    title, _, *lines = out.splitlines()
    assert title.strip() == "loans 2026-02-11 to 2026-03-31"
    assert sorted(line.split()[0] for line in lines) == ["age", "income", "product"]
    assert lines[0].split()[:4] == ["age", "49", "31", "2026-03-01"]


def test_a_refit_with_other_bins_splits_its_month_and_no_day_counts_twice(site):
    site.load(*range(10, 45), older=2)
    site.backfill(10, 35)
    site.monitor["factors"]["age"] = {"edges": [45]}
    site.cli("baseline", "fit", "age", "--direct")
    site.backfill(34, 44)
    parts = {r["baseline_version"]: r for r in diff(site, "baseline", "2026-02")}
    assert parts[1]["psi"] == raw_psi(site, BASELINE, (day(31), day(33)))
    assert parts[2]["psi"] == raw_psi(site, BASELINE, (day(34), day(44)), edges=[45])
    assert [monthly_export(site, "age")["2026-02", number] for number in parts] == [r["psi"] for r in parts.values()]
    assert "were counted on baseline version 1" in site.cli("explain", "age", "--date", "2026-02").out
    (shared,) = diff(site, "2026-01", "2026-02")
    assert shared["psi"] == raw_psi(site, (day(10), day(30)), (day(31), day(35)))
    ran = site.cli("diff", "2026-01", "2026-02-10", "--json")
    assert "age was counted on different bins" in ran.err
    assert {r["factor"] for r in ran.json} == {"income", "product"}


def test_a_whole_month_stays_whole_when_its_last_days_are_recounted_on_a_new_version(site):
    site.load(*range(10, 34), older=2)
    site.backfill(10, 30)
    before = diff(site, "baseline", "2026-01")
    site.monitor["baseline"] = {"start": str(day(10)), "end": str(day(19))}
    site.cli("baseline", "fit", "--direct")
    site.backfill(28, 33)
    assert diff(site, "baseline", "2026-01") == before
    assert monthly_export(site, "age")["2026-01", 1] == before[0]["psi"]
    # The edges are the same, so the two versions' counts add up.
    assert diff(site, "2026-01", "2026-02")[0]["psi"] == raw_psi(site, (day(10), day(30)), (day(31), day(33)))


def test_a_week_goes_where_its_thursday_does(site):
    site.monitor["period"] = "week"
    site.load(*range(10, 60), older=2)
    site.backfill(11, 59)
    (result,) = diff(site, "2026-01", "2026-02")
    assert result["psi"] == raw_psi(site, ("2026-01-12", "2026-02-01"), ("2026-02-02", "2026-03-01"))
    assert (result["window"]["first_day"], result["window"]["last_day"]) == ("2026-02-02", "2026-03-01")
    assert diff(site, "baseline", "2026-02-03")[0]["rows"] == 7 * 300
    for arguments in (["diff", "2026-02-03"], ["explain", "age", "--against", "2026-02-03", "--date"]):
        ran = site.cli(*arguments, "2026-02-04")
        assert (ran.status, "are the same periods" in ran.err) == (2, True)


def test_a_stable_total_names_its_segments_incident(site):
    site.monitor["segments"] = ["channel"]
    channels = ["app"] * 15 + ["branch"]
    site.load(*range(11), rows=3200, channels=channels)
    site.sql(f"UPDATE loans SET age = age + 20 WHERE channel = 'branch' AND dt = '{day(10)}'")
    site.run(10)
    stable, incident = Project(site.path).explain("age").sentences[:2]
    assert stable.startswith("age is stable")
    assert incident.startswith("channel=branch has an incident of its own. Incident 1: drift")


def test_figures_of_part_of_a_month_say_so(site):
    site.settings["models"] = [{"name": "m", "score": "income", "cutoff": {"2026-01-01": 8000, "2026-02-20": 9000}}]
    site.load(*range(31, 90))
    site.sql("UPDATE loans SET income = income * 0.8 WHERE dt >= '2026-02-01'")
    site.backfill(31, 79)
    assert site.cli("baseline", "fit", "income", "--direct", "--effective", day(80), after=89).status == 0
    site.backfill(80, 89)
    project, note = (
        Project(site.path),
        "The cut-off changed during 2026-02, so its pass rate is of the periods from 2026-02-20.",
    )
    assert note in project.explain("income", "2026-02").sentences
    assert note in project.explain("income", "2026-03", against="2026-02").sentences
    assert "cut-off changed" not in str(project.explain("income", "2026-03").sentences)

    def reported(end):
        return project.report(site.folder / "report.html", rollup="month", end=end).read_text("utf-8")

    assert note in reported("2026-02-28")
    assert note not in reported("2026-03-31")

    def marked_in_summary(month):
        summary = openpyxl.load_workbook(project.pack(month, site.folder / "pack.xlsx"))["Summary"]
        cells = [cell for row in summary for cell in row if isinstance(cell.value, float)]
        return [(cell.value, cell.number_format[-2]) for cell in cells if cell.number_format.endswith('"')]

    def passing(first, last):
        return pytest.approx(
            site.sql(f"SELECT AVG(income >= 9000) FROM loans WHERE dt BETWEEN '{first}' AND '{last}'")[0][0]
        )

    assert marked_in_summary("2026-02") == [(passing("2026-02-20", "2026-02-28"), "‡")]
    (_, psi_mark), pass_rate = marked_in_summary("2026-03")
    assert (psi_mark, pass_rate) == ("*", (passing("2026-03-22", "2026-03-31"), "*"))
