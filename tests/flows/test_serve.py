"""`serve`, and `deploy` with a worker, against a real Prefect server on loopback."""

import json
import signal
import socket
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import httpx
import pytest
from prefect.workers.process import ProcessWorker

from psi_monitor.demo.receivers import free_port
from tests.support.prefect_site import Site, day, eventually, monitor
from tests.support.services import TOKEN, FakeWebhook

pytestmark = pytest.mark.slow
ZONE = "Asia/Shanghai"
# Half a day away, so that it does not fire during a test.
LATER = f"17 {(datetime.now(ZoneInfo(ZONE)).hour + 12) % 24} * * *"
DEAD_PROXY = dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY"], f"http://127.0.0.1:{free_port()}") | {
    "NO_PROXY": "",
    "no_proxy": "",
}


class Api:
    def __init__(self, url, home):
        self.url, self.login = url, (home / "psi-monitor-password").read_text()

    def __call__(self, path, body=None):
        method, login = "GET" if body is None else "POST", tuple(self.login.split(":"))

        def ask():
            answer = httpx.request(method, f"{self.url}/api{path}", json=body, auth=login, timeout=60)
            # The server answers 503 while its SQLite file is locked, and Prefect's own client then asks again.
            return answer.status_code != 503 and answer

        return eventually(ask).raise_for_status().json()

    def deployment(self, flow, name):
        return self(f"/deployments/name/psi-{flow}/{name}")

    def runs(self, deployment):
        return self("/flow_runs/filter", {"deployments": {"id": {"any_": [deployment["id"]]}}})

    def start(self, deployment, **parameters):
        return self(f"/deployments/{deployment['id']}/create_flow_run", {"parameters": parameters})["id"]

    def final_state(self, run):
        state = self(f"/flow_runs/{run}")["state_type"]
        return state not in ("SCHEDULED", "PENDING", "RUNNING") and state

    def logs(self, run):
        return [log["message"] for log in self("/logs/filter", {"logs": {"flow_run_id": {"any_": [run]}}})]

    def miss(self, deployment, days):
        """Has the scheduler queue the runs of past days, as an outage leaves them."""
        now = datetime.now(UTC)
        window = {"start_time": str(now - timedelta(days)), "end_time": str(now), "min_runs": 100}
        self(f"/deployments/{deployment['id']}/schedule", window)


def schedules(deployment):
    found = deployment["schedules"]
    return {(s["schedule"]["cron"], s["schedule"]["timezone"]): s["parameters"].get("monitors") for s in found}


def ready(serve, home):
    return Api(serve.says(r"UI at (http://[\d.:]+)")[1], home)


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """A `serve` that has started its own server, which the other tests then use as the configured one."""
    site = Site(tmp_path_factory.mktemp("host"), tmp_path_factory.mktemp("prefect"))
    # A user's profile, which must win over our defaults.
    profile = 'active = "mine"\n[profiles.mine]\nPREFECT_SERVER_API_CORS_ALLOWED_ORIGINS = "http://127.0.0.1:1"'
    (site.home / "profiles.toml").write_text(profile)
    site.configure(monitor(schedule=LATER), timezone=ZONE)
    site.env |= DEAD_PROXY
    with site.started("serve", "--port", "0", "--name", "host") as serve:
        site.api = ready(serve, site.home)
        yield site
        survivors = serve.survivors_of(signal.SIGTERM)
    assert (serve.status, survivors()) == (0, [])


@pytest.fixture
def api(host):
    return host.api


@pytest.fixture
def site(host, tmp_path):
    site = Site(tmp_path, host.home)
    site.env["PREFECT_API_URL"] = f"{host.api.url}/api"
    return site


def test_serve_starts_a_server_with_its_ui_and_keeps_the_users_profile(api):
    page = httpx.get(api.url, follow_redirects=True)
    assert "<html" in page.text
    assert httpx.get(f"{api.url}/ui-settings").json()["api_url"] == "/api"
    assert api("/admin/settings")["server"]["api"]["cors_allowed_origins"] == "http://127.0.0.1:1"


def test_the_server_wants_a_password_that_only_its_user_can_read(host, api):
    assert httpx.post(f"{api.url}/api/deployments/filter", json={}).status_code == 401
    assert (host.home / "psi-monitor-password").stat().st_mode & 0o777 == 0o600
    run = api.start(api.deployment("backfill", "host"), start=day(-3), end=day(-3))
    assert eventually(lambda: api.final_state(run)) == "COMPLETED"
    assert api.login.partition(":")[2] not in host.prefect_records()


def test_backfill_and_baseline_take_typed_parameters(api):
    backfill = api.deployment("backfill", "host")
    fields = backfill["parameter_openapi_schema"]["properties"]
    assert (fields["start"]["format"], fields["notify"]["type"]) == ("date", "boolean")
    assert "reason" in api.deployment("baseline", "host")["parameter_openapi_schema"]["required"]
    with pytest.raises(httpx.HTTPStatusError, match="409"):
        api.start(backfill, start=day(-3))


def test_after_an_outage_one_run_does_the_work_and_sends_one_digest(site, api):
    weekly = LATER[:-1] + "1"
    with FakeWebhook() as hook:
        monitors = [monitor("a", schedule=LATER), monitor("b", schedule=LATER.replace(" ", "  "))]
        site.configure(*monitors, monitor("gone", schedule=LATER), monitor("w", schedule=weekly), timezone=ZONE)
        assert site.run("deploy", "--name", "outage", "--pool", "unused").status == 0
        daily = api.deployment("daily", "outage")
        assert schedules(daily) == {(LATER, ZONE): ["a", "b", "gone"], (weekly, ZONE): ["w"]}
        api.miss(daily, 6)
        now = datetime.now(UTC)
        late = [run for run in api.runs(daily) if datetime.fromisoformat(run["expected_start_time"]) < now]
        repeats = [run["id"] for run in late if "a" in run["parameters"]["monitors"]]
        assert len(repeats) == 6

        site.configure(*monitors, timezone=ZONE, channels={"hook": hook.config})
        with site.started("serve", "--name", "outage", "--limit", "1", "--log-format", "json") as serve:
            serve.until(lambda: all(api.final_state(run["id"]) for run in late))
            survivors = serve.survivors_of(signal.SIGINT)
    assert (serve.status, survivors()) == (0, [])
    assert sorted(map(api.final_state, repeats)) == ["CANCELLED"] * 5 + ["COMPLETED"]
    assert len(hook.accepted) == 1
    assert site.history("SELECT DISTINCT monitor FROM psi_history ORDER BY 1") == [("a",), ("b",)]
    assert "Sent the alert to hook." in [json.loads(line)["message"] for line in serve.stderr.splitlines()]
    daily = api.deployment("daily", "outage")
    assert (schedules(daily), daily["work_pool_name"], daily["paused"]) == ({(LATER, ZONE): ["a", "b"]}, None, False)


def test_a_worker_runs_the_schedule_and_a_backfill_started_by_api(site, api):
    with FakeWebhook() as hook:
        channels = {"hook": {**hook.config, "url": "${HOOK_URL}"}}
        monitors = monitor("daily", schedule="* * * * *"), monitor("past", schedule=LATER)
        site.configure(*monitors, timezone=ZONE, channels=channels)
        # The pool's own working directory has the decoy packages.
        template = ProcessWorker.get_default_base_job_template()
        template["variables"]["properties"]["working_dir"]["default"] = str(site.folder)
        api("/work_pools/", {"name": "team", "type": "process", "base_job_template": template})
        deploy = site.run("deploy", "--pool", "team")
        assert deploy.status == 0, deploy.stderr
        daily = api.deployment("daily", "psi")
        assert daily["job_variables"]["env"] == {"DO_NOT_TRACK": "1"}
        backfill = api.start(
            api.deployment("backfill", "psi"), start=day(-8), end=day(-3), monitors=["past"], notify=True
        )

        # A worker takes a run early by this much, which spares the wait for the next minute.
        site.env |= {
            "HOOK_URL": hook.url,
            "PREFECT_WORKER_PREFETCH_SECONDS": "60",
            "PREFECT_API_AUTH_STRING": api.login,
        }
        with site.started("worker", "start", "--pool", "team", "--limit", "2", program="prefect") as worker:
            assert worker.until(lambda: api.final_state(backfill)) == "COMPLETED", api.logs(backfill)
            scheduled = worker.until(lambda: [run for run in api.runs(daily) if run["end_time"] and run["run_count"]])
            assert (scheduled[0]["state_type"], scheduled[0]["auto_scheduled"]) == ("COMPLETED", True)
            worker.until(lambda: any(line.startswith("past: counted up to") for line in api.logs(backfill)))
    periods = site.history("SELECT monitor, count(DISTINCT period_start) FROM psi_history GROUP BY 1 ORDER BY 1")
    # Midnight may pass between two scheduled runs.
    assert periods in ([("daily", 1), ("past", 6)], [("daily", 2), ("past", 6)])
    assert {n["monitor"] for post in hook.accepted for n in post.json["data"]["notices"]} == {"daily", "past"}
    for secret in (TOKEN, hook.secret):
        assert secret not in site.prefect_records() + worker.stdout + worker.stderr


def test_another_config_does_not_take_a_name_that_is_in_use(site, api):
    site.configure(monitor(schedule=LATER), timezone=ZONE)
    before = api.deployment("daily", "host")["parameters"]
    deploy = site.run("deploy", "--name", "host")
    assert (deploy.status, "--replace" in deploy.stderr) == (2, True)
    assert api.deployment("daily", "host")["parameters"] == before


def test_baseline_fit_answers_through_prefect_as_with_direct(site):
    site.configure(monitor())
    assert site.run("baseline", "fit", "--reason", "first").status == 0
    bad = ("baseline", "fit", "--reason", "second", "nothing")
    flow, direct = site.run(*bad), site.run(*bad, "--direct")
    assert (flow.status, flow.stdout, flow.stderr) == (direct.status, direct.stdout, direct.stderr)
    assert flow.status != 0
    assert "nothing" in flow.stderr
    states = site.prefect("SELECT state_type FROM flow_run WHERE parameters LIKE '%reason%' ORDER BY created")
    assert states == [("COMPLETED",), ("FAILED",)]


def test_prefect_deploys_the_shipped_prefect_yaml(site, api):
    shipped = Path(__file__).parents[2] / "deployments" / "prefect.yaml"
    (site.folder / "data" / "prefect.yaml").write_text(shipped.read_text().replace("name: psi\n", "name: yaml\n"))
    api("/work_pools/", {"name": "psi-monitor", "type": "process"})
    site.env |= {"PSI_CONFIG": str(site.folder / "psi.yaml"), "PREFECT_API_AUTH_STRING": api.login}
    deploy = site.run("--no-prompt", "deploy", "--all", program="prefect", cwd=site.folder / "data")
    assert deploy.status == 0, deploy.stdout + deploy.stderr
    for flow in ("daily", "backfill", "baseline"):
        theirs, ours = api.deployment(flow, "yaml"), api.deployment(flow, "host")
        assert (theirs["entrypoint"], theirs["parameters"]) == (ours["entrypoint"], {"config": site.env["PSI_CONFIG"]})
        assert (theirs["pull_steps"], theirs["path"], theirs["job_variables"]["working_dir"]) == ([], None, None)
    assert list(schedules(api.deployment("daily", "yaml"))) == [("17 8 * * *", "UTC")]


def test_a_port_in_use_is_a_one_line_error(tmp_path):
    site = Site(tmp_path, tmp_path)
    site.configure(monitor())
    with socket.create_server(("127.0.0.1", 0)) as taken:
        serve = site.run("serve", "--port", str(taken.getsockname()[1]))
    [line] = serve.stderr.splitlines()
    assert (serve.status, "in use" in line, "--port" in line) == (1, True, True)


def test_serve_starts_the_console_when_the_config_has_ui(site):
    port = free_port()
    site.configure(monitor(schedule=LATER), timezone=ZONE, ui={"port": port, "password": "${CONSOLE_PASSWORD}"})
    site.env["CONSOLE_PASSWORD"] = "for the whole team"
    with site.started("serve", "--name", "with-console") as serve:
        serve.says("UI at")
        page = httpx.get(f"http://127.0.0.1:{port}/runs", auth=("li", "for the whole team"), timeout=60)
        assert "It has never run" in page.text
        serve.process.terminate()
        assert serve.wait() == 0
