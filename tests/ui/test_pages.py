"""What the pages say, without a browser."""

import base64
import html
import json
import re
import shutil
import subprocess
import zlib
from datetime import date
from threading import Event

import pytest
from prometheus_client.parser import text_string_to_metric_families

import psi_core
from psi_core.errors import InputError
from psi_monitor import Project
from psi_monitor.ui import pages
from psi_monitor.ui import site as site_module
from tests.report.conftest import MARKUP, NOW
from tests.support.absent import absent
from tests.support.installation import day, morning_after
from tests.support.services import Answer
from tests.ui.conftest import PASSWORD, Client, console_of, words_of

AGE = {"monitor": "loans", "name": "age"}


def drawn(client, **query):
    data = json.loads(
        re.search(r'data-draw="factor"><script[^>]*>(.*?)</script>', client.get("factor", params=query).text)[1]
    )
    return data | json.loads(zlib.decompress(base64.b64decode(data["detail"])))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_link_leads_to_a_small_page_in_the_same_language_with_names_as_text(reader, language):
    waiting, seen = [f"./?lang={language}"], {}
    while waiting:
        address = waiting.pop()
        response = reader.get(address)
        assert response.status_code == 200, address
        assert f'<html lang="{language}' in response.text
        assert "<img" not in response.text
        assert not re.search(r'(href|src|action)="(?!\./|#|data:)', response.text)
        assert response.num_bytes_downloaded < 40_000
        for link in map(html.unescape, re.findall(r'<a (?!class="language")[^>]*href="(\./.*?)"', response.text)):
            # One of each kind for each factor.
            kind = re.sub(r"(date|against)=[^&]*", r"\1", link)
            if kind not in seen:
                waiting.append(seen.setdefault(kind, link))
    kinds = {link[2:].partition("?")[0] for link in seen}
    assert kinds == {"", "factors", "factor", "model", "incidents", "incident", "runs", "baselines", "baseline"}


def test_the_overview_says_what_the_report_does(reader):
    page = reader.read()
    assert "4 of 7 factors need attention 1 model is affected" in page
    assert "dropped loans Failed – 2026-03-19 The source has no column" in page
    assert "Incident 2: drift, since 2026-03-01. Open." in page


@pytest.mark.parametrize(
    "view",
    [
        {},
        {"date": "2026-02-09"},
        {"date": "2026-03"},
        {"date": "2026Q1"},
        {"date": "2026-03-02..2026-03-08", "against": "2026-02"},
        {"date": "2026-03-05", "segment": "channel=app"},
    ],
)
def test_a_factor_has_the_explanation_of_the_view_that_was_asked_for(reader, loans, view):
    explained, page = (
        Project(loans.config, clock=lambda: NOW).explain("age", **view),
        reader.read("factor", **AGE, **view),
    )
    assert f"PSI {explained.result.psi:.3f}" in page
    assert " ".join(explained.sentences) in page
    shares = [b.current_share for b in explained.result.bin_results if b.current_count]
    assert [b["now"] for b in drawn(reader, **AGE, **view)["focus"]["bins"]] == shares


def test_a_days_figure_is_that_of_its_rows(reader, rows):
    result = psi_core.psi(rows.age[rows.dt < date(2026, 2, 1)], rows.age[rows.dt == date(2026, 3, 5)], edges=[30])
    assert "age 2026-03-05 loans · card" in reader.read("factor", **AGE, date="2026-03-05")
    assert f"PSI {result.psi:.3f} Severe Rows 2,000" in reader.read("factor", **AGE, date="2026-03-05")


@pytest.mark.parametrize(
    ("view", "why"),
    [
        ({"date": "2026-02-10"}, "The source had no rows for 2026-02-10"),
        ({"date": "2026-02-15"}, "No run or backfill has counted this factor for 2026-02-15"),
        ({"date": "2031-01-01"}, "No run or backfill has counted"),
        ({"name": "dropped"}, "The source has no column 'dropped'"),
        ({"date": "soon"}, "soon"),
        ({"date": "2020"}, "2020"),
        ({"date": "0001-01-01"}, "0001"),
        ({"date": "9999-12-31"}, "9999"),
        ({"date": "2025-06"}, "2025-06"),
        ({"segment": "channel=none"}, "channel=none"),
    ],
)
def test_a_view_without_figures_says_why_and_shows_no_others(reader, view, why):
    page = reader.read("factor", **AGE | view)
    assert why in page.partition("Day or window")[0]
    assert "Missing rate" not in page
    assert "bins" not in drawn(reader, **AGE | view)["focus"]


@pytest.mark.parametrize(
    ("factor", "options", "why"),
    [
        ("age", {"date": "2026-02-10"}, "The source had no rows for 2026-02-10"),
        ("age", {"date": "2026-02-15"}, "No run or backfill has counted this factor for 2026-02-15"),
        ("age", {"date": "2026-03", "against": "2025-06"}, "No run or backfill has counted this factor for 2025-06"),
        ("dropped", {}, "The source has no column 'dropped'"),
    ],
)
def test_explain_gives_the_same_reasons(loans, factor, options, why):
    with pytest.raises(InputError, match=why):
        Project(loans.config, clock=lambda: NOW).explain(factor, monitor="loans", **options)


def test_charts_get_incidents_refits_and_the_usual_range(reader, rows):
    age, income = drawn(reader, **AGE), drawn(reader, monitor="loans", name="income")
    labels = age["axis"]["labels"]
    assert [(labels[s["first"]], labels[s["last"]]) for s in age["incidents"]] == [("2026-03-01", "2026-03-20")]
    assert [(s["version"], labels[s["columns"][0]]) for s in income["stretches"]] == [
        (1, "2026-02-01"),
        (2, "2026-03-10"),
    ]
    usual, calm = age["usual"], labels.index("2026-02-20")
    assert usual["shares"][calm] == round((rows.age[rows.dt == date(2026, 2, 20)] < 30).mean(), 4)
    assert (
        usual["lows"][-1]
        < (rows.age[rows.dt < date(2026, 2, 1)] < 30).mean()
        < usual["highs"][-1]
        < usual["shares"][-1]
    )


def test_the_pass_rate_is_drawn_against_the_baseline_at_each_days_cut_off(drifting, user):
    drifting.settings["models"] = [{"name": "m", "score": "age", "cutoff": {str(day(0)): 30, str(day(12)): 40}}]
    drifting.backfill(10, 12)
    shown = [Project(drifting.path).explain("age", day(n)).result.approvals.baseline_passed.rate for n in (11, 12)]
    assert shown[0] > shown[1]
    assert drawn(user, **AGE)["stretches"][-1]["baselinePassRates"][-2:] == shown


def test_a_model_ranks_its_factors_and_a_baseline_shows_its_bins(reader):
    assert re.search(r"Factors .* age Severe .* −\d+\.\d #2 Open income Stable", reader.read("model", name="card"))
    assert re.search(r"Points in card <30 [\d,]+ [\d.]+% -20 ≥30", reader.read("baseline", **AGE))
    assert f"li {MARKUP}" in reader.read("baselines")


def test_factors_are_searched_and_paged(reader, monkeypatch):
    def names(**query):
        return re.findall(r'class="text lead"><a [^>]*>(.*?)</a>', reader.get("factors", params=query).text)

    assert (names(q=" INC"), names(q="inc", monitor="weekly")) == (["income", "income"], ["income"])
    every = names()
    monkeypatch.setattr(pages, "PAGE_SIZE", 3)
    assert [*names(), *names(page=2), *names(page=3)] == every
    assert ("Next" in reader.read("factors", page=2), "Next" in reader.read("factors", page=3)) == (True, False)


@pytest.mark.parametrize(
    ("address", "status"),
    [
        *((page, 404) for page in ("nowhere", "incident?id=99", "incident?id=3", "model?name=x", "factors?monitor=x")),
        *((f"{page}?monitor=loans&name=<img>", 404) for page in ("factor", "baseline")),
        ("baseline?monitor=loans&name=age&version=9", 404),
        *((page, 400) for page in ("incident?id=x", f"incident?id={2**70}", "factor", "runs?page=0", "model?name=%00")),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_so(reader, address, status):
    response = reader.get(address)
    assert (response.status_code, "<img" in response.text) == (status, False)
    assert "This page cannot be shown" in words_of(response)


def test_the_language_is_the_links_then_the_browsers_then_the_configs(reader):
    def language(accepted, **query):
        return re.search(
            r'<html lang="(\w+)', reader.get("runs", params=query, headers={"Accept-Language": accepted}).text
        )[1]

    assert [language("en-GB", lang="zh"), language("fr, zh-CN;q=0.8, en;q=0.5"), language("fr")] == ["zh", "zh", "en"]


def test_pages_follow_the_history_and_the_config(drifting, user):
    assert "loans · 2026-01-11" in user.read()
    drifting.run(11)
    assert "loans · 2026-01-12" in user.read()
    drifting.monitor["factors"]["age"]["title"] = "Applicant's age"
    assert drifting.path
    assert "Applicant's age (age)" in user.read()
    drifting.path.write_text("monitors: 3")
    assert (user.get("").status_code, user.get("healthz").status_code) == (400, 503)
    assert "monitors: expected a list" in words_of(user.get(""))


@pytest.mark.parametrize(
    "fault",
    [{"period": "fortnight"}, {"model": {"name": "card", "monitor": "cards", "score": "age", "points": {"x": {}}}}],
)
def test_a_broken_monitor_is_reported_and_the_others_are_served(drifting, user, fault):
    cards = drifting.monitor | {"name": "cards"}
    drifting.settings["monitors"].append(cards)
    drifting.run(11)
    assert "cards" in user.read("incident", id=2)
    if "model" in fault:
        drifting.settings["models"] = [fault["model"]]
    else:
        cards |= fault
    project, error = Project(drifting.path), "The config has errors: psi.yaml"

    for page in ("", "factors", "runs", "incidents"):
        assert user.read(page).count(error) == 1
    assert "loans · 2026-01-12" in user.read()
    assert 'psi_monitor_healthy{monitor="cards"} 0.0' in user.get("metrics").text
    assert user.get("healthz").status_code == 200
    for refused in (user.get("incident?id=2"), user.get("factors?monitor=cards")):
        assert (refused.status_code, error in words_of(refused)) == (400, True)

    assert user.act(1, "acknowledged").status_code == 303
    assert "Acknowledged" in user.read("incident", id=1)
    # A silence of everything would miss the broken monitor.
    with pytest.raises(InputError, match=r"psi\.yaml"):
        project.silence(duration="7d", reason="a migration")


def test_a_slow_list_does_not_wait_and_says_that_it_is_outdated(drifting, user, monkeypatch):
    banner, may_judge, read_overview = "these figures are from before that", Event(), site_module.read_overview
    assert banner not in user.read()
    monkeypatch.setattr(site_module, "_QUICK_FACTORS", 0)
    monkeypatch.setattr(site_module, "read_overview", lambda *given: may_judge.wait(60) and read_overview(*given))
    drifting.run(11)
    for page in ("", "factors", "baselines"):
        assert banner in user.read(page)
    assert "loans · 2026-01-11" in user.read()
    assert "2026-01-12" in user.read("factor", **AGE)
    may_judge.set()
    assert user.get("metrics").status_code == 200
    assert "loans · 2026-01-12" in user.read()
    assert banner not in user.read()


def test_runs_gaps_failures_and_unsent_messages_are_shown_in_both_languages(drifting, user):
    drifting.hook.always = Answer(410)
    drifting.sql("DROP TABLE loans")
    drifting.run(11)
    drifting.now = morning_after(14)
    english, chinese = user.read("runs"), user.read("runs", lang="zh")
    assert "2026-01-12, 2026-01-13, 2026-01-14, 2026-01-15 The last run failed:" in english
    assert re.search(r"Unsent messages .* hook .* 1 message has not been sent", english)
    assert re.search(r"Run .* Failed .*loans.* Run .* Finished", english)
    assert "2026-01-12、2026-01-13、2026-01-14、2026-01-15 最近一次运行失败：" in chinese
    assert "1 message has not been sent" in user.read()
    assert "Accept" not in user.read("incident", id=2).replace("Accepted", "")


def test_a_fall_in_volume_and_a_failed_run_have_their_facts_here_and_in_the_report(drifting, user):
    drifting.load(11, rows=40)
    drifting.run(11)
    drifting.sql("DROP TABLE loans")
    (cause,) = drifting.run(12).problems
    report = Project(drifting.path, clock=lambda: morning_after(12)).report(drifting.folder / "report.html")
    for page in (user.read(), html.unescape(report.read_text("utf-8"))):
        assert f"Too few rows: {day(11)} has 40 rows, 13% of the usual 300." in page
        assert cause.removeprefix("loans: ") in page


def test_a_dropped_column_leaves_the_days_before_as_they_were(drifting, user):
    drifting.sql("ALTER TABLE loans DROP COLUMN income")
    drifting.backfill(10, 11, force=True)
    before, after = (user.read("factor", monitor="loans", name="income", date=day(n)) for n in (10, 11))
    assert ("income is stable" in before, "has no column" in before) == (True, False)
    assert ("income is stable" in after, "has no column" in after) == (False, True)
    project = Project(drifting.path, clock=lambda: morning_after(12))
    packs = [project.pack(day(n), drifting.folder / "pack.html").read_text("utf-8") for n in (10, 11)]
    assert ["Counting failed" in pack for pack in packs] == [False, True]


def test_missing_data_is_one_line_of_the_overview(drifting, user):
    drifting.run(13)
    assert user.read().count("No rows since") == 1
    assert f"no data, since {day(13)}. Open. No rows since {day(13)}." in user.read()


def test_a_silence_shows_its_factors_name_as_it_is(drifting, user):
    drifting.monitor["factors"]["age[y]?"] = {"column": "age"}
    drifting.run(11)
    project = Project(drifting.path, clock=lambda: drifting.now)
    (number,) = (incident.id for incident in project.incidents() if incident.factor == "age[y]?")
    user.act(number, "silenced")
    assert "age[y]?" in user.read("incidents").partition("Covers")[2]
    assert "age[y]?" in drifting.cli("alerts", "list", after=10).out.partition("Silences")[2]


def test_a_weeks_page_leads_to_the_month_that_holds_it(site):
    site.monitor["period"] = "week"
    site.load(*range(10, 32))
    site.backfill(11, 31)
    with console_of(site.path, lambda: morning_after(32), port=0) as url, Client(url, auth=("a", PASSWORD)) as client:
        page = client.read("factor", **AGE)
    assert "2026-01-26..2026-02-01" in page
    assert "2026-01 against 2025-12" in page


def samples(client):
    families = text_string_to_metric_families(client.get("metrics").text)
    return {(s.name.removeprefix("psi_monitor_"), *s.labels.values()): s.value for f in families for s in f.samples}


def test_metrics_give_the_latest_figures(drifting, user):
    user.act(1, "acknowledged")
    found = samples(user)
    assert found["psi", "age", "loans"] == Project(drifting.path).explain("age").result.psi
    assert (found["open_incidents", "loans", "open"], found["open_incidents", "loans", "acknowledged"]) == (0, 1)
    assert found["last_good_run_timestamp_seconds", "loans"] == pytest.approx(morning_after(10).timestamp(), abs=120)
    assert (found["unsent_messages",], found["healthy", "loans"]) == (0, 1)


@pytest.mark.slow
def test_promtool_takes_the_metrics_whatever_the_names(drifting, user):
    promtool = shutil.which("promtool") or absent("promtool is not installed")
    drifting.monitor["factors"][name := '年龄 "a"\\n} 1 #'] = {"column": "age"}
    drifting.run(11)
    assert ("psi", name, "loans") in samples(user)
    checked = subprocess.run([promtool, "check", "metrics"], input=user.get("metrics").content, capture_output=True)
    assert (checked.returncode, checked.stderr) == (0, b"")
