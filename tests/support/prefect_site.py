"""A user's folder and Prefect home, and the real commands run there as processes."""

import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import yaml

BIN = Path(sys.executable).parent
TODAY = datetime.now(UTC).date()
PATIENCE = 240


def day(offset):
    return str(TODAY + timedelta(offset))


def eventually(probe):
    deadline = time.monotonic() + PATIENCE
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)
    return found


def monitor(name="loans", **settings):
    source, baseline = {"file": "data/loans.parquet"}, {"start": day(-12), "end": day(-9)}
    return {"name": name, "source": source, "date_column": "dt", "baseline": baseline, **settings}


class Site:
    """Ages have drifted since five days ago. The folder has packages of its own that are named like ours."""

    def __init__(self, folder, home):
        self.folder, self.home = folder, home
        # Without stored bytecode, each of the many processes would compile Prefect again.
        dropped = ("PREFECT_", "PSI_", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
        # conftest's DO_NOT_TRACK stays. The server's analytics are off here too, unless a test takes that away.
        self.env = inherited | {
            "PREFECT_HOME": str(home),
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
            "PREFECT_RUNNER_POLL_FREQUENCY": "1",
            "PREFECT_WORKER_QUERY_SECONDS": "1",
            "PREFECT_SERVER_SERVICES_SCHEDULER_RECENT_DEPLOYMENTS_LOOP_SECONDS": "1",
        }
        for package in ("flows", "alerts", "config"):
            (folder / package).mkdir()
            (folder / package / "__init__.py").write_text(f"raise SystemExit('the decoy {package} was imported')")
        random, offsets = np.random.default_rng(6), np.repeat(np.arange(-12, 3), 400)
        rows = {"dt": [day(int(n)) for n in offsets], "age": random.normal(40 - 9 * (offsets >= -5), 8)}
        rows["[x](http://a.example) <b>"] = random.normal(size=len(offsets))
        (folder / "data").mkdir()
        pd.DataFrame(rows).to_parquet(folder / "data" / "loans.parquet")

    def configure(self, *monitors, file="psi.yaml", **settings):
        (self.folder / file).write_text(yaml.safe_dump({"monitors": list(monitors), **settings}))

    @contextmanager
    def started(self, *arguments, program="psi-monitor", cwd=None):
        command = Command([BIN / program, *arguments], cwd or self.folder, self.env)
        try:
            yield command
        finally:
            command.stop()

    def run(self, *arguments, **how):
        with self.started(*arguments, **how) as command:
            command.wait()
        return command

    def history(self, query):
        return _rows(self.folder / "psi-history.db", query)

    def prefect(self, query):
        return _rows(self.home / "prefect.db", query)

    def prefect_records(self):
        """Every row of every table."""
        with closing(sqlite3.connect(self.home / "prefect.db", timeout=60)) as database:
            return "\n".join(database.iterdump())


def _rows(path, query):
    with closing(sqlite3.connect(path, timeout=60)) as database:
        return database.execute(query).fetchall()


class Command:
    def __init__(self, arguments, cwd, env):
        self._folder = tempfile.TemporaryDirectory()
        self._out, self._err = Path(self._folder.name, "out"), Path(self._folder.name, "err")
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = psutil.Popen(
                arguments, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True
            )

    stdout = property(lambda self: self._out.read_text())
    stderr = property(lambda self: self._err.read_text())
    status = property(lambda self: self.process.returncode)
    json = property(lambda self: json.loads(self.stdout))

    def wait(self):
        return self.process.wait(PATIENCE)

    def until(self, probe):
        """Waits for something that this process brings about."""

        def checked():
            running = self.process.poll() is None
            found = probe()
            assert found or running, self.stdout + self.stderr
            return found

        return eventually(checked)

    def says(self, pattern):
        return self.until(lambda: re.search(pattern, self.stderr))

    def survivors_of(self, number):
        """The descendants that are still there once the signal has ended the process."""
        children = self.process.children(recursive=True)
        assert children
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if number == signal.SIGINT else os.kill)(self.process.pid, number)
        self.wait()
        return lambda: [child for child in children if _alive(child)]

    def stop(self):
        if self.process.poll() is None:
            family = [self.process, *self.process.children(recursive=True)]
            self.process.terminate()
            with suppress(psutil.TimeoutExpired):
                self.process.wait(60)
            for process in filter(_alive, family):
                process.kill()


def _alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
