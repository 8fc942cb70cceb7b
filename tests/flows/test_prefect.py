"""`run`, `backfill` and `baseline fit` through Prefect, with the temporary server."""

import json
import signal
import threading
from contextlib import ExitStack

import pytest

from psi_core.history.database import History
from psi_monitor.demo.receivers import free_port
from tests.support.prefect_site import Site, day, eventually, monitor
from tests.support.services import HANG, TOKEN, Answer, FakeWebhook

pytestmark = pytest.mark.slow
PASSWORD = "Wh-pa55word-91"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("prefect")


@pytest.fixture
def site(tmp_path, home):
    return Site(tmp_path, home)


def test_runs_at_once_on_a_new_prefect_home_all_finish_and_alert_once(site):
    name = "贷款 {a}/<b>"
    with FakeWebhook() as hook, ExitStack() as stack:
        site.configure(monitor(name), channels={"hook": hook.config})
        options = [[], [], ["--fail-on", "severe"]]
        runs = [stack.enter_context(site.started("run", "--json", "--date", day(-2), *more)) for more in options]
        assert [run.wait() for run in runs] == [0, 0, 3], [run.stderr for run in runs]
    assert len(hook.accepted) == 1
    assert runs[0].json == runs[1].json == site.run("history", "--json").json
    for line in "".join(run.stderr for run in runs).splitlines():
        assert line.startswith((name, "Sent the alert", "Waiting for another run"))

    ours = f"SELECT id FROM flow_run WHERE parameters LIKE '%{site.folder.name}%'"
    assert site.prefect(f"SELECT state_type FROM flow_run WHERE id IN ({ours})") == [("COMPLETED",)] * 3
    assert (f"count {name}",) in site.prefect("SELECT name FROM task_run")
    # It is logged from a delivery thread.
    assert ("Sent the alert to hook.",) in site.prefect(f"SELECT message FROM log WHERE flow_run_id IN ({ours})")
    stored = site.prefect(f"SELECT data FROM artifact WHERE type = 'table' AND flow_run_id IN ({ours})")
    worst, other = json.loads(json.loads(stored[0][0]))
    assert (worst["factor"], worst["severity"], worst["rows"]) == ("age", "severe", 400)
    assert (other["monitor"], other["factor"]) == ("贷款 {a}/＜b＞", "［x］(http：//a․example) ＜b＞")


def test_failed_steps_fail_the_flow_as_with_direct_and_leave_no_secret_with_prefect(site):
    down = {"url": f"postgresql://psi:{PASSWORD}@127.0.0.1:{free_port()}/risk", "table": "loans", "retries": 0}
    with FakeWebhook() as hook:
        hook.always = Answer(404, f"Cannot POST {hook.url}")
        site.configure(monitor("down", source=down), monitor(), channels={"hook": hook.config})
        flow = site.run("run", "--json", "--debug")
        direct = site.run("run", "--json", "--direct")
    assert flow.status == direct.status == 1
    assert flow.json == direct.json != []
    assert "Flow run" in flow.stderr
    [(state,)] = site.prefect(f"SELECT state_type FROM flow_run WHERE parameters LIKE '%{site.folder.name}%'")
    assert state == "FAILED"
    assert ("deliver", "FAILED") in site.prefect("SELECT name, state_type FROM task_run")
    records = site.prefect_records()
    assert "Cannot POST" in records
    assert "down failed" in records
    for secret in (PASSWORD, TOKEN, hook.secret):
        assert secret not in records + flow.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL], ids=lambda number: number.name)
def test_a_stopped_run_leaves_no_process(site, number):
    with FakeWebhook() as hook:
        hook.always = HANG
        site.configure(monitor(), channels={"hook": hook.config})
        with site.started("run") as run:
            run.until(lambda: hook.requests)
            # Delivery finishes the post that is under way before it stops.
            threading.Timer(1, hook.stopped.set).start()
            survivors = run.survivors_of(number)
    if number == signal.SIGKILL:
        eventually(lambda: not survivors())
        return
    assert (run.status, survivors()) == (130, [])
    assert "Traceback" not in run.stderr
    assert site.prefect("SELECT state_type FROM flow_run ORDER BY created")[-1] == ("CRASHED",)


def test_a_profile_that_names_a_server_is_obeyed_even_when_that_is_down(tmp_path):
    site, port = Site(tmp_path, tmp_path), free_port()
    site.configure(monitor())
    url = f"http://me:{PASSWORD}@127.0.0.1:{port}/api"
    (tmp_path / "profiles.toml").write_text(f'active = "work"\n[profiles.work]\nPREFECT_API_URL = "{url}"')
    run = site.run("run")
    [line] = run.stderr.splitlines()
    assert run.status == 1
    assert f"me:***@127.0.0.1:{port}/api does not answer" in line


def test_a_profile_that_forbids_temporary_servers_is_obeyed(tmp_path):
    site = Site(tmp_path, tmp_path)
    site.configure(monitor())
    (tmp_path / "profiles.toml").write_text('active = "a"\n[profiles.a]\nPREFECT_SERVER_EPHEMERAL_ENABLED = "false"')
    run = site.run("run")
    assert (run.status, "--direct" in run.stderr) == (2, True)
    assert not (tmp_path / "prefect.db").exists()


def test_a_flow_returns_its_summary_and_a_failed_one_carries_it(site):
    down = {"url": f"postgresql://psi:{PASSWORD}@127.0.0.1:{free_port()}/risk", "table": "loans", "retries": 0}
    site.configure(monitor(), monitor("down", source=down))
    script = f"""
import httpx
from pytest import raises
from websockets import ConnectionClosed
from websockets.sync.client import connect
from flows.prefect_flows import daily
from flows.scheduling.server import configured_url, prefect_server
with prefect_server():
    assert httpx.post(f"{{configured_url()}}/flows/filter", json={{}}).status_code == 401
    url = f"ws{{configured_url()[4:]}}/events/out"
    with connect(url, subprotocols=["prefect"]) as events, raises(ConnectionClosed):
        events.send('{{"type": "auth", "token": "admin:wrong"}}')
        assert "auth_success" not in events.recv()
        events.recv()
    summary = daily({str(site.folder / "psi.yaml")!r}, ["loans"], {day(-2)!r})
    print([str(period) for period in summary.monitors[0].periods], summary.problems)
    try:
        daily({str(site.folder / "psi.yaml")!r})
    except Exception as error:
        print([(run.monitor, len(run.failures)) for run in error.output.monitors], repr(error.output))
"""
    site.env |= {"HTTP_PROXY": f"http://127.0.0.1:{free_port()}", "NO_PROXY": "", "no_proxy": ""}
    ran = site.run("-P", "-c", script, program="python")
    good, failed = ran.stdout.splitlines()
    assert (good, failed.startswith("[('loans', 0), ('down', 1)]")) == (f"['{day(-2)}'] []", True)
    assert PASSWORD not in ran.stdout + ran.stderr


def test_a_monitor_that_hangs_holds_up_no_other_and_both_are_tasks_of_the_flow(site):
    script = """
from datetime import timedelta
from flows import pipeline
from psi_monitor import Project
pipeline._GRACE = timedelta()
print(Project().run(direct=False).problems)
"""
    with FakeWebhook() as hook, ExitStack() as stack:
        site.configure(monitor("stuck"), monitor(), channels={"hook": hook.config})
        history = stack.enter_context(History(f"sqlite:///{site.folder / 'psi-history.db'}"))
        with history.monitor_lock("stuck"):
            run = stack.enter_context(site.started("-P", "-c", script, program="python"))
            run.until(lambda: hook.accepted)
        assert (run.wait(), run.stdout) == (0, "[]\n")
    assert [request.json["data"]["notices"][0]["monitor"] for request in hook.accepted] == ["loans", "stuck"]
    ours = f"SELECT id FROM flow_run WHERE parameters LIKE '%{site.folder.name}%'"
    tasks = site.prefect(f"SELECT name FROM task_run WHERE state_type = 'COMPLETED' AND flow_run_id IN ({ours})")
    assert sorted(name for (name,) in tasks) == ["count loans", "count stuck", *["deliver"] * 2, *["judge"] * 2]
