import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psi_core import InputError, UnfitError, psi
from psi_core.stats.bins import Binning, Counts
from psi_core.stats.columns import as_column
from psi_core.stats.counting import count, count_cells
from psi_core.stats.fitting import fit_and_count
from psi_core.stats.grid import Grid
from psi_core.stats.precision import Storage
from psi_core.stats.spec import BinSpec
from psi_core.wording.formats import percent

POINTS = st.sampled_from([-999, -1, 0, 0.1, 0.5, 1, 2, 1e300])
RUNS = st.lists(st.tuples(POINTS | st.floats(), st.sampled_from([1, 1, 3, 12, 60])), min_size=1, max_size=25)
SPECS = st.builds(
    BinSpec,
    bins=st.integers(2, 12),
    strategy=st.sampled_from(["equal_freq", "equal_width"]),
    edges=st.none() | st.sets(POINTS, max_size=4).map(sorted),
    special=st.lists(POINTS, max_size=2),
    closed=st.sampled_from(["left", "right"]),
)


@st.composite
def columns(draw):
    values, times = zip(*draw(RUNS), strict=True)
    with np.errstate(over="ignore"):
        return np.repeat(values, times).astype(draw(st.sampled_from([np.float32, np.float64])))


def filled(result):
    return {b.label: b.baseline_count for b in result.bin_results if b.baseline_count}


def inner_edges(result):
    return [b.span[1].value for b in result.binning.bins if b.span and b.span[1]]


@given(columns(), columns(), SPECS)
def test_every_row_falls_in_one_bin_whichever_way_it_is_counted(baseline, current, spec):
    binning, counts = fit_and_count(baseline, spec)
    assert counts == count(binning, baseline)
    assert (counts.rows, counts.missing) == (len(baseline), np.isnan(baseline).sum())
    now = count(binning, current)
    assert (now.rows, now.missing) == (len(current), np.isnan(current).sum())
    assert min(now.bins) >= 0
    grid, groups = Grid(binning, Storage(current.dtype == np.float32)), np.arange(len(current)) % 2
    by_group = grid.counts(count_cells(grid, current, groups, 2))
    assert by_group == [count(binning, current[::2]), count(binning, current[1::2])]


@given(columns(), SPECS)
def test_bins_have_distinct_labels_and_survive_storage(baseline, spec):
    binning, counts = fit_and_count(baseline, spec)
    assert len({b.label for b in binning.bins}) == len(binning.bins)
    assert (Binning.from_dict(binning.to_dict()), Counts.from_list(counts.to_list())) == (binning, counts)


@given(st.lists(st.integers(-5, 5), min_size=1), st.sets(st.integers(-4, 4), min_size=1).map(sorted), st.booleans())
def test_values_on_an_edge_fall_as_numpy_digitize_has_them(values, edges, right):
    result = psi([0], values, edges=edges, closed="right" if right else "left")
    expected = np.bincount(np.digitize(values, edges, right), minlength=len(edges) + 1)
    assert list(result.bins.current_count) == [*expected, 0]


@given(
    st.sampled_from(["int8", "uint8", "int16", "int32", "int64", "uint64"]),
    st.sampled_from([-(2**40), -999, -128, 0, 100, 2**53 - 5]),
    st.sampled_from([1, 2, 9, 254, 255, 256, 3_000, 65_535, 65_536]),
    st.sampled_from([30, 4_001, 120_001]),
    st.sampled_from([0, 0.2]),
    SPECS,
)
@settings(max_examples=150)
def test_whole_numbers_get_the_bins_and_counts_of_the_same_floats(kind, low, width, rows, missing, spec):
    rng, limits = np.random.default_rng(width), np.iinfo(kind)
    low = max(low, limits.min) if low < limits.max else 0
    high = min(low + width - 1, limits.max)
    values = np.append(rng.integers(low, high, rows, kind, endpoint=True), np.array([low, high], kind))
    is_missing = rng.random(len(values)) < missing
    whole, floats = as_column(pa.array(values, mask=is_missing)[3:]), np.where(is_missing, np.nan, values)[3:]
    binning, counts = fit_and_count(floats, spec)
    assert fit_and_count(whole, spec) == (binning, counts)
    assert count(binning, whole) == counts


def test_a_column_longer_than_one_block_is_counted_whole():
    values = np.random.default_rng(0).normal(size=(300_001, 2))[:, 0]
    assert psi([0], values, edges=[-1, 1]).current.bins[:3] == tuple(np.bincount(np.digitize(values, [-1, 1])))


@pytest.mark.parametrize("size", [7, 101, 1000])
def test_edges_come_from_finite_ordinary_values(size):
    values = np.random.default_rng(size).lognormal(size=size)
    baseline = [*values, np.inf, -np.inf, None, *[-999] * 500]
    quantiles = psi(baseline, values, special=[-999])
    assert inner_edges(quantiles) == pytest.approx(np.quantile(values, np.arange(1, 10) / 10), rel=1e-13)
    widths = psi(baseline, values, strategy="equal_width", special=[-999])
    assert inner_edges(widths) == list(np.linspace(values.min(), values.max(), 11)[1:-1])


def test_infinities_fall_in_the_outer_bins():
    assert list(psi([1, 2], [-np.inf, np.inf, np.inf], edges=[1.5]).bins.current_count) == [1, 2, 0]


def test_edges_and_sentinels_are_rounded_against_float32():
    result = psi([0, 1], np.array([0.7, 0.1], np.float32), edges=[0.7], special=[0.1])
    assert dict(zip(result.bins.label, result.bins.current_count, strict=True)) == {
        "<0.7": 0,
        "≥0.7": 1,
        "=0.1": 1,
        "(missing)": 0,
    }


def test_a_tied_value_gets_its_own_bin_and_the_rest_is_split_evenly():
    values = [0] * 9100 + list(range(1, 901))
    assert list(filled(psi(values, values)).values()) == [9100] + [100] * 9


def test_the_tie_rule_repeats_on_the_remaining_rows():
    values = [0] * 900 + [7] * 20 + list(np.linspace(1, 20, 80))
    counts = filled(psi(values, values))
    assert (counts.pop("=0"), counts.pop("=7"), list(counts.values())) == (900, 20, [10] * 8)


def test_a_value_with_under_ten_rows_is_no_tie():
    assert "value" not in set(psi([0] * 9 + [1, 2, 3], [0]).bins.kind)


@pytest.mark.parametrize("strategy", ["equal_freq", "equal_width"])
@pytest.mark.parametrize("closed", ["left", "right"])
@pytest.mark.parametrize(("now", "severity"), [(4, "severe"), (5, "stable"), (6, "severe")])
def test_a_constant_that_moves_is_drift(strategy, closed, now, severity):
    assert psi([5] * 8, [now] * 8, strategy=strategy, closed=closed).severity == severity


@pytest.mark.parametrize("current", [[1.5, None], ["a", ""], np.array([1.5, np.nan])])
def test_an_all_missing_baseline_has_missing_and_present(current):
    bins = psi([None] * 4, current).bins
    assert (list(bins.label), list(bins.current_count)) == (["(present)", "(missing)"], [1, 1])


def test_the_fifty_most_frequent_categories_keep_their_bin():
    values = [f"c{n}" for n in range(60) for _ in range(100 - n)]
    counts = filled(psi(values, values))
    assert counts.pop("(other)") == sum(range(41, 51))
    assert set(counts) == {f"c{n}" for n in range(50)}


def test_categories_are_matched_exactly():
    result = psi(["a", "A", "a ", "other", "(other)", "(missing)"], ["b", None])
    assert set(filled(result)) == {"a", "A", "a ", "other", '"(other)"', '"(missing)"'}
    assert [b.kind for b in result.bin_results if b.current_count] == ["other", "missing"]


def test_an_id_is_unfit_and_never_stable():
    ids = [f"u{n}" for n in range(101)]
    with pytest.raises(UnfitError, match="an id or free text"):
        psi(ids, ids)


def test_a_rare_unseen_value_is_not_named():
    assert psi(["a"] * 50, ["b"] * 10 + ["Wang Wei"] * 9).current.others == {"b": 10}


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["1.5"] * 95 + ["n/a"] * 5 + [""] * 50, "numeric"),
        (["1.5"] * 94 + ["n/a"] * 6, "categorical"),
        (["010", "200", "310"], "categorical"),
        (["0", "0.5", "10"], "numeric"),
    ],
)
def test_text_is_numeric_when_nearly_all_of_it_is_numbers(values, kind):
    assert fit_and_count(as_column(values), BinSpec())[0].kind == kind


def test_text_that_is_no_number_is_invalid_on_either_side():
    result = psi(["1"] * 97 + ["n/a", "n/a", ""], [" 1 ", "1e0", "1,0", "x", "y", "NaN"])
    counts = {b.label: (b.baseline_count, b.current_count) for b in result.bin_results if b.current_count}
    assert counts == {"=1": (97, 2), "(missing)": (1, 1), "(invalid)": (2, 3)}


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({"edges": [30, 40, 50]}, ["<30", "30–40", "40–50", "≥50"]),
        ({"edges": [-np.inf, 30, np.inf], "closed": "right"}, ["≤30", ">30"]),
        ({"edges": [-39, -28], "special": -999}, ["<−39", "−39 to −28", "≥−28", "=−999"]),
        ({"edges": [1 / 3]}, ["<0.3333", "≥0.3333"]),
        ({"edges": [1.0000001, 1.0000002]}, ["<1.0000001", "1.0000001–1.0000002", "≥1.0000002"]),
        ({"edges": "123"}, ["<123", "≥123"]),
    ],
)
def test_labels_are_short_and_distinct(options, labels):
    assert list(psi([1], [1], **options).bins.label) == [*labels, "(missing)"]


def test_a_percent_never_rounds_to_nothing_or_everything():
    shares = [0, 0.0001, 0.004, 0.3, 0.996, 0.9999, 1]
    assert list(map(percent, shares)) == ["0%", "<0.1%", "0.4%", "30%", "99.6%", ">99.9%", "100%"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bins": 1}, "from 2 to 200"),
        ({"bins": [1, 2]}, "use edges"),
        ({"strategy": "quantile"}, "equal_freq or equal_width"),
        ({"closed": "both"}, "left or right"),
        ({"edges": [2, 1]}, "rising order"),
        ({"edges": ["a"]}, "list of numbers"),
        ({"edges": range(200)}, "the limit is 199"),
        ({"edges": [1], "kind": "categorical"}, "has no edges"),
        ({"special": [np.nan]}, "finite numbers"),
        ({"epsilon": 0}, "between 0 and 1"),
        ({"epsilon": "1e-6"}, "must be a number"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        psi([1, 2], [1, 2], **options)
