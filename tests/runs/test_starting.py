"""A run that cannot start tells someone, and monitors do not wait for or fail with each other."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
import yaml

from psi_core.history.database import History
from tests.support.installation import command, day, morning_after
from tests.support.prefect_site import eventually
from tests.support.services import Answer, FakeWebhook

DRIFT, FAILED = ("opened", "drift", "age"), ("opened", "run_failed", None)


@pytest.fixture
def two(site):
    site.other = site.monitor | {"name": "cards"}
    site.settings["monitors"].insert(0, site.other)
    site.load(10)
    site.run(10)
    site.load(11, older=10)
    return site


@pytest.mark.parametrize("fault", [{"segmnets": ["a"]}, {"source": {"url": "${PSI_TEST_UNSET}", "table": "loans"}}])
def test_an_error_in_one_monitor_stops_only_that_one(two, fault):
    two.other |= fault
    assert two.cli("run", "--direct", "-m", "loans", after=11).status == 0
    assert two.news == [DRIFT]
    ran = two.cli("run", "--direct", after=11)
    assert (ran.status, "monitors[0]" in ran.err) == (2, True)
    (notice,) = two.digests[-1]["notices"]
    assert (notice["monitor"], "monitors[0]" in notice["error"]) == ("cards", True)
    assert two.cli("status", after=10).status != 0


@pytest.mark.parametrize("typo", ["timzone: UTC\n", "history: ${PSI_TEST_UNSET}\n", "models: [a: b: c\n"])
def test_an_error_that_stops_everything_is_sent_where_a_channel_can_be_read(two, typo):
    settings = {key: two.settings[key] for key in ("monitors", "channels")}
    (two.folder / "psi.yaml").write_text(typo + yaml.safe_dump(settings))
    assert command("run", "--direct", "-c", two.folder / "psi.yaml", now=morning_after(11)).status == 2
    assert set(two.news) == {FAILED}
    assert not (two.folder / "psi-history.db").exists()
    assert "Incident" not in two.digests[0]["text"]


def test_the_messages_of_a_channel_with_an_error_wait_until_it_is_mended(two, monkeypatch):
    with FakeWebhook() as second:
        two.settings["channels"]["second"] = second.config | {"url": "${PSI_TEST_SECOND}"}
        assert two.cli("run", "--direct", after=11).status == 2
        assert two.news == [FAILED, DRIFT, DRIFT]
        monkeypatch.setenv("PSI_TEST_SECOND", second.url)
        assert two.cli("run", "--direct", after=11).status == 0
    assert [len(request.json["data"]["notices"]) for request in second.accepted] == [2]


def test_a_prefect_server_that_is_down_is_told(two):
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with FakeWebhook() as gone:
        pass
    with temporary_settings({PREFECT_API_URL: f"http://127.0.0.1:{gone.port}/api"}):
        assert two.cli("run", after=11).status == 1
    assert "does not answer" in two.digests[0]["notices"][0]["error"]


def test_a_stop_is_told_once_then_weekly_and_so_is_its_end(two):
    def run(after):
        two.hook.accepted.clear()
        two.cli("run", "--direct", after=after)
        notices = [n for digest in two.digests for n in digest["notices"] if n["kind"] == "run_failed"]
        return [(notice["event"], notice["monitor"]) for notice in notices]

    two.other["segmnets"] = ["a"]
    two.hook.always = Answer(404)
    assert run(11) == []
    two.hook.always = None
    assert [run(after) for after in (11, 11, 17, 18)] == [[("opened", "cards")], [], [], [("ongoing", "cards")]]
    del two.other["segmnets"]
    assert [run(18), run(18)] == [[("resolved", "cards")], []]
    two.settings["heartbeat"] = "nowhere"
    assert [run(18), run(18)] == [[("opened", "psi.yaml")], []]
    del two.settings["heartbeat"]
    assert [run(18), run(18)] == [[("resolved", "psi.yaml")], []]


@pytest.mark.slow
@pytest.mark.parametrize("fault", [{"timzone": "UTC"}, {"history": "sqlite:////dev/null/history.db"}])
def test_a_stop_fires_in_alertmanager_until_it_is_mended(two, fault, real_alertmanager):
    def stopped():
        alerts = [alert["labels"] for alert in real_alertmanager.firing()]
        return sorted(labels["monitor"] for labels in alerts if labels["alertname"] == "PsiRunFailed")

    two.settings["channels"] = {"pager": real_alertmanager.config}
    sound, now = dict(two.settings), datetime.now(UTC)
    two.settings |= fault
    assert command("run", "--direct", "-c", two.path, now=now).status
    assert stopped() == ["cards", "loans"]
    two.settings = sound
    command("run", "--direct", "-c", two.path, now=now)
    assert stopped() == []


def run_until_told(site, release):
    """Runs while a monitor is held up. It is released once a digest has come."""
    with ThreadPoolExecutor() as pool:
        running = pool.submit(site.run, 11)
        try:
            eventually(lambda: site.news or running.done())
        finally:
            release()
        assert running.result().problems == []
    return [[notice["monitor"] for notice in digest["notices"]] for digest in site.digests]


def test_a_monitor_that_waits_for_its_data_holds_up_no_other(two):
    two.sql("CREATE TABLE landed (dt TEXT)")
    two.other["ready"] = {"query": "SELECT COUNT(*) FROM landed WHERE dt = '{end}'", "every": "0.1s"}
    land = partial(two.sql, "INSERT INTO landed VALUES (?)", (str(day(11)),))
    assert run_until_told(two, land) == [["loans"], ["cards"]]


def test_a_monitor_that_is_being_backfilled_holds_up_no_other(two, monkeypatch):
    monkeypatch.setattr("flows.pipeline._GRACE", timedelta())
    with History(two.settings["history"]) as history, ExitStack() as held:
        held.enter_context(history.monitor_lock("cards"))
        assert run_until_told(two, held.close) == [["loans"], ["cards"]]


@pytest.mark.slow
def test_a_table_that_hangs_for_the_first_time_holds_up_no_other_monitor(two, postgres, monkeypatch):
    import psycopg

    monkeypatch.setattr("flows.pipeline._GRACE", timedelta())
    url = postgres.new_database()
    with psycopg.connect(url) as warehouse:
        warehouse.execute("CREATE TABLE loans (dt TEXT, age FLOAT8, income FLOAT8, product TEXT, channel TEXT)")
        warehouse.cursor().executemany("INSERT INTO loans VALUES (%s, %s, %s, %s, %s)", two.sql("SELECT * FROM loans"))
        warehouse.commit()
        two.other["source"] = {"url": url, "table": "loans"}
        warehouse.execute("LOCK TABLE loans")
        assert run_until_told(two, warehouse.rollback) == [["loans"], ["cards"]]


@pytest.mark.parametrize(
    "spoilt", ["NULL", "''", "'2026-1-12'", "replace(dt, '-', '/')", "replace(dt, '-', '')", "'31/01/2026'"]
)
def test_new_rows_that_fall_in_no_period_are_told(site, spoilt):
    site.load(10)
    assert site.run(10).problems == []
    site.load(11)
    site.sql(f"UPDATE loans SET dt = {spoilt} WHERE dt = '{day(11)}' AND rowid % 10 < 3")
    for _ in range(2):
        assert "90 new rows have no date in dt" in site.run(11).problems[0]
    site.load(12)
    assert site.run(12).problems == []
    assert site.news == [FAILED, ("resolved", "run_failed", None)]
    (statements,) = site.read("SELECT statements FROM psi_runs ORDER BY id DESC")[0]
    query = next(sql for sql in statements.split(";") if "`dt` IS NULL" in sql)
    assert not [step for *_, step in site.sql(f"EXPLAIN QUERY PLAN {query}") if step == "SCAN loans"]


def test_fail_on_leaves_out_old_breaches_that_were_only_checked_again(site):
    site.load(10, older=10)
    site.load(11, 12)
    assert site.cli("run", "--direct", "--fail-on", "severe", after=10).status == 3
    ran = site.cli("run", "--direct", "--json", "--fail-on", "severe", after=11)
    assert (ran.status, {result["period"] for result in ran.json}) == (0, {str(day(11))})
    site.load(11, rows=400, older=10)
    assert site.cli("run", "--direct", "--fail-on", "severe", after=12).status == 3


@pytest.mark.parametrize(
    ("route", "problem"),
    [
        ({"factors": ["aeg"]}, "No factor matches 'aeg'. Did you mean 'age'?"),
        ({"segments": ["chanel=app"]}, "No segment column matches 'chanel'"),
        ({"monitors": ["loans"]}, "No route takes the alerts of cards"),
    ],
)
def test_check_fails_on_a_route_that_would_lose_alerts(two, route, problem):
    two.settings["routes"] = [{"channels": ["hook"], "factors": ["a*"]}]
    assert two.cli("check", after=10).status == 0
    two.settings["routes"] = [{"channels": ["hook"], **route}]
    ran = two.cli("check", after=10)
    assert (ran.status, problem in ran.err + ran.out) == (2, True)


def test_status_fails_after_a_run_that_could_start_no_monitor(site, monkeypatch):
    site.load(10)
    site.run(10)
    url, site.monitor["source"]["url"] = site.monitor["source"]["url"], "${PSI_TEST_WAREHOUSE}"
    assert site.cli("run", "--direct", after=10).status == 2
    status = site.cli("status", "--json", after=10)
    assert (status.status, "PSI_TEST_WAREHOUSE is not set" in status.out) == (1, True)
    monkeypatch.setenv("PSI_TEST_WAREHOUSE", url)
    assert site.cli("run", "--direct", after=10).status == site.cli("status", after=10).status == 0


def test_broken_yaml_among_the_channels_is_sent_to_those_above_it(two):
    settings = {key: two.settings[key] for key in ("monitors", "channels")}
    text = yaml.safe_dump(settings, sort_keys=False) + "  new: {type: webhook, url: ${HOOK_URL}}\n"
    (two.folder / "psi.yaml").write_text(text)
    assert command("run", "--direct", "-c", two.folder / "psi.yaml", now=morning_after(11)).status == 2
    assert set(two.news) == {FAILED}
