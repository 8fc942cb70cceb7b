import logging
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests
import tenacity
from hypothesis import settings

from psi_core.logs import ROOT_LOGGER
from psi_monitor.demo.receivers import free_port
from tests.support.absent import absent
from tests.support.mariadb import MariaDb
from tests.support.postgres import Postgres

os.environ["DO_NOT_TRACK"] = "1"
os.environ["PREFECT_SERVER_ANALYTICS_ENABLED"] = "false"
# Never the developer's own Prefect server or profile.
_PREFECT_HOME = tempfile.TemporaryDirectory(prefix="psi-prefect-")
os.environ["PREFECT_HOME"] = _PREFECT_HOME.name
os.environ["XDG_STATE_HOME"] = _PREFECT_HOME.name
os.environ.pop("PREFECT_API_URL", None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_console():
    """A command that runs in this process sets up our logger, which no other test may inherit."""
    logger = logging.getLogger(ROOT_LOGGER)
    logger.handlers, logger.propagate = [], True
    logger.setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb():
    with MariaDb() as server:
        yield server


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the Lending Club data is not beside this checkout")
    return folder


@pytest.fixture
def real_alertmanager(tmp_path):
    program = shutil.which("prometheus-alertmanager") or absent("prometheus-alertmanager is not installed")
    config = tmp_path / "alertmanager.yml"
    config.write_text("route: {receiver: nobody}\nreceivers: [{name: nobody}]\n")
    address = f"127.0.0.1:{free_port()}"
    options = [f"--config.file={config}", f"--storage.path={tmp_path}", f"--web.listen-address={address}"]

    @tenacity.retry(wait=tenacity.wait_fixed(0.05), stop=tenacity.stop_after_delay(60), reraise=True)
    def firing():
        return requests.get(f"http://{address}/api/v2/alerts", timeout=10).json()

    with subprocess.Popen([program, *options, "--cluster.listen-address="]) as process:
        try:
            firing()
            yield SimpleNamespace(config={"type": "alertmanager", "url": f"http://{address}"}, firing=firing)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium") or absent("Chromium is not installed")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
