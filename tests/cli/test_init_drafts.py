"""What `init` makes of tables as lenders really have them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from tests.support.cli import psi_monitor
from tests.support.reshaping import as_json, as_long

ROWS = 3_000


@pytest.fixture
def loans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(7)
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(ROWS) % 10, "D")
    return pd.DataFrame(
        {"dt": days.date, "age": rng.integers(18, 70, ROWS), "channel": rng.choice(["app", "web"], ROWS)}
    )


def draft(*arguments):
    """The drafted monitor and its text, and the factors that a run of it counts."""
    ran = psi_monitor("init", *arguments)
    assert ran.status == 0, ran.err
    assert psi_monitor("check").status == 0
    text = Path("psi.yaml").read_text("utf-8")
    results = psi_monitor("run", "--date", "2026-01-10", "--direct", "--json").json
    assert {result["rows"] for result in results} == {ROWS // 10}
    return yaml.load(text, yaml.BaseLoader)["monitors"][0], text, {result["factor"] for result in results}


@pytest.mark.parametrize("file", ["rows.parquet", "rows.csv"])
@pytest.mark.parametrize("reshape", [as_json, as_long])
def test_json_and_long_tables_are_recognised(loans, reshape, file):
    rows, settings = reshape(pa.Table.from_pandas(loans), ["dt"])
    pq.write_table(rows, file) if "parquet" in file else rows.to_pandas().to_csv(file, index=False)
    monitor, _, factors = draft(file)
    assert (monitor["source"], factors) == ({"file": file, **settings}, {"age", "channel"})


def test_an_object_in_json_lines_is_recognised(loans):
    lines = [{"dt": str(row.pop("dt")), "features": row} for row in loans.to_dict("records")]
    Path("log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    monitor, _, factors = draft("log.jsonl")
    assert (monitor["source"]["json"], factors) == ("features", {"age", "channel"})


def test_the_origination_date_is_chosen_and_labels_and_bookkeeping_are_no_factors(loans):
    rng = np.random.default_rng(1)
    loans = loans.rename(columns={"dt": "LoanOriginationDate"}).assign(
        fpd7=rng.integers(0, 2, ROWS), loan_status=rng.choice(["Current", "Charged Off"], ROWS), year=2026, month=1
    )
    loans.insert(0, "ClosedDate", loans.LoanOriginationDate.where(rng.random(ROWS) < 0.4))
    loans["score"] = rng.normal(600, 50, ROWS).round()
    loans.sample(frac=1, random_state=1).to_parquet("loans", partition_cols=["year", "month"])
    monitor, text, factors = draft("loans")
    assert (monitor["date_column"], factors) == ("LoanOriginationDate", {"age", "channel", "score"})
    assert "#   - {name: fpd7, column: fpd7, matures: 90d}" in text
    assert '# among ["Charged Off", Current]' in text
    assert "#   - {name: score, score: score, factors: []}" in text


@pytest.mark.parametrize("file", ["a.parquet", "a.csv"])
def test_epoch_milliseconds_are_a_date(loans, file):
    loans["apply_time"] = pd.to_datetime(loans.pop("dt")).astype("datetime64[ms]").astype(int) - 3_600_000 * 7
    loans.to_parquet(file) if "parquet" in file else loans.to_csv(file, index=False)
    monitor, text, factors = draft(file, "--timezone", "Asia/Shanghai")
    assert (monitor["date_column"], factors) == ("apply_time", {"age", "channel"})
    assert "from 2026-01-01 to 2026-01-10" in text


@pytest.mark.parametrize("kind", [int, str])
@pytest.mark.parametrize("file", ["a.parquet", "a.csv"])
def test_timestamps_of_14_digits_are_a_date(loans, file, kind):
    loans["apply_time"] = pd.to_datetime(loans.pop("dt")).dt.strftime("%Y%m%d235959").astype(kind)
    loans.to_parquet(file) if "parquet" in file else loans.to_csv(file, index=False)
    monitor, text, factors = draft(file)
    assert (monitor["date_column"], factors) == ("apply_time", {"age", "channel"})
    assert "from 2026-01-01 to 2026-01-10" in text


def test_folders_of_csvs_give_the_date(loans):
    for day, rows in loans.groupby("dt"):
        Path(f"loans/dt={day:%Y%m%d}").mkdir(parents=True)
        rows.drop(columns="dt").to_csv(f"loans/dt={day:%Y%m%d}/part.csv", index=False)
    monitor, _, factors = draft("loans")
    assert (monitor["date_column"], factors) == ("dt", {"age", "channel"})


def test_300_factors_take_a_few_lines(loans):
    rng = np.random.default_rng(2)
    wide = {f"{vendor}_m{i}": rng.choice([-999, 1, 2, 3], ROWS) for vendor in ("br", "td", "pboc") for i in range(100)}
    pd.concat([loans, pd.DataFrame(wide)], axis=1).assign(fpd7=0).to_parquet("a.parquet")
    monitor, text, factors = draft("a.parquet")
    assert monitor["factors"] == {"*": {}, **{f"{name}_*": {"group": name} for name in ("br", "td", "pboc")}}
    assert factors == {"age", "channel", *wide}
    assert text.count("{special: [-999]}") == 3
