"""History is not overwritten by accident, and configs that share one keep to their own."""

import copy
import json
import time

import pytest
import sqlalchemy as sa

from psi_core.history.database import History
from psi_core.runs.recounting import has_lost_rows
from psi_core.warehouse.source import Source
from psi_monitor import Project
from tests.support.installation import command, day, history_url, morning_after
from tests.support.services import Answer, FakeAlertmanager, FakeWebhook

__all__ = ["history_url"]
COUNTS = "SELECT period_start, factor, segment_value, comparison, current_counts FROM psi_history ORDER BY 1, 2, 3, 4"


def purge(site, before):
    site.sql(f"DELETE FROM loans WHERE dt < '{day(before)}' AND rowid % 30 > 0")


@pytest.fixture
def week(site):
    site.load(*range(10, 18))
    site.run(10)
    site.run(17)
    return site


def test_a_purge_leaves_stored_results_alone(week):
    before = week.read(COUNTS)
    purge(week, 17)
    assert week.backfill(10, 17).problems == week.run(17).problems == []
    assert (week.read(COUNTS), week.news) == (before, [])


def test_a_new_factor_is_not_fitted_on_the_remains_unless_asked(week):
    purge(week, 17)
    week.monitor["factors"]["channel"] = {}
    assert "Only 100 of the baseline's 3,000 rows" in week.run(17).problems[0]
    assert week.cli("baseline", "fit", "channel", "--reason", "small", "--direct", after=17).status == 0
    assert week.run(17).problems == []


def test_a_factor_that_fails_while_the_latest_period_is_kept_is_notified_once(week):
    purge(week, 18)
    week.monitor["factors"]["channel"] = {}
    assert week.run(17).problems == week.run(17).problems != []
    assert week.news == [("opened", "factor_failed", "channel")]


@pytest.mark.parametrize(
    ("before", "rows", "lost"),
    [(300, 290, False), (300, 150, True), (300, 3, True), (600, 300, False), (900, 300, False), (900, 9, True)],
)
def test_a_repaired_double_load_is_no_loss(before, rows, lost):
    stored = {day(n): 300 for n in range(10)} | {day(5): before}
    assert has_lost_rows(day(5), rows, stored, force=False) == lost


def test_thin_days_after_a_period_do_not_make_its_loss_a_repair():
    stored = {day(n): 600 if n < 3 else 200 for n in range(10)}
    assert [has_lost_rows(day(n), 256, stored, force=False) for n in range(3)] == [True] * 3


@pytest.mark.parametrize(("purged", "rows"), [(True, 900), (False, 310)])
def test_a_large_day_that_shrinks_is_a_repair_unless_the_day_before_has_lost_its_rows(week, purged, rows):
    week.load(15, rows=900)
    week.run(17)
    purge(week, 16 if purged else 0)
    week.load(15, rows=310)
    assert (week.run(17).problems, week.rows_by_day()[15]) == ([], rows)


def test_a_replaced_count_can_be_put_back_for_90_days(site, history_url):
    site.settings["history"] = history_url
    site.monitor |= {"segments": ["channel"], "comparisons": ["previous"]}
    site.load(10, 11, 12)
    site.backfill(10, 12)
    before = site.read(COUNTS)
    site.backfill(10, 12, force=True)
    assert "No replaced" in site.cli("restore").out
    for rows in (100, 50):
        site.load(11, rows=rows)
        site.backfill(10, 12, force=True)
    assert site.rows_by_day()[11] == 50
    assert str(day(11)) in site.cli("restore").out
    assert "has its 300 rows" in site.cli("restore", "--start", day(10), "--end", day(12), "--back", 2).out
    site.backfill(10, 12)
    assert site.read(COUNTS) == before
    site.cli("restore", "--start", day(11))
    assert site.rows_by_day()[11] == 50
    site.run(491)
    assert site.cli("restore", "--start", day(11)).status == 2


@pytest.mark.parametrize("change", ["date_column", "query", "table"])
def test_a_source_that_means_something_else_is_refused_until_adopted(week, change):
    week.sql("ALTER TABLE loans ADD decided TEXT")
    week.sql("UPDATE loans SET decided = date(dt, '+' || (rowid % 7 = 0 OR age > 60) || ' day')")
    week.sql("CREATE TABLE cards AS SELECT dt, age + 1 AS age, income, product FROM loans")
    source = week.monitor["source"]
    week.monitor |= {
        "date_column": {"date_column": "decided"},
        "query": {"source": {"url": source["url"], "query": "SELECT * FROM loans WHERE age < 55"}},
        "table": {"source": source | {"table": "cards"}},
    }[change]
    before = week.read(COUNTS)
    for summary in (week.run(17), week.backfill(10, 17, force=True)):
        assert "psi-monitor adopt" in summary.problems[0]
    assert (week.read(COUNTS), week.news) == (before, [("opened", "run_failed", None)])
    assert week.cli("adopt").status == 0
    assert week.backfill(10, 17, force=True).problems == []
    assert week.read(COUNTS) != before


def test_a_table_can_be_moved(week):
    week.load(17, 18, rows=330)
    week.sql("ALTER TABLE loans RENAME TO applications")
    week.monitor["source"]["table"] = "applications"
    assert (week.run(18).problems, week.rows_by_day()[17]) == ([], 330)


@pytest.fixture
def other(site):
    """A second config in the same folder, with its own receiver behind the same channel name."""
    with FakeWebhook() as hook:
        settings = copy.deepcopy(site.settings) | {"channels": {"hook": hook.config}}

        def cli(*arguments, after):
            (site.folder / "other.yaml").write_text(json.dumps(settings))
            return command(*arguments, "-c", site.folder / "other.yaml", now=morning_after(after))

        cli.hook, cli.settings, cli.monitor = hook, settings, settings["monitors"][0]
        yield cli


def test_a_copied_config_on_another_table_touches_nothing_of_the_first(week, other):
    week.load(18, older=10)
    week.run(18)
    week.sql("CREATE TABLE cards AS SELECT dt, age + 1 AS age, income, product FROM loans")
    other.monitor["source"]["table"] = "cards"
    tables = [COUNTS, *(f"SELECT * FROM psi_{name}" for name in ("runs", "incidents", "periods", "baselines"))]
    before = list(map(week.read, tables))
    assert "give the monitor a new `name`" in other("run", "--direct", after=30).err
    assert other("baseline", "fit", "--reason", "x", "--direct", after=18).status == 2
    assert other("alerts", "ack", "*", "--note", "x", after=18).status == 2
    assert "another config" in other("prune", "--before", day(18), "--all", after=18).err
    assert "another config" in other("restore", "--start", day(17), after=18).err
    assert list(map(week.read, tables)) == before
    assert ["new `name`" in text for text in other.hook.texts] == [True]
    assert (week.cli("status", after=18).status, other("status", after=18).status) == (0, 1)
    assert other("adopt", after=18).status == 0
    assert (week.cli("status", after=18).status, other("status", after=18).status) == (1, 0)


def test_each_config_keeps_its_own_messages_and_silences(site, other):
    other.monitor["name"] = "cards"
    site.load(10, older=10)
    other("alerts", "silence", "--for", "9d", "--reason", "ours", after=10)
    site.hook.always = Answer(410)
    site.run(10)
    assert other("run", "--direct", after=10).status == other("status", after=10).status == 0
    assert "Discarded 0" in other("alerts", "discard", "hook", after=10).out
    assert "ours" not in site.cli("alerts", "list", "--all", after=10).out
    assert "ours" in other("alerts", "list", "--all", after=11).out.partition("Log")[2]
    assert [line.action for line in Project(site.path).log()] == ["opened"]
    assert site.cli("alerts", "unsilence", 1, after=10).status == 2
    site.hook.always = None
    site.run(10)
    assert (site.news, other.hook.requests) == ([("opened", "drift", "age")], [])


def test_the_incidents_of_a_monitor_that_left_are_shown_and_can_be_closed(site, other):
    with FakeAlertmanager() as manager:
        site.settings["channels"]["manager"] = manager.config
        site.load(10, older=10)
        site.run(10)
        site.monitor["name"], other.monitor["name"] = "new", "cards"
        assert "loans has left the config" in site.cli("status", after=10).out
        assert other("status", "--json", after=10).json["departed"] == {}
        assert other("alerts", "retire", "loans", after=10).status == 2
        assert "Closed 1" in site.cli("alerts", "retire", "loans", after=10).out
    assert site.cli("status", "--json", after=10).json["departed"] == {}
    firing, ended = (request.json[0] for request in manager.accepted)
    assert (ended["labels"], ended["endsAt"] < firing["endsAt"]) == (firing["labels"], True)


@pytest.mark.slow
def test_a_mysql_history_outlasts_a_slow_source(site, mariadb, monkeypatch):
    url = site.settings["history"] = mariadb.new_database()
    site.load(10)
    query, pauses = Source.query, [2.5]
    monkeypatch.setattr(Source, "query", lambda *given: time.sleep(pauses.pop() if pauses else 0) or query(*given))
    with History(url) as admin:
        admin.write(sa.text("SET GLOBAL wait_timeout = 1"))
        try:
            assert site.run(10).problems == []
        finally:
            admin.write(sa.text("SET GLOBAL wait_timeout = 28800"))


@pytest.mark.parametrize("has_healthy_monitor", [False, True])
def test_an_error_in_a_copied_config_does_not_fail_the_first_ones_status(week, other, has_healthy_monitor):
    week.load(18)
    week.run(18)
    if has_healthy_monitor:
        other.settings["monitors"].append(other.monitor | {"name": "cards"})
    other.monitor["source"] = {"url": "${PSI_TEST_UNSET}", "table": "cards"}
    assert other("run", "--direct", after=18).status == 2
    assert week.cli("status", after=18).status == 0
