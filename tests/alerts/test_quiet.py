"""Quiet on real days, and still not blind. Run with -s to see the figures."""

import json
from datetime import UTC, date, datetime, time, timedelta

import numpy as np
import pandas as pd
import pytest

from psi_core.errors import InputError
from psi_monitor import Project
from tests.support.restless import restless_lender
from tests.support.services import FakeWebhook

START = date(2026, 6, 1)  # a Monday
BASELINE_DAYS = 35


def day(number):
    return START + timedelta(days=number)


class Days:
    """Rows of steady days, and the day number of each."""

    def __init__(self, days, rows=1500, seed=0):
        self.random = np.random.default_rng(seed)
        self.number = np.repeat(np.arange(days), rows)
        self.is_weekend = self.number % 7 >= 5

    def normal(self, mean=0):
        return self.random.normal(mean, 1, len(self.number))

    def chance(self, share):
        return self.random.random(len(self.number)) < share

    def frame(self, **columns):
        return pd.DataFrame({"dt": (np.datetime64(START) + self.number.astype("timedelta64[D]")), **columns})


class Monitored:
    def __init__(self, folder, rows, *, baseline_days=BASELINE_DAYS, top=None, **monitor):
        rows.to_parquet(folder / "rows.parquet")
        first, self.last = (pd.Timestamp(end).date() for end in (rows.dt.min(), rows.dt.max()))
        self.first = first + timedelta(days=baseline_days)
        window = {"start": str(first), "end": str(self.first - timedelta(days=1))}
        monitor = {"name": "m", "source": {"file": "rows.parquet"}, "date_column": "dt", "baseline": window} | monitor
        (folder / "psi.yaml").write_text(json.dumps({"monitors": [monitor], **(top or {})}))
        self.today = self.last + timedelta(days=1)
        self.project = Project(folder / "psi.yaml", clock=lambda: datetime.combine(self.today, time(9), UTC))

    def replayed(self):
        assert self.project.backfill(self.first, self.last).ok
        return self.project.replay()

    def news(self):
        return [
            ((n.period - START).days, n.event, "+".join(sorted(n.factors)) or n.factor or n.kind)
            for n in self.replayed()
        ]

    def run(self, period):
        self.today = period + timedelta(days=1)
        run = self.project.run()
        assert run.ok
        return run.summary.notices


@pytest.fixture
def hook():
    with FakeWebhook() as fake:
        yield fake


@pytest.mark.parametrize("baseline_days", [BASELINE_DAYS, 3])
@pytest.mark.parametrize("seed", range(2))
def test_a_shift_that_hovers_at_the_threshold_is_one_incident(tmp_path, baseline_days, seed):
    days = Days(160, seed=seed)
    rows = days.frame(x=days.normal(0.32 * (days.number >= 40)))
    assert [event for _, event, _ in Monitored(tmp_path, rows, baseline_days=baseline_days).news()] == ["opened"]


def channels(days, new_from):
    channel = np.where(days.chance(np.where(days.is_weekend, 0.05, 0.35)), "branch", "app")
    return np.where((days.number >= new_from) & days.chance(np.where(days.is_weekend, 0.12, 0.3)), "partner", channel)


@pytest.mark.parametrize("accepted_on", [43, 47])
def test_an_acceptance_survives_weekends(tmp_path, hook, accepted_on):
    days = Days(66)
    site = Monitored(tmp_path, days.frame(channel=channels(days, 43)), top={"channels": {"hook": hook.config}})
    events = []
    for number in range(BASELINE_DAYS, 66):
        events += [(number, notice.event) for notice in site.run(day(number))]
        if number == accepted_on:
            site.project.accept("channel", until=day(100), note="a new channel")
    assert events == [(43, "opened")]
    assert [incident.state for incident in site.project.incidents()] == ["accepted"]


def test_the_verdict_and_the_message_say_what_usual_is(tmp_path):
    days = Days(48)
    channel = np.where((days.number == 47) & days.chance(0.5), "branch", channels(days, 99))
    site = Monitored(tmp_path, days.frame(channel=channel))
    (notice,) = site.replayed()
    assert (notice.period, notice.usual.like, notice.usual.high < 0.08) == (day(47), "saturday", True)
    saturday = site.project.explain("channel", day(40))
    assert (saturday.verdict, saturday.result.severity) == ("within_usual_variation", "severe")
    assert "on ordinary Saturdays" in saturday.sentences[-1]
    assert len(site.project.replay(alerts={"usual_variation": False})) > 1


def test_an_undated_baseline_is_loud_only_until_there_are_periods_to_learn_from(tmp_path):
    days = Days(110)
    rows = days.frame(channel=channels(days, 999))
    rows[days.number < 7].drop(columns="dt").to_parquet(tmp_path / "sample.parquet")
    news = Monitored(tmp_path, rows, baseline_days=7, baseline={"source": {"file": "sample.parquet"}}).news()
    assert news[0] == (12, "opened", "channel")
    assert news[-1][1] == "resolved"
    assert news[-1][0] < 45


@pytest.mark.parametrize("recurs", ["every day", "on Saturdays"])
def test_a_fault_never_becomes_usual(tmp_path, recurs):
    days = Days(220, rows=800)
    broken = (days.number >= 40) & ((days.number % 7 == 5) | (recurs == "every day"))
    site = Monitored(tmp_path, days.frame(x=np.where(days.chance(np.where(broken, 0.2, 0.1)), np.nan, days.normal())))
    news = site.news()
    assert (news[-1][1], len(news) <= 3) == ("opened", True)
    assert site.project.explain("x", day(215)).verdict == "feed_fault"


def test_a_change_that_no_single_day_shows_is_reported_once(tmp_path):
    days = Days(120)
    mood = days.random.normal(0, 0.2, 120)[days.number]
    site = Monitored(tmp_path, days.frame(x=days.normal(mood + 0.55 * (days.number >= 60))))
    (opened, *later) = site.replayed()
    assert (opened.event, day(60) <= opened.period < day(70), opened.since <= day(62)) == ("opened", True, True)
    assert {notice.event for notice in later} <= {"escalated"}


@pytest.mark.parametrize("comparison", ["last_week", "previous", "trailing_7"])
def test_an_outage_does_not_alert_again_as_the_reference(tmp_path, comparison):
    days = Days(70)
    rows = days.frame(x=np.where(days.number == 50, np.nan, days.normal(days.number >= BASELINE_DAYS)))
    news = Monitored(tmp_path, rows, alerts={"comparisons": [comparison], "feed_checks": False}).news()
    assert news == [(50, "opened", "x"), (52, "resolved", "x")]


@pytest.mark.parametrize(("group", "words"), [({"group": "百融"}, "120 factors of 百融"), ({}, "placeholder values")])
def test_a_vendor_that_breaks_is_one_notice_and_is_accepted_as_one(tmp_path, hook, group, words):
    days = Days(5, rows=400)
    missed = days.chance(np.where(days.number == 4, 0.5, 0.05))
    columns = {f"br_{i}": np.where(missed, -999, days.normal()) for i in range(120)}
    rows, factors = (
        days.frame(age=days.normal(days.number == 4), **columns),
        {"br_*": {"special": [-999], **group}, "age": {}},
    )
    site = Monitored(tmp_path, rows, baseline_days=4, factors=factors, top={"channels": {"hook": hook.config}})
    site.run(day(4))
    (digest,) = (request.json["data"] for request in hook.accepted)
    together = next(notice for notice in digest["notices"] if notice["factors"])
    assert (len(digest["notices"]), len(together["factors"]), words in digest["text"]) == (2, 120, True)
    assert len(site.project.acknowledge(together["incident"], note="known")) == 120


def test_factors_that_one_segment_moved_are_one_notice(tmp_path, hook):
    days = Days(5, rows=3000)
    partner = days.chance(np.where(days.number == 4, 0.31, 0.05))
    moved = {name: days.normal(-2 * partner) for name in ("age", "income", "tenure", "limit")}
    rows = days.frame(channel=np.where(partner, "partner", "app"), own=days.normal(0.6 * (days.number == 4)), **moved)
    site = Monitored(tmp_path, rows, baseline_days=4, segments=["channel"], top={"channels": {"hook": hook.config}})
    site.run(day(4))
    (digest,) = (request.json["data"] for request in hook.accepted)
    assert sorted(len(notice["factors"]) for notice in digest["notices"]) == [0, 5]
    assert "channel=partner grew from 5" in digest["text"]
    assert " and 2 more." in digest["text"]
    assert "which moved these 5 factors" in site.project.report(tmp_path / "report.html").read_text("utf-8")
    number = next(notice["incident"] for notice in digest["notices"] if notice["factors"])
    assert {i.factor for i in site.project.accept(number, until=day(50), note="x")} == {"channel", *moved}


def test_an_outage_on_half_loaded_days_is_severe_on_the_first(tmp_path):
    days = Days(45)
    short = np.isin(days.number, [40, 41, 42])
    rows = days.frame(x=np.where(short, np.nan, days.normal()), y=days.normal(0.6 * short))[~short | days.chance(0.5)]
    site = Monitored(tmp_path, rows)
    assert {(n.factor or n.kind, n.severity) for n in site.replayed() if n.period == day(40)} == {
        ("x", "severe"),
        ("volume", "moderate"),
    }
    assert site.project.explain("y", day(40)).verdict == "waiting_for_rows"


def test_a_surge_inside_the_other_bin_is_named(tmp_path):
    days = Days(42, rows=2000)
    weights = 1 / np.arange(4.0, 334)
    city = days.random.choice([f"city {n}" for n in range(330)], len(days.number), p=weights / weights.sum())
    rows = days.frame(city=np.where((days.number == 41) & days.chance(0.16), "city 300", city))
    (notice,) = Monitored(tmp_path, rows).replayed()
    assert (notice.period, notice.severity, notice.surge.value) == (day(41), "severe", "city 300")
    assert "city 300 went from at most" in str(notice.surge.in_words)


def test_a_severe_break_in_one_segment_is_named_though_the_total_is_quiet(tmp_path):
    days = Days(50, rows=3000)
    auto = days.chance(0.04)
    income = np.exp(days.normal()) * np.where(auto & (days.number >= 40), 0.1, 1)
    rows = days.frame(
        product=np.where(auto, "auto", "cash"), channel=np.where(days.chance(0.5), "app", "web"), income=income
    )
    (notice,) = Monitored(tmp_path, rows, segments=["channel", "product"], factors=["income"]).replayed()
    assert (notice.period, notice.segment, notice.severity) == (day(40), {"product": "auto"}, "severe")


def test_a_drift_of_the_whole_is_not_repeated_for_its_segments(tmp_path):
    days = Days(50)
    rows = days.frame(channel=np.where(days.chance(0.5), "app", "web"), x=days.normal(days.number >= 40))
    assert Monitored(tmp_path, rows, segments=["channel"], factors=["x"]).news() == [(40, "opened", "x")]


def test_the_reason_is_the_strongest_cause(tmp_path):
    days = Days(5, rows=6000)
    now = days.number == 4
    partner = days.chance(np.where(now, 0.25, 0.1))
    columns = {"channel": np.where(partner, "partner", "app"), "product": np.where(days.chance(0.6), "cash", "auto")}
    rows = days.frame(x=days.normal(1.5 * partner + 0.3 * now), **columns)
    (notice,) = Monitored(tmp_path, rows, baseline_days=4, segments=["product", "channel"], factors=["x"]).replayed()
    assert "comes from channel=partner growing" in notice.why


def test_own_days_off_are_quiet_but_a_broken_feed_on_one_is_not(tmp_path):
    days = Days(50)
    off = np.isin(days.number, [43, 44])
    rows = days.frame(
        x=days.normal(0.6 * off), y=np.where((days.number == 44) & days.chance(0.4), np.nan, days.normal())
    )
    site = Monitored(
        tmp_path, rows[~off | days.chance(0.3)], top={"holidays": {"days_off": [str(day(43)), str(day(44))]}}
    )
    assert site.news() == [(44, "opened", "y"), (46, "resolved", "y")]
    assert "but this is a holiday" in str(site.project.explain("x", day(43)))


def test_a_lasting_shift_of_a_restless_factor_is_the_totals_and_seldom_looks_over(tmp_path):
    notices = []
    for seed in range(6):
        days, folder = Days(100, seed=seed), tmp_path / str(seed)
        folder.mkdir()
        mood = days.random.normal(0, 0.2, 100)[days.number]
        channel = days.random.choice(["app", "web", "partner"], len(days.number), p=[0.6, 0.3, 0.1])
        rows = days.frame(channel=channel, x=days.normal(mood + 0.5 * (days.number >= 60)))
        notices += Monitored(folder, rows, baseline_days=56, segments=["channel"], factors=["x"]).replayed()
    assert not any(notice.segment for notice in notices)
    assert sum(notice.incident == 1 and notice.event == "opened" for notice in notices) == 6
    # Before a change has lasted for a week, two low days in a row can still end its incident.
    assert sum(notice.event == "resolved" for notice in notices) <= 1


def outages(*spans):
    days = Days(50)
    is_out = np.isin(days.number, [number for span in spans for number in span])
    return days.frame(**{name: np.where(is_out, np.nan, days.normal()) for name in "abc"})


def test_a_feed_fault_is_still_one_while_it_recovers(tmp_path, hook):
    site = Monitored(tmp_path, outages([38, 39]), top={"channels": {"hook": hook.config}})
    site.run(day(37))
    site.project.silence(duration="10d", kind="feed", reason="the vendor's migration")
    for number in range(38, 43):
        site.run(day(number))
    assert hook.accepted == []
    assert {str(incident.kind_in_words) for incident in site.project.incidents(closed=True)} == {"feed fault"}


def test_incidents_are_acknowledged_by_their_kind(tmp_path):
    site = Monitored(tmp_path, outages([38]))
    site.run(day(38))
    assert [incident.factor for incident in site.project.acknowledge("feed", note="known")] == ["a", "b", "c"]


def test_a_catch_up_keeps_two_outages_apart(tmp_path, hook):
    site = Monitored(tmp_path, outages([37, 38], [45]), top={"channels": {"hook": hook.config}})
    site.run(day(35))
    site.run(day(45))
    notices = hook.accepted[0].json["data"]["notices"]
    assert {n["incident"] for n in notices} == {1, 4}
    assert sorted((n["since"], sorted(n["factors"])) for n in notices) == [
        (str(day(37)), ["a", "b", "c"]),
        (str(day(45)), ["a", "b", "c"]),
    ]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda project: project.replay(thresholds={"moderat": 0.2}),
        lambda project: project.replay(thresholds=0.2),
        lambda project: project.explain(["a"]),
        lambda project: project.export(project.path.with_name("out.csv"), rollup="week"),
    ],
)
def test_mistaken_arguments_are_input_errors(tmp_path, mistake):
    site = Monitored(tmp_path, outages())
    site.run(day(35))
    with pytest.raises(InputError):
        mistake(site.project)


@pytest.mark.slow
@pytest.mark.parametrize("rows", [400, 1500])
def test_a_chinese_lenders_year_is_quiet(tmp_path, rows):
    """With the Spring Festival, make-up workdays and paydays. The calendar comes from the time zone."""
    site = Monitored(
        tmp_path, restless_lender(rows=rows), baseline_days=59, segments=["channel"], top={"timezone": "Asia/Shanghai"}
    )
    notices, loud = site.replayed(), site.project.replay(alerts={"usual_variation": False})
    print(
        rows, "rows:", len({n.period for n in notices}), "days with a message; without:", len({n.period for n in loud})
    )
    assert len({notice.period for notice in notices}) <= 12
    assert "volume" not in {notice.kind for notice in notices}


@pytest.mark.slow
def test_real_flights_are_quiet_and_replay_is_what_daily_runs_send(tmp_path, real_data, hook):
    flights = pd.read_parquet(real_data / "flights.parquet")
    site = Monitored(tmp_path, flights, baseline_days=59, top={"channels": {"hook": hook.config}})
    for number in range(100):
        site.run(site.first + timedelta(days=number))
    sent = [
        n for request in hook.accepted if request.json["type"] == "psi.alert" for n in request.json["data"]["notices"]
    ]
    site.today = site.last + timedelta(days=1)
    replayed = [notice.model_dump(mode="json") for notice in site.replayed()]
    assert sent == [notice for notice in replayed if notice["period"] < str(site.first + timedelta(days=100))] != []
    print(len({notice["period"] for notice in replayed}), "days with a message")
    assert len({notice["period"] for notice in replayed}) <= 40


def test_the_incident_of_a_factor_with_few_rows_ends_within_days_of_its_return(tmp_path):
    """At 60 rows a day, sampling alone gives a PSI of 0.15, so hardly any single day is under half the threshold."""
    days = Days(100, rows=60)
    factors = {name: days.normal(2.5 * (days.number == 50)) for name in "abcdef"}
    notices = Monitored(tmp_path, days.frame(**factors)).replayed()
    ends = {name: (n.period - START).days for n in notices if n.event == "resolved" for name in n.factors or [n.factor]}
    assert ends.keys() == factors.keys()
    assert np.median(list(ends.values())) <= 56


def test_a_drift_that_has_lasted_is_still_drift_on_a_holiday_which_does_not_escalate_it(tmp_path):
    days = Days(60)
    rows = days.frame(x=days.normal(0.4 * (days.number >= 40) + 0.4 * (days.number == 52)))
    site = Monitored(tmp_path, rows, top={"holidays": {"days_off": [str(day(52))]}})
    assert site.news() == [(40, "opened", "x")]
    (holiday,) = site.project.results(start=day(52), end=day(52))
    assert (holiday.result.severity, holiday.verdict) == ("severe", "drift")
