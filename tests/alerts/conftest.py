"""A small lender whose rows are exact quantiles, so that each test sets every PSI, and no noise does."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta
from functools import partial

import numpy as np
import pytest
from scipy.special import ndtri

from alerts.outbox import delivery
from alerts.outbox.delivery import Clock, deliver
from flows import pipeline
from flows.config import load_config
from psi_core.history.database import History
from psi_core.runs.planning import Request
from psi_monitor.cli import main
from tests.support.services import FakeWebhook


class Lender:
    """Days are numbered from 0, the baseline. A shift of 0.4 is moderate, and one of 0.6 severe."""

    def __init__(self, folder, hook, factors=("age", "income", "score"), rows=1000):
        self.folder, self.hook, self.factors, self.rows = folder, hook, factors, rows
        self.first_day, self.seconds = date(2026, 1, 4), 1_800_000_000.0
        self._read = 0
        self.clock = Clock(lambda: self.seconds, self._sleep)
        self.monitor = {
            "name": "loans",
            "source": {"url": "sqlite:///warehouse.db", "table": "loans"},
            "date_column": "dt",
            "factors": {factor: {} for factor in factors},
        }
        self.settings = {"monitors": [self.monitor], "channels": {"hook": hook.config}}
        self.sql(f"CREATE TABLE loans (dt TEXT, channel TEXT, {', '.join(f'{factor} NUMERIC' for factor in factors)})")

    def _sleep(self, seconds):
        self.seconds += seconds

    def sql(self, statement, rows=((),)):
        with closing(sqlite3.connect(self.folder / "warehouse.db")) as connection, connection:
            connection.execute("PRAGMA synchronous = OFF")
            connection.executemany(statement, rows)

    def date(self, day):
        return self.first_day + timedelta(days=day)

    def values(self, shift=0.0, *, rows=None, every=None, becomes=None):
        """Normal quantiles, squeezed so that a shift leaves none out of range; every nth may be replaced."""
        rows = rows or self.rows
        values = np.tanh(ndtri((np.arange(rows) + 0.5) / rows) + shift).round(2).tolist()
        return [becomes if every and i % every == 0 else value for i, value in enumerate(values)]

    def load(self, day, rows=None, channel=None, **factors):
        """Replaces the day's rows. A factor is given as a shift or as its values."""
        rows, text = self.rows if rows is None else rows, self.date(day).isoformat()
        given = [factors.get(factor, 0) for factor in self.factors]
        columns = [v if isinstance(v, list) else self.values(v, rows=rows)[:rows] for v in given]
        self.sql("DELETE FROM loans WHERE dt = ?", [[text]])
        self.sql(
            f"INSERT INTO loans VALUES (?, ?{', ?' * len(columns)})",
            zip([text] * rows, channel or (["app", "web"] * rows)[:rows], *columns, strict=True),
        )

    @property
    def config(self):
        self.monitor.setdefault("baseline", {"start": str(self.first_day), "end": str(self.first_day)})
        (self.folder / "psi.yaml").write_text(json.dumps(self.settings, ensure_ascii=False), encoding="utf-8")
        return load_config(self.folder / "psi.yaml")

    def history(self):
        return History(self.config.history.get_secret_value())

    def run(self, day, request=None):
        """Runs on the morning after that day, and gives what the webhook was told."""
        self.now = datetime.combine(self.date(day + 1), time(8), UTC)
        self.summary = pipeline.execute(self.config, request or Request("run"), self.now)
        return self.news()

    def news(self):
        self.digests = [request.json["data"] for request in self.hook.accepted[self._read :]]
        self._read = len(self.hook.accepted)
        return [line for digest in self.digests for line in self.lines(digest)]

    def day(self, day, **loaded):
        self.load(day, **loaded)
        return self.run(day)

    def rerun(self, period, on=None):
        return self.run(on or period, Request("run", self.date(period), self.date(period), force=True))

    @property
    def text(self):
        (digest,) = self.digests
        return digest["text"]

    @staticmethod
    def lines(digest):
        def subject(n):
            name = "+".join(sorted(n["factors"])) or n["factor"]
            kind = n["kind"] != "drift" and n["kind"]
            return " ".join(filter(None, [kind, name, *(n["segment"] or {}).values()]))

        if digest["kind"] != "alert":
            return [f"{digest['kind']} {', '.join(map(subject, digest['notices']))}".strip()]
        return [f"{n['event']} {subject(n)}" for n in digest["notices"]]


@pytest.fixture
def hook():
    with FakeWebhook() as fake:
        yield fake


@pytest.fixture
def new_lender(tmp_path, hook, monkeypatch):
    def new(**options):
        lender = Lender(tmp_path, hook, **options)
        monkeypatch.setattr(delivery, "deliver", partial(deliver, clock=lender.clock))
        return lender

    return new


@pytest.fixture
def lender(new_lender):
    lender = new_lender()
    lender.load(0)
    return lender


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs psi-monitor in this process on the test's psi.yaml."""

    def command(*words, status=0, at=None):
        if at:
            monkeypatch.setattr("psi_monitor.cli.options.now", lambda: at)
        capsys.readouterr()
        result = main([*map(str, words), "-c", str(tmp_path / "psi.yaml")])
        printed = "".join(capsys.readouterr())
        assert result == status, printed
        return printed

    return command


@pytest.fixture
def alerts(lender, command):
    return lambda *words, status=0: command("alerts", *words, status=status, at=lender.now)
