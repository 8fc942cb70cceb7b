"""The manual's commands and snippets run as they stand. Its SQL is run by tests/history."""

import re
import shlex
import shutil
from datetime import date
from pathlib import Path
from typing import get_args

import pyarrow.csv
import pytest
import yaml

from alerts.rendering import Templates
from flows.config import Config
from psi_core.config.loading import load
from psi_core.history.incidents import State
from psi_core.scorecards import read_scorecard
from psi_core.verdicts.verdict import Verdict
from psi_monitor import Project
from psi_monitor.cli import app
from psi_monitor.demo.lender import applications
from tests.support.cli import psi_monitor
from tests.support.services import FakeWebhook

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
# These start servers or take long, and have tests of their own. Here only their options are checked.
ONLY_PARSED = ("serve", "ui", "deploy", "demo")


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [(language, text) for language, text in found if language in languages]


def pages_with(*languages, holding=""):
    pages = [page for page in PAGES if any(holding in text for _, text in blocks(page, *languages))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    rows = applications(date(2026, 1, 1), rows_a_day=400)
    for name, part in {"applications": rows, "train": rows[:5_000], "this-month": rows[-5_000:]}.items():
        pyarrow.csv.write_csv(part, folder / f"{name}.csv")
    return folder


@pages_with("sh", holding="psi-monitor ")
def test_commands_run_in_the_order_of_the_page(page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    if page.name == "reports.md":
        psi_monitor("init", "applications.csv")
        psi_monitor("backfill", "--start", "2026-03-01", "--end", "2026-04-30", "--direct")
    with FakeWebhook() as hook:
        hook.secret = None
        monkeypatch.setenv("HOOK_URL", hook.url)
        for language, text in blocks(page, "sh", "yaml"):
            if language == "yaml" and text.startswith("channels:"):
                Path("psi.yaml").write_text(Path("psi.yaml").read_text("utf-8") + text, "utf-8")
            for line in re.findall(r"^psi-monitor (.*)", text, re.MULTILINE):
                arguments = shlex.split(line, comments=True)
                if arguments[0] in ONLY_PARSED:
                    app.parse_args(arguments, exit_on_error=False)
                else:
                    ran = psi_monitor(*arguments, *["--direct"] * (arguments[0] in ("run", "backfill")))
                    assert ran.status == 0, f"{line}: {ran.err}"
    assert len(hook.accepted) == (2 if page.name == "getting-started.md" else 0)


@pages_with("python")
def test_python_runs(page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    if any("Project(" in code for _, code in blocks(page, "python")):
        assert psi_monitor("init", "applications.csv").status == 0
    names = {}
    for _, code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), names)
    assert names.keys() - {"__builtins__"}


@pages_with("yaml")
def test_yaml_loads_in_its_place_in_a_config(page, tmp_path, monkeypatch):
    for _, text in blocks(page, "yaml"):
        for name in re.findall(r"\$\{(\w+)", text):
            monkeypatch.setenv(name, "http://127.0.0.1/docs-example" if "URL" in name else "whsec_" + "QUJD" * 8)
        snippet = yaml.safe_load(text)
        monitor = {"name": "loans", "source": {"file": "loans.csv"}, "date_column": "dt"}
        at_top = snippet.keys() <= Config.model_fields.keys()
        whole = {"monitors": [monitor], **snippet} if at_top else {"monitors": [monitor | snippet]}
        (tmp_path / "psi.yaml").write_text(yaml.safe_dump(whole))
        assert load(tmp_path / "psi.yaml", Config).monitors


@pages_with("jinja")
def test_templates_render(page, tmp_path):
    for _, text in blocks(page, "jinja"):
        (tmp_path / re.match(r"\{# (\S+) #\}", text)[1]).write_text(text, "utf-8")
    assert Templates(tmp_path).problems() == []


@pages_with("csv")
def test_scorecard_tables_import(page, tmp_path):
    for _, text in blocks(page, "csv"):
        (tmp_path / "bins.csv").write_text(text, "utf-8")
        assert all(factor.counts.rows == 5_000 for factor in read_scorecard([tmp_path / "bins.csv"]).values())


def test_every_method_of_project_is_documented():
    page = (ROOT / "docs/project.md").read_text("utf-8")
    assert [name for name in vars(Project) if not name.startswith("_") and f"`{name}(" not in page] == []


def test_every_verdict_and_state_is_documented():
    page = (ROOT / "docs/verdicts.md").read_text("utf-8")
    # Only a notice is ever `passed`.
    states = {name for part in get_args(State) for name in get_args(part)} - {"passed"}
    assert [name for name in (*get_args(Verdict), *states) if f"`{name}`" not in page] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
