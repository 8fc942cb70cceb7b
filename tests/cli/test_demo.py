import shutil
import subprocess
import sys

import pytest

from psi_core.config.periods import DAY
from psi_monitor import Project
from psi_monitor.demo import lender
from tests.support.cli import psi_monitor


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, psi_monitor("demo", "--direct", "--folder", folder)


def test_all_five_stories_arrive_by_webhook_and_email(demo):
    folder, ran = demo
    mails = "".join(path.read_text("utf-8") for path in (folder / "inbox").iterdir())
    assert ran.status == 0
    for story in (
        "income bin",
        "Early warning",
        "channel=partner grew from",
        "4 factors missing together",
        "ranking decayed",
        "Expected bad rate",
    ):
        assert story in ran.out
        assert story in mails
    assert "4 webhook posts and 4 emails" in ran.out
    assert (folder / "report" / "index.html").stat().st_size > 10_000


def test_the_fraud_leaves_the_scores_psi_stable_and_shows_in_its_ks(demo):
    folder, ran = demo
    project = Project(folder / "psi.yaml")
    first = project.results("score", totals=True)[0].result.period - lender.BASELINE_DAYS * DAY
    begins, shows = (first + number * DAY for number in (lender.FRAUD_BEGINS, lender.FRAUD_SHOWS))
    assert project.diff("baseline", f"{begins}..{shows}", factor="score")[0].verdict == "stable"
    ripe = [j for j in project.outcomes("score", totals=True) if j.result.mature]
    before = [j for j in ripe if j.result.cohort + 7 * DAY <= begins]
    after = [j for j in ripe if j.result.cohort >= begins]
    assert ({j.verdict for j in before}, {j.verdict for j in after}) == ({"holds"}, {"ranking_decayed"})
    assert max(j.result.counts.ranking.ks for j in after) < min(j.result.counts.ranking.ks for j in before)
    chapter = next(text for text in ran.out.split("━━") if "Fraudsters" in text)
    assert "ranking decayed" in chapter
    assert "score drift" not in chapter


def test_the_config_that_is_left_works(demo, tmp_path):
    config = shutil.copytree(demo[0], tmp_path / "copy") / "psi.yaml"
    assert psi_monitor("check", "-c", config).status == 0
    ran = psi_monitor("run", "--direct", "--json", "-c", config)
    assert ran.status == 0
    assert "severe" in {result["severity"] for result in ran.json}


def test_a_users_own_files_are_never_replaced(tmp_path):
    (tmp_path / "psi.yaml").write_text("mine")
    assert psi_monitor("demo", "--direct", "--folder", tmp_path).status == 2
    assert (tmp_path / "psi.yaml").read_text() == "mine"


def test_help_loads_no_heavy_library():
    code = "import sys; from psi_monitor.cli import main; main(['--help']); print(*sys.modules, file=sys.stderr)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stderr.split()
    assert "cyclopts" in loaded
    assert not {"numpy", "pandas", "prefect", "sqlalchemy", "pydantic", "duckdb"} & set(loaded)
