import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from psi_core import InputError, read_history
from psi_core.history import tables
from tests.support.installation import BASELINE_DAYS, day
from tests.support.services import TOKEN, Answer


def test_keys_are_compared_exactly(anywhere):
    values = ("app", "App", "app ", "渠道😀", "(missing)", "(other)", None, "x" * 200)
    anywhere.load(*range(BASELINE_DAYS + 1), rows=80, channels=values)
    names = ["age", "Age", "age ", "年龄"]
    anywhere.monitor |= {"segments": ["channel"], "factors": {name: {"column": "age"} for name in names}}
    assert anywhere.run(10).problems == []
    keys = ["app", "App", "app ", "渠道😀", "\\(missing)", "\\(other)", "(missing)", "(other)"]
    for name in names:
        found = anywhere.read(
            f"SELECT segment_column, segment_value, row_count FROM psi_history WHERE factor = '{name}'"
        )
        assert sorted(found) == sorted([("", "", 80), *(("channel", key, 10) for key in keys)])
    assert anywhere.read("SELECT COUNT(*) FROM psi_history WHERE segment_value = 'app'") == [(4,)]
    segments = [result["segment"] for result in anywhere.results("--factor", "年龄")]
    assert len({str(segment) for segment in segments}) == 9
    assert {"channel": None} in segments


def test_a_rerun_leaves_one_set_of_rows(anywhere):
    anywhere.monitor |= {"segments": ["channel"], "comparisons": ["previous"]}
    anywhere.load(10, 11, channels=("app", "branch", "gone"))
    anywhere.backfill(10, 11)
    anywhere.load(11, rows=200)
    for _ in range(2):
        assert anywhere.cli("run", "--direct", "--date", day(11)).status == 0
        found = anywhere.read(
            "SELECT segment_value, comparison, row_count FROM psi_history"
            f" WHERE factor = 'age' AND period_start = '{day(11)}'"
        )
        assert sorted(found) == [
            ("", "baseline", 200),
            ("", "previous", 200),
            ("app", "baseline", 100),
            ("branch", "baseline", 100),
        ]


def test_zero_rows_never_replace_counts(anywhere):
    anywhere.load(10)
    anywhere.run(10)
    before = anywhere.results()
    anywhere.drop(10)
    anywhere.run(10)
    anywhere.backfill(10, 10, force=True)
    assert "results are kept" in anywhere.cli("run", "--direct", "--date", day(10)).err
    assert anywhere.results() == before != []
    assert anywhere.news == []


def test_a_rerun_keeps_a_factor_that_it_could_not_count(anywhere):
    anywhere.load(10)
    anywhere.run(10)
    anywhere.load(10, rows=400)
    anywhere.sql("ALTER TABLE loans DROP COLUMN income")
    anywhere.run(10)
    assert (anywhere.rows_by_day("age"), anywhere.rows_by_day("income")) == ({10: 400}, {10: 300})


def test_sql_the_command_and_python_show_the_same_figures(anywhere):
    anywhere.monitor |= {"segments": ["channel"], "comparisons": ["trailing_2", "window_2"], "epsilon": 1e-6}
    anywhere.load(10, 11, older=25)
    anywhere.backfill(10, 11)
    printed = anywhere.results()
    for frame in (read_history(anywhere.path), read_history(anywhere.settings["history"], "loans")):
        assert len(frame) == len(printed) == 27
        assert frame["period_start"].iloc[0] == pd.Timestamp(day(10))
        for column, field in [("psi", "psi"), ("p_value", "p_value"), ("row_count", "rows")]:
            assert frame[column].tolist() == pytest.approx([result[field] for result in printed], rel=1e-12)
        assert frame["severity"].tolist() == [result["severity"] for result in printed]
    assert frame["top_bin"].iloc[0] == next(b["label"] for b in printed[0]["bins"] if b["rank"] == 1)
    with pytest.raises(InputError, match="Did you mean 'loans'"):
        read_history(anywhere.path, "loan")


def test_an_empty_history_is_a_frame_with_its_columns(site):
    frame = read_history(site.path)
    assert frame.empty
    assert {"monitor", "factor", "period_start", "psi", "top_bin_share"} <= set(frame)


def test_a_run_is_recorded_without_any_secret(anywhere, monkeypatch):
    monkeypatch.setenv("TENANT_KEY", "tenant-key-0042")
    anywhere.monitor["source"]["where"] = "product <> '${TENANT_KEY}'"
    refusing = {"url": "sqlite:///warehouse.db", "query": "SELECT `${TENANT_KEY}` FROM loans"}
    anywhere.settings["monitors"].append(anywhere.monitor | {"name": "broken", "source": refusing})
    anywhere.hook.always = Answer(410, f"no hook at {anywhere.hook.url}")
    anywhere.load(10, older=10)
    anywhere.run(10)
    (good, bad) = anywhere.read("SELECT outcome, statements, error, config_hash FROM psi_runs ORDER BY id")
    assert (good[0], bad[0]) == ("ok", "failed")
    assert "product <> '${TENANT_KEY}'" in good[1]
    assert "${TENANT_KEY}" in bad[2]
    assert good[3] != bad[3]
    assert "410" in anywhere.read("SELECT error FROM psi_outbox")[0][0]
    everything = str([anywhere.read(f"SELECT * FROM {name}") for name in tables.metadata.tables])
    for secret in ("tenant-key-0042", TOKEN, anywhere.hook.secret, "s3cret"):
        assert secret not in everything


def test_the_manuals_queries_give_rows(anywhere):
    anywhere.monitor["segments"] = ["channel"]
    anywhere.load(10, 11, older=10)
    anywhere.run(10)
    anywhere.cli("baseline", "fit", "--direct")
    anywhere.run(11)
    manual = (Path(__file__).parents[2] / "docs" / "operations.md").read_text("utf-8")
    queries = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    answers = [anywhere.read(query) for query in queries]
    assert len(answers) == 4
    assert all(answers)
    assert [row[1:3] for row in answers[0]] == [("age", "severe")]
    assert len(answers[1]) == 2
    for table in tables.metadata.tables:
        assert f"`{table}`" in manual


def test_a_history_that_is_listed_a_period_at_a_time_reads_the_same(site, monkeypatch):
    site.monitor |= {"segments": ["channel"], "comparisons": ["previous"]}
    site.load(*range(10, 16), older=10)
    site.run(10)
    site.run(15)
    whole = site.results()
    monkeypatch.setattr("psi_monitor.listing._RESULTS_AT_A_TIME", 1)
    assert site.results() == whole
    assert len({result["period"] for result in whole}) == 6
    assert "drift" in {result["verdict"] for result in whole}


def test_commands_that_only_read_the_history_load_nothing_that_counts_rows(site):
    site.run(9)
    commands = [["status"], ["history"], ["explain", "age"], ["alerts", "replay"], ["alerts", "list"]]
    code = f"import sys; from psi_monitor.cli import main; [main(c) for c in {commands}]; print(*sys.modules)"
    ran = subprocess.run([sys.executable, "-c", code], cwd=site.folder, capture_output=True, text=True, check=True)
    assert "Error" not in ran.stderr
    assert not {"pandas", "duckdb", "sqlglot", "prefect"} & set(ran.stdout.split())
