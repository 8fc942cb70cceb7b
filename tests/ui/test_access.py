"""Nothing is served or changed without the password."""

import os
import re
import shutil
import signal
import stat
import subprocess
import sys
from datetime import timedelta

import httpx
import pytest

from psi_monitor import Project
from psi_monitor.demo.receivers import free_port
from psi_monitor.ui.routes import router
from psi_monitor.ui.server import listening
from tests.support.absent import absent
from tests.support.installation import morning_after
from tests.support.prefect_site import eventually
from tests.ui.conftest import PASSWORD, Client, console_of, words_of

QUERY = {"id": 1, "monitor": "loans", "name": "age"}
FORM = {"action": "acknowledged", "note": "n"}


def states(site):
    return [incident.state for incident in Project(site.path, clock=lambda: site.now).incidents()]


def test_every_address_but_two_wants_the_password(drifting):
    with Client(drifting.url) as stranger:
        for route in router.routes:
            (method,) = route.methods
            response = stranger.request(method, route.path, params=QUERY, data=FORM if method == "POST" else None)
            if route.path == "/metrics":
                assert (response.status_code, response.headers["www-authenticate"][:5]) == (401, "Basic")
            else:
                assert (response.status_code, response.headers["location"][:7], response.text) == (303, "./login", "")
        assert len(router.routes) > 10
        assert stranger.get("healthz").text == "ok\n"
        assert "loans" not in stranger.get("login").text
        assert [stranger.get(page).status_code for page in ("docs", "openapi.json")] == [404, 404]
        assert stranger.get("", auth=("x", "wrong")).status_code == 401
        assert stranger.get("", headers={"Authorization": "Basic é=".encode()}).status_code == 401
    assert states(drifting) == ["open"]


def test_a_get_changes_nothing(drifting, user):
    before = (drifting.folder / "history.db").read_bytes()
    for route in router.routes:
        user.get(route.path, params=QUERY | FORM | {"token": user.token()})
    assert (drifting.folder / "history.db").read_bytes() == before
    assert "Li Na" in user.read()


def test_a_change_needs_the_token_of_its_own_session_and_site(drifting, user):
    with Client(drifting.url) as other:
        other.sign_in()
        tokens = ["", "made.up", other.token()]
    assert [user.post("incident?id=1", data=FORM | {"token": token}).status_code for token in tokens] == [403] * 3
    form = FORM | {"token": user.token()}
    assert user.post("incident?id=1", data=form, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    with Client(drifting.url, auth=("x", PASSWORD)) as basic:
        assert basic.post("incident?id=1", data=FORM).status_code == 403
    assert states(drifting) == ["open"]
    assert user.post("incident?id=1", data=form).status_code == 303
    assert states(drifting) == ["acknowledged"]


def test_wrong_passwords_put_the_brake_on_for_that_address_alone(drifting, user):
    with Client(drifting.url, headers={"X-Forwarded-For": "192.0.2.7"}) as guesser, Client(drifting.url) as colleague:
        assert [guesser.sign_in(password=f"guess {n}").status_code for n in range(6)] == [401] * 5 + [429]
        assert "Try again in a minute" in words_of(guesser.sign_in())
        assert guesser.get("metrics", auth=("x", PASSWORD)).status_code == 429
        assert colleague.sign_in().status_code == 303
        drifting.now += timedelta(minutes=1)
        assert guesser.sign_in().status_code == 303


def test_guesses_from_many_addresses_are_slowed_too_and_sessions_go_on(drifting, user):
    with Client(drifting.url, auth=("x", "wrong")) as guesser:
        answers = [guesser.get("", headers={"X-Forwarded-For": f"192.0.2.{n}"}).status_code for n in range(51)]
    assert answers == [401] * 50 + [429]
    assert "needs attention" in user.read()


def test_a_session_outlives_a_restart_but_not_the_password(drifting, user):
    (cookie,) = user.cookies.jar
    assert cookie.has_nonstandard_attr("HttpOnly")

    def status(value):
        with console_of(drifting.path, lambda: drifting.now, port=0) as url, Client(url) as client:
            return client.get("", headers={"Cookie": f"{cookie.name}={value}"}).status_code

    assert [status(cookie.value), status("X" + cookie.value[1:])] == [200, 303]
    drifting.settings["ui"]["password"] = "another one"
    assert status(cookie.value) == 303


def test_signing_out_and_in_leads_only_to_our_own_pages(user):
    user.post("logout", data={"token": user.token()})
    assert (
        user.get("incident?lang=zh&id=1").headers["location"]
        == "./login?lang=zh&next=.%2Fincident%3Flang%3Dzh%26id%3D1"
    )
    form = {"name": "Li", "password": PASSWORD}
    for wanted, led in [("./incident?id=1", "./incident?id=1"), ("//example.com", "./"), ("./\r\nA: b", "./")]:
        assert user.post("login", params={"next": wanted}, data=form).headers["location"] == led
    assert "Secure" in user.post("login", data=form, headers={"Origin": "https://example.com"}).headers["set-cookie"]
    assert user.sign_in(name=" \n").status_code == 400


def test_a_password_is_generated_once_and_only_its_owner_reads_it(site, monkeypatch, caplog):
    monkeypatch.delenv("PSI_UI_PASSWORD", raising=False)
    monkeypatch.setenv("PREFECT_HOME", str(site.folder / "home"))
    caplog.set_level("INFO")
    file, seen = site.folder / "home" / "psi-monitor-ui-password", set()
    for _ in range(2):
        with listening(Project(site.path), port=0) as url, Client(url, auth=("x", file.read_text())) as client:
            assert url.startswith("http://127.0.0.1:")
            assert "No period has been counted" in client.read()
            assert all(client.read(page) for page in ("factors", "incidents", "runs", "baselines", "metrics"))
            assert client.get("", auth=("x", "")).status_code == 401
        seen.add(file.read_text())
    assert (len(seen), stat.S_IMODE(file.stat().st_mode)) == (1, 0o600)
    assert str(file) in caplog.text
    assert file.read_text() not in caplog.text
    assert not (site.folder / "history.db").exists()


def test_an_unset_password_stops_the_console_but_no_run(site):
    site.settings["ui"] = {"password": "${NOT_SET_ANYWHERE}"}
    site.load(10)
    assert site.run(10).problems == []
    ran = site.cli("ui", "--port", "0")
    assert (ran.status, "NOT_SET_ANYWHERE is not set" in ran.err) == (2, True)


def test_serve_in_python_has_the_console_for_as_long_as_it_runs(site, monkeypatch):
    port, answers = free_port(), []
    site.settings["ui"] = {"port": port, "password": PASSWORD}
    with Client(f"http://127.0.0.1:{port}/") as client:
        monkeypatch.setattr("flows.scheduling.serving.serve", lambda *_, **__: answers.append(client.sign_in()))
        Project(site.path).serve()
        assert [answer.status_code for answer in answers] == [303]
        with pytest.raises(httpx.TransportError):
            client.get("healthz")


def test_a_port_that_is_taken_is_named(drifting):
    ran = drifting.cli("ui")
    assert (ran.status, f"cannot listen on 127.0.0.1, port {httpx.URL(drifting.url).port}" in ran.err) == (1, True)


@pytest.mark.slow
def test_the_command_needs_no_warehouse_or_channel_secret(drifting):
    drifting.monitor["source"]["url"] = "${UNSET_WAREHOUSE}"
    drifting.settings["channels"]["hook"]["url"] = "${UNSET_HOOK}"
    (drifting.folder / "warehouse.db").unlink()
    command = [sys.executable, "-m", "psi_monitor.cli", "ui", "-c", drifting.path, "--port", "0"]
    with subprocess.Popen(command, env=os.environ, stderr=subprocess.PIPE, text=True) as process:
        try:
            with Client(re.search(r"http://\S+", process.stderr.readline())[0]) as client:
                client.sign_in()
                assert client.act(1, "acknowledged").status_code == 303
                assert "Acknowledged" in client.read("factor", monitor="loans", name="age")
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait() == 0


@pytest.mark.slow
@pytest.mark.parametrize("passed_on", ["/", ""], ids=["path stripped", "path kept"])
def test_it_works_under_a_path_of_nginx(site, browser, passed_on):
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin") or absent("nginx is not installed")
    front, back = free_port(), free_port()
    site.settings["ui"] = {"url": f"http://127.0.0.1:{front}/risk/psi", "port": back}
    site.load(10, older=15)
    site.run(10)
    folders = "".join(
        f"{kind}_temp_path {site.folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (config := site.folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {folders} server {{"
        f"listen 127.0.0.1:{front}; location /risk/psi/ {{ proxy_pass http://127.0.0.1:{back}{passed_on}; }} }} }}"
    )
    with (
        console_of(site.path, lambda: morning_after(10)),
        subprocess.Popen([nginx, "-p", site.folder, "-c", config, "-e", "stderr"]) as proxy,
        browser.new_context() as context,
    ):
        try:
            eventually((site.folder / "nginx.pid").exists)
            page = context.new_page()
            page.goto(site.digests[0]["notices"][0]["url"])
            page.get_by_label("Your name").fill("Li Na")
            page.get_by_label("password").fill(PASSWORD)
            page.get_by_role("button", name="Sign in").click()
            page.get_by_role("button", name="Acknowledge").click()
            page.get_by_role("link", name="Charts and explanation").click()
            page.get_by_role("button", name="Show").click()
            page.get_by_role("link", name="Overview").click()
            assert page.url == f"http://127.0.0.1:{front}/risk/psi/?lang=en"
            assert "1 acknowledged" in page.locator("h1").inner_text()
            assert [cookie["path"] for cookie in context.cookies()] == ["/risk/psi"]
        finally:
            proxy.terminate()
