import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from psi_core import Baseline, InputError, compare, fit, psi, psi_from_counts

BEFORE = {"city": ["北京", "上海"] * 50, "age": [25.0] * 50 + [35.0] * 30 + [45.0] * 20}
NOW = {"city": ["北京", "上海"] * 50, "age": [25.0] * 50 + [35.0] * 10 + [45.0] * 40}
AGE_PSI = 0.2 * np.log(3) + 0.2 * np.log(2)
TABLES = {
    "dict": dict,
    "pandas": pd.DataFrame,
    "records": lambda data: pd.DataFrame(data).to_records(index=False),
    "arrow": pa.table,
    "arrow reader": lambda data: pa.table(data).to_reader(7),
    "polars": pl.DataFrame,
}


@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
def test_any_table_gives_a_summary_with_the_worst_first(make):
    summary = compare(make(BEFORE), make(NOW)).summary
    assert (list(summary.factor), list(summary.severity)) == (["age", "city"], ["severe", "stable"])
    assert list(summary.psi) == pytest.approx([AGE_PSI, 0])


@pytest.mark.parametrize("make", [np.asarray, pd.DataFrame])
def test_columns_may_be_numbered(make):
    before, now = (make(np.column_stack([side["age"]] * 2)) for side in (BEFORE, NOW))
    found = compare(before, now, factors=[1])
    assert (list(found), found[1].psi) == (["1"], pytest.approx(AGE_PSI))


@pytest.mark.parametrize("factors", ["age", ["age"], pd.Index(["age"]), np.array(["age"]), {"age": None}])
def test_factors_choose_the_columns(factors):
    assert list(compare(BEFORE, NOW, factors)) == ["age"]


def test_a_factors_own_options_win_over_the_shared_ones():
    found = compare(BEFORE, NOW, {"age": {"edges": [30]}}, edges=[40], closed="right")
    assert list(found["age"].bins.label) == ["≤30", ">30", "(missing)"]


def test_large_frames_give_each_columns_own_result_and_stay_untouched():
    values = np.random.default_rng(0).normal(size=(2, 60_000, 3))
    original = values.copy()
    found = compare(pd.DataFrame(values[0], copy=False), pd.DataFrame(values[1], copy=False))
    assert [result.psi for result in found.values()] == [psi(*values[:, :, i]).psi for i in range(3)]
    assert (values == original).all()


def test_an_unfit_column_is_listed_with_its_reason():
    table = {"id": [f"u{n}" for n in range(200)], "x": range(200)}
    found = compare(table, table)
    assert list(found.summary.severity) == ["stable", "unfit"]
    with pytest.raises(KeyError, match="an id or free text"):
        found["id"]


def test_a_saved_baseline_gives_the_same_results():
    baseline = fit(BEFORE)
    for copy in (Baseline.from_json(baseline.to_json()), pickle.loads(pickle.dumps(baseline))):
        assert copy.compare(NOW) == baseline.compare(NOW)


def test_a_result_names_its_bins_in_words_and_as_json():
    result = compare(BEFORE, NOW, {"age": {"edges": [30, 40]}})["age"]
    assert result.attribution(1) == ["30–40 age bin = 61% of drift (share of rows 30% → 10%)"]
    stored = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (stored["factor"], stored["rows"], stored["monitor"], stored["period"]) == ("age", 100, None, None)
    expected = {"label": "30–40", "kind": "range", "baseline_count": 30, "current_count": 10, "rank": 1}
    assert stored["bins"][1].items() >= expected.items()


def test_names_from_data_stay_text_in_a_notebook():
    page = compare({"<i>": ["<script>"] * 50}, {"<i>": ["x"] * 50})._repr_html_()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "<i>" not in page


def test_labelled_counts_are_matched_by_label():
    before, now = (pd.Series(values).value_counts(dropna=False) for values in ([1, 1, 2, None], [2, None, None, 3]))
    bins = psi_from_counts(before, now).bins.set_index("label")
    assert bins.baseline_count.to_dict() == {"1": 2, "2": 1, "(missing)": 1, "3": 0}
    assert bins.current_count.to_dict() == {"1": 0, "2": 1, "(missing)": 2, "3": 1}


@pytest.mark.parametrize("make", [iter, np.array, pa.array, pl.Series, lambda n: dict(enumerate(n)).values()])
def test_counts_come_in_any_sequence(make):
    assert psi_from_counts(make([50, 50]), make([60, 40])).psi == pytest.approx(0.1 * np.log(1.5))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: psi_from_counts([0.5, 0.5], [1, 1]), "whole numbers"),
        (lambda: psi_from_counts([1, 1], [-1, 2]), "whole numbers"),
        (lambda: psi_from_counts([[1], [1, 2]], [1, 1]), "list of numbers"),
        (lambda: psi_from_counts([1, 1], [0, 0]), "no rows"),
        (lambda: psi_from_counts([1, 1], [1, 1, 1]), "has 2 bins"),
        (lambda: psi_from_counts({"a": 1}, [1]), "two dicts"),
        (lambda: psi_from_counts(pd.Series([1, 2], ["a", "a"]), {"a": 1}), "repeat a label"),
        (lambda: psi([1], []), "no rows"),
        (lambda: compare(BEFORE, NOW, ["aeg"]), "Did you mean 'age'"),
        (lambda: compare(BEFORE, NOW, bin=3), "Did you mean 'bins'"),
        (lambda: compare(BEFORE, NOW, {"age": [30, 40]}), "options are a dict"),
        (lambda: compare(BEFORE, NOW, edges=[30]), "Column 'city'"),
        (lambda: compare(BEFORE, NOW, epsilon=3), "^epsilon"),
        (lambda: compare(BEFORE, {"x": [1]}), "none of the baseline's factors"),
        (lambda: fit(pd.DataFrame([[1, 2]], columns=["a", "a"])), "Two columns are named 'a'"),
        (lambda: fit(pd.Series([1])), r"use psi\(\)"),
        (lambda: fit(pa.chunked_array([[1]])), r"use psi\(\)"),
        (lambda: Baseline.from_json('{"format": 1, "factors": []}'), "not the JSON"),
        (lambda: Baseline.from_json('{"format": 2}'), "newer"),
    ],
)
def test_misuse_is_refused_with_the_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_library_loads_no_scheduler_or_database():
    script = "import sys, psi_core; print(psi_core.psi([1, 2], [2, 3]).p_value, *sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "psi_core.stats.api" in loaded
    assert not loaded & {"prefect", "sqlalchemy", "duckdb"}
