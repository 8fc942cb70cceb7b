"""Values that are updated in place are noticed, at a cost that does not grow with the window of a large table."""

import pytest

from psi_core.runs import verifying
from psi_monitor import Project
from tests.support.installation import day


@pytest.fixture
def week(site):
    site.monitor["segments"] = ["channel"]
    site.load(*range(10, 22))
    site.run(10)
    site.run(13)
    return site


def test_an_update_that_keeps_the_row_count_is_reported_by_the_next_run(week):
    week.sql(f"UPDATE loans SET age = age + 10 WHERE dt = '{day(11)}'")
    assert week.run(14).monitors[0].periods == [day(11), day(14)]
    assert week.digests[0]["title"].startswith("Severe PSI alert, already over: age")
    assert week.news == [("passed", "drift", "age")]
    assert week.read("SELECT period_start, factor FROM psi_replaced") == [(str(day(11)), "age")]


def test_rows_that_only_move_to_another_segment_are_counted_again(week):
    week.sql(f"UPDATE loans SET channel = 'app' WHERE dt = '{day(12)}'")
    week.run(14)
    found = week.results("--factor", "age", "--start", day(12), "--end", day(12))
    assert [(result["segment"], result["rows"]) for result in found] == [(None, 300), ({"channel": "app"}, 300)]


def test_periods_that_have_not_changed_are_not_stored_again(week):
    before = week.read("SELECT counted_at FROM psi_periods ORDER BY period_start")
    week.run(14)
    assert week.read("SELECT counted_at FROM psi_periods ORDER BY period_start")[:-1] == before


@pytest.mark.parametrize(("runs", "last"), [([14, 15, 16, 17], 18), ([], 21)])
def test_a_large_period_is_counted_once_more_in_the_last_run_that_looks_at_it(week, monkeypatch, runs, last):
    monkeypatch.setattr(verifying, "_CHEAP_VALUES", 1)
    week.sql(f"UPDATE loans SET age = age + 10 WHERE dt = '{day(11)}'")
    for number in runs:
        week.run(number)
    assert week.news == []
    week.run(last)
    assert week.news == [("passed", "drift", "age")]


def test_a_backfill_before_the_run_does_not_cost_a_large_period_its_second_count(week, monkeypatch):
    monkeypatch.setattr(verifying, "_CHEAP_VALUES", 1)
    week.run(17)
    week.sql(f"UPDATE loans SET age = age + 10 WHERE dt = '{day(11)}'")
    week.backfill(18, 18)
    week.run(18)
    assert week.news == [("passed", "drift", "age")]


def test_a_decision_that_is_changed_later_changes_the_approval_rate(site):
    site.settings["models"] = [
        {"name": "card", "score": "income", "decision": {"column": "channel", "approved": ["app"]}}
    ]
    site.load(10, 11)
    site.run(10)
    site.sql(f"UPDATE loans SET channel = 'app' WHERE dt = '{day(10)}'")
    site.run(11)
    found = Project(site.path).results("income")
    assert [tuple(entry.result.approvals.approved) for entry in found] == [(300, 300), (150, 300)]
