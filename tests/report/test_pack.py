import shutil
import subprocess
from datetime import UTC, date, datetime, time
from html.parser import HTMLParser

import numpy as np
import openpyxl
import pandas as pd
import pytest
import yaml

from psi_core.errors import InputError
from psi_monitor import Project
from tests.support.absent import absent
from tests.support.cli import psi_monitor

MODEL, ODD = "A&B's [卡]: 1/2", "=1+1</td><b>"
NOTES = ["=HYPERLINK(1)", "<r>&</r><script>x</script>"]


def applications():
    """Applicants are older from 10 April, when the score also stops ranking. Incomes fall from 1 May."""
    rng, days = np.random.default_rng(5), pd.date_range("2026-01-01", "2026-05-20").repeat(400)
    age = rng.normal(np.where(days >= "2026-04-10", 52, 40), 8)
    score = 600 + np.where(age < 45, -10, 20) + rng.normal(0, 15, n := len(days))
    risk = np.where(days >= "2026-04-10", 0.2, 1 / (1 + np.exp(2 + (score - 600) / 15)))
    return pd.DataFrame(
        {
            "dt": days.date,
            "age": age,
            "income": rng.lognormal(np.where(days >= "2026-05-01", 7, 8), 0.5),
            ODD: rng.choice(["=A1", "<i>"], n),
            "score": score,
            "decision": np.where((score >= 590) & (rng.random(n) < 0.9), "PASS", "NO"),
            "bad": (rng.random(n) < risk).astype(int),
        }
    )


class Lender:
    def __init__(self, folder):
        self.folder, self.rows = folder, applications()
        self.rows.to_parquet(folder / "rows.parquet")
        monitor = {"name": "loans", "source": {"file": "rows.parquet"}, "date_column": "dt"}
        monitor["baseline"] = {"start": "2026-01-01", "end": "2026-01-31"}
        monitor["factors"] = {"age": {"edges": [45]}, "income": {}, ODD: {}}
        monitor["outcomes"] = [{"name": "fpd", "column": "bad", "matures": "10d"}]
        model = {"name": MODEL, "score": "score", "factors": ["age", ODD], "cutoff": 600}
        model |= {"points": {"age": {"<45": -10, ">=45": 20}}, "decision": {"column": "decision", "approved": ["PASS"]}}
        self.settings = {"monitors": [monitor], "models": [model]}
        self.config = self.write("psi.yaml", self.settings)

    def write(self, name, settings):
        (self.folder / name).write_text(yaml.safe_dump(settings), "utf-8")
        return self.folder / name

    def on(self, day):
        return Project(self.config, clock=lambda: datetime.combine(date.fromisoformat(day), time(9), UTC))

    def pack(self, window, name, **options):
        return self.on("2026-06-30").pack(window, self.folder / name, **options)

    def month(self, number):
        return self.rows[pd.to_datetime(self.rows["dt"]).dt.month == number]


@pytest.fixture(scope="module")
def lender(tmp_path_factory):
    """April's pack is made on 1 May. Then May brings a drift, an acceptance, a refit and April's outcomes."""
    made = Lender(tmp_path_factory.mktemp("pack"))
    made.on("2026-04-09").backfill("2026-02-01", "2026-04-08")
    made.on("2026-04-15").backfill("2026-04-09", "2026-04-14", notify=True)
    made.on("2026-04-15").acknowledge("age", note=NOTES[0], by=NOTES[1])
    made.on("2026-04-16").silence("income", duration="2d", reason="vendor: down", by="ops")
    made.on("2026-05-01").backfill("2026-04-15", "2026-04-30", notify=True)
    made.pack("2026-04", "first.html")
    made.on("2026-05-01").accept("score", until="2026-08-01", note="a new channel", by="policy")
    made.on("2026-05-02").fit_baseline("age", reason="older applicants", by="models")
    made.on("2026-05-21").backfill("2026-04-28", "2026-05-20", notify=True)
    return made


def sheets(path):
    """Each sheet's lines, without the empty cells that merging leaves."""
    book = openpyxl.load_workbook(path)
    return {s.title: [kept for row in s.values if (kept := [c for c in row if c not in (None, "")])] for s in book}


def line(lines, first):
    return next(cells[1:] for cells in lines if cells[0] == first)


@pytest.fixture(scope="module")
def april(lender):
    return sheets(lender.pack("2026-04", "april.xlsx"))


@pytest.fixture(scope="module")
def may(lender):
    return sheets(lender.pack("2026-05", "may.xlsx"))


def test_a_past_month_is_not_changed_by_what_came_later(lender):
    assert lender.pack("2026-04", "again.html").read_text("utf-8") == (lender.folder / "first.html").read_text("utf-8")


def test_the_figures_are_those_of_the_raw_rows(lender, april):
    old = [(lender.month(number)["age"] >= 45).mean() for number in (1, 2, 3, 4)]

    def psi(before, now):
        return (now - before) * np.log(now / before * (1 - before) / (1 - now))

    assert line(april["1.3 Against the baseline"], "age") == pytest.approx([psi(old[0], now) for now in old[1:]])
    assert line(april["1.4 Against the month before"], "age")[1:] == pytest.approx([psi(*old[1:3]), psi(*old[2:4])])
    assert line(april["1.5 Score impact"], "age")[-1] == pytest.approx(30 * (old[3] - old[0]))
    score, months = april["1.1 A&B s  卡   1 2"], list(map(lender.month, (2, 3, 4)))
    assert line(score, "Rows") == list(map(len, months))
    assert line(score, "Score pass rate") == pytest.approx([(rows["score"] >= 600).mean() for rows in months])
    assert line(score, "Approval rate") == pytest.approx([(rows["decision"] == "PASS").mean() for rows in months])
    march = lender.month(3).query("decision == 'PASS'")["bad"]
    assert line(april["1.6 Outcomes"], "2026-03")[:4] == ["holds", len(march), march.sum(), pytest.approx(march.mean())]


def test_the_pack_agrees_with_diff(lender, april):
    project = Project(lender.config)
    shown = [project.diff(reference, "2026-04", factor="score")[0].result.psi for reference in ("baseline", "2026-03")]
    assert line(april["Summary"], "1")[3:5] == pytest.approx(shown, rel=1e-14)


def test_each_model_has_a_status(lender, april, may):
    march = sheets(lender.pack("2026-03", "march.xlsx"))
    statuses = [[line(book["Summary"], number)[1] for number in "12"] for book in (march, april, may)]
    assert statuses == [["Stable", "Stable"], ["Action needed", "Stable"], ["Action needed", "Action needed"]]
    assert "The figures lack 11 days of the window" in str(may["1.1 A&B s  卡   1 2"])


def test_outcomes_appear_once_they_were_ripe(lender, april, may):
    approved = (lender.month(4)["decision"] == "PASS").sum()
    assert line(april["1.6 Outcomes"], "2026-04")[:4] == ["unripe", "–", "–", "–"]
    assert line(may["1.6 Outcomes"], "2026-04")[:2] == ["ranking decayed", approved]


def test_incidents_have_the_state_that_they_had_then(april, may):
    def states(book):
        return {(cells[1], cells[2]): cells[-1] for cells in book["3.1 Incidents"][2:]}

    assert states(april) == {("age", "drift"): "Acknowledged", ("score", "drift"): "Open"}
    assert states(may)["score", "drift"] == "Accepted until 2026-08-01"
    assert states(may)["score", "ranking decay (fpd)"] == states(may)["income", "drift"] == "Open"
    number = next(cells[0] for cells in april["3.1 Incidents"] if "age" in cells)
    assert [cells[1:] for cells in april["3.2 Who did what"][3:]] == [
        [NOTES[1], "Acknowledged", number, NOTES[0]],
        ["ops", "Silenced until 2026-04-18 09:00", "income", "vendor: down"],
    ]


def test_a_refit_is_among_the_changes_of_the_month_that_first_used_it(april, may):
    assert "older applicants" not in str(april["4 Baseline changes"])
    assert may["4 Baseline changes"][1][0].startswith("One change")
    assert may["4 Baseline changes"][-1][-2:] == ["2026-05-02 · models", "older applicants"]


def test_the_workbook_has_native_charts_and_prints_and_text_stays_text(lender):
    book = openpyxl.load_workbook(lender.pack("2026-04", "zh.xlsx", language="zh"))
    assert (book.sheetnames[0], book.sheetnames[-1]) == ("总体结论", "图表数据")
    assert [len(sheet._charts) for sheet in book if sheet._charts] == [4, 2, 2]
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    assert {MODEL, ODD, *NOTES} <= {cell.value for cell in cells}
    assert {(s.page_setup.orientation, s.sheet_properties.pageSetUpPr.fitToPage) for s in book} == {("landscape", True)}
    assert book["1.3 对比基准期"].print_title_rows


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, _):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_the_page_says_all_that_the_workbook_does_and_text_stays_text(lender, april):
    page = Page(lender.folder / "first.html")
    assert "b" not in page.tags
    assert {MODEL, ODD, *NOTES} <= set(page.texts)
    assert {f"{psi:.3f}" for psi in line(april["1.3 Against the baseline"], "age")} <= set(page.texts)


def test_one_model_alone(lender):
    book = sheets(lender.pack("2026-05", "one.xlsx", model=MODEL))
    assert "income" not in str([lines for name, lines in book.items() if "Who did what" not in name])
    assert line(book["Summary"], "1")[0] == MODEL


def test_a_config_without_models_and_a_quarter(lender):
    config = lender.write("plain.yaml", {"monitors": lender.settings["monitors"]})
    ran = psi_monitor("pack", "2026Q1", "-c", config, "--out", lender.folder / "plain.xlsx")
    assert ran.status == 0, ran.err
    book = sheets(lender.folder / "plain.xlsx")
    assert line(book["Summary"], "1")[:3] == ["loans", "Watch", len(lender.month(2)) + len(lender.month(3))]
    assert line(book["1.5 Outcomes"], "2026-02")[0] == "holds"


def test_a_month_that_is_not_over_ends_yesterday(lender):
    book = sheets(lender.on("2026-05-21").pack("2026-05", lender.folder / "early.xlsx"))
    assert book["Summary"][0] == ["Model monitoring pack, 2026-05-01..2026-05-20"]
    assert "as it stood on 2026-05-20" in book["Summary"][1][0]
    assert "The figures lack" not in str(book)


def test_a_model_that_was_launched_later_is_left_out(lender):
    later = {"name": "challenger", "score": "xgb", "baseline": {"start": "2026-05-01", "end": "2026-05-10"}}
    config = lender.write("later.yaml", lender.settings | {"models": [*lender.settings["models"], later]})
    april, may = (sheets(Project(config).pack(month, lender.folder / "later.xlsx")) for month in ("2026-04", "2026-05"))
    assert "challenger" not in str(april)
    assert line(may["Summary"], "2")[:2] == ["challenger", "Not assessed"]


def test_outcomes_that_take_long_are_said_to_be_unripe(lender):
    monitor = lender.settings["monitors"][0]
    slow = monitor | {"outcomes": [monitor["outcomes"][0] | {"matures": "365d"}]}
    config = lender.write("slow.yaml", lender.settings | {"monitors": [slow]})
    book = sheets(Project(config).pack("2026-04", lender.folder / "slow.xlsx"))
    assert book["1.6 Outcomes"][-1][0].startswith("No cohort was ripe on fpd")


@pytest.mark.parametrize(
    ("window", "name", "options", "said"),
    [
        ("2026-07", "x.xlsx", {}, "no result for 2026-07"),
        ("2026-04", "x.pdf", {}, "End the file's name in .xlsx or .html"),
        ("2026-04", "x.html", {"model": "other"}, "no model 'other'"),
        ("2026-04", "x.html", {"model": "other", "monitor": "loans"}, "The monitor loans has no model 'other'"),
        ("April", "x.html", {}, "not a date or a window"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(lender, window, name, options, said):
    with pytest.raises(InputError, match=said):
        lender.pack(window, name, **options)
    assert not (lender.folder / name).exists()


@pytest.mark.slow
def test_printed_the_summary_is_one_page_and_the_charts_are_drawn(lender, browser, tmp_path):
    pdftotext, trouble, page = shutil.which("pdftotext") or absent("pdftotext is not installed"), [], browser.new_page()
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error.stack))
    page.goto(lender.pack("2026-05", "may.html").as_uri())
    assert page.locator(".chart .legend").count() == page.locator(".chart").count() == 8
    page.pdf(path=tmp_path / "may.pdf", prefer_css_page_size=True)
    pages = subprocess.check_output([pdftotext, "-layout", tmp_path / "may.pdf", "-"], text=True).split("\f")[:-1]
    assert "Sign-off" in pages[0]
    assert pages[1].lstrip().startswith("1. A&B")
    assert "Approved by" in pages[-1]
    assert f"{len(pages)} / {len(pages)}" in pages[-1]
    assert trouble == []
