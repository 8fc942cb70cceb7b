"""Histories written by the real steps, and a browser to open their reports in."""

import shutil
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from psi_core.baselines.create import Change
from psi_core.baselines.refit import refit, store
from psi_core.baselines.samples import open_source
from psi_core.config.loading import load
from psi_core.config.project import ProjectConfig
from psi_core.history.database import History
from psi_core.history.incidents import IncidentRecord, Lifecycle, Subject, write_incident
from psi_core.report import write_export, write_report
from psi_core.runs.monitor_run import run_monitor
from psi_core.runs.planning import Request

NOW = datetime(2026, 3, 21, 9, tzinfo=UTC)
MARKUP = "</script><img src=x onerror=alert(1)>"
ODD_VALUES = ["=1+1", "<b>bold</b>", "<a href='x'>y</a>", "&amp;", "<r>&</r>", "现金贷", "%{y}"]


@dataclass
class Site:
    """A config with its history."""

    config: Path

    def __post_init__(self):
        self.project = load(self.config, ProjectConfig)

    def history(self):
        return History(self.project.history.get_secret_value())

    def backfill(self, start, end, monitor=None):
        with self.history() as history:
            request = Request("backfill", date.fromisoformat(start), date.fromisoformat(end), notify=False)
            outcome = run_monitor(self.project.one(monitor), history, request, NOW)
        assert outcome.error is None

    def report(self, path, now=NOW, **options):
        with self.history() as history:
            write_report(self.project, history, path, now=now, **options)
        return path

    def export(self, path, **options):
        with self.history() as history:
            write_export(self.project, history, path, **options)
        return path


def make_site(folder, **config):
    (folder / "psi.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")
    return Site(folder / "psi.yaml")


def applications():
    """January is the baseline. Partner traffic, which is younger, grows from 5% to 40% on 1 March."""
    rng, days = np.random.default_rng(4), pd.date_range("2026-01-01", "2026-03-20")
    sizes = [{"02-10": 0, "02-12": 30}.get(f"{day:%m-%d}", 2000) for day in days]
    dt = days.repeat(sizes)
    partner = rng.random(n := len(dt)) < np.where(dt >= "2026-03-01", 0.4, 0.05)
    age = rng.normal(np.where(partner, 24, 40), 6)
    income = rng.lognormal(8, 0.5, n)
    return pd.DataFrame(
        {
            "dt": dt.date,
            "channel": np.where(partner, MARKUP, "app"),
            "age": age,
            "income": income,
            "score": 600 + np.where(age < 30, -20, 10) + np.where(income < 3000, -5, 5) + rng.normal(0, 15, n),
            "bureau": np.where(rng.random(n) < np.where(dt >= "2026-03-18", 0.18, 0.1), np.nan, rng.normal(size=n)),
            "dropped": rng.normal(size=n),
            MARKUP: rng.choice(ODD_VALUES, n),
        }
    )


@pytest.fixture(scope="session")
def rows():
    return applications()


@pytest.fixture(scope="session")
def loans(tmp_path_factory, rows):
    """`income` is refitted from 10 March, `dropped` fails from the 19th, and 15 February was never counted.

    The source is deleted afterwards, so nothing but the history can be read.
    """
    folder = tmp_path_factory.mktemp("loans")
    rows.to_parquet(source := folder / "rows.parquet")
    common = {"source": {"file": source.name}, "date_column": "dt"}
    common["baseline"] = {"start": "2026-01-01", "end": "2026-01-31"}
    factors = {"age": {"edges": [30]}, "income": {"edges": [3000], "closed": "right"}, "bureau": {}, "dropped": {}}
    points = {"age": {"<30": -20, ">=30": 10}, "income": {"<=3000": -5, ">3000": 5}}
    model = {"name": "card", "monitor": "loans", "score": "score", "cutoff": 600, "owner": "policy"}
    monitors = [
        {"name": "loans", "factors": factors | {MARKUP: {}}, "segments": ["channel"], **common},
        {"name": "weekly", "period": "week", "factors": {"income": {"special": [-1]}}, "epsilon": 1e-4, **common},
    ]
    site = make_site(folder, monitors=monitors, models=[model | {"factors": ["income", "age"], "points": points}])
    site.backfill("2026-01-26", "2026-03-15", "weekly")
    site.backfill("2026-02-01", "2026-02-14", "loans")
    site.backfill("2026-02-16", "2026-03-09", "loans")
    monitor = site.project.one("loans")
    with site.history() as history, open_source(monitor) as opened:
        store(history, refit(monitor, history, opened, ["income"], Change(NOW, MARKUP, "li", date(2026, 3, 10))))
    site.backfill("2026-03-10", "2026-03-18", "loans")
    rows.drop(columns="dropped").to_parquet(source)
    site.backfill("2026-03-19", "2026-03-20", "loans")
    source.unlink()
    with site.history() as history:
        for number, (factor, kind, status, first, last) in enumerate(
            [
                ("", "no_data", "closed", date(2026, 2, 10), date(2026, 2, 11)),
                ("age", "drift", "open", date(2026, 3, 1), date(2026, 3, 20)),
                ("income", "drift", "pending", date(2026, 3, 20), date(2026, 3, 20)),
            ],
            1,
        ):
            ending = "resolved" if status == "closed" else None
            life = Lifecycle(status=status, kind=kind, severity="severe", since=first, through=last, ending=ending)
            write_incident(
                history, IncidentRecord(id=number, monitor="loans", subject=Subject(kind, factor), lifecycle=life)
            )
    return site


@pytest.fixture(scope="session")
def lendingclub(tmp_path_factory, real_data):
    folder = tmp_path_factory.mktemp("lendingclub")
    for name in ("lendingclub.yaml", "lendingclub.csv.gz"):
        shutil.copyfile(real_data / name, folder / name)
    site = Site(folder / "lendingclub.yaml")
    site.backfill("2007-06-01", "2011-12-31")
    return site


@pytest.fixture
def new_site(tmp_path):
    """Makes a site with one monitor, `m`, and an empty history."""
    return lambda **monitor: make_site(
        tmp_path, monitors=[{"name": "m", "source": {"file": "rows.parquet"}, "date_column": "dt", **monitor}]
    )


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails on any console message, script error, dialog or request."""
    trouble, context = [], browser.new_context(offline=True)

    def open_page(path, width=1280, fragment=""):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 860})
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error.stack))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(path.as_uri()) or trouble.append(request.url))
        page.goto(path.as_uri() + fragment)
        page.wait_for_selector(".plot", state="attached")
        return page

    yield open_page
    context.close()
    assert trouble == []
