"""Real consoles on loopback."""

import html
import re
from contextlib import contextmanager

import httpx
import pytest

from psi_monitor import Project
from psi_monitor.demo.receivers import free_port
from psi_monitor.ui import acting
from psi_monitor.ui.server import listening
from tests.report.conftest import NOW, loans, rows  # noqa: F401
from tests.support.installation import morning_after, site  # noqa: F401

PASSWORD = "correct horse 电池"


class Client(httpx.Client):
    def __init__(self, url, **options):
        super().__init__(base_url=url, trust_env=False, timeout=60, **options)

    def sign_in(self, name="Li Na", password=PASSWORD):
        return self.post("login", data={"name": name, "password": password})

    def token(self):
        return re.search(r'name="token" value="(.*?)"', self.get("incidents").text)[1]

    def act(self, number, action, **form):
        return self.post(f"incident?id={number}", data={"token": self.token(), "action": action, **form})

    def read(self, page="", /, **query):
        """The words that a reader sees."""
        response = self.get(page, params=query or None)
        assert response.status_code == 200, words_of(response)
        return words_of(response)


def words_of(response):
    markup = re.sub(r"(?s)<(script|style)\b.*?</\1>", "", response.text)
    return " ".join(html.unescape(re.sub(r"(?s)<.*?>", " ", markup)).split())


@contextmanager
def console_of(path, clock, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PSI_UI_PASSWORD", PASSWORD)
        with listening(Project(path, clock=clock), **options) as url:
            yield url


@pytest.fixture(autouse=True)
def _patience(monkeypatch):
    """On a busy machine, an action could otherwise be put off although nothing holds it up."""
    monkeypatch.setattr(acting, "_PATIENCE_SECONDS", 60)


@pytest.fixture
def impatient(_patience, monkeypatch):
    monkeypatch.setattr(acting, "_PATIENCE_SECONDS", 0.2)


# Its background thread reads the history, so it must not outlive these tests.
@pytest.fixture(scope="module")
def archive(loans):  # noqa: F811
    """The address of a console on the report's history, whose source is gone. No test may change it."""
    with console_of(loans.config, lambda: NOW, port=0) as url:
        yield url


@pytest.fixture
def reader(archive):
    with Client(archive, auth=("Li Na", PASSWORD)) as client:
        yield client


@pytest.fixture
def drifting(site):  # noqa: F811
    """`age` drifts on day 10, which opens incident 1. The console's clock is `site.now`."""
    port = free_port()
    site.url, site.now = f"http://127.0.0.1:{port}/", morning_after(10)
    site.settings["ui"] = {"url": site.url, "port": port}
    site.load(10, 11, 12, older=15)
    site.run(10)
    with console_of(site.path, lambda: site.now):
        yield site


@pytest.fixture
def user(drifting):
    with Client(drifting.url) as client:
        assert client.sign_in().status_code == 303
        yield client
