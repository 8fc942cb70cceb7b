import logging
from unittest.mock import patch

import pytest

from flows.pipeline import execute
from psi_core.logs import ROOT_LOGGER
from psi_core.runs import counting
from psi_core.runs.planning import Request
from psi_core.runs.readiness import is_ready
from tests.support.installation import day, morning_after


def test_one_bad_column_does_not_end_the_run(site):
    site.backfill(9, 9)
    site.load(10)
    site.sql(f"UPDATE loans SET age = NULL WHERE dt = '{day(10)}'")
    site.sql("ALTER TABLE loans DROP COLUMN income")
    ran = site.cli("run", "--direct", "--json", after=10)
    assert ran.status == 1
    assert "income: The source has no column 'income'" in ran.err
    assert {r["factor"]: r["severity"] for r in ran.json} == {"age": "severe", "product": "stable"}
    assert sorted(site.news) == [("opened", "drift", "age"), ("opened", "factor_failed", "income")]
    (age,) = (notice for notice in site.digests[0]["notices"] if notice["factor"] == "age")
    assert [b["kind"] for b in age["bins"] if b["rank"] == 1] == ["missing"]


def test_one_broken_monitor_does_not_stop_the_others(site):
    broken = site.monitor | {"name": "cards", "source": site.monitor["source"] | {"table": "gone"}}
    site.settings["monitors"].insert(0, broken)
    site.load(10)
    ran = site.cli("run", "--direct", after=10)
    assert (ran.status, site.rows_by_day()) == (1, {10: 300})
    assert "cards: " in ran.err
    assert site.news == [("opened", "run_failed", None)]


def test_an_unfinished_month_does_not_stop_a_daily_monitor(site):
    site.settings["monitors"].insert(0, site.monitor | {"name": "monthly", "period": "month"})
    site.load(10)
    summary = execute(site.config, Request("run", day(10), day(10), force=True), morning_after(10))
    assert ["not over yet" in problem for problem in summary.problems] == [True]
    assert site.rows_by_day() == {10: 300}


def test_after_downtime_one_run_fills_the_gap_and_sends_one_digest(site):
    site.load(10, 11, 12)
    site.load(13, 14, 15, older=10)
    site.run(10)
    for _ in range(3):
        assert site.run(15).problems == []
    assert list(site.rows_by_day()) == [10, 11, 12, 13, 14, 15]
    assert (len(site.digests), site.news) == (1, [("opened", "drift", "age")])


def test_a_run_goes_on_from_a_recent_backfill_but_not_from_an_old_one(site):
    site.load(10, 11, 12, 13, 60)
    site.settings["monitors"].append(site.monitor | {"name": "later"})
    site.backfill(10, 11)
    execute(site.config, Request("run"), morning_after(13), ["loans"])
    execute(site.config, Request("run"), morning_after(60), ["later"])
    assert site.read("SELECT monitor, COUNT(*) FROM psi_periods GROUP BY monitor") == [("later", 3), ("loans", 4)]


def test_what_is_past_the_catch_up_limit_is_named_and_left_to_a_backfill(site):
    site.monitor |= {"catch_up": 3, "recheck": 2}
    site.load(*range(10, 21))
    site.run(10)
    assert f"from {day(11)} until before {day(18)} are past `catch_up`" in site.cli("run", "--direct", after=20).err
    assert list(site.rows_by_day()) == [10, 18, 19, 20]
    status = site.cli("status", "--json", after=20)
    assert status.status == 1
    assert f"backfill --start {day(11)} --end {day(17)}" in status.json["monitors"][0]["problem"]
    site.backfill(11, 17)
    assert site.cli("status", after=20).status == 0


def test_periods_in_which_a_factor_failed_are_filled_once_it_is_mended(site):
    site.monitor["recheck"] = 1
    site.load(*range(10, 16))
    site.run(10)
    site.sql("ALTER TABLE loans RENAME income TO salary")
    site.run(14)
    site.sql("ALTER TABLE loans RENAME salary TO income")
    assert site.run(15).problems == []
    assert list(site.rows_by_day("income")) == [10, 11, 12, 13, 14, 15]
    assert [event for event, *_ in site.news] == ["opened", "resolved"]


def test_a_run_before_the_data_gives_one_notice_and_the_next_fills_the_day(site):
    site.run(10)
    site.run(10)
    assert (site.news, site.results()) == ([("opened", "no_data", None)], [])
    site.load(10, 11)
    site.run(11)
    assert site.rows_by_day() == {10: 300, 11: 300}
    assert site.news[1:] == [("resolved", "no_data", None)]


def test_late_rows_that_a_backfill_brought_are_judged_by_the_next_run(site):
    site.run(10)
    site.load(10, older=10)
    site.backfill(10, 10)
    assert len(site.news) == 1
    site.run(10)
    assert ("opened", "drift", "age") in site.news


def test_only_recent_periods_are_checked_for_late_rows(site):
    site.monitor["recheck"] = 2
    site.load(*range(10, 15))
    site.run(10)
    site.run(13)
    site.load(11, 12, rows=350)
    site.run(14)
    assert site.rows_by_day() == {10: 300, 11: 300, 12: 350, 13: 300, 14: 300}


def test_rows_that_came_during_a_long_outage_are_found(site):
    site.monitor["recheck"] = 2
    site.run(10)
    site.load(*range(10, 16))
    site.run(15)
    assert list(site.rows_by_day()) == [10, 11, 12, 13, 14, 15]


def test_data_repaired_in_place_corrects_its_incident(site):
    site.load(10, older=10)
    site.run(10)
    site.load(10, 11)
    site.run(11)
    assert {result["severity"] for result in site.results("--factor", "age")} == {"stable"}
    assert site.news == [("opened", "drift", "age"), ("corrected", "drift", "age")]


def test_duplicates_removed_after_a_day_without_rows_are_recounted(site):
    site.load(11, rows=600)
    site.run(11)
    site.load(11, 12)
    site.run(12)
    assert site.rows_by_day() == {11: 300, 12: 300}


@pytest.mark.parametrize("force", [False, True])
def test_wholly_and_partly_expired_months_keep_their_results(site, force):
    site.monitor["period"] = "month"
    site.load(31, 45, 59, 75)
    site.backfill(0, 89)
    site.drop(*range(40), 75)
    ran = site.cli("backfill", "--direct", "--start", day(0), "--end", day(89), *["--force"] * force)
    assert f"lost rows of {2 if force else 3} periods" in ran.err
    assert site.rows_by_day() == {0: 3000, 31: 600, 59: 300 if force else 600}
    site.cli("run", "--direct", "--date", day(31))
    assert site.rows_by_day()[31] == 300


def test_a_partly_expired_day_is_recounted_only_by_force(site):
    site.load(10)
    site.backfill(10, 10)
    site.drop(*range(10))
    site.load(10, rows=100)
    site.run(10)
    assert site.rows_by_day() == {10: 300}
    site.backfill(10, 10, force=True)
    assert site.rows_by_day() == {10: 100}


@pytest.fixture
def flagged(site):
    site.sql("CREATE TABLE landed (dt TEXT)")
    site.monitor["ready"] = {"query": "SELECT COUNT(*) FROM landed WHERE dt = '{end}'", "every": "0.01s", "wait": "0s"}
    site.load(10, 11, 12, 13)
    return site


def test_a_run_waits_until_the_data_is_ready(flagged, monkeypatch):
    answers = []

    def land_after_the_third(*question):
        answers.append(is_ready(*question))
        if len(answers) == 3:
            flagged.sql("INSERT INTO landed VALUES (?)", (str(day(10)),))
        return answers[-1]

    monkeypatch.setattr("psi_core.runs.readiness.is_ready", land_after_the_third)
    monkeypatch.setattr("flows.turns._SECONDS_BETWEEN_LOOKS", 0.01)
    flagged.monitor["ready"] |= {"every": "0.01s", "wait": "2h"}
    assert flagged.run(10).problems == []
    assert (answers[:4], flagged.rows_by_day()) == ([False, False, False, True], {10: 300})


def test_periods_that_are_ready_are_counted_while_later_ones_are_not(flagged):
    assert "still not ready" in flagged.run(10).problems[0]
    flagged.sql("INSERT INTO landed VALUES (?)", (str(day(11)),))
    assert f"{day(12)} was still not ready" in flagged.run(13).problems[0]
    assert list(flagged.rows_by_day()) == [10, 11]
    flagged.sql("INSERT INTO landed VALUES (?)", (str(day(13)),))
    assert flagged.run(13).problems == []
    assert list(flagged.rows_by_day()) == [10, 11, 12, 13]
    assert flagged.news == [("opened", "run_failed", None), ("resolved", "run_failed", None)]


def test_a_backfill_resumes_where_it_stopped(site, caplog):
    def interrupt(record):
        raise KeyboardInterrupt

    site.load(*range(10, 160), rows=20, older=20)
    caplog.set_level("INFO")
    with patch.object(counting.log, "filters", [interrupt]), pytest.raises(KeyboardInterrupt):
        site.backfill(10, 159)
    assert len(site.rows_by_day()) == 122
    logging.getLogger(ROOT_LOGGER).propagate = True
    site.backfill(10, 159)
    assert [record.progress for record in caplog.records if hasattr(record, "progress")] == [("loans", 28, 28)]
    assert len(site.rows_by_day()) == 150
    assert site.read("SELECT outcome FROM psi_runs ORDER BY id") == [("interrupted",), ("ok",)]
    assert (site.digests, site.read("SELECT * FROM psi_incidents")) == ([], [])


def test_only_force_recounts_a_period_whose_row_count_is_the_same(site):
    site.load(10)
    site.backfill(10, 10)
    site.load(10, older=10)
    for force, severity in [(False, "stable"), (True, "severe")]:
        site.backfill(10, 10, force=force)
        assert site.results("--factor", "age")[0]["severity"] == severity


def test_a_backfill_applies_changed_thresholds(site):
    site.load(10, older=10)
    site.backfill(10, 10)
    site.monitor["thresholds"] = {"severe": 5}
    site.backfill(10, 10)
    assert site.read("SELECT severity FROM psi_history WHERE factor = 'age'") == [("moderate",)]
