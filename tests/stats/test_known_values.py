"""Published figures, and faults that users of other tools have reported."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from psi_core import compare, fit, psi, psi_from_counts
from psi_core.stats.measures import Measures


def rows(values, counts):
    return [value for value, count in zip(values, counts, strict=True) for _ in range(count)]


def six_places(value):
    return pytest.approx(value, abs=5e-7)


def test_yurdakul_and_naranjo_table_1():
    result = psi_from_counts([253, 302, 204, 134, 72, 26, 8], [177, 262, 285, 158, 88, 25, 6])
    assert result.psi == pytest.approx(0.068, abs=5e-4)


def test_optbinning_tutorial_ranks_the_ninth_bin_first():
    result = psi_from_counts(
        [565, 803, 807, 729, 1015, 565, 417, 752, 823, 845], [236, 334, 331, 310, 416, 269, 185, 298, 407, 352]
    )
    assert result.psi == six_places(0.004776)
    assert (result.bins["rank"][8], result.bins.contribution[8]) == (1, six_places(0.002472))


def test_feature_engine_example():
    assert psi_from_counts([3, 3, 3, 2, 2, 2], [2, 2, 2, 3, 3, 3]).psi == six_places(0.162186)


@pytest.mark.parametrize(("size", "bins", "critical"), [(100, 10, 0.338), (400, 20, 0.151), (1000, 10, 0.034)])
def test_critical_psi_is_yurdakuls(size, bins, critical):
    even = [size // bins] * bins
    assert Measures(even, even).noise_floor(0.05) == pytest.approx(critical, abs=5e-4)


def test_textbook_example_is_stable():
    random = np.random.RandomState(42)
    result = psi(random.normal(5000, 1500, 10000), random.normal(5200, 1600, 10000))
    assert (result.psi, result.severity) == (pytest.approx(0.02623616, abs=5e-9), "stable")


@pytest.mark.parametrize("values", [(1, 2, None), ("low", "high", None), ("low", "high", "")])
def test_an_outage_shows_in_the_missing_bin(values):
    result = psi(rows(values, (45, 45, 10)), rows(values, (25, 25, 50)))
    assert (result.psi, result.top_bins()[0].kind, result.missing_rate) == (six_places(0.878890), "missing", 0.5)


def test_tied_quantiles_do_not_collapse():
    assert psi(rows((0, 1), (95, 5)), rows((0, 1), (60, 40))).psi == six_places(0.888641)


@pytest.mark.parametrize(("epsilon", "expected"), [(None, 2.626133), (1e-4, 4.604318)])
def test_an_empty_bin_follows_the_stated_rule(epsilon, expected):
    result = psi_from_counts([50, 50], [100, 0], epsilon)
    assert (result.psi, result.to_dict()["epsilon"]) == (six_places(expected), epsilon)


def test_an_unseen_category_counts_and_is_named():
    result = psi(rows("ab", (50, 50)), rows("abc", (25, 25, 50)))
    assert (result.psi, result.current.others) == (six_places(2.626133), {"c": 50})
    assert "c (50 rows)" in repr(result)


def test_rows_beyond_the_baselines_range_are_kept():
    result = psi(range(1, 101), rows((10, 30, 60, 90, 500), (12, 12, 13, 13, 50)), bins=4)
    assert (result.psi, result.current.above) == (six_places(0.620522), 50)


def test_two_sentinels_are_each_counted_once():
    values = (1, 2, -9999, -8888)
    result = psi(rows(values, (45, 45, 5, 5)), rows(values, (45, 45, 1, 9)), special=[-9999, -8888])
    assert (result.psi, result.rows) == (six_places(0.087889), 100)


def test_edges_do_not_move_with_the_current_data():
    baseline = fit({"x": range(1, 101)}, bins=4)
    for day in (range(1, 101), [*range(1, 100), 1e9]):
        result = baseline.compare({"x": day})["x"]
        assert list(result.bins.label) == ["<25.75", "25.75–50.5", "50.5–75.25", "≥75.25", "(missing)"]
        assert result.psi == 0


@pytest.mark.parametrize("kind", [None, "categorical"])
@pytest.mark.parametrize("convert", [float, Decimal, str, lambda n: Decimal(f"{n}.00")])
def test_a_changed_type_is_no_drift(convert, kind):
    assert psi([1, 2, 3], [convert(n) for n in (1, 2, 3)], kind=kind).psi == 0


def test_one_bad_column_does_not_stop_the_others():
    healthy = range(100)
    found = compare(dict.fromkeys("abcd", healthy), {"a": [None] * 100, "c": healthy, "d": [[1]] * 100})
    assert (found["a"].severity, found["a"].top_bins()[0].kind, found["c"].psi) == ("severe", "missing", 0)
    assert list(found.left_out) == ["b", "d"]


def test_lending_club_gives_the_independently_computed_values(real_data):
    loans = pd.read_csv(real_data / "lendingclub.csv.gz")
    factors = {
        "annual_inc": {"edges": [30000, 45000, 60000, 80000, 120000]},
        "dti": {"edges": [5, 10, 15, 20, 25]},
        "int_rate": {"edges": [0.08, 0.11, 0.13, 0.16]},
        "mths_since_last_record": {"edges": [60, 100], "special": [0]},
        "term": {"kind": "categorical"},
    } | {name: {} for name in ("grade", "purpose", "verification_status")}
    baseline = fit(loans[loans.issue_d.str.startswith("2009")], factors)
    months = {month: baseline.compare(part) for month, part in loans.groupby("issue_d")}
    expected = pd.read_csv(real_data / "lendingclub-expected.csv")
    found = [months[row.period][row.factor].psi for row in expected.itertuples()]
    assert len(found) == 440
    assert found == pytest.approx(list(expected.psi), abs=1e-8)
