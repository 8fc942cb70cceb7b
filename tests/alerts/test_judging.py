"""What is told, through the whole pipeline."""

import time
from datetime import date

import pytest

from psi_core.runs.planning import Request
from tests.support.services import FakeAlertmanager, FakeDingTalk, FakeWeCom


def test_a_day_run_twice_and_a_breach_for_five_days_are_one_notice(lender):
    assert lender.day(1, age=0.4) == ["opened age"]
    assert lender.run(1) == lender.rerun(1) == []
    assert [lender.day(day, age=0.4) for day in range(2, 6)] == [[]] * 4


def test_a_backfill_sends_nothing_unless_asked_and_then_only_the_present(lender):
    for day in range(1, 31):
        lender.load(day, age=0.4 * (day > 20), income=0.6 * (5 < day < 9))
    days = lender.date(1), lender.date(30)
    assert lender.run(30, Request("backfill", *days, notify=False)) == []
    assert lender.run(30, Request("backfill", *days)) == ["opened age", "passed income"]
    assert f"Since {lender.date(21)}" in lender.text


def test_a_run_before_the_data_lands_is_one_notice_and_the_rerun_fills_the_day(new_lender):
    lender = new_lender(rows=10_000)
    lender.load(0)
    assert lender.run(1) == ["opened no_data"]
    assert lender.run(1) == []
    assert lender.day(1) == ["resolved no_data"]
    assert lender.digests[0]["notices"][0]["rows"] == 10_000


def test_too_little_data_resolves_nothing(lender):
    lender.monitor["alerts"] = {"no_data": False, "volume": False}
    lender.day(1, age=0.4)
    assert [lender.day(2), lender.day(3, rows=0), lender.day(4, rows=30)] == [[]] * 3
    assert lender.day(5) == ["resolved age"]


def test_rerunning_an_old_period_tells_only_what_is_new_in_it(lender):
    assert [lender.day(1, age=0.6), lender.day(2), lender.day(3)] == [["opened age"], [], ["resolved age"]]
    lender.load(1, age=0.6, income=0.6)
    assert [lender.rerun(1, on=3), lender.rerun(1, on=3)] == [["passed income"], []]


def test_a_run_that_found_no_rows_does_not_make_earlier_periods_old(lender):
    lender.load(1, age=0.4)
    assert lender.run(200) == ["opened no_data"]
    assert lender.rerun(1, on=200) == ["opened age"]


def test_rows_that_land_days_late_are_still_judged(lender):
    assert [lender.day(1), lender.run(2), lender.day(3)] == [[], ["opened no_data"], ["resolved no_data"]]
    lender.load(2, age=0.6)
    assert lender.day(4) == ["passed age"]


def test_a_move_that_came_and_went_unseen_is_no_news(lender):
    lender.day(1, age=0.6)
    lender.load(2, age=1.2)
    assert lender.day(3, age=0.6) == []
    assert lender.day(4, age=1.2) == ["moved age"]
    (notice,) = lender.digests[0]["notices"]
    assert notice["moves"][0]["baseline_share"] == pytest.approx(0.25, abs=0.01)


def test_a_feed_that_gets_worse_is_told_against_the_last_notice(lender):
    assert lender.day(1, age=lender.values(every=25, becomes=-9999)) == ["opened age"]
    assert lender.day(2, age=lender.values(every=10, becomes=-9999)) == ["moved age"]
    assert "Since the last notice · Below the baseline's minimum: 4% → 10% of rows\n" in lender.text


def test_when_a_drift_began_is_said_once_and_is_no_reason(lender):
    lender.day(1)
    assert lender.day(2, age=0.6) == ["opened age"]
    assert (lender.digests[0]["notices"][0]["why"], "Why" in lender.text) == (None, False)


def test_low_volume_that_lasts_hides_drift_for_three_periods_only(lender):
    for day in range(1, 22):
        lender.load(day)
    lender.run(21, Request("backfill", lender.date(1), lender.date(21)))
    told = [lender.day(day, rows=400, age=0.6) for day in range(22, 26)]
    assert told == [["opened volume"], [], [], ["opened age"]]


def test_after_waits_for_breaches_in_a_row(lender):
    lender.monitor["alerts"] = {"after": 2}
    told = [lender.day(day, age=shift) for day, shift in enumerate([0.4, 0, 0.4, 0.4], 1)]
    assert told == [[], [], [], ["opened age"]]
    assert f"Since {lender.date(3)}" in lender.text


def test_a_rolling_comparison_alerts_on_a_step_and_not_on_a_level(lender):
    lender.monitor["alerts"] = {"comparisons": ["previous"]}
    told = [lender.day(day, age=shift) for day, shift in enumerate([0.4, 0.4, 0.9], 1)]
    assert told == [[], [], ["opened age"]]
    assert "against the previous period" in lender.text


def test_a_moderate_drift_in_a_segment_alerts_only_when_asked(lender):
    lender.monitor["segments"] = ["channel"]
    app_only = [shifted if i % 2 == 0 else usual for i, (shifted, usual) in enumerate(pairs(lender, 0.45))]
    assert lender.day(1, age=app_only) == []
    lender.monitor["alerts"] = {"segments": True}
    assert lender.day(2, age=app_only) == ["opened age app"]
    lender.monitor["alerts"] = {"segments": False}
    assert lender.day(3, age=app_only) == ["retired age app"]


def pairs(lender, shift):
    return zip(lender.values(shift), lender.values(), strict=True)


def test_one_bad_column_does_not_end_the_run(lender, command):
    lender.day(1)
    lender.load(2, age=[None] * 1000)
    lender.sql("ALTER TABLE loans DROP income")
    printed = command("run", "--direct", "--json", "--date", lender.date(2), status=1)
    assert '"factor":"score"' in printed
    (digest,) = (request.json["data"] for request in lender.hook.accepted)
    assert lender.lines(digest) == ["opened age", "opened factor_failed income"]
    assert "(missing) age bin" in digest["text"]


def test_a_factor_that_leaves_the_config_is_closed_and_not_called_repaired(lender):
    lender.day(1, income=0.4)
    lender.load(2)
    lender.sql("ALTER TABLE loans DROP income")
    assert lender.run(2) == ["opened factor_failed income"]
    del lender.monitor["factors"]["income"]
    assert lender.run(2) == ["retired income", "retired factor_failed income"]
    assert "taken out of the config" in lender.text


def test_what_is_open_is_told_to_the_first_channel(lender):
    channels = lender.settings.pop("channels")
    lender.day(1, age=0.4)
    lender.settings["channels"] = channels
    assert lender.day(2, age=0.4) == ["opened age"]


def test_alertmanager_hears_of_an_ending_during_a_silence(lender, alerts):
    with FakeAlertmanager() as fake:
        lender.settings["channels"]["am"] = fake.config
        lender.day(1, age=0.4)
        alerts("silence", "--for", "9d", "--reason", "migration")
        assert lender.day(2) == lender.day(3) == []
    assert "Resolved" in fake.texts[-1]


@pytest.mark.slow
def test_the_pipeline_fires_and_resolves_on_a_real_alertmanager(new_lender, real_alertmanager):
    lender = new_lender()
    lender.first_day, lender.seconds = date(2020, 1, 1), time.time()
    lender.settings["channels"] = {"am": real_alertmanager.config}
    lender.load(0)

    def firing(day, **shifts):
        lender.day(day, **shifts)
        assert not lender.summary.problems
        return sorted((a["labels"]["factor"], a["annotations"]["severity"]) for a in real_alertmanager.firing())

    assert firing(1, age=0.4, income=0.4) == [("age", "moderate"), ("income", "moderate")]
    assert firing(2, age=0.6) == [("age", "severe"), ("income", "moderate")]
    assert firing(3, age=0.6) == [("age", "severe")]
    del lender.monitor["factors"]["age"]
    assert firing(4) == []


def test_an_unseen_category_is_named(new_lender):
    lender = new_lender(factors=["product"], rows=100)
    lender.load(0, product=["a", "b"] * 50)
    assert lender.day(1, product=["a", "b", "c", "c"] * 25) == ["opened product"]
    assert "PSI 2.626" in lender.text
    assert "new value c (50 rows)" in lender.text


def test_a_value_that_was_rare_in_the_baseline_is_not_called_new(new_lender):
    lender, common = new_lender(factors=["shop"], rows=1020), [f"s{n}" for n in range(50)] * 20
    lender.load(0, shop=common + ["tail"] * 10 + ["end"] * 10)
    lender.day(1, shop=common[:500] + ["tail"] * 520)
    assert "Rare or absent in the baseline: tail (520 rows)" in lender.text
    assert "new value" not in lender.text


def test_a_value_that_fewer_than_ten_rows_share_is_never_named(new_lender):
    lender = new_lender(factors=["employer", "flag"], rows=100)
    lender.monitor |= {"segments": ["channel"], "alerts": {"segments": True, "min_rows": 1}}
    few = ["Private Ltd"] * 9
    lender.load(0, employer=few + ["bank"] * 91, flag=few + ["no"] * 91, channel=few + ["app"] * 91)
    new = ["Private Inc"] * 9 + ["shop"] * 2000 + ["bank"] * 2991
    lender.day(1, rows=5000, employer=new, flag=["no"] * 5000, channel=new[:9] + ["app"] * 4991)
    assert "new value shop" in lender.text
    assert "Flag value (rare value)" in lender.text
    assert b"Private" not in lender.hook.accepted[0].body


@pytest.mark.parametrize(
    ("before", "now", "psi", "words"),
    [
        ([1] * 50 + [0] * 4950, [0] * 5000, 0.05, "Flag value 1: 1% → 0%"),
        ({"every": 10}, {"every": 5}, 0.08, "Missing values: 10% → 20%"),
        ({}, {"every": 20, "becomes": -9999}, 0.02, "Below the baseline's minimum: 0% → 5%"),
        ({}, {"every": 25, "becomes": -1000}, None, "Placeholder value −1000: 0% → 4%"),
    ],
    ids=["flag", "missing", "undeclared sentinel", "declared sentinel"],
)
def test_a_broken_feed_alerts_by_default(new_lender, before, now, psi, words):
    lender = new_lender(factors=["x"], rows=5000)
    lender.monitor["factors"]["x"] = {} if psi else {"special": [-1000]}
    before, now = (given if isinstance(given, list) else lender.values(**given) for given in (before, now))
    lender.load(0, x=before)
    assert lender.day(1, x=now) == ["opened x"]
    assert words in lender.text
    assert psi is None or lender.digests[0]["notices"][0]["psi"] == pytest.approx(psi, abs=0.01)
    assert [lender.day(2, x=now), lender.day(3, x=before), lender.day(4, x=before)] == [[], [], ["resolved x"]]


def test_a_small_fall_of_a_score_alerts_with_the_approval_rate(new_lender):
    lender = new_lender(rows=5000)
    lender.settings["models"] = [{"name": "a_card", "score": "score", "cutoff": 0.485}]
    lender.load(0)
    assert lender.day(1, score=-0.3, age=-0.3) == ["opened score"]
    (notice,) = lender.digests[0]["notices"]
    assert notice["psi"] == pytest.approx(0.09, abs=0.005)
    assert "Score pass rate at cutoff 0.485: 30% → 20%" in lender.text


def test_three_hundred_chinese_factors_are_one_digest_that_says_how_many_more(new_lender):
    names = [f"近三个月贷款审批查询次数{number}" for number in range(300)]
    lender = new_lender(factors=names, rows=60)
    with FakeDingTalk() as dingtalk, FakeWeCom() as wecom:
        lender.settings |= {"language": "zh", "channels": {"a": dingtalk.config, "b": wecom.config}}
        lender.load(0, **dict.fromkeys(names, ["a", "b"] * 30))
        lender.day(1, **dict.fromkeys(names, ["a"] * 60))
    for robot in (dingtalk, wecom):
        (text,) = robot.texts
        assert f"另有 {300 - text.count('告警编号')} 项未列出" in text
