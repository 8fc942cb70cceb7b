"""The Python API, as a notebook would use it."""

import logging
import os
import subprocess
import sys

import pandas as pd
import pytest

from psi_core import InputError
from psi_monitor import Project
from psi_monitor.cli import tables as printing
from tests.support.installation import day, morning_after


@pytest.fixture
def project(site):
    site.monitor["factors"]["<b>age</b>"] = {"column": "age"}
    site.load(10)
    site.load(11, 12, older=10)
    project = Project(site.path, clock=lambda: morning_after(12))
    assert project.backfill("2026-01-11", pd.Timestamp(day(11))).ok
    return project


def test_a_run_gives_its_notices_and_results(project, site):
    run = project.run()
    assert (run.ok, run.summary.monitors[0].periods) == (True, [day(12)])
    assert {notice.factor for notice in run.summary.notices} == {"age", "<b>age</b>"}
    assert [entry.verdict for entry in run.results()] == ["drift", "drift", "stable", "stable"]
    assert project.status().to_dict() == site.cli("status", "--json", after=12).json


def test_history_and_bins_are_frames_that_agree_with_the_command(project, site):
    project.run()
    frame, printed = project.history(factor="age"), site.results("--factor", "age")
    assert frame["psi"].tolist() == [result["psi"] for result in printed]
    assert frame["verdict"].tolist() == ["stable", "drift", "drift"]
    assert frame["incident_state"].isna().tolist() == [True, True, False]
    bins = project.bins("age", start=day(12))
    assert bins["label"].tolist() == ["<30", "30–40", "40–50", "≥50", "(missing)"]
    assert bins["contribution"].sum() == pytest.approx(frame["psi"].iloc[-1])
    assert list(project.history(start="2027-01-01").columns) == list(frame.columns)


def test_a_long_history_is_printed_in_tables_that_each_say_all(project, site, monkeypatch):
    project.run()
    monkeypatch.setattr(printing, "_ROWS_A_TABLE", 2)
    lines = [line.split() for line in site.cli("history", "--factor", "age").out.splitlines() if line.strip()]
    assert [line[1] for line in lines] == ["period", str(day(10)), str(day(11)), "period", str(day(12))]


def test_incidents_can_be_handled(project):
    project.run()
    number = next(incident.id for incident in project.incidents() if incident.factor == "age")
    assert [i.state for i in project.acknowledge(number, note="seen", by="risk")] == ["acknowledged"]
    assert [i.state for i in project.accept("<b>*", until="2026-02-01", note="expected")] == ["accepted"]
    assert project.silence("income", duration="2d", reason="vendor").date() == day(15)
    assert [entry.action for entry in project.log()][2:] == ["acknowledged", "accepted", "silenced"]


def test_results_show_in_a_notebook_with_names_as_text(project):
    run = project.run()
    name = "<b>age</b>"
    tables = [project.results(), project.incidents(), project.baselines(), project.replay(), project.try_baseline()]
    for result in [run, project.status(), project.explain(name), project.baseline(name), *tables]:
        assert "&lt;b&gt;age" in result._repr_html_()
        assert name not in result._repr_html_()
    assert repr(project.explain("age")).splitlines()[1:] == project.explain("age").sentences


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.history("aeg"), "Did you mean 'age'"),
        (lambda p: p.history(comparison="yesterday"), "unknown comparison"),
        (lambda p: p.history(severity="high"), "No severity"),
        (lambda p: p.backfill("soon", "later"), "is not a date"),
        (lambda p: p.report(language="fr"), "Use en or zh"),
        (lambda p: p.run(monitor="cards"), "No monitor"),
    ],
)
def test_bad_input_is_an_input_error(project, call, message):
    with pytest.raises(InputError, match=message):
        call(project)


def test_other_peoples_loggers_are_left_alone(site, caplog):
    theirs = [logging.getLogger(name) for name in ("", "flows", "alerts")]
    before = [(list(logger.handlers), logger.level, logger.propagate) for logger in theirs]
    site.cli("run", "--direct", after=9)
    assert [(logger.handlers, logger.level, logger.propagate) for logger in theirs] == before


@pytest.mark.parametrize("package", ["flows", "alerts"])
def test_a_package_that_hides_ours_is_named_in_one_line(tmp_path, package):
    (tmp_path / package).mkdir()
    (tmp_path / package / "__init__.py").touch()

    def python(*arguments):
        env = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.run([sys.executable, "-P", *arguments], env=env, capture_output=True, text=True)

    command = python("-m", "psi_monitor.cli", "status")
    (line,) = command.stderr.splitlines()
    assert (command.returncode, f"{tmp_path / package}/__init__.py hides" in line) == (2, True)
    assert f"own `{package}` package" in python("-c", "from psi_monitor import Project").stderr.splitlines()[-1]
